//! Graphs of any operators and types, at ranks 0 to 6, with shared values, broadcasts, layout chains and control flow.

use itertools::Itertools;
use tosa_aot_ir::DType::{self, BF16, Bool, F8E4M3, F8E5M2, F16, F32, I8, I16, I32, I48};
use tosa_aot_ir::graph::{Op, ReduceOp, Region, ValueId};
use tosa_aot_ir::{Scalar, Size, Tensor, ValueType, shape};

use super::generator::{Contents, Generator};
use super::sized_operators::factors;
use super::windows::Window;

const EXTENTS: [i64; 20] = [1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 31, 33, 67];

pub fn graph(generator: &mut Generator) -> Vec<ValueId> {
    let dtype = generator.pick(&[F32, F32, F32, F32, F32, I32, I32, I8, I8, I8, I16, F16, BF16, F8E4M3, F8E5M2, Bool]);
    let mut mixer = Mixer::starting(generator, dtype);
    let steps = mixer.generator.int(2..=14);
    mixer.grow(steps, Mixer::step);
    mixer.results()
}

/// Mostly changes of layout, whose compositions are where fusion has to divide indices.
pub fn layouts(generator: &mut Generator) -> Vec<ValueId> {
    let dtype = generator.pick(&[F32, F32, I32, I8, I16]);
    let mut mixer = Mixer::starting(generator, dtype);
    mixer.grow(10, |mixer, x| if mixer.generator.chance(0.75) { mixer.layout(x) } else { mixer.step(x) });
    mixer.results()
}

/// A few planes that become the channels of a picture, whose lanes alternate in memory.
pub fn planes_to_pixels(generator: &mut Generator) -> Vec<ValueId> {
    let (dtype, channels) = (generator.pick(&[F32, F32, I8, I16, F16, Bool]), generator.int(2..=5));
    let [batch, height, width] = [1..=2, 1..=5, 3..=90].map(|extents| generator.int(extents));
    let [batch, height, width] = [batch, height, width].map(|most| generator.extent(most));
    let planes = generator.data(dtype, [batch, channels.into(), height, width]);
    let planes = generator.argument(planes);
    let pixels = generator.transpose(planes, &[0, 2, 3, 1]).unwrap_or(planes);
    // A convolution has them stored within a border.
    let is_convolved = dtype == F32 && generator.chance(0.5);
    vec![is_convolved.then(|| generator.convolution(pixels, Window::same(3, 1), 8)).flatten().unwrap_or(pixels)]
}

/// Gathered or padded rows that are then transposed, so that vectors run across them.
pub fn transposed_rows(generator: &mut Generator) -> Vec<ValueId> {
    let dtype = generator.pick(&[F32, F32, I32, I8]);
    let [batch, rows, outer, inner] = [1..=2, 2..=6, 2..=9, 2..=9].map(|extents| generator.int(extents));
    let [batch, rows, outer, inner] = [batch, rows, outer, inner].map(|most| generator.extent(most));
    let table = generator.data(dtype, [batch, rows, outer * inner]);
    let (table, count, fill) = (generator.argument(table), generator.int(2..=10), generator.scalar(dtype, 1, 3.0));
    let (count, padding) = (generator.extent(count), [0; 4].map(|_| [0; 2].map(|_| generator.int(0..=2))));
    let moved = match generator.chance(0.6) {
        true => generator.gather(table, count).and_then(|it| generator.reshape(it, [batch, count, outer, inner])),
        false => generator.reshape(table, [batch, rows, outer, inner]).and_then(|it| generator.pad(it, &padding, fill)),
    };
    let order = generator.pick(&[[0, 3, 1, 2], [0, 1, 3, 2], [3, 0, 2, 1], [0, 3, 2, 1]]);
    vec![moved.and_then(|moved| generator.transpose(moved, &order)).unwrap_or(table)]
}

