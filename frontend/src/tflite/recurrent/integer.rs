//! Long short-term memory on bytes, whose gates and memory have 16 bits.
//!
//! Ratios of scales are rounded to `f32` at each step, as in LiteRT.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{ReduceOp, ValueId};
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::curves::Curve;
use super::lstm::{CELL, Cell, Gate, INPUT};
use super::{Pass, Walked, check_type};
use crate::build::{Expr, Factor, GraphBuilder, Multiplier};
use crate::convert::Node;
use crate::error::{Result, unsupported};
use crate::tflite::fixed::{multiplier, reciprocal_root, scale, shift_down, times};
use crate::tflite::operands::Fused;
use crate::tflite::quantization::Affine;
use crate::tree::{Attribute, Type};

/// The scale of what a gate's activation takes.
const GATE_SCALE: f32 = 1.0 / 4096.0;

pub fn ratio(ratio: f32) -> Result<Multiplier> {
    let found = multiplier(ratio.into());
    ensure!(found.significand >= 0 && found.shift >= 2, "the ratio of two scales is negative, or too large");
    Ok(found)
}

pub fn saturate(x: Expr) -> Expr {
    x.clamp(i64::from(i16::MIN), i64::from(i16::MAX))
}

/// An operand of some type and shape, as `i32`.
pub fn widened(b: &mut GraphBuilder, node: &Node, index: usize, dtype: DType, shape: &[i64]) -> Result<ValueId> {
    let what = format!("operand {index}");
    let value = check_type(b, &what, node.input(index)?, dtype)?;
    b.check_shape(&what, value, shape)?;
    b.convert(value, DType::I32)
}

/// Rows of bytes times the transpose of an operand, plus a bias, in steps of `unit`. There are `width` columns.
pub fn dense(
    b: &mut GraphBuilder,
    node: &Node,
    (rows, from): (ValueId, Affine),
    (index, bias): (usize, Option<usize>),
    width: i64,
    unit: f32,
) -> Result<ValueId> {
    let (what, depth) = (format!("operand {index}"), b.shape(rows).pop().unwrap_or(Size::ONE));
    let weights = Factor { stored: check_type(b, &what, node.input(index)?, DType::I8)?, zero_point: None };
    b.check_shape(&what, weights.stored, shape![width, depth])?;
    let zero_point = Some(b.number(DType::I32, from.zero_point as f64)?);
    let rows = Factor { stored: check_type(b, "the input", rows, DType::I8)?, zero_point };
    let sums = b.integer_matmul([rows, weights], [false, true], DType::I32)?;
    let bias = if let Some(bias) = bias { widened(b, node, bias, DType::I32, &[width])? } else { b.zero(DType::I32)? };
    let ratio = ratio(Affine::operand(node, index)?.scale * from.scale / unit)?;
    b.apply([sums, bias], |[sum, bias]| times(sum + bias, ratio))
}

/// How the tensors of a layer are quantized.
struct Scales {
    output: Affine,
    /// The memory's scale is 2 to this power.
    exponent: i64,
    /// The four gates before they are normalized, and the output before it is projected.
    intermediates: Vec<Type>,
}

impl Scales {
    fn of_gate(&self, gate: &Gate) -> Result<f32> {
        gate.norm.map_or(Ok(GATE_SCALE), |_| Ok(Affine::of(&self.intermediates[gate.number])?.scale))
    }
}

