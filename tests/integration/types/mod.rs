//! StableHLO's complex and quantized types, over more inputs than the cases in `tests/cases/stablehlo` can list.

mod complex;
mod fourier;
mod quantized;

use std::path::Path;

use tosa_aot::{Model, Options};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use crate::guarded::{self, Edge};

#[track_caller]
fn run(source: &str, arguments: &[Tensor]) -> Vec<Tensor> {
    let model = Model::read(source.as_bytes(), Path::new("model.mlir"), &Options::default()).unwrap();
    let library = model.compile("model").unwrap().load().unwrap();
    guarded::run(&library, 2, Edge::End, &[arguments]).unwrap().remove(0).unwrap()
}

fn floats(dtype: DType, shape: &[i64], values: impl IntoIterator<Item = f64>) -> Tensor {
    Tensor::from_scalars(TensorType::new(dtype, shape), values.into_iter().map(|value| Scalar::float(dtype, value)))
}

fn values(tensor: &Tensor) -> Vec<f64> {
    tensor.scalars().map(Scalar::to_f64).collect()
}
