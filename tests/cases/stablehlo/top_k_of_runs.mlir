// A few of a long row, which is first cut into runs. The last run is short, and each key comes several times.
// input: 2xi32 [37, -501]
// expect: 2x5xi32 [330, 330, 330, 329, 329, 0, 0, 0, 0, -1]
// expect: 2x5xi32 [161, 492, 823, 322, 653, 0, 331, 662, 993, 37]
func.func @main(%factors: tensor<2xi32>) -> (tensor<2x5xi32>, tensor<2x5xi32>) {
  %places = stablehlo.iota dim = 1 : tensor<2x1001xi32>
  %spread = stablehlo.broadcast_in_dim %factors, dims = [0] : (tensor<2xi32>) -> tensor<2x1001xi32>
  %modulus = stablehlo.constant dense<331> : tensor<2x1001xi32>
  %products = stablehlo.multiply %places, %spread : tensor<2x1001xi32>
  %keys = stablehlo.remainder %products, %modulus : tensor<2x1001xi32>
  %values, %indices = chlo.top_k(%keys, k = 5) : tensor<2x1001xi32> -> (tensor<2x5xi32>, tensor<2x5xi32>)
  return %values, %indices : tensor<2x5xi32>, tensor<2x5xi32>
}
