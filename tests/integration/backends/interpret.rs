//! What a kernel means, lane by lane.

use std::cmp::Ordering;
use std::collections::HashMap;

use tosa_aot_ir_cpu::loops::{
    Active, Address, Binary, Cast, Comparison, Instruction, Kernel, Lane, Statement, Type, Unary, Value,
};

use super::cases::{ARGUMENTS, BUFFER_BYTES};
use super::execute::{FILL, Outcome};

pub fn run(kernel: &Kernel, inputs: &[Vec<u8>], fma: bool) -> Outcome {
    let buffers = [inputs, &[vec![FILL; BUFFER_BYTES]]].concat();
    let mut state = State { kernel, fma, buffers, values: HashMap::new() };
    let code = state.block(&kernel.body).err().unwrap_or(0);
    Outcome { code, output: state.buffers.pop().unwrap() }
}

struct State<'a> {
    kernel: &'a Kernel,
    fma: bool,
    buffers: Vec<Vec<u8>>,
    values: HashMap<Value, Vec<Number>>,
}

#[derive(Clone, Copy)]
struct Number {
    lane: Lane,
    /// With zeros above the lane.
    bits: u64,
}

impl Number {
    fn new(lane: Lane, bits: u64) -> Self {
        Self { lane, bits: bits & u64::MAX >> (64 - lane.bits()) }
    }

    /// An `F32`'s sum, product, quotient or root is right if it is computed in `f64` and rounded again.
    fn from_float(lane: Lane, value: f64) -> Self {
        Self::new(lane, if lane == Lane::F32 { (value as f32).to_bits().into() } else { value.to_bits() })
    }

    fn float(self) -> f64 {
        if self.lane == Lane::F32 { f32::from_bits(self.bits as u32).into() } else { f64::from_bits(self.bits) }
    }

    fn signed(self) -> i64 {
        let unused = 64 - self.lane.bits();
        (self.bits as i64) << unused >> unused
    }
}

