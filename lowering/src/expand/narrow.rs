//! Moves the types that machines lack into wider ones: padded integers into whole ones, small floats into `F32`.
//! Each result is brought back to a value of its own type, and memory holds a small float as an unsigned integer.

use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Access, Leaf, Op};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId, UnaryOp};
use tosa_aot_ir::{DType, Scalar};

use super::convert::convert;
use crate::Device;
use tosa_aot_ir::linalg::{Expr, ExprBuilder};
use tosa_aot_ir::scalar::{build, two_to};

pub fn widen(op: &mut Op, device: &Device) {
    if op.body.iter().all(|(id, _)| !is_narrow(op.body.dtype(id))) {
        return;
    }
    let old = op.clone();
    let mut widener = Widener { old: &old, device, encodings: FxHashMap::default(), unrounded: FxHashMap::default() };
    op.rewrite(|body, id, node, dtype| build(body, |builder| widener.widen(builder, id, node, dtype)));
    for (store, old_store) in op.stores.iter_mut().zip(&old.stores) {
        let dtype = old.body.dtype(old_store.value);
        if is_narrow(dtype) {
            store.access = with_stored_fill(&store.access, dtype);
            store.value = build(&mut op.body, |builder| widener.encoded(builder.get(store.value), dtype));
        }
    }
}

struct Widener<'op> {
    old: &'op Op,
    device: &'op Device,
    /// The stored form of a widened node of a narrow type, where it is at hand. Moving data thus computes nothing.
    encodings: FxHashMap<(NodeId, DType), NodeId>,
    /// What each old node gave before it was brought back to its type.
    unrounded: FxHashMap<NodeId, NodeId>,
}

