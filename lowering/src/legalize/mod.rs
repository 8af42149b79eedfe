//! Turns each operator of a graph into linalg operations, plainly: fusion, layout and schedules come later.
//!
//! ```text
//! %2 = tosa.matmul %0, %1    =>    for a<1 b<8 c<4 reduce d<16: v2[a, b, c] = sum of v0[a, b, d] * v1[a, d, c]
//! ```
//!
//! Later passes rely on these conventions:
//! - Parallel dimensions come first, in the result's order. Only copies, scatters and the stages of sorts and Fourier
//!   transforms store other than by identity.
//! - A tensor [lies as if each size were at its bound](view), and loops run to the sizes of the call.
//! - A reshape aliases its operand, unless sizes that vary would then leave holes in the wrong places. Every other change of layout is a plain copy, and so is every write of an output.
//! - Cells and variables are read and written by whole copies, and a scatter writes into a whole copy of its operand.
//!   So no value changes under its readers. A device removes those copies once it has fixed the order of its work.
//! - A tensor that is empty or that nothing needs gives no operation. A splat becomes a `Const` node and is never
//!   loaded.

mod arithmetic;
mod builder;
mod checkpoints;
mod classes;
mod concat;
mod contraction;
mod control;
mod draft;
mod elementwise;
mod extended;
mod fft;
mod holes;
mod indexing;
mod movement;
mod needed;
mod pool;
mod ports;
mod reduce;
mod rescale;
mod reshape;
mod resize;
mod substitution;
mod transposed;
mod view;

use builder::{FunctionBuilder, View};
use checkpoints::Checkpoints;
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use substitution::Substitution;
use tosa_aot_ir::graph::{self, Extended, Op, VariableId};
use tosa_aot_ir::linalg::{self, Storage, WeightPool};
use tosa_aot_ir::{Origin, ValueType};

pub fn legalize(module: &graph::Module) -> linalg::Module {
    legalize_for(module, true)
}

pub(crate) fn legalize_for(module: &graph::Module, has_classes: bool) -> linalg::Module {
    let weights = WeightPool::default();
    let functions =
        module.functions.iter().map(|function| legalize_function(module, function, has_classes, &weights)).collect();
    linalg::Module { functions, variables: module.variables.clone(), weights }
}

/// For reports: the limits of each class of size that [`legalize`] gives a branch of its own, in the order of those.
pub fn size_classes(module: &graph::Module, function: &graph::Function) -> Vec<classes::Class> {
    classes::of(module, function, Checkpoints::of(module, function).unconditional())
}

fn legalize_function(
    module: &graph::Module,
    function: &graph::Function,
    has_classes: bool,
    weights: &WeightPool,
) -> linalg::Function {
    let checkpoints = Checkpoints::of(module, function);
    let mut legalizer = Legalizer {
        module,
        function,
        needed: needed::needed_values(function),
        substitution: Substitution::of_equalities(checkpoints.unconditional()),
        checkpoints: &checkpoints,
        builder: FunctionBuilder::new(weights, &module.source_nodes),
        views: SecondaryMap::new(),
        variables: PrimaryMap::new(),
    };
    legalizer.builder.block.extend(checkpoints.at_start(&function.body));
    let classes = if has_classes { classes::of(module, function, checkpoints.unconditional()) } else { Vec::new() };
    legalizer.for_each_class(&classes, None);
    let FunctionBuilder { values, block, .. } = legalizer.builder;
    linalg::Function { signature: function.signature.clone(), values, body: block }
}

struct Legalizer<'a> {
    module: &'a graph::Module,
    function: &'a graph::Function,
    needed: EntitySet<graph::ValueId>,
    checkpoints: &'a Checkpoints,
    /// From the sizes of the graph to those of the operations.
    substitution: Substitution,
    builder: FunctionBuilder,
    views: SecondaryMap<graph::ValueId, Option<View>>,
    variables: PrimaryMap<VariableId, View>,
}

