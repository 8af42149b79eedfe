//! Chooses, for each instruction, between the machine's own and an expansion.

use rustc_hash::FxHashMap;
use tosa_aot_ir::loops::{Active, Address, Binary, Cast, Instruction, Kernel, Lane, Statement, Type, Unary, Value};

use crate::Native;
use crate::builder::Builder;

pub fn expand(kernel: &Kernel, native: &Native) -> Kernel {
    let mut expander = Expander { builder: Builder::new(kernel.types.clone()), native, masks: FxHashMap::default() };
    let body = expander.block(&kernel.body);
    Kernel { name: kernel.name.clone(), types: expander.builder.types, body, ..*kernel }
}

struct Expander<'a> {
    builder: Builder,
    native: &'a Native,
    /// The definitions of the `Bool`s.
    masks: FxHashMap<Value, &'a Instruction>,
}

impl<'a> Expander<'a> {
    fn block(&mut self, statements: &'a [Statement]) -> Vec<Statement> {
        self.builder.open();
        for statement in statements {
            let statement = match *statement {
                Statement::Define(value, ref instruction) => {
                    let ty = self.builder.types[value];
                    if ty.lane == Lane::Bool {
                        self.masks.insert(value, instruction);
                    }
                    // A cast to the same type costs nothing, and gives the expansion the old name.
                    let expansion = self.instruction(instruction, ty).map(|new| Instruction::Cast(Cast::Bits, new));
                    Statement::Define(value, expansion.unwrap_or_else(|| instruction.clone()))
                }
                Statement::Store { address, value, lanes } => {
                    self.store(address, value, lanes);
                    continue;
                }
                Statement::For { index, count, ref carried, ref body } => {
                    Statement::For { index, count, carried: carried.clone(), body: self.block(body) }
                }
                Statement::If { condition, ref merged, ref body } => {
                    Statement::If { condition, merged: merged.clone(), body: self.block(body) }
                }
                Statement::Prefetch { .. } | Statement::Fail { .. } => statement.clone(),
            };
            self.builder.push(statement);
        }
        self.builder.close()
    }

    /// The result of the instruction's expansion, if it needs one.
    fn instruction(&mut self, instruction: &Instruction, ty: Type) -> Option<Value> {
        let (builder, native) = (&mut self.builder, self.native);
        Some(match *instruction {
            Instruction::Unary(op @ (Unary::Floor | Unary::Ceil | Unary::RoundToZero | Unary::RoundToEven), a)
                if !native.rounding =>
            {
                builder.round(op, a)
            }
            Instruction::MulAdd(a, b, c) if !native.fused_mul_add => {
                let product = builder.binary(Binary::Mul, a, b);
                builder.binary(Binary::Add, product, c)
            }
            Instruction::Dot(kind, sum, a, b) if ty.lanes == 1 || !native.dots.contains(&kind) => {
                builder.dot(kind, sum, a, b, &native.dots)
            }
            Instruction::Load { address, lanes } if lanes != Active::All => self.load(address, lanes, ty),
            Instruction::Gather { address, indices, lanes } if ty.lanes < 4 || !native.gathered.contains(&ty.lane) => {
                let lanes = self.fold(lanes, ty);
                self.builder.gather_by_lane(address, indices, lanes, ty)
            }
            _ => return None,
        })
    }

    fn load(&mut self, address: Address, lanes: Active, ty: Type) -> Value {
        let lanes = self.fold(lanes, ty);
        let masked = ty.lanes > 1 && self.native.masked.contains(&ty.lane);
        match lanes {
            Active::First(count) if !masked || count.count_ones() <= 1 => self.builder.load_first(address, count, ty),
            Active::Where(mask) if !masked => match self.uniform(mask) {
                Some(condition) => self.builder.or_zero(condition, |builder| builder.load(address, 0, ty)),
                None => self.builder.load_by_lane(address, mask, ty),
            },
            _ => self.builder.define(ty, Instruction::Load { address, lanes }),
        }
    }

    fn store(&mut self, address: Address, value: Value, lanes: Active) {
        let ty = self.builder.types[value];
        let lanes = self.fold(lanes, ty);
        let masked = ty.lanes > 1 && self.native.masked.contains(&ty.lane);
        match lanes {
            Active::First(count) if !(masked && self.native.fast_masked_stores) || count.count_ones() <= 1 => {
                self.builder.store_first(address, value, count)
            }
            Active::Where(mask) => match self.uniform(mask) {
                Some(condition) => self.builder.when(condition, |builder| builder.store(address, 0, value)),
                None if masked => self.builder.push(Statement::Store { address, value, lanes }),
                None => self.builder.store_by_lane(address, value, mask),
            },
            _ => self.builder.push(Statement::Store { address, value, lanes }),
        }
    }

    /// The plainest way to name the same lanes.
    fn fold(&self, lanes: Active, ty: Type) -> Active {
        let count = match lanes {
            Active::All => ty.lanes,
            Active::First(count) => count,
            Active::Where(mask) => match self.masks.get(&mask) {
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
    fn uniform(&self, mask: Value) -> Option<Value> {
        match self.masks.get(&mask) {
            Some(&&Instruction::Splat(condition)) => Some(condition),
            _ => (self.builder.types[mask].lanes == 1).then_some(mask),
        }
    }
}
