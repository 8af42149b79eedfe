//! The numbers of threads that a function is planned for.

/// Groups are estimated for each of these. With powers of two alone, the search would cut work into just as many tasks,
/// and six threads would be no faster than four.
pub const COUNTS: [i64; 10] = [1, 2, 4, 6, 8, 12, 16, 24, 32, 64];

/// Something for each of the [`COUNTS`].
pub type PerCount = [f64; COUNTS.len()];

/// The contexts that one plan serves.
pub struct ThreadClass {
    pub least: u32,
    /// How much each count matters.
    weights: PerCount,
}

/// In rising order.
pub const CLASSES: [ThreadClass; 2] = [
    ThreadClass { least: 1, weights: [0.46, 0.45, 0.07, 0.0, 0.02, 0.0, 0.0, 0.0, 0.0, 0.0] },
    ThreadClass { least: 4, weights: [0.0, 0.0, 0.15, 0.1, 0.35, 0.06, 0.28, 0.03, 0.02, 0.01] },
];

impl ThreadClass {
    /// What the search minimizes: the cycles of all threads together, averaged over the class.
    pub fn cost(&self, cycles: &PerCount) -> f64 {
        itertools::izip!(COUNTS, self.weights, cycles).map(|(threads, weight, own)| weight * threads as f64 * own).sum()
    }
}
