//! The CPU and the system that code is generated for.

mod cost;
mod platform;
mod target;

pub use cost::{CostModel, InstructionCosts, MemoryCosts, Overflow, RegisterTileCosts, TaskCosts, WinogradCosts};
pub use platform::{OLDEST_MACOS, ObjectFormat, Platform, System};
pub use target::Target;
use tosa_aot_ir::scalar::DotKind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Machine {
    pub architecture: Architecture,
    pub system: System,
    /// LLVM's name, never `native`. It tunes the code, and adds no instruction.
    pub cpu: String,
    /// All that generated code may use beyond the architecture's baseline, so all that the runtime must check. Sorted.
    pub features: Vec<Feature>,
}

/// The baselines are SSE2, NEON and RV64GC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    AArch64,
    RiscV64,
}

/// How a running program learns that it may use a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// A bit of what `cpuid` returns (`register` counts EAX, EBX, ECX, EDX), and the bits of XCR0 that must be set.
    Cpuid { leaf: u32, subleaf: u32, register: u8, bit: u8, xcr0: u32 },
    /// A bit of the auxiliary vector's `AT_HWCAP`. On macOS, the runtime makes up that word.
    Hwcap { bit: u8 },
    /// A bit of `AT_HWCAP2`.
    Hwcap2 { bit: u8 },
    /// RISC-V's `vlenb` is at least this power of two. Reading it is legal once [`Feature::Vector`] is found.
    VectorBytes(u32),
}

const EAX: u8 = 0;
const EBX: u8 = 1;
const ECX: u8 = 2;
const EDX: u8 = 3;
const YMM_STATE: u32 = 0x06;
const ZMM_STATE: u32 = 0xe6;

const fn cpuid(leaf: u32, subleaf: u32, register: u8, bit: u8, xcr0: u32) -> Probe {
    Probe::Cpuid { leaf, subleaf, register, bit, xcr0 }
}

macro_rules! features {
    ($($variant:ident: $architecture:ident, $name:literal, $probe:expr;)*) => {
        /// An extension that the backends use. Those of a CPU that are not listed here stay unused.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Feature {
            $($variant),*
        }

        impl Feature {
            pub const ALL: &[Feature] = &[$(Feature::$variant),*];

            pub fn architecture(self) -> Architecture {
                match self {
                    $(Feature::$variant => Architecture::$architecture),*
                }
            }

            /// LLVM's spelling.
            pub fn name(self) -> &'static str {
                match self {
                    $(Feature::$variant => $name),*
                }
            }

            pub fn probe(self) -> Probe {
                match self {
                    $(Feature::$variant => $probe),*
                }
            }
        }
    };
}

features! {
    Sse3: X86_64, "sse3", cpuid(1, 0, ECX, 0, 0);
    Ssse3: X86_64, "ssse3", cpuid(1, 0, ECX, 9, 0);
    Sse41: X86_64, "sse4.1", cpuid(1, 0, ECX, 19, 0);
    Sse42: X86_64, "sse4.2", cpuid(1, 0, ECX, 20, 0);
    Popcnt: X86_64, "popcnt", cpuid(1, 0, ECX, 23, 0);
    Lzcnt: X86_64, "lzcnt", cpuid(0x8000_0001, 0, ECX, 5, 0);
    Bmi1: X86_64, "bmi", cpuid(7, 0, EBX, 3, 0);
    Bmi2: X86_64, "bmi2", cpuid(7, 0, EBX, 8, 0);
    Avx: X86_64, "avx", cpuid(1, 0, ECX, 28, YMM_STATE);
    Avx2: X86_64, "avx2", cpuid(7, 0, EBX, 5, YMM_STATE);
    Fma: X86_64, "fma", cpuid(1, 0, ECX, 12, YMM_STATE);
    F16c: X86_64, "f16c", cpuid(1, 0, ECX, 29, YMM_STATE);
    AvxVnni: X86_64, "avxvnni", cpuid(7, 1, EAX, 4, YMM_STATE);
    AvxVnniInt8: X86_64, "avxvnniint8", cpuid(7, 1, EDX, 4, YMM_STATE);
    Avx512F: X86_64, "avx512f", cpuid(7, 0, EBX, 16, ZMM_STATE);
    Avx512Cd: X86_64, "avx512cd", cpuid(7, 0, EBX, 28, ZMM_STATE);
    Avx512Dq: X86_64, "avx512dq", cpuid(7, 0, EBX, 17, ZMM_STATE);
    Avx512Bw: X86_64, "avx512bw", cpuid(7, 0, EBX, 30, ZMM_STATE);
    Avx512Vl: X86_64, "avx512vl", cpuid(7, 0, EBX, 31, ZMM_STATE);
    Avx512Vbmi: X86_64, "avx512vbmi", cpuid(7, 0, ECX, 1, ZMM_STATE);
    Avx512Vnni: X86_64, "avx512vnni", cpuid(7, 0, ECX, 11, ZMM_STATE);
    Avx512Bf16: X86_64, "avx512bf16", cpuid(7, 1, EAX, 5, ZMM_STATE);
    DotProd: AArch64, "dotprod", Probe::Hwcap { bit: 20 };
    I8mm: AArch64, "i8mm", Probe::Hwcap2 { bit: 13 };
    Bf16: AArch64, "bf16", Probe::Hwcap2 { bit: 14 };
    Vector: RiscV64, "v", Probe::Hwcap { bit: b'V' - b'A' };
    Vector256: RiscV64, "zvl256b", Probe::VectorBytes(32);
}

