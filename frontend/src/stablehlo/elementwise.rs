//! Elementwise operations.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::scalar::{BinaryOp, Comparison};
use tosa_aot_ir::{DType, ensure};

use super::bits;
use super::operations::BROADCASTING;
use super::site::Site;
use super::term::Term;
use crate::error::{Result, refuse};

/// The element types that an operation is defined on.
#[derive(Clone, Copy)]
pub enum Domain {
    Any,
    Number,
    Float,
    Integer,
    Bits,
}

impl Domain {
    /// Checks that some values have one element type, and that it lies in the domain.
    pub fn check(self, site: &Site, values: &[ValueId]) -> Result<()> {
        let dtypes = site.dtypes(values);
        let Ok(&dtype) = dtypes.iter().all_equal_value() else {
            refuse!("expected operands of one element type, found {}", dtypes.iter().join(", "))
        };
        let (holds, expected) = match self {
            Self::Any => return Ok(()),
            Self::Number => (dtype != DType::Bool, "numbers"),
            Self::Float => (dtype.is_float(), "floats"),
            Self::Integer => (dtype.is_integer(), "integers"),
            Self::Bits => (!dtype.is_float(), "integers or booleans"),
        };
        ensure!(holds && dtype != DType::I48, "expected {expected} of a StableHLO type, found {dtype}");
        Ok(())
    }
}

/// Applies a formula to the operands, which have one element type.
pub fn apply<const N: usize>(
    site: &mut Site,
    domain: Domain,
    write: impl for<'t> FnOnce([Term<'t>; N]) -> Term<'t>,
) -> Result<ValueId> {
    let operands = aligned_operands(site)?;
    domain.check(site, &operands)?;
    site.compute(operands, write)
}

/// The operands, with CHLO's brought to one rank. StableHLO's must have one shape, or be scalars.
fn aligned_operands<const N: usize>(site: &mut Site) -> Result<[ValueId; N]> {
    let mut operands = site.operands()?;
    if !site.operation.name.starts_with(BROADCASTING) {
        let types = operands.map(|operand| site.ty(operand));
        let agree = types.iter().filter(|ty| ty.rank() > 0).map(|ty| &ty.shape).all_equal();
        ensure!(agree, "expected operands of one shape, found {}", types.iter().join(", "));
        return Ok(operands);
    }
    let rank = operands.iter().map(|&operand| site.rank(operand)).max().unwrap_or(0);
    for operand in &mut operands {
        let is_placed = site.rank(*operand) < rank && site.attributes().has("broadcast_dimensions");
        let last = (rank - site.rank(*operand)..rank).collect();
        let axes = if is_placed { site.axes("broadcast_dimensions", rank)? } else { last };
        *operand = site.place(*operand, &axes, rank)?;
    }
    Ok(operands)
}

pub fn clamp(site: &mut Site) -> Result<ValueId> {
    apply(site, Domain::Any, |[low, x, high]| x.max(low).min(high))
}

pub fn select(site: &mut Site) -> Result<ValueId> {
    let operands @ [condition, ..] = aligned_operands::<3>(site)?;
    ensure!(site.dtype(condition) == DType::Bool, "expected a condition of i1, found {}", site.dtype(condition));
    Domain::Any.check(site, &operands[1..])?;
    site.compute(operands, |[condition, a, b]| condition.select(a, b))
}

pub fn compare(site: &mut Site) -> Result<ValueId> {
    let comparison = match site.attributes().get("comparison_direction")? {
        "EQ" => Comparison::Equal,
        "NE" => Comparison::NotEqual,
        "LT" => Comparison::Less,
        "LE" => Comparison::LessEqual,
        "GT" => Comparison::Greater,
        "GE" => Comparison::GreaterEqual,
        other => refuse!("`{other}` is not a direction of comparison"),
    };
    let is_total = site.attributes().optional("compare_type")? == Some("TOTALORDER");
    apply(site, Domain::Any, |pair| {
        let [a, b] = pair.map(|x| if is_total || x.dtype() == DType::Bool { bits::total_order(x) } else { x });
        a.compare(comparison, b)
    })
}

pub fn convert(site: &mut Site) -> Result<ValueId> {
    let ([operand], dtype) = (site.operands()?, site.declared_dtype()?);
    site.convert(operand, dtype)
}

pub fn map(site: &mut Site) -> Result<ValueId> {
    let ([block], operands) = (site.regions()?, site.operands);
    let formula = site.formula_of(block, &site.dtypes(operands))?;
    Ok(site.map(&formula, operands)?[0])
}

/// Zeros and NaN are their own signs.
pub fn sign(x: Term) -> Term {
    x.greater(0).select(x.like(1), x.less(0).select(x.like(-1), x))
}

pub fn power<'a>(base: Term<'a>, exponent: Term<'a>) -> Term<'a> {
    if base.dtype().is_float() {
        return base.binary(BinaryOp::Pow, exponent);
    }
    let (mut product, mut square) = (base.like(1), base);
    for bit in 0..base.dtype().bits() {
        product = (exponent & (1i64 << bit)).equals(0).select(product, product * square);
        square = square * square;
    }
    // Only 1 and -1 have reciprocals that do not truncate to 0.
    (exponent.less(0) & !base.abs().equals(1)).select(base.like(0), product)
}
