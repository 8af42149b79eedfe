//! Programs as text: the sizes of the regions, each function's steps, and then the kernels.
//!
//! ```text
//! parallel contraction {
//!   for t in 0..8
//!     contraction_32x64x16_0(input0 + 2048t, weights, workspace + 4096 + 8192t)
//! }
//! ```

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use tosa_aot_ir::linalg::Condition;
use tosa_aot_ir::scalar::snake_case;

use super::{Argument, Buffer, Call, Place, Program, Region, Step};
use crate::loops::Addend;

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "bytes: {} weights, {} variables, {} workspace, {} scratch",
            self.weights.bytes, self.variables.bytes, self.workspace_bytes, self.scratch_bytes
        )?;
        for (message, code) in self.messages.iter().zip(1..) {
            writeln!(f, "failure {code}: {message:?}")?;
        }
        for function in self.plans() {
            let threads = function.least_threads;
            let threads = if threads > 1 { format!(" from {threads} threads") } else { String::new() };
            writeln!(f, "\nfunction {:?}{threads} {{", function.signature.name)?;
            self.write_steps(f, &function.steps, 2)?;
            writeln!(f, "}}")?;
        }
        self.kernels.values().try_for_each(|kernel| write!(f, "\n{kernel}"))
    }
}

impl Program {
    fn write_steps(&self, f: &mut Formatter<'_>, steps: &[Step], depth: usize) -> fmt::Result {
        let indent = " ".repeat(depth);
        for step in steps {
            match step {
                Step::Compute(compute) => {
                    writeln!(
                        f,
                        "{indent}{} {} {{",
                        if compute.is_parallel() { "parallel" } else { "serial" },
                        compute.name()
                    )?;
                    if !compute.grid.is_empty() {
                        let sides = compute.grid.iter().map(|side| format!("{{{}}} of {}", side.used, side.pieces));
                        writeln!(f, "{indent}  tasks {}", sides.format(" by "))?;
                    }
                    for run in &compute.runs {
                        writeln!(f, "{indent}  for t in 0..{}", run.count)?;
                        for call in &run.cold_calls {
                            writeln!(f, "{indent}    if cold: {}", self.call_text(call))?;
                        }
                        for call in &run.calls {
                            writeln!(f, "{indent}    {}", self.call_text(call))?;
                        }
                    }
                }
                Step::Sizes { measured, conditions } => {
                    writeln!(f, "{indent}sizes {{")?;
                    measured.iter().try_for_each(|(symbol, place)| writeln!(f, "{indent}  {{{symbol}}} = {place}"))?;
                    for Condition { slack, message } in conditions {
                        writeln!(f, "{indent}  fail {message:?} if {{{slack}}} < 0")?;
                    }
                }
                Step::If { condition, then_steps, else_steps } => {
                    writeln!(f, "{indent}if {condition} {{")?;
                    self.write_steps(f, then_steps, depth + 2)?;
                    writeln!(f, "{indent}}} else {{")?;
                    self.write_steps(f, else_steps, depth + 2)?;
                }
                Step::While { head, condition, body, fused } => {
                    let fused = fused.as_ref().map(|call| format!("as {} ", self.call_text(call)));
                    writeln!(f, "{indent}loop {}{{", fused.unwrap_or_default())?;
                    self.write_steps(f, head, depth + 2)?;
                    writeln!(f, "{indent}  break unless {condition}")?;
                    self.write_steps(f, body, depth + 2)?;
                }
            }
            writeln!(f, "{indent}}}")?;
        }
        Ok(())
    }

    pub(super) fn call_text(&self, call: &Call) -> String {
        let operands = call.buffers.iter().map(Buffer::to_string).chain(call.arguments.iter().map(Argument::to_string));
        format!("{}({})", self.kernels[call.kernel].name, operands.format(", "))
    }
}

impl Display for Argument {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{{{}}}{}", self.size, Addend(self.offset))?;
        if self.advance == 0 { Ok(()) } else { write!(f, "{}t", Addend(self.advance)) }
    }
}

impl Display for Buffer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.place)?;
        if self.advance == 0 { Ok(()) } else { write!(f, "{}t", Addend(self.advance)) }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.region {
            Region::Input(index) => write!(f, "input{index}")?,
            Region::Output(index) => write!(f, "output{index}")?,
            region => f.write_str(&snake_case(region))?,
        }
        write!(f, "{}", Addend(self.offset))
    }
}
