//! Prints linalg operations in the upstream dialects of MLIR 22: `linalg`, `tensor`, `arith`, `math`, `scf`, `cf` and
//! `ml_program`.
//!
//! MLIR's tensors are immutable and have shapes. So the printer keeps, for each value, the tensor that holds it now:
//! a store makes a new one, and an access with another shape reshapes it. Integers become signless.

mod arithmetic;
mod generic;
mod loops;
mod phases;
mod tensors;

use std::fmt::{Display, Write};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tensors::{Ssa, tensor_type};
use tosa_aot_ir::linalg::{Block, Function, Item, Module, Op, Storage, ValueId, Values, ops};
use tosa_aot_ir::{Port, Scalar, Tensor};

use crate::literal::{Dense, Quoted};

/// The text of a module as legalizing leaves it.
pub fn print_linalg(module: &Module) -> String {
    let values = Values::new(&module.weights);
    let mut printer = Printer { text: String::new(), depth: 0, names: 0, values, current: FxHashMap::default() };
    printer.open("module {");
    for variable in module.variables.values() {
        let ty = tensor_type(variable.ty.dtype, &variable.ty.shape);
        let zeros = || Tensor::splat(ty.shape.clone(), Scalar::zero(ty.dtype));
        let initial = Tensor::new(ty.clone(), variable.initial.clone().unwrap_or_else(zeros).data);
        let name = Quoted(&variable.name);
        printer.line(format_args!("ml_program.global private mutable @{name}({}) : {ty}", Dense(&initial)));
    }
    module.functions.iter().for_each(|function| printer.function(module, function));
    printer.close("}");
    printer.text
}

struct Printer {
    text: String,
    depth: usize,
    names: usize,
    values: Values,
    /// The tensor that holds each value at this point of the text.
    current: FxHashMap<ValueId, Ssa>,
}

impl Printer {
    fn line(&mut self, line: impl Display) {
        writeln!(self.text, "{:1$}{line}", "", 2 * self.depth).expect("a string can be written to");
    }

    fn open(&mut self, line: impl Display) {
        self.line(line);
        self.depth += 1;
    }

    fn close(&mut self, line: impl Display) {
        self.depth -= 1;
        self.line(line);
    }

    fn reopen(&mut self, line: impl Display) {
        self.close(line);
        self.depth += 1;
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%{}", self.names)
    }

    /// Prints an operation with one result, and returns the result's name.
    fn define(&mut self, operation: impl Display) -> String {
        let name = self.name();
        self.line(format_args!("{name} = {operation}"));
        name
    }

    /// The same types under new names.
    fn renamed(&mut self, tensors: &[Ssa]) -> Vec<Ssa> {
        tensors.iter().map(|tensor| Ssa { name: self.name(), ty: tensor.ty.clone() }).collect()
    }

    fn function(&mut self, module: &Module, Function { signature, values, body }: &Function) {
        (self.names, self.values, self.current) = (0, values.clone(), FxHashMap::default());
        let declare = |port: &Port| {
            format!("{} {{tosa.tensor_name = {}}}", tensor_type(port.ty.dtype, &port.ty.shape), Quoted(&port.name))
        };
        let parameters = signature.inputs.iter().enumerate().map(|(at, port)| format!("%arg{at}: {}", declare(port)));
        let (parameters, results) = (parameters.format(", "), signature.outputs.iter().map(declare).format(", "));
        self.open(format_args!("func.func @{}({parameters}) -> ({results}) {{", Quoted(&signature.name)));

        let (mut outputs, mut variables) = (Vec::new(), Vec::new());
        for (id, value) in values.iter() {
            match value.storage {
                Storage::Input(at) => {
                    let ty = tensor_type(value.dtype, &signature.inputs[at].ty.shape);
                    self.current.insert(id, Ssa { name: format!("%arg{at}"), ty });
                }
                Storage::Variable(variable) => {
                    let variable = &module.variables[variable];
                    let (symbol, ty) = (Quoted(&variable.name), tensor_type(value.dtype, &variable.ty.shape));
                    let loaded = self.define(format_args!("ml_program.global_load @{symbol} : {ty}"));
                    let own = self.copy(Ssa { name: loaded, ty });
                    self.current.insert(id, own);
                    variables.push((id, variable));
                }
                Storage::Output(at) => outputs.push((at, id)),
                _ => {}
            }
        }
        self.block(body);
        for (id, variable) in variables {
            let last = self.view(id, &variable.ty.shape);
            let Ssa { name, ty } = self.copy(last);
            self.line(format_args!("ml_program.global_store @{} = {name} : {ty}", Quoted(&variable.name)));
        }
        outputs.sort();
        let results = outputs.into_iter().map(|(at, id)| self.view(id, &signature.outputs[at].ty.shape)).collect_vec();
        self.line(format_args!("return{}", operands(&results)));
        self.close("}");
    }

