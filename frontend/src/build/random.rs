//! The counter-based generators Threefry and Philox, with their words laid out as XLA lays them out.

use itertools::Itertools;
use tosa_aot_ir::DType::{self, U32, U64};
use tosa_aot_ir::graph::{self, ValueId};
use tosa_aot_ir::scalar::two_to;
use tosa_aot_ir::{IntoShape, Scalar, Size, Tensor, ValueType, shape};

use super::{Expr, GraphBuilder, special};
use crate::error::Result;

/// Random words, and the number of counters that made them.
pub struct Drawn {
    pub words: ValueId,
    pub counters: Size,
}

impl GraphBuilder<'_> {
    /// Numbers of `f32` between 0 and 1, and never either. A variable counts the draws, so that each call gives others.
    pub fn random_uniform(&mut self, shape: impl IntoShape, seed: u64) -> Result<ValueId> {
        const COUNTER: &str = "random draws";
        const BITS: i64 = 23;
        let ty = ValueType::new(U32, shape);
        graph::verify_type(&ty)?;
        self.ensure_variable(COUNTER, Tensor::splat([], Scalar::zero(U64)))?;
        let (key, counter) = (self.splat(shape![], Scalar::int(U64, seed as i64))?, self.read_variable(COUNTER)?);
        let Drawn { words, counters } = self.threefry(key, counter, &ty)?;
        let later = self.elementwise([counter], |[counter]| counter + counters)?;
        self.write_variable(COUNTER, later)?;
        self.elementwise([words], |[word]| {
            ((word >> (32 - BITS)).convert(DType::I32).convert(DType::F32) + 0.5) * two_to(-BITS)
        })
    }

    /// Numbers of `f32` with a mean of 0 and a variance of 1.
    pub fn random_normal(&mut self, shape: impl IntoShape, seed: u64) -> Result<ValueId> {
        let shares = self.random_uniform(shape, seed)?;
        self.elementwise([shares], |[share]| special::erf_inv(share * 2 - 1) * std::f64::consts::SQRT_2)
    }

    /// `count` classes for each row of logits, as `i32`. Each is the greatest once Gumbel's noise is added.
    pub fn random_classes(&mut self, logits: ValueId, count: impl Into<Size>, seed: u64) -> Result<ValueId> {
        let ([rows, classes], count) = (self.extents("the logits", logits)?, count.into());
        let inputs = [self.insert_axis(logits, 1)?, self.random_uniform([rows, count, classes], seed)?];
        let noisy = self.elementwise(inputs, |[logit, share]| logit.convert(DType::F32) - (-share.log()).log())?;
        let chosen = self.first_greatest(noisy, 2)?;
        self.reshape(chosen, [rows, count])
    }

    /// Threefry 2x32 of 20 rounds. The key and the counter are scalars of `ui64`, and `ty` is of `ui32` or `ui64`.
    pub fn threefry(&mut self, key: ValueId, counter: ValueId, ty: &ValueType) -> Result<Drawn> {
        // The two words of a counter are neighbors along the first even axis, or else the first of the longest.
        let shape = &ty.shape;
        let leading = shape.iter().map_while(|extent| extent.as_fixed()).collect_vec();
        let axis = leading.iter().position(|extent| extent % 2 == 0);
        if axis.is_none() && ty.varies() && ty.dtype == U32 {
            return self.threefry_along_any_axis(key, counter, shape);
        }
        let axis = axis.or_else(|| leading.iter().position_min_by_key(|&&extent| -extent)).filter(|_| ty.dtype == U32);
        let [outer, length, inner] = match axis {
            Some(axis) => [shape[..axis].iter().product(), shape[axis], shape[axis + 1..].iter().product()],
            None => [Size::ONE, ty.elements(), Size::ONE],
        };
        self.draw(&[key, counter], ty, [outer, length, inner], 2, |inputs, step| {
            threefry(halves(inputs[0]), halves(inputs[1] + step)).into()
        })
    }

    /// Where the sizes of a call decide the axis, each element works out both words of its counter and keeps one.
    fn threefry_along_any_axis(&mut self, key: ValueId, counter: ValueId, shape: &[Size]) -> Result<Drawn> {
        let (elements, longest) = (shape.iter().product::<Size>(), shape.iter().fold(Size::ONE, |a, &b| a.max(b)));
        let mut inputs = vec![key, counter];
        for axis in 0..shape.len() {
            inputs.push(self.coordinates(DType::I64, shape, axis)?);
        }
        let words = self.elementwise_many(&inputs, |leaves| {
            let zero = leaves[2].lift(0);
            let all_are_odd = zero.lift(elements) & 1;
            // Each flag is 0 or 1.
            let (mut step, mut is_found, mut is_second) = (zero, zero, zero);
            for (&place, extent) in leaves[2..].iter().zip(shape.iter().map(|&extent| zero.lift(extent))) {
                let suits = ((extent & 1) ^ 1) | (all_are_odd & extent.eq(longest).convert(DType::I64));
                let is_paired = suits & (is_found ^ 1);
                step = step * ((extent + is_paired) >> is_paired) + (place >> is_paired);
                (is_found, is_second) = (is_found | suits, is_second | (place & is_paired));
            }
            let [first, second] = threefry(halves(leaves[0]), halves(leaves[1] + step.convert(U64)));
            vec![is_second.eq(0).select(first, second)]
        })?;
        Ok(Drawn { words: words[0], counters: (elements + elements % 2 * (elements / longest)) / 2 })
    }

    /// Philox 4x32 of 10 rounds. The counter has 128 bits, of which the low ones come first.
    pub fn philox(&mut self, key: ValueId, [low, high]: [ValueId; 2], ty: &ValueType) -> Result<Drawn> {
        self.draw(&[key, low, high], ty, [Size::ONE, ty.elements(), Size::ONE], 4, |inputs, step| {
            let ([a, b], [c, d]) = advance([inputs[1], inputs[2]], step).map(halves).into();
            philox(halves(inputs[0]), [a, b, c, d]).into()
        })
    }

    /// `generate` makes `block` words of 32 bits from the inputs and the distance from the first counter. They become
    /// neighbors along the middle axis of three.
    fn draw(
        &mut self,
        inputs: &[ValueId],
        ty: &ValueType,
        [outer, length, inner]: [Size; 3],
        block: i64,
        generate: impl for<'a> FnOnce(&[Expr<'a>], Expr<'a>) -> Vec<Expr<'a>>,
    ) -> Result<Drawn> {
        let together = if ty.dtype == U64 { block / 2 } else { block };
        let blocks = (length + together - 1) / together;
        let counters = outer * blocks * inner;
        let steps = self.iota(&ValueType::new(DType::I32, [counters]), 0)?;
        let inputs = [inputs, &[self.reshape(steps, shape![outer, blocks, 1, inner])?]].concat();
        let words = self.elementwise_many(&inputs, |leaves| {
            let words = generate(leaves, leaves[leaves.len() - 1].convert(U64));
            if ty.dtype == U32 {
                return words;
            }
            words.into_iter().tuples().map(|(low, high)| low.convert(U64) | high.convert(U64) << 32).collect()
        })?;
        let words = self.concat(&words, 2)?;
        let words = self.reshape(words, [outer, blocks * together, inner])?;
        let words = self.slice_axis(words, 1, 0, length)?;
        Ok(Drawn { words: self.reshape(words, &ty.shape[..])?, counters })
    }
}

