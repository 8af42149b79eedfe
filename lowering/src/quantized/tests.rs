//! Every rewrite against the evaluator, on the operands that are worst for its proof.

use crate::Device;
use expect_test::expect;
use itertools::Itertools;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tosa_aot_ir::linalg::Affine;
use tosa_aot_ir::scalar::{Node, UnaryOp};
use tosa_aot_ir::{DType, Scalar};

use super::{drop_channels, has_scale, merge_tables, requantize, skip_conversions, skip_divisions};
use crate::algebra::simplify;
use crate::remarks::Remarks;
use crate::sketch::{Sketch, View};
use tosa_aot_ir::linalg::Expr;

const DEVICES: [Device; 2] = [Device::WITH_FMA, Device::WITHOUT_FMA];

/// Optimizes, and checks that no element changes when multiply-adds round as the target's do.
fn optimized(sketch: &Sketch, device: &Device) -> Sketch {
    let optimized = sketch.after(|module| {
        merge_tables(module, device);
        simplify(module);
        drop_channels(module, device);
        skip_divisions(module, device);
        requantize(module, device, &mut Remarks::default());
        simplify(module);
        if !device.fma {
            module.update_ops(|op, _| op.split_multiply_adds());
        }
    });
    assert_same(sketch, &optimized);
    optimized
}

fn assert_same(sketch: &Sketch, optimized: &Sketch) {
    let difference = sketch.run().into_iter().zip(optimized.run()).find_position(|(before, after)| before != after);
    assert_eq!(difference, None, "from\n{}to\n{}", sketch.text(), optimized.text());
}

fn scale<'a>(value: Expr<'a>, multiplier: Expr<'a>, shift: Expr<'a>, double_round: bool) -> Expr<'a> {
    let [value_id, multiplier, shift] = [value, multiplier, shift].map(|x| x.convert(DType::I32).id);
    value.builder.add(Node::Scale { value: value_id, multiplier, shift, double_round }, DType::I32)
}

fn scale_by(value: Expr, multiplier: i64, shift: i64) -> Expr {
    scale(value, value.lift(multiplier), value.lift(shift), true)
}

fn byte(value: Expr, zero: i64) -> Expr {
    (value + zero).clamp(-128, 127).convert(DType::I8)
}

fn int32(value: i64) -> Scalar {
    Scalar::int(DType::I32, value)
}

fn multiplier(random: &mut StdRng) -> i64 {
    random.random_range(1 << 30..1 << 31)
}

#[test]
fn a_rescale_keeps_every_bit_around_every_step() {
    let mut kinds = Vec::new();
    for seed in 0..600 {
        let (mut random, mut sketch) = (StdRng::seed_from_u64(seed), Sketch::new());
        let least_shift = *[12, 28, 32, 36, 39, 40, 42, 50, 59].choose(&mut random).unwrap();
        let factors = [(); 3].map(|()| {
            let usual = multiplier(&mut random);
            let odd = *[0, 1, 1 << 30, (1 << 30) + 1, 3 << 29, i32::MAX.into()].choose(&mut random).unwrap();
            (if random.random_ratio(1, 6) { odd } else { usual }, least_shift + random.random_range(0..3))
        });
        let reach = 1i64 << random.random_range(8..least_shift.min(32) - 2);
        // Each level's first operand is within two of where the ideal line crosses it.
        let v = sketch.input(&[520 * 7, 3], |position| {
            let ((multiplier, shift), row) = (factors[position as usize % 3], position / 3);
            let crossing = ((row / 7 - 260) as f64 - 0.5) * 2f64.powi(shift as i32) / multiplier as f64;
            int32(crossing.clamp(-2e9, 2e9) as i64 + row % 7 - 3)
        });
        let multipliers = sketch.constant(&[3], |channel| int32(factors[channel as usize].0));
        let shifts = sketch.constant(&[3], |channel| Scalar::int(DType::I8, factors[channel as usize].1));
        let zero = *[-128, -128, 127, 0, random.random_range(-128..128)].choose(&mut random).unwrap();
        let (double_round, low) = (random.random_ratio(3, 4), *[-128, zero].choose(&mut random).unwrap());
        sketch.map(&[520 * 7, 3], |builder| {
            let v = v.at(builder, &[0, 1]).clamp(-reach, reach);
            byte(scale(v, multipliers.at(builder, &[1]), shifts.at(builder, &[1]), double_round), zero).max(low)
        });
        let text = optimized(&sketch, &DEVICES[seed as usize % 2]).text();
        kinds.extend(["truncate", "bitcast", "ui64", "scale"].into_iter().filter(|kind| text.contains(kind)));
    }
    let counts = kinds.into_iter().counts();
    assert!(counts["truncate"] > 300 && counts["bitcast"] > 20 && counts["ui64"] > 5, "{counts:?}");
}