/// Many rows of a table that overflows a tiny cache, so that their indices are read ahead.
pub fn far_rows(generator: &mut Generator) -> Vec<ValueId> {
    let [batch, rows, width, count] = [1..=2, 100..=130, 16..=70, 130..=200].map(|extents| generator.int(extents));
    let (table, count) = (generator.data(I32, [batch, rows, width]), generator.extent(count));
    let table = generator.argument(table);
    let rows = generator.gather(table, count).unwrap_or(table);
    let sum = if generator.chance(0.5) { generator.reduce(ReduceOp::Sum, rows, 1) } else { None };
    vec![sum.unwrap_or(rows)]
}

/// Sums and windows whose results are read twice by one operator, at different places.
pub fn diamonds(generator: &mut Generator) -> Vec<ValueId> {
    let dtype = generator.pick(&[F32, F32, I32]);
    let mut mixer = Mixer::starting(generator, dtype);
    mixer.grow(3, |mixer, x| {
        let top = if mixer.generator.chance(0.5) { mixer.window(x) } else { mixer.reduce(x) }?;
        mixer.meet_itself(top)
    });
    mixer.results()
}

/// Windows over pictures that are cut, padded and joined, so that a border may lie where other elements once did.
pub fn cut_pictures(generator: &mut Generator) -> Vec<ValueId> {
    let (dtype, channels) = (generator.pick(&[F32, F32, I8]), generator.pick(&[1, 3, 8, 17]));
    let [height, width] = [0; 2].map(|_| generator.int(2..=12));
    let shape = [generator.rare_extent(2), generator.extent(height), generator.extent(width), channels.into()];
    let picture = generator.data(dtype, shape);
    let mut mixer = Mixer { pool: vec![generator.argument(picture)], generator };
    mixer.grow(7, |mixer, x| {
        let generator = &mut *mixer.generator;
        let (axis, same, random) = (generator.pick(&[0, 1, 1, 2, 2]), Window::same(3, 1), Window::random(generator, 2));
        let window = generator.pick(&[same, random]);
        let result = match generator.below(10) {
            0..=2 => generator.change_extent(x, axis),
            3 | 4 => mixer.concat(x, axis),
            5 if dtype == F32 => mixer.arithmetic(x),
            5 | 6 => generator.pool(x, window),
            7 => generator.depthwise(x, window, 1),
            _ => generator.convolution(x, window, channels.min(8)),
        }?;
        let generator = &mut *mixer.generator;
        let result = if generator.dtype(result) == dtype { Some(result) } else { generator.rescale(result, dtype) };
        result.filter(|&result| generator.elements(result) <= 4000)
    });
    mixer.results()
}

/// Branches and loops, between other operators.
pub fn control_flow(generator: &mut Generator) -> Vec<ValueId> {
    let dtype = generator.pick(&[I32, I32, I8]);
    let mut mixer = Mixer::starting(generator, dtype);
    mixer.grow(4, |mixer, x| if mixer.generator.chance(0.5) { mixer.control(x) } else { mixer.step(x) });
    mixer.results()
}

struct Mixer<'a> {
    generator: &'a mut Generator,
    /// The values that a new operator may read, oldest first.
    pool: Vec<ValueId>,
}

impl<'a> Mixer<'a> {
    fn starting(generator: &'a mut Generator, dtype: DType) -> Self {
        let (rank, mut room) = (generator.pick(&[0, 1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6]), 5000);
        let mut shape = vec![Size::ONE; rank];
        for extent in shape.iter_mut().rev() {
            let most = generator.pick(&EXTENTS).min(room);
            *extent = if rank > 2 { generator.rare_extent(most) } else { generator.extent(most) };
            room /= most;
        }
        let tensor = match dtype.is_float() && generator.chance(0.15) {
            true => {
                generator.filled(dtype, &shape, |this| if this.chance(0.05) { f64::NAN } else { this.real(-2.0..=2.0) })
            }
            false => generator.data(dtype, &shape),
        };
        Self { pool: vec![generator.argument(tensor)], generator }
    }

    fn grow(&mut self, steps: i64, step: impl Fn(&mut Self, ValueId) -> Option<ValueId>) {
        let wanted = self.pool.len() + steps as usize;
        for _ in 0..steps * 8 {
            let x = if self.generator.chance(0.8) {
                self.pool[self.pool.len() - 1]
            } else {
                self.generator.pick(&self.pool)
            };
            let result = (self.pool.len() < wanted).then(|| step(self, x)).flatten();
            self.pool.extend(result);
        }
    }

