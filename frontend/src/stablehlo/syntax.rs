//! The custom syntax of StableHLO and CHLO.

use itertools::Itertools;

use crate::error::Result;
use crate::text::{Argument, Generic, Parser};

pub fn read(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    match operation.name.as_str() {
        "stablehlo.constant" | "chlo.constant" => return parser.constant(operation, "value"),
        "stablehlo.reduce" => return reduce(parser, operation),
        "stablehlo.while" => return while_loop(parser, operation),
        "chlo.scan" => return scan(parser, operation),
        "stablehlo.return" => return parser.plain(operation),
        "stablehlo.optimization_barrier" => {
            parser.attributes(operation)?;
            return if parser.eat("(") { parser.expect(")") } else { parser.plain(operation) };
        }
        super::MESH => {
            parser.token()?;
            parser.expect("=")?;
            parser.group()?;
            return parser.attributes(operation);
        }
        "sdy.reshard" | "sdy.sharding_constraint" => {
            parser.operands(operation)?;
            parser.group()?;
        }
        "stablehlo.compare" => compare(parser, operation)?,
        "stablehlo.convolution" => convolution(parser, operation)?,
        "stablehlo.dot_general" => dot_general(parser, operation)?,
        "stablehlo.slice" => slice(parser, operation)?,
        "stablehlo.reduce_precision" => reduce_precision(parser, operation)?,
        "stablehlo.composite" => {
            operation.set("name", parser.text()?);
            parser.operands(operation)?;
        }
        "stablehlo.custom_call" => {
            operation.set("call_target_name", parser.text()?);
            operation.operands = parser.list("(", ")", Parser::value)?;
        }
        "chlo.top_k" => {
            parser.expect("(")?;
            operands_and_keywords(parser, operation)?;
            parser.expect(")")?;
        }
        _ => operands_and_keywords(parser, operation)?,
    }
    parser.attributes(operation)?;
    parser.signature(operation)
}

/// `%a, %b, keyword = value, keyword = value`
fn operands_and_keywords(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    parser.operands(operation)?;
    while parser.peek_word().is_some() {
        let keyword = keyword(parser)?;
        let name = attribute_name(&operation.name, keyword);
        operation.set(name, parser.untyped_attribute()?);
        parser.eat(",");
    }
    Ok(())
}

/// `keyword =`
fn keyword<'a>(parser: &mut Parser<'a>) -> Result<&'a str> {
    let word = parser.word()?;
    parser.expect("=")?;
    Ok(word)
}

fn attribute_name<'a>(operation: &str, keyword: &'a str) -> &'a str {
    match (operation.trim_start_matches("stablehlo."), keyword) {
        ("transpose", "dims") => "permutation",
        ("reverse", "dims") => "dimensions",
        ("rng_bit_generator", "algorithm") => "rng_algorithm",
        (_, "config") => "einsum_config",
        (_, "precision") => "precision_config",
        (_, "dims") => "broadcast_dimensions",
        ("iota" | "dynamic_iota", "dim") => "iota_dimension",
        (_, "dim") => "dimension",
        ("broadcast", "sizes") => "broadcast_sizes",
        (_, "sizes") => "slice_sizes",
        (_, "low") => "edge_padding_low",
        (_, "high") => "edge_padding_high",
        (_, "interior") => "interior_padding",
        (_, "stride") => "window_strides",
        (_, "pad") => "padding",
        (_, "lhs_dilate") => "lhs_dilation",
        (_, "rhs_dilate") => "rhs_dilation",
        (_, "reverse") => "window_reversal",
        _ => keyword,
    }
}

/// `GT, %a, %b, FLOAT`
fn compare(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    operation.set("comparison_direction", format!("{:?}", parser.word()?));
    parser.expect(",")?;
    parser.operands(operation)?;
    if parser.peek_word().is_some() {
        operation.set("compare_type", format!("{:?}", parser.word()?));
    }
    Ok(())
}

/// `%a [0:4, 1:8:2]`
fn slice(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    parser.operands(operation)?;
    let ranges: Vec<[i64; 3]> = parser.list("[", "]", |parser| {
        let start = parser.integer()?;
        parser.expect(":")?;
        Ok([start, parser.integer()?, if parser.eat(":") { parser.integer()? } else { 1 }])
    })?;
    for (part, name) in ["start_indices", "limit_indices", "strides"].into_iter().enumerate() {
        operation.set(name, format!("[{}]", ranges.iter().map(|range| range[part]).join(", ")));
    }
    Ok(())
}

/// `%a, format = e5m10`
fn reduce_precision(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    parser.operands(operation)?;
    parser.expect("format")?;
    parser.expect("=")?;
    let format = parser.peek_word().and_then(|word| word.strip_prefix('e')?.split_once('m'));
    let bits = format.and_then(|(exponent, mantissa)| exponent.parse::<u16>().ok().zip(mantissa.parse::<u16>().ok()));
    let (exponent, mantissa) = bits.ok_or_else(|| parser.expected("a format such as `e5m10`"))?;
    operation.set("exponent_bits", exponent.to_string());
    operation.set("mantissa_bits", mantissa.to_string());
    parser.word().map(drop)
}

