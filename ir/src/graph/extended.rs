//! The few operators that other dialects need, and that no TOSA operators add up to.

use std::cell::RefCell;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use itertools::Itertools;

use crate::scalar::{Body, Expr, ExprBuilder, Node, NodeId};
use crate::size::{Relation, Requirement, Requirements};
use crate::{DType, Scalar, Size, ValueType};

#[derive(Clone, Debug)]
pub enum Extended {
    /// The formula at each index. Inputs of rank 0 repeat, as do extents of 1.
    Map(Formula),
    /// 0, 1, 2 and so on, as a vector of `I32`.
    Iota { length: Size },
    /// The inputs are some tensors of one shape, then a scalar for each to start from. `combine` takes the running
    /// values, then the next elements of the window in row-major order.
    Reduce { window: Vec<Window>, combine: Formula },
    /// A stable sort of several tensors as one. `before` takes two elements of the first, two of the next, and so on.
    Sort { axis: usize, before: Formula },
    /// The inputs are a tensor, then the starts. Each start is clamped so that its slice fits.
    Gather { slices: Slices, shape: Vec<Size> },
    /// The inputs are some tensors of one shape, the updates of each, then the starts. `combine` takes the old
    /// elements, then the updates, in the updates' row-major order. It has a result for each tensor. Unless the starts
    /// are clamped, an update outside the tensors is dropped.
    Scatter { slices: Slices, clamps: bool, combine: Formula },
    /// The inputs are a condition, which repeats as in a `Map`, and a tensor. The result is that tensor, unless the
    /// condition is false for an element that is used: then the call fails with the message.
    Require { message: Arc<str> },
    /// Gives a measured symbol the value of an `I64` of rank 0. Outside the symbol's range, the call fails. Only later
    /// nodes of the same region may name the symbol. It has no result.
    Measure(Size),
    /// Asks something of sizes that no operator does. It has no input and no result.
    Assume(Requirement),
}

/// The name of an operation of the model, such as `stablehlo.sort`. It is only shown to the user, so it cannot be
/// compared: what an operator does is all in its [`Extended`].
#[derive(Clone, Copy, Debug)]
pub struct SourceName(pub(super) &'static str);

impl SourceName {
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }
}

/// A function of scalars. Each leaf is the number of a parameter. It has no `Gather` and no `Require`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Formula {
    pub body: Body<usize>,
    pub results: Vec<NodeId>,
}

/// A window along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub size: Size,
    pub stride: i64,
    pub dilation: i64,
}

impl Window {
    /// Whether to reduce each row of a pool's windows first, and then those results: if that takes at most half as
    /// long. Large windows that overlap then share the work on each row.
    pub fn gains_by_rows([down, across]: [i64; 2], rows: Size, result_rows: Size) -> bool {
        /// What storing a result and loading it again takes.
        const TAPS_OF_A_PASS: f64 = 6.0;
        let (down, across) = (down as f64, across as f64);
        let taps = (across + TAPS_OF_A_PASS) * rows.most() as f64 / result_rows.most() as f64 + down;
        2.0 * taps <= down * across
    }
}

/// Where in a tensor each element of a gather's result, or of a scatter's updates, lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slices {
    /// For each axis of the tensor, the axis of the result that walks along it, if one does.
    pub walks: Vec<Option<usize>>,
    /// For each start, the axis of the tensor that it moves along. Starts are integers, and repeat as in a `Map`.
    pub started: Vec<usize>,
}

