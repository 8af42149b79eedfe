//! Every operator that is supported, and how it is converted.

use std::sync::LazyLock;

use Converter::{Binary, Function, Many, Moves, MovesMany, One, Structured, Unary};
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{NanMode, ReduceOp, ValueId};
use tosa_aot_ir::scalar::{BinaryOp, UnaryOp};

use super::microsoft::{fused, quantized, transformer};
use super::{
    attention, control, convolution, einsum, elementwise, generate, indexing, layout, matrix, normalization, pooling,
    quantization, recurrent, reduction, resize, sampling, selection, sequence, signal, slice, withdrawn,
};
use crate::build::Domain::{self, Any, Bits, Float, Number};
use crate::build::{Expr, GraphBuilder, activation, math, special};
use crate::convert::{Binding, FunctionContext, Node, SupportedOperator};
use crate::error::Result;

#[derive(Clone, Copy)]
pub enum Converter {
    One(fn(&mut GraphBuilder, &Node) -> Result<ValueId>),
    Many(fn(&mut GraphBuilder, &Node) -> Result<Vec<ValueId>>),
    /// It only moves the elements of its first operand.
    Moves(fn(&mut GraphBuilder, &Node) -> Result<ValueId>),
    MovesMany(fn(&mut GraphBuilder, &Node) -> Result<Vec<ValueId>>),
    /// It holds graphs, or takes or gives what is no tensor.
    Structured(fn(&mut FunctionContext, &Node) -> Result<Vec<Binding>>),
    Unary(Domain, fn(Expr) -> Expr),
    /// Of floats, computed in at least 32 bits.
    Function(fn(Expr) -> Expr),
    Binary(Domain, for<'a> fn(Expr<'a>, Expr<'a>) -> Expr<'a>),
}

/// The name, the most operands, and the converter.
type Operator = (&'static str, usize, Converter);

const ANY_NUMBER: usize = usize::MAX;

pub fn find(operation: &str) -> Option<&'static Operator> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Operator>> =
        LazyLock::new(|| GROUPS.iter().flat_map(|(_, group)| *group).map(|operator| (operator.0, operator)).collect());
    BY_NAME.get(operation.strip_prefix("onnx.")?).copied()
}

/// The operators of ONNX that are compiled. Those of another domain have it before their names.
pub fn operators() -> impl Iterator<Item = SupportedOperator> {
    GROUPS
        .iter()
        .flat_map(|&(group, operators)| operators.iter().map(move |&(name, ..)| SupportedOperator { group, name }))
}

const GROUPS: &[(&str, &[Operator])] = &[
    ("Arithmetic", ARITHMETIC),
    ("Comparisons and bits", LOGIC),
    ("Activations", ACTIVATIONS),
    ("Layers", LAYERS),
    ("Reductions", REDUCTIONS),
    ("Shapes", SHAPES),
    ("Indexing", INDEXING),
    ("Images and signals", SIGNALS),
    ("Quantization", QUANTIZATION),
    ("Constants and random numbers", GENERATORS),
    ("Control flow and sequences", STRUCTURE),
    ("Sizes that depend on values", SELECTION),
    ("Withdrawn in opset 10", WITHDRAWN),
    ("ONNX Runtime's", MICROSOFT),
];

const ARITHMETIC: &[Operator] = &[
    ("Abs", 1, Unary(Number, math::abs)),
    ("Acos", 1, Function(special::acos)),
    ("Acosh", 1, Function(special::acosh)),
    ("Add", 2, One(elementwise::add)),
    ("Asin", 1, Function(special::asin)),
    ("Asinh", 1, Function(special::asinh)),
    ("Atan", 1, Function(|x| x.binary(BinaryOp::Atan2, 1))),
    ("Atanh", 1, Function(special::atanh)),
    ("Cast", 1, One(elementwise::cast)),
    ("CastLike", 2, One(elementwise::cast_like)),
    ("Ceil", 1, Unary(Float, |x| x.unary(UnaryOp::Ceil))),
    ("Cos", 1, Unary(Float, |x| x.unary(UnaryOp::Cos))),
    ("Cosh", 1, Function(special::cosh)),
    ("Div", 2, One(elementwise::divide)),
    ("Erf", 1, Unary(Float, |x| x.unary(UnaryOp::Erf))),
    ("Exp", 1, Unary(Float, |x| x.exp())),
    ("Expm1", 1, Function(|x| x.unary(UnaryOp::Expm1))),
    ("Floor", 1, Unary(Float, |x| x.unary(UnaryOp::Floor))),
    ("Log", 1, Unary(Float, |x| x.log())),
    ("Log1p", 1, Function(|x| x.log1p())),
    ("Max", ANY_NUMBER, One(|b, node| elementwise::fold(b, node, math::maximum))),
    ("Mean", ANY_NUMBER, One(elementwise::mean)),
    ("Min", ANY_NUMBER, One(|b, node| elementwise::fold(b, node, math::minimum))),
    ("Mod", 2, One(elementwise::modulo)),
    ("Mul", 2, Binary(Number, |a, b| a * b)),
    ("Neg", 1, Unary(Number, math::negate)),
    ("Pow", 2, One(elementwise::power)),
    ("Reciprocal", 1, Unary(Float, |x| x.lift(1) / x)),
    ("Round", 1, Unary(Float, |x| x.unary(UnaryOp::RoundToEven))),
    ("Sign", 1, Unary(Number, math::sign)),
    ("Sin", 1, Unary(Float, |x| x.unary(UnaryOp::Sin))),
    ("Sinh", 1, Function(special::sinh)),
    ("Sqrt", 1, Unary(Float, |x| x.sqrt())),
    ("Sub", 2, Binary(Number, |a, b| a - b)),
    ("Sum", ANY_NUMBER, One(|b, node| elementwise::fold(b, node, math::add))),
    ("Tan", 1, Function(|x| x.unary(UnaryOp::Tan))),
];

