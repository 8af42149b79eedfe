//! Operators whose attributes are sizes that vary, and those beyond TOSA.

use itertools::Itertools;
use tosa_aot_ir::DType::{BF16, Bool, F16, F32, I8, I16, I32};
use tosa_aot_ir::graph::{Extended, Formula, NanMode, Op, Slices, ValueId, Window};
use tosa_aot_ir::scalar::BinaryOp;
use tosa_aot_ir::size::Requirements;
use tosa_aot_ir::{Scalar, Size, ValueType};

use super::generator::Generator;
use super::sizes::extended;

/// The interpreter checks the order of every pair.
const LONGEST_SORT: i64 = 70;

impl Generator {
    /// A change of layout. `x` has an axis.
    pub fn sized_layout(&mut self, x: ValueId) -> Option<ValueId> {
        let mut shape = self.shape(x);
        let axis = self.below(shape.len());
        match self.below(12) {
            0..=6 => self.change_extent(x, axis),
            7 => {
                let factor = Size::from(self.pick(&[2, 4]));
                let parts = self.pick(&[[shape[axis] / factor, factor], [factor, shape[axis] / factor]]);
                shape.splice(axis..=axis, parts);
                self.reshape(x, shape)
            }
            _ => self.regroup(x),
        }
    }

    /// Cuts, pads or repeats an axis, or gives its extent another name.
    pub fn change_extent(&mut self, x: ValueId, axis: usize) -> Option<ValueId> {
        let mut shape = self.shape(x);
        let extent = shape[axis];
        match self.below(7) {
            0..=2 => {
                let size = self.part_of(extent);
                let start = match self.below(4) {
                    0 => extent - size,
                    1 => self.part_of(extent - size),
                    _ => Size::ZERO,
                };
                self.slice(x, axis, start, size)
            }
            3 | 4 => {
                let (mut padding, unit) = (vec![[Size::ZERO; 2]; shape.len()], self.pick(&[2, 4, 8]));
                padding[axis] = match self.below(4) {
                    0 => [Size::ZERO, extent.ceil_div(unit) * unit - extent],
                    1 => [Size::ZERO, -extent + extent.most()],
                    _ => [self.rare_extent(3), self.extent(5)],
                };
                let fill = self.data(self.dtype(x), [1]);
                let fill = if self.chance(0.5) { self.parameter(fill) } else { self.scalar(self.dtype(x), 1, 0.0) };
                self.pad(x, &padding, fill)
            }
            5 => {
                let mut multiples = vec![Size::ONE; shape.len()];
                multiples[axis] = self.extent(if extent == 1 { 9 } else { 3 });
                self.tile(x, multiples)
            }
            _ => {
                shape[axis] = self.alias(extent);
                if self.chance(0.5) { self.reshape(x, shape) } else { self.slice(x, axis, 0, shape[axis]) }
            }
        }
    }

    /// A size that is at most `whole`.
    fn part_of(&mut self, whole: Size) -> Size {
        let most = self.greatest(whole);
        match self.below(6) {
            0 => whole - self.int(0..=self.smallest(whole).min(3)),
            1 => whole.ceil_div(2),
            2 => whole.min(self.int(most / 2..=most)),
            3 => (whole - self.int(1..=3)).max(0),
            _ => self.share_of(whole),
        }
    }

    /// Merges and splits axes, but keeps their factors in order.
    fn regroup(&mut self, x: ValueId) -> Option<ValueId> {
        let mut shape = vec![Size::ONE];
        for factor in self.shape(x).into_iter().flat_map(factors) {
            if self.chance(0.5) {
                shape.push(Size::ONE);
            }
            *shape.last_mut()? *= factor;
        }
        self.reshape(x, shape)
    }

    /// An operator beyond TOSA.
    pub fn beyond_tosa(&mut self, x: ValueId) -> Option<ValueId> {
        let (dtype, shape) = (self.dtype(x), self.shape(x));
        let is_suited = matches!(dtype, F32 | F16 | BF16 | I8 | I16 | I32) && !shape.is_empty();
        let axis = is_suited.then(|| self.below(shape.len()))?;
        match self.below(6) {
            0 => self.sort(x, axis),
            1 => self.reduce_windows(x, axis),
            2 => self.gather_slices(x, axis),
            3 => self.scatter_slices(x, axis),
            4 => {
                let (places, zero) = (self.iota(&shape, axis)?, self.scalar(dtype, shape.len(), 0.0));
                let limit = self.size_scalar(I32, shape.len(), shape[axis] / 2)?;
                let is_late = self.op(Op::GreaterEqual, &[places, limit], Bool, self.shape(places))?;
                self.op(Op::Select, &[is_late, x, zero], dtype, shape)
            }
            _ => {
                let size = self.size_scalar(dtype, shape.len(), shape[axis] % 5)?;
                self.binary(Op::Maximum(NanMode::Propagate), x, size)
            }
        }
    }

    /// The places along one axis, with extents of 1 along the others.
    fn iota(&mut self, shape: &[Size], axis: usize) -> Option<ValueId> {
        let places = self.extended(Extended::Iota { length: shape[axis] }, &[])?[0];
        self.reshape(places, (0..shape.len()).map(|own| if own == axis { shape[axis] } else { Size::ONE }))
    }

