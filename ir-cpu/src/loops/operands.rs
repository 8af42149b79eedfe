//! The values and the addresses that instructions and statements name.

use super::{Active, Address, Carried, Instruction, Merged, Statement, Value};

impl Instruction {
    /// Calls `visit` on each operand, in written order.
    pub fn visit_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Instruction::Constant(_) | Instruction::Lanes(_) | Instruction::Argument(_) => {}
            Instruction::Build(parts) => parts.iter_mut().for_each(visit),
            Instruction::Splat(a)
            | Instruction::Extract(a, _)
            | Instruction::Unary(_, a)
            | Instruction::Cast(_, a)
            | Instruction::LaneBits(a) => visit(a),
            Instruction::Shuffle(a, b, _)
            | Instruction::Binary(_, a, b)
            | Instruction::Pack { low: a, high: b, .. }
            | Instruction::Compare { left: a, right: b, .. } => [a, b].into_iter().for_each(visit),
            Instruction::Select(a, b, c)
            | Instruction::MulAdd(a, b, c)
            | Instruction::Dot(_, a, b, c)
            | Instruction::MatrixMulAdd(_, a, b, c) => [a, b, c].into_iter().for_each(visit),
            Instruction::Load { address, lanes } => visit_access(address, lanes, visit),
            Instruction::Gather { address, indices, lanes } => {
                visit(indices);
                visit_access(address, lanes, visit);
            }
            Instruction::Lookup { table, indices } => table.index.iter_mut().chain([indices]).for_each(visit),
        }
    }

    pub fn operands(&self) -> Vec<Value> {
        let mut operands = Vec::new();
        self.clone().visit_operands(|operand| operands.push(*operand));
        operands
    }

    pub fn reads_memory(&self) -> bool {
        matches!(self, Instruction::Load { .. } | Instruction::Gather { .. } | Instruction::Lookup { .. })
    }
}

impl Statement {
    /// Calls `visit` on each value that it, or a statement within it, defines or reads.
    pub fn visit_values(&mut self, visit: &mut impl FnMut(&mut Value)) {
        match self {
            Statement::Define(value, instruction) => {
                visit(value);
                instruction.visit_operands(visit);
            }
            Statement::Store { address, value, lanes } => {
                visit(value);
                visit_access(address, lanes, visit);
            }
            Statement::Prefetch { address, .. } => address.index.iter_mut().for_each(visit),
            Statement::For { index, varying, carried, body, .. } => {
                let carried = carried
                    .iter_mut()
                    .flat_map(|Carried { initial, current, next, result }| [initial, current, next, result]);
                carried.chain(varying).chain([index]).for_each(&mut *visit);
                body.iter_mut().for_each(|statement| statement.visit_values(visit));
            }
            Statement::If { condition, merged, body } => {
                let merged = merged.iter_mut().flat_map(|Merged { taken, skipped, result }| [taken, skipped, result]);
                merged.chain([condition]).for_each(&mut *visit);
                body.iter_mut().for_each(|statement| statement.visit_values(visit));
            }
            Statement::Fail { condition, .. } => visit(condition),
        }
    }

    /// Likewise on each address, and tells whether it is stored to.
    pub fn visit_addresses(&mut self, visit: &mut impl FnMut(&mut Address, bool)) {
        match self {
            Statement::Define(_, Instruction::Load { address, .. } | Instruction::Gather { address, .. })
            | Statement::Define(_, Instruction::Lookup { table: address, .. })
            | Statement::Prefetch { address, .. } => visit(address, false),
            Statement::Store { address, .. } => visit(address, true),
            Statement::For { body, .. } | Statement::If { body, .. } => {
                body.iter_mut().for_each(|statement| statement.visit_addresses(visit));
            }
            Statement::Define(..) | Statement::Fail { .. } => {}
        }
    }
}

fn visit_access(address: &mut Address, lanes: &mut Active, mut visit: impl FnMut(&mut Value)) {
    address.index.iter_mut().for_each(&mut visit);
    if let Active::Where(mask) = lanes {
        visit(mask);
    }
}
