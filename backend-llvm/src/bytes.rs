//! Saturating packs, shuffles of bytes, and tables held in registers.

use inkwell::values::BasicValueEnum;
use tosa_aot_ir_cpu::loops::{Active, Address, Binary, Comparison, Lane, Type, Value};
use tosa_aot_machine::{Architecture, Feature, Machine};

use crate::function::{BuildResult, Translator};

/// The widest vectors that pack.
pub fn packed_bits(machine: &Machine) -> u32 {
    match machine.architecture {
        Architecture::X86_64 if machine.has(Feature::Avx512Bw) => 512,
        Architecture::X86_64 if machine.has(Feature::Avx2) => 256,
        Architecture::X86_64 | Architecture::AArch64 => 128,
        Architecture::RiscV64 => 0,
    }
}

/// From how many lanes on shuffles read a table faster than a load for each lane.
pub fn lookup_lanes(machine: &Machine) -> Option<u16> {
    match machine.architecture {
        Architecture::X86_64 if machine.has(Feature::Avx512Vbmi) => Some(4),
        Architecture::X86_64 => machine.has(Feature::Sse41).then_some(16),
        Architecture::AArch64 => Some(8),
        Architecture::RiscV64 => None,
    }
}

/// An instruction that picks bytes from registers.
#[derive(Clone, Copy)]
enum Permute {
    /// Of 128 entries in two registers.
    Vpermi2b,
    /// Of 64 entries in four registers.
    Tbl,
    /// Of 16 entries, in each 128 bits.
    Pshufb,
}

impl Permute {
    fn entries(self) -> i64 {
        match self {
            Self::Vpermi2b => 128,
            Self::Tbl => 64,
            Self::Pshufb => 16,
        }
    }
}

impl<'ctx> Translator<'_, 'ctx> {
    pub fn pack(
        &self,
        unsigned: bool,
        halves: [BasicValueEnum<'ctx>; 2],
        ty: Type,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        if self.machine.architecture == Architecture::AArch64 {
            let name = if unsigned { "llvm.aarch64.neon.sqxtun" } else { "llvm.aarch64.neon.sqxtn" };
            let [low, high] = halves.map(|half| self.call(name, &[self.ty(ty.with_lanes(ty.lanes / 2))], &[half]));
            return self.shuffle(low?, high?, 0..ty.lanes);
        }
        let name = match ty.lane {
            Lane::I16 => "packssdw",
            _ if unsigned => "packuswb",
            _ => "packsswb",
        };
        self.call(&x86_name("sse2", name, ty), &[], &halves)
    }

    /// Whether a shuffle fills a wide register with the bytes of two halves, in another order than theirs.
    pub fn mixes_byte_halves(&self, half: Value, picks: &[u16]) -> bool {
        let bytes = packed_bits(self.machine) as usize / 8;
        let is_half = self.kernel.types[half] == Type::new(Lane::I8, bytes as u16 / 2);
        bytes >= 32 && picks.len() == bytes && is_half && !picks.is_sorted()
    }

    /// Left to itself, LLVM would do it in pieces of 128 bits, with up to five times the instructions.
    pub fn mix_byte_halves(
        &self,
        halves: [BasicValueEnum<'ctx>; 2],
        picks: &[u16],
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let ty = Type::new(Lane::I8, picks.len() as u16);
        if self.machine.has(Feature::Avx512Vbmi) {
            let [low, high] = halves.map(|half| self.shuffle(half, half.get_type().const_zero(), 0..64));
            let indices = self.constant(ty, |lane| u64::from(picks[lane] / 32 * 64 + picks[lane] % 32))?;
            return self.call("llvm.x86.avx512.vpermi2var.qi.512", &[], &[low?, indices, high?]);
        }
        // This instruction picks within each 128 bits, and gives 0 for an index with its sign set.
        let length = ty.lanes / 4;
        let mut quarters = (0..4).filter(|&quarter| picks.iter().any(|pick| pick / length == quarter));
        quarters.try_fold(self.ty(ty).const_zero(), |mixed, quarter| {
            let repeated =
                self.shuffle(halves[0], halves[1], (0..ty.lanes).map(|lane| length * quarter + lane % length))?;
            let index =
                |lane: usize| if picks[lane] / length == quarter { (picks[lane] % length).into() } else { 0x80 };
            let picked = self.call(&x86_name("ssse3", "pshuf.b", ty), &[], &[repeated, self.constant(ty, index)?])?;
            self.integer_binary(Binary::Or, mixed, picked)
        })
    }

    pub fn lookup(
        &self,
        table: Address,
        indices: BasicValueEnum<'ctx>,
        lanes: u16,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let (permute, width) = match self.machine.architecture {
            Architecture::AArch64 => (Permute::Tbl, 16),
            _ if self.machine.has(Feature::Avx512Vbmi) => (Permute::Vpermi2b, 64),
            _ => (Permute::Pshufb, lanes.clamp(16, packed_bits(self.machine) as u16 / 8)),
        };
        let ty = Type::new(Lane::I8, width);
        self.split_or_pad([indices], lanes, width, &|[indices]| {
            let within =
                self.integer_binary(Binary::And, indices, self.constant(ty, |_| permute.entries() as u64 - 1)?)?;
            self.lookup_in(256, table, permute, [indices, within], ty)
        })
    }

    /// Looks in both halves of some entries, and chooses by a bit of the index.
    fn lookup_in(
        &self,
        entries: i64,
        table: Address,
        permute: Permute,
        [indices, within]: [BasicValueEnum<'ctx>; 2],
        ty: Type,
    ) -> BuildResult<BasicValueEnum<'ctx>> {
        let after = |skipped: i64| Address { offset: table.offset + skipped, ..table };
        if entries > permute.entries() {
            let [low, high] =
                [0, entries / 2].map(|start| self.lookup_in(entries / 2, after(start), permute, [indices, within], ty));
            let bit_as_sign =
                self.integer_binary(Binary::Mul, indices, self.constant(ty, |_| 256 / entries as u64)?)?;
            let is_high = self.compare_integers(Comparison::Less, true, bit_as_sign, self.ty(ty).const_zero())?;
            return self.select(is_high, high?, low?);
        }
        let row =
            |number: i64, lanes: u16| self.load(after(number * i64::from(lanes)), Active::All, ty.with_lanes(lanes));
        match permute {
            Permute::Vpermi2b => {
                self.call("llvm.x86.avx512.vpermi2var.qi.512", &[], &[row(0, 64)?, indices, row(1, 64)?])
            }
            Permute::Tbl => {
                let arguments = [row(0, 16)?, row(1, 16)?, row(2, 16)?, row(3, 16)?, within];
                self.call("llvm.aarch64.neon.tbl4", &[self.ty(ty)], &arguments)
            }
            Permute::Pshufb => {
                let row = row(0, 16)?;
                let repeated = self.shuffle(row, row, (0..ty.lanes).map(|lane| lane % 16))?;
                self.call(&x86_name("ssse3", "pshuf.b", ty), &[], &[repeated, within])
            }
        }
    }
}

/// The intrinsic for an instruction that `extension` brought, at the width of a type.
fn x86_name(extension: &str, instruction: &str, ty: Type) -> String {
    match ty.bits() {
        128 => format!("llvm.x86.{extension}.{instruction}.128"),
        256 => format!("llvm.x86.avx2.{instruction}"),
        _ => format!("llvm.x86.avx512.{instruction}.512"),
    }
}
