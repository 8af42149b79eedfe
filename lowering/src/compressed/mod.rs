//! Finds the matrices that a model stores as small integers with scales, and that its products can read as they are.
//!
//! ```text
//! w[n, b, i] = (f32(codes[n, b, i]) - zero[n, b]) * scale[n, b];      y[m, n] = sum of x[m, k] * w[n, k]
//! ```
//!
//! The first operation is a *decoder*. Folding would evaluate it, and store each weight in four bytes. For a device
//! that has products by blocks, it waits until fusion has made one operation of it, however the exporter spelled it,
//! and then stays if [`matrices`] names it.

mod decoder;
mod reader;

use itertools::{Itertools, iproduct};
use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::linalg::{Effects, Function, Module, Op, ValueId, Values, WeightId, ops};

pub(crate) use self::decoder::widens_codes;
pub use self::decoder::{Decoder, FEWEST_WEIGHTS, Parameter};
pub use self::reader::{Index, Reader, is_only_gathered};
use crate::Device;
use crate::view::{Refinement, reshaped};

/// The terms of a sum that share a scale and are taken in one step, from the most wanted.
pub const BLOCKS: &[i64] = &[32, 16];
/// From the most wanted.
const STREAMS: [i64; 3] = [4, 2, 1];
/// Columns that fill no whole vector in each stream need kernels of their own, which pay after this many that do.
const FEWEST_UNEVEN_ROUNDS: i64 = 32;
/// A product with more rows than this runs faster on weights that were decoded once, unless it may round its input.
const MOST_ROWS: i64 = 8;

/// The result of a decoder, as its products see it.
#[derive(Clone)]
pub struct Matrix {
    /// Each of its dimensions runs along one axis of the matrix.
    pub decoder: Decoder,
    pub shape: Shape,
    /// Whether any of its products may round its input.
    pub has_rounded_inputs: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    pub columns: i64,
    pub depth: i64,
    /// Whether the terms of one column lie together in the decoder's result.
    pub is_depth_inner: bool,
    pub block: i64,
    /// How many neighboring vectors of columns are stored far apart, to be fetched side by side.
    pub streams: i64,
}

impl Shape {
    /// Puts what belongs to the columns and to the depth in the order of the axes, and back.
    pub fn in_order<T>(&self, [column, term]: [T; 2]) -> [T; 2] {
        if self.is_depth_inner { [column, term] } else { [term, column] }
    }

    pub fn extents(&self) -> [i64; 2] {
        self.in_order([self.columns, self.depth])
    }

    pub fn blocks(&self) -> i64 {
        self.depth / self.block
    }
}

/// The shapes in which some products can all read one matrix, from the most wanted. Each names its value of the matrix.
pub fn shapes<'a>(
    products: &'a [(&Op, ValueId, &Values)],
    blocks: &'a [i64],
    device: &'a Device,
) -> impl Iterator<Item = (Shape, Vec<Reader>)> + 'a {
    iproduct!(blocks, [true, false], STREAMS).filter_map(move |(&block, is_depth_inner, streams)| {
        let &(first, value, values) = products.first()?;
        let (depth, elements) = (first.dims.depth(), values[value].elements);
        let (columns, round) = (elements / depth, streams * device.lanes);
        let are_streams_worthwhile = streams == 1 || columns % round == 0 || columns >= FEWEST_UNEVEN_ROUNDS * round;
        let shape = Shape { columns, depth, is_depth_inner, block, streams };
        (elements % depth == 0 && depth % block == 0 && are_streams_worthwhile).then_some(())?;
        let readers = products.iter().map(|&(op, value, values)| Reader::of(op, value, &shape, values, device));
        Some((shape, readers.collect::<Option<_>>()?))
    })
}

/// For each function, the results of the decoders that are to stay.
pub fn matrices(module: &Module, device: &Device) -> Vec<FxHashMap<ValueId, Matrix>> {
    let found = module.functions.iter().map(|function| candidates(function, device)).collect_vec();
    // One function may take a prompt and another a token. They decide together, so that the weights are stored once.
    let codes_where = |holds: fn(&Candidate) -> bool| -> FxHashSet<WeightId> {
        found.iter().flatten().filter(|own| holds(own)).map(|own| own.matrix.decoder.codes.id()).collect()
    };
    let (rounded, streamed) = (codes_where(|own| own.matrix.has_rounded_inputs), codes_where(|own| own.has_few_rows));
    let kept = |Candidate { value, matrix, .. }: Candidate| {
        let codes = matrix.decoder.codes.id();
        let has_rounded_inputs = rounded.contains(&codes);
        (has_rounded_inputs || streamed.contains(&codes)).then_some((value, Matrix { has_rounded_inputs, ..matrix }))
    };
    found.into_iter().map(|candidates| candidates.into_iter().filter_map(kept).collect()).collect()
}

struct Candidate {
    value: ValueId,
    matrix: Matrix,
    /// Whether any of its products may have.
    has_few_rows: bool,
}

fn candidates(Function { values, body, .. }: &Function, device: &Device) -> Vec<Candidate> {
    let decoders =
        ops(body).filter(|_| device.has_block_products).filter_map(|op| Decoder::of(op, values)).collect_vec();
    if decoders.is_empty() {
        return Vec::new();
    }
    let readers = ops(body).flat_map(|op| op.reads().unique().map(move |value| (value, op))).into_group_map();
    let stores = ops(body).flat_map(Op::writes).counts();
    let candidate = |decoder: Decoder| {
        let value = decoder.result();
        let products = readers.get(&value).filter(|_| stores[&value] == 1)?.iter().copied();
        let products = products.filter(|op| !is_only_gathered(op, value, values));
        shapes(&products.map(|op| (op, value, values)).collect_vec(), BLOCKS, device).find_map(|(shape, readers)| {
            let has_rounded_inputs = readers.iter().any(|reader| reader.may_round_input);
            let matrix = Matrix { decoder: along_axes(&decoder, &shape, values)?, shape, has_rounded_inputs };
            let has_few_rows = readers.iter().any(|reader| reader.fewest_rows() <= MOST_ROWS);
            Some(Candidate { value, matrix, has_few_rows })
        })
    };
    decoders.into_iter().filter_map(candidate).collect()
}

/// The decoder with its dimensions split along the axes of the matrix, if each block has one scale and one zero point.
fn along_axes(decoder: &Decoder, shape: &Shape, values: &Values) -> Option<Decoder> {
    let mut op = decoder.op.clone();
    let mut refinement = Refinement::new(&op.dims);
    if !refinement.admit(&op.stores[0].access, &shape.extents()) {
        return None;
    }
    refinement.apply(&mut op);
    op.stores[0].access = reshaped(&op.stores[0].access, &op.dims, &shape.extents());
    let decoder = Decoder::of(&op, values)?;
    let [_, term] = shape.in_order([0, 1]).map(|axis| &op.stores[0].access.index[axis]);
    let is_within_block = |dim| term.coefficient(dim) % shape.block != 0;
    let has_uniform_blocks = !decoder.parameter_dims().into_iter().any(is_within_block);
    has_uniform_blocks.then_some(decoder)
}
