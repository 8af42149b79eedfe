//! Places buffers in one arena, so that those which are live together do not overlap.

use std::cmp::Reverse;

use itertools::Itertools;
use tosa_aot_ir::memory::{ALIGNMENT, Allocation};

use super::occupancy::Occupancy;

/// A buffer that is live with more than this goes above them all, which spares a sort.
const MOST_NEIGHBORS: usize = 512;
/// How often the best order is tried again with a change, and how many buffers those tries may place together.
const MOST_RETRIES: usize = 8;
const MOST_RETRIED_BUFFERS: usize = 4096;

/// Sets every offset, in the best of a few orders. Returns the size of the arena.
pub fn place(allocations: &mut [Allocation]) -> u64 {
    allocations.iter_mut().for_each(|own| own.bytes = own.bytes.next_multiple_of(ALIGNMENT));
    let priorities: [fn(&Allocation) -> u64; 3] = [
        |own| own.bytes,
        |own| own.bytes.saturating_mul((own.last_step + 1).saturating_sub(own.first_step) as u64),
        |own| u64::MAX - own.first_step as u64,
    ];
    let attempts = priorities.map(|priority| {
        Attempt::new(
            allocations,
            (0..allocations.len()).sorted_by_key(|&own| Reverse(priority(&allocations[own]))).collect(),
        )
    });
    let mut best = attempts.into_iter().min_by_key(|attempt| attempt.size).expect("an order");

    // The buffer that ends up on top came too late for a gap, so it goes first the next time.
    let (least, mut latest) = (most_live_bytes(allocations), best.clone());
    for _ in 0..MOST_RETRIES.min(MOST_RETRIED_BUFFERS / allocations.len().max(1)) {
        if best.size <= least {
            break;
        }
        let Attempt { mut order, placed, size } = latest;
        let top =
            order.iter().position(|&own| placed[own].offset + placed[own].bytes == size).expect("a buffer on top");
        order[..=top].rotate_right(1);
        latest = Attempt::new(allocations, order);
        if latest.size < best.size {
            best = latest.clone();
        }
    }
    move_to_warm_places(&mut best.placed, best.size);
    allocations.copy_from_slice(&best.placed);
    best.size
}

#[derive(Clone)]
struct Attempt {
    /// Positions in `placed`.
    order: Vec<usize>,
    placed: Vec<Allocation>,
    size: u64,
}

impl Attempt {
    fn new(allocations: &[Allocation], order: Vec<usize>) -> Self {
        let mut placed = allocations.to_vec();
        Self { size: place_in_order(&mut placed, &order), placed, order }
    }
}

/// Lets each buffer start where one ended its life in the step before, if it fits there, and any later buffer in its
/// way fits elsewhere. Those lines are in cache, and mostly in that of the thread that will write them.
fn move_to_warm_places(allocations: &mut [Allocation], size: u64) {
    // The search takes quadratic time.
    if allocations.len() > MOST_NEIGHBORS {
        return;
    }
    let clash = |a: &Allocation, b: &Allocation| {
        a.first_step <= b.last_step
            && b.first_step <= a.last_step
            && a.offset < b.offset + b.bytes
            && b.offset < a.offset + a.bytes
    };
    let order = (0..allocations.len()).sorted_by_key(|&own| allocations[own].first_step).collect_vec();
    for (rank, &position) in order.iter().enumerate() {
        let own = allocations[position];
        let (earlier, later) = (&order[..rank], &order[rank + 1..]);
        let just_dead =
            earlier.iter().map(|&other| allocations[other]).filter(|dead| dead.last_step + 1 == own.first_step);
        let Some(dead) = just_dead.max_by_key(|dead| dead.bytes) else { continue };
        let moved = Allocation { offset: dead.offset.min(size - own.bytes), ..own };
        if moved == own || earlier.iter().any(|&other| clash(&allocations[other], &moved)) {
            continue;
        }
        // Later buffers that are in the way need gaps of their own.
        let mut trial = allocations.to_vec();
        trial[position] = moved;
        let displaced = later.iter().copied().filter(|&other| clash(&trial[other], &moved)).collect_vec();
        let fits = displaced.iter().enumerate().all(|(done, &other)| {
            let own = trial[other];
            let is_neighbor = |(at, neighbor): &(usize, &Allocation)| {
                !displaced[done..].contains(at)
                    && neighbor.first_step <= own.last_step
                    && own.first_step <= neighbor.last_step
            };
            let taken =
                trial.iter().enumerate().filter(is_neighbor).map(|(_, own)| (own.offset, own.offset + own.bytes));
            trial[other].offset = tightest_gap(taken.collect(), own.bytes);
            trial[other].offset + own.bytes <= size
        });
        if fits {
            allocations.copy_from_slice(&trial);
        }
    }
}

/// No arena can be smaller.
fn most_live_bytes(allocations: &[Allocation]) -> u64 {
    let changes = allocations
        .iter()
        .flat_map(|own| [(own.first_step, own.bytes as i64), (own.last_step + 1, -(own.bytes as i64))]);
    let (mut live, mut most) = (0, 0);
    for (_, change) in changes.sorted() {
        live += change;
        most = most.max(live);
    }
    most as u64
}

/// Puts each buffer into the tightest gap that is left.
fn place_in_order(allocations: &mut [Allocation], order: &[usize]) -> u64 {
    let (mut placed, mut size) = (Occupancy::new(allocations), 0);
    for &position in order {
        let own = allocations[position];
        let span = |other: usize| (allocations[other].offset, allocations[other].offset + allocations[other].bytes);
        let taken = placed.neighbors(&own).take(MOST_NEIGHBORS).map(span).collect_vec();
        let offset = if taken.len() < MOST_NEIGHBORS { tightest_gap(taken, own.bytes) } else { placed.top(&own) };
        allocations[position].offset = offset;
        placed.insert(position, &allocations[position]);
        size = size.max(offset + own.bytes);
    }
    size
}

fn tightest_gap(mut taken: Vec<(u64, u64)>, bytes: u64) -> u64 {
    taken.sort_unstable();
    let (mut end, mut best) = (0, None);
    for (start, next_end) in taken {
        if start >= end + bytes && best.is_none_or(|(gap, _)| start - end < gap) {
            best = Some((start - end, end));
        }
        end = end.max(next_end);
    }
    best.map_or(end, |(_, offset)| offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_starts_where_one_has_just_died() {
        let buffer = |first_step, last_step| Allocation { offset: 0, bytes: ALIGNMENT, first_step, last_step };
        let mut allocations = [buffer(0, 1), buffer(1, 2), buffer(3, 4), buffer(4, 5)];
        assert_eq!(place(&mut allocations), 2 * ALIGNMENT);
        assert_eq!(allocations.map(|own| own.offset), [0, ALIGNMENT, ALIGNMENT, 0]);
    }

    /// Crowds of buffers, each of which has died before the next crowd is born.
    #[test]
    fn a_crowd_takes_the_place_of_the_one_before() {
        let crowd = 2 * MOST_NEIGHBORS;
        let member = |number: usize| {
            let last_step = (number / crowd + 1) * crowd - 1;
            Allocation { offset: 0, bytes: ALIGNMENT, first_step: number, last_step }
        };
        let mut allocations = (0..3 * crowd).map(member).collect_vec();
        assert_eq!(place(&mut allocations), crowd as u64 * ALIGNMENT);
        assert!(allocations.chunks(crowd).all(|crowd| crowd.iter().map(|own| own.offset).all_unique()));
    }
}
