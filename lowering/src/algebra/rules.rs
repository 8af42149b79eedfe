//! Identities, each of which looks at one node and a little below it. All but whole powers keep every bit.

use tosa_aot_ir::scalar::{BinaryOp, Comparison, Node, UnaryOp};
use tosa_aot_ir::{DType, Scalar};

use crate::dataflow::split_offset;
use crate::interval::{Interval, Rebuilt};
use tosa_aot_ir::linalg::Expr;
use tosa_aot_ir::scalar::two_to;

/// A power up to this one takes fewer instructions as products.
const LARGEST_MULTIPLIED_EXPONENT: f64 = 64.0;

pub struct Rules {
    pub ranges: Rebuilt,
}

impl Rules {
    /// The simplest form of a node whose operands are as simple as they get.
    pub fn apply<'a>(&mut self, mut whole: Expr<'a>) -> Expr<'a> {
        while let Some(simpler) = self.step(whole) {
            whole = simpler;
        }
        whole
    }

    fn range(&mut self, x: Expr) -> Interval {
        self.ranges.get(&x.builder.body(), x.id)
    }

    fn step<'a>(&mut self, whole: Expr<'a>) -> Option<Expr<'a>> {
        let get = |id| whole.builder.get(id);
        match whole.node() {
            Node::Unary(op, x) => self.unary(op, get(x)),
            Node::Binary(op, a, b) => match (get(a).as_const(), get(b).as_const()) {
                (_, Some(constant)) => self.with_constant(op, get(a), constant),
                (Some(_), None) if commutes(op) => Some(get(b).binary(op, get(a))),
                _ => None,
            },
            Node::Compare(comparison, a, b) => match self.range(whole).as_point() {
                Some(holds) => Some(whole.lift(holds as i64)),
                None => self.narrower_comparison(comparison, get(a), get(b)),
            },
            Node::Select(_, a, b) if a == b => Some(get(a)),
            Node::Select(condition, a, b) if let Node::Unary(UnaryOp::Not, opposite) = get(condition).node() => {
                Some(get(opposite).select(get(b), get(a)))
            }
            Node::Convert(x) => self.convert(get(x), whole.dtype()),
            Node::Bitcast(x) => bitcast(get(x), whole.dtype()),
            Node::Scale { value, multiplier, shift, double_round } => self.scale(
                get(value),
                get(multiplier).as_const()?.to_i64(),
                get(shift).as_const()?.to_i64(),
                double_round,
            ),
            Node::Require { condition, value, .. } if get(condition).as_const()?.bits != 0 => Some(get(value)),
            _ => None,
        }
    }

    fn unary<'a>(&mut self, op: UnaryOp, x: Expr<'a>) -> Option<Expr<'a>> {
        use UnaryOp::*;
        match (op, x.node()) {
            (Negate | Not, Node::Unary(inner, y)) if inner == op => Some(x.builder.get(y)),
            (Floor | Ceil | RoundToZero | RoundToEven | RoundAway, _) if self.range(x).whole => Some(x),
            (Tanh, _) if matches!(x.dtype(), DType::F32 | DType::F64) => softplus_argument(x).map(tanh_of_softplus),
            _ => None,
        }
    }

    fn with_constant<'a>(&mut self, op: BinaryOp, x: Expr<'a>, constant: Scalar) -> Option<Expr<'a>> {
        use BinaryOp::*;
        let (dtype, number) = (x.dtype(), constant.to_f64());
        let is_machine_float = matches!(dtype, DType::F32 | DType::F64);
        match op {
            Mul | Div | Pow if number == 1.0 => Some(x),
            Add if dtype.is_float() => constant.is_negative_zero().then_some(x),
            Add | Sub | Or | Xor | ShiftLeft | ShiftRight if constant.bits == 0 => Some(x),
            And if constant == Scalar::int(dtype, -1) => Some(x),
            Add if dtype.is_integer() => self.merge_offsets(x, constant.to_i64()),
            Sub if dtype.is_integer() => self.merge_offsets(x, constant.to_i64().wrapping_neg()),
            Div if is_machine_float && is_moderate_power_of_two(number) => Some(x * (1.0 / number)),
            // Scaling down by a power of two commutes with the rounding of the sum. A negative one would turn the
            // sum's 0 into -0.
            Mul if is_machine_float && is_moderate_power_of_two(number) && (0.0..1.0).contains(&number) => {
                let (y, addend) = x.as_binary(Add).filter(|(_, addend)| is_moderate(addend.to_f64()))?;
                matches!(y.node(), Node::Unary(..)).then(|| y.mul_add(number, addend.to_f64() * number))
            }
            Pow if number.fract() == 0.0 && number.abs() <= LARGEST_MULTIPLIED_EXPONENT => {
                whole_power(x, number as i32)
            }
            Min | Max | MinNumber | MaxNumber if !number.is_nan() => self.limit(op, x, constant),
            _ => None,
        }
    }

    /// `x + offset`, where `x` adds a constant too, perhaps before it is clamped.
    fn merge_offsets<'a>(&mut self, x: Expr<'a>, offset: i64) -> Option<Expr<'a>> {
        let (base, own) = split_offset(&x.builder.body(), x.id);
        if base != x.id {
            return Some(x.builder.get(base) + own.wrapping_add(offset));
        }
        let (inner, limits) = unclamped(x);
        let shift = Interval::integers(offset as f64, offset as f64);
        let mut ranges = limits.iter().map(|&(_, limit)| Interval::of_scalar(limit)).chain([self.range(inner)]);
        if limits.is_empty() || !ranges.all(|range| range.plus(shift).fits(x.dtype())) {
            return None;
        }
        let shifted = self.merge_offsets(inner, offset).map(|shifted| self.apply(shifted))?;
        Some(limits.into_iter().fold(shifted, |x, (op, limit)| x.binary(op, limit.to_i64() + offset)))
    }

    /// A minimum or maximum with a constant that is not NaN.
    fn limit<'a>(&mut self, op: BinaryOp, x: Expr<'a>, limit: Scalar) -> Option<Expr<'a>> {
        let (range, point) = (self.range(x), Interval::of_scalar(limit));
        let is_upper = matches!(op, BinaryOp::Min | BinaryOp::MinNumber);
        let is_idle = match is_upper {
            _ if limit.to_f64().is_infinite() => {
                matches!(op, BinaryOp::Min | BinaryOp::Max) && is_upper == (limit.to_f64() > 0.0)
            }
            // A range does not tell the two zeros apart.
            true if x.dtype().is_float() && point.low == 0.0 => range.high < 0.0,
            false if x.dtype().is_float() && point.low == 0.0 => range.low > 0.0,
            true => range.high <= point.low,
            false => range.low >= point.high,
        };
        let constant = |value| x.builder.constant(value);
        match x.node() {
            _ if is_idle => Some(x),
            _ if let Some((y, own)) = x.as_binary(op) => Some(y.binary(op, constant(own.binary(op, limit)))),
            // A second clamp joins the first.
            _ if let Some((y, other)) = x.as_binary(opposite(op))
                && let Some((z, own)) = y.as_binary(op)
                && !other.to_f64().is_nan()
                && !own.to_f64().is_nan() =>
            {
                let (own, other) = (constant(own.binary(op, limit)), constant(other.binary(op, limit)));
                Some(z.binary(op, own).binary(opposite(op), other))
            }
            Node::Convert(y) => {
                let y = x.builder.get(y);
                let joins = y.dtype().is_integer() && x.dtype().is_integer() && !unclamped(y).1.is_empty();
                (joins && self.range(y).fits(x.dtype()) && point.fits(y.dtype()))
                    .then(|| self.apply(y.binary(op, limit.to_i64())).convert(x.dtype()))
            }
            _ => None,
        }
    }

    /// What `x` is converted from, if that leaves every value as it is.
    fn before_widening<'a>(&mut self, x: Expr<'a>) -> Option<Expr<'a>> {
        let Node::Convert(source) = x.node() else { return None };
        let source = x.builder.get(source);
        (holds_all(x.dtype(), source.dtype()) || self.range(source).fits(x.dtype())).then_some(source)
    }

    /// Exporters compare floats in `f64`, where a vector holds half as many.
    fn narrower_comparison<'a>(&mut self, comparison: Comparison, a: Expr<'a>, b: Expr<'a>) -> Option<Expr<'a>> {
        let narrowed = |x: Expr<'a>| match x.node() {
            Node::Convert(source) => Some(x.builder.get(source)).filter(|source| source.dtype() == DType::F32),
            Node::Const(value) if value.convert(DType::F32).convert(DType::F64) == value => Some(x.convert(DType::F32)),
            _ => None,
        };
        (a.dtype() == DType::F64).then(|| Some(narrowed(a)?.compare(comparison, narrowed(b)?)))?
    }

    fn convert<'a>(&mut self, x: Expr<'a>, to: DType) -> Option<Expr<'a>> {
        let (from, range) = (x.dtype(), self.range(x));
        // Between integers a conversion wraps, and from a float it saturates.
        let overflows_alike = |source: Expr| !to.is_integer() || source.dtype().is_float() == from.is_float();
        if let Some(source) = self.before_widening(x).filter(|&source| overflows_alike(source) || range.fits(to)) {
            // An integer has no -0.
            if to.is_float() && !from.is_float() && source.dtype().is_float() {
                return Some(self.apply(source.convert(to)) + 0.0);
            }
            // Machines make floats from `I32`s.
            if !(to.is_float() && from == DType::I32 && !source.dtype().is_float()) {
                return Some(source.convert(to));
            }
        }
        match x.node() {
            Node::Convert(source) if from.is_integer() && to.is_integer() && to.bits() <= from.bits() => {
                Some(x.builder.get(source)).filter(|source| !source.dtype().is_float()).map(|source| source.convert(to))
            }
            _ if (from, to) == (DType::F32, DType::I32) && range.magnitude() < two_to(31) => Some(x.truncate()),
            Node::Unary(UnaryOp::RoundToEven, clamped) if (from, to) == (DType::F32, DType::I32) => {
                Some(clamped_without_nan(x.builder.get(clamped))?.unary(UnaryOp::RoundToEven).truncate())
            }
            _ if (from, to) == (DType::I32, DType::F32) && range.fits(to) => self.without_integers(x),
            _ => None,
        }
    }

    /// A clamped and offset `Truncate` as a float, with no trip through the integers.
    fn without_integers<'a>(&mut self, x: Expr<'a>) -> Option<Expr<'a>> {
        let (base, offset) = split_offset(&x.builder.body(), x.id);
        let base = x.builder.get(base);
        let (inner, limits) = unclamped(base);
        let Node::Truncate(float) = inner.node() else { return None };
        let (float, range) = (x.builder.get(float), self.range(base));
        let is_exact = |limit: Scalar| Interval::of_scalar(limit).fits(DType::F32);
        let shift = Interval::integers(offset as f64, offset as f64);
        // Between -1 and -0, a float would keep its sign where an integer has none. Adding anything removes that.
        let is_floored = limits.contains(&(BinaryOp::Max, Scalar::zero(x.dtype())));
        let is_cheaper = self.range(float).whole || offset != 0 || is_floored;
        let fits = self.range(float).magnitude() < two_to(31) && range.fits(DType::F32) && shift.fits(DType::F32);
        if !(is_cheaper && fits && limits.iter().all(|&(_, limit)| is_exact(limit))) {
            return None;
        }
        let clamped = limits.into_iter().fold(float, |y, (op, limit)| {
            y.binary(if op == BinaryOp::Min { BinaryOp::MinNumber } else { BinaryOp::MaxNumber }, limit.to_f64())
        });
        let whole = self.apply(clamped.unary(UnaryOp::RoundToZero));
        Some(if offset == 0 && is_floored { whole } else { whole + offset as f64 })
    }

    /// A scale by a power of two is a shift.
    fn scale<'a>(&mut self, value: Expr<'a>, multiplier: i64, shift: i64, double_round: bool) -> Option<Expr<'a>> {
        if multiplier <= 0 || multiplier.count_ones() != 1 || !(2..=62).contains(&shift) || (double_round && shift > 31)
        {
            return None;
        }
        match shift - i64::from(multiplier.ilog2()) {
            count @ ..=0 => Some(value << -count),
            count @ ..=30 if self.range(value).high < two_to(30) => {
                Some(self.apply(value + (1 << (count - 1))) >> count)
            }
            _ => None,
        }
    }
}

