//! LAPACK's routines at sizes beyond those of `tests/cases/stablehlo`.

use itertools::{Itertools, iproduct};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use crate::guarded::{self, Edge};
use crate::stablehlo::compile;

/// The LAPACK call of a routine on one square matrix, with the types of its results and its options.
fn lapack(routine: &str, size: i64, results: &str, options: &str) -> String {
    let results = results.split(' ').map(|ty| format!("!{ty}")).collect_vec();
    let layout = |ty: &String| match ty.as_str() {
        "!matrix" | "!vectors" => "[0, 1]",
        "!info" => "[]",
        _ => "[0]",
    };
    let names = (0..results.len()).map(|number| format!("%out#{number}")).join(", ");
    let (count, types, layouts) = (results.len(), results.join(", "), results.iter().map(layout).join(", "));
    format!(
        "!matrix = tensor<{size}x{size}xf64>
        !vectors = tensor<{size}x{size}xcomplex<f64>>
        !values = tensor<{size}xf64>
        !pivots = tensor<{size}xi32>
        !info = tensor<i32>
        func.func @main(%a: !matrix) -> ({types}) {{
          %out:{count} = stablehlo.custom_call @lapack_d{routine}_ffi(%a) {{mhlo.backend_config = {{{options}}},
            operand_layouts = [[0, 1]], result_layouts = [{layouts}]}} : (!matrix) -> ({types})
          return {names} : {types}
        }}"
    )
}

const EIGH: (&str, &str, &str) = ("syevd", "matrix values info", "mode = 86, uplo = 76");
const SVD: (&str, &str, &str) = ("gesdd", "matrix values matrix matrix info", "mode = 65");
const EIG: (&str, &str, &str) = ("geev", "values values vectors vectors info", "compute_left = 78, compute_right = 86");

/// Neither steps nor stored masks: a few lists of places are all that may grow.
#[test]
fn a_factorization_does_not_grow_with_its_matrix() {
    let direct =
        [("potrf", "matrix info", "uplo = 76"), ("getrf", "matrix pivots info", ""), ("geqrf", "matrix values", "")];
    for (routine, results, options) in direct.into_iter().chain([EIGH, SVD, EIG]) {
        let [small, large] =
            [160, 1280].map(|size| compile(&lapack(routine, size, results, options)).report().cpus.remove(0));
        let [few, many] = [&small, &large].map(|cpu| cpu.plans[0].steps.len());
        assert!(
            many < few * 3 / 2 && large.weight_bytes < 128 * 1280,
            "{routine}: {many} steps, {} bytes",
            large.weight_bytes
        );
    }
}

/// The iterations converge on matrices of full and of low rank, at a size where they take many steps.
#[test]
fn eigenvectors_and_singular_vectors_meet_their_definitions() {
    const SIZE: usize = 37;
    let places = || iproduct!(0..SIZE, 0..SIZE);
    let product = |a: &dyn Fn(usize, usize) -> f64, b: &dyn Fn(usize, usize) -> f64| {
        places().map(|(i, j)| (0..SIZE).map(|k| a(i, k) * b(k, j)).sum::<f64>()).collect_vec()
    };
    let assert_near = |found: &[f64], expected: &[f64], what: &str| {
        let bound = 1e-12 * expected.iter().fold(1.0, |most: f64, x| most.max(x.abs()));
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < bound), "{what}");
    };
    let identity = places().map(|(i, j)| f64::from(i == j)).collect_vec();
    let [eigh, svd, eig] = [EIGH, SVD, EIG].map(|(routine, results, options)| {
        let library = compile(&lapack(routine, SIZE as i64, results, options)).load().unwrap();
        move |a: &[f64]| {
            let ty = TensorType::new(DType::F64, [SIZE as i64; 2]);
            let input = Tensor::from_scalars(ty, a.iter().map(|&x| Scalar::float(DType::F64, x)));
            let mut results = guarded::run(&library, 2, Edge::End, &[&[input]]).unwrap().remove(0).unwrap();
            assert_eq!(results.pop().unwrap().get(0).to_i64(), 0, "the info of {routine}");
            results.iter().map(|result| result.scalars().map(Scalar::to_f64).collect_vec()).collect_vec()
        }
    });
    let scattered = |i: usize, j: usize| ((i * i * 31 + j * j * 17 + i * j * 7) % 101) as f64 - 50.0;
    let elements: [&dyn Fn(usize, usize) -> f64; 3] =
        [&scattered, &|i, j| scattered(i % 3, j), &|i, j| 1.0 / (i + j + 1) as f64];
    for a in elements {
        let (matrix, lower) =
            (places().map(|(i, j)| a(i, j)).collect_vec(), |i: usize, j: usize| a(i.max(j), i.min(j)));
        let [v, w] = &eigh(&matrix)[..] else { unreachable!() };
        let rebuilt = product(&|i, k| v[i * SIZE + k] * w[k], &|k, j| v[j * SIZE + k]);
        assert_near(&rebuilt, &places().map(|(i, j)| lower(i, j)).collect_vec(), "V W Vᵀ");
        assert!(w.is_sorted());

        let [_, s, u, vt] = &svd(&matrix)[..] else { unreachable!() };
        assert_near(&product(&|i, k| u[i * SIZE + k] * s[k], &|k, j| vt[k * SIZE + j]), &matrix, "U S Vᵀ");
        assert!(s.iter().rev().is_sorted() && s[SIZE - 1] >= 0.0);
        for q in [v, u, vt] {
            assert_near(&product(&|i, k| q[i * SIZE + k], &|k, j| q[j * SIZE + k]), &identity, "Q Qᵀ");
        }

        let [re, im, _, x] = &eig(&matrix)[..] else { unreachable!() };
        let part = |i: usize, j: usize, which: usize| x[2 * (i * SIZE + j) + which];
        let scaled = places().map(|(i, j)| part(i, j, 0) * re[j] - part(i, j, 1) * im[j]).collect_vec();
        assert_near(&product(a, &|k, j| part(k, j, 0)), &scaled, "A X");
        let length = |j| (0..SIZE).map(|i| part(i, j, 0).powi(2) + part(i, j, 1).powi(2)).sum();
        assert_near(&(0..SIZE).map(length).collect_vec(), &[1.0; SIZE], "the lengths of X");
    }
}
