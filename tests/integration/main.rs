//! Every test that links LLVM, in one binary.

mod answers;
mod backends;
mod files;
mod frontend;
mod guarded;
mod product;
mod optimisations;
mod property;
mod stablehlo;
