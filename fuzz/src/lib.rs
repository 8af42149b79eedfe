//! What must hold for any file at all.

use tosa_aot_frontend::{Options, Source, read};
use tosa_aot_ir::graph;
use tosa_aot_mlir_print::print_tosa;

/// A file is refused with a reason, or gives a valid graph whose printed TOSA can be read again.
pub fn check(file: &[u8]) {
    let source = Source::from_bytes(file.to_vec());
    let module = match read(&source, &Options::default()) {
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
