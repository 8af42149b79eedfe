//! The error function and its complement. The coefficients are minimax fits.

use std::f64::consts::FRAC_2_SQRT_PI;

use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::Expr;

use super::exponential::gradual_exp;
use super::pair::Pair;
use super::{alternating, factorial, full_precision, polynomial, series};

/// `erf(x) / x - ERF_SLOPE` in `x²`, for `|x| ≤ 3.7`. Taking the slope out of the fraction damps its rounding errors.
const ERF_NUMERATOR: [f64; 5] = [1.12436283, 0.163214177, 0.0480360389, 0.00283863535, 0.000237409258];
const ERF_DENOMINATOR: [f64; 6] = [1.04813659, 0.519653678, 0.116733968, 0.0151621951, 0.00117225561, 4.21569857e-5];
const ERF_SLOPE: f64 = 0.05565366894;

/// `exp(a²) · erfc(a) · (a + 3) / 3`, in `(a - 3) / (a + 3)`, wherever `erfc(a)` does not underflow.
const ERFC_SINGLE: [f64; 9] = [
    0.35800233,
    -0.29446504,
    0.19674072,
    -0.103482924,
    0.03986968,
    -0.008976665,
    -0.0005325666,
    0.0010382506,
    3.3364002e-5,
];
#[rustfmt::skip]
const ERFC_DOUBLE: [f64; 22] = [
    0.3580023023627799, -0.29446481772329414, 0.196742785701361, -0.10348908730023132, 0.0398425870960761,
    -0.008942411540222676, -0.0004041388817418751, 0.001011353982396467, -0.0001827698390222262, -9.225913837194568e-5,
    3.5853506915226257e-5, 1.013201499359582e-5, -5.822450571644258e-6, -1.5808509715027269e-6, 9.19637664944641e-7,
    3.2843011026929344e-7, -1.3349212680502755e-7, -7.197784351162791e-8, 1.401918249035747e-8, 1.2341287675014107e-8,
    -3.9538185318966273e-10, -9.727176722709614e-10,
];

pub fn erf(x: Expr, fma: bool, has_doubles: bool) -> Expr {
    match x.dtype() {
        // The least argument that gives 1, so that the function saturates exactly and never passes it.
        DType::F32 if fma => rational_erf(x, 3.6639924),
        // With twice the roundings, `F32` would miss TOSA's bound.
        DType::F32 if has_doubles => rational_erf(x.convert(DType::F64), 4.0).convert(DType::F32).clamp(-1.0, 1.0),
        _ => {
            let coefficient = |k| FRAC_2_SQRT_PI * alternating(k) / (factorial(k) * f64::from(2 * k + 1));
            let near_zero = x * series(x * x, 1.0, full_precision(x), coefficient);
            x.abs().lt(1.0).select(near_zero, (x.lift(1.0) - erfc(x.abs(), fma)).with_sign_of(x))
        }
    }
}

fn rational_erf(x: Expr, limit: f64) -> Expr {
    let x = x.clamp(-limit, limit);
    x.mul_add(polynomial(x * x, &ERF_NUMERATOR) / polynomial(x * x, &ERF_DENOMINATOR), x * ERF_SLOPE)
}

pub fn erfc(x: Expr, fma: bool) -> Expr {
    let (limit, coefficients) =
        if x.dtype() == DType::F32 { (10.5, &ERFC_SINGLE[..]) } else { (27.5, &ERFC_DOUBLE[..]) };
    let a = x.abs().min(limit);
    // The exponential would magnify the rounding of the square by the square itself.
    let square = Pair::product(a, a, fma);
    let fraction = polynomial((a - 3.0) / (a + 3.0), coefficients) / a.mul_add(1.0 / 3.0, 1.0);
    let tail = fraction.mul_add(-square.low, fraction) * gradual_exp(-square.high);
    x.eq(0.0).select(1.0, x.lt(0.0).select(x.lift(2.0) - tail, tail))
}
