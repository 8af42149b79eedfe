//! `If`, `Loop` and `Scan`.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Extended, Op, Region, ValueId};
use tosa_aot_ir::{DType, Scalar, Size, ValueType, ensure, shape};

use super::GRAPHS;
use super::operands::{declared_extent, given, opset, scalar};
use crate::build::Domain;
use crate::build::axes::{moving, signed_axis};
use crate::convert::{Binding, FunctionContext, Node};
use crate::error::{Result, refuse, unsupported};
use crate::tree::{Attribute, Block, FromAttribute};

pub fn regions<'a, const N: usize>(node: &Node<'a>) -> Result<&'a [Block; N]> {
    let Ok(regions) = node.operation.regions[..].try_into() else { refuse!("a graph is missing") };
    Ok(regions)
}

/// The graph of an attribute that may be absent.
pub fn graph_named<'a>(node: &Node<'a>, name: &str) -> Result<Option<&'a Block>> {
    let names = node.get_or::<&[Attribute]>(GRAPHS, &[])?;
    Ok(izip!(names, &node.operation.regions).find(|(own, _)| <&str>::from_attribute(own) == Some(name)).map(|it| it.1))
}

fn flag(cx: &mut FunctionContext, value: ValueId) -> Result<ValueId> {
    Domain::Boolean.check(cx, &[value])?;
    scalar(cx, value)
}

pub fn branch(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let blocks: &[Block; 2] = regions(node)?;
    cx.branch(node.input(0)?, |cx, holds| cx.inline_with(&blocks[usize::from(!holds)], Vec::new()))
}

const MEASURES: &str = "the body measures a size";

/// The operands of a `Loop`.
struct Loop<'a> {
    node: &'a Node<'a>,
    body: &'a Block,
    /// The most steps, as `i64`.
    limit: Option<ValueId>,
    /// Whether to start. With none, the condition that the body gives does not count either.
    starts: Option<ValueId>,
    initials: &'a [Binding],
}

/// It stays a loop if its body can be converted once for all steps. One whose shapes or sequences change from step to
/// step is unrolled.
pub fn repeat(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let [body] = regions(node)?;
    let limit = given(cx, node, 0)?
        .map(|limit| scalar(cx, limit).and_then(|limit| cx.convert(limit, DType::I64)))
        .transpose()?;
    let starts = given(cx, node, 1)?.map(|starts| flag(cx, starts)).transpose()?;
    ensure!(limit.is_some() || starts.is_some(), "it has neither a count nor a condition, so it never ends");
    let this = Loop { node, body, limit, starts, initials: node.operands.get(2..).unwrap_or_default() };
    let refusal = match cx.attempt(|cx| this.rolled(cx, false)) {
        Ok(results) => return Ok(results),
        Err(refusal) => refusal,
    };
    // A size that the body would have to measure may be a constant in each step of its own.
    let refusal = match cx.attempt(|cx| this.unrolled(cx)?.ok_or(refusal)) {
        Ok(results) => return Ok(results),
        Err(refusal) => refusal,
    };
    cx.attempt(|cx| this.rolled(cx, true)).map_err(|last| if refusal.message == MEASURES { last } else { refusal })
}

