//! Operands that decide a shape. They are constants, follow from other shapes, or are measured during the call.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, IntoShape, Size, ensure, shape};

use super::operands::{constant_integer, declared_extent, list, scalar};
use crate::build::{Domain, GraphBuilder};
use crate::convert::Node;
use crate::error::{Result, refuse};

/// As [`list`], of sizes that the data does not decide.
pub fn size_list(b: &GraphBuilder, node: &Node, name: &str, index: usize) -> Result<Option<Vec<Size>>> {
    match node.optional_input(index)? {
        Some(value) => b.constant_sizes(&format!("`{name}`"), value).map(Some),
        None => Ok(list(b, node, name, index)?.map(IntoShape::into_shape)),
    }
}

pub fn required_sizes(b: &GraphBuilder, node: &Node, name: &str, index: usize) -> Result<Vec<Size>> {
    let Some(sizes) = size_list(b, node, name, index)? else { refuse!("`{name}` is missing") };
    Ok(sizes)
}

/// Whether more than constants and shapes decide an operand.
pub fn is_data(b: &GraphBuilder, value: ValueId) -> bool {
    !b.is_fixed(value) && b.known_sizes(value).is_none()
}

/// The operand at an index, if the data decides it.
pub fn data_operand(b: &GraphBuilder, node: &Node, index: usize) -> Result<Option<ValueId>> {
    Ok(node.optional_input(index)?.filter(|&value| is_data(b, value)))
}

/// The entries of a list of integers, each as an `i64` with no axes.
pub fn entries(b: &mut GraphBuilder, name: &str, list: ValueId) -> Result<Vec<ValueId>> {
    Domain::Integer.check(b, &[list])?;
    let [count] = b.fixed_extents(&format!("`{name}`"), list)?;
    ensure!(count <= 1024, "expected a few integers for `{name}`, found a {}", b.ty(list));
    let entry = |place: i64| {
        let entry = b.slice_axis(list, 0, place, 1)?;
        let entry = b.reshape(entry, shape![])?;
        b.convert(entry, DType::I64)
    };
    (0..count).map(entry).collect()
}

/// An operand of one number. If the data decides it, see [`measured`].
pub fn size_operand(
    b: &mut GraphBuilder,
    what: &str,
    value: ValueId,
    declared: Option<i64>,
    most: Option<Size>,
) -> Result<Size> {
    if b.is_fixed(value) {
        return constant_integer(b, what, value).map(Size::from);
    }
    let value = scalar(b, value)?;
    let value = b.convert(value, DType::I64)?;
    measured(b, what, value, declared, most)
}

/// A size that the call finds. It must be the number that the file declares, or else from 0 to `most`.
pub fn measured(
    b: &mut GraphBuilder,
    what: &str,
    found: ValueId,
    declared: Option<i64>,
    most: Option<Size>,
) -> Result<Size> {
    match declared.filter(|_| b.known_size(found).is_none()) {
        Some(declared) => b.measure(what, found, Some(declared.into())).and_then(|size| b.agree(size, declared)),
        None => b.measure(what, found, most),
    }
}

/// The same, for an axis of the first result.
pub fn measured_extent(
    b: &mut GraphBuilder,
    node: &Node,
    axis: usize,
    found: ValueId,
    most: Option<Size>,
) -> Result<Size> {
    measured(b, &format!("axis {axis} of the result"), found, declared_extent(node, 0, axis), most)
}

/// An operand that is the shape of the first result.
pub fn result_shape(b: &mut GraphBuilder, node: &Node, name: &str, index: usize) -> Result<Vec<Size>> {
    let Some(list) = data_operand(b, node, index)? else { return required_sizes(b, node, name, index) };
    let entries = entries(b, name, list)?;
    entries.into_iter().enumerate().map(|(axis, entry)| measured_extent(b, node, axis, entry, None)).collect()
}
