//! What the functions of a module share: its symbol table, and the counts that limits apply to.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use tosa_aot_ir::ensure;

use super::{Declaration, Dialects, unread};
use crate::build::Variables;
use crate::error::{Result, blame, refuse};
use crate::limits;
use crate::tree::{Attribute, Attributes, File, Language, Operation};

pub struct Symbols<'a> {
    pub dialects: Dialects,
    /// Those of the innermost module.
    pub attributes: Attributes,
    pub functions: FxHashMap<&'a str, &'a Operation>,
    pub public: Vec<&'a Operation>,
    pub variables: Variables,
    pub is_mlir: bool,
    pub is_tosa_1: bool,
    pub is_strict: bool,
    /// What locations refer to by number.
    pub layers: RefCell<IndexSet<Arc<str>>>,
    /// The operators of the graph.
    pub emitted: Cell<usize>,
    /// The operations of the file, each time that they are inlined.
    converted: Cell<usize>,
    /// The operands, results and list entries of those.
    operands: Cell<usize>,
}

impl<'a> Symbols<'a> {
    pub fn new(file: &'a File, dialects: Dialects, is_strict: bool) -> Result<Self> {
        let mut symbols = Self {
            dialects,
            attributes: Attributes::default(),
            functions: FxHashMap::default(),
            public: Vec::new(),
            variables: Variables::default(),
            is_mlir: file.language == Language::Mlir,
            is_tosa_1: file.is_tosa_1 || is_strict,
            is_strict,
            layers: RefCell::default(),
            emitted: Cell::new(0),
            converted: Cell::new(0),
            operands: Cell::new(0),
        };
        symbols.declare_all(&file.operations)?;
        Ok(symbols)
    }

    fn declare_all(&mut self, operations: &'a [Operation]) -> Result<()> {
        for operation in operations {
            self.declare(operation).map_err(|error| blame(error, &operation.name, operation.location))?;
        }
        Ok(())
    }

    fn declare(&mut self, operation: &'a Operation) -> Result<()> {
        let dialect = self.dialects.supporting(&operation.name).expect("unsupported operations were refused");
        let Some(declaration) = (dialect.declare)(operation)? else { refuse!("this must stand inside a function") };
        match declaration {
            Declaration::Module => {
                self.attributes = operation.attributes.clone();
                self.is_tosa_1 |= operation.attributes.has("tosa.fbs_version");
                for block in &operation.regions {
                    self.declare_all(&block.operations)?;
                }
            }
            Declaration::Function => {
                let name = operation.attributes.get("sym_name")?;
                ensure!(self.functions.insert(name, operation).is_none(), "two functions are named `{name}`");
                if operation.attributes.optional("sym_visibility")?.unwrap_or("public") == "public" {
                    self.public.push(operation);
                }
            }
            Declaration::Variable(variable) => {
                unread::check(operation, dialect)?;
                self.variables.declare(variable)?;
            }
            Declaration::Ignored => {}
        }
        Ok(())
    }

    pub fn count_operation(&self, operation: &Operation) -> Result<()> {
        self.converted.update(|count| count + 1);
        ensure!(self.converted.get() <= limits::OPERATORS, "{}", limits::too_many_operators());
        let entries = operation.attributes.survey().map(|(_, attribute, _)| match attribute {
            Attribute::List(items) => items.len(),
            _ => 0,
        });
        self.count_operands(operation.operands.len() + operation.results.len() + entries.sum::<usize>())
    }

    /// The number, from 1, of the operation that is counted next.
    pub fn next_operation(&self) -> u32 {
        self.converted.get() as u32 + 1
    }

    pub fn count_operands(&self, more: usize) -> Result<()> {
        self.operands.update(|count| count + more);
        ensure!(self.operands.get() <= limits::OPERANDS, "{}", limits::too_many_operands());
        Ok(())
    }
}
