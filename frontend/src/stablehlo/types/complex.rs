//! Operations on complex tensors, each of which is a real and an imaginary tensor.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Scalar, Size, Tensor, ensure};

use super::{MOVEMENTS, PRODUCTS, Plain, convert_as, dot_axes, operand_parts, restated};
use crate::build::Domain;
use crate::build::GraphBuilder;
use crate::build::axes::extents;
use crate::build::complex::{Complex, Parts};
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::stablehlo::elementwise;
use crate::text::{Generic, Parser};
use crate::tree::{Attribute, Block, Operation, SsaName, Type};

/// The operations whose converters take and return complex tensors as their parts.
const TAKE_PARTS: &[&str] = &[
    "stablehlo.cholesky",
    "stablehlo.complex",
    "stablehlo.fft",
    "stablehlo.triangular_solve",
    "chlo.broadcast_complex",
];

pub fn convert(cx: &mut OpContext, name: &str, plain: Plain) -> Result<Vec<ValueId>> {
    let parts = match name.split_once('.').map_or(name, |(_, mnemonic)| mnemonic) {
        _ if TAKE_PARTS.contains(&name) => return plain(cx),
        _ if MOVEMENTS.contains(&name) => return by_parts(cx, plain, &[]),
        "dot" | "dot_general"
            if !cx.attributes().has("algorithm")
                && let Some(parts) = short_product(cx)? =>
        {
            parts
        }
        _ if PRODUCTS.contains(&name) => return product(cx, plain),
        "reduce" | "reduce_window" | "scatter" if let Some(block) = real_region(cx) => {
            return by_parts(cx, plain, &[block]);
        }
        // An operation with a region takes several tensors at once, and so takes the parts as two of them.
        _ if !cx.operation.regions.is_empty() => return plain(cx),
        "custom_call" if cx.get("call_target_name") == Ok("mhlo.tan") => apply(cx, |[z]| z.widened(Complex::tan))?,
        "custom_call" => return plain(cx),
        "unary_einsum" => return by_parts(cx, plain, &[]),
        "convert" if cx.operation.result_type(0)?.is_complex() && cx.operand_types().all(Type::is_complex) => {
            return by_parts(cx, plain, &[]);
        }
        "convert" | "dynamic_iota" | "get_dimension_size" | "iota" => return on_real_part(cx, plain),
        "abs" => {
            let [z] = operands(cx)?;
            return Ok(vec![cx.elementwise(z, |[re, im]| Complex::new(re, im).abs())?]);
        }
        "compare" => {
            let ([[a, b], [c, d]], comparison) = (operands(cx)?, elementwise::comparison(cx)?);
            ensure!(cx.optional("compare_type")? != Some("TOTALORDER"), "complex numbers have no total order");
            let holds =
                cx.elementwise([a, b, c, d], |[a, b, c, d]| Complex::new(a, b).compare(comparison, Complex::new(c, d)));
            return Ok(vec![holds?]);
        }
        "real" => return Ok(vec![operands::<1>(cx)?[0][0]]),
        "imag" => return Ok(vec![operands::<1>(cx)?[0][1]]),

        "bitcast_convert" => bitcast_convert(cx, plain)?,
        "constant" => {
            let [real, imaginary]: &[Tensor; 2] = cx.get("value")?;
            [cx.constant(real.clone())?, cx.constant(imaginary.clone())?]
        }
        "constant_like" => constant_like(cx)?,

        "add" => apply(cx, |[a, b]| a + b)?,
        "clamp" => apply(cx, |[low, z, high]| z.max(low).min(high))?,
        "conj" => apply(cx, |[z]| z.conj())?,
        "divide" => apply(cx, |[a, b]| a / b)?,
        "maximum" => apply(cx, |[a, b]| a.max(b))?,
        "minimum" => apply(cx, |[a, b]| a.min(b))?,
        "multiply" => apply(cx, |[a, b]| a * b)?,
        "negate" => apply(cx, |[z]| -z)?,
        "sign" => apply(cx, |[z]| z.sign())?,
        "square" => apply(cx, |[z]| z.square())?,
        "subtract" => apply(cx, |[a, b]| a - b)?,
        "atan2" => apply(cx, |[y, x]| y.widened(|y| y.atan2(x.wide())))?,
        "power" => apply(cx, |[z, exponent]| z.widened(|z| z.pow(exponent.wide())))?,
        mnemonic => match function(mnemonic) {
            Some(function) => apply(cx, |[z]| z.widened(function))?,
            None => refuse!("it does not take complex numbers"),
        },
    };
    Ok(parts.to_vec())
}

