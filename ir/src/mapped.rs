//! Files that constants are read from in place. Their pages can be given back once a pass has made its own copy, so
//! that the weights of a model are not in memory twice.

use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use bytes::Bytes;
use memmap2::{Mmap, UncheckedAdvice};

/// Like the addresses in them, they belong to the whole process.
static MAPS: Mutex<Vec<Weak<Mmap>>> = Mutex::new(Vec::new());

struct SharedMap(Arc<Mmap>);

impl AsRef<[u8]> for SharedMap {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub fn map(file: &File) -> io::Result<Bytes> {
    // SAFETY: the mapping is read-only. As with any compiler, an input must not change while it is read.
    let map = Arc::new(unsafe { Mmap::map(file) }?);
    let mut maps = maps();
    maps.retain(|map| map.strong_count() > 0);
    maps.push(Arc::downgrade(&map));
    Ok(Bytes::from_owner(SharedMap(map)))
}

/// Gives back the memory behind bytes that are unlikely to be read again soon, if they lie in a mapped file.
pub fn release(part: &[u8]) {
    let holds_part = |map: &Arc<Mmap>| !part.is_empty() && map.as_ptr_range().contains(&part.as_ptr());
    let Some(map) = maps().iter().filter_map(Weak::upgrade).find(holds_part) else { return };
    let offset = part.as_ptr().addr() - map.as_ptr().addr();
    // SAFETY: the pages are never written, so reading them again gives the same bytes from the file.
    // A failure only leaves them in memory.
    let _ = unsafe { map.unchecked_advise_range(UncheckedAdvice::DontNeed, offset, part.len()) };
}

fn maps() -> MutexGuard<'static, Vec<Weak<Mmap>>> {
    MAPS.lock().expect("nothing panics under this lock")
}
