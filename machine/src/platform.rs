//! What an artifact is loaded by: an architecture, a system, and that system's format of object files.

use std::fmt;

use object::write::{MachOBuildVersion, Object};
use object::{BinaryFormat, Endianness, FileFlags, SectionKind, elf, macho};
use target_lexicon::{Aarch64Architecture, Environment, OperatingSystem, Riscv64Architecture, Triple};

use crate::Architecture::{self, AArch64, RiscV64, X86_64};

/// It displays as its triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform {
    pub architecture: Architecture,
    pub system: System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    LinuxGnu,
    LinuxMusl,
    Android,
    MacOs,
    WindowsMsvc,
    WindowsGnu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectFormat {
    Elf,
    MachO,
    Coff,
}

/// The major version of the oldest macOS that artifacts run on, which is the first for Apple silicon.
pub const OLDEST_MACOS: u32 = 11;

impl Platform {
    /// Where the compiler itself runs.
    pub const HOST: Option<Self> = match Architecture::HOST {
        Some(architecture) if cfg!(target_env = "musl") => Some(Self { architecture, system: System::LinuxMusl }),
        Some(architecture) => Some(Self::linux(architecture)),
        None => None,
    };

    pub const fn linux(architecture: Architecture) -> Self {
        Self { architecture, system: System::LinuxGnu }
    }

    /// Reads a triple as GCC, Clang or Rust spells it. A version of macOS or Android in it is ignored.
    pub fn from_triple(triple: &str) -> Option<Self> {
        let triple: Triple = in_lexicon(triple).parse().ok()?;
        let architecture = match triple.architecture {
            target_lexicon::Architecture::X86_64 => X86_64,
            target_lexicon::Architecture::Aarch64(Aarch64Architecture::Aarch64) => AArch64,
            target_lexicon::Architecture::Riscv64(Riscv64Architecture::Riscv64 | Riscv64Architecture::Riscv64gc) => {
                RiscV64
            }
            _ => return None,
        };
        let system = match (triple.operating_system, triple.environment, architecture) {
            (OperatingSystem::Linux, Environment::Unknown | Environment::Gnu, _) => System::LinuxGnu,
            (OperatingSystem::Linux, Environment::Musl, _) => System::LinuxMusl,
            (OperatingSystem::Linux, Environment::Android, X86_64 | AArch64) => System::Android,
            (OperatingSystem::Darwin(_) | OperatingSystem::MacOSX(_), Environment::Unknown, X86_64 | AArch64) => {
                System::MacOs
            }
            (OperatingSystem::Windows, Environment::Unknown | Environment::Msvc, X86_64) => System::WindowsMsvc,
            (OperatingSystem::Windows, Environment::Gnu | Environment::GnuLlvm, X86_64) => System::WindowsGnu,
            _ => return None,
        };
        let platform = Self { architecture, system };
        let format = match platform.format() {
            ObjectFormat::Elf => target_lexicon::BinaryFormat::Elf,
            ObjectFormat::MachO => target_lexicon::BinaryFormat::Macho,
            ObjectFormat::Coff => target_lexicon::BinaryFormat::Coff,
        };
        (triple.binary_format == format).then_some(platform)
    }

    /// The triple that code is generated for. Systems that differ only in their libraries share one.
    pub fn code_triple(self) -> String {
        match self.system {
            System::LinuxGnu | System::LinuxMusl => Self::linux(self.architecture).to_string(),
            // Without a vendor, LLVM would not see that it is Android, and would use `x18`.
            System::Android => format!("{}-unknown-linux-android", self.architecture.name()),
            System::MacOs => format!("{}-apple-macosx{OLDEST_MACOS}.0.0", self.architecture.name()),
            // The calling convention is MSVC's too, and the code asks nothing of its C library, not even `_fltused`.
            System::WindowsMsvc | System::WindowsGnu => Self { system: System::WindowsGnu, ..self }.to_string(),
        }
    }

    pub fn format(self) -> ObjectFormat {
        match self.system {
            System::LinuxGnu | System::LinuxMusl | System::Android => ObjectFormat::Elf,
            System::MacOs => ObjectFormat::MachO,
            System::WindowsMsvc | System::WindowsGnu => ObjectFormat::Coff,
        }
    }

    /// Whether this machine's kernel runs it, with one C library or the other.
    pub fn is_like_host(self) -> bool {
        Some(self.architecture) == Architecture::HOST && matches!(self.system, System::LinuxGnu | System::LinuxMusl)
    }

