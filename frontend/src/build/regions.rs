//! Regions, and the branches and loops that hold them.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Extended, Node, Op, Region, ValueId};
use tosa_aot_ir::{DType, Size, ValueType};

use super::GraphBuilder;
use super::element::choose;
use crate::error::Result;

/// A region that operators are being emitted into.
#[must_use]
pub struct OpenRegion {
    pub arguments: Vec<ValueId>,
    outer_nodes: Vec<Node>,
    outer_in_formula: bool,
    outer_assumptions: usize,
    outer_measures: usize,
}

/// An axis of a result whose extent is not the same in both branches.
struct UnevenAxis {
    result: usize,
    axis: usize,
    extents: [Size; 2],
    /// The extent after the branch, if sizes decide it. If not, it is measured.
    chosen: Option<Size>,
}

impl GraphBuilder<'_> {
    /// What is emitted from now on goes into a new region, until that is closed.
    pub fn open_region(&mut self, arguments: &[ValueType]) -> OpenRegion {
        OpenRegion {
            arguments: arguments.iter().map(|ty| self.types.push(ty.clone())).collect(),
            outer_nodes: std::mem::take(&mut self.nodes),
            outer_in_formula: self.in_formula,
            outer_assumptions: self.assumed.len(),
            outer_measures: self.measures.in_scope.len(),
        }
    }

    pub fn close_region(&mut self, region: OpenRegion, results: Vec<ValueId>) -> Region {
        self.in_formula = region.outer_in_formula;
        self.assumed.truncate(region.outer_assumptions);
        self.measures.in_scope.truncate(region.outer_measures);
        Region { arguments: region.arguments, nodes: std::mem::replace(&mut self.nodes, region.outer_nodes), results }
    }

    /// Adds to a closed region what `change` emits, which may replace its results.
    pub(super) fn extend_region(
        &mut self,
        region: &mut Region,
        change: impl FnOnce(&mut Self, &mut Vec<ValueId>) -> Result<()>,
    ) -> Result<()> {
        let open = self.open_region(&[]);
        let outcome = change(self, &mut region.results);
        region.nodes.extend(self.close_region(open, Vec::new()).nodes);
        outcome
    }

    /// Whether [`Self::cond_if`] takes branches with such results: they may differ only in extents that vary.
    pub fn may_join(&self, first: &[ValueType], second: &[ValueType]) -> bool {
        let suit = |(a, b): (&ValueType, &ValueType)| {
            (a.dtype, a.rank()) == (b.dtype, b.rank())
                && izip!(&a.shape, &b.shape).all(|(a, b)| a == b || a.varies() || b.varies())
        };
        first.len() == second.len() && izip!(first, second).all(suit)
    }

    /// The inputs are the condition, then the arguments of both regions. Where their results differ in an extent, both
    /// are padded to one bound, and the result is cut to the extent in the branch that was taken.
    pub fn cond_if(&mut self, inputs: &[ValueId], mut branches: [Region; 2]) -> Result<Vec<ValueId>> {
        let (uneven, count) = (self.uneven_axes(inputs, &branches), branches[0].results.len());
        for (side, branch) in branches.iter_mut().enumerate() {
            self.extend_region(branch, |this, results| {
                for it in &uneven {
                    let (own, zero) = (it.extents[side], this.zero(this.dtype(results[it.result]))?);
                    let room = it.chosen.unwrap_or(it.bound().into());
                    let padded = this.pad_axis(results[it.result], zero, it.axis, [Size::ZERO, (room - own).max(0)])?;
                    results[it.result] = this.slice_axis(padded, it.axis, 0, room)?;
                    if it.chosen.is_none() {
                        results.push(this.size_scalar(DType::I64, own)?);
                    }
                }
                Ok(())
            })?;
        }
        let [then_region, else_region] = branches;
        let types = self.types(&then_region.results);
        let mut results = self.emit_many(Op::CondIf { then_region, else_region }, inputs, types)?;
        // Results that have the same extents in each branch have one afterwards.
        let mut measured: Vec<([Size; 2], Size)> = Vec::new();
        for (it, extent) in izip!(uneven.iter().filter(|it| it.chosen.is_none()), results.split_off(count)) {
            let least = it.extents[0].least().min(it.extents[1].least()).max(0);
            let size = match measured.iter().find(|(extents, _)| *extents == it.extents) {
                Some(&(_, size)) => size,
                None => self.new_symbol("the extent that a branch gives", extent, least..=it.bound())?,
            };
            measured.push((it.extents, size));
            results[it.result] = self.slice_axis(results[it.result], it.axis, 0, size)?;
        }
        Ok(results)
    }

    fn uneven_axes(&self, inputs: &[ValueId], branches: &[Region; 2]) -> Vec<UnevenAxis> {
        let [first, second] = branches.each_ref().map(|branch| self.types(&branch.results));
        let mut uneven = Vec::new();
        for (result, (a, b)) in izip!(&first, &second).enumerate().filter(|_| self.may_join(&first, &second)) {
            for (axis, (&a, &b)) in izip!(&a.shape, &b.shape).enumerate().filter(|(_, (a, b))| a != b) {
                let is_inner = is_measured_in(&branches[0], a) || is_measured_in(&branches[1], b);
                let holds = inputs.first().filter(|_| !is_inner).and_then(|&condition| self.known_size(condition));
                uneven.push(UnevenAxis {
                    result,
                    axis,
                    extents: [a, b],
                    chosen: holds.and_then(|it| choose(it, a, b)),
                });
            }
        }
        uneven
    }

    /// Each step must leave the shapes of the carried values as they were.
    pub fn while_loop(&mut self, initials: &[ValueId], [condition, mut body]: [Region; 2]) -> Result<Vec<ValueId>> {
        let types = self.types(initials);
        if izip!(&body.results, &types).all(|(&result, ty)| self.may_conform(result, ty)) {
            self.extend_region(&mut body, |this, results| {
                izip!(results, &types)
                    .try_for_each(|(result, ty)| this.conform(*result, &ty.shape).map(|it| *result = it))
            })?;
        }
        match self.unrolled(initials, &condition, &body)? {
            Some(results) => Ok(results),
            None => self.emit_many(Op::WhileLoop { condition, body }, initials, types),
        }
    }
}

impl UnevenAxis {
    fn bound(&self) -> i64 {
        self.extents[0].most().max(self.extents[1].most())
    }
}

/// Whether a size has no meaning outside a region.
pub(super) fn is_measured_in(region: &Region, size: Size) -> bool {
    let measured = |node: &Node| match node.op {
        Op::Extended(_, Extended::Measure(symbol)) => symbol.as_symbol(),
        _ => None,
    };
    size.last_measured().is_some_and(|last| region.nodes.iter().filter_map(measured).contains(&last))
}
