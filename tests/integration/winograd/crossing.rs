//! Crossed pairs against TOSA's accuracy rule, on any CPU. A convolution with one tap serves for both kinds of bound.

use itertools::{Itertools, iproduct, izip};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tosa_aot::Options;
use tosa_aot_machine::Target;

use super::Layer;

const SIDE: usize = 10;
const COLUMNS: usize = 131;
/// The depth, and whether the bound is local. Their last blocks are full or not, with each number of steps after them.
const LAYERS: [(usize, bool); 6] = [(128, false), (192, false), (202, false), (192, true), (200, true), (1000, true)];

/// The magnitude of a term, from its step, the depth, and a number from 0 to 1.
type Magnitude = fn(usize, usize, f64) -> f64;

/// Rows that every guard should let through.
const USUAL_ROWS: [Magnitude; 4] =
    [|_, _, size| size, |_, _, size| size * 1e-9, |_, _, size| size * 5e4, |_, _, size| 1.0 + size / 8.0];
const ODD_ROWS: [Magnitude; 14] = [
    |_, _, _| 0.0,
    |_, _, size| size * 1e-41,
    |_, _, size| size * 1e-25,
    |_, _, size| size * 1e12,
    |_, _, size| size * 1e35,
    |_, _, size| size.powi(12),
    |step, _, size| if step % 2 == 0 { size } else { 0.0 },
    |step, _, size| if step % 3 == 2 { 0.0 } else { size },
    // These are large only where `weights` has a hole.
    |step, _, size| if step == 0 { 1e30 } else { size * 1e-20 },
    |step, _, size| if step < 2 { 3e3 } else { size },
    |step, depth, size| if step < depth / 32 { size } else { 0.0 },
    |step, depth, size| if step < depth / 32 { size } else { size * 1e-3 },
    |step, _, size| if step == 1 { f64::INFINITY } else { size },
    |step, depth, size| if step == depth - 1 { f64::NAN } else { size },
];

fn run(layer: &Layer, crosses: bool, local_bound: bool) -> Vec<f64> {
    let mut options = Options::default();
    options.schedule_for = Some(Target { has_own_adders: crosses, ..Target::AVX512_VNNI });
    layer.run_with(&options, local_bound).scalars().map(|own| own.to_f64()).collect()
}

fn terms(random: &mut StdRng, depth: usize, magnitude: impl Fn(usize, usize, f64) -> f64) -> Vec<f64> {
    let term = |step| magnitude(step, depth, random.random()) * if random.random() { 1.0 } else { -1.0 };
    (0..depth).map(term).map(|own| f64::from(own as f32)).collect()
}

/// Columns of very different sizes, some of zeros. Every fourth starts with a hole of zeros.
fn weights(random: &mut StdRng, depth: usize) -> Vec<f64> {
    let column = |number: usize| {
        let scale = [1.0, 0.02, 3.0, 1e-12, 1e-36, 0.0, 0.3][number % 7];
        terms(
            random,
            depth,
            |step, depth, size| if number.is_multiple_of(4) && step < depth / 32 { 0.0 } else { size * scale },
        )
    };
    (0..COLUMNS).flat_map(column).collect()
}

fn layer(depth: usize, input: Vec<f64>, weights: Vec<f64>) -> Layer {
    Layer { set: 0, side: SIDE, taps: 1, depth, input, weights, bias: vec![0.0; COLUMNS] }
}

fn are_same(a: &[f64], b: &[f64]) -> bool {
    izip!(a, b).all(|(a, b)| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan()))
}

