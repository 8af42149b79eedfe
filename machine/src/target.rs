//! What the lowering knows of a CPU.

use tosa_aot_ir::scalar::DotKind;

use crate::CostModel;

/// These steer schedules only: loops made for any target run correctly on every CPU that has the `fma` and
/// `converts_halves` which they count on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// 128, 256 or 512; or 64, where each lane takes a scalar register.
    pub vector_bits: u32,
    pub vector_registers: u32,
    pub fma: bool,
    /// Whether one instruction converts `f16` to `f32`, and another back.
    pub converts_halves: bool,
    /// The widest integer dot product that is fast. `I16I16` where there is no instruction for bytes.
    pub dot: DotKind,
    /// Whether a dot product adds to its sum in the same instruction.
    pub dot_accumulates: bool,
    /// Whether a dot product of `I16` pairs costs no more than one multiply, so that it pays even for one product.
    pub dot_is_multiply: bool,
    /// Whether [`DotKind::Bf16`] is faster than two multiply-adds.
    pub multiplies_bf16: bool,
    /// Whether dot products of bytes and of `bf16` go twice as fast for two rows and two steps of the depth at once.
    pub dot_takes_row_pairs: bool,
    /// Whether a multiply-add or a dot product can take one lane of a register for all its lanes.
    pub multiplies_by_lane: bool,
    /// Whether additions of floats have as many pipelines of their own as multiply-adds have, and there are registers
    /// enough to keep them all busy.
    pub has_own_adders: bool,
    /// Whether two shuffles look up a whole register of bytes in a table of 256, as with AVX-512's VBMI.
    pub has_fast_tables: bool,
    /// In an artifact for several CPUs, the widest of their vectors: weights in panels of that width suit them all.
    pub shared_panel_bits: Option<u32>,
    pub l1_bytes: i64,
    pub l2_bytes: i64,
    pub costs: &'static CostModel,
}

impl Target {
    /// Whether one shuffle can take any 16-bit lanes of two vectors, as with AVX-512 and NEON.
    pub fn shuffles_two_vectors(&self) -> bool {
        self.vector_bits == 512 || self.multiplies_by_lane
    }

    /// Whether [`DotKind::U8I7`] is faster than [`Self::dot`], as on x86-64 with AVX and no VNNI.
    pub fn prefers_small_bytes(&self) -> bool {
        self.dot == DotKind::I16I16 && self.dot_is_multiply && self.vector_bits >= 256
    }

    pub const SSE4: Target = Target {
        vector_bits: 128,
        vector_registers: 16,
        fma: false,
        converts_halves: false,
        dot: DotKind::I16I16,
        dot_accumulates: false,
        dot_is_multiply: true,
        multiplies_bf16: false,
        dot_takes_row_pairs: false,
        multiplies_by_lane: false,
        has_own_adders: false,
        has_fast_tables: false,
        shared_panel_bits: None,
        l1_bytes: 32 << 10,
        l2_bytes: 256 << 10,
        costs: &CostModel::X86,
    };
    pub const AVX2: Target =
        Target { vector_bits: 256, fma: true, converts_halves: true, l2_bytes: 512 << 10, ..Target::SSE4 };
    pub const AVX512_VNNI: Target = Target {
        vector_bits: 512,
        vector_registers: 32,
        dot: DotKind::U8I8,
        dot_accumulates: true,
        l2_bytes: 1 << 20,
        costs: &CostModel::X86_AVX512,
        ..Target::AVX2
    };

    /// The 32-bit lanes of a vector.
    pub fn lanes(&self) -> i64 {
        i64::from(self.vector_bits / 32)
    }

    /// The time of one multiply-add of whole vectors.
    pub fn cycles_per_slot(&self) -> f64 {
        self.costs.cycles_per_slot(self.vector_bits)
    }
}
