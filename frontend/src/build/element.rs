//! One element of a small tensor, as a function of sizes, and the arithmetic on such elements.
//!
//! A result is only given where it is exactly what the model computes, whatever the sizes are.

use std::iter::successors;

use tosa_aot_ir::graph::{MAX_SIZE_COMPLEXITY, ValueId};
use tosa_aot_ir::scalar::{BinaryOp, Comparison, Node, NodeId, UnaryOp};
use tosa_aot_ir::size::Atom;
use tosa_aot_ir::{DType, Scalar, Size};

/// No number is followed past this, so that none has saturated on the way.
const LARGEST: i64 = 1 << 61;
/// The most values of a size for which a rounding is tried one by one.
const MOST_TRIALS: i64 = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Constant(Scalar),
    /// Exactly that number. A boolean is 0 or 1.
    Exact(Ratio),
    /// The float that is nearest to it.
    Rounded(Ratio),
    /// Whatever a value has at a position.
    Data(ValueId, usize),
}

/// The denominator is positive. That of an exact number is a fixed power of two, and 1 unless it is a float.
#[derive(Clone, Copy, PartialEq)]
pub struct Ratio {
    numerator: Size,
    denominator: Size,
}

impl Element {
    /// `None` unless it is a whole number.
    pub fn as_size(self) -> Option<Size> {
        self.as_exact().filter(|ratio| ratio.denominator == 1).map(|ratio| ratio.numerator)
    }

    fn as_exact(self) -> Option<Ratio> {
        match self {
            Self::Constant(scalar) if scalar.dtype.is_float() => {
                let (value, denominators) = (scalar.to_f64(), (0..=52).map(|power| 1i64 << power));
                let mut ratios = denominators.map(|denominator| (value * denominator as f64, denominator));
                let (numerator, denominator) = ratios.find(|(it, _)| it.fract() == 0.0 && it.abs() < LARGEST as f64)?;
                Some(Ratio { numerator: (numerator as i64).into(), denominator: denominator.into() })
            }
            Self::Constant(scalar) => Some(Ratio::whole(i64::try_from(scalar.to_i128()).ok()?.into())),
            Self::Exact(ratio) => Some(ratio),
            Self::Rounded(_) | Self::Data(..) => None,
        }
    }

    /// The result of a node of a formula, which is not a leaf. `operand` gives the element and the type of another.
    pub fn compute(
        node: &Node<usize>,
        dtype: DType,
        operand: impl Fn(NodeId) -> (Option<Self>, DType),
    ) -> Option<Self> {
        let constant = |id| if let Some(Self::Constant(scalar)) = operand(id).0 { Some(scalar) } else { None };
        let (exact, whole) = (|id| operand(id).0?.as_exact(), |id| operand(id).0?.as_size());
        let result = match *node {
            Node::Size(size) => Ratio::whole(size),
            _ if node.operands().all(|id| constant(id).is_some()) => {
                let result =
                    node.evaluate(dtype, |id| constant(id).expect("a constant"), |_, _, _| unreachable!("a leaf"));
                return result.ok().map(Self::Constant);
            }
            Node::Select(condition, a, b) => match whole(condition)?.as_fixed() {
                Some(holds) => return operand(if holds != 0 { a } else { b }).0,
                None => exact(a)?.combine(exact(b)?, |a, b| choose(whole(condition)?, a, b))?,
            },
            Node::Convert(a) => return operand(a).0?.convert(operand(a).1, dtype),
            Node::Unary(op @ (UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::RoundToZero), a) => {
                Ratio::whole(operand(a).0?.round(op, dtype)?)
            }
            Node::Unary(UnaryOp::RoundToEven | UnaryOp::RoundAway, a) => Ratio::whole(whole(a)?),
            Node::Unary(op, a) => {
                let ratio @ Ratio { numerator: x, .. } = exact(a)?;
                let numerator = match op {
                    UnaryOp::Negate => -x,
                    UnaryOp::Abs => x.max(-x),
                    UnaryOp::Not if dtype == DType::Bool => opposite(x),
                    UnaryOp::Not => -x - 1,
                    _ => return None,
                };
                Ratio { numerator, ..ratio }
            }
            Node::Compare(comparison, a, b) => {
                Ratio::whole(exact(a)?.combine(exact(b)?, |a, b| Some(compare(comparison, a, b)))?.numerator)
            }
            Node::Binary(op, a, b) if dtype.is_float() => exact(a)?.float_result(op, exact(b)?)?,
            Node::Binary(op, a, b) => Ratio::whole(integer_result(op, dtype, whole(a)?, whole(b)?)?),
            _ => return None,
        };
        result.in_type(dtype)
    }

    fn convert(self, from: DType, to: DType) -> Option<Self> {
        match self {
            Self::Data(..) => (from.is_integer() && from.bits() < 64 && to == DType::I64).then_some(self),
            _ if to == DType::Bool => {
                Ratio::whole(compare(Comparison::NotEqual, self.as_exact()?.numerator, Size::ZERO)).in_type(to)
            }
            _ if from.is_float() && to.is_integer() => {
                Ratio::whole(self.round(UnaryOp::RoundToZero, from)?).in_type(to)
            }
            _ => self.as_exact()?.in_type(to),
        }
    }

