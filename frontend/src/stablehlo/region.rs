//! The regions of maps, reductions, sorts and scatters, which take scalars.

use itertools::izip;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, ensure};

use crate::build::Computation;
use crate::convert::FunctionContext;
use crate::error::Result;
use crate::tree::{Block, Type};

pub fn computation(function: &mut FunctionContext, block: &Block, parameters: &[DType]) -> Result<Computation> {
    let region = function.open_formula(parameters);
    let results = function.inline(block, &region.arguments)?;
    function.close_computation(region, results)
}

/// The type of each part of a region's arguments.
pub fn argument_types(block: &Block) -> Vec<Type> {
    block.arguments.iter().flat_map(|(_, ty)| ty.parts()).collect()
}

/// Converts values to the types of a region's arguments, which may be wider.
pub fn promote(function: &mut FunctionContext, block: &Block, values: &[ValueId]) -> Result<Vec<ValueId>> {
    let (count, types) = (values.len(), argument_types(block));
    ensure!(types.len() == count, "expected a region of {count} arguments, found {}", types.len());
    izip!(values, types).map(|(&value, ty)| function.convert(value, ty.dtype()?)).collect()
}
