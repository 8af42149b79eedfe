//! The values that an instruction reads.

use super::{Active, Address, Instruction, Value};

impl Instruction {
    /// Calls `visit` on each operand, in written order.
    pub fn visit_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Instruction::Constant(_) | Instruction::Lanes(_) | Instruction::Argument(_) => {}
            Instruction::Build(parts) => parts.iter_mut().for_each(visit),
            Instruction::Splat(a) | Instruction::Extract(a, _) | Instruction::Unary(_, a) | Instruction::Cast(_, a) => {
                visit(a)
            }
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

fn visit_access(address: &mut Address, lanes: &mut Active, mut visit: impl FnMut(&mut Value)) {
    address.index.iter_mut().for_each(&mut visit);
    if let Active::Where(mask) = lanes {
        visit(mask);
    }
}
