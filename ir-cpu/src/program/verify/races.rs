//! No task writes a shared byte that another task of its step touches.
//!
//! Comparing each pair of 2,048 tasks would be slow, so the accesses are first split into classes that cannot meet.
//! Hulls tell bands of rows apart. Tiles of columns have hulls that interleave, but not modulo the stride of a row:
//!
//! ```text
//! bytes      aaabbbccc aaabbbccc aaabbbccc
//! modulo 9   aaabbbccc
//! ```
//!
//! Each class is split again, and only one that no stride splits is compared pair by pair.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Access, Check, Verifier, both_forms, numbered_runs, overlap};
use crate::program::{Compute, Reach, Region, Strided, TensorId};

/// The bytes of an access in one task.
struct Touch {
    task: u32,
    bytes: Strided,
    is_write: bool,
    /// The tensor, if the call both writes it and indexes it by data. Its tasks have promised to keep apart there.
    promised: Option<TensorId>,
    /// Its position in the step's list.
    access: usize,
}

impl<'a> Verifier<'a> {
    pub(super) fn check_races(&self, compute: &'a Compute) -> Check {
        if compute.runs.iter().map(|run| run.count).sum::<u32>() < 2 {
            return Ok(());
        }
        let mut accesses = Vec::new();
        for (first, run) in numbered_runs(compute) {
            let own = both_forms(run).flat_map(|call| self.accesses(call));
            let shared = own.filter(|access| access.tensor.place.region != Region::Scratch);
            let shared = shared.filter(|access| !matches!(access.footprint.reach, Reach::Border(_)));
            accesses.extend(shared.map(|access| (access, first..first + run.count)));
        }
        let writes = accesses.iter().filter(|(access, _)| access.footprint.is_write);
        let written =
            writes.map(|(access, _)| (access.tensor.place.region, access.tensor.span())).unique().collect_vec();

        let mut regions: BTreeMap<Region, Vec<Touch>> = BTreeMap::new();
        for (number, (access, tasks)) in accesses.iter().enumerate() {
            let (region, span) = (access.tensor.place.region, access.tensor.span());
            if !written.iter().any(|(other_region, other)| region == *other_region && overlap(&span, other)) {
                continue;
            }
            let (is_write, promised) = (access.footprint.is_write, self.promised(*access));
            let touch =
                |task| Touch { task, bytes: access.bytes(task - tasks.start), is_write, promised, access: number };
            regions.entry(region).or_default().extend(tasks.clone().map(touch));
        }

        let Some(race) = regions.values().find_map(|touches| find_race(touches.iter().collect())) else {
            return Ok(());
        };
        let [first, second] = race.map(|touch| self.describe(accesses[touch.access].0, touch.bytes.hull()));
        Err(format!("tasks {} and {} race: {first}, and {second}", race[0].task, race[1].task))
    }

    fn promised(&self, access: Access<'a>) -> Option<TensorId> {
        let tensor = access.buffer.tensor;
        let mut same = self.accesses(access.call).filter(|other| other.buffer.tensor == tensor);
        let is_indexed = same.clone().any(|other| other.footprint.reach == Reach::Indexed);
        (is_indexed && same.any(|other| other.footprint.is_write)).then_some(tensor)
    }
}

fn find_race(touches: Vec<&Touch>) -> Option<[&Touch; 2]> {
    let mut pending = vec![touches];
    while let Some(class) = pending.pop() {
        if !can_race(&class) {
            continue;
        }
        // A period longer than any region compares plain hulls.
        let mut parts = split(&class, i64::MAX);
        if parts.is_none() {
            let strides = class.iter().flat_map(|touch| touch.bytes.loops()).map(|own| own.stride);
            parts = strides.sorted_unstable().rev().dedup().find_map(|period| split(&class, period));
        }
        if let Some(parts) = parts {
            pending.extend(parts.into_iter().rev());
        } else if let Some(race) = compare_pairs(class) {
            return Some(race);
        }
    }
    None
}

fn can_race(class: &[&Touch]) -> bool {
    let is_promised = class.iter().all(|touch| touch.promised.is_some() && touch.promised == class[0].promised);
    !is_promised && class.iter().any(|touch| touch.is_write) && class.iter().any(|touch| touch.task != class[0].task)
}