    /// The last value, and some others. One may be an argument, or be returned twice.
    fn results(self) -> Vec<ValueId> {
        let others = (0..self.generator.pick(&[0, 0, 1, 2])).map(|_| self.generator.pick(&self.pool));
        others.chain(self.pool.last().copied()).collect()
    }

    fn fresh(&mut self, contents: Contents) -> ValueId {
        if self.generator.chance(0.6) { self.generator.constant(contents) } else { self.generator.argument(contents) }
    }

    /// A value that broadcasts with `x`: an earlier one if there is one, or else a new one.
    fn partner(&mut self, x: ValueId, dtype: DType) -> ValueId {
        let shape = self.generator.shape(x);
        let fits = |&id: &ValueId| {
            let ty = self.generator.ty(id);
            let broadcasts = ty.shape.iter().zip(&shape).all(|(&a, &b)| a == b || a == 1 || b == 1);
            ty.dtype == dtype && ty.rank() == shape.len() && broadcasts
        };
        let earlier = self.pool.iter().copied().filter(fits).collect_vec();
        if !earlier.is_empty() && self.generator.chance(if earlier.len() > 1 { 0.6 } else { 0.2 }) {
            return self.generator.pick(&earlier);
        }
        let extent = |extent: Size| match self.generator.pick(&[extent, extent, Size::ONE]) {
            extent if extent.varies() && self.generator.chance(0.15) => self.generator.alias(extent),
            extent => extent,
        };
        let shape = shape.into_iter().map(extent).collect_vec();
        let mut contents = self.generator.data(dtype, shape);
        if self.generator.chance(0.15) {
            contents.largest = Tensor::splat(contents.ty.largest().shape, contents.largest.get(0));
        }
        self.fresh(contents)
    }

    fn step(&mut self, x: ValueId) -> Option<ValueId> {
        let dtype = self.generator.dtype(x);
        if self.generator.varies() && self.generator.chance(0.15) {
            return self.generator.beyond_tosa(x);
        }
        match self.generator.below(24) {
            0..=4 => self.layout(x),
            5 | 6 => self.convert(x),
            7 | 8 => self.reduce(x),
            9 => self.index(x),
            10 | 11 | 14 | 15 => self.window(x),
            12 if self.can_control(x) => self.control(x),
            13 if matches!(dtype, F32 | F16 | BF16 | I32) => self.choose(x),
            _ => match dtype {
                F32 | F16 | BF16 => self.float(x),
                I8 | I16 | I32 => self.integer(x),
                Bool => {
                    let (op, other) =
                        (self.generator.pick(&[Op::LogicalAnd, Op::LogicalOr, Op::LogicalXor]), self.partner(x, Bool));
                    let x = if self.generator.chance(0.3) { self.generator.unary(Op::LogicalNot, x)? } else { x };
                    self.generator.binary(op, x, other)
                }
                _ => self.convert(x),
            },
        }
    }

    /// What floats and `I32` share.
    fn arithmetic(&mut self, x: ValueId) -> Option<ValueId> {
        let (other, nan_mode) = (self.partner(x, self.generator.dtype(x)), self.generator.nan_mode());
        let (a, b) = self.generator.pick(&[(x, other), (other, x)]);
        match self.generator.pick(&[
            Op::Add,
            Op::Add,
            Op::Sub,
            Op::Mul,
            Op::Mul,
            Op::Maximum(nan_mode),
            Op::Minimum(nan_mode),
        ]) {
            Op::Mul => self.generator.mul(a, b),
            op => self.generator.binary(op, a, b),
        }
    }

    /// `x` less its mirror image, or less one of its slices.
    fn meet_itself(&mut self, x: ValueId) -> Option<ValueId> {
        let (shape, generator) = (self.generator.shape(x), &mut *self.generator);
        let axis = (!shape.is_empty()).then(|| generator.below(shape.len()))?;
        let start = generator.int(0..=(generator.smallest(shape[axis]) - 1).max(0));
        let moved = match generator.chance(0.5) {
            true => generator.unary(Op::Reverse { axis }, x)?,
            false => generator.slice(x, axis, start, 1)?,
        };
        generator.binary(Op::Sub, x, moved)
    }