const LOGIC: &[Operator] = &[
    ("And", 2, Binary(Bits, |a, b| a & b)),
    ("BitCast", 1, One(elementwise::bit_cast)),
    ("BitShift", 2, One(elementwise::shift)),
    ("BitwiseAnd", 2, Binary(Bits, |a, b| a & b)),
    ("BitwiseNot", 1, Unary(Bits, |x| !x)),
    ("BitwiseOr", 2, Binary(Bits, |a, b| a | b)),
    ("BitwiseXor", 2, Binary(Bits, |a, b| a ^ b)),
    ("Equal", 2, Binary(Any, math::equal)),
    ("Greater", 2, Binary(Number, |a, b| a.gt(b))),
    ("GreaterOrEqual", 2, Binary(Number, |a, b| a.ge(b))),
    ("IsInf", 1, One(elementwise::is_infinite)),
    ("IsNaN", 1, Unary(Float, |x| x.is_nan())),
    ("Less", 2, Binary(Number, |a, b| a.lt(b))),
    ("LessOrEqual", 2, Binary(Number, |a, b| b.ge(a))),
    ("Not", 1, Unary(Bits, |x| !x)),
    ("Or", 2, Binary(Bits, |a, b| a | b)),
    ("Where", 3, One(elementwise::select)),
    ("Xor", 2, Binary(Bits, |a, b| a ^ b)),
];

const ACTIVATIONS: &[Operator] = &[
    ("Celu", 1, One(elementwise::activate)),
    ("Clip", 3, One(elementwise::clip)),
    ("Elu", 1, One(elementwise::activate)),
    ("GeGLU", 2, One(|b, node| elementwise::gated(b, node, "Gelu"))),
    ("Gelu", 1, One(elementwise::activate)),
    ("HardSigmoid", 1, One(elementwise::activate)),
    ("HardSwish", 1, Function(activation::hard_swish)),
    ("Hardmax", 1, One(normalization::hardmax)),
    ("LeakyRelu", 1, One(elementwise::activate)),
    ("LogSoftmax", 1, One(normalization::log_softmax)),
    ("Mish", 1, Function(|x| x * activation::tanh(activation::softplus(x)))),
    ("PRelu", 2, Binary(Number, activation::leaky_relu)),
    ("Relu", 1, One(elementwise::relu)),
    ("Selu", 1, One(elementwise::activate)),
    ("Shrink", 1, One(elementwise::shrink)),
    ("Sigmoid", 1, Unary(Float, activation::sigmoid)),
    ("Softmax", 1, One(normalization::softmax)),
    ("Softplus", 1, Function(activation::softplus)),
    ("Softsign", 1, Function(activation::softsign)),
    ("SwiGLU", 2, One(|b, node| elementwise::gated(b, node, "Swish"))),
    ("Swish", 1, One(elementwise::activate)),
    ("Tanh", 1, Unary(Float, activation::tanh)),
    ("ThresholdedRelu", 1, One(elementwise::activate)),
];

