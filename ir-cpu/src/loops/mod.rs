//! Kernels: structured loops over SSA values and explicit vectors. The backends translate these and nothing else.

mod builder;
mod operands;
mod print;
mod verify;

pub use builder::{Builder, Motion, OpenLoop};
use cranelift_entity::{PrimaryMap, entity_impl};
pub(crate) use print::Addend;
pub use verify::VerifyError;

use tosa_aot_ir::Location;
pub use tosa_aot_ir::scalar::{Comparison, DotKind};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

/// In C, `uint32_t kernel(uint8_t *const buffers[])`, where its arguments follow the buffers as integers. It returns 0,
/// or the code of a [`Statement::Fail`].
#[derive(Clone, Debug)]
pub struct Kernel {
    /// A C identifier for profilers and debuggers, unique in its program.
    pub name: String,
    pub location: Location,
    /// Buffers may overlap, and have no alignment beyond that of their elements.
    pub buffers: u32,
    /// How many numbers it takes, such as the lengths of its loops.
    pub arguments: u32,
    pub types: PrimaryMap<Value, Type>,
    pub body: Vec<Statement>,
}

/// A scalar if `lanes` is 1. `lanes` is a power of two, and a vector may be narrower or wider than a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub lane: Lane,
    pub lanes: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    /// The result of a comparison. Never in memory.
    Bool,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

/// A value is in scope after its definition, in the same list of statements and in those within it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Statement {
    Define(Value, Instruction),
    Store {
        address: Address,
        value: Value,
        lanes: Active,
    },
    /// A hint to bring a line into the first-level cache, or the second. The address may lie anywhere.
    Prefetch {
        address: Address,
        first_level: bool,
    },
    /// Runs `body` with the `I64` `index` from 0 to `count - 1`. `count` is at least 1.
    For {
        index: Value,
        count: i64,
        /// An `I64` from 1 to `count`, which takes its place.
        varying: Option<Value>,
        carried: Vec<Carried>,
        body: Vec<Statement>,
    },
    /// Runs `body` if a scalar `Bool` holds.
    If {
        condition: Value,
        merged: Vec<Merged>,
        body: Vec<Statement>,
    },
    /// Returns `code` if any lane of a `Bool` holds. A code of 0 is no failure, and ends a loop that has no count.
    Fail {
        condition: Value,
        code: u32,
    },
}

/// `current` is `initial` in the first iteration and the previous `next` in the others; `result` is the last `next`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Carried {
    pub initial: Value,
    pub current: Value,
    pub next: Value,
    pub result: Value,
}

/// `result` is `taken` if the body ran, and `skipped` if not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Merged {
    pub taken: Value,
    pub skipped: Value,
    pub result: Value,
}

/// `buffers[buffer] + index + offset`, in bytes. `index` is a scalar `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub buffer: u32,
    pub index: Option<Value>,
    pub offset: i64,
}

/// The lanes whose memory is touched. A load gives zero in the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Active {
    All,
    First(u16),
    /// Those where a `Bool` vector holds.
    Where(Value),
}

