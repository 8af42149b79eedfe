//! Control flow and calls.

use itertools::Itertools;
use tosa_aot_ir::graph::{Op, Region, ValueId};
use tosa_aot_ir::{DType, TensorType, ensure};

use super::site::Site;
use crate::convert::Context;
use crate::error::Result;
use crate::tree::Block;

fn types(context: &Context, values: &[ValueId]) -> Vec<TensorType> {
    values.iter().map(|&value| context.ty(value).clone()).collect()
}

/// StableHLO's loops carry all that they read. What comes back unchanged is read from outside instead, so that weights
/// stay constants and extents stay known.
pub fn while_loop(site: &mut Site) -> Result<Vec<ValueId>> {
    let ([condition, body], operands) = (site.regions()?, site.operands);
    let yielded = body.operations.last().map_or(&[][..], |terminator| &terminator.operands);
    let count = operands.len();
    ensure!(yielded.len() == count, "expected a body of {count} results, found {}", yielded.len());
    let varies = |&port: &usize| body.arguments.get(port).is_none_or(|(argument, _)| *argument != yielded[port]);
    let ports = (0..count).filter(varies).collect_vec();
    let carried = |values: &[ValueId]| ports.iter().map(|&port| values[port]).collect_vec();
    let complete = |carried: &[ValueId]| {
        let mut values = operands.to_vec();
        ports.iter().zip(carried).for_each(|(&port, &value)| values[port] = value);
        values
    };

    let types = types(site, &carried(operands));
    let condition = site.build_region(&types, |context, values| context.inline(condition, &complete(values)))?;
    let body = site.build_region(&types, |context, values| Ok(carried(&context.inline(body, &complete(values))?)))?;
    Ok(complete(&site.emit_many(Op::WhileLoop { condition, body }, &carried(operands), types)?))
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
