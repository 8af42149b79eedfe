//! Reshaping, padding and slicing, which linalg's accesses do implicitly.

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, Dim, Domain, ValueId};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use super::Printer;
use crate::literal::Dense;

/// A tensor in the text.
#[derive(Clone)]
pub struct Ssa {
    pub name: String,
    pub ty: TensorType,
}

/// The signed type whose name MLIR reads as signless.
pub fn signless(dtype: DType) -> DType {
    DType::ALL.into_iter().find(|other| other.differs_only_in_sign(dtype)).expect("it is its own match")
}

pub fn tensor_type(dtype: DType, shape: &[i64]) -> TensorType {
    TensorType::new(signless(dtype), shape)
}

impl Printer {
    /// The present contents of a value, with the given shape.
    pub(super) fn view(&mut self, id: ValueId, shape: &[i64]) -> Ssa {
        let ty = tensor_type(self.values[id].dtype, shape);
        let tensor = match (self.current.get(&id).cloned(), self.values[id].as_constant()) {
            (Some(tensor), _) => return self.reshape(tensor, shape),
            (None, Some(constant)) => {
                let constant = Tensor::new(ty.clone(), constant.data.clone());
                Ssa { name: self.define(format_args!("arith.constant {}", Dense(&constant))), ty }
            }
            (None, None) => self.empty(ty),
        };
        self.current.insert(id, tensor.clone());
        tensor
    }

    pub(super) fn empty(&mut self, ty: TensorType) -> Ssa {
        Ssa { name: self.define(format_args!("tensor.empty() : {ty}")), ty }
    }

    /// Collapses to rank 1, or to rank 0 where either side has that, and expands from there.
    pub(super) fn reshape(&mut self, tensor: Ssa, shape: &[i64]) -> Ssa {
        let Ssa { mut name, ty: from } = tensor;
        let ty = TensorType::new(from.dtype, shape);
        if ty == from {
            return Ssa { name, ty };
        }
        let flat = TensorType::new(ty.dtype, vec![ty.elements(); ty.rank().min(from.rank()).min(1)]);
        let groups = |ty: &TensorType| vec![(0..ty.rank()).collect_vec(); flat.rank()];
        if from != flat {
            name = self.define(format_args!("tensor.collapse_shape {name} {:?} : {from} into {flat}", groups(&from)));
        }
        if ty != flat {
            let groups = groups(&ty);
            name = self.define(format_args!(
                "tensor.expand_shape {name} {groups:?} output_shape {shape:?} : {flat} into {ty}"
            ));
        }
        Ssa { name, ty }
    }

    /// The box of elements that a load touches, padded where that leaves the tensor, and the load's index in it.
    pub(super) fn window(&mut self, access: &Access, dims: &Domain) -> (Ssa, Vec<Affine>) {
        let ranges = access.index.iter().map(|index| index.range(dims)).collect_vec();
        let before = ranges.iter().map(|&(low, _)| (-low).max(0)).collect_vec();
        let after = ranges.iter().zip(&access.shape).map(|(&(_, high), size)| (high + 1 - size).max(0)).collect_vec();
        let mut tensor = self.view(access.value, &access.shape);
        if let Some(fill) = access.fill {
            tensor = self.pad(tensor, &before, &after, fill);
        }
        let sizes = ranges.iter().map(|(low, high)| high - low + 1).collect_vec();
        if sizes != tensor.ty.shape {
            let offsets = ranges.iter().map(|&(low, _)| low.max(0)).collect_vec();
            let (Ssa { name, ty: whole }, strides) = (&tensor, vec![1; sizes.len()]);
            let ty = TensorType::new(whole.dtype, sizes.clone());
            let name = self
                .define(format_args!("tensor.extract_slice {name}{offsets:?} {sizes:?} {strides:?} : {whole} to {ty}"));
            tensor = Ssa { name, ty };
        }
        (tensor, access.index.iter().zip(ranges).map(|(index, (low, _))| index.clone() + -low).collect())
    }

    fn pad(&mut self, Ssa { name, ty: inner }: Ssa, before: &[i64], after: &[i64], fill: Scalar) -> Ssa {
        let shape = (0..inner.rank()).map(|axis| before[axis] + inner.shape[axis] + after[axis]).collect_vec();
        let (fill, result) = (self.constant(Scalar { dtype: inner.dtype, ..fill }), self.name());
        let (ty, arguments) = (TensorType::new(inner.dtype, shape), before.iter().map(|_| self.name() + ": index"));
        let arguments = arguments.collect_vec().join(", ");
        self.open(format_args!("{result} = tensor.pad {name} low{before:?} high{after:?} {{"));
        self.line(format_args!("^fill({arguments}):"));
        self.line(format_args!("tensor.yield {} : {}", fill.name, inner.dtype));
        self.close(format_args!("}} : {inner} to {ty}"));
        Ssa { name: result, ty }
    }

    /// Stores a tensor with an element for each point of a domain, through an access that [`strided`] accepts.
    pub(super) fn insert(&mut self, part: Ssa, access: &Access, dims: &Domain) {
        let (sizes, strides): (Vec<_>, Vec<_>) = strided(access, dims).expect("it is a slice").into_iter().unzip();
        let mut tensor = self.reshape(part, &sizes);
        if sizes != access.shape {
            let offsets = access.index.iter().map(|index| index.constant).collect_vec();
            let (Ssa { name: whole, ty }, Ssa { name, ty: part }) = (self.view(access.value, &access.shape), tensor);
            let name = self.define(format_args!(
                "tensor.insert_slice {name} into {whole}{offsets:?} {sizes:?} {strides:?} : {part} into {ty}"
            ));
            tensor = Ssa { name, ty };
        }
        self.current.insert(access.value, tensor);
    }
}

/// The size and the stride along each axis, if a store walks a slice of its tensor in row-major order.
pub fn strided(access: &Access, dims: &Domain) -> Option<Vec<(i64, i64)>> {
    let is_walked = |dim: &Dim| dim.extent > 1 && !dim.is_reduction();
    let mut walked = dims.ids().filter(|&dim| is_walked(&dims[dim]));
    let axis = |index: &Affine| match index.terms().iter().filter(|term| is_walked(&dims[term.0])).at_most_one().ok()? {
        None => Some((1, 1)),
        Some(&(dim, stride)) => (walked.next() == Some(dim) && stride > 0).then_some((dims[dim].extent, stride)),
    };
    let axes = access.index.iter().map(axis).collect::<Option<_>>()?;
    (walked.next().is_none() && !access.overruns(dims)).then_some(axes)
}
