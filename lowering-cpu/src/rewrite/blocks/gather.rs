//! Lets a gather fetch from the words that a product reads, so that tied embeddings are stored once.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Access, Affine, Effects, Expr, ExprBuilder, Leaf, Op, ValueId, Values, Weight, WeightId};
use tosa_aot_ir::scalar::{Node, build};
use tosa_aot_ir::{DType, Scalar};
use tosa_aot_lowering::compressed::is_only_gathered;

use super::codes::base;
use super::format::{Encoding, Format, Packed, PerBlock};

/// Replaces the gathers of a value that holds the weights of a packed matrix.
pub fn read_weights(op: &mut Op, value: ValueId, packed: &Packed, values: &mut Values) {
    let (Packed { format, words, offsets, scales }, dtype) = (packed, values[value].dtype);
    replace_gathers(op, value, format, |position| {
        let place = Place::of(position, format);
        if let Encoding::Floats(_) = format.encoding {
            let [word, bit] = place.word_and_bit(words, values);
            return format.float(word, bit).convert(dtype);
        }
        let field = place.field(words, values).convert(DType::F32);
        let [offset, scale] = [offsets, scales].map(|numbers| place.number(numbers, values));
        ((field + offset) * scale).convert(dtype)
    });
}

/// What a constant holds of a packed matrix.
#[derive(Clone, Copy)]
pub enum Contents {
    Weights,
    Codes,
    Scales,
}

/// Replaces the gathers of constants that hold a part of a packed matrix.
pub fn read_tables(op: &mut Op, tables: &FxHashMap<WeightId, (Packed, Contents)>, values: &mut Values) {
    for value in op.reads().unique().collect_vec() {
        let (table, dtype) = (values[value].weight().and_then(|table| tables.get(&table)), values[value].dtype);
        match table.filter(|_| is_only_gathered(op, value, values)) {
            None => {}
            Some((packed, Contents::Weights)) => read_weights(op, value, packed, values),
            Some((Packed { format, scales, .. }, Contents::Scales)) => replace_gathers(op, value, format, |position| {
                Place::of(position * format.shape.block, format).number(scales, values)
            }),
            Some((Packed { format, words, .. }, Contents::Codes)) => {
                let codes_per_byte = format.shape.columns * format.shape.depth / values[value].elements;
                replace_gathers(op, value, format, |position| {
                    let codes = (0..codes_per_byte).map(|number| {
                        let field = Place::of(position * codes_per_byte + number, format).field(words, values);
                        (field + base(format)) << (number * 8 / codes_per_byte)
                    });
                    codes.reduce(|byte, code| byte | code).expect("a code").convert(dtype)
                });
            }
        }
    }
}

/// Where one weight lies.
struct Place<'a> {
    format: Format,
    panel: Expr<'a>,
    lane: Expr<'a>,
    block: Expr<'a>,
    term: Expr<'a>,
}

/// `read` takes the position of an element of the value.
fn replace_gathers(op: &mut Op, value: ValueId, format: &Format, mut read: impl for<'a> FnMut(Expr<'a>) -> Expr<'a>) {
    let is_short = format.panels() * format.lanes * format.shape.depth <= i32::MAX.into();
    let index_type = if is_short { DType::I32 } else { DType::I64 };
    op.rewrite(|body, _, node, dtype| match &node {
        Node::Gather(Leaf::Load(access), displacement) if access.value == value => {
            build(body, |builder: ExprBuilder| {
                let start = builder.leaf(Leaf::Index(access.position()), index_type);
                read(start + builder.get(*displacement).convert(index_type))
            })
        }
        _ => body.add(node, dtype),
    });
    op.prune();
}

impl<'a> Place<'a> {
    fn of(position: Expr<'a>, format: &Format) -> Self {
        let shape = format.shape;
        let [column, term] = shape.in_order(divide(position, shape.extents()[1]));
        let ([panel, lane], [block, term]) = (divide(column, format.lanes), divide(term, shape.block));
        let [round, stream] = divide(panel, shape.streams);
        Self { format: *format, panel: stream * format.panels_per_stream() + round, lane, block, term }
    }

    fn number(&self, numbers: &PerBlock, values: &mut Values) -> Expr<'a> {
        match *numbers {
            PerBlock::Uniform(number) => self.lane.builder.constant(Scalar::float(DType::F32, number.into())),
            PerBlock::Table { ref numbers, blocks } => {
                let position =
                    (self.panel * blocks + self.block * i64::from(blocks > 1)) * self.format.lanes + self.lane;
                gather(numbers, position, values).convert(DType::F32)
            }
        }
    }

    fn field(&self, words: &Weight, values: &mut Values) -> Expr<'a> {
        let [word, bit] = self.word_and_bit(words, values);
        word >> bit & ((1 << self.format.bits()) - 1)
    }

    /// As [`Format::place`] finds them.
    fn word_and_bit(&self, words: &Weight, values: &mut Values) -> [Expr<'a>; 2] {
        let format = &self.format;
        let [member, field] = divide(self.term, format.fields());
        let [word, within] = divide(field, format.fields_per_word());
        let position =
            ((self.panel * format.shape.blocks() + self.block) * format.words() + word) * format.lanes + self.lane;
        let bit = within * format.bits() + member * (32 / format.group());
        [gather(words, position, values), bit.convert(DType::I32)]
    }
}

/// The quotient and the remainder of a number that is not negative.
fn divide(dividend: Expr<'_>, divisor: i64) -> [Expr<'_>; 2] {
    if (divisor as u64).is_power_of_two() {
        return [dividend >> i64::from(divisor.ilog2()), dividend & (divisor - 1)];
    }
    let quotient = dividend / divisor;
    [quotient, dividend - quotient * divisor]
}

fn gather<'a>(weight: &Weight, position: Expr<'a>, values: &mut Values) -> Expr<'a> {
    let ty = &weight.tensor().ty;
    let access = Access::new(values.push(weight.clone().into()), [ty.elements()], [Affine::default()]);
    position.builder.add(Node::Gather(Leaf::Load(access), position.id), ty.dtype)
}