pub fn walk(b: &mut GraphBuilder, node: &Node, pass: &Pass, cell: &Cell) -> Result<Walked> {
    // The kernel takes `tanh`, whatever the file says.
    Fused::of(node)?;
    let intermediates: Vec<Type> = node
        .get::<&[Attribute]>("_intermediates")?
        .iter()
        .filter_map(|it| if let Attribute::Type(ty) = it { Some(ty.clone()) } else { None })
        .collect();
    if intermediates.len() != 5 {
        return Err(unsupported(format!("an integer LSTM with {} intermediate tensors, not 5", intermediates.len())));
    }
    let (output, memory) =
        (Affine::operand(node, pass.state_operands[0])?, Affine::operand(node, pass.state_operands[1])?);
    check_type(b, "the memory", pass.states[1], DType::I16)?;
    let exponent = memory.scale.log2().round();
    let is_valid = (-15.0..=-9.0).contains(&exponent) && (memory.scale.log2() - exponent).abs() < 1e-3;
    ensure!(is_valid, "expected a power of 2 from 2^-15 to 2^-9 as the memory's scale, found {}", memory.scale);
    let ([_, outputs], [_, cells]) =
        (b.fixed_extents("a state", pass.states[0])?, b.fixed_extents("a state", pass.states[1])?);
    // LiteRT applies them to as many cells as there are outputs.
    if outputs != cells && cell.gates[0].peephole.is_some() {
        return Err(unsupported("peepholes in an integer LSTM whose projection changes the size"));
    }
    let (input, hidden) = ((pass.input, Affine::operand(node, 0)?), Affine::of(&intermediates[4])?);
    let scales = Scales { output, exponent: exponent as i64, intermediates };
    let hidden_ratio = ratio(2f32.powi(-30) / hidden.scale)?;
    // Before a projection, LiteRT subtracts the zero point.
    let zero_point = if cell.projection.is_some() { -hidden.zero_point } else { hidden.zero_point };
    let hidden = Affine { zero_point, dtype: DType::I8, ..hidden };
    let cell_clip = (cell.cell_clip as f32 / memory.scale) as i16;
    let projection_clip = (cell.projection_clip as f32 / Affine::result(node)?.scale) as i8;

    let feed = |gate: &Gate| {
        let operands = (pass.weights + gate.number, gate.norm.is_none().then_some(gate.bias));
        let steps = dense(b, node, input, operands, cells, scales.of_gate(gate)?)?;
        b.apply([steps], |[x]| saturate(x).convert(DType::I16))
    };
    let fed: Vec<_> = cell.gates.iter().map(feed).try_collect()?;
    let (sigmoid, tanh) = (Curve::sigmoid(b)?, Curve::tanh(b, 3)?);
    let memory_tanh = if scales.exponent == -12 { tanh } else { Curve::tanh(b, 15 + scales.exponent)? };
    b.recur(&pass.states, &fed, false, |b, _, states, fed| {
        let activated = |b: &mut GraphBuilder, gate: &Gate, fed, memory| {
            let sum = open(b, node, gate, &scales, fed, [states[0], memory])?;
            if gate.number == CELL { tanh } else { sigmoid }.apply(b, sum)
        };
        let (last, memory) = (fed.len() - 1, b.convert(states[1], DType::I32)?);
        let gates: Vec<_> =
            izip!(&cell.gates, &fed[..last]).map(|(gate, &fed)| activated(b, gate, fed, memory)).try_collect()?;
        let memory =
            b.apply([memory, gates[0], gates[last - 2], gates[last - 1]], |[memory, input, forget, new]| {
                let input =
                    if cell.gates[0].number == INPUT { input } else { forget.lift(i64::from(i16::MAX)) - forget };
                let kept = shift_down(forget * memory, new.lift(15));
                clip(saturate(kept + shift_down(input * new, new.lift(30 + scales.exponent))), cell_clip.into())
            })?;
        let factors = [activated(b, &cell.gates[last], fed[last], memory)?, memory_tanh.apply(b, memory)?];
        let mut result = b.apply(factors, |[gate, memory]| hidden.store(times(gate * memory, hidden_ratio)))?;
        if let Some(index) = cell.projection {
            let operands = (index, node.operand(index + 1).ok().map(|_| index + 1));
            let steps = dense(b, node, (result, hidden), operands, outputs, output.scale)?;
            result = b.apply([steps], |[x]| {
                clip(output.store(x).convert(DType::I32), projection_clip.into()).convert(DType::I8)
            })?;
        }
        Ok((vec![result, b.convert(memory, DType::I16)?], vec![result]))
    })
}

fn clip(x: Expr, limit: i64) -> Expr {
    if limit > 0 { x.clamp(-limit, limit) } else { x }
}

/// A gate before its activation. It saturates after each term.
fn open(
    b: &mut GraphBuilder,
    node: &Node,
    gate: &Gate,
    scales: &Scales,
    fed: ValueId,
    [output, memory]: [ValueId; 2],
) -> Result<ValueId> {
    let ([_, cells], unit) = (b.fixed_extents("a state", memory)?, scales.of_gate(gate)?);
    let steps = dense(b, node, (output, scales.output), (gate.recurrent, None), cells, unit)?;
    let mut sum = b.apply([fed, steps], |[fed, steps]| saturate(fed.convert(DType::I32) + steps))?;
    if let Some(index) = gate.peephole {
        let weights = widened(b, node, index, DType::I16, &[cells])?;
        let ratio = ratio(2f32.powi(scales.exponent as i32) * Affine::operand(node, index)?.scale / unit)?;
        sum = b.apply([sum, memory, weights], |[sum, memory, weight]| saturate(sum + times(memory * weight, ratio)))?;
    }
    gate.norm.map_or(Ok(sum), |index| normalize(b, node, sum, [index, gate.bias]))
}

/// The mean and the standardized values have 10 places.
fn normalize(b: &mut GraphBuilder, node: &Node, x: ValueId, [weights, bias]: [usize; 2]) -> Result<ValueId> {
    let ([_, cells], unit) = (b.fixed_extents("a gate", x)?, Affine::operand(node, weights)?.scale);
    let (ratio, least_variance) = (ratio(unit / GATE_SCALE)?, i64::from((1e4 * unit) as i32).max(1));
    let (weights, bias) =
        (widened(b, node, weights, DType::I16, &[cells])?, widened(b, node, bias, DType::I32, &[cells])?);
    let powers = b.elementwise_many(&[x], |x| vec![x[0].convert(DType::I64), (x[0] * x[0]).convert(DType::I64)])?;
    let sums: Vec<_> = powers.into_iter().map(|power| b.reduce_keeping(ReduceOp::Sum, power, &[1])).try_collect()?;
    let found = b.elementwise_many(&sums, |sums| {
        let mean = sums[0] * 1024 / cells;
        let variance = ((sums[1] * ((1 << 20) / cells) - mean * mean) >> 20).convert(DType::I32);
        let [significand, shift] = reciprocal_root(variance.lt(1).select(least_variance, variance));
        vec![mean.convert(DType::I32), significand, shift]
    })?;
    b.apply([x, found[0], found[1], found[2], weights, bias], |[x, mean, significand, shift, weight, bias]| {
        let weighted = scale(x * 1024 - mean, significand, shift) * weight + bias;
        saturate(times(shift_down(weighted, x.lift(10)), ratio))
    })
}
