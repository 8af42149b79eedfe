//! Products of tensors.

use itertools::Itertools;
use tosa_aot_ir::graph::{ReduceOp, ValueId};
use tosa_aot_ir::{DType, ensure};

use super::bits::round_to_format;
use crate::build::DotAxes;
use crate::build::axes::{check_axes, other_axes};
use crate::build::math::widen;
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::tree::{Attribute, Attributes};

pub fn dot(cx: &mut OpContext) -> Result<ValueId> {
    let operands @ [lhs, _] = cx.operands()?;
    let contracting = |axis| DotAxes { batch: Vec::new(), contracted: vec![axis] };
    let (axes, dtype) = ([contracting(cx.rank(lhs).saturating_sub(1)), contracting(0)], cx.result_dtype()?);
    check(cx, operands, &axes)?;
    cx.dot(operands, axes, dtype)
}

pub fn dot_general(cx: &mut OpContext) -> Result<ValueId> {
    let (operands @ [lhs, rhs], dtype) = (cx.operands()?, cx.result_dtype()?);
    let axes = paired_axes(cx, operands, cx.get("dot_dimension_numbers")?)?;
    let Some(algorithm) = cx.optional::<&Attributes>("algorithm")? else { return cx.dot(operands, axes, dtype) };
    let factors =
        [factor(cx, lhs, algorithm, "lhs_precision_type")?, factor(cx, rhs, algorithm, "rhs_precision_type")?];
    let product = cx.dot(factors, axes, algorithm.get("accumulation_type")?)?;
    cx.convert(product, dtype)
}

/// The batching and contracting axes in some dimension numbers.
pub fn paired_axes(cx: &OpContext, operands: [ValueId; 2], numbers: &Attributes) -> Result<[DotAxes; 2]> {
    let axes = |name| numbers.optional(name).map(Option::unwrap_or_default);
    let left = DotAxes { batch: axes("lhs_batching_dimensions")?, contracted: axes("lhs_contracting_dimensions")? };
    let right = DotAxes { batch: axes("rhs_batching_dimensions")?, contracted: axes("rhs_contracting_dimensions")? };
    let axes = [left, right];
    check(cx, operands, &axes)?;
    Ok(axes)
}

fn check(cx: &OpContext, operands: [ValueId; 2], axes: &[DotAxes; 2]) -> Result<()> {
    let mut sides = operands.into_iter().zip(axes);
    sides.try_for_each(|(operand, axes)| check_axes("dot_dimension_numbers", &axes.paired(), cx.rank(operand)))
}

/// An operand, rounded to the type that an algorithm names for it.
fn factor(cx: &mut OpContext, operand: ValueId, algorithm: &Attributes, name: &str) -> Result<ValueId> {
    // Several products of narrow parts stand for one product of the whole, which is taken in their place.
    if algorithm.get::<i64>("num_primitive_operations")? > 1 {
        return Ok(operand);
    }
    let is_tf32 = match algorithm.find(name) {
        Some(Attribute::Type(ty)) => ty.to_string() == "tf32",
        other => matches!(other, Some(Attribute::String(ty)) if &**ty == "tf32"),
    };
    if is_tf32 {
        return cx.elementwise([operand], |[x]| round_to_format(widen(x), 8, 10).convert(DType::F32));
    }
    let Ok(dtype) = algorithm.get(name) else { refuse!("the `{name}` of the `algorithm` is not a supported type") };
    cx.convert(operand, dtype)
}

/// `einsum` and `unary_einsum`, whose formula gives each dimension a letter: `ab,bc->ac`.
pub fn einsum(cx: &mut OpContext) -> Result<ValueId> {
    let (formula, dtype) = (cx.get::<&str>("einsum_config")?.replace(' ', ""), cx.result_dtype()?);
    let Some((inputs, output)) = formula.split_once("->") else { refuse!("expected `->` in `einsum_config`") };
    let letters = |term: &str| term.chars().collect_vec();
    let (inputs, output) = (inputs.split(',').map(letters).collect_vec(), letters(output));
    let is_plain = |term: &Vec<char>| term.iter().all(char::is_ascii_alphabetic) && term.iter().all_unique();
    ensure!(inputs.iter().chain([&output]).all(is_plain), "each term of `einsum_config` must be distinct letters");
    let ranks = cx.operands.iter().map(|&operand| cx.rank(operand));
    ensure!(inputs.iter().map(Vec::len).eq(ranks), "`einsum_config` does not suit the ranks of the operands");

    // A letter that no other term has is summed over first.
    let mut terms = Vec::new();
    for (term, &operand) in inputs.iter().zip(cx.operands) {
        let is_alone = |letter: &char| inputs.iter().chain([&output]).filter(|term| term.contains(letter)).count() == 1;
        let axes = term.iter().positions(is_alone).collect_vec();
        let operand = if axes.is_empty() { operand } else { cx.convert(operand, dtype)? };
        let kept = term.iter().copied().filter(|letter| !is_alone(letter)).collect_vec();
        terms.push((cx.reduce_axes(ReduceOp::Sum, operand, &axes)?, kept));
    }
    let (result, found) = match &terms[..] {
        [(only, term)] => (cx.convert(*only, dtype)?, term.clone()),
        [(lhs, left), (rhs, right)] => {
            let shared = left.iter().copied().filter(|letter| right.contains(letter));
            let (mut found, contracted): (Vec<_>, Vec<_>) = shared.partition(|letter| output.contains(letter));
            let axes = [left, right]
                .map(|term| DotAxes { batch: places(&found, term), contracted: places(&contracted, term) });
            for (term, axes) in [left, right].into_iter().zip(&axes) {
                found.extend(other_axes(&axes.paired(), term.len()).into_iter().map(|axis| term[axis]));
            }
            (cx.dot([*lhs, *rhs], axes, dtype)?, found)
        }
        _ => refuse!("expected one or two operands, found {}", terms.len()),
    };
    ensure!(found.len() == output.len(), "the result in `einsum_config` has a letter that no operand has");
    cx.transpose(result, &places(&output, &found))
}

fn places(letters: &[char], term: &[char]) -> Vec<usize> {
    letters.iter().filter_map(|letter| term.iter().position(|other| other == letter)).collect()
}
