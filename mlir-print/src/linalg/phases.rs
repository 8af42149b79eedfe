//! A `linalg.generic` has no code before or after its reduction, so those become operations of their own.
//!
//! ```text
//!                                        t[i] = 0
//! y[i] = (sum of x[i, k]) + b[i]    =>   t[i] = t[i] + x[i, k]
//!                                        y[i] = t[i] + b[i]
//! ```

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, Dim, Leaf, Op, Store, Value, Values};
use tosa_aot_ir::scalar::NodeId;

/// Operations with no accumulators that do what `op` does. One that reduces reads the elements that it stores.
pub fn split(op: &Op, values: &mut Values) -> Vec<Op> {
    if !op.dims.iter().any(|dim| dim.is_reduction()) && op.accumulators.is_empty() {
        return vec![op.clone()];
    }
    let kept = op.dims.iter().positions(|dim| !dim.is_reduction()).collect_vec();
    let dims: Vec<Dim> = kept.iter().map(|&dim| op.dims[dim]).collect();
    let shape = dims.iter().map(|dim| dim.extent).collect_vec();
    let declare = |initial: NodeId| {
        let value = values.push(Value::temporary(op.body.dtype(initial), shape.iter().product()));
        Access::new(value, shape.clone(), kept.iter().copied().map(Affine::dim))
    };
    let partials = op.accumulators.iter().map(|accumulator| accumulator.initial).map(declare).collect_vec();

    let storing = |stores: Vec<Store>| {
        let mut phase = Op { stores, accumulators: Vec::new(), ..op.clone() };
        let leaf = |leaf: &Leaf| match *leaf {
            Leaf::Running(number) | Leaf::Reduced(number) => Leaf::Load(partials[number].clone()),
            _ => leaf.clone(),
        };
        phase.rewrite(|body, _, node, dtype| body.add(node.map(leaf, |operand| operand), dtype));
        phase
    };
    let stores = partials.iter().zip(&op.accumulators).map(|(partial, accumulator)| {
        (Store::new(partial.clone(), accumulator.initial), Store::new(partial.clone(), accumulator.update))
    });
    let (initials, updates) = stores.unzip();
    let [mut before, during, mut after] = [initials, updates, op.stores.clone()].map(storing);
    let place = |dim| kept.iter().position(|&kept| kept == dim).map_or_else(Affine::default, Affine::dim);
    let places = (0..op.dims.len()).map(place).collect_vec();
    before.reindex(dims.clone(), &places);
    after.reindex(dims, &places);
    [before, during, after].into_iter().filter(|phase| !phase.stores.is_empty()).collect()
}