#[test]
fn a_sum_that_is_never_converted_keeps_every_bit_around_every_step() {
    let mut kinds = Vec::new();
    for seed in 0..300 {
        let (mut random, mut sketch) = (StdRng::seed_from_u64(seed), Sketch::new());
        let least_shift = *[30, 33, 36, 38, 40, 44, 55].choose(&mut random).unwrap();
        let factors = [(); 2].map(|()| {
            let (usual, odd) = (multiplier(&mut random), *[0, 1 << 30, 3 << 29].choose(&mut random).unwrap());
            (if random.random_ratio(1, 6) { odd } else { usual }, least_shift + random.random_range(0..3))
        });
        let slopes = factors.map(|(multiplier, shift)| multiplier as f64 / 2f64.powi(shift as i32));
        let reach = 1i64 << random.random_range(8..28);
        // The first term lies around a step or at an end of its range, and the second is at its own end only then.
        let terms = sketch.input(&[522 * 7, 2, 2], |position| {
            let (row, is_first) = (position / 4, position % 2 == 0);
            let crossing = ((row / 7 - 260) as f64 - 0.5) / slopes[position as usize / 2 % 2];
            match row / 7 {
                520 => int32(-reach),
                521 => int32(reach),
                _ => int32(if is_first { crossing.clamp(-2e9, 2e9) as i64 + row % 7 - 3 } else { 0 }),
            }
        });
        let multipliers = sketch.constant(&[2], |channel| int32(factors[channel as usize].0));
        let shifts = sketch.constant(&[2], |channel| Scalar::int(DType::I8, factors[channel as usize].1));
        let scales = sketch.constant(&[2], |channel| Scalar::float(DType::F32, slopes[channel as usize]));
        let zero = *[-128, -128, 0, random.random_range(-128..128)].choose(&mut random).unwrap();
        let (is_onnx, low) = (seed % 3 == 0, *[-128, zero].choose(&mut random).unwrap());
        sketch.sum(
            &[522 * 7, 2],
            &[2],
            |builder| terms.at(builder, &[0, 1, 2]).clamp(-reach, reach),
            |sum| {
                let [multiplier, shift, factor] = [multipliers, shifts, scales].map(|view| view.at(sum.builder, &[1]));
                match is_onnx {
                    true => rounded_byte(sum.convert(DType::F32) * factor, zero, (low - zero) as f64),
                    false => byte(scale(sum, multiplier, shift, seed % 3 == 1), zero).max(low),
                }
            },
        );
        let device = Device { packs_low_halves: seed % 2 == 0, ..Device::WITH_FMA };
        let unconverted = optimized(&sketch, &device).after(|module| _ = skip_conversions(module, &device));
        assert_same(&sketch, &unconverted);
        let text = unconverted.text();
        kinds.extend(text.contains("bitcast_f32(r0)").then(|| (is_onnx, text.contains("i16("))));
    }
    let counts = kinds.into_iter().counts();
    assert!(counts.len() == 3 && counts.values().all(|&count| count >= 15), "{counts:?}");
}

