//! Sizes that vary: what a model asks of them, and how they become tensors and come back.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Extended, Formula, ValueId};
use tosa_aot_ir::size::{Atom, Requirements};
use tosa_aot_ir::{DType, IntoShape, Scalar, Size, Tensor, TensorType, ValueType, ensure};

use super::element::Element;
use super::fold::MOST_ELEMENTS;
use super::{GraphBuilder, LONGEST_LIST};
use crate::error::{Result, refusal, refuse};

/// The value of a size that an operation cannot let vary. A refusal calls it `what`.
pub fn fixed(what: &str, size: Size) -> Result<i64> {
    size.as_fixed().ok_or_else(|| {
        let remedy = match size.last_measured() {
            Some(_) => "--outputs compiles the model up to an earlier tensor",
            None => "give the dimension one value, with --dim or --input-shape",
        };
        refusal(format!("{what} must be the same in every call, but it is {size}")).with_remedy(remedy)
    })
}

impl GraphBuilder<'_> {
    pub fn fixed_shape(&self, what: &str, value: ValueId) -> Result<Vec<i64>> {
        let extent = |(axis, size): (usize, &Size)| {
            size.as_fixed().map_or_else(|| fixed(&format!("dimension {axis} of {what}"), *size), Ok)
        };
        self.ty(value).shape.iter().enumerate().map(extent).collect()
    }

    pub fn fixed_extents<const N: usize>(&self, what: &str, value: ValueId) -> Result<[i64; N]> {
        self.extents::<N>(what, value)?;
        let shape = self.fixed_shape(what, value)?;
        Ok(std::array::from_fn(|axis| shape[axis]))
    }

    /// Whether two shapes are equal for some sizes.
    pub fn may_agree(&self, first: impl IntoShape, second: impl IntoShape) -> bool {
        let (first, second) = (first.into_shape(), second.into_shape());
        first.len() == second.len() && izip!(first, second).all(|(a, b)| a == b || a.may_equal(b))
    }

    /// Requires two sizes to be equal, and returns the one to go on with.
    pub fn agree(&mut self, first: impl Into<Size>, second: impl Into<Size>) -> Result<Size> {
        let (first, second, mut needs) = (first.into(), second.into(), Requirements::default());
        let Some(agreed) = needs.agree(first, second) else { refuse!("the sizes {first} and {second} must be equal") };
        self.assume(needs)?;
        Ok(agreed)
    }

    pub fn agree_shapes(&mut self, first: impl IntoShape, second: impl IntoShape) -> Result<Vec<Size>> {
        let (first, second) = (first.into_shape(), second.into_shape());
        ensure!(self.may_agree(&first, &second), "the shapes {first:?} and {second:?} must be equal");
        izip!(first, second).map(|(a, b)| self.agree(a, b)).collect()
    }

    pub fn require_at_most(&mut self, size: impl Into<Size>, most: impl Into<Size>) -> Result<()> {
        let (size, most, mut needs) = (size.into(), most.into(), Requirements::default());
        ensure!(needs.at_most(size, most), "the size {size} must be at most {most}");
        self.assume(needs)
    }

    /// Takes apart what a comparison was folded to, so that a caller is told `n must be at least 4`.
    pub fn require_positive(&mut self, size: Size) -> Result<()> {
        match size.as_atom() {
            Some(&Atom::Min(a, b)) => self.require_positive(a).and_then(|()| self.require_positive(b)),
            Some(&Atom::Max(a, b)) if b.most() <= 0 => self.require_positive(a),
            _ => {
                let positive = size.terms().iter().filter(|term| term.coefficient > 0);
                let added: Size = positive
                    .map(|term| term.factors.iter().map(|factor| factor.size()).product::<Size>() * term.coefficient)
                    .sum();
                let most = if added == 0 { Size::from(size.constant()) - 1 } else { added };
                self.require_at_most(most + 1 - size, most)
            }
        }
    }

    fn assume(&mut self, needs: Requirements) -> Result<()> {
        for requirement in needs.0 {
            if self.assumed.insert(requirement) {
                self.emit_extended(Extended::Assume(requirement), &[])?;
            }
        }
        Ok(())
    }

    /// The same tensor, under sizes that must equal its own.
    pub fn conform(&mut self, value: ValueId, shape: impl IntoShape) -> Result<ValueId> {
        let shape = shape.into_shape();
        self.agree_shapes(self.shape(value), &shape)?;
        self.slice(value, vec![0; shape.len()], shape)
    }

    /// Tensors whose shapes must be equal, under one shape.
    pub fn conform_all(&mut self, values: &[ValueId]) -> Result<Vec<ValueId>> {
        let Some(&first) = values.first() else { return Ok(Vec::new()) };
        let shape = values.iter().try_fold(self.shape(first), |shape, &it| self.agree_shapes(shape, self.shape(it)))?;
        values.iter().map(|&value| self.conform(value, &shape)).collect()
    }

    /// Whether [`Self::conform`] can give a value that type.
    pub fn may_conform(&self, value: ValueId, ty: &ValueType) -> bool {
        self.dtype(value) == ty.dtype && self.may_agree(&self.ty(value).shape, &ty.shape)
    }

    pub fn size_scalar(&mut self, dtype: DType, size: impl Into<Size>) -> Result<ValueId> {
        self.size_tensor(TensorType::new(dtype, []), &[size.into()])
    }

    pub fn size_vector(&mut self, dtype: DType, sizes: impl IntoShape) -> Result<ValueId> {
        let sizes = sizes.into_shape();
        self.size_tensor(TensorType::new(dtype, [sizes.len() as i64]), &sizes)
    }

    pub(super) fn size_tensor(&mut self, ty: TensorType, sizes: &[Size]) -> Result<ValueId> {
        let dtype = ty.dtype;
        if let Some(values) = tosa_aot_ir::size::fixed_shape(sizes) {
            let elements = values.into_iter().map(|value| Scalar::int(DType::I64, value).convert(dtype));
            return self.constant(Tensor::from_scalars(ty, elements));
        }
        if let [size] = *sizes {
            let scalar = self.emit_extended(Extended::Map(Formula::of_size(dtype, size)), &[])?[0];
            return self.reshape(scalar, ty.shape);
        }
        let places = self.table(DType::I32, &ty.shape, (0..sizes.len()).map(|place| place as f64))?;
        self.elementwise([places], |[place]| {
            let choices = (0i64..).zip(sizes).map(|(own, &size)| (own, place.builder.size(dtype, size)));
            choices.reduce(|(_, rest), (own, size)| (own, place.eq(own).select(size, rest))).expect("a size").1
        })
    }

    /// The elements of a small tensor of whole numbers that follow from sizes and constants. A boolean is 0 or 1.
    pub fn known_sizes(&self, value: ValueId) -> Option<Vec<Size>> {
        let longest = if self.dtype(value).is_float() { MOST_ELEMENTS } else { LONGEST_LIST };
        self.sizes_in(value).or_else(|| {
            let tensor = (self.ty(value).most_elements() <= longest).then(|| self.known(value))??;
            tensor.scalars().map(|scalar| Element::Constant(scalar).as_size()).collect()
        })
    }

    /// The same, of a tensor of one element.
    pub fn known_size(&self, value: ValueId) -> Option<Size> {
        (self.ty(value).elements() == 1).then(|| self.known_sizes(value))??.into_iter().exactly_one().ok()
    }

    /// The elements of a shape or a similar list. A refusal calls it `what`.
    pub fn constant_sizes(&self, what: &str, value: ValueId) -> Result<Vec<Size>> {
        match self.sizes_in(value) {
            Some(sizes) if self.dtype(value).is_integer() => Ok(sizes),
            _ => self.constant_integers(what, value).map(IntoShape::into_shape),
        }
    }
}
