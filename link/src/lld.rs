//! Runs lld in this process.
//!
//! It reads from memory and writes to a pipe. With a real output file it would install signal handlers, leave that file
//! behind when killed, and die of SIGBUS on a full disk.

use std::ffi::{CStr, CString, OsStr, OsString, c_char};
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::sync::{Mutex, PoisonError};

use rustix::fs::{MemfdFlags, memfd_create};
use tosa_aot_machine::ObjectFormat;

use crate::{LinkError, archive};

unsafe extern "C" {
    #[allow(improper_ctypes, reason = "`state` is only passed back")]
    fn tosa_aot_lld(
        arguments: *const *const c_char,
        count: usize,
        report: unsafe extern "C" fn(&mut String, *const c_char),
        state: &mut String,
    ) -> bool;
}

#[derive(Clone, Copy)]
pub enum Flavor<'a> {
    Elf,
    MachO,
    /// A DLL holds the name of its file.
    Coff {
        name: &'a OsStr,
    },
}

/// Links `objects` with `others`, which are libraries and linker scripts, and returns the result.
pub fn link(flavor: Flavor, flags: &[&OsStr], objects: &[&[u8]], others: &[&[u8]]) -> Result<Vec<u8>, LinkError> {
    let (format, start): (_, &[&str]) = match flavor {
        Flavor::Elf => (ObjectFormat::Elf, &["ld.lld", "--threads=1", "--whole-archive"]),
        Flavor::MachO => (ObjectFormat::MachO, &["ld64.lld", "--threads=1", "-all_load"]),
        Flavor::Coff { .. } => (ObjectFormat::Coff, &["lld-link", "-threads:1", "-lldignoreenv"]),
    };
    // One archive, since there may be more objects than this process may open files.
    let whole = in_memory(|file| archive::write(format, "model", objects, file))?;
    let others: Vec<_> =
        others.iter().map(|other| in_memory(|file| file.write_all(other))).collect::<Result<_, _>>()?;
    let (mut reader, writer) = io::pipe()?;
    let directory;
    let files = if let Flavor::Coff { name } = flavor {
        directory = tempfile::tempdir()?;
        let named = directory.path().join(name);
        std::os::unix::fs::symlink(path_of(&writer), &named)?;
        let option = |option: &str, path: &OsStr| OsString::from_iter([option.as_ref(), path]);
        vec![option("-out:", named.as_ref()), option("-wholearchive:", &path_of(&whole))]
    } else {
        vec!["-o".into(), path_of(&writer), path_of(&whole)]
    };
    let arguments = start.iter().map(OsString::from).chain(flags.iter().map(OsString::from));
    let arguments = arguments.chain(files).chain(others.iter().map(path_of));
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

fn in_memory(write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<File> {
    let mut file = BufWriter::new(File::from(memfd_create("lld", MemfdFlags::CLOEXEC)?));
    write(&mut file)?;
    Ok(file.into_inner()?)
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
    if linked { Ok(()) } else { Err(LinkError::Tool(printed)) }
}
