//! Packs the codes of a matrix into words, in the order in which a product reads them.
//!
//! A *panel* is one vector of columns. It holds its blocks in turn, a block holds its words in turn, and each of those is
//! a vector with a lane for each column. One shift and one mask of a word give a *field*: the operand of a dot product.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Affine, Domain, Values, Weight, WeightId};
use tosa_aot_ir::scalar::DotKind;
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType, ceil_div};
use tosa_aot_lowering::compressed::{Matrix, Parameter, Shape};
use tosa_aot_lowering::weights::offsets;
use tosa_aot_machine::Target;

/// How codes fill words.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Format {
    pub shape: Shape,
    pub lanes: i64,
    /// 4 or 8.
    pub bits: i64,
    /// The code that a field of 0 stands for.
    pub base: i64,
    /// `None` unless a product rounds its input.
    pub dot: Option<DotKind>,
}

/// A weight is `(field + offset) * scale`.
#[derive(Clone)]
pub struct Packed {
    pub format: Format,
    /// Of `I32`, by panel, block, word and lane.
    pub words: Weight,
    pub offsets: PerBlock,
    pub scales: PerBlock,
}

#[derive(Clone)]
pub enum PerBlock {
    Uniform(f32),
    /// By panel, block and lane, in the narrowest float type that holds them. With one block, it serves all.
    Table {
        numbers: Weight,
        blocks: i64,
    },
}

impl Format {
    /// The codes in a field.
    pub fn group(&self) -> i64 {
        match self.dot {
            None => 1,
            Some(DotKind::I16I16) => 2,
            Some(_) => 4,
        }
    }

    /// In a block.
    pub fn words(&self) -> i64 {
        self.shape.block * self.bits / 32
    }

    /// In a block. Field `j` holds the terms `j`, `j + fields`, and so on, so an input's are packed from whole vectors.
    pub fn fields(&self) -> i64 {
        self.shape.block / self.group()
    }

    pub fn fields_per_word(&self) -> i64 {
        self.fields() / self.words()
    }

    /// The word that holds a term of a block, and the lowest bit of its code there.
    pub fn place(&self, term: i64) -> (i64, i64) {
        let (member, field) = (term / self.fields(), term % self.fields());
        (field / self.fields_per_word(), field % self.fields_per_word() * self.bits + member * 32 / self.group())
    }

    pub fn panels(&self) -> i64 {
        ceil_div(self.shape.columns, self.lanes)
    }
}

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
}

/// Remembers what it has packed in the whole module.
pub struct Packer<'a> {
    target: &'a Target,
    packed: FxHashMap<(WeightId, Shape, Walk), (Format, Weight)>,
    /// Constants that are gathered, until they turn out to be tables.
    gathered: Vec<Weight>,
    /// The constants that hold just the codes or the weights of a matrix, a column after another.
    tables: FxHashMap<WeightId, Packed>,
}

impl<'a> Packer<'a> {
    pub fn new(target: &'a Target, gathered: Vec<Weight>) -> Self {
        Self { target, packed: FxHashMap::default(), gathered, tables: FxHashMap::default() }
    }

    pub fn pack(&mut self, matrix: &Matrix, values: &mut Values) -> Packed {
        let Matrix { decoder, shape, .. } = matrix;
        let (codes, position) = (decoder.codes.tensor(), decoder.access.position());
        let key = (decoder.codes.id(), *shape, Walk::new(&position, matrix));
        let (format, words) = self.packed.entry(key).or_insert_with_key(|(_, _, walk)| {
            let format = choose_format(matrix, self.target);
            (format, values.pool().intern(pack_words(codes, walk, &format)))
        });
        let (format, words) = (*format, words.clone());
        let parameters = [decoder.steps_of(format.base, values), decoder.scales(values)];
        let [offsets, scales] = parameters.each_ref().map(|parameter| per_block(parameter, matrix, &format, values));
        let packed = Packed { format, words, offsets, scales };

        let holds_matrix = |table: &mut Weight| match table.tensor() {
            tensor if !shape.is_depth_inner || tensor.ty.elements() != shape.columns * shape.depth => false,
            _ if *table == decoder.codes => position == decoder.op.stores[0].access.position(),
            tensor => holds_weights(tensor, matrix, &parameters, format.base),
        };
        self.tables.extend(self.gathered.extract_if(.., holds_matrix).map(|table| (table.id(), packed.clone())));
        packed
    }

