//! The table of CHLO's operations, but for those that only broadcast one of StableHLO's.

use tosa_aot_ir::scalar::{BinaryOp as B, UnaryOp as U};

use super::elementwise::Domain::{Float, Number};
use super::operations::Converter::{self, Binary, Many, One, Unary};
use super::{bits, layout, sort};
use crate::build::math::widened;
use crate::build::special;

pub const OPERATIONS: &[(&str, Converter)] = &[
    ("chlo.acos", Unary(Float, |x| widened(x, special::acos))),
    ("chlo.acosh", Unary(Float, |x| widened(x, special::acosh))),
    ("chlo.asin", Unary(Float, |x| widened(x, special::asin))),
    ("chlo.asinh", Unary(Float, |x| widened(x, special::asinh))),
    ("chlo.atan", Unary(Float, |x| x.binary(B::Atan2, 1.0))),
    ("chlo.atanh", Unary(Float, |x| widened(x, special::atanh))),
    ("chlo.constant", One(layout::constant)),
    ("chlo.constant_like", One(layout::constant_like)),
    ("chlo.cosh", Unary(Float, |x| widened(x, special::cosh))),
    ("chlo.digamma", Unary(Float, special::digamma)),
    ("chlo.erf", Unary(Float, |x| x.unary(U::Erf))),
    ("chlo.erf_inv", Unary(Float, |x| widened(x, special::erf_inv))),
    ("chlo.erfc", Unary(Float, |x| x.unary(U::Erfc))),
    ("chlo.is_inf", Unary(Float, |x| x.abs().eq(f64::INFINITY))),
    ("chlo.is_neg_inf", Unary(Float, |x| x.eq(f64::NEG_INFINITY))),
    ("chlo.is_pos_inf", Unary(Float, |x| x.eq(f64::INFINITY))),
    ("chlo.lgamma", Unary(Float, special::lgamma)),
    ("chlo.next_after", Binary(Float, bits::next_after)),
    ("chlo.sinh", Unary(Float, |x| widened(x, special::sinh))),
    ("chlo.square", Unary(Number, |x| x * x)),
    ("chlo.tan", Unary(Float, |x| x.unary(U::Tan))),
    ("chlo.top_k", Many(|cx| sort::top_k(cx, cx.attributes()))),
];
