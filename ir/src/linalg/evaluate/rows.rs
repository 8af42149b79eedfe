//! Evaluates an operation a row of points at a time, so that deciding what a node does is paid once for many.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::blocks::Blocks;
use super::lanes::{self, Span};
use super::{Fault, Memory};
use crate::linalg::{Access, DimId, Leaf, Op, PerDim, Store, Values};
use crate::scalar::{Node, NodeId};
use crate::{DType, Scalar};

const LONGEST_ROW: usize = 256;

/// Rows run along the last parallel dimension that is at least this long, or else along the longest.
const WORTHWHILE_ROW: i64 = 16;

pub(super) fn run(memory: &mut Memory, values: &Values, op: &Op) -> Result<(), Fault> {
    // Without a parallel dimension, rows of one point run along one that nothing uses.
    let along = op.dims.parallel().max_by_key(|&dim| op.dims[dim].extent.min(WORTHWHILE_ROW));
    let along = along.unwrap_or(op.dims.next_key());
    let length = op.dims.get(along).map_or(1, |dim| dim.extent as usize);
    let (reductions, outer): (Vec<_>, Vec<_>) =
        op.dims.ids().filter(|&dim| dim != along).partition(|&dim| op.dims[dim].is_reduction());

    let needed = |roots: Vec<NodeId>| op.body.needed_by(roots).map(|(id, _)| id).collect_vec();
    let initials = op.accumulators.values().map(|accumulator| accumulator.initial).collect_vec();
    let updates = op.accumulators.values().map(|accumulator| accumulator.update).collect_vec();
    let stored = op.stores.iter().flat_map(Store::nodes).collect();
    let [before, during, after] = [initials.clone(), updates.clone(), stored].map(needed);

    let columns = |count: usize| vec![vec![0; length.min(LONGEST_ROW)]; count];
    let (nodes, accumulators) = (columns(op.body.len()), columns(updates.len()));
    let point = vec![0; op.dims.len() + 1].into();
    let mut row = Row { op, values, memory, along, point, count: 0, nodes, accumulators };
    let mut long_sums = Blocks::of(op);
    // With the pieces of a long row outermost, a transposition reuses the cache lines that it strides over.
    for start in (0..length).step_by(LONGEST_ROW) {
        (row.point[along], row.count) = (start as i64, LONGEST_ROW.min(length - start));
        row.for_each(&outer, |row| {
            if !updates.is_empty() {
                row.accumulate(&before, &initials)?;
                row.for_each(&reductions, |row| {
                    row.accumulate(&during, &updates)?;
                    long_sums.iter_mut().for_each(|sum| sum.advance(&mut row.accumulators[sum.accumulator.index()]));
                    Ok(())
                })?;
                long_sums.iter_mut().for_each(|sum| sum.finish(&mut row.accumulators[sum.accumulator.index()]));
            }
            after.iter().try_for_each(|&id| row.compute(id))?;
            row.store()
        })?;
    }
    Ok(())
}

/// `count` points from `point` along one dimension.
struct Row<'a> {
    op: &'a Op,
    values: &'a Values,
    memory: &'a mut Memory,
    along: DimId,
    point: PerDim<i64>,
    count: usize,
    nodes: Vec<Vec<u64>>,
    accumulators: Vec<Vec<u64>>,
}