impl Architecture {
    /// The architecture that the compiler itself runs on.
    pub const HOST: Option<Self> = if cfg!(target_arch = "x86_64") {
        Some(Self::X86_64)
    } else if cfg!(target_arch = "aarch64") {
        Some(Self::AArch64)
    } else if cfg!(target_arch = "riscv64") {
        Some(Self::RiscV64)
    } else {
        None
    };

    /// As a triple starts.
    pub fn name(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::AArch64 => "aarch64",
            Self::RiscV64 => "riscv64",
        }
    }

    /// The `object` crate's name for it.
    pub fn in_object_files(self) -> object::Architecture {
        match self {
            Self::X86_64 => object::Architecture::X86_64,
            Self::AArch64 => object::Architecture::Aarch64,
            Self::RiscV64 => object::Architecture::Riscv64,
        }
    }

    /// The features that Linux announces in `AT_HWCAP` and `AT_HWCAP2`, given those two words.
    pub fn features_in_auxiliary_vector(self, [hwcap, hwcap2]: [u64; 2]) -> impl Iterator<Item = Feature> {
        let is_set = move |probe| match probe {
            Probe::Hwcap { bit } => hwcap >> bit & 1 == 1,
            Probe::Hwcap2 { bit } => hwcap2 >> bit & 1 == 1,
            Probe::Cpuid { .. } | Probe::VectorBytes(_) => false,
        };
        Feature::ALL.iter().copied().filter(move |feature| feature.architecture() == self && is_set(feature.probe()))
    }

    /// LLVM's name for the CPU that has no [`Feature`].
    pub fn baseline_cpu(self) -> &'static str {
        match self {
            Self::X86_64 => "x86-64",
            Self::AArch64 => "generic",
            Self::RiscV64 => "generic-rv64",
        }
    }
}

impl Machine {
    /// The machine whose code runs on every CPU of an architecture.
    pub fn baseline(Platform { architecture, system }: Platform) -> Self {
        Self { architecture, system, cpu: architecture.baseline_cpu().into(), features: Vec::new() }
    }