#[test]
fn a_residual_sum_keeps_every_bit_for_every_pair_of_bytes() {
    for seed in 0..24 {
        let (mut random, mut sketch) = (StdRng::seed_from_u64(seed), Sketch::new());
        let bytes = sketch.input(&[256], |position| Scalar::int(DType::I8, position));
        let zeros = [(); 3].map(|()| *[-128, random.random_range(-128..128)].choose(&mut random).unwrap());
        sketch.map(&[256, 256], |builder| {
            let [p, q] = [0, 1].map(|dim| bytes.at(builder, &[dim]).convert(DType::I32) - zeros[dim]);
            let p = scale_by(scale_by(p, 1 << 30, 10), multiplier(&mut random), random.random_range(32..35));
            byte(scale_by(p + scale_by(q, 1 << 30, 11), multiplier(&mut random), random.random_range(48..51)), zeros[2])
        });
        assert!(!has_scale(optimized(&sketch, &DEVICES[seed as usize % 2]).ops()[0]), "seed {seed}");
    }
}

/// As ONNX quantizes: the clamp comes first, and ties go to even.
fn rounded_byte(steps: Expr, zero: i64, low: f64) -> Expr {
    let whole = steps.clamp(low, (127 - zero) as f64).unary(UnaryOp::RoundToEven).convert(DType::I32);
    (whole + zero).convert(DType::I8)
}

#[test]
fn a_rounded_float_is_clamped_as_an_integer() {
    for (zero, low, ratio) in [(-128, 0.0, 0.25), (5, -133.0, 0.37), (5, 2.5, 0.5), (0, 300.0, -0.1), (0, -9.7, 1e9)] {
        let mut sketch = Sketch::new();
        let sums = sketch.input(&[4000], |position| Scalar::int(DType::I16, position - 2000));
        sketch.map(&[4000], |builder| rounded_byte(sums.at(builder, &[0]).convert(DType::F32) * ratio, zero, low));
        let text = optimized(&sketch, &Device::WITH_FMA).text();
        assert_eq!(text.contains("round_to_even(mul("), ratio < 1.0, "{text}");
    }
}

#[test]
fn a_residual_sum_in_floats_keeps_every_bit_for_every_pair_of_bytes() {
    let mut fitted = 0;
    for seed in 0..16 {
        let (mut random, mut sketch) = (StdRng::seed_from_u64(seed), Sketch::new());
        let bytes = sketch.input(&[256], |position| Scalar::int(DType::I8, position));
        let zeros = [(); 3].map(|()| *[-128, random.random_range(-128..128)].choose(&mut random).unwrap());
        let scales = [(); 3].map(|()| random.random_range(0.02..0.1));
        sketch.map(&[256, 256], |builder| {
            let [p, q] = [0, 1].map(|dim| bytes.at(builder, &[dim]));
            let q = rounded_byte(q.convert(DType::F32) * 1.1, zeros[1], (-128 - zeros[1]) as f64);
            let [p, q] =
                [(p, 0), (q, 1)].map(|(x, at)| (x.convert(DType::I32) - zeros[at]).convert(DType::F32) * scales[at]);
            let sum = if seed < 8 { (p + q).max(0.0) } else { p + q };
            rounded_byte(sum / scales[2], zeros[2], (-128 - zeros[2]) as f64)
        });
        // With FMA the division goes anyway. Only a fit takes the sum's rounding too, and leaves that of `q`.
        let text = optimized(&sketch, &DEVICES[seed as usize % 2]).text();
        fitted += usize::from(!text.contains("div") && text.matches("round_to_even").count() == 1);
    }
    assert!(fitted > 12, "{fitted}");
}

/// Convolutions over `[pixel, channel]`, in which `dead` of every 4 channels cannot leave their zero point or value.
struct Network {
    random: StdRng,
    sketch: Sketch,
    dead: i64,
}

const PIXELS: i64 = 64;