#[test]
fn every_row_keeps_the_bound_and_does_not_depend_on_its_neighbors() {
    let random = &mut StdRng::seed_from_u64(0);
    for (depth, local_bound) in LAYERS {
        let kinds = USUAL_ROWS.iter().chain(&ODD_ROWS).enumerate().cycle().take(SIDE * SIDE);
        let mut rows = kinds.map(|(kind, magnitude)| (kind, terms(random, depth, magnitude))).collect_vec();
        let mut layer = layer(depth, rows.iter().flat_map(|row| row.1.clone()).collect(), weights(random, depth));
        let [plain, crossed] = [false, true].map(|crosses| run(&layer, crosses, local_bound));

        for ((kind, row), plain, crossed) in izip!(&rows, plain.chunks(COLUMNS), crossed.chunks(COLUMNS)) {
            let case = format!("depth {depth}, local bound {local_bound}, row of kind {kind}");
            assert!(*kind >= USUAL_ROWS.len() || !are_same(plain, crossed), "{case} was not crossed");
            // This is stricter than the rule, which takes the largest input of any row.
            let largest = row.iter().fold(0.0, |largest, x| x.abs().max(largest));
            for (column, &got) in layer.weights.chunks(depth).zip(crossed) {
                let right: f64 = izip!(row, column).map(|(x, w)| x * w).sum();
                let size: f64 =
                    izip!(row, column).map(|(x, w)| (if local_bound { *x } else { largest } * w).abs()).sum();
                let bound = 2.0 * depth as f64 * (size * f64::from(f32::EPSILON) / 2.0).max(f32::MIN_POSITIVE.into());
                let is_right =
                    if right.is_finite() { (got - right).abs() <= bound } else { are_same(&[got], &[right]) };
                assert!(is_right, "{case}: {got}, not {right}");
                assert!(size != 0.0 || right.is_nan() || got.to_bits() == 0, "{case}: {got} for terms of 0");
            }
        }

        let order = (0..rows.len()).sorted_by_key(|&number| rows[number].0).collect_vec();
        layer.input = order.iter().flat_map(|&number| std::mem::take(&mut rows[number].1)).collect();
        let moved = order.iter().flat_map(|&number| &crossed[number * COLUMNS..][..COLUMNS]).copied().collect_vec();
        assert!(are_same(&run(&layer, true, local_bound), &moved), "depth {depth}, local bound {local_bound}");
    }
}

/// As when features come in different units. The operator's bound would allow anything here.
#[test]
fn large_inputs_that_meet_only_small_weights_cost_no_accuracy() {
    let (random, depth) = (&mut StdRng::seed_from_u64(0), 192);
    let mut matrix = |lines: usize, gain: f64| {
        (0..lines)
            .flat_map(|_| terms(random, depth, |step, _, size| size * if step < 4 { gain } else { 1.0 }))
            .collect()
    };
    let layer = layer(depth, matrix(SIDE * SIDE, 1e5), matrix(COLUMNS, 1e-5));
    assert!(are_same(&run(&layer, true, false), &run(&layer, false, false)));
}

#[test]
fn small_whole_numbers_stay_exact() {
    let random = &mut StdRng::seed_from_u64(0);
    for (depth, local_bound) in LAYERS {
        let [input, weights] =
            [SIDE * SIDE, COLUMNS].map(|lines| terms(random, lines * depth, |_, _, size| (size * 9.0).ceil()));
        let layer = layer(depth, input, weights);
        assert_eq!(run(&layer, true, local_bound), run(&layer, false, local_bound));
    }
}

#[test]
fn every_data_set_keeps_the_rule() {
    let mut crossed_sets = Vec::new();
    for (set, depth, local_bound) in iproduct!(0..6, [128, 200], [true, false]) {
        let mut layer = Layer::new(set, SIDE, 1, depth, COLUMNS);
        // Some sets are too large to be crossed as they are.
        let scale = if [1, 4, 5].contains(&set) { 2f64.powi(-62) } else { 1.0 };
        layer.input.iter_mut().chain(&mut layer.weights).for_each(|value| *value *= scale);
        layer.bias.iter_mut().for_each(|value| *value *= scale * scale);
        let [plain, crossed] = [false, true].map(|crosses| run(&layer, crosses, local_bound));
        layer.check(&crossed, local_bound);
        crossed_sets.extend((plain != crossed).then_some(set));
    }
    assert!([1, 5].iter().all(|set| crossed_sets.contains(set)), "only {crossed_sets:?} were crossed");
}
