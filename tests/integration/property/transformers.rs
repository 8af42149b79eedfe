//! Attention, softmax, normalization and activations, in the spellings of several exporters.

use tosa_aot_ir::DType::{Bool, F32};
use tosa_aot_ir::graph::{NanMode, Op, ReduceOp, ValueId};
use tosa_aot_ir::{Size, shape};

use super::generator::Generator;

pub fn transformer(generator: &mut Generator) -> Vec<ValueId> {
    let (heads, head) = (generator.int(1..=4), generator.pick(&[3, 8, 16, 20, 32]));
    let longest = generator.pick(&[5, 20, 40, 70]);
    let (batch, tokens) = (generator.pick(&[1, 1, 2]), generator.int(1..=longest));
    let batch = generator.extent(if generator.varies() { batch + 1 } else { batch });
    let (tokens, embeds) = (generator.extent(tokens), generator.chance(0.2));
    let tensor = generator.data(F32, shape![batch, if embeds { 50.into() } else { tokens }, heads * head]);
    let mut x = if embeds { generator.constant(tensor) } else { generator.argument(tensor) };
    if embeds {
        x = generator.gather(x, tokens).unwrap_or(x);
    }
    let mut results = Vec::new();
    for _ in 0..generator.int(1..=3) {
        let axis = generator.pick(&[2, 2, 2, 1]);
        let block = match generator.below(8) {
            0 => generator.softmax(x, axis),
            1 | 2 => generator.normalize(x, axis),
            3 | 4 => generator.feed_forward(x),
            _ => generator.attention(x, heads),
        };
        x = block.unwrap_or(x);
        results.extend(generator.chance(0.1).then_some(x));
    }
    results.push(x);
    results
}

impl Generator {
    pub fn activation(&mut self, x: ValueId) -> Option<ValueId> {
        let gate = match self.below(10) {
            0 | 1 => return Some(x),
            2..=4 => return self.clamp(x, 0.0, 6e4),
            5 => return self.clamp(x, 0.0, 6.0),
            6 => self.unary(Op::Sigmoid, x)?,
            7 => {
                let shifted = self.with_scalar(Op::Add, x, 3.0)?;
                let ramp = self.clamp(shifted, 0.0, 6.0)?;
                self.with_scalar(Op::Mul, ramp, 1.0 / 6.0)?
            }
            kind => {
                let curve = if kind == 8 { self.erf_curve(x) } else { self.tanh_curve(x) }?;
                let raised = self.with_scalar(Op::Add, curve, 1.0)?;
                self.with_scalar(Op::Mul, raised, 0.5)?
            }
        };
        self.mul(x, gate)
    }

    fn erf_curve(&mut self, x: ValueId) -> Option<ValueId> {
        let scaled = self.with_scalar(Op::Mul, x, std::f64::consts::FRAC_1_SQRT_2)?;
        self.unary(Op::Erf, scaled)
    }

    fn tanh_curve(&mut self, x: ValueId) -> Option<ValueId> {
        let square = self.mul(x, x)?;
        let small = self.with_scalar(Op::Mul, square, 0.044715)?;
        let cubic = self.mul(small, x)?;
        let sum = self.add(x, cubic)?;
        let scaled = self.with_scalar(Op::Mul, sum, std::f64::consts::FRAC_2_PI.sqrt())?;
        self.unary(Op::Tanh, scaled)
    }

    pub fn softmax(&mut self, x: ValueId, axis: usize) -> Option<ValueId> {
        let maximum = self.reduce(ReduceOp::Max(NanMode::Propagate), x, axis)?;
        let shifted = self.binary(Op::Sub, x, maximum)?;
        let powers = self.unary(Op::Exp, shifted)?;
        let total = self.reduce(ReduceOp::Sum, powers, axis)?;
        let share = self.unary(Op::Reciprocal, total)?;
        self.mul(powers, share)
    }

    /// Layer normalization, or the root mean square kind.
    fn normalize(&mut self, x: ValueId, axis: usize) -> Option<ValueId> {
        let mean = self.mean(x, axis)?;
        let centered = if self.chance(0.75) { self.binary(Op::Sub, x, mean)? } else { x };
        let squares = self.mul(centered, centered)?;
        let variance = self.mean(squares, axis)?;
        let padded = self.with_scalar(Op::Add, variance, 0.1)?;
        let factor = self.unary(Op::Rsqrt, padded)?;
        let normal = self.mul(centered, factor)?;
        let gain = self.per_feature(x);
        let scaled = self.mul(normal, gain)?;
        let offset = self.per_feature(x);
        self.add(scaled, offset)
    }

