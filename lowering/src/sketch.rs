//! Small linalg functions, written as formulas, for the tests of passes.

use itertools::Itertools;
use tosa_aot_ir::linalg::{
    Access, Accumulator, AccumulatorId, Affine, Dim, Function, Item, Leaf, Memory, Module, Op, Storage, Store, ValueId,
    Values, WeightPool, ops,
};
use tosa_aot_ir::scalar::Node;
use tosa_aot_ir::{DType, Scalar, Signature, Tensor, TensorType};

use tosa_aot_ir::linalg::{Expr, ExprBuilder};
use tosa_aot_ir::scalar::build;

#[derive(Clone)]
pub struct Sketch {
    pub function: Function,
    arguments: Vec<(View, Tensor)>,
    result: Option<View>,
}

/// A value in a shape.
#[derive(Clone)]
pub struct View {
    access: Access,
    dtype: DType,
}

impl View {
    /// Indexed by one dimension on each axis.
    pub fn at<'a>(&self, builder: ExprBuilder<'a>, dims: &[usize]) -> Expr<'a> {
        self.load(builder, dims.iter().copied().map(Affine::nth).collect(), None)
    }

    pub fn load<'a>(&self, builder: ExprBuilder<'a>, index: Vec<Affine>, fill: Option<Scalar>) -> Expr<'a> {
        builder.leaf(Leaf::Load(Access { index, fill, ..self.access.clone() }), self.dtype)
    }

    pub fn gather<'a>(&self, start: i64, displacement: Expr<'a>) -> Expr<'a> {
        let access = Access { index: vec![Affine::constant(start)], ..self.access.clone() };
        displacement.builder.add(Node::Gather(Leaf::Load(access), displacement.id), self.dtype)
    }
}

impl Sketch {
    pub fn new() -> Self {
        let signature = Signature { name: "main".into(), inputs: Vec::new(), outputs: Vec::new() };
        let function = Function { signature, values: Values::new(&WeightPool::default()), body: Vec::new() };
        Self { function, arguments: Vec::new(), result: None }
    }

    pub fn constant(&mut self, shape: &[i64], element: impl FnMut(i64) -> Scalar) -> View {
        let elements = (0..shape.iter().product()).map(element).collect_vec();
        let value = self
            .function
            .values
            .add_constant(Tensor::from_scalars(TensorType::new(elements[0].dtype, shape), elements));
        self.view(value, shape)
    }

    /// An input, with the elements that [`Self::run`] gives it.
    pub fn input(&mut self, shape: &[i64], element: impl FnMut(i64) -> Scalar) -> View {
        let view = self.constant(shape, element);
        let storage = &mut self.function.values[view.access.value].storage;
        let Storage::Constant(weight) = std::mem::replace(storage, Storage::Input(self.arguments.len())) else {
            unreachable!()
        };
        self.arguments.push((view.clone(), weight.tensor().clone()));
        view
    }

    pub fn map(&mut self, shape: &[i64], formula: impl for<'a> FnOnce(ExprBuilder<'a>) -> Expr<'a>) -> View {
        self.finish(Op::default(), shape, &[], formula)
    }

    /// Sums `term` over `reductions`, which are numbered after the dimensions of `shape`.
    pub fn sum(
        &mut self,
        shape: &[i64],
        reductions: &[i64],
        term: impl for<'a> FnOnce(ExprBuilder<'a>) -> Expr<'a>,
        epilogue: impl for<'a> FnOnce(Expr<'a>) -> Expr<'a>,
    ) -> View {
        let mut op = Op::default();
        let update = build(&mut op.body, |builder| {
            let term = term(builder);
            builder.leaf(Leaf::Running(AccumulatorId::FIRST), term.dtype()) + term
        });
        let dtype = op.body.dtype(update);
        op.accumulators.push(Accumulator { initial: op.body.constant(Scalar::zero(dtype)), update });
        self.finish(op, shape, reductions, |builder| epilogue(builder.leaf(Leaf::Reduced(AccumulatorId::FIRST), dtype)))
    }

    fn finish(
        &mut self,
        mut op: Op,
        shape: &[i64],
        reductions: &[i64],
        formula: impl for<'a> FnOnce(ExprBuilder<'a>) -> Expr<'a>,
    ) -> View {
        op.dims =
            shape.iter().copied().map(Dim::parallel).chain(reductions.iter().copied().map(Dim::reduction)).collect();
        let value = build(&mut op.body, formula);
        let result = self.function.values.add_temporary(op.body.dtype(value), shape.iter().product());
        let view = self.view(result, shape);
        op.stores.push(Store::new(view.access.clone(), value));
        op.prune();
        self.function.body.push(Item::Op(op));
        self.result.insert(view).clone()
    }

    fn view(&self, value: ValueId, shape: &[i64]) -> View {
        View { dtype: self.function.values[value].dtype, access: Access::identity(value, shape) }
    }

    /// A copy after a pass, with the last value as its output.
    pub fn after(&self, pass: impl FnOnce(&mut Module)) -> Self {
        let mut copy = self.clone();
        copy.function.values[self.result.as_ref().unwrap().access.value].storage = Storage::Output(0);
        let weights = copy.function.values.pool().clone();
        let mut module = Module { functions: vec![copy.function], weights, ..Module::default() };
        pass(&mut module);
        copy.function = module.functions.remove(0);
        copy.ops().iter().for_each(|op| op.verify(&copy.function.values).unwrap());
        copy
    }

    pub fn ops(&self) -> Vec<&Op> {
        ops(&self.function.body).collect()
    }

    pub fn text(&self) -> String {
        self.ops().iter().join("")
    }

    /// The elements of the last value.
    pub fn run(&self) -> Vec<Scalar> {
        let (mut memory, values) = (Memory::default(), &self.function.values);
        self.arguments.iter().for_each(|(view, tensor)| memory.set(view.access.value, tensor));
        memory.run_block(values, &self.function.body).unwrap();
        memory.take(values, self.result.as_ref().unwrap().access.value).scalars().collect()
    }
}
