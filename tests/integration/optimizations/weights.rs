//! That a weight is stored once, however many functions and operations read it.

use itertools::Itertools;

use super::net::{Net, Value};
use super::{TARGETS, flops};

/// A function for each of `sizes` must store hardly more than the first does alone.
#[track_caller]
fn assert_stored_once(sizes: &[i64], layers: impl Fn(&mut Net, i64) -> Value) {
    let with_smmla = tosa_aot_backend_llvm::resolve(Some("aarch64-linux-gnu"), "neoverse-v1").unwrap().target();
    for target in TARGETS.into_iter().chain([with_smmla]) {
        let [alone, together] = [&sizes[..1], sizes].map(|sizes| Net::lower_each(target, sizes, &layers).weights.bytes);
        assert!(together as f64 <= 1.03 * alone as f64, "{together} bytes for {sizes:?}, and {alone} for the first");
    }
}

fn product(net: &mut Net, rows: i64, [depth, columns]: [i64; 2], dtype: &'static str) -> Value {
    let (x, weights) = (net.argument(&[1, rows, depth], dtype), net.weights(&[1, depth, columns], dtype));
    net.matmul(&x, &weights)
}

#[test]
fn one_row_and_many_rows_share_one_packing() {
    for (target, rows) in TARGETS.into_iter().cartesian_product([[1, 128], [128, 1]]) {
        let program = Net::lower_each(target, &rows, |net, rows| product(net, rows, [512, 1024], "f32"));
        assert!((2.0..2.1).contains(&(program.weights.bytes as f64 / f64::from(1 << 20))), "{}", program.weights.bytes);
    }
}

#[test]
fn narrow_weights_are_recoded_for_all_their_readers_or_none() {
    assert_stored_once(&[128, 1, 2, 17], |net, rows| product(net, rows, [512, 256], "i8"));
}

#[test]
fn a_long_sum_is_cut_alike_for_all_its_readers() {
    assert_stored_once(&[256, 1], |net, rows| product(net, rows, [8192, 32], "f32"));
}

#[test]
fn convolutions_of_several_sizes_take_one_form() {
    assert_stored_once(&[56, 7, 14, 2], |net, side| {
        let x = net.argument(&[1, side, side, 64], "f32");
        net.conv(&x, 64, [3, 3], 1)
    });
}

#[test]
fn weights_that_are_scaled_in_several_ways_are_stored_once() {
    assert_stored_once(&[1, 2, 3], |net, gain| {
        let y = product(net, 16, [128, 256], "f32");
        net.scale(&y, gain as f64 + 0.5)
    });
}

#[test]
fn the_phases_of_a_transposed_convolution_choose_their_own_forms() {
    let [direct, tiled] = [false, true].map(|winograd| {
        flops(&Net::lower_with(TARGETS[0], winograd, |net| {
            let (x, zero) = (net.argument(&[1, 28, 28, 64], "f32"), net.zero("f32"));
            let weights = net.weights(&[64, 5, 5, 64], "f32");
            let attributes = "acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>";
            net.op("transpose_conv2d", &[&x, &weights, &zero, &zero, &zero], attributes, &[1, 59, 59, 64], "f32")
        }))
    });
    // Only some of its phases have three taps.
    assert!(tiled < 0.9 * direct, "{tiled} of {direct}");
}

#[test]
fn tied_embeddings_are_stored_once() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let (tokens, table) = (net.argument(&[1, 12], "i32"), net.weights(&[1, 1000, 96], "f32"));
            let embedded = net.op("gather", &[&table, &tokens], "", &[1, 12, 96], "f32");
            let head = net.transpose(&table, &[0, 2, 1]);
            net.matmul(&embedded, &head)
        });
        assert!(program.weights.bytes < 1000 * 96 * 4 * 11 / 10, "{}", program.weights.bytes);
    }
}

#[test]
fn a_large_product_of_constants_is_folded() {
    let program = Net::lower(TARGETS[0], |net| {
        let [table, weights] = [[1, 512, 384], [1, 384, 384]].map(|shape| net.weights(&shape, "f32"));
        let (projected, x) = (net.matmul(&table, &weights), net.argument(&[1, 512, 384], "f32"));
        net.map("add", &[&x, &projected], "")
    });
    assert_eq!((flops(&program), program.weights.bytes), (0.0, 512 * 384 * 4));
}
