// A matrix times constant weights.
func.func @main(%x: tensor<1x128x384xf32>) -> tensor<1x128x1536xf32> {
  %weights = "tosa.const"() <{values = dense_resource<seeded> : tensor<1x384x1536xf32>}> : () -> tensor<1x384x1536xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.matmul %x, %weights, %zero, %zero : (tensor<1x128x384xf32>, tensor<1x384x1536xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x128x1536xf32>
  return %y : tensor<1x128x1536xf32>
}
