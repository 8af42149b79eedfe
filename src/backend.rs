//! The choice between the code generators.

use std::fmt;

use tosa_aot_backend_common::{CodegenError, CodegenOptions, KernelObject};
use tosa_aot_backend_cranelift as cranelift;
use tosa_aot_backend_llvm as llvm;
use tosa_aot_ir_cpu::loops::Kernel;
use tosa_aot_machine::Machine;
use tosa_aot_machine::Target;

/// A code generator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// LLVM, for the fastest code.
    #[default]
    Llvm,
    /// Cranelift, for the fastest compilation.
    Cranelift,
}

type Generate<T> = fn(&[Kernel], &Machine, &CodegenOptions) -> Result<T, CodegenError>;

/// What each backend's crate offers.
pub(crate) struct Generator {
    pub name: &'static str,
    pub target: fn(&Machine) -> Target,
    pub compile: Generate<Vec<KernelObject>>,
    pub emit_ir: Generate<String>,
    pub emit_assembly: Generate<String>,
}

impl Backend {
    pub(crate) fn generator(self) -> Generator {
        macro_rules! generator {
            ($backend:ident) => {{
                use $backend::{compile, emit_assembly, emit_ir, target};
                Generator { name: stringify!($backend), target, compile, emit_ir, emit_assembly }
            }};
        }
        match self {
            Self::Llvm => generator!(llvm),
            Self::Cranelift => generator!(cranelift),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.generator().name)
    }
}
