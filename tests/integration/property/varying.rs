//! The families again, with sizes that vary. Each graph is compiled once, and called at several sizes on one context.

use std::ops::Range;

use tosa_aot_ir::DType::{F32, I8, I32, I64};
use tosa_aot_ir::graph::{self, Extended, Formula, NanMode, Op, ReduceOp, ValueId};
use tosa_aot_ir::{Scalar, Size, ValueType, shape};

use super::generator::Generator;
use super::windows::Window;
use super::{Family, bf16, check_calls, compressed, crossing, masked, mixed, networks, sizes, transformers};

fn check(name: &str, family: Family, usual: Range<u64>) {
    check_calls(&format!("varying_{name}"), family, sizes::CALLS, usual);
}

#[test]
fn mixed_operators() {
    check("mixed", mixed::graph, 0..50);
}

#[test]
fn layers_that_half_fill_a_vector() {
    check("thin", networks::thin_layers, 0..10);
}

#[test]
fn pools_with_wide_windows() {
    check("pools", networks::wide_pools, 0..8);
}

#[test]
fn products_with_few_columns() {
    check("columns", networks::few_columns, 0..10);
}

#[test]
fn products_with_crossed_pairs() {
    check("crossed", crossing::products, 0..25);
}

#[test]
fn products_of_bf16() {
    check("bf16", bf16::products, 0..25);
}

#[test]
fn dilated_and_long_winograd() {
    check("dilated", networks::dilated_and_long, 0..8);
}

#[test]
fn planes_that_become_pixels() {
    check("planes", mixed::planes_to_pixels, 0..12);
}

#[test]
fn layout_chains() {
    check("layouts", mixed::layouts, 0..30);
}

#[test]
fn transposes_of_gathered_and_padded_rows() {
    check("rows", mixed::transposed_rows, 0..10);
}

#[test]
fn values_that_meet_themselves() {
    check("diamonds", mixed::diamonds, 0..10);
}

#[test]
fn windows_over_cut_pictures() {
    check("cut", mixed::cut_pictures, 0..8);
}

#[test]
fn a_border_waits_for_a_size_that_is_measured_after_the_first_part() {
    check("late", late_part, 0..2);
}

#[test]
fn sizes_that_must_agree_through_a_measured_one() {
    check("through", agreeing_through_a_measure, 0..2);
}

#[test]
fn an_input_that_no_window_fits_is_not_read() {
    check("short", too_short_for_a_window, 0..3);
}

#[test]
fn an_empty_tensor_has_its_whole_border() {
    check("empty", padded_while_empty, 0..3);
}

#[test]
fn branches_and_loops() {
    check("control", mixed::control_flow, 0..10);
}

#[test]
fn matrix_products() {
    check("product", networks::product, 0..10);
}

#[test]
fn compressed_weights() {
    check("compressed", compressed::products, 0..10);
}

#[test]
fn convolutions_to_few_channels() {
    check("taps", networks::few_channels, 0..6);
}

#[test]
fn sums_of_large_inputs() {
    check("streamed", networks::streamed_sums, 0..6);
}

#[test]
fn masked_attention() {
    check("masked", masked::attention, 0..10);
}

#[test]
fn grouped_queries() {
    check("grouped", compressed::grouped_queries, 0..6);
}

#[test]
fn float_networks() {
    check("float", networks::float, 0..7);
}

#[test]
fn quantized_networks() {
    check("quantized", networks::quantized, 0..7);
}

#[test]
fn skip_connections_whose_sizes_must_agree() {
    check("hourglass", networks::hourglass, 0..3);
}

#[test]
fn wide_convolutions() {
    check("wide", networks::wide, 0..3);
}

#[test]
fn rows_that_overflow_the_cache() {
    check("panorama", networks::panorama, 0..1);
}

#[test]
fn strided_narrow_and_integer_winograd() {
    check("variants", networks::wide_variants, 0..3);
}

#[test]
fn batches_that_are_padded_along_one_axis() {
    check("padded", networks::one_padded_axis, 0..5);
}

#[test]
fn large_reductions_with_few_results() {
    check("few", networks::few_results, 0..3);
}

#[test]
fn long_reductions() {
    check("long", long_reduction, 0..10);
}

#[test]
fn transformer_blocks() {
    check("transformer", transformers::transformer, 0..8);
}

/// A size that the data decide, which is another in each call.
fn measured(generator: &mut Generator, values: impl Fn(&Generator, usize) -> i64) -> Size {
    let element = |generator: &mut Generator, call, _| Scalar::int(I64, values(generator, call));
    let given = generator.argument_for_each_call(ValueType::scalar(I64), element);
    generator.measure(given, 0, 1, 8)
}

fn input(generator: &mut Generator, shape: Vec<Size>) -> ValueId {
    let contents = generator.data(F32, shape);
    generator.argument(contents)
}

