//! Strength reduction: linear functions of loop indices become values that the loops carry.
//!
//! ```text
//! for i in 0..8 {                    for _ in 0..8, p = buffers[0] {
//!   load [b0 + i * 64]                 load [p]
//!   load [b0 + i * 64 + 4]      ->     load [p + 4]
//!                                      yield p + 64
//! }                                  }
//! ```
//!
//! Cranelift has no such pass. LLVM's is slow on unrolled bodies, and may choose two registers for an address, which
//! costs Intel's cores a further operation in every multiply-add that reads memory.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use tosa_aot_ir_cpu::loops::{Active, Address, Binary, Builder, Carried, Instruction, Kernel, Statement, Type, Value};

use crate::PreparedKernel;

pub fn reduce(kernel: Kernel, symbol_prefix: &str) -> PreparedKernel {
    let mut builder = Builder::rewriting(kernel.types);
    let table = builder.new_value(Type::INDEX);
    let mut pass = StrengthReducer {
        builder,
        table,
        buffers: kernel.buffers,
        depths: SecondaryMap::new(),
        linear: FxHashMap::default(),
        induction_variables: FxHashMap::default(),
    };
    pass.statements(kernel.body);
    let (types, body) = pass.builder.finish();
    let symbol = format!("{symbol_prefix}{}", kernel.name);
    PreparedKernel { symbol, location: kernel.location, table, types, body }
}

/// A longer sum is likely data and not an address, and is left as it is.
const MAX_TERMS: usize = 16;

/// `constant + Σ factor · value`, modulo 2^64.
#[derive(Clone, Default)]
struct Linear {
    constant: i64,
    /// Sorted, so those that change least often come first.
    terms: Vec<Term>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Term {
    /// Of the scope that defines `value`.
    depth: usize,
    /// Whether `value` is anything but the index of that scope's loop.
    opaque: bool,
    value: Value,
    factor: i64,
}

impl Linear {
    fn plus(mut self, other: Linear) -> Linear {
        self.terms.extend(other.terms);
        self.terms.sort_unstable();
        self.terms.dedup_by(|later, first| {
            let alike = later.value == first.value;
            if alike {
                first.factor = first.factor.wrapping_add(later.factor);
            }
            alike
        });
        self.terms.retain(|term| term.factor != 0);
        Linear { constant: self.constant.wrapping_add(other.constant), ..self }
    }

    fn times(mut self, factor: i64) -> Linear {
        self.terms.iter_mut().for_each(|term| term.factor = term.factor.wrapping_mul(factor));
        self.terms.retain(|term| term.factor != 0);
        Linear { constant: self.constant.wrapping_mul(factor), ..self }
    }

    fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }
}

/// A value that a loop carries: `current` is the sum of `terms`, plus `bias`.
struct InductionVariable {
    terms: Vec<Term>,
    bias: i64,
    initial: Value,
    current: Value,
}

struct StrengthReducer {
    builder: Builder,
    table: Value,
    /// The entries of the table that come before the arguments.
    buffers: u32,
    depths: SecondaryMap<Value, usize>,
    /// The values that are computed only where something needs them.
    linear: FxHashMap<Value, Linear>,
    /// By the index of each open loop.
    induction_variables: FxHashMap<Value, Vec<InductionVariable>>,
}

impl StrengthReducer {
    fn statements(&mut self, statements: Vec<Statement>) {
        let depth = self.builder.depth();
        let load = |statement: &Statement| match *statement {
            Statement::Define(_, Instruction::Load { address, .. }) => Some((address.buffer, address.offset)),
            _ => None,
        };
        let first_loads: FxHashMap<_, _> = statements.iter().rev().filter_map(load).collect();
        for mut statement in statements {
            match &mut statement {
                Statement::Define(value, instruction) => {
                    if let Some(linear) = self.linearize(*value, instruction) {
                        self.linear.insert(*value, linear);
                        continue;
                    }
                    if let Instruction::Load { address, .. }
                    | Instruction::Gather { address, .. }
                    | Instruction::Lookup { table: address, .. } = instruction
                    {
                        self.rewrite_address(address);
                    }
                    instruction.visit_operands(|operand| self.materialize(operand));
                    if let Instruction::Argument(number) = *instruction {
                        *instruction = self.table_entry(self.buffers + number);
                    }
                    self.depths[*value] = depth;
                }
                Statement::Store { address, value, .. } => {
                    self.rewrite_address(address);
                    self.materialize(value);
                }
                // The loads may share its pointer, and AArch64 has no long negative offsets.
                Statement::Prefetch { address, .. } => {
                    let ahead = first_loads.get(&address.buffer).map_or(0, |first| address.offset - first);
                    address.offset -= ahead;
                    self.rewrite_address(address);
                    address.offset += ahead;
                }
                Statement::For { index, varying, carried, body, .. } => {
                    varying.iter_mut().for_each(|count| self.materialize(count));
                    self.for_loop(*index, carried, body);
                }
                Statement::If { merged, body, .. } => {
                    merged.iter_mut().for_each(|value| self.materialize(&mut value.skipped));
                    self.builder.open_scope();
                    self.statements(std::mem::take(body));
                    for value in merged {
                        self.materialize(&mut value.taken);
                        self.depths[value.result] = depth;
                    }
                    *body = self.builder.close_scope();
                }
                Statement::Fail { .. } => {}
            }
            self.builder.push(statement);
        }
    }