    /// The sorted elements, or where each came from.
    fn sort(&mut self, x: ValueId, axis: usize) -> Option<ValueId> {
        let (dtype, mut shape) = (self.dtype(x), self.shape(x));
        (self.greatest(shape[axis]) <= LONGEST_SORT && self.elements(x) <= 2000).then_some(())?;
        let places = self.iota(&shape, axis)?;
        shape[axis] = Size::ONE;
        let places = self.tile(places, shape)?;
        let before = Formula::new(&[dtype, dtype, I32, I32], |pairs| pairs[0].lt(pairs[1]));
        let sorted = self.extended(Extended::Sort { axis, before }, &[x, places])?;
        Some(self.pick(&sorted))
    }

    /// Sums or maxima of short windows, of the whole axis, or of all that comes before each element.
    fn reduce_windows(&mut self, mut x: ValueId, axis: usize) -> Option<ValueId> {
        let (dtype, shape) = (self.dtype(x), self.shape(x));
        let mut window = vec![Window { size: Size::ONE, stride: 1, dilation: 1 }; shape.len()];
        match self.below(3) {
            0 => window[axis].size = shape[axis],
            1 if self.elements(x) <= 2000 => {
                let (mut padding, zero) = (vec![[Size::ZERO; 2]; shape.len()], self.scalar(dtype, 1, 0.0));
                (window[axis].size, padding[axis][0]) = (shape[axis].max(1), shape[axis].max(1) - 1);
                x = self.pad(x, &padding, zero)?;
            }
            _ => {
                window[axis] = Window { size: self.rare_extent(3), stride: self.int(1..=3), dilation: self.int(1..=2) }
            }
        }
        let op = if matches!(dtype, F32 | I32) && self.chance(0.6) { BinaryOp::Add } else { BinaryOp::Max };
        let (combine, initial) = (Formula::new(&[dtype; 2], |x| x[0].binary(op, x[1])), self.scalar(dtype, 0, 0.0));
        Some(self.extended(Extended::Reduce { window, combine }, &[x, initial])?[0])
    }

    fn gather_slices(&mut self, x: ValueId, axis: usize) -> Option<ValueId> {
        let (slices, shape, starts) = self.slices(x, axis)?;
        Some(self.extended(Extended::Gather { slices, shape }, &[x, starts])?[0])
    }

    fn scatter_slices(&mut self, x: ValueId, axis: usize) -> Option<ValueId> {
        let (dtype, (slices, shape, starts)) = (self.dtype(x), self.slices(x, axis)?);
        let (updates, adds) = (self.data(dtype, shape), matches!(dtype, F32 | I32) && self.chance(0.5));
        let combine = Formula::new(&[dtype; 2], |x| if adds { x[0] + x[1] } else { x[1] });
        let (inputs, clamps) = ([x, self.argument(updates), starts], self.chance(0.5));
        Some(self.extended(Extended::Scatter { slices, clamps, combine }, &inputs)?[0])
    }

    /// Several slices along an axis, their shape, and their starts, of which some are out of range.
    fn slices(&mut self, x: ValueId, axis: usize) -> Option<(Slices, Vec<Size>, ValueId)> {
        let (mut shape, count) = (self.shape(x), self.pick(&[1, 4, 7]));
        let (rank, extent, count) = (shape.len(), shape[axis], self.extent(count));
        let mut walks = (1..=rank).map(Some).collect_vec();
        if self.chance(0.5) {
            shape[axis] = self.part_of(extent);
        } else {
            (shape[axis], walks[axis]) = (Size::ONE, None);
        }
        shape.insert(0, count);
        self.is_sized(&ValueType::new(I32, &shape)).then_some(())?;
        let ty = ValueType::new(I32, [count].into_iter().chain(vec![Size::ONE; rank]));
        let start = |this: &mut Self, call, _| Scalar::int(I32, this.int(-2..=this.values.size(call, extent) + 1));
        Some((Slices { walks, started: vec![axis] }, shape, self.argument_for_each_call(ty, start)))
    }

    pub fn extended(&mut self, op: Extended, inputs: &[ValueId]) -> Option<Vec<ValueId>> {
        let types = inputs.iter().map(|&id| self.ty(id)).collect_vec();
        let results = op.result_types(&types, &mut Requirements::default()).ok()?;
        self.op_with_results(extended(op), inputs, &results)
    }
}

/// Sizes whose product is `size`: its primes, and then its factors that vary. A sum is one factor.
pub fn factors(size: Size) -> Vec<Size> {
    let (number, varying) = match (size.constant(), size.terms()) {
        (constant, []) => (constant, Vec::new()),
        (0, [term]) if term.coefficient > 0 => (term.coefficient, term.factors.iter().map(|own| own.size()).collect()),
        _ => return vec![size],
    };
    let (mut left, mut primes) = (number, Vec::new());
    for prime in 2..=number {
        while left % prime == 0 {
            left /= prime;
            primes.push(prime.into());
        }
    }
    [primes, varying].concat()
}
