//! Packs the codes that a decoder reads, with its scales and zero points.

use half::{bf16, f16};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Affine, Domain, Values, Weight, WeightId, WeightPool};
use tosa_aot_ir::scalar::DotKind;
use tosa_aot_ir::{DType, Tensor, TensorType, mapped};
use tosa_aot_lowering::compressed::{Matrix, Parameter, Shape};
use tosa_aot_lowering::weights::offsets;
use tosa_aot_machine::Target;

use super::format::{Encoding, Format, Packed, PerBlock};
use super::gather::Contents;

/// Where a decoder reads something, for each column and for each term of the depth. The two add up.
#[derive(PartialEq, Eq, Hash)]
struct Walk {
    columns: Vec<i64>,
    terms: Vec<i64>,
}

impl Walk {
    fn new(position: &Affine, matrix: &Matrix) -> Self {
        let (dims, index): (&Domain, _) = (&matrix.decoder.op.dims, &matrix.decoder.op.stores[0].access.index);
        let [mut columns, terms] = matrix.shape.in_order([0, 1]).map(|axis| {
            let along = index[axis].terms().iter().sorted_by_key(|(_, step)| -step).map(|&(dim, _)| dim);
            offsets(position, dims, &along.collect_vec())
        });
        columns.iter_mut().for_each(|column| *column += position.constant);
        Self { columns, terms }
    }

    fn at(&self, column: usize, term: usize) -> usize {
        (self.columns[column] + self.terms[term]) as usize
    }
}

/// How a decoder finds each code.
#[derive(PartialEq, Eq, Hash)]
struct Codes {
    bytes: Walk,
    /// Where several share a byte: how far each is shifted, and the mask.
    fields: Option<(Walk, Vec<u8>, u8)>,
}

impl Codes {
    fn new(matrix: &Matrix) -> Self {
        let decoder = &matrix.decoder;
        let fields =
            decoder.shared.as_ref().map(|own| (Walk::new(&own.position, matrix), own.shifts.clone(), own.mask));
        Self { bytes: Walk::new(&decoder.access.position(), matrix), fields }
    }

    fn get(&self, bytes: &[u8], column: usize, term: usize) -> u8 {
        let byte = bytes[self.bytes.at(column, term)];
        self.fields.as_ref().map_or(byte, |(walk, shifts, mask)| byte >> shifts[walk.at(column, term)] & mask)
    }
}

/// Remembers what it has packed in the whole module.
pub struct Packer<'a> {
    target: &'a Target,
    packed: FxHashMap<(WeightId, Shape, Codes), (Format, Weight)>,
    /// Constants that are gathered, until they turn out to be tables.
    gathered: Vec<Weight>,
    /// The constants that hold just one part of a matrix, a column after another.
    tables: FxHashMap<WeightId, (Packed, Contents)>,
}

impl<'a> Packer<'a> {
    pub fn new(target: &'a Target, gathered: Vec<Weight>) -> Self {
        Self { target, packed: FxHashMap::default(), gathered, tables: FxHashMap::default() }
    }

    pub fn pack(&mut self, matrix: &Matrix, values: &mut Values) -> Packed {
        let Matrix { decoder, shape, .. } = matrix;
        let key = (decoder.codes.id(), *shape, Codes::new(matrix));
        let (format, words) = self.packed.entry(key).or_insert_with_key(|(_, _, codes)| {
            let format = choose_format(matrix, self.target);
            (format, values.pool().intern(pack_words(decoder.codes.tensor(), codes, &format)))
        });
        let (format, words) = (*format, words.clone());
        let parameters = [decoder.steps_of(base(&format), values), decoder.scales(values)];
        let [offsets, scales] = parameters.each_ref().map(|parameter| per_block(parameter, matrix, &format, values));
        let packed = Packed { format, words, offsets, scales };

        let contents = |table: &Weight| match table.tensor() {
            _ if !shape.is_depth_inner => None,
            _ if *table == decoder.codes => decoder.reads_codes_in_order(values).then_some(Contents::Codes),
            tensor if tensor.ty.dtype != DType::F32 || tensor.as_splat().is_some() => None,
            tensor if tensor.ty.elements() == shape.columns * shape.depth => {
                holds_weights(tensor, matrix, &parameters, base(&format)).then_some(Contents::Weights)
            }
            tensor => holds_scales(tensor, matrix, &parameters[1]).then_some(Contents::Scales),
        };
        let mut claim =
            |table: &Weight| contents(table).map(|own| self.tables.insert(table.id(), (packed.clone(), own)));
        self.gathered.retain(|table| claim(table).is_none());
        mapped::release(&decoder.codes.tensor().data);
        packed
    }

    pub fn into_tables(self) -> FxHashMap<WeightId, (Packed, Contents)> {
        self.tables
    }
}

