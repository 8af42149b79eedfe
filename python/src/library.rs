//! A loaded model, and what its file says of it.

use std::io;
use std::path::{Path, PathBuf};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use tosa_aot_loader::{Loaded, Tensor, examine, report};

use crate::LoadError;

#[pyclass(frozen, module = "tosa_aot._native")]
pub struct Library {
    pub loaded: Loaded,
    /// JSON, unless it has been stripped from the file.
    #[pyo3(get)]
    report: Option<Vec<u8>>,
}

/// The name, type, smallest and largest shape, scale and zero point.
type TensorFields<'a> = (&'a str, i32, &'a [i64], &'a [i64], f64, i64);

#[pymethods]
impl Library {
    #[new]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let open = || {
            let report = examine(&path, |file| report(file).map(Vec::from))?;
            // SAFETY: `tosa_aot.load` tells its caller that it runs the file's code.
            Ok(Self { loaded: unsafe { Loaded::open(&path) }?, report })
        };
        py.detach(open).or_else(|error| Err(load_error(py, &path, error)?))
    }

    fn functions(&self) -> Vec<(&str, Vec<TensorFields<'_>>, Vec<TensorFields<'_>>)> {
        self.loaded.functions.iter().map(|own| (&*own.name, fields(&own.inputs), fields(&own.outputs))).collect()
    }
}

fn fields(tensors: &[Tensor]) -> Vec<TensorFields<'_>> {
    tensors.iter().map(|own| (&*own.name, own.dtype, &*own.min_shape, &*own.shape, own.scale, own.zero_point)).collect()
}

/// A file that cannot be read gives what `open` would raise.
fn load_error(py: Python<'_>, path: &Path, error: io::Error) -> PyResult<PyErr> {
    let Some(code) = error.raw_os_error() else {
        return Ok(LoadError::new_err(format!("cannot use `{}`: {error}", path.display())));
    };
    let reason = py.import("os")?.call_method1("strerror", (code,))?.unbind();
    Ok(PyOSError::new_err((code, reason, path.as_os_str().to_owned())))
}
