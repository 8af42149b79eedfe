//! Keeps the scalars of a loop in registers. Each is still stored, but no later load waits for that.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use tosa_aot_ir_cpu::loops::{Active, Address, Carried, Cast, Instruction, Statement, Type, Value};

/// What is known of memory at one point of a round.
#[derive(Default)]
pub struct Scalars {
    known: Vec<Scalar>,
    /// The bytes of each buffer that the round may have stored to so far.
    overwritten: Vec<(u32, Range<i64>)>,
    /// Those that it loads before it stores to them, and so takes from the round before.
    carried: Vec<Scalar>,
}

#[derive(Clone, Copy)]
struct Scalar {
    address: Address,
    ty: Type,
    value: Value,
}

fn bytes_at(address: Address, ty: Type) -> Range<i64> {
    address.offset..address.offset + i64::from(ty.bits() / 8)
}

fn overlaps(address: Address, ty: Type, buffer: u32, bytes: &Range<i64>) -> bool {
    address.buffer == buffer && address.offset < bytes.end && bytes.start < bytes_at(address, ty).end
}

impl Scalars {
    pub fn forget(&mut self, buffer: u32, bytes: Range<i64>) {
        self.known.retain(|scalar| !overlaps(scalar.address, scalar.ty, buffer, &bytes));
        self.overwritten.push((buffer, bytes));
    }

    /// The next statement of the round, with a known value in place of its load. Only memory that `is_state` counts.
    pub fn forward(
        &mut self,
        statement: Statement,
        is_state: impl Fn(Address) -> bool,
        types: &mut PrimaryMap<Value, Type>,
    ) -> Statement {
        match statement {
            Statement::Store { address: address @ Address { index: None, .. }, value, lanes } if is_state(address) => {
                let ty = types[value];
                self.forget(address.buffer, bytes_at(address, ty));
                self.known.extend((ty.lanes == 1 && lanes == Active::All).then_some(Scalar { address, ty, value }));
            }
            Statement::Define(value, Instruction::Load { address, lanes: Active::All })
                if address.index.is_none() && types[value].lanes == 1 && is_state(address) =>
            {
                let ty = types[value];
                let is_untouched =
                    !self.overwritten.iter().any(|(buffer, bytes)| overlaps(address, ty, *buffer, bytes));
                if self.find(address, ty).is_none() && is_untouched {
                    let scalar = Scalar { address, ty, value: types.push(ty) };
                    self.carried.push(scalar);
                    self.known.push(scalar);
                }
                // A cast to the same type costs nothing, and keeps the name of the load.
                if let Some(known) = self.find(address, ty) {
                    return Statement::Define(value, Instruction::Cast(Cast::Bits, known));
                }
            }
            _ => {}
        }
        statement
    }

    fn find(&self, address: Address, ty: Type) -> Option<Value> {
        self.known.iter().find(|scalar| (scalar.address, scalar.ty) == (address, ty)).map(|scalar| scalar.value)
    }

    /// Statements that repeat a whole round until it leaves.
    pub fn carry_through_loop(self, mut round: Vec<Statement>, types: &mut PrimaryMap<Value, Type>) -> Vec<Statement> {
        let (mut before, mut carried) = (Vec::new(), Vec::new());
        for &Scalar { address, ty, value: current } in &self.carried {
            let mut load_in = |statements: &mut Vec<Statement>| {
                let value = types.push(ty);
                statements.push(Statement::Define(value, Instruction::Load { address, lanes: Active::All }));
                value
            };
            let initial = load_in(&mut before);
            let next = self.find(address, ty).unwrap_or_else(|| load_in(&mut round));
            carried.push(Carried { initial, current, next, result: types.push(ty) });
        }
        let index = types.push(Type::INDEX);
        before.push(Statement::For { index, count: i64::MAX, varying: None, carried, body: round });
        before
    }
}
