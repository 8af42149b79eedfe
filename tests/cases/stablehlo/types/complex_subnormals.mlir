// A quotient, a magnitude and a sign of subnormal parts.
// needs: subnormals
// tolerance: 1e-15
// input: 1x2xf64 [3e-310, 4e-310]
// input: 1x2xf64 [0, 1e-310]
// expect: 1x2xf64 [4, -3]
// expect: 1xf64 [5e-310]
// expect: 1x2xf64 [0.6, 0.8]
!z = tensor<1xcomplex<f64>>
func.func @main(%a: !z, %b: !z) -> (!z, tensor<1xf64>, !z) {
  %0 = stablehlo.divide %a, %b : !z
  %1 = stablehlo.abs %a : (!z) -> tensor<1xf64>
  %2 = stablehlo.sign %a : !z
  return %0, %1, %2 : !z, tensor<1xf64>, !z
}