    /// A float of type `dtype` as a whole number.
    fn round(self, op: UnaryOp, dtype: DType) -> Option<Size> {
        match self {
            // A ratio that is not whole is at least `1 / denominator` from one that is, and it was moved by less.
            Self::Rounded(ratio) if magnitude(ratio.numerator).max(ratio.denominator.most()) < whole_floats(dtype)? => {
                Some(ratio.round(op))
            }
            Self::Rounded(ratio) => ratio.round_by_trial(op, dtype),
            _ => Some(self.as_exact()?.round(op)),
        }
    }
}

impl Ratio {
    fn whole(numerator: Size) -> Self {
        Self { numerator, denominator: Size::ONE }
    }

    /// What an operator of that type gives, where this is the true result.
    fn in_type(self, dtype: DType) -> Option<Element> {
        let Self { numerator, denominator } = self.reduced()?;
        let (ratio, largest) = (Self { numerator, denominator }, magnitude(numerator));
        if !dtype.is_float() {
            let (least, most) = if dtype == DType::Bool { (0, 1) } else { dtype.integer_range() };
            let fits = least <= numerator.least().into() && most >= numerator.most().into();
            let constant = numerator.as_fixed().map(|value| Element::Constant(Scalar::int(dtype, value)));
            return fits.then(|| constant.unwrap_or(Element::Exact(ratio)));
        }
        let limit = whole_floats(dtype)?;
        let Some(power) = denominator.as_fixed().filter(|&it| it.count_ones() == 1 && it <= limit && largest <= limit)
        else {
            return Some(Element::Rounded(ratio));
        };
        // A zero does not become a constant, since its sign is not followed.
        let constant =
            numerator.as_fixed().filter(|&it| it != 0).map(|it| Scalar::float(dtype, it as f64 / power as f64));
        Some(constant.map_or(Element::Exact(ratio), Element::Constant))
    }

    /// Without the factors that both parts have. `None` if either is too large or too long.
    fn reduced(self) -> Option<Self> {
        let Self { numerator, denominator } = self;
        if !is_tractable(numerator) || !is_tractable(denominator) {
            return None;
        }
        let common = common_divisor(content(numerator), content(denominator));
        let reduced = Self { numerator: numerator / common, denominator: denominator / common };
        Some(numerator.exact_div(denominator).map_or(reduced, Self::whole))
    }

    /// Applies a function to the numerators of two exact numbers over one denominator.
    fn combine(self, other: Self, function: impl FnOnce(Size, Size) -> Option<Size>) -> Option<Self> {
        let denominator = self.denominator.max(other.denominator);
        let [a, b] = [self, other].map(|it| multiply(it.numerator, denominator / it.denominator));
        Some(Self { numerator: function(a?, b?)?, denominator })
    }

    fn float_result(self, op: BinaryOp, other: Self) -> Option<Self> {
        let (numerator, denominator) = match op {
            BinaryOp::Mul => (other.numerator, other.denominator),
            BinaryOp::Div if other.numerator.least() > 0 => (other.denominator, other.numerator),
            BinaryOp::Div if other.numerator.most() < 0 => (-other.denominator, -other.numerator),
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Min | BinaryOp::Max | BinaryOp::Rem => {
                return self.combine(other, |a, b| integer_result(op, DType::I64, a, b));
            }
            _ => return None,
        };
        Some(Self {
            numerator: multiply(self.numerator, numerator)?,
            denominator: multiply(self.denominator, denominator)?,
        })
    }

    fn round(self, op: UnaryOp) -> Size {
        let Self { numerator, denominator } = self;
        match op {
            UnaryOp::Floor => numerator / denominator,
            UnaryOp::Ceil => numerator.ceil_div(denominator),
            _ if denominator == 1 => numerator,
            _ => numerator.max(0) / denominator - (-numerator).max(0) / denominator,
        }
    }

    /// Rounds the nearest float to a size times a factor such as 0.7, which no float is. The factor's continued
    /// fraction gives simple ratios near it, and each is tried on every value of the size.
    fn round_by_trial(self, op: UnaryOp, dtype: DType) -> Option<Size> {
        let (factor, denominator) = (content(self.numerator), self.denominator.as_fixed()?);
        let size = self.numerator / factor;
        if size.most() - size.least() > MOST_TRIALS || magnitude(self.numerator).max(denominator) > 1 << 53 {
            return None;
        }
        let rounded = |value: i64| {
            let nearest = Scalar::float(dtype, (value * factor) as f64 / denominator as f64).to_f64();
            match op {
                UnaryOp::Floor => nearest.floor(),
                UnaryOp::Ceil => nearest.ceil(),
                _ => nearest.trunc(),
            }
        };
        let steps = successors(Some((factor, denominator)), |&(a, b)| (a % b != 0).then(|| (b, a % b)));
        let mut near = steps.scan([(0, 1), (1, 0)], |last, (a, b)| {
            *last = [last[1], (a / b * last[1].0 + last[0].0, a / b * last[1].1 + last[0].1)];
            Some(last[1])
        });
        let scaled = |size: Size, (above, below): (i64, i64)| {
            Self { numerator: size * above, denominator: below.into() }.round(op)
        };
        let suits = |&ratio: &(i64, i64)| {
            (size.least()..=size.most()).all(|value| scaled(value.into(), ratio).most() as f64 == rounded(value))
        };
        near.find(suits).map(|ratio| scaled(size, ratio))
    }
}

