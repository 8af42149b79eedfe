//! The attributes of a convolution.

use itertools::Itertools;
use tosa_aot_ir::graph::{MAX_RANK, ValueId};
use tosa_aot_ir::{Size, ensure};

use super::window::{padding, pairs, steps};
use crate::build::GeneralConvolution;
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::tree::Attribute;

pub fn convolution(cx: &mut OpContext) -> Result<ValueId> {
    convolution_by(cx, cx.operands()?, None)
}

/// The padding is that of the attribute, unless it is `given`.
pub fn convolution_by(cx: &mut OpContext, [input, kernel]: [ValueId; 2], given: Option<Vec<Size>>) -> Result<ValueId> {
    let dtype = cx.result_dtype()?;
    let [input_order, kernel_order, result_order] = orders(cx)?;
    for (value, order) in [(input, &input_order), (kernel, &kernel_order)] {
        ensure!(cx.rank(value) == order.len(), "expected rank {}, found a {}", order.len(), cx.ty(value));
    }
    let spatial = input_order.len() - 2;
    let reversed: Vec<bool> = cx.optional("window_reversal")?.unwrap_or(vec![false; spatial]);
    ensure!(reversed.len() == spatial, "expected {spatial} flags in `window_reversal`, found {}", reversed.len());
    let convolution = GeneralConvolution {
        input_order,
        kernel_order,
        result_order,
        strides: steps(cx, "window_strides", spatial)?,
        kernel_dilations: steps(cx, "rhs_dilation", spatial)?,
        padding: if let Some(given) = given { pairs(cx, given, spatial)? } else { padding(cx, spatial)? },
        input_dilations: steps(cx, "lhs_dilation", spatial)?,
        reverses_kernel: reversed,
        feature_groups: cx.get("feature_group_count")?,
        batch_groups: cx.get("batch_group_count")?,
        bias: None,
        dtype,
        local_bound: asks_for_highest(cx)?,
    };
    cx.convolution([input, kernel], &convolution)
}

fn asks_for_highest(cx: &OpContext) -> Result<bool> {
    let mut is_highest = false;
    for precision in cx.optional::<&[Attribute]>("precision_config")?.unwrap_or_default() {
        match precision {
            Attribute::String(name) if matches!(&**name, "DEFAULT" | "HIGH") => {}
            Attribute::String(name) if &**name == "HIGHEST" => is_highest = true,
            _ => refuse!("expected DEFAULT, HIGH or HIGHEST in `precision_config`"),
        }
    }
    Ok(is_highest)
}

/// For the input, the kernel and the result, the permutation to TOSA's order, from `[b, f, 0]x[o, i, 0]->[b, f, 0]`.
pub fn orders(cx: &OpContext) -> Result<[Vec<usize>; 3]> {
    let Some(Attribute::Opaque(text)) = cx.attributes().find("dimension_numbers") else {
        refuse!("expected `dimension_numbers` such as `[b, 0, f]x[0, i, o]->[b, 0, f]`")
    };
    let lists = text.split('[').skip(1).zip([["b", "f"], ["o", "i"], ["b", "f"]]);
    match lists.filter_map(|(list, ends)| order(list, ends)).collect_array() {
        Some(orders) if orders.iter().map(Vec::len).all_equal() => Ok(orders),
        _ => refuse!("the dimension numbers do not name each dimension once"),
    }
}

/// Where `first`, each spatial axis and `last` stand in a list such as `b, f, 0]`.
fn order(list: &str, [first, last]: [&str; 2]) -> Option<Vec<usize>> {
    let labels = list.split_once(']')?.0.split(',').map(str::trim).collect_vec();
    let spatial = labels.len().checked_sub(2).filter(|&count| count <= MAX_RANK)?;
    let mut wanted = vec![first.to_owned()];
    wanted.extend((0..spatial).map(|axis| axis.to_string()));
    wanted.push(last.to_owned());
    wanted.iter().map(|wanted| labels.iter().position(|label| label == wanted)).collect()
}
