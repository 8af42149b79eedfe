//! `kernel/MODEL/BACKEND`: one call, on one thread.

use std::cell::LazyCell;

use criterion::{Bencher, Criterion};
use tosa_aot::Library;

use crate::models::{self, BACKENDS};

pub fn bench(criterion: &mut Criterion) {
    for name in models::names() {
        let mut group = criterion.benchmark_group(format!("kernel/{name}"));
        for (label, backend) in BACKENDS {
            // Only what the filter selects is compiled.
            let library = LazyCell::new(|| models::compile(&name, backend).load().unwrap());
            group.bench_function(label, |bencher| call(bencher, &library));
        }
    }
}

fn call(bencher: &mut Bencher, library: &Library) {
    let signature = &library.functions()[0];
    let inputs: Vec<_> = signature.inputs.iter().map(|port| models::seeded(&port.ty)).collect();
    let mut outputs: Vec<_> = signature.outputs.iter().map(|port| vec![0; port.ty.bytes()]).collect();
    let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
    let mut outputs: Vec<_> = outputs.iter_mut().map(Vec::as_mut_slice).collect();
    let mut context = library.context(1).unwrap();
    let mut call = context.bind(0, &inputs, &mut outputs).unwrap();
    bencher.iter(|| call.run().unwrap());
}