const LAYERS: &[Operator] = &[
    ("Attention", 7, Many(attention::standard)),
    ("AveragePool", 1, One(pooling::average)),
    ("BatchNormalization", 5, Many(normalization::batch)),
    ("CausalConvWithState", 4, Many(convolution::causal)),
    ("Conv", 3, One(convolution::plain)),
    ("ConvTranspose", 3, One(convolution::transposed)),
    ("DeformConv", 5, One(sampling::deformable_convolution)),
    ("Det", 1, One(matrix::determinant)),
    ("Dropout", 3, Many(elementwise::dropout)),
    ("Einsum", ANY_NUMBER, One(einsum::einsum)),
    ("GRU", 6, Many(recurrent::gru)),
    ("Gemm", 3, One(matrix::gemm)),
    ("GlobalAveragePool", 1, One(pooling::global_average)),
    ("GlobalLpPool", 1, One(pooling::global_norm)),
    ("GlobalMaxPool", 1, One(pooling::global_maximum)),
    ("GroupNormalization", 3, One(normalization::group)),
    ("GroupedMatMul", 4, One(matrix::grouped)),
    ("InstanceNormalization", 3, One(normalization::instance)),
    ("LRN", 1, One(normalization::local_response)),
    ("LSTM", 8, Many(recurrent::lstm)),
    ("LayerNormalization", 3, Many(normalization::layer)),
    ("LinearAttention", 6, Many(recurrent::linear_attention)),
    ("LpNormalization", 1, One(normalization::unit_norm)),
    ("LpPool", 1, One(pooling::norm)),
    ("MatMul", 2, One(matrix::matmul)),
    ("MaxPool", 1, Many(pooling::maximum)),
    ("MaxUnpool", 3, One(pooling::unpool)),
    ("MeanVarianceNormalization", 1, One(normalization::mean_variance)),
    ("RMSNormalization", 2, Many(normalization::root_mean_square)),
    ("RNN", 6, Many(recurrent::rnn)),
    ("RotaryEmbedding", 4, One(attention::rotary_embedding)),
    ("TfIdfVectorizer", 1, One(indexing::count_ngrams)),
    ("ai.onnx.preview.FlexAttention", 3, Structured(attention::flexible)),
];

const REDUCTIONS: &[Operator] = &[
    ("ArgMax", 1, One(|b, node| reduction::place_of(b, node, |x| x))),
    ("ArgMin", 1, One(|b, node| reduction::place_of(b, node, activation::reversed_order))),
    ("CumProd", 2, One(|b, node| reduction::cumulative(b, node, BinaryOp::Mul))),
    ("CumSum", 2, One(|b, node| reduction::cumulative(b, node, BinaryOp::Add))),
    ("LogCumSumExp", 1, One(reduction::cumulative_log_sum_exp)),
    ("ReduceL1", 2, One(|b, node| reduction::of_sum(b, node, math::abs, None))),
    ("ReduceL2", 2, One(|b, node| reduction::of_sum(b, node, |x| x * x, Some(|x| x.sqrt())))),
    ("ReduceLogSum", 2, One(|b, node| reduction::of_sum(b, node, |x| x, Some(|x| x.log())))),
    ("ReduceLogSumExp", 2, One(reduction::log_sum_exp)),
    ("ReduceMax", 2, One(|b, node| reduction::plain(b, node, ReduceOp::Max(NanMode::Propagate)))),
    ("ReduceMean", 2, One(reduction::mean)),
    ("ReduceMin", 2, One(|b, node| reduction::plain(b, node, ReduceOp::Min(NanMode::Propagate)))),
    ("ReduceProd", 2, One(|b, node| reduction::plain(b, node, ReduceOp::Product))),
    ("ReduceSum", 2, One(reduction::sum)),
    ("ReduceSumSquare", 2, One(|b, node| reduction::of_sum(b, node, |x| x * x, None))),
    ("TopK", 2, Many(reduction::top_k)),
];

const SHAPES: &[Operator] = &[
    ("CenterCropPad", 2, One(layout::center_crop_pad)),
    ("Concat", ANY_NUMBER, One(layout::concat)),
    ("DepthToSpace", 1, Moves(layout::depth_to_space)),
    ("Expand", 2, Moves(layout::expand)),
    ("Flatten", 1, Moves(layout::flatten)),
    ("Identity", 1, Structured(|_, node| Ok(node.operands.clone()))),
    ("Pad", 4, One(layout::pad)),
    ("Reshape", 2, Moves(layout::reshape)),
    ("Shape", 1, One(layout::shape)),
    ("Size", 1, One(layout::size)),
    ("Slice", 5, Moves(slice::slice)),
    ("SpaceToDepth", 1, Moves(layout::space_to_depth)),
    ("Split", 2, MovesMany(layout::split)),
    ("Squeeze", 2, Moves(layout::squeeze)),
    ("Tile", 2, Moves(layout::tile)),
    ("Transpose", 1, One(layout::transpose)),
    ("Unsqueeze", 2, Moves(layout::unsqueeze)),
];

