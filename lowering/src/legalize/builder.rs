//! The values and the block of a function under construction.

use tosa_aot_ir::linalg::{Access, Affine, Block, Item, Storage, Store, Value, ValueId, Values};
use tosa_aot_ir::scalar::NodeId;
use tosa_aot_ir::{DType, Origin, Scalar, Tensor, TensorType};

use super::nest::Nest;

/// A value, seen with a shape.
#[derive(Clone, Debug)]
pub(super) struct View {
    pub value: ValueId,
    pub ty: TensorType,
    /// What every element is, if that is known.
    pub splat: Option<Scalar>,
}

impl View {
    pub fn dtype(&self) -> DType {
        self.ty.dtype
    }

    pub fn shape(&self) -> &[i64] {
        &self.ty.shape
    }

    pub fn reshaped(&self, shape: impl Into<Vec<i64>>) -> View {
        View { value: self.value, ty: TensorType::new(self.dtype(), shape), splat: self.splat }
    }

    pub fn at(&self, index: impl IntoIterator<Item = Affine>) -> Access {
        Access::new(self.value, self.shape(), index)
    }
}

#[derive(Default)]
pub(super) struct Builder {
    pub values: Values,
    pub block: Block,
    /// The operator that new operations come from.
    pub origin: Option<Origin>,
}

impl Builder {
    pub fn declare(&mut self, ty: TensorType, storage: Storage) -> View {
        let value = self.values.push(Value { dtype: ty.dtype, elements: ty.elements(), storage });
        View { value, ty, splat: None }
    }

    pub fn temporary(&mut self, ty: TensorType) -> View {
        self.declare(ty, Storage::Temporary)
    }

    pub fn constant(&mut self, tensor: Tensor) -> View {
        let tensor = crate::splat::compact(tensor);
        let splat = tensor.as_splat();
        View { splat, ..self.declare(tensor.ty.clone(), Storage::Constant(tensor)) }
    }

    /// A constant of rank 1.
    pub fn table(&mut self, dtype: DType, values: impl IntoIterator<Item = Scalar>) -> View {
        let values: Vec<_> = values.into_iter().collect();
        self.constant(Tensor::from_scalars(TensorType::new(dtype, [values.len() as i64]), values))
    }

    /// Starts an operation whose parallel dimensions are those of `shape`.
    pub fn nest(&self, shape: &[i64]) -> Nest {
        Nest::new(shape, self.origin)
    }

    /// Ends an operation that has all its stores.
    pub fn push(&mut self, nest: Nest) {
        self.block.extend(nest.finish().map(Item::Op));
    }

    /// Ends an operation by storing each of `results` in a new tensor.
    pub fn emit_all<const N: usize>(&mut self, mut nest: Nest, results: [NodeId; N]) -> [View; N] {
        let views = results.map(|result| self.store_new(&mut nest, result));
        self.push(nest);
        views
    }

    pub fn emit(&mut self, nest: Nest, result: NodeId) -> View {
        let [view] = self.emit_all(nest, [result]);
        view
    }

    /// Makes `nest` store `result` in a new tensor with the shape of its parallel dimensions.
    pub fn store_new(&mut self, nest: &mut Nest, result: NodeId) -> View {
        let view = self.temporary(TensorType::new(nest.dtype(result), nest.shape()));
        nest.op.stores.push(Store::new(view.at(nest.point()), result));
        view
    }

    /// A new tensor of `shape`, each element of which is `source` at `index`.
    pub fn copy(&mut self, shape: &[i64], source: &View, index: impl IntoIterator<Item = Affine>) -> View {
        let mut nest = self.nest(shape);
        let element = nest.load(source, index);
        self.emit(nest, element)
    }

    /// Copies all of `source`, whose dimensions index `destination`.
    pub fn copy_into(&mut self, destination: Access, source: &View) {
        let mut nest = self.nest(source.shape());
        let element = nest.load(source, nest.point());
        nest.op.stores.push(Store::new(destination, element));
        self.push(nest);
    }

    pub fn assign(&mut self, destination: &View, source: &View) {
        self.copy_into(Access::identity(destination.value, source.shape()), source);
    }

    /// A copy that later writes of `source` leave alone.
    pub fn snapshot(&mut self, source: &View) -> View {
        let copy = self.temporary(source.ty.clone());
        self.assign(&copy, source);
        copy
    }
}
