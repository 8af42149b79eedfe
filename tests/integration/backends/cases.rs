//! A kernel for each instruction at each type, and the data that they read.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tosa_aot_ir_cpu::loops::{
    Active, Address, Binary, Cast, Comparison, DotKind, Instruction, Kernel, Lane, Statement, Type, Unary, Value,
};

use super::write::{Writer, kernel};

/// Each has an input buffer, in this order.
const STORED: [Lane; 6] = [Lane::I8, Lane::I16, Lane::I32, Lane::I64, Lane::F32, Lane::F64];
pub const OUTPUT: u32 = STORED.len() as u32;
pub const BUFFER_BYTES: usize = 4096;
/// What every kernel is called with, after its buffers.
pub const ARGUMENTS: [i64; 4] = [3, 1, -2, (1 << 40) + 5];
/// The elements that a kernel computes. An input has room for four operands of this many.
const ELEMENTS: i64 = 128;
/// It ends with its buffer.
const TABLE: Address = Address { buffer: 0, index: None, offset: BUFFER_BYTES as i64 - 256 };

pub fn inputs() -> Vec<Vec<u8>> {
    let mut rng = StdRng::seed_from_u64(1);
    let floats =
        [0.0, 0.3, 0.5, 0.7, 1.0, 1.5, 2.5, 8388607.5, 8388609.0, 4.6e15, 1e-40, 1e38, f64::INFINITY, f64::NAN];
    let mut element = |lane: Lane| -> u64 {
        let sign = 1u64 << (lane.bits() - 1);
        let float = if rng.random() { floats[rng.random_range(0..floats.len())] } else { rng.random_range(0.0..300.0) };
        match lane {
            Lane::F32 => u64::from((float as f32).to_bits()) | rng.random::<u64>() & sign,
            Lane::F64 => float.to_bits() | rng.random::<u64>() & sign,
            _ if rng.random() => [0, 1, u64::MAX, sign, sign - 1, 0x8000_8000, 0x8080_8080][rng.random_range(0..7)],
            _ => rng.random::<u64>() >> (8 * rng.random_range(0..6)),
        }
    };
    let buffer = |lane| {
        let bytes = std::iter::repeat_with(|| element(lane).to_le_bytes().into_iter().take(size(lane) as usize));
        bytes.flatten().take(BUFFER_BYTES).collect()
    };
    STORED.map(buffer).into()
}

/// The lane of the values that a kernel stores.
pub fn output_lane(kernel: &Kernel) -> Lane {
    fn stored(statements: &[Statement]) -> Option<Value> {
        statements.iter().find_map(|statement| match statement {
            Statement::Store { value, .. } => Some(*value),
            Statement::For { body, .. } => stored(body),
            _ => None,
        })
    }
    kernel.types[stored(&kernel.body).unwrap()].lane
}

pub fn all() -> Vec<Kernel> {
    let mut cases = Cases { kernels: Vec::new(), ty: Type::INDEX };
    for lane in STORED.into_iter().chain([Lane::Bool]) {
        // A scalar, part of a register, a whole one of some target, and several.
        let lengths: &[u16] = match lane {
            Lane::I8 => &[1, 4, 16, 64],
            Lane::I16 => &[1, 2, 8, 32],
            Lane::I64 | Lane::F64 => &[1, 2, 16],
            _ => &[1, 2, 4, 8, 16],
        };
        for &lanes in lengths {
            cases.ty = Type::new(lane, lanes);
            cases.arithmetic();
            cases.comparisons();
            cases.casts();
            cases.movements();
            cases.control();
            if lane != Lane::Bool {
                cases.memory();
            }
            if lane == Lane::I32 {
                cases.narrowing();
            }
        }
    }
    // Shuffles that fill 512 bits from these have instructions of their own.
    cases.ty = Type::new(Lane::I8, 32);
    cases.movements();
    cases.kernels.extend([addressing(), varying_loops()]);
    for kind in [DotKind::U8I8, DotKind::I8I8, DotKind::I16I16] {
        let shapes = [(4, 2, false), (3, 4, false), (2, 2, true)];
        cases.kernels.extend(shapes.map(|(rows, steps, varies)| tile(kind, rows, steps, varies)));
    }
    cases.kernels
}