impl Formula {
    /// The formula of one result that `write` makes of parameters of the given types.
    pub fn new(parameters: &[DType], write: impl for<'a> FnOnce(&[Expr<'a, usize>]) -> Expr<'a, usize>) -> Self {
        Self::of_many(parameters, |leaves| vec![write(leaves)])
    }

    /// The same, with any number of results.
    pub fn of_many(
        parameters: &[DType],
        write: impl for<'a> FnOnce(&[Expr<'a, usize>]) -> Vec<Expr<'a, usize>>,
    ) -> Self {
        let body = RefCell::default();
        let leaf = |(number, &dtype)| ExprBuilder::new(&body).leaf(number, dtype);
        let results = write(&parameters.iter().enumerate().map(leaf).collect_vec());
        Self { results: results.into_iter().map(|result| result.id).collect(), body: body.take() }
    }

    /// The formula with no parameter whose result is a size.
    pub fn of_size(dtype: DType, size: Size) -> Self {
        let mut body = Body::default();
        Self { results: vec![body.size(dtype, size)], body }
    }

    fn map_sizes(&self, map: &mut impl FnMut(Size) -> Size) -> Self {
        if self.body.sizes().next().is_none() {
            return self.clone();
        }
        let (mut body, mut copies) = (Body::default(), Vec::<NodeId>::new());
        for (id, node) in self.body.iter() {
            copies.push(match *node {
                Node::Size(size) => body.size(self.body.dtype(id), map(size)),
                _ => body.add(node.map(|&leaf| leaf, |operand| copies[operand.index()]), self.body.dtype(id)),
            });
        }
        Self { body, results: self.results.iter().map(|result| copies[result.index()]).collect() }
    }

    /// It must name no size.
    pub fn evaluate(&self, arguments: &[Scalar]) -> Vec<Scalar> {
        let values = self.body.evaluate(|&parameter, _, _| arguments[parameter]).expect("a formula cannot fail");
        self.results.iter().map(|result| values[result.index()]).collect()
    }

    /// Copies the formula into another body, and returns its results there.
    pub fn inline<Leaf: std::hash::Hash + Eq>(&self, body: &mut Body<Leaf>, arguments: &[NodeId]) -> Vec<NodeId> {
        let mut copies = Vec::with_capacity(self.body.len());
        for (id, node) in self.body.iter() {
            copies.push(match *node {
                Node::Leaf(parameter) => arguments[parameter],
                _ => {
                    let copy = node.map(|_| unreachable!("a formula has no gather"), |operand| copies[operand.index()]);
                    body.add(copy, self.body.dtype(id))
                }
            });
        }
        self.results.iter().map(|result| copies[result.index()]).collect()
    }

    pub fn uses(&self, parameter: usize) -> bool {
        let needed = self.body.reachable(self.results.iter().copied());
        self.body.iter().any(|(id, node)| needed[id.index()] && *node == Node::Leaf(parameter))
    }

    fn result_dtypes(&self, parameters: &[DType]) -> Result<Vec<DType>, String> {
        let fits = |(id, node): (NodeId, &Node<usize>)| {
            node.leaf().is_none_or(|&parameter| parameters.get(parameter) == Some(&self.body.dtype(id)))
        };
        ensure!(self.body.iter().all(fits), "the region does not take ({})", parameters.iter().join(", "));
        Ok(self.results.iter().map(|&result| self.body.dtype(result)).collect())
    }

    fn check(&self, parameters: &[DType], results: &[DType]) -> Result<(), String> {
        let found = self.result_dtypes(parameters)?;
        let list = |dtypes: &[DType]| dtypes.iter().join(", ");
        ensure!(found == results, "the region must return ({}), found ({})", list(results), list(&found));
        Ok(())
    }
}

impl Window {
    /// How many windows fit in an extent.
    pub fn count(self, extent: Size) -> Size {
        let span = ((self.size - 1) * self.dilation + 1).max(0);
        ((extent - span) / self.stride + 1).max(0)
    }
}

impl Slices {
    /// The extent of a slice along an axis of the tensor, given the shape of the result.
    pub fn size<Extent: Copy + From<i64>>(&self, axis: usize, shape: &[Extent]) -> Extent {
        self.walks[axis].map_or(1.into(), |walker| shape[walker])
    }

    fn check(&self, tensor: &ValueType, shape: &[Size], starts: &[&ValueType], needs: &mut Requirements) -> Checked {
        let distinct = |axes: Vec<&usize>, rank| axes.iter().all_unique() && axes.iter().all(|&&axis| axis < rank);
        let is_valid = self.walks.len() == tensor.rank()
            && distinct(self.walks.iter().flatten().collect(), shape.len())
            && distinct(self.started.iter().collect(), tensor.rank())
            && self.started.len() == starts.len();
        ensure!(is_valid, "the dimension numbers do not suit a {tensor}");
        // Where there is no slice, none has to fit.
        let has_any: Size = shape.iter().map(|extent| extent.min(1)).product();
        let fits = |axis: usize| {
            let (size, extent) = (self.size(axis, shape), tensor.shape[axis]);
            size.is_at_most(extent) || needs.at_most(size * has_any, extent)
        };
        ensure!((0..tensor.rank()).all(fits), "a slice is larger than the {tensor}");
        for start in starts {
            ensure!(start.dtype.is_integer(), "expected integer indices, found {}", start.dtype);
            broadcasts_to(start, shape, needs)?;
        }
        Ok(())
    }
}

type Checked<T = ()> = Result<T, String>;