    fn per_feature(&mut self, x: ValueId) -> ValueId {
        let tensor = self.uniform(F32, shape![1, 1, self.shape(x)[2]], -1.0, 1.0);
        self.parameter(tensor)
    }

    fn linear(&mut self, x: ValueId, features: Size) -> Option<ValueId> {
        let (shape, is_transposed) = (self.shape(x), self.chance(0.5));
        let stored = if is_transposed { shape![1, features, shape[2]] } else { shape![1, shape[2], features] };
        let weights = self.weights(F32, &stored, shape[2].most());
        let weights = self.parameter(weights);
        let weights = if is_transposed { self.transpose(weights, &[0, 2, 1])? } else { weights };
        let product = if self.chance(0.5) {
            let repeated = self.tile(weights, shape![shape[0], 1, 1])?;
            self.matmul(x, repeated)?
        } else {
            let rows = self.reshape(x, shape![1, shape[0] * shape[1], shape[2]])?;
            let product = self.matmul(rows, weights)?;
            self.reshape(product, [shape[0], shape[1], features])?
        };
        let bias = self.per_feature(product);
        self.add(product, bias)
    }

    fn feed_forward(&mut self, x: ValueId) -> Option<ValueId> {
        let (features, hidden) = (self.shape(x)[2], self.int(8..=150));
        let normal = if self.chance(0.5) { self.normalize(x, 2)? } else { x };
        let wide = self.linear(normal, hidden.into())?;
        let active = self.activation(wide)?;
        let narrow = self.linear(active, features)?;
        self.add(narrow, x)
    }

    fn attention(&mut self, x: ValueId, heads: i64) -> Option<ValueId> {
        let shape = self.shape(x);
        let (batch, tokens, features, head) = (shape[0], shape[1], shape[2], shape[2] / heads);
        let joint = if self.chance(0.5) { self.linear(x, features * 3) } else { None };
        let mut project = |part: i64, order: [usize; 4]| {
            let projected = match joint {
                Some(joint) => self.slice(joint, 2, features * part, features)?,
                None => self.linear(x, features)?,
            };
            let split = self.reshape(projected, shape![batch, tokens, heads, head])?;
            let by_head = self.transpose(split, &order)?;
            let shape = self.shape(by_head);
            self.reshape(by_head, [batch * heads, shape[2], shape[3]])
        };
        let (queries, keys, values) = (project(0, [0, 2, 1, 3])?, project(1, [0, 2, 3, 1])?, project(2, [0, 2, 1, 3])?);

        let scores = self.matmul(queries, keys)?;
        let scores = self.reshape(scores, shape![batch, heads, tokens, tokens])?;
        let scores = self.with_scalar(Op::Mul, scores, (head.most() as f64).sqrt().recip())?;
        let scores = self.mask(scores)?;
        let shares = self.softmax(scores, 3)?;
        let shares = self.reshape(shares, [batch * heads, tokens, tokens])?;
        let mixed = self.matmul(shares, values)?;
        let mixed = self.reshape(mixed, shape![batch, heads, tokens, head])?;
        let by_token = self.transpose(mixed, &[0, 2, 1, 3])?;
        let merged = self.reshape(by_token, &shape)?;
        let output = self.linear(merged, features)?;
        self.add(output, x)
    }

    fn mask(&mut self, scores: ValueId) -> Option<ValueId> {
        let shape = self.shape(scores);
        let mask_shape = self.pick(&[shape![1, 1, shape[2], shape[3]], shape![shape[0], 1, 1, shape[3]]]);
        match self.below(3) {
            0 => Some(scores),
            1 => {
                let penalties = self.filled(F32, &mask_shape, |this| this.pick(&[0.0, 0.0, -15.0]));
                let penalties = self.argument(penalties);
                self.add(scores, penalties)
            }
            _ => {
                let visible = self.uniform(Bool, &mask_shape, 0.2, 1.0);
                let inputs = [self.parameter(visible), scores, self.scalar(F32, 4, -15.0)];
                self.op(Op::Select, &inputs, F32, &shape)
            }
        }
    }
}
