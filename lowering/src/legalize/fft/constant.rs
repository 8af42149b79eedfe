//! The transform of numbers that are known when compiling.

use itertools::Itertools;

use super::butterfly::root_of_unity;

/// For a length whose prime factors are small.
pub fn transform(samples: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let length = samples.len();
    let roots = (0..length).map(|turn| root_of_unity(turn as i64, length as i64)).collect_vec();
    let (mut data, mut done) = (samples.to_vec(), 1);
    // Stockham's stages, each of the least radix that is left.
    while let Some(radix) = (2..=length / done).find(|&radix| (length / done).is_multiple_of(radix)) {
        let inner = length / done / radix;
        let result = |at: usize| {
            let (frequency, element) = (at / inner, at % inner);
            (0..radix).fold([0.0; 2], |[re, im], part| {
                let [x, y] = data[(frequency % done * radix + part) * inner + element];
                let [cos, sin] = roots[frequency * part * inner % length];
                [re + (x * cos - y * sin), im + (x * sin + y * cos)]
            })
        };
        (data, done) = ((0..length).map(result).collect(), done * radix);
    }
    data
}
