//! Random modules with variables, several functions on the same weights, and updates within branches and loops.
//!
//! Every tensor is a matrix of small integers, and every operator is exact. So the interpreter's results are the only
//! right ones, and a single stale element shows.

use std::iter::repeat_with;

use cranelift_entity::{EntityRef, PrimaryMap};
use itertools::Itertools;
use tosa_aot_ir::graph::interpret::Interpreter;
use tosa_aot_ir::graph::{Function, Module, Node, Op, ReduceOp, Region, ValueId, Variable, VariableId};
use tosa_aot_ir::{DType, Location, Port, Scalar, Signature, Tensor, TensorType};

use super::generator::Generator;
use super::scenario::{Call, Expected, Scenario};

/// The size of a scenario, unless it is being shrunk.
pub const STATEMENTS: usize = 12;
const MOST_NESTING: usize = 2;

/// Each function has at most `statements`, nested ones included. With fewer, each is the start of what it was.
pub fn scenario(seed: u64, statements: usize) -> Scenario {
    let mut random = Generator::new(seed);
    let shared = Shared::new(&mut random);
    let variable = |number| {
        let initial = random.chance(0.7).then(|| shared.matrix(&mut random));
        Variable { name: format!("state{number}"), ty: shared.ty(), initial }
    };
    let variables = (0..shared.variables).map(variable).collect();
    let function = |number| Writer::function(&shared, seed * 8 + number, format!("f{number}"), statements);
    let module =
        Module { functions: (0..random.int(1..=3) as u64).map(function).collect(), variables, ..Module::default() };

    let mut interpreter = Interpreter::new(&module);
    let call = || {
        let (function, row) = (random.below(module.functions.len()), random.int(0..=shared.rows - 1));
        let arguments = vec![shared.matrix(&mut random), Tensor::splat([1, 1], Scalar::int(DType::I32, row))];
        let results = interpreter.call(function, &arguments).unwrap();
        Call {
            function,
            arguments,
            expected: results.into_iter().map(|tensor| Expected { tensor, tolerance: 0.0 }).collect(),
        }
    };
    let calls = repeat_with(call).take(6).collect();
    Scenario { module, calls }
}

/// What the functions of a module have in common.
struct Shared {
    rows: i64,
    columns: i64,
    variables: usize,
    /// Square, with a row for each column of a matrix. Products and gathers both read it.
    weights: Tensor,
}

impl Shared {
    fn new(random: &mut Generator) -> Self {
        let (rows, columns) = (random.pick(&[1, 2, 4, 32, 128]), random.pick(&[1, 4, 8, 32, 64]));
        let dtype = random.pick(&[DType::F32, DType::F32, DType::I8]);
        let weights = random.filled(dtype, [1, columns, columns], |random| random.int(-8..=8) as f64).largest;
        Self { rows, columns, variables: random.below(4), weights }
    }

    fn ty(&self) -> TensorType {
        TensorType::new(DType::I32, [1, self.rows, self.columns])
    }

    fn matrix(&self, random: &mut Generator) -> Tensor {
        random.uniform(DType::I32, &self.ty().shape, 0.0, 127.0).largest
    }
}

/// Writes one function.
struct Writer<'a> {
    shared: &'a Shared,
    random: Generator,
    types: PrimaryMap<ValueId, TensorType>,
    /// Of the region that is being written.
    nodes: Vec<Node>,
    /// The matrices in scope, the latest last. Their elements are from 0 to 127.
    matrices: Vec<ValueId>,
    /// The numbers of rows in scope.
    indices: Vec<ValueId>,
    statements_left: usize,
    nesting: usize,
}

