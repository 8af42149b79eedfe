//! Element types.

use std::fmt;

/// An element type. The discriminants are those of `tosa_aot_dtype` in the C ABI, which lacks the negative ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum DType {
    I2 = -3,
    U2,
    U4,
    Bool = 1,
    I4,
    I8,
    I16,
    I32,
    I48,
    I64,
    U8,
    U16,
    U32,
    U64,
    F8E4M3,
    F8E5M2,
    F16,
    BF16,
    F32,
    F64,
}

impl DType {
    pub const ALL: [DType; 20] = {
        use DType::*;
        [Bool, I2, I4, I8, I16, I32, I48, I64, U2, U4, U8, U16, U32, U64, F8E4M3, F8E5M2, F16, BF16, F32, F64]
    };

    /// The bits that carry the value.
    #[inline]
    pub fn bits(self) -> u32 {
        use DType::*;
        match self {
            Bool => 1,
            I2 | U2 => 2,
            I4 | U4 => 4,
            I8 | U8 | F8E4M3 | F8E5M2 => 8,
            I16 | U16 | F16 | BF16 => 16,
            I32 | U32 | F32 => 32,
            I48 => 48,
            I64 | U64 | F64 => 64,
        }
    }

    /// The size in memory, where an integer is extended by its signedness.
    #[inline]
    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8).next_power_of_two() as usize
    }

    pub fn is_float(self) -> bool {
        self >= DType::F8E4M3
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        self == DType::I2 || (DType::I4..=DType::I64).contains(&self)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, DType::U2 | DType::U4) || (DType::U8..=DType::U64).contains(&self)
    }

    pub fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// Whether it is an integer of 8 bits.
    pub fn is_byte(self) -> bool {
        matches!(self, DType::I8 | DType::U8)
    }

    /// Whether the types are equal, or are integers of one width.
    pub fn differs_only_in_sign(self, other: DType) -> bool {
        self == other || (self.is_integer() && other.is_integer() && self.bits() == other.bits())
    }

    /// The least and greatest values of an integer or `Bool`.
    pub fn integer_range(self) -> (i128, i128) {
        let span = 1i128 << self.bits();
        if self.is_signed() { (-span / 2, span / 2 - 1) } else { (0, span - 1) }
    }

    /// Whether it is an integer that does not fill its bytes.
    pub fn is_padded(self) -> bool {
        self.is_integer() && self.bits() as usize != 8 * self.bytes()
    }

    /// The integer that a padded one is extended to in memory. Any other type is its own.
    pub fn unpadded(self) -> DType {
        match (self.is_padded(), self.is_signed()) {
            (false, _) => self,
            (true, true) => self.signed_storage(),
            (true, false) => self.unsigned_storage(),
        }
    }

    /// The type that stands for it in a signature: itself, unless the C ABI lacks it.
    pub fn in_signature(self) -> DType {
        if self < DType::Bool { self.unpadded() } else { self }
    }

    /// The signed integer that takes as much memory.
    pub fn signed_storage(self) -> DType {
        [DType::I8, DType::I16, DType::I32, DType::I64][self.bytes().ilog2() as usize]
    }

    /// The unsigned integer that takes as much memory.
    pub fn unsigned_storage(self) -> DType {
        [DType::U8, DType::U16, DType::U32, DType::U64][self.bytes().ilog2() as usize]
    }

    /// The stored bits of a float's significand.
    pub fn fraction_bits(self) -> i64 {
        match self {
            DType::F8E5M2 => 2,
            DType::F8E4M3 => 3,
            DType::BF16 => 7,
            DType::F16 => 10,
            DType::F32 => 23,
            DType::F64 => 52,
            _ => panic!("{self} is not a float"),
        }
    }

    /// What a float's exponent field holds for 1.0.
    pub fn exponent_bias(self) -> i64 {
        (1 << (i64::from(self.bits()) - self.fraction_bits() - 2)) - 1
    }

    /// MLIR's spelling.
    pub fn name(self) -> &'static str {
        use DType::*;
        match self {
            Bool => "i1",
            I2 => "i2",
            I4 => "i4",
            I8 => "i8",
            I16 => "i16",
            I32 => "i32",
            I48 => "i48",
            I64 => "i64",
            U2 => "ui2",
            U4 => "ui4",
            U8 => "ui8",
            U16 => "ui16",
            U32 => "ui32",
            U64 => "ui64",
            F8E4M3 => "f8E4M3FN",
            F8E5M2 => "f8E5M2",
            F16 => "f16",
            BF16 => "bf16",
            F32 => "f32",
            F64 => "f64",
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
