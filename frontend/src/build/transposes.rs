//! Keeps what a convolution or a pool has made in the order that it was made in, until an operator needs another.
//!
//! ```text
//! conv(to_last(relu(to_first(conv(x)))))      becomes      conv(relu(conv(x)))
//! ```
//!
//! Transposes only become index maps, but the passes that follow a channel from layer to layer need it to be last.

use cranelift_entity::EntitySet;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{Extended, Node, Op, Region, Slices, ValueId};
use tosa_aot_ir::{Size, ValueType};

use super::GraphBuilder;
use super::axes::inverse;
use super::formula::is_elementwise;
use crate::error::Result;

/// A value whose axis `i` is the axis `permutation[i]` of `source`.
#[derive(Clone)]
struct Transposed {
    source: ValueId,
    permutation: Vec<usize>,
}

#[derive(Default)]
struct Orders {
    transposed: FxHashMap<ValueId, Transposed>,
    /// What a window has made, and what is computed from that in the same order.
    channels_last: EntitySet<ValueId>,
}

impl GraphBuilder<'_> {
    /// Each value stays defined, as a transpose that most often has no reader left.
    pub(super) fn sink_transposes(&mut self, region: &mut Region) -> Result<()> {
        let (open, mut orders) = (self.open_region(&[]), Orders::default());
        let mut twins = FxHashMap::default();
        for mut node in std::mem::take(&mut region.nodes) {
            node.op.regions_mut().try_for_each(|inner| self.sink_transposes(inner))?;
            node.inputs.iter_mut().for_each(|input| *input = *twins.get(input).unwrap_or(input));
            self.origin.location = node.location;
            if let Some(Transposed { source, permutation }) = self.in_source_order(&node, &mut orders)? {
                let output = node.outputs[0];
                if permutation.is_sorted() {
                    twins.insert(output, source);
                    (node.op, node.inputs) = (Op::Identity, vec![source]);
                } else {
                    orders.transposed.insert(output, Transposed { source, permutation: permutation.clone() });
                    (node.op, node.inputs) = (Op::Transpose { permutation }, vec![source]);
                }
            } else if is_window(&node.op)
                || (self.follows_input(&node) && node.inputs.iter().any(|&it| orders.channels_last.contains(it)))
            {
                orders.channels_last.insert(node.outputs[0]);
            }
            self.nodes.push(node);
        }
        region.nodes = self.close_region(open, Vec::new()).nodes;
        Ok(())
    }

    /// Whether a node can work in any order of the axes, or in most.
    fn follows_input(&self, node: &Node) -> bool {
        let [output] = node.outputs[..] else { return false };
        let order = (0..self.rank(output)).collect_vec();
        matches!(node.op, Op::Reshape) || self.reordered(node, &order).is_some()
    }

    /// The result of a node as a transpose. It emits the node for the source of a transposed input, if that can be
    /// done.
    fn in_source_order(&mut self, node: &Node, orders: &mut Orders) -> Result<Option<Transposed>> {
        let [output] = node.outputs[..] else { return Ok(None) };
        if let Op::Transpose { permutation } = &node.op {
            return Ok(Some(orders.transpose(node.inputs[0], permutation)));
        }
        let fills_result = |input: ValueId| {
            let (own, full) = (&self.ty(input).shape, &self.ty(output).shape);
            self.may_agree(own, full) && own.iter().zip(full).all(|(&own, &full)| own != 1 || full == 1)
        };
        let is_leading = |input: &&ValueId| {
            matches!(node.op, Op::Concat { .. }) || **input == node.inputs[0] || fills_result(**input)
        };
        let mut transposed = node.inputs.iter().filter(is_leading).filter_map(|input| orders.transposed.get(input));
        let Some(leader) = transposed.find(|it| orders.channels_last.contains(it.source)).cloned() else {
            return Ok(None);
        };
        let (shape, mut inputs) = (self.shape(output), node.inputs.clone());
        let (op, permutation) = if let Op::Reshape = node.op {
            let Some(permutation) = after_reshape(&self.shape(inputs[0]), &leader.permutation, &shape) else {
                return Ok(None);
            };
            inputs[0] = leader.source;
            (Op::Reshape, permutation)
        } else {
            let Some(op) = self.reordered(node, &leader.permutation) else { return Ok(None) };
            // Those of a lower rank are parameters, such as a zero point or a table.
            for input in &mut inputs {
                if self.rank(*input) == shape.len() {
                    let back = orders.transpose(*input, &inverse(&leader.permutation));
                    *input = self.transpose(back.source, &back.permutation)?;
                }
            }
            (op, leader.permutation)
        };
        let source = self.emit(op, &inputs, ValueType::new(self.dtype(output), placed(&shape, &permutation)))?;
        orders.channels_last.insert(source);
        Ok(Some(Transposed { source, permutation }))
    }

    /// The operator of a node, for tensors that have each axis `i` at `places[i]`.
    fn reordered(&self, node: &Node, places: &[usize]) -> Option<Op> {
        use Op::*;
        if [node.inputs.first()?, node.outputs.first()?].iter().any(|&&it| self.rank(it) != places.len()) {
            let is_map = matches!(node.op, Op::Extended(_, self::Extended::Map(_)));
            return is_map.then(|| node.op.clone());
        }
        Some(match &node.op {
            op if is_elementwise(op) => node.op.clone(),
            Rescale(_) if self.ty(node.inputs[1]).elements() == 1 => node.op.clone(),
            &Reduce { op, axis } => Reduce { op, axis: places[axis] },
            &Concat { axis } => Concat { axis: places[axis] },
            &Reverse { axis } => Reverse { axis: places[axis] },
            Pad { padding } => Pad { padding: placed(padding, places) },
            Slice { start } => Slice { start: placed(start, places) },
            Tile { multiples } => Tile { multiples: placed(multiples, places) },
            Op::Extended(name, extended) => Op::Extended(*name, reordered_extended(extended, places)?),
            _ => return None,
        })
    }
}

