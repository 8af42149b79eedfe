//! Runs lld in this process.

use std::ffi::{CStr, CString, c_char};
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::sync::{Mutex, PoisonError};

use crate::Error;

unsafe extern "C" {
    #[allow(improper_ctypes, reason = "`state` is only passed back")]
    fn tosa_aot_lld(
        arguments: *const *const c_char,
        count: usize,
        report: unsafe extern "C" fn(&mut String, *const c_char),
        state: &mut String,
    ) -> bool;
}

/// Links `inputs`, each an object, a library or a linker script, and returns the result.
pub fn link(flags: &[&str], inputs: &[&[u8]]) -> Result<Vec<u8>, Error> {
    let in_temporary = |error| Error::io("write to", std::env::temp_dir(), error);
    let directory = tempfile::tempdir().map_err(in_temporary)?;
    let output = directory.path().join("output");
    let mut arguments: Vec<std::ffi::OsString> = vec!["ld.lld".into(), "--threads=1".into()];
    arguments.extend(flags.iter().map(Into::into));
    arguments.extend(["-o".into(), output.clone().into()]);
    for (index, input) in inputs.iter().enumerate() {
        let path = directory.path().join(index.to_string());
        fs::write(&path, input).map_err(in_temporary)?;
        arguments.push(path.into());
    }
    let arguments: Vec<CString> =
        arguments.into_iter().map(|argument| CString::new(argument.into_vec()).expect("paths hold no NUL")).collect();
    run(&arguments).map_err(|printed| {
        // Only a failure to write names the output. Any other is the compiler's own fault.
        if printed.contains(&*output.to_string_lossy()) {
            in_temporary(std::io::Error::other(printed))
        } else {
            Error::Internal(printed)
        }
    })?;
    fs::read(&output).map_err(|error| Error::io("read", output, error))
}

fn run(arguments: &[CString]) -> Result<(), String> {
    unsafe extern "C" fn report(printed: &mut String, text: *const c_char) {
        // SAFETY: the shim passes a C string.
        printed.push_str(unsafe { CStr::from_ptr(text) }.to_string_lossy().trim());
    }
    static LLD: Mutex<()> = Mutex::new(());
    let _alone = LLD.lock().unwrap_or_else(PoisonError::into_inner);
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let mut printed = String::new();
    // SAFETY: the strings outlive the call, and the lock keeps lld's global state to one thread.
    let linked = unsafe { tosa_aot_lld(pointers.as_ptr(), pointers.len(), report, &mut printed) };
    if linked { Ok(()) } else { Err(printed) }
}
