// An angle that comes from an integer has a known range, so its reduction leaves out the steps for larger ones.
// tolerance: 1e-15
// input: 3xi32 [2147483647, -1068966896, 355]
// expect: 3xf64 [0.37309543207078955, 1.0446332790735733e-06, 0.030139788299384705]
func.func @main(%position: tensor<3xi32>) -> tensor<3xf64> {
  %frequency = stablehlo.constant dense<1000.0> : tensor<3xf64>
  %0 = stablehlo.convert %position : (tensor<3xi32>) -> tensor<3xf64>
  %1 = stablehlo.multiply %0, %frequency : tensor<3xf64>
  %2 = stablehlo.sine %1 : tensor<3xf64>
  return %2 : tensor<3xf64>
}
