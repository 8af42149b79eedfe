//! `--device vulkan`. The property tests and the cases run on the [`device`] too.

mod barriers;
pub mod device;
mod product;
mod schedules;

use std::path::Path;

use tosa_aot::Model;
use tosa_aot_frontend::Source;
use tosa_aot_ir_gpu::Program;

fn model(text: &str) -> Model {
    Model::read(text.as_bytes(), Path::new("test.mlir"), &device::options()).unwrap()
}

fn lower(text: &str) -> Program {
    let graph = tosa_aot_frontend::read(&Source::from_bytes(text.as_bytes().to_vec()), &Default::default()).unwrap();
    tosa_aot_backend_spirv::compile(graph.clone(), &mut Default::default()).unwrap().unwrap()
}
