//! Interval arithmetic on the nodes of a body.

use itertools::iproduct;
use tosa_aot_ir::scalar::{BinaryOp, Comparison, Node, NodeId, UnaryOp, apply_scale};
use tosa_aot_ir::{DType, Scalar};

use tosa_aot_ir::scalar::two_to;

/// The least and greatest values of a node. Unless it is [`Interval::ANY`], the node is finite and never NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    /// Whether every value is a whole number.
    pub whole: bool,
}

impl Interval {
    pub const ANY: Interval = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY, whole: false };

    pub fn integers(low: f64, high: f64) -> Self {
        Self { low, high, whole: true }
    }

    pub fn of_type(dtype: DType) -> Self {
        if dtype.is_float() || dtype.bits() == 64 {
            return Self::ANY;
        }
        Self::exact_in(dtype)
    }

    /// The integers that `dtype` holds without a gap, as far as an `f64` can count.
    fn exact_in(dtype: DType) -> Self {
        let digits = if dtype.is_float() {
            dtype.fraction_bits() + 1
        } else {
            i64::from(dtype.bits() - u32::from(dtype.is_signed()))
        };
        let end = two_to(digits.min(52));
        Self::integers(if dtype.is_float() || dtype.is_signed() { -end } else { 0.0 }, end - 1.0)
    }

    pub fn of_scalar(value: Scalar) -> Self {
        let number = value.to_f64();
        Self { low: number, high: number, whole: number as i64 as f64 == number }.bounded_by(value.dtype)
    }

    pub fn as_point(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high), whole: self.whole && other.whole }
    }

    /// Whether every value is an integer that `dtype` holds exactly.
    pub fn fits(self, dtype: DType) -> bool {
        let exact = Self::exact_in(dtype);
        self.whole && exact.low <= self.low && self.high <= exact.high
    }

    /// The range of exact results, once `dtype` has wrapped or rounded them.
    pub fn bounded_by(self, dtype: DType) -> Self {
        if self.fits(dtype) {
            return self;
        }
        if !dtype.is_float() {
            return Self::of_type(dtype);
        }
        let [low, high] = [self.low, self.high].map(|end| Scalar::float(dtype, end).to_f64());
        if low.is_finite() && high.is_finite() { Self { low, high, ..self } } else { Self::ANY }
    }

    /// The range of a function of two operands that takes its extremes at their ends.
    pub fn corners(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let [a, b] = [self.low, self.high].map(|x| [function(x, other.low), function(x, other.high)]);
        let (low, high) = (a[0].min(a[1]).min(b[0].min(b[1])), a[0].max(a[1]).max(b[0].max(b[1])));
        if self == Self::ANY || other == Self::ANY {
            Self::ANY
        } else {
            Self { low, high, whole: self.whole && other.whole }
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high, whole: self.whole && other.whole }
    }

    pub fn times(self, other: Self) -> Self {
        self.corners(other, |a, b| a * b)
    }

    fn rounded(self, round: impl Fn(f64) -> f64) -> Self {
        Self { low: round(self.low), high: round(self.high), whole: self != Self::ANY }
    }

    /// The range of a node that is no leaf, from those of its operands.
    pub fn of_node<Leaf>(node: &Node<Leaf>, dtype: DType, of: impl Fn(NodeId) -> Interval) -> Self {
        let exact = match *node {
            Node::Const(value) => return Self::of_scalar(value),
            Node::Size(size) => return Self::integers(size.least() as f64, size.most() as f64).bounded_by(dtype),
            Node::Unary(op, x) => unary(op, of(x)),
            Node::Binary(op, a, b) => binary(op, dtype, of(a), of(b)),
            Node::Compare(comparison, a, b) => compare(comparison, of(a), of(b)),
            Node::Select(_, a, b) => of(a).hull(of(b)),
            // The product may or may not be rounded.
            Node::MulAdd(a, b, c) => {
                let product = of(a).times(of(b));
                let slack =
                    if product.fits(dtype) { 0.0 } else { product.magnitude() * two_to(-dtype.fraction_bits()) };
                product.hull(product.bounded_by(dtype)).plus(of(c)).plus(Self { low: -slack, high: slack, whole: true })
            }
            Node::Convert(x) if dtype.is_float() || dtype == DType::Bool => of(x),
            Node::Convert(x) | Node::Truncate(x) => of(x).rounded(f64::trunc),
            Node::Scale { value, multiplier, shift, double_round } => {
                scale(of(value), of(multiplier), of(shift), double_round)
            }
            Node::Require { value, .. } => of(value),
            Node::Leaf(_) | Node::Gather(..) | Node::Bitcast(_) | Node::Dot(..) => Self::ANY,
        };
        exact.bounded_by(dtype)
    }
}

