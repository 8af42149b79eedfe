//! Decides how each temporary lies in memory: the order of its axes, and gaps between them.
//!
//! A temporary is stored in the order in which its producer makes it, so transposes between operations cost nothing.
//! Gaps hold the padding that windows read, or keep the rows of a tile out of each other's cache sets.

mod gaps;
mod laid_out;
mod order;
mod staging;
mod turning;

use cranelift_entity::SecondaryMap;
use tosa_aot_ir::linalg::{Access, Affine, Domain, End, Function, Module, ValueId, ops, replace_ops};
use tosa_aot_ir::{IntoShape, Scalar, Size, row_major_strides};

pub use self::laid_out::{LaidOut, write_values};
use crate::level::Functions;
use crate::pattern::Pattern;

/// Values without an entry are dense and row-major.
pub type Layouts = SecondaryMap<ValueId, Option<Layout>>;

#[derive(Clone, Debug)]
pub struct Layout {
    /// The shape of every access to the value.
    pub shape: Vec<i64>,
    /// For each axis, a size that every store of a call stays below. It is found only for a value with a border.
    pub lengths: Vec<Size>,
    /// The axes, from the outermost in memory.
    pub order: Vec<usize>,
    pub strides: Vec<i64>,
    /// Where the first element lies.
    pub origin: i64,
    pub border: Option<Border>,
}

/// Elements before and after each axis that hold `fill`.
#[derive(Clone, Debug)]
pub struct Border {
    pub fill: Scalar,
    pub before: Vec<i64>,
    pub after: Vec<i64>,
    /// For each axis, where the elements after it start, unless that is at its bound.
    pub starts: Vec<Option<Size>>,
}

pub fn lay_out(module: Module) -> Functions<LaidOut> {
    Functions(module.functions).map(|mut function| {
        let Function { values, body, .. } = &mut function;
        replace_ops(body, &mut |mut op| turning::turn_sources(&mut op, values).into_iter().chain([op]));
        let mut layouts = order::choose(&mut function);
        let patterns = ops(&function.body).map(|op| Pattern::of(op, &function.values)).collect();
        gaps::add(&function, &patterns, &mut layouts);
        LaidOut { function, layouts, patterns }
    })
}

impl Layout {
    /// With the gaps.
    pub fn elements(&self) -> i64 {
        self.origin + self.order.first().map_or(1, |&axis| (self.shape[axis] + self.gap(axis)) * self.strides[axis])
    }

    /// Between the runs of an axis. One gap serves as the border after a row and as the one before the next, unless the
    /// rows vary.
    pub fn gap(&self, axis: usize) -> i64 {
        let Some(Border { before, after, .. }) = &self.border else { return 0 };
        if self.varies() { before[axis] + after[axis] } else { before[axis].max(after[axis]) }
    }

    pub fn varies(&self) -> bool {
        self.lengths != self.shape
    }

    /// Whether it is the same as no layout at all.
    pub fn is_row_major(&self) -> bool {
        self.border.is_none() && self.strides == row_major_strides(&self.shape)
    }

    fn dense(shape: Vec<i64>, order: Vec<usize>) -> Self {
        let mut strides = vec![0; shape.len()];
        order.iter().rev().fold(1, |stride, &axis| {
            strides[axis] = stride;
            stride * shape[axis]
        });
        Self { lengths: (&shape).into_shape(), shape, order, strides, origin: 0, border: None }
    }
}

/// Where an access lies, in elements.
pub fn position(access: &Access, layouts: &Layouts) -> Affine {
    let Some(layout) = &layouts[access.value] else { return access.position() };
    assert_eq!(access.shape, layout.shape, "the shape of {}", access.value);
    access.index.iter().zip(&layout.strides).map(|(index, &stride)| index.clone() * stride).sum::<Affine>()
        + layout.origin
}

/// The axes on which a load overruns, and the ends that it passes, where it finds no border that holds its fill.
pub fn unbordered(access: &Access, dims: &Domain, layouts: &Layouts) -> (Vec<usize>, Vec<End>) {
    let border = layouts[access.value].as_ref().and_then(|layout| layout.border.as_ref());
    let border = border.filter(|border| access.fill.is_some_and(|fill| fill.bits == border.fill.bits));
    let is_bordered = |axis: usize| {
        let (low, high) = access.index[axis].range(dims);
        border.is_some_and(|border| -low <= border.before[axis] && high < access.shape[axis] + border.after[axis])
    };
    let is_served = |end: &End| {
        let serves = |border: &Border, axis: usize| {
            let (index, start) = (&access.index[axis], border.starts[axis]);
            start.is_some_and(|start| {
                end.on(index) == Some(start) && index.last(dims).is_below(start + border.after[axis])
            })
        };
        border.is_some_and(|border| (0..access.index.len()).any(|axis| serves(border, axis)))
    };
    let ends = access.ends.iter().filter(|end| !is_served(end)).cloned().collect();
    (access.overrun_axes(dims).filter(|&axis| !is_bordered(axis)).collect(), ends)
}
