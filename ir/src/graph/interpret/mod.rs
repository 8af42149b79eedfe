//! The specification's pseudocode, one element at a time. It shares nothing with the lowering, whose oracle it is.
//!
//! Every float operator computes in `f64` and rounds once, which gives the value that the specification measures
//! errors from.

mod array;
mod conversion;
mod elementwise;
mod extended;
mod layout;
mod number;
mod reduction;
#[cfg(test)]
mod tests;
mod window;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Extended, Function, Module, Node, Op, Region, ValueId, VariableId, verify_node};
use crate::size::Symbol;
use crate::{Origin, Scalar, Size, Tensor, TensorType};

/// A REQUIRE of the specification that did not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    /// A compiled model returns `TOSA_AOT_BAD_DATA`.
    #[error("{0}")]
    BadData(&'static str),
    /// A compiled model may return anything.
    #[error("{0}, so the result is unpredictable")]
    Unpredictable(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} on line {}: {violation}", origin.operator, origin.location.line)]
pub struct Failure {
    pub origin: Origin,
    pub violation: Violation,
}

type Checked<T> = Result<T, Violation>;

/// Runs the functions of a verified module. Like a context, it keeps the variables from call to call.
pub struct Interpreter<'a> {
    module: &'a Module,
    written: SecondaryMap<VariableId, Option<Tensor>>,
}

/// The values of one call.
struct Frame<'a> {
    function: &'a Function,
    values: SecondaryMap<ValueId, Option<Tensor>>,
    /// By their numbers.
    symbols: FxHashMap<u32, i64>,
}

impl Frame<'_> {
    fn symbol(&self, symbol: &Symbol) -> i64 {
        self.symbols[&symbol.number]
    }

    fn size(&self, size: Size) -> Size {
        size.evaluate(&|symbol| self.symbol(symbol)).into()
    }

    /// The type that a value has in this call.
    fn ty(&self, value: ValueId) -> TensorType {
        self.function.types[value].map_sizes(|size| self.size(size)).largest()
    }

    fn get(&self, values: &[ValueId]) -> Vec<Tensor> {
        values.iter().map(|&value| self.values[value].clone().expect("a value is defined before its use")).collect()
    }

    fn set(&mut self, values: &[ValueId], tensors: Vec<Tensor>) {
        for (&value, tensor) in values.iter().zip(tensors) {
            self.values[value] = Some(tensor);
        }
    }
}

impl<'a> Interpreter<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, written: SecondaryMap::new() }
    }

    /// Calls `module.functions[function]`. Arguments and results have the types of its signature, in which the
    /// arguments choose the sizes that vary.
    pub fn call(&mut self, function: usize, arguments: &[Tensor]) -> Result<Vec<Tensor>, Failure> {
        let function = &self.module.functions[function];
        let symbols = function.signature.symbols();
        let symbols = symbols.map(|(symbol, input, axis)| (symbol.number, arguments[input].ty.shape[axis])).collect();
        let mut frame = Frame { function, values: SecondaryMap::new(), symbols };
        let expected =
            function.signature.inputs.iter().map(|port| port.value_type().map_sizes(|size| frame.size(size)));
        assert!(expected.eq(arguments.iter().map(|argument| argument.ty.clone())));
        let arguments = arguments.iter().zip(&function.body.arguments);
        let arguments = arguments.map(|(tensor, &value)| array::retype(tensor, &frame.ty(value))).collect();
        let results = self.region(&mut frame, &function.body, arguments)?;
        let ports = results.iter().zip(&function.signature.outputs);
        Ok(ports
            .map(|(tensor, port)| array::retype(tensor, &TensorType::new(port.ty.dtype, &*tensor.ty.shape)))
            .collect())
    }

    fn region(&mut self, frame: &mut Frame, region: &Region, arguments: Vec<Tensor>) -> Result<Vec<Tensor>, Failure> {
        frame.set(&region.arguments, arguments);
        for node in &region.nodes {
            let outputs = self.node(frame, node)?;
            frame.set(&node.outputs, outputs);
        }
        Ok(frame.get(&region.results))
    }

    fn node(&mut self, frame: &mut Frame, node: &Node) -> Result<Vec<Tensor>, Failure> {
        let holds = |condition: &Tensor| condition.get(0).bits != 0;
        let mut inputs = frame.get(&node.inputs);
        let fail =
            |violation| Failure { origin: Origin { location: node.location, operator: node.op.name() }, violation };
        if !frame.symbols.is_empty() {
            let needs = verify_node(node, &frame.function.types, &self.module.variables).expect("a verified module");
            if !needs.iter().all(|requirement| requirement.holds(&|symbol| frame.symbol(symbol))) {
                return Err(fail(Violation::BadData("the sizes do not suit the operator")));
            }
        }
        match &node.op {
            Op::Extended(_, Extended::Assume(_)) => Ok(Vec::new()),
            Op::Extended(_, Extended::Measure(size)) => {
                let (symbol, value) = (size.as_symbol().expect("a symbol"), inputs[0].get(0).to_i64());
                frame.symbols.insert(symbol.number, value);
                let is_within = (symbol.least..=symbol.most).contains(&value);
                is_within.then(Vec::new).ok_or(fail(Violation::BadData("a size is out of its bounds")))
            }
            Op::CondIf { then_region, else_region } => {
                let region = if holds(&inputs.remove(0)) { then_region } else { else_region };
                self.region(frame, region, inputs)
            }
            Op::WhileLoop { condition, body } => {
                while holds(&self.region(frame, condition, inputs.clone())?[0]) {
                    inputs = self.region(frame, body, inputs)?;
                }
                Ok(inputs)
            }
            &Op::VariableRead(id) => {
                let variable = &self.module.variables[id];
                let zeros = || Tensor::splat(variable.ty.shape.clone(), Scalar::zero(variable.ty.dtype));
                Ok(vec![self.written[id].as_ref().or(variable.initial.as_ref()).cloned().unwrap_or_else(zeros)])
            }
            &Op::VariableWrite(id) => {
                self.written[id] = inputs.pop();
                Ok(Vec::new())
            }
            op => {
                let types: Vec<_> = node.outputs.iter().map(|&value| frame.ty(value)).collect();
                let sized = op.map_sizes(&mut |size| frame.size(size));
                evaluate(sized.as_ref().unwrap_or(op), &inputs, &types).map_err(fail)
            }
        }
    }
}

