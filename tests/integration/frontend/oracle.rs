//! Judges a call of a compiled mutant by the interpreter. Each module here has one function.

use std::collections::HashSet;

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::interpret::{Interpreter, Violation};
use tosa_aot_ir::graph::{Module, Node, Op, Region, ValueId};
use tosa_aot_ir::{DType, Port, Scalar, Tensor, TensorType};

use super::{model, read};
use crate::answers;
use crate::guarded::Outcome;

const BAD_DATA: i32 = 4;

/// Sums of numbers below this keep the ordinary tolerance.
const LARGE: f64 = 1e6;

/// Why a call is not wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    SameResults,
    BadData,
    NotCompared(&'static str),
}

pub fn judge(module: &Module, arguments: &[Tensor], outcome: &Outcome) -> Result<Verdict, String> {
    // An operator whose result is not used need not run, so its bad data may end the call or not.
    let mut live = module.clone();
    remove_dead_nodes(&mut live.functions[0].body, &mut HashSet::new());
    match (outcome, interpret(&live, arguments)) {
        (Ok(results), Ok(right)) => compare(&live, arguments, results, &right),
        (_, Err(Violation::Unpredictable(_))) => Ok(Verdict::NotCompared("unpredictable")),
        (Err(BAD_DATA), _) if interpret(module, arguments).is_err() => Ok(Verdict::BadData),
        (Err(status), _) => Err(format!("the call returned {status}")),
        (Ok(_), Err(Violation::BadData(cause))) => Err(format!("the call did not return BAD_DATA for: {cause}")),
    }
}

fn interpret(module: &Module, arguments: &[Tensor]) -> Result<Vec<Tensor>, Violation> {
    Interpreter::new(module).call(0, arguments).map_err(|failure| failure.violation)
}

fn remove_dead_nodes(region: &mut Region, used: &mut HashSet<ValueId>) {
    used.extend(&region.results);
    let mut live = Vec::new();
    for mut node in std::mem::take(&mut region.nodes).into_iter().rev() {
        if writes_a_variable(&node) || node.outputs.iter().any(|output| used.contains(output)) {
            used.extend(&node.inputs);
            node.op.regions_mut().for_each(|inner| remove_dead_nodes(inner, used));
            live.push(node);
        }
    }
    live.reverse();
    region.nodes = live;
}

fn writes_a_variable(node: &Node) -> bool {
    matches!(node.op, Op::VariableWrite(_)) || node.op.regions().flat_map(|inner| &inner.nodes).any(writes_a_variable)
}

fn compare(module: &Module, arguments: &[Tensor], results: &[Tensor], right: &[Tensor]) -> Result<Verdict, String> {
    let dtypes = module.functions[0].types.values().map(|ty| ty.dtype);
    let tolerance = match dtypes.filter(|dtype| dtype.is_float()).map(DType::bits).min() {
        Some(8) => 0.3,
        Some(16) => 0.03,
        _ => 1e-4,
    };
    let slacks = convolution_slacks(module, arguments, right);
    let is_unbounded = slacks.iter().flatten().next().is_some() && slacks.iter().flatten().all(|it| it.is_infinite());
    for ((got, right), slack) in results.iter().zip_eq(right).zip(slacks) {
        let largest = right.scalars().map(|it| it.to_f64().abs()).filter(|it| it.is_finite()).fold(1.0, f64::max);
        let allowed = tolerance * largest;
        // What lies within its slack counts as right.
        let excused = izip!(got.scalars(), right.scalars(), slack).map(|(got, right, slack)| {
            let rounding = if right.dtype.is_float() { allowed } else { 0.0 };
            if slack > 0.0 && distance(got, right) <= slack + rounding { right } else { got }
        });
        answers::compare(&Tensor::from_scalars(got.ty.clone(), excused), right, |_| allowed)?;
    }
    Ok(if is_unbounded { Verdict::NotCompared("TOSA allows any result") } else { Verdict::SameResults })
}

fn distance(a: Scalar, b: Scalar) -> f64 {
    let (a, b) = (a.to_f64(), b.to_f64());
    if a == b || (a.is_nan() && b.is_nan()) {
        0.0
    } else if a.is_finite() && b.is_finite() {
        (a - b).abs()
    } else {
        f64::INFINITY
    }
}