    pub fn platform(&self) -> Platform {
        Platform { architecture: self.architecture, system: self.system }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub fn has_fma(&self) -> bool {
        self.architecture != Architecture::X86_64 || self.has(Feature::Fma)
    }

    /// Whether instructions round a float to an integral one.
    pub fn has_rounding(&self) -> bool {
        self.architecture != Architecture::X86_64 || self.has(Feature::Sse41)
    }

    pub fn multiplies_bf16(&self) -> bool {
        self.has(Feature::Avx512Bf16) || self.has(Feature::Bf16)
    }

    /// Gives up the dot products of `bf16`, so that code which would not use them runs on more CPUs.
    pub fn drop_bf16(&mut self) {
        self.features.retain(|feature| !matches!(feature, Feature::Avx512Bf16 | Feature::Bf16));
    }

    /// What the lowering should plan for, given a backend that can use all of this machine.
    pub fn target(&self) -> Target {
        let (l1_kib, l2_kib) = self.cache_kib();
        let base = Target {
            fma: self.has_fma(),
            converts_halves: self.architecture == Architecture::AArch64 || self.has(Feature::F16c),
            multiplies_bf16: self.multiplies_bf16(),
            has_fast_tables: self.has(Feature::Avx512Vbmi),
            dot_is_multiply: self.architecture == Architecture::X86_64,
            l1_bytes: l1_kib << 10,
            l2_bytes: l2_kib << 10,
            ..Target::SSE4
        };
        let target = match self.architecture {
            Architecture::X86_64 => {
                let vnni = self.has(Feature::Avx512Vnni) || self.has(Feature::AvxVnni);
                let (vector_bits, vector_registers) = match (self.has(Feature::Avx512Bw), self.has(Feature::Avx)) {
                    (true, _) => (512, 32),
                    (false, true) => (256, 16),
                    (false, false) => (128, 16),
                };
                let dot = if vnni { DotKind::U8I8 } else { DotKind::I16I16 };
                let has_own_adders = vector_bits == 512 && matches!(self.cpu.as_str(), "znver4" | "znver5");
                Target { vector_bits, vector_registers, dot, dot_accumulates: vnni, has_own_adders, ..base }
            }
            Architecture::AArch64 => {
                let dot = if self.has(Feature::DotProd) { DotKind::I8I8 } else { DotKind::I16I16 };
                let dot_takes_row_pairs = self.has(Feature::I8mm);
                Target {
                    vector_registers: 32,
                    dot,
                    dot_accumulates: dot == DotKind::I8I8,
                    dot_takes_row_pairs,
                    multiplies_by_lane: true,
                    ..base
                }
            }
            Architecture::RiscV64 if self.has(Feature::Vector) => {
                let vector_bits = if self.has(Feature::Vector256) { 256 } else { 128 };
                Target { vector_bits, vector_registers: 32, ..base }
            }
            // A vector takes two scalar registers, and pointers need some too.
            Architecture::RiscV64 => Target { vector_bits: 64, vector_registers: 12, ..base },
        };
        Target { costs: self.costs(target.vector_bits), ..target }
    }

    /// The costs of this machine's family of cores, for code with vectors of that width.
    pub fn costs(&self, vector_bits: u32) -> &'static CostModel {
        match (self.architecture, self.cpu.as_str()) {
            (Architecture::X86_64, _) if vector_bits == 512 => &CostModel::X86_AVX512,
            (Architecture::X86_64, _) => &CostModel::X86,
            (Architecture::AArch64, "cortex-a34" | "cortex-a35" | "cortex-a53" | "cortex-a55") => &CostModel::IN_ORDER,
            (Architecture::AArch64, _) => &CostModel::ARM_OUT_OF_ORDER,
            (Architecture::RiscV64, _) => &CostModel::IN_ORDER,
        }
    }

    /// One core's first and second data caches, as most parts have them. They go by the name, and never by the machine
    /// that compiles, so that builds are reproducible.
    fn cache_kib(&self) -> (i64, i64) {
        match self.cpu.as_str() {
            "znver1" | "znver2" | "znver3" | "x86-64-v3" => (32, 512),
            "znver4" | "x86-64-v4" | "skylake-avx512" | "skx" | "cascadelake" | "cooperlake" => (32, 1024),
            "znver5" => (48, 1024),
            "icelake-client" | "rocketlake" => (48, 512),
            "icelake-server" | "tigerlake" | "alderlake" => (48, 1280),
            "raptorlake" | "meteorlake" | "arrowlake" | "arrowlake-s" | "lunarlake" | "pantherlake" => (48, 2048),
            "sapphirerapids" | "emeraldrapids" | "graniterapids" | "graniterapids-d" => (48, 2048),
            "cortex-a76" | "cortex-a77" | "cortex-a78" | "cortex-a710" | "cortex-a715" | "cortex-a720" => (64, 512),
            "grace" | "cobalt-100" => (64, 1024),
            name if name.starts_with("neoverse-") || name.starts_with("cortex-x") => (64, 1024),
            name if name.starts_with("ampere") => (64, 2048),
            name if name.starts_with("apple-m") => (128, 2048),
            _ => (32, 256),
        }
    }
}
