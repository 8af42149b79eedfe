//! A `linalg.generic` has no code before or after its reduction, so those become operations of their own.
//!
//! ```text
//!                                        t[i] = 0
//! y[i] = (sum of x[i, k]) + b[i]    =>   t[i] = t[i] + x[i, k]
//!                                        y[i] = t[i] + b[i]
//! ```

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Accumulator, AccumulatorId, Leaf, Op, Store, Values};

/// Operations with no accumulators that do what `op` does. One that reduces reads the elements that it stores.
pub fn split(op: &Op, values: &mut Values) -> Vec<Op> {
    if op.dims.reductions().next().is_none() && op.accumulators.is_empty() {
        return vec![op.clone()];
    }
    let kept = op.dims.kept().collect_vec();
    let declare = |accumulator: &Accumulator| {
        let value = values.add_temporary(op.body.dtype(accumulator.initial), op.dims.points_of(op.dims.kept()));
        Access::along(value, &op.dims, &kept)
    };
    let partials: PrimaryMap<AccumulatorId, _> = op.accumulators.values().map(declare).collect();

    let storing = |stores: Vec<Store>| {
        let mut phase = Op { stores, accumulators: PrimaryMap::new(), ..op.clone() };
        let leaf = |leaf: &Leaf| match *leaf {
            Leaf::Running(number) | Leaf::Reduced(number) => Leaf::Load(partials[number].clone()),
            _ => leaf.clone(),
        };
        phase.rewrite(|body, _, node, dtype| body.add(node.map(leaf, |operand| operand), dtype));
        phase
    };
    let stores = partials.values().zip(op.accumulators.values()).map(|(partial, accumulator)| {
        (Store::new(partial.clone(), accumulator.initial), Store::new(partial.clone(), accumulator.update))
    });
    let (initials, updates) = stores.unzip();
    let [mut before, during, mut after] = [initials, updates, op.stores.clone()].map(storing);
    let (dims, places) = op.dims.select(&kept);
    before.reindex(dims.clone(), &places);
    after.reindex(dims, &places);
    [before, during, after].into_iter().filter(|phase| !phase.stores.is_empty()).collect()
}
