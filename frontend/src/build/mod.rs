//! The graph builder that every dialect converts its operations with.
//!
//! Its arguments are typed: it knows no dialect, no attribute and no file format. Each operator is verified as it is
//! emitted. A general operation becomes TOSA operators where they are exact, and an extended operator elsewhere.

pub mod activation;
mod arg_extremum;
pub mod axes;
mod broadcast;
pub mod complex;
mod computation;
mod convolution;
mod domain;
mod dot;
mod element;
mod fold;
mod formula;
mod fourier;
mod idioms;
mod indexing;
mod integer;
pub mod linear;
mod lookup;
mod loops;
pub mod math;
mod measure;
mod movement;
mod normalize;
mod pool;
pub mod random;
mod reduce;
mod regions;
mod resample;
mod scaled;
mod scan;
mod selection;
mod sizes;
pub mod special;
mod symbolic;
mod tidy;
mod top_k;
mod transposes;
mod unroll;
mod variables;

use std::cell::Cell;

pub use computation::Computation;
pub use convolution::GeneralConvolution;
use cranelift_entity::{PrimaryMap, SecondaryMap};
pub use domain::Domain;
pub use dot::DotAxes;
use indexmap::IndexSet;
pub use integer::{Factor, Multiplier};
use itertools::Itertools;
pub use lookup::{Combine, Edge};
pub use measure::{Measures, OpenSize};
pub use pool::Sliding;
pub use reduce::Reduction;
pub use regions::OpenRegion;
pub use resample::Sampling;
use rustc_hash::{FxBuildHasher, FxHashMap};
pub use scaled::Scaled;
pub use selection::{Distinct, Suppression};
pub use sizes::fixed;
use tosa_aot_ir::graph::{self, Extended, Node, Op, SourceName, ValueId};
use tosa_aot_ir::size::{Requirement, Requirements};
use tosa_aot_ir::{DType, IntoShape, Location, Origin, Scalar, Size, Tensor, TensorType, ValueType, ensure, shape};
pub use variables::Variables;

use crate::error::{Result, refusal};
use crate::limits;

/// Far above any rank. It keeps a splat from being expanded.
const LONGEST_LIST: i64 = 1024;

/// An expression in a formula, whose leaves are the numbers of its parameters.
pub type Expr<'a> = tosa_aot_ir::scalar::Expr<'a, usize>;

/// Builds one function of the graph.
pub struct GraphBuilder<'a> {
    /// The operation of the model that what is emitted comes from. Only extended operators keep its name.
    pub origin: Origin,
    pub variables: &'a Variables,
    pub measures: Measures,
    /// Counts the operators of all the module's functions.
    emitted: &'a Cell<usize>,
    types: PrimaryMap<ValueId, ValueType>,
    constants: SecondaryMap<ValueId, Option<Tensor>>,
    deferred: fold::Deferred,
    symbolic: symbolic::Symbolic,
    /// The one element of each splat whose shape varies.
    splats: FxHashMap<ValueId, Scalar>,
    /// What the open regions have asked of sizes so far.
    assumed: IndexSet<Requirement, FxBuildHasher>,
    /// For each result of [`Self::centered`], its operands.
    centered: FxHashMap<ValueId, (ValueId, Scalar)>,
    /// For each result of [`Self::unsigned_bytes`], its operand.
    signed_twins: FxHashMap<ValueId, ValueId>,
    /// For each result of [`Self::dequantize`], the integers that it stands for.
    scaled: FxHashMap<ValueId, Scaled>,
    /// For each result of [`Self::iota`], its axis.
    iotas: FxHashMap<ValueId, usize>,
    /// For each operand of [`Self::nonzero`], a result whose size was measured.
    nonzeros: FxHashMap<ValueId, ValueId>,
    /// The nodes of the innermost open region.
    nodes: Vec<Node>,
    /// Whether that region is to become a scalar formula, which TOSA operators cannot.
    in_formula: bool,
    may_round_inputs: bool,
}

impl<'a> GraphBuilder<'a> {
    pub fn new(variables: &'a Variables, emitted: &'a Cell<usize>) -> Self {
        Self {
            origin: Origin { location: Location::default(), operator: "" },
            variables,
            measures: Measures::default(),
            emitted,
            types: PrimaryMap::new(),
            constants: SecondaryMap::new(),
            deferred: fold::Deferred::default(),
            symbolic: symbolic::Symbolic::default(),
            splats: FxHashMap::default(),
            assumed: IndexSet::default(),
            centered: FxHashMap::default(),
            signed_twins: FxHashMap::default(),
            scaled: FxHashMap::default(),
            iotas: FxHashMap::default(),
            nonzeros: FxHashMap::default(),
            nodes: Vec::new(),
            in_formula: false,
            may_round_inputs: false,
        }
    }

