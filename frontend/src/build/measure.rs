//! Sizes that the data decides.

use std::ops::RangeInclusive;

use tosa_aot_ir::graph::{Extended, ValueId};
use tosa_aot_ir::size::Symbol;
use tosa_aot_ir::{DType, Origin, Size, ensure, shape};

use super::GraphBuilder;
use super::element::Element;
use crate::error::Result;

/// The sizes that a function measures. One is *open* if the graph gives it no bound.
pub struct Measures {
    /// The number after those of the inputs' symbols.
    pub first_symbol: u32,
    /// The range of each open size, in the order in which they are measured.
    pub open_ranges: Vec<RangeInclusive<i64>>,
    /// That of any further one.
    pub provisional: RangeInclusive<i64>,
    pub open: Vec<OpenSize>,
    count: u32,
    /// The numbers that the open regions have measured so far.
    pub(super) in_scope: Vec<(Element, Size)>,
}

#[derive(Clone)]
pub struct OpenSize {
    pub what: String,
    pub size: Size,
    pub origin: Origin,
}

impl Default for Measures {
    fn default() -> Self {
        let (open_ranges, open, in_scope) = Default::default();
        Self { first_symbol: 0, open_ranges, provisional: 0..=1024, open, count: 0, in_scope }
    }
}

impl GraphBuilder<'_> {
    /// The size that one integer gives. Unless it follows from other sizes, the call fails where it is negative or over
    /// `most`. Without that bound, it is [open](Measures). Messages call it `what`.
    pub fn measure(&mut self, what: &str, scalar: ValueId, most: Option<Size>) -> Result<Size> {
        let ty = self.ty(scalar);
        ensure!(!ty.dtype.is_float() && ty.elements() == 1, "expected one integer for {what}, found a {ty}");
        if let Some(size) = self.known_size(scalar) {
            return Ok(size);
        }
        let element = self.elements(scalar)[0];
        let size = match self.measures.in_scope.iter().find(|(own, _)| *own == element) {
            Some(&(_, size)) => size,
            None => {
                let Measures { open_ranges, provisional, open, .. } = &self.measures;
                let open_range = open_ranges.get(open.len()).unwrap_or(provisional).clone();
                let size = self.new_symbol(what, scalar, most.map_or(open_range, |most| 0..=most.most().max(0)))?;
                if most.is_none() {
                    self.measures.open.push(OpenSize { what: what.to_owned(), size, origin: self.origin });
                }
                self.measures.in_scope.push((element, size));
                size
            }
        };
        most.map_or(Ok(()), |most| self.require_at_most(size, most))?;
        Ok(size)
    }

    pub(super) fn new_symbol(&mut self, what: &str, scalar: ValueId, range: RangeInclusive<i64>) -> Result<Size> {
        let (least, most) = range.into_inner();
        let number = self.measures.first_symbol + self.measures.count;
        self.measures.count += 1;
        // A symbol has at least two values. Where the range has one, the symbol only serves to check the data.
        let symbol = Symbol { number, name: what.into(), least, most: most.max(least + 1), is_measured: true };
        let (size, scalar) = (Size::from(symbol), self.reshape(scalar, shape![])?);
        let scalar = self.convert(scalar, DType::I64)?;
        self.emit_extended(Extended::Measure(size), &[scalar])?;
        if least < most { Ok(size) } else { self.agree(size, least) }
    }
}
