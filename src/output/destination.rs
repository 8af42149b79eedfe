//! Where a path leads, however it is spelled.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

pub enum Destination {
    /// A regular file or a free name, which is no symbolic link.
    Named(PathBuf),
    /// One that this process has open, as `-`, `/dev/stdout` and `/dev/fd/N` name it.
    Descriptor(RawFd),
    /// A pipe, a device, or a file that another process has open.
    Special(PathBuf),
}

/// Equal for all names of one file.
#[derive(PartialEq)]
pub struct Identity {
    device: u64,
    inode: u64,
    /// Of a file that does not exist yet. The numbers are then its directory's.
    name: Option<OsString>,
}

impl Destination {
    /// Follows links one at a time, since one in `/proc` stands for an open file, and not for the name that it shows.
    pub fn of(path: &Path) -> io::Result<Self> {
        /// Linux's limit.
        const MOST_LINKS: usize = 40;
        if path == "-" {
            return Ok(Self::Descriptor(libc::STDOUT_FILENO));
        }
        // Linux may refuse to follow a stranger's link in a shared directory, though anyone may read it.
        if let Some(refusal) = path.metadata().err().filter(|error| error.kind() == io::ErrorKind::PermissionDenied) {
            return Err(refusal);
        }
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let parent = fs::canonicalize(directory(&path))?;
            if parent.starts_with("/proc") && parent.ends_with("fd") {
                path.symlink_metadata()?;
                let is_own = parent.starts_with(fs::canonicalize("/proc/self")?);
                let number = path.file_name().and_then(|name| name.to_str()?.parse().ok());
                return Ok(number.filter(|_| is_own).map_or(Self::Special(path), Self::Descriptor));
            }
            match path.symlink_metadata() {
                Ok(found) if found.is_symlink() => path = parent.join(fs::read_link(&path)?),
                Ok(found) if !found.is_file() => return Ok(Self::Special(path)),
                _ => return Ok(Self::Named(path)),
            }
        }
        Err(io::Error::from_raw_os_error(libc::ELOOP))
    }

    /// Opens what is there, and keeps its contents.
    pub fn open(&self) -> io::Result<File> {
        match self {
            // SAFETY: the descriptor was found open, and is only duplicated.
            Self::Descriptor(number) => Ok(unsafe { BorrowedFd::borrow_raw(*number) }.try_clone_to_owned()?.into()),
            Self::Named(path) | Self::Special(path) => OpenOptions::new().append(true).open(path),
        }
    }

    pub fn identity(&self) -> Option<Identity> {
        match self {
            Self::Descriptor(number) => Identity::of_file(format!("/proc/self/fd/{number}").as_ref()),
            Self::Special(path) => Identity::of_file(path),
            Self::Named(path) => Identity::of_file(path).or_else(|| {
                let parent = directory(path).metadata().ok()?;
                Some(Identity { device: parent.dev(), inode: parent.ino(), name: Some(path.file_name()?.into()) })
            }),
        }
    }
}

impl Identity {
    /// None unless `path` leads to something that stores data, which a pipe or a terminal does not.
    pub fn of_file(path: &Path) -> Option<Self> {
        let found = path.metadata().ok().filter(|found| found.is_file() || found.file_type().is_block_device())?;
        Some(Self { device: found.dev(), inode: found.ino(), name: None })
    }
}

pub fn directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