fn unary(op: UnaryOp, x: Interval) -> Interval {
    match op {
        _ if x == Interval::ANY => Interval::ANY,
        UnaryOp::Negate => Interval { low: -x.high, high: -x.low, ..x },
        UnaryOp::Abs => Interval { low: 0.0, high: x.magnitude(), ..x },
        UnaryOp::CountLeadingZeros | UnaryOp::CountOnes => Interval::integers(0.0, 64.0),
        UnaryOp::Floor => x.rounded(f64::floor),
        UnaryOp::RoundToZero => x.rounded(f64::trunc),
        UnaryOp::RoundToEven => x.rounded(f64::round_ties_even),
        _ => Interval::ANY,
    }
}

fn binary(op: BinaryOp, dtype: DType, a: Interval, b: Interval) -> Interval {
    let is_count = b.low >= 0.0 && b.high < dtype.bits().into();
    match op {
        BinaryOp::Add => a.plus(b),
        BinaryOp::Sub => a.plus(unary(UnaryOp::Negate, b)),
        BinaryOp::Mul => a.times(b),
        BinaryOp::Div if dtype.is_float() && (b.low > 0.0 || b.high < 0.0) => {
            Interval { whole: false, ..a.corners(b, |a, b| a / b) }
        }
        BinaryOp::Min | BinaryOp::MinLoose | BinaryOp::MinNumber => a.corners(b, f64::min),
        BinaryOp::Max | BinaryOp::MaxLoose | BinaryOp::MaxNumber => a.corners(b, f64::max),
        BinaryOp::And if b.low >= 0.0 => Interval::integers(0.0, b.high),
        BinaryOp::ShiftLeft if is_count => a.corners(b, |x, count| x * two_to(count as i64)),
        BinaryOp::ShiftRight if is_count => a.corners(b, |x, count| (x * two_to(-count as i64)).floor()),
        _ => Interval::ANY,
    }
}

fn compare(comparison: Comparison, a: Interval, b: Interval) -> Interval {
    let (always, never) = match comparison {
        _ if a == Interval::ANY || b == Interval::ANY => (false, false),
        Comparison::Equal => (false, a.high < b.low || b.high < a.low),
        Comparison::NotEqual => (a.high < b.low || b.high < a.low, false),
        Comparison::Less => (a.high < b.low, a.low >= b.high),
        Comparison::LessEqual => (a.high <= b.low, a.low > b.high),
        Comparison::Greater => return compare(Comparison::Less, b, a),
        Comparison::GreaterEqual => return compare(Comparison::LessEqual, b, a),
    };
    Interval::integers(always.into(), (!never).into())
}

fn scale(value: Interval, multiplier: Interval, shift: Interval, double_round: bool) -> Interval {
    let is_valid = multiplier.low >= 0.0 && shift.low >= 2.0 && shift.high <= 62.0;
    if !is_valid || value.magnitude() * multiplier.high * two_to(-shift.low as i64) > f64::from(i32::MAX - 2) {
        return Interval::ANY;
    }
    let corners = iproduct!([value.low, value.high], [multiplier.low, multiplier.high], [shift.low, shift.high]);
    let results = corners.map(|(v, m, s)| f64::from(apply_scale(v as i32, m as i32, s as i32, double_round)));
    let range = results.map(|result| Interval::integers(result, result)).reduce(Interval::hull).expect("a corner");
    // The rounding term changes with the shift.
    if shift.as_point().is_some() { range } else { range.plus(Interval::integers(-1.0, 1.0)) }
}
