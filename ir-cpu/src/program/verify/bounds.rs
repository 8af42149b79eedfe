//! Tensors lie within their regions, and calls within their tensors.

use std::ops::Range;

use super::{Access, Check, Outline, Verifier, both_forms, contains, numbered_runs};
use crate::program::{ALIGNMENT, Call, Compute, MAX_BUFFERS, Place, Reach, Region};

impl<'a> Verifier<'a> {
    pub(super) fn check_places(&self, outline: &Outline) -> Check {
        for tensor in self.function.tensors.values() {
            if !self.is_in_region(tensor.place, tensor.bytes) {
                return Err(format!("the tensor of {} bytes at {} leaves its region", tensor.bytes, tensor.place));
            }
        }
        for (condition, _) in &outline.conditions {
            if condition.region == Region::Scratch || !self.is_in_region(*condition, 1) {
                return Err(format!("the condition at {condition} lies in no region that threads share"));
            }
        }
        Ok(())
    }

    pub(super) fn is_in_region(&self, place: Place, bytes: i64) -> bool {
        let signature = &self.function.signature;
        let size = match place.region {
            Region::Input(port) => signature.inputs.get(port as usize).map(|port| port.ty.bytes() as u64),
            Region::Output(port) => signature.outputs.get(port as usize).map(|port| port.ty.bytes() as u64),
            Region::Weights => Some(self.program.weights.bytes),
            Region::Variables => Some(self.program.variables.bytes),
            Region::Workspace => Some(self.program.workspace_bytes),
            Region::Scratch => Some(self.program.scratch_bytes),
        };
        size.is_some_and(|size| contains(&(0..size as i64), &(place.offset..place.offset + bytes)))
    }

    pub(super) fn check_bounds(&self, compute: &'a Compute) -> Check {
        let tasks: usize = compute.runs.iter().map(|run| run.count as usize).sum();
        check_grid(compute, tasks)?;
        for (first, run) in numbered_runs(compute) {
            for call in both_forms(run) {
                self.check_buffers(call, tasks)?;
                // Buffers advance evenly, so the tasks between lie between.
                for t in [0, run.count - 1] {
                    self.check_call(call, t).map_err(|fault| format!("in task {}, {fault}", first + t))?;
                }
            }
        }
        Ok(())
    }

    fn check_buffers(&self, call: &Call, tasks: usize) -> Check {
        let Some(kernel) = self.program.kernels.get(call.kernel) else {
            return Err(format!("there is no kernel {}", call.kernel));
        };
        let fault = |problem: &str| Err(format!("`{}` {problem}", self.program.call_text(call)));
        if call.buffers.len() != kernel.buffers as usize {
            return fault(&format!("has {} buffers, and its kernel takes {}", call.buffers.len(), kernel.buffers));
        }
        if call.arguments.len() != kernel.arguments as usize {
            return fault(&format!(
                "has {} arguments, and its kernel takes {}",
                call.arguments.len(),
                kernel.arguments
            ));
        }
        if call.buffers.len() + call.arguments.len() > MAX_BUFFERS {
            return fault(&format!("has more than {MAX_BUFFERS} buffers"));
        }
        if self.program.footprints[call.kernel].iter().any(|footprint| footprint.buffer >= kernel.buffers) {
            return fault("has a footprint on a buffer that it lacks");
        }
        for buffer in &call.buffers {
            let tensor = self.function.tensors.get(buffer.tensor);
            let Some(tensor) = tensor.filter(|tensor| tensor.place.region == buffer.place.region) else {
                return fault(&format!("has no tensor in the region of {buffer}"));
            };
            if tensor.place.region == Region::Scratch && tensor.window_starts.len() != tasks {
                return fault(&format!("has a window at {buffer} that is not for {tasks} tasks"));
            }
        }
        Ok(())
    }

    fn check_call(&self, call: &'a Call, t: u32) -> Check {
        for access in self.accesses(call) {
            let touched = touched(access, t);
            if access.footprint.is_write && matches!(access.tensor.place.region, Region::Input(_) | Region::Weights) {
                return Err(format!("{}, which is read-only", self.describe(access, touched)));
            }
            let mut allowed = access.tensor.span();
            // A slide moves whole lines. Scratch is made of those, so the rest of the last one exists.
            if self.is_slide(call) {
                allowed.end = (allowed.end as u64).next_multiple_of(ALIGNMENT).min(self.program.scratch_bytes) as i64;
            }
            if !contains(&allowed, &touched) {
                return Err(format!("{}, outside its tensor at {allowed:?}", self.describe(access, touched)));
            }
        }
        Ok(())
    }
}

/// The hull of all that task `t` of the run loads or stores.
fn touched(access: Access, t: u32) -> Range<i64> {
    let hull = access.bytes(t).hull();
    let overread = if let Reach::Fixed { overread, .. } = access.footprint.reach { overread } else { 0 };
    hull.start..hull.end + overread
}

fn check_grid(compute: &Compute, tasks: usize) -> Check {
    let pieces: usize = compute.grid.iter().map(|side| side.pieces as usize).product();
    if !compute.grid.is_empty() && pieces != tasks {
        return Err(format!("its grid has {pieces} tasks, and its runs have {tasks}"));
    }
    match compute.grid.iter().find(|side| side.used.least() < 1 || side.used.most() > side.pieces.into()) {
        Some(side) => Err(format!("a side of its grid has {} pieces, and {} are run", side.pieces, side.used)),
        None => Ok(()),
    }
}
