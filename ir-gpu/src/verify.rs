//! Proves that no barrier is missing, which no test on a device would show, and that each buffer lies in its region.
//!
//! Barriers are placed by what linalg says of each operation. This goes by what the kernels' own instructions do, and
//! shares no code with that placement.

use tosa_aot_ir::ensure;
use tosa_aot_ir::memory::ALIGNMENT;

use crate::{Dispatch, Program, Region, Span, Step, Use};

impl Program {
    pub fn verify(&self) -> Result<(), String> {
        for function in &self.functions {
            let name = &function.signature.name;
            for (number, step) in function.steps.iter().enumerate() {
                let before = number.checked_sub(1).map(|before| &function.steps[before]);
                let has_fetched = matches!(before, Some(Step::Run(run)) if run.fetch.is_some());
                let checked = match step {
                    Step::Run(run) => {
                        let mut together = run.dispatches.chunk_by(|_, next| !next.barrier);
                        together.try_for_each(|dispatches| self.verify_together(dispatches))
                    }
                    Step::Jump { target, .. } if *target > function.steps.len() => Err("it jumps too far".into()),
                    Step::Jump { conditional: true, .. } | Step::Sizes { measured: Some(_), .. } if !has_fetched => {
                        Err("nothing was fetched for it".into())
                    }
                    Step::Jump { .. } | Step::Sizes { .. } => Ok(()),
                };
                checked.map_err(|fault| format!("in step {number} of {name:?}, {fault}"))?;
            }
        }
        Ok(())
    }

    /// For dispatches that may run at once.
    fn verify_together(&self, dispatches: &[Dispatch]) -> Result<(), String> {
        for (index, variant) in self.variants.iter().enumerate() {
            let mut touches = Vec::new();
            for (number, dispatch) in dispatches.iter().enumerate() {
                let kernel = &variant.kernels[dispatch.launches[index].kernel];
                ensure!(kernel.uses.len() == dispatch.buffers.len(), "{} has other buffers", kernel.name);
                for (span, &own) in dispatch.buffers.iter().zip(&kernel.uses).filter(|(_, own)| **own != Use::None) {
                    ensure!(self.holds(span), "{} reaches past its region with {span}", kernel.name);
                    ensure!(span.region != Region::Weights || own == Use::Read, "{} writes weights", kernel.name);
                    touches.push((span, own, number, &kernel.name));
                }
            }
            touches.sort_by_key(|(span, ..)| (span.region, span.bytes.start));
            // Of the touches that start no later, for readers and for writers: those that may reach the next.
            let mut earlier: [Vec<(&Span, usize, &String)>; 2] = Default::default();
            for (span, own, number, name) in touches {
                let writes = usize::from(own == Use::Write);
                for others in &mut earlier[1 - writes..] {
                    others.retain(|(other, ..)| other.region == span.region && other.bytes.end > span.bytes.start);
                    if let Some((.., other)) = others.iter().find(|&&(_, other, _)| other != number) {
                        return Err(format!("no barrier parts {name} from {other}, and one writes {span}"));
                    }
                }
                earlier[writes].push((span, number, name));
            }
        }
        Ok(())
    }

    /// Kernels load whole vectors, so a span must start on a boundary, and its region end on one.
    fn holds(&self, Span { region, bytes }: &Span) -> bool {
        let size = match region {
            Region::Ports => self.port_bytes,
            Region::Weights => self.weights.bytes,
            Region::Variables => self.variables.bytes,
            Region::Workspace => self.workspace_bytes,
        };
        let [start, end] = [bytes.start, bytes.end].map(i64::cast_unsigned);
        start.is_multiple_of(ALIGNMENT) && start <= end && end.next_multiple_of(ALIGNMENT) <= size
    }
}