impl Legalizer<'_> {
    /// Appends the whole function to the current block.
    fn body(&mut self) {
        let (body, inputs) = (&self.function.body, self.declare_inputs());
        if self.variables.is_empty() {
            for (id, variable) in &self.module.variables {
                self.variables.push(self.builder.declare((&variable.ty).into(), Storage::Variable(id)));
            }
        }
        self.define(&body.arguments, inputs);
        let results = self.nodes(body);
        self.write_outputs(&results);
    }

    /// Appends a region's operations to the current block, and returns its results.
    fn region(&mut self, region: &graph::Region, arguments: Vec<View>) -> Vec<View> {
        self.builder.block.extend(self.checkpoints.at_start(region));
        self.define(&region.arguments, arguments);
        self.nodes(region)
    }

    fn nodes(&mut self, region: &graph::Region) -> Vec<View> {
        let outer = self.builder.origin;
        for node in &region.nodes {
            self.builder.origin = Some(Origin { location: node.location, operator: node.op.name() });
            let outputs = self.operator(node, &self.lookup(&node.inputs));
            self.define(&node.outputs, outputs);
        }
        self.builder.origin = outer;
        self.lookup(&region.results)
    }

    fn ty(&self, id: graph::ValueId) -> ValueType {
        self.function.types[id].map_sizes(|size| self.substitution.apply(size))
    }

    fn define(&mut self, ids: &[graph::ValueId], views: Vec<View>) {
        ids.iter().zip(views).for_each(|(&id, view)| self.views[id] = Some(view));
    }

    fn lookup(&self, ids: &[graph::ValueId]) -> Vec<View> {
        ids.iter().map(|&id| self.views[id].clone().expect("a value is defined before its uses")).collect()
    }

    fn operator(&mut self, node: &graph::Node, inputs: &[View]) -> Vec<View> {
        let types: Vec<_> = node.outputs.iter().map(|&id| self.ty(id)).collect();
        let is_unneeded = node.outputs.iter().all(|&output| !self.needed.contains(output));
        let builder = &mut self.builder;
        match &node.op {
            Op::CondIf { then_region, else_region } => self.cond_if([then_region, else_region], inputs, &node.outputs),
            Op::WhileLoop { condition, body } => self.while_loop(condition, body, inputs),
            &Op::VariableRead(id) => vec![builder.snapshot(&self.variables[id])],
            &Op::VariableWrite(id) => {
                let whole = builder.reshape(&inputs[0], self.variables[id].shape());
                builder.assign(&self.variables[id], &whole);
                Vec::new()
            }
            &Op::Extended(_, Extended::Measure(symbol)) => {
                // The runtime reads it from memory, where a splat does not lie.
                let value = builder.snapshot(&inputs[0]).value;
                builder.block.push(self.checkpoints.measuring(symbol, value));
                Vec::new()
            }
            _ if is_unneeded || types.iter().all(|ty| ty.most_elements() == 0) => {
                types.into_iter().map(|ty| builder.temporary(ty)).collect()
            }
            op => {
                let sized = op.map_sizes(&mut |size| self.substitution.apply(size));
                around_holes(builder, inputs, |builder, inputs| {
                    compute(builder, sized.as_ref().unwrap_or(op), inputs, &types)
                })
            }
        }
    }
}

/// Tries an operator on its operands as they lie. If it minds their holes, it gets compact copies.
fn around_holes(
    builder: &mut FunctionBuilder,
    inputs: &[View],
    operator: impl Fn(&mut FunctionBuilder, &[View]) -> Vec<View>,
) -> Vec<View> {
    let start = builder.block.len();
    let results = operator(builder, inputs);
    if !std::mem::take(&mut builder.has_misread_holes) {
        return results;
    }
    builder.block.truncate(start);
    let compact: Vec<_> = inputs.iter().map(|input| builder.compact(input)).collect();
    let results = operator(builder, &compact);
    assert!(!builder.has_misread_holes, "an operator has made holes of its own");
    results
}

fn compute(builder: &mut FunctionBuilder, op: &Op, inputs: &[View], types: &[ValueType]) -> Vec<View> {
    let mut compact = |input: usize| builder.compact(&inputs[input]);
    match op {
        Op::Extended(_, op) => extended::extended(builder, op, inputs, types),
        Op::Fft2d { inverse, .. } => {
            let parts = [compact(0), compact(1)];
            fft::fft2d(builder, parts, *inverse).into()
        }
        Op::Rfft2d { .. } => {
            let input = compact(0);
            fft::rfft2d(builder, &input).into()
        }
        _ => vec![single_result(builder, op, inputs, &types[0])],
    }
}

fn single_result(builder: &mut FunctionBuilder, op: &Op, inputs: &[View], ty: &ValueType) -> View {
    match op {
        Op::Const(tensor) => builder.constant(tensor.clone()),
        Op::Identity | Op::Reshape => builder.reshape(&inputs[0], &ty.shape),
        Op::Conv2d(window) | Op::Conv3d(window) => contraction::convolution(builder, window, inputs, ty),
        Op::DepthwiseConv2d(window) => contraction::depthwise(builder, window, inputs, ty),
        Op::TransposeConv2d(window) => transposed::convolution(builder, window, inputs, ty),
        &Op::MatMul { may_round_input } => contraction::matmul(builder, inputs, may_round_input, ty),
        Op::AvgPool2d { pool, .. } => pool::average(builder, pool, inputs, ty),
        Op::MaxPool2d { pool, nan_mode } => pool::maximum(builder, pool, *nan_mode, &inputs[0], ty),
        Op::Reduce { op, axis } => reduce::reduce(builder, *op, *axis, &inputs[0]),
        Op::ArgMax { axis, nan_mode } => reduce::argmax(builder, *axis, *nan_mode, &inputs[0], ty),
        Op::Concat { axis } => concat::concat(builder, *axis, inputs, ty),
        Op::Pad { padding } => movement::pad(builder, padding, &inputs[0], &inputs[1], &ty.shape),
        Op::Reverse { axis } => movement::reverse(builder, *axis, &inputs[0]),
        Op::Slice { start } => movement::slice(builder, start, &inputs[0], &ty.shape),
        Op::Tile { multiples } => {
            let tiled = movement::tile(builder, multiples, &inputs[0]);
            builder.reshape(&tiled, &ty.shape)
        }
        Op::Transpose { permutation } => movement::transpose(builder, permutation, &inputs[0]),
        Op::Table => indexing::table(builder, &inputs[0], &inputs[1], ty),
        Op::Gather => indexing::gather(builder, &inputs[0], &inputs[1], ty),
        Op::Scatter => indexing::scatter(builder, &inputs[0], &inputs[1], &inputs[2]),
        Op::Resize(resize) => resize::resize(builder, resize, &inputs[0], ty),
        Op::Rescale(rescale) => rescale::rescale(builder, rescale, inputs, ty),
        _ => elementwise::elementwise(builder, op, inputs, ty),
    }
}
