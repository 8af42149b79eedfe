//! What a kernel declares that it reads and writes.

use super::{Loop, Strided};

/// How many bytes a dot product may load past the end of a row, to multiply them by zero weights.
pub const MOST_OVERREAD: i64 = 3;

/// Memory that a kernel touches through one of its buffers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Footprint {
    pub buffer: u32,
    pub is_write: bool,
    pub reach: Reach,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Counted from where the buffer points. `overread` more bytes after each run are loaded, and may hold anything.
    Fixed { bytes: Strided, overread: i64 },
    /// Those of these bytes that lie just past a size that varies: a border, wherever the size puts it. No other task
    /// writes there, since the layout has proven that every store of the tensor stays below that size.
    Border(Strided),
    /// Any bytes of the buffer's tensor, as the data choose: a gather or a scatter.
    ///
    /// If the call also writes that tensor, nothing here shows that its tasks keep to different parts. That rests on
    /// the promise that the operation made when it called its dimensions parallel.
    Indexed,
}

impl Footprint {
    /// The same bytes in fewer footprints: those that differ only in evenly spaced offsets become one more loop. The 36
    /// loads of a Winograd transform are then one footprint.
    pub fn join(mut footprints: Vec<Footprint>) -> Vec<Footprint> {
        loop {
            footprints.sort_unstable();
            footprints.dedup();
            let mut joined = Vec::new();
            let mut rest = &footprints[..];
            while !rest.is_empty() {
                let (footprint, count) = join_first(rest);
                joined.push(footprint);
                rest = &rest[count..];
            }
            if joined.len() == footprints.len() {
                return joined;
            }
            footprints = joined;
        }
    }

    /// How far `next` lies beyond this, if they are otherwise equal.
    fn distance_to(&self, next: &Footprint) -> Option<i64> {
        let Reach::Fixed { bytes, overread } = &self.reach else { return None };
        let Reach::Fixed { bytes: next_bytes, overread: next_overread } = &next.reach else { return None };
        let is_alike = (self.buffer, self.is_write, overread) == (next.buffer, next.is_write, next_overread)
            && (bytes.run_bytes(), bytes.loops()) == (next_bytes.run_bytes(), next_bytes.loops());
        is_alike.then(|| next_bytes.hull().start - bytes.hull().start)
    }
}

/// One footprint for the first few, and how many those are.
fn join_first(footprints: &[Footprint]) -> (Footprint, usize) {
    let mut first = footprints[0].clone();
    let mut distances = footprints.windows(2).map(|pair| pair[0].distance_to(&pair[1]));
    let (Some(stride), Reach::Fixed { bytes, .. }) = (distances.next().flatten(), &mut first.reach) else {
        return (first, 1);
    };
    let count = 2 + distances.take_while(|&distance| distance == Some(stride)).count();
    *bytes = bytes.repeated(Loop { count: count as i64, stride });
    (first, count)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: Strided) -> Footprint {
        Footprint { buffer: 0, is_write: false, reach: Reach::Fixed { bytes, overread: 0 } }
    }

    #[test]
    fn a_grid_of_loads_is_one_footprint_and_a_store_stays_apart() {
        let loads = [200, 0, 8, 16, 100, 108, 116, 208, 216, 0].map(|offset| read(Strided::new(offset, 4, [])));
        let store = Footprint { is_write: true, ..read(Strided::new(224, 4, [])) };
        let grid = Strided::new(0, 4, [Loop { count: 3, stride: 8 }, Loop { count: 3, stride: 100 }]);
        assert_eq!(Footprint::join([&loads[..], std::slice::from_ref(&store)].concat()), [read(grid), store]);
    }
}
