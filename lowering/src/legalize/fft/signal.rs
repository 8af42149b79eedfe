//! Where the complex numbers of a transform lie.

use tosa_aot_ir::linalg::{Affine, Store};
use tosa_aot_ir::{DType, Scalar, Size, ValueType, shape};

use super::Complex;
use super::butterfly::Number;
use crate::legalize::arithmetic::wide;
use crate::legalize::builder::{FunctionBuilder, View};
use crate::legalize::draft::Draft;

/// Lines of `length` samples, each of which is `width` numbers that are transformed apart. A position counts numbers
/// along a line, and the first dimension of every operation counts lines.
pub struct Signal {
    /// For each part, a matrix with a row for each line, and the column that the part starts at.
    pub planes: [(View, i64); 2],
    /// The columns from one number to the next.
    pub step: i64,
    pub length: i64,
    pub width: i64,
}

impl Signal {
    /// The parts have a row for each line.
    pub fn of_parts(parts: Complex, width: i64) -> Self {
        Self { length: parts[0].shape()[1].most() / width, planes: parts.map(|part| (part, 0)), step: 1, width }
    }

    /// Real lines, whose even samples are the real parts and whose odd ones are the imaginary parts.
    pub fn of_pairs(lines: &View) -> Self {
        Self {
            planes: [0, 1].map(|start| (lines.clone(), start)),
            step: 2,
            length: lines.shape()[1].most() / 2,
            width: 1,
        }
    }

    /// Each row has the real parts of a line, and then the imaginary ones.
    fn of_halves(rows: View, width: i64) -> Self {
        let numbers = rows.shape()[1].most() / 2;
        Self { planes: [0, numbers].map(|start| (rows.clone(), start)), step: 1, length: numbers / width, width }
    }

    /// A new signal of as many lines.
    pub fn alike(&self, builder: &mut FunctionBuilder, length: i64, width: i64) -> Self {
        Self::of_halves(
            builder.temporary(ValueType::new(self.dtype(), shape![self.lines(), 2 * length * width])),
            width,
        )
    }

    /// The same numbers, as samples of another width.
    pub fn with_length(self, length: i64) -> Self {
        Self { length, width: self.length * self.width / length, ..self }
    }

    pub fn swapped(mut self) -> Self {
        self.planes.reverse();
        self
    }

    pub fn lines(&self) -> Size {
        self.planes[0].0.shape()[0]
    }

    /// The type that it is computed in.
    pub fn dtype(&self) -> DType {
        wide(self.planes[0].0.dtype())
    }

    /// What lies past the end of a line is 0, or another number of that line.
    pub fn load<'a>(&self, draft: &'a Draft, position: Affine) -> Number<'a> {
        self.planes.each_ref().map(|(view, start)| {
            let index = [Affine::nth(0), position.clone() * self.step + *start];
            draft.load_or(view, index, Scalar::zero(view.dtype())).convert(self.dtype())
        })
    }

    /// From the first line, for every line of the operation.
    pub fn entry<'a>(&self, draft: &'a Draft, position: Affine) -> Number<'a> {
        self.planes.each_ref().map(|(view, start)| draft.load(view, [Affine::constant(0), position.clone() + *start]))
    }

    pub fn store(&self, draft: &Draft, position: Affine, number: Number) {
        for ((view, start), part) in self.planes.iter().zip(number) {
            draft.store(Store::new(draft.access(view, [Affine::nth(0), position.clone() + *start]), part.id));
        }
    }

    /// The first numbers of each line, as tensors. They are copies, which their readers can absorb.
    pub fn parts(&self, builder: &mut FunctionBuilder, numbers: i64, dtype: DType) -> Complex {
        [0, 1].map(|part| match &self.planes[part] {
            (view, 0) if view.ty == ValueType::new(dtype, shape![self.lines(), numbers]) => view.clone(),
            _ => {
                let draft = builder.draft(shape![self.lines(), numbers]);
                builder.emit(&draft, self.load(&draft, Affine::nth(1))[part].convert(dtype))
            }
        })
    }
}

/// A constant of one line.
pub fn table(builder: &mut FunctionBuilder, dtype: DType, numbers: impl Iterator<Item = [f64; 2]>) -> Signal {
    let numbers: Vec<_> = numbers.collect();
    let parts = (0..2).flat_map(|part| numbers.iter().map(move |number| Scalar::float(dtype, number[part])));
    Signal::of_halves(builder.table(dtype, parts).relabeled([1, 2 * numbers.len() as i64]), 1)
}
