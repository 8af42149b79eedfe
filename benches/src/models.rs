//! The files of `models/`, with seeded weights.

use std::path::{Path, PathBuf};

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tosa_aot::{Artifact, Backend, Model, Options};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

pub const BACKENDS: [(&str, Backend); 2] = [("llvm", Backend::Llvm), ("cranelift", Backend::Cranelift)];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("models")
}

pub fn names() -> Vec<String> {
    let files = folder().read_dir().unwrap().map(|file| file.unwrap().path());
    let mut names: Vec<_> = files.map(|path| path.file_stem().unwrap().display().to_string()).collect();
    names.sort();
    names
}

/// Floats lie between -1 and 1. Integers are below 1024, so that they can index a table.
pub fn seeded(ty: &TensorType) -> Vec<u8> {
    let mut random = StdRng::seed_from_u64(0);
    let elements = (0..ty.elements()).map(|_| match ty.dtype {
        dtype if dtype.is_float() => Scalar::float(dtype, random.random_range(-1.0..1.0)),
        dtype => Scalar::int(dtype, random.random_range(0..1024)),
    });
    Tensor::from_scalars(ty.clone(), elements).data.into()
}

/// A model's text, with values for each `dense_resource<seeded>`.
pub fn text(name: &str) -> String {
    let template = std::fs::read_to_string(folder().join(name).with_extension("mlir")).unwrap();
    let mut pieces = template.split("dense_resource<seeded> : tensor<");
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (shape, element) = piece.split_once('>').unwrap().0.rsplit_once('x').unwrap();
        let dtype = DType::ALL.into_iter().find(|dtype| dtype.name() == element).unwrap();
        let shape: Vec<i64> = shape.split('x').map(|extent| extent.parse().unwrap()).collect();
        let weights = faster_hex::hex_string(&seeded(&TensorType::new(dtype, shape)));
        text += &format!("dense<\"0x{weights}\"> : tensor<{piece}");
    }
    text
}

pub fn compile(name: &str, backend: Backend) -> Artifact {
    let mut options = Options::default();
    options.backend = backend;
    Model::read(text(name).as_bytes(), Path::new(name), &options).unwrap().compile(name).unwrap()
}
