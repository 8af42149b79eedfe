//! Dot products of narrow integers and of `bf16`.

use inkwell::values::BasicValueEnum;
use tosa_aot_ir_cpu::loops::{Binary, Cast, DotKind, Instruction, Lane, Type, Value};
use tosa_aot_machine::{Architecture, Feature, Machine};

use crate::function::{BuildResult, Translator};

pub fn is_native(machine: &Machine, kind: DotKind) -> bool {
    multiplies_halves(machine, kind) || intrinsic(machine, kind, u16::MAX).is_some()
}

/// NEON and RISC-V's vectors have no instruction for pairs, but a widening multiply-add for each half.
fn multiplies_halves(machine: &Machine, kind: DotKind) -> bool {
    (machine.architecture == Architecture::AArch64 || machine.has(Feature::Vector)) && kind == DotKind::I16I16
}

struct Intrinsic {
    name: String,
    /// Of its result.
    lanes: u16,
    /// Whether the sum is its first operand.
    accumulates: bool,
}

/// The intrinsic whose width is nearest to `lanes`.
fn intrinsic(machine: &Machine, kind: DotKind, lanes: u16) -> Option<Intrinsic> {
    let neon = |name| Intrinsic { name: format!("llvm.aarch64.neon.{name}"), lanes: 4, accumulates: true };
    let vnni = |name, widest| {
        let lanes = lanes.clamp(4, widest);
        Intrinsic { name: format!("llvm.x86.{name}.{}", 32 * lanes), lanes, accumulates: true }
    };
    let has = |feature| machine.has(feature);
    Some(match kind {
        DotKind::U8I8 if has(Feature::I8mm) => neon("usdot"),
        DotKind::U8I8 if has(Feature::Avx512Vnni) => vnni("avx512.vpdpbusd", 16),
        DotKind::U8I8 if has(Feature::AvxVnni) => vnni("avx512.vpdpbusd", 8),
        DotKind::U8I7 | DotKind::IntoHalves if has(Feature::Avx512Bw) && lanes >= 16 => {
            pairs("avx512.pmaddubs.w.512", 16)
        }
        DotKind::U8I7 | DotKind::IntoHalves if has(Feature::Avx2) && lanes >= 8 => pairs("avx2.pmadd.ub.sw", 8),
        DotKind::U8I7 | DotKind::IntoHalves if has(Feature::Avx) => pairs("ssse3.pmadd.ub.sw.128", 4),
        DotKind::I8I8 if has(Feature::DotProd) => neon("sdot"),
        DotKind::I8I8 if has(Feature::AvxVnniInt8) => vnni("avx2.vpdpbssd", 8),
        DotKind::I16I16 if has(Feature::Avx512Vnni) => vnni("avx512.vpdpwssd", 16),
        DotKind::I16I16 if has(Feature::AvxVnni) => vnni("avx512.vpdpwssd", 8),
        DotKind::I16I16 if machine.architecture == Architecture::X86_64 => pairs_intrinsic(machine, lanes),
        DotKind::Bf16 if has(Feature::Bf16) => neon("bfdot"),
        DotKind::Bf16 if has(Feature::Avx512Bf16) => vnni("avx512bf16.dpbf16ps", 16),
        _ => return None,
    })
}

/// `pmaddwd`, which every x86-64 CPU has.
fn pairs_intrinsic(machine: &Machine, lanes: u16) -> Intrinsic {
    match lanes {
        16.. if machine.has(Feature::Avx512Bw) => pairs("avx512.pmaddw.d.512", 16),
        8.. if machine.has(Feature::Avx2) => pairs("avx2.pmadd.wd", 8),
        _ => pairs("sse2.pmadd.wd", 4),
    }
}

fn pairs(name: &str, lanes: u16) -> Intrinsic {
    Intrinsic { name: format!("llvm.x86.{name}"), lanes, accumulates: false }
}