    fn negate(&mut self, x: ValueId) -> Option<ValueId> {
        let [input_zero, output_zero] = [x; 2].map(|x| self.generator.zero_point(self.generator.dtype(x)));
        self.generator.shaped(Op::Negate, &[x, input_zero, output_zero], self.generator.shape(x))
    }

    fn clamp(&mut self, x: ValueId) -> Option<ValueId> {
        let magnitude = self.generator.magnitude(x);
        let [a, b] = [0; 2].map(|_| self.generator.real(-magnitude..=magnitude));
        self.generator.clamp(x, a.min(b), a.max(b))
    }

    fn float(&mut self, x: ValueId) -> Option<ValueId> {
        let generator = &mut *self.generator;
        match generator.below(12) {
            0 => self.negate(x),
            1 => self.clamp(x),
            2 | 3 => {
                let op =
                    generator.pick(&[Op::Abs, Op::Ceil, Op::Floor, Op::Erf, Op::Sigmoid, Op::Tanh, Op::Sin, Op::Cos]);
                generator.unary(op, x)
            }
            4 if generator.magnitude(x) < 3.0 => generator.unary(Op::Exp, x),
            5 | 6 => {
                let positive = generator.unary(Op::Abs, x)?;
                let positive = generator.with_scalar(Op::Add, positive, 1.0)?;
                match generator.pick(&[Op::Log, Op::Rsqrt, Op::Reciprocal, Op::Pow]) {
                    Op::Pow => {
                        let exponent = generator.pick(&[-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 1.7, 2.0, 3.0, 5.0]);
                        generator.with_scalar(Op::Pow, positive, exponent)
                    }
                    op => generator.unary(op, positive),
                }
            }
            _ => self.arithmetic(x),
        }
    }

    fn integer(&mut self, x: ValueId) -> Option<ValueId> {
        let (dtype, other) = (self.generator.dtype(x), self.partner(x, self.generator.dtype(x)));
        let generator = &mut *self.generator;
        match (generator.below(12), dtype) {
            (0, _) => self.negate(x),
            (1, _) => {
                let op = generator.pick(&[Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor]);
                generator.binary(op, x, other)
            }
            (2 | 3, _) => {
                let round = generator.chance(0.5);
                let op =
                    generator.pick(&[Op::ArithmeticRightShift { round }, Op::LogicalLeftShift, Op::LogicalRightShift]);
                let counts = generator.uniform(dtype, generator.shape(other), 0.0, f64::from(dtype.bits() - 1));
                let counts = self.fresh(counts);
                self.generator.binary(op, x, counts)
            }
            (4, I32) => {
                let op = generator.pick(&[Op::Abs, Op::Clz, Op::BitwiseNot]);
                generator.unary(op, x)
            }
            (5, I32) => {
                let odd = generator.with_scalar(Op::BitwiseOr, other, 1.0)?;
                generator.binary(Op::IntDiv, x, odd)
            }
            (6, I32) => {
                let shift = generator.int(1..=40);
                generator.mul_shifted(x, other, shift)
            }
            (_, I32) => self.arithmetic(x),
            (4..=6, _) => generator.table(x),
            (7 | 8, _) => generator.mul(x, other),
            _ => self.clamp(x),
        }
    }

    fn choose(&mut self, x: ValueId) -> Option<ValueId> {
        let other = self.partner(x, self.generator.dtype(x));
        let (op, shape) = (
            self.generator.pick(&[Op::Equal, Op::Greater, Op::GreaterEqual]),
            self.generator.broadcast_shape(&[x, other]),
        );
        let compared = self.generator.op(op, &[x, other], Bool, &shape);
        self.pool.extend(compared);
        let condition = match compared {
            Some(compared) => compared,
            None => {
                let mask = self.generator.data(Bool, &shape);
                self.fresh(mask)
            }
        };
        self.generator.op(Op::Select, &[condition, other, x], self.generator.dtype(x), &shape)
    }