impl Extended {
    /// The types of the results, or why the inputs are invalid.
    pub fn result_types(&self, inputs: &[&ValueType], needs: &mut Requirements) -> Checked<Vec<ValueType>> {
        let dtypes: Vec<_> = inputs.iter().map(|input| input.dtype).collect();
        let shaped =
            |dtypes: &[DType], shape: &[Size]| dtypes.iter().map(|&dtype| ValueType::new(dtype, shape)).collect();
        match (self, inputs) {
            (&Self::Iota { length }, []) => {
                ensure!(length.most() <= i32::MAX.into(), "cannot count to {}", length.most());
                Ok(vec![ValueType::new(DType::I32, [length])])
            }
            (Self::Map(formula), _) => {
                let rank = inputs.iter().map(|input| input.rank()).max().unwrap_or(0);
                let mut shape = vec![Size::ONE; rank];
                for input in inputs {
                    for (extent, &own) in shape.iter_mut().zip(&input.shape) {
                        *extent = needs.broadcast(*extent, own).unwrap_or(*extent);
                    }
                }
                inputs.iter().try_for_each(|input| broadcasts_to(input, &shape, needs))?;
                Ok(shaped(&formula.result_dtypes(&dtypes)?, &shape))
            }
            (Self::Reduce { window, combine }, [first, _, ..]) => {
                let (tensors, initials) = inputs.split_at(inputs.len() / 2);
                let shape = one_shape(tensors, needs)?;
                let scalars = tensors.iter().map(|tensor| ValueType::scalar(tensor.dtype));
                ensure!(initials.iter().copied().cloned().eq(scalars), "each operand needs a scalar to start from");
                let is_valid =
                    |window: &Window| needs.at_most(0, window.size) && window.stride > 0 && window.dilation > 0;
                let suits = window.len() == first.rank() && window.iter().all(is_valid);
                ensure!(suits, "the window does not suit a {first}");
                combine.check(&dtypes, &dtypes[..tensors.len()])?;
                let shape: Vec<_> = window.iter().zip(shape).map(|(window, extent)| window.count(extent)).collect();
                Ok(shaped(&dtypes[..tensors.len()], &shape))
            }
            (Self::Sort { axis, before }, [first, ..]) => {
                let shape = one_shape(inputs, needs)?;
                ensure!(*axis < first.rank(), "a {first} has no dimension {axis}");
                before.check(&dtypes.iter().flat_map(|&dtype| [dtype; 2]).collect_vec(), &[DType::Bool])?;
                Ok(shaped(&dtypes, &shape))
            }
            (Self::Gather { slices, shape }, [tensor, starts @ ..]) => {
                slices.check(tensor, shape, starts, needs)?;
                Ok(shaped(&dtypes[..1], shape))
            }
            (Self::Scatter { slices, combine, .. }, _) if (1..=inputs.len() / 2).contains(&combine.results.len()) => {
                let count = combine.results.len();
                let (tensors, updates) = (&inputs[..count], &inputs[count..2 * count]);
                let (shape, updated) = (one_shape(tensors, needs)?, one_shape(updates, needs)?);
                slices.check(tensors[0], &updated, &inputs[2 * count..], needs)?;
                combine.check(&dtypes[..2 * count], &dtypes[..count])?;
                Ok(shaped(&dtypes[..count], &shape))
            }
            (Self::Require { .. }, &[condition, tensor]) => {
                ensure!(condition.dtype == DType::Bool, "expected a condition of i1, found {}", condition.dtype);
                broadcasts_to(condition, &tensor.shape, needs)?;
                Ok(vec![tensor.clone()])
            }
            (Self::Measure(size), &[value]) => {
                ensure!(*value == ValueType::scalar(DType::I64), "expected a size to be one i64, found a {value}");
                ensure!(size.as_symbol().is_some_and(|symbol| symbol.is_measured), "{size} cannot be measured");
                Ok(Vec::new())
            }
            (&Self::Assume(requirement @ Requirement { left, relation, right }), []) => {
                let is_possible = match relation {
                    Relation::Equal => needs.agree(left, right).is_some(),
                    Relation::AtMost => needs.at_most(left, right),
                };
                ensure!(is_possible, "{requirement}");
                Ok(Vec::new())
            }
            _ => Err(format!("{} is the wrong number of operands", inputs.len())),
        }
    }

    /// The symbol of a `Measure` stays as it is.
    pub(super) fn map_sizes(&self, map: &mut impl FnMut(Size) -> Size) -> Self {
        match self {
            Self::Map(formula) => Self::Map(formula.map_sizes(map)),
            &Self::Iota { length } => Self::Iota { length: map(length) },
            Self::Reduce { window, combine } => Self::Reduce {
                window: window.iter().map(|&window| Window { size: map(window.size), ..window }).collect(),
                combine: combine.map_sizes(map),
            },
            Self::Sort { axis, before } => Self::Sort { axis: *axis, before: before.map_sizes(map) },
            Self::Gather { slices, shape } => {
                Self::Gather { slices: slices.clone(), shape: shape.iter().copied().map(map).collect() }
            }
            Self::Scatter { slices, clamps, combine } => {
                Self::Scatter { slices: slices.clone(), clamps: *clamps, combine: combine.map_sizes(map) }
            }
            Self::Assume(requirement) => Self::Assume(requirement.map_sizes(map)),
            Self::Require { .. } | Self::Measure(_) => self.clone(),
        }
    }
}

fn one_shape(types: &[&ValueType], needs: &mut Requirements) -> Checked<Vec<Size>> {
    let shape = types[1..].iter().try_fold(types[0].shape.clone(), |shape, ty| needs.agree_all(&shape, &ty.shape));
    shape.ok_or_else(|| format!("expected operands of one shape, found {}", types.iter().join(", ")))
}

fn broadcasts_to(ty: &ValueType, shape: &[Size], needs: &mut Requirements) -> Checked {
    let fits = |(&from, &to): (&Size, &Size)| from == 1 || needs.agree(from, to).is_some();
    let repeats = ty.rank() == shape.len() && ty.shape.iter().zip(shape).all(fits);
    ensure!(repeats || ty.rank() == 0, "a {ty} does not broadcast to the shape {shape:?}");
    Ok(())
}
