//! Arithmetic that the compiler merges, reorders or replaces.

use itertools::{Itertools, iproduct, izip};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tosa_aot_ir::DType::{F32, F64};
use tosa_aot_ir::TensorType;

use super::{GREATEST, LEAST_NORMAL, Program, ROUNDING, Value, edgy, is_same, numbers, tensor};

/// An exact result, and the error that TOSA allows the operators so far. That is infinite once they may overflow.
#[derive(Clone, Copy, Debug)]
struct Bounded {
    exact: f64,
    error: f64,
}

impl Bounded {
    fn exact(exact: f64) -> Self {
        Self { exact, error: 0.0 }
    }

    fn dot(pairs: impl Iterator<Item = (f64, f64)>) -> Self {
        let (mut exact, mut size, mut terms) = (0.0, 0.0, 1.0);
        for (x, w) in pairs {
            (exact, terms) = (exact + x * w, terms + 1.0);
            size += if (x * w).is_finite() { x.abs().max(LEAST_NORMAL) * w.abs().max(LEAST_NORMAL) } else { 0.0 };
        }
        let error = 2.0 * terms * (size * ROUNDING).max(LEAST_NORMAL);
        Self { exact, error: if size + error < GREATEST { error } else { f64::INFINITY } }
    }

    fn then(self, operation: &str, by: f64) -> Self {
        let (exact, gain) = match operation {
            "add" => (self.exact + by, 1.0),
            "subtract" => (self.exact - by, 1.0),
            "multiply" => (self.exact * by, by.abs()),
            _ => (self.exact / by, 1.0 / by.abs()),
        };
        if self.error.is_infinite() || !self.exact.is_finite() {
            return Self { exact, ..self };
        }
        // Nothing is left to chance by an infinite factor, if the other is clear of 0.
        if !exact.is_finite() && self.exact.abs() > self.error {
            return Self::exact(exact);
        }
        let reach = exact.abs() + self.error * gain;
        let error = self.error * gain + (reach * ROUNDING * 1.001).max(LEAST_NORMAL);
        Self { exact, error: if reach < GREATEST { error } else { f64::INFINITY } }
    }

    fn admits(self, got: f64) -> bool {
        self.error.is_infinite() || is_same(got, self.exact) || (got - self.exact).abs() <= self.error
    }
}

/// A vector along the columns of `like`.
fn columns(program: &mut Program, elements: &[f64], like: &Value) -> Value {
    let vector = program.constant(&tensor(F32, &[elements.len() as i64], |at| elements[at]));
    program.apply("broadcast_in_dim", &[&vector], "{broadcast_dimensions = array<i64: 1>}", like.ty.clone())
}

#[test]
fn constants_after_a_product_keep_the_bound_of_each_operator() {
    const ROWS: usize = 24;
    const COLUMNS: usize = 5;
    let chains: [&[&str]; 8] = [
        &["add"],
        &["multiply"],
        &["multiply", "add"],
        &["add", "multiply"],
        &["divide", "multiply"],
        &["subtract", "multiply", "multiply", "add"],
        &["add", "subtract", "divide", "subtract"],
        &["add", "add", "multiply", "add", "multiply"],
    ];
    for (seed, depth) in [(0, 1), (1, 9), (2, 40)] {
        let (mut random, mut program) = (StdRng::seed_from_u64(seed), Program::default());
        let x = program.argument(F32, &[ROWS as i64, depth as i64]);
        let mut layers = Vec::new();
        for (chain, variant) in iproduct!(chains, 0..5) {
            let size = [1.0, 1.0, 1e-30, 1e30, 1.0][variant];
            let weights = tensor(F32, &[depth as i64, COLUMNS as i64], |_| edgy(&mut random, size, 0.0));
            let w = program.constant(&weights);
            let mut y = program.product(&x, &w);
            let mut links = Vec::new();
            for &operation in chain {
                let size = if variant == 0 { 1.0 } else { *[1.0, 1e-3, 1e6, 1e-16, 1e16].choose(&mut random).unwrap() };
                let by = [(); COLUMNS].map(|()| edgy(&mut random, size, if variant == 4 { 0.2 } else { 0.0 }));
                let constant = columns(&mut program, &by, &y);
                y = program.binary(operation, &y, &constant);
                links.push((operation, by));
            }
            program.results.push(y);
            layers.push((numbers(&weights), links));
        }
        let sizes = [1.0, 1e-5, 1e-7, 1e-8, 1e-9, 1e-30, 1e30, 1e7];
        let calls = [0.0, 0.0, 0.5 / depth as f64].map(|share| {
            vec![tensor(F32, &x.ty.shape, |at| edgy(&mut random, sizes[at / depth % sizes.len()], share))]
        });
        for (call, results) in program.run(&calls) {
            let x = numbers(&calls[call][0]);
            for ((result, (w, links)), row, column) in iproduct!(izip!(&results, &layers), 0..ROWS, 0..COLUMNS) {
                let sum = Bounded::dot((0..depth).map(|k| (x[row * depth + k], w[k * COLUMNS + column])));
                let right = links.iter().fold(sum, |value, (operation, by)| value.then(operation, by[column]));
                let got = result[row * COLUMNS + column];
                assert!(right.admits(got), "{got:e}, not {right:?}, from {sum:?} and column {column} of {links:?}");
            }
        }
    }
}

