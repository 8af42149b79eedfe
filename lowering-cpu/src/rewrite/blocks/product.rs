//! The operations that stand for one product: its panels in all streams, those left over, and one that is not full.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use std::ops::Range;
use tosa_aot_ir::linalg::{
    Access, AccumulatorId, Affine, DimId, Domain, Expr, ExprBuilder, Leaf, Op, PerDim, ValueId, Values,
};
use tosa_aot_ir::scalar::{DotKind, Node, build};
use tosa_aot_ir::{DType, Scalar};
use tosa_aot_lowering::compressed::{Index, Reader};
use tosa_aot_lowering::dataflow::seen_by;
use tosa_aot_lowering::normalize::normalize;
use tosa_aot_lowering::product::{Decode, SumOfProducts};
use tosa_aot_machine::Target;

use super::format::{Encoding, Format, Packed, PerBlock};
use super::rounding::{self, Rounded};
use crate::rewrite::pairs;

pub fn by_blocks(reader: &Reader, packed: &Packed, values: &mut Values, target: &Target) -> Vec<Op> {
    let (format, mut ops) = (&packed.format, Vec::new());
    let dot = format.dot().filter(|_| reader.may_round_input);
    let takes_pairs =
        target.multiplies_bf16 && format.encoding == Encoding::Floats(DType::BF16) && reader.sum.input.is_bf16();
    let pairs = takes_pairs.then(|| input_pairs(reader, values, &mut ops));
    let widened = if dot.is_none() && pairs.is_none() { with_wide_input(reader, values, &mut ops) } else { None };
    let reader = widened.as_ref().unwrap_or(reader);
    // A dot product takes the fields as they are, and their offset is added for the whole block.
    let shift = if dot == Some(DotKind::I8I8) && format.bits() == 8 { 128 } else { 0 };
    let whole_offset = match packed.offsets {
        PerBlock::Uniform(offset) if offset == f32::from(offset as i16) => Some(offset as i64 + shift),
        _ => None,
    };
    let rounded = dot.map(|dot| rounding::round(reader, format, dot, whole_offset.unwrap_or(1), values, &mut ops));

    let (columns, streams) = (reader.op.dims[reader.column.inner].extent, format.shape.streams);
    let (panels, lanes) = (columns / format.lanes, columns % format.lanes);
    let (rounds, rest) = (panels / streams, panels % streams);
    let parts = [
        Columns { rounds: 0..rounds, streams: 0..streams, lanes: format.lanes },
        Columns { rounds: rounds..rounds + 1, streams: 0..rest, lanes: format.lanes },
        Columns { rounds: rounds..rounds + 1, streams: rest..rest + 1, lanes },
    ];
    for columns in parts.into_iter().filter(|columns| !columns.extents().contains(&0)) {
        let part = Part::new(reader, packed, columns, values);
        let mut op = reader.op.clone();
        op.reindex(part.dims.clone(), &part.point);
        op.accumulators[AccumulatorId::FIRST].update = build(&mut op.body, |builder| {
            let running = builder.leaf(Leaf::Running(AccumulatorId::FIRST), DType::F32);
            if let Some(pairs) = &pairs {
                return part.add_pairs(running, pairs);
            }
            let Some(rounded) = &rounded else { return part.add_floats(running, whole_offset) };
            let scale = part.scales.load(builder) * rounded.step(builder, &part.blocks);
            part.integer_sum(builder, rounded, whole_offset.is_some(), shift).mul_add(scale, running)
        });
        op.block_terms = Some(format.shape.block);
        op.prune();
        ops.push(op);
    }
    ops.iter_mut().for_each(normalize);
    ops
}

/// Reads an input of `bf16` two terms at a time, where the inner dimension of the depth counts those pairs. Appends the
/// operation that packs them.
fn input_pairs(Reader { op, sum, term, .. }: &Reader, values: &mut Values, ops: &mut Vec<Op>) -> Access {
    let mut dims = op.dims.clone();
    dims[term.inner].extent /= 2;
    let (packing, words) = pairs::pack(op, &sum.input, term.inner, &dims, values);
    ops.push(packing);
    words
}