/// The results, of the given types, of a verified operator that has a result, is neither control flow nor a use of a
/// variable, and names no size that varies.
pub fn evaluate(op: &Op, inputs: &[Tensor], results: &[TensorType]) -> Result<Vec<Tensor>, Violation> {
    let ty = &results[0];
    let result = match op {
        Op::Extended(_, op) => return extended::evaluate(op, inputs, results),
        &Op::Fft2d { inverse, .. } => return reduction::fourier(inputs, inverse, ty),
        Op::Rfft2d { .. } => return reduction::fourier(inputs, false, ty),
        &Op::ArgMax { axis, nan_mode } => reduction::argmax(&inputs[0], axis, nan_mode, ty),
        &Op::Reduce { op, axis } => reduction::reduce(&inputs[0], op, axis, ty),
        Op::MatMul { .. } => reduction::matmul(inputs, ty),

        Op::AvgPool2d { pool, accumulator } => window::average_pool(inputs, pool, *accumulator, ty),
        Op::MaxPool2d { pool, nan_mode } => window::max_pool(&inputs[0], pool, *nan_mode, ty),
        Op::Conv2d(convolution) | Op::Conv3d(convolution) => window::convolve(inputs, convolution, ty),
        Op::DepthwiseConv2d(convolution) => window::convolve_depthwise(inputs, convolution, ty),
        Op::TransposeConv2d(convolution) => window::convolve_transposed(inputs, convolution, ty),
        Op::Resize(resize) => window::resize(&inputs[0], resize, ty),

        &Op::Concat { axis } => layout::concat(inputs, axis, ty),
        Op::Pad { padding } => layout::pad(
            &inputs[0],
            &padding.iter().map(|pair| pair.map(fixed)).collect::<Vec<_>>(),
            inputs[1].get(0),
            ty,
        ),
        &Op::Reverse { axis } => layout::reverse(&inputs[0], axis),
        Op::Slice { start } => layout::slice(&inputs[0], &start.iter().copied().map(fixed).collect::<Vec<_>>(), ty),
        Op::Tile { .. } => layout::tile(&inputs[0], ty),
        Op::Transpose { permutation } => layout::transpose(&inputs[0], permutation, ty),
        Op::Gather => layout::gather(inputs, ty),
        Op::Scatter => layout::scatter(inputs),
        Op::Reshape | Op::Identity => Ok(array::retype(&inputs[0], ty)),
        Op::Const(tensor) => Ok(tensor.clone()),

        Op::Cast => array::generate(ty, |index| conversion::cast(array::read(&inputs[0], index), ty.dtype)),
        &Op::Rescale(rescale) => conversion::rescale(inputs, rescale, ty),
        Op::Table => array::generate(ty, |index| conversion::look_up(&inputs[1], array::read(&inputs[0], index))),
        _ => elementwise::apply(op, inputs, ty),
    };
    Ok(vec![result?])
}

fn fixed(size: Size) -> i64 {
    size.as_fixed().expect("a size that has been evaluated")
}

fn require(holds: bool, otherwise: &'static str) -> Checked<()> {
    if holds { Ok(()) } else { Err(Violation::Unpredictable(otherwise)) }
}