    /// LLVM's name for the least CPU that the system runs on.
    pub fn baseline_cpu(self) -> &'static str {
        match (self.system, self.architecture) {
            (System::MacOs, AArch64) => "apple-m1",
            (System::MacOs | System::Android, X86_64) => "x86-64-v2",
            _ => self.architecture.baseline_cpu(),
        }
    }

    /// The GNU property, and its value, of code that has a landing pad wherever an indirect branch leads, and that
    /// returns only to its caller. A program loses those guards if one of its objects lacks it.
    pub fn control_flow_property(self) -> Option<(u32, u32)> {
        use object::elf::*;
        const GNU_PROPERTY_AARCH64_FEATURE_1_GCS: u32 = 4;
        match (self.format(), self.architecture) {
            (ObjectFormat::Elf, X86_64) => Some((
                GNU_PROPERTY_X86_FEATURE_1_AND,
                GNU_PROPERTY_X86_FEATURE_1_IBT | GNU_PROPERTY_X86_FEATURE_1_SHSTK,
            )),
            (ObjectFormat::Elf, AArch64) => Some((
                GNU_PROPERTY_AARCH64_FEATURE_1_AND,
                GNU_PROPERTY_AARCH64_FEATURE_1_BTI | GNU_PROPERTY_AARCH64_FEATURE_1_GCS,
            )),
            _ => None,
        }
    }

    /// An empty object file, with the marks that this platform's linkers look for.
    pub fn new_object<'a>(self) -> Object<'a> {
        let format = match self.format() {
            ObjectFormat::Elf => BinaryFormat::Elf,
            ObjectFormat::MachO => BinaryFormat::MachO,
            ObjectFormat::Coff => BinaryFormat::Coff,
        };
        let mut object = Object::new(format, self.architecture.in_object_files(), Endianness::Little);
        match self.format() {
            // Without this section, linkers make the stack executable.
            ObjectFormat::Elf => _ = object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other),
            ObjectFormat::MachO => {
                let mut version = MachOBuildVersion::default();
                (version.platform, version.minos) = (macho::PLATFORM_MACOS, OLDEST_MACOS << 16);
                object.set_macho_build_version(version);
            }
            ObjectFormat::Coff => {}
        }
        if self.architecture == RiscV64 {
            let e_flags = elf::EF_RISCV_RVC | elf::EF_RISCV_FLOAT_ABI_DOUBLE;
            object.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_flags };
        }
        if let Some((property, value)) = self.control_flow_property() {
            object.add_elf_gnu_property_u32(property, value);
        }
        object
    }
}

/// Respells what target-lexicon does not know: Debian's name for x86-64, and the triples of Arm's toolchains, MinGW,
/// Zig and Android's NDK.
fn in_lexicon(triple: &str) -> String {
    let respell = |part| match part {
        "amd64" => "x86_64",
        "none" | "w64" => "unknown",
        "mingw32" => "windows-gnu",
        "macos" => "macosx",
        _ if str::trim_end_matches(part, char::is_numeric) == "android" => "android",
        _ => part,
    };
    Vec::from_iter(triple.split('-').map(respell)).join("-")
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let system = match self.system {
            System::LinuxGnu => "unknown-linux-gnu",
            System::LinuxMusl => "unknown-linux-musl",
            System::Android => "linux-android",
            System::MacOs => "apple-darwin",
            System::WindowsMsvc => "pc-windows-msvc",
            System::WindowsGnu => "pc-windows-gnu",
        };
        write!(f, "{}-{system}", self.architecture.name())
    }
}

#[cfg(test)]
mod tests {
    use super::System::*;
    use super::*;

    #[test]
    fn triples_are_read_as_toolchains_spell_them() {
        for (architecture, system, triples) in [
            (X86_64, LinuxGnu, &["x86_64-linux-gnu", "x86_64-pc-linux-gnu", "amd64-linux", "x86_64-redhat-linux"][..]),
            (AArch64, LinuxGnu, &["aarch64-linux-gnu", "aarch64-none-linux-gnu", "arm64-linux"]),
            (RiscV64, LinuxGnu, &["riscv64-linux-gnu", "riscv64gc-unknown-linux-gnu", "riscv64-linux"]),
            (AArch64, LinuxMusl, &["aarch64-alpine-linux-musl"]),
            (RiscV64, LinuxMusl, &["riscv64-linux-musl"]),
            (AArch64, Android, &["aarch64-none-linux-android24"]),
            (X86_64, Android, &["x86_64-unknown-linux-android"]),
            (AArch64, MacOs, &["arm64-apple-darwin23.4.0", "arm64-apple-macosx14.0", "aarch64-macos"]),
            (X86_64, MacOs, &["x86_64-apple-macos"]),
            (X86_64, WindowsMsvc, &["x86_64-windows", "x86_64-windows-msvc"]),
            (X86_64, WindowsGnu, &["x86_64-w64-mingw32", "x86_64-w64-windows-gnu", "x86_64-pc-windows-gnullvm"]),
        ] {
            let platform = Platform { architecture, system };
            for triple in triples.iter().copied().chain([&*platform.to_string()]) {
                assert_eq!(Platform::from_triple(triple), Some(platform), "{triple}");
            }
        }
    }

    #[test]
    fn other_systems_and_abis_are_refused() {
        for triple in [
            "",
            "x86_64",
            "x86_64-linux-gnux32",
            "x86_64-pc-windows-msvc-elf",
            "aarch64-pc-windows-msvc",
            "aarch64-apple-ios",
            "arm64e-apple-darwin",
            "aarch64-none-elf",
            "aarch64_be-linux-gnu",
            "armv7-linux-androideabi",
            "riscv64-linux-android",
            "riscv64imac-unknown-linux-gnu",
            "riscv32-linux-gnu",
        ] {
            assert_eq!(Platform::from_triple(triple), None, "{triple}");
        }
    }
}
