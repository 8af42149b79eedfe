//! What every model for Vulkan carries: the C ABI, and the code that picks a device and drives it.
//!
//! The compiler depends on this crate for the layout of the [`tables`]. The build script of `link` compiles it once
//! more, with `--cfg artifact` and no dependencies, so nothing here may panic or allocate through Rust.

#![cfg_attr(not(test), no_std)]

#[path = "../../runtime-common/abi.rs"]
pub mod abi;
mod adapter;
mod call;
mod commands;
pub mod context;
mod device;
#[path = "../../runtime-common/entry.rs"]
pub mod entry;
#[path = "../../runtime-common/formulas.rs"]
mod formulas;
#[path = "../../runtime-common/lists.rs"]
mod lists;
mod memory;
#[path = "../../runtime-common/options.rs"]
mod options;
mod request;
#[path = "../../runtime-common/shapes.rs"]
mod shapes;
pub mod tables;
mod upload;
mod vk;

/// One build serves every model.
const HAS_SIZES: bool = true;
