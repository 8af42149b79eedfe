//! Files that appear whole or not at all, and that replace nothing which the command needs.

mod access;
mod destination;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, MemfdFlags, linkat, memfd_create};
use tempfile::TempPath;

use self::destination::{Destination, Identity, directory};
use crate::Error;

/// A finished file that has not yet taken its name. Dropping it leaves nothing behind.
#[must_use]
pub struct Output {
    file: File,
    delivery: Delivery,
    /// As the user spelled it.
    path: PathBuf,
}

enum Delivery {
    /// The file has no name, so even SIGKILL leaves no trace of it.
    Link(PathBuf),
    /// On a file system that has no unnamed files.
    Rename(TempPath, PathBuf),
    /// To a descriptor, a pipe or a device, which is written to and never replaced.
    Append(File),
}

impl Output {
    /// Has `write` fill a new file for `path`. A symbolic link is followed, and `-` is standard output.
    pub fn prepare(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<Self, Error> {
        let prepare = || {
            let (mut file, delivery) = match Destination::of(path)? {
                Destination::Named(name) => create_for(name)?,
                stream => (memfd_create("output", MemfdFlags::CLOEXEC)?.into(), Delivery::Append(stream.open()?)),
            };
            write(&mut file)?;
            Ok(Self { file, delivery, path: path.into() })
        };
        prepare().map_err(|error| Error::io("write", path, error))
    }

    /// Gives the file its name. A program that has the earlier file open or loaded keeps that one.
    pub fn commit(self) -> Result<(), Error> {
        let Self { mut file, delivery, path } = self;
        let commit = || match delivery {
            Delivery::Append(mut stream) => {
                if stream.metadata()?.is_file() {
                    stream.seek(io::SeekFrom::End(0))?;
                }
                file.rewind()?;
                io::copy(&mut file, &mut stream).map(drop)
            }
            Delivery::Rename(temporary, name) => Ok(temporary.persist(name)?),
            Delivery::Link(name) => {
                let unnamed = format!("/proc/self/fd/{}", file.as_raw_fd());
                let link = |name: &Path| Ok(linkat(CWD, &unnamed, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
                Ok(tempfile::Builder::new().make_in(directory(&name), link)?.into_temp_path().persist(&name)?)
            }
        };
        commit().map_err(|error| Error::io("write", path, error))
    }

    /// Whether `path` is a name for standard output.
    pub fn is_stdout(path: &Path) -> bool {
        matches!(Destination::of(path), Ok(Destination::Descriptor(libc::STDOUT_FILENO)))
    }

    /// Refuses an output that leads to the file of an input or of another output. Call it before any file is opened,
    /// so that `/dev/fd/N` can only be the caller's.
    pub fn check_distinct<'a>(
        inputs: impl IntoIterator<Item = &'a Path>,
        outputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<(), Error> {
        let mut taken: Vec<_> =
            inputs.into_iter().filter_map(|path| Some((Identity::of_file(path)?, path, Use::Read))).collect();
        for path in outputs {
            let destination = Destination::of(path).map_err(|error| Error::io("write", path, error))?;
            let Some(identity) = destination.identity() else { continue };
            let usage = if matches!(destination, Destination::Named(_)) { Use::Replace } else { Use::Append };
            let both_append = |earlier| (earlier, usage) == (Use::Append, Use::Append);
            match taken.iter().find(|(other, _, earlier)| *other == identity && !both_append(*earlier)) {
                Some(&(_, other, earlier)) => return Err(clash(path, other, earlier)),
                None => taken.push((identity, path, usage)),
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    Replace,
    Append,
}

fn clash(output: &Path, other: &Path, other_use: Use) -> Error {
    let show = |path: &Path| if path == "-" { "standard output".into() } else { format!("`{}`", path.display()) };
    let role = if other_use == Use::Read { "input" } else { "output" };
    let (output, other) = (show(output), show(other));
    Error::Usage(format!("one file is named twice: writing {output} would overwrite the {role} {other}"))
}

/// An empty file beside `name`, which nobody can open who cannot open the file that it will replace.
fn create_for(name: PathBuf) -> io::Result<(File, Delivery)> {
    let earlier = fs::metadata(&name).ok();
    let mode = if earlier.is_some() { 0o600 } else { 0o666 };
    let unnamed = OpenOptions::new().write(true).mode(mode).custom_flags(libc::O_TMPFILE).open(directory(&name));
    let (file, temporary) = match unnamed {
        Err(error) if error.raw_os_error() == Some(libc::EOPNOTSUPP) => {
            let mode = fs::Permissions::from_mode(mode);
            let (file, path) = tempfile::Builder::new().permissions(mode).tempfile_in(directory(&name))?.into_parts();
            (file, Some(path))
        }
        file => (file?, None),
    };
    if let Some(earlier) = earlier {
        access::inherit(&file, &name, &earlier)?;
    }
    match temporary {
        Some(temporary) => Ok((file, Delivery::Rename(temporary, name))),
        None => Ok((file, Delivery::Link(name))),
    }
}
