//! Reshapes, and copies to and from places that sizes decide.
//!
//! ```text
//! [n, m] as a row:      for a<{n} b<{m}: row[b] + a * {m} = x[a, b]
//! ```

use tosa_aot_ir::linalg::{Affine, Expr, Store};
use tosa_aot_ir::size::largest_shape;
use tosa_aot_ir::{IntoShape, Size, ValueType, row_major_strides};

use super::arithmetic::index_type;
use super::builder::FunctionBuilder;
use super::draft::Draft;
use super::view::{View, is_dense};

/// A position along an axis: `start + Σ dimension · step`.
pub(super) struct Coordinate {
    pub start: Size,
    pub steps: Vec<(Affine, Size)>,
}

impl Coordinate {
    /// The row-major position in a box whose sides are the dimensions from `first` on.
    pub fn within(sides: &[Size], first: usize, start: Size) -> Self {
        let step = |side: usize| (Affine::nth(first + side), sides[side + 1..].iter().product());
        Self { start, steps: (0..sides.len()).map(step).collect() }
    }
}

impl Draft {
    /// The part of some coordinates that is affine, and how many elements further on the rest moves them.
    pub fn locate(&self, view: &View, coordinates: &[Coordinate]) -> (Vec<Affine>, Option<Expr<'_>>) {
        let (dtype, strides) = (index_type(view.ty.most_elements()), row_major_strides(&largest_shape(view.shape())));
        let (mut index, mut distances) = (Vec::new(), Vec::new());
        for (Coordinate { start, steps }, stride) in coordinates.iter().zip(strides) {
            let mut affine = Affine::constant(start.as_fixed().unwrap_or(0));
            distances.extend(start.varies().then(|| self.size(start * stride, dtype)));
            for (dim, step) in steps {
                match step.as_fixed() {
                    Some(step) => affine = affine + dim.clone() * step,
                    None => distances.push(self.index(dim.clone(), dtype) * (step * stride)),
                }
            }
            index.push(affine);
        }
        (index, distances.into_iter().reduce(|sum, distance| sum + distance))
    }

    pub fn load_at(&self, view: &View, coordinates: &[Coordinate]) -> Expr<'_> {
        match self.locate(view, coordinates) {
            (index, Some(displacement)) => self.gather(view, index, displacement),
            (index, None) => self.load(view, index),
        }
    }
}

impl FunctionBuilder {
    /// Moves the elements only if it must.
    pub fn reshape(&mut self, view: &View, shape: impl IntoShape) -> View {
        let shape = shape.into_shape();
        view.reshaped(&shape).unwrap_or_else(|| {
            let row = self.as_row(view);
            self.spread(&row, &shape)
        })
    }

    /// As [`Self::reshape`], but with no holes within an axis.
    pub fn reshape_compactly(&mut self, view: &View, shape: impl IntoShape) -> View {
        let reshaped = self.reshape(view, shape);
        self.compact(&reshaped)
    }

    /// The same tensor, with no holes within an axis.
    pub fn compact(&mut self, view: &View) -> View {
        if view.merged.is_empty() {
            return view.clone();
        }
        let result = self.temporary(view.ty.clone());
        self.place(&result, &vec![Size::ZERO; view.ty.rank()], view);
        result
    }

    /// A tensor of `shape`, from its elements in a row.
    pub fn spread(&mut self, row: &View, shape: &[Size]) -> View {
        if let Some(view) = row.reshaped(shape).filter(|_| is_dense(shape)) {
            return view;
        }
        let draft = self.draft(shape);
        let element = draft.load_at(row, &[Coordinate::within(shape, 0, Size::ZERO)]);
        self.emit(&draft, element)
    }

    /// Copies the elements of `source` to the start of a tensor of rank 1.
    pub fn write_row(&mut self, row: &View, source: &View) {
        let parts = source.unmerged();
        self.store_at(row, &[Coordinate::within(parts.shape(), 0, Size::ZERO)], &parts);
    }

    /// Copies `source` into `destination`, from `start` on.
    pub fn place(&mut self, destination: &View, start: &[Size], source: &View) {
        let mut dims = 0;
        let coordinate = |(axis, &start): (usize, &Size)| {
            let parts = source.parts(axis);
            dims += parts.len();
            Coordinate::within(parts, dims - parts.len(), start)
        };
        let coordinates: Vec<_> = start.iter().enumerate().map(coordinate).collect();
        self.store_at(destination, &coordinates, &source.unmerged());
    }

    /// The coordinates are in the dimensions of `source`.
    fn store_at(&mut self, destination: &View, coordinates: &[Coordinate], source: &View) {
        let draft = self.draft(source.shape());
        let element = draft.load(source, draft.point());
        let (index, displacement) = draft.locate(destination, coordinates);
        let store = Store::new(draft.access(destination, index), element.id);
        draft.store(Store { displacement: displacement.map(|distance| distance.id), ..store });
        self.push(&draft);
    }

    fn as_row(&mut self, view: &View) -> View {
        // The bound of a product may be below the product of the bounds.
        let ty = ValueType::new(view.dtype(), [view.ty.elements()]);
        if view.is_dense() && ty.most_elements() == view.ty.most_elements() {
            return view.relabeled(ty.shape);
        }
        let row = self.temporary(ty);
        self.write_row(&row, view);
        row
    }
}