impl Loop<'_> {
    /// Returns whether to go on, the carried values, and those that are stacked.
    fn step(
        &self,
        cx: &mut FunctionContext,
        number: ValueId,
        carried: Vec<Binding>,
    ) -> Result<(ValueId, Vec<Binding>, Vec<ValueId>)> {
        let holds = cx.splat(shape![], Scalar::bool(true))?;
        let mut results = cx.inline_with(self.body, [vec![number.into(), holds.into()], carried].concat())?;
        ensure!(results.len() > self.initials.len(), "the body must give a condition, and each carried value");
        let stacked = results.split_off(1 + self.initials.len()).iter().map(Binding::tensor).try_collect()?;
        let continues = flag(cx, results.remove(0).tensor()?)?;
        Ok((if self.starts.is_some() { continues } else { holds }, results, stacked))
    }

    fn declared_steps(&self) -> Option<i64> {
        (self.initials.len()..self.node.operation.results.len())
            .find_map(|result| declared_extent(self.node, result, 0))
    }

    /// It takes the number of the step and the carried values, and gives what [`Self::step`] does.
    fn body(&self, cx: &mut FunctionContext, types: &[ValueType]) -> Result<Region> {
        cx.build_region(&[&[ValueType::scalar(DType::I64)], types].concat(), |cx, arguments| {
            let (continues, carried, stacked) =
                self.step(cx, arguments[0], arguments[1..].iter().map(|&it| it.into()).collect())?;
            let mut results = vec![continues];
            for (next, ty) in izip!(carried, types) {
                let next = next.tensor()?;
                ensure!(
                    stays(ty, cx.ty(next)),
                    "a carried value changes its shape, and the number of steps is not known"
                );
                results.push(cx.conform(next, &ty.shape)?);
            }
            Ok([results, stacked].concat())
        })
    }

    fn rolled(&self, cx: &mut FunctionContext, may_measure: bool) -> Result<Vec<Binding>> {
        /// A greater limit is there to be no limit, and is no size for a stack.
        const MOST_STACKED: i64 = 1 << 20;
        let initials: Vec<_> = self.initials.iter().map(Binding::tensor).try_collect()?;
        let (types, count) = (cx.types(&initials), initials.len());
        let mut body = self.body(cx, &types)?;
        let measured = measured_in(&body);
        ensure!(may_measure || measured.is_empty(), "{MEASURES}");
        let extents = cx.types(&body.results).into_iter().flat_map(|ty| ty.shape);
        let mut symbols = extents.flat_map(|extent| extent.symbols());
        ensure!(
            symbols.all(|&symbol| measured.iter().all(|own| own.as_symbol() != Some(symbol))),
            "the data decides the shape of a stacked output anew in each step"
        );
        let always = |flag: ValueId| cx.uniform(flag).is_some_and(|holds| holds.bits != 0);
        let is_counted = self.starts.is_none_or(always) && always(body.results[0]);
        let limit = self.limit.and_then(|limit| cx.known_size(limit)).map(|limit| limit.max(0));
        let (known, declared) = (limit.filter(|_| is_counted), self.declared_steps());
        let room = limit.filter(|limit| limit.most() <= MOST_STACKED);
        let steps = match known.or(declared.map(Size::from)).or(room) {
            _ if body.results.len() == 1 + count => Size::ZERO,
            Some(steps) => steps,
            None => {
                // The stacks need their size before the first step, so the steps are counted first.
                let found = match self.limit.filter(|_| is_counted) {
                    Some(limit) => cx.apply([limit], |[limit]| limit.max(0))?,
                    None => {
                        let mut counting = std::mem::replace(&mut body, self.body(cx, &types)?);
                        counting.results.truncate(1 + count);
                        self.run(cx, counting, &initials, Size::ZERO)?[0]
                    }
                };
                cx.measure("the number of steps", found, None)?
            }
        };
        let mut results = self.run(cx, body, &initials, steps)?;
        let (taken, stacks) = (results[0], &mut results[2 + count..]);
        match (known, declared) {
            (None, Some(declared)) => {
                for stack in stacks {
                    *stack = cx.require_size(taken, declared, *stack)?;
                }
            }
            (None, None) if room.is_some() && !stacks.is_empty() => {
                let taken = cx.measure("the number of steps", taken, room)?;
                for stack in stacks {
                    *stack = cx.slice_axis(*stack, 0, 0, taken)?;
                }
            }
            _ => {}
        }
        Ok(results[2..].iter().map(|&result| result.into()).collect())
    }

    /// Returns the number of steps, the last condition, the carried values, and stacks with room for `steps`.
    fn run(&self, cx: &mut FunctionContext, body: Region, initials: &[ValueId], steps: Size) -> Result<Vec<ValueId>> {
        let count = initials.len();
        let starts = self.starts.map_or_else(|| cx.splat(shape![], Scalar::bool(true)), Ok)?;
        let limit = self.limit.map_or_else(|| cx.splat(shape![], Scalar::int(DType::I64, i64::MAX)), Ok)?;
        let mut carried = [&[cx.zeros(DType::I64, shape![])?, starts], initials].concat();
        for ty in cx.types(&body.results[1 + count..]) {
            carried.push(cx.zeros(ty.dtype, [vec![steps], ty.shape].concat())?);
        }
        cx.repeat_while(
            &carried,
            |b, carried| {
                b.apply([carried[0], limit, carried[1]], |[number, limit, continues]| number.lt(limit) & continues)
            },
            |b, carried| {
                let mut results = b.splice(body, &[&carried[..1], &carried[2..2 + count]].concat());
                for (result, &stack) in izip!(&mut results[1 + count..], &carried[2 + count..]) {
                    let slice = b.insert_axis(*result, 0)?;
                    *result = if steps == 0 { stack } else { b.put(stack, 0, carried[0], slice)? };
                }
                Ok([vec![b.apply([carried[0]], |[number]| number + 1)?], results].concat())
            },
        )
    }

    /// `None` if the number of steps is neither known nor declared.
    fn unrolled(&self, cx: &mut FunctionContext) -> Result<Option<Vec<Binding>>> {
        let limit = self.limit.map_or_else(|| cx.splat(shape![], Scalar::int(DType::I64, i64::MAX)), Ok)?;
        let mut continues = self.starts.map_or_else(|| cx.splat(shape![], Scalar::bool(true)), Ok)?;
        let mut as_declared = cx.splat(shape![], Scalar::bool(true))?;
        let (mut carried, mut stacks) = (self.initials.to_vec(), Vec::<Vec<ValueId>>::new());
        for step in 0.. {
            let number = cx.splat(shape![], Scalar::int(DType::I64, step))?;
            let runs =
                cx.apply([number, limit, continues], |[number, limit, continues]| number.lt(limit) & continues)?;
            let is_past_limit = cx.uniform(limit).is_some_and(|limit| step >= limit.to_i64());
            let known = if is_past_limit { Some(false) } else { cx.uniform(runs).map(|runs| runs.bits != 0) };
            let Some(expected) = known.or(self.declared_steps().map(|steps| step < steps)) else { return Ok(None) };
            if known.is_none() {
                as_declared =
                    cx.apply([as_declared, runs], |[so_far, runs]| so_far & if expected { runs } else { !runs })?;
            }
            if !expected {
                break;
            }
            let slices;
            (continues, carried, slices) = self.step(cx, number, carried)?;
            stacks.resize(slices.len(), Vec::new());
            izip!(&mut stacks, slices).for_each(|(stack, slice)| stack.push(slice));
        }
        for stack in stacks {
            carried.push(cx.stack(&stack, 0)?.into());
        }
        for part in carried.iter_mut().flat_map(|result| &mut result.parts) {
            *part = cx.require(as_declared, *part, "the loop takes another number of steps than the file declares")?;
        }
        Ok(Some(carried))
    }
}