impl<'a> Writer<'a> {
    fn function(shared: &'a Shared, seed: u64, name: String, statements: usize) -> Function {
        let mut types = PrimaryMap::new();
        let arguments = vec![types.push(shared.ty()), types.push(TensorType::new(DType::I32, [1, 1]))];
        let mut writer = Self {
            shared,
            random: Generator::new(seed),
            types,
            nodes: Vec::new(),
            matrices: vec![arguments[0]],
            indices: vec![arguments[1]],
            statements_left: statements,
            nesting: 0,
        };
        writer.statements(statements);
        let results = (0..writer.random.int(1..=3)).map(|_| writer.matrix()).collect_vec();
        let ports = |kind: &str, ids: &[ValueId]| {
            let port = |(at, &id): (usize, &ValueId)| Port::new(format!("{kind}{at}"), &writer.types[id]);
            ids.iter().enumerate().map(port).collect()
        };
        let signature = Signature { name, inputs: ports("in", &arguments), outputs: ports("out", &results) };
        let types = writer.types.values().map(Into::into).collect();
        Function { signature, types, body: Region { arguments, nodes: writer.nodes, results } }
    }

    fn statements(&mut self, most: usize) {
        for _ in 0..most {
            let Some(left) = self.statements_left.checked_sub(1) else { return };
            self.statements_left = left;
            self.statement();
        }
    }

    fn statement(&mut self) {
        let variable = (self.shared.variables > 0).then(|| VariableId::new(self.random.below(self.shared.variables)));
        let (ty, matrix) = (self.shared.ty(), self.matrix());
        let made = match (self.random.below(14), variable) {
            (0..3, Some(variable)) => vec![self.op(Op::VariableRead(variable), &[], ty)],
            (3..6, Some(variable)) => self.op_with_results(Op::VariableWrite(variable), &[matrix], &[]),
            (6, _) => {
                let other = if self.random.chance(0.5) { self.matrix() } else { self.row() };
                vec![self.op(Op::BitwiseXor, &[matrix, other], ty)]
            }
            (7, _) => {
                let axis = 1 + self.random.below(2);
                vec![self.op(Op::Reverse { axis }, &[matrix], ty)]
            }
            (8, _) => vec![self.product(matrix)],
            (9, _) if self.nesting < MOST_NESTING => self.branch(),
            (10, _) if self.nesting < MOST_NESTING => self.repeat(),
            _ => {
                let (index, row) = (self.index(), self.row());
                vec![self.op(Op::Scatter, &[matrix, index, row], ty)]
            }
        };
        self.matrices.extend(made);
    }

    /// Mostly the latest, which makes chains of updates. An older one keeps an old version alive.
    fn matrix(&mut self) -> ValueId {
        if self.random.chance(0.6) { self.matrices[self.matrices.len() - 1] } else { self.random.pick(&self.matrices) }
    }

    fn index(&mut self) -> ValueId {
        let (index, mask) = (self.random.pick(&self.indices), self.random.int(0..=self.shared.rows - 1));
        self.with_constant(Op::BitwiseXor, index, mask)
    }

    fn row(&mut self) -> ValueId {
        let (matrix, index, shape) = (self.matrix(), self.index(), [1, 1, self.shared.columns]);
        let ty = TensorType::new(DType::I32, shape);
        let row = match self.random.below(4) {
            0 => self.op(Op::Reduce { op: ReduceOp::Sum, axis: 1 }, &[matrix], ty),
            1 => {
                let weights = self.constant(self.shared.weights.clone());
                let index = self.with_constant(Op::BitwiseAnd, index, self.shared.columns - 1);
                let row = self.op(Op::Gather, &[weights, index], TensorType::new(self.types[weights].dtype, shape));
                self.cast(row, DType::I32)
            }
            _ => self.op(Op::Gather, &[matrix, index], ty),
        };
        let row = if self.random.chance(0.3) { self.product(row) } else { row };
        self.with_constant(Op::BitwiseAnd, row, 127)
    }

    /// By the weights, or by their transpose as a constant of its own.
    fn product(&mut self, x: ValueId) -> ValueId {
        let (mut weights, side) = (self.shared.weights.clone(), self.shared.columns as usize);
        if self.random.chance(0.6) {
            let elements = (0..side * side).map(|at| weights.get(at % side * side + at / side)).collect_vec();
            weights = Tensor::from_scalars(weights.ty, elements);
        }
        let dtype = weights.ty.dtype;
        let sums = TensorType::new(if dtype.is_float() { dtype } else { DType::I32 }, self.types[x].shape.clone());
        let (x, weights) = (self.cast(x, dtype), self.constant(weights));
        let zero = self.constant(Tensor::splat([1], Scalar::zero(dtype)));
        let product = self.op(Op::MatMul { may_round_input: false }, &[x, weights, zero, zero], sums);
        let product = self.cast(product, DType::I32);
        self.with_constant(Op::BitwiseAnd, product, 127)
    }