impl State<'_> {
    fn block(&mut self, statements: &[Statement]) -> Result<(), u32> {
        for statement in statements {
            match *statement {
                Statement::Define(value, ref instruction) => {
                    let ty = self.kernel.types[value];
                    let lanes = (0..ty.lanes.into()).map(|i| Number::new(ty.lane, self.lane(instruction, ty, i)));
                    self.values.insert(value, lanes.collect());
                }
                Statement::Store { address, value, lanes } => {
                    for (i, number) in self.values[&value].clone().into_iter().enumerate() {
                        if self.is_active(lanes, i) {
                            let range = self.bytes(address, i as i64, number.lane);
                            let bytes = &number.bits.to_le_bytes()[..range.len()];
                            self.buffers[address.buffer as usize][range].copy_from_slice(bytes);
                        }
                    }
                }
                Statement::Prefetch { .. } => {}
                Statement::For { index, count, varying, ref carried, ref body } => {
                    for i in 0..varying.map_or(count, |count| self.values[&count][0].signed()) {
                        self.values.insert(index, vec![Number::new(Lane::I64, i as u64)]);
                        self.assign(carried.iter().map(|c| (c.current, if i == 0 { c.initial } else { c.next })));
                        self.block(body)?;
                    }
                    self.assign(carried.iter().map(|c| (c.result, c.next)));
                }
                Statement::If { condition, ref merged, ref body } => {
                    let holds = self.values[&condition][0].bits != 0;
                    if holds {
                        self.block(body)?;
                    }
                    self.assign(merged.iter().map(|m| (m.result, if holds { m.taken } else { m.skipped })));
                }
                Statement::Fail { condition, code } => {
                    if self.values[&condition].iter().any(|lane| lane.bits != 0) {
                        return Err(code);
                    }
                }
            }
        }
        Ok(())
    }

    /// Copies values, all at once.
    fn assign(&mut self, pairs: impl Iterator<Item = (Value, Value)>) {
        let copies: Vec<_> = pairs.map(|(to, from)| (to, self.values[&from].clone())).collect();
        self.values.extend(copies);
    }

    /// The bits of lane `i` of an instruction's result.
    fn lane(&self, instruction: &Instruction, ty: Type, i: usize) -> u64 {
        let at = |value: Value, lane: usize| self.values[&value][lane];
        let get = |value| at(value, i);
        match *instruction {
            Instruction::Constant(bits) => bits,
            Instruction::Lanes(ref lanes) => lanes[i],
            Instruction::Argument(number) => ARGUMENTS[number as usize] as u64,
            Instruction::Splat(scalar) => at(scalar, 0).bits,
            Instruction::Build(ref scalars) => at(scalars[i], 0).bits,
            Instruction::Extract(vector, lane) => at(vector, lane.into()).bits,
            Instruction::Shuffle(a, b, ref picks) => {
                self.values[&a].iter().chain(&self.values[&b]).nth(picks[i].into()).unwrap().bits
            }
            Instruction::Unary(op, a) => unary(op, get(a)),
            Instruction::Binary(op, a, b) => binary(op, get(a), get(b)),
            Instruction::Compare { comparison, signed, left, right } => {
                compare(comparison, signed, get(left), get(right)).into()
            }
            Instruction::Select(condition, a, b) => get(if get(condition).bits != 0 { a } else { b }).bits,
            Instruction::MulAdd(a, b, c) => {
                let [x, y, z] = [a, b, c].map(|value| get(value).float());
                match (self.fma, ty.lane) {
                    (true, Lane::F32) => (x as f32).mul_add(y as f32, z as f32).to_bits().into(),
                    (true, _) => x.mul_add(y, z).to_bits(),
                    (false, lane) => binary(Binary::Add, Number::from_float(lane, x * y), get(c)),
                }
            }
            Instruction::Cast(Cast::Bits, a) => {
                let (from, to) = (at(a, 0).lane.bits() as usize, ty.lane.bits() as usize);
                let byte = |bit: usize| at(a, bit / from).bits >> (bit % from) & 0xff;
                (0..to).step_by(8).map(|bit| byte(i * to + bit) << bit).sum()
            }
            Instruction::Cast(op, a) => cast(op, get(a), ty.lane),
            Instruction::LaneBits(mask) => self.values[&mask].iter().rfold(0, |bits, lane| bits << 1 | lane.bits),
            Instruction::Dot(kind, sum, a, b) => {
                kind.add_product(get(sum).bits as u32, get(a).bits as u32, get(b).bits as u32).into()
            }
            Instruction::Load { lanes, .. } | Instruction::Gather { lanes, .. } if !self.is_active(lanes, i) => 0,
            Instruction::Load { address, .. } => self.read(address, i as i64, ty.lane),
            Instruction::Gather { address, indices, .. } => self.read(address, get(indices).signed(), ty.lane),
            Instruction::Lookup { table, indices } => self.read(table, get(indices).bits as i64, ty.lane),
            Instruction::Pack { .. } | Instruction::MatrixMulAdd(..) => unreachable!("only backends make it"),
        }
    }

    fn is_active(&self, lanes: Active, i: usize) -> bool {
        match lanes {
            Active::All => true,
            Active::First(count) => i < count.into(),
            Active::Where(mask) => self.values[&mask][i].bits != 0,
        }
    }

    fn read(&self, address: Address, element: i64, lane: Lane) -> u64 {
        let bytes = &self.buffers[address.buffer as usize][self.bytes(address, element, lane)];
        bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    fn bytes(&self, address: Address, element: i64, lane: Lane) -> std::ops::Range<usize> {
        let size = i64::from(lane.bits() / 8);
        let start = address.index.map_or(0, |index| self.values[&index][0].signed()) + address.offset + element * size;
        start as usize..(start + size) as usize
    }
}

fn unary(op: Unary, a: Number) -> u64 {
    let float = |f: fn(f64) -> f64| Number::from_float(a.lane, f(a.float())).bits;
    match op {
        Unary::Negate if a.lane.is_float() => float(|x| -x),
        Unary::Abs if a.lane.is_float() => float(f64::abs),
        Unary::Negate => a.bits.wrapping_neg(),
        Unary::Abs => a.signed().unsigned_abs(),
        Unary::Not => !a.bits,
        Unary::CountLeadingZeros => (a.bits.leading_zeros() + a.lane.bits() - 64).into(),
        Unary::CountTrailingZeros => a.bits.trailing_zeros().min(a.lane.bits()).into(),
        Unary::CountOnes => a.bits.count_ones().into(),
        Unary::InOrder => a.bits,
        Unary::Sqrt => float(f64::sqrt),
        Unary::Floor => float(f64::floor),
        Unary::Ceil => float(f64::ceil),
        Unary::RoundToZero => float(f64::trunc),
        Unary::RoundToEven => float(f64::round_ties_even),
    }
}

