//! Control flow and calls.

use itertools::Itertools;
use tosa_aot_ir::graph::{Op, Region, ValueId};
use tosa_aot_ir::scalar::UnaryOp;
use tosa_aot_ir::{DType, TensorType};

use super::elementwise::{self, Domain};
use super::site::Site;
use super::sort;
use crate::convert::Context;
use crate::error::{Result, ensure, refuse};
use crate::tree::Block;

fn types(context: &Context, values: &[ValueId]) -> Vec<TensorType> {
    values.iter().map(|&value| context.ty(value).clone()).collect()
}

pub fn while_loop(site: &mut Site) -> Result<Vec<ValueId>> {
    let ([condition, body], operands) = (site.regions()?, site.operands);
    let types = types(site, operands);
    let op = Op::WhileLoop { condition: site.region(condition, &types)?, body: site.region(body, &types)? };
    site.emit_many(op, operands, types)
}

pub fn if_else(site: &mut Site) -> Result<Vec<ValueId>> {
    let ([condition], [then_block, else_block]) = (site.operands()?, site.regions()?);
    let regions = [site.region(then_block, &[])?, site.region(else_block, &[])?];
    branch(site, condition, regions)
}

fn branch(site: &mut Site, condition: ValueId, [then_region, else_region]: [Region; 2]) -> Result<Vec<ValueId>> {
    let types = types(site, &then_region.results);
    site.emit_many(Op::CondIf { then_region, else_region }, &[condition], types)
}

pub fn case(site: &mut Site) -> Result<Vec<ValueId>> {
    let ([index], blocks) = (site.operands()?, &site.operation.regions);
    ensure!(*site.ty(index) == TensorType::new(DType::I32, []), "expected a tensor<i32>, found a {}", site.ty(index));
    ensure!(!blocks.is_empty(), "expected at least one branch");
    // An index out of range selects the last branch. For one that is too large, the search does so by itself.
    let index = site.compute([index], |[index]| index.less(0).select(index.like(blocks.len() as i64), index))?;
    search(site, index, 0, blocks)
}

/// Finds the branch by bisection, so that regions nest no deeper than the logarithm of their number.
fn search(site: &mut Site, index: ValueId, first: usize, blocks: &[Block]) -> Result<Vec<ValueId>> {
    if let [block] = blocks {
        return site.inline(block, &[]);
    }
    let (low, high) = blocks.split_at(blocks.len() / 2);
    let is_low = site.compute([index], |[index]| index.less((first + low.len()) as i64))?;
    let Site { operation, operands, name, .. } = *site;
    let [low, high] = [(first, low), (first + low.len(), high)].map(|(first, blocks)| {
        site.build_region(&[], |context, _| {
            search(&mut Site { context, operation, operands, name }, index, first, blocks)
        })
    });
    branch(site, is_low, [low?, high?])
}

pub fn composite(site: &mut Site) -> Result<Vec<ValueId>> {
    let (decomposition, operands) = (site.attributes().get("decomposition")?, site.operands);
    site.call(decomposition, operands)
}

/// Knows the few targets that exporters use for hints, and for operations that StableHLO once lacked.
pub fn custom_call(site: &mut Site) -> Result<Vec<ValueId>> {
    let unary = |site: &mut Site, op| Ok(vec![elementwise::apply(site, Domain::Float, |[x]| x.unary(op))?]);
    match site.attributes().get("call_target_name")? {
        "Sharding" | "annotate_device_placement" => Ok(site.operands.to_vec()),
        "mhlo.erf" => unary(site, UnaryOp::Erf),
        "mhlo.tan" => unary(site, UnaryOp::Tan),
        "mhlo.topk" => sort::top_k(site, site.attributes().get("mhlo.attributes")?),
        "shape_assertion" => shape_assertion(site),
        target => refuse!("the call of `{target}` needs code that is not in the model"),
    }
}

/// The operands after the condition fill the places `{0}`, `{1}` and so on in the message.
fn shape_assertion(site: &mut Site) -> Result<Vec<ValueId>> {
    let values: Option<Vec<_>> = site.operands.iter().map(|&operand| site.known(operand)?.as_splat()).collect();
    let Some([holds, arguments @ ..]) = values.as_deref() else { refuse!("an assertion about shapes depends on data") };
    let template = site.attributes().optional::<&str>("error_message")?.unwrap_or("an assertion about shapes fails");
    let fill = |piece: &str| {
        let filled = piece
            .split_once('}')
            .and_then(|(number, rest)| Some((arguments.get(number.parse::<usize>().ok()?)?, rest)));
        filled.map_or_else(|| piece.to_owned(), |(argument, rest)| format!("{argument}{rest}"))
    };
    ensure!(holds.bits != 0, "{}", template.split('{').map(fill).join(""));
    Ok(Vec::new())
}
