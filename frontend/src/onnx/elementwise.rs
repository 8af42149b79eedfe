//! Elementwise operators that are more than one formula.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::scalar::BinaryOp;
use tosa_aot_ir::{DType, Scalar, ensure};

use super::operands::{dtype_attribute, floats, given, scalar};
use super::quantization;
use crate::build::{Combine, Domain, Expr, GraphBuilder, Scaled, activation, math};
use crate::convert::Node;
use crate::error::{Result, refuse, unsupported};

type Parameterized = fn(Expr, [f64; 2]) -> Expr;

/// An activation function, with its parameters.
#[derive(Clone, Copy)]
pub struct Activation {
    function: Parameterized,
    parameters: [f64; 2],
}

impl Activation {
    /// `parameter` is asked for each one that the function takes, in order, by its name and with its default.
    pub fn named(name: &str, mut parameter: impl FnMut(&str, f64) -> Result<f64>) -> Result<Self> {
        let (defaults, function): (&[(&str, f64)], Parameterized) = match &*name.to_ascii_lowercase() {
            "affine" => (&[("alpha", 1.0), ("beta", 0.0)], |x, [alpha, beta]| x * alpha + beta),
            "celu" => (&[("alpha", 1.0)], |x, [alpha, _]| {
                x.lt(0).select((x / alpha).unary(tosa_aot_ir::scalar::UnaryOp::Expm1) * alpha, x)
            }),
            "clip" => (&[("min", f64::NEG_INFINITY), ("max", f64::INFINITY)], |x, [low, high]| x.clamp(low, high)),
            "elu" => (&[("alpha", 1.0)], |x, [alpha, _]| activation::elu(x, alpha)),
            "hardsigmoid" => {
                (&[("alpha", 0.2), ("beta", 0.5)], |x, [alpha, beta]| activation::hard_sigmoid(x, alpha, beta))
            }
            "hardswish" => (&[], |x, _| activation::hard_swish(x)),
            "leakyrelu" => (&[("alpha", 0.01)], |x, [alpha, _]| activation::leaky_relu(x, x.lift(alpha))),
            "parametricsoftplus" => {
                (&[("alpha", 1.0), ("beta", 1.0)], |x, [alpha, beta]| activation::softplus(x * beta) * alpha)
            }
            "quickgelu" => (&[("alpha", 1.702)], |x, [alpha, _]| x * activation::sigmoid(x * alpha)),
            "relu" => (&[], |x, _| x.max(0)),
            "scale" => (&[("scale", 1.0)], |x, [scale, _]| x * scale),
            "scaledtanh" => (&[("alpha", 1.0), ("beta", 1.0)], |x, [alpha, beta]| activation::tanh(x * beta) * alpha),
            "selu" => {
                (&[("alpha", 1.673_263_192_176_818_8), ("gamma", 1.050_701_022_148_132_3)], |x, [alpha, gamma]| {
                    activation::elu(x, alpha) * gamma
                })
            }
            "sigmoid" => (&[], |x, _| activation::sigmoid(x)),
            "softplus" => (&[], |x, _| activation::softplus(x)),
            "softsign" => (&[], |x, _| activation::softsign(x)),
            "swish" => (&[("alpha", 1.0)], |x, [alpha, _]| x * activation::sigmoid(x * alpha)),
            "tanh" => (&[], |x, _| activation::tanh(x)),
            "thresholdedrelu" => (&[("alpha", 1.0)], |x, [alpha, _]| x.gt(alpha).select(x, 0)),
            _ => return Err(unsupported(format!("the activation `{}`", name.escape_debug()))),
        };
        let mut parameters = [0.0; 2];
        for (value, &(name, default)) in parameters.iter_mut().zip(defaults) {
            *value = parameter(name, default)?;
        }
        Ok(Self { function, parameters })
    }

    /// The one that an operator of that name applies, by the node's attributes.
    pub fn of(name: &str, node: &Node) -> Result<Self> {
        if name != "Gelu" {
            return Self::named(name, |name, default| node.get_or(name, default));
        }
        let is_fast = node.choice("approximate", &[("none", false), ("tanh", true)])?;
        let function: Parameterized =
            if is_fast { |x, _| activation::fast_gelu(x) } else { |x, _| activation::gelu(x) };
        Ok(Self { function, parameters: [0.0; 2] })
    }