impl Row<'_> {
    /// Visits the points of `dims` in row-major order, and leaves them at 0.
    fn for_each(&mut self, dims: &[DimId], mut visit: impl FnMut(&mut Self) -> Result<(), Fault>) -> Result<(), Fault> {
        loop {
            visit(self)?;
            let advanced = dims.iter().rev().any(|&dim| {
                self.point[dim] = if self.point[dim] + 1 < self.op.dims[dim].extent { self.point[dim] + 1 } else { 0 };
                self.point[dim] != 0
            });
            if !advanced {
                return Ok(());
            }
        }
    }

    fn accumulate(&mut self, nodes: &[NodeId], results: &[NodeId]) -> Result<(), Fault> {
        nodes.iter().try_for_each(|&id| self.compute(id))?;
        for (accumulator, result) in self.accumulators.iter_mut().zip(results) {
            accumulator.copy_from_slice(&self.nodes[result.index()]);
        }
        Ok(())
    }

    fn compute(&mut self, id: NodeId) -> Result<(), Fault> {
        let mut column = std::mem::take(&mut self.nodes[id.index()]);
        let (node, dtype, out) = (&self.op.body[id], self.op.body.dtype(id), &mut column[..self.count]);
        match node {
            Node::Const(value) => out.fill(value.bits),
            Node::Leaf(Leaf::Load(access)) => self.load(access, |_| 0, out)?,
            Node::Gather(Leaf::Load(access), by) => self.load(access, |lane| self.scalar(*by, lane).to_i64(), out)?,
            Node::Leaf(Leaf::Index(index)) => {
                let (first, step) = (index.evaluate(&self.point), index.coefficient(self.along));
                out.iter_mut().zip(0..).for_each(|(bits, lane)| *bits = Scalar::int(dtype, first + step * lane).bits);
            }
            &Node::Leaf(Leaf::Running(number) | Leaf::Reduced(number)) => {
                out.copy_from_slice(&self.accumulators[number.index()][..self.count]);
            }
            &Node::Binary(op, a, b)
                if lanes::common_binary(op, dtype, &self.nodes[a.index()], &self.nodes[b.index()], out) => {}
            &Node::Require { condition, value, .. } if !self.nodes[condition.index()][..self.count].contains(&0) => {
                out.copy_from_slice(&self.nodes[value.index()][..self.count]);
            }
            _ => self.compute_each(node, dtype, out)?,
        }
        self.nodes[id.index()] = column;
        Ok(())
    }

    fn compute_each(&self, node: &Node<Leaf>, dtype: DType, out: &mut [u64]) -> Result<(), Fault> {
        for (lane, bits) in out.iter_mut().enumerate() {
            let leaf = |_: &Leaf, _, _| unreachable!("only a load is gathered");
            *bits = node.evaluate(dtype, |operand| self.scalar(operand, lane), leaf)?.bits;
        }
        Ok(())
    }

    fn scalar(&self, id: NodeId, lane: usize) -> Scalar {
        Scalar { dtype: self.op.body.dtype(id), bits: self.nodes[id.index()][lane] }
    }

    fn load(&self, access: &Access, displacement: impl Fn(usize) -> i64, out: &mut [u64]) -> Result<(), Fault> {
        let span = Span::new(access, &self.point, self.along, self.count);
        if span.inside.len() < self.count {
            out.fill(access.fill.ok_or_else(|| outside(access))?.bits);
        }
        let (value, data) = (&self.values[access.value], self.memory.data(self.values, access.value));
        let is_dense = i64::from(data.len() as i64 == value.bytes());
        let positions = span.inside.clone().map(|lane| span.position(lane).wrapping_add(displacement(lane)) * is_dense);
        lanes::read(data, value.dtype.bytes(), positions, &mut out[span.inside.clone()]).ok_or_else(|| outside(access))
    }

    fn store(&mut self) -> Result<(), Fault> {
        for store in &self.op.stores {
            let span = Span::new(&store.access, &self.point, self.along, self.count);
            let mut data = std::mem::take(self.memory.buffer(self.values, store.access.value));
            let (bits, size) = (&self.nodes[store.value.index()], self.values[store.access.value].dtype.bytes());
            let lanes = span.inside.clone();
            let written = if !store.is_data_dependent() {
                lanes::write(&mut data, size, lanes.map(|lane| (span.position(lane), bits[lane])))
            } else {
                let operand = |id: Option<NodeId>, lane| id.map(|id| self.scalar(id, lane).to_i64());
                let position = |lane| span.position(lane).wrapping_add(operand(store.displacement, lane).unwrap_or(0));
                let lanes = lanes.filter(|&lane| operand(store.condition, lane) != Some(0));
                lanes::write(&mut data, size, lanes.map(|lane| (position(lane), bits[lane])))
            };
            *self.memory.buffer(self.values, store.access.value) = data;
            written.ok_or_else(|| outside(&store.access))?;
        }
        Ok(())
    }
}

fn outside(access: &Access) -> Fault {
    format!("{access} leaves its tensor").into()
}
