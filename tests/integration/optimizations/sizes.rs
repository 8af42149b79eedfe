//! That sizes which vary cost no optimization, in any class of size.

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tosa_aot_ir::graph::{self, Convolution, NanMode, Node, Op, Region, ValueId};
use tosa_aot_ir::size::{Requirements, Symbol};
use tosa_aot_ir::{DType, IntoShape, Location, Port, Scalar, Signature, Size, Tensor, TensorType, ValueType, shape};
use tosa_aot_ir_cpu::loops::{Instruction, Statement};
use tosa_aot_ir_cpu::program::StageKind::{self, Contraction, Window};
use tosa_aot_ir_cpu::program::{Compute, Program, Step};
use tosa_aot_lowering_cpu::{Settings, lower, lower_until};
use tosa_aot_machine::Target;

use super::{TARGETS, statements};

#[test]
fn bias_and_activation_join_the_convolution_and_padding_is_a_border() {
    let module = Graph::of(shape![1, symbol(0, 96), 64, 16], |graph, x| {
        let expanded = graph.conv(x, 48, 1);
        let filtered = graph.depthwise(expanded);
        graph.conv(filtered, 16, 1)
    });
    for target in TARGETS {
        for class in classes(&lowered(&module, target, true)) {
            assert_eq!(stages(&class), [Contraction, Window, Contraction]);
        }
    }
}

#[test]
fn no_load_tests_its_index_where_both_sides_vary() {
    let module = Graph::of(shape![1, symbol(0, 96), symbol(1, 96), 16], |graph, x| {
        let first = graph.conv(x, 32, 3);
        let second = graph.depthwise(first);
        graph.conv(second, 16, 3)
    });
    let settings = Settings::new(Target::AVX2, false);
    let scheduled =
        lower_until(module.clone(), &settings, Some("schedule"), &mut Default::default()).unwrap().to_string();
    let sums = scheduled.lines().filter(|line| line.contains(", then ")).collect_vec();
    assert!(sums.len() >= 3 && sums.iter().all(|sum| !sum.contains(" if ")), "{scheduled}");
}

#[test]
fn a_float_maximum_over_a_length_that_varies_takes_vectors() {
    let module = Graph::of(shape![96, symbol(0, 512)], |graph, x| {
        graph.shaped(Op::Reduce { op: graph::ReduceOp::Max(NanMode::Propagate), axis: 1 }, &[x], shape![96, 1])
    });
    for target in TARGETS {
        let settings = Settings::new(target, false);
        let scheduled =
            lower_until(module.clone(), &settings, Some("schedule"), &mut Default::default()).unwrap().to_string();
        assert!(scheduled.contains("vectors of") && !scheduled.contains("a, b, scalar"), "{scheduled}");
    }
}

#[test]
fn winograd_saves_products() {
    let module = Graph::of(shape![symbol(0, 2), symbol(1, 224), symbol(2, 224), 64], |graph, x| graph.conv(x, 64, 3));
    for target in TARGETS {
        let [direct, tiled] = [false, true].map(|winograd| {
            let program = lowered(&module, target, winograd);
            classes(&program).last().unwrap().iter().map(|step| step.flops).sum::<u64>()
        });
        assert!(2 * tiled < direct, "{tiled} of {direct}");
    }
}

#[test]
fn a_linear_layer_between_reshapes_makes_no_copy() {
    for target in TARGETS {
        for class in classes(&lowered(&linear_layers(symbol(0, 4), symbol(1, 256)), target, true)) {
            let stages = stages(&class);
            // With two sizes that vary, the input and the output are denser than the tensors between them.
            let inner = stages.iter().skip_while(|&&own| own != Contraction).take_while(|&&own| own == Contraction);
            assert!(inner.count() == 3 && stages.len() <= 5, "{stages:?}");
        }
        for class in classes(&lowered(&linear_layers(Size::ONE, symbol(0, 256)), target, true)) {
            assert_eq!(stages(&class), [Contraction; 3]);
        }
    }
}

