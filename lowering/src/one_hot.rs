//! Fetches the row of weights that a product with a one-hot vector chooses. JAX and Keras write embeddings so.
//!
//! ```text
//! h[a, c] = f32(x[a] == c); y[a, b] = sum of h[a, c] * w[c, b]      becomes      y[a, b] = w[x[a], b] + 0, or 0
//! ```
//!
//! Where more rows are fetched than the table has, a bias and an activation after the product are applied to the table.

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Access, AccumulatorId, Affine, DimId, Function, Leaf, Module, Op, Uses, Values, ops_mut};
use tosa_aot_ir::scalar::{Comparison, Node, NodeId, build};
use tosa_aot_ir::{DType, Scalar};

use crate::dataflow::{substitute, varies_along};
use crate::normalize::normalize;
use crate::product::{Decode, SumOfProducts};
use crate::tabulate::{supports, tabulate};
use crate::view::{Bijection, Refinement, reshaped};

/// A shorter product costs no more than a gather.
const FEWEST_ROWS: i64 = 16;

pub fn gather_rows(module: &mut Module) -> bool {
    let mut has_changed = false;
    for Function { values, body, .. } in &mut module.functions {
        let (uses, mut encoders): (Uses, _) = (Uses::of(body), FxHashMap::default());
        for op in ops_mut(body) {
            let sum = if encoders.is_empty() { None } else { SumOfProducts::of(op, values) };
            if let Some(gather) = sum.and_then(|sum| gathered(op, &sum, encoders.get(&sum.input.access.value)?, values))
            {
                (*op, has_changed) = (gather, true);
            } else if compared(op).is_some() && op.loads().all(|access| !values[access.value].is_mutable()) {
                let value = op.stores[0].access.value;
                if values[value].is_temporary() && !values[value].is_mutable() && uses[value].stores.len() == 1 {
                    encoders.insert(value, op.clone());
                }
            }
        }
    }
    has_changed
}

/// The two integers whose equality an operation stores as an `F32`.
fn compared(op: &Op) -> Option<[NodeId; 2]> {
    let [store] = &op.stores[..] else { return None };
    let Node::Convert(is_hot) = op.body[store.value] else { return None };
    let Node::Compare(Comparison::Equal, a, b) = op.body[is_hot] else { return None };
    let is_plain = op.is_elementwise() && !store.is_data_dependent() && op.body.dtype(store.value) == DType::F32;
    (is_plain && op.body.dtype(a).is_integer()).then_some([a, b])
}

fn gathered(op: &Op, sum: &SumOfProducts, encoder: &Op, values: &mut Values) -> Option<Op> {
    let ([row], weights) = (<[DimId; 1]>::try_from(&sum.depth[..]).ok()?, sum.weights.constant(values)?);
    let (rows, hot) = (op.dims[row].extent, Bijection::of(&encoder.stores[0].access, &encoder.dims)?);
    let (mut refinement, mut new) = (Refinement::new(&op.dims), op.clone());
    let is_plain = sum.dtype == DType::F32
        && sum.operands().iter().all(|operand| operand.decode == Decode::Plain && operand.access.fill.is_none())
        && op.body.as_const(op.accumulators[AccumulatorId::FIRST].initial).is_some_and(|start| start.bits == 0)
        && op.dims.depth() == rows
        && !op.dims.depth_varies()
        && rows >= FEWEST_ROWS
        && weights.ty.elements() <= i32::MAX.into()
        && refinement.admit(&sum.input.access, &hot.shape);
    refinement.apply(&mut new);
    // The other rows add zeros, unless a weight is infinite or NaN.
    if !is_plain || new.dims.len() != op.dims.len() || !weights.scalars().all(|weight| weight.to_f64().is_finite()) {
        return None;
    }
    let point = hot.point(reshaped(&sum.input.access, &op.dims, &hot.shape).index);
    let sides = new.body.import(&encoder.body, &compared(encoder)?, |_| None, |leaf, _| leaf.substitute(&point));
    let (&counter, &index) =
        sides.iter().circular_tuple_windows().find(|&(&side, _)| counts(&new, side, row, values))?;
    let is_countable = new.body.dtype(counter).integer_range().1 >= i128::from(rows - 1);
    if !is_countable || varies_along(&new.body, index, row) {
        return None;
    }
    let (reduced, _) = op.body.iter().find(|(_, node)| **node == Node::Leaf(Leaf::Reduced(AccumulatorId::FIRST)))?;
    let (replaced, finished) = (new.stores[0].value, finished_rows(op, sum, reduced, values));
    let replacement = match finished {
        Some(table) => {
            let (stride, dtype) = (table.position().coefficient(row), new.body.dtype(replaced));
            let fetched = build(&mut new.body, |builder| {
                let index = builder.get(index);
                let entry = index.clamp(0, rows - 1).eq(index).select(index.convert(DType::I32), rows);
                builder.add(Node::Gather(Leaf::Load(table), (entry * stride).id), dtype)
            });
            (replaced, fetched)
        }
        None => {
            let (weights, stride) = (sum.weights.access.clone(), sum.weights.access.position().coefficient(row));
            let fetched = build(&mut new.body, |builder| {
                let index = builder.get(index);
                let nearest = index.clamp(0, rows - 1);
                let displacement = nearest.convert(DType::I32) * stride;
                let weight = builder.add(Node::Gather(Leaf::Load(weights), displacement.id), DType::F32);
                nearest.eq(index).select(weight + 0.0, 0.0)
            });
            (reduced, fetched)
        }
    };
    new.accumulators.clear();
    substitute(&mut new, &[replacement]);
    new.dims[row].extent = 1;
    normalize(&mut new);
    Some(new)
}

