// An angle that comes from an integer has a known range, so it needs no slow path for larger ones.
// tolerance: 1e-15
// input: 3xi32 [2147483647, -1068966896, 355]
// expect: 3xf64 [0.9843387865079758, -0.7071067806325471, 0.7070907945483272]
func.func @main(%position: tensor<3xi32>) -> tensor<3xf64> {
  %frequency = stablehlo.constant dense<0.75> : tensor<3xf64>
  %0 = stablehlo.convert %position : (tensor<3xi32>) -> tensor<3xf64>
  %1 = stablehlo.multiply %0, %frequency : tensor<3xf64>
  %2 = stablehlo.sine %1 : tensor<3xf64>
  return %2 : tensor<3xf64>
}
