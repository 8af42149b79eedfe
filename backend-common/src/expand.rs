//! Chooses, for each instruction, between the machine's own and an expansion.

use tosa_aot_ir_cpu::loops::{
    Active, Address, Binary, Builder, Cast, Instruction, Kernel, Lane, Motion, Statement, Type, Unary, Value,
};

use crate::narrow_stores::PendingStore;
use crate::{Capabilities, Definitions, arithmetic, memory};

pub fn expand(kernel: &Kernel, capabilities: &Capabilities) -> Kernel {
    let builder = Builder::rewriting(kernel.types.clone());
    let mut expander = Expander { builder, capabilities, definitions: Definitions::new(), pending_stores: Vec::new() };
    expander.statements(&kernel.body);
    let (types, body) = expander.builder.finish();
    Kernel { name: kernel.name.clone(), types, body, ..*kernel }
}

pub struct Expander<'a> {
    pub builder: Builder,
    pub capabilities: &'a Capabilities,
    /// As they were before any expansion.
    pub definitions: Definitions<'a>,
    pub pending_stores: Vec<PendingStore>,
}

impl<'a> Expander<'a> {
    fn block(&mut self, statements: &'a [Statement]) -> Vec<Statement> {
        self.builder.open_scope();
        self.statements(statements);
        self.builder.close_scope()
    }

    pub fn statements(&mut self, statements: &'a [Statement]) {
        for statement in statements {
            if !may_overtake_stores(statement) {
                self.flush_stores();
            }
            let statement = match *statement {
                Statement::Define(value, ref instruction) => {
                    let ty = self.builder.type_of(value);
                    self.definitions[value] = Some(instruction);
                    // A cast to the same type costs nothing, and gives the expansion the old name.
                    let expansion = self.instruction(instruction, ty).map(|new| Instruction::Cast(Cast::Bits, new));
                    Statement::Define(value, expansion.unwrap_or_else(|| instruction.clone()))
                }
                Statement::Store { address, value, lanes } => {
                    self.store_or_defer(address, value, lanes);
                    continue;
                }
                Statement::For { index, count, varying, ref carried, ref body } => {
                    if varying.is_none() && self.try_matrix_multiply_loop(index, count, carried, body) {
                        continue;
                    }
                    Statement::For { index, count, varying, carried: carried.clone(), body: self.block(body) }
                }
                Statement::If { condition, ref merged, ref body } => {
                    Statement::If { condition, merged: merged.clone(), body: self.block(body) }
                }
                Statement::Prefetch { .. } if !self.capabilities.prefetches => continue,
                Statement::Prefetch { .. } | Statement::Fail { .. } => statement.clone(),
            };
            self.builder.push(statement);
        }
        self.flush_stores();
    }

    /// The result of the instruction's expansion, if it needs one.
    fn instruction(&mut self, instruction: &Instruction, ty: Type) -> Option<Value> {
        let (builder, capabilities) = (&mut self.builder, self.capabilities);
        Some(match *instruction {
            Instruction::Unary(op @ (Unary::Floor | Unary::Ceil | Unary::RoundToZero | Unary::RoundToEven), a)
                if !capabilities.rounding =>
            {
                arithmetic::round(builder, op, a)
            }
            Instruction::MulAdd(a, b, c) if !capabilities.fused_mul_add => {
                let product = builder.binary(Binary::Mul, a, b);
                builder.binary(Binary::Add, product, c)
            }
            Instruction::Binary(op @ (Binary::MinOrdered | Binary::MaxOrdered), a, b)
                if !capabilities.ordered_extrema =>
            {
                self.ordered_extremum(op, a, b)
            }
            Instruction::Dot(kind, sum, a, b) if ty.lanes == 1 || !capabilities.dots.contains(&kind) => {
                arithmetic::dot(builder, kind, sum, a, b, &capabilities.dots)
            }
            Instruction::LaneBits(mask) if !capabilities.lane_bits => arithmetic::lane_bits(builder, mask),
            Instruction::Load { address, lanes } if lanes != Active::All => self.load(address, lanes, ty),
            Instruction::Gather { address, indices, lanes } => self.gather(address, indices, lanes, ty),
            Instruction::Lookup { table, indices }
                if capabilities.lookup_lanes.is_none_or(|fewest| ty.lanes < fewest) =>
            {
                let indices = builder.cast(Cast::ZeroExtend, indices, ty.with_lane(Lane::I32));
                self.gather(table, indices, Active::All, ty)
            }
            _ => return None,
        })
    }