/// A counter of 128 bits, some steps later.
pub fn advance<'a>([low, high]: [Expr<'a>; 2], steps: Expr<'a>) -> [Expr<'a>; 2] {
    [low + steps, high + (low + steps).lt(low).convert(U64)]
}

fn halves(x: Expr) -> [Expr; 2] {
    [x.convert(U32), (x >> 32).convert(U32)]
}

fn threefry<'a>(key: [Expr<'a>; 2], counter: [Expr<'a>; 2]) -> [Expr<'a>; 2] {
    const ROTATIONS: [[i64; 4]; 2] = [[13, 15, 26, 6], [17, 29, 16, 24]];
    const PARITY: i64 = 0x1BD1_1BDA;
    let keys = [key[0], key[1], key[0] ^ key[1] ^ PARITY];
    let (mut a, mut b) = (counter[0] + keys[0], counter[1] + keys[1]);
    for group in 1..=5 {
        for rotation in ROTATIONS[(group - 1) % 2] {
            a = a + b;
            b = a ^ (b << rotation | b >> (32 - rotation));
        }
        (a, b) = (a + keys[group % 3], b + (keys[(group + 1) % 3] + group as i64));
    }
    [a, b]
}

fn philox<'a>(mut key: [Expr<'a>; 2], mut words: [Expr<'a>; 4]) -> [Expr<'a>; 4] {
    const MULTIPLIERS: [i64; 2] = [0xD251_1F53, 0xCD9E_8D57];
    const KEY_STEPS: [i64; 2] = [0x9E37_79B9, 0xBB67_AE85];
    for _ in 0..10 {
        let [first, second] = [0, 1].map(|pair| halves(words[2 * pair].convert(U64) * MULTIPLIERS[pair]));
        words = [second[1] ^ words[1] ^ key[0], second[0], first[1] ^ words[3] ^ key[1], first[0]];
        key = [0, 1].map(|half| key[half] + KEY_STEPS[half]);
    }
    words
}
