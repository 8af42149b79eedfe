//! Every expansion against the definition of its node.

use std::f64::consts::{FRAC_PI_2, PI};

use cranelift_entity::EntityRef;
use itertools::{Itertools, iproduct};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tosa_aot_ir::Scalar;
use tosa_aot_ir::linalg::{Access, Accumulator, AccumulatorId, Dim, Store, ValueId};
use tosa_aot_ir::scalar::{Body, Comparison, NodeId};

use super::*;

const DEVICES: [Device; 3] = [Device::WITH_FMA, Device::WITHOUT_FMA, Device::GPU];

/// One stored node, before and after expansion.
struct Case {
    plain: Op,
    expanded: Op,
}

impl Case {
    fn new(inputs: &[DType], device: &Device, node: impl FnOnce(&mut Body<Leaf>, &[NodeId]) -> NodeId) -> Self {
        Self::within(f64::INFINITY, inputs, device, node)
    }

    /// Angles are known to be at most `reach`.
    fn within(
        reach: f64,
        inputs: &[DType],
        device: &Device,
        node: impl FnOnce(&mut Body<Leaf>, &[NodeId]) -> NodeId,
    ) -> Self {
        let mut plain = Op::default();
        let loads = inputs.iter().enumerate().map(|(input, &dtype)| plain.body.leaf(Leaf::Load(access(input)), dtype));
        let loads = loads.collect_vec();
        plain.stores.push(Store::new(access(inputs.len()), node(&mut plain.body, &loads)));
        let mut expanded = plain.clone();
        expand(&mut expanded, reach, device);
        expanded.body.iter().for_each(|(id, _)| assert!(is_instruction(&expanded.body, id), "{:?}", expanded.body[id]));
        expanded.rewrite(|body, _, node, dtype| match node {
            Node::MulAdd(a, b, c) if !device.fma => {
                let product = body.binary(BinaryOp::Mul, a, b);
                body.binary(BinaryOp::Add, product, c)
            }
            _ => body.add(node, dtype),
        });
        Self { plain, expanded }
    }

    fn expected(&self, inputs: &[Scalar]) -> Scalar {
        run(&self.plain, inputs)
    }

    fn found(&self, inputs: &[Scalar]) -> Scalar {
        Scalar { dtype: self.plain.body.dtype(self.plain.stores[0].value), ..run(&self.expanded, inputs) }
    }

    fn assert_exact(&self, inputs: &[Scalar]) {
        let (expected, found) = (self.expected(inputs), self.found(inputs));
        let node = &self.plain.body[self.plain.stores[0].value];
        let are_nans = expected.to_f64().is_nan() && found.to_f64().is_nan();
        assert!(expected == found || are_nans, "{node:?} of {inputs:x?}: {found:x?}, not {expected:x?}");
    }
}

fn access(value: usize) -> Access {
    Access::identity(ValueId::new(value), &[])
}

fn run(op: &Op, inputs: &[Scalar]) -> Scalar {
    let values = op.body.evaluate(|leaf, dtype, _| match leaf {
        Leaf::Load(access) => inputs[access.value.index()].bitcast(dtype),
        _ => unreachable!(),
    });
    values.unwrap()[op.stores[0].value.index()]
}

fn is_instruction(body: &Body<Leaf>, id: NodeId) -> bool {
    use DType::*;
    use UnaryOp::*;
    let dtype = body.dtype(id);
    !dtype.is_padded()
        && !matches!(dtype, F8E4M3 | F8E5M2 | F16 | BF16)
        && match body[id] {
            Node::Unary(op, _) => {
                matches!(op, Negate | Abs | Not | Rarely | CountLeadingZeros | CountOnes)
                    || matches!(op, Sqrt | Floor | Ceil | RoundToZero | RoundToEven)
            }
            Node::Binary(op, ..) => !matches!(op, BinaryOp::Rem | BinaryOp::Pow | BinaryOp::Atan2),
            Node::Convert(x) if dtype.is_float() => matches!(body.dtype(x), I32 | I64 | U64 | F32 | F64),
            Node::Convert(x) => !body.dtype(x).is_float(),
            Node::Scale { .. } => false,
            _ => true,
        }
}