    pub fn apply(self, x: Expr) -> Expr {
        (self.function)(math::widen(x), self.parameters).convert(x.dtype())
    }
}

pub fn activate(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let name = node.operation.name.rsplit('.').next().unwrap_or_default();
    let activation = Activation::of(name, node)?;
    b.apply(floats(b, node)?, |[x]| activation.apply(x))
}

/// An activation of the first operand, times the second.
pub fn gated(b: &mut GraphBuilder, node: &Node, activation: &str) -> Result<ValueId> {
    let (activation, [gate, value]) = (Activation::of(activation, node)?, floats(b, node)?);
    b.check_shape("the second operand", value, b.shape(gate))?;
    b.apply([gate, value], |[gate, value]| {
        (activation.apply(math::widen(gate)) * math::widen(value)).convert(gate.dtype())
    })
}

pub fn add(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [first, second] = node.inputs()?;
    Domain::Number.check(b, &[first, second])?;
    for [sums, bias] in [[first, second], [second, first]] {
        if let Some(biased) = quantization::add_to_sums(b, sums, bias)? {
            return Ok(biased);
        }
    }
    b.apply([first, second], |[a, b]| a + b)
}

pub fn relu(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let x = node.input(0)?;
    let zero = b.number(b.dtype(x), 0.0)?;
    bound(b, x, [Some(zero), None])
}

pub fn clip(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let x = node.input(0)?;
    let mut limit = |name: &str, index: usize| match (given(b, node, index)?, node.optional(name)?) {
        (Some(value), _) => scalar(b, value).map(Some),
        (None, number) => number.map(|number| b.number(b.dtype(x), number)).transpose(),
    };
    let bounds = [limit("min", 1)?, limit("max", 2)?];
    bound(b, x, bounds)
}

fn bound(b: &mut GraphBuilder, x: ValueId, bounds: [Option<ValueId>; 2]) -> Result<ValueId> {
    Domain::Number.check(b, &[x].into_iter().chain(bounds.into_iter().flatten()).collect::<Vec<_>>())?;
    match b.as_scaled(x).filter(|scaled| scaled.is_sum && !scaled.is_bounded()) {
        Some(sums) => b.dequantize(Scaled { bounds, ..sums }),
        None => b.bound(x, bounds),
    }
}

pub fn shrink(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x], bias, lambda) = (node.inputs()?, node.get_or("bias", 0.0)?, node.get_or("lambd", 0.5)?);
    Domain::Number.check(b, &[x])?;
    b.apply([x], |[stored]| {
        let x = if stored.dtype().is_float() { math::widen(stored) } else { stored.convert(DType::F64) };
        x.lt(-lambda).select(x + bias, x.gt(lambda).select(x - bias, 0)).convert(stored.dtype())
    })
}

/// Joins any number of operands, in order.
pub fn fold(b: &mut GraphBuilder, node: &Node, combine: Combine) -> Result<ValueId> {
    let inputs = node.all_inputs()?;
    Domain::Number.check(b, &inputs)?;
    inputs[1..].iter().try_fold(inputs[0], |so_far, &next| b.apply([so_far, next], |[a, b]| combine(a, b)))
}

pub fn mean(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let sum = fold(b, node, math::add)?;
    b.apply([sum], |[sum]| sum / node.operands.len() as i64)
}

pub fn divide(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [dividend, divisor] = node.inputs()?;
    Domain::Number.check(b, &[dividend, divisor])?;
    let divisor = b.checked_divisor(divisor)?;
    b.apply([dividend, divisor], |[a, b]| a / b)
}

pub fn modulo(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([dividend, divisor], truncates) = (node.inputs()?, node.flag("fmod")?);
    Domain::Number.check(b, &[dividend, divisor])?;
    let divisor = b.checked_divisor(divisor)?;
    b.apply([dividend, divisor], |[a, b]| {
        if truncates {
            return a.binary(BinaryOp::Rem, b);
        }
        let rest = activation::floor_mod(a, b);
        if a.dtype().is_float() { rest.eq(0).select(a.lift(0).with_sign_of(b), rest) } else { rest }
    })
}

