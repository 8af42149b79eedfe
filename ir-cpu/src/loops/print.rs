//! Kernels as text.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::{Active, Address, Instruction, Kernel, Lane, Statement, Type, Value};
use tosa_aot_ir::scalar::snake_case;

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let buffers = (0..self.buffers).map(|buffer| format!("b{buffer}"));
        let buffers = buffers.chain((0..self.arguments).map(|argument| format!("n{argument}"))).format(", ");
        writeln!(f, "kernel {}({buffers}) at {}:{} {{", self.name, self.location.line, self.location.column)?;
        self.write_statements(f, &self.body, 2)?;
        writeln!(f, "}}")
    }
}

impl Kernel {
    fn write_statements(&self, f: &mut Formatter<'_>, statements: &[Statement], depth: usize) -> fmt::Result {
        let indent = " ".repeat(depth);
        for statement in statements {
            writeln!(f, "{indent}{}", self.heading(statement))?;
            let (body, yielded, results): (_, Vec<Value>, Vec<String>) = match statement {
                Statement::For { carried, body, .. } => {
                    let results = carried.iter().map(|value| value.result.to_string());
                    (body, carried.iter().map(|value| value.next).collect(), results.collect())
                }
                Statement::If { merged, body, .. } => {
                    let results = merged.iter().map(|value| format!("{} else {}", value.result, value.skipped));
                    (body, merged.iter().map(|value| value.taken).collect(), results.collect())
                }
                _ => continue,
            };
            self.write_statements(f, body, depth + 2)?;
            if yielded.is_empty() {
                writeln!(f, "{indent}}}")?;
            } else {
                writeln!(f, "{indent}  yield {}\n{indent}}} -> {}", yielded.iter().format(", "), results.join(", "))?;
            }
        }
        Ok(())
    }

    /// A statement's first line.
    pub(super) fn heading(&self, statement: &Statement) -> String {
        match statement {
            Statement::Define(value, instruction) => match self.types.get(*value) {
                Some(ty) => format!("{value}: {ty} = {}", spell(instruction, ty.lane)),
                None => format!("{value} = {instruction:?}"),
            },
            Statement::Store { address, value, lanes } => format!("store {value}, {address}{lanes}"),
            Statement::Prefetch { address, first_level } => {
                format!("prefetch_l{} {address}", if *first_level { 1 } else { 2 })
            }
            Statement::For { index, count, varying, carried, .. } => {
                let count = varying.map_or(count.to_string(), |varying| format!("{varying}/{count}"));
                let carried = carried.iter().map(|value| format!(", {} = {}", value.current, value.initial));
                format!("for {index} in 0..{count}{} {{", carried.format(""))
            }
            Statement::If { condition, .. } => format!("if {condition} {{"),
            Statement::Fail { condition, code } => format!("fail {code} if {condition}"),
        }
    }
}

fn spell(instruction: &Instruction, lane: Lane) -> String {
    let name = match instruction {
        Instruction::Constant(bits) => return literal(*bits, lane),
        Instruction::Lanes(lanes) => return format!("[{}]", lanes.iter().map(|&bits| literal(bits, lane)).join(", ")),
        Instruction::Argument(number) => return format!("n{number}"),
        Instruction::Extract(vector, lane) => return format!("{vector}[{lane}]"),
        Instruction::Shuffle(a, b, picks) => return format!("shuffle {a}, {b}, {picks:?}"),
        Instruction::Load { address, lanes } => return format!("load {address}{lanes}"),
        Instruction::Gather { address, indices, lanes } => return format!("gather {address}, {indices}{lanes}"),
        Instruction::Lookup { table, indices } => return format!("lookup {table}, {indices}"),
        Instruction::Pack { unsigned: true, .. } => "pack_unsigned".into(),
        Instruction::Pack { .. } => "pack".into(),
        Instruction::Splat(_) => "splat".into(),
        Instruction::Build(_) => "build".into(),
        Instruction::Unary(op, _) => snake_case(op),
        Instruction::Binary(op, ..) => snake_case(op),
        Instruction::Compare { comparison, signed: true, .. } => format!("{}_signed", snake_case(comparison)),
        Instruction::Compare { comparison, .. } => snake_case(comparison),
        Instruction::Select(..) => "select".into(),
        Instruction::MulAdd(..) => "mul_add".into(),
        Instruction::Cast(cast, _) => snake_case(cast),
        Instruction::LaneBits(_) => "lane_bits".into(),
        Instruction::MatrixMulAdd(kind, ..) => format!("matrix_mul_add_{}", snake_case(kind)),
        Instruction::Dot(kind, ..) => format!("dot_{}", snake_case(kind)),
    };
    format!("{name} {}", instruction.operands().iter().format(", "))
}

fn literal(bits: u64, lane: Lane) -> String {
    let unused = 64 - lane.bits();
    match lane {
        Lane::Bool => (bits & 1 != 0).to_string(),
        Lane::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Lane::F64 => format!("{:?}", f64::from_bits(bits)),
        _ => ((bits as i64) << unused >> unused).to_string(),
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&snake_case(self.lane))?;
        if self.lanes == 1 { Ok(()) } else { write!(f, "x{}", self.lanes) }
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let index = self.index.map_or(String::new(), |index| format!(" + {index}"));
        write!(f, "[b{}{index}{}]", self.buffer, Addend(self.offset))
    }
}

/// A suffix, empty for all lanes.
impl Display for Active {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Active::All => Ok(()),
            Active::First(count) => write!(f, " first {count}"),
            Active::Where(mask) => write!(f, " where {mask}"),
        }
    }
}

/// ` + 4`, ` - 4`, or nothing for 0.
pub(crate) struct Addend(pub i64);

impl Display for Addend {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            0 => Ok(()),
            amount => write!(f, " {} {}", if amount < 0 { '-' } else { '+' }, amount.unsigned_abs()),
        }
    }
}
