//! The instructions that each machine has.

use tosa_aot_backend_common::Capabilities;
use tosa_aot_ir_cpu::loops::{DotKind, Lane};
use tosa_aot_machine::{Architecture, Feature, Machine};

use crate::{bytes, dot, extrema};

pub fn capabilities(machine: &Machine) -> Capabilities {
    let words = vec![Lane::I32, Lane::I64, Lane::F32, Lane::F64];
    let kinds = [DotKind::U8I8, DotKind::U8I7, DotKind::I8I8, DotKind::I16I16, DotKind::IntoHalves, DotKind::Bf16];
    let base = Capabilities {
        dots: kinds.into_iter().filter(|&kind| dot::is_native(machine, kind)).collect(),
        matrix_mul_add: machine.has(Feature::I8mm),
        rounding: machine.has_rounding(),
        fused_mul_add: machine.has_fma(),
        ordered_extrema: extrema::is_native(machine),
        prefetches: machine.architecture != Architecture::RiscV64,
        lane_bits: machine.architecture == Architecture::X86_64,
        packed_bits: bytes::packed_bits(machine),
        lookup_lanes: bytes::lookup_lanes(machine),
        ..Capabilities::default()
    };
    if machine.has(Feature::Avx512Bw) {
        let masked = [&[Lane::I8, Lane::I16], &words[..]].concat();
        Capabilities { masked, fast_masked_stores: true, gathered: words, ..base }
    } else if machine.has(Feature::Avx) {
        // Before Zen 4, AMD's cores run a masked store from microcode.
        Capabilities { masked: words, fast_masked_stores: false, ..base }
    } else if machine.has(Feature::Vector) {
        // Lanes must be aligned, and wider integers may be packed bytes that are not.
        let aligned = vec![Lane::I8, Lane::F32, Lane::F64];
        Capabilities { masked: aligned.clone(), fast_masked_stores: true, gathered: aligned, ..base }
    } else {
        base
    }
}