fn binary(op: Binary, a: Number, b: Number) -> u64 {
    let float = |f: fn(f64, f64) -> f64| Number::from_float(a.lane, f(a.float(), b.float())).bits;
    let first_if = |comparison, signed| if compare(comparison, signed, a, b) { a.bits } else { b.bits };
    match op {
        Binary::Add if a.lane.is_float() => float(|x, y| x + y),
        Binary::Sub if a.lane.is_float() => float(|x, y| x - y),
        Binary::Mul if a.lane.is_float() => float(|x, y| x * y),
        Binary::Div if a.lane.is_float() => float(|x, y| x / y),
        Binary::Add => a.bits.wrapping_add(b.bits),
        Binary::Sub => a.bits.wrapping_sub(b.bits),
        Binary::Mul => a.bits.wrapping_mul(b.bits),
        Binary::Div => (a.signed() / b.signed()) as u64,
        Binary::DivUnsigned => a.bits / b.bits,
        Binary::Min | Binary::MinUnsigned => first_if(Comparison::Less, op == Binary::Min),
        Binary::Max | Binary::MaxUnsigned => first_if(Comparison::Greater, op == Binary::Max),
        Binary::MinOrdered | Binary::MaxOrdered if a.float().is_nan() || b.float().is_nan() => float(|_, _| f64::NAN),
        Binary::MinOrdered => float(|x, y| std::cmp::min_by(x, y, f64::total_cmp)),
        Binary::MaxOrdered => float(|x, y| std::cmp::max_by(x, y, f64::total_cmp)),
        Binary::And => a.bits & b.bits,
        Binary::Or => a.bits | b.bits,
        Binary::Xor => a.bits ^ b.bits,
        Binary::ShiftLeft => a.bits << b.bits,
        Binary::ShiftRightSigned => (a.signed() >> b.bits) as u64,
        Binary::ShiftRightUnsigned => a.bits >> b.bits,
    }
}

fn compare(comparison: Comparison, signed: bool, a: Number, b: Number) -> bool {
    let order = match (a.lane.is_float(), signed) {
        (true, _) => a.float().partial_cmp(&b.float()),
        (false, true) => Some(a.signed().cmp(&b.signed())),
        (false, false) => Some(a.bits.cmp(&b.bits)),
    };
    order.map_or(
        comparison == Comparison::NotEqual,
        match comparison {
            Comparison::Equal => Ordering::is_eq,
            Comparison::NotEqual => Ordering::is_ne,
            Comparison::Less => Ordering::is_lt,
            Comparison::LessEqual => Ordering::is_le,
            Comparison::Greater => Ordering::is_gt,
            Comparison::GreaterEqual => Ordering::is_ge,
        },
    )
}

fn cast(op: Cast, a: Number, to: Lane) -> u64 {
    let integer_to_float = |x: i128| if to == Lane::F32 { (x as f32).to_bits().into() } else { (x as f64).to_bits() };
    match op {
        Cast::ZeroExtend | Cast::Wrap | Cast::Bits => a.bits,
        Cast::SignExtend => a.signed() as u64,
        Cast::SignedToFloat => integer_to_float(a.signed().into()),
        Cast::UnsignedToFloat => integer_to_float(a.bits.into()),
        Cast::FloatToSigned => a.float() as i64 as u64,
        Cast::HalfToFloat => {
            Number::from_float(to, tosa_aot_ir::Scalar { dtype: tosa_aot_ir::DType::F16, bits: a.bits }.to_f64()).bits
        }
        Cast::FloatToHalf => tosa_aot_ir::Scalar::float(tosa_aot_ir::DType::F16, a.float()).bits,
        Cast::Float => Number::from_float(to, a.float()).bits,
    }
}
