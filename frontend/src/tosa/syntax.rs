//! TOSA's custom syntax, from MLIR 17 on.

use crate::error::Result;
use crate::text::{Argument, Generic, Parser};

pub fn read(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    match operation.name.strip_prefix("tosa.").unwrap_or_default() {
        "cond_if" => cond_if(parser, operation),
        "while_loop" => while_loop(parser, operation),
        "variable" => variable(parser, operation),
        "variable_read" | "variable.read" | "variable_write" | "variable.write" => {
            operation.set("name", parser.untyped_attribute()?);
            parser.eat(",");
            parser.plain(operation)
        }
        "yield" => parser.plain(operation),
        _ => {
            parser.operands(operation)?;
            clauses(parser, operation)?;
            parser.plain(operation)
        }
    }
}

/// The `axis(1) nan_mode<IGNORE>` of MLIR 24.
fn clauses(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    while parser.peek_word().is_some() {
        let name = parser.word()?;
        let (open, close) = if parser.at("<") { ("<", ">") } else { ("(", ")") };
        parser.expect(open)?;
        operation.set(name, parser.attribute()?);
        parser.expect(close)?;
        parser.is_tosa_1 = true;
    }
    Ok(())
}

/// `(%argument = %operand, ...)`. Returns the names of the arguments.
pub fn assignments(parser: &mut Parser, operation: &mut Generic) -> Result<Vec<String>> {
    parser.list("(", ")", |parser| {
        let argument = parser.value()?;
        parser.expect("=")?;
        operation.operands.push(parser.value()?);
        Ok(argument)
    })
}

/// `%c (%x = %a) : C (A) -> B { } else { }`. Up to MLIR 21 it is `%c -> (B) { } else { }`.
fn cond_if(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    operation.operands.push(parser.value()?);
    let names = if parser.at("(") { assignments(parser, operation)? } else { Vec::new() };
    operation.operand_types.push(if parser.eat(":") { parser.ty()? } else { "tensor<i1>".to_owned() });
    let types = if parser.at("(") { parser.list("(", ")", Parser::ty)? } else { Vec::new() };
    operation.operand_types.extend(types.iter().cloned());
    if parser.eat("->") {
        operation.result_types = parser.result_types()?;
    }
    let arguments: Vec<Argument> = names.into_iter().zip(types).collect();
    operation.regions.push(parser.region(&arguments)?);
    parser.expect("else")?;
    operation.regions.push(parser.region(&arguments)?);
    parser.attributes(operation)
}

/// `(%x = %a) : (A) -> A { } do { }`
fn while_loop(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    let names = if parser.at("(") { assignments(parser, operation)? } else { Vec::new() };
    parser.signature(operation)?;
    let arguments: Vec<Argument> = names.into_iter().zip(operation.operand_types.clone()).collect();
    operation.regions.push(parser.region(&arguments)?);
    parser.expect("do")?;
    operation.regions.push(parser.region(&[])?);
    if parser.eat("attributes") { parser.attributes(operation) } else { Ok(()) }
}

/// `@name = dense<0> : A` or `@name : A`
fn variable(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    operation.set("name", parser.untyped_attribute()?);
    parser.attributes(operation)?;
    let initial = if parser.eat("=") { Some(parser.untyped_attribute()?) } else { None };
    parser.expect(":")?;
    let ty = parser.ty()?;
    if let Some(initial) = initial {
        operation.set("initial_value", format!("{initial} : {ty}"));
    }
    operation.set("type", ty);
    Ok(())
}
