//! Tensors as the comments of a test file spell them, and their comparison with what a model gave.

use itertools::Itertools;
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

/// Reads `2x2xf32 [1, 2, nan, -inf]`, or `i32 [7]` for rank 0.
pub fn parse(text: &str) -> Tensor {
    let (ty, elements) = text.split_once(' ').expect("a type, then elements");
    let mut extents = ty.split('x');
    let name = extents.next_back();
    let dtype = DType::ALL.into_iter().find(|dtype| Some(dtype.name()) == name).expect("an element type");
    let shape: Vec<i64> = extents.map(|extent| extent.parse().expect("an extent")).collect();
    let elements =
        elements.split(['[', ']', ',', ' ']).filter(|word| !word.is_empty()).map(|word| match dtype.is_float() {
            true => Scalar::float(dtype, word.parse().expect("a float")),
            false => Scalar::int(dtype, word.parse::<i128>().expect("an integer") as i64),
        });
    Tensor::from_scalars(TensorType::new(dtype, shape), elements)
}

pub fn spell(tensor: &Tensor) -> String {
    let extents = tensor.ty.shape.iter().map(|extent| format!("{extent}x")).join("");
    format!("{extents}{} [{}]", tensor.ty.dtype, tensor.scalars().format(", "))
}

/// Integers must have the same bits. A float may be off by `allowed(right)`; NaNs are equal, as are zeros.
pub fn compare(got: &Tensor, right: &Tensor, allowed: impl Fn(f64) -> f64) -> Result<(), String> {
    if got.ty != right.ty {
        return Err(format!("it is a {}, not a {}", got.ty, right.ty));
    }
    let differs = |(got, right): (Scalar, Scalar)| {
        let (a, b) = (got.to_f64(), right.to_f64());
        let is_close = a == b || (a.is_nan() && b.is_nan()) || (b.is_finite() && (a - b).abs() <= allowed(b));
        if right.dtype.is_float() { !is_close } else { got != right }
    };
    let wrong: Vec<_> = got.scalars().zip(right.scalars()).positions(differs).collect();
    let Some(&first) = wrong.first() else { return Ok(()) };
    let (got, should) = (got.get(first), right.get(first));
    Err(format!("{} of {} elements differ: element {first} is {got}, not {should}", wrong.len(), right.ty))
}
