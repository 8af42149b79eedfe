//! Checks a kernel: each value is defined once and used in scope, types agree, and buffers exist.

use cranelift_entity::EntitySet;

use super::{
    Active, Address, Binary, Cast, Comparison, DotKind, Instruction, Kernel, Lane, Statement, Type, Unary, Value,
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in kernel {kernel}, `{statement}`: {problem}")]
pub struct VerifyError {
    kernel: String,
    statement: String,
    problem: String,
}

impl Kernel {
    pub fn verify(&self) -> Result<(), VerifyError> {
        Verifier { kernel: self, defined: EntitySet::new(), visible: EntitySet::new() }.block(&self.body).map(drop)
    }
}

struct Verifier<'a> {
    kernel: &'a Kernel,
    defined: EntitySet<Value>,
    visible: EntitySet<Value>,
}

type Check<T = ()> = Result<T, String>;

fn require(holds: bool, problem: &str) -> Check {
    if holds { Ok(()) } else { Err(problem.into()) }
}

impl Verifier<'_> {
    /// Returns the values that the statements leave in scope.
    fn block(&mut self, statements: &[Statement]) -> Result<Vec<Value>, VerifyError> {
        let kernel = self.kernel;
        let mut locals = Vec::new();
        for statement in statements {
            let locate =
                |problem| VerifyError { kernel: kernel.name.clone(), statement: kernel.heading(statement), problem };
            let mut inner = self.enter(statement).map_err(locate)?;
            if let Statement::For { body, .. } | Statement::If { body, .. } = statement {
                inner.extend(self.block(body)?);
            }
            locals.extend(self.leave(statement).map_err(locate)?);
            for value in inner {
                self.visible.remove(value);
            }
        }
        Ok(locals)
    }

    /// Checks what a statement reads before its body, and returns the values that it defines for the body.
    fn enter(&mut self, statement: &Statement) -> Check<Vec<Value>> {
        let mut parameters = Vec::new();
        match *statement {
            Statement::Define(value, ref instruction) => self.instruction(instruction, self.declared(value)?)?,
            Statement::Store { address, value, lanes } => self.access(address, lanes, self.read(value)?)?,
            Statement::Prefetch { address, .. } => self.address(address)?,
            Statement::For { index, count, varying, ref carried, .. } => {
                varying.into_iter().try_for_each(|count| self.expect(count, Type::INDEX))?;
                require(count >= 1, "a loop runs at least once")?;
                require(self.declared(index)? == Type::INDEX, "an index is a scalar i64")?;
                carried.iter().try_for_each(|value| self.expect(value.initial, self.declared(value.current)?))?;
                parameters.extend(carried.iter().map(|value| value.current).chain([index]));
            }
            Statement::If { condition, ref merged, .. } => {
                self.expect(condition, Type::new(Lane::Bool, 1))?;
                merged.iter().try_for_each(|value| self.expect(value.skipped, self.declared(value.result)?))?;
            }
            Statement::Fail { condition, .. } => {
                require(self.read(condition)?.lane == Lane::Bool, "a condition is a bool")?;
            }
        }
        self.define(parameters)
    }

    /// Checks what a statement's body yields, and returns the statement's results.
    fn leave(&mut self, statement: &Statement) -> Check<Vec<Value>> {
        let results = match statement {
            Statement::Define(value, _) => vec![*value],
            Statement::For { carried, .. } => {
                for value in carried {
                    self.expect(value.next, self.declared(value.current)?)?;
                    self.expect(value.next, self.declared(value.result)?)?;
                }
                carried.iter().map(|value| value.result).collect()
            }
            Statement::If { merged, .. } => {
                merged.iter().try_for_each(|value| self.expect(value.taken, self.declared(value.result)?))?;
                merged.iter().map(|value| value.result).collect()
            }
            _ => Vec::new(),
        };
        self.define(results)
    }

    fn instruction(&self, instruction: &Instruction, ty: Type) -> Check {
        let all = |values: &[Value], ty| values.iter().try_for_each(|&value| self.expect(value, ty));
        let one_per_lane = |count| require(count == usize::from(ty.lanes), "the count differs from the type's lanes");
        let applies = |holds| require(holds, "the operation does not apply to this type");
        match *instruction {
            Instruction::Constant(_) => Ok(()),
            Instruction::Argument(number) => {
                require(number < self.kernel.arguments, "no such argument").and(applies(ty == Type::INDEX))
            }
            Instruction::Lanes(ref lanes) => one_per_lane(lanes.len()),
            Instruction::Splat(scalar) => self.expect(scalar, ty.with_lanes(1)),
            Instruction::Build(ref scalars) => one_per_lane(scalars.len()).and(all(scalars, ty.with_lanes(1))),
            Instruction::Extract(vector, lane) => {
                let source = self.read(vector)?;
                require(lane < source.lanes, "no such lane").and(applies(ty == source.with_lanes(1)))
            }
            Instruction::Shuffle(a, b, ref picks) => {
                let lanes = self.read(a)?.lanes;
                require(picks.iter().all(|pick| pick / 2 < lanes), "no such lane")?;
                one_per_lane(picks.len()).and(all(&[a, b], ty.with_lanes(lanes)))
            }
            Instruction::Unary(op, a) => applies(op.applies_to(ty.lane)).and(self.expect(a, ty)),
            Instruction::Binary(op, a, b) => applies(op.applies_to(ty.lane)).and(all(&[a, b], ty)),
            Instruction::Compare { comparison, signed, left, right } => {
                let source = self.read(left)?;
                let needs_sign = signed && !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
                applies(ty == source.with_lane(Lane::Bool) && !(source.lane == Lane::Bool && needs_sign))?;
                self.expect(right, source)
            }
            Instruction::Select(condition, a, b) => {
                self.expect(condition, ty.with_lane(Lane::Bool)).and(all(&[a, b], ty))
            }
            Instruction::MulAdd(a, b, c) => applies(ty.lane.is_float()).and(all(&[a, b, c], ty)),
            Instruction::Cast(cast, a) => {
                let source = self.read(a)?;
                if cast.converts(source, ty) {
                    Ok(())
                } else {
                    Err(format!("the cast does not lead here from {source}"))
                }
            }
            Instruction::LaneBits(mask) => {
                let source = self.read(mask)?;
                applies(ty == Type::INDEX && source.lane == Lane::Bool && source.lanes <= 64)
            }
            Instruction::Dot(kind, sum, a, b) => {
                let lane = if kind == DotKind::Bf16 { Lane::F32 } else { Lane::I32 };
                applies(ty.lane == lane).and(self.expect(sum, ty)).and(all(&[a, b], ty.with_lane(Lane::I32)))
            }
            Instruction::Lookup { table, indices } => {
                applies(ty.lane == Lane::I8).and(self.address(table)).and(self.expect(indices, ty))
            }
            Instruction::Pack { .. } | Instruction::MatrixMulAdd(..) => Err("only backends make it".into()),
            Instruction::Load { address, lanes } => self.access(address, lanes, ty),
            Instruction::Gather { address, indices, lanes } => {
                let wide = self.read(indices)?.lane == Lane::I64;
                self.expect(indices, ty.with_lane(if wide { Lane::I64 } else { Lane::I32 }))?;
                self.access(address, lanes, ty)
            }
        }
    }

    fn access(&self, address: Address, lanes: Active, ty: Type) -> Check {
        require(ty.lane != Lane::Bool, "a bool is never in memory")?;
        self.address(address)?;
        match lanes {
            Active::All => Ok(()),
            Active::First(count) => require(count <= ty.lanes, "more lanes are active than exist"),
            Active::Where(mask) => self.expect(mask, ty.with_lane(Lane::Bool)),
        }
    }

    fn address(&self, address: Address) -> Check {
        require(address.buffer < self.kernel.buffers, "no such buffer")?;
        address.index.map_or(Ok(()), |index| self.expect(index, Type::INDEX))
    }

    fn define(&mut self, values: Vec<Value>) -> Check<Vec<Value>> {
        for &value in &values {
            if !self.defined.insert(value) {
                return Err(format!("{value} is defined twice"));
            }
            self.visible.insert(value);
        }
        Ok(values)
    }

    fn declared(&self, value: Value) -> Check<Type> {
        let ty = *self.kernel.types.get(value).ok_or_else(|| format!("{value} has no type"))?;
        require(ty.lanes.is_power_of_two(), "lanes come in powers of two").map(|()| ty)
    }

    fn read(&self, value: Value) -> Check<Type> {
        if self.visible.contains(value) { self.declared(value) } else { Err(format!("{value} is not in scope")) }
    }

    fn expect(&self, value: Value, expected: Type) -> Check {
        let actual = self.read(value)?;
        if actual == expected { Ok(()) } else { Err(format!("{value} is {actual}, not {expected}")) }
    }
}

