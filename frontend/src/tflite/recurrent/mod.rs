//! Recurrent layers: how their sequences and states are laid out, and the simplest of them.
//!
//! Each gives its outputs, and then the new contents of its states.

mod curves;
mod integer;
mod lstm;
mod svdf;

use itertools::{Itertools, izip};
pub use lstm::lstm;
pub use svdf::svdf;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::operands::Fused;
use super::products::{Weights, project};
use super::quantization::Affine;
use crate::build::{GraphBuilder, fixed};
use crate::convert::Node;
use crate::error::{Result, unsupported};

/// How much of time an operator covers.
#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    Step,
    Sequence,
    BothWays,
}

/// Where an operator has its operands. Each pair is for the forward and the backward pass.
struct Layout {
    weights: [usize; 2],
    states: [&'static [usize]; 2],
    /// A second sequence. Without weights of its own, it is the input of the backward pass.
    auxiliary: usize,
    auxiliary_weights: [usize; 2],
    is_time_major_by_default: bool,
}

/// One walk through time.
struct Pass {
    /// `[steps, batch, features]`.
    input: ValueId,
    /// With the number of its first weights.
    auxiliary: Option<(ValueId, usize)>,
    /// The numbers of operands.
    weights: usize,
    state_operands: &'static [usize],
    /// Each is `[batch, features]`.
    states: Vec<ValueId>,
    is_reversed: bool,
}

/// The last states, and a list that holds the sequence of outputs.
type Walked = (Vec<ValueId>, Vec<ValueId>);

fn layer(
    b: &mut GraphBuilder,
    node: &Node,
    span: Span,
    layout: &Layout,
    walk: impl Fn(&mut GraphBuilder, &Pass) -> Result<Walked>,
) -> Result<Vec<ValueId>> {
    let is_time_major = node.get_or("time_major", layout.is_time_major_by_default)?;
    let order = if is_time_major { [0, 1, 2] } else { [1, 0, 2] };
    let sequence = |b: &mut GraphBuilder, x| match span {
        Span::Step => b.extents::<2>("the input", x).and_then(|_| b.insert_axis(x, 0)),
        _ => b.extents::<3>("the input", x).and_then(|_| b.transpose(x, &order)),
    };
    let input = sequence(b, node.input(0)?)?;
    ensure!(b.ty(input).elements() != 0, "the input is empty");
    let batch = fixed("the batch of a recurrent layer", b.shape(input)[1])?;
    let second = if span == Span::BothWays { node.optional_input(layout.auxiliary)? } else { None };
    let second = second.map(|x| sequence(b, x)).transpose()?;
    let shape = b.shape(input);
    if second.is_some_and(|second| b.dtype(second) != b.dtype(input) || !b.may_agree(b.shape(second), &shape)) {
        return Err(unsupported("an auxiliary input that differs in type from the input"));
    }
    let second = second.map(|second| b.conform(second, &shape)).transpose()?;
    let is_weighted = has_auxiliary_weights(node, layout);
    let (mut outputs, mut states) = (Vec::new(), Vec::new());
    for way in 0..if span == Span::BothWays { 2 } else { 1 } {
        let stored: Vec<_> = layout.states[way].iter().map(|&index| node.input(index)).try_collect()?;
        let pass = Pass {
            input: second.filter(|_| way == 1 && !is_weighted).unwrap_or(input),
            auxiliary: second.filter(|_| is_weighted).map(|second| (second, layout.auxiliary_weights[way])),
            weights: layout.weights[way],
            state_operands: layout.states[way],
            states: stored.iter().map(|&state| b.reshape_inferring(state, shape![batch, -1])).try_collect()?,
            is_reversed: way == 1,
        };
        let (last, output) = walk(b, &pass)?;
        outputs.push(if span == Span::Step {
            b.remove_axes(output[0], &[0])?
        } else {
            b.transpose(output[0], &order)?
        });
        for (last, stored) in izip!(last, stored) {
            states.push(b.reshape(last, b.shape(stored))?);
        }
    }
    if node.flag("merge_outputs")? {
        outputs = vec![b.concat(&outputs, 2)?];
    }
    results(node, outputs, states)
}

/// This looks at the last weights of the forward pass, which an LSTM without an input gate has too.
fn has_auxiliary_weights(node: &Node, layout: &Layout) -> bool {
    node.operand(layout.auxiliary_weights[1] - 1).is_ok()
}

fn results(node: &Node, outputs: Vec<ValueId>, states: Vec<ValueId>) -> Result<Vec<ValueId>> {
    // Only a hybrid layer has a use for it.
    node.flag("asymmetric_inputs")?;
    ensure!(node.operation.results.len() == outputs.len() + states.len(), "expected {} results", outputs.len());
    Ok([outputs, states].concat())
}

fn check_type(b: &GraphBuilder, what: &str, value: ValueId, dtype: DType) -> Result<ValueId> {
    ensure!(b.dtype(value) == dtype, "expected {what} to be of {dtype}, found a {}", b.ty(value));
    Ok(value)
}

/// An operand of some shape as `f32`. A hybrid layer stores it in bytes.
fn floats(b: &mut GraphBuilder, node: &Node, index: usize, shape: &[Size]) -> Result<ValueId> {
    let (value, what) = (node.input(index)?, format!("operand {index}"));
    b.check_shape(&what, value, shape)?;
    if b.dtype(value) != DType::I8 {
        return check_type(b, &what, value, DType::F32);
    }
    let Weights { factor, scales } = Weights::of(b, node, index, 0, true)?;
    ensure!(scales.len() == 1, "expected one scale for {what}, found {}", scales.len());
    b.apply([factor.stored], |[x]| x.convert(DType::F32) * f64::from(scales[0]))
}

/// Adds the product of some rows and an operand to a sum, whose last axis has one place for each row of the operand.
fn accumulate(b: &mut GraphBuilder, node: &Node, sum: ValueId, rows: ValueId, index: usize) -> Result<ValueId> {
    let shape = [sum, rows].map(|value| b.shape(value).pop().unwrap_or(Size::ONE));
    b.check_shape(&format!("operand {index}"), node.input(index)?, shape)?;
    if b.dtype(node.input(index)?) != DType::F32
        && Affine::operand(node, index).ok().is_none_or(|it| it.dtype != DType::I8)
    {
        return Err(unsupported("recurrent weights that are neither `f32` nor bytes with one scale"));
    }
    let product = project(b, node, check_type(b, "the input", rows, DType::F32)?, index)?;
    b.apply([sum, product], |[sum, product]| sum + product)
}

impl Pass {
    /// What the inputs add to a gate's bias, for all steps at once.
    fn feed(&self, b: &mut GraphBuilder, node: &Node, bias: ValueId, gate: usize) -> Result<ValueId> {
        let mut inputs = [(self.input, self.weights)].into_iter().chain(self.auxiliary);
        inputs.try_fold(bias, |sum, (input, weights)| accumulate(b, node, sum, input, weights + gate))
    }
}

pub fn rnn(b: &mut GraphBuilder, node: &Node, span: Span) -> Result<Vec<ValueId>> {
    let layout = Layout {
        weights: [1, 5],
        states: [&[4], &[8]],
        auxiliary: 9,
        auxiliary_weights: [10, 11],
        is_time_major_by_default: false,
    };
    if span == Span::BothWays {
        let is_time_major = node.flag("time_major")?;
        // LiteRT's kernel feeds both passes the first input.
        if !is_time_major && node.operand(layout.auxiliary).is_ok() && !has_auxiliary_weights(node, &layout) {
            return Err(unsupported("a separate backward input whose first axis is the batch"));
        }
        // LiteRT's kernel walks the whole sequence once for each step.
        if is_time_major && !b.dtype(node.input(1)?).is_float() {
            return Err(unsupported("quantized weights in a bidirectional RNN whose first axis is time"));
        }
    }
    let fused = Fused::of(node)?;
    layer(b, node, span, &layout, |b, pass| {
        let bias = floats(b, node, pass.weights + 2, &b.shape(pass.states[0])[1..])?;
        let fed = pass.feed(b, node, bias, 0)?;
        b.recur(&pass.states, &[fed], pass.is_reversed, |b, _, states, fed| {
            let sum = accumulate(b, node, fed[0], states[0], pass.weights + 1)?;
            let next = b.apply([sum], |[x]| fused.formula(x))?;
            Ok((vec![next], vec![next]))
        })
    })
}
