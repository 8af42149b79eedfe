//! Rounding to `f16`, which one instruction does where the CPU has it.

use tosa_aot_ir::DType::{F16, F32};
use tosa_aot_ir::{Scalar, TensorType};

use super::{Program, is_same, tensor};

#[test]
fn every_tie_and_its_neighbors_round_to_the_nearest_even() {
    let half = |bits: u64| Scalar { dtype: F16, bits }.to_f64();
    // The tie above the greatest number leads to infinity.
    let ties = (0..0x7bff).map(|bits| (half(bits) + half(bits + 1)) / 2.0).chain([65520.0]).map(|tie| tie as f32);
    let numbers = ties.flat_map(|tie| [tie.next_down(), tie, tie.next_up()]).chain([0.0, f32::INFINITY, f32::NAN]);
    let numbers = Vec::from_iter(numbers.flat_map(|number| [number, -number]).map(f64::from));

    let (mut program, shape) = (Program::default(), [numbers.len() as i64]);
    let x = program.argument(F32, &shape);
    let narrow = program.apply("convert", &[&x], "", TensorType::new(F16, shape));
    let tripled = program.with_number("multiply", &narrow, 3.0);
    let wide = program.apply("convert", &[&tripled], "", TensorType::new(F32, shape));
    program.results = vec![narrow, wide];
    let round = |number: f64| Scalar::float(F16, number).to_f64();
    for (_, results) in program.run(&[vec![tensor(F32, &shape, |at| numbers[at])]]) {
        for (at, &number) in numbers.iter().enumerate() {
            assert!(is_same(results[0][at], round(number)), "{number} became {}", results[0][at]);
            assert!(is_same(results[1][at], round(3.0 * round(number))), "{number} tripled to {}", results[1][at]);
        }
    }
}
