//! StableHLO and CHLO. An operation becomes TOSA operators where they are exact, and an extended operator elsewhere.

mod bits;
mod control;
mod convolution;
mod custom;
mod dot;
mod dynamic;
mod elementwise;
mod formula;
mod layout;
mod movement;
mod normalization;
mod operations;
mod reduce;
mod site;
mod slices;
mod sort;
mod special;
mod syntax;
mod term;

use operations::Converter;
use site::Site;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{Scalar, ensure};

use crate::convert::Context;
use crate::dialect::Dialect;
use crate::error::Result;
use crate::tree::Operation;

/// The devices of Shardy, which JAX partitions with. On one device, it and the shardings that name it change nothing.
pub const MESH: &str = "sdy.mesh";

pub const DIALECT: Dialect = Dialect {
    name: Some("stablehlo"),
    prefixes: &["stablehlo", "chlo", "sdy"],
    terminators: &["stablehlo.return"],
    supports: |name| operations::find(name).is_some(),
    syntax: syntax::read,
    convert,
};

fn convert(context: &mut Context, operation: &Operation, operands: &[ValueId]) -> Result<Vec<ValueId>> {
    let (name, converter) = operations::find(&operation.name).expect("only what is supported is converted");
    for (_, ty) in &operation.results {
        ensure!(!ty.element()?.is_quantized, "quantized types are not supported in StableHLO");
    }
    let site = &mut Site { context, operation, operands, name };
    // Nothing need be computed for an empty result, and some TOSA operators would refuse it.
    if let (Converter::One(_), Ok(ty)) = (converter, site.declared())
        && ty.elements() == 0
    {
        return Ok(vec![site.splat(ty.shape, Scalar::zero(ty.dtype))?]);
    }
    match converter {
        Converter::One(convert) => Ok(vec![convert(site)?]),
        Converter::Many(convert) => convert(site),
        Converter::Unary(domain, formula) => Ok(vec![elementwise::apply(site, domain, |[x]| formula(x))?]),
        Converter::Binary(domain, formula) => Ok(vec![elementwise::apply(site, domain, |[a, b]| formula(a, b))?]),
    }
}
