// Quotients, magnitudes and signs where a square would overflow or underflow, and C's infinities and zeros.
// tolerance: 1e-15
// input: 7x2xf64 [3e307, 4e307, 3e-300, 4e-300, 1e300, 1e-300, 1, -2, inf, nan, 3, 4, 0, 0]
// input: 7x2xf64 [1.5e308, 0, 0, 1e-300, 1, 0, 0, 0, 1, 1, inf, -inf, 2, 0]
// expect: 7x2xf64 [0.2, 0.26666666666666666, 4, -3, 1e300, 1e-300, inf, -inf, inf, -inf, 0, 0, 0, 0]
// expect: 7xf64 [5e307, 5e-300, 1e300, 2.23606797749979, inf, 5, 0]
// expect: 7x2xf64 [0.6, 0.8, 0.6, 0.8, 1, 0, 0.4472135954999579, -0.8944271909999159, nan, nan, 0.6, 0.8, 0, 0]
!z = tensor<7xcomplex<f64>>
func.func @main(%a: !z, %b: !z) -> (!z, tensor<7xf64>, !z) {
  %0 = stablehlo.divide %a, %b : !z
  %1 = stablehlo.abs %a : (!z) -> tensor<7xf64>
  %2 = stablehlo.sign %a : !z
  return %0, %1, %2 : !z, tensor<7xf64>, !z
}
