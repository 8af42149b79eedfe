//! Loads and stores. Memory is words and vectors of them, so no device needs narrower types.
//!
//! A load that may leave its buffer is moved back into it, and its value is then replaced or never used. Bytes that
//! share a word with another invocation's are stored by atomics.

use indexmap::IndexMap;
use itertools::Itertools;
use rspirv::spirv::Op;
use tosa_aot_ir::linalg::{Access, ValueId};
use tosa_aot_ir::{DType, Scalar, ceil_div};
use tosa_aot_ir_gpu::Use;

use super::Emitter;
use super::points::Point;
use crate::schedule::VECTOR;
use crate::spirv::Value;

/// The word or vector that holds an element.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Granule {
    buffer: ValueId,
    words: u32,
    index: Value,
    /// If an element's place in its word is only known in the call, the bits below it.
    shift: Option<Value>,
}

/// An element on its way to memory.
pub struct Pending<'a> {
    pub access: &'a Access,
    pub point: &'a Point,
    pub displacement: Option<Value>,
    pub condition: Value,
    pub value: Value,
    pub dtype: DType,
}

/// The bits of one word that are to be stored, and a mask of them.
type Bits = Option<(Value, u32)>;

impl Emitter<'_> {
    /// A `displacement` is a word.
    pub(super) fn load(&mut self, access: &Access, point: &Point, displacement: Option<Value>, dtype: DType) -> Value {
        let (granule, byte) = self.locate(access, point, displacement);
        let loaded = self.load_granule(granule, access, point, displacement.is_some());
        let word = |emitter: &mut Self, word: i64| match granule.words {
            1 => loaded,
            _ => emitter.shader.part(loaded, (byte / 4 + word) as u32),
        };
        let bits = match dtype.bytes() {
            8 if granule.words == 2 => loaded,
            8 => {
                let halves = [0, 1].map(|half| word(self, half));
                self.shader.vector(&halves)
            }
            _ => {
                let (word, shift) = (word(self, 0), granule.shift.unwrap_or_else(|| self.shader.word(byte % 4 * 8)));
                self.shader.shift_right(word, shift)
            }
        };
        let value = self.decode(bits, dtype);
        self.fill(access, point, value, |fill| Scalar { dtype, ..fill })
    }

    /// The four bytes from a point on, which are known to be one word.
    pub(super) fn load_word(&mut self, access: &Access, point: &Point) -> Value {
        let (granule, byte) = self.locate(access, point, None);
        assert!(granule.shift.is_none() && byte % 4 == 0, "{access} is not aligned");
        let loaded = self.load_granule(granule, access, point, false);
        let word = if granule.words == 1 { loaded } else { self.shader.part(loaded, (byte / 4) as u32) };
        self.fill(access, point, word, |fill| Scalar { dtype: DType::U32, bits: fill.bits * 0x0101_0101 })
    }

    fn fill(&mut self, access: &Access, point: &Point, value: Value, typed: impl Fn(Scalar) -> Scalar) -> Value {
        let Some(fill) = access.fill else { return value };
        let (is_inside, fill) = (self.is_inside(access, point), self.constant(typed(fill)));
        self.shader.select(is_inside, value, fill)
    }

    fn is_inside(&mut self, access: &Access, point: &Point) -> Value {
        access.ends.iter().fold(self.shader.bool(true), |is_inside, end| {
            let (index, size) = (self.index(&point.linear(&end.index), 1), self.size(end.size));
            let is_before = self.shader.less(index, size);
            self.shader.both(is_inside, is_before)
        })
    }

    /// Also returns where in the granule the element starts, in bytes, unless only the call knows.
    fn locate(&mut self, access: &Access, point: &Point, displacement: Option<Value>) -> (Granule, i64) {
        let (buffer, position) = (access.value, point.linear(&access.index[0]));
        let element = self.nest.buffers[buffer].dtype.bytes() as i64;
        let is_aligned = |bytes: i64| {
            displacement.is_none() && position.terms.iter().all(|&(_, factor)| factor * element % bytes == 0)
        };
        // Whether the other points of the cell need the rest of it.
        let is_filled = |bytes: i64| {
            let mut steps =
                access.index[0].terms().iter().map(|&(dim, step)| (step.abs() * element, point.at[dim].run));
            steps.any(|(step, run)| step < bytes && step * run >= bytes)
        };
        let bytes = if is_aligned(4 * VECTOR) && is_filled(4 * VECTOR) { 4 * VECTOR } else { element.max(4) };
        let (words, elements) = (bytes as u32 / 4, bytes / element);
        if is_aligned(bytes) {
            let granule = Granule { buffer, words, index: self.index(&position, elements), shift: None };
            return (granule, position.constant.rem_euclid(elements) * element);
        }
        let start = self.index(&position, 1);
        let place = displacement.map_or(start, |displacement| self.shader.add(start, displacement));
        let shift = (elements > 1).then(|| {
            let within = self.shader.bit_and(place, elements - 1);
            self.shader.multiply(within, 8 * element)
        });
        (Granule { buffer, words, index: self.shader.shift_right(place, i64::from(elements.ilog2())), shift }, 0)
    }

    fn granules(&self, granule: Granule) -> i64 {
        let buffer = self.nest.buffers[granule.buffer];
        ceil_div(buffer.elements * buffer.dtype.bytes() as i64, 4 * i64::from(granule.words)).max(1)
    }

    fn load_granule(&mut self, granule: Granule, access: &Access, point: &Point, is_gather: bool) -> Value {
        let overhangs = access.index[0].terms().iter().any(|&(dim, _)| point.at[dim].overhangs.is_some());
        let index = match is_gather || overhangs || !access.ends.is_empty() {
            true => self.shader.least(granule.index, self.granules(granule) - 1),
            false => granule.index,
        };
        let (view, buffer) = (self.view(granule.buffer, granule.words, Use::Read), self.nest.buffers[granule.buffer]);
        if buffer.is_written && buffer.dtype.bytes() < 4 && granule.words == 1 {
            // Another invocation may be storing the other bytes.
            return self.shader.atomic(Op::AtomicLoad, view, index, None);
        }
        self.shader.load(view, index)
    }

    /// Joins the elements that fill a word or a vector, and tests each distinct condition once.
    pub(super) fn store<'a>(&mut self, elements: impl IntoIterator<Item = Pending<'a>>) {
        let mut branches = IndexMap::<Value, IndexMap<Granule, [Bits; VECTOR as usize]>>::new();
        for Pending { access, point, displacement, condition, value, dtype } in elements {
            let ((granule, byte), is_inside) =
                (self.locate(access, point, displacement), self.is_inside(access, point));
            let mut condition = self.shader.both(condition, is_inside);
            if displacement.is_some() {
                // After a failure, the call goes on with whatever data is there.
                let is_safe = self.shader.below(granule.index, self.granules(granule));
                condition = self.shader.both(condition, is_safe);
            }
            let words = branches.entry(condition).or_default().entry(granule).or_default();
            let (first, shift, bits) = (byte as usize / 4, byte % 4 * 8, self.encode(value, dtype));
            if dtype.bytes() == 8 {
                (0..2).for_each(|half| words[first + half] = Some((self.shader.part(bits, half as u32), u32::MAX)));
                continue;
            }
            let (own, mask) = (self.shader.shift_left(bits, shift), u32::MAX >> (32 - 8 * dtype.bytes()) << shift);
            let joined = |(others, known): (Value, u32)| (self.shader.bit_or(others, own), known | mask);
            words[first] = Some(words[first].map_or((own, mask), joined));
        }
        for (condition, granules) in branches {
            let branch = self.shader.open_branch(condition);
            granules
                .into_iter()
                .for_each(|(granule, words)| self.store_granule(granule, &words[..granule.words as usize]));
            self.shader.close_branch(branch);
        }
    }

    fn store_granule(&mut self, granule: Granule, words: &[Bits]) {
        let whole = words.iter().filter_map(|word| word.filter(|&(_, mask)| mask == u32::MAX)).map(|(bits, _)| bits);
        if let whole @ [_, _, ..] = &whole.collect_vec()[..]
            && whole.len() == words.len()
        {
            let (view, vector) = (self.view(granule.buffer, granule.words, Use::Write), self.shader.vector(whole));
            return self.shader.store(view, granule.index, vector);
        }
        let view = self.view(granule.buffer, 1, Use::Write);
        let first = self.shader.multiply(granule.index, i64::from(granule.words));
        for (word, (bits, mask)) in (0i64..).zip(words).filter_map(|(word, bits)| Some((word, (*bits)?))) {
            let index = self.shader.add(first, word);
            if mask == u32::MAX {
                self.shader.store(view, index, bits);
                continue;
            }
            let shift = granule.shift.unwrap_or_else(|| self.shader.word(0));
            let (mask, bits) = (self.shader.shift_left(i64::from(mask), shift), self.shader.shift_left(bits, shift));
            let others = self.shader.bit_xor(mask, -1);
            self.shader.atomic(Op::AtomicAnd, view, index, Some(others));
            self.shader.atomic(Op::AtomicOr, view, index, Some(bits));
        }
    }
}
