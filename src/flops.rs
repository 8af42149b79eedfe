//! The arithmetic that a step really does, for its rate in a profile.

use tosa_aot_ir_cpu::loops::{Binary, DotKind, Instruction, Kernel, Statement};
use tosa_aot_ir_cpu::program::{Compute, Program};

/// The most multiplications that one call of each kernel makes.
pub struct Multiplications(Vec<u64>);

impl Multiplications {
    pub fn count(program: &Program) -> Self {
        Self(program.kernels.values().map(|kernel| multiplications(kernel, &kernel.body)).collect())
    }

    /// Twice the multiply-adds of the step's convolutions and matrix products. Its tasks leave out what nothing reads,
    /// and its kernels compute equal products once, so either may do less than the operators ask for.
    pub fn flops(&self, step: &Compute) -> u64 {
        let calls = step.runs.iter().flat_map(|run| run.calls.iter().map(|call| (run.count, call.kernel)));
        let made = calls.map(|(count, kernel)| self.0[kernel.as_u32() as usize].saturating_mul(count.into()));
        step.flops.min(step.executed_flops).min(made.fold(0, u64::saturating_add).saturating_mul(2))
    }
}

fn multiplications(kernel: &Kernel, statements: &[Statement]) -> u64 {
    let of = |statement: &Statement| match statement {
        Statement::Define(value, instruction) => {
            let in_each_lane = match instruction {
                Instruction::MulAdd(..) | Instruction::Binary(Binary::Mul, ..) => 1,
                Instruction::Dot(DotKind::I16I16 | DotKind::Bf16, ..) => 2,
                Instruction::Dot(..) => 4,
                _ => 0,
            };
            in_each_lane * u64::from(kernel.types[*value].lanes)
        }
        Statement::For { count, body, .. } => multiplications(kernel, body).saturating_mul(*count as u64),
        Statement::If { body, .. } => multiplications(kernel, body),
        _ => 0,
    };
    statements.iter().map(of).fold(0, u64::saturating_add)
}