/// The true result, which may not fit the type.
fn integer_result(op: BinaryOp, dtype: DType, a: Size, b: Size) -> Option<Size> {
    let truncated = || match (b.least() > 0, b.most() < 0) {
        (true, _) => Some(Ratio { numerator: a, denominator: b }.round(UnaryOp::RoundToZero)),
        (_, true) => Some(Ratio { numerator: -a, denominator: -b }.round(UnaryOp::RoundToZero)),
        _ => None,
    };
    let power =
        || b.as_fixed().filter(|count| (0..i64::from(dtype.bits()).min(61)).contains(count)).map(|count| 1i64 << count);
    Some(match op {
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
        BinaryOp::And if dtype == DType::Bool => a.min(b),
        BinaryOp::Or if dtype == DType::Bool => a.max(b),
        BinaryOp::Xor if dtype == DType::Bool => (a - b).max(b - a),
        _ if !is_tractable(a) || !is_tractable(b) => return None,
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => multiply(a, b)?,
        BinaryOp::Div => truncated()?,
        BinaryOp::Rem => a - multiply(truncated()?, b)?,
        BinaryOp::ShiftLeft => multiply(a, power()?.into())?,
        BinaryOp::ShiftRight => a / power()?,
        _ => return None,
    })
}

/// 1 where it holds, and 0 elsewhere.
fn compare(comparison: Comparison, a: Size, b: Size) -> Size {
    // A constant such as `i64::MAX` compares as any other that is out of reach does.
    let [a, b] = [a, b].map(|it| if it.is_fixed() { it.clamp(-2 * LARGEST, 2 * LARGEST) } else { it });
    match comparison {
        Comparison::Equal | Comparison::NotEqual if !a.may_equal(b) => {
            i64::from(comparison == Comparison::NotEqual).into()
        }
        Comparison::Equal => (a - b + 1).min(b - a + 1).max(0),
        Comparison::NotEqual => (a - b).max(b - a).min(1),
        Comparison::Less => (b - a).clamp(0, 1),
        Comparison::LessEqual => (b - a + 1).clamp(0, 1),
        Comparison::Greater => (a - b).clamp(0, 1),
        Comparison::GreaterEqual => (a - b + 1).clamp(0, 1),
    }
}

/// `1 - holds`, in the form that the opposite comparison has.
fn opposite(holds: Size) -> Size {
    match holds.as_atom() {
        Some(&Atom::Min(a, b)) => opposite(a).max(opposite(b)),
        Some(&Atom::Max(a, b)) => opposite(a).min(opposite(b)),
        _ => -holds + 1,
    }
}

/// `a` where `holds` is 1, and `b` where it is 0.
pub fn choose(holds: Size, a: Size, b: Size) -> Option<Size> {
    let is = |comparison| compare(comparison, a, b) == holds;
    let chosen = match () {
        _ if is(Comparison::Equal) => b,
        _ if is(Comparison::NotEqual) => a,
        _ if is(Comparison::Less) || is(Comparison::LessEqual) => a.min(b),
        _ if is(Comparison::Greater) || is(Comparison::GreaterEqual) => a.max(b),
        _ => multiply(holds, a - b)? + b,
    };
    is_tractable(chosen).then_some(chosen)
}

fn multiply(a: Size, b: Size) -> Option<Size> {
    let is_short = a.complexity().saturating_mul(b.complexity()) <= 4 * MAX_SIZE_COMPLEXITY;
    is_short.then(|| a * b).filter(|&product| b == 1 || is_tractable(product))
}

fn is_tractable(size: Size) -> bool {
    let are_small = coefficients(size).all(|coefficient| coefficient.unsigned_abs() <= LARGEST as u64);
    are_small && magnitude(size) <= LARGEST && size.complexity() <= MAX_SIZE_COMPLEXITY
}

fn magnitude(size: Size) -> i64 {
    size.least().saturating_abs().max(size.most().saturating_abs())
}

fn coefficients(size: Size) -> impl Iterator<Item = i64> {
    size.terms().iter().map(|term| term.coefficient).chain([size.constant()])
}

/// The greatest number that divides each coefficient.
fn content(size: Size) -> i64 {
    coefficients(size).fold(0, common_divisor)
}

fn common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { common_divisor(b, a % b) }
}

/// Up to here, a type has every whole number. `None` for one that no size is computed in.
fn whole_floats(dtype: DType) -> Option<i64> {
    match dtype {
        DType::F16 => Some(1 << 11),
        DType::BF16 => Some(1 << 8),
        DType::F32 => Some(1 << 24),
        DType::F64 => Some(1 << 53),
        _ => None,
    }
}
