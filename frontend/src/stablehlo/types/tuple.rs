//! Tuples, which are the parts of their members, and tokens, which have no parts.

use tosa_aot_ir::ensure;
use tosa_aot_ir::graph::ValueId;

use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::text::{Generic, Parser};
use crate::tree::Type;

/// Operations run in the order of the file, so a token has nothing to enforce.
pub fn token(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let mut types = cx.operand_types().chain([cx.operation.result_type(0)?]);
    ensure!(types.all(|ty| *ty == Type::Token), "expected only tokens");
    Ok(Vec::new())
}

pub fn member(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (types, index): (Vec<_>, usize) = (cx.operand_types().collect(), cx.get("index")?);
    let [Type::Tuple { members, .. }] = types[..] else { refuse!("expected one operand, a tuple") };
    ensure!(index < members.len(), "a tuple of {} members has no member {index}", members.len());
    let start: usize = members[..index].iter().map(|member| member.parts().len()).sum();
    Ok(cx.operands[start..][..members[index].parts().len()].to_vec())
}

/// `%a, %b : tuple<A, B>`
pub fn syntax(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    parser.operands(operation)?;
    parser.attributes(operation)?;
    parser.expect(":")?;
    if parser.at("(") {
        (operation.operand_types, operation.result_types) = parser.function_type()?;
        return Ok(());
    }
    let tuple = parser.ty()?;
    let Some(members) = tuple.strip_prefix("tuple").and_then(|rest| rest.trim().strip_prefix('<')?.strip_suffix('>'))
    else {
        return Err(parser.expected("the type before this to be a tuple"));
    };
    // The type may have been an alias, so it is its text that is split.
    let mut depth = 0;
    let ends_member = |character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        character == ',' && depth == 0
    };
    operation.operand_types =
        members.split(ends_member).filter(|member| !member.trim().is_empty()).map(str::to_owned).collect();
    operation.result_types = vec![tuple];
    Ok(())
}

/// `%tuple[0] : (A) -> B`
pub fn member_syntax(parser: &mut Parser, operation: &mut Generic) -> Result<()> {
    parser.operands(operation)?;
    parser.expect("[")?;
    operation.set("index", parser.integer::<u32>()?.to_string());
    parser.expect("]")?;
    parser.attributes(operation)?;
    parser.signature(operation)
}
