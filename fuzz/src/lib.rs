//! What must hold for any file at all.

use tosa_aot_frontend::{Options, Source, read};
use tosa_aot_ir::graph;
use tosa_aot_mlir_print::print_tosa;

/// A file is refused with a reason, or gives a valid graph whose printed TOSA can be read again.
pub fn check(file: &[u8]) {
    let (source, mut options) = (Source::from_bytes(file.to_vec()), Options::default());
    let mut outcome = read(&source, &options);
    // A file whose sizes vary would otherwise never reach its operators.
    if let Err(reasons) = &outcome
        && let Some(sizes) = reasons.first().and_then(|it| it.remedy.as_ref()?.strip_prefix("give the sizes, as in: "))
    {
        for words in sizes.lines().take(1).flat_map(|flags| flags.split(' ')).collect::<Vec<_>>().chunks_exact(2) {
            match words[0] {
                "--dim" => options.dimensions.extend(words[1].replace("=1", "=4").parse()),
                _ => options.input_shapes.extend(words[1].parse()),
            }
        }
        outcome = read(&source, &options);
    }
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
