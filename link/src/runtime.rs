//! The runtime's machine code, which the build script makes for each architecture.

use tosa_aot_machine::Architecture;

pub struct RuntimeFiles {
    pub linux: Builds,
    pub freestanding: Builds,
    /// A stub of the C library, to link a shared library against.
    pub libc: &'static [u8],
}

pub struct Builds {
    /// For a model whose sizes are all fixed. It is smaller.
    pub fixed: &'static [u8],
    pub varying: &'static [u8],
}

impl RuntimeFiles {
    pub fn of(architecture: Architecture) -> Self {
        macro_rules! bytes {
            ($($part:literal),+) => { include_bytes!(concat!(env!("OUT_DIR"), "/", $($part),+)) };
        }
        macro_rules! builds {
            ($($part:literal),+) => { Builds { fixed: bytes!($($part),+, "-fixed.o"), varying: bytes!($($part),+, "-varying.o") } };
        }
        macro_rules! built {
            ($name:literal) => {
                Self {
                    linux: builds!($name, "-linux"),
                    freestanding: builds!($name, "-freestanding"),
                    libc: bytes!($name, "-libc.so"),
                }
            };
        }
        match architecture {
            Architecture::X86_64 => built!("x86_64"),
            Architecture::AArch64 => built!("aarch64"),
            Architecture::RiscV64 => built!("riscv64"),
        }
    }
}
