//! The module `tosa_aot._native`. It holds no compiler, and only the package around it calls it.

mod arguments;
mod context;
mod function;
mod library;
mod port;

use pyo3::prelude::*;
use tosa_aot_loader::Failure;

pyo3::import_exception!(tosa_aot._errors, LoadError);
pyo3::import_exception!(tosa_aot._errors, RunError);

fn run_error(Failure { status, message }: Failure) -> PyErr {
    RunError::new_err((message, status))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python knows it by this name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use crate::context::{Context, note_fork};
    #[pymodule_export]
    use crate::function::Function;
    #[pymodule_export]
    use crate::library::Library;
}
