//! From a [`Machine`] to Cranelift's code generator, and to what that can do.

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use tosa_aot_backend_common::Capabilities;
use tosa_aot_backend_common::CodegenError;
use tosa_aot_ir_cpu::loops::DotKind;
use tosa_aot_machine::{Architecture, Feature, Machine, ObjectFormat};

use crate::failure;
use crate::parts::VECTOR_BITS;

pub fn isa(machine: &Machine) -> Result<OwnedTargetIsa, CodegenError> {
    let mut shared = settings::builder();
    // The optimizer would reorder what the lowering has scheduled, and spill a tile's sums.
    for (name, value) in [("opt_level", "none"), ("is_pic", "true"), ("enable_verifier", "false")] {
        shared.set(name, value).map_err(failure)?;
    }
    let platform = machine.platform();
    match platform.format() {
        ObjectFormat::Elf => {}
        // Apple's tools unwind through frame pointers.
        ObjectFormat::MachO => shared.enable("preserve_frame_pointers").map_err(failure)?,
        // Windows grows a stack by one page at a time.
        ObjectFormat::Coff => {
            shared.enable("enable_probestack").map_err(failure)?;
            shared.set("probestack_strategy", "inline").map_err(failure)?;
        }
    }
    let mut builder = isa::lookup_by_name(&platform.to_string()).map_err(failure)?;
    for flag in machine.features.iter().filter_map(|&feature| flag(feature)) {
        builder.enable(flag).map_err(failure)?;
    }
    if machine.architecture == Architecture::AArch64 && platform.control_flow_property().is_some() {
        builder.enable("use_bti").map_err(failure)?;
    }
    builder.finish(settings::Flags::new(shared)).map_err(failure)
}

fn flag(feature: Feature) -> Option<&'static str> {
    Some(match feature {
        Feature::Sse3 => "has_sse3",
        Feature::Ssse3 => "has_ssse3",
        Feature::Sse41 => "has_sse41",
        Feature::Sse42 => "has_sse42",
        Feature::Popcnt => "has_popcnt",
        Feature::Lzcnt => "has_lzcnt",
        Feature::Bmi1 => "has_bmi1",
        Feature::Bmi2 => "has_bmi2",
        Feature::Avx => "has_avx",
        Feature::Avx2 => "has_avx2",
        Feature::Fma => "has_fma",
        Feature::AvxVnni => "has_avx_vnni",
        Feature::Avx512F => "has_avx512f",
        Feature::Avx512Dq => "has_avx512dq",
        Feature::Avx512Vl => "has_avx512vl",
        Feature::Avx512Vbmi => "has_avx512vbmi",
        Feature::Avx512Vnni => "has_avx512vnni",
        Feature::DotProd => "has_dotprod",
        Feature::I8mm => "has_i8mm",
        Feature::F16c
        | Feature::AvxVnniInt8
        | Feature::Avx512Cd
        | Feature::Avx512Bw
        | Feature::Avx512Bf16
        | Feature::Bf16
        | Feature::Vector
        | Feature::Vector256 => {
            return None;
        }
    })
}

/// Without vectors, each lane has a register to itself.
pub fn has_vectors(machine: &Machine) -> bool {
    match machine.architecture {
        // Below this, Cranelift shuffles by calling a library.
        Architecture::X86_64 => machine.has(Feature::Ssse3),
        Architecture::AArch64 => true,
        Architecture::RiscV64 => false,
    }
}

pub fn capabilities(machine: &Machine) -> Capabilities {
    let dots = [
        (DotKind::I16I16, has_vectors(machine)),
        (DotKind::I8I8, machine.has(Feature::DotProd)),
        (
            DotKind::U8I8,
            [Feature::AvxVnni, Feature::Avx512Vnni, Feature::I8mm].iter().any(|&feature| machine.has(feature)),
        ),
    ];
    Capabilities {
        dots: dots.into_iter().filter_map(|(kind, present)| present.then_some(kind)).collect(),
        rounding: machine.has_rounding(),
        fused_mul_add: machine.has_fma(),
        ordered_extrema: machine.architecture != Architecture::X86_64,
        packed_bits: if has_vectors(machine) { VECTOR_BITS } else { 0 },
        ..Capabilities::default()
    }
}