impl Network {
    /// A pointwise convolution, or without a `depth` a padded depthwise one.
    fn convolve(&mut self, x: &View, depth: Option<i64>, channels: i64, zeros: [i64; 2]) -> View {
        let Self { random, sketch, dead } = self;
        let taps = depth.unwrap_or(3);
        let extreme = |random: &mut StdRng| *[-128, 127, random.random_range(-128..128)].choose(random).unwrap();
        let weights = sketch.constant(&[channels, taps], |_| Scalar::int(DType::I8, extreme(random)));
        let is_dead = |channel| channel % 4 < *dead;
        let bias = sketch.constant(&[channels], |channel| {
            int32(random.random_range(-9000..9000) << if is_dead(channel) { 14 } else { 0 })
        });
        let multipliers = sketch.constant(&[channels], |_| int32(multiplier(random)));
        let shifts = sketch.constant(&[channels], |channel| int32(if is_dead(channel) { 55 } else { 39 }));
        sketch.sum(
            &[PIXELS, channels],
            &[taps],
            |builder| {
                let window = vec![Affine::nth(0) + Affine::nth(2) + -1, Affine::nth(1)];
                let x = match depth {
                    Some(_) => x.at(builder, &[0, 2]),
                    None => x.load(builder, window, Some(Scalar::int(DType::I8, zeros[0]))),
                };
                (x.convert(DType::I32) - zeros[0]) * weights.at(builder, &[1, 2]).convert(DType::I32)
            },
            |sum| {
                let [bias, multiplier, shift] = [bias, multipliers, shifts].map(|view| view.at(sum.builder, &[1]));
                byte(scale(sum + bias, multiplier, shift, true), zeros[1])
            },
        )
    }

    fn block(seed: u64, dead: i64) -> Sketch {
        let mut network = Self { random: StdRng::seed_from_u64(seed), sketch: Sketch::new(), dead };
        // Every pattern of extreme inputs, so that each sum reaches both ends of its range.
        let extreme =
            |position: i64| Scalar::int(DType::I8, [-128, 127][((position / 6) >> (position % 6)) as usize & 1]);
        let x = network.sketch.input(&[PIXELS, 6], extreme);
        let x = network.convolve(&x, Some(6), 32, [3, -128]);
        let x = network.convolve(&x, None, 32, [-128, -128]);
        network.dead = 0;
        network.convolve(&x, Some(32), 5, [-128, -7]);
        network.sketch
    }
}

#[test]
fn a_block_keeps_every_bit_and_loses_its_constant_channels() {
    for seed in 0..40 {
        let dead = seed as i64 % 5;
        let optimized = optimized(&Network::block(seed, dead), &DEVICES[seed as usize % 2]);
        let channels = optimized.ops()[0].dims.values().nth(1).unwrap().extent;
        assert!(channels <= 40 - 7 * dead && channels >= 28 - 8 * dead, "{channels} channels with seed {seed}");
    }
}

