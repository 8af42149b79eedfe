//! Every test that links LLVM, in one binary.

mod answers;
mod backends;
mod dot_products;
mod dynamic_stablehlo;
mod files;
mod frontend;
mod guarded;
mod lapack;
mod layers;
mod linalg;
mod numerics;
mod operators;
mod optimizations;
mod passes;
mod product;
mod property;
mod readers;
mod stablehlo;
mod types;
mod upstream;
mod verifiers;
mod vulkan;
mod winograd;
