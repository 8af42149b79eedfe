//! Lets a gather fetch from the words that a product reads, so that tied embeddings are stored once.

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, Effects, Expr, ExprBuilder, Leaf, Op, ValueId, Values, Weight};
use tosa_aot_ir::scalar::{Node, build};
use tosa_aot_ir::{DType, Scalar};
use tosa_aot_lowering::compressed::is_only_gathered;

use super::packed::{Format, Packed, Packer, PerBlock};

/// Replaces the gathers of a value that holds the weights of a packed matrix.
pub fn read_weights(op: &mut Op, value: ValueId, packed: &Packed, values: &mut Values) {
    let Packed { format, words, offsets, scales } = packed;
    replace_gathers(op, value, format, |place| {
        let field = place.field(words, values).convert(DType::F32);
        let [offset, scale] = [offsets, scales].map(|numbers| match *numbers {
            PerBlock::Uniform(number) => field.builder.constant(Scalar::float(DType::F32, number.into())),
            PerBlock::Table { ref numbers, blocks } => {
                let position = (place.panel * blocks + place.block * i64::from(blocks > 1)) * format.lanes + place.lane;
                gather(numbers, position, values).convert(DType::F32)
            }
        });
        (field + offset) * scale
    });
}

/// Replaces the gathers of constants that hold the codes or the weights of a packed matrix.
pub fn read_tables(op: &mut Op, packer: &Packer, values: &mut Values) {
    for value in op.reads().unique().collect_vec() {
        let table = values[value].weight().and_then(|table| packer.table(table));
        match (table.filter(|_| is_only_gathered(op, value, values)), values[value].dtype) {
            (None, _) => {}
            (Some(packed), DType::F32) => read_weights(op, value, packed, values),
            (Some(Packed { format, words, .. }), dtype) => {
                replace_gathers(op, value, format, |place| (place.field(words, values) + format.base).convert(dtype));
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

fn replace_gathers(op: &mut Op, value: ValueId, format: &Format, mut read: impl for<'a> FnMut(Place<'a>) -> Expr<'a>) {
    let shape = format.shape;
    let is_short = format.panels() * format.lanes * shape.depth <= i32::MAX.into();
    let index_type = if is_short { DType::I32 } else { DType::I64 };
    op.rewrite(|body, _, node, dtype| match &node {
        Node::Gather(Leaf::Load(access), displacement) if access.value == value => {
            build(body, |builder: ExprBuilder| {
                let start = builder.leaf(Leaf::Index(access.position()), index_type);
                let position = start + builder.get(*displacement).convert(index_type);
                let [column, term] = shape.in_order(divide(position, shape.extents()[1]));
                let ([panel, lane], [block, term]) = (divide(column, format.lanes), divide(term, shape.block));
                read(Place { format: *format, panel, lane, block, term })
            })
        }
        _ => body.add(node, dtype),
    });
    op.prune();
}

impl<'a> Place<'a> {
    /// As [`Format::place`] finds it.
    fn field(&self, words: &Weight, values: &mut Values) -> Expr<'a> {
        let format = &self.format;
        let [member, field] = divide(self.term, format.fields());
        let [word, within] = divide(field, format.fields_per_word());
        let position =
            ((self.panel * format.shape.blocks() + self.block) * format.words() + word) * format.lanes + self.lane;
        let bit = within * format.bits + member * (32 / format.group());
        gather(words, position, values) >> bit.convert(DType::I32) & ((1 << format.bits) - 1)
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
