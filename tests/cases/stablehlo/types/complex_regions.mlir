// What JAX does not write: complex numbers in a map, a selection, a clamp, a bitcast, and CHLO's constants.
// input: 4x2xf32 [1, 2, 1, 3, -1, 0, -2, 5]
// expect: 4x2xf32 [-2, 1, -3, 1, 0, -1, -5, -2]
// expect: 4x2xf32 [0, 0, 3, 1, -1, 0, 0, 0]
// expect: 4x2xf32 [1, 2, 1, 2.5, -1, 0, -1, -1]
// expect: 2x2x2xf32 [1, 2, 1, 3, -1, 0, -2, 5]
// expect: 4x2xf32 [0.5, -2, 1.5, -2, 2.5, -2, 3.5, -2]
!z = tensor<4xcomplex<f32>>
!one = tensor<complex<f32>>
func.func @main(%z: !z) -> (!z, !z, !z, tensor<2x2xcomplex<f32>>, !z) {
  %i = stablehlo.constant dense<(0.0, 1.0)> : !one
  %0 = "stablehlo.map"(%z) ({
  ^bb0(%a: !one):
    %turned = stablehlo.multiply %a, %i : !one
    stablehlo.return %turned : !one
  }) {dimensions = array<i64: 0>} : (!z) -> !z

  %zero = stablehlo.constant dense<(0.0, 0.0)> : !one
  %source = stablehlo.constant dense<[(1.0, 1.0), (2.0, 0.0), (-1.0, 0.0)]> : tensor<3xcomplex<f32>>
  %1 = "stablehlo.select_and_scatter"(%z, %source, %zero) ({
  ^bb0(%a: !one, %b: !one):
    %keeps = stablehlo.compare GE, %a, %b : (!one, !one) -> tensor<i1>
    stablehlo.return %keeps : tensor<i1>
  }, {
  ^bb0(%a: !one, %b: !one):
    %sum = stablehlo.add %a, %b : !one
    stablehlo.return %sum : !one
  }) {window_dimensions = array<i64: 2>} : (!z, tensor<3xcomplex<f32>>, !one) -> !z

  %low = stablehlo.constant dense<(-1.0, -1.0)> : !one
  %high = stablehlo.constant dense<(1.0, 2.5)> : !one
  %2 = stablehlo.clamp %low, %z, %high : (!one, !z, !one) -> !z

  %pairs = stablehlo.reshape %z : (!z) -> tensor<2x2xcomplex<f32>>
  %wide = stablehlo.bitcast_convert %pairs : (tensor<2x2xcomplex<f32>>) -> tensor<2xcomplex<f64>>
  %3 = stablehlo.bitcast_convert %wide : (tensor<2xcomplex<f64>>) -> tensor<2x2xcomplex<f32>>

  %like = "chlo.constant_like"(%z) {value = #complex.number<:f32 5.000000e-01, -2.000000e+00> : complex<f32>} : (!z) -> !z
  %count = stablehlo.iota dim = 0 : !z
  %4 = chlo.broadcast_add %like, %count : (!z, !z) -> !z
  return %0, %1, %2, %3, %4 : !z, !z, !z, tensor<2x2xcomplex<f32>>, !z
}
