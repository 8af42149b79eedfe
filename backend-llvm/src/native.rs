//! The instructions that each machine has.

use tosa_aot_backend_common::Native;
use tosa_aot_ir::loops::{DotKind, Lane};
use tosa_aot_ir::machine::{Architecture, Feature, Machine};

pub fn native(machine: &Machine) -> Native {
    let words = vec![Lane::I32, Lane::I64, Lane::F32, Lane::F64];
    let kinds = [DotKind::U8I8, DotKind::I8I8, DotKind::I16I16];
    let base = Native {
        dots: kinds.into_iter().filter(|&kind| dot(machine, kind, u16::MAX).is_some()).collect(),
        rounding: machine.has_rounding(),
        fused_mul_add: machine.has_fma(),
        ..Native::default()
    };
    if machine.has(Feature::Avx512Bw) {
        let masked = [&[Lane::I8, Lane::I16], &words[..]].concat();
        Native { masked, fast_masked_stores: true, gathered: words, ..base }
    } else if machine.has(Feature::Avx) {
        // Before Zen 4, AMD's cores run a masked store from microcode.
        Native { masked: words, fast_masked_stores: false, ..base }
    } else if machine.has(Feature::Vector) {
        // Lanes must be aligned, and wider integers may be packed bytes that are not.
        let aligned = vec![Lane::I8, Lane::F32, Lane::F64];
        Native { masked: aligned.clone(), fast_masked_stores: true, gathered: aligned, ..base }
    } else {
        base
    }
}

/// An intrinsic for dot products.
pub struct Dot {
    pub name: String,
    /// Of its `I32` result.
    pub lanes: u16,
    /// Whether the sum is its first operand.
    pub accumulates: bool,
}

/// The intrinsic whose width is nearest to `lanes`.
pub fn dot(machine: &Machine, kind: DotKind, lanes: u16) -> Option<Dot> {
    let neon = |name| Dot { name: format!("llvm.aarch64.neon.{name}"), lanes: 4, accumulates: true };
    let vnni = |name, widest| {
        let lanes = lanes.clamp(4, widest);
        Dot { name: format!("llvm.x86.{name}.{}", 32 * lanes), lanes, accumulates: true }
    };
    let pairs = |name, lanes| Dot { name: format!("llvm.x86.{name}"), lanes, accumulates: false };
    let has = |feature| machine.has(feature);
    Some(match kind {
        DotKind::U8I8 if has(Feature::I8mm) => neon("usdot"),
        DotKind::U8I8 if has(Feature::Avx512Vnni) => vnni("avx512.vpdpbusd", 16),
        DotKind::U8I8 if has(Feature::AvxVnni) => vnni("avx512.vpdpbusd", 8),
        DotKind::I8I8 if has(Feature::DotProd) => neon("sdot"),
        DotKind::I8I8 if has(Feature::AvxVnniInt8) => vnni("avx2.vpdpbssd", 8),
        DotKind::I16I16 if has(Feature::Avx512Vnni) => vnni("avx512.vpdpwssd", 16),
        DotKind::I16I16 if has(Feature::AvxVnni) => vnni("avx512.vpdpwssd", 8),
        DotKind::I16I16 if has(Feature::Avx512Bw) && lanes >= 16 => pairs("avx512.pmaddw.d.512", 16),
        DotKind::I16I16 if has(Feature::Avx2) && lanes >= 8 => pairs("avx2.pmadd.wd", 8),
        DotKind::I16I16 if machine.architecture == Architecture::X86_64 => pairs("sse2.pmadd.wd", 4),
        _ => return None,
    })
}