/// Whether a constant has the very bits that a decoder gives. Some exporters compress only one of two tied matrices.
fn holds_weights(tensor: &Tensor, matrix: &Matrix, [offsets, scales]: &[Parameter; 2], base: i64) -> bool {
    let (bytes, codes) = (matrix.decoder.codes.tensor().dense_data(), Codes::new(matrix));
    let walks = [offsets, scales].map(|own| Walk::new(&own.position, matrix));
    let columns = tensor.data.as_chunks::<4>().0.par_chunks(matrix.shape.depth as usize);
    let are_equal = columns.enumerate().all(|(column, weights)| {
        weights.iter().enumerate().all(|(term, weight)| {
            let [offset, scale] = walks.each_ref().map(|walk| walk.at(column, term));
            let steps = f32::from(codes.get(&bytes, column, term).wrapping_sub(base as u8)) + offsets.numbers[offset];
            (steps * scales.numbers[scale]).to_le_bytes() == *weight
        })
    });
    mapped::release(&tensor.data);
    are_equal
}

/// Whether a constant has the scale of each block.
fn holds_scales(tensor: &Tensor, matrix: &Matrix, scales: &Parameter) -> bool {
    let [blocks, block] = [matrix.shape.blocks(), matrix.shape.block].map(|count| count as usize);
    tensor.ty.elements() == matrix.shape.columns * blocks as i64 && {
        let walk = Walk::new(&scales.position, matrix);
        let scale = |at: usize| scales.numbers[walk.at(at / blocks, at % blocks * block)].to_le_bytes();
        tensor.data.as_chunks::<4>().0.iter().enumerate().all(|(at, own)| *own == scale(at))
    }
}

fn choose_format(matrix: &Matrix, target: &Target) -> Format {
    let codes = matrix.decoder.codes.tensor();
    let middle = if codes.ty.dtype.is_signed() { 8 } else { 0 };
    let are_nibbles =
        matrix.decoder.shared.is_some() || codes.data.iter().fold(0, |all, byte| all | byte.wrapping_add(middle)) < 16;
    let bits = if are_nibbles { 4 } else { 8 };
    let base = if codes.ty.dtype.is_signed() { -(1 << (bits - 1)) } else { 0 };
    let dot = matrix.has_rounded_inputs.then(|| fastest_dot(bits, target));
    Format { shape: matrix.shape, lanes: target.lanes(), encoding: Encoding::Codes { bits, base, dot } }
}

/// For codes of `bits` by bytes.
pub fn fastest_dot(bits: i64, target: &Target) -> DotKind {
    if bits == 4 && target.prefers_small_bytes() { DotKind::IntoHalves } else { target.dot }
}

/// The code that a field of 0 stands for.
pub fn base(format: &Format) -> i64 {
    let Encoding::Codes { base, .. } = format.encoding else { unreachable!("a matrix of codes") };
    base
}

fn pack_words(tensor: &Tensor, codes: &Codes, format: &Format) -> Tensor {
    let (bytes, base) = (tensor.dense_data(), base(format) as u8);
    let encode = |column: usize, block: usize, fields: &mut [u32]| {
        for (term, field) in (block * fields.len()..).zip(fields) {
            *field = codes.get(&bytes, column, term).wrapping_sub(base).into();
        }
    };
    format.pack(encode).0
}

fn per_block(parameter: &Parameter, matrix: &Matrix, format: &Format, values: &Values) -> PerBlock {
    let Parameter { position, numbers } = parameter;
    if numbers.iter().map(|number| number.to_bits()).all_equal() {
        return PerBlock::Uniform(numbers[0]);
    }
    let Walk { columns, terms } = Walk::new(position, matrix);
    let mut starts = terms.into_iter().step_by(format.shape.block as usize).collect_vec();
    if starts.iter().all_equal() {
        starts.truncate(1);
    }
    let mut packed = Vec::with_capacity((format.panels() * format.lanes) as usize * starts.len());
    for (panel, start) in (0..format.panels()).cartesian_product(&starts) {
        let own = format.columns_of(panel).map(|column| numbers[(columns[column] + start) as usize]);
        packed.extend(own.pad_using(format.lanes as usize, |_| 0.0));
    }
    PerBlock::table(&packed, starts.len() as i64, values.pool())
}

impl PerBlock {
    pub fn table(numbers: &[f32], blocks: i64, pool: &WeightPool) -> Self {
        let all = |rounded: fn(f32) -> f32| numbers.iter().all(|&own| rounded(own).to_bits() == own.to_bits());
        let (dtype, data): (_, Vec<u8>) = if all(|own| bf16::from_f32(own).to_f32()) {
            (DType::BF16, numbers.iter().flat_map(|&own| bf16::from_f32(own).to_le_bytes()).collect())
        } else if all(|own| f16::from_f32(own).to_f32()) {
            (DType::F16, numbers.iter().flat_map(|&own| f16::from_f32(own).to_le_bytes()).collect())
        } else {
            (DType::F32, numbers.iter().flat_map(|own| own.to_le_bytes()).collect())
        };
        Self::Table { numbers: pool.intern(Tensor::new(TensorType::new(dtype, [numbers.len() as i64]), data)), blocks }
    }
}
