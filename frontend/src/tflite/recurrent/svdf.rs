//! SVDF: a filter over features, and then one over the latest few results of that.

use tosa_aot_ir::graph::{ReduceOp, ValueId};
use tosa_aot_ir::{DType, IntoShape, ensure};

use super::integer::{dense, ratio, saturate, widened};
use super::{accumulate, check_type, floats, results};
use crate::build::{GraphBuilder, fixed};
use crate::convert::Node;
use crate::error::Result;
use crate::tflite::fixed::times;
use crate::tflite::operands::Fused;
use crate::tflite::quantization::Affine;

const STATE: usize = 4;

pub fn svdf(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let ([x, _, over_time], stored, fused) = (node.inputs()?, node.input(STATE)?, Fused::of(node)?);
    let batch = fixed("the batch of a recurrent layer", b.extents::<2>("the input", x)?[0])?;
    let [filters, length] = b.fixed_extents("the weights of time", over_time)?;
    let rank = node.get_or("rank", 0)?;
    ensure!(rank > 0 && filters % rank == 0 && length > 0, "a rank of {rank} does not suit a {}", b.ty(over_time));
    let (units, is_float) = (filters / rank, b.dtype(x).is_float());
    check_type(b, "the state", stored, if is_float { DType::F32 } else { DType::I16 })?;
    let operand = |b: &mut GraphBuilder, index, dtype, shape: &[i64]| {
        if is_float { floats(b, node, index, &shape.into_shape()) } else { widened(b, node, index, dtype, shape) }
    };

    let newest = if is_float {
        let zeros = b.zeros(DType::F32, [filters])?;
        accumulate(b, node, zeros, x, 1)?
    } else {
        let steps =
            dense(b, node, (x, Affine::operand(node, 0)?), (1, None), filters, Affine::operand(node, STATE)?.scale)?;
        b.apply([steps], |[x]| saturate(x).convert(DType::I16))?
    };
    let state = b.reshape(stored, [batch, filters, length])?;
    let parts = [b.slice_axis(state, 2, 1, length - 1)?, b.insert_axis(newest, 2)?];
    let state = b.join(&parts, 2)?;
    let weights = operand(b, 2, DType::I16, &[filters, length])?;
    let terms = b.apply([state, weights], |[x, weight]| x.convert(weight.dtype()) * weight)?;
    let terms = b.reshape(terms, [batch, units, rank * length])?;
    let sums = b.reduce_axes(ReduceOp::Sum, terms, &[2])?;
    let bias = if node.operand(3).is_ok() { operand(b, 3, DType::I32, &[units])? } else { b.zero(b.dtype(sums))? };
    let output = if is_float {
        b.apply([sums, bias], |[sum, bias]| fused.formula(sum + bias))?
    } else {
        // The integer kernel leaves the activation to the range of the result.
        let [_, to] = Affine::through(node)?;
        let ratio = ratio(Affine::operand(node, STATE)?.scale * Affine::operand(node, 2)?.scale / to.scale)?;
        b.apply([sums, bias], |[sum, bias]| to.store(times(sum + bias, ratio)))?
    };
    results(node, vec![output], vec![b.reshape(state, b.shape(stored))?])
}