impl Unary {
    pub fn applies_to(self, lane: Lane) -> bool {
        match self {
            Unary::Negate | Unary::Abs => lane != Lane::Bool,
            Unary::Not => !lane.is_float(),
            Unary::CountLeadingZeros | Unary::CountTrailingZeros | Unary::CountOnes => lane.is_integer(),
            Unary::InOrder => lane != Lane::Bool,
            Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::RoundToZero | Unary::RoundToEven => lane.is_float(),
        }
    }
}

impl Binary {
    pub fn applies_to(self, lane: Lane) -> bool {
        match self {
            Binary::Add | Binary::Sub | Binary::Mul | Binary::Div | Binary::Min | Binary::Max => lane != Lane::Bool,
            Binary::MinOrdered | Binary::MaxOrdered => lane.is_float(),
            Binary::And | Binary::Or | Binary::Xor => !lane.is_float(),
            _ => lane.is_integer(),
        }
    }
}

impl Cast {
    pub fn converts(self, from: Type, to: Type) -> bool {
        let (source, result) = (from.lane, to.lane);
        let lane_by_lane = match self {
            Cast::Bits => return from.bits() == to.bits() && source != Lane::Bool && result != Lane::Bool,
            Cast::ZeroExtend | Cast::SignExtend => {
                !source.is_float() && result.is_integer() && source.bits() < result.bits()
            }
            Cast::Wrap => source.is_integer() && result.is_integer() && source.bits() > result.bits(),
            Cast::SignedToFloat => matches!(source, Lane::I32 | Lane::I64) && result.is_float(),
            Cast::UnsignedToFloat => source == Lane::I64 && result.is_float(),
            Cast::FloatToSigned => source.is_float() && result == Lane::integer(source.bits()),
            Cast::HalfToFloat => (source, result) == (Lane::I16, Lane::F32),
            Cast::FloatToHalf => (source, result) == (Lane::F32, Lane::I16),
            Cast::Float => source.is_float() && result.is_float() && source != result,
        };
        lane_by_lane && from.lanes == to.lanes
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;

    use super::*;
    use crate::loops::Carried;
    use tosa_aot_ir::Location;

    /// Sums eight vectors, and stores three lanes of the sum.
    fn sum() -> Kernel {
        let [zero, index, current, loaded, next, result] = std::array::from_fn(Value::new);
        let vector = Type::new(Lane::F32, 4);
        let address = Address { buffer: 0, index: Some(index), offset: -4 };
        let body = vec![
            Statement::Define(loaded, Instruction::Load { address, lanes: Active::All }),
            Statement::Define(next, Instruction::Binary(Binary::Add, current, loaded)),
        ];
        let address = Address { buffer: 1, index: None, offset: 0 };
        Kernel {
            name: "sum".into(),
            location: Location { line: 3, column: 7, ..Location::default() },
            buffers: 2,
            arguments: 0,
            types: [vector, Type::INDEX, vector, vector, vector, vector].into_iter().collect(),
            body: vec![
                Statement::Define(zero, Instruction::Constant(0)),
                Statement::For {
                    index,
                    count: 8,
                    varying: None,
                    carried: vec![Carried { initial: zero, current, next, result }],
                    body,
                },
                Statement::Store { address, value: result, lanes: Active::First(3) },
            ],
        }
    }

    fn problem(damage: impl FnOnce(&mut Kernel)) -> String {
        let mut kernel = sum();
        damage(&mut kernel);
        kernel.verify().unwrap_err().to_string()
    }

    #[test]
    fn a_sound_kernel_passes_and_prints() {
        assert_eq!(sum().verify(), Ok(()));
        let lines = [
            "kernel sum(b0, b1) at 3:7 {",
            "  %0: f32x4 = 0.0",
            "  for %1 in 0..8, %2 = %0 {",
            "    %3: f32x4 = load [b0 + %1 - 4]",
            "    %4: f32x4 = add %2, %3",
            "    yield %4",
            "  } -> %5",
            "  store %5, [b1] first 3",
            "}",
        ];
        assert_eq!(sum().to_string().lines().collect::<Vec<_>>(), lines);
    }

    #[test]
    fn faults_are_named_with_their_statement() {
        assert_eq!(problem(|kernel| kernel.buffers = 1), "in kernel sum, `store %5, [b1] first 3`: no such buffer");
        assert!(problem(|kernel| kernel.types[Value::new(3)].lanes = 8).ends_with("%3 is f32x8, not f32x4"));
        assert!(problem(|kernel| kernel.body.push(kernel.body[0].clone())).ends_with("%0 is defined twice"));
        let escaped = Statement::Fail { condition: Value::new(4), code: 1 };
        assert!(problem(|kernel| kernel.body.push(escaped)).ends_with("%4 is not in scope"));
    }
}
