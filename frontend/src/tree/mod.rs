//! A model as MLIR's operations, of any dialect. Every file format is read into this tree.

mod attribute;
pub mod elements;
mod encoding;
mod layer;
mod quantized;
mod types;

use std::rc::Rc;

pub use attribute::{Attribute, Attributes, FromAttribute};
pub use layer::Layer;
pub use quantized::Quantized;
use rustc_hash::FxHashMap;
use tosa_aot_ir::{Location, SourceNodes};
pub use types::Type;

/// A result or a block argument, numbered across the whole file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SsaName(pub u32);

impl SsaName {
    /// An optional operand that is left out.
    pub const ABSENT: Self = Self(u32::MAX);
}

#[derive(Debug, Default)]
pub struct File {
    pub operations: Vec<Operation>,
    pub language: Language,
    /// Whether the format shows that the model follows TOSA 1.0 or later.
    pub is_tosa_1: bool,
    /// What the file calls its values.
    pub names: FxHashMap<SsaName, Rc<str>>,
    pub source_nodes: SourceNodes,
}

/// What a file is written in, which decides the dialects that its operations may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    /// MLIR, or a TOSA flatbuffer.
    #[default]
    Mlir,
    Onnx,
    Tflite,
}

#[derive(Clone, Debug, Default)]
pub struct Operation {
    /// With its dialect, as in `tosa.add`.
    pub name: String,
    pub operands: Vec<SsaName>,
    pub results: Vec<(SsaName, Type)>,
    /// Properties are among them.
    pub attributes: Attributes,
    /// Each region is one block.
    pub regions: Vec<Block>,
    pub location: Location,
    /// What its `loc(...)` says of it.
    pub layer: Layer,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub arguments: Vec<(SsaName, Type)>,
    /// The terminator is the last of them.
    pub operations: Vec<Operation>,
}

impl Operation {
    /// The name without its dialect.
    pub fn mnemonic(&self) -> &str {
        self.name.split_once('.').map_or(&self.name, |(_, mnemonic)| mnemonic)
    }

    /// The declared type of a result.
    pub fn result_type(&self, index: usize) -> crate::error::Result<&Type> {
        let missing = || crate::error::refusal(format!("expected {} results, found {}", index + 1, self.results.len()));
        self.results.get(index).map(|(_, ty)| ty).ok_or_else(missing)
    }

    /// Visits this operation and all those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Operation)) {
        visit(self);
        self.regions.iter().flat_map(|block| &block.operations).for_each(|operation| operation.walk(visit));
    }
}
