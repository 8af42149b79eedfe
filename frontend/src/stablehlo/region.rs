//! The regions of maps, reductions, sorts and scatters, which take scalars.

use itertools::izip;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, ensure};

use crate::build::Computation;
use crate::convert::FunctionContext;
use crate::error::Result;
use crate::tree::Block;

pub fn computation(function: &mut FunctionContext, block: &Block, parameters: &[DType]) -> Result<Computation> {
    let region = function.open_formula(parameters);
    let results = function.inline(block, &region.arguments)?;
    function.close_computation(region, results)
}

/// Converts values to the types of a region's arguments, which may be wider.
pub fn promote(function: &mut FunctionContext, block: &Block, values: &[ValueId]) -> Result<Vec<ValueId>> {
    let (count, found) = (values.len(), block.arguments.len());
    ensure!(found == count, "expected a region of {count} arguments, found {found}");
    izip!(values, &block.arguments).map(|(&value, (_, ty))| function.convert(value, ty.dtype()?)).collect()
}