/// The sizes that a region measures, but not those of the regions within it.
fn measured_in(region: &Region) -> Vec<Size> {
    let size = |op: &Op| if let &Op::Extended(_, Extended::Measure(size)) = op { Some(size) } else { None };
    region.nodes.iter().filter_map(|node| size(&node.op)).collect()
}

/// Whether a carried value can keep its type. Two sizes that are not ordered are taken to be two names for one, and
/// one that the step measures must come out as before.
fn stays(before: &ValueType, after: &ValueType) -> bool {
    let is_same = |(&a, &b): (&Size, &Size)| {
        let are_unordered = a.varies() && b.varies() && !a.is_at_most(b) && !b.is_at_most(a);
        a == b || are_unordered || (b.last_measured().is_some() && !a.is_at_most(b) && a.may_equal(b))
    };
    before.dtype == after.dtype && before.rank() == after.rank() && izip!(&before.shape, &after.shape).all(is_same)
}

pub fn scan(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let results =
        if opset(node) >= 9 { scan_once(cx, node, &node.all_inputs()?)? } else { scan_each_of_batch(cx, node)? };
    Ok(results.into_iter().map(Binding::from).collect())
}

/// In opset 8, every operand has a first axis for the batch.
fn scan_each_of_batch(cx: &mut FunctionContext, node: &Node) -> Result<Vec<ValueId>> {
    if node.optional_input(0)?.is_some() {
        return Err(unsupported("`sequence_lens` in a Scan of opset 8"));
    }
    let inputs: Vec<_> = (1..node.operands.len().max(2)).map(|index| node.input(index)).try_collect()?;
    let slices = cx.slice_types(&inputs)?;
    let body = cx.build_region(&slices, |cx, own| scan_once(cx, node, own))?;
    Ok(cx.recur(&[], &inputs, false, |b, _, _, own| Ok((Vec::new(), b.splice(body, own))))?.1)
}

fn scan_once(cx: &mut FunctionContext, node: &Node, inputs: &[ValueId]) -> Result<Vec<ValueId>> {
    let ([block], scanned) = (regions(node)?, node.get::<usize>("num_scan_inputs")?);
    ensure!((1..=inputs.len()).contains(&scanned), "`num_scan_inputs` does not suit {} operands", inputs.len());
    let (states, sequences) = inputs.split_at(inputs.len() - scanned);
    let list =
        |name: &str| node.get_or::<Vec<i64>>(name, Vec::new()).map(|list| list.into_iter().chain(std::iter::repeat(0)));
    let directions = list(if opset(node) < 9 { "directions" } else { "scan_input_directions" })?;
    let mut by_time = Vec::new();
    for (&sequence, axis, direction) in izip!(sequences, list("scan_input_axes")?, directions) {
        let rank = cx.rank(sequence);
        let moved = cx.transpose(sequence, &moving(signed_axis(axis, rank)?, 0, rank))?;
        by_time.push(cx.reverse(moved, (direction != 0).then_some(0))?);
    }
    let types = [cx.types(states), cx.slice_types(&by_time)?].concat();
    let body = cx.build_region(&types, |cx, arguments| {
        cx.inline_with(block, arguments.iter().map(|&it| it.into()).collect())?.iter().map(Binding::tensor).collect()
    })?;
    ensure!(body.results.len() >= states.len(), "the body must give each state");
    let (mut results, stacks) = cx.recur(states, &by_time, false, |b, _, states, slices| {
        let mut results = b.splice(body, &[states, slices].concat());
        let outputs = results.split_off(states.len());
        Ok((results, outputs))
    })?;
    for (stack, axis, direction) in izip!(stacks, list("scan_output_axes")?, list("scan_output_directions")?) {
        let (ordered, rank) = (cx.reverse(stack, (direction != 0).then_some(0))?, cx.rank(stack));
        results.push(cx.transpose(ordered, &moving(0, signed_axis(axis, rank)?, rank))?);
    }
    Ok(results)
}