    fn for_loop(&mut self, index: Value, carried: &mut Vec<Carried>, body: &mut Vec<Statement>) {
        let depth = self.builder.depth() + 1;
        for value in carried.iter_mut() {
            self.materialize(&mut value.initial);
            self.depths[value.current] = depth;
            self.depths[value.result] = depth - 1;
        }
        let term = Term { depth, opaque: false, value: index, factor: 1 };
        self.linear.insert(index, Linear { constant: 0, terms: vec![term] });
        self.builder.open_scope();
        self.statements(std::mem::take(body));
        carried.iter_mut().for_each(|value| self.materialize(&mut value.next));
        for InductionVariable { terms, initial, current, .. } in
            self.induction_variables.remove(&index).unwrap_or_default()
        {
            let next = self.offset(depth, current, terms[terms.len() - 1].factor);
            carried.push(Carried { initial, current, next, result: self.builder.new_value(Type::INDEX) });
        }
        *body = self.builder.close_scope();
    }

    fn linearize(&self, value: Value, instruction: &Instruction) -> Option<Linear> {
        if self.builder.type_of(value) != Type::INDEX {
            return None;
        }
        let linear = match *instruction {
            Instruction::Constant(bits) => Linear { constant: bits as i64, terms: Vec::new() },
            Instruction::Binary(op, a, b) => {
                let (a, b) = (self.linear_form(a), self.linear_form(b));
                match (op, a.as_constant(), b.as_constant()) {
                    (Binary::Add, ..) => a.plus(b),
                    (Binary::Sub, ..) => a.plus(b.times(-1)),
                    (Binary::Mul, Some(factor), _) => b.times(factor),
                    (Binary::Mul, _, Some(factor)) => a.times(factor),
                    (Binary::ShiftLeft, _, Some(count)) => a.times(1 << (count & 63)),
                    _ => return None,
                }
            }
            _ => return None,
        };
        (linear.terms.len() <= MAX_TERMS).then_some(linear)
    }

    fn linear_form(&self, value: Value) -> Linear {
        self.linear.get(&value).cloned().unwrap_or_else(|| Linear {
            constant: 0,
            terms: vec![Term { depth: self.depths[value], opaque: true, value, factor: 1 }],
        })
    }

    fn table_entry(&self, number: u32) -> Instruction {
        let address = Address { buffer: 0, index: Some(self.table), offset: 8 * i64::from(number) };
        Instruction::Load { address, lanes: Active::All }
    }

    /// Rewrites an address as a pointer and an offset.
    fn rewrite_address(&mut self, address: &mut Address) {
        // No store changes the table, so reading it is pure.
        let base = self.builder.pure_at(0, self.table_entry(address.buffer), Type::INDEX);
        let index = address.index.map(|index| self.linear_form(index)).unwrap_or_default();
        let linear = self.linear_form(base).plus(index);
        let constant = linear.constant.wrapping_add(address.offset);
        let (pointer, bias) = self.sum(&linear.terms, constant);
        *address = Address { buffer: 0, index: Some(pointer), offset: constant.wrapping_sub(bias) };
    }

    /// Makes sure that an operand has a definition.
    fn materialize(&mut self, operand: &mut Value) {
        if let Some(Linear { constant, terms }) = self.linear.get(operand).cloned() {
            *operand = self.materialize_sum(&terms, constant);
        }
    }

    /// The sum of the terms and the constant, computed in the outermost scope that can.
    fn materialize_sum(&mut self, terms: &[Term], constant: i64) -> Value {
        let Some(last) = terms.last() else { return self.constant(0, constant) };
        let (value, bias) = self.sum(terms, constant);
        self.offset(last.depth, value, constant.wrapping_sub(bias))
    }

    /// The sum of one or more terms and a bias, and that bias. A new induction variable takes the `preferred` one,
    /// which keeps the offsets from it small.
    fn sum(&mut self, terms: &[Term], preferred: i64) -> (Value, i64) {
        let (&Term { depth, opaque, value, factor }, rest) = terms.split_last().expect("there is a term");
        if !opaque {
            let mut induction_variables = self.induction_variables.get(&value).into_iter().flatten();
            if let Some(variable) = induction_variables.find(|variable| variable.terms == terms) {
                return (variable.current, variable.bias);
            }
            let (initial, current) = (self.materialize_sum(rest, preferred), self.builder.new_value(Type::INDEX));
            let variable = InductionVariable { terms: terms.to_vec(), bias: preferred, initial, current };
            self.induction_variables.entry(value).or_default().push(variable);
            return (current, preferred);
        }
        let scaled = if factor == 1 { value } else { self.with_constant(depth, Binary::Mul, value, factor) };
        if rest.is_empty() {
            return (scaled, 0);
        }
        let (partial, bias) = self.sum(rest, preferred);
        (self.builder.pure_at(depth, Instruction::Binary(Binary::Add, partial, scaled), Type::INDEX), bias)
    }

    fn offset(&mut self, depth: usize, value: Value, amount: i64) -> Value {
        if amount == 0 { value } else { self.with_constant(depth, Binary::Add, value, amount) }
    }

    fn with_constant(&mut self, depth: usize, op: Binary, value: Value, constant: i64) -> Value {
        let constant = self.constant(depth, constant);
        self.builder.pure_at(depth, Instruction::Binary(op, value, constant), Type::INDEX)
    }

    fn constant(&mut self, depth: usize, constant: i64) -> Value {
        self.builder.pure_at(depth, Instruction::Constant(constant as u64), Type::INDEX)
    }
}
