//! Reductions of whole axes and of windows, and the scatter that a pool's gradient needs.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Slices, ValueId, Window};
use tosa_aot_ir::{DType, Scalar, Size, ValueType, ensure, shape};

use super::region::{computation, promote};
use super::window::{padding, steps};
use crate::build::axes::{extents, other_axes};
use crate::build::{Computation, Reduction};
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::tree::Block;

const ONE_ELEMENT: Window = Window { size: Size::ONE, stride: 1, dilation: 1 };

/// The operands and the region that every kind of reduction has.
pub struct Reducer {
    tensors: Vec<ValueId>,
    initials: Vec<ValueId>,
    combine: Computation,
}

/// For each axis, how windows slide over the padded and dilated operands.
pub struct Sliding {
    pub windows: Vec<Window>,
    pub padding: Vec<[Size; 2]>,
    pub input_dilations: Vec<i64>,
}

impl Reducer {
    fn read(cx: &mut OpContext) -> Result<Self> {
        let [block] = cx.regions()?;
        Self::new(cx, block, cx.operands)
    }

    pub fn new(cx: &mut OpContext, block: &Block, operands: &[ValueId]) -> Result<Self> {
        let count = operands.len();
        ensure!(
            count > 0 && count.is_multiple_of(2),
            "expected an initial value for each input, found {count} operands"
        );
        let mut tensors = promote(cx, block, operands)?;
        let parameters = cx.dtypes(&tensors);
        Ok(Self { initials: tensors.split_off(count / 2), tensors, combine: computation(cx, block, &parameters)? })
    }

    pub fn slide(
        self,
        cx: &mut OpContext,
        Sliding { windows, padding, input_dilations }: &Sliding,
    ) -> Result<Vec<ValueId>> {
        let Self { mut tensors, initials, combine } = self;
        match combine {
            Computation::Formula(formula) => {
                let reduction = Reduction::new(cx, tensors, initials, formula)?;
                cx.reduce_window(reduction, windows, padding, input_dilations)
            }
            Computation::Region(region) => {
                for (tensor, &initial) in izip!(&mut tensors, &initials) {
                    ensure!(cx.rank(*tensor) == windows.len(), "the window does not suit a {}", cx.ty(*tensor));
                    let dilated = cx.dilate(*tensor, initial, input_dilations)?;
                    *tensor = cx.pad(dilated, initial, padding)?;
                }
                cx.reduce_in_loop(region, &tensors, &initials, windows)
            }
        }
    }
}

impl Sliding {
    fn read(cx: &mut OpContext, rank: usize) -> Result<Self> {
        let steps = |name| steps(cx, name, rank);
        let windows = izip!(steps("window_dimensions")?, steps("window_strides")?, steps("window_dilations")?);
        let windows = windows.map(|(size, stride, dilation)| Window { size: size.into(), stride, dilation }).collect();
        let input_dilations = steps("base_dilations")?;
        Ok(Self { windows, padding: padding(cx, rank)?, input_dilations })
    }
}

pub fn reduce(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let Reducer { tensors, initials, combine } = Reducer::read(cx)?;
    let shape = cx.shape(tensors[0]);
    let axes = cx.axes("dimensions", shape.len())?;
    match combine {
        Computation::Formula(formula) => {
            let reduction = Reduction::new(cx, tensors, initials, formula)?;
            cx.reduce(&reduction, &axes)
        }
        Computation::Region(region) => {
            let mut windows = vec![ONE_ELEMENT; shape.len()];
            axes.iter().for_each(|&axis| windows[axis].size = shape[axis]);
            let results = cx.reduce_in_loop(region, &tensors, &initials, &windows)?;
            cx.reshape_all(&results, extents(&shape, &other_axes(&axes, shape.len())))
        }
    }
}

pub fn reduce_window(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let reducer = Reducer::read(cx)?;
    ensure!(cx.attributes().has("window_dimensions"), "the attribute `window_dimensions` is missing");
    let sliding = Sliding::read(cx, cx.rank(reducer.tensors[0]))?;
    reducer.slide(cx, &sliding)
}

