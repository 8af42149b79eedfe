//! Copies an operand that is read many times, where it cannot be read well as it lies.

use std::cmp::Reverse;

use itertools::Itertools;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Access, DimId, Domain, Op, Span, ValueId, Values};
use tosa_aot_lowering::dataflow::{idle_with, seen_by};
use tosa_aot_lowering::normalize::normalize;
use tosa_aot_lowering::product::SumOfProducts;
use tosa_aot_lowering::tabulate::table_of;

use super::gaps::ALIASING_BYTES;
use super::{Layout, Layouts, position};
use crate::pattern::{Pattern, few_planes, input_rows, sliding_axes};

/// With fewer rows, a copy of the weights costs more than their conflicts in the cache.
const FEWEST_SKEWED_ROWS: i64 = 128;
/// The same for a copy of the input.
const FEWEST_COLUMNS_FOR_A_COPY: i64 = 64;
/// Fewer fit the ways of those sets.
const FEWEST_FAR_TERMS: i64 = 32;
/// With fewer of either, dot products have too little to save to pay for a transposed copy.
const FEWEST_TERMS_FOR_WORDS: i64 = 8;
const FEWEST_COLUMNS_FOR_WORDS: i64 = 16;

/// Redirects loads of `op`, and returns the copies that must run before it.
pub fn stage_operands(op: &mut Op, values: &mut Values, layouts: &mut Layouts) -> Vec<Op> {
    let mut stager = Stager { op, values, layouts, copies: Vec::new() };
    match Pattern::of(stager.op, stager.values) {
        Pattern::Contraction(sum) => {
            let (input, weights) = (&sum.input.access, &sum.weights.access);
            let column = sum.columns[sum.columns.len() - 1];
            if !is_packable(weights, stager.op, stager.values)
                && (!stager.is_contiguous(weights, column) || stager.crowds_cache(&sum))
            {
                stager.copy_matrices(weights, &[&sum.batch, &sum.depth, &sum.columns]);
            }
            // An input that is still `bf16` is meant for a dot product, which loads two terms as one word.
            let depth = sum.depth[sum.depth.len() - 1];
            let lacks_pairs = sum.is_of_bf16() && !stager.is_contiguous(input, depth);
            if lacks_pairs {
                stager.copy_value(input, input.index.iter().rposition(|index| index.uses(depth)));
            } else if let Some(axis) = stager.far_channels(&sum) {
                stager.copy_value(input, Some(axis));
            } else if stager.lacks_border(input) {
                stager.copy_value(input, None);
            } else if stager.is_plain_input(&sum) && (stager.has_far_terms(&sum) || stager.lacks_words(&sum)) {
                stager.copy_matrices(input, &[&sum.batch, &sum.rows, &sum.depth]);
            }
        }
        Pattern::Window { input, channel, .. } => {
            if stager.lacks_border(&input) || !stager.is_contiguous(&input, channel) {
                stager.copy_value(&input, input.index.iter().rposition(|index| index.uses(channel)));
            }
        }
        Pattern::General if let Some(input) = few_planes(stager.op, stager.values).cloned() => {
            if stager.lacks_border(&input) {
                stager.copy_value(&input, None);
            }
        }
        Pattern::General if let Some(sum) = SumOfProducts::of(stager.op, stager.values) => stager.follow_input(&sum),
        Pattern::Blocks { .. } | Pattern::General => {}
    }
    stager.copies
}

/// Bodies have been expanded, so a type that machines lack is moved as its bits.
pub(super) fn moved_as(dtype: DType) -> DType {
    if matches!(dtype, DType::F32 | DType::F64) { dtype } else { dtype.signed_storage() }
}

fn is_packable(access: &Access, op: &Op, values: &Values) -> bool {
    values[access.value].is_constant() && op.dims.iter().all(|(id, dim)| !dim.varies() || !access.uses(id))
}

struct Stager<'a> {
    op: &'a mut Op,
    values: &'a mut Values,
    layouts: &'a mut Layouts,
    copies: Vec<Op>,
}