impl Widener<'_> {
    fn widen<'a>(&mut self, builder: ExprBuilder<'a>, id: NodeId, node: Node<Leaf>, dtype: DType) -> Expr<'a> {
        let get = |id| builder.get(id);
        let source = self.old.body[id].operands().next().map_or(dtype, |operand| self.old.body.dtype(operand));
        let wide = carrier(dtype);
        let result = match node {
            Node::Bitcast(x) => {
                let bits = self.encoded(get(x), source).bitcast(stored(dtype));
                if dtype.is_float() { return self.decoded(bits, dtype) } else { bits }
            }
            Node::Convert(x) if !is_narrow(dtype) => return get(x).convert(dtype),
            _ if !is_narrow(dtype) => return builder.add(node, dtype),
            Node::Const(value) => return self.decoded(builder.constant(value.bitcast(stored(dtype))), dtype),
            _ if let Some(Leaf::Load(access)) = node.leaf() => {
                let load = node.map(|_| Leaf::Load(with_stored_fill(access, dtype)), |operand| operand);
                return self.decoded(builder.add(load, stored(dtype)), dtype);
            }
            Node::Select(condition, a, b) if [a, b].iter().all(|&side| self.encodings.contains_key(&(side, dtype))) => {
                let bits = get(condition).select(self.encoded(get(a), dtype), self.encoded(get(b), dtype));
                return self.decoded(bits, dtype);
            }
            Node::Convert(x) if dtype.is_float() => roundable(get(x)),
            Node::Convert(x) if source.is_float() => {
                let (least, greatest) = dtype.integer_range();
                get(x).convert(wide).clamp(least as i64, greatest as i64)
            }
            Node::Convert(x) => get(x).convert(wide),
            Node::Unary(op @ (UnaryOp::CountLeadingZeros | UnaryOp::CountOnes), x) => {
                (get(x) << i64::from(wide.bits() - dtype.bits())).unary(op).min(i64::from(dtype.bits()))
            }
            // A sum stays wide until it is whole, and so do its terms.
            Node::Binary(op, a, b) if let Some(side) = self.running_side(id) => {
                let term = self.old.body[id].operands().nth(1 - side).and_then(|term| self.unrounded.get(&term));
                let mut operands = [a, b];
                if let (Some(&term), BinaryOp::Add) = (term, op) {
                    operands[1 - side] = term;
                }
                return get(operands[0]).binary(op, get(operands[1]));
            }
            _ if is_closed(&node, dtype) => return builder.add(node, wide),
            _ => builder.add(node, wide),
        };
        if matches!(self.old.body[id], Node::Binary(BinaryOp::Mul, ..)) {
            self.unrounded.insert(id, result.id);
        }
        match self.half_bits(result, dtype) {
            Some(bits) => self.decoded(bits, dtype),
            None => narrowed(result, dtype),
        }
    }

    /// Which operand is the accumulator, if the old node is an update that may be applied in any order and that no
    /// other node watches.
    fn running_side(&self, id: NodeId) -> Option<usize> {
        let body = &self.old.body;
        let (accumulator, _) = self.old.accumulators.iter().find(|(_, accumulator)| accumulator.update == id)?;
        let is_running = |operand| body[operand] == Node::Leaf(Leaf::Running(accumulator));
        let readers = body.iter().flat_map(|(_, node)| node.operands()).filter(|&x| x == id || is_running(x)).count();
        let is_arithmetic = matches!(body[id], Node::Binary(BinaryOp::Add | BinaryOp::Mul, ..));
        body[id].operands().position(is_running).filter(|_| is_arithmetic && readers == 1)
    }

    fn encoded<'a>(&self, x: Expr<'a>, dtype: DType) -> Expr<'a> {
        match self.encodings.get(&(x.id, dtype)) {
            Some(&bits) => x.builder.get(bits),
            None if is_small_float(dtype) => self.half_bits(x, dtype).unwrap_or_else(|| encode(x, dtype)),
            None => x,
        }
    }

    /// `x` rounded to `dtype` and encoded, if one instruction does that.
    fn half_bits<'a>(&self, x: Expr<'a>, dtype: DType) -> Option<Expr<'a>> {
        let is_native = self.device.converts_halves && (x.dtype(), dtype) == (DType::F32, DType::F16);
        is_native.then(|| x.convert(dtype).bitcast(stored(dtype)))
    }

    fn decoded<'a>(&mut self, bits: Expr<'a>, dtype: DType) -> Expr<'a> {
        if !is_small_float(dtype) {
            return bits;
        }
        let x = match dtype {
            DType::F16 if self.device.converts_halves => bits.bitcast(dtype).convert(DType::F32),
            _ => decode(bits, dtype),
        };
        self.encodings.insert((x.id, dtype), bits.id);
        x
    }
}

/// Whether a node computed in the wider type always gives a value of the narrow one.
fn is_closed(node: &Node<Leaf>, dtype: DType) -> bool {
    use BinaryOp::*;
    match node {
        Node::Unary(UnaryOp::Negate | UnaryOp::Abs, _) => dtype.is_float(),
        Node::Binary(op, ..) => {
            matches!(op, Min | Max | MinLoose | MaxLoose | MinNumber | MaxNumber | And | Or | Xor | ShiftRight)
        }
        _ => matches!(node, Node::Select(..) | Node::Require { .. } | Node::Leaf(Leaf::Running(_))),
    }
}

fn is_small_float(dtype: DType) -> bool {
    dtype.is_float() && dtype.bits() < 32
}

fn is_narrow(dtype: DType) -> bool {
    carrier(dtype) != dtype
}

/// The type that computes for `dtype`.
fn carrier(dtype: DType) -> DType {
    if is_small_float(dtype) { DType::F32 } else { stored(dtype) }
}

/// The type that loads and stores for `dtype`.
fn stored(dtype: DType) -> DType {
    if is_small_float(dtype) { dtype.unsigned_storage() } else { dtype.unpadded() }
}

fn with_stored_fill(access: &Access, dtype: DType) -> Access {
    Access { fill: access.fill.map(|fill| fill.bitcast(stored(dtype))), ..access.clone() }
}

/// The value of `dtype` that `x` wraps or rounds to, in the type that carries it.
fn narrowed(x: Expr, dtype: DType) -> Expr {
    match dtype {
        _ if dtype.is_padded() => {
            let unused = i64::from(x.dtype().bits() - dtype.bits());
            x << unused >> unused
        }
        _ if is_small_float(dtype) => round(x, dtype),
        _ => x,
    }
}