#[test]
fn the_classes_share_their_weights() {
    let convolutions = |side: [Size; 2]| {
        Graph::of(shape![1, side[0], side[1], 64], |graph, x| {
            [3, 1, 3].into_iter().fold(x, |x, k| graph.conv(x, 64, k))
        })
    };
    let pairs = [
        [linear_layers(4.into(), 256.into()), linear_layers(symbol(0, 4), symbol(1, 256))],
        [convolutions([128.into(); 2]), convolutions([symbol(0, 128), symbol(1, 128)])],
    ];
    for (target, pair) in TARGETS.into_iter().cartesian_product(&pairs) {
        let [fixed, varying] = pair.each_ref().map(|module| lowered(module, target, true));
        assert!(classes(&varying).len() > 1);
        let (fixed, varying) = (fixed.weights.bytes, varying.weights.bytes);
        assert!(varying * 10 <= fixed * 11, "{varying} bytes, where fixed sizes take {fixed}");
    }
}

#[test]
fn a_short_call_leaves_tasks_out() {
    let program = lowered(&linear_layers(Size::ONE, symbol(0, 4096)), Target::AVX2, true);
    for step in classes(&program).pop().unwrap() {
        let shortest: i64 = step.grid.iter().map(|side| side.used.least()).product();
        assert!(!step.grid.is_empty() && 4 * shortest <= step.tasks() as i64, "{shortest} of {}", step.tasks());
    }
}

#[test]
fn a_dense_result_joins_the_tasks_that_compute_its_rows() {
    let module = Graph::of(shape![symbol(0, 8), symbol(1, 256), 8192], |graph, x| {
        let powers = graph.op(Op::Exp, &[x]);
        let sums = graph.op(Op::Reduce { op: graph::ReduceOp::Sum, axis: 2 }, &[powers]);
        graph.op(Op::Sub, &[powers, sums])
    });
    for target in TARGETS {
        let program = lowered(&module, target, true);
        let last = classes(&program).pop().unwrap().pop().unwrap();
        assert!(last.stages.contains(&StageKind::Reduction), "{:?}", last.stages);
    }
}

#[test]
fn the_rows_that_end_a_length_are_transposed_like_the_others() {
    let module = Graph::of(shape![symbol(0, 512), 64], |graph, x| {
        let turned = graph.op(Op::Transpose { permutation: vec![1, 0] }, &[x]);
        graph.op(Op::Exp, &[turned])
    });
    for target in TARGETS {
        let program = lowered(&module, target, true);
        let gathers = |own: &&Statement| matches!(own, Statement::Define(_, Instruction::Gather { .. }));
        assert_eq!(statements(&program).into_iter().filter(gathers).count(), 0);
    }
}

fn linear_layers(batch: Size, length: Size) -> graph::Module {
    Graph::of(shape![batch, length, 96], |graph, x| [192, 128, 96].into_iter().fold(x, |x, n| graph.linear(x, n)))
}

fn symbol(number: u32, most: i64) -> Size {
    Symbol { number, name: format!("n{number}").into(), least: 1, most, is_measured: false }.into()
}

fn lowered(module: &graph::Module, target: Target, winograd: bool) -> Program {
    lower(module.clone(), &Settings::new(target, winograd), &mut Default::default()).unwrap()
}

/// The steps of each class of size, from the smallest.
fn classes(program: &Program) -> Vec<Vec<&Compute>> {
    fn within(steps: &[Step]) -> Vec<Vec<&Compute>> {
        if let Some(Step::If { then_steps, else_steps, .. }) = steps.last() {
            return [within(then_steps), within(else_steps)].concat();
        }
        vec![steps.iter().filter_map(|step| if let Step::Compute(step) = step { Some(step) } else { None }).collect()]
    }
    within(&program.functions[0].steps)
}

fn stages(steps: &[&Compute]) -> Vec<StageKind> {
    steps.iter().flat_map(|step| step.stages.clone()).collect()
}

/// Layers of `F32`, each with a bias and an activation.
struct Graph {
    types: PrimaryMap<ValueId, ValueType>,
    nodes: Vec<Node>,
    rng: StdRng,
}

