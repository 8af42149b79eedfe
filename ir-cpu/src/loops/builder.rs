//! Writes a kernel's statements, and computes no pure instruction twice in a scope.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{Active, Address, Binary, Carried, Cast, Comparison, Instruction, Lane, Merged, Statement, Type, Value};

/// [`Builder::default`] starts a new kernel, and hoists each instruction as far out of the open loops as its operands
/// allow. [`Builder::rewriting`] leaves each where it is asked for.
///
/// A scope's depth is the number of scopes around it: 0 for the kernel's body.
pub struct Builder {
    types: PrimaryMap<Value, Type>,
    /// Of the scope that defines each value. Known only for the values that this builder made.
    depths: SecondaryMap<Value, usize>,
    /// The open scopes, from the kernel's body inward.
    scopes: Vec<Scope>,
    hoists: bool,
}

#[derive(Default)]
struct Scope {
    statements: Vec<Statement>,
    /// The instructions among `statements` whose values may be used again.
    available: FxHashMap<(Instruction, Type), Value>,
    /// Under a condition, which no load may be moved out of.
    is_conditional: bool,
    /// Seldom run, so that nothing is worth moving out of it.
    is_rare: bool,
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
    varying: Option<Value>,
    may_be_empty: bool,
}

impl Default for Builder {
    fn default() -> Self {
        Self { hoists: true, ..Self::rewriting(PrimaryMap::new()) }
    }
}

impl Builder {
    /// Starts a new body for a kernel that has these values. They keep their numbers, and new ones follow.
    pub fn rewriting(types: PrimaryMap<Value, Type>) -> Self {
        Self { types, depths: SecondaryMap::new(), scopes: vec![Scope::default()], hoists: false }
    }

    /// The kernel's `types` and `body`.
    pub fn finish(mut self) -> (PrimaryMap<Value, Type>, Vec<Statement>) {
        assert_eq!(self.depth(), 0, "a scope is still open");
        (self.types, self.scopes.remove(0).statements)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.types[value]
    }

    /// Of the innermost open scope.
    pub fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    /// A value for the caller to define, in the innermost scope.
    pub fn new_value(&mut self, ty: Type) -> Value {
        self.new_value_at(self.depth(), ty)
    }

    pub fn push(&mut self, statement: Statement) {
        let depth = self.depth();
        self.scopes[depth].statements.push(statement);
    }

    /// The value of an instruction that depends on its operands alone.
    pub fn pure(&mut self, instruction: Instruction, ty: Type) -> Value {
        self.pure_at(self.outermost_depth(&instruction), instruction, ty)
    }

    /// Likewise in a given open scope, just before the statement that is being written there.
    pub fn pure_at(&mut self, depth: usize, instruction: Instruction, ty: Type) -> Value {
        let key = (instruction, ty);
        if let Some(&value) = self.scopes[depth].available.get(&key) {
            return value;
        }
        let value = self.new_value_at(depth, ty);
        let scope = &mut self.scopes[depth];
        scope.statements.push(Statement::Define(value, key.0.clone()));
        scope.available.insert(key, value);
        value
    }

    /// The value of an instruction that reads memory.
    pub fn load(&mut self, instruction: Instruction, ty: Type, motion: Motion) -> Value {
        let depth = match motion {
            Motion::Hoisted => {
                let innermost_condition = self.scopes.iter().rposition(|scope| scope.is_conditional);
                self.outermost_depth(&instruction).max(innermost_condition.unwrap_or(0))
            }
            Motion::Shared => self.depth(),
            Motion::Pinned => {
                let value = self.new_value(ty);
                self.push(Statement::Define(value, instruction));
                return value;
            }
        };
        // Unlike a pure instruction, an equal load may have been put in any open scope.
        let key = (instruction, ty);
        match self.scopes.iter().find_map(|scope| scope.available.get(&key)) {
            Some(&value) => value,
            None => self.pure_at(depth, key.0, ty),
        }
    }