    fn gather(&mut self, address: Address, indices: Value, lanes: Active, ty: Type) -> Value {
        let lanes = self.simplify_lanes(lanes, ty);
        if ty.lanes >= 4 && self.capabilities.gathered.contains(&ty.lane) {
            self.builder.load(Instruction::Gather { address, indices, lanes }, ty, Motion::Pinned)
        } else {
            memory::gather_by_lane(&mut self.builder, address, indices, lanes, ty)
        }
    }

    fn load(&mut self, address: Address, lanes: Active, ty: Type) -> Value {
        let lanes = self.simplify_lanes(lanes, ty);
        let masked = ty.lanes > 1 && self.capabilities.masked.contains(&ty.lane);
        match lanes {
            Active::First(count) if !masked || count.count_ones() <= 1 => {
                memory::load_first(&mut self.builder, address, count, ty)
            }
            Active::Where(mask) if !masked => match self.uniform_condition(mask) {
                Some(condition) => {
                    let zero = self.builder.constant(0, ty);
                    self.builder.load_if(condition, zero, |builder| memory::load(builder, address, 0, ty))
                }
                None => memory::load_by_lane(&mut self.builder, address, mask, ty),
            },
            _ => self.builder.load(Instruction::Load { address, lanes }, ty, Motion::Pinned),
        }
    }

    pub fn store(&mut self, address: Address, value: Value, lanes: Active) {
        let ty = self.builder.type_of(value);
        let lanes = self.simplify_lanes(lanes, ty);
        let masked = ty.lanes > 1 && self.capabilities.masked.contains(&ty.lane);
        let fast_masked = masked && self.capabilities.fast_masked_stores;
        match lanes {
            Active::First(count) if !fast_masked || count.count_ones() <= 1 => {
                memory::store_first(&mut self.builder, address, value, count)
            }
            Active::Where(mask) => match self.uniform_condition(mask) {
                Some(condition) => self.builder.store_if(Some(condition), address, value, Active::All),
                None if masked => self.builder.push(Statement::Store { address, value, lanes }),
                None => memory::store_by_lane(&mut self.builder, address, value, mask),
            },
            _ => self.builder.push(Statement::Store { address, value, lanes }),
        }
    }

    /// The plainest way to name the same lanes.
    fn simplify_lanes(&self, lanes: Active, ty: Type) -> Active {
        let count = match lanes {
            Active::All => ty.lanes,
            Active::First(count) => count,
            Active::Where(mask) => match self.definitions[mask] {
                Some(Instruction::Constant(bit)) => ty.lanes * (bit & 1) as u16,
                Some(Instruction::Lanes(bits)) if bits.is_sorted_by_key(|bit| bit & 1 == 0) => {
                    bits.partition_point(|bit| bit & 1 != 0) as u16
                }
                _ => return lanes,
            },
        };
        if count == ty.lanes { Active::All } else { Active::First(count) }
    }

    /// The scalar that every lane of a mask is known to equal.
    fn uniform_condition(&self, mask: Value) -> Option<Value> {
        match self.definitions[mask] {
            Some(&Instruction::Splat(condition)) => Some(condition),
            _ => (self.builder.type_of(mask).lanes == 1).then_some(mask),
        }
    }
}

/// Whether a statement may go before stores that are pending. A store flushes those itself, where it must.
fn may_overtake_stores(statement: &Statement) -> bool {
    match statement {
        Statement::Define(_, instruction) => {
            !matches!(instruction, Instruction::Load { .. } | Instruction::Gather { .. })
        }
        Statement::Store { .. } | Statement::Prefetch { .. } => true,
        Statement::For { .. } | Statement::If { .. } | Statement::Fail { .. } => false,
    }
}