#[test]
fn a_block_ends_in_short_sequences() {
    expect![[r#"
        for a<64 b<32 reduce c<6
          %21 = i8(add(min(max(truncate(mul_add(f32(r0), v19[b/32], v20[b/32])), 0), 255), -128))
          r0 = v16[b/32], then add(r0, mul(sub(i32(v0[a/64, c/6]), 3), i32(v1[b/32, c/6])))
          v5[a/64, b/32] = %21
        for a<64 b<32 reduce c<3
          %20 = i8(add(min(max(truncate(mul_add(f32(r0), v21[b/32], v22[b/32])), 0), 255), -128))
          r0 = v17[b/32], then add(r0, mul(sub(i32(v5[a+c-1/64, b/32 else -128]), -128), i32(v6[b/32, c/3])))
          v10[a/64, b/32] = %20
        for a<64 b<5 reduce c<32
          %12 = f32(r0)
          %21 = mul_add(%12, v23[b/5], bitcast_f32(or(bitcast_i32(v24[b/5]), and(bitcast_i32(%12), -2147483648))))
          r0 = v18[b/5], then add(r0, mul(sub(i32(v10[a/64, c/32]), -128), i32(v11[b/5, c/32])))
          v15[a/64, b/5] = i8(min(max(add(truncate(%21), -7), -128), 127))
    "#]]
    .assert_eq(&optimized(&Network::block(1, 0), &Device::WITH_FMA).text());
}

#[test]
fn tables_of_one_narrow_argument_become_one() {
    let (mut random, mut sketch) = (StdRng::seed_from_u64(1), Sketch::new());
    let bytes = sketch.input(&[256], |position| Scalar::int(DType::I8, position));
    let tables = [(); 2].map(|()| sketch.constant(&[513], |_| Scalar::int(DType::I16, random.random())));
    sketch.map(&[256, 256], |builder| {
        let [x, greatest] = [0, 1].map(|dim| bytes.at(builder, &[dim]).convert(DType::I32));
        let index = scale_by(x - greatest, 1 << 30, 23).clamp(-32768, 32767) >> 7;
        let [high, low] = tables.map(|table| table.gather(256, index).convert(DType::I32));
        (high << 17) + low
    });
    expect![[r#"
        for a<256 b<256
          v3[a/256, b/256] = gather v4[0/511](add(sub(i32(v0[a/256]), i32(v0[b/256])), 255))
    "#]]
    .assert_eq(&optimized(&sketch, &Device::WITH_FMA).text());
}

#[test]
fn a_long_formula_from_byte_to_byte_becomes_a_table() {
    let mut sketch = Sketch::new();
    let sums = sketch.input(&[4000], |position| Scalar::int(DType::I16, position - 2000));
    sketch.map(&[4000], |builder| {
        let centered = |byte: Expr<'_>, zero: i64| (byte.convert(DType::I32) - zero).convert(DType::F32).id;
        let x =
            builder.get(centered(rounded_byte(sums.at(builder, &[0]).convert(DType::F32) * 0.1, 9, -100.0), 9)) * 0.05;
        let gate = builder.get(centered(rounded_byte(x.unary(UnaryOp::Sigmoid) / 0.004, -128, 0.0), -128)) * 0.004;
        rounded_byte(x * gate / 0.03, -120, -8.0)
    });
    let text = optimized(&sketch, &Device::WITH_FMA).text();
    assert!(text.contains("/256](min(max(add(truncate(") && !text.contains("sigmoid"), "{text}");
}

#[test]
fn a_quotient_is_quantized_by_multiplies_with_every_bit_kept() {
    for seed in 0..200 {
        let (mut random, mut sketch) = (StdRng::seed_from_u64(seed), Sketch::new());
        let divisor = f64::from(random.random_range(1f32..2.0)) * 2f64.powi(random.random_range(-20..20));
        let specials = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, 1e-44, -3e38];
        // The floats around each tie, and then those.
        let x = sketch.input(&[600 * 13 + specials.len() as i64], |position| {
            let tie = Scalar::float(DType::F32, ((position / 13 - 300) as f64 + 0.5) * divisor);
            let near = Scalar { bits: tie.bits.wrapping_add_signed(position % 13 - 6), ..tie };
            usize::try_from(position - 600 * 13).map_or(near, |number| Scalar::float(DType::F32, specials[number]))
        });
        let zero = *[-128, 0, 127, random.random_range(-128..128)].choose(&mut random).unwrap();
        sketch.map(&[600 * 13 + specials.len() as i64], |builder| {
            rounded_byte(x.at(builder, &[0]) / divisor, zero, (-128 - zero) as f64)
        });
        let texts = DEVICES.map(|device| optimized(&sketch, &device).text());
        assert_eq!(texts.each_ref().map(|text| text.contains("div(")), [false, true], "{}", texts[0]);
        assert!(texts[0].contains("truncate(") && texts[0].contains("select(") == (zero != -128), "{}", texts[0]);
    }
}

#[test]
fn a_byte_is_requantized_by_a_table_where_that_is_fast_and_by_nothing_where_the_scale_stays() {
    for (scale, has_fast_tables, means) in [(0.07, true, "gather"), (0.07, false, "mul_add"), (0.05, false, "nothing")]
    {
        let mut sketch = Sketch::new();
        let bytes = sketch.input(&[256], |position| Scalar::int(DType::I8, position));
        sketch.map(&[256], |builder| {
            let real = (bytes.at(builder, &[0]).convert(DType::I32) - 9).convert(DType::F32) * 0.05;
            rounded_byte(real / scale, 9, -137.0)
        });
        let text = optimized(&sketch, &Device { has_fast_tables, ..Device::WITH_FMA }).text();
        assert_eq!(text.contains("f32("), means == "mul_add", "{text}");
        assert_eq!(text.contains("gather"), means == "gather", "{text}");
    }
}