#[test]
fn a_batch_norm_forms_no_factor_that_could_overflow() {
    let (mut random, mut program) = (StdRng::seed_from_u64(0), Program::default());
    let arguments = [&[2, 2000][..], &[2000], &[2000], &[2000], &[2000]].map(|shape| program.argument(F32, shape));
    let attributes = "{epsilon = 0.0 : f32, feature_index = 1 : i64}";
    let y = program.apply("batch_norm_inference", &arguments.each_ref(), attributes, arguments[0].ty.clone());
    program.results.push(y);
    let call = arguments.each_ref().map(|argument| tensor(F32, &argument.ty.shape, |_| edgy(&mut random, 1.0, 0.7)));
    let [x, scale, offset, mean, variance] = call.each_ref().map(numbers);
    for (_, results) in program.run(&[call.to_vec()]) {
        for (at, &got) in results[0].iter().enumerate() {
            let feature = at % 2000;
            // The square root has a rounding of its own, and so has its reciprocal.
            let centered = Bounded::exact(x[at]).then("subtract", mean[feature]).then("multiply", 1.0);
            let normal = centered.then("divide", (variance[feature] + 0.0).sqrt()).then("multiply", 1.0);
            let right = normal.then("multiply", scale[feature]).then("add", offset[feature]);
            assert!(right.admits(got), "{got:e}, not {right:?}");
        }
    }
}

#[test]
fn a_reordered_sum_keeps_the_bound_of_a_dot_product() {
    for (seed, length) in [(0, 3), (1, 37), (2, 300), (3, 5000)] {
        let (mut random, mut program) = (StdRng::seed_from_u64(seed), Program::default());
        let [rows, columns] = [[24, length], [length, 24]].map(|shape| program.argument(F32, &shape));
        let sums = [program.reduce("add", &rows, 0.0, &[1]), program.reduce("add", &columns, 0.0, &[0])];
        let product = program.product(&rows, &columns);
        program.results.extend(sums.into_iter().chain([product]));
        let calls = [1.0, 1e-39, 1e17].map(|size| {
            let mut draw = |x: &Value| tensor(F32, &x.ty.shape, |_| edgy(&mut random, size, 1.0 / length as f64));
            vec![draw(&rows), draw(&columns)]
        });
        for (call, results) in program.run(&calls) {
            let ([a, b], length) = ([0, 1].map(|at| numbers(&calls[call][at])), length as usize);
            let (row, column) = (|at: usize| a[at * length..][..length].iter(), |at: usize| b[at..].iter().step_by(24));
            let right = (0..24).map(|at| Bounded::dot(row(at).map(|&x| (x, 1.0))));
            let right = right.chain((0..24).map(|at| Bounded::dot(column(at).map(|&x| (x, 1.0)))));
            let products = iproduct!(0..24, 0..24).map(|(i, j)| Bounded::dot(row(i).copied().zip(column(j).copied())));
            for (got, right) in results.concat().into_iter().zip_eq(right.chain(products)) {
                assert!(right.admits(got) && (got.is_nan() || !right.exact.is_nan()), "{got:e}, not {right:?}");
            }
        }
    }
}

#[test]
fn a_product_is_that_of_its_factors_in_order() {
    let (mut random, mut program) = (StdRng::seed_from_u64(0), Program::default());
    let shapes: [(&[i64], &[usize]); 3] = [(&[40, 600], &[1]), (&[1, 40, 600], &[0, 2]), (&[2, 40, 300], &[0, 2])];
    for (shape, axes) in shapes {
        let x = program.argument(F32, shape);
        let product = program.reduce("multiply", &x, 1.0, axes);
        program.results.push(product);
    }
    // Each second factor nearly undoes the one before.
    let pairs = (0..40 * 300).map(|at| {
        let factor = edgy(&mut random, [4.0, 1e30, 1e-30][at / 300 % 3], 0.005);
        [factor, if factor.is_normal() { f64::from((random.random_range(0.9..1.1) / factor) as f32) } else { 1.0 }]
    });
    let factors = pairs.flatten().collect_vec();
    let places: [fn(usize) -> usize; 3] = [|at| at, |at| at, |at| at / 300 % 40 * 600 + at / 12000 * 300 + at % 300];
    let call = izip!(shapes, places).map(|((shape, _), place)| tensor(F32, shape, |at| factors[place(at)])).collect();
    for (_, results) in program.run(&[call]) {
        for (got, line) in results.concat().into_iter().zip(factors.chunks(600).cycle()) {
            let right = f64::from(line.iter().product::<f64>() as f32);
            assert!(is_same(got, right), "{got:e}, not {right:e}");
        }
    }
}

