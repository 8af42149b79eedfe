//! CHLO's product along an axis that is cut into groups, whose sizes are data. Each group takes one whole product.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Scalar, Size, ensure};

use super::dot::paired_axes;
use crate::build::Domain;
use crate::build::axes::{check_axes, extents, other_axes};
use crate::build::{DotAxes, GraphBuilder};
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::tree::Attributes;

pub fn ragged_dot(cx: &mut OpContext) -> Result<ValueId> {
    let ([lhs, rhs, sizes], dtype) = (cx.operands()?, cx.result_dtype()?);
    let numbers: &Attributes = cx.get("ragged_dot_dimension_numbers")?;
    let axes = paired_axes(cx, [lhs, rhs], numbers)?;
    let [left, right] = &axes;
    let [ragged]: [usize; 1] = numbers.get("lhs_ragged_dimensions")?;
    let grouped: Vec<usize> = numbers.optional("rhs_group_dimensions")?.unwrap_or_default();
    check_axes("lhs_ragged_dimensions", &[ragged], cx.rank(lhs))?;
    check_axes("rhs_group_dimensions", &[right.paired(), grouped.clone()].concat(), cx.rank(rhs))?;
    Domain::Integer.check(cx, &[sizes])?;

    let (lhs_shape, rhs_shape) = (cx.shape(lhs), cx.shape(rhs));
    let rows = [left.batch.clone(), other_axes(&left.paired(), lhs_shape.len())].concat();
    let columns = other_axes(&[right.paired(), grouped.clone()].concat(), rhs_shape.len());
    let shape = [extents(&lhs_shape, &rows), extents(&rhs_shape, &columns)].concat();
    let through_ragged = |axes: &[usize]| axes.iter().take_while_inclusive(|&&axis| axis != ragged).count();
    match (left.batch.contains(&ragged), left.contracted.contains(&ragged), &grouped[..]) {
        (true, _, []) => cx.dot([lhs, rhs], axes, dtype),
        // Each group sums its own part of the depth.
        (_, true, []) => {
            let count = through_ragged(&left.paired());
            let groups = Groups::new(cx, sizes, &extents(&lhs_shape, &left.paired()[..count]))?;
            let blank = cx.splat([&[groups.count], &shape[..]].concat(), Scalar::zero(dtype))?;
            groups.fold(cx, blank, |builder, group, is_member, stack| {
                let mut part = |operand, axes: &DotAxes| {
                    ensure!(axes.paired().len() >= count, "the contracting dimensions differ");
                    let is_member = builder.unsqueeze(is_member, &axes.paired()[..count], builder.rank(operand))?;
                    builder.elementwise([is_member, operand], |[is_member, x]| is_member.select(x, 0))
                };
                let parts = [part(lhs, &axes[0])?, part(rhs, &axes[1])?];
                let product = builder.dot(parts, axes, dtype)?;
                let product = builder.raise_rank(product, shape.len() + 1)?;
                builder.put(stack, 0, group, product)
            })
        }
        // Each group of rows has a right operand of its own.
        (false, false, &[grouped]) => {
            let count = through_ragged(&rows);
            let groups = Groups::new(cx, sizes, &shape[..count])?;
            ensure!(
                rhs_shape[grouped].may_equal(groups.count),
                "expected {} groups, found a {}",
                groups.count,
                cx.ty(rhs)
            );
            cx.agree(rhs_shape[grouped], groups.count)?;
            let blank = cx.splat(&shape[..], Scalar::zero(dtype))?;
            groups.fold(cx, blank, |builder, group, is_member, result| {
                let own = builder.take(rhs, grouped, group, 1)?;
                let product = builder.dot([lhs, own], axes, dtype)?;
                let product = builder.reshape(product, &shape[..])?;
                let is_member = builder.unsqueeze(is_member, &(0..count).collect_vec(), shape.len())?;
                builder.elementwise([is_member, product, result], |[is_member, new, old]| is_member.select(new, old))
            })
        }
        _ => refuse!("expected one group dimension if the ragged one is free, and none otherwise"),
    }
}

/// The cuts of the last axis of a shape. They may differ along the other axes.
struct Groups {
    count: Size,
    /// With the groups along the last axis.
    sizes: ValueId,
    places: ValueId,
}

impl Groups {
    fn new(builder: &mut GraphBuilder, sizes: ValueId, shape: &[Size]) -> Result<Self> {
        let (found, last) = (builder.shape(sizes), shape.len() - 1);
        let Some((&count, _)) =
            found.split_last().filter(|(_, outer)| outer.is_empty() || builder.may_agree(*outer, &shape[..last]))
        else {
            refuse!("the group sizes, a {}, do not suit the dimensions {shape:?}", builder.ty(sizes))
        };
        builder.agree_shapes(&found[..found.len() - 1], &shape[..found.len() - 1])?;
        let sizes = builder.convert(sizes, DType::I64)?;
        let places = builder.coordinates(DType::I64, shape, last)?;
        Ok(Self { count, sizes: builder.raise_rank(sizes, shape.len())?, places })
    }

    /// `step` takes the number of a group, which places are in it, and the result so far.
    fn fold(
        &self,
        builder: &mut GraphBuilder,
        initial: ValueId,
        step: impl FnOnce(&mut GraphBuilder, ValueId, ValueId, ValueId) -> Result<ValueId>,
    ) -> Result<ValueId> {
        let mut shape = builder.shape(self.sizes);
        let last = shape.len() - 1;
        shape[last] = Size::ONE;
        let start = builder.splat(shape, Scalar::zero(DType::I64))?;
        let results = builder.repeat(self.count, &[initial, start], |builder, group, carried| {
            let size = builder.take(self.sizes, last, group, 1)?;
            let end = builder.elementwise([carried[1], size], |[start, size]| start + size)?;
            let is_member =
                builder.elementwise([self.places, carried[1], end], |[at, start, end]| at.ge(start) & at.lt(end))?;
            Ok(vec![step(builder, group, is_member, carried[0])?, end])
        })?;
        Ok(results[0])
    }
}
