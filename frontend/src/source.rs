//! The bytes of a model file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use memmap2::{Mmap, UncheckedAdvice};

use crate::limits;

/// A model file. Text with a byte order mark is held as UTF-8 without one.
pub struct Source {
    bytes: Bytes,
    map: Option<Arc<Mmap>>,
}

struct SharedMap(Arc<Mmap>);

impl AsRef<[u8]> for SharedMap {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Source {
    /// Maps a file, or reads it if it is a pipe or a device.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Self::from_reader(file);
        }
        within(metadata.len(), limits::FILE_BYTES, "a file")?;
        // SAFETY: the mapping is read-only. As with any compiler, the input must not change while it is read.
        let map = Arc::new(unsafe { Mmap::map(&file) }?);
        Ok(Self::new(Bytes::from_owner(SharedMap(map.clone())), Some(map)))
    }

    pub fn from_reader(reader: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        reader.take(limits::STREAM_BYTES + 1).read_to_end(&mut bytes)?;
        within(bytes.len() as u64, limits::STREAM_BYTES, "a pipe")?;
        Ok(Self::from_bytes(bytes))
    }

    pub fn from_bytes(bytes: impl Into<Bytes>) -> Self {
        Self::new(bytes.into(), None)
    }

    fn new(bytes: Bytes, map: Option<Arc<Mmap>>) -> Self {
        match encoding_rs::Encoding::for_bom(&bytes) {
            None => Self { bytes, map },
            Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => Self { bytes: bytes.slice(mark..), map },
            Some((encoding, _)) => Self { bytes: encoding.decode(&bytes).0.into_owned().into(), map: None },
        }
    }

    /// Those of the lines, counted from 1, that exist. They have no ending, and a line of weights is cut short.
    pub fn lines(&self, numbers: &BTreeSet<u32>) -> BTreeMap<u32, String> {
        const LONGEST: usize = 4096;
        let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', &self.bytes).map(|end| end + 1));
        let line = |(number, start): (u32, usize)| {
            let text = String::from_utf8_lossy(&self.bytes[start..self.bytes.len().min(start + LONGEST)]);
            (number, text.lines().next().unwrap_or("").to_owned())
        };
        let last = numbers.last().copied().unwrap_or(0);
        (1..=last).zip(starts).filter(|(number, _)| numbers.contains(number)).map(line).collect()
    }

    pub(crate) fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// Gives back the memory behind a part of `bytes` that is unlikely to be read again.
    pub(crate) fn release(&self, part: &[u8]) {
        let Some(map) = &self.map else { return };
        let offset = part.as_ptr().addr() - map.as_ptr().addr();
        // SAFETY: the pages are never written, so reading them again gives the same bytes from the file.
        // A failure only leaves them in memory.
        let _ = unsafe { map.unchecked_advise_range(UncheckedAdvice::DontNeed, offset, part.len()) };
    }
}

fn within(bytes: u64, limit: u64, kind: &str) -> io::Result<()> {
    if bytes > limit {
        let message = format!("it is over the limit of {} GB for {kind}", limit >> 30);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(())
}