/// A float that is clamped to around 0, with 0 in place of NaN. Its conversion to `I32` then has nothing to saturate.
fn clamped_without_nan(x: Expr<'_>) -> Option<Expr<'_>> {
    let (floored, high) = x.as_binary(BinaryOp::Min)?;
    let (inner, low) = floored.as_binary(BinaryOp::Max)?;
    let (low, high) = (low.to_f64(), high.to_f64());
    ((-two_to(30)..=0.0).contains(&low) && (0.0..=two_to(30)).contains(&high)).then(|| {
        let number = if low == 0.0 { inner } else { inner.is_nan().select(0.0, inner) };
        number.binary(BinaryOp::MaxNumber, low).binary(BinaryOp::MinNumber, high)
    })
}

/// As products, if those round only once, or can be formed in a type so wide that their roundings are lost.
fn whole_power(x: Expr<'_>, exponent: i32) -> Option<Expr<'_>> {
    let base = match exponent {
        -1..=2 => x,
        _ if x.dtype() == DType::F64 => return None,
        _ => x.convert(DType::F64),
    };
    let squares = std::iter::successors(Some(base), |&square| Some(square * square));
    let bits = std::iter::successors(Some(exponent.abs()), |bits| Some(bits >> 1).filter(|&bits| bits > 0));
    let factors = bits.zip(squares).filter(|(bits, _)| bits & 1 == 1).map(|(_, square)| square);
    let product = factors.reduce(|a, b| a * b).unwrap_or(base.lift(1.0));
    Some(if exponent < 0 { base.lift(1.0) / product } else { product }.convert(x.dtype()))
}

fn bitcast(x: Expr, to: DType) -> Option<Expr> {
    match x.node() {
        _ if x.dtype().is_integer() && to.is_integer() && x.dtype().bits() == to.bits() => Some(x.convert(to)),
        Node::Bitcast(source) if x.dtype().bits() == to.bits() => Some(x.builder.get(source).bitcast(to)),
        _ => None,
    }
}

/// What lies under at most one `Min` and one `Max` with a constant, and those, innermost first.
fn unclamped(mut x: Expr<'_>) -> (Expr<'_>, Vec<(BinaryOp, Scalar)>) {
    let mut limits = Vec::new();
    for op in [BinaryOp::Max, BinaryOp::Min, BinaryOp::Max] {
        if let Some((inner, limit)) = x.as_binary(op).filter(|_| limits.len() < 2) {
            limits.insert(0, (op, limit));
            x = inner;
        }
    }
    (x, limits)
}

fn commutes(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Add | Mul | Min | Max | MinNumber | MaxNumber | And | Or | Xor)
}

fn opposite(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Min => BinaryOp::Max,
        BinaryOp::Max => BinaryOp::Min,
        BinaryOp::MinNumber => BinaryOp::MaxNumber,
        _ => BinaryOp::MinNumber,
    }
}