fn function(mnemonic: &str) -> Option<for<'a> fn(Complex<'a>) -> Complex<'a>> {
    Some(match mnemonic {
        "acos" => |z| z.acos(),
        "acosh" => |z| z.acosh(),
        "asin" => |z| z.asin(),
        "asinh" => |z| z.asinh(),
        "atan" => |z| z.atan(),
        "atanh" => |z| z.atanh(),
        "cbrt" => |z| z.cbrt(),
        "cosh" => |z| z.cosh(),
        "cosine" => |z| z.cos(),
        "exponential" => |z| z.exp(),
        "exponential_minus_one" => |z| z.expm1(),
        "log" => |z| z.log(),
        "log_plus_one" => |z| z.log1p(),
        "logistic" => |z| z.logistic(),
        "rsqrt" => |z| z.rsqrt(),
        "sine" => |z| z.sin(),
        "sinh" => |z| z.sinh(),
        "sqrt" => |z| z.sqrt(),
        "tan" => |z| z.tan(),
        "tanh" => |z| z.tanh(),
        _ => return None,
    })
}

/// The operands of an elementwise operation, which are all complex and of one element type.
fn operands<const N: usize>(cx: &mut OpContext) -> Result<[Parts; N]> {
    let count = cx.operation.operands.len();
    ensure!(count == N && cx.operand_types().all(Type::is_complex), "expected {N} complex operands");
    Domain::Float.check(cx, cx.operands)?;
    let [real, imaginary] = [0, 1].map(|which| {
        let operands = &cx.operands.iter().copied().skip(which).step_by(2).collect_vec();
        elementwise::aligned_operands::<N>(&mut OpContext { function: cx.function, operation: cx.operation, operands })
    });
    let (real, imaginary) = (real?, imaginary?);
    Ok(std::array::from_fn(|index| [real[index], imaginary[index]]))
}

fn apply<const N: usize>(
    cx: &mut OpContext,
    write: impl for<'t> FnOnce([Complex<'t>; N]) -> Complex<'t>,
) -> Result<Parts> {
    let operands = operands(cx)?;
    cx.complex_elementwise(operands, write)
}

/// The operation with the type of a part for each result.
fn real_form(cx: &OpContext, regions: &[Block]) -> Operation {
    restated(cx.operation, cx.operation.results.iter().map(|(_, ty)| ty.part()), regions.to_vec())
}

/// Converts an operation once for the real parts and once for the imaginary ones. Indices and the like go to both.
fn by_parts(cx: &mut OpContext, plain: Plain, regions: &[Block]) -> Result<Vec<ValueId>> {
    let (operation, operands) = (real_form(cx, regions), operand_parts(cx));
    let is_real = |parts: &Vec<ValueId>| parts.len() == 1 && cx.dtype(parts[0]).is_float();
    ensure!(!operands.iter().any(is_real), "expected complex numbers, found real ones among them");
    let [real, imaginary] = [0, 1].map(|which| {
        convert_as(cx, plain, &operation, &operands.iter().map(|parts| parts[which % parts.len()]).collect_vec())
    });
    Ok(real?.into_iter().interleave(imaginary?).collect())
}

/// An operation that ignores the imaginary part of its operand, or that gives one of zero.
fn on_real_part(cx: &mut OpContext, plain: Plain) -> Result<Vec<ValueId>> {
    let operands = operand_parts(cx).iter().map(|parts| parts[0]).collect_vec();
    let mut results = convert_as(cx, plain, &real_form(cx, &[]), &operands)?;
    if cx.operation.result_type(0)?.is_complex() {
        results.push(zeros_like(cx, results[0])?);
    }
    Ok(results)
}

fn zeros_like(cx: &mut OpContext, value: ValueId) -> Result<ValueId> {
    let ty = cx.ty(value).clone();
    cx.splat(ty.shape, Scalar::zero(ty.dtype))
}

fn product(cx: &mut OpContext, plain: Plain) -> Result<Vec<ValueId>> {
    let [left, right, others @ ..] = &operand_parts(cx)[..] else { refuse!("expected two operands") };
    if left.len() + right.len() == 2 {
        return on_real_part(cx, plain);
    }
    let operation = &real_form(cx, &[]);
    GraphBuilder::complex_product(cx.function, [left, right], |function, factors| {
        Ok(plain(&mut OpContext { function, operation, operands: &[&factors[..], &others.concat()].concat() })?[0])
    })
}

/// A product of few terms is one pass over its result, where four real products and their sums would be six.
fn short_product(cx: &mut OpContext) -> Result<Option<Parts>> {
    const MOST_TERMS: i64 = 4;
    let (&[a, b, c, d], dtype) = (cx.operands, cx.operation.result_type(0)?.part().dtype()?) else { return Ok(None) };
    let axes = dot_axes(cx, [a, c])?;
    let terms = extents(&cx.shape(a), &axes[0].contracted).iter().product::<Size>().as_fixed();
    if !matches!(terms, Some(1..=MOST_TERMS))
        || cx.dtypes(cx.operands) != [dtype; 4]
        || cx.operation.operands.len() != 2
    {
        return Ok(None);
    }
    cx.unrolled_complex_dot([[a, b], [c, d]], axes).map(Some)
}

