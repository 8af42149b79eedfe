//! `fft`, along the last one, two or three axes.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, IntoShape, Scalar, Size, ensure};

use crate::build::axes::check_numbers;
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::text::{Generic, Parser};

pub fn fft(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (kind, lengths): (&str, Vec<i64>) = (cx.get("fft_type")?, cx.get("fft_length")?);
    let (takes_real, gives_real) = match kind {
        "FFT" | "IFFT" => (false, false),
        "RFFT" => (true, false),
        "IRFFT" => (false, true),
        _ => refuse!("`{kind}` is no fft_type"),
    };
    let operands = cx.operands;
    let suits = cx.operation.operands.len() == 1 && (operands.len() == 1) == takes_real;
    ensure!(suits, "expected one {} operand", if takes_real { "real" } else { "complex" });
    let (ty, rank) = (cx.ty(operands[0]).clone(), lengths.len());
    ensure!(matches!(ty.dtype, DType::F32 | DType::F64), "expected parts of f32 or f64, found {}", ty.dtype);
    ensure!((1..=ty.rank().min(3)).contains(&rank), "a {ty} has no transform of rank {rank}");
    check_numbers("fft_length", &lengths, rank, 0)?;

    let signal = [&ty.shape[..ty.rank() - rank], &(&lengths).into_shape()].concat();
    let mut spectrum = signal.clone();
    if (takes_real || gives_real) && lengths[rank - 1] > 0 {
        spectrum[ty.rank() - 1] = Size::fixed(lengths[rank - 1] / 2 + 1);
    }
    let (from, to) = if gives_real { (spectrum, signal) } else { (signal, spectrum) };
    ensure!(cx.may_agree(&from, &ty.shape), "the lengths {lengths:?} do not suit a {ty}");
    let operands: Vec<_> = operands.iter().map(|&part| cx.conform(part, &from)).collect::<Result<_>>()?;
    if to.contains(&Size::ZERO) {
        return Ok(vec![cx.splat(to, Scalar::zero(ty.dtype))?; if gives_real { 1 } else { 2 }]);
    }
    Ok(match operands[..] {
        [re, im] if kind == "FFT" => cx.fft([re, im], rank)?.to_vec(),
        [re, im] if kind == "IFFT" => cx.inverse_fft([re, im], rank)?.to_vec(),
        [re, im] => vec![cx.inverse_real_fft([re, im], rank, lengths[rank - 1])?],
        _ => cx.real_fft(operands[0], rank)?.to_vec(),
    })
}

/// `%a, type = RFFT, length = [6]`, where the keywords may be left out.
pub fn syntax(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    parser.operands(operation)?;
    let keyword = |parser: &mut Parser, word| if parser.eat(word) { parser.expect("=") } else { Ok(()) };
    keyword(parser, "type")?;
    operation.set("fft_type", format!("{:?}", parser.word()?));
    parser.expect(",")?;
    keyword(parser, "length")?;
    operation.set("fft_length", parser.untyped_attribute()?);
    parser.attributes(operation)?;
    parser.signature(operation)
}
