//! Packs the float matrices that gain from it, for products by blocks.
//!
//! A product with few rows takes as long as its weights take to arrive. So they are stored in 16 bits if that is exact,
//! as it is for most language models, which are trained in such a type and widened on export. If there are too many for
//! any cache, they are laid out in streams even in 32 bits. `--weights` rounds every large matrix.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Effects, Module, Op, Storage, ValueId, Values, Weight, WeightId};
use tosa_aot_lowering::compressed::{self, BLOCKS, FEWEST_WEIGHTS, Reader, Shape, is_only_gathered};
use tosa_aot_lowering::product::SumOfProducts;
use tosa_aot_lowering::remarks::{Compression, Declined, Remarks, require};

use super::codes::fastest_dot;
use super::format::{Encoding, Format, Packed};
use super::gather::Contents;
use super::quantize::{WeightType, exact_type, quantize};
use super::{gather, product};
use crate::Settings;

/// Floats share no scale, so a block is only what one step of the loop takes.
const FLOAT_BLOCKS: &[i64] = &[8, 4];
/// With more rows in every call, a product does not wait for its weights.
const MOST_STREAMED_ROWS: i64 = 2;
/// Up to this many bytes of weights may stay in the last cache, where their order matters little.
const MOST_CACHED_BYTES: i64 = 16 << 20;
/// A table that is only gathered from is taken for embeddings if it is this large and its rows are this long. Smaller
/// ones hold functions, such as the sines of positions, which must not be rounded.
const FEWEST_EMBEDDINGS: i64 = 1 << 20;
const SHORTEST_EMBEDDING: i64 = 256;

/// A large float constant, and the operations that read it.
struct Candidate<'a> {
    weight: &'a Weight,
    products: Vec<(&'a Op, ValueId, &'a Values)>,
    gathers: Vec<(&'a Op, ValueId)>,
}

pub fn pack_floats(module: &mut Module, settings: &Settings, remarks: &mut Remarks) -> bool {
    let candidates = candidates(module);
    let packed: FxHashMap<WeightId, Packed> = match settings.weights {
        Some(to) => candidates.iter().filter_map(|own| own.compress(to, module, settings, remarks)).collect(),
        None => {
            let streamed = candidates.iter().filter_map(|own| Some((own, own.streamed_shape(settings)?)));
            let streamed = streamed.collect_vec();
            let bytes: usize = streamed.iter().map(|(own, _)| own.weight.tensor().data.len()).sum();
            let pack = |(own, shape): (&Candidate, Shape)| {
                let weight = own.weight;
                let dtype = exact_type(weight.tensor(), settings.target.converts_halves)?;
                let format = Format { shape, lanes: settings.target.lanes(), encoding: Encoding::Floats(dtype) };
                // Blocks are not crossed, and such a core streams plain panels as fast.
                let prefers_panels = (settings.target.has_own_adders && !own.always_waits()) || own.is_partly_skipped();
                (dtype != DType::F32 || (bytes as i64 > MOST_CACHED_BYTES && !prefers_panels))
                    .then(|| (weight.id(), quantize(weight.tensor(), format, &module.weights).0))
            };
            streamed.into_iter().filter_map(pack).collect()
        }
    };
    if packed.is_empty() {
        return false;
    }
    let tables = packed.iter().map(|(&id, packed)| (id, (packed.clone(), Contents::Weights))).collect();
    module.update_ops(|op, values| gather::read_tables(op, &tables, values));
    module.replace_ops(|op, values| {
        let (value, packed) = op.reads().find_map(|value| Some((value, packed.get(&values[value].weight()?)?)))?;
        let reader = Reader::of(op, value, &packed.format.shape, values, &settings.device).expect("a product");
        Some(product::by_blocks(&reader, packed, values, &settings.target))
    });
    true
}

/// In the order of their first readers.
fn candidates(module: &Module) -> Vec<Candidate<'_>> {
    let mut found = IndexMap::new();
    for (op, values) in module.ops().filter(|(op, _)| op.block_terms.is_none()) {
        for value in op.reads().unique() {
            let Storage::Constant(weight) = &values[value].storage else { continue };
            let is_float = matches!(values[value].dtype, DType::F32 | DType::F16 | DType::BF16);
            if is_float && values[value].elements >= FEWEST_WEIGHTS && weight.tensor().as_splat().is_none() {
                let new = || Candidate { weight, products: Vec::new(), gathers: Vec::new() };
                let candidate = found.entry(weight.id()).or_insert_with(new);
                match is_only_gathered(op, value, values) {
                    true => candidate.gathers.push((op, value)),
                    false => candidate.products.push((op, value, values)),
                }
            }
        }
    }
    found.into_values().collect()
}

