//! Complex functions against the C library's, over the whole plane.

use itertools::{Itertools, iproduct, izip};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use tosa_aot_ir::{DType, Scalar};

use super::{floats, run, values};

/// It is passed as `double _Complex` is, on each target.
#[repr(C)]
struct Complex(f64, f64);

macro_rules! functions {
    ($($operation:literal = $function:ident),* $(,)?) => {
        // SAFETY: each takes and returns a `double _Complex`, and is defined for all of them.
        unsafe extern "C" {
            $(safe fn $function(z: Complex) -> Complex;)*
        }
        const FUNCTIONS: &[(&str, extern "C" fn(Complex) -> Complex)] = &[$(($operation, $function)),*];
    };
}

functions! {
    "stablehlo.cosine" = ccos, "stablehlo.exponential" = cexp, "stablehlo.log" = clog, "stablehlo.sine" = csin,
    "stablehlo.sqrt" = csqrt, "stablehlo.tan" = ctan, "stablehlo.tanh" = ctanh, "chlo.acos" = cacos,
    "chlo.acosh" = cacosh, "chlo.asin" = casin, "chlo.asinh" = casinh, "chlo.atan" = catan, "chlo.atanh" = catanh,
    "chlo.cosh" = ccosh, "chlo.sinh" = csinh,
}

/// Every pair of special parts, then numbers of any size, of moderate size, and near the unit circle.
fn points(dtype: DType) -> Vec<[f64; 2]> {
    let (least, most, decades) =
        if dtype == DType::F32 { (1e-45, f32::MAX.into(), 38.0) } else { (5e-324, f64::MAX, 308.0) };
    let sizes = [0.0, least, 1e-20, 0.5, 1.0, 1.5, 89.0, 710.0, 1400.0, 1e20, most, f64::INFINITY];
    let specials = sizes.into_iter().flat_map(|size| [size, -size]).chain([f64::NAN]).collect_vec();
    let mut points = iproduct!(&specials, &specials).map(|(&re, &im)| [re, im]).collect_vec();
    let rng = &mut SmallRng::seed_from_u64(0);
    for _ in 0..300 {
        for decades in [decades, 2.0] {
            points
                .push([(); 2].map(|()| rng.random_range(-1.0..1.0) * 10f64.powf(rng.random_range(-decades..decades))));
        }
        let (sin, cos) = rng.random_range(0.0..7f64).sin_cos();
        points.push([cos, sin].map(|part| part * (1.0 + 10f64.powf(rng.random_range(-16.0..-1.0)))));
    }
    points.into_iter().map(|point| point.map(|part| Scalar::float(dtype, part).to_f64())).collect()
}

/// C leaves some signs open where a part of the argument is not finite.
fn is_close(got: Scalar, right: Scalar, ulps: u64, has_sign: bool) -> bool {
    let bits =
        |value: Scalar| if has_sign { value.bits } else { Scalar::float(value.dtype, value.to_f64().abs()).bits };
    match right.to_f64() {
        right if right.is_nan() => got.to_f64().is_nan(),
        _ => bits(got).abs_diff(bits(right)) <= ulps,
    }
}

/// `ulps` covers the C library's error too.
fn check(dtype: DType, ulps: u64) {
    let points = points(dtype);
    let (ty, count) = (format!("tensor<{}xcomplex<{dtype}>>", points.len()), FUNCTIONS.len());
    let body = FUNCTIONS.iter().enumerate().map(|(at, (name, _))| format!("%{at} = \"{name}\"(%z) : ({ty}) -> {ty}"));
    let (names, types) = ((0..count).map(|at| format!("%{at}")).join(", "), vec![&*ty; count].join(", "));
    let source = format!("func.func @main(%z: {ty}) -> ({types}) {{ {} return {names} : {types} }}", body.format("\n"));
    let results = run(&source, &[floats(dtype, &[points.len() as i64, 2], points.concat())]);

    let mut failures = Vec::new();
    for (&(name, function), result) in izip!(FUNCTIONS, &results) {
        for (&[x, y], got) in izip!(&points, values(result).chunks(2)) {
            let is_undefined = name == "stablehlo.exponential" && y.is_infinite();
            let Complex(re, im) = if is_undefined { Complex(f64::NAN, f64::NAN) } else { function(Complex(x, y)) };
            let has_sign = (x.is_finite() && y.is_finite())
                || !(x.is_nan() || y.is_nan() || re.is_nan() || im.is_nan() || re == 0.0 || im == 0.0);
            let agrees = |got, right| is_close(Scalar::float(dtype, got), Scalar::float(dtype, right), ulps, has_sign);
            if !agrees(got[0], re) || !agrees(got[1], im) {
                failures.push(format!("{name} of ({x:e}, {y:e}) is {got:?}, not ({re:e}, {im:e})"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn functions_of_f32_parts() {
    check(DType::F32, 1);
}

#[test]
fn functions_of_f64_parts() {
    check(DType::F64, 8);
}
