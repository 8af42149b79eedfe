//! This machine's limits for arithmetic and for memory, and how near each step of a profile comes to them.
//!
//! They are measured with small models: a product that stays in the caches, a sum that reads memory, and a map that
//! also writes it. Memory is as fast as the cache that the data fits in, so it is measured at each size that matters.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tosa_aot::report::Step;
use tosa_aot::{Error, Model, Options};

use crate::array::Array;
use crate::profile::StepTime;

/// For as many threads as the profile had. A limit that no step needs is not measured.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Limits {
    pub float_gflops: Option<f64>,
    pub integer_gflops: Option<f64>,
    /// For reading as many bytes as the model has weights.
    pub weight_gbytes_per_second: Option<f64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Efficiency {
    /// The least time that the nearer limit allows, over the time that the step took.
    pub share: f64,
    pub limit: Resource,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Resource {
    Arithmetic,
    Memory,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Probe {
    FloatProduct,
    IntegerProduct,
    /// Each of so many bytes.
    Read(u64),
    ReadAndWrite(u64),
}

/// Gives each step its efficiency, unless it did not run or did less than it can.
pub fn rate(steps: &mut [StepTime], threads: u32) -> Result<Limits, Error> {
    let is_rated = |timed: &StepTime| timed.passes > 0 && !timed.partial && timed.step.bytes > 0;
    // Weights are read once in a call, so they come from a cache only if all of them fit.
    let weights = Probe::Read(size_class(steps.iter().filter(|it| is_rated(it)).map(|it| it.step.weight_bytes).sum()));
    let mut rates = HashMap::new();
    for timed in steps.iter().filter(|timed| is_rated(timed)) {
        let [product, ..] = demands(&timed.step, weights);
        // A step that outruns the probe shows that the machine can.
        let own = product.1 as f64 * timed.passes as f64 / timed.time.min_ns.max(1) as f64;
        for (probe, _) in demands(&timed.step, weights).into_iter().filter(|&(_, work)| work > 0) {
            if let Entry::Vacant(entry) = rates.entry(probe) {
                entry.insert(probe.measure(threads)?);
            }
        }
        rates.entry(product.0).and_modify(|rate: &mut f64| *rate = rate.max(own));
    }
    for timed in steps.iter_mut().filter(|timed| is_rated(timed)) {
        let nanoseconds = |(probe, work)| rates.get(&probe).map_or(0.0, |rate| work as f64 / rate);
        let [arithmetic, of_weights, of_others] = demands(&timed.step, weights).map(nanoseconds);
        let memory = of_weights + of_others;
        let limit = if arithmetic > memory { Resource::Arithmetic } else { Resource::Memory };
        let share = arithmetic.max(memory) * timed.passes as f64 / timed.time.min_ns.max(1) as f64;
        timed.efficiency = Some(Efficiency { share: share.min(1.0), limit });
    }
    let [float_gflops, integer_gflops, weight_gbytes_per_second] =
        [Probe::FloatProduct, Probe::IntegerProduct, weights].map(|probe| rates.get(&probe).copied());
    Ok(Limits { float_gflops, integer_gflops, weight_gbytes_per_second })
}

/// The work of one pass through a step, in the units of three probes: for its products, its weights and its other bytes.
fn demands(step: &Step, weights: Probe) -> [(Probe, u64); 3] {
    let product = match step.layers.first().and_then(|layer| layer.inputs.first()?.rsplit('x').next()) {
        Some("i8" | "ui8") => (Probe::IntegerProduct, step.flops),
        Some("f64") => (Probe::FloatProduct, step.flops.saturating_mul(2)),
        _ => (Probe::FloatProduct, step.flops),
    };
    let others = step.bytes.saturating_sub(step.weight_bytes);
    [product, (weights, step.weight_bytes), (Probe::ReadAndWrite(size_class(others)), others)]
}

/// The power of 4 that is nearest, from 64 KiB to 256 MiB.
fn size_class(bytes: u64) -> u64 {
    1 << bytes.max(1).ilog2().next_multiple_of(2).clamp(16, 28)
}

impl Probe {
    /// The flops or the bytes of a nanosecond, at best.
    fn measure(self, threads: u32) -> Result<f64, Error> {
        const FEWEST_CALLS: usize = 3;
        const PERIOD: Duration = Duration::from_millis(20);
        let (text, work) = self.model(threads);
        let library =
            Model::read(text.as_bytes(), Path::new("probe"), &Options::default())?.compile("probe")?.load()?;
        let signature = &library.functions()[0];
        let types = [&signature.inputs[0], &signature.outputs[0]].map(|port| port.ty.clone());
        let [mut input, mut output] = Array::of_types(&types)?.into_iter().collect_array().expect("two arrays");
        // Pages that were never written are all one page.
        input.as_mut().fill(0x3c);
        let (mut context, mut outputs) = (library.context(threads)?, [output.as_mut()]);
        let mut call = context.bind(0, &[input.as_ref()], &mut outputs)?;
        let (start, mut times) = (Instant::now(), Vec::new());
        while times.len() < FEWEST_CALLS || start.elapsed() < PERIOD {
            let before = Instant::now();
            call.run()?;
            times.push(before.elapsed().as_nanos().max(1));
        }
        Ok(work as f64 / times.into_iter().min().expect("a call") as f64)
    }

    /// Its text, and the flops or the bytes of a call.
    fn model(self, threads: u32) -> (String, u64) {
        let function = |input: String, output: String, body: String| {
            let body = body.replace("INPUT", &input).replace("OUTPUT", &output);
            format!("func.func @main(%x: {input}) -> {output} {{\n{body}\nreturn %y : {output}\n}}")
        };
        match self {
            Self::FloatProduct | Self::IntegerProduct => {
                const DEPTH: u64 = 256;
                const COLUMNS: u64 = 192;
                let rows = 192 * u64::from(threads.min(256));
                let (factor, sum, digits) =
                    if self == Self::FloatProduct { ("f32", "f32", "00803F") } else { ("i8", "i32", "") };
                let elements =
                    (0..DEPTH * COLUMNS).format_with("", |at, write| write(&format_args!("{:02X}{digits}", at % 61)));
                let weights = format!("tensor<{DEPTH}x{COLUMNS}x{factor}>");
                let body = format!(
                    "%w = stablehlo.constant dense<\"0x{elements}\"> : {weights}
                     %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (INPUT, {weights}) -> OUTPUT"
                );
                let text = function(
                    format!("tensor<{rows}x{DEPTH}x{factor}>"),
                    format!("tensor<{rows}x{COLUMNS}x{sum}>"),
                    body,
                );
                (text, 2 * rows * DEPTH * COLUMNS)
            }
            Self::Read(bytes) => {
                let body = "%y = tosa.reduce_sum %x {axis = 1 : i32} : (INPUT) -> OUTPUT".into();
                let rows = bytes / 8192;
                (function(format!("tensor<{rows}x2048xf32>"), format!("tensor<{rows}x1xf32>"), body), bytes)
            }
            Self::ReadAndWrite(bytes) => {
                let ty = format!("tensor<{}xf32>", bytes / 8);
                (function(ty.clone(), ty, "%y = stablehlo.negate %x : INPUT".into()), bytes)
            }
        }
    }
}
