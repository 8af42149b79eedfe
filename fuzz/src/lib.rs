//! What must hold for any file at all.

use tosa_aot_frontend::{Options, Source, read};
use tosa_aot_ir::Diagnostic;
use tosa_aot_ir::graph::{self, Module};
use tosa_aot_mlir_print::print_tosa;

/// A file is refused with a reason, or gives a valid graph whose printed TOSA can be read again.
pub fn check(file: &[u8]) {
    let source = Source::from_bytes(file.to_vec());
    let outcome = read(&source, &Options::default());
    // A file whose sizes vary would otherwise never reach its operators. Its remedy has sizes, and then ranges.
    let remedy = outcome.as_ref().err().and_then(|reasons| reasons.first()?.remedy.clone());
    for line in remedy.iter().filter(|remedy| remedy.starts_with("give the sizes")).flat_map(|remedy| remedy.lines()) {
        let flags = line.split_once("as in: ").map_or("", |(_, flags)| flags);
        check_outcome(&source, read(&source, &options_of(flags)));
    }
    check_outcome(&source, outcome);
}

fn options_of(flags: &str) -> Options {
    let mut options = Options::default();
    for words in flags.split(' ').collect::<Vec<_>>().chunks_exact(2) {
        match words[0] {
            "--dim" => options.dimensions.extend(words[1].replace("=1", "=4").parse()),
            _ => options.input_shapes.extend(words[1].parse()),
        }
    }
    options
}

fn check_outcome(source: &Source, outcome: Result<Module, Vec<Diagnostic>>) {
    let module = match outcome {
        Ok(module) => module,
        Err(reasons) => {
            assert!(!reasons.is_empty());
            source.lines(&reasons.iter().map(|reason| reason.location.line).collect());
            return;
        }
    };
    assert_eq!(graph::verify(&module), Ok(()));
    // It may refuse, but not panic.
    let _ = graph::profile::check(&module);
    if let Ok(text) = print_tosa(&module)
        && let Err(reasons) = read(&Source::from_bytes(text.clone()), &Options::default())
    {
        assert!(reasons[0].message.contains("limit"), "{reasons:?} in\n{text}");
    }
}