const INDEXING: &[Operator] = &[
    ("Col2Im", 3, One(indexing::columns_to_image)),
    ("Gather", 2, Moves(indexing::gather)),
    ("GatherElements", 2, Moves(indexing::gather_elements)),
    ("GatherND", 2, Moves(indexing::gather_points)),
    ("OneHot", 3, One(indexing::one_hot)),
    ("ReverseSequence", 2, Moves(indexing::reverse_sequence)),
    ("Scatter", 3, One(indexing::scatter_elements)),
    ("ScatterElements", 3, One(indexing::scatter_elements)),
    ("ScatterND", 3, One(indexing::scatter_points)),
    ("TensorScatter", 3, One(indexing::update_cache)),
    ("Trilu", 2, One(indexing::triangle)),
];

const SIGNALS: &[Operator] = &[
    ("AffineGrid", 2, One(sampling::affine_grid)),
    ("BlackmanWindow", 1, One(|b, node| signal::window(b, node, [0.42, 0.5, 0.08]))),
    ("DFT", 3, One(signal::fourier)),
    ("GridSample", 2, One(sampling::grid_sample)),
    ("HammingWindow", 1, One(signal::hamming_window)),
    ("HannWindow", 1, One(|b, node| signal::window(b, node, [0.5, 0.5, 0.0]))),
    ("MaxRoiPool", 2, One(sampling::max_roi_pool)),
    ("MelWeightMatrix", 5, One(signal::mel_weights)),
    ("Resize", 4, One(resize::resize)),
    ("RoiAlign", 3, One(sampling::roi_align)),
    ("STFT", 4, One(signal::short_time_fourier)),
    ("Upsample", 2, One(resize::upsample)),
];

const QUANTIZATION: &[Operator] = &[
    ("ConvInteger", 4, One(convolution::integer)),
    ("DequantizeLinear", 3, One(quantization::dequantize_linear)),
    ("DynamicQuantizeLinear", 1, Many(quantization::dynamic_quantize_linear)),
    ("MatMulInteger", 4, One(matrix::integer)),
    ("QLinearConv", 9, One(convolution::quantized)),
    ("QLinearMatMul", 8, One(matrix::quantized)),
    ("QuantizeLinear", 3, One(quantization::quantize_linear)),
];

const GENERATORS: &[Operator] = &[
    ("Bernoulli", 1, One(generate::bernoulli)),
    ("Constant", 0, One(generate::constant)),
    ("ConstantOfShape", 1, One(generate::constant_of_shape)),
    ("EyeLike", 1, One(generate::eye)),
    ("Multinomial", 1, One(generate::multinomial)),
    ("RandomNormal", 0, One(generate::normal)),
    ("RandomNormalLike", 1, One(generate::normal)),
    ("RandomUniform", 0, One(generate::uniform)),
    ("RandomUniformLike", 1, One(generate::uniform)),
    ("Range", 3, One(generate::range)),
];

const STRUCTURE: &[Operator] = &[
    ("ConcatFromSequence", 1, One(sequence::concat)),
    ("If", 1, Structured(control::branch)),
    ("Loop", ANY_NUMBER, Structured(control::repeat)),
    ("Optional", 1, Structured(|_, node| Ok(vec![node.operand(0).cloned().unwrap_or(Binding::ABSENT)]))),
    ("OptionalGetElement", 1, Structured(|_, node| Ok(vec![node.operand(0)?.clone()]))),
    ("OptionalHasElement", 1, One(sequence::has_element)),
    ("Scan", ANY_NUMBER, Structured(control::scan)),
    ("SequenceAt", 2, One(sequence::at)),
    ("SequenceConstruct", ANY_NUMBER, Structured(|_, node| Ok(sequence::of(node.all_inputs()?)))),
    ("SequenceEmpty", 0, Structured(|_, _| Ok(sequence::of(Vec::new())))),
    ("SequenceErase", 2, Structured(sequence::erase)),
    ("SequenceInsert", 3, Structured(sequence::insert)),
    ("SequenceLength", 1, One(sequence::length)),
    ("SequenceMap", ANY_NUMBER, Structured(sequence::map)),
    ("SplitToSequence", 2, Structured(sequence::split)),
];

const SELECTION: &[Operator] = &[
    ("Compress", 2, One(selection::compress)),
    ("NonMaxSuppression", 5, One(selection::non_max_suppression)),
    ("NonZero", 1, One(selection::nonzero)),
    ("Unique", 1, Many(selection::unique)),
];