/// The region that does to each part what an operation's does to complex numbers, if it only adds and subtracts them.
/// A sum of parts is then compiled as any real sum is.
fn real_region(cx: &OpContext) -> Option<Block> {
    let [block] = cx.regions().ok()?;
    let is_own = |name: &SsaName| {
        block.arguments.iter().chain(block.operations.iter().flat_map(|own| &own.results)).any(|(own, _)| own == name)
    };
    let is_linear = |operation: &Operation| {
        matches!(operation.mnemonic(), "add" | "subtract" | "return") && operation.operands.iter().all(is_own)
    };
    let is_short = block.arguments.len() == 2 && block.operations.len() <= 2;
    if !is_short || !block.arguments.iter().all(|(_, ty)| ty.is_complex()) || !block.operations.iter().all(is_linear) {
        return None;
    }
    let mut block = block.clone();
    for (_, ty) in block.arguments.iter_mut().chain(block.operations.iter_mut().flat_map(|own| &mut own.results)) {
        *ty = ty.part();
    }
    Some(block)
}

/// Reads the memory of one complex type as that of another.
fn bitcast_convert(cx: &mut OpContext, plain: Plain) -> Result<Parts> {
    let ([parts], result) = (operands(cx)?, cx.operation.result_type(0)?);
    ensure!(result.is_complex(), "cannot read complex numbers as a {result}");
    let dtype = result.part().dtype()?;
    if dtype == cx.dtype(parts[0]) {
        return Ok(parts);
    }
    // An `f64` is the two parts of a complex `f32`, so either way the real type's bitcast sees pairs of pairs.
    let (pairs, unranked) = (cx.join_parts(parts)?, Type::Tensor { element: dtype.into(), shape: None });
    let cast = convert_as(cx, plain, &restated(cx.operation, [unranked], Vec::new()), &[pairs])?;
    cx.split_parts(cast[0])
}

/// Its value is written `#complex.number<:f32 1.0, -2.0>`, where a part in hexadecimal is the bits of an `f64`.
fn constant_like(cx: &mut OpContext) -> Result<Parts> {
    let dtype = cx.operation.result_type(0)?.part().dtype()?;
    let number = |text: &str| match text.trim().strip_prefix("0x") {
        Some(digits) if digits.len() <= 8 => {
            Some(Scalar { dtype: DType::F32, bits: u64::from_str_radix(digits, 16).ok()? })
        }
        Some(digits) => Some(Scalar { dtype: DType::F64, bits: u64::from_str_radix(digits, 16).ok()? }),
        None => Some(Scalar::float(DType::F64, text.trim().parse().ok()?)),
    };
    let read = |text: &str| {
        let (_, numbers) = text.strip_prefix("#complex.number<")?.split_once('>')?.0.trim().split_once(' ')?;
        let (real, imaginary) = numbers.split_once(',')?;
        Some([number(real)?, number(imaginary)?])
    };
    let value = match cx.attributes().find("value") {
        Some(Attribute::Opaque(text)) => read(text),
        _ => None,
    };
    let (Some(value), [like, ..]) = (value, cx.operands) else { refuse!("expected an operand and a complex `value`") };
    let shape = cx.shape(*like);
    let [real, imaginary] = value.map(|part| cx.splat(shape.clone(), part.convert(dtype)));
    Ok([real?, imaginary?])
}

pub fn from_parts(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    ensure!(cx.operation.operands.len() == 2, "expected 2 operands, found {}", cx.operation.operands.len());
    let parts = elementwise::aligned_operands::<2>(cx)?;
    Domain::Float.check(cx, &parts)?;
    if cx.shape(parts[0]) == cx.shape(parts[1]) {
        Ok(parts.to_vec())
    } else {
        cx.elementwise_many(&parts, |parts| parts.to_vec())
    }
}

pub fn unchanged_real(cx: &mut OpContext) -> Result<ValueId> {
    let [operand] = cx.operands()?;
    Domain::Float.check(cx, &[operand])?;
    Ok(operand)
}

pub fn imaginary_part_of_real(cx: &mut OpContext) -> Result<ValueId> {
    let operand = unchanged_real(cx)?;
    zeros_like(cx, operand)
}

/// `%re, %im : tensor<2xcomplex<f32>>`, where the operands have the type of a part.
pub fn syntax(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    parser.plain(operation)?;
    for ty in &mut operation.operand_types {
        if let Some((shape, rest)) = ty.split_once("complex") {
            *ty = shape.to_owned() + &rest.replacen('<', "", 1).replacen('>', "", 1);
        }
    }
    Ok(())
}