/// `x` as a float that rounds to every small float as `x` itself does.
fn roundable(x: Expr) -> Expr {
    match x.dtype() {
        DType::F32 | DType::F64 => x,
        dtype if dtype.bits() <= 16 => convert(x, DType::F32),
        dtype if dtype.bits() == 32 => convert(x, DType::F64),
        _ => {
            // The low bits of a long integer matter only as a whole, to break ties.
            let sticky = (x | ((x & 0x7ff) + 0x7ff)) & !0x7ff;
            convert(convert(x, DType::F64).abs().ge(two_to(53)).select(sticky, x), DType::F64)
        }
    }
}

/// Rounds an `F32` or `F64` to a small float, ties to even, and gives it as an `F32`.
fn round(x: Expr, dtype: DType) -> Expr {
    let wide = x.dtype();
    if (wide, dtype) == (DType::F32, DType::BF16) {
        let bits = (x.bits() + ((x.bits() >> 16) & 1) + 0x7fff) & !0xffff;
        return x.is_nan().select(f64::NAN, bits.bitcast(wide));
    }
    let (overflow, bias) = (Scalar::float(dtype, f64::INFINITY), dtype.exponent_bias());
    let largest = Scalar { bits: overflow.bits - 1, dtype }.to_f64();
    // Adding a large enough power of two pushes the unwanted bits off the end.
    let power = (x.bits() & x.lift(f64::INFINITY).bits()).bitcast(wide).clamp(two_to(1 - bias), two_to(bias + 2));
    let pusher = power * two_to(wide.fraction_bits() - dtype.fraction_bits());
    let magnitude = x.abs() + pusher - pusher;
    magnitude.gt(largest).select(overflow.to_f64().abs(), magnitude).with_sign_of(x).convert(DType::F32)
}

/// How far a small float's fields lie below those of an `F32`, and what its exponent field then lacks.
fn alignment(dtype: DType) -> (i64, i64) {
    (23 - dtype.fraction_bits(), (127 - dtype.exponent_bias()) << 23)
}

fn least_subnormal(dtype: DType) -> f64 {
    Scalar { dtype, bits: 1 }.to_f64()
}

fn code(dtype: DType, value: f64) -> i64 {
    Scalar::float(dtype, value).bits as i64
}

/// No subnormal `F32` arises on the way, here or in [`encode`]: some machines are very slow with them.
fn decode(bits: Expr, dtype: DType) -> Expr {
    let bits = bits.convert(DType::I32);
    let signed = (bits << i64::from(32 - dtype.bits())).bitcast(DType::F32);
    if dtype == DType::BF16 {
        return signed;
    }
    let (shift, rebias) = alignment(dtype);
    let magnitude = bits & ((1 << (dtype.bits() - 1)) - 1);
    let normal = (magnitude << shift) + rebias;
    let value = magnitude.ge(code(dtype, f64::INFINITY)).select(normal | 0x7f80_0000, normal).bitcast(DType::F32);
    let subnormal = magnitude.convert(DType::F32) * least_subnormal(dtype);
    magnitude.lt(1 << dtype.fraction_bits()).select(subnormal, value).with_sign_of(signed)
}

/// The bits of a small float, from an `F32` that holds its value.
fn encode(x: Expr, dtype: DType) -> Expr {
    let top = x.bits() >> i64::from(32 - dtype.bits());
    if dtype == DType::BF16 {
        return top.convert(stored(dtype));
    }
    let (shift, rebias) = alignment(dtype);
    let normal = ((x.abs().bits() - rebias) >> shift).min(code(dtype, f64::INFINITY));
    let subnormal = (x.abs() * (1.0 / least_subnormal(dtype))).truncate();
    let magnitude = normal.lt(1 << dtype.fraction_bits()).select(subnormal, normal);
    (x.is_nan().select(code(dtype, f64::NAN), magnitude) | (top & (1 << (dtype.bits() - 1)))).convert(stored(dtype))
}
