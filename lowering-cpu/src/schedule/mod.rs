//! Chooses how each operation runs: its loop order, its register tile and the dimension that vectors lie along.
//!
//! ```text
//! for a<64 b<48 reduce c<32: y[a, b] += x[a, c] * w[b, c]
//!     becomes a stage with the plan      a by 4, b by 24, c by 2, vectors of 8 along b      and w packed in panels of 24
//! ```
//!
//! A schedule only makes [`Plan`]s and packs weights. One emitter turns any plan into loops.

mod blocks;
mod contraction;
mod dot;
mod gathers;
mod general;
mod instructions;
mod look_ahead;
mod narrow;
mod pack;
mod padding;
mod plan;
mod rare_reads;
mod scheduled;
mod sparse;
mod stage;
mod window;

use std::sync::Arc;

use cranelift_entity::{EntitySet, PrimaryMap};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use tosa_aot_ir::linalg::{Effects, Function, Op, map_ops};
use tosa_aot_ir::scalar::Body;
use tosa_aot_lowering::product::{Multiply, SumOfProducts};
use tosa_aot_lowering::updates::Updates;
use tosa_aot_machine::Target;

use self::blocks::Blocks;
use self::contraction::Contraction;
use self::general::General;
pub use self::instructions::{LONGEST_SHUFFLED_STRIDE, is_shuffled};
use self::pack::{Packer, Unpacked};
use self::padding::skip_padding;
pub use self::plan::{
    Crossed, LINE_BYTES, LookAhead, Narrow, Plan, Prefetch, Remainders, SHORTEST_STREAMED_ROW_BYTES, STREAMS, Sliding,
    Sparse, VECTORS_OF_WORDS,
};
pub use self::scheduled::Scheduled;
use self::stage::Schedule;
pub use self::stage::{Stage, StageId};
use self::window::Window;
use crate::layout::LaidOut;
use crate::level::Functions;
use crate::nest::{Leaf, Nest, border_fills};
use crate::pattern::Pattern;
use crate::rewrite::CROSSED_SHARE;

/// A contraction whose constant weights wait for the width of their panels.
struct Waiting {
    function: usize,
    stage: StageId,
    weights: Unpacked,
}

pub fn schedule(functions: Functions<LaidOut>, target: &Target) -> Functions<Scheduled> {
    let mut scheduler =
        Scheduler { target, packer: Packer::default(), waiting: Vec::new(), bodies: FxHashSet::default() };
    let functions = functions.0.into_iter().enumerate().map(|(number, function)| scheduler.function(number, function));
    let mut functions = functions.collect_vec();
    scheduler.pack_contractions(&mut functions);
    gathers::read_from_panels(&mut functions, scheduler.packer.tables());
    rare_reads::read_from_panels(&mut functions, &scheduler.packer);
    Functions(functions)
}

struct Scheduler<'a> {
    target: &'a Target,
    packer: Packer,
    waiting: Vec<Waiting>,
    bodies: FxHashSet<Arc<Body<Leaf>>>,
}

