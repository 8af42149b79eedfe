//! Appends instructions to a kernel, each once, and as far out of the open loops as its operands allow.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use tosa_aot_ir_cpu::loops::{Active, Address, Binary, Carried, Cast, Instruction, Merged, Statement, Type, Value};

#[derive(Default)]
pub struct Builder {
    types: PrimaryMap<Value, Type>,
    /// How many scopes lie around each value's own.
    depths: SecondaryMap<Value, usize>,
    /// The open scopes within the kernel's body.
    scopes: Vec<Scope>,
    body: Scope,
    known: FxHashMap<(Instruction, Type), Value>,
}

#[derive(Default)]
struct Scope {
    statements: Vec<Statement>,
    known: Vec<(Instruction, Type)>,
    /// Under a condition, which no load may be moved out of.
    is_conditional: bool,
}

/// Where a load may go.
#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    /// Out of loops.
    Hoisted,
    /// Nowhere, but an equal load that came before stands for it.
    Shared,
    /// Nowhere.
    Pinned,
}

/// A loop whose body is being built.
pub struct OpenLoop {
    pub index: Value,
    pub current: Vec<Value>,
    initial: Vec<Value>,
    count: i64,
}

impl Builder {
    pub fn finish(self) -> (PrimaryMap<Value, Type>, Vec<Statement>) {
        (self.types, self.body.statements)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.types[value]
    }

    pub fn push(&mut self, statement: Statement) {
        self.scope(self.scopes.len()).statements.push(statement);
    }

    pub fn pure(&mut self, instruction: Instruction, ty: Type) -> Value {
        self.define(instruction, ty, 0)
    }

    pub fn load(&mut self, instruction: Instruction, ty: Type, motion: Motion) -> Value {
        match motion {
            Motion::Hoisted => {
                let conditional = self.scopes.iter().rposition(|scope| scope.is_conditional);
                self.define(instruction, ty, conditional.map_or(0, |scope| scope + 1))
            }
            Motion::Shared => self.define(instruction, ty, self.scopes.len()),
            Motion::Pinned => {
                let value = self.fresh(ty, self.scopes.len());
                self.push(Statement::Define(value, instruction));
                value
            }
        }
    }

    pub fn constant(&mut self, bits: u64, ty: Type) -> Value {
        self.pure(Instruction::Constant(bits & (u64::MAX >> (64 - ty.lane.bits()))), ty)
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.pure(Instruction::Binary(op, left, right), self.types[left])
    }

    pub fn cast(&mut self, cast: Cast, value: Value, ty: Type) -> Value {
        if self.types[value] == ty { value } else { self.pure(Instruction::Cast(cast, value), ty) }
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let [condition, if_true, if_false] = self.widen([condition, if_true, if_false]);
        self.pure(Instruction::Select(condition, if_true, if_false), self.types[if_true])
    }

    pub fn shuffle(&mut self, first: Value, second: Value, picks: Vec<u16>) -> Value {
        let ty = Type { lanes: picks.len() as u16, ..self.types[first] };
        match picks[..] {
            [only] if first == second => self.pure(Instruction::Extract(first, only), ty),
            _ => self.pure(Instruction::Shuffle(first, second, picks), ty),
        }
    }

    /// A scalar in each of `lanes`, or a vector as it is.
    pub fn splat(&mut self, value: Value, lanes: u16) -> Value {
        let ty = self.types[value];
        if ty.lanes >= lanes { value } else { self.pure(Instruction::Splat(value), Type { lanes, ..ty }) }
    }

    /// Splats the scalars, if any operand is a vector.
    pub fn widen<const N: usize>(&mut self, operands: [Value; N]) -> [Value; N] {
        let lanes = operands.iter().map(|&operand| self.types[operand].lanes).max().unwrap_or(1);
        operands.map(|operand| self.splat(operand, lanes))
    }

    /// One lane of a vector, or a scalar as it is.
    pub fn lane(&mut self, value: Value, lane: u16) -> Value {
        if self.types[value].lanes == 1 { value } else { self.shuffle(value, value, vec![lane]) }
    }

    pub fn open_loop(&mut self, count: i64, initial: Vec<Value>) -> OpenLoop {
        self.scopes.push(Scope::default());
        let depth = self.scopes.len();
        let current = initial.iter().map(|&value| self.fresh(self.types[value], depth)).collect();
        OpenLoop { index: self.fresh(Type::INDEX, depth), current, initial, count }
    }

    pub fn close_loop(&mut self, open: OpenLoop, next: Vec<Value>) -> Vec<Value> {
        let body = self.close_scope();
        let carry = |((initial, current), next)| Carried {
            initial,
            current,
            next,
            result: self.fresh(self.types[initial], self.scopes.len()),
        };
        let carried: Vec<Carried> = open.initial.into_iter().zip(open.current).zip(next).map(carry).collect();
        let results = carried.iter().map(|carried| carried.result).collect();
        self.push(Statement::For { index: open.index, count: open.count, carried, body });
        results
    }

    /// What `load` gives where `condition` holds, and `skipped` elsewhere.
    pub fn load_if(&mut self, condition: Value, skipped: Value, load: impl FnOnce(&mut Self) -> Value) -> Value {
        self.scopes.push(Scope { is_conditional: true, ..Scope::default() });
        let taken = load(self);
        let body = self.close_scope();
        let result = self.fresh(self.types[taken], self.scopes.len());
        self.push(Statement::If { condition, merged: vec![Merged { taken, skipped, result }], body });
        result
    }

    pub fn store_if(&mut self, condition: Option<Value>, address: Address, value: Value, lanes: Active) {
        let store = Statement::Store { address, value, lanes };
        self.push(match condition {
            Some(condition) => Statement::If { condition, merged: Vec::new(), body: vec![store] },
            None => store,
        });
    }

    fn define(&mut self, instruction: Instruction, ty: Type, least_depth: usize) -> Value {
        let key = (instruction, ty);
        if let Some(&value) = self.known.get(&key) {
            return value;
        }
        let depth = key.0.operands().into_iter().map(|operand| self.depths[operand]).fold(least_depth, usize::max);
        let value = self.fresh(ty, depth);
        self.scope(depth).statements.push(Statement::Define(value, key.0.clone()));
        if depth > 0 {
            self.scope(depth).known.push(key.clone());
        }
        self.known.insert(key, value);
        value
    }

    fn fresh(&mut self, ty: Type, depth: usize) -> Value {
        let value = self.types.push(ty);
        self.depths[value] = depth;
        value
    }

    fn scope(&mut self, depth: usize) -> &mut Scope {
        if depth == 0 { &mut self.body } else { &mut self.scopes[depth - 1] }
    }

    fn close_scope(&mut self) -> Vec<Statement> {
        let scope = self.scopes.pop().expect("an open scope");
        scope.known.iter().for_each(|key| _ = self.known.remove(key));
        scope.statements
    }
}