fn size(lane: Lane) -> i64 {
    i64::from(lane.bits() / 8)
}

fn buffer(lane: Lane) -> u32 {
    STORED.iter().position(|&stored| stored == lane).unwrap() as u32
}

/// Operand `which` of iteration `index`. Masks come from comparisons of several widths.
fn operand(w: &mut Writer, index: Value, ty: Type, which: i64) -> Value {
    if ty.lane == Lane::Bool {
        let source = ty.with_lane([Lane::F32, Lane::I8, Lane::I64][which as usize]);
        let [a, b] = [0, 1].map(|which| operand(w, index, source, which));
        return w.compare(Comparison::Less, true, a, b);
    }
    let address =
        w.address(buffer(ty.lane), index, size(ty.lane) * i64::from(ty.lanes), which * ELEMENTS * size(ty.lane));
    w.load(ty, address)
}

struct Cases {
    kernels: Vec<Kernel>,
    ty: Type,
}

impl Cases {
    fn add(&mut self, name: &str, write: impl FnOnce(&mut Writer)) {
        self.kernels.push(kernel(&format!("{name}_{}", self.ty), OUTPUT + 1, write));
    }

    /// A kernel that stores what `compute` makes of each iteration's index and operands.
    fn map<const N: usize>(&mut self, name: &str, compute: impl FnOnce(&mut Writer, Value, [Value; N]) -> Value) {
        let ty = self.ty;
        self.add(name, |w| {
            w.repeat(ELEMENTS / i64::from(ty.lanes), &[], |w, index, _| {
                let operands = std::array::from_fn(|which| operand(w, index, ty, which as i64));
                let result = compute(w, index, operands);
                let result =
                    if w.ty(result).lane == Lane::Bool { w.cast(Cast::ZeroExtend, result, Lane::I8) } else { result };
                let address = w.address(OUTPUT, index, (w.ty(result).bits() / 8).into(), 0);
                w.store(address, result);
                Vec::new()
            });
        });
    }

    fn arithmetic(&mut self) {
        use {Binary::*, Unary::*};
        let ty = self.ty;
        let unary = [
            Negate,
            Abs,
            Not,
            CountLeadingZeros,
            CountTrailingZeros,
            CountOnes,
            Sqrt,
            Floor,
            Ceil,
            RoundToZero,
            RoundToEven,
        ];
        for op in unary.into_iter().filter(|op| op.applies_to(ty.lane)) {
            self.map(&format!("{op:?}"), |w, _, [a]| w.define(ty, Instruction::Unary(op, a)));
        }
        let binary =
            [Add, Sub, Mul, Div, DivUnsigned, Min, Max, MinOrdered, MaxOrdered, MinUnsigned, MaxUnsigned, And, Or, Xor];
        for op in binary.into_iter().filter(|op| op.applies_to(ty.lane)) {
            self.map(&format!("{op:?}"), |w, _, [a, mut b]| {
                if ty.lane.is_integer() && matches!(op, Div | DivUnsigned) {
                    // Neither 0 nor -1.
                    b = w.with_constant(Or, b, 1);
                    b = w.with_constant(And, b, !2);
                }
                let result = w.binary(op, a, b);
                // Adding zero hides which zero it was.
                if ty.lane.is_float() && matches!(op, Min | Max) { w.with_constant(Add, result, 0) } else { result }
            });
        }
        for op in [MinOrdered, MaxOrdered].into_iter().filter(|op| op.applies_to(ty.lane)) {
            for (name, limit) in [("zero", 0.0), ("negative_zero", -0.0), ("one", 1.0)] {
                self.map(&format!("{op:?}_{name}"), |w, _, [a]| w.with_constant(op, a, float_bits(ty.lane, limit)));
            }
        }
        for op in [ShiftLeft, ShiftRightSigned, ShiftRightUnsigned].into_iter().filter(|op| op.applies_to(ty.lane)) {
            self.map(&format!("{op:?}"), |w, _, [a, b]| {
                let counts = w.with_constant(And, b, (ty.lane.bits() - 1).into());
                let first = w.define(ty.with_lanes(1), Instruction::Extract(counts, 0));
                let uniform = w.define(ty, Instruction::Splat(first));
                let shifted = [w.binary(op, a, counts), w.binary(op, a, uniform), w.with_constant(op, a, 3)];
                shifted.into_iter().reduce(|a, b| w.binary(Add, a, b)).unwrap()
            });
        }
        if ty.lane.is_float() {
            self.map("mul_add", |w, _, [a, b, c]| w.define(ty, Instruction::MulAdd(a, b, c)));
            for op in [Min, Max] {
                self.map(&format!("propagating_{op:?}"), |w, _, [a, b]| {
                    let (is_nan, plain) = (w.compare(Comparison::NotEqual, false, a, a), w.binary(op, a, b));
                    let result = w.define(ty, Instruction::Select(is_nan, a, plain));
                    w.with_constant(Add, result, 0)
                });
            }
            self.map("clamp", |w, _, [a]| {
                let [low, high] = [-1.5, 6.0].map(|bound| w.constant(ty, float_bits(ty.lane, bound)));
                let raised = w.binary(Max, low, a);
                w.binary(Min, high, raised)
            });
        }
        for kind in [DotKind::U8I8, DotKind::I8I8, DotKind::I16I16].into_iter().filter(|_| ty.lane == Lane::I32) {
            self.map(&format!("dot_{kind:?}"), |w, _, [sum, a, b]| w.define(ty, Instruction::Dot(kind, sum, a, b)));
        }
    }

