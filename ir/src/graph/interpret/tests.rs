use cranelift_entity::PrimaryMap;

use super::*;
use crate::DType::{self, *};
use crate::graph::{Convolution, NanMode, Pool, Rescale, Rounding, Variable};
use crate::{Location, Signature};

fn tensor(dtype: DType, shape: &[i64], values: &[f64]) -> Tensor {
    let scalar =
        |&value: &f64| if dtype.is_float() { Scalar::float(dtype, value) } else { Scalar::int(dtype, value as i64) };
    Tensor::from_scalars(TensorType::new(dtype, shape), values.iter().map(scalar))
}

fn vector(dtype: DType, values: &[f64]) -> Tensor {
    tensor(dtype, &[values.len() as i64], values)
}

#[track_caller]
fn check(op: Op, inputs: &[Tensor], expected: Tensor) {
    assert_eq!(evaluate(&op, inputs, std::slice::from_ref(&expected.ty)), Ok(vec![expected]));
}

#[test]
fn bad_data_differs_from_an_unpredictable_result() {
    let run = |op, a, b| evaluate(&op, &[vector(I32, &[a]), vector(I32, &[b])], &[TensorType::new(I32, [1])]);
    assert!(matches!(run(Op::IntDiv, 1., 0.), Err(Violation::BadData(_))));
    assert!(matches!(run(Op::IntDiv, i32::MIN.into(), -1.), Err(Violation::BadData(_))));
    assert!(matches!(run(Op::Add, i32::MAX.into(), 1.), Err(Violation::Unpredictable(_))));
    assert!(matches!(run(Op::LogicalLeftShift, 1., 32.), Err(Violation::Unpredictable(_))));

    let values = tensor(F32, &[1, 2, 1], &[5., 6.]);
    let scatter = |rows| {
        evaluate(
            &Op::Scatter,
            &[values.clone(), tensor(I32, &[1, 2], rows), values.clone()],
            std::slice::from_ref(&values.ty),
        )
    };
    assert_eq!(scatter(&[1., 0.]), Ok(vec![tensor(F32, &[1, 2, 1], &[6., 5.])]));
    assert!(matches!(scatter(&[0., 2.]), Err(Violation::BadData(_))));
    assert!(matches!(scatter(&[1., 1.]), Err(Violation::Unpredictable(_))));
}

#[test]
fn argmax_takes_the_first_of_equals() {
    let input = [vector(F32, &[1., f64::NAN, 3., 3., f64::NAN])];
    check(Op::ArgMax { axis: 0, nan_mode: NanMode::Propagate }, &input, tensor(I32, &[], &[1.]));
    check(Op::ArgMax { axis: 0, nan_mode: NanMode::Ignore }, &input, tensor(I32, &[], &[2.]));
}

#[test]
fn double_rounding_moves_away_from_zero() {
    let zero = |dtype| vector(dtype, &[0.]);
    let quarter = [vector(I32, &[1., -2., 6.]), vector(I32, &[1073741824.]), vector(I8, &[32.]), zero(I32), zero(I8)];
    let rescale = |rounding| Op::Rescale(Rescale { rounding, input_unsigned: false, output_unsigned: false });
    check(rescale(Rounding::Single), &quarter, vector(I8, &[0., 0., 2.]));
    check(rescale(Rounding::Double), &quarter, vector(I8, &[1., -1., 2.]));
}

#[test]
fn a_wide_integer_is_rounded_once() {
    let above_a_tie = Tensor::splat([], Scalar::int(I64, (1 << 60) + (1 << 36) + 1));
    check(Op::Cast, &[above_a_tie], tensor(F32, &[], &[2f64.powi(60) + 2f64.powi(37)]));
}

#[test]
fn windows_skip_their_padding() {
    let (input, zero) = (tensor(I8, &[1, 1, 2, 1], &[3., 6.]), vector(I8, &[1.]));
    let pool = Pool { kernel: [1, 2], stride: [1, 1], pad: [[0, 0], [1, 0]] };
    let inputs = [input.clone(), zero.clone(), zero.clone()];
    check(Op::AvgPool2d { pool, accumulator: I32 }, &inputs, tensor(I8, &[1, 1, 2, 1], &[3., 5.]));

    let inputs = [input, tensor(I8, &[1, 1, 2, 1], &[11., 2.]), vector(I32, &[100.]), zero.clone(), zero];
    let (pad, dilation) = (pool.pad.to_vec(), vec![1, 1]);
    let convolution = Convolution { pad, stride: vec![1, 1], dilation, accumulator: I32, local_bound: false };
    check(Op::Conv2d(convolution.clone()), &inputs, tensor(I32, &[1, 1, 2, 1], &[102., 125.]));
    let transposed = Op::TransposeConv2d(Convolution { stride: vec![1, 2], ..convolution });
    check(transposed, &inputs, tensor(I32, &[1, 1, 5, 1], &[100., 120., 102., 150., 105.]));
}

#[test]
fn a_variable_outlives_the_call() {
    let ty = TensorType::new(I32, [1]);
    let mut module = Module::default();
    let total = module.variables.push(Variable { name: "total".into(), ty: ty.clone(), initial: None });
    let mut types = PrimaryMap::new();
    let [step, old, new] = [(); 3].map(|()| types.push((&ty).into()));
    let node = |op, inputs, outputs| Node { op, inputs, outputs, location: Location::default() };
    let nodes = vec![
        node(Op::VariableRead(total), vec![], vec![old]),
        node(Op::Add, vec![old, step], vec![new]),
        node(Op::VariableWrite(total), vec![new], vec![]),
    ];
    let ports = vec![crate::Port::new("x", ty)];
    let signature = Signature { name: "main".into(), inputs: ports.clone(), outputs: ports };
    module.functions.push(Function {
        signature,
        types,
        body: Region { arguments: vec![step], nodes, results: vec![new] },
    });

    let mut interpreter = Interpreter::new(&module);
    assert_eq!(interpreter.call(0, &[vector(I32, &[3.])]), Ok(vec![vector(I32, &[3.])]));
    assert_eq!(interpreter.call(0, &[vector(I32, &[4.])]), Ok(vec![vector(I32, &[7.])]));
}
