//! Has MLIR parse generic text, and copies what it builds into the tree.

use std::cell::RefCell;
use std::rc::Rc;

use melior::ir::attribute::{ArrayAttribute, DictionaryAttribute, FloatAttribute, IntegerAttribute, TypeAttribute};
use melior::ir::operation::OperationLike;
use melior::ir::r#type::{FunctionType, IntegerType, RankedTensorType, TupleType};
use melior::ir::{self, AttributeLike, BlockLike, RegionLike, TypeLike, ValueLike};
use mlir_sys::{MlirAttribute, MlirStringRef};
use rustc_hash::FxHashMap;
use tosa_aot_ir::{Diagnostic, Location};

use super::blobs::{self, Blobs};
use super::layers::Layers;
use super::{Cursor, dialect_attribute, generic};
use crate::error::{Result, refusal, refuse};
use crate::tree::{Attribute, Attributes, Block, Operation, SsaName, Type};

pub fn parse(text: &str, blobs: &Blobs, layers: &Layers) -> Result<Vec<Operation>> {
    if text.contains('\0') {
        refuse!("MLIR text cannot hold a NUL byte");
    }
    let origins = generic::origins(text);
    let failure = RefCell::new(None);
    let context = melior::Context::new_with_threading(false);
    context.set_allow_unregistered_dialects(true);
    context.attach_diagnostic_handler(|diagnostic| {
        failure.borrow_mut().get_or_insert_with(|| explain(&diagnostic, text, &origins));
        true
    });
    let Some(module) = ir::Module::parse(&context, text) else {
        return Err(failure.take().unwrap_or_else(|| refusal("this is not valid MLIR")));
    };
    let (values, types, attributes) = Default::default();
    let mut importer = Importer { blobs, layers, origins: &origins, values, types, attributes };
    // A lone module of the file is this one, and its attributes matter.
    Ok(vec![importer.operation(&module.as_operation())])
}

/// The line, from 0, and the column, from 0, of a place in the generic text.
fn position(location: ir::Location) -> Option<(usize, usize)> {
    let place = || (location.file_line_col_range_start_line(), location.file_line_col_range_start_column());
    let (line, column) = location.is_file_line_col_range().then(place)?;
    line.checked_sub(1).zip(column.checked_sub(1))
}

fn origin(location: ir::Location, origins: &[Location]) -> Location {
    position(location).and_then(|(line, _)| origins.get(line).copied()).unwrap_or_default()
}

fn explain(diagnostic: &melior::diagnostic::Diagnostic, text: &str, origins: &[Location]) -> Diagnostic {
    let mut message: String = diagnostic.to_string().chars().take(400).collect();
    let rest = position(diagnostic.location()).and_then(|(line, column)| text.lines().nth(line)?.get(column..));
    // MLIR points at an undefined value without naming it.
    if let Some(value) = rest.filter(|rest| rest.starts_with('%') && !message.contains('%')) {
        message = format!("{message}: {}", Cursor::new(value.as_bytes()).token().unwrap_or_default().escape_ascii());
    }
    Diagnostic::new(origin(diagnostic.location(), origins), message)
}

struct Importer<'a> {
    blobs: &'a Blobs,
    layers: &'a Layers<'a>,
    origins: &'a [Location],
    /// By address, as are the types and the attributes.
    values: FxHashMap<usize, SsaName>,
    types: FxHashMap<usize, Type>,
    attributes: FxHashMap<usize, Attribute>,
}