/// The edges of a type, then values of every size.
fn samples(dtype: DType, count: usize) -> Vec<Scalar> {
    let mut random = StdRng::seed_from_u64(1);
    let mut values = Vec::new();
    if dtype.is_float() {
        let edges = [0.0, 0.5, 1.0, 2.0, 3.0, f64::INFINITY, f64::NAN, Scalar { dtype, bits: 1 }.to_f64()];
        values.extend(edges.iter().flat_map(|&edge| [edge, -edge]).map(|edge| Scalar::float(dtype, edge)));
    } else {
        let (least, greatest) = dtype.integer_range();
        values.extend([least, greatest, 0, 1, -1, 2].map(|edge| Scalar::int(dtype, edge as i64)));
    }
    values.extend((0..count).map(|index| {
        let (bits, size) = (random.random::<i64>(), random.random_range(0..64));
        // Few significant bits and a small nudge make ties and near ties.
        let tie = (bits >> random.random_range(50..62) << size).wrapping_add(random.random_range(-1..=1));
        match (dtype.is_float(), index % 4) {
            (false, 0) => Scalar::int(dtype, tie),
            (false, _) => Scalar::int(dtype, bits >> size),
            (true, 0) => Scalar::float(dtype, tie as f64 * two_to(random.random_range(-70..8))),
            (true, 1) => Scalar::int(dtype.unsigned_storage(), bits).bitcast(dtype),
            (true, _) => Scalar::float(dtype, bits as f64 * two_to(random.random_range(-66..-55))),
        }
    }));
    values
}

#[test]
fn conversions_are_exact() {
    for (from, to) in iproduct!(DType::ALL, DType::ALL).filter(|(from, to)| from != to) {
        let case = Case::new(&[from], &Device::WITH_FMA, |body, x| body.convert(x[0], to));
        samples(from, 2000).into_iter().for_each(|x| case.assert_exact(&[x]));
    }
}

#[test]
fn every_small_float_survives_decoding_and_encoding() {
    for dtype in [DType::F8E4M3, DType::F8E5M2, DType::F16, DType::BF16] {
        let case = Case::new(&[dtype], &Device::WITH_FMA, |body, x| body.unary(UnaryOp::Negate, x[0]));
        (0..1 << dtype.bits()).for_each(|bits| case.assert_exact(&[Scalar { dtype, bits }]));
    }
}

#[test]
fn moving_a_small_float_computes_nothing() {
    let case = Case::new(&[DType::Bool, DType::F16], &Device::WITH_FMA, |body, x| {
        let padding = body.float(DType::F16, 1.5);
        body.select(x[0], x[1], padding)
    });
    assert_eq!(case.expanded.body.len(), 4);
}

#[test]
fn exact_operators_are_exact() {
    use BinaryOp::*;
    use UnaryOp::*;
    for dtype in DType::ALL {
        let (unary, binary): (&[_], &[_]) = match dtype.is_float() {
            true => (&[Abs, Floor, Ceil, RoundToZero, RoundToEven, RoundAway, Sqrt], &[Add, Sub, Mul, Div, Rem, Min]),
            false => (
                &[Negate, Abs, Not, CountLeadingZeros, CountOnes],
                &[Add, Sub, Mul, Div, Rem, Min, MaxNumber, Xor, ShiftLeft, ShiftRight],
            ),
        };
        for &op in unary {
            let case = Case::new(&[dtype], &Device::WITH_FMA, |body, x| body.unary(op, x[0]));
            samples(dtype, 500).into_iter().for_each(|x| case.assert_exact(&[x]));
        }
        let values = samples(dtype, 50);
        for &op in binary {
            let case = Case::new(&[dtype; 2], &Device::WITH_FMA, |body, x| body.binary(op, x[0], x[1]));
            iproduct!(&values, &values).for_each(|(&a, &b)| case.assert_exact(&[a, b]));
            for &b in &values[..8] {
                let case = Case::new(&[dtype], &Device::WITH_FMA, |body, x| {
                    let b = body.constant(b);
                    body.binary(op, x[0], b)
                });
                values.iter().for_each(|&a| case.assert_exact(&[a]));
            }
        }
        for comparison in [Comparison::Equal, Comparison::Less, Comparison::GreaterEqual] {
            let case = Case::new(&[dtype; 2], &Device::WITH_FMA, |body, x| body.compare(comparison, x[0], x[1]));
            iproduct!(&values, &values).for_each(|(&a, &b)| case.assert_exact(&[a, b]));
        }
    }
}

