//! Modules, functions and calls, and the few operations of MLIR's own dialects that exporters leave in a model.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{Scalar, Tensor, ensure, shape};

use crate::convert::{Convert, Declaration, Dialect, LOCATION_NAME, OpContext, PORT_NAME};
use crate::error::{Result, refuse};
use crate::text::{Argument, Generic, Parser, dictionary_text};
use crate::tree::{Attribute, Attributes, Block, Operation, Type};

const MODULE: &str = "builtin.module";
pub const FUNCTION: &str = "func.func";
pub const RETURN: &str = "func.return";
pub const CALL: &str = "func.call";
const CONSTANT: &str = "arith.constant";
/// These change what a type says about the bits, and leave the bits.
const CASTS: [&str; 3] = ["builtin.unrealized_conversion_cast", "quant.scast", "tensor.cast"];

pub const DIALECT: Dialect = Dialect {
    input_type: None,
    prefixes: &["builtin", "func", "arith", "tensor", "quant"],
    // The names that are written without their dialect, and those of MLIR 13 and 14.
    aliases: &[
        ("module", MODULE),
        ("func", FUNCTION),
        ("builtin.func", FUNCTION),
        ("return", RETURN),
        ("std.return", RETURN),
        ("call", CALL),
        ("std.call", CALL),
        ("constant", CONSTANT),
        ("std.constant", CONSTANT),
        ("unrealized_conversion_cast", CASTS[0]),
    ],
    terminators: &[RETURN],
    external: None,
    supports: |name| [MODULE, FUNCTION, CALL, CONSTANT].contains(&name) || CASTS.contains(&name),
    syntax: Some(syntax),
    declare: |operation| match operation.name.as_str() {
        MODULE => Ok(Some(Declaration::Module)),
        FUNCTION => Ok(Some(Declaration::Function)),
        _ => Ok(None),
    },
    convert: Convert::Declared(convert),
    is_inert: |operation, name, _| operation.name == CALL && matches!(name, "arg_attrs" | "res_attrs" | "no_inline"),
};

/// The attributes of an argument or a result that has a name.
pub fn port_named(name: &str) -> Attributes {
    [(PORT_NAME, Attribute::from(name))].into_iter().collect()
}

/// A function that is compiled, for a reader of another format than MLIR. `inputs` and `outputs` describe its ports.
pub fn public_function(
    name: &str,
    body: Block,
    inputs: Vec<Attributes>,
    results: Vec<Type>,
    outputs: Vec<Attributes>,
) -> Operation {
    let list = |ports: Vec<Attributes>| Attribute::List(ports.into_iter().map(Attribute::Dictionary).collect());
    let signature = Attribute::Signature(body.arguments.iter().map(|(_, ty)| ty.clone()).collect(), results.into());
    let attributes = [
        ("sym_name", name.into()),
        ("function_type", signature),
        ("arg_attrs", list(inputs)),
        ("res_attrs", list(outputs)),
    ];
    function_with(attributes.into_iter().collect(), body)
}

/// A function that is only called.
pub fn private_function(name: &str, body: Block) -> Operation {
    function_with(
        [("sym_name", Attribute::from(name)), ("sym_visibility", "private".into())].into_iter().collect(),
        body,
    )
}

fn function_with(attributes: Attributes, body: Block) -> Operation {
    Operation { name: FUNCTION.into(), attributes, regions: vec![body], ..Operation::default() }
}

fn syntax(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    match operation.name.as_str() {
        MODULE => {
            if parser.at("@") {
                parser.token()?;
            }
            attributes_clause(parser, operation)?;
            operation.regions.push(parser.region(&[])?);
            Ok(())
        }
        FUNCTION => function(parser, operation),
        CALL => {
            operation.set("callee", parser.untyped_attribute()?);
            parser.generic(operation)
        }
        CONSTANT => parser.constant(operation, "value"),
        RETURN => parser.plain(operation),
        _ => {
            parser.plain(operation)?;
            parser.expect("to")?;
            operation.result_types = parser.types()?;
            parser.attributes(operation)
        }
    }
}

fn attributes_clause(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    if parser.eat("attributes") { parser.attributes(operation) } else { Ok(()) }
}

/// `private @name(%a: A {attributes}) -> (B {attributes}) attributes {...} { body }`
fn function(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    if let Some(visibility) = ["public", "private", "nested"].into_iter().find(|word| parser.eat(word)) {
        operation.set("sym_visibility", format!("\"{visibility}\""));
    }
    if !parser.at("@") {
        return Err(parser.expected("the function's name"));
    }
    let name = parser.text()?.split_off(1);
    operation.set("sym_name", if name.starts_with('"') { name } else { format!("\"{name}\"") });
    let (arguments, argument_attributes): (Vec<_>, Vec<_>) = parser.list("(", ")", port)?.into_iter().unzip();
    let (results, result_attributes): (Vec<_>, Vec<_>) = if !parser.eat("->") {
        Default::default()
    } else if parser.at("(") {
        parser.list("(", ")", port)?.into_iter().unzip()
    } else {
        (vec![(String::new(), parser.ty()?)], Vec::new())
    };
    let types = |ports: &[Argument]| ports.iter().map(|(_, ty)| ty.as_str()).collect::<Vec<_>>().join(", ");
    operation.set("function_type", format!("({}) -> ({})", types(&arguments), types(&results)));
    operation.set("arg_attrs", format!("[{}]", argument_attributes.join(", ")));
    operation.set("res_attrs", format!("[{}]", result_attributes.join(", ")));
    attributes_clause(parser, operation)?;
    if parser.at("{") && !parser.at("{-#") {
        operation.regions.push(parser.region(&arguments)?);
    }
    Ok(())
}

/// An argument or a result, and the text of its attributes.
fn port(parser: &mut Parser) -> Result<(Argument, String)> {
    let mut name = String::new();
    if parser.at("%") {
        name = parser.value()?;
        parser.expect(":")?;
    }
    let ty = parser.ty()?;
    let mut attributes = if parser.at("{") { parser.dictionary()? } else { Vec::new() };
    attributes.extend(parser.skip_location()?.map(|name| (LOCATION_NAME.to_owned(), name)));
    Ok(((name, ty), dictionary_text(&attributes)))
}

fn convert(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (operation, operands) = (cx.operation, cx.operands);
    let value = match (operation.name.as_str(), operands) {
        (CALL, _) => return cx.call(operation.attributes.get("callee")?, operands),
        (CONSTANT, []) => match (operation.attributes.find("value"), cx.result_dtype()?) {
            (Some(&Attribute::Int(value)), dtype) if !dtype.is_float() => {
                cx.splat(shape![], Scalar::int(dtype, value))?
            }
            (Some(&Attribute::Float(value)), dtype) if dtype.is_float() => {
                cx.splat(shape![], Scalar::float(dtype, value))?
            }
            _ => cx.constant(operation.attributes.get::<&Tensor>("value")?.clone())?,
        },
        (name, &[input]) if CASTS.contains(&name) => {
            let (from, to) = (cx.dtype(input), cx.result_dtype()?);
            ensure!(
                from.differs_only_in_sign(to),
                "expected element types that differ only in sign, found {from} and {to}"
            );
            cx.cast(input, to)?
        }
        (MODULE | FUNCTION, _) => refuse!("this cannot stand inside a function"),
        _ => refuse!("it cannot have {} operands", operands.len()),
    };
    Ok(vec![value])
}
