//! Files that appear whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustix::fs::{AtFlags, CWD, linkat};
use tempfile::TempPath;

use crate::Error;

/// A finished file that has not yet taken its name. Dropping it leaves nothing behind.
#[must_use]
pub struct Output {
    file: File,
    temporary: Temporary,
    path: PathBuf,
}

enum Temporary {
    /// Even SIGKILL leaves no trace of it.
    Unnamed,
    /// On a file system that has no unnamed files.
    Named(TempPath),
    /// A pipe or a device, which is written to and never replaced.
    None,
}

impl Output {
    /// Has `write` fill a new file for `path`. A symbolic link is followed.
    pub fn prepare(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<Self, Error> {
        let prepare = || {
            let mut output = Self::create(Self::resolve(path))?;
            write(&mut output.file)?;
            Ok(output)
        };
        prepare().map_err(|error| Error::io("write", path, error))
    }

    /// Refuses two paths that lead to one file, where an output would replace an input or another output.
    pub fn check_distinct(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(), Error> {
        let files = paths.into_iter().filter(|path| path.as_ref() != "-").map(|path| Self::resolve(path.as_ref()));
        match files.filter(|file| !is_special(file)).duplicates().next() {
            Some(file) => Err(Error::Usage(format!("`{}` is named twice, and would be overwritten", file.display()))),
            None => Ok(()),
        }
    }

    /// The file that `path` leads to, whether or not it exists yet.
    fn resolve(path: &Path) -> PathBuf {
        let in_directory = || Some(fs::canonicalize(directory(path)).ok()?.join(path.file_name()?));
        fs::canonicalize(path).ok().or_else(in_directory).unwrap_or_else(|| path.into())
    }

    fn create(path: PathBuf) -> io::Result<Self> {
        if is_special(&path) {
            return Ok(Self { file: OpenOptions::new().write(true).open(&path)?, temporary: Temporary::None, path });
        }
        match OpenOptions::new().write(true).custom_flags(libc::O_TMPFILE).open(directory(&path)) {
            Err(error) if error.raw_os_error() == Some(libc::EOPNOTSUPP) => {
                let mode = fs::Permissions::from_mode(0o666);
                let (file, name) =
                    tempfile::Builder::new().permissions(mode).tempfile_in(directory(&path))?.into_parts();
                Ok(Self { file, temporary: Temporary::Named(name), path })
            }
            file => Ok(Self { file: file?, temporary: Temporary::Unnamed, path }),
        }
    }

    /// Gives the file its name. A program that has the earlier file open or loaded keeps that one.
    pub fn commit(self) -> Result<(), Error> {
        let commit = || {
            let name = match self.temporary {
                Temporary::None => return Ok(()),
                Temporary::Named(name) => name,
                Temporary::Unnamed => {
                    let unnamed = format!("/proc/self/fd/{}", self.file.as_raw_fd());
                    let link = |name: &Path| Ok(linkat(CWD, &unnamed, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
                    tempfile::Builder::new().make_in(directory(&self.path), link)?.into_temp_path()
                }
            };
            name.persist(&self.path).map_err(io::Error::from)
        };
        commit().map_err(|error| Error::io("write", &self.path, error))
    }
}

fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

fn directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
