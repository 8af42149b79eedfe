//! Turns linalg into a program for a CPU: vectorized kernels, packed weights and a memory plan.
//!
//! [`passes::PASSES`] lists the passes in order. They carry on from those of `tosa_aot_lowering`.

mod assemble;
mod emit;
pub mod evaluate;
mod layout;
mod level;
mod loops;
mod memory;
mod nest;
pub mod passes;
mod pattern;
mod rewrite;
mod schedule;
#[cfg(test)]
mod tests;
mod tiling;

use tosa_aot_ir::graph;
use tosa_aot_ir_cpu::program::Program;
use tosa_aot_lowering::Device;
use tosa_aot_lowering::pipeline::{Contract, Fault, Ir, Pipeline, Trace};
use tosa_aot_machine::Target;

use crate::level::Assembled;
use crate::pattern::Pattern;
pub use crate::rewrite::WeightType;
pub use crate::tiling::{Price, Prices};

/// With its stores and its arguments, a kernel then stays within `MAX_BUFFERS`.
const MOST_LOADS: usize = 24;

/// What the passes know of the CPU and of the user's options.
pub struct Settings {
    target: Target,
    device: Device,
    /// Whether float convolutions may take Winograd's form.
    float_winograd: bool,
    /// What large float weights are rounded to.
    weights: Option<WeightType>,
    /// Whether a function may have further plans, for many threads.
    has_thread_plans: bool,
    prices: Prices,
}

impl Settings {
    pub fn new(target: Target, float_winograd: bool) -> Self {
        let vector_dim = |op: &_, values: &_| Pattern::of(op, values).vector_dims().last().copied();
        let device = Device {
            fma: target.fma,
            rounds_exactly: true,
            has_doubles: true,
            converts_halves: target.converts_halves,
            packs_low_halves: target.shuffles_two_vectors(),
            has_fast_tables: target.has_fast_tables,
            has_size_classes: true,
            has_block_products: true,
            rounds_inputs: false,
            lanes: target.lanes(),
            most_loads: MOST_LOADS,
            vector_dim,
        };
        Self { target, device, float_winograd, weights: None, has_thread_plans: false, prices: Prices::default() }
    }

    pub fn with_thread_plans(self, has_thread_plans: bool) -> Self {
        Self { has_thread_plans, ..self }
    }

    pub fn with_prices(self, prices: Prices) -> Self {
        Self { prices, ..self }
    }

    pub fn compressing(self, weights: Option<WeightType>) -> Self {
        Self { weights, ..self }
    }

    /// Lets every product with compressed weights round its input to 8 bits, or only those that the model allows to.
    pub fn rounding_inputs(self, rounds_inputs: bool) -> Self {
        Self { device: Device { rounds_inputs, ..self.device }, ..self }
    }
}

impl AsRef<Device> for Settings {
    fn as_ref(&self) -> &Device {
        &self.device
    }
}

/// Runs every pass.
pub fn lower(graph: graph::Module, settings: &Settings, trace: &mut Trace) -> Result<Program, Fault> {
    Ok(lower_until(graph, settings, None, trace)?.take::<Assembled>().0)
}

/// Runs the passes up to the one that is named `last`, or all of them.
pub fn lower_until(
    graph: graph::Module,
    settings: &Settings,
    last: Option<&str>,
    trace: &mut Trace,
) -> Result<Ir, Fault> {
    let neutral = Pipeline::new(graph, last, trace).run(tosa_aot_lowering::passes::PASSES, &settings.device)?;
    Ok(neutral.run(passes::PASSES, settings)?.finish())
}

/// Every pass from the graph to the program, in order.
pub fn contracts() -> impl Iterator<Item = Contract> {
    let neutral = tosa_aot_lowering::passes::PASSES.iter().map(|pass| pass.contract);
    neutral.chain(passes::PASSES.iter().map(|pass| pass.contract))
}
