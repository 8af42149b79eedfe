// The highest accuracy, or a tolerance of one ulp, gives the nearest floats here.
// input: 10xf32 [0.100000001, 0.300000012, 0.550000012, 0.699999988, 0.899999976, 1.29999995, 1.70000005, 2.9000001, -0.449999988, -3.29999995]
// expect: 10xf32 [0.0996679962, 0.291312635, 0.500520229, 0.604367793, 0.716297865, 0.861723125, 0.935409069, 0.993963182, -0.421898991, -0.997282982]
// expect: 10xf32 [0.10517092, 0.34985882, 0.733253062, 1.0137527, 1.45960307, 2.6692965, 4.47394753, 17.1741467, -0.362371832, -0.963116825]
!all = tensor<10xf32>
func.func @main(%x: !all) -> (!all, !all) {
  %0 = stablehlo.tanh %x {result_accuracy = #stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : !all
  %1 = stablehlo.exponential_minus_one %x {result_accuracy = #stablehlo.result_accuracy<atol = 1.0e-09, ulps = 1, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : !all
  return %0, %1 : !all, !all
}
