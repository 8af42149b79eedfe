//! The `result_accuracy` that a function of floats may ask for.

use tosa_aot_ir::{DType, ensure};

use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::tree::Attributes;

/// In `f64`, no function that takes the attribute is further off.
const F64_ULPS: i64 = 3;

/// The type to compute a function of `dtype` in. Through `f64`, a narrower result is less than one ulp off.
pub fn working_type(cx: &OpContext, dtype: DType) -> Result<DType> {
    let accuracy = cx.optional::<&Attributes>("result_accuracy")?;
    let Some(accuracy) = accuracy.filter(|_| dtype.is_float()) else { return Ok(dtype) };
    match accuracy.optional("mode")?.unwrap_or("DEFAULT") {
        "DEFAULT" => return Ok(dtype),
        "HIGHEST" => {}
        "TOLERANCE" => {
            let ulps = if dtype == DType::F64 { F64_ULPS } else { 1 };
            let relative = ulps as f64 / (1u64 << dtype.fraction_bits()) as f64;
            let is_met = accuracy.optional("ulps")?.unwrap_or(0i64) >= ulps
                || accuracy.optional("rtol")?.unwrap_or(0.0) >= relative;
            ensure!(is_met, "a `result_accuracy` in {dtype} must allow `ulps` of {ulps}, or an `rtol` of {relative:e}");
        }
        mode => refuse!("`{mode}` is no mode of `result_accuracy`"),
    }
    Ok(DType::F64)
}
