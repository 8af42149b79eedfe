//! Follows a step's tasks through scratch, and tracks which bytes of each window hold its value.

use std::collections::BTreeMap;

use super::byte_set::ByteSet;
use super::{Access, Check, Verifier, both_forms, numbered_runs, overlap};
use crate::program::{Call, Compute, MOST_OVERREAD, Reach, Region, Run, Strided, TensorId};

/// A write of more runs is taken to fill its hull.
const MOST_RUNS: i64 = 1 << 16;

/// For each window, the bytes of scratch that hold the right part of its value.
type Contents = BTreeMap<TensorId, ByteSet>;

impl<'a> Verifier<'a> {
    pub(super) fn check_scratch(&self, compute: &'a Compute) -> Check {
        // What the task before leaves, in whichever form it ran.
        let mut left = Contents::new();
        for (first, run) in numbered_runs(compute) {
            let buffers = both_forms(run).flat_map(|call| &call.buffers);
            let buffers: Vec<_> = buffers.filter(|buffer| buffer.place.region == Region::Scratch).collect();
            let is_stationary = buffers.iter().all(|buffer| buffer.advance == 0);
            let mut is_steady = false;
            for t in 0..run.count {
                // Most tasks of a run find and do in scratch just what the one before did.
                let task = first + t;
                if is_steady && left.keys().all(|&id| self.shift(id, task) == self.shift(id, task - 1)) {
                    continue;
                }
                let after = self.task(compute, run, t, task, &left)?;
                is_steady = is_stationary && task > 0 && after == left;
                left = after;
            }
        }
        Ok(())
    }

    /// Task `t` of `run` is `task` of the step. Returns what it leaves.
    fn task(&self, compute: &Compute, run: &'a Run, t: u32, task: u32, left: &Contents) -> Result<Contents, String> {
        let follow = |calls, left, form: &str| {
            self.follow(calls, t, task, left).map_err(|fault| format!("in {form} {task}, {fault}"))
        };
        let nothing = Contents::new();
        if run.cold_calls.is_empty() {
            // One thread runs all the tasks of a serial step in order, unless some are left out.
            return follow(&run.calls, if compute.is_in_order() { left } else { &nothing }, "task");
        }
        let (cold, warm) = (follow(&run.cold_calls, &nothing, "cold task")?, follow(&run.calls, left, "warm task")?);
        Ok(cold.iter().filter_map(|(id, bytes)| Some((*id, bytes.intersection(warm.get(id)?)))).collect())
    }

    fn follow(&self, calls: &'a [Call], t: u32, task: u32, left: &Contents) -> Result<Contents, String> {
        // What lies in a window that has moved is out of place, until a slide moves it too.
        let (mut contents, mut misplaced) = (Contents::new(), Contents::new());
        for (&id, bytes) in left {
            let kept = if self.shift(id, task) == 0 { &mut contents } else { &mut misplaced };
            kept.insert(id, bytes.clone());
        }
        for call in calls {
            if self.is_slide(call) {
                self.slide(call, t, task, &mut contents, &mut misplaced)?;
                continue;
            }
            misplaced.clear();
            let accesses = self.accesses(call).filter(|access| access.tensor.place.region == Region::Scratch);
            for read in accesses.clone().filter(|access| !access.footprint.is_write) {
                self.read(read, t, &contents)?;
            }
            for write in accesses.clone().filter(|access| access.footprint.is_write) {
                let bytes = write.bytes(t);
                if let Some(other) = accesses.clone().find(|other| is_askew(write, *other)) {
                    let place = other.tensor.place;
                    return Err(format!(
                        "{}, across another window that it uses at {place}",
                        self.describe(write, bytes.hull())
                    ));
                }
                self.evict(write, &bytes, &mut contents);
                // A scatter may miss any byte.
                if write.footprint.reach != Reach::Indexed {
                    let runs = bytes.loops().iter().map(|own| own.count).fold(1, i64::saturating_mul);
                    let spans = if runs <= MOST_RUNS { bytes.runs() } else { vec![bytes.hull()] };
                    contents.entry(write.buffer.tensor).or_default().insert(spans);
                }
            }
        }
        Ok(contents)
    }

    fn read(&self, read: Access, t: u32, contents: &Contents) -> Check {
        let mut wanted = read.bytes(t);
        if read.footprint.reach == Reach::Indexed {
            let span = read.tensor.span();
            wanted = Strided::contiguous(span.start..(span.end - MOST_OVERREAD).max(span.start + 1));
        }
        let held = contents.get(&read.buffer.tensor);
        match held.map_or(Some(wanted.hull()), |held| held.find_missing(&wanted)) {
            Some(missing) => Err(format!("{}, which nothing left there", self.describe(read, missing))),
            None => Ok(()),
        }
    }

    /// Takes what is written from the other windows that lie there.
    fn evict(&self, write: Access, bytes: &Strided, contents: &mut Contents) {
        let hull = bytes.hull();
        for (&id, held) in contents {
            if id != write.buffer.tensor && overlap(&self.function.tensors[id].span(), &hull) {
                held.remove(&hull);
            }
        }
    }

    /// Whether a call copies within a window. No stage both reads and writes one.
    pub(super) fn is_slide(&self, call: &Call) -> bool {
        matches!(&call.buffers[..], [from, to] if from.place.region == Region::Scratch && from.tensor == to.tensor)
    }

    fn slide(&self, call: &'a Call, t: u32, task: u32, contents: &mut Contents, misplaced: &mut Contents) -> Check {
        let fault = |problem: &str| Err(format!("`{}` {problem}", self.program.call_text(call)));
        let [from, to] = self.accesses(call).collect::<Vec<_>>()[..] else { return fault("is not a plain copy") };
        let (id, source, target) = (from.buffer.tensor, from.bytes(t), to.bytes(t));
        let distance = source.hull().start - target.hull().start;
        let is_copy = !from.footprint.is_write && to.footprint.is_write && source.loops().is_empty();
        if !is_copy || target.shifted(distance) != source {
            return fault("is not a plain copy");
        }
        if task == 0 {
            return fault("slides a window that no task has filled");
        }
        if distance != self.shift(id, task) {
            return fault(&format!("slides by {distance} bytes a window that moved by {}", self.shift(id, task)));
        }
        // The copy runs upward, so it would overwrite what it has yet to read.
        if distance < 0 {
            return fault("slides a window upward");
        }
        let old = misplaced.remove(&id).unwrap_or_default();
        self.evict(to, &target, contents);
        self.evict(to, &target, misplaced);
        let moved = old.within(source.hull()).map(|span| span.start - distance..span.end - distance);
        contents.entry(id).or_default().insert(moved);
        Ok(())
    }

    /// How much further into its value a window starts in `task` than in the one before.
    fn shift(&self, window: TensorId, task: u32) -> i64 {
        let starts = &self.function.tensors[window].window_starts;
        starts[task as usize] - starts[task as usize - 1]
    }
}

/// Whether two windows overlap other than as a result that is computed in place does its operand.
fn is_askew(a: Access, b: Access) -> bool {
    a.tensor.place != b.tensor.place && overlap(&a.tensor.span(), &b.tensor.span())
}
