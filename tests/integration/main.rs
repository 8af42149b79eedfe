//! Every test that links LLVM, in one binary.

mod backends;