    fn branch(&mut self) -> Vec<ValueId> {
        let (index, types) = (self.index(), vec![self.shared.ty(); 1 + self.random.below(2)]);
        let condition = self.compare(index, self.shared.rows / 2);
        let [then_region, else_region] = [(); 2].map(|()| {
            self.region(&[], |writer, _| {
                let count = writer.random.below(4);
                writer.statements(count);
                types.iter().map(|_| writer.matrix()).collect()
            })
        });
        self.op_with_results(Op::CondIf { then_region, else_region }, &[condition], &types)
    }

    /// A loop of up to three rounds. It may swap what it carries, or hand it on unchanged.
    fn repeat(&mut self) -> Vec<ValueId> {
        let rounds = self.random.int(0..=3);
        let mut inputs = vec![self.constant(Tensor::splat([1, 1], Scalar::int(DType::I32, rounds)))];
        inputs.extend((0..self.random.int(1..=2)).map(|_| self.matrix()));
        let types = inputs.iter().map(|&id| self.types[id].clone()).collect_vec();
        let condition = self.region(&types, |writer, arguments| vec![writer.compare(arguments[0], 1)]);
        let body = self.region(&types, |writer, arguments| {
            let index = writer.with_constant(Op::BitwiseAnd, arguments[0], writer.shared.rows - 1);
            writer.indices.push(index);
            writer.matrices.extend(&arguments[1..]);
            let count = writer.random.below(5);
            writer.statements(count);
            let left = writer.with_constant(Op::Sub, arguments[0], 1);
            [left].into_iter().chain(arguments[1..].iter().map(|_| writer.matrix())).collect()
        });
        self.op_with_results(Op::WhileLoop { condition, body }, &inputs, &types).split_off(1)
    }

    fn region(&mut self, types: &[TensorType], write: impl FnOnce(&mut Self, &[ValueId]) -> Vec<ValueId>) -> Region {
        let (outer, matrices, indices) = (std::mem::take(&mut self.nodes), self.matrices.len(), self.indices.len());
        let arguments = types.iter().map(|ty| self.types.push(ty.clone())).collect_vec();
        self.nesting += 1;
        let results = write(self, &arguments);
        self.nesting -= 1;
        self.matrices.truncate(matrices);
        self.indices.truncate(indices);
        Region { arguments, nodes: std::mem::replace(&mut self.nodes, outer), results }
    }

    /// Whether a number is at least `least`.
    fn compare(&mut self, number: ValueId, least: i64) -> ValueId {
        let least = self.constant(Tensor::splat([1, 1], Scalar::int(DType::I32, least)));
        self.op(Op::GreaterEqual, &[number, least], TensorType::new(DType::Bool, [1, 1]))
    }

    fn with_constant(&mut self, op: Op, x: ValueId, constant: i64) -> ValueId {
        let ty = self.types[x].clone();
        let constant = self.constant(Tensor::splat(vec![1; ty.rank()], Scalar::int(DType::I32, constant)));
        self.op(op, &[x, constant], ty)
    }

    fn cast(&mut self, x: ValueId, dtype: DType) -> ValueId {
        let ty = self.types[x].clone();
        if ty.dtype == dtype { x } else { self.op(Op::Cast, &[x], TensorType { dtype, ..ty }) }
    }

    fn constant(&mut self, tensor: Tensor) -> ValueId {
        let ty = tensor.ty.clone();
        self.op(Op::Const(tensor), &[], ty)
    }

    fn op(&mut self, op: Op, inputs: &[ValueId], ty: TensorType) -> ValueId {
        self.op_with_results(op, inputs, &[ty])[0]
    }

    fn op_with_results(&mut self, op: Op, inputs: &[ValueId], types: &[TensorType]) -> Vec<ValueId> {
        let outputs = types.iter().map(|ty| self.types.push(ty.clone())).collect_vec();
        self.nodes.push(Node { op, inputs: inputs.to_vec(), outputs: outputs.clone(), location: Location::default() });
        outputs
    }
}