    pub fn constant(&mut self, bits: u64, ty: Type) -> Value {
        self.pure(Instruction::Constant(bits & (u64::MAX >> (64 - ty.lane.bits()))), ty)
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.pure(Instruction::Binary(op, left, right), self.types[left])
    }

    pub fn binary_with_constant(&mut self, op: Binary, left: Value, bits: u64) -> Value {
        let right = self.constant(bits, self.types[left]);
        self.binary(op, left, right)
    }

    /// `value` itself, if it has the type already.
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
        self.open_scope();
        let current = initial.iter().map(|&value| self.new_value(self.types[value])).collect();
        OpenLoop { index: self.new_value(Type::INDEX), current, initial, count, varying: None, may_be_empty: false }
    }

    /// A loop of `count` rounds, which is at most `most` and may be 0 or less.
    pub fn open_varying_loop(&mut self, count: Value, most: i64, initial: Vec<Value>) -> OpenLoop {
        self.open_conditional_scope();
        OpenLoop { may_be_empty: true, ..self.open_counted_loop(count, most, initial) }
    }

    /// The same, where `count` is known to be at least 1.
    pub fn open_counted_loop(&mut self, count: Value, most: i64, initial: Vec<Value>) -> OpenLoop {
        OpenLoop { varying: Some(count), ..self.open_loop(most, initial) }
    }

    pub fn close_loop(&mut self, open: OpenLoop, next: Vec<Value>) -> Vec<Value> {
        let body = self.close_scope();
        let carry = |((initial, current), next)| Carried {
            initial,
            current,
            next,
            result: self.new_value(self.types[initial]),
        };
        let carried: Vec<Carried> = open.initial.into_iter().zip(open.current).zip(next).map(carry).collect();
        let (skipped, results): (Vec<_>, Vec<_>) = carried.iter().map(|own| (own.initial, own.result)).unzip();
        self.push(Statement::For { index: open.index, count: open.count, varying: open.varying, carried, body });
        match open.varying.filter(|_| open.may_be_empty) {
            Some(count) => {
                let runs = self.is_positive(count);
                self.close_merging_scope(runs, &results, &skipped)
            }
            None => results,
        }
    }

    /// Of a scalar `I64`. The test stands where the value does.
    pub fn is_positive(&mut self, value: Value) -> Value {
        let depth = self.depths[value];
        let zero = self.pure_at(depth, Instruction::Constant(0), Type::INDEX);
        let test = Instruction::Compare { comparison: Comparison::Greater, signed: true, left: value, right: zero };
        self.pure_at(depth, test, Type::new(Lane::Bool, 1))
    }

    /// What `load` gives where `condition` holds, and `skipped` elsewhere.
    pub fn load_if(&mut self, condition: Value, skipped: Value, load: impl FnOnce(&mut Self) -> Value) -> Value {
        self.open_conditional_scope();
        let taken = load(self);
        self.close_merging_scope(condition, &[taken], &[skipped])[0]
    }

    /// Starts statements that seldom run.
    pub fn open_rare_scope(&mut self) {
        self.scopes.push(Scope { is_conditional: true, is_rare: true, ..Scope::default() });
    }

    /// Ends statements that run if `condition` holds. Gives `taken` if they did, and `skipped` if not.
    pub fn close_merging_scope(&mut self, condition: Value, taken: &[Value], skipped: &[Value]) -> Vec<Value> {
        let body = self.close_scope();
        let merge = |(&taken, &skipped)| Merged { taken, skipped, result: self.new_value(self.types[taken]) };
        let merged: Vec<Merged> = taken.iter().zip(skipped).map(merge).collect();
        let results = merged.iter().map(|own| own.result).collect();
        self.push(Statement::If { condition, merged, body });
        results
    }

    /// Writes statements that run if `condition` holds.
    pub fn when(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        self.open_conditional_scope();
        write(self);
        self.close_conditional_scope(condition);
    }

    /// Ends statements that run if `condition` holds.
    pub fn close_conditional_scope(&mut self, condition: Value) {
        self.close_merging_scope(condition, &[], &[]);
    }

    pub fn store_if(&mut self, condition: Option<Value>, address: Address, value: Value, lanes: Active) {
        let store = Statement::Store { address, value, lanes };
        match condition {
            Some(condition) => self.when(condition, |builder| builder.push(store)),
            None => self.push(store),
        }
    }

    /// Starts the body of a statement that the caller pushes, after [`Self::close_scope`].
    pub fn open_scope(&mut self) {
        self.scopes.push(Scope::default());
    }

    pub fn close_scope(&mut self) -> Vec<Statement> {
        assert!(self.depth() > 0, "no scope is open");
        self.scopes.remove(self.depth()).statements
    }

    pub fn open_conditional_scope(&mut self) {
        self.scopes.push(Scope { is_conditional: true, ..Scope::default() });
    }

    /// Of the outermost scope that an instruction may go in.
    fn outermost_depth(&self, instruction: &Instruction) -> usize {
        if !self.hoists {
            return self.depth();
        }
        let floor = self.scopes.iter().rposition(|scope| scope.is_rare).unwrap_or(0);
        instruction.operands().into_iter().map(|operand| self.depths[operand]).fold(floor, usize::max)
    }

    fn new_value_at(&mut self, depth: usize, ty: Type) -> Value {
        let value = self.types.push(ty);
        self.depths[value] = depth;
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load_at(offset: i64) -> Instruction {
        Instruction::Load { address: Address { buffer: 0, index: None, offset }, lanes: Active::All }
    }

    /// The values that a list of statements defines itself.
    fn defined(statements: &[Statement]) -> Vec<Value> {
        let value = |statement: &Statement| match statement {
            Statement::Define(value, _) => Some(*value),
            _ => None,
        };
        statements.iter().filter_map(value).collect()
    }

    #[test]
    fn a_new_kernel_computes_invariants_once_outside_the_loop() {
        let mut builder = Builder::default();
        let open = builder.open_loop(4, Vec::new());
        let two = builder.constant(2, Type::INDEX);
        let doubled = builder.binary(Binary::Mul, open.index, two);
        assert_eq!(builder.binary_with_constant(Binary::Mul, open.index, 2), doubled);
        assert_eq!(defined(&builder.close_scope()), [doubled]);
        assert_eq!(defined(&builder.finish().1), [two]);
    }

    #[test]
    fn a_rewritten_kernel_keeps_instructions_in_their_scope() {
        let mut builder = Builder::rewriting(PrimaryMap::new());
        let outer = builder.constant(2, Type::INDEX);
        builder.open_scope();
        let inner = builder.constant(2, Type::INDEX);
        assert_eq!(builder.constant(2, Type::INDEX), inner);
        assert_eq!(defined(&builder.close_scope()), [inner]);
        assert_eq!(defined(&builder.finish().1), [outer]);
    }

    #[test]
    fn loads_move_only_as_they_are_allowed_to() {
        let mut builder = Builder::default();
        builder.open_scope();
        let hoisted = builder.load(load_at(0), Type::INDEX, Motion::Hoisted);
        assert_eq!(builder.load(load_at(0), Type::INDEX, Motion::Shared), hoisted);
        let pinned = builder.load(load_at(0), Type::INDEX, Motion::Pinned);
        let shared = builder.load(load_at(8), Type::INDEX, Motion::Shared);
        assert_eq!(defined(&builder.close_scope()), [pinned, shared]);

        builder.open_conditional_scope();
        let guarded = builder.load(load_at(8), Type::INDEX, Motion::Hoisted);
        assert_eq!(defined(&builder.close_scope()), [guarded]);
        assert_eq!(defined(&builder.finish().1), [hoisted]);
    }
}