    /// The type of every value of the function.
    pub fn finish(self) -> PrimaryMap<ValueId, ValueType> {
        self.types
    }

    pub fn ty(&self, value: ValueId) -> &ValueType {
        &self.types[value]
    }

    pub fn types(&self, values: &[ValueId]) -> Vec<ValueType> {
        values.iter().map(|&value| self.ty(value).clone()).collect()
    }

    pub fn shape(&self, value: ValueId) -> Vec<Size> {
        self.ty(value).shape.clone()
    }

    pub fn rank(&self, value: ValueId) -> usize {
        self.ty(value).rank()
    }

    pub fn dtype(&self, value: ValueId) -> DType {
        self.ty(value).dtype
    }

    pub fn dtypes(&self, values: &[ValueId]) -> Vec<DType> {
        values.iter().map(|&value| self.dtype(value)).collect()
    }

    /// The contents of a constant, or of a few numbers computed from constants, as shapes are.
    pub fn as_constant(&self, value: ValueId) -> Option<&Tensor> {
        self.constants[value].as_ref()
    }

    pub fn as_splat(&self, value: ValueId) -> Option<Scalar> {
        self.as_constant(value).map_or_else(|| self.splats.get(&value).copied(), Tensor::as_splat)
    }

    /// The elements of a shape or a similar list. A refusal calls it `what`.
    pub fn constant_integers(&self, what: &str, value: ValueId) -> Result<Vec<i64>> {
        let tensor = self.constant_tensor(what, value)?;
        let (ty, is_short) = (&tensor.ty, tensor.ty.elements() <= LONGEST_LIST);
        ensure!(ty.dtype.is_integer() && is_short, "expected a few integers for {what}, found a {ty}");
        Ok(tensor.scalars().map(Scalar::to_i64).collect())
    }

    /// The one element of a tensor that is known at compile time.
    pub fn constant_scalar(&self, what: &str, value: ValueId) -> Result<Scalar> {
        ensure!(self.ty(value).elements() == 1, "expected one number for {what}, found a {}", self.ty(value));
        Ok(self.constant_tensor(what, value)?.get(0))
    }

    pub fn constant_tensor(&self, what: &str, value: ValueId) -> Result<Tensor> {
        self.fixed_shape(what, value)?;
        self.sizes_in(value).into_iter().flatten().try_for_each(|size| fixed(what, size).map(drop))?;
        let remedy = "make it a constant of the model, or a function of the shapes of the inputs";
        self.known(value).ok_or_else(|| refusal(format!("{what} must be known at compile time")).with_remedy(remedy))
    }

    /// Emits an operator with any number of results.
    pub fn emit_many(&mut self, op: Op, inputs: &[ValueId], results: Vec<ValueType>) -> Result<Vec<ValueId>> {
        // One operation of the model makes a few operators.
        self.emitted.update(|count| count + 1);
        ensure!(self.emitted.get() <= 4 * limits::OPERATORS, "{}", limits::too_many_operators());

        let outputs = results.into_iter().map(|ty| self.types.push(ty)).collect_vec();
        let node = Node { op, inputs: inputs.to_vec(), outputs: outputs.clone(), location: self.origin.location };
        graph::verify_node(&node, &self.types, &self.variables.declared())?;
        if let [output] = outputs[..] {
            self.constants[output] = self.fold(&node);
        }
        self.follow_splats(&node);
        self.follow_sizes(&node);
        self.defer(&node);
        self.nodes.push(node);
        Ok(outputs)
    }

    pub fn emit(&mut self, op: Op, inputs: &[ValueId], result: ValueType) -> Result<ValueId> {
        Ok(self.emit_many(op, inputs, vec![result])?[0])
    }

    /// Emits a TOSA operator whose result's shape follows from its inputs: any with one result but reshape and slice.
    pub fn infer(&mut self, op: Op, inputs: &[ValueId], dtype: DType) -> Result<ValueId> {
        let shape = self.result_shape(&op, inputs)?;
        self.emit(op, inputs, ValueType::new(dtype, shape))
    }

    /// As [`Self::infer`], where the result has the element type of the first input.
    pub fn infer_like_input(&mut self, op: Op, inputs: &[ValueId]) -> Result<ValueId> {
        self.infer(op, inputs, self.dtype(inputs[0]))
    }

    pub fn result_shape(&self, op: &Op, inputs: &[ValueId]) -> Result<Vec<Size>> {
        let inputs = inputs.iter().map(|&input| self.ty(input)).collect_vec();
        graph::result_shape(op, &inputs, &mut Requirements::default()).map_err(refusal)
    }

