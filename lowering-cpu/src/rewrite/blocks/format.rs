//! How the weights of a matrix fill words, in the order in which a product reads them.
//!
//! A *panel* is one vector of columns. It holds its blocks in turn, a block holds its words in turn, and each of those
//! is a vector with a lane for each column. One shift and one mask of a word give a *field*: the operand of a multiply.
//!
//! Neighboring panels are dealt to a few *streams* in turn, and each stream is stored in one piece:
//!
//! ```text
//! | panel 0, 4, 8 ... | panel 1, 5, 9 ... | panel 2, 6, 10 ... | panel 3, 7, 11 ... |
//! ```
//!
//! A tile of four panels then follows four long runs of memory, which a core fetches half as fast again as one.

use std::ops::Range;

use rayon::prelude::*;
use tosa_aot_ir::linalg::{Expr, Weight};
use tosa_aot_ir::scalar::DotKind;
use tosa_aot_ir::{DType, Tensor, TensorType, ceil_div};
use tosa_aot_lowering::compressed::Shape;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Format {
    pub shape: Shape,
    pub lanes: i64,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// A weight is `(field + offset) * scale`.
    Codes {
        /// 4 or 8.
        bits: i64,
        /// The code that a field of 0 stands for.
        base: i64,
        /// `None` unless a product rounds its input.
        dot: Option<DotKind>,
    },
    /// A field has the bits of a weight.
    Floats(DType),
}

#[derive(Clone)]
pub struct Packed {
    pub format: Format,
    /// By panel, block, word and lane.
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
    /// Of one weight.
    pub fn bits(&self) -> i64 {
        match self.encoding {
            Encoding::Codes { bits, .. } => bits,
            Encoding::Floats(dtype) => dtype.bits().into(),
        }
    }

    pub fn dot(&self) -> Option<DotKind> {
        if let Encoding::Codes { dot, .. } = self.encoding { dot } else { None }
    }

    /// Instructions widen `F16` only from neighboring elements, so each is a word of its own.
    pub fn word_type(&self) -> DType {
        match self.encoding {
            Encoding::Floats(dtype @ (DType::F16 | DType::F32)) => dtype,
            _ => DType::I32,
        }
    }

    /// The weights in a field.
    pub fn group(&self) -> i64 {
        match self.dot() {
            None => 1,
            Some(DotKind::I16I16) => 2,
            Some(_) => 4,
        }
    }

    /// In a block.
    pub fn words(&self) -> i64 {
        self.shape.block * self.bits() / i64::from(self.word_type().bits())
    }

    /// In a block. Field `j` holds the terms `j`, `j + fields`, and so on, so an input's are packed from whole vectors.
    pub fn fields(&self) -> i64 {
        self.shape.block / self.group()
    }

    pub fn fields_per_word(&self) -> i64 {
        self.fields() / self.words()
    }

    /// The word that holds a term of a block, and the lowest bit of its weight there.
    pub fn place(&self, term: i64) -> (i64, i64) {
        let (member, field) = (term / self.fields(), term % self.fields());
        (field / self.fields_per_word(), field % self.fields_per_word() * self.bits() + member * 32 / self.group())
    }

    /// The weight at the bit `bit` of a word of [`Encoding::Floats`].
    pub fn float<'a>(&self, word: Expr<'a>, bit: Expr<'a>) -> Expr<'a> {
        match (self.word_type(), bit.as_const().map(|bit| bit.to_i64())) {
            (DType::I32, Some(0)) => (word << 16).bitcast(DType::F32),
            (DType::I32, Some(_)) => (word & !0xffff).bitcast(DType::F32),
            (DType::I32, None) => (word >> bit << 16).bitcast(DType::F32),
            _ => word.convert(DType::F32),
        }
    }

    pub fn panels_per_stream(&self) -> i64 {
        ceil_div(self.shape.columns, self.shape.streams * self.lanes)
    }

    /// The last of each stream may be empty.
    pub fn panels(&self) -> i64 {
        self.panels_per_stream() * self.shape.streams
    }

    /// Those of a panel, which is counted in the order of memory.
    pub fn columns_of(&self, panel: i64) -> Range<usize> {
        let (stream, round) = (panel / self.panels_per_stream(), panel % self.panels_per_stream());
        let first = (round * self.shape.streams + stream) * self.lanes;
        first as usize..self.shape.columns.min(first + self.lanes) as usize
    }

    /// The words of a matrix. `encode` takes a column and a block, and gives the bits of each weight in that. What it
    /// returns is collected by panel, block and lane.
    pub fn pack<T: Clone + Default + Send>(
        &self,
        encode: impl Fn(usize, usize, &mut [u32]) -> T + Sync,
    ) -> (Tensor, Vec<T>) {
        let [lanes, words, blocks, block] =
            [self.lanes, self.words(), self.shape.blocks(), self.shape.block].map(|count| count as usize);
        let places: Vec<(i64, i64)> = (0..self.shape.block).map(|term| self.place(term)).collect();
        let ty = TensorType::new(self.word_type(), [self.panels() * (blocks * words * lanes) as i64]);
        let (mut data, word_bytes) = (vec![0; ty.bytes()], ty.dtype.bytes());
        let mut results = vec![T::default(); self.panels() as usize * blocks * lanes];
        let panels = data.par_chunks_mut(blocks * words * lanes * word_bytes);
        panels.zip(results.par_chunks_mut(blocks * lanes)).enumerate().for_each(|(panel, (data, results))| {
            let (mut fields, mut packed) = (vec![0; block], vec![0; words]);
            for (block, data) in data.chunks_mut(words * lanes * word_bytes).enumerate() {
                for (lane, column) in self.columns_of(panel as i64).enumerate() {
                    results[block * lanes + lane] = encode(column, block, &mut fields);
                    packed.fill(0);
                    fields.iter().zip(&places).for_each(|(field, &(word, bit))| packed[word as usize] |= field << bit);
                    for (word, bits) in packed.iter().enumerate() {
                        match &mut data[(word * lanes + lane) * word_bytes..][..word_bytes] {
                            half @ [_, _] => half.copy_from_slice(&bits.to_le_bytes()[..2]),
                            whole => whole.copy_from_slice(&bits.to_le_bytes()),
                        }
                    }
                }
            }
        });
        (Tensor::new(ty, data), results)
    }
}
