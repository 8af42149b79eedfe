//! Short transforms, written out as formulas.

use std::f64::consts::FRAC_PI_2;

use itertools::Itertools;
use tosa_aot_ir::linalg::Expr;

/// A real and an imaginary part.
pub type Number<'a> = [Expr<'a>; 2];

/// The transform of `length` samples. Each is asked for when it is first needed, so that few are live at once.
pub fn butterfly<'a>(length: i64, sample: &dyn Fn(i64) -> Number<'a>) -> Vec<Number<'a>> {
    let radix = [4].into_iter().chain(2..length).find(|&radix| radix < length && length % radix == 0);
    let Some(radix) = radix else { return of_prime(&(0..length).map(sample).collect_vec()) };
    let shorter = length / radix;
    let parts = (0..radix).map(|part| butterfly(shorter, &|index| sample(index * radix + part))).collect_vec();
    let join = |frequency: i64| {
        butterfly(radix, &|part| rotated(parts[part as usize][frequency as usize], part * frequency, length))
    };
    let joined = (0..shorter).map(join).collect_vec();
    (0..length).map(|frequency| joined[(frequency % shorter) as usize][(frequency / shorter) as usize]).collect()
}

/// Opposite samples share a cosine and a sine, and so do opposite frequencies.
fn of_prime<'a>(samples: &[Number<'a>]) -> Vec<Number<'a>> {
    let length = samples.len();
    if let [a, b] = *samples {
        return vec![plus(a, b), minus(a, b)];
    }
    let pairs = (1..=length / 2).map(|index| (samples[index], samples[length - index]));
    let (sums, differences): (Vec<_>, Vec<_>) = pairs.map(|(a, b)| (plus(a, b), minus(a, b))).unzip();
    let mut results = vec![sums.iter().copied().fold(samples[0], plus); length];
    for frequency in 1..=length / 2 {
        let root = |pair: usize| root_of_unity(((pair + 1) * frequency) as i64, length as i64);
        let (mut even, mut odd) = (samples[0], differences[0].map(|part| part * root(0)[1]));
        for pair in 0..length / 2 {
            even = [0, 1].map(|part| sums[pair][part].mul_add(root(pair)[0], even[part]));
            if pair > 0 {
                odd = [0, 1].map(|part| differences[pair][part].mul_add(root(pair)[1], odd[part]));
            }
        }
        results[frequency] = [even[0] - odd[1], even[1] + odd[0]];
        results[length - frequency] = [even[0] + odd[1], even[1] - odd[0]];
    }
    results
}

fn plus<'a>(a: Number<'a>, b: Number<'a>) -> Number<'a> {
    [a[0] + b[0], a[1] + b[1]]
}

fn minus<'a>(a: Number<'a>, b: Number<'a>) -> Number<'a> {
    [a[0] - b[0], a[1] - b[1]]
}

pub fn times<'a>([re, im]: Number<'a>, [cos, sin]: Number<'a>) -> Number<'a> {
    [re.mul_add(cos, -(im * sin)), re.mul_add(sin, im * cos)]
}

/// A number times a root of unity. Those on the axes need no product.
fn rotated(number @ [re, im]: Number, turn: i64, length: i64) -> Number {
    match root_of_unity(turn, length) {
        [1.0, 0.0] => number,
        [-1.0, 0.0] => [-re, -im],
        [0.0, 1.0] => [-im, re],
        [0.0, -1.0] => [im, -re],
        [cos, sin] => [re.mul_add(cos, im * -sin), re.mul_add(sin, im * cos)],
    }
}

/// The cosine and sine of `turn / length` of a circle, clockwise. The angle is measured from the nearest axis, so that
/// it is as exact as they are.
pub fn root_of_unity(turn: i64, length: i64) -> [f64; 2] {
    let fourfold = 4 * (-turn).rem_euclid(length);
    let quarters = (2 * fourfold + length) / (2 * length);
    let (sin, cos) = (FRAC_PI_2 * ((fourfold - quarters * length) as f64 / length as f64)).sin_cos();
    [[cos, sin], [-sin, cos], [-cos, -sin], [sin, -cos]][quarters as usize % 4]
}