impl Graph {
    fn of(input: Vec<Size>, layers: impl FnOnce(&mut Self, ValueId) -> ValueId) -> graph::Module {
        let mut graph = Self { types: PrimaryMap::new(), nodes: Vec::new(), rng: StdRng::seed_from_u64(0) };
        let x = graph.types.push(ValueType::new(DType::F32, input));
        let (y, Self { types, nodes, .. }) = (layers(&mut graph, x), graph);
        let [inputs, outputs] = [x, y].map(|id| vec![Port::new(id.to_string(), types[id].clone())]);
        let (signature, body) = (
            Signature { name: "main".into(), inputs, outputs },
            Region { arguments: vec![x], nodes, results: vec![y] },
        );
        graph::Module { functions: vec![graph::Function { signature, types, body }], ..Default::default() }
    }

    fn shaped(&mut self, op: Op, inputs: &[ValueId], shape: impl IntoShape) -> ValueId {
        let result = self.types.push(ValueType::new(DType::F32, shape));
        self.nodes.push(Node { op, inputs: inputs.into(), outputs: vec![result], location: Location::default() });
        result
    }

    fn op(&mut self, op: Op, inputs: &[ValueId]) -> ValueId {
        let types = inputs.iter().map(|&id| &self.types[id]).collect_vec();
        let shape = graph::result_shape(&op, &types, &mut Requirements::default()).unwrap();
        self.shaped(op, inputs, shape)
    }

    fn weights(&mut self, shape: &[i64]) -> ValueId {
        let ty = TensorType::new(DType::F32, shape);
        let elements = (0..ty.elements()).map(|_| Scalar::float(DType::F32, self.rng.random_range(-1.0..1.0)));
        let tensor = Tensor::from_scalars(ty, elements);
        self.op(Op::Const(tensor), &[])
    }

    fn zero(&mut self) -> ValueId {
        self.op(Op::Const(Tensor::splat([1], Scalar::zero(DType::F32))), &[])
    }

    fn channels(&self, x: ValueId) -> i64 {
        self.types[x].shape.last().unwrap().most()
    }

    fn relu(&mut self, x: ValueId) -> ValueId {
        let [min, max] = [0.0, 6.0].map(|limit| Scalar::float(DType::F32, limit));
        self.op(Op::Clamp { min, max, nan_mode: NanMode::Propagate }, &[x])
    }

    fn conv(&mut self, x: ValueId, channels: i64, kernel: i64) -> ValueId {
        self.convolve(Op::Conv2d, x, [channels, kernel, kernel, self.channels(x)], channels)
    }

    fn depthwise(&mut self, x: ValueId) -> ValueId {
        self.convolve(Op::DepthwiseConv2d, x, [3, 3, self.channels(x), 1], self.channels(x))
    }

    fn convolve(&mut self, kind: fn(Convolution) -> Op, x: ValueId, filter: [i64; 4], channels: i64) -> ValueId {
        let (pad, stride, dilation) = (vec![[filter[1] / 2; 2]; 2], vec![1; 2], vec![1; 2]);
        let inputs = [x, self.weights(&filter), self.weights(&[channels]), self.zero(), self.zero()];
        let op = kind(Convolution { pad, stride, dilation, accumulator: DType::F32, local_bound: false });
        let sums = self.op(op, &inputs);
        self.relu(sums)
    }

    /// Of `[batch, length, features]`, which a matrix product takes as one run of rows.
    fn linear(&mut self, x: ValueId, features: i64) -> ValueId {
        let (batch, length, depth) = (self.types[x].shape[0], self.types[x].shape[1], self.channels(x));
        let rows = self.shaped(Op::Reshape, &[x], shape![1, batch * length, depth]);
        let inputs = [rows, self.weights(&[1, depth, features]), self.zero(), self.zero()];
        let product = self.op(Op::MatMul { may_round_input: false }, &inputs);
        let inputs =
            [self.shaped(Op::Reshape, &[product], shape![batch, length, features]), self.weights(&[1, 1, features])];
        let biased = self.op(Op::Add, &inputs);
        self.relu(biased)
    }
}