    fn comparisons(&mut self) {
        use Comparison::*;
        let ty = self.ty;
        for signed in [false, true].into_iter().filter(|&signed| !signed || ty.lane.is_integer()) {
            // One bit of the result for each comparison.
            self.map(&format!("compare_{signed}"), |w, _, [a, b]| {
                let bits = [Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual].into_iter().zip(0..);
                bits.fold(w.constant(ty.with_lane(Lane::I8), 0), |result, (comparison, bit)| {
                    let holds = w.compare(comparison, signed, a, b);
                    let set = w.with_constant(Binary::Or, result, 1 << bit);
                    w.define(w.ty(set), Instruction::Select(holds, set, result))
                })
            });
        }
        self.map("lane_bits", |w, _, [a, b]| {
            let holds = w.compare(Less, false, a, b);
            w.define(Type::INDEX, Instruction::LaneBits(holds))
        });
        self.map("select", |w, index, [a, b]| {
            let condition = operand(w, index, ty.with_lane(Lane::Bool), 2);
            w.define(ty, Instruction::Select(condition, a, b))
        });
    }

    fn casts(&mut self) {
        use Cast::*;
        let ty = self.ty;
        for lane in STORED {
            let casts = [ZeroExtend, SignExtend, Wrap, SignedToFloat, UnsignedToFloat, FloatToSigned, Float];
            for cast in casts.into_iter().filter(|cast| cast.converts(ty, ty.with_lane(lane))) {
                self.map(&format!("{cast:?}_{lane:?}"), |w, _, [mut a]| {
                    if cast == FloatToSigned {
                        a = w.with_constant(Binary::Max, a, float_bits(ty.lane, -2e9));
                        a = w.with_constant(Binary::Min, a, float_bits(ty.lane, 2e9));
                    }
                    w.cast(cast, a, lane)
                });
            }
            let view = Type::new(lane, (ty.bits() / lane.bits()) as u16);
            if Bits.converts(ty, view) {
                self.map(&format!("bits_{lane:?}"), |w, _, [a]| {
                    // Arithmetic on both sides keeps the cast from folding into a load or a store.
                    let a = w.define(ty, Instruction::Unary(Unary::Negate, a));
                    let bits = w.define(view, Instruction::Cast(Bits, a));
                    w.define(view, Instruction::Unary(Unary::Abs, bits))
                });
            }
        }
    }