impl Importer<'_> {
    fn block(&mut self, block: ir::BlockRef) -> Block {
        let arguments = (0..block.argument_count()).flat_map(|index| block.argument(index));
        let arguments = arguments.map(|argument| self.definition(argument.into())).collect();
        let mut operations = Vec::new();
        let mut next = block.first_operation();
        while let Some(operation) = next {
            operations.push(self.operation(&operation));
            next = operation.next_in_block();
        }
        Block { arguments, operations }
    }

    fn operation(&mut self, operation: &ir::Operation) -> Operation {
        let location = origin(operation.location(), self.origins);
        Operation {
            name: text(operation.name().as_string_ref().to_raw()),
            operands: operation.operands().map(|operand| self.value(operand)).collect(),
            results: operation.results().map(|result| self.definition(result.into())).collect(),
            attributes: self.attributes(operation.attributes()),
            regions: operation
                .regions()
                .flat_map(|region| region.first_block())
                .map(|block| self.block(block))
                .collect(),
            location,
            layer: self.layers.of_operation(location),
        }
    }

    fn value(&mut self, value: ir::Value) -> SsaName {
        let next = SsaName(self.values.len() as u32);
        *self.values.entry(value.to_raw().ptr.addr()).or_insert(next)
    }

    fn definition(&mut self, value: ir::Value) -> (SsaName, Type) {
        (self.value(value), self.ty(value.r#type()))
    }

    fn ty(&mut self, ty: ir::Type) -> Type {
        let raw = ty.to_raw();
        if let Some(known) = self.types.get(&raw.ptr.addr()) {
            return known.clone();
        }
        let imported = if ty.is_tensor() {
            // SAFETY: a tensor type is shaped, and each axis is below its rank.
            let (element, shape) = unsafe {
                let extent =
                    |axis| Some(mlir_sys::mlirShapedTypeGetDimSize(raw, axis as isize)).filter(|&size| size >= 0);
                let extents = || (0..mlir_sys::mlirShapedTypeGetRank(raw)).map(extent).collect();
                (ir::Type::from_raw(mlir_sys::mlirShapedTypeGetElementType(raw)), ty.is_ranked_tensor().then(extents))
            };
            let tensor = Type::tensor(&self.ty(element), shape);
            match RankedTensorType::try_from(ty).ok().and_then(|ty| ty.encoding()) {
                Some(encoding) => tensor.with_encoding(&encoding.to_string()),
                None => tensor,
            }
        } else if let Ok(tuple) = TupleType::try_from(ty) {
            Type::tuple((0..tuple.type_count()).flat_map(|index| tuple.r#type(index)).map(|ty| self.ty(ty)).collect())
        } else {
            Type::from_spelling(&ty.to_string())
        };
        self.types.insert(raw.ptr.addr(), imported.clone());
        imported
    }

    fn attributes<'c>(&mut self, entries: impl Iterator<Item = (ir::Identifier<'c>, ir::Attribute<'c>)>) -> Attributes {
        entries.map(|(name, value)| (text(name.as_string_ref().to_raw()), self.attribute(value))).collect()
    }

    fn attribute(&mut self, attribute: ir::Attribute) -> Attribute {
        let address = attribute.to_raw().ptr.addr();
        if let Some(known) = self.attributes.get(&address) {
            return known.clone();
        }
        let imported = self.new_attribute(attribute);
        self.attributes.insert(address, imported.clone());
        imported
    }

    fn new_attribute(&mut self, attribute: ir::Attribute) -> Attribute {
        if let Ok(integer) = IntegerAttribute::try_from(attribute) {
            let ty = IntegerType::try_from(attribute.r#type()).ok();
            if let Some(wide) = ty.filter(|ty| ty.width() > 64) {
                return Attribute::Unreadable(refusal(format!("unsupported type: {wide}")).into());
            }
            let is_unsigned = ty.is_some_and(|ty| ty.is_unsigned() || ty.width() == 1);
            Attribute::Int(if is_unsigned { integer.unsigned_value() as i64 } else { integer.value() })
        } else if let Ok(float) = FloatAttribute::try_from(attribute) {
            Attribute::Float(float.value())
        } else if let Ok(array) = ArrayAttribute::try_from(attribute) {
            Attribute::List(
                (0..array.len()).flat_map(|index| array.element(index)).map(|item| self.attribute(item)).collect(),
            )
        } else if let Ok(entries) = DictionaryAttribute::try_from(attribute) {
            Attribute::Dictionary(self.attributes((0..entries.len()).flat_map(|index| entries.element(index))))
        } else if let Ok(ty) = TypeAttribute::try_from(attribute) {
            self.type_attribute(ty.value())
        } else if attribute.is_unit() {
            Attribute::Int(1)
        } else if attribute.is_string() {
            Attribute::String(string(attribute, mlir_sys::mlirStringAttrGetValue).into())
        } else if attribute.is_symbol_ref() {
            Attribute::String(string(attribute, mlir_sys::mlirSymbolRefAttrGetLeafReference).into())
        } else if attribute.is_opaque()
            && string(attribute, mlir_sys::mlirOpaqueAttrGetDialectNamespace) == blobs::DIALECT
        {
            self.blobs.tensor(&string(attribute, mlir_sys::mlirOpaqueAttrGetData), &self.ty(attribute.r#type())).into()
        } else {
            dialect_attribute(&attribute.to_string())
        }
    }

    fn type_attribute(&mut self, ty: ir::Type) -> Attribute {
        let Ok(function) = FunctionType::try_from(ty) else { return Attribute::Type(self.ty(ty)) };
        let inputs: Rc<[_]> =
            (0..function.input_count()).flat_map(|index| function.input(index)).map(|ty| self.ty(ty)).collect();
        let results =
            (0..function.result_count()).flat_map(|index| function.result(index)).map(|ty| self.ty(ty)).collect();
        Attribute::Signature(inputs, results)
    }
}

/// Reads a string from an attribute of the kind that `get` is for. melior would insist that it is UTF-8.
fn string(attribute: ir::Attribute, get: unsafe extern "C" fn(MlirAttribute) -> MlirStringRef) -> String {
    // SAFETY: each caller has checked the attribute's kind.
    text(unsafe { get(attribute.to_raw()) })
}

fn text(string: MlirStringRef) -> String {
    if string.length == 0 {
        return String::new();
    }
    // SAFETY: the strings passed here belong to the context, which outlives the import.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(string.data.cast(), string.length) }).into_owned()
}