/// Whether `wide` has every value of `narrow`.
fn holds_all(wide: DType, narrow: DType) -> bool {
    match (wide.is_float(), narrow.is_float()) {
        (true, true) => {
            wide.bits() > narrow.bits()
                && wide.fraction_bits() >= narrow.fraction_bits()
                && wide.exponent_bias() >= narrow.exponent_bias()
        }
        _ => Interval::of_type(narrow).fits(wide),
    }
}

/// Far from both overflow and underflow.
fn is_moderate(number: f64) -> bool {
    (two_to(-30)..=two_to(30)).contains(&number.abs())
}

fn is_moderate_power_of_two(number: f64) -> bool {
    is_moderate(number) && number.to_bits() << 12 == 0
}

/// `x`, if `whole` is `max(x, 0) + log1p(exp(-|x|))`.
fn softplus_argument(whole: Expr) -> Option<Expr> {
    use UnaryOp::*;
    let Node::Binary(BinaryOp::Add, ramp, curve) = whole.node() else { return None };
    let (x, floor) = whole.builder.get(ramp).as_binary(BinaryOp::Max)?;
    let operand = |id, op| match whole.builder.get(id).node() {
        Node::Unary(own, operand) if own == op => Some(operand),
        _ => None,
    };
    let inner = [Log1p, Exp, Negate, Abs].into_iter().try_fold(curve, operand)?;
    (inner == x.id && floor.bits == 0).then_some(x)
}

/// The gate of a Mish, with one exponential in place of three functions. From 20 on it is 1, even in `F64`.
fn tanh_of_softplus(x: Expr) -> Expr {
    let power = x.min(20.0).exp();
    let numerator = power * (power + 2.0);
    numerator / (numerator + 2.0)
}