    fn movements(&mut self) {
        let (ty, scalar) = (self.ty, self.ty.with_lanes(1));
        let mut rng = StdRng::seed_from_u64(ty.bits().into());
        self.map("lanes", |w, _, []| w.define(ty, Instruction::Lanes((0..ty.lanes).map(|_| rng.random()).collect())));
        self.map("splat", |w, _, [a]| {
            let last = w.define(scalar, Instruction::Extract(a, ty.lanes - 1));
            w.define(ty, Instruction::Splat(last))
        });
        self.map("build", |w, _, [a]| {
            let reversed = (0..ty.lanes).rev().map(|lane| w.define(scalar, Instruction::Extract(a, lane))).collect();
            w.define(ty, Instruction::Build(reversed))
        });
        for (name, lanes) in [("shorter", ty.lanes.div_ceil(2)), ("as_long", ty.lanes), ("longer", 2 * ty.lanes)] {
            let picks = (0..lanes).map(|_| rng.random_range(0..2 * ty.lanes)).collect();
            self.map(name, |w, _, [a, b]| w.define(ty.with_lanes(lanes), Instruction::Shuffle(a, b, picks)));
        }
    }

    fn control(&mut self) {
        self.map("carry", |w, index, [a, b, c]| {
            let condition = operand(w, index, Type::new(Lane::Bool, 1), 0);
            let rotated = w.repeat(3, &[a, b], |w, _, values| vec![values[1], w.branch(condition, values[0], |_| c)]);
            w.branch(condition, rotated[1], |_| rotated[0])
        });
        self.map("carry_varying", |w, _, [a, b, c]| {
            let rounds = w.argument(0);
            w.repeat_up_to(8, Some(rounds), &[a, b, c], |_, _, values| vec![values[1], values[2], values[1]])[0]
        });
        self.map("fail", |w, _, [a, b]| {
            let never = w.compare(Comparison::Less, false, a, a);
            w.push(Statement::Fail { condition: never, code: 1 });
            let condition = w.compare(Comparison::Equal, false, a, b);
            w.push(Statement::Fail { condition, code: 0x8000_0002 });
            a
        });
    }

    /// Runs of stores that the backends join: full and short ones, side by side, apart, overlapping and partial.
    fn narrowing(&mut self) {
        let ty = self.ty;
        let bounds =
            [(0i64, 255i64), (3, 200), (-128, 127), (-90, 17), (-152, 103), (-32768, 32767), (0, 40000), (9, 2)];
        let places: [&[i64]; 4] = [&[0, 1, 2, 3, 4], &[0, 2, 3, 6, 8, 9], &[5, 1, 5], &[0, 1, 2, 3, 6, 7, 8]];
        for (number, (low, high)) in bounds.into_iter().enumerate() {
            for (lane, has_table) in [(Lane::I8, false), (Lane::I16, false), (Lane::I8, true), (Lane::I16, true)] {
                let places = places[(number + usize::from(has_table)) % places.len()];
                self.add(&format!("narrow_{number}_{lane:?}_{has_table}"), |w| {
                    let zero = w.constant(Type::INDEX, 0);
                    let values = (0..places.len() as i64).map(|which| {
                        let address = w.address(buffer(Lane::I32), zero, 0, 64 * which);
                        let word = w.load(ty, address);
                        // Some lanes come near the bounds, and some stay far beyond them.
                        let counts = w.define(
                            ty,
                            Instruction::Lanes((0..ty.lanes).map(|i| [23, 0, 24, 15][i as usize % 4]).collect()),
                        );
                        let value = w.binary(Binary::ShiftRightSigned, word, counts);
                        let value = w.with_constant(Binary::Max, value, low as u64);
                        let value = w.with_constant(Binary::Min, value, high as u64);
                        let mut value = w.with_constant(Binary::Add, value, 128);
                        if has_table {
                            let indices = w.cast(Cast::Wrap, value, Lane::I8);
                            let entry = w.define(w.ty(indices), Instruction::Lookup { table: TABLE, indices });
                            value = w.cast(Cast::SignExtend, entry, Lane::I32);
                        }
                        w.cast(Cast::Wrap, value, lane)
                    });
                    for (value, place) in values.collect::<Vec<_>>().into_iter().zip(places) {
                        let offset = place * size(lane) * i64::from(ty.lanes);
                        let lanes = if *place == 6 { Active::First(ty.lanes - 1) } else { Active::All };
                        w.push(Statement::Store {
                            address: Address { buffer: OUTPUT, index: None, offset },
                            value,
                            lanes,
                        });
                    }
                });
            }
        }
    }

