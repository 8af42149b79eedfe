//! The text of a program.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use tosa_aot_ir::linalg::describe_origins;

use crate::{Dispatch, Program, Region, Span, Step};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { weights, variables, workspace_bytes, port_bytes, .. } = self;
        write!(f, "bytes: {} weights, {} variables, ", weights.bytes, variables.bytes)?;
        writeln!(f, "{workspace_bytes} workspace, {port_bytes} ports")?;
        for function in &self.functions {
            writeln!(f, "\nfunction {:?}", function.signature.name)?;
            for (number, step) in function.steps.iter().enumerate() {
                write!(f, "  {number}: ")?;
                match step {
                    Step::Run(run) => {
                        writeln!(f, "run")?;
                        run.dispatches.iter().try_for_each(|dispatch| self.write_dispatch(f, dispatch))?;
                        run.fetch.iter().try_for_each(|span| writeln!(f, "    fetch {span}"))?;
                    }
                    Step::Jump { target, conditional: true } => writeln!(f, "if it is 0, go to {target}")?,
                    Step::Jump { target, .. } => writeln!(f, "go to {target}")?,
                    Step::Sizes { measured, conditions } => {
                        measured.iter().try_for_each(|size| write!(f, "measure {{{size}}}, "))?;
                        writeln!(f, "check {} conditions", conditions.len())?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Program {
    fn write_dispatch(&self, f: &mut Formatter<'_>, dispatch: &Dispatch) -> fmt::Result {
        if dispatch.barrier {
            writeln!(f, "    barrier")?;
        }
        let sizes = dispatch.sizes.iter().map(|size| format!("{{{size}}}"));
        let arguments = dispatch.buffers.iter().map(Span::to_string).chain(sizes).join(", ");
        writeln!(f, "    dispatch {arguments}{}", describe_origins(&dispatch.origins))?;
        self.variants.iter().zip(&dispatch.launches).try_for_each(|(variant, launch)| {
            let kernel = &variant.kernels[launch.kernel];
            writeln!(f, "      {}: {} in {} groups; {}", variant.class.name(), kernel.name, launch.groups, kernel.plan)
        })
    }
}

impl Display for Span {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let region = match self.region {
            Region::Ports => "ports",
            Region::Weights => "weights",
            Region::Variables => "variables",
            Region::Workspace => "workspace",
        };
        write!(f, "{region}[{:?}]", self.bytes)
    }
}