#[test]
fn scaling_is_exact_with_a_known_or_unknown_shift() {
    let values = samples(DType::I32, 24);
    for (shift, double_round, is_known) in iproduct!(2..=62, [false, true], [false, true]) {
        let case = Case::new(&[DType::I32; 3], &Device::WITH_FMA, |body, x| {
            let shift = if is_known { body.int(DType::I32, shift) } else { x[2] };
            body.add(Node::Scale { value: x[0], multiplier: x[1], shift, double_round }, DType::I32)
        });
        iproduct!(&values, &values).for_each(|(&a, &b)| case.assert_exact(&[a, b, Scalar::int(DType::I32, shift)]));
    }
}

#[test]
fn a_sum_of_small_floats_keeps_its_form() {
    let mut op = Op { dims: [Dim::reduction(4)].into_iter().collect(), ..Op::default() };
    let [x, running, reduced] =
        [Leaf::Load(access(0)), Leaf::Running(AccumulatorId::FIRST), Leaf::Reduced(AccumulatorId::FIRST)]
            .map(|leaf| op.body.leaf(leaf, DType::F16));
    let square = op.body.binary(BinaryOp::Mul, x, x);
    let (initial, update) = (op.body.float(DType::F16, 0.0), op.body.binary(BinaryOp::Add, running, square));
    op.accumulators.push(Accumulator { initial, update });
    op.stores.push(Store::new(access(1), reduced));
    expand(&mut op, 0.0, &Device::WITH_FMA);
    let Node::Binary(BinaryOp::Add, running, term) = op.body[op.accumulators[AccumulatorId::FIRST].update] else {
        panic!("no sum")
    };
    assert_eq!(op.body[running], Node::Leaf(Leaf::Running(AccumulatorId::FIRST)));
    assert!(matches!(op.body[term], Node::Binary(BinaryOp::Mul, ..)));
}

/// The bound in `docs/functions.md`, in ulps.
fn documented_ulps(op: UnaryOp, dtype: DType) -> f64 {
    let (single, double) = match op {
        UnaryOp::Exp => (1.3, 1.3),
        UnaryOp::Sigmoid | UnaryOp::Tanh | UnaryOp::Expm1 => (2.1, 2.1),
        UnaryOp::Log1p => (1.1, 1.1),
        UnaryOp::Sin | UnaryOp::Cos => (0.51, 0.9),
        UnaryOp::Tan => (0.51, 1.2),
        UnaryOp::Log | UnaryOp::Cbrt => (1.0, 1.0),
        UnaryOp::Rsqrt => (1.5, 1.5),
        UnaryOp::Erf => (5.0, 2.0),
        UnaryOp::Erfc => (7.5, 5.0),
        _ => panic!("{op:?} has no bound"),
    };
    if dtype == DType::F32 { single } else { double }
}

/// So many ulps of a result, and in `F64` one more, since libm has no wider type to compute the reference in.
fn allowance(ulps: f64, dtype: DType, exact: f64) -> f64 {
    let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits()).max(two_to(1 - dtype.exponent_bias()));
    (ulps + f64::from(dtype == DType::F64)) * (binade * two_to(-dtype.fraction_bits()))
}

fn assert_close(what: impl std::fmt::Debug, found: Scalar, exact: f64, bound: f64) {
    let rounded = Scalar::float(found.dtype, exact);
    let (value, overflows) = (found.to_f64(), Scalar::float(found.dtype, exact.abs() + bound).to_f64().is_infinite());
    let holds = match exact {
        _ if exact.is_nan() => value.is_nan(),
        _ if exact == 0.0 || exact.is_infinite() => found == rounded,
        _ => (value - exact).abs() <= bound || (overflows && value == exact * f64::INFINITY),
    };
    assert!(holds, "{what:?} in {}: {value:e}, not {exact:e} ± {bound:e}", found.dtype);
}

fn assert_accurate(op: UnaryOp, device: &Device, reach: f64, dtype: DType, inputs: impl IntoIterator<Item = Scalar>) {
    let case = Case::within(reach, &[dtype], device, |body, x| body.unary(op, x[0]));
    for x in inputs {
        let (found, mut exact) = (case.found(&[x]), x.convert(DType::F64).unary(op).to_f64());
        if op == UnaryOp::Sigmoid && x.to_f64() < -40.0 {
            // The reference's quotient overflows before this underflows.
            exact = x.to_f64().exp();
        }
        let may_flush = matches!(op, UnaryOp::Exp | UnaryOp::Sigmoid) && dtype == DType::F32;
        if !(may_flush && found.bits == 0 && exact < f32::MIN_POSITIVE.into()) {
            let bound = allowance(documented_ulps(op, dtype), dtype, exact);
            assert_close((op, x.to_f64(), device.fma, reach), found, exact, bound);
        }
    }
}

