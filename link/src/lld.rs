//! Runs lld in this process.
//!
//! It reads from memory and writes to a pipe. With a real output file it would install signal handlers, leave that file
//! behind when killed, and die of SIGBUS on a full disk.

use std::ffi::{CStr, CString, OsStr, OsString, c_char};
use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::sync::{Mutex, PoisonError};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::LinkError;

unsafe extern "C" {
    #[allow(improper_ctypes, reason = "`state` is only passed back")]
    fn tosa_aot_lld(
        arguments: *const *const c_char,
        count: usize,
        report: unsafe extern "C" fn(&mut String, *const c_char),
        state: &mut String,
    ) -> bool;
}

/// Links `objects` with `others`, which are libraries and linker scripts, and returns the result.
pub fn link(flags: &[&OsStr], objects: &[&[u8]], others: &[&[u8]]) -> Result<Vec<u8>, LinkError> {
    // One archive, since there may be more objects than this process may open files.
    let mut inputs = vec![in_memory(&archive(objects)?)?];
    for contents in others {
        inputs.push(in_memory(contents)?);
    }
    let (mut reader, writer) = io::pipe()?;
    let arguments = ["ld.lld", "--threads=1", "--whole-archive"].map(OsString::from).into_iter();
    let arguments = arguments.chain(flags.iter().map(OsString::from));
    let arguments = arguments.chain(["-o".into(), path_of(&writer)]).chain(inputs.iter().map(path_of));
    let read = std::thread::Builder::new().spawn(move || {
        let mut linked = Vec::new();
        reader.read_to_end(&mut linked).map(|_| linked)
    })?;
    let outcome = run(arguments);
    // The reader ends when the pipe closes, whether or not lld wrote to it.
    drop(writer);
    let linked = read.join().expect("reading does not panic")?;
    outcome.map(|()| linked)
}

/// lld takes only paths.
fn path_of(file: &impl AsRawFd) -> OsString {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

fn archive(objects: &[&[u8]]) -> io::Result<Vec<u8>> {
    let member = |(index, object)| NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, format!("{index}.o"));
    let members: Vec<_> = objects.iter().enumerate().map(member).collect();
    let mut archive = Cursor::new(Vec::new());
    write_archive_to_stream(&mut archive, &members, ArchiveKind::Gnu, false, None)?;
    Ok(archive.into_inner())
}

fn in_memory(contents: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create("lld", MemfdFlags::CLOEXEC)?);
    file.write_all(contents).map(|()| file)
}

fn run(arguments: impl Iterator<Item = OsString>) -> Result<(), LinkError> {
    unsafe extern "C" fn report(printed: &mut String, text: *const c_char) {
        // SAFETY: the shim passes a C string.
        printed.push_str(unsafe { CStr::from_ptr(text) }.to_string_lossy().trim());
    }
    static LLD: Mutex<()> = Mutex::new(());
    let _alone = LLD.lock().unwrap_or_else(PoisonError::into_inner);
    let arguments: Vec<_> = arguments
        .map(|argument| CString::new(argument.into_vec()))
        .collect::<Result<_, _>>()
        .map_err(io::Error::from)?;
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let mut printed = String::new();
    // SAFETY: the strings outlive the call, and the lock keeps lld's global state to one thread.
    let linked = unsafe { tosa_aot_lld(pointers.as_ptr(), pointers.len(), report, &mut printed) };
    if linked { Ok(()) } else { Err(LinkError::Lld(printed)) }
}
