//! Writes the statements of a rewritten kernel. Old values keep their numbers, and new ones follow.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use tosa_aot_ir_cpu::loops::{Binary, Cast, Instruction, Merged, Statement, Type, Value};

pub struct Builder {
    pub types: PrimaryMap<Value, Type>,
    /// The bodies being written, outermost first.
    scopes: Vec<Scope>,
}

#[derive(Default)]
struct Scope {
    statements: Vec<Statement>,
    /// The pure instructions that [`Builder::define`] has put here.
    known: FxHashMap<(Type, Instruction), Value>,
}

impl Builder {
    pub fn new(types: PrimaryMap<Value, Type>) -> Self {
        Self { types, scopes: Vec::new() }
    }

    pub fn open(&mut self) {
        self.scopes.push(Scope::default());
    }

    pub fn close(&mut self) -> Vec<Statement> {
        self.scopes.pop().expect("a scope is open").statements
    }

    /// The number of scopes around the innermost.
    pub fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    pub fn push(&mut self, statement: Statement) {
        let depth = self.depth();
        self.scopes[depth].statements.push(statement);
    }

    /// A value for the instruction: an earlier one if it is pure, and was defined in this scope before.
    pub fn define(&mut self, ty: Type, instruction: Instruction) -> Value {
        self.define_at(self.depth(), ty, instruction)
    }

    /// Likewise in an outer scope, just before the statement that is being written there.
    pub fn define_at(&mut self, depth: usize, ty: Type, instruction: Instruction) -> Value {
        let (scope, key) = (&mut self.scopes[depth], (ty, instruction));
        if let Some(&value) = scope.known.get(&key) {
            return value;
        }
        let value = self.types.push(ty);
        scope.statements.push(Statement::Define(value, key.1.clone()));
        if !key.1.reads_memory() {
            scope.known.insert(key, value);
        }
        value
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.define(ty, Instruction::Constant(bits))
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.define(self.types[a], Instruction::Binary(op, a, b))
    }

    pub fn with_constant(&mut self, op: Binary, a: Value, bits: u64) -> Value {
        let b = self.constant(self.types[a], bits);
        self.binary(op, a, b)
    }

    /// `a` itself if it has the type already.
    pub fn cast(&mut self, cast: Cast, a: Value, ty: Type) -> Value {
        if self.types[a] == ty { a } else { self.define(ty, Instruction::Cast(cast, a)) }
    }

    pub fn extract(&mut self, vector: Value, lane: u16) -> Value {
        self.define(self.types[vector].with_lanes(1), Instruction::Extract(vector, lane))
    }

    pub fn shuffle(&mut self, a: Value, b: Value, picks: impl Iterator<Item = u16>) -> Value {
        let picks: Vec<u16> = picks.collect();
        self.define(self.types[a].with_lanes(picks.len() as u16), Instruction::Shuffle(a, b, picks))
    }

    /// Writes statements that run if `condition` holds.
    pub fn when(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        self.open();
        write(self);
        let body = self.close();
        self.push(Statement::If { condition, merged: Vec::new(), body });
    }

    /// A value that is computed if `condition` holds, and is zero if not.
    pub fn or_zero(&mut self, condition: Value, compute: impl FnOnce(&mut Self) -> Value) -> Value {
        self.open();
        let taken = compute(self);
        let body = self.close();
        let ty = self.types[taken];
        let (skipped, result) = (self.constant(ty, 0), self.types.push(ty));
        self.push(Statement::If { condition, merged: vec![Merged { taken, skipped, result }], body });
        result
    }
}
