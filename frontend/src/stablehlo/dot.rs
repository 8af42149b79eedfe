//! Products of tensors, as one `tosa.matmul` between changes of layout.

use tosa_aot_ir::graph::{Op, ValueId};
use tosa_aot_ir::{DType, ensure};

use super::site::{Site, check_axes, extents, other_axes};
use crate::error::Result;
use crate::tree::Attributes;

/// The two operands in a type that TOSA multiplies, and the type of the sum of their products.
pub fn factors(site: &mut Site) -> Result<([ValueId; 2], DType)> {
    let [lhs, rhs] = site.operands()?;
    let (left, right, result) = (site.dtype(lhs), site.dtype(rhs), site.declared_dtype()?);
    ensure!(left.is_float() == right.is_float(), "cannot multiply {left} by {right}");
    let is_wide = [left, right, result].iter().any(|dtype| dtype.bits() > 32);
    let (factor, sum) = match (left.is_float() || result.is_float(), is_wide) {
        (true, true) => (DType::F64, DType::F64),
        (true, false) => (DType::F32, DType::F32),
        (false, true) => (DType::I64, DType::I64),
        (false, false) if [left, right] == [DType::I8; 2] => (DType::I8, DType::I32),
        (false, false) => (DType::I32, DType::I32),
    };
    Ok(([site.convert(lhs, factor)?, site.convert(rhs, factor)?], sum))
}

/// The parts that the dimensions of one operand play.
struct Roles {
    batch: Vec<usize>,
    contracted: Vec<usize>,
}

pub fn dot(site: &mut Site) -> Result<ValueId> {
    let [lhs, _] = site.operands()?;
    let roles = |axis| Roles { batch: Vec::new(), contracted: vec![axis] };
    multiply(site, roles(site.rank(lhs).saturating_sub(1)), roles(0))
}

pub fn dot_general(site: &mut Site) -> Result<ValueId> {
    let numbers: &Attributes = site.attributes().get("dot_dimension_numbers")?;
    let axes = |name| numbers.optional(name).map(Option::unwrap_or_default);
    let left = Roles { batch: axes("lhs_batching_dimensions")?, contracted: axes("lhs_contracting_dimensions")? };
    let right = Roles { batch: axes("rhs_batching_dimensions")?, contracted: axes("rhs_contracting_dimensions")? };
    multiply(site, left, right)
}

fn multiply(site: &mut Site, left: Roles, right: Roles) -> Result<ValueId> {
    let ([lhs, rhs], sum) = factors(site)?;
    let free = |value, roles: &Roles| {
        let taken = [&roles.batch[..], &roles.contracted].concat();
        check_axes("dot_dimension_numbers", &taken, site.rank(value)).map(|()| other_axes(&taken, site.rank(value)))
    };
    let (rows, columns) = (free(lhs, &left)?, free(rhs, &right)?);
    let (lhs_shape, rhs_shape) = (site.shape(lhs), site.shape(rhs));
    for (role, a, b) in [("batching", &left.batch, &right.batch), ("contracting", &left.contracted, &right.contracted)]
    {
        let (a, b) = (extents(&lhs_shape, a), extents(&rhs_shape, b));
        ensure!(a == b, "the {role} dimensions differ: {a:?} and {b:?}");
    }

    let lhs = matrices(site, lhs, [&left.batch, &rows, &left.contracted])?;
    let rhs = matrices(site, rhs, [&right.batch, &right.contracted, &columns])?;
    let zero = site.zero(site.dtype(lhs))?;
    let product = site.infer(Op::MatMul, &[lhs, rhs, zero, zero], sum)?;
    let shape = [extents(&lhs_shape, &[left.batch, rows].concat()), extents(&rhs_shape, &columns)].concat();
    let product = site.reshape(product, shape)?;
    site.convert(product, site.declared_dtype()?)
}

/// Merges each of three groups of axes into one.
fn matrices(site: &mut Site, value: ValueId, groups: [&[usize]; 3]) -> Result<ValueId> {
    let shape = groups.map(|group| extents(&site.shape(value), group).iter().product());
    let ordered = site.transpose(value, &groups.concat())?;
    site.reshape(ordered, shape)
}
