//! C's `fmod`, which is exact, in a fixed number of steps.

use tosa_aot_ir::DType;

use tosa_aot_ir::linalg::Expr;
use tosa_aot_ir::scalar::two_to;

/// With `a = m · 2^(e + d)` and `b = n · 2^e`, the remainder is `(m · 2^d mod n) · 2^e`. Squaring gives `2^d mod n`.
pub fn remainder<'a>(a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    let [(m, a_exponent), (n, b_exponent)] = [a, b].map(|x| split(x.abs().convert(DType::F64)));
    let distance = a_exponent - b_exponent;
    let steps = a.dtype().exponent_bias().ilog2() + 3;
    let power = (0..steps.min(11))
        .rev()
        .fold(m.lift(1), |power, bit| product_modulo(power, power << ((distance >> i64::from(bit)) & 1), n));
    let raised = |r: Expr<'a>| r.lt(0).select(r + n, r);
    let r = raised(raised(product_modulo(power, m, n)));
    let r = r.ge(n).select(r - n, r);
    let magnitude = r.convert(DType::F64) * two_to(-52) * (b_exponent << 52).bitcast(DType::F64);
    let is_defined = a.abs().lt(f64::INFINITY) & b.abs().gt(0.0);
    let remainder = a.abs().lt(b.abs()).select(a, magnitude.convert(a.dtype()).with_sign_of(a));
    is_defined.select(remainder, f64::NAN)
}

/// The significand of a positive `F64` as an integer, and its biased exponent.
fn split(x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let exponent = (x.bits() >> 52).max(1);
    (x.bits() - ((exponent - 1) << 52), exponent)
}

/// Congruent to `x · y`, and hardly further from 0 than `n`. The quotient in floats is off by a few at most, so the
/// difference is small, and right although both products wrap.
fn product_modulo<'a>(x: Expr<'a>, y: Expr<'a>, n: Expr<'a>) -> Expr<'a> {
    let float = |x: Expr<'a>| x.convert(DType::F64);
    let near = x * y - (float(x) * float(y) / float(n)).truncate() * n;
    near - (float(near) / float(n)).truncate() * n
}
