//! Writes layers as TOSA text, with seeded weights, and lowers them.

use itertools::Itertools;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tosa_aot_frontend::Source;
use tosa_aot_ir_cpu::program::Program;
use tosa_aot_lowering_cpu::{Settings, lower};
use tosa_aot_machine::Target;

#[derive(Clone)]
pub struct Value {
    name: String,
    pub shape: Vec<i64>,
    dtype: &'static str,
}

impl Value {
    fn ty(&self) -> String {
        format!("tensor<{}x{}>", self.shape.iter().join("x"), self.dtype)
    }
}

pub struct Net {
    arguments: Vec<Value>,
    lines: Vec<String>,
    rng: StdRng,
}

impl Net {
    pub fn lower(target: Target, layers: impl FnOnce(&mut Self) -> Value) -> Program {
        Self::lower_with(target, true, layers)
    }

    pub fn lower_with(target: Target, winograd: bool, layers: impl FnOnce(&mut Self) -> Value) -> Program {
        lower_text(&Self::function("main", layers), target, winograd)
    }

    /// With leave to round the inputs of products.
    pub fn lower_rounding(target: Target, layers: impl FnOnce(&mut Self) -> Value) -> Program {
        lower_text_for(&Self::function("main", layers), &Settings::new(target, true).rounding_inputs(true))
    }

    /// A function for each of `sizes`. Those that ask for the same weights in the same order get equal ones.
    pub fn lower_each(target: Target, sizes: &[i64], layers: impl Fn(&mut Self, i64) -> Value) -> Program {
        let mut functions = sizes.iter().map(|&size| Self::function(&format!("size{size}"), |net| layers(net, size)));
        lower_text(&functions.join("\n"), target, true)
    }

    fn function(name: &str, layers: impl FnOnce(&mut Self) -> Value) -> String {
        let mut net = Self { arguments: Vec::new(), lines: Vec::new(), rng: StdRng::seed_from_u64(0) };
        let result = layers(&mut net);
        let arguments = net.arguments.iter().map(|argument| format!("{}: {}", argument.name, argument.ty())).join(", ");
        let (ty, body) = (result.ty(), net.lines.join("\n"));
        format!("func.func @{name}({arguments}) -> {ty} {{\n{body}\nreturn {} : {ty}\n}}", result.name)
    }

    pub fn argument(&mut self, shape: &[i64], dtype: &'static str) -> Value {
        let argument = Value { name: format!("%a{}", self.arguments.len()), shape: shape.into(), dtype };
        self.arguments.push(argument.clone());
        argument
    }

    pub fn op(&mut self, name: &str, inputs: &[&Value], attributes: &str, shape: &[i64], dtype: &'static str) -> Value {
        let result = Value { name: format!("%{}", self.lines.len()), shape: shape.into(), dtype };
        let (names, types) = (inputs.iter().map(|x| &x.name).join(", "), inputs.iter().map(|x| x.ty()).join(", "));
        self.lines.push(format!(
            "{} = \"tosa.{name}\"({names}) {{{attributes}}} : ({types}) -> {}",
            result.name,
            result.ty()
        ));
        result
    }

    /// An operator whose result is like its first input.
    pub fn map(&mut self, name: &str, inputs: &[&Value], attributes: &str) -> Value {
        self.op(name, inputs, attributes, &inputs[0].shape, inputs[0].dtype)
    }

    pub fn constant(&mut self, literal: &str, shape: &[i64], dtype: &'static str) -> Value {
        let ty = Value { name: String::new(), shape: shape.into(), dtype }.ty();
        self.op("const", &[], &format!("values = dense<{literal}> : {ty}"), shape, dtype)
    }

    pub fn zero(&mut self, dtype: &'static str) -> Value {
        self.constant(if dtype == "f32" { "0.0" } else { "0" }, &[1], dtype)
    }

    /// Of `f32` or `i8`.
    pub fn weights(&mut self, shape: &[i64], dtype: &'static str) -> Value {
        let element = |_| match dtype {
            "f32" => format!("{:08x}", self.rng.random_range(-1f32..1.0).to_bits().swap_bytes()),
            _ => format!("{:02x}", self.rng.random::<u8>()),
        };
        let digits: String = (0..shape.iter().product::<i64>()).map(element).collect();
        self.constant(&format!("\"0x{digits}\""), shape, dtype)
    }

    /// Of `i8`, from -8 to 7.
    pub fn nibbles(&mut self, shape: &[i64]) -> Value {
        let bytes = (0..shape.iter().product::<i64>()).map(|_| self.rng.random_range(-8i8..8)).collect_vec();
        self.constant(&format!("\"0x{:02x}\"", bytes.iter().format("")), shape, "i8")
    }

    pub fn reshape(&mut self, x: &Value, shape: &[i64]) -> Value {
        let (name, extents, rank) = (format!("%{}", self.lines.len()), shape.iter().join(", "), shape.len());
        let result = Value { name: format!("{name}_{rank}").replace('%', "%r"), shape: shape.into(), dtype: x.dtype };
        self.lines.push(format!(
            "{name} = tosa.const_shape {{values = dense<[{extents}]> : tensor<{rank}xindex>}} : () -> !tosa.shape<{rank}>
             {} = tosa.reshape {}, {name} : ({}, !tosa.shape<{rank}>) -> {}",
            result.name,
            x.name,
            x.ty(),
            result.ty()
        ));
        result
    }