#[test]
fn functions_keep_their_bounds() {
    use UnaryOp::*;
    let functions = [Exp, Sigmoid, Tanh, Erf, Erfc, Expm1, Log, Log1p, Cbrt, Rsqrt, Sin, Cos, Tan];
    for (op, dtype, device) in iproduct!(functions, [DType::F32, DType::F64], &DEVICES) {
        let edges = [-745.0, -708.3, -103.0, -87.34, -87.3, -87.0, 10.2, 27.1, 88.5, 88.72, 88.73, 709.7, 709.8, PI];
        let inputs = samples(dtype, 10_000).into_iter().chain(edges.map(|x| Scalar::float(dtype, x)));
        assert_accurate(op, device, f64::INFINITY, dtype, inputs);
    }
}

/// For each spacing of floats, one that is very near a multiple of `π / 2`, by Euclid's algorithm on libm's remainders.
fn angles_near_quarter_turns(dtype: DType) -> Vec<Scalar> {
    let digits = dtype.fraction_bits() + 1;
    let nearest = |unit: f64| {
        let left = |count: f64| ((count * unit).tan().recip().atan().abs()).min((count * unit).tan().atan().abs());
        let (mut coarse, mut fine) = ((0.0, FRAC_PI_2), 1.0);
        loop {
            let next = coarse.0 + (coarse.1 / left(fine)).floor().max(1.0) * fine;
            if next >= two_to(digits) {
                return Scalar::float(dtype, fine * unit);
            }
            (coarse, fine) = ((fine, left(fine)), next);
        }
    };
    (1 - digits..=dtype.exponent_bias() + 1 - digits).map(|exponent| nearest(two_to(exponent))).collect()
}

#[test]
fn angles_of_any_size_keep_every_bit_of_their_remainder() {
    for dtype in [DType::F32, DType::F64] {
        let mut angles = angles_near_quarter_turns(dtype);
        let least = |x: &Scalar| x.to_f64().sin().abs().min(x.to_f64().cos().abs());
        let close = angles.iter().filter(|x| least(x) < two_to(4 - dtype.fraction_bits())).count();
        assert!(2 * close > angles.len(), "only {close} of {} angles are hard", angles.len());
        angles.push(Scalar::float(dtype, 6381956970095103.0 * two_to(797)));
        angles.extend(samples(dtype, 400));
        let reaches = [4e9, f64::INFINITY];
        for (op, device, reach) in iproduct!([UnaryOp::Sin, UnaryOp::Cos, UnaryOp::Tan], &DEVICES, reaches) {
            let within = angles.iter().copied().filter(|x| x.to_f64().abs() <= reach || !x.to_f64().is_finite());
            assert_accurate(op, device, reach, dtype, within);
        }
    }
}

#[test]
fn only_large_angles_pay_for_their_reduction() {
    for dtype in [DType::F32, DType::F64] {
        let sine = |reach| Case::within(reach, &[dtype], &Device::WITH_FMA, |body, x| body.unary(UnaryOp::Sin, x[0]));
        let [known, unknown] = [4e9, f64::INFINITY].map(|reach| sine(reach).expanded);
        assert!(3 * known.body.len() < 2 * unknown.body.len());
        // A magnitude, its bound, their comparison, the hint and the choice.
        assert!(unknown.body.usually_needed_by(unknown.roots()).count() <= known.body.len() + 5);
    }
}

#[test]
#[ignore = "takes minutes"]
fn tuned_functions_keep_their_bounds_for_every_argument_of_moderate_size() {
    for (op, device) in iproduct!([UnaryOp::Erf, UnaryOp::Tanh, UnaryOp::Exp, UnaryOp::Sigmoid], &DEVICES) {
        let magnitudes = u64::from(0.125f32.to_bits())..u64::from(8f32.to_bits());
        let inputs =
            iproduct!([0, 1 << 31], magnitudes).map(|(sign, bits)| Scalar { dtype: DType::F32, bits: sign | bits });
        assert_accurate(op, device, 0.0, DType::F32, inputs);
    }
}