    fn memory(&mut self) {
        let (ty, mask) = (self.ty, self.ty.with_lane(Lane::Bool));
        let source = buffer(ty.lane);
        // Both buffers end after the last active lane.
        let mut copy_end = |name: &str, count: u16, active: &dyn Fn(&mut Writer) -> Active| {
            self.add(&format!("{name}_{count}"), |w| {
                let offset = BUFFER_BYTES as i64 - i64::from(count) * size(ty.lane);
                let lanes = active(w);
                let value =
                    w.define(ty, Instruction::Load { address: Address { buffer: source, index: None, offset }, lanes });
                w.store(Address { buffer: OUTPUT, index: None, offset: 0 }, value);
                w.push(Statement::Store { address: Address { buffer: OUTPUT, index: None, offset }, value, lanes });
            })
        };
        for count in (0..=ty.lanes).filter(|count| *count < 8 || count % 8 == 7 || count % 12 == 0) {
            copy_end("first", count, &|_| Active::First(count));
        }
        let half = ty.lanes / 2;
        let prefix: Vec<u64> = (0..ty.lanes).map(|lane| (lane < half).into()).collect();
        copy_end("prefix", half, &|w| Active::Where(w.define(mask, Instruction::Lanes(prefix.clone()))));
        copy_end("computed", half, &|w| {
            let zero = w.constant(Type::INDEX, 0);
            let [random, prefix] = [operand(w, zero, mask, 0), w.define(mask, Instruction::Lanes(prefix.clone()))];
            Active::Where(w.binary(Binary::And, random, prefix))
        });
        self.map("uniform", |w, index, [a]| {
            let condition = operand(w, index, mask.with_lanes(1), 0);
            let lanes = Active::Where(w.define(mask, Instruction::Splat(condition)));
            let address = w.address(OUTPUT, index, (ty.bits() / 8).into(), BUFFER_BYTES as i64 / 2);
            w.push(Statement::Store { address, value: a, lanes });
            w.define(ty, Instruction::Load { address: Address { buffer: source, ..address }, lanes })
        });
        if ty.lane == Lane::I8 {
            self.map("lookup", |w, _, [indices]| w.define(ty, Instruction::Lookup { table: TABLE, indices }));
        }
        for (name, width) in [("all", Lane::I32), ("first", Lane::I64), ("where", Lane::I32)] {
            self.map(&format!("gather_{name}"), |w, index, []| {
                let bytes = operand(w, index, ty.with_lane(Lane::I8), 0);
                let indices = w.cast(Cast::SignExtend, bytes, width);
                let lanes = match name {
                    "all" => Active::All,
                    "first" => Active::First(ty.lanes - 1),
                    _ => Active::Where(operand(w, index, mask, 0)),
                };
                let address = w.address(source, index, size(ty.lane), 128 * size(ty.lane));
                w.define(ty, Instruction::Gather { address, indices, lanes })
            });
        }
    }
}