impl Stager<'_> {
    fn is_contiguous(&self, access: &Access, dim: DimId) -> bool {
        position(access, self.layouts).coefficient(dim) == 1
    }

    /// Whether many rows of the input meet weights whose own rows all fall in the same few cache sets.
    fn crowds_cache(&self, sum: &SumOfProducts) -> bool {
        let (weights, rows) = (&sum.weights.access, self.op.dims.points_of(input_rows(sum)));
        let depth = sum.depth[sum.depth.len() - 1];
        let stride = weights.position().coefficient(depth) * self.values[weights.value].dtype.bytes() as i64;
        self.layouts[weights.value].is_none() && rows >= FEWEST_SKEWED_ROWS && stride % ALIASING_BYTES == 0
    }

    /// Whether the input is a matrix for each batch, which a copy may lay out anew.
    fn is_plain_input(&self, sum: &SumOfProducts) -> bool {
        let (input, value) = (&sum.input.access, &self.values[sum.input.access.value]);
        let is_read_once = input.fill.is_none() && input.distinct_points(&self.op.dims) <= value.elements;
        is_read_once && *input != sum.weights.access && self.op.span.is_none() && !value.is_constant()
    }

    /// Whether many columns meet an input whose terms all fall in the same few cache sets, as a transposed one's may.
    fn has_far_terms(&self, sum: &SumOfProducts) -> bool {
        let (input, depth, dims) = (&sum.input.access, sum.depth[sum.depth.len() - 1], &self.op.dims);
        let stride = position(input, self.layouts).coefficient(depth) * self.values[input.value].dtype.bytes() as i64;
        stride % ALIASING_BYTES == 0
            && dims[depth].extent >= FEWEST_FAR_TERMS
            && dims.points_of(sum.columns.iter().copied()) >= FEWEST_COLUMNS_FOR_A_COPY
    }

    /// Whether narrow integers would meet in dot products, if only some of their terms lay side by side.
    fn lacks_words(&self, sum: &SumOfProducts) -> bool {
        self.may_take_words(sum)
            && !sum.depth.iter().any(|&dim| self.is_contiguous(&sum.input.access, dim))
            && self.op.dims.depth() >= FEWEST_TERMS_FOR_WORDS
    }

    /// The axis of a convolution's channels, if they would fill such words but lie in planes.
    fn far_channels(&self, sum: &SumOfProducts) -> Option<usize> {
        let input = &sum.input.access;
        let sliding = sliding_axes(self.op, input).collect_vec();
        if sliding.is_empty() || !self.may_take_words(sum) {
            return None;
        }
        let axis_of =
            |dim: DimId| input.index.iter().rposition(|index| index.uses(dim)).filter(|axis| !sliding.contains(axis));
        let is_long = |&dim: &DimId| self.op.dims[dim].extent >= FEWEST_TERMS_FOR_WORDS;
        let long = sum.depth.iter().copied().filter(is_long).collect_vec();
        let lacks_words = !long.iter().any(|&dim| self.is_contiguous(input, dim));
        long.into_iter().rev().find_map(axis_of).filter(|_| lacks_words)
    }

    fn may_take_words(&self, sum: &SumOfProducts) -> bool {
        sum.dtype == DType::I32
            && sum.operands().iter().all(|operand| operand.stored.bits() <= 16)
            && is_packable(&sum.weights.access, self.op, self.values)
            && self.op.dims.points_of(sum.columns.iter().copied()) >= FEWEST_COLUMNS_FOR_WORDS
    }

    /// Stores the filter of a convolution to one or two channels anew, if its terms lie in another order than those of
    /// the input. Vectors run along them, and would have to gather it.
    fn follow_input(&mut self, sum: &SumOfProducts) {
        let (input, weights) = (position(&sum.input.access, self.layouts), &sum.weights.access);
        let is_gathered = |&dim: &DimId| input.coefficient(dim) == 1 && weights.position().coefficient(dim).abs() > 1;
        let is_filter = sliding_axes(self.op, &sum.input.access).next().is_some()
            && is_packable(weights, self.op, self.values)
            && weights.ends.is_empty()
            && weights.distinct_points(&self.op.dims) <= self.values[weights.value].elements;
        if is_filter && sum.depth.iter().any(is_gathered) {
            let order = |&dim: &DimId| (self.op.dims[dim].is_reduction(), Reverse(input.coefficient(dim).abs()));
            let dims = self.op.dims.ids().filter(|&dim| weights.uses(dim)).sorted_by_key(order).collect_vec();
            let (ordered, tensor) =
                table_of(self.op, sum.weights.load, &dims, self.values).expect("a load cannot fail");
            self.values.set_constant(ordered.value, tensor);
            self.redirect(weights, ordered);
        }
    }

    fn lacks_border(&self, access: &Access) -> bool {
        access.fill.is_some() && self.layouts[access.value].is_none()
    }

    /// Copies all that `access` sees, with the axis `innermost` moved in.
    fn copy_value(&mut self, access: &Access, innermost: Option<usize>) {
        let Some(seen) = seen_by(access, self.op, self.values) else { return };
        let order = (0..seen.len()).sorted_by_key(|&axis| Some(axis) == innermost).collect();
        let staged = self.copy(Access::identity(access.value, &access.shape), seen, order);
        self.redirect(access, Access { value: staged, ..access.clone() });
    }

    /// Copies an operand to a matrix for each batch. `roles` are its dimensions, from the outermost.
    fn copy_matrices(&mut self, operand: &Access, roles: &[&Vec<DimId>]) {
        let dims = self.op.dims.clone();
        if operand.distinct_points(&dims) > 2 * self.values[operand.value].elements {
            return;
        }
        let used = roles.iter().copied().flatten().copied().filter(|&dim| operand.uses(dim));
        let used = used.collect_vec();
        let (selected, point) = dims.select(&used);
        let seen = idle_with(&dims, selected.as_parallel(), &self.values[operand.value]);
        let staged = self.copy(operand.substitute(&point), seen, (0..used.len()).collect());
        if let Some(span) = self.op.span.as_ref().filter(|span| used.contains(&span.dim())) {
            let copy = self.copies.last_mut().expect("a copy");
            let axis = used.iter().position(|&dim| dim == span.dim()).expect("an axis");
            copy.span = Some(Span::of_all_rows(copy.stores[0].access.index[axis].clone(), span.hull));
        }
        self.redirect(operand, Access::along(staged, &dims, &used));
    }

    fn copy(&mut self, source: Access, dims: Domain, order: Vec<usize>) -> ValueId {
        let shape = dims.shape_of(&dims.ids().collect_vec());
        let dtype = self.values[source.value].dtype;
        let staged = self.values.add_temporary(dtype, shape.iter().product());
        self.layouts[staged] = Some(Layout::dense(shape, order));
        let mut copy = Op::copy(source, moved_as(dtype), staged, dims, &self.op.origins);
        normalize(&mut copy);
        self.copies.push(copy);
        staged
    }

    fn redirect(&mut self, from: &Access, to: Access) {
        self.op.map_accesses(|access| if access == from { to.clone() } else { access.clone() });
    }
}