#[test]
fn saturating_functions_reach_one_and_never_pass_it() {
    for ((op, start), device) in iproduct!([(UnaryOp::Erf, 3.6f32), (UnaryOp::Tanh, 8.6)], &DEVICES) {
        let case = Case::new(&[DType::F32], device, |body, x| body.unary(op, x[0]));
        let at = |x: f32| case.found(&[Scalar::float(DType::F32, x.into())]).to_f64();
        assert_eq!([at(f32::NEG_INFINITY), at(10.0)], [-1.0, 1.0], "{op:?}");
        assert!((start.to_bits()..(start + 0.1).to_bits()).all(|bits| at(f32::from_bits(bits)) <= 1.0), "{op:?}");
    }
}

#[test]
fn functions_of_two_floats_keep_their_bounds() {
    for (op, dtype, device) in iproduct!([BinaryOp::Pow, BinaryOp::Atan2], [DType::F32, DType::F64], &DEVICES) {
        let case = Case::new(&[dtype; 2], device, |body, x| body.binary(op, x[0], x[1]));
        let values = samples(dtype, 120);
        for (&a, &b) in iproduct!(&values, &values) {
            let exact = a.convert(DType::F64).binary(op, b.convert(DType::F64)).to_f64();
            let bound = allowance(if op == BinaryOp::Pow { 0.52 } else { 3.5 }, dtype, exact);
            assert_close((op, a.to_f64(), b.to_f64()), case.found(&[a, b]), exact, bound);
        }
    }
}

#[test]
fn powers_of_ten_are_correctly_rounded() {
    /// Those within a hundredth of an ulp of halfway between two floats.
    const NEAR_TIES: [i32; 3] = [-63, -21, 23];
    for device in &DEVICES {
        let case = Case::new(&[DType::F64; 2], device, |body, x| body.binary(BinaryOp::Pow, x[0], x[1]));
        for exponent in (-100..=100).filter(|exponent| !NEAR_TIES.contains(exponent)) {
            let found = case.found(&[10, exponent].map(|number| Scalar::float(DType::F64, number.into())));
            assert_eq!(Ok(found.to_f64()), format!("1e{exponent}").parse());
        }
    }
}

#[test]
fn large_powers_of_numbers_near_one_keep_their_bound() {
    let mut random = StdRng::seed_from_u64(2);
    for ((dtype, largest), device) in iproduct!([(DType::F32, 87.0), (DType::F64, 708.0)], &DEVICES) {
        let case = Case::new(&[dtype; 2], device, |body, x| body.binary(BinaryOp::Pow, x[0], x[1]));
        for _ in 0..2000 {
            let base: f64 = random.random_range(0.5..2.0);
            let [a, b] = [base, random.random_range(-largest..largest) / base.ln()].map(|x| Scalar::float(dtype, x));
            let exact = a.to_f64().powf(b.to_f64());
            assert_close((a.to_f64(), b.to_f64()), case.found(&[a, b]), exact, allowance(0.52, dtype, exact));
        }
    }
}

#[test]
fn quotients_and_roots_are_right_on_a_device_that_rounds_them_loosely() {
    // Such a device may flush the others.
    let is_kept = |x: &Scalar| !(x.to_f64() as f32).is_subnormal();
    let values = samples(DType::F32, 150).into_iter().filter(is_kept).collect_vec();
    for error in [-2, 2] {
        let mut quotient = Case::new(&[DType::F32; 2], &Device::GPU, |body, x| body.binary(BinaryOp::Div, x[0], x[1]));
        let mut root = Case::new(&[DType::F32], &Device::GPU, |body, x| body.unary(UnaryOp::Sqrt, x[0]));
        for case in [&mut quotient, &mut root] {
            case.expanded.rewrite(|body, _, node, dtype| match node {
                Node::Binary(BinaryOp::Div, ..) | Node::Unary(UnaryOp::Sqrt, _) => build(body, |builder| {
                    let exact = builder.add(node, dtype);
                    let is_moderate = exact.abs().gt(two_to(-120)) & exact.abs().lt(two_to(120));
                    is_moderate.select((exact.bits() + error).bitcast(dtype), exact)
                }),
                _ => body.add(node, dtype),
            });
        }
        values.iter().for_each(|&x| root.assert_exact(&[x]));
        let pairs = iproduct!(&values, &values).map(|(&a, &b)| [a, b]).filter(|pair| is_kept(&quotient.expected(pair)));
        pairs.for_each(|pair| quotient.assert_exact(&pair));
    }
}
