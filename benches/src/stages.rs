//! `stage/MODEL/STAGE`: reading, lowering, generating code with each backend, and linking.

use std::cell::LazyCell;

use criterion::Criterion;
use tosa_aot::Backend;
use tosa_aot_backend_common::CodegenOptions;
use tosa_aot_frontend::Source;
use tosa_aot_lowering_cpu::{Settings, lower};
use {tosa_aot_backend_cranelift as cranelift, tosa_aot_backend_llvm as llvm};

use crate::models;

/// One with weights to transform, one with weights to analyze, and one with many small operators.
const MODELS: [&str; 3] = ["convolution_f32", "convolution_i8", "softmax"];

pub fn bench(criterion: &mut Criterion) {
    let machine = llvm::resolve(None, "native").unwrap();
    let options = CodegenOptions { symbol_prefix: String::new(), debug_source: None };
    let scratch = tempfile::tempdir().unwrap();
    for name in MODELS {
        let source = Source::from_bytes(models::text(name).into_bytes());
        let read = || tosa_aot_frontend::read(&source, &Default::default()).unwrap();
        let graph = LazyCell::new(read);
        let lower = |target| lower(graph.clone(), &Settings::new(target, true), &mut Default::default()).unwrap();
        let [for_llvm, for_cranelift] =
            [llvm::target(&machine), cranelift::target(&machine)].map(|target| LazyCell::new(move || lower(target)));
        let artifact = LazyCell::new(|| models::compile(name, Backend::Llvm));

        let mut group = criterion.benchmark_group(format!("stage/{name}"));
        group.sample_size(20);
        group.bench_function("read", |bencher| bencher.iter(read));
        group.bench_function("lower", |bencher| bencher.iter(|| lower(llvm::target(&machine))));
        group.bench_function("llvm", |bencher| {
            bencher.iter(|| llvm::compile(for_llvm.kernels.values().as_slice(), &machine, &options).unwrap());
        });
        group.bench_function("cranelift", |bencher| {
            bencher.iter(|| cranelift::compile(for_cranelift.kernels.values().as_slice(), &machine, &options).unwrap());
        });
        group.bench_function("link", |bencher| {
            bencher.iter(|| artifact.save(&scratch.path().join("model.so"), None).unwrap())
        });
    }
}
