//! Turns a graph into a program for Vulkan devices. docs/vulkan.md has the design.
//!
//! ```text
//! linalg ─▶ rewrites ─▶ a nest for each operation ─▶ a schedule for each class of device ─▶ SPIR-V
//!                   └─▶ places in memory ─▶ dispatches and barriers
//! ```

mod assemble;
mod devices;
mod emit;
mod kernels;
mod limits;
mod memory;
mod nest;
pub mod passes;
mod rewrite;
mod schedule;
mod spirv;

use std::time::Instant;

use tosa_aot_ir::linalg::{DimId, Module, Op, Values};
use tosa_aot_ir::{Diagnostic, graph};
use tosa_aot_ir_gpu::Program;
use tosa_aot_lowering::Device;
use tosa_aot_lowering::pipeline::{Contract, Fault, Ir, Pipeline, Trace};
use tosa_aot_lowering::product::SumOfProducts;

pub use crate::spirv::disassemble;

/// Vulkan lets a multiply-add round twice, a quotient be 2.5 units off, and `f64` be missing.
const DEVICE: Device = Device {
    fma: false,
    rounds_exactly: false,
    has_doubles: false,
    // A grid follows the sizes of the call, and each further plan would cost its pipelines in `create`.
    has_size_classes: false,
    has_block_products: false,
    rounds_inputs: false,
    converts_halves: false,
    packs_low_halves: false,
    has_fast_tables: false,
    lanes: schedule::VECTOR,
    most_loads: 24,
    vector_dim,
};

/// The program, or why the model is too large for one.
pub fn compile(graph: graph::Module, trace: &mut Trace) -> Result<Result<Program, Diagnostic>, Fault> {
    const PASS: &str = "generate-code";
    let module: Module = lower_until(graph, None, trace)?.take();
    let start = Instant::now();
    let program = limits::check(&module).map(|()| assemble::assemble(&module, &mut trace.remarks));
    if let Ok(program) = &program {
        program.verify().map_err(|cause| Fault::Invalid { pass: PASS, cause })?;
    }
    trace.times.push((PASS, start.elapsed()));
    Ok(program)
}

/// Runs the passes up to the one that is named `last`, or all of them. They leave linalg.
pub fn lower_until(graph: graph::Module, last: Option<&str>, trace: &mut Trace) -> Result<Ir, Fault> {
    let neutral = Pipeline::new(graph, last, trace).run(tosa_aot_lowering::passes::PASSES, &DEVICE)?;
    Ok(neutral.run(passes::PASSES, &DEVICE)?.finish())
}

/// Every pass, in order.
pub fn contracts() -> impl Iterator<Item = Contract> {
    tosa_aot_lowering::passes::PASSES.iter().chain(passes::PASSES).map(|pass| pass.contract)
}

/// Tiles serve the reductions that read an element many times.
fn vector_dim(op: &Op, values: &Values) -> Option<DimId> {
    let columns = SumOfProducts::of(op, values).and_then(|sum| {
        let has_rows = sum.rows.iter().any(|&dim| sum.input.access.uses(dim));
        sum.columns.last().or(sum.rows.last().filter(|_| has_rows)).copied()
    });
    let overlaps = || op.loads().any(|access| access.distinct_points(&op.dims) > values[access.value].elements);
    let last = op.dims.kept().next_back().filter(|_| !op.is_elementwise());
    if overlaps() && columns.is_none_or(|dim| Some(dim) != last) { last } else { columns }
}
