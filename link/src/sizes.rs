//! Turns the sizes that a function names into formulas, which the runtime evaluates into the slots of a context.
//!
//! ```text
//! 2 * ((h + 31) / 32)      becomes      s5 = 31;  s6 = s2 + s5;  s7 = 32;  s8 = s6 / s7;  s9 = 2;  s10 = s8 * s9
//! ```
//!
//! Each size is computed as soon as it can be: by `set_shapes`, or else right after its last symbol is measured.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use tosa_aot_ir::linalg::Condition;
use tosa_aot_ir::size::{Atom, Term};
use tosa_aot_ir::{Port, Signature, Size};
use tosa_aot_runtime_cpu::tables::{self, Instruction, Operation};

use crate::data::{CValue, DataSection, record};

pub type Slot = u32;

/// The number of the symbol after whose measure something is known. `None` comes first: the inputs' shapes decide it.
pub type Moment = Option<u32>;

/// The messages of a variant's failures.
pub struct Messages(pub Vec<String>);

/// The slots and the formulas of one function.
pub struct Formulas<'a> {
    messages: &'a mut Messages,
    slots: Range<Slot>,
    /// For each slot, counted from the first.
    moments: Vec<Moment>,
    symbols: HashMap<u32, Slot>,
    sizes: HashMap<Size, Slot>,
    computed: HashMap<(Operation, u32, u32), Slot>,
    instructions: BTreeMap<Moment, Vec<Instruction>>,
    /// What gives the outputs their largest extents before a call, and those that it measured after it.
    before_call: Vec<Instruction>,
    pub after_call: Vec<Instruction>,
}

impl Messages {
    fn code(&mut self, message: &str) -> u32 {
        let known = self.0.iter().rposition(|own| own == message);
        1 + known.unwrap_or_else(|| {
            self.0.push(message.to_owned());
            self.0.len() - 1
        }) as u32
    }
}

impl<'a> Formulas<'a> {
    /// See [`tables::Shapes`] for the first slots.
    pub fn new(signature: &Signature, first: Slot, messages: &'a mut Messages) -> Self {
        let extents = signature.inputs.iter().chain(&signature.outputs).map(|port| port.ty.rank()).sum::<usize>();
        let mut formulas = Self {
            messages,
            slots: first..first + 1 + extents as Slot,
            moments: vec![None; 1 + extents],
            symbols: HashMap::new(),
            sizes: HashMap::new(),
            computed: HashMap::new(),
            instructions: BTreeMap::new(),
            before_call: Vec::new(),
            after_call: Vec::new(),
        };
        let mut slots = first + 1..;
        for (port, axis) in axes(&signature.inputs) {
            formulas.check_input(signature, port, axis, slots.next().expect("a slot"));
        }
        axes(&signature.outputs).zip(slots).for_each(|((port, axis), slot)| formulas.give_output(port, axis, slot));
        formulas
    }

    /// Where a size is, once it is known.
    pub fn slot(&mut self, size: Size) -> Slot {
        if let Some(&slot) = self.sizes.get(&size) {
            return slot;
        }
        let terms: Vec<Slot> = size.terms().iter().map(|term| self.term(term)).collect();
        let constant = (size.constant() != 0 || terms.is_empty()).then(|| self.constant(size.constant()));
        let sum = terms.into_iter().chain(constant).reduce(|a, b| self.compute(Operation::Add, a, b));
        *self.sizes.entry(size).or_insert(sum.expect("a term"))
    }

    /// Instructions that fail unless some conditions hold, to run once their sizes are known.
    pub fn checks(&mut self, conditions: &[Condition]) -> Vec<Instruction> {
        let check = |condition: &Condition| {
            let slack = self.slot(condition.slack);
            self.check(slack, &condition.message)
        };
        conditions.iter().map(check).collect()
    }

    /// Makes `set_shapes` check conditions that the shapes of the inputs decide.
    pub fn check_shapes(&mut self, conditions: &[Condition]) {
        let checks = self.checks(conditions);
        self.instructions.entry(None).or_default().extend(checks);
    }

    /// What must be computed at a moment. All sizes must have been given their slots.
    pub fn at(&self, moment: Moment) -> &[Instruction] {
        self.instructions.get(&moment).map_or(&[], Vec::as_slice)
    }

    pub fn end(&self) -> Slot {
        self.slots.end
    }

    pub fn encode(&self, data: &mut DataSection) -> CValue {
        record!(tables::Shapes {
            first_slot: self.slots.start as usize,
            end_slot: self.slots.end as usize,
            formula: encode(self.at(None), data),
            before_call: encode(&self.before_call, data),
        })
    }

