//! How a length is factored into stages.

use itertools::iproduct;

/// The butterfly of a prime grows with its square. Above this, a convolution costs less.
const LARGEST_PRIME: i64 = 31;
/// A longer butterfly would mostly spill its registers.
const LARGEST_COMPOSITE: i64 = 20;
/// The lanes of the vectors that a matrix is chosen for.
const LANES: [i64; 2] = [8, 16];

/// Whether every prime factor has a butterfly.
pub fn is_smooth(length: i64) -> bool {
    small_factors(length).iter().product::<i64>() == length
}

/// From the least.
fn small_factors(mut length: i64) -> Vec<i64> {
    let mut factors = Vec::new();
    for factor in 2..=LARGEST_PRIME {
        while length % factor == 0 {
            factors.push(factor);
            length /= factor;
        }
    }
    factors
}

/// Few and even factors of a smooth length.
pub fn radices(length: i64) -> Vec<i64> {
    let factors = small_factors(length);
    let deal = |count: usize| {
        let mut radices = vec![1; count];
        for &factor in factors.iter().rev() {
            let least = radices.iter_mut().min()?;
            *least = Some(*least * factor).filter(|&radix| radix == factor || radix <= LARGEST_COMPOSITE)?;
        }
        Some(radices)
    };
    (0..).find_map(deal).expect("each factor can be a stage")
}

/// The rows and columns of the matrix that a line is best taken as, unless its samples are wide enough as they are.
pub fn matrix(length: i64, width: i64) -> Option<[i64; 2]> {
    /// Shorter runs are not worth a vector.
    const SHORTEST: i64 = 4;
    if width >= LANES[0] {
        return None;
    }
    let divisors = (SHORTEST..=length.isqrt()).filter(|divisor| length % divisor == 0);
    let shapes = divisors.flat_map(|divisor| [[divisor, length / divisor], [length / divisor, divisor]]);
    shapes.min_by_key(|&[rows, columns]| {
        // The stages, and half of the turn between them.
        let cost = |length: i64, across: i64| {
            let padded: i64 = LANES.iter().map(|lanes| (across * width + lanes - 1) / lanes * lanes).sum();
            (2 * radices(length).len() as i64 + 1) * length * padded
        };
        (cost(rows, columns) + cost(columns, rows), rows.max(columns))
    })
}

/// A length of at least `least` that is quick to transform.
pub fn smooth_length(least: i64) -> i64 {
    let odd_parts = iproduct!([1, 3, 9], [1, 5, 25]).map(|(threes, fives)| threes * fives);
    let lengths = odd_parts.map(|odd| (4..).map(|twos| odd << twos).find(|&length| length >= least));
    lengths.flatten().min().expect("there are odd parts")
}