/// `%a, %b, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [...], algorithm = <...>`
fn dot_general(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    parser.operands(operation)?;
    let mut numbers = Vec::new();
    while parser.peek_word().is_some() {
        let keyword = keyword(parser)?;
        if let Some(role) = keyword.strip_suffix("_dims") {
            let left = parser.group()?;
            parser.expect("x")?;
            numbers.push(format!("lhs_{role}_dimensions = {left}, rhs_{role}_dimensions = {}", parser.group()?));
        } else if keyword == "algorithm" {
            operation.set(keyword, format!("#stablehlo.dot_algorithm{}", parser.group()?));
        } else {
            operation.set(attribute_name("", keyword), parser.untyped_attribute()?);
        }
        parser.eat(",");
    }
    operation.set("dot_dimension_numbers", format!("{{{}}}", numbers.join(", ")));
    Ok(())
}

/// `(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], pad = [[1, 1]]}`
fn convolution(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    operation.operands = parser.list("(", ")", Parser::value)?;
    parser.expect("dim_numbers")?;
    let [input, kernel, result] = ["=", "x", "->"].map(|before| parser.expect(before).and_then(|()| parser.group()));
    operation.set("dimension_numbers", format!("#stablehlo.conv<{}x{}->{}>", input?, kernel?, result?));
    [",", "window", "="].iter().try_for_each(|token| parser.expect(token))?;
    for (keyword, value) in parser.dictionary()? {
        operation.set(attribute_name("", &keyword), value);
    }
    Ok(())
}

/// `(%a init: %zero) applies stablehlo.add across dimensions = [1] : signature`, or, in place of `applies`, a last part
/// `reducer(%x: A, %y: A) (%m: B, %n: B) { ... }`.
fn reduce(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    let mut initials = Vec::new();
    while parser.eat("(") {
        operation.operands.push(parser.value()?);
        ["init", ":"].iter().try_for_each(|token| parser.expect(token))?;
        initials.push(parser.value()?);
        parser.expect(")")?;
        parser.eat(",");
    }
    operation.operands.extend(initials);
    let applied = parser.eat("applies").then(|| parser.word()).transpose()?;
    ["across", "dimensions", "="].iter().try_for_each(|token| parser.expect(token))?;
    operation.set("dimensions", parser.untyped_attribute()?);
    parser.attributes(operation)?;
    parser.signature(operation)?;

    let region = match (applied, &operation.operand_types[..]) {
        (Some(name), [_, scalar]) => applying(name, scalar, operation),
        _ => {
            parser.expect("reducer")?;
            let mut arguments = [Vec::new(), Vec::new()];
            while parser.at("(") {
                let pair = parser.list("(", ")", Parser::argument)?;
                pair.into_iter().enumerate().for_each(|(side, argument)| arguments[side.min(1)].push(argument));
            }
            parser.region(&arguments.concat())?
        }
    };
    operation.regions.push(region);
    Ok(())
}

/// The region that applies one binary operation to two scalars.
fn applying(name: &str, scalar: &str, reduce: &Generic) -> String {
    let [a, b, result] = ["%applies.a", "%applies.b", "%applies.result"].map(String::from);
    let taking = |name: &str, operands: Vec<String>| Generic {
        name: name.to_owned(),
        operand_types: vec![scalar.to_owned(); operands.len()],
        operands,
        location: reduce.location,
        ..Generic::default()
    };
    let apply = Generic {
        results: result.clone(),
        result_types: vec![scalar.to_owned()],
        ..taking(name, vec![a.clone(), b.clone()])
    };
    Generic::region(
        &[a, b].map(|name| (name, scalar.to_owned())),
        format!("{apply}{}", taking("stablehlo.return", vec![result])),
    )
}

/// `(%i = %a, %j = %b) : A, B attributes {...} cond { ... } do { ... }`
fn while_loop(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    let names = parser.list("(", ")", |parser| {
        let name = parser.value()?;
        parser.expect("=")?;
        operation.operands.push(parser.value()?);
        Ok(name)
    })?;
    if parser.eat(":") {
        operation.operand_types = parser.types()?;
        operation.result_types = operation.operand_types.clone();
    }
    if parser.eat("attributes") {
        parser.attributes(operation)?;
    }
    let arguments: Vec<Argument> = names.into_iter().zip(operation.operand_types.clone()).collect();
    for keyword in ["cond", "do"] {
        parser.expect(keyword)?;
        operation.regions.push(parser.region(&arguments)?);
    }
    Ok(())
}

/// `(%a, %b) inits (%c) dimension = 0 attributes {...} { ... } : signature`
fn scan(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    operation.operands = parser.list("(", ")", Parser::value)?;
    parser.expect("inits")?;
    operation.operands.extend(parser.list("(", ")", Parser::value)?);
    ["dimension", "="].iter().try_for_each(|token| parser.expect(token))?;
    operation.set("dimension", parser.untyped_attribute()?);
    if parser.eat("attributes") {
        parser.attributes(operation)?;
    }
    operation.regions.push(parser.region(&[])?);
    parser.signature(operation)
}