/// The result has the type of the base, whatever that of the exponent.
pub fn power(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [base, exponent] = node.inputs()?;
    Domain::Number.check(b, &[base])?;
    Domain::Number.check(b, &[exponent])?;
    let (dtype, other) = (b.dtype(base), b.dtype(exponent));
    let working = match (dtype.is_float(), other.is_float()) {
        (true, _) if dtype == other => dtype,
        (true, _) => dtype.max(other).max(DType::F32),
        (false, true) => DType::F64,
        (false, false) => DType::I64,
    };
    let (base, exponent) = (b.convert(base, working)?, b.convert(exponent, working)?);
    let result = b.power(base, exponent)?;
    b.convert(result, dtype)
}

pub fn select(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let inputs @ [condition, ..] = node.inputs::<3>()?;
    Domain::Boolean.check(b, &[condition])?;
    Domain::Any.check(b, &inputs[1..])?;
    b.apply(inputs, |[condition, a, b]| condition.select(a, b))
}

pub fn is_infinite(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (negative, positive) = (node.get_or("detect_negative", true)?, node.get_or("detect_positive", true)?);
    // No number equals NaN.
    let target = |is_wanted: bool, infinity: f64| if is_wanted { infinity } else { f64::NAN };
    b.apply(floats(b, node)?, |[x]| {
        math::widen(x).eq(target(negative, f64::NEG_INFINITY)) | math::widen(x).eq(target(positive, f64::INFINITY))
    })
}

/// A count past the width shifts every bit out.
pub fn shift(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let inputs = node.inputs()?;
    Domain::Integer.check(b, &inputs)?;
    node.get::<&str>("direction")?;
    let is_left = node.choice("direction", &[("LEFT", true), ("RIGHT", false)])?;
    b.apply(inputs, |[x, count]| {
        let is_inside = count.ge(0) & count.lt(i64::from(x.dtype().bits()));
        if is_left {
            is_inside.select(x << count, 0)
        } else {
            is_inside.select(x >> count, x.lt(0).select(x.lift(-1), 0))
        }
    })
}

pub fn bit_cast(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, to) = (node.input(0)?, target_type(node)?);
    let from = b.dtype(x);
    ensure!(from.bytes() == to.bytes() && !from.is_padded() && !to.is_padded(), "{from} and {to} differ in width");
    if from == DType::Bool || to == DType::Bool { b.convert(x, to) } else { b.apply([x], |[x]| x.bitcast(to)) }
}

fn target_type(node: &Node) -> Result<DType> {
    let Some(dtype) = dtype_attribute(node, "to")? else { refuse!("the attribute `to` is missing") };
    Ok(dtype)
}

pub fn cast(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    convert(b, node.input(0)?, target_type(node)?, node.get_or("saturate", true)?)
}

pub fn cast_like(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    convert(b, node.input(0)?, b.dtype(node.input(1)?), node.get_or("saturate", true)?)
}

/// `saturates` applies to floats of 8 bits. A float that an integer of 4 bits cannot hold wraps, as an integer would.
pub fn convert(b: &mut GraphBuilder, x: ValueId, to: DType, saturates: bool) -> Result<ValueId> {
    let from = b.dtype(x);
    match to {
        _ if from == to => Ok(x),
        DType::F8E4M3 | DType::F8E5M2 if saturates => {
            let (largest, working) = (if to == DType::F8E4M3 { 448.0 } else { 57344.0 }, from.max(DType::F32));
            b.apply([x], |[x]| x.convert(working).clamp(-largest, largest).convert(to))
        }
        _ if to.is_padded() && from.is_float() => b.apply([x], |[x]| x.convert(DType::I32).convert(to)),
        _ => b.convert(x, to),
    }
}

/// Outside training it keeps every element.
pub fn dropout(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let mut x = node.input(0)?;
    let drops = given(b, node, 1)?.is_none_or(|ratio| b.uniform(ratio).is_none_or(|ratio| ratio.to_f64() != 0.0));
    if let Some(is_training) = given(b, node, 2)?.filter(|_| drops) {
        Domain::Boolean.check(b, &[is_training])?;
        let is_inference = b.apply([is_training], |[is_training]| !is_training)?;
        x = b.require(is_inference, x, "`training_mode` is set, and only inference is compiled")?;
    }
    let kept =
        if super::operands::opset(node) < 10 { Scalar::bool(true).convert(b.dtype(x)) } else { Scalar::bool(true) };
    Ok(vec![x, b.splat(b.shape(x), kept)?])
}