impl Scheduler<'_> {
    fn function(&mut self, number: usize, LaidOut { function, layouts, patterns }: LaidOut) -> Scheduled {
        let (Function { signature, mut values, body }, target) = (function, self.target);
        let (updates, mut written) = (Updates::of(&body), EntitySet::new());
        let (mut stages, mut patterns) = (PrimaryMap::with_capacity(patterns.len()), patterns.values());
        let body = map_ops(body, &mut |op: Op| {
            let (mut nest, pattern) = (Nest::new(&op, &values, &layouts), patterns.next().expect("a pattern"));
            // The first stage that writes a value fills its border.
            let first_written = op.writes().filter(|&value| written.insert(value));
            let fills = first_written.filter_map(|value| Some(border_fills(value, layouts[value].as_ref()?))).flatten();
            let borders = fills.map(|fill| Stage::general(fill, op.origins.clone(), target)).collect_vec();
            let keeps_bytes = borders.is_empty() && nest.references.values().map(|own| &own.position).all_equal();
            let removable_copy = updates.defensive_copy(&op, &values).filter(|_| keeps_bytes);

            skip_padding(&mut nest, &op, pattern, &mut values, target);
            let schedule = match pattern {
                Pattern::Contraction(sum) => {
                    let (contraction, weights) = Contraction::new(&mut nest, sum, op.skips_zeros, &values, target);
                    let stage = stages.next_key();
                    self.waiting.extend(weights.map(|weights| Waiting { function: number, stage, weights }));
                    Schedule::Contraction(contraction)
                }
                &Pattern::Window { load, ref product, channel, .. } => {
                    let packer = &mut self.packer;
                    Schedule::Window(Window::new(
                        &mut nest,
                        load,
                        product.as_ref(),
                        channel,
                        &mut values,
                        packer,
                        target,
                    ))
                }
                &Pattern::Blocks { words, lane } => {
                    Schedule::Blocks(Blocks::new(&mut nest, words, lane, &values, target))
                }
                Pattern::General => {
                    let general = General::new(&mut nest, SumOfProducts::of(&op, &values).is_some(), target);
                    Schedule::General(general.fetching_far_rows(&nest, &values, target))
                }
            };
            let flops = flops(&op, pattern.product());
            nest.body = self.shared(nest.body);
            let mut stage = Stage::new(nest, schedule, op.origins);
            (stage.borders, stage.removable_copy) = (borders, removable_copy);
            stage.flops = (flops as f64 * stage.live_share()).round() as u64;
            [stages.push(stage)]
        });
        Scheduled { signature, values, layouts, stages, body }
    }

    /// Stages that compute alike hold one body between them.
    fn shared(&mut self, body: Arc<Body<Leaf>>) -> Arc<Body<Leaf>> {
        self.bodies.get(&body).cloned().unwrap_or_else(|| {
            self.bodies.insert(body.clone());
            body
        })
    }

    /// All the contractions on one weight take the panels that cost them least together, so that it is packed once.
    fn pack_contractions(&mut self, functions: &mut [Scheduled]) {
        let mut waiting = std::mem::take(&mut self.waiting);
        // Each CPU cuts a long sum in its own way.
        if self.target.shared_panel_bits.is_some() {
            let nest = |reader: &Waiting| &functions[reader.function].stages[reader.stage].nest;
            pack::join_cut_sums(waiting.iter_mut().map(|reader| (nest(reader), &mut reader.weights)));
        }
        let bases = |function: &Scheduled| {
            function.stages.values().flat_map(|stage| stage.nest.references.values().map(|own| own.base)).counts()
        };
        let mut references = functions.iter().map(bases).collect_vec();
        let mut readers = IndexMap::<_, Vec<Waiting>>::new();
        waiting.into_iter().for_each(|reader| readers.entry(reader.weights.columns()).or_default().push(reader));
        for readers in readers.into_values() {
            let contractions = readers.iter().map(|reader| {
                let stage = &functions[reader.function].stages[reader.stage];
                let Schedule::Contraction(contraction) = &stage.schedule else { unreachable!("a contraction") };
                (contraction, &stage.nest)
            });
            let contractions = contractions.collect_vec();
            let (widths, is_zipped) =
                (Contraction::shared_widths(&contractions), Contraction::share_zipped_steps(&contractions));
            for (Waiting { function, stage, mut weights }, (width, panel)) in readers.into_iter().zip(widths) {
                weights.is_zipped = is_zipped;
                let Scheduled { values, stages, .. } = &mut functions[function];
                let Stage { nest, schedule: Schedule::Contraction(contraction), .. } = &mut stages[stage] else {
                    unreachable!("a contraction")
                };
                let source = nest.references[contraction.weights].base;
                self.packer.pack(nest, weights, panel, values);
                // Each weight goes as soon as it can, so that they are not all in memory twice.
                let left = references[function].entry(source).and_modify(|count| *count -= 1).or_default();
                if *left == 0 {
                    values.release(source);
                }
                (contraction.width, contraction.panel) = (width, panel);
            }
        }
    }
}

fn flops(op: &Op, sum: Option<&SumOfProducts>) -> u64 {
    let products_per_point = match sum {
        Some(sum) if sum.multiply == Multiply::Dot => 2,
        Some(_) => 1,
        None => op.block_terms.unwrap_or(0) as u64,
    };
    let flops = 2 * products_per_point * op.dims.points() as u64;
    let is_crossed = op.accumulators.values().any(|sum| op.body.as_crossing(sum.initial).is_some());
    if is_crossed { (flops as f64 * CROSSED_SHARE).round() as u64 } else { flops }
}
