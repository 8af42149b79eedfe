//! Copies an operand that is read many times, where it cannot be read well as it lies.

use std::cmp::Reverse;

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, Dim, Leaf, Op, Store, Value, Values};

use super::gaps::ALIASING_BYTES;
use super::{Layout, Layouts, position};
use tosa_aot_lowering::pattern::{Factor, Pattern, exclusive_dims};
use tosa_aot_lowering::view::{distinct_points, normalize};

/// With fewer rows, a copy of the weights costs more than their conflicts in the cache.
const FEWEST_SKEWED_ROWS: i64 = 128;

/// Redirects loads of `op`, and returns the copies that must run before it.
pub fn stage_operands(op: &mut Op, values: &mut Values, layouts: &mut Layouts) -> Vec<Op> {
    let mut stager = Stager { op, values, layouts, copies: Vec::new() };
    match Pattern::of(stager.op, stager.values) {
        Pattern::Contraction { product, columns } => {
            let (input, weights) = (&product.input.access, &product.weights.access);
            let column = columns[columns.len() - 1];
            if stager.values[weights.value].as_constant().is_none()
                && (!stager.is_contiguous(weights, column) || stager.crowds_cache(weights, input))
            {
                let shared = exclusive_dims(stager.op, weights, input);
                stager.gather_weights(weights, &shared);
            }
            if stager.lacks_border(input) {
                stager.copy_value(input, None);
            }
        }
        Pattern::Window { input: Factor { access: input, .. }, channel, .. } => {
            if stager.lacks_border(&input) || !stager.is_contiguous(&input, channel) {
                stager.copy_value(&input, input.index.iter().rposition(|index| index.coefficient(channel) != 0));
            }
        }
        Pattern::General => {}
    }
    stager.copies
}

struct Stager<'a> {
    op: &'a mut Op,
    values: &'a mut Values,
    layouts: &'a mut Layouts,
    copies: Vec<Op>,
}

impl Stager<'_> {
    fn is_contiguous(&self, access: &Access, dim: usize) -> bool {
        position(access, self.layouts).coefficient(dim) == 1
    }

    /// Whether many rows of the input meet weights whose own rows all fall in the same few cache sets.
    fn crowds_cache(&self, weights: &Access, input: &Access) -> bool {
        let rows: i64 = exclusive_dims(self.op, input, weights).iter().map(|&dim| self.op.dims[dim].extent).product();
        let depth = self.op.dims.iter().rposition(|dim| dim.is_reduction()).expect("a reduction");
        let stride = weights.position().coefficient(depth) * self.values[weights.value].dtype.bytes() as i64;
        self.layouts[weights.value].is_none() && rows >= FEWEST_SKEWED_ROWS && stride % ALIASING_BYTES == 0
    }

    fn lacks_border(&self, access: &Access) -> bool {
        access.fill.is_some() && self.layouts[access.value].is_none()
    }

    /// Copies all that `access` sees, with the axis `innermost` moved in.
    fn copy_value(&mut self, access: &Access, innermost: Option<usize>) {
        let shape = &access.shape;
        let order = (0..shape.len()).sorted_by_key(|&axis| Some(axis) == innermost).collect();
        let staged = self.copy(Access::identity(access.value, shape), shape, order);
        self.redirect(access, Access { value: staged.value, ..access.clone() });
    }

    /// Copies the weights to a matrix for each batch, with `columns` innermost.
    fn gather_weights(&mut self, weights: &Access, columns: &[usize]) {
        let dims = &self.op.dims;
        if distinct_points(weights, dims) > 2 * self.values[weights.value].elements {
            return;
        }
        let used = (0..dims.len()).filter(|&dim| weights.uses(dim));
        let used = used.sorted_by_key(|dim| (columns.contains(dim), Reverse(!dims[*dim].is_reduction()))).collect_vec();
        let shape = used.iter().map(|&dim| dims[dim].extent).collect_vec();
        let axis_of = |dim| used.iter().position(|&other| other == dim).map(Affine::dim).unwrap_or_default();
        let source = weights.substitute(&(0..dims.len()).map(axis_of).collect_vec());
        let staged = self.copy(source, &shape, (0..shape.len()).collect());
        self.redirect(weights, Access::new(staged.value, shape, used.into_iter().map(Affine::dim)));
    }

    fn copy(&mut self, source: Access, shape: &[i64], order: Vec<usize>) -> Access {
        let dtype = self.values[source.value].dtype;
        let staged = Access::identity(self.values.push(Value::temporary(dtype, shape.iter().product())), shape);
        self.layouts[staged.value] = Some(Layout::dense(shape.to_vec(), order));
        let dims = shape.iter().copied().map(Dim::parallel).collect();
        let mut copy = Op { dims, origins: self.op.origins.clone(), ..Op::default() };
        let element = copy.body.leaf(Leaf::Load(source), dtype);
        copy.stores.push(Store::new(staged.clone(), element));
        normalize(&mut copy);
        self.copies.push(copy);
        staged
    }

    fn redirect(&mut self, from: &Access, to: Access) {
        self.op.map_accesses(|access| if access == from { to.clone() } else { access.clone() });
    }
}
