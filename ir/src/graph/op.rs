//! The operators of a graph. What the result type already says (a new shape, a slice's size) is not repeated.

use super::{Extended, Region, SourceName, VariableId};
use crate::{DType, Scalar, Size, Tensor, ValueType};

#[derive(Clone, Debug)]
pub enum Op {
    ArgMax {
        axis: usize,
        nan_mode: NanMode,
    },
    AvgPool2d {
        pool: Pool,
        accumulator: DType,
    },
    Conv2d(Convolution),
    Conv3d(Convolution),
    DepthwiseConv2d(Convolution),
    /// Of any height and width, as is `Rfft2d`. TOSA allows only [powers of two](Op::check_fourier_sides).
    Fft2d {
        inverse: bool,
        local_bound: bool,
    },
    MatMul {
        /// Whether the first operand may be rounded to 8 bits in blocks, if the second is compressed. TOSA has no such leave.
        may_round_input: bool,
    },
    MaxPool2d {
        pool: Pool,
        nan_mode: NanMode,
    },
    Rfft2d {
        local_bound: bool,
    },
    /// `pad` is the specification's `out_pad`, and every dilation is 1.
    TransposeConv2d(Convolution),

    Clamp {
        min: Scalar,
        max: Scalar,
        nan_mode: NanMode,
    },
    Erf,
    Sigmoid,
    Tanh,

    Add,
    ArithmeticRightShift {
        round: bool,
    },
    BitwiseAnd,
    BitwiseOr,
    BitwiseXor,
    IntDiv,
    LogicalAnd,
    LogicalLeftShift,
    LogicalRightShift,
    LogicalOr,
    LogicalXor,
    Maximum(NanMode),
    Minimum(NanMode),
    Mul,
    Pow,
    Sub,
    Table,

    Abs,
    BitwiseNot,
    Ceil,
    Clz,
    Cos,
    Exp,
    Floor,
    Log,
    LogicalNot,
    Negate,
    Reciprocal,
    Rsqrt,
    Sin,

    Select,
    Equal,
    Greater,
    GreaterEqual,

    Reduce {
        op: ReduceOp,
        axis: usize,
    },

    Concat {
        axis: usize,
    },
    /// Elements before and after, for each dimension.
    Pad {
        padding: Vec<[Size; 2]>,
    },
    Reshape,
    Reverse {
        axis: usize,
    },
    Slice {
        start: Vec<Size>,
    },
    Tile {
        multiples: Vec<Size>,
    },
    Transpose {
        permutation: Vec<usize>,
    },

    Gather,
    Scatter,
    Resize(Resize),
    Cast,
    Rescale(Rescale),

    Const(Tensor),
    Identity,

    /// The inputs after the condition are the arguments of either region.
    CondIf {
        then_region: Region,
        else_region: Region,
    },
    WhileLoop {
        condition: Region,
        body: Region,
    },
    VariableRead(VariableId),
    VariableWrite(VariableId),

    /// What TOSA cannot say, and the operation of the model that needed it.
    Extended(SourceName, Extended),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NanMode {
    Propagate,
    Ignore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReduceOp {
    All,
    Any,
    Max(NanMode),
    Min(NanMode),
    Product,
    Sum,
    /// A `Sum` that should not be formed in blocks, so that it drifts as a plain loop does.
    PlainSum,
}

/// Each list has an entry for each spatial dimension, outermost first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Convolution {
    pub pad: Vec<[i64; 2]>,
    pub stride: Vec<i64>,
    pub dilation: Vec<i64>,
    pub accumulator: DType,
    pub local_bound: bool,
}

/// Each pair is for y, then x.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool {
    pub kernel: [i64; 2],
    pub stride: [i64; 2],
    pub pad: [[i64; 2]; 2],
}

/// Each pair is for y, then x.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resize {
    pub numerator: [i64; 2],
    pub denominator: [i64; 2],
    pub offset: [i64; 2],
    pub border: [i64; 2],
    pub mode: ResizeMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResizeMode {
    Nearest,
    Bilinear,
}

/// The multiplier's type says whether `scale32` is set, and its length whether `per_channel` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rescale {
    pub rounding: Rounding,
    pub input_unsigned: bool,
    pub output_unsigned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Single,
    Inexact,
    Double,
}

impl Op {
    pub fn convolution(&self) -> Option<&Convolution> {
        match self {
            Op::Conv2d(it) | Op::Conv3d(it) | Op::DepthwiseConv2d(it) | Op::TransposeConv2d(it) => Some(it),
            _ => None,
        }
    }

    /// TOSA's rule for the input of a Fourier transform.
    pub fn check_fourier_sides(input: &ValueType) -> Result<(), String> {
        let are_powers =
            input.shape.iter().skip(1).all(|side| side.as_fixed().is_some_and(|side| side.count_ones() == 1));
        ensure!(are_powers, "expected a height and a width that are powers of two, found {input}");
        Ok(())
    }

    /// Whether it must run even if nothing reads a result of it. Those in its regions do not count.
    pub fn has_effect(&self) -> bool {
        matches!(self, Op::VariableWrite(_) | Op::Extended(_, Extended::Measure(_) | Extended::Assume(_)))
    }

    /// Those that its attributes name, but not its regions.
    pub fn sizes(&self) -> Vec<Size> {
        let mut sizes = Vec::new();
        self.map_sizes(&mut |size| {
            sizes.push(size);
            size
        });
        sizes
    }