    /// A matrix of `i8` from -64 to 64, but for a `pair` of neighbors along the depth.
    pub fn small_weights(&mut self, [depth, columns]: [usize; 2], pair: [i8; 2]) -> Value {
        let mut bytes = (-64..=64).cycle().take(depth * columns).collect_vec();
        [bytes[6 * columns + 5], bytes[7 * columns + 5]] = pair;
        self.constant(&format!("\"0x{:02x}\"", bytes.iter().format("")), &[1, depth as i64, columns as i64], "i8")
    }

    pub fn conv(&mut self, x: &Value, channels: i64, [down, across]: [i64; 2], stride: i64) -> Value {
        let weights = self.filter(x, &[channels, down, across, x.shape[3]]);
        self.convolve("conv2d", x, &weights, [down, across], stride, channels)
    }

    pub fn conv_with(&mut self, x: &Value, weights: &Value) -> Value {
        self.convolve("conv2d", x, weights, [weights.shape[1], weights.shape[2]], 1, weights.shape[0])
    }

    pub fn depthwise(&mut self, x: &Value) -> Value {
        let weights = self.filter(x, &[3, 3, x.shape[3], 1]);
        self.convolve("depthwise_conv2d", x, &weights, [3, 3], 1, x.shape[3])
    }

    fn filter(&mut self, x: &Value, shape: &[i64]) -> Value {
        self.weights(shape, if x.dtype == "f32" { "f32" } else { "i8" })
    }

    fn convolve(
        &mut self,
        name: &str,
        x: &Value,
        weights: &Value,
        kernel: [i64; 2],
        stride: i64,
        channels: i64,
    ) -> Value {
        let sum = sum_type(x.dtype);
        let inputs = [weights.clone(), self.zero(sum), self.zero(x.dtype), self.zero(weights.dtype)];
        let pad = kernel.iter().flat_map(|taps| [taps / 2, taps - stride - taps / 2]).join(", ");
        let attributes = format!(
            "acc_type = {sum}, dilation = array<i64: 1, 1>, pad = array<i64: {pad}>, stride = array<i64: {stride}, {stride}>"
        );
        let shape = [x.shape[0], x.shape[1] / stride, x.shape[2] / stride, channels];
        self.op(name, &[x].into_iter().chain(&inputs).collect_vec(), &attributes, &shape, sum)
    }

    pub fn matmul(&mut self, a: &Value, b: &Value) -> Value {
        let zero = self.zero(a.dtype);
        self.op("matmul", &[a, b, &zero, &zero], "", &[a.shape[0], a.shape[1], b.shape[2]], sum_type(a.dtype))
    }

    pub fn scale(&mut self, x: &Value, factor: f64) -> Value {
        let (factor, shift) =
            (self.constant(&format!("{factor:?}"), &vec![1; x.shape.len()], x.dtype), self.zero("i8"));
        self.map("mul", &[x, &factor, &shift], "")
    }

    pub fn cast(&mut self, x: &Value, dtype: &'static str) -> Value {
        self.op("cast", &[x], "", &x.shape, dtype)
    }

    pub fn relu(&mut self, x: &Value) -> Value {
        self.map("clamp", &[x], "min_val = 0.0 : f32, max_val = 6.0 : f32")
    }

    pub fn requantize(&mut self, x: &Value) -> Value {
        let (multiplier, shift) = (self.constant("1518500250", &[1], "i32"), self.constant("40", &[1], "i8"));
        let (before, after) = (self.zero("i32"), self.constant("-128", &[1], "i8"));
        let attributes = "input_unsigned = false, output_unsigned = false, per_channel = false, scale32 = true, \
                          rounding_mode = #tosa.rounding_mode<DOUBLE_ROUND>";
        self.op("rescale", &[x, &multiplier, &shift, &before, &after], attributes, &x.shape, "i8")
    }

    pub fn transpose(&mut self, x: &Value, order: &[usize]) -> Value {
        let shape = order.iter().map(|&axis| x.shape[axis]).collect_vec();
        self.op("transpose", &[x], &format!("perms = array<i32: {}>", order.iter().join(", ")), &shape, x.dtype)
    }

    pub fn concat_channels(&mut self, a: &Value, b: &Value) -> Value {
        let shape = [&a.shape[..3], &[a.shape[3] + b.shape[3]]].concat();
        self.op("concat", &[a, b], "axis = 3 : i32", &shape, a.dtype)
    }

    pub fn softmax(&mut self, x: &Value) -> Value {
        let (rows, shift) = ([x.shape[0], x.shape[1], 1], self.zero("i8"));
        let largest = self.op("reduce_max", &[x], "axis = 2 : i32", &rows, "f32");
        let shifted = self.map("sub", &[x, &largest], "");
        let powers = self.map("exp", &[&shifted], "");
        let total = self.op("reduce_sum", &[&powers], "axis = 2 : i32", &rows, "f32");
        let share = self.map("reciprocal", &[&total], "");
        self.map("mul", &[&powers, &share, &shift], "")
    }
}

pub fn lower_text(text: &str, target: Target, winograd: bool) -> Program {
    lower_text_for(text, &Settings::new(target, winograd))
}

fn lower_text_for(text: &str, settings: &Settings) -> Program {
    let graph = tosa_aot_frontend::read(&Source::from_bytes(text.as_bytes().to_vec()), &Default::default()).unwrap();
    lower(graph.clone(), settings, &mut Default::default()).unwrap()
}

fn sum_type(input: &str) -> &'static str {
    match input {
        "i8" => "i32",
        "i16" => "i48",
        _ => "f32",
    }
}
