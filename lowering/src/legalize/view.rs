//! A value, seen with a shape.
//!
//! A tensor lies as if each extent were at its bound, so that strides are fixed, and a call uses the first part of each
//! axis. Merging two axes is therefore free only if the inner one is fixed. Where it is not, the view remembers that
//! its axis has holes:
//!
//! ```text
//! [2, n] with n <= 4, in a call where n = 3      a b c . d e f .      as [2 * n], made of 2 and n
//! ```
//!
//! Most operators do not care where along an axis an element lies, and run a loop for each part of such an axis.

use itertools::Itertools;
use tosa_aot_ir::linalg::ValueId;
use tosa_aot_ir::{DType, IntoShape, Scalar, Size, ValueType};

#[derive(Clone, Debug)]
pub(super) struct View {
    pub value: ValueId,
    pub ty: ValueType,
    /// What every element is, if that is known.
    pub splat: Option<Scalar>,
    /// The axes that have holes, each with the extents that it is made of, outermost first.
    pub merged: Vec<(usize, Vec<Size>)>,
}

impl View {
    pub fn dtype(&self) -> DType {
        self.ty.dtype
    }

    pub fn shape(&self) -> &[Size] {
        &self.ty.shape
    }

    /// Of a tensor whose extents are all fixed, such as the weights of a convolution.
    pub fn fixed_shape(&self) -> Vec<i64> {
        self.ty.as_fixed().expect("a shape that the verifier has found fixed").shape
    }

    pub fn is_empty(&self) -> bool {
        self.ty.most_elements() == 0
    }

    /// The extents that an axis is made of: itself, unless it has holes.
    pub fn parts(&self, axis: usize) -> &[Size] {
        let merged = self.merged.iter().find(|(own, _)| *own == axis);
        merged.map_or(&self.shape()[axis..=axis], |(_, parts)| parts)
    }

    /// With an axis for each part.
    pub fn unmerged(&self) -> View {
        self.relabeled((0..self.ty.rank()).flat_map(|axis| self.parts(axis)))
    }

    /// Whether the elements lie in a row, as those of an input or an output do.
    pub fn is_dense(&self) -> bool {
        is_dense(self.unmerged().shape())
    }

    /// In a shape that has each element where this one does.
    pub fn relabeled(&self, shape: impl IntoShape) -> View {
        View { value: self.value, ty: ValueType::new(self.dtype(), shape), splat: self.splat, merged: Vec::new() }
    }

    /// In any shape of as many elements. `None` if they would have to move.
    pub fn reshaped(&self, shape: &[Size]) -> Option<View> {
        let mut view = self.relabeled(shape);
        if self.splat.is_some() || self.is_empty() || view.is_empty() {
            return Some(view);
        }
        let mut runs = self.runs();
        for axis in (0..shape.len()).rev() {
            // What is left has no holes on either side, so it does not matter how its sizes are spelled.
            if runs.len() <= 1 && is_dense(&shape[..=axis]) {
                break;
            }
            let parts = take_parts(&mut runs, shape[axis])?;
            let has_bound = ValueType::new(self.dtype(), &parts).most_elements() == shape[axis].most();
            view.merged.extend((parts.len() > 1).then_some((axis, parts)));
            has_bound.then_some(())?;
        }
        (runs.len() <= 1 && view.ty.most_elements() == self.ty.most_elements()).then_some(view)
    }

    /// The lengths of the nested runs that the elements lie in, outermost first.
    fn runs(&self) -> Vec<Size> {
        let parts = self.unmerged().ty.shape.into_iter().filter(|&part| part != 1);
        parts.coalesce(|outer, inner| if inner.is_fixed() { Ok(outer * inner) } else { Err((outer, inner)) }).collect()
    }
}

/// Whether a tensor of this shape has no holes.
pub(super) fn is_dense(shape: &[Size]) -> bool {
    shape.iter().skip_while(|&&extent| extent == 1).skip(1).all(|extent| extent.is_fixed())
}

/// Takes an axis of `extent` from the inner end of some runs.
fn take_parts(runs: &mut Vec<Size>, mut extent: Size) -> Option<Vec<Size>> {
    let mut parts = Vec::new();
    while extent != 1 {
        let run = runs.pop()?;
        let part = if extent.is_fixed() { extent } else { run };
        let rest = run.exact_div(part)?;
        runs.extend((rest != 1).then_some(rest));
        extent = extent.exact_div(part)?;
        parts.insert(0, part);
    }
    Some(parts)
}
