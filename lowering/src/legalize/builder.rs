//! The values and the block of a function under construction.

use std::rc::Rc;

use tosa_aot_ir::linalg::{Affine, Block, Expr, Item, Storage, Store, Value, Values, WeightPool};
use tosa_aot_ir::{DType, IntoShape, Origin, Scalar, Size, SourceNodes, Tensor, TensorType, ValueType};

use super::draft::Draft;
pub(super) use super::view::View;

pub(super) struct FunctionBuilder {
    pub values: Values,
    pub block: Block,
    /// The operator that new operations come from.
    pub origin: Option<Origin>,
    /// Whether an operation has taken an axis with holes for one with none. It must then be made again.
    pub has_misread_holes: bool,
    pub source_nodes: Rc<SourceNodes>,
}

impl FunctionBuilder {
    pub fn new(weights: &WeightPool, source_nodes: &SourceNodes) -> Self {
        Self {
            values: Values::new(weights),
            block: Block::new(),
            origin: None,
            has_misread_holes: false,
            source_nodes: Rc::new(source_nodes.clone()),
        }
    }

    pub fn declare(&mut self, ty: ValueType, storage: Storage) -> View {
        let varies = matches!(storage, Storage::Input(_) | Storage::Output(_)) && ty.varies();
        let value = self.values.push(Value { dtype: ty.dtype, elements: ty.most_elements(), storage, varies });
        View { value, ty, splat: None, merged: Vec::new() }
    }

    pub fn temporary(&mut self, ty: ValueType) -> View {
        self.declare(ty, Storage::Temporary)
    }

    pub fn constant(&mut self, tensor: Tensor) -> View {
        let tensor = crate::splat::compact(tensor);
        let (splat, ty) = (tensor.as_splat(), (&tensor.ty).into());
        View { value: self.values.add_constant(tensor), ty, splat, merged: Vec::new() }
    }

    /// A constant of rank 1.
    pub fn table(&mut self, dtype: DType, values: impl IntoIterator<Item = Scalar>) -> View {
        let values: Vec<_> = values.into_iter().collect();
        self.constant(Tensor::from_scalars(TensorType::new(dtype, [values.len() as i64]), values))
    }

    /// Starts an operation whose parallel dimensions are those of `shape`.
    pub fn draft(&self, shape: impl IntoShape) -> Draft {
        Draft::new(shape, self.origin, self.source_nodes.clone())
    }

    /// Ends an operation that has all its stores.
    pub fn push(&mut self, draft: &Draft) {
        self.has_misread_holes |= draft.misreads_holes();
        self.block.extend(draft.finish().map(Item::Op));
    }

    /// Ends an operation by storing each of `results` in a new tensor.
    pub fn emit_all<const N: usize>(&mut self, draft: &Draft, results: [Expr; N]) -> [View; N] {
        let views = results.map(|result| self.store_new(draft, result));
        self.push(draft);
        views
    }

    pub fn emit(&mut self, draft: &Draft, result: Expr) -> View {
        let [view] = self.emit_all(draft, [result]);
        view
    }

    /// Makes `draft` store `result` in a new tensor with the shape of its parallel dimensions.
    pub fn store_new(&mut self, draft: &Draft, result: Expr) -> View {
        let view =
            View { merged: draft.merged_axes(), ..self.temporary(ValueType::new(result.dtype(), draft.shape())) };
        draft.store(Store::new(draft.access(&view, draft.point()), result.id));
        view
    }

    /// A new tensor of `shape`, each element of which is `source` at `index`.
    pub fn copy(&mut self, shape: impl IntoShape, source: &View, index: impl IntoIterator<Item = Affine>) -> View {
        let draft = self.draft(shape);
        let element = draft.load(source, index);
        self.emit(&draft, element)
    }

    /// Copies all of `source`, whose dimensions `index` is in.
    pub fn copy_into(&mut self, destination: &View, index: impl IntoIterator<Item = Affine>, source: &View) {
        let draft = self.draft(source.shape());
        let element = draft.load(source, draft.point());
        draft.store(Store::new(draft.access(destination, index), element.id));
        self.push(&draft);
    }

    pub fn assign(&mut self, destination: &View, source: &View) {
        // A cell or a variable is written by a plain copy.
        let is_mutable = self.values[destination.value].is_mutable();
        let source = if is_mutable { self.compact(source) } else { source.clone() };
        self.place(destination, &vec![Size::ZERO; source.ty.rank()], &source);
    }

    /// A copy that later writes of `source` leave alone.
    pub fn snapshot(&mut self, source: &View) -> View {
        let copy = self.temporary(source.ty.clone());
        self.assign(&copy, source);
        copy
    }
}