    /// For what a global loads or stores. MLIR 22 bufferizes a load to the global's own memory, which a store then
    /// changes under its readers, and it stores garbage if the stored tensor has a later reader.
    fn copy(&mut self, Ssa { name, ty }: Ssa) -> Ssa {
        let empty = self.define(format_args!("tensor.empty() : {ty}"));
        Ssa { name: self.define(format_args!("linalg.copy ins({name} : {ty}) outs({empty} : {ty}) -> {ty}")), ty }
    }

    fn block(&mut self, block: &Block) {
        for item in block {
            match item {
                Item::Op(op) => self.operation(op),
                Item::If { condition, then_block, else_block } => self.branch(*condition, [then_block, else_block]),
                Item::Sizes(_) => unreachable!("only fixed sizes are printed"),
                Item::While { head, condition, body } => self.repeat(head, *condition, body),
            }
        }
    }

    fn operation(&mut self, op: &Op) {
        for phase in phases::split(op, &mut self.values) {
            if generic::suits(&phase) { self.generic(&phase) } else { self.loops(&phase) }
        }
    }

    fn branch(&mut self, condition: ValueId, [then_block, else_block]: [&Block; 2]) {
        let (carried, before) = self.carried([then_block, else_block]);
        let (condition, results) = (self.condition(condition), self.renamed(&before));
        self.open(format_args!("{}scf.if {condition} -> ({}) {{", assignment(&results), types(&results)));
        self.region(&carried, &before, then_block, |_| "scf.yield".into());
        self.reopen("} else {");
        self.region(&carried, &before, else_block, |_| "scf.yield".into());
        self.close("}");
        self.current.extend(carried.into_iter().zip(results));
    }

    fn repeat(&mut self, head: &Block, condition: ValueId, body: &Block) {
        let (carried, before) = self.carried([head, body]);
        let [results, in_head, in_body] = [0; 3].map(|_| self.renamed(&before));
        let (starts, types) = (bindings(&in_head, &before), types(&before));
        self.open(format_args!("{}scf.while ({starts}) : ({types}) -> ({types}) {{", assignment(&results)));
        self.region(&carried, &in_head, head, |this| format!("scf.condition({})", this.condition(condition)));
        self.reopen("} do {");
        let arguments = in_body.iter().map(|Ssa { name, ty }| format!("{name}: {ty}")).join(", ");
        self.line(format_args!("^body({arguments}):"));
        self.region(&carried, &in_body, body, |_| "scf.yield".into());
        self.close("}");
        self.current.extend(carried.into_iter().zip(results));
    }

    /// The cells and variables that some blocks write, and the tensors that hold them beforehand.
    fn carried(&mut self, blocks: [&Block; 2]) -> (Vec<ValueId>, Vec<Ssa>) {
        let stores = blocks.into_iter().flat_map(|block| ops(block)).flat_map(|op| &op.stores);
        let stored =
            stores.map(|store| &store.access).filter(|access| self.values[access.value].is_mutable()).collect_vec();
        let stored = stored.into_iter().unique_by(|access| access.value);
        stored.map(|access| (access.value, self.view(access.value, &access.shape))).unzip()
    }

    /// Prints a block that starts with `carried` in `arguments`, and hands them to a terminator.
    fn region(
        &mut self,
        carried: &[ValueId],
        arguments: &[Ssa],
        block: &Block,
        terminator: impl FnOnce(&mut Self) -> String,
    ) {
        let outer = self.current.clone();
        self.current.extend(carried.iter().copied().zip(arguments.iter().cloned()));
        self.block(block);
        let results = carried.iter().zip(arguments).map(|(&id, like)| self.view(id, &like.ty.shape)).collect_vec();
        let terminator = terminator(self);
        self.line(format_args!("{terminator}{}", operands(&results)));
        self.current = outer;
    }

    fn condition(&mut self, id: ValueId) -> String {
        let Ssa { name, ty } = self.view(id, &[]);
        self.define(format_args!("tensor.extract {name}[] : {ty}"))
    }
}

fn names(tensors: &[Ssa]) -> String {
    tensors.iter().map(|tensor| &tensor.name).join(", ")
}

fn types(tensors: &[Ssa]) -> String {
    tensors.iter().map(|tensor| &tensor.ty).join(", ")
}

/// What follows a terminator's name.
fn operands(tensors: &[Ssa]) -> String {
    if tensors.is_empty() { String::new() } else { format!(" {} : {}", names(tensors), types(tensors)) }
}

/// What comes before an operation with these results.
fn assignment(results: &[Ssa]) -> String {
    if results.is_empty() { String::new() } else { format!("{} = ", names(results)) }
}

/// The arguments of a loop, with their first values.
fn bindings(arguments: &[Ssa], starts: &[Ssa]) -> String {
    arguments.iter().zip(starts).map(|(argument, start)| format!("{} = {}", argument.name, start.name)).join(", ")
}
