//! Loads a compiled model into this process. The Rust library and the Python module each call it in their own way.
//!
//! An error of the kind `InvalidData` says why a file that could be read cannot be used.

mod descriptor;
mod file;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

pub use descriptor::{Entries, Failure, Function, Tensor};
pub use file::{REPORT_SECTION, SHORT_REPORT_SECTION, examine, is_machine_code, report};
pub use tosa_aot_runtime_cpu::abi;

use crate::file::{ENTRY_POINT, unusable};

/// A loaded shared library that tosa-aot made.
pub struct Loaded {
    /// They can be called while `self` lives.
    pub entries: Entries,
    pub functions: Vec<Function>,
    get_model: extern "C" fn() -> *const abi::Model,
    _library: libloading::Library,
}

impl Loaded {
    /// # Safety
    /// This runs the file's code, so it must be what tosa-aot wrote.
    pub unsafe fn open(path: &Path) -> io::Result<Self> {
        examine(path, file::check_runs_here)??;
        // SAFETY: the caller's promise. The descriptor lives as long as the library is loaded.
        unsafe {
            let library = libloading::Library::new(new_spelling(path)).map_err(unusable)?;
            let get_model: extern "C" fn() -> *const abi::Model =
                *library.get(ENTRY_POINT.as_bytes()).map_err(unusable)?;
            let (entries, functions) = (Entries::read(get_model()), descriptor::read_functions(get_model()));
            Ok(Self { entries, functions, get_model, _library: library })
        }
    }

    /// Valid while `self` lives. That of an earlier release is shorter than its type.
    pub fn descriptor(&self) -> *const abi::Model {
        (self.get_model)()
    }
}

/// The same path, as it has never been written before. For a spelling that it knows, the system gives the library that
/// it loaded then, even if the file has been replaced since. And it would look for a bare name in its own directories.
fn new_spelling(path: &Path) -> PathBuf {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let digits = format!("{:b}", NEXT.fetch_add(1, Ordering::Relaxed));
    let nowhere = digits.replace('0', "./").replace('1', ".//");
    path.with_file_name(nowhere).join(path.file_name().unwrap_or_default())
}
