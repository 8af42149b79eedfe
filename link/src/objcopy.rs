//! Renames symbols in an object of any format, with LLVM's library for that.

use std::ffi::{CString, c_char};
use std::io;

use crate::LinkError;

unsafe extern "C" {
    #[allow(improper_ctypes, reason = "`state` is only passed back")]
    fn tosa_aot_rename_symbols(
        object: *const u8,
        bytes: usize,
        names: *const *const c_char,
        count: usize,
        report: unsafe extern "C" fn(&mut Vec<u8>, *const u8, usize),
        state: &mut Vec<u8>,
    ) -> bool;
}

/// Each pair is an old name and its new one. Both definitions and references change.
pub fn rename_symbols(object: &[u8], pairs: &[[String; 2]]) -> Result<Vec<u8>, LinkError> {
    unsafe extern "C" fn report(result: &mut Vec<u8>, start: *const u8, bytes: usize) {
        // SAFETY: the shim passes the bytes of a string.
        result.extend(unsafe { std::slice::from_raw_parts(start, bytes) });
    }
    let names = pairs.as_flattened().iter().map(|name| CString::new(&**name));
    let names: Vec<_> = names.collect::<Result<_, _>>().map_err(io::Error::from)?;
    let (pointers, mut result) = (Vec::from_iter(names.iter().map(|name| name.as_ptr())), Vec::new());
    // SAFETY: the object and the names outlive the call, which only reads them.
    let renamed = unsafe {
        tosa_aot_rename_symbols(object.as_ptr(), object.len(), pointers.as_ptr(), pointers.len(), report, &mut result)
    };
    if renamed { Ok(result) } else { Err(LinkError::Tool(String::from_utf8_lossy(&result).into())) }
}
