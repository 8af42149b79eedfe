//! The ways in which TFLite's operators take their operands and options.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Size, ensure, shape};

use crate::build::axes::{check_numbers, signed_axis};
use crate::build::{Domain, Expr, GraphBuilder, activation};
use crate::convert::Node;
use crate::error::{Result, unsupported};

/// The first `N` operands, which have one element type and are not quantized.
pub fn plain<const N: usize>(b: &GraphBuilder, node: &Node, domain: Domain) -> Result<[ValueId; N]> {
    let inputs = node.inputs()?;
    if is_quantized(node, 0) {
        return Err(unsupported("a quantized operand of this operator"));
    }
    domain.check(b, &inputs)?;
    Ok(inputs)
}

/// Whether an operand is of quantized integers of at most 16 bits. Wider ones may have a scale that nothing reads.
pub fn is_quantized(node: &Node, index: usize) -> bool {
    node.operand(index)
        .is_ok_and(|it| it.ty.quantized().is_some() && it.ty.dtype().is_ok_and(|dtype| dtype.bits() <= 16))
}

/// An operand that must be the same in every call. A refusal calls it `what`.
pub fn integers(b: &GraphBuilder, node: &Node, what: &str, index: usize) -> Result<Vec<i64>> {
    b.constant_integers(what, node.input(index)?)
}

pub fn integer(b: &GraphBuilder, node: &Node, what: &str, index: usize) -> Result<i64> {
    let list = integers(b, node, what, index)?;
    ensure!(list.len() == 1, "expected one number for {what}, found {list:?}");
    Ok(list[0])
}

/// An operand that may follow from the shapes of the inputs.
pub fn sizes(b: &GraphBuilder, node: &Node, what: &str, index: usize) -> Result<Vec<Size>> {
    b.constant_sizes(what, node.input(index)?)
}

/// As [`check_numbers`]. What a size that varies may break is left for the call to check.
pub fn check_sizes(b: &mut GraphBuilder, what: &str, sizes: &[Size], count: usize, least: i64) -> Result<()> {
    check_numbers(what, sizes, count, least)?;
    sizes.iter().try_for_each(|&size| b.require_at_most(least, size))
}

/// One element of a vector, as a scalar.
pub fn element(b: &mut GraphBuilder, vector: ValueId, place: usize) -> Result<ValueId> {
    let element = b.slice_axis(vector, 0, place as i64, 1)?;
    b.reshape(element, shape![])
}

/// The one integer of an operand, which the data may decide. `most` is its bound, if the operator gives one.
pub fn count(b: &mut GraphBuilder, node: &Node, what: &str, index: usize, most: Option<Size>) -> Result<Size> {
    let value = node.input(index)?;
    if b.known_sizes(value).is_none() && b.ty(value).elements() == 1 && b.dtype(value).is_integer() {
        return b.measure(what, value, most);
    }
    let list = sizes(b, node, what, index)?;
    ensure!(list.len() == 1, "expected one number for {what}, found {list:?}");
    Ok(list[0])
}

/// An operand that is the shape of the result. The data may decide it, if the file declares that the result varies.
pub fn result_shape(b: &mut GraphBuilder, node: &Node, index: usize) -> Result<Vec<Size>> {
    let (shape, declared) = (node.input(index)?, node.declared(0).extents().unwrap_or_default());
    let suits = b.dtype(shape).is_integer() && b.shape(shape) == [declared.len() as i64];
    if b.known_sizes(shape).is_some() || !suits || !declared.contains(&None) {
        return sizes(b, node, "the shape", index);
    }
    let measure = |(axis, &extent): (usize, &Option<i64>)| {
        let stated = element(b, shape, axis)?;
        let found = b.measure("the shape", stated, extent.map(Size::from))?;
        extent.map_or(Ok(found), |extent| b.agree(found, extent))
    };
    declared.iter().enumerate().map(measure).collect()
}

/// The result's element with no bit set. Where unsigned bytes are computed as signed ones, that is -128.
pub fn stored_zero(b: &mut GraphBuilder, node: &Node, dtype: DType) -> Result<ValueId> {
    let is_shifted = dtype == DType::I8 && node.declared(0).dtype()? == DType::U8;
    b.number(dtype, if is_shifted { -128.0 } else { 0.0 })
}

/// The option `axis`, among `rank`.
pub fn axis(node: &Node, rank: usize) -> Result<usize> {
    signed_axis(node.get_or("axis", 0)?, rank)
}

/// The function that an operator applies to its own result.
#[derive(Clone, Copy, PartialEq)]
pub enum Fused {
    /// With the least and the greatest value, either of which may be infinite.
    Clamp([f64; 2]),
    Tanh,
}

impl Fused {
    pub const NONE: Self = Self::Clamp([f64::NEG_INFINITY, f64::INFINITY]);

    /// For the operators whose kernels apply a `tanh` that is asked for: dense and recurrent layers.
    pub fn of(node: &Node) -> Result<Self> {
        Ok(match node.get_or("activation", 0i64)? {
            0 => Self::NONE,
            1 => Self::Clamp([0.0, f64::INFINITY]),
            2 => Self::Clamp([-1.0, 1.0]),
            3 => Self::Clamp([0.0, 6.0]),
            4 => Self::Tanh,
            other => return Err(unsupported(format!("the fused activation of number {other}"))),
        })
    }

    /// The bounds that the node's activation sets.
    pub fn bounds(node: &Node) -> Result<[f64; 2]> {
        if let Self::Clamp(bounds) = Self::of(node)? {
            Ok(bounds)
        } else {
            Err(unsupported("a fused `tanh` in this operator"))
        }
    }

    pub fn formula(self, x: Expr) -> Expr {
        let Self::Clamp([low, high]) = self else { return activation::tanh(x) };
        let x = if low.is_finite() { x.max(low as i64) } else { x };
        if high.is_finite() { x.min(high as i64) } else { x }
    }
}

/// Applies the node's bounds to a result that is not quantized.
pub fn activate(b: &mut GraphBuilder, node: &Node, value: ValueId) -> Result<ValueId> {
    let bounds = Fused::bounds(node)?;
    b.apply([value], |[x]| Fused::Clamp(bounds).formula(x))
}
