//! Symbols, and the value that each takes in each call.
//!
//! The first call has the largest sizes and the second the smallest. The next two fall into the smaller classes of
//! size, and the others lie anywhere, often beside a multiple of a vector's length.

use itertools::Itertools;
use tosa_aot_ir::graph::{Extended, Formula, Op, SourceName, ValueId};
use tosa_aot_ir::size::Symbol;
use tosa_aot_ir::{DType, Scalar, Size, ValueType};

use super::case::FIRST_MEASURED;
use super::generator::Generator;

pub const CALLS: usize = 6;

pub fn extended(op: Extended) -> Op {
    Op::Extended(SourceName::new("test.extended"), op)
}

impl Generator {
    /// `most`, unless sizes vary. Then it is mostly a size that no call takes past `most`.
    pub fn extent(&mut self, most: i64) -> Size {
        if !self.varies() || self.chance(0.25) {
            return most.into();
        }
        let is_near = |&size: &Size| (most / 2..=most).contains(&self.greatest(size));
        let earlier = self.symbols.iter().copied().filter(is_near).collect_vec();
        if !earlier.is_empty() && self.chance(0.3) {
            return self.pick(&earlier);
        }
        let step = self.pick(&[1, 1, 1, 1, 2, 4]);
        self.extent_in_steps(most, if step <= most { step } else { 1 })
    }

    /// The same, but less often.
    pub fn rare_extent(&mut self, most: i64) -> Size {
        if self.varies() && self.chance(0.4) { self.extent(most) } else { most.into() }
    }

    /// A symbol that each call makes a multiple of `step`, though its range does not say so.
    pub fn extent_in_steps(&mut self, most: i64, step: i64) -> Size {
        let most = most / step;
        let least = self.pick(&[0, 1, 1, 1, 1, 2, 3, most / 2]).min(most);
        let values = self.calls().map(|call| step * self.choose_size(call, least, most)).collect();
        self.symbol(values)
    }

    fn choose_size(&mut self, call: usize, least: i64, most: i64) -> i64 {
        let size = match call {
            0 => most,
            1 => least,
            2 | 3 if most <= 4 => 1,
            2 => self.int(1..=(most / 8).max(most.min(16))),
            3 => self.int(most / 8..=most / 2),
            _ if most >= 8 && self.chance(0.5) => {
                let unit = self.pick(&[4, 8, 16]);
                unit * self.int(1..=(most / unit).max(1)) + self.int(-1..=1)
            }
            _ => self.int(least..=most),
        };
        size.clamp(least, most)
    }

    /// Another symbol that each call makes equal to `size`.
    pub fn alias(&mut self, size: Size) -> Size {
        self.symbol(self.calls().map(|call| self.values.size(call, size)).collect())
    }

    /// A symbol that each call makes at most `size`.
    pub fn share_of(&mut self, size: Size) -> Size {
        let least = self.pick(&[0, 1, 1]);
        let values = self.calls().map(|call| {
            let whole = self.values.size(call, size);
            if self.chance(0.3) { whole } else { self.int(least.min(whole)..=whole) }
        });
        let values = values.collect();
        self.symbol(values)
    }

    /// One with a value for each call, which the caller chooses or the data do. Its range may be wider than they need.
    fn symbol(&mut self, values: Vec<i64>) -> Size {
        let (&least, &most) = values.iter().minmax().into_option().expect("a call");
        let most = self.pick(&[most, most, most, most, most, most + 1, most + 3, 2 * most + 1]);
        if self.is_nested || self.chance(0.85) {
            let size = self.declare(&values, least, most, false);
            self.symbols.push(size);
            return size;
        }
        let offset = self.pick(&[0, 3]);
        let element = |_: &mut Self, call: usize, _| Scalar::int(DType::I64, values[call] - offset);
        let given = self.argument_for_each_call(ValueType::scalar(DType::I64), element);
        let size = self.measure(given, offset, least, most);
        self.symbols.push(size);
        size
    }

    /// A symbol for the sum of an integer of rank 0 and `offset`.
    pub fn measure(&mut self, value: ValueId, offset: i64, least: i64, most: i64) -> Size {
        let formula = Formula::new(&[self.dtype(value)], |x| x[0].convert(DType::I64) + offset);
        let sum = self.op(extended(Extended::Map(formula)), &[value], DType::I64, self.shape(value)).expect("a sum");
        let values = self.values.tensors[sum].tensors.iter().map(|tensor| tensor.get(0).to_i64()).collect_vec();
        let size = self.declare(&values, least, most, true);
        if size.varies() {
            self.push(extended(Extended::Measure(size)), &[sum], Vec::new());
        }
        size
    }

    pub fn declare(&mut self, values: &[i64], least: i64, most: i64, is_measured: bool) -> Size {
        let count = self.values.symbols[0].len() as u32;
        let (number, name) = if is_measured { (FIRST_MEASURED + count, "k") } else { (count, "n") };
        self.values.symbols.iter_mut().zip(values).for_each(|(call, &value)| _ = call.insert(number, value));
        Symbol { number, name: format!("{name}{count}").into(), least, most, is_measured }.into()
    }

    /// The most that any call makes it.
    pub fn greatest(&self, size: Size) -> i64 {
        self.calls().map(|call| self.values.size(call, size)).max().expect("a call")
    }

    /// The least that any call makes it.
    pub fn smallest(&self, size: Size) -> i64 {
        -self.greatest(-size)
    }

    /// A tensor of `rank` whose one element is a size.
    pub fn size_scalar(&mut self, dtype: DType, rank: usize, size: Size) -> Option<ValueId> {
        let formula = Formula::of_size(DType::I32, size);
        let scalar = self.op(extended(Extended::Map(formula)), &[], DType::I32, [0i64; 0])?;
        let scalar = self.reshape(scalar, vec![1; rank])?;
        if dtype == DType::I32 { Some(scalar) } else { self.cast(scalar, dtype) }
    }
}