/// Two or more classes whose bytes differ modulo `period`.
fn split<'t>(class: &[&'t Touch], period: i64) -> Option<Vec<Vec<&'t Touch>>> {
    let mut arcs = Vec::with_capacity(class.len());
    for &touch in class {
        let moving = touch.bytes.loops().iter().filter(|own| own.stride % period != 0);
        let length = touch.bytes.run_bytes() + moving.map(|own| own.reach()).sum::<i64>();
        let start = touch.bytes.hull().start % period;
        arcs.push((start..start + length, touch));
    }
    arcs.sort_by_key(|(arc, _)| arc.start);

    // The arc that ends last may wrap around. What it reaches there starts the sweep, and belongs to the last class.
    let mut end = arcs.iter().map(|(arc, _)| arc.end).max()? - period;
    let (mut wrapped, mut parts) = (Vec::new(), Vec::new());
    for (arc, touch) in arcs {
        if arc.start >= end {
            parts.push(Vec::new());
        }
        parts.last_mut().unwrap_or(&mut wrapped).push(touch);
        end = end.max(arc.end);
    }
    parts.last_mut()?.append(&mut wrapped);
    (parts.len() > 1).then_some(parts)
}

fn compare_pairs(mut class: Vec<&Touch>) -> Option<[&Touch; 2]> {
    class.sort_by_key(|touch| touch.bytes.hull().start);
    for (number, &touch) in class.iter().enumerate() {
        let end = touch.bytes.hull().end;
        for &other in class[number + 1..].iter().take_while(|other| other.bytes.hull().start < end) {
            if can_race(&[touch, other]) && touch.bytes.intersects(&other.bytes) {
                return Some([touch, other]);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Loop;
    use crate::program::strided::tests::samples;

    fn write(task: u32, bytes: Strided) -> Touch {
        Touch { task, bytes, is_write: true, promised: None, access: 0 }
    }

    fn racing_tasks(touches: &[Touch]) -> Option<[u32; 2]> {
        find_race(touches.iter().collect()).map(|race| race.map(|touch| touch.task))
    }

    #[test]
    fn splitting_hides_no_race() {
        let samples = samples();
        for (a, b, c) in samples.iter().step_by(5).tuple_combinations() {
            let touches = [write(0, a.0.clone()), write(1, b.0.clone()), write(2, c.0.clone())];
            let is_disjoint = a.1.is_disjoint(&b.1) && a.1.is_disjoint(&c.1) && b.1.is_disjoint(&c.1);
            assert_eq!(racing_tasks(&touches).is_none(), is_disjoint, "{:?} {:?} {:?}", a.0, b.0, c.0);
        }
    }

    #[test]
    fn tiles_of_a_bordered_image_race_only_if_one_is_too_wide() {
        // 32 by 64 tiles of 4 rows of 16 bytes, in rows of 1,040 bytes whose last 16 task 0 fills.
        let rows = |count| [Loop { count, stride: 1040 }];
        let tile = |task: u32, bytes| {
            let corner = 500 + i64::from(task / 64 * 4 * 1040 + task % 64 * 16);
            write(task, Strided::new(corner, bytes, rows(4)))
        };
        let mut touches = (0..2048).map(|task| tile(task, 16)).collect_vec();
        touches.push(write(0, Strided::new(500 + 1024, 16, rows(128))));
        assert_eq!(racing_tasks(&touches), None);
        touches[2047] = tile(2047, 17);
        assert_eq!(racing_tasks(&touches), Some([0, 2047]));
    }

    #[test]
    fn reads_and_promised_writes_may_overlap_each_other_only() {
        let touch = |task, is_write, promised: Option<u32>| Touch {
            is_write,
            promised: promised.map(TensorId::from_u32),
            ..write(task, Strided::contiguous(0..8))
        };
        assert_eq!(racing_tasks(&[touch(0, false, None), touch(1, false, None)]), None);
        assert_eq!(racing_tasks(&[touch(0, true, Some(0)), touch(1, true, Some(0))]), None);
        assert_eq!(racing_tasks(&[touch(0, true, Some(0)), touch(1, false, None)]), Some([0, 1]));
        assert_eq!(racing_tasks(&[touch(0, true, Some(0)), touch(1, true, Some(1))]), Some([0, 1]));
    }
}
