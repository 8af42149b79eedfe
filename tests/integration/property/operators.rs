//! Operators with their result types worked out, for the families of graphs to build on.

use tosa_aot_ir::graph::{NanMode, Op, ReduceOp, Rescale, Rounding, ValueId};
use tosa_aot_ir::size::Requirements;
use tosa_aot_ir::{DType, IntoShape, Scalar, Size, Tensor, ValueType};

use super::generator::{Contents, Generator};

impl Generator {
    pub fn unary(&mut self, op: Op, x: ValueId) -> Option<ValueId> {
        self.shaped(op, &[x], self.shape(x))
    }

    pub fn broadcast_shape(&self, inputs: &[ValueId]) -> Vec<Size> {
        let common = |(a, b)| Requirements::default().broadcast(a, b).unwrap_or(a);
        let widest = |all: Vec<Size>, &id| all.into_iter().zip(self.shape(id)).map(common).collect();
        inputs.iter().fold(self.shape(inputs[0]), widest)
    }

    pub fn binary(&mut self, op: Op, a: ValueId, b: ValueId) -> Option<ValueId> {
        self.shaped(op, &[a, b], self.broadcast_shape(&[a, b]))
    }

    pub fn add(&mut self, a: ValueId, b: ValueId) -> Option<ValueId> {
        self.binary(Op::Add, a, b)
    }

    pub fn mul(&mut self, a: ValueId, b: ValueId) -> Option<ValueId> {
        self.mul_shifted(a, b, 0)
    }

    pub fn mul_shifted(&mut self, a: ValueId, b: ValueId, shift: i64) -> Option<ValueId> {
        let shift = self.scalar(DType::I8, 1, shift as f64);
        let dtype = if self.dtype(a).is_float() { self.dtype(a) } else { DType::I32 };
        self.op(Op::Mul, &[a, b, shift], dtype, self.broadcast_shape(&[a, b]))
    }

    /// `x ∘ value`
    pub fn with_scalar(&mut self, op: Op, x: ValueId, value: f64) -> Option<ValueId> {
        let value = self.scalar(self.dtype(x), self.shape(x).len(), value);
        if matches!(op, Op::Mul) { self.mul(x, value) } else { self.binary(op, x, value) }
    }

    pub fn nan_mode(&mut self) -> NanMode {
        self.pick(&[NanMode::Propagate, NanMode::Propagate, NanMode::Ignore])
    }

    pub fn clamp(&mut self, x: ValueId, low: f64, high: f64) -> Option<ValueId> {
        let [min, max] = [low, high].map(|limit| Scalar::float(DType::F64, limit).convert(self.dtype(x)));
        let nan_mode = self.nan_mode();
        self.unary(Op::Clamp { min, max, nan_mode }, x)
    }

    pub fn cast(&mut self, x: ValueId, dtype: DType) -> Option<ValueId> {
        self.op(Op::Cast, &[x], dtype, self.shape(x))
    }

    pub fn reduce(&mut self, op: ReduceOp, x: ValueId, axis: usize) -> Option<ValueId> {
        let mut shape = self.shape(x);
        shape[axis] = Size::ONE;
        self.shaped(Op::Reduce { op, axis }, &[x], &shape)
    }

    pub fn mean(&mut self, x: ValueId, axis: usize) -> Option<ValueId> {
        let sum = self.reduce(ReduceOp::Sum, x, axis)?;
        let shape = self.shape(x);
        if let Some(count) = shape[axis].as_fixed() {
            return self.with_scalar(Op::Mul, sum, 1.0 / count as f64);
        }
        let count = self.size_scalar(self.dtype(x), shape.len(), shape[axis].max(1))?;
        let share = self.unary(Op::Reciprocal, count)?;
        self.mul(sum, share)
    }

    pub fn reshape(&mut self, x: ValueId, shape: impl IntoShape) -> Option<ValueId> {
        self.shaped(Op::Reshape, &[x], shape)
    }

    pub fn transpose(&mut self, x: ValueId, permutation: &[usize]) -> Option<ValueId> {
        let shape: Vec<_> = permutation.iter().map(|&axis| self.shape(x)[axis]).collect();
        self.shaped(Op::Transpose { permutation: permutation.to_vec() }, &[x], &shape)
    }

    /// `size` elements from `start` along one axis.
    pub fn slice(&mut self, x: ValueId, axis: usize, start: impl Into<Size>, size: impl Into<Size>) -> Option<ValueId> {
        let mut shape = self.shape(x);
        let mut starts = vec![Size::ZERO; shape.len()];
        (starts[axis], shape[axis]) = (start.into(), size.into());
        self.shaped(Op::Slice { start: starts }, &[x], &shape)
    }

    pub fn concat(&mut self, parts: &[ValueId], axis: usize) -> Option<ValueId> {
        let mut shape = self.shape(parts[0]);
        shape[axis] = parts.iter().map(|&part| self.shape(part)[axis]).sum();
        self.shaped(Op::Concat { axis }, parts, &shape)
    }

    pub fn pad(&mut self, x: ValueId, padding: &[[impl Into<Size> + Copy; 2]], fill: ValueId) -> Option<ValueId> {
        let padding: Vec<[Size; 2]> = padding.iter().map(|pad| pad.map(Into::into)).collect();
        let shape: Vec<_> = self.shape(x).iter().zip(&padding).map(|(extent, pad)| extent + pad[0] + pad[1]).collect();
        self.shaped(Op::Pad { padding }, &[x, fill], &shape)
    }

