//! A general convolution, as TOSA's between changes of layout.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Convolution, Op, ValueId, Window};
use tosa_aot_ir::{DType, ensure};

use super::dot::factors;
use super::site::{Site, extents, inverse};
use crate::error::{Result, refuse};
use crate::tree::Attribute;

/// Each list has an entry for each spatial dimension.
struct Geometry {
    windows: Vec<Window>,
    padding: Vec<[i64; 2]>,
    /// How far apart the elements of the input are set.
    spread: Vec<i64>,
    sum: DType,
}

pub fn convolution(site: &mut Site) -> Result<ValueId> {
    let ([input, kernel], sum) = factors(site)?;
    let [input_order, kernel_order, result_order] = orders(site)?;
    for (value, order) in [(input, &input_order), (kernel, &kernel_order)] {
        ensure!(site.rank(value) == order.len(), "expected rank {}, found a {}", order.len(), site.ty(value));
    }
    let spatial = input_order.len() - 2;
    ensure!(spatial <= 3, "at most 3 spatial dimensions are supported, found {spatial}");
    let reversed: Vec<bool> = site.attributes().optional("window_reversal")?.unwrap_or(vec![false; spatial]);
    ensure!(reversed.len() == spatial, "expected {spatial} flags in `window_reversal`, found {}", reversed.len());
    let (input, kernel) = (site.transpose(input, &input_order)?, site.transpose(kernel, &kernel_order)?);
    let kernel = site.reverse(kernel, (1..=spatial).filter(|axis| reversed[axis - 1]))?;

    // TOSA's convolutions have at least two spatial dimensions.
    let added = 2usize.saturating_sub(spatial);
    let axes = [0].into_iter().chain(added + 1..added + spatial + 2).collect_vec();
    let rank = added + spatial + 2;
    let (input, kernel) = (site.place(input, &axes, rank)?, site.place(kernel, &axes, rank)?);
    let steps = |name| site.steps(name, spatial).map(|steps| [vec![1; added], steps].concat());
    let windows = izip!(site.shape(kernel).split_off(1), steps("window_strides")?, steps("rhs_dilation")?);
    let geometry = Geometry {
        windows: windows.map(|(size, stride, dilation)| Window { size, stride, dilation }).collect(),
        padding: [vec![[0; 2]; added], site.padding(spatial)?].concat(),
        spread: steps("lhs_dilation")?,
        sum,
    };

    let result = grouped(site, input, kernel, &geometry)?;
    let shape = extents(&site.shape(result), &axes);
    let result = site.reshape(result, shape)?;
    let result = site.transpose(result, &inverse(&result_order))?;
    site.convert(result, site.declared_dtype()?)
}

/// For the input, the kernel and the result, the permutation to TOSA's order, from `[b, f, 0]x[o, i, 0]->[b, f, 0]`.
fn orders(site: &Site) -> Result<[Vec<usize>; 3]> {
    let Some(Attribute::Opaque(text)) = site.attributes().find("dimension_numbers") else {
        refuse!("expected `dimension_numbers` such as `[b, 0, f]x[0, i, o]->[b, 0, f]`")
    };
    let order = |(list, [first, last]): (&str, [&str; 2])| {
        let labels = list.split_once(']')?.0.split(',').map(str::trim).collect_vec();
        let spatial = (0..labels.len().checked_sub(2).filter(|&count| count < 10)?).map(|axis| axis.to_string());
        let wanted = [first.to_owned()].into_iter().chain(spatial).chain([last.to_owned()]);
        wanted.map(|wanted| labels.iter().position(|&label| label == wanted)).collect::<Option<Vec<_>>>()
    };
    let orders = text.split('[').skip(1).zip([["b", "f"], ["o", "i"], ["b", "f"]]).filter_map(order).collect_array();
    let Some(orders) = orders.filter(|orders| orders.iter().map(Vec::len).all_equal()) else {
        refuse!("the dimension numbers do not name each dimension once")
    };
    Ok(orders)
}

