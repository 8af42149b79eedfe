//! Threads, memory and time. Each system's file has the same interface, which `linux.rs` documents.

#[cfg_attr(system = "freestanding", path = "freestanding.rs")]
#[cfg_attr(system = "macos", path = "macos.rs")]
#[cfg_attr(system = "windows", path = "windows.rs")]
#[cfg_attr(any(system = "linux", not(artifact)), path = "linux.rs")]
mod system;

pub use system::*;

/// What macOS needs. The compiler works out the size of a context for any system, so it is the same on all.
const SLEEPERS_WORDS: usize = 14;
const _: () = assert!(size_of::<Sleepers>() == SLEEPERS_WORDS * size_of::<u64>());