/// No instruction but a load can fault, and none has undefined behavior: an unspecified result is still some value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    /// These bits in every lane.
    Constant(u64),
    /// The bits of each lane.
    Lanes(Vec<u64>),
    /// One of the kernel's arguments, as an `I64`.
    Argument(u32),
    Splat(Value),
    /// A vector of these scalars.
    Build(Vec<Value>),
    Extract(Value, u16),
    /// Picks lanes from two vectors of one type, counted through both. The result may have another length.
    Shuffle(Value, Value, Vec<u16>),
    Unary(Unary, Value),
    Binary(Binary, Value, Value),
    /// Only `NotEqual` holds for a NaN. `signed` matters to integers alone.
    Compare {
        comparison: Comparison,
        signed: bool,
        left: Value,
        right: Value,
    },
    /// A `Bool` with as many lanes, the value if it holds, the value if not.
    Select(Value, Value, Value),
    /// `a * b + c`, rounded once if the target has FMA and twice if not.
    MulAdd(Value, Value, Value),
    Cast(Cast, Value),
    /// A scalar `I64` with a bit for each lane of a `Bool`, from the lowest.
    LaneBits(Value),
    /// In each lane: the first operand, plus the dot product of the numbers packed in the other two, which are `I32`.
    /// Integers wrap.
    Dot(DotKind, Value, Value, Value),
    /// A 2x2 matrix of `I32` sums, by rows, plus the product of a 2x8 and an 8x2 matrix of bytes, as Arm's `smmla`
    /// computes it. For `bfmmla` the sums are `F32`, and two bytes make one number. Only backends make it.
    MatrixMulAdd(DotKind, Value, Value, Value),
    Load {
        address: Address,
        lanes: Active,
    },
    /// Each lane from `address` plus that lane of `indices` (signed, `I32` or `I64`) times the size of a lane.
    Gather {
        address: Address,
        indices: Value,
        lanes: Active,
    },
    /// The entries at unsigned `I8` indices of a table of 256 bytes, which may all be read and which no store changes.
    Lookup {
        table: Address,
        indices: Value,
    },
    /// Signed integers saturated to half their width: in each 128 bits, those from `low` and then those from `high`.
    /// Only backends make it, for vectors that the machine can pack.
    Pack {
        unsigned: bool,
        low: Value,
        high: Value,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Negate,
    Abs,
    Not,
    CountLeadingZeros,
    CountTrailingZeros,
    CountOnes,
    Sqrt,
    Floor,
    Ceil,
    RoundToZero,
    RoundToEven,
    /// The operand itself, with a hint to compute all such in the order in which they are written. Left to itself, LLVM
    /// may finish one long sum before it starts the next, and spill all that the two share. If the operand is the
    /// splat of a load, that load may be made here, so nothing may have been stored to its address since.
    InOrder,
}

/// Integer arithmetic wraps. `And`, `Or` and `Xor` take integers and `Bool`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// Of floats, or of signed integers. The lowering never divides an integer by 0, nor the least one by -1.
    Div,
    DivUnsigned,
    /// `if a < b { a } else { b }`, of floats or of signed integers: so the second operand, if either is NaN.
    /// Of two zeros, a backend that has `MinOrdered` of its own may give either.
    Min,
    /// `if a > b { a } else { b }`
    Max,
    /// Of floats: NaN if either is, and -0 is below 0.
    MinOrdered,
    MaxOrdered,
    MinUnsigned,
    MaxUnsigned,
    And,
    Or,
    Xor,
    /// Shifts count lane by lane, and the lowering keeps each count below the lane's width.
    ShiftLeft,
    ShiftRightSigned,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    /// To a wider integer, from an integer or a `Bool`.
    ZeroExtend,
    SignExtend,
    /// To a narrower integer.
    Wrap,
    /// From a signed `I32` or `I64` to either float.
    SignedToFloat,
    /// From an unsigned `I64`.
    UnsignedToFloat,
    /// Truncates an `F32` to an `I32` or an `F64` to an `I64`. Unspecified where it does not fit.
    FloatToSigned,
    /// Between `F32` and `F64`.
    Float,
    /// From the bits of an `f16` in an `I16` to an `F32`. Only for a target that converts halves.
    HalfToFloat,
    /// The other way, to the nearest and with ties to even.
    FloatToHalf,
    /// The same bits, in any number of lanes. Not for `Bool`.
    Bits,
}

impl Lane {
    /// The integer of 8, 16, 32 or 64 bits.
    pub fn integer(bits: u32) -> Self {
        match bits {
            8 => Lane::I8,
            16 => Lane::I16,
            32 => Lane::I32,
            64 => Lane::I64,
            _ => panic!("no integer has {bits} bits"),
        }
    }

    pub fn is_integer(self) -> bool {
        self != Lane::Bool && !self.is_float()
    }

    pub fn bits(self) -> u32 {
        match self {
            Lane::Bool => 1,
            Lane::I8 => 8,
            Lane::I16 => 16,
            Lane::I32 | Lane::F32 => 32,
            Lane::I64 | Lane::F64 => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Lane::F32 | Lane::F64)
    }
}

impl Type {
    pub const INDEX: Type = Type { lane: Lane::I64, lanes: 1 };

    pub fn new(lane: Lane, lanes: u16) -> Self {
        Self { lane, lanes }
    }

    pub fn with_lane(self, lane: Lane) -> Self {
        Self { lane, ..self }
    }

    pub fn with_lanes(self, lanes: u16) -> Self {
        Self { lanes, ..self }
    }

    pub fn bits(self) -> u32 {
        self.lane.bits() * u32::from(self.lanes)
    }
}