fn grouped(site: &mut Site, input: ValueId, kernel: ValueId, geometry: &Geometry) -> Result<ValueId> {
    let (shape, mut filters) = (site.shape(input), site.shape(kernel));
    let last = shape.len() - 1;
    let features: i64 = site.attributes().get("feature_group_count")?;
    let batches: i64 = site.attributes().get("batch_group_count")?;
    let (groups, axis) = if batches == 1 { (features, last) } else { (batches, 0) };
    let divides = features.min(batches) == 1 && shape[axis] % groups == 0 && filters[0] % groups == 0;
    ensure!(divides, "{features} feature groups and {batches} batch groups do not divide {shape:?} and {filters:?}");
    let channels = shape[last] / features;
    ensure!(filters[last] == channels, "expected a kernel of {channels} input features, found {}", filters[last]);

    let (inputs, outputs) = (shape[axis] / groups, filters[0] / groups);
    if features > 1 && channels == 1 && last == 3 {
        filters = vec![filters[1], filters[2], groups, outputs];
        let kernel = site.transpose(kernel, &[1, 2, 0, 3])?;
        let kernel = site.reshape(kernel, filters)?;
        return direct(site, Op::DepthwiseConv2d, input, kernel, geometry);
    }
    let group = |group| {
        let input = site.narrow(input, axis, group * inputs, inputs)?;
        let kernel = site.narrow(kernel, 0, group * outputs, outputs)?;
        match last {
            3 if geometry.is_transposed() => transposed(site, input, kernel, geometry),
            3 => direct(site, Op::Conv2d, input, kernel, geometry),
            _ => direct(site, Op::Conv3d, input, kernel, geometry),
        }
    };
    ensure!(groups == 1 || inputs > 0, "there are {groups} groups of nothing");
    let results = (0..groups).map(group).collect::<Result<Vec<_>>>()?;
    site.concat(&results, last)
}

impl Geometry {
    /// Whether `tosa.transpose_conv2d` applies, which never multiplies the zeros that spreading would add.
    fn is_transposed(&self) -> bool {
        self.spread.iter().any(|&step| step > 1)
            && self.windows.iter().all(|window| window.stride == 1 && window.dilation == 1)
            && self.padding.as_flattened().iter().all(|&amount| amount >= 0)
    }

    fn attributes(&self, pad: Vec<[i64; 2]>, stride: Vec<i64>) -> Convolution {
        let dilation = self.windows.iter().map(|window| window.dilation).collect();
        Convolution { pad, stride, dilation, accumulator: self.sum, local_bound: false }
    }

    fn emit(&self, site: &mut Site, op: Op, input: ValueId, kernel: ValueId) -> Result<ValueId> {
        let (bias, zero) = (site.zero(self.sum)?, site.zero(site.dtype(input))?);
        site.infer(op, &[input, kernel, bias, zero, zero], self.sum)
    }
}

fn direct(
    site: &mut Site,
    op: fn(Convolution) -> Op,
    input: ValueId,
    kernel: ValueId,
    geometry: &Geometry,
) -> Result<ValueId> {
    let zero = site.zero(site.dtype(input))?;
    let input = site.spread(input, zero, &[&[1], &geometry.spread[..]].concat())?;
    let (input, pad) = site.fit_windows(input, zero, &geometry.windows, &geometry.padding)?;
    let stride = geometry.windows.iter().map(|window| window.stride).collect();
    geometry.emit(site, op(geometry.attributes(pad, stride)), input, kernel)
}

fn transposed(site: &mut Site, input: ValueId, kernel: ValueId, geometry: &Geometry) -> Result<ValueId> {
    let mirrored = site.reverse(kernel, [1, 2])?;
    let pad = geometry.padding.iter().zip(&geometry.windows).map(|(pair, window)| pair.map(|n| n + 1 - window.size));
    let op = Op::TransposeConv2d(geometry.attributes(pad.collect(), geometry.spread.clone()));
    geometry.emit(site, op, input, mirrored)
}
