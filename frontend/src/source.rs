//! The bytes of a model file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use bytes::Bytes;
use sha2::{Digest, Sha256};
use tosa_aot_ir::mapped;

use crate::limits;

/// A model file. Text with a byte order mark is held as UTF-8 without one.
pub struct Source {
    bytes: Bytes,
    /// Where the file is, unless it is a stream.
    path: Option<PathBuf>,
    /// Before any decoding.
    original: Bytes,
    /// The files beside it that have been mapped, by their real paths.
    siblings: Mutex<BTreeMap<PathBuf, Bytes>>,
}

impl Source {
    /// Maps a file, or reads it if it is a pipe or a device.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::open(&path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Self::from_reader(file);
        }
        let source = Self::from_bytes(map(&file)?);
        Ok(Self { path: Some(std::path::absolute(path)?), ..source })
    }

    pub fn from_reader(reader: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        reader.take(limits::STREAM_BYTES + 1).read_to_end(&mut bytes)?;
        within(bytes.len() as u64, limits::STREAM_BYTES, "a pipe")?;
        Ok(Self::from_bytes(bytes))
    }

    pub fn from_bytes(bytes: impl Into<Bytes>) -> Self {
        let original: Bytes = bytes.into();
        let bytes = match encoding_rs::Encoding::for_bom(&original) {
            None => original.clone(),
            Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => original.slice(mark..),
            Some((encoding, _)) => encoding.decode(&original).0.into_owned().into(),
        };
        Self { bytes, path: None, original, siblings: Mutex::default() }
    }

    /// Maps a file that the model names. It must lie in or below the model's folder, once links are followed. If the
    /// model is itself a link, as in the cache of Hugging Face, the folder that it leads to counts too.
    pub(crate) fn sibling(&self, name: &Path) -> io::Result<Bytes> {
        let Some(model) = &self.path else {
            return Err(io::Error::other("the model comes from a stream, so it has no folder"));
        };
        let outside = || io::Error::other("it lies outside the model's folder");
        if !name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(outside());
        }
        let folder = |file: &Path| file.parent().unwrap_or(file).to_owned();
        let real = folder(model).join(name).canonicalize()?;
        if !real.starts_with(folder(model).canonicalize()?) && !real.starts_with(folder(&model.canonicalize()?)) {
            return Err(outside());
        }
        // Opening a pipe would wait for a writer.
        if !real.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut siblings = self.siblings.lock().expect("mapping does not panic");
        if !siblings.contains_key(&real) {
            siblings.insert(real.clone(), map(&File::open(&real)?)?);
        }
        Ok(siblings[&real].clone())
    }

    /// The other files that the model was read from.
    pub fn sibling_paths(&self) -> Vec<PathBuf> {
        self.siblings.lock().expect("mapping does not panic").keys().cloned().collect()
    }

    /// The SHA-256 of the file or the stream, in hexadecimal.
    pub fn sha256(&self) -> io::Result<String> {
        self.path.as_deref().map_or_else(|| Ok(format!("{:x}", Sha256::digest(&self.original))), sha256_of_file)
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
}

/// In hexadecimal. The file is read, since a pass over its mapping would bring all of it into the process's memory.
pub fn sha256_of_file(path: &Path) -> io::Result<String> {
    let mut hash = Sha256::new();
    io::copy(&mut io::BufReader::with_capacity(1 << 17, File::open(path)?), &mut hash)?;
    Ok(format!("{:x}", hash.finalize()))
}

fn map(file: &File) -> io::Result<Bytes> {
    within(file.metadata()?.len(), limits::FILE_BYTES, "a file")?;
    mapped::map(file)
}

fn within(bytes: u64, limit: u64, kind: &str) -> io::Result<()> {
    if bytes > limit {
        let message = format!("it is over the limit of {} GB for {kind}", limit >> 30);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(())
}