    fn convert(&mut self, x: ValueId) -> Option<ValueId> {
        let generator = &mut *self.generator;
        let from = generator.dtype(x);
        if from == I48 || (from.is_integer() && generator.chance(0.5)) {
            let to = generator.pick(&[I8, I8, I16, I32]);
            return generator.rescale(x, to);
        }
        let to = generator.pick(match from {
            Bool => &[I8, I16, I32],
            F8E4M3 | F8E5M2 => &[F32, F16, BF16],
            F32 => &[I8, I16, I32, F16, BF16, F8E4M3, F8E5M2],
            F16 | BF16 => &[I8, I16, I32, F32, F32, F8E5M2],
            _ => &[Bool, I8, I16, I32, I32, F32, F32, F16, BF16],
        });
        (to != from).then(|| generator.cast(x, to))?
    }

    fn reduce(&mut self, x: ValueId) -> Option<ValueId> {
        let generator = &mut *self.generator;
        let (dtype, mut shape, nan_mode) = (generator.dtype(x), generator.shape(x), generator.nan_mode());
        let axis = (!shape.is_empty() && dtype != I48).then(|| generator.below(shape.len()))?;
        let (max, min) = (ReduceOp::Max(nan_mode), ReduceOp::Min(nan_mode));
        let op = match dtype {
            Bool => generator.pick(&[ReduceOp::All, ReduceOp::Any]),
            _ if dtype != I32 && (generator.chance(0.25) || matches!(dtype, F8E4M3 | F8E5M2)) => {
                shape.remove(axis);
                return generator.op(Op::ArgMax { axis, nan_mode }, &[x], I32, &shape);
            }
            I8 | I16 => generator.pick(&[max, min]),
            F32 if shape[axis].most() <= 4 => generator.pick(&[max, ReduceOp::Sum, ReduceOp::Product]),
            _ => generator.pick(&[max, min, ReduceOp::Sum, ReduceOp::Sum]),
        };
        generator.reduce(op, x, axis)
    }

    /// `x` with a random shape of `rank`.
    fn refactor(&mut self, x: ValueId, rank: usize) -> Option<ValueId> {
        let mut shape = vec![Size::ONE; rank];
        for factor in self.generator.shape(x).into_iter().flat_map(factors).sorted_by_key(|factor| factor.most()) {
            shape[self.generator.below(rank)] *= factor;
        }
        self.generator.reshape(x, &shape)
    }

    fn with_rank(&mut self, x: ValueId, rank: usize) -> Option<ValueId> {
        if self.generator.shape(x).len() == rank { Some(x) } else { self.refactor(x, rank) }
    }

    fn layout(&mut self, x: ValueId) -> Option<ValueId> {
        let (dtype, shape) = (self.generator.dtype(x), self.generator.shape(x));
        if dtype == I48 {
            return self.generator.unary(Op::Identity, x);
        }
        if self.generator.varies() && !shape.is_empty() && self.generator.chance(0.5) {
            return self.generator.sized_layout(x);
        }
        if shape.is_empty() || self.generator.chance(0.25) {
            let rank = self.generator.int(1..=5);
            return self.refactor(x, rank as usize);
        }
        let generator = &mut *self.generator;
        let axis = generator.below(shape.len());
        match generator.below(9) {
            0 => generator.unary(Op::Reverse { axis }, x),
            1 | 2 => {
                let least = generator.smallest(shape[axis]).max(1);
                let start = generator.int(0..=least / 2);
                let size = generator.int((least / 3).max(1)..=least - start);
                generator.slice(x, axis, start, shape[axis] - least + size)
            }
            3 => {
                let padding = shape.iter().map(|_| [0; 2].map(|_| generator.pick(&[0, 0, 0, 1, 2]))).collect_vec();
                let fill = generator.data(dtype, [1]);
                let fill = generator.parameter(fill);
                generator.pad(x, &padding, fill)
            }
            4 => {
                let multiples = shape.iter().map(|_| generator.pick(&[1, 1, 1, 2, 3])).collect_vec();
                generator.tile(x, multiples)
            }
            5 => self.concat(x, axis),
            _ => {
                let order = (0..shape.len()).sorted_by_cached_key(|_| generator.below(1000)).collect_vec();
                generator.transpose(x, &order)
            }
        }
    }

