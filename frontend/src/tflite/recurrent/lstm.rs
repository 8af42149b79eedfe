//! Long short-term memory, in floats or with weights in bytes.

use itertools::{Itertools, izip};
use tosa_aot_ir::DType;
use tosa_aot_ir::graph::ValueId;

use super::{Layout, Pass, Span, Walked, accumulate, check_type, floats, integer, layer};
use crate::build::activation::sigmoid;
use crate::build::{Expr, GraphBuilder};
use crate::convert::Node;
use crate::error::{Result, unsupported};
use crate::tflite::operands::Fused;

/// The gates, in the order of their operands.
pub const INPUT: usize = 0;
pub const FORGET: usize = 1;
pub const CELL: usize = 2;
pub const OUTPUT: usize = 3;

/// The numbers of a gate's operands.
pub struct Gate {
    pub number: usize,
    pub recurrent: usize,
    pub peephole: Option<usize>,
    pub norm: Option<usize>,
    pub bias: usize,
}

pub struct Cell {
    /// Without an input gate, what is forgotten is replaced.
    pub gates: Vec<Gate>,
    /// Its bias, which is optional, follows it.
    pub projection: Option<usize>,
    /// Each applies if it is positive.
    pub cell_clip: f64,
    pub projection_clip: f64,
}

pub fn lstm(b: &mut GraphBuilder, node: &Node, span: Span) -> Result<Vec<ValueId>> {
    if node.flag("is_basic")? {
        return Err(unsupported("the basic kernel of LSTM"));
    }
    let is_two_way = span == Span::BothWays;
    let states: [&[usize]; 2] = if is_two_way { [&[35, 36], &[37, 38]] } else { [&[18, 19], &[]] };
    let layout = Layout {
        weights: [1, 18],
        states,
        auxiliary: 39,
        auxiliary_weights: [40, 44],
        is_time_major_by_default: is_two_way,
    };
    let present = |index: usize| node.operand(index).is_ok().then_some(index);
    layer(b, node, span, &layout, |b, pass| {
        // LiteRT's kernel then reads past the end of its states.
        if node.flag("merge_outputs")? && !node.get_or("time_major", true)? && b.shape(pass.input)[1] != 1 {
            return Err(unsupported("merged outputs whose first axis is a batch of several"));
        }
        let first = pass.weights;
        let gate = |number| Gate {
            number,
            recurrent: first + 4 + number,
            peephole: present(first + 10).filter(|_| number != CELL).map(|_| first + 8 + number.min(CELL)),
            norm: present(20 + FORGET).filter(|_| !is_two_way).map(|_| 20 + number),
            bias: first + 11 + number,
        };
        let cell = Cell {
            gates: (present(first).map_or(FORGET, |_| INPUT)..=OUTPUT).map(gate).collect(),
            projection: present(first + 15),
            cell_clip: node.get_or("cell_clip", 0.0)?,
            projection_clip: node.get_or("projection_clip", 0.0)?,
        };
        match b.dtype(pass.input) {
            DType::F32 => walk(b, node, pass, &cell),
            DType::I8 if !is_two_way => integer::walk(b, node, pass, &cell),
            other => Err(unsupported(format!("this LSTM on {other}"))),
        }
    })
}

fn clip(x: Expr, limit: f64) -> Expr {
    if limit > 0.0 { x.clamp(-limit, limit) } else { x }
}

fn walk(b: &mut GraphBuilder, node: &Node, pass: &Pass, cell: &Cell) -> Result<Walked> {
    pass.states.iter().try_for_each(|&state| check_type(b, "a state", state, DType::F32).map(drop))?;
    let (fused, [outputs, cells]) = (Fused::of(node)?, [0, 1].map(|state| [b.shape(pass.states[state])[1]]));
    // LiteRT's kernel then reads scratch memory.
    if fused == Fused::NONE {
        return Err(unsupported("an LSTM without an activation"));
    }
    let is_hybrid = !b.dtype(node.input(pass.weights + OUTPUT)?).is_float();
    if is_hybrid && cell.gates.iter().any(|gate| node.input(gate.recurrent).is_ok_and(|it| b.rank(it) == 1)) {
        return Err(unsupported("diagonal weights in a hybrid LSTM"));
    }
    let feed = |gate: &Gate| {
        let bias = if gate.norm.is_some() { b.zeros(DType::F32, cells)? } else { floats(b, node, gate.bias, &cells)? };
        pass.feed(b, node, bias, gate.number)
    };
    let fed: Vec<_> = cell.gates.iter().map(feed).try_collect()?;
    b.recur(&pass.states, &fed, pass.is_reversed, |b, _, states, fed| {
        let last = fed.len() - 1;
        let opened =
            izip!(&cell.gates, &fed[..last]).map(|(gate, &fed)| open(b, node, gate, fed, [states[0], states[1]]));
        let opened: Vec<_> = opened.try_collect()?;
        let memory =
            b.apply([states[1], opened[0], opened[last - 2], opened[last - 1]], |[memory, input, forget, new]| {
                let input =
                    if cell.gates[0].number == INPUT { sigmoid(input) } else { memory.lift(1) - sigmoid(forget) };
                clip(sigmoid(forget) * memory + fused.formula(new) * input, cell.cell_clip)
            })?;
        let gate = open(b, node, &cell.gates[last], fed[last], [states[0], memory])?;
        let mut output = b.apply([gate, memory], |[gate, memory]| sigmoid(gate) * fused.formula(memory))?;
        if let Some(index) = cell.projection {
            let bias = if node.operand(index + 1).is_ok() {
                floats(b, node, index + 1, &outputs)?
            } else {
                b.zeros(DType::F32, outputs)?
            };
            let projected = accumulate(b, node, bias, output, index)?;
            output = b.apply([projected], |[x]| clip(x, cell.projection_clip))?;
        }
        Ok((vec![output, memory], vec![output]))
    })
}

/// A gate before its activation.
fn open(
    b: &mut GraphBuilder,
    node: &Node,
    gate: &Gate,
    fed: ValueId,
    [output, memory]: [ValueId; 2],
) -> Result<ValueId> {
    let cells = [b.shape(memory)[1]];
    let add_each = |b: &mut GraphBuilder, sum, state, index| {
        b.check_shape("a state", state, b.shape(memory))?;
        let weights = floats(b, node, index, &cells)?;
        b.apply([sum, state, weights], |[sum, state, weight]| sum + state * weight)
    };
    let is_diagonal = b.rank(node.input(gate.recurrent)?) == 1;
    let mut sum = if is_diagonal {
        add_each(b, fed, output, gate.recurrent)?
    } else {
        accumulate(b, node, fed, output, gate.recurrent)?
    };
    if let Some(index) = gate.peephole {
        sum = add_each(b, sum, memory, index)?;
    }
    let Some(index) = gate.norm else { return Ok(sum) };
    let (bias, standard) = (floats(b, node, gate.bias, &cells)?, b.standardize(sum, &[1], 1e-8)?.value);
    add_each(b, bias, standard, index)
}