/// A reduction finds the place that each window selects, and a scatter sends the window's element of the source there.
pub fn select_and_scatter(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (count, [select, scatter]) = (cx.operands.len() / 3, cx.regions()?);
    let Some([operand, source, initial]) = cx.operands.chunks(count.max(1)).collect_array() else {
        refuse!("expected an operand, a source and an initial value")
    };
    let shape = cx.shape(operand[0]);
    let sliding = Sliding::read(cx, shape.len())?;
    // No window spans the axes before `first` or from `last` on, so updates that differ along those never meet.
    let slides = |&axis: &usize| sliding.windows[axis] != ONE_ELEMENT || sliding.padding[axis] != [0, 0];
    let first = (0..shape.len()).find(slides).unwrap_or(0);
    let last = (0..shape.len()).rfind(slides).map_or(0, |axis| axis + 1);
    let merged = |shape: &[Size]| {
        [&shape[..first], &shape[first..last], &shape[last..]].map(|part| part.iter().product::<Size>())
    };

    let places = cx.iota(&ValueType::new(DType::I32, [merged(&shape)[1]]), 0)?;
    let places = cx.reshape(places, &shape[first..last])?;
    let places = cx.broadcast(places, &(first..last).collect_vec(), &shape)?;
    let dtype = cx.dtype(operand[0]);
    let initials =
        [vec![cx.splat(shape![], Scalar::zero(dtype))?; count], vec![cx.splat(shape![], Scalar::int(DType::I32, -1))?]];
    let reducer = Reducer {
        tensors: [operand, &[places]].concat(),
        initials: initials.concat(),
        combine: selection(cx, select, dtype, count)?,
    };
    let selected = reducer.slide(cx, &sliding)?[count];
    let windows = cx.shape(selected);
    let suits = cx.may_agree(cx.shape(source[0]), &windows);
    ensure!(suits, "expected a source of the shape {windows:?}, found a {}", cx.ty(source[0]));
    cx.check_shape("the source", source[0], &windows)?;

    let promoted = promote(cx, scatter, &[initial, source].concat())?;
    let parameters = cx.dtypes(&promoted);
    let combine = computation(cx, scatter, &parameters)?;
    let blanks: Vec<_> = promoted[..count].iter().map(|&part| cx.broadcast(part, &[], merged(&shape))).try_collect()?;
    let inputs = cx.reshape_all(&[&promoted[count..], &[selected]].concat(), merged(&windows))?;
    let slices = Slices { walks: vec![Some(0), None, Some(2)], started: vec![1] };
    let results = cx.scatter(slices, combine, [&blanks, &inputs[..count], &inputs[count..]])?;
    cx.reshape_all(&results, &shape)
}

/// Chooses between two elements of `parts` parts, each with its place. A place of -1 stands for padding, or for no
/// element yet.
fn selection(cx: &mut OpContext, select: &Block, dtype: DType, parts: usize) -> Result<Computation> {
    let region = cx.open_formula(&[vec![dtype; parts], vec![DType::I32]].concat().repeat(2));
    let (held, next) = region.arguments.split_at(parts + 1);
    let keeps = match cx.inline(select, &[&held[..parts], &next[..parts]].concat())?[..] {
        [keeps] if *cx.ty(keeps) == ValueType::scalar(DType::Bool) => keeps,
        _ => refuse!("the region that selects must return one tensor<i1>"),
    };
    let takes =
        cx.elementwise([keeps, held[parts], next[parts]], |[keeps, held, next]| next.ge(0) & (held.lt(0) | !keeps))?;
    let choose = |(&next, &held)| cx.elementwise([takes, next, held], |[takes, next, held]| takes.select(next, held));
    let results = izip!(next, held).map(choose).try_collect()?;
    cx.close_computation(region, results)
}