    pub fn table(&self, table: WeightId) -> Option<&Packed> {
        self.tables.get(&table)
    }
}

/// Whether a constant has the very bits that a decoder gives. Some exporters compress only one of two tied matrices.
fn holds_weights(tensor: &Tensor, matrix: &Matrix, [offsets, scales]: &[Parameter; 2], base: i64) -> bool {
    if tensor.ty.dtype != DType::F32 {
        return false;
    }
    let codes = matrix.decoder.codes.tensor().dense_data();
    let walks =
        [&matrix.decoder.access.position(), &offsets.position, &scales.position].map(|own| Walk::new(own, matrix));
    let columns = tensor.data.as_chunks::<4>().0.par_chunks(matrix.shape.depth as usize);
    columns.enumerate().all(|(column, weights)| {
        weights.iter().enumerate().all(|(term, weight)| {
            let [code, offset, scale] = walks.each_ref().map(|walk| (walk.columns[column] + walk.terms[term]) as usize);
            let steps = f32::from(codes[code].wrapping_sub(base as u8)) + offsets.numbers[offset];
            (steps * scales.numbers[scale]).to_le_bytes() == *weight
        })
    })
}

fn choose_format(matrix: &Matrix, target: &Target) -> Format {
    let codes = matrix.decoder.codes.tensor();
    let middle = if codes.ty.dtype.is_signed() { 8 } else { 0 };
    let are_nibbles = codes.data.iter().fold(0, |all, byte| all | byte.wrapping_add(middle)) < 16;
    let bits = if are_nibbles { 4 } else { 8 };
    let dot = match target.dot {
        DotKind::I16I16 if are_nibbles && target.prefers_small_bytes() => DotKind::IntoHalves,
        dot => dot,
    };
    Format {
        shape: matrix.shape,
        lanes: target.lanes(),
        bits,
        base: if codes.ty.dtype.is_signed() { -(1 << (bits - 1)) } else { 0 },
        dot: matrix.has_rounded_inputs.then_some(dot),
    }
}

fn pack_words(codes: &Tensor, walk: &Walk, format: &Format) -> Tensor {
    let (codes, block) = (codes.dense_data(), format.shape.block as usize);
    let (lanes, words) = (format.lanes as usize, format.words() as usize);
    let places = (0..format.shape.block).map(|term| format.place(term)).collect_vec();
    let count = format.panels() * format.shape.blocks() * format.words() * format.lanes;
    let mut data = vec![0; 4 * count as usize];
    let panels = data.as_chunks_mut::<4>().0.par_chunks_mut((count / format.panels()) as usize);
    panels.zip(walk.columns.par_chunks(lanes)).for_each(|(panel, columns)| {
        for (packed, terms) in panel.chunks_mut(words * lanes).zip(walk.terms.chunks(block)) {
            for (lane, column) in columns.iter().enumerate() {
                for (term, &(word, bit)) in terms.iter().zip(&places) {
                    let field = codes[(column + term) as usize].wrapping_sub(format.base as u8);
                    packed[word as usize * lanes + lane][bit as usize / 8] |= field << (bit % 8);
                }
            }
        }
    });
    Tensor::new(TensorType::new(DType::I32, [count]), data)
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
    for (panel, start) in columns.chunks(format.lanes as usize).cartesian_product(&starts) {
        let own = panel.iter().map(|column| numbers[(column + start) as usize]);
        packed.extend(own.pad_using(format.lanes as usize, |_| 0.0));
    }
    PerBlock::Table { numbers: values.pool().intern(narrowest(&packed)), blocks: starts.len() as i64 }
}

fn narrowest(numbers: &[f32]) -> Tensor {
    let tensor = |dtype, data: Vec<u8>| Tensor::new(TensorType::new(dtype, [numbers.len() as i64]), data);
    if numbers.iter().all(|number| number.to_bits() as u16 == 0) {
        return tensor(
            DType::BF16,
            numbers.iter().flat_map(|own| ((own.to_bits() >> 16) as u16).to_le_bytes()).collect(),
        );
    }
    let half =
        |&number: &f32| Some(Scalar::float(DType::F16, number.into())).filter(|half| half.to_f64() == number.into());
    match numbers.iter().map(half).collect::<Option<Vec<_>>>() {
        Some(halves) => Tensor::from_scalars(TensorType::new(DType::F16, [numbers.len() as i64]), halves),
        None => tensor(DType::F32, numbers.iter().flat_map(|number| number.to_le_bytes()).collect()),
    }
}