/// The same product, on a copy of its input in `F32`, if that is a narrower float. Appends the operation that copies.
fn with_wide_input(reader: &Reader, values: &mut Values, ops: &mut Vec<Op>) -> Option<Reader> {
    let Reader { op, sum: SumOfProducts { input, .. }, .. } = reader;
    let is_narrow = input.stored.is_float() && matches!(input.decode, Decode::Converted { .. });
    let seen = seen_by(&input.access, op, values).filter(|_| is_narrow)?;
    let Access { value, shape, fill, .. } = &input.access;
    let wide = values.add_temporary(DType::F32, shape.iter().product());
    let mut copy = Op::copy(Access::identity(*value, shape), input.stored, wide, seen, &op.origins);
    copy.stores[0].value = copy.body.convert(copy.stores[0].value, DType::F32);
    ops.push(copy);

    let mut reader = reader.clone();
    let access = Access { value: wide, fill: fill.map(|fill| fill.convert(DType::F32)), ..input.access.clone() };
    reader.sum.input.node = reader.op.body.leaf(Leaf::Load(access), DType::F32);
    Some(reader)
}

/// Some columns of a product. A *round* is one panel of each stream.
struct Columns {
    rounds: Range<i64>,
    streams: Range<i64>,
    lanes: i64,
}

impl Columns {
    fn extents(&self) -> [i64; 3] {
        [self.rounds.end - self.rounds.start, self.streams.end - self.streams.start, self.lanes]
    }
}

/// A product over some of its columns. The inner dimension of its columns counts rounds, and two new ones after it
/// count streams and lanes. The inner dimension of its depth counts blocks.
struct Part<'a> {
    reader: &'a Reader,
    format: &'a Format,
    dims: Domain,
    /// Each dimension of the product, at the first term of a block.
    point: PerDim<Affine>,
    /// The same, but that the inner dimension of the depth counts blocks.
    blocks: PerDim<Affine>,
    words: ValueId,
    /// The panel, the block and the lane.
    place: [Affine; 3],
    offsets: Number,
    scales: Number,
}

/// What a part reads for each block.
enum Number {
    Uniform(f32),
    Loaded(Access, DType),
}

impl Number {
    fn load<'a>(&self, builder: ExprBuilder<'a>) -> Expr<'a> {
        match self {
            &Number::Uniform(number) => builder.constant(Scalar::float(DType::F32, number.into())),
            Number::Loaded(access, dtype) => builder.leaf(Leaf::Load(access.clone()), *dtype).convert(DType::F32),
        }
    }
}

impl<'a> Part<'a> {
    fn new(reader: &'a Reader, packed: &'a Packed, columns: Columns, values: &mut Values) -> Self {
        let (Reader { op, column, term, .. }, format) = (reader, &packed.format);
        let moved = |dim: DimId| Affine::nth(dim.index() + if dim > column.inner { 2 } else { 0 });
        let [stream, lane] = [1, 2].map(|after| Affine::nth(column.inner.index() + after));
        let (stream, round_columns) = (stream + columns.streams.start, format.shape.streams * format.lanes);
        let dims = op.dims.iter().flat_map(|(id, &dim)| match id {
            _ if id == column.inner => columns.extents().map(|extent| dim.resized(extent)).into(),
            _ if id == term.inner => vec![dim.resized(dim.extent / format.shape.block)],
            _ => vec![dim],
        });
        let mut blocks = op.dims.map(moved);
        blocks[column.inner] =
            (moved(column.inner) + columns.rounds.start) * round_columns + stream.clone() * format.lanes + lane.clone();
        let mut point = blocks.clone();
        point[term.inner] = moved(term.inner) * format.shape.block;

        let coarse = |Index { whole, inner }: &Index, unit: i64| {
            let terms =
                whole.terms().iter().map(|&(dim, step)| moved(dim) * if dim == *inner { 1 } else { step / unit });
            terms.sum::<Affine>() + whole.constant / unit
        };
        let panel = stream * format.panels_per_stream() + coarse(column, round_columns) + columns.rounds.start;
        let place = [panel, coarse(term, format.shape.block), lane];
        let [offsets, scales] = [&packed.offsets, &packed.scales].map(|numbers| match numbers {
            &PerBlock::Uniform(number) => Number::Uniform(number),
            PerBlock::Table { numbers, blocks } => {
                let [panel, block, lane] = place.clone();
                let index = [panel, block * i64::from(*blocks > 1), lane];
                let access =
                    Access::new(values.push(numbers.clone().into()), [format.panels(), *blocks, format.lanes], index);
                Number::Loaded(access, numbers.tensor().ty.dtype)
            }
        });
        let words = values.push(packed.words.clone().into());
        Self { reader, format, dims: dims.collect(), point, blocks, words, place, offsets, scales }
    }

