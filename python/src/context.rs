//! A model's context, which Python's threads take in turn.

use std::ffi::c_void;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use tosa_aot_loader::{Entries, Failure, Loaded, abi};

use crate::library::Library;
use crate::run_error;

/// How many forks lie between this process and the one that imported the module.
static GENERATION: AtomicU32 = AtomicU32::new(0);

/// Python calls this in each child.
#[pyfunction]
pub fn note_fork() {
    GENERATION.fetch_add(1, Relaxed);
}

#[pyclass(frozen, module = "tosa_aot._native")]
pub struct Context {
    library: Py<Library>,
    threads: u32,
    device: u64,
    raw: Mutex<Raw>,
    /// That of the last process to take the lock. In a child, no thread would release a lock that its parent held.
    generation: AtomicU32,
}

/// A live `tosa_aot_context`.
pub struct Raw(*mut c_void);

// SAFETY: a context allows one caller at a time, on any thread.
unsafe impl Send for Raw {}

impl Raw {
    pub fn pointer(&mut self) -> *mut c_void {
        self.0
    }
}

#[pymethods]
impl Context {
    #[new]
    fn new(py: Python<'_>, library: Py<Library>, threads: u32, device: u64) -> PyResult<Self> {
        let raw = create(py, &library.get().loaded.entries, threads, device)?.into();
        Ok(Self { library, threads, device, raw, generation: GENERATION.load(Relaxed).into() })
    }

    fn reset(&self, py: Python<'_>) -> PyResult<()> {
        let (entries, raw) = (&self.loaded().entries, &mut *self.lock(py)?);
        match entries.reset {
            // SAFETY: the context is alive, and locked.
            Some(reset) => py.detach(move || unsafe { reset(raw.pointer()) }),
            None => {
                let earlier = std::mem::replace(raw, create(py, entries, self.threads, self.device)?);
                // SAFETY: nothing refers to it now.
                unsafe { (entries.destroy)(earlier.0) }
            }
        }
        Ok(())
    }
}

impl Context {
    pub fn loaded(&self) -> &Loaded {
        &self.library.get().loaded
    }

    /// Waits for any other thread's call, without the GIL. The holder runs no Python code, which might call again.
    pub fn lock(&self, py: Python<'_>) -> PyResult<MutexGuard<'_, Raw>> {
        let generation = GENERATION.load(Relaxed);
        let guard = match self.raw.try_lock() {
            Ok(guard) => guard,
            Err(TryLockError::WouldBlock) if self.generation.load(Relaxed) != generation => {
                let message = "the model was in a call when this process was forked: use its `new_context()`".into();
                return Err(run_error(Failure { status: abi::INVALID_ARGUMENT, message }));
            }
            Err(_) => self.raw.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner),
        };
        self.generation.store(generation, Relaxed);
        Ok(guard)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let raw = self.raw.get_mut().unwrap_or_else(PoisonError::into_inner).0;
        // SAFETY: the context came from this library, which is dropped after it.
        unsafe { (self.loaded().entries.destroy)(raw) }
    }
}

fn create(py: Python<'_>, entries: &Entries, threads: u32, device: u64) -> PyResult<Raw> {
    // SAFETY: no memory is lent.
    let create = || unsafe { entries.create(abi::Options { threads, device, ..Default::default() }) }.map(Raw);
    py.detach(create).map_err(run_error)
}
