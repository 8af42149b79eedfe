//! VHLO's spellings of the builtin types and attributes, and of a function. Its other operations are always generic.

use itertools::Itertools;

use super::{Generic, Parser, dictionary_text};
use crate::error::Result;

/// What a token such as `!vhlo.tensor_v1` is outside VHLO. A type that has no such name is refused by its own.
pub fn plain_type(token: &[u8]) -> Option<&str> {
    let name = std::str::from_utf8(token.strip_prefix(b"!vhlo.")?.strip_suffix(b"_v1")?).ok()?;
    match name {
        "bool" => Some("i1"),
        "token" => Some("!stablehlo.token"),
        "complex" | "index" | "none" | "tensor" | "tuple" => Some(name),
        _ => name.contains(|letter: char| letter.is_ascii_digit()).then_some(name),
    }
}

impl Parser<'_> {
    /// What a wrapper such as `#vhlo.integer_v1<1 : i64>` holds, if one is next.
    pub(super) fn vhlo_attribute(&mut self) -> Result<Option<String>> {
        const WRAPPERS: [&str; 9] = [
            "#vhlo.array_v1",
            "#vhlo.bool_v1",
            "#vhlo.dict_v1",
            "#vhlo.float_v1",
            "#vhlo.integer_v1",
            "#vhlo.string_v1",
            "#vhlo.tensor_v1",
            "#vhlo.type_v1",
            "!vhlo.func_v1",
        ];
        let Some(wrapper) = WRAPPERS.into_iter().find(|wrapper| self.eat(wrapper)) else { return Ok(None) };
        self.expect("<")?;
        let held = if wrapper == "#vhlo.dict_v1" {
            dictionary_text(&self.list("{", "}", |parser| {
                let name = parser.untyped_attribute()?;
                parser.expect("=")?;
                Ok((name, parser.attribute()?))
            })?)
        } else {
            self.nested(Self::attribute)?
        };
        self.expect(">")?;
        Ok(Some(held))
    }
}

/// `@name(%a: A) -> (B) { body } {attributes}`
pub fn function(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    if !parser.at("@") {
        return Err(parser.expected("the function's name"));
    }
    let name = parser.text()?.split_off(1);
    operation.set("sym_name", if name.starts_with('"') { name } else { format!("\"{name}\"") });
    let arguments = parser.list("(", ")", Parser::argument)?;
    parser.expect("->")?;
    let (inputs, results) = (arguments.iter().map(|(_, ty)| ty).join(", "), parser.result_types()?.join(", "));
    operation.set("function_type", format!("({inputs}) -> ({results})"));
    operation.regions.push(parser.region(&arguments)?);
    parser.attributes(operation)
}
