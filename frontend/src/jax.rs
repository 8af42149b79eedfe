//! The flatbuffer that `jax.export`'s `serialize()` writes. It holds a portable artifact, and says how to call that.

use crate::bytecode;
use crate::error::{Result, refuse};
use crate::flatbuffer::Buffer;
use crate::source::Source;
use crate::text::Grammar;
use crate::tree::{Attribute, File, Operation};
use tosa_aot_ir::{Scalar, Tensor, ensure};

/// The fields of the table `Exported`.
const PLATFORMS: usize = 9;
const MODULE: usize = 13;

/// It has no identifier. One that is cut short still starts with a small offset, and soon names its producer.
pub fn recognizes(bytes: &[u8]) -> bool {
    let buffer = Buffer::new(bytes);
    let names_producer = || memchr::memmem::find(&bytes[..bytes.len().min(1 << 20)], b"StableHLO_v").is_some();
    buffer.root().and_then(|root| root.bytes(MODULE)).is_ok_and(bytecode::recognizes)
        || (matches!(bytes, [_, 0, 0, 0, ..]) && names_producer())
}

pub fn read(source: &Source, grammar: &dyn Grammar) -> Result<File> {
    let buffer = Buffer::new(source.bytes());
    let root = buffer.root()?;
    let module = root.bytes(MODULE)?;
    ensure!(bytecode::recognizes(module), "the serialized export of JAX is damaged: it holds no module");
    let mut file = bytecode::read(&source.bytes().slice_ref(module), grammar)?;
    let platforms = root.strings(PLATFORMS)?;
    if platforms.len() > 1 {
        let blocks = file.operations.iter_mut().flat_map(|module| &mut module.regions);
        let mut functions = blocks.flat_map(|block| &mut block.operations);
        let Some(main) = functions.find(|function| function.attributes.get("sym_name") == Ok("main")) else {
            refuse!("the serialized export of JAX is damaged: it has no function `main`")
        };
        fix_platform(main, platforms.iter().position(|&platform| platform == "cpu").unwrap_or(0))?;
    }
    Ok(file)
}

/// A function for several platforms takes the index of one as its first argument. This makes that a constant.
fn fix_platform(main: &mut Operation, index: usize) -> Result<()> {
    let (Some(Attribute::Signature(inputs, results)), [body]) =
        (main.attributes.find("function_type"), &mut main.regions[..])
    else {
        refuse!("the serialized export of JAX is damaged: `main` has no type or no body")
    };
    ensure!(!inputs.is_empty() && !body.arguments.is_empty(), "`main` is for several platforms, but takes no index");
    let argument = body.arguments.remove(0);
    let ty = argument.1.to_static()?;
    ensure!(ty.rank() == 0 && ty.dtype.is_integer(), "expected the index of a platform, found a {ty}");
    let value = Tensor::from_scalars(ty.clone(), [Scalar::int(ty.dtype, index as i64)]);
    let constant = Operation {
        name: "stablehlo.constant".into(),
        attributes: [("value", Attribute::Tensor(value))].into_iter().collect(),
        results: vec![argument],
        ..Operation::default()
    };
    body.operations.insert(0, constant);

    let notes: &[Attribute] = main.attributes.optional("arg_attrs")?.unwrap_or_default();
    let notes = Attribute::List(notes.iter().skip(1).cloned().collect());
    let signature = Attribute::Signature(inputs[1..].into(), results.clone());
    main.attributes = main.attributes.with([("function_type", signature), ("arg_attrs", notes)]);
    Ok(())
}