    fn concat(&mut self, x: ValueId, axis: usize) -> Option<ValueId> {
        let mut ty = self.generator.ty(x).clone();
        let fits = |&id: &ValueId| {
            let other = self.generator.ty(id);
            let agrees = |at: usize| at == axis || other.shape[at] == ty.shape[at];
            (other.dtype, other.rank()) == (ty.dtype, ty.rank()) && (0..ty.rank()).all(agrees)
        };
        let mut choices = self.pool.iter().copied().filter(fits).collect_vec();
        let most = self.generator.int(1..=5);
        ty.shape[axis] = self.generator.rare_extent(most);
        let tensor = self.generator.data(ty.dtype, &ty.shape);
        choices.push(self.fresh(tensor));
        let mut parts = (0..self.generator.int(1..=3)).map(|_| self.generator.pick(&choices)).collect_vec();
        parts.insert(self.generator.below(parts.len() + 1), x);
        self.generator.concat(&parts, axis)
    }

    fn index(&mut self, x: ValueId) -> Option<ValueId> {
        let dtype = Some(self.generator.dtype(x)).filter(|dtype| !matches!(dtype, Bool | I48))?;
        let x = self.with_rank(x, 3)?;
        let shape = self.generator.shape(x);
        let most = self.generator.greatest(shape[1]);
        let rows = self.generator.int(1..=most.min(20));
        let rows = self.generator.extent(rows);
        if self.generator.chance(0.6) {
            return self.generator.gather(x, rows);
        }
        let (rows, first) = (rows.min(shape[1]), self.generator.int(0..=most));
        let row = |position: usize, extent: i64| (first - 1 - position as i64).rem_euclid(extent);
        let (mut positions, ty) = (0.., ValueType::new(I32, [shape[0], rows]));
        let indices = self.generator.filled(I32, &ty.shape, |_| row(positions.next().unwrap_or(0), most) as f64);
        let updates = self.generator.data(dtype, [shape[0], rows, shape[2]]);
        let indices = match rows.is_fixed() && shape[1].is_fixed() {
            true => self.fresh(indices),
            false => self.generator.argument_for_each_call(ty, |generator, call, position| {
                Scalar::int(I32, row(position, generator.values.size(call, shape[1])))
            }),
        };
        let inputs = [x, indices, self.fresh(updates)];
        self.generator.shaped(Op::Scatter, &inputs, &shape)
    }

    fn window(&mut self, x: ValueId) -> Option<ValueId> {
        let dtype = Some(self.generator.dtype(x)).filter(|dtype| !matches!(dtype, Bool | I32 | I48))?;
        let (kind, channels) = (self.generator.below(9), self.generator.pick(&EXTENTS[..17]));
        let rank = [3, 3, 3, 5].get(kind).copied().unwrap_or(4);
        let x = self.with_rank(x, rank).filter(|&x| self.generator.elements(x) <= 3000)?;
        let (shape, window) = (self.generator.shape(x), Window::random(self.generator, rank - 2));
        match kind {
            0 if dtype == F32 => self.fourier(x),
            0..=2 => {
                let weights = self.generator.weights(dtype, [shape[0], shape[2], channels.into()], shape[2].most());
                let weights = self.fresh(weights);
                self.generator.matmul(x, weights)
            }
            3 | 4 => self.generator.convolution(x, window, channels.min(if rank == 5 { 4 } else { 17 })),
            5 => self.generator.depthwise(x, window, channels % 3 + 1),
            6 => self.generator.transposed_convolution(x, channels.min(6)),
            7 if !matches!(dtype, F8E4M3 | F8E5M2) => self.generator.resize(x),
            _ => self.generator.pool(x, window),
        }
    }

