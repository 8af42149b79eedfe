//! The processor's floating-point mode, features and stack pointer, through the functions in `arch/*.ll`.

use core::ffi::c_char;

use crate::os;
use crate::tables::{FeatureSource, FeatureWord, Kernel, Requirement};

unsafe extern "C" {
    safe fn tosa_aot_enter_default_float_mode() -> u64;
    safe fn tosa_aot_restore_float_mode(saved: u64);
    /// Tells the processor that this thread is spinning.
    pub safe fn tosa_aot_relax();
    /// A register of the result, or 0 where there is no such leaf or instruction.
    safe fn tosa_aot_cpuid(leaf: u32, subleaf: u32, register: u32) -> u32;
    fn tosa_aot_xcr0() -> u32;
    fn tosa_aot_vlenb() -> u64;
    /// `top` is the aligned end of memory that this thread has to itself.
    pub fn tosa_aot_call_on_stack(buffers: *const *mut u8, kernel: Kernel, top: *mut u8) -> u32;
}

/// Runs `work` with rounding to nearest, subnormals kept and traps off.
pub fn in_default_float_mode<T>(work: impl FnOnce() -> T) -> T {
    let saved = tosa_aot_enter_default_float_mode();
    let result = work();
    tosa_aot_restore_float_mode(saved);
    result
}

/// The message for the first of the requirements that this CPU does not meet.
pub fn shortfall(requirements: &[Requirement]) -> Option<*const c_char> {
    requirements.iter().find_map(|requirement| {
        let FeatureWord { source, leaf, subleaf, register } = requirement.word;
        let word = match source {
            FeatureSource::Cpuid => tosa_aot_cpuid(leaf, subleaf, register).into(),
            // SAFETY: the compiler puts OSXSAVE, which makes XGETBV legal, earlier in the list.
            FeatureSource::Xcr0 => (unsafe { tosa_aot_xcr0() } | os::latent_xcr0()).into(),
            FeatureSource::AuxiliaryVector => os::auxiliary_value(leaf),
            // SAFETY: the compiler puts the vector extension, which has this register, earlier in the list.
            FeatureSource::LastVectorByte => unsafe { tosa_aot_vlenb() }.wrapping_sub(1),
        };
        let (mut wanted, mut met) = (requirement.mask, 0);
        while wanted & wanted.wrapping_neg() & word != 0 {
            (wanted, met) = (wanted & (wanted - 1), met + 1);
        }
        (wanted != 0).then(|| requirement.messages.get(met))
    })
}