/// For each element of each result, how far it moves when the convolutions of large numbers err as far as TOSA allows.
fn convolution_slacks(module: &Module, arguments: &[Tensor], right: &[Tensor]) -> Vec<Vec<f64>> {
    let function = &module.functions[0];
    let mut slacks = right.iter().map(|result| vec![0.0; result.ty.elements() as usize]).collect_vec();
    for (index, node) in function.body.nodes.iter().enumerate() {
        if node.op.convolution().is_none() || !function.types[node.outputs[0]].dtype.is_float() {
            continue;
        }
        let values = values_of(module, arguments, &[&node.inputs[..3], &node.outputs].concat());
        let [input, weights, bias, output] = &values[..] else { unreachable!() };
        if !values[..3].iter().flat_map(Tensor::scalars).any(|it| it.to_f64().abs() > LARGE) {
            continue;
        }
        let bounds = error_bounds(&node.op, input, weights, bias, &output.ty);
        let mut moved = slacks.iter().map(|slack| vec![0.0; slack.len()]).collect_vec();
        for wrong in extreme_results(output, &bounds) {
            let mut changed = module.clone();
            changed.functions[0].body.nodes[index] = Node { op: Op::Const(wrong), inputs: Vec::new(), ..node.clone() };
            let Ok(results) = interpret(&changed, arguments) else { continue };
            for (moved, result, right) in izip!(&mut moved, &results, right) {
                for (moved, a, b) in izip!(moved, result.scalars(), right.scalars()) {
                    *moved = distance(a, b).max(*moved);
                }
            }
        }
        for (slack, moved) in izip!(slacks.iter_mut().flatten(), moved.iter().flatten()) {
            *slack += moved;
        }
    }
    slacks
}

/// The tensors that some values of the function's body hold.
fn values_of(module: &Module, arguments: &[Tensor], values: &[ValueId]) -> Vec<Tensor> {
    let mut module = module.clone();
    let function = &mut module.functions[0];
    let port = |&value: &ValueId| Port::new("", function.types[value].clone());
    function.signature.outputs = values.iter().map(port).collect();
    function.body.results = values.to_vec();
    interpret(&module, arguments).unwrap()
}

/// For each output channel, the error that the specification's `tosa_reference_check_dotproduct` allows without
/// `local_bound`: two roundings for each term, of the sum of |x·w| with every x the largest. It allows any where that
/// sum overflows, as it does if an infinite weight may meet the padding.
fn error_bounds(op: &Op, input: &Tensor, weights: &Tensor, bias: &Tensor, output: &TensorType) -> Vec<f64> {
    let channels = output.shape[output.rank() - 1] as usize;
    let taps = (weights.ty.elements() as usize).checked_div(channels).unwrap_or(0);
    let largest = input.scalars().map(|it| it.to_f64().abs()).fold(0.0, f64::max);
    let mut sums =
        bias.scalars().map(|it| it.to_f64().abs()).collect_vec().into_iter().cycle().take(channels).collect_vec();
    for (index, weight) in weights.scalars().enumerate() {
        let channel = if matches!(op, Op::DepthwiseConv2d(_)) { index % channels } else { index / taps };
        sums[channel] += largest * weight.to_f64().abs();
    }
    let rounding = 0.5f64.powi(output.dtype.fraction_bits() as i32 + 1);
    let bound = |sum: f64| {
        let error = 2.0 * (taps + 1) as f64 * rounding * sum;
        if Scalar::float(output.dtype, sum + error).to_f64().is_finite() { error } else { f64::INFINITY }
    };
    sums.into_iter().map(bound).collect()
}

/// The least and the greatest result within each channel's bound, and one with NaN where there is no bound.
fn extreme_results(right: &Tensor, bounds: &[f64]) -> [Tensor; 3] {
    [-1.0, 1.0, 0.0].map(|sign: f64| {
        let moved = right.scalars().zip(bounds.iter().cycle()).map(|(value, bound)| {
            let error = sign * bound;
            Scalar::float(value.dtype, if bound.is_finite() { value.to_f64() + error } else { error })
        });
        Tensor::from_scalars(right.ty.clone(), moved)
    })
}

#[test]
fn only_the_channels_with_large_weights_have_slack() {
    let module = read(model(
        "conv2d {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}",
        "1x1x1x2xf32; 2x1x1x2xf32 = [[[[1.0e9, -1.0e9]]], [[[1.0, 2.0]]]]; 1xf32 = 0.0; 1xf32 = 0.0; 1xf32 = 0.0",
        "1x1x1x2xf32",
    ));
    let (module, arguments) = (module.unwrap(), [answers::parse("1x1x1x2xf32 [1, 1]")]);
    let judged = |result: &str| judge(&module, &arguments, &Ok(vec![answers::parse(&format!("1x1x1x2xf32 {result}"))]));
    // The bound of the first is 2 * 3 * 2^-24 * 2e9, or 715.
    assert_eq!(judged("[700, 3]"), Ok(Verdict::SameResults));
    assert!(judged("[730, 3]").is_err());
    assert!(judged("[0, 3.01]").is_err());
}

#[test]
fn bad_data_must_be_reported_and_good_data_must_not() {
    let module = read(model("intdiv", "1xi32; 1xi32", "1xi32")).unwrap();
    let [zero, one] = ["1xi32 [0]", "1xi32 [1]"].map(answers::parse);
    let (bad, good) = ([one.clone(), zero.clone()], [one.clone(), one]);
    assert_eq!(judge(&module, &bad, &Err(BAD_DATA)), Ok(Verdict::BadData));
    assert!(judge(&module, &bad, &Ok(vec![zero])).is_err());
    assert!(judge(&module, &good, &Err(BAD_DATA)).is_err());
}