impl<'ctx> Translator<'_, 'ctx> {
    pub fn dot(&self, kind: DotKind, [sum, a, b]: [Value; 3], ty: Type) -> BuildResult<BasicValueEnum<'ctx>> {
        // Only the last operand can be a broadcast from memory, or one lane of a register.
        let commutes = matches!(kind, DotKind::I8I8 | DotKind::I16I16 | DotKind::Bf16);
        let (a, b) = if commutes && self.splatted(a).is_some() { (b, a) } else { (a, b) };
        if multiplies_halves(self.machine, kind) {
            return [0, 1].into_iter().try_fold(self.get(sum), |sum, half| {
                let product = self.widening_product([self.half(a, half, ty)?, self.half(b, half, ty)?], ty)?;
                self.integer_binary(Binary::Add, sum, product)
            });
        }
        let dot = intrinsic(self.machine, kind, ty.lanes).expect("other kinds are expanded");
        self.split_or_pad([sum, a, b].map(|operand| self.get(operand)), ty.lanes, dot.lanes, &|[sum, a, b]| {
            let arguments = [sum, self.unpacked(kind, a, dot.lanes)?, self.unpacked(kind, b, dot.lanes)?];
            let overloads = [sum.get_type(), arguments[1].get_type()];
            let types = if self.machine.architecture == Architecture::AArch64 { &overloads[..] } else { &[] };
            if dot.accumulates {
                return self.call(&dot.name, types, &arguments);
            }
            let mut products = self.call(&dot.name, types, &arguments[1..])?;
            if kind == DotKind::IntoHalves {
                let halves = self.cast(Cast::Bits, sum, Type::new(Lane::I16, 2 * dot.lanes))?;
                let halves = self.integer_binary(Binary::Add, halves, products)?;
                return self.cast(Cast::Bits, halves, Type::new(Lane::I32, dot.lanes));
            }
            if kind == DotKind::U8I7 {
                // The bytes' instruction gives sums of two in 16 bits. A product of pairs by ones adds those.
                let pairs = pairs_intrinsic(self.machine, dot.lanes);
                let ones = self.constant(Type::new(Lane::I16, 2 * dot.lanes), |_| 1)?;
                products = self.call(&pairs.name, &[], &[products, ones])?;
            }
            self.integer_binary(Binary::Add, sum, products)
        })
    }

    pub fn matrix_mul_add(
        &self,
        kind: DotKind,
        [sum, a, b]: [BasicValueEnum<'ctx>; 3],
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let arguments = [sum, self.unpacked(kind, a, 4)?, self.unpacked(kind, b, 4)?];
        let overloads = [sum.get_type(), arguments[1].get_type()];
        match kind {
            DotKind::Bf16 => self.call("llvm.aarch64.neon.bfmmla", &[], &arguments),
            DotKind::U8I8 => self.call("llvm.aarch64.neon.usmmla", &overloads, &arguments),
            _ => self.call("llvm.aarch64.neon.smmla", &overloads, &arguments),
        }
    }

    /// A vector of `lanes` words, as one of the numbers that they hold.
    fn unpacked(&self, kind: DotKind, words: BasicValueEnum<'ctx>, lanes: u16) -> BuildResult<BasicValueEnum<'ctx>> {
        let numbers = match kind {
            DotKind::Bf16 => self.context.bf16_type().vec_type(2 * u32::from(lanes)).into(),
            DotKind::I16I16 => self.ty(Type::new(Lane::I16, 2 * lanes)),
            _ => self.ty(Type::new(Lane::I8, 4 * lanes)),
        };
        self.builder.build_bit_cast(words, numbers, "")
    }

    fn splatted(&self, value: Value) -> Option<Value> {
        if let Some(&Instruction::Splat(scalar)) = self.definitions[value] { Some(scalar) } else { None }
    }

    /// Half 0 or 1 of each `I32`.
    fn half(&self, pairs: Value, half: u16, ty: Type) -> BuildResult<BasicValueEnum<'ctx>> {
        let is_neon = self.machine.architecture == Architecture::AArch64;
        let lowered = |pairs: Value| {
            let count = self.constant(self.kernel.types[pairs], |_| (16 * half).into())?;
            self.integer_binary(Binary::ShiftRightUnsigned, self.get(pairs), count)
        };
        let halves = ty.with_lane(Lane::I16);
        let (source, lane) = match (self.splatted(pairs), is_neon) {
            (Some(word), true) => (self.in_first_lane(word, halves.with_lanes(8))?, half),
            (Some(word), false) => (self.cast(Cast::Wrap, lowered(word)?, halves.with_lanes(1))?, 0),
            (None, true) if ty.lanes != 4 => return self.cast(Cast::Wrap, lowered(pairs)?, halves),
            // One shuffle, which LLVM cannot take apart, leaves both halves in one register.
            (None, true) => {
                let bytes = Type::new(Lane::I8, 16);
                let order = self.constant(bytes, |byte| (byte % 8 / 2 * 4 + byte / 8 * 2 + byte % 2) as u64)?;
                let sorted = self
                    .overloaded("llvm.aarch64.neon.tbl1", &[self.cast(Cast::Bits, self.get(pairs), bytes)?, order])?;
                let sorted = self.cast(Cast::Bits, sorted, halves.with_lanes(8))?;
                return self.shuffle(sorted, sorted, 4 * half..4 * half + 4);
            }
            // LLVM would merge a plain truncation with the extension that follows, and multiply all 32 bits.
            (None, false) => {
                let all = self.constant(ty.with_lane(Lane::Bool), |_| 1)?;
                let arguments = [lowered(pairs)?, all, self.i32(ty.lanes.into()).into()];
                return self.call("llvm.vp.trunc", &[self.ty(halves), self.ty(ty)], &arguments);
            }
        };
        self.shuffle(source, source, (0..ty.lanes).map(|_| lane))
    }

    fn widening_product(&self, halves: [BasicValueEnum<'ctx>; 2], ty: Type) -> BuildResult<BasicValueEnum<'ctx>> {
        if self.machine.architecture == Architecture::AArch64 {
            let multiply = |halves: [_; 2]| self.call("llvm.aarch64.neon.smull", &[self.ty(ty.with_lanes(4))], &halves);
            return self.split_or_pad(halves, ty.lanes, 4, &multiply);
        }
        let [a, b] = halves.map(|half| self.cast(Cast::SignExtend, half, ty));
        self.integer_binary(Binary::Mul, a?, b?)
    }
}