fn float_bits(lane: Lane, value: f64) -> u64 {
    if lane == Lane::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

/// Broadcast words by two vectors, with some `steps` of the depth in each iteration.
fn tile(kind: DotKind, rows: i64, steps: i64, depth_varies: bool) -> Kernel {
    let ty = Type::new(Lane::I32, 4);
    kernel(&format!("tile_{kind:?}_{rows}"), OUTPUT + 1, |w| {
        let initial = (0..2 * rows).map(|sum| w.load(ty, Address { buffer: 3, index: None, offset: 16 * sum }));
        let initial: Vec<Value> = initial.collect();
        let depth = depth_varies.then(|| w.argument(0));
        let sums = w.repeat_up_to(5, depth, &initial, |w, k, sums| {
            let (inputs, panel) = (w.address(0, k, 4 * steps, 0), w.address(1, k, 32 * steps, 0));
            let mut sums = sums.to_vec();
            for step in 0..steps {
                // Each two steps are zipped, as weights are packed for `smmla`.
                let weights = [0, 16].map(|start| {
                    let [a, b] =
                        [0, 32].map(|half| w.load(ty, Address { offset: step / 2 * 64 + half + start, ..panel }));
                    w.define(ty, Instruction::Shuffle(a, b, (0..4).map(|lane| 2 * lane + step as u16 % 2).collect()))
                });
                for (row, sums) in (0..).zip(sums.chunks_mut(2)) {
                    let word = w.load(ty.with_lanes(1), Address { offset: 101 * row + 4 * step, ..inputs });
                    let input = w.define(ty, Instruction::Splat(word));
                    for (sum, weights) in sums.iter_mut().zip(weights) {
                        *sum = w.define(ty, Instruction::Dot(kind, *sum, input, weights));
                    }
                }
            }
            sums
        });
        for (sum, position) in sums.into_iter().zip(0..) {
            w.store(Address { buffer: OUTPUT, index: None, offset: 16 * position }, sum);
        }
    })
}

/// Indices that mix loops, data and constants past 32 bits, and reach misaligned words.
fn addressing() -> Kernel {
    kernel("addressing", OUTPUT + 1, |w| {
        let start = w.constant(Type::INDEX, 3);
        w.repeat(5, &[start], |w, i, carried| {
            let byte = operand(w, i, Type::new(Lane::I8, 1), 0);
            let datum = w.cast(Cast::ZeroExtend, byte, Lane::I64);
            let last = w.repeat(7, &[datum], |w, j, _| {
                let (row, square) = (w.with_constant(Binary::ShiftLeft, i, 3), w.binary(Binary::Mul, j, j));
                let position = w.binary(Binary::Sub, row, j);
                let parts = [datum, square, carried[0], w.constant(Type::INDEX, 1 << 40)];
                let far = parts.into_iter().fold(position, |sum, part| w.binary(Binary::Add, sum, part));
                let address = Address { buffer: 0, index: Some(far), offset: 7 - (1 << 40) };
                w.push(Statement::Prefetch { address: Address { offset: 0, ..address }, first_level: true });
                let words = [Type::INDEX, Type::new(Lane::I32, 2)].map(|ty| w.load(ty, address));
                let value = w.binary(Binary::Add, words[0], position);
                let address = w.address(OUTPUT, position, 16, 97);
                w.store(address, value);
                w.store(Address { offset: 105, ..address }, words[1]);
                vec![position]
            });
            let moved = w.with_constant(Binary::Add, last[0], 6);
            vec![w.binary(Binary::Add, moved, i)]
        });
    })
}

/// Arguments as counts, as parts of addresses and as data. One count follows from the index of the loop around it.
fn varying_loops() -> Kernel {
    kernel("varying_loops", OUTPUT + 1, |w| {
        let [three, one, negative, far] = [0, 1, 2, 3].map(|number| w.argument(number));
        w.repeat_up_to(9, Some(three), &[], |w, i, _| {
            let rounds = w.binary(Binary::Add, i, one);
            let sums = w.repeat_up_to(9, Some(rounds), &[far], |w, j, sums| {
                let index = w.binary(Binary::Add, j, far);
                let word = w.load(Type::INDEX, Address { buffer: 3, index: Some(index), offset: -(1 << 40) });
                vec![w.binary(Binary::Add, sums[0], word)]
            });
            let row = w.binary(Binary::Mul, i, three);
            w.repeat_up_to(2, Some(one), &[], |w, j, _| {
                let place = [j, negative].into_iter().fold(row, |sum, part| w.binary(Binary::Add, sum, part));
                let address = w.address(OUTPUT, place, 8, 64);
                w.store(address, sums[0]);
                Vec::new()
            })
        });
    })
}
