//! Copies parts of a matrix out of a constant, however it lies there.

use itertools::Itertools;

/// A line of floats. Columns often lie a multiple of the page size apart, so a line would be gone by the next row.
const ROWS_AT_ONCE: usize = 16;

/// Its element in some row and column lies at the sum of `start` and their two offsets.
#[derive(Clone, Copy)]
pub struct MatrixView<'a, Element> {
    pub elements: &'a [Element],
    pub start: i64,
    pub rows: &'a [i64],
    pub columns: &'a [i64],
}

impl<Element: Copy> MatrixView<'_, Element> {
    /// Row by row, each `width` from the one before. What lies between them is left as it is.
    pub fn copy_to(&self, to: &mut [Element], width: usize) {
        if is_run(self.columns) {
            for (to, row) in to.chunks_mut(width).zip(self.rows) {
                to[..self.columns.len()].copy_from_slice(self.run(row + self.columns[0], self.columns.len()));
            }
            return;
        }
        for (to, rows) in to.chunks_mut(width * ROWS_AT_ONCE).zip(self.rows.chunks(ROWS_AT_ONCE)) {
            let is_turned = rows.len() == ROWS_AT_ONCE && is_run(rows);
            let (fours, _) = self.columns[..if is_turned { self.columns.len() } else { 0 }].as_chunks::<4>();
            for (number, columns) in fours.iter().enumerate() {
                let runs = columns.map(|column| self.run(rows[0] + column, ROWS_AT_ONCE));
                for row in 0..ROWS_AT_ONCE {
                    to[row * width + 4 * number..][..4].copy_from_slice(&runs.map(|run| run[row]));
                }
            }
            for (lane, column) in self.columns.iter().enumerate().skip(4 * fours.len()) {
                for (to, row) in to.chunks_mut(width).zip(rows) {
                    to[lane] = self.elements[(self.start + row + column) as usize];
                }
            }
        }
    }

    fn run(&self, offset: i64, length: usize) -> &[Element] {
        &self.elements[(self.start + offset) as usize..][..length]
    }
}

fn is_run(offsets: &[i64]) -> bool {
    !offsets.is_empty() && offsets.iter().tuple_windows().all(|(offset, next)| offset + 1 == *next)
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;
    use crate::weights::strided_offsets;

    #[test]
    fn each_element_is_the_one_at_its_offsets() {
        let elements = (0..8192).collect_vec();
        let sides = [vec![(37, 1)], vec![(3, 100), (16, 1)], vec![(9, 150)], vec![(18, -1)], vec![(1, 7)]];
        for (rows, columns) in iproduct!(&sides, &sides) {
            let [rows, columns] = [rows, columns].map(|loops| strided_offsets(loops.iter().copied()));
            let mut copy = vec![-1; rows.len() * (columns.len() + 1)];
            let view = MatrixView { elements: &elements, start: 40, rows: &rows, columns: &columns };
            view.copy_to(&mut copy, columns.len() + 1);
            let expected = rows.iter().flat_map(|row| columns.iter().map(move |column| 40 + row + column).chain([-1]));
            assert_eq!(copy, expected.collect_vec());
        }
    }
}