    fn word<'b>(&self, builder: ExprBuilder<'b>, word: i64) -> Expr<'b> {
        let (format, [panel, block, lane]) = (self.format, self.place.clone());
        let shape = [format.panels(), format.shape.blocks(), format.words(), format.lanes];
        let access = Access::new(self.words, shape, [panel, block, Affine::constant(word), lane]);
        builder.leaf(Leaf::Load(access), format.word_type())
    }

    /// A word that has `number` in each `width` bits.
    fn repeated(number: i64, width: i64) -> i64 {
        (0..32).step_by(width as usize).map(|bit| number << bit).sum::<i64>() as i32 as i64
    }

    /// That of a term of the block.
    fn weight<'b>(&self, builder: ExprBuilder<'b>, term: i64, whole_offset: Option<i64>) -> Expr<'b> {
        let (bits, (word, bit)) = (self.format.bits(), self.format.place(term));
        let word = self.word(builder, word);
        let steps = match self.format.encoding {
            Encoding::Floats(_) => return self.format.float(word, builder.constant(Scalar::int(DType::I32, bit))),
            // With its top bit flipped, a code that is centered on 0 needs only its sign extended.
            _ if whole_offset == Some(-1 << (bits - 1)) => {
                let signed = word ^ Self::repeated(1 << (bits - 1), bits);
                (signed << (32 - bits - bit) >> (32 - bits)).convert(DType::F32)
            }
            _ => (word >> bit & ((1 << bits) - 1)).convert(DType::F32) + self.offsets.load(builder),
        };
        steps * self.scales.load(builder)
    }

    /// Adds the products of a block. Each weight is scaled first, since an input times a bare code could overflow.
    fn add_floats<'b>(&self, running: Expr<'b>, whole_offset: Option<i64>) -> Expr<'b> {
        let terms = (0..self.format.shape.block).sorted_by_key(|&term| self.format.place(term));
        terms.fold(running, |sum, term| {
            let mut point = self.point.clone();
            point[self.reader.term.inner].constant += term;
            let x = rounding::input(sum.builder, self.reader, &point);
            x.mul_add(self.weight(sum.builder, term, whole_offset), sum)
        })
    }

    /// Adds the products of a block of `bf16`, whose words hold the same two terms as the input's `pairs`.
    fn add_pairs<'b>(&self, running: Expr<'b>, pairs: &Access) -> Expr<'b> {
        let (builder, inner, words) = (running.builder, self.reader.term.inner, self.format.words());
        (0..words).fold(running, |sum, word| {
            let mut point = self.blocks.clone();
            point[inner] = point[inner].clone() * words + word;
            let x = builder.leaf(Leaf::Load(pairs.substitute(&point)), DType::I32);
            builder.add(Node::Dot(DotKind::Bf16, sum.id, x.id, self.word(builder, word).id), DType::F32)
        })
    }

    /// The sum over a block before any scale, in the steps of a rounded input. `shift` is taken from each field to make
    /// it a signed byte.
    fn integer_sum<'b>(
        &self,
        builder: ExprBuilder<'b>,
        rounded: &Rounded,
        has_whole_offset: bool,
        shift: i64,
    ) -> Expr<'b> {
        let (format, kind) = (self.format, self.format.dot().expect("a dot product"));
        let dot = |kind, sum: Expr<'b>, a: Expr<'b>, b: Expr<'b>| {
            builder.add(Node::Dot(kind, sum.id, a.id, b.id), DType::I32)
        };
        let (width, total) = (32 / format.group(), rounded.total(builder, &self.blocks));
        let start = if has_whole_offset { total } else { total.lift(0) };
        let first = if kind == DotKind::IntoHalves { total.lift(0) } else { start };
        let mut sum = (0..format.fields()).fold(first, |sum, field| {
            let (word, bit) = format.place(field);
            let codes = self.word(builder, word) >> bit & Self::repeated((1 << format.bits()) - 1, width);
            dot(kind, sum, codes ^ Self::repeated(shift, width), rounded.word(builder, &self.blocks, field))
        });
        // A half has 16 products of a nibble by a byte, which is at most 30,480.
        if kind == DotKind::IntoHalves {
            sum = dot(DotKind::I16I16, start, sum, sum.lift(Self::repeated(1, 16)));
        }
        match has_whole_offset {
            true => sum.convert(DType::F32),
            false => (self.offsets.load(builder) + shift).mul_add(total.convert(DType::F32), sum.convert(DType::F32)),
        }
    }
}
