//! Each rewrite of docs/numerics.md against its bound, on seeded values that are huge, tiny, infinite and NaN.

mod halves;
mod places;
mod rewrites;
mod sums;
mod zeros;

use std::path::Path;

use itertools::Itertools;
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use tosa_aot::{Backend, Model, Options};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use crate::guarded::{self, Edge};

/// The most that one rounding changes a normal `f32`, relative to it.
const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
const LEAST_NORMAL: f64 = f32::MIN_POSITIVE as f64;
const GREATEST: f64 = f32::MAX as f64;

/// A StableHLO function under construction.
#[derive(Default)]
struct Program {
    arguments: Vec<Value>,
    lines: Vec<String>,
    results: Vec<Value>,
}

#[derive(Clone)]
struct Value {
    name: String,
    ty: TensorType,
}

impl Program {
    fn argument(&mut self, dtype: DType, shape: &[i64]) -> Value {
        self.arguments.push(Value { name: format!("%x{}", self.arguments.len()), ty: TensorType::new(dtype, shape) });
        self.arguments[self.arguments.len() - 1].clone()
    }

    /// `rest` has the operation's attributes and regions.
    fn apply(&mut self, operation: &str, operands: &[&Value], rest: &str, ty: TensorType) -> Value {
        let name = format!("%v{}", self.lines.len());
        let (names, types) = list(operands.iter().copied());
        self.lines.push(format!("{name} = \"stablehlo.{operation}\"({names}) {rest} : ({types}) -> {}", spell(&ty)));
        Value { name, ty }
    }

    fn constant(&mut self, tensor: &Tensor) -> Value {
        let value = format!("{{value = dense<\"0x{:02x}\"> : {}}}", tensor.data.iter().format(""), spell(&tensor.ty));
        self.apply("constant", &[], &value, tensor.ty.clone())
    }

    fn splat(&mut self, ty: &TensorType, number: f64) -> Value {
        self.constant(&Tensor::splat(ty.shape.clone(), Scalar::float(DType::F64, number).convert(ty.dtype)))
    }

    fn binary(&mut self, operation: &str, a: &Value, b: &Value) -> Value {
        self.apply(operation, &[a, b], "", a.ty.clone())
    }

    fn with_number(&mut self, operation: &str, a: &Value, number: f64) -> Value {
        let b = self.splat(&a.ty, number);
        self.binary(operation, a, &b)
    }

    /// Of two matrices.
    fn product(&mut self, a: &Value, b: &Value) -> Value {
        self.apply("dot", &[a, b], "", TensorType::new(a.ty.dtype, [a.ty.shape[0], b.ty.shape[1]]))
    }

    fn reduce(&mut self, operation: &str, x: &Value, initial: f64, axes: &[usize]) -> Value {
        let kept = (0..x.ty.rank()).filter(|axis| !axes.contains(axis)).map(|axis| x.ty.shape[axis]).collect_vec();
        let attributes = format!("dimensions = array<i64: {}>", axes.iter().format(", "));
        self.reduction("reduce", operation, x, initial, &attributes, kept)
    }

    fn reduce_window(&mut self, operation: &str, x: &Value, initial: f64, windows: &[Window]) -> Value {
        let attributes = format!(
            "window_dimensions = array<i64: {}>, window_strides = array<i64: {}>, \
             padding = dense<{:?}> : tensor<{}x2xi64>",
            windows.iter().map(|window| window.size).format(", "),
            windows.iter().map(|window| window.stride).format(", "),
            windows.iter().map(|window| window.padding).collect_vec(),
            windows.len()
        );
        let shape = windows.iter().zip(&x.ty.shape).map(|(window, &extent)| window.count(extent)).collect();
        self.reduction("reduce_window", operation, x, initial, &attributes, shape)
    }

    fn reduction(
        &mut self,
        kind: &str,
        operation: &str,
        x: &Value,
        initial: f64,
        attributes: &str,
        shape: Vec<i64>,
    ) -> Value {
        let initial = self.splat(&TensorType::new(x.ty.dtype, []), initial);
        let rest = format!("{} {{{attributes}}}", region(operation, x.ty.dtype));
        self.apply(kind, &[x, &initial], &rest, TensorType::new(x.ty.dtype, shape))
    }

    /// The results of each call on each backend, after the number of the call. Threads must not change them.
    fn run(&self, calls: &[Vec<Tensor>]) -> Vec<(usize, Vec<Vec<f64>>)> {
        let arguments = self.arguments.iter().map(|value| format!("{}: {}", value.name, spell(&value.ty))).join(", ");
        let ((names, types), body) = (list(self.results.iter()), self.lines.join("\n"));
        let source = format!("func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}");
        let calls = calls.iter().map(|call| &call[..]).collect_vec();
        let on_backend = |backend| {
            let mut options = Options::default();
            options.backend = backend;
            let model = Model::read(source.as_bytes(), Path::new("numerics.mlir"), &options).unwrap();
            let library = model.compile("numerics").unwrap().load().unwrap();
            let [alone, shared] = [1, 3].map(|threads| guarded::run(&library, threads, Edge::End, &calls).unwrap());
            assert!(alone == shared, "the results differ between 1 and 3 threads");
            alone.into_iter().map(|results| results.unwrap().iter().map(numbers).collect()).enumerate()
        };
        [Backend::Llvm, Backend::Cranelift].into_iter().flat_map(on_backend).collect()
    }
}

#[derive(Clone, Copy, Debug)]
struct Window {
    size: i64,
    stride: i64,
    padding: [i64; 2],
}

impl Window {
    const NONE: Self = Self::of(1);

    const fn of(size: i64) -> Self {
        Self { size, stride: 1, padding: [0, 0] }
    }

    fn count(self, extent: i64) -> i64 {
        (self.padding[0] + extent + self.padding[1] - self.size) / self.stride + 1
    }
}

fn spell(ty: &TensorType) -> String {
    format!("tensor<{}{}>", ty.shape.iter().map(|extent| format!("{extent}x")).join(""), ty.dtype)
}

/// The names and the types.
fn list<'a>(values: impl Iterator<Item = &'a Value> + Clone) -> (String, String) {
    (values.clone().map(|value| &value.name).join(", "), values.map(|value| spell(&value.ty)).join(", "))
}

fn region(operation: &str, dtype: DType) -> String {
    let ty = format!("tensor<{dtype}>");
    format!("({{ ^bb0(%a: {ty}, %b: {ty}): %c = stablehlo.{operation} %a, %b : {ty}\n stablehlo.return %c : {ty} }})")
}

fn tensor(dtype: DType, shape: &[i64], mut element: impl FnMut(usize) -> f64) -> Tensor {
    let ty = TensorType::new(dtype, shape);
    let elements = (0..ty.elements() as usize).map(|at| Scalar::float(DType::F64, element(at)).convert(dtype));
    Tensor::from_scalars(ty, elements)
}

fn numbers(tensor: &Tensor) -> Vec<f64> {
    tensor.scalars().map(Scalar::to_f64).collect()
}

/// Mostly of about `size`. A share of them lie at the ends of the floats, or beyond.
fn edgy(random: &mut StdRng, size: f64, share: f64) -> f64 {
    let sizes = [0.0, 1e-44, 1e-38, 1e-30, 1e-15, 1e15, 1e30, 1.7e38, f64::INFINITY, f64::NAN];
    let size = if random.random_bool(share) { *sizes.choose(random).unwrap() } else { size };
    f64::from((size * random.random_range(-2.0..2.0)) as f32)
}

/// With the same sign, if they are zeros.
fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}