impl Candidate<'_> {
    /// Its shape, if all its other readers are products and one of them may have few rows.
    fn streamed_shape(&self, settings: &Settings) -> Option<Shape> {
        // This spares most models the search.
        let fewest_points =
            |op: &Op| op.dims.values().map(|dim| dim.size().least().max(1)).fold(1, i64::saturating_mul);
        let elements = self.weight.tensor().ty.elements();
        self.products.iter().find(|(op, ..)| fewest_points(op) <= MOST_STREAMED_ROWS * elements)?;
        let (shape, readers) = compressed::shapes(&self.products, FLOAT_BLOCKS, &settings.device).next()?;
        readers.iter().any(|reader| reader.fewest_rows() <= MOST_STREAMED_ROWS).then_some(shape)
    }

    /// Whether one of its products has few rows in every call of its class of sizes.
    fn always_waits(&self) -> bool {
        self.products.iter().any(|(op, ..)| op.dims.points() <= MOST_STREAMED_ROWS * self.weight.tensor().ty.elements())
    }

    /// Whether a product reads only some steps of it, which blocks would hold together.
    fn is_partly_skipped(&self) -> bool {
        self.products.iter().any(|(op, ..)| op.skips_zeros)
    }

    /// Reports on it, unless it is no weight at all but a bias, a mask or the like.
    fn compress(
        &self,
        to: WeightType,
        module: &Module,
        settings: &Settings,
        remarks: &mut Remarks,
    ) -> Option<(WeightId, Packed)> {
        let is_factor = |&(op, value, values): &(&Op, ValueId, &Values)| {
            SumOfProducts::of(op, values).is_some_and(|sum| sum.weights.access.value == value)
        };
        let (first, _) =
            self.products.iter().find(|own| is_factor(own)).map(|&(op, value, _)| (op, value)).or_else(|| {
                self.gathers.first().copied().filter(|_| self.products.is_empty() && self.embedding_length().is_some())
            })?;
        let tensor = self.weight.tensor();
        let packed = self.format(to, settings).map(|format| quantize(tensor, format, &module.weights));
        remarks.compressions.push(Compression {
            origin: first.origins.iter().find(|own| !is_movement(own.operator)).or(first.origins.first()).copied(),
            elements: tensor.ty.elements(),
            bytes_before: tensor.data.len() as i64,
            outcome: packed.as_ref().map(|&(_, compressed)| compressed).map_err(|&reason| reason),
        });
        Some((self.weight.id(), packed.ok()?.0))
    }

    fn format(&self, to: WeightType, settings: &Settings) -> Result<Format, Declined> {
        let (tensor, target) = (self.weight.tensor(), &settings.target);
        require(to.has_range_for(tensor), "some are too large for the type, or not finite")?;
        let (shape, rounds_inputs) = match self.embedding_length().filter(|_| self.products.is_empty()) {
            Some(depth) => {
                let columns = tensor.ty.elements() / depth;
                (Shape { columns, depth, is_depth_inner: true, block: 32, streams: 1 }, false)
            }
            None => {
                let blocks = if matches!(to, WeightType::F16 | WeightType::Bf16) { FLOAT_BLOCKS } else { BLOCKS };
                let found = compressed::shapes(&self.products, blocks, &settings.device).next();
                let reason = "it is not read by matrix products or convolutions alone, in whole blocks of their inputs";
                let (shape, readers) = found.ok_or(Declined(reason))?;
                (shape, readers.iter().any(|reader| reader.may_round_input))
            }
        };
        let codes = |bits: i64| Encoding::Codes {
            bits,
            base: -(1 << (bits - 1)),
            dot: rounds_inputs.then(|| fastest_dot(bits, target)),
        };
        let encoding = match to {
            WeightType::F16 => Encoding::Floats(DType::F16),
            WeightType::Bf16 => Encoding::Floats(DType::BF16),
            WeightType::Int8 => codes(8),
            WeightType::Int4 => codes(4),
        };
        Ok(Format { shape, lanes: target.lanes(), encoding })
    }

    /// The length of the rows that are gathered, if they look like embeddings.
    fn embedding_length(&self) -> Option<i64> {
        let (&(op, value), elements) = (self.gathers.first()?, self.weight.tensor().ty.elements());
        let (first, last) = op.loads().find(|access| access.value == value)?.position().range(&op.dims);
        let length = last - first + 1;
        let are_rows = elements % length == 0 && length % 32 == 0;
        (are_rows && length >= SHORTEST_EMBEDDING && elements >= FEWEST_EMBEDDINGS).then_some(length)
    }
}

/// Such operators are fused into the one that uses a weight, and come before it.
fn is_movement(operator: &str) -> bool {
    ["transpose", "reshape", "slice", "cast", "pad"].iter().any(|name| operator.ends_with(name))
}
