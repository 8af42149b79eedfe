//! What every compiled model carries: the C ABI, a walker of the model's [`tables`], a thread pool and a CPU check.
//!
//! The compiler depends on this crate for the layout of those structures. The build script of `link` compiles it
//! once more, with `--cfg artifact`, and retargets that LLVM bitcode to each platform. So no type here may differ
//! between 64-bit targets, nothing may panic, and what does differ is in `arch/*.ll` and `os/`.

#![cfg_attr(not(test), no_std)]
#![cfg_attr(artifact, no_builtins)]
#![cfg_attr(all(test, feature = "loom"), allow(dead_code, reason = "the model neither spins nor calls the system"))]

#[path = "../../runtime-common/abi.rs"]
pub mod abi;
mod arch;
pub mod context;
mod counter;
#[path = "../../runtime-common/entry.rs"]
pub mod entry;
#[path = "../../runtime-common/formulas.rs"]
mod formulas;
mod grid;
#[path = "../../runtime-common/lists.rs"]
mod lists;
mod memory;
#[path = "../../runtime-common/options.rs"]
mod options;
mod os;
mod pool;
mod request;
#[path = "../../runtime-common/shapes.rs"]
mod shapes;
#[cfg_attr(all(test, feature = "loom"), path = "sync/loom.rs")]
#[cfg_attr(not(all(test, feature = "loom")), path = "sync/native.rs")]
mod sync;
pub mod tables;
mod walk;

/// A model whose sizes are all fixed gets a build without the code for others.
const HAS_SIZES: bool = !cfg!(any(fixed, serial));
/// If it also has no step for threads to share, it gets one without the pool.
const HAS_THREADS: bool = !cfg!(serial);

/// The text of `tosa_aot.h`.
pub const HEADER: &str = include_str!("../include/tosa_aot.h");

/// The text of `tosa_aot.hpp`.
pub const CPP_WRAPPER: &str = include_str!("../include/tosa_aot.hpp");
