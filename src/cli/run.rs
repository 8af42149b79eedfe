//! `tosa-aot run`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use tosa_aot::{DType, Error, Output};
use tosa_aot_ir::Scalar;

use crate::Verdict;
use crate::arguments::{Subject, non_negative};
use crate::array::{self, Array};
use crate::files;
use crate::npy::{self, Role};
use crate::placement::Placement;
use crate::terminal::{self, printable};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// A .npy for each input, or one .npz or .safetensors
    #[arg(long, value_name = "FILE", num_args = 1..)]
    input: Vec<PathBuf>,
    /// Save the results: a .npy for each, or one .npz [default: print a summary]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    output: Vec<PathBuf>,
    /// Compare the results with these: a .npy for each, or one .npz or .safetensors
    #[arg(long, value_name = "FILE", num_args = 1..)]
    expect: Vec<PathBuf>,
    /// How far a float may be off, as a share of the largest expected magnitude
    #[arg(long, default_value = "5e-5", value_parser = non_negative)]
    tolerance: f64,
    /// [default: one for each CPU]
    #[arg(long, value_name = "N")]
    threads: Option<u32>,
    #[command(flatten)]
    placement: Placement,
    #[command(flatten)]
    subject: Subject,
}

pub fn main(arguments: Arguments) -> Result<Verdict, Error> {
    let read = arguments.input.iter().chain(&arguments.expect);
    let Subject { model, options, .. } = &arguments.subject;
    let saves_to_stdout = arguments.output.iter().any(|path| Output::is_stdout(path));
    let prints = arguments.output.is_empty() || !(arguments.expect.is_empty() || saves_to_stdout);
    let written = files::check_distinct(model, options, read, &arguments.output, prints)?;
    let (library, function) = arguments.subject.load(&written)?;
    let signature = &library.functions()[function];
    let inputs = npy::read(&arguments.input, &signature.inputs, Role::Input)?;
    let expected = if arguments.expect.is_empty() {
        Vec::new()
    } else {
        npy::read(&arguments.expect, &signature.outputs, Role::Expected)?
    };
    let mut context = arguments.placement.context(&library, arguments.threads.unwrap_or(0))?;
    let room = array::set_shapes(&mut context, function, signature, inputs.iter().map(|input| &input.ty))?;
    let mut outputs = Array::of_types(&room)?;
    context.invoke(
        function,
        &inputs.iter().map(Array::as_ref).collect_vec(),
        &mut outputs.iter_mut().map(Array::as_mut).collect_vec(),
    )?;
    for (output, shape) in outputs.iter_mut().zip((0..).map_while(|output| context.output_shape(function, output))) {
        output.ty.shape = shape.into();
    }

    if arguments.output.is_empty() {
        for (port, output) in signature.outputs.iter().zip(&outputs) {
            terminal::print(format!("{}: {}\n{}", printable(&port.name), output.ty, summary(output)))?;
        }
    } else {
        npy::write(&arguments.output, &signature.outputs, &outputs)?;
    }
    let mut verdict = Verdict::Passed;
    for ((port, output), expected) in signature.outputs.iter().zip(&outputs).zip(&expected) {
        if let Some(difference) = difference(output, expected, arguments.tolerance) {
            terminal::print_error(&Error::Usage(format!("{:?} is not as expected: {difference}", port.name)));
            verdict = Verdict::Failed;
        } else {
            let line =
                format!("{:?} is as expected: {}\n", port.name, agreement(output, expected, arguments.tolerance));
            if prints { terminal::print(line)? } else { terminal::remark(&line) }
        }
    }
    Ok(verdict)
}

fn summary(array: &Array) -> String {
    const SHOWN: usize = 10;
    let more = if array.scalars().nth(SHOWN).is_some() { ", ..." } else { "" };
    let mut text = format!("  [{}{more}]\n", array.scalars().take(SHOWN).map(show).join(", "));
    let numbers = array.scalars().enumerate().filter(|(_, value)| !value.to_f64().is_nan());
    let order = |(_, a): &(usize, Scalar), (_, b): &(usize, Scalar)| a.to_f64().total_cmp(&b.to_f64());
    let (least, greatest) = (numbers.clone().min_by(order), numbers.clone().min_by(|a, b| order(b, a)));
    if let (Some((least_at, least)), Some((greatest_at, greatest))) = (least, greatest) {
        let count = numbers.clone().count();
        let mean = numbers.map(|(_, value)| value.to_f64()).sum::<f64>() / count as f64;
        text += &format!(
            "  min {} at {least_at}, max {} at {greatest_at}, mean {:?}",
            show(least),
            show(greatest),
            mean as f32
        );
        match array.ty.elements() as usize - count {
            0 => text += "\n",
            nans => text += &format!(", {nans} NaN\n"),
        }
    }
    text
}

fn show(value: Scalar) -> String {
    match value.dtype {
        DType::F64 => format!("{:?}", value.to_f64()),
        dtype if dtype.is_float() => format!("{:?}", value.to_f64() as f32),
        _ => integer(value).to_string(),
    }
}

fn integer(value: Scalar) -> i128 {
    if value.dtype.is_signed() { value.to_i64().into() } else { value.bits.into() }
}

fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.map(f64::abs).filter(|magnitude| magnitude.is_finite()).fold(0.0, f64::max)
}

/// How near an output is that has no [`difference`].
fn agreement(output: &Array, expected: &Array, tolerance: f64) -> String {
    if !output.ty.dtype.is_float() {
        return "the largest error is 0".into();
    }
    let error = largest(output.scalars().zip(expected.scalars()).map(|(got, right)| got.to_f64() - right.to_f64()));
    let allowed = tolerance * largest(expected.scalars().map(Scalar::to_f64));
    format!("the largest error is {error:.3e}, and {allowed:.3e} is allowed")
}

/// Integers must be equal. Floats may be off by `tolerance` times the largest finite magnitude that is expected.
fn difference(output: &Array, expected: &Array, tolerance: f64) -> Option<String> {
    if output.ty.shape != expected.ty.shape {
        return Some(format!("its shape is {:?}, not {:?}", output.ty.shape, expected.ty.shape));
    }
    let allowed = tolerance * largest(expected.scalars().map(Scalar::to_f64));
    let agree = |got: Scalar, right: Scalar| {
        if !got.dtype.is_float() {
            return integer(got) == integer(right);
        }
        let (got, right) = (got.to_f64(), right.to_f64());
        got == right || (got.is_nan() && right.is_nan()) || (got - right).abs() <= allowed
    };
    let mut wrong =
        output.scalars().zip(expected.scalars()).enumerate().filter(|(_, (got, right))| !agree(*got, *right));
    let (at, (got, right)) = wrong.next()?;
    let (count, elements) = (1 + wrong.count(), output.ty.elements());
    let limit = if got.dtype.is_float() { format!(" by more than {allowed:.3e}") } else { String::new() };
    Some(format!("{count} of {elements} values differ{limit}; element {at} is {}, not {}", show(got), show(right)))
}