    pub fn tile(&mut self, x: ValueId, multiples: impl IntoShape) -> Option<ValueId> {
        let multiples = multiples.into_shape();
        let shape: Vec<_> = self.shape(x).iter().zip(&multiples).map(|(extent, multiple)| extent * multiple).collect();
        self.shaped(Op::Tile { multiples }, &[x], &shape)
    }

    /// Of `[batch, rows, depth]` and `[batch, depth, columns]`.
    pub fn matmul(&mut self, a: ValueId, b: ValueId) -> Option<ValueId> {
        let [a_zero, b_zero] = [a, b].map(|x| self.zero_point(self.dtype(x)));
        let (left, right) = (self.shape(a), self.shape(b));
        self.op(
            Op::MatMul { may_round_input: false },
            &[a, b, a_zero, b_zero],
            sum_type(self.dtype(a)),
            [left[0], left[1], right[2]],
        )
    }

    /// Rows of `[batch, rows, channels]`, chosen at random.
    pub fn gather(&mut self, x: ValueId, rows: Size) -> Option<ValueId> {
        let shape = self.shape(x);
        let ty = Some(ValueType::new(DType::I32, [shape[0], rows])).filter(|ty| self.is_sized(ty))?;
        let indices = self.uniform(DType::I32, &ty.shape, 0.0, (self.smallest(shape[1]) - 1).max(0) as f64);
        let indices = match (self.chance(0.5), shape[1].is_fixed()) {
            (true, _) => self.constant(indices),
            (false, true) => self.argument(indices),
            (false, false) => self.argument_for_each_call(ty, |this, call, _| {
                Scalar::int(DType::I32, this.int(0..=this.values.size(call, shape[1] - 1).max(0)))
            }),
        };
        self.shaped(Op::Gather, &[x, indices], [shape[0], rows, shape[2]])
    }

    pub fn table(&mut self, x: ValueId) -> Option<ValueId> {
        let (entries, result) = if self.dtype(x) == DType::I8 { (256, DType::I8) } else { (513, DType::I32) };
        let limit = if result == DType::I8 { 127.0 } else { 16000.0 };
        let table = self.uniform(self.dtype(x), [entries], -limit - 1.0, limit);
        let table = self.parameter(table);
        self.op(Op::Table, &[x, table], result, self.shape(x))
    }

    pub fn rescale(&mut self, x: ValueId, dtype: DType) -> Option<ValueId> {
        let channels = self.shape(x).last().copied().filter(|_| self.chance(0.6)).unwrap_or(Size::ONE);
        self.rescale_channels(x, dtype, channels)
    }

    /// Scales integers to about the range of `dtype`. Some channels saturate or vanish, and some factors are extreme.
    pub fn rescale_channels(&mut self, x: ValueId, dtype: DType, channels: impl Into<Size>) -> Option<ValueId> {
        let (shape, channels, magnitude) = (self.shape(x), channels.into(), self.magnitude(x).max(128.0));
        let is_wide = self.dtype(x) != DType::I48 && self.chance(0.9);
        let (factor_type, bits) = if is_wide { (DType::I32, 31) } else { (DType::I16, 15) };
        let (highest, is_extreme) = (f64::from(bits).exp2() - 1.0, self.chance(0.3));
        let multiplier = self.filled(factor_type, [channels], |this| match is_extreme && this.chance(0.5) {
            true => this.pick(&[0.0, 1.0, highest, (highest + 1.0) / 2.0]),
            false => this.real(highest / 2.0..=highest),
        });
        let fitting = f64::from(bits) + (magnitude / (dtype.integer_range().1 as f64).min(1e6)).log2() - 1.0;
        let least = if is_wide { magnitude.log2() + 3.0 } else { 2.0 };
        let shift = self.filled(DType::I8, [channels], |this| {
            let wild = this.real(-12.0..=30.0);
            let offset = if is_extreme && this.chance(0.3) { wild } else { this.real(-1.0..=1.0) };
            (fitting + offset).clamp(least, 62.0)
        });
        let is_double = is_wide && self.chance(0.5);
        let rounding = if is_double { Rounding::Double } else { Rounding::Single };
        let input_unsigned = self.dtype(x) == DType::I8 && dtype != DType::I32 && self.chance(0.1);
        let output_unsigned = dtype == DType::I8 && self.dtype(x).bits() <= 16 && !input_unsigned && self.chance(0.1);
        let inputs = [
            x,
            self.parameter(multiplier),
            self.parameter(shift),
            self.zero_point(self.dtype(x)),
            self.zero_point(dtype),
        ];
        self.op(Op::Rescale(Rescale { rounding, input_unsigned, output_unsigned }), &inputs, dtype, &shape)
    }

    /// Weights that keep the size of float sums of `depth` terms. Some integer channels are all zero or all extreme.
    pub fn weights(&mut self, dtype: DType, shape: impl IntoShape, depth: i64) -> Contents {
        if dtype.is_float() {
            let limit = (3.0 / depth as f64).sqrt();
            return self.uniform(dtype, shape, -limit, limit);
        }
        let Contents { ty, largest } = self.data(dtype, shape);
        let mut elements: Vec<_> = largest.scalars().collect();
        for channel in elements.chunks_mut(depth as usize) {
            if self.chance(0.05) {
                let (low, high) = dtype.integer_range();
                channel.fill(Scalar::int(dtype, self.pick(&[0, low, high]) as i64));
            }
        }
        Contents { ty, largest: Tensor::from_scalars(largest.ty, elements) }
    }
}

/// The result type of a convolution or a matrix product.
pub fn sum_type(input: DType) -> DType {
    match input {
        DType::I8 => DType::I32,
        DType::I16 => DType::I48,
        DType::F8E4M3 | DType::F8E5M2 => DType::F16,
        _ => input,
    }
}
