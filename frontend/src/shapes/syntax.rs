//! The custom syntax of these operations. It leaves out many types, which the generic form needs.

use super::arith::PREDICATES;
use crate::error::Result;
use crate::text::{Generic, Parser};

const INDEX: &str = "index";
const WITNESS: &str = "!shape.witness";

pub fn read(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    let name = operation.name.clone();
    match name.as_str() {
        "shape.assuming" => return assuming(parser, operation),
        "shape.assuming_all" | "shape.const_witness" | "shape.cstr_require" => return witness(parser, operation),
        "shape.const_shape" => operation.set("shape", parser.untyped_attribute()?),
        "tensor.empty" => operation.operands = parser.list("(", ")", Parser::value)?,
        "arith.cmpi" => {
            let word = parser.peek_word();
            let number = PREDICATES.iter().position(|&(known, _)| Some(known) == word);
            operation.set("predicate", number.ok_or_else(|| parser.expected("a predicate"))?.to_string());
            parser.word()?;
            parser.expect(",")?;
        }
        _ => {}
    }
    parser.operands(operation)?;
    if let Some((open, close)) = [("[", "]"), ("(", ")")].into_iter().find(|(open, _)| parser.at(open)) {
        operation.operands.extend(parser.list(open, close, Parser::value)?);
    }
    if name == super::YIELD {
        return parser.plain(operation);
    }
    // Such as `overflow<nsw>`.
    while matches!(parser.peek_word(), Some("overflow" | "fastmath" | "exact" | "nneg")) {
        parser.term()?;
    }
    parser.attributes(operation)?;
    parser.signature(operation)?;
    if parser.eat("to") {
        operation.result_types = vec![parser.ty()?];
    }
    imply_types(operation);
    Ok(())
}

/// Puts right the types that a signature of one type gave to every operand and result.
fn imply_types(Generic { name, operand_types, result_types, .. }: &mut Generic) {
    let Some(result) = result_types.first_mut() else { return };
    let (shape, element) = split_element(result);
    let mut imply = |skipped: usize, ty: &str| operand_types.iter_mut().skip(skipped).for_each(|own| *own = ty.into());
    match name.as_str() {
        "arith.cmpi" if shape.is_empty() => *result = "i1".into(),
        "arith.cmpi" => *result = format!("{shape}i1>"),
        "arith.select" => {
            if let [condition, _, _] = &mut operand_types[..]
                && condition == result
                && (shape.is_empty() || element != "i1")
            {
                *condition = "i1".into();
            }
        }
        "shape.cstr_broadcastable" | "shape.cstr_eq" => *result = WITNESS.into(),
        "tensor.dim" | "tensor.rank" => {
            imply(1, INDEX);
            *result = INDEX.into();
        }
        "tensor.empty" => imply(0, INDEX),
        "tensor.extract" => {
            imply(1, INDEX);
            *result = element.into();
        }
        "tensor.from_elements" => imply(0, element),
        _ => {}
    }
}

/// `tensor<2x?x` and `index`, from `tensor<2x?xindex>`. The first is empty for a scalar.
fn split_element(ty: &str) -> (&str, &str) {
    let Some(inside) = ty.strip_prefix("tensor<").and_then(|rest| rest.strip_suffix('>')) else { return ("", ty) };
    let element = inside.trim_start_matches(|it: char| it.is_ascii_digit() || "?*x ".contains(it));
    (&ty[..ty.len() - element.len() - 1], element.split(',').next().unwrap_or(element))
}

/// `%a, %b`, `true` or `%condition, "message"`
fn witness(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    parser.operands(operation)?;
    let ty = if operation.name == "shape.cstr_require" { "i1" } else { WITNESS };
    if operation.name != "shape.assuming_all" {
        operation.set(if ty == WITNESS { "passing" } else { "msg" }, parser.untyped_attribute()?);
    }
    (operation.operand_types, operation.result_types) =
        (vec![ty.into(); operation.operands.len()], vec![WITNESS.into()]);
    parser.attributes(operation)
}

/// `%witness -> (A, B) { ... }`
fn assuming(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    (operation.operands, operation.operand_types) = (vec![parser.value()?], vec![WITNESS.into()]);
    if parser.eat("->") {
        operation.result_types = parser.result_types()?;
    }
    operation.regions.push(parser.region(&[])?);
    parser.attributes(operation)
}