impl Orders {
    /// A transpose of a value, from the first source that it has.
    fn transpose(&self, value: ValueId, permutation: &[usize]) -> Transposed {
        match self.transposed.get(&value) {
            Some(first) => Transposed {
                source: first.source,
                permutation: permutation.iter().map(|&axis| first.permutation[axis]).collect(),
            },
            None => Transposed { source: value, permutation: permutation.to_vec() },
        }
    }
}

fn is_window(op: &Op) -> bool {
    op.convolution().is_some() || matches!(op, Op::AvgPool2d { .. } | Op::MaxPool2d { .. } | Op::Resize(_))
}

/// A general reduction is left out, since the order in which it takes a window's elements can show.
fn reordered_extended(op: &Extended, places: &[usize]) -> Option<Extended> {
    let Extended::Gather { slices, shape } = op else { return None };
    let walks = slices.walks.iter().map(|walker| walker.map(|axis| places[axis])).collect_vec();
    let started = slices.started.iter().map(|&axis| places[axis]).collect();
    let slices = Slices { walks: placed(&walks, places), started };
    Some(Extended::Gather { slices, shape: placed(shape, places) })
}

/// A list with each entry `i` at `places[i]`.
fn placed<Entry: Copy>(list: &[Entry], places: &[usize]) -> Vec<Entry> {
    inverse(places).into_iter().map(|axis| list[axis]).collect()
}

/// Where each axis of the shape `to` lies in a reshaped source, if those of `from` lie at `places`. There is no such
/// source if the reshape merges axes that are no neighbors in it.
fn after_reshape(from: &[Size], places: &[usize], to: &[Size]) -> Option<Vec<usize>> {
    if from.contains(&Size::ZERO) {
        return None;
    }
    let long = (0..from.len()).filter(|&axis| from[axis] != 1).collect_vec();
    let order = |axis: usize| long.iter().filter(|&&other| places[other] < places[axis]).count();
    let (mut axes, mut keys) = (long.iter().copied(), Vec::new());
    // Both count the elements of the axes so far. An axis goes where the last one that it takes elements from is.
    let (mut taken, mut given, mut key) = (Size::ONE, Size::ONE, 0);
    for &extent in to {
        let start = given;
        given *= extent;
        // In doubt it takes one more axis, which can only ask for more neighbors.
        while taken.exact_div(given).is_none()
            && !given.is_at_most(taken)
            && let Some(axis) = axes.next()
        {
            if taken - start != 0 && order(axis) != key + 1 {
                return None;
            }
            (taken, key) = (taken * from[axis], order(axis));
        }
        keys.push(key);
    }
    Some(inverse(&(0..to.len()).sorted_by_key(|&axis| keys[axis]).collect_vec()))
}

#[cfg(test)]
mod tests {
    use tosa_aot_ir::size::Symbol;
    use tosa_aot_ir::{IntoShape, Size, shape};

    use super::after_reshape;

    #[test]
    fn a_reshape_merges_only_axes_that_are_neighbors_in_the_source() {
        let channels_first = |to: &[i64]| after_reshape(&shape![2, 6, 4, 5], &[0, 3, 1, 2], &to.into_shape());
        assert_eq!(channels_first(&[2, 6, 20]), Some(vec![0, 2, 1]));
        assert_eq!(channels_first(&[2, 2, 3, 10, 2]), Some(vec![0, 3, 4, 1, 2]));
        assert_eq!(channels_first(&[2, 6, 4, 1, 5, 1]), Some(vec![0, 5, 1, 2, 3, 4]));
        assert_eq!(channels_first(&[12, 20]), None);
        assert_eq!(channels_first(&[2, 3, 8, 5]), None);
    }

    #[test]
    fn so_does_one_of_sizes_that_vary() {
        let symbol = |number| Size::from(Symbol { number, name: "n".into(), least: 1, most: 9, is_measured: false });
        let [n, h, w] = [0, 1, 2].map(symbol);
        let channels_first = |to: Vec<Size>| after_reshape(&shape![n, 6, h, w], &[0, 3, 1, 2], &to);
        assert_eq!(channels_first(shape![n, 6, h * w]), Some(vec![0, 2, 1]));
        assert_eq!(channels_first(shape![n, 2, 3, h, w]), Some(vec![0, 3, 4, 1, 2]));
        assert_eq!(channels_first(shape![n, 6, h / 2, 2, w]), Some(vec![0, 4, 1, 2, 3]));
        assert_eq!(channels_first(shape![n * 6, h * w]), None);
        assert_eq!(channels_first(shape![n, 3, h * 2, w]), None);
    }
}