const WITHDRAWN: &[Operator] = &[
    ("Affine", 1, One(elementwise::activate)),
    ("Crop", 1, Moves(withdrawn::crop)),
    ("DynamicSlice", 4, Moves(slice::slice)),
    ("ImageScaler", 1, One(withdrawn::scale_image)),
    ("ParametricSoftplus", 1, One(elementwise::activate)),
    ("Scale", 1, One(elementwise::activate)),
    ("ScaledTanh", 1, One(elementwise::activate)),
];

const MICROSOFT: &[Operator] = &[
    ("MemcpyFromHost", 1, One(|_, node| node.input(0))),
    ("MemcpyToHost", 1, One(|_, node| node.input(0))),
    ("SimplifiedLayerNormalization", 2, Many(normalization::root_mean_square)),
    ("com.microsoft.Attention", 6, Many(transformer::attention)),
    ("com.microsoft.BiasGelu", 2, One(|b, node| fused::after_bias(b, node, activation::gelu))),
    ("com.microsoft.DequantizeLinear", 3, One(quantization::dequantize_linear)),
    ("com.microsoft.DynamicQuantizeLSTM", 12, Many(recurrent::dynamically_quantized_lstm)),
    ("com.microsoft.DynamicQuantizeMatMul", 5, One(quantized::dynamic_matmul)),
    ("com.microsoft.EmbedLayerNormalization", 9, Many(transformer::embedding)),
    ("com.microsoft.ExpandDims", 2, Moves(layout::unsqueeze)),
    ("com.microsoft.FastGelu", 2, One(|b, node| fused::after_bias(b, node, activation::fast_gelu))),
    ("com.microsoft.FusedConv", 4, One(fused::convolution)),
    ("com.microsoft.FusedGemm", 3, One(fused::gemm)),
    ("com.microsoft.FusedMatMul", 2, One(fused::matmul)),
    ("com.microsoft.GatherBlockQuantized", 4, One(quantized::gather_blocks)),
    ("com.microsoft.GatherND", 2, Moves(indexing::gather_points)),
    ("com.microsoft.Gelu", 1, Function(activation::gelu)),
    ("com.microsoft.GridSample", 2, One(sampling::grid_sample)),
    ("com.microsoft.GroupQueryAttention", 12, Many(transformer::group_query_attention)),
    ("com.microsoft.MatMulIntegerToFloat", 7, One(quantized::matmul_to_float)),
    ("com.microsoft.MatMulNBits", 6, One(quantized::matmul_by_blocks)),
    ("com.microsoft.MultiHeadAttention", 8, Many(transformer::multi_head_attention)),
    ("com.microsoft.NhwcMaxPool", 1, One(pooling::maximum_channels_last)),
    ("com.microsoft.QAttention", 9, Many(transformer::quantized_attention)),
    ("com.microsoft.QEmbedLayerNormalization", 18, Many(transformer::quantized_embedding)),
    ("com.microsoft.QGemm", 9, One(quantized::gemm)),
    ("com.microsoft.QLinearAdd", 8, One(|b, node| quantized::binary(b, node, math::add))),
    ("com.microsoft.QLinearAveragePool", 5, One(|b, node| quantized::pool(b, node, pooling::average))),
    ("com.microsoft.QLinearConcat", ANY_NUMBER, One(quantized::concat)),
    ("com.microsoft.QLinearConv", 9, One(convolution::quantized)),
    ("com.microsoft.QLinearGlobalAveragePool", 5, One(|b, node| quantized::pool(b, node, pooling::global_average))),
    ("com.microsoft.QLinearLeakyRelu", 5, One(quantized::leaky_relu)),
    ("com.microsoft.QLinearMul", 8, One(|b, node| quantized::binary(b, node, math::multiply))),
    ("com.microsoft.QLinearSigmoid", 5, One(quantized::sigmoid)),
    ("com.microsoft.QLinearSoftmax", 5, One(quantized::softmax)),
    ("com.microsoft.QLinearWhere", 9, One(quantized::select)),
    ("com.microsoft.QuantizeLinear", 3, One(quantization::quantize_linear)),
    ("com.microsoft.QuickGelu", 1, One(elementwise::activate)),
    ("com.microsoft.RotaryEmbedding", 4, One(transformer::rotary_embedding)),
    ("com.microsoft.SkipLayerNormalization", 5, Many(|b, node| fused::skip_normalization(b, node, true))),
    ("com.microsoft.SkipSimplifiedLayerNormalization", 4, Many(|b, node| fused::skip_normalization(b, node, false))),
    ("com.microsoft.TransposeMatMul", 2, One(fused::matmul)),
    ("com.microsoft.Trilu", 2, One(indexing::triangle)),
];
