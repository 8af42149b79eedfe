//! The runtime's machine code, which the build script makes for each architecture.

use tosa_aot_machine::Architecture;

pub struct RuntimeFiles {
    pub linux: &'static [u8],
    pub freestanding: &'static [u8],
    /// A stub of the C library, to link a shared library against.
    pub libc: &'static [u8],
}

impl RuntimeFiles {
    pub fn of(architecture: Architecture) -> Self {
        macro_rules! built {
            ($name:literal) => {
                Self {
                    linux: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, "-linux.o")),
                    freestanding: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, "-freestanding.o")),
                    libc: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, "-libc.so")),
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
