// The slow path for huge angles, inside a sum, after a product, and for one element that a whole row shares.
// tolerance: 2e-7
// input: 2x3xf32 [1e+20, 1.0, 2.0, 3.0, -4e+30, 5.0]
// expect: 2xf32 [2.407345, -0.33028775]
// expect: 2x2xf32 [0.7542593, -0.41614684, -0.9899925, 0.5246553]
// expect: 2x3xf32 [0.6565767, 1.3131534, 1.96973, 0.14112, 0.28224, 0.42336002]
func.func @main(%x: tensor<2x3xf32>) -> (tensor<2xf32>, tensor<2x2xf32>, tensor<2x3xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sines = stablehlo.sine %x : tensor<2x3xf32>
  %sums = stablehlo.reduce(%sines init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
  %weights = stablehlo.constant dense<[[1.0, 0.0], [0.0, 2.0], [0.0, 0.0]]> : tensor<3x2xf32>
  %product = stablehlo.dot %x, %weights : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x2xf32>
  %cosines = stablehlo.cosine %product : tensor<2x2xf32>
  %column = stablehlo.slice %x [0:2, 0:1] : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %rows = stablehlo.broadcast_in_dim %column, dims = [0, 1] : (tensor<2x1xf32>) -> tensor<2x3xf32>
  %shared = stablehlo.sine %rows : tensor<2x3xf32>
  %factors = stablehlo.constant dense<[[1.0, 2.0, 3.0], [1.0, 2.0, 3.0]]> : tensor<2x3xf32>
  %scaled = stablehlo.multiply %shared, %factors : tensor<2x3xf32>
  return %sums, %cosines, %scaled : tensor<2xf32>, tensor<2x2xf32>, tensor<2x3xf32>
}