    fn fourier(&mut self, mut x: ValueId) -> Option<ValueId> {
        let generator = &mut *self.generator;
        for axis in 1..3 {
            x = generator.slice(
                x,
                axis,
                0,
                1 << generator.smallest(generator.shape(x)[axis]).checked_ilog2()?.min(4),
            )?;
        }
        let (mut shape, inverse) = (generator.shape(x), generator.chance(0.5));
        if generator.has_nan(x) {
            return None;
        }
        let (op, inputs) = if generator.chance(0.5) {
            shape[2] = shape[2] / 2 + 1;
            (Op::Rfft2d { local_bound: false }, vec![x])
        } else {
            (Op::Fft2d { inverse, local_bound: false }, vec![x, generator.unary(Op::Reverse { axis: 2 }, x)?])
        };
        let parts = generator.op_with_results(op, &inputs, &[0; 2].map(|_| ValueType::new(F32, &shape)))?;
        self.pool.push(parts[0]);
        Some(parts[1])
    }

    fn can_control(&self, x: ValueId) -> bool {
        !self.generator.is_nested && !self.generator.dtype(x).is_float() && self.generator.dtype(x) != I48
    }

    /// `x` with zeros from a place that `count` gives, which is measured anew in each round of a loop.
    fn blank_out(&mut self, x: ValueId, count: ValueId) -> Option<ValueId> {
        let (shape, generator) = (self.generator.shape(x), &mut *self.generator);
        let axis = (!shape.is_empty()).then(|| generator.below(shape.len()))?;
        let kept = generator.measure(count, 0, 0, 3).min(shape[axis]);
        let (part, zero) = (generator.slice(x, axis, 0, kept)?, generator.scalar(generator.dtype(x), 1, 0.0));
        let mut padding = vec![[Size::ZERO; 2]; shape.len()];
        padding[axis][1] = shape[axis] - kept;
        generator.pad(part, &padding, zero)
    }

    /// A branch or a short loop over two tensors of integers, which it may swap.
    fn control(&mut self, x: ValueId) -> Option<ValueId> {
        let ty = self.can_control(x).then(|| self.generator.ty(x).clone())?;
        let (other, count) =
            (self.generator.data(ty.dtype, &ty.shape), self.generator.uniform(I32, shape![], 0.0, 3.0));
        let mut carried = vec![self.fresh(count), x, self.fresh(other)];
        let types = carried.iter().map(|&id| self.generator.ty(id).clone()).collect_vec();
        let is_positive = |mixer: &mut Mixer, count| {
            let zero = mixer.generator.scalar(I32, 0, 0.0);
            mixer.generator.op(Op::Greater, &[count, zero], Bool, shape![])
        };
        let body = |mixer: &mut Mixer| {
            let count = mixer.pool.remove(0);
            if mixer.generator.varies() && mixer.generator.chance(0.4) {
                let blanked = mixer.blank_out(mixer.pool[0], count);
                mixer.pool.extend(blanked);
            }
            mixer.grow(4, Mixer::step);
            let fitting = mixer.pool.iter().copied().filter(|&id| *mixer.generator.ty(id) == ty).collect_vec();
            let [first, second] = [fitting[fitting.len() - 1], mixer.generator.pick(&fitting)];
            Some(vec![mixer.generator.with_scalar(Op::Sub, count, 1.0)?, first, second])
        };
        let op = if self.generator.chance(0.5) {
            let condition = self.region(&carried, |mixer| Some(vec![is_positive(mixer, mixer.pool[0])?]))?;
            Op::WhileLoop { condition, body: self.region(&carried, body)? }
        } else {
            let op =
                Op::CondIf { then_region: self.region(&carried, body)?, else_region: self.region(&carried, body)? };
            carried.insert(0, is_positive(self, carried[0])?);
            op
        };
        let results = self.generator.op_with_results(op, &carried, &types)?;
        self.pool.push(results[2]);
        Some(results[1])
    }

    fn region(&mut self, inputs: &[ValueId], build: impl Fn(&mut Mixer) -> Option<Vec<ValueId>>) -> Option<Region> {
        let generator = &mut *self.generator;
        let values = &mut generator.values.tensors;
        let arguments = inputs.iter().map(|&id| values.push(values[id].clone())).collect_vec();
        let outer = std::mem::take(&mut generator.nodes);
        generator.is_nested = true;
        let results = build(&mut Mixer { generator, pool: arguments.clone() });
        generator.is_nested = false;
        Some(Region { arguments, nodes: std::mem::replace(&mut generator.nodes, outer), results: results? })
    }
}