    /// Emits an operator that TOSA lacks.
    pub fn emit_extended(&mut self, op: Extended, inputs: &[ValueId]) -> Result<Vec<ValueId>> {
        let results = self.extended_types(&op, inputs)?;
        self.emit_many(Op::Extended(SourceName::new(self.origin.operator), op), inputs, results)
    }

    fn extended_types(&self, op: &Extended, inputs: &[ValueId]) -> Result<Vec<ValueType>> {
        let inputs = inputs.iter().map(|&input| self.ty(input)).collect_vec();
        op.result_types(&inputs, &mut Requirements::default()).map_err(refusal)
    }

    pub fn constant(&mut self, tensor: Tensor) -> Result<ValueId> {
        let ty = ValueType::from(&tensor.ty);
        self.emit(Op::Const(tensor), &[], ty)
    }

    pub fn splat(&mut self, shape: impl IntoShape, value: Scalar) -> Result<ValueId> {
        let ty = ValueType::new(value.dtype, shape);
        graph::verify_type(&ty)?;
        if let Some(fixed) = ty.as_fixed() {
            return self.constant(Tensor::splat(fixed.shape, value));
        }
        let one = self.constant(Tensor::splat(vec![1; ty.rank()], value))?;
        self.infer_like_input(Op::Tile { multiples: ty.shape }, &[one])
    }

    /// A zero of shape `[1]`, as TOSA takes a zero point or a shift.
    pub fn zero(&mut self, dtype: DType) -> Result<ValueId> {
        self.splat([1], Scalar::zero(dtype))
    }

    /// A constant of rank 1.
    pub fn integer_vector(&mut self, dtype: DType, values: &[i64]) -> Result<ValueId> {
        let ty = TensorType::new(dtype, [values.len() as i64]);
        self.constant(Tensor::from_scalars(ty, values.iter().map(|&value| Scalar::int(dtype, value))))
    }

    /// A constant from its elements, each rounded to the type.
    pub fn table(&mut self, dtype: DType, shape: &[i64], values: impl IntoIterator<Item = f64>) -> Result<ValueId> {
        check_table(shape)?;
        let elements = values.into_iter().map(|value| Scalar::float(DType::F64, value).convert(dtype));
        self.constant(Tensor::from_scalars(TensorType::new(dtype, shape), elements))
    }

    /// A constant of rank 0.
    pub fn number(&mut self, dtype: DType, value: f64) -> Result<ValueId> {
        self.table(dtype, &[], [value])
    }

    /// The value as a constant, if it is known. TOSA takes some operands only as such.
    pub fn folded(&mut self, value: ValueId) -> Result<ValueId> {
        self.known(value).map_or(Ok(value), |tensor| self.constant(tensor))
    }

    pub fn zeros(&mut self, dtype: DType, shape: impl IntoShape) -> Result<ValueId> {
        self.splat(shape, Scalar::zero(dtype))
    }

    /// `value`, unless the condition is false: then the call fails, with the fault as its message.
    pub fn require(&mut self, condition: ValueId, value: ValueId, fault: &str) -> Result<ValueId> {
        if let Some(holds) = self.as_constant(condition) {
            ensure!(holds.scalars().all(|holds| holds.bits != 0), "{fault}");
            return Ok(value);
        }
        if let Some(flags) = self.sizes_in(condition) {
            flags.into_iter().try_for_each(|holds| self.require_positive(holds)).map_err(|_| refusal(fault))?;
            return Ok(value);
        }
        if self.as_splat(condition).is_some_and(|holds| holds.bits != 0) {
            return Ok(value);
        }
        let condition = if self.ty(condition).elements() == 1 { self.reshape(condition, shape![])? } else { condition };
        Ok(self.emit_extended(Extended::Require { message: fault.into() }, &[condition, value])?[0])
    }

    /// `tosa.cast`, which rounds a float to an integer where [`Self::convert`] truncates it.
    /// Emits nothing if the value has that element type.
    pub fn cast(&mut self, value: ValueId, dtype: DType) -> Result<ValueId> {
        if dtype == self.dtype(value) { Ok(value) } else { self.infer(Op::Cast, &[value], dtype) }
    }
}

/// Refuses a table that would take long to fill.
pub fn check_table(shape: &[i64]) -> Result<()> {
    let entries = shape.iter().fold(1i64, |product, &extent| product.saturating_mul(extent.max(1)));
    let (limit, is_valid) = (limits::TABLE_ENTRIES, shape.iter().all(|&extent| extent >= 0));
    ensure!(is_valid, "a size is negative: {shape:?}");
    ensure!(entries <= limit, "it needs a table of {entries} entries, which is over the limit of {limit}");
    Ok(())
}