    /// The operator with other sizes in its attributes. `None` if it names none.
    pub fn map_sizes(&self, map: &mut impl FnMut(Size) -> Size) -> Option<Op> {
        Some(match self {
            Op::Pad { padding } => Op::Pad { padding: padding.iter().map(|pair| pair.map(&mut *map)).collect() },
            Op::Slice { start } => Op::Slice { start: start.iter().copied().map(map).collect() },
            Op::Tile { multiples } => Op::Tile { multiples: multiples.iter().copied().map(map).collect() },
            Op::Extended(name, op) => Op::Extended(*name, op.map_sizes(map)),
            _ => return None,
        })
    }

    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        let regions = match self {
            Op::CondIf { then_region: first, else_region: second }
            | Op::WhileLoop { condition: first, body: second } => Some([first, second]),
            _ => None,
        };
        regions.into_iter().flatten()
    }

    pub fn regions_mut(&mut self) -> impl Iterator<Item = &mut Region> {
        let regions = match self {
            Op::CondIf { then_region: first, else_region: second }
            | Op::WhileLoop { condition: first, body: second } => Some([first, second]),
            _ => None,
        };
        regions.into_iter().flatten()
    }

    /// The specification's name for the operator, such as `add`. An extended operator has none.
    pub fn tosa_mnemonic(&self) -> Option<&'static str> {
        match self {
            Op::Extended(..) => None,
            _ => Some(&self.name()["tosa.".len()..]),
        }
    }

    /// What messages and profiles call the operator: its name in MLIR, or that of an extended operator's source.
    pub fn name(&self) -> &'static str {
        match self {
            Op::ArgMax { .. } => "tosa.argmax",
            Op::AvgPool2d { .. } => "tosa.avg_pool2d",
            Op::Conv2d(_) => "tosa.conv2d",
            Op::Conv3d(_) => "tosa.conv3d",
            Op::DepthwiseConv2d(_) => "tosa.depthwise_conv2d",
            Op::Fft2d { .. } => "tosa.fft2d",
            Op::MatMul { .. } => "tosa.matmul",
            Op::MaxPool2d { .. } => "tosa.max_pool2d",
            Op::Rfft2d { .. } => "tosa.rfft2d",
            Op::TransposeConv2d(_) => "tosa.transpose_conv2d",
            Op::Clamp { .. } => "tosa.clamp",
            Op::Erf => "tosa.erf",
            Op::Sigmoid => "tosa.sigmoid",
            Op::Tanh => "tosa.tanh",
            Op::Add => "tosa.add",
            Op::ArithmeticRightShift { .. } => "tosa.arithmetic_right_shift",
            Op::BitwiseAnd => "tosa.bitwise_and",
            Op::BitwiseOr => "tosa.bitwise_or",
            Op::BitwiseXor => "tosa.bitwise_xor",
            Op::IntDiv => "tosa.intdiv",
            Op::LogicalAnd => "tosa.logical_and",
            Op::LogicalLeftShift => "tosa.logical_left_shift",
            Op::LogicalRightShift => "tosa.logical_right_shift",
            Op::LogicalOr => "tosa.logical_or",
            Op::LogicalXor => "tosa.logical_xor",
            Op::Maximum(_) => "tosa.maximum",
            Op::Minimum(_) => "tosa.minimum",
            Op::Mul => "tosa.mul",
            Op::Pow => "tosa.pow",
            Op::Sub => "tosa.sub",
            Op::Table => "tosa.table",
            Op::Abs => "tosa.abs",
            Op::BitwiseNot => "tosa.bitwise_not",
            Op::Ceil => "tosa.ceil",
            Op::Clz => "tosa.clz",
            Op::Cos => "tosa.cos",
            Op::Exp => "tosa.exp",
            Op::Floor => "tosa.floor",
            Op::Log => "tosa.log",
            Op::LogicalNot => "tosa.logical_not",
            Op::Negate => "tosa.negate",
            Op::Reciprocal => "tosa.reciprocal",
            Op::Rsqrt => "tosa.rsqrt",
            Op::Sin => "tosa.sin",
            Op::Select => "tosa.select",
            Op::Equal => "tosa.equal",
            Op::Greater => "tosa.greater",
            Op::GreaterEqual => "tosa.greater_equal",
            Op::Reduce { op: ReduceOp::All, .. } => "tosa.reduce_all",
            Op::Reduce { op: ReduceOp::Any, .. } => "tosa.reduce_any",
            Op::Reduce { op: ReduceOp::Max(_), .. } => "tosa.reduce_max",
            Op::Reduce { op: ReduceOp::Min(_), .. } => "tosa.reduce_min",
            Op::Reduce { op: ReduceOp::Product, .. } => "tosa.reduce_product",
            Op::Reduce { op: ReduceOp::Sum | ReduceOp::PlainSum, .. } => "tosa.reduce_sum",
            Op::Concat { .. } => "tosa.concat",
            Op::Pad { .. } => "tosa.pad",
            Op::Reshape => "tosa.reshape",
            Op::Reverse { .. } => "tosa.reverse",
            Op::Slice { .. } => "tosa.slice",
            Op::Tile { .. } => "tosa.tile",
            Op::Transpose { .. } => "tosa.transpose",
            Op::Gather => "tosa.gather",
            Op::Scatter => "tosa.scatter",
            Op::Resize(_) => "tosa.resize",
            Op::Cast => "tosa.cast",
            Op::Rescale(_) => "tosa.rescale",
            Op::Const(_) => "tosa.const",
            Op::Identity => "tosa.identity",
            Op::CondIf { .. } => "tosa.cond_if",
            Op::WhileLoop { .. } => "tosa.while_loop",
            Op::VariableRead(_) => "tosa.variable_read",
            Op::VariableWrite(_) => "tosa.variable_write",
            Op::Extended(source, _) => source.0,
        }
    }
}
