//! The operations of MLIR's `arith`, `shape` and `tensor` dialects that exporters compute shapes with.
//!
//! A scalar is a tensor of rank 0, `index` is `i64`, and a witness holds nothing. The builder folds the arithmetic, so
//! where it starts from shapes, nothing of it is left to run.

mod arith;
mod shape;
mod syntax;
mod tensor;

use tosa_aot_ir::graph::ValueId;

use crate::convert::{Convert, Dialect, OpContext};
use crate::error::Result;

type Converter = fn(&mut OpContext) -> Result<Vec<ValueId>>;

const YIELD: &str = "shape.assuming_yield";

pub const DIALECT: Dialect = Dialect {
    input_type: None,
    prefixes: &["arith", "shape", "tensor"],
    aliases: &[],
    terminators: &[YIELD],
    external: None,
    supports: |name| find(name).is_some(),
    syntax: Some(syntax::read),
    declare: |_| Ok(None),
    convert: Convert::Declared(convert),
    // Promises and permissions, and the words of a failure.
    is_inert: |_, name, _| matches!(name, "overflowFlags" | "fastmath" | "isExact" | "nonNeg" | "error"),
};

fn find(name: &str) -> Option<(&'static str, Converter)> {
    [arith::OPERATIONS, shape::OPERATIONS, tensor::OPERATIONS].into_iter().flatten().copied().find(|it| it.0 == name)
}

fn convert(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (name, converter) = find(&cx.operation.name).expect("only what is supported is converted");
    cx.origin.operator = name;
    cx.operand_types().flat_map(|ty| ty.leaves()).try_for_each(|(_, ty)| ty.dtype().map(drop))?;
    converter(cx)
}