/// A table of what `op` stores for each row of its weights, and last for none, if that follows from the row alone.
fn finished_rows(op: &Op, sum: &SumOfProducts, reduced: NodeId, values: &mut Values) -> Option<Access> {
    let (row, weights) = (sum.depth[0], &sum.weights.access);
    let rows = op.dims[row].extent;
    let has_own_axis = izip!(&weights.index, &weights.shape).contains(&(&Affine::dim(row), &rows));
    let is_worthwhile = rows < op.dims.points_of(sum.rows.iter().copied()) && op.stores[0].value != reduced;
    if !has_own_axis || !is_worthwhile || op.stores.len() > 1 || !sum.batch.is_empty() {
        return None;
    }
    let mut each = op.clone();
    each.dims[row].extent = rows + 1;
    each.accumulators.clear();
    let padded = Access { fill: Some(Scalar::zero(DType::F32)), ..weights.clone() };
    let weight = build(&mut each.body, |builder| builder.leaf(Leaf::Load(padded), DType::F32) + 0.0);
    substitute(&mut each, &[(reduced, weight)]);

    let (stored, dims) = (each.stores[0].value, [&[row], &sum.columns[..]].concat());
    let support = supports(&each, values)[stored].take()?;
    let is_indexable = each.dims.points_of(dims.iter().copied()) <= i32::MAX.into();
    (is_indexable && support.dims.iter().all(|dim| dims.contains(dim))).then_some(())?;
    if let Node::Leaf(Leaf::Load(table)) = tabulate(&each, stored, &dims, values)? { Some(table) } else { None }
}

/// Whether a node is the coordinate along `dim`.
fn counts(op: &Op, id: NodeId, dim: DimId, values: &Values) -> bool {
    match &op.body[id] {
        Node::Leaf(Leaf::Index(index)) => *index == Affine::dim(dim),
        Node::Leaf(Leaf::Load(access)) if access.fill.is_none() && access.position() == Affine::dim(dim) => {
            let table = values[access.value].as_constant().filter(|table| table.ty.dtype == op.body.dtype(id));
            table.is_some_and(|table| (0..op.dims[dim].extent).all(|at| table.get(at as usize).to_i64() == at))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use tosa_aot_ir::{DType, Scalar};

    use super::gather_rows;
    use crate::sketch::Sketch;

    #[test]
    fn a_one_hot_product_with_finite_weights_is_a_gather() {
        let cases = [(0, -0.0, true), (0, f64::INFINITY, false), (1, 1.0, false)];
        // With more indices than rows, what follows the product goes into the table.
        for ((first, odd_weight, gathers), count) in itertools::iproduct!(cases, [9, 30]) {
            let mut sketch = Sketch::new();
            let x = sketch.input(&[count], |position| Scalar::int(DType::I32, position - 5));
            let counter = sketch.constant(&[20], |position| Scalar::int(DType::I32, first + position));
            let weight = |position: i64| if position == 7 { odd_weight } else { position as f64 - 30.5 };
            let weights = sketch.constant(&[20, 3], |position| Scalar::float(DType::F32, weight(position)));
            let hot = sketch.map(&[count, 20], |b| x.at(b, &[0]).eq(counter.at(b, &[1])).convert(DType::F32));
            sketch.sum(&[count, 3], &[20], |b| hot.at(b, &[0, 2]) * weights.at(b, &[2, 1]), |sum| sum * 2.0 + 1.0);
            let after = sketch.after(|module| assert_eq!(gather_rows(module), gathers));
            assert_eq!(sketch.run(), after.run());
        }
    }
}
