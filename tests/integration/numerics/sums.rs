//! Long sums do not drift, and running ones never fall.

use itertools::{Itertools, iproduct};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tosa_aot_ir::DType::{F16, F32, F64, I32};
use tosa_aot_ir::{Scalar, Tensor};

use super::{Program, ROUNDING, Value, Window, edgy, is_same, numbers, tensor};

/// Equal terms are the worst case: each rounding goes the same way.
const TERM: f64 = 0.1f32 as f64;

fn assert_near(results: &[f64], right: f64, relative: f64) {
    for got in results {
        assert!((got / right - 1.0).abs() <= relative, "{got}, not {right}");
    }
}

fn all_terms(program: &Program, term: f64) -> Vec<Tensor> {
    let filled = |x: &Value| {
        Tensor::new(
            x.ty.clone(),
            Tensor::splat([1], Scalar::float(x.ty.dtype, term)).data.repeat(x.ty.elements() as usize),
        )
    };
    program.arguments.iter().map(filled).collect()
}

#[test]
fn the_sum_of_a_white_picture_is_exact() {
    let mut program = Program::default();
    let picture = program.argument(F32, &[1080, 1920, 3]);
    program.results = [&[0, 1, 2][..], &[0, 1]].map(|axes| program.reduce("add", &picture, 0.0, axes)).into();
    for (_, results) in program.run(&[all_terms(&program, 255.0)]) {
        assert_eq!(results, [vec![255.0 * 1080.0 * 1920.0 * 3.0], vec![255.0 * 1080.0 * 1920.0; 3]]);
    }
}

#[test]
fn sums_over_any_axes_and_windows_do_not_drift() {
    let cases: [(&[i64], &[usize]); 5] = [
        (&[300_007], &[0]),
        (&[20_011, 19], &[0]),
        (&[7, 50_021], &[1]),
        (&[301, 5, 299], &[0, 2]),
        (&[70_001, 2], &[0]),
    ];
    for (dtype, term, rounding) in [(F32, TERM, ROUNDING), (F64, 0.1, f64::EPSILON / 2.0)] {
        let (mut program, mut counts) = (Program::default(), Vec::new());
        for (shape, axes) in cases {
            let x = program.argument(dtype, shape);
            let sum = program.reduce("add", &x, 0.0, axes);
            program.results.push(sum);
            counts.push(axes.iter().map(|&axis| shape[axis]).product::<i64>());
        }
        let (picture, window) = (program.argument(dtype, &[1, 152, 151, 8]), Window::of(150));
        let pooled = program.reduce_window("add", &picture, 0.0, &[Window::NONE, window, window, Window::NONE]);
        let constant = program.constant(&tensor(dtype, &[20_000], |at| if at == 0 { 0.0 } else { term }));
        let folded = program.reduce("add", &constant, 0.0, &[0]);
        program.results.extend([pooled, folded]);
        counts.extend([150 * 150, 19_999]);
        for (_, results) in program.run(&[all_terms(&program, term)]) {
            results
                .iter()
                .zip_eq(&counts)
                .for_each(|(sums, &count)| assert_near(sums, term * count as f64, 16.0 * rounding));
        }
    }
}

#[test]
fn a_product_of_constants_is_rounded_once() {
    let mut random = StdRng::seed_from_u64(0);
    for [rows, depth, columns] in [[1_usize, 1, 16], [5, 70, 37], [33, 300, 64]] {
        let [x, w] = [[rows, depth], [depth, columns]]
            .map(|shape| tensor(F32, &shape.map(|extent| extent as i64), |_| random.random_range(-1.0..1.0)));
        let mut program = Program::default();
        let [left, right] = [&x, &w].map(|own| program.constant(own));
        program.results = vec![program.product(&left, &right)];
        let (x, w) = (numbers(&x), numbers(&w));
        let total = |(row, column)| (0..depth).map(|k| x[row * depth + k] * w[k * columns + column]).sum::<f64>();
        let right = iproduct!(0..rows, 0..columns).map(|at| f64::from(total(at) as f32)).collect_vec();
        for (_, results) in program.run(&[Vec::new()]) {
            assert_eq!(results[0], right);
        }
    }
}

#[test]
fn a_narrow_sum_over_several_axes_rounds_once() {
    let mut program = Program::default();
    let x = program.argument(F16, &[2, 3, 100]);
    program.results = vec![program.reduce("add", &x, 0.0, &[0, 2])];
    // Either half is past the greatest `f16`.
    for (_, results) in program.run(&[vec![tensor(F16, &x.ty.shape, |at| if at < 300 { 1000.0 } else { -999.0 })]]) {
        assert_eq!(results, [[100.0; 3]]);
    }
}

#[test]
fn long_dot_products_do_not_drift() {
    let (mut program, shapes) =
        (Program::default(), [[1, 200_003, 1], [5, 60_001, 20], [1, 100_000, 8], [40, 40_000, 8]]);
    for [rows, depth, columns] in shapes {
        let [a, b] = [[rows, depth], [depth, columns]].map(|shape| program.argument(F32, &shape));
        let product = program.product(&a, &b);
        program.results.push(product);
    }
    for (_, results) in program.run(&[all_terms(&program, TERM)]) {
        for (sums, [_, depth, _]) in results.iter().zip(shapes) {
            assert_near(sums, TERM * TERM * depth as f64, 5e-5);
        }
    }
}

