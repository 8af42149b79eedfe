//! Lets a command that was built on Debian 12 start with glibc 2.35, as Ubuntu 22.04 has it.

use std::hash::{BuildHasher, RandomState};

/// The only function of glibc 2.36 that LLVM calls. It names temporary files with it.
// SAFETY: this is the C function's type. The linker takes this one, and no other object defines it.
#[unsafe(no_mangle)]
extern "C" fn arc4random() -> u32 {
    // The system gives the keys, and each state has new ones.
    RandomState::new().hash_one(()) as u32
}