#[test]
fn a_whole_power_rounds_once() {
    let exponents = [-64, -7, -3, -2, -1, 0, 1, 2, 3, 4, 5, 13, 64];
    let (mut random, mut program) = (StdRng::seed_from_u64(0), Program::default());
    let x = program.argument(F32, &[4000]);
    for exponent in exponents {
        let power = program.with_number("power", &x, exponent.into());
        program.results.push(power);
    }
    let bases = tensor(F32, &[4000], |_| edgy(&mut random, 1.0, 0.3));
    for (_, results) in program.run(&[vec![bases.clone()]]) {
        for ((result, exponent), (at, base)) in
            iproduct!(izip!(&results, exponents), numbers(&bases).into_iter().enumerate())
        {
            let (got, right) = (result[at], base.powf(exponent.into()));
            let is_close = right != 0.0 && (got / right - 1.0).abs() <= 1.001 * ROUNDING;
            assert!(is_close || is_same(got, f64::from(right as f32)), "{base:e}^{exponent} is {got:e}, not {right:e}");
        }
    }
}

#[test]
fn the_gate_of_a_mish_is_within_five_roundings() {
    let (mut random, mut program) = (StdRng::seed_from_u64(0), Program::default());
    let x = program.argument(F32, &[4000]);
    let mut through = |operations: &[&str], x: &Value| {
        operations.iter().fold(x.clone(), |x, operation| program.apply(operation, &[&x], "", x.ty.clone()))
    };
    let curve = through(&["abs", "negate", "exponential", "log_plus_one"], &x);
    let ramp = program.with_number("maximum", &x, 0.0);
    let softplus = program.binary("add", &ramp, &curve);
    let gate = program.apply("tanh", &[&softplus], "", x.ty.clone());
    program.results.push(gate);
    let input = tensor(F32, &[4000], |at| edgy(&mut random, [1.0, 10.0, 100.0][at % 3], 0.2));
    for (_, results) in program.run(&[vec![input.clone()]]) {
        for (&got, x) in results[0].iter().zip(numbers(&input)) {
            let right = x.exp().ln_1p().tanh();
            let is_close = (got - right).abs() <= (5.0 * ROUNDING * right).max(LEAST_NORMAL);
            assert!(is_close || is_same(got, right), "{got:e}, not {right:e}, at {x:e}");
        }
    }
}

#[test]
fn powers_of_two_change_no_bit() {
    for dtype in [F32, F64] {
        let (mut random, mut program) = (StdRng::seed_from_u64(0), Program::default());
        let x = program.argument(dtype, &[2000]);
        let size = program.apply("abs", &[&x], "", x.ty.clone());
        let scales = [0.5, -0.5, 2f64.powi(-30), -(2f64.powi(30)), 2f64.powi(-127), 3.0];
        for scale in scales {
            let sum = program.with_number("add", &size, -1.0);
            let results = [program.with_number("divide", &x, scale), program.with_number("multiply", &sum, scale)];
            program.results.extend(results);
        }
        let input = tensor(dtype, &[2000], |at| if at == 0 { 1.0 } else { edgy(&mut random, 1.0, 0.7) });
        let (x, rounded) = (numbers(&input), |x: f64| if dtype == F32 { f64::from(x as f32) } else { x });
        for (_, results) in program.run(&[vec![input.clone()]]) {
            for ((pair, scale), at) in iproduct!(results.chunks(2).zip(scales), 0..2000) {
                let right = [x[at] / scale, rounded(x[at].abs() - 1.0) * scale].map(rounded);
                assert!(is_same(pair[0][at], right[0]) && is_same(pair[1][at], right[1]), "{:e} and {scale:e}", x[at]);
            }
        }
    }
}

#[test]
fn a_multiply_add_rounds_once_or_twice() {
    let (mut random, mut program) = (StdRng::seed_from_u64(0), Program::default());
    let ty = TensorType::new(F32, [4000]);
    let [a, b, c] = [(); 3].map(|()| program.argument(F32, &ty.shape));
    let product = program.binary("multiply", &a, &b);
    let sum = program.binary("add", &product, &c);
    program.results.push(sum);
    let call = [(); 3].map(|()| tensor(F32, &ty.shape, |_| edgy(&mut random, 1.0, 0.7)));
    let [a, b, c] = call.each_ref().map(numbers);
    for (_, results) in program.run(&[call.to_vec()]) {
        for (&got, &a, &b, &c) in izip!(&results[0], &a, &b, &c) {
            let [a, b, c] = [a, b, c].map(|x| x as f32);
            assert!([a.mul_add(b, c), a * b + c].iter().any(|&right| is_same(got, right.into())), "{a} * {b} + {c}");
        }
    }
}
