//! Benchmarks of each kernel family and each compile stage, with LLVM beside Cranelift.

mod kernels;
mod models;
mod stages;

criterion::criterion_group!(benches, kernels::bench, stages::bench);
criterion::criterion_main!(benches);