/// A pool over a concatenation whose first part is read elsewhere too, and so is computed in its place there.
fn late_part(generator: &mut Generator) -> Vec<ValueId> {
    let x = input(generator, shape![1, 4, 6, 8]);
    let first = generator.convolution(x, Window::same(1, 1), 8).unwrap();
    let other = generator.reduce(ReduceOp::Sum, first, 1).unwrap();
    let rows = measured(generator, |_, call| [1, 8, 2, 7, 3, 5][call]);
    let second = input(generator, shape![1, rows, 6, 8]);
    let joined = generator.concat(&[first, second], 1).unwrap();
    vec![other, generator.pool(joined, Window::same(3, 1)).unwrap()]
}

/// Two inputs must be equally long, which shows only once they have been read.
fn agreeing_through_a_measure(generator: &mut Generator) -> Vec<ValueId> {
    let lengths = |call: usize| [8, 1, 6, 2, 7, 3][call];
    let [a, b] = [0; 2].map(|_| generator.declare(&[0, 1, 2, 3, 4, 5].map(lengths), 1, 8, false));
    let [x, y] = [a, b].map(|length| input(generator, shape![length, 64]));
    let mut results = [x, y].map(|x| generator.reduce(ReduceOp::Sum, x, 0).unwrap()).to_vec();
    let length = measured(generator, |_, call| lengths(call));
    let z = input(generator, shape![length, 64]);
    results.extend([x, y].map(|x| generator.add(z, x).unwrap()));
    results
}

/// Sums of windows along rows that some calls have too few of. The result is transposed, so the input is staged.
fn too_short_for_a_window(generator: &mut Generator) -> Vec<ValueId> {
    let rows = generator.declare(&[12, 2, 3, 6, 4, 11], 2, 12, false);
    let contents = generator.uniform(I32, shape![rows, 33, 12], -99.0, 99.0);
    let inputs = [generator.argument(contents), generator.scalar(I32, 0, 0.0)];
    let window = [5, 1, 1].map(|size| graph::Window { size: size.into(), stride: 1, dilation: 1 }).into();
    let combine = Formula::new(&[I32; 2], |x| x[0] + x[1]);
    let sums = generator.extended(Extended::Reduce { window, combine }, &inputs).unwrap()[0];
    vec![generator.transpose(sums, &[1, 2, 0]).unwrap()]
}

/// Pads a tensor that is stored in another shape, in which the axis that may be empty is merged with its neighbor.
fn padded_while_empty(generator: &mut Generator) -> Vec<ValueId> {
    let [count, width] = [([1, 0, 1, 0, 1, 0], 0, 1), ([3, 2, 2, 3, 3, 2], 2, 3)]
        .map(|(values, least, most)| generator.declare(&values, least, most, false));
    let x = input(generator, shape![31, width, count]);
    let tiled = generator.tile(x, [1, 1, 3]).unwrap();
    let rows = generator.reshape(tiled, [width * 31, count * 3]).unwrap();
    let copy = generator.slice(rows, 0, 0, width * 31).unwrap();
    let (split, fill) = (generator.reshape(copy, shape![width * 31, 3, count]).unwrap(), generator.scalar(F32, 1, 7.0));
    vec![generator.pad(split, &[[0, 0], [2, 0], [1, 0]], fill).unwrap()]
}

/// Sums, extrema and products of matrices along thousands of elements, which are formed in blocks or in parts.
fn long_reduction(generator: &mut Generator) -> Vec<ValueId> {
    let (dtype, [outer, inner]) = (generator.pick(&[F32, F32, I32, I8]), [0; 2].map(|_| generator.pick(&[1, 1, 3, 9])));
    let length = generator.int(300..=60_000 / (outer * inner));
    let shape = [generator.rare_extent(outer), generator.extent_in_steps(length, 1), generator.rare_extent(inner)];
    let contents = if dtype == I32 { generator.uniform(I32, shape, -99.0, 99.0) } else { generator.data(dtype, shape) };
    let x = generator.argument(contents);
    let reduced = match (generator.below(4), dtype) {
        (0, F32 | I8) => {
            let weights = generator.weights(dtype, shape, length);
            let weights = if generator.chance(0.5) { generator.constant(weights) } else { generator.argument(weights) };
            generator.transpose(x, &[0, 2, 1]).and_then(|rows| generator.matmul(rows, weights))
        }
        (1, F32 | I8) => {
            generator.op(Op::ArgMax { axis: 1, nan_mode: NanMode::Propagate }, &[x], I32, [shape[0], shape[2]])
        }
        (2, _) | (_, I8) => generator.reduce(ReduceOp::Min(NanMode::Propagate), x, 1),
        _ => generator.reduce(ReduceOp::Sum, x, 1),
    };
    vec![reduced.unwrap_or(x)]
}