    fn check_input(&mut self, signature: &Signature, port: &Port, axis: usize, given: Slot) {
        let (size, name) = (port.sizes[axis], port.name.escape_debug());
        let symbol = size.as_symbol();
        let first = signature.symbols().find(|(own, ..)| Some(*own) == symbol);
        let (limits, rule) = match symbol.and_then(|symbol| self.symbols.get(&symbol.number)).zip(first) {
            Some((&same, (_, input, axis))) => {
                let other = signature.inputs[input].name.escape_debug();
                ([same; 2], format!("must equal axis {axis} of `{other}`, since both are {size}"))
            }
            None => {
                self.symbols.extend(symbol.map(|symbol| (symbol.number, given)));
                let (least, most) = (size.least(), size.most());
                let range = if symbol.is_some() { format!("from {least} to {most}") } else { most.to_string() };
                ([least, most].map(|limit| self.constant(limit)), format!("must be {range}"))
            }
        };
        let message = format!("axis {axis} of the input `{name}` {rule}");
        // Where one of these wraps, the other fails.
        for (high, low) in [(given, limits[0]), (limits[1], given)] {
            let minus_one = self.constant(-1);
            let negated = self.compute(Operation::Multiply, low, minus_one);
            let slack = self.compute(Operation::Add, high, negated);
            let check = self.check(slack, &message);
            self.instructions.entry(None).or_default().push(check);
        }
    }

    fn give_output(&mut self, port: &Port, axis: usize, target: Slot) {
        let copy = |from: Slot| Instruction { operation: Operation::Max, target, left: from, right: from };
        let mut known = self.slot(port.sizes[axis]);
        if self.moment(known).is_some() {
            self.after_call.push(copy(known));
            known = self.constant(port.ty.shape[axis]);
            self.before_call.push(copy(known));
        }
        self.instructions.entry(None).or_default().push(copy(known));
    }

    fn check(&mut self, slack: Slot, message: &str) -> Instruction {
        Instruction { operation: Operation::Check, target: self.messages.code(message), left: slack, right: slack }
    }

    fn term(&mut self, term: &Term) -> Slot {
        let factors: Vec<Slot> = term.factors.iter().map(|factor| self.atom(factor.atom())).collect();
        let coefficient = (term.coefficient != 1).then(|| self.constant(term.coefficient));
        factors.into_iter().chain(coefficient).reduce(|a, b| self.compute(Operation::Multiply, a, b)).expect("a factor")
    }

    fn atom(&mut self, atom: &Atom) -> Slot {
        let (operation, left, right) = match *atom {
            // A class of sizes has symbols of its own, which differ only in their bounds.
            Atom::Symbol(ref symbol) if let Some(&slot) = self.symbols.get(&symbol.number) => return slot,
            Atom::Symbol(ref symbol) => {
                let slot = self.new_slot(Some(symbol.number));
                return *self.symbols.entry(symbol.number).or_insert(slot);
            }
            Atom::Quotient(left, right) => (Operation::Divide, left, right),
            Atom::Min(left, right) => (Operation::Min, left, right),
            Atom::Max(left, right) => (Operation::Max, left, right),
        };
        let (left, right) = (self.slot(left), self.slot(right));
        self.compute(operation, left, right)
    }

    fn constant(&mut self, value: i64) -> Slot {
        self.add(None, Operation::Constant, value as u32, (value >> 32) as u32)
    }

    fn compute(&mut self, operation: Operation, left: Slot, right: Slot) -> Slot {
        self.add(self.moment(left).max(self.moment(right)), operation, left, right)
    }

    fn add(&mut self, moment: Moment, operation: Operation, left: u32, right: u32) -> Slot {
        if let Some(&slot) = self.computed.get(&(operation, left, right)) {
            return slot;
        }
        let target = self.new_slot(moment);
        self.instructions.entry(moment).or_default().push(Instruction { operation, target, left, right });
        *self.computed.entry((operation, left, right)).or_insert(target)
    }

    fn new_slot(&mut self, moment: Moment) -> Slot {
        self.moments.push(moment);
        self.slots.end += 1;
        self.slots.end - 1
    }

    fn moment(&self, slot: Slot) -> Moment {
        self.moments[(slot - self.slots.start) as usize]
    }
}

pub fn encode<'a>(formula: impl IntoIterator<Item = &'a Instruction>, data: &mut DataSection) -> CValue {
    data.list(formula, |_, &Instruction { operation, target, left, right }| {
        record!(Instruction { operation: operation as u32, target: target, left: left, right: right })
    })
}

fn axes(ports: &[Port]) -> impl Iterator<Item = (&Port, usize)> {
    ports.iter().flat_map(|port| (0..port.ty.rank()).map(move |axis| (port, axis)))
}