/// Whole numbers sum exactly in any order, so a term that a block drops or repeats shows.
#[test]
fn blocks_take_each_term_once() {
    let mut random = StdRng::seed_from_u64(0);
    let (mut program, depths) = (Program::default(), [65, 96, 271, 1041, 4609, 9001]);
    for depth in depths {
        let x = program.argument(F32, &[3, depth]);
        let weights = program.constant(&tensor(F32, &[depth, 40], |at| (at * at % 7) as f64));
        let padded = [Window::NONE, Window { size: depth, stride: 5, padding: [7, 3] }];
        let results = [
            program.product(&x, &weights),
            program.reduce("add", &x, 0.0, &[1]),
            program.reduce_window("add", &x, 0.0, &padded),
        ];
        program.results.extend(results);
    }
    let call = depths.map(|depth| tensor(F32, &[3, depth], |_| random.random_range(-9..=9).into()));
    for (_, results) in program.run(&[call.to_vec()]) {
        for (results, x) in results.chunks(3).zip(call.iter().map(numbers)) {
            let rows = x.chunks(x.len() / 3).collect_vec();
            let dot = |(row, column): (&&[f64], usize)| {
                row.iter().zip((column..).step_by(40)).map(|(x, at)| x * (at * at % 7) as f64).sum()
            };
            let windows =
                |row: &&[f64]| [&row[..row.len() - 7], &row[..row.len() - 2], &row[3..]].map(|part| part.iter().sum());
            assert_eq!(results[0], iproduct!(&rows, 0..40).map(dot).collect::<Vec<f64>>());
            assert_eq!(results[1], rows.iter().map(|row| row.iter().sum()).collect::<Vec<f64>>());
            assert_eq!(results[2], rows.iter().flat_map(windows).collect::<Vec<f64>>());
        }
    }
}

fn cumulative(length: i64, is_reversed: bool) -> Window {
    Window { padding: if is_reversed { [0, length - 1] } else { [length - 1, 0] }, ..Window::of(length) }
}

#[test]
fn a_running_sum_never_falls_nor_drifts_nor_moves_at_a_zero() {
    let mut random = StdRng::seed_from_u64(0);
    let shapes = [
        (F32, [1, 50_000, 1]),
        (F32, [3, 1009, 1]),
        (F32, [2, 700, 3]),
        (F32, [1, 300, 20]),
        (F64, [1, 5003, 1]),
        (F16, [1, 4000, 1]),
    ];
    for ((dtype, shape), is_reversed) in shapes.into_iter().zip([false, true].into_iter().cycle()) {
        let mut program = Program::default();
        let x = program.argument(dtype, &shape);
        let windows = [Window::NONE, cumulative(shape[1], is_reversed), Window::NONE];
        program.results = vec![program.reduce_window("add", &x, 0.0, &windows)];
        let draws: [fn(&mut StdRng) -> f64; 3] = [
            |_| TERM,
            |random| if random.random() { 0.0 } else { random.random::<f64>().powi(8) },
            |random| edgy(random, 1.0, 0.002).abs(),
        ];
        let calls = draws.map(|draw| vec![tensor(dtype, &shape, |_| draw(&mut random))]);
        let [batches, length, columns] = shape.map(|extent| extent as usize);
        for (call, results) in program.run(&calls) {
            let x = numbers(&calls[call][0]);
            for (batch, column) in iproduct!(0..batches, 0..columns) {
                let (mut before, mut exact) = (0.0, 0.0);
                for step in 0..length {
                    let at = (batch * length + if is_reversed { length - 1 - step } else { step }) * columns + column;
                    let got = results[0][at];
                    exact += x[at];
                    let (right, allowed) =
                        (Scalar::float(dtype, exact).to_f64(), if dtype == F16 { 1e-3 } else { 16.0 * ROUNDING });
                    assert!(is_same(got, right) || (got / right - 1.0).abs() <= allowed, "{got}, not {right}");
                    assert!(
                        got.is_nan() || if x[at] == 0.0 { got == before } else { got >= before },
                        "{got} after {before}"
                    );
                    before = got;
                }
            }
        }
    }
}

/// Shifted, strided and cropped ones too, along one axis or two.
#[test]
fn windows_that_reach_an_end_give_what_they_cover() {
    let (mut random, mut program, mut cases) = (StdRng::seed_from_u64(0), Program::default(), Vec::new());
    let shape = [19, 11];
    let x = program.argument(I32, &shape);
    while cases.len() < 40 {
        let windows = shape.map(|length| {
            let size = length + random.random_range(-2..3);
            let mut padding = [size + random.random_range(-3..3), random.random_range(-3..3)];
            padding.rotate_left(random.random_range(0..2));
            if random.random_ratio(1, 3) {
                Window::NONE
            } else {
                Window { size, stride: random.random_range(1..3), padding }
            }
        });
        let sums = program.reduce_window("add", &x, 0.0, &windows);
        program.results.push(sums);
        cases.push(windows);
    }
    let input = tensor(I32, &shape, |_| random.random_range(-99..100).into());
    let x = numbers(&input);
    for (_, results) in program.run(&[vec![input]]) {
        for (got, windows) in results.iter().zip(&cases) {
            let [rows, columns] = [0, 1].map(|axis| {
                let (window, length) = (windows[axis], shape[axis]);
                let starts = (0..window.count(length)).map(|place| place * window.stride - window.padding[0]);
                starts.map(|start| start.max(0)..(start + window.size).min(length)).collect_vec()
            });
            let sum = |(rows, columns)| {
                iproduct!(rows, columns).map(|(y, at): (i64, i64)| x[(y * shape[1] + at) as usize]).sum()
            };
            assert_eq!(*got, iproduct!(rows, columns).map(sum).collect::<Vec<f64>>(), "{windows:?}");
        }
    }
}
