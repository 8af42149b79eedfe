// A 3x3 convolution, then a clamp.
func.func @main(%x: tensor<1x28x28x128xf32>) -> tensor<1x28x28x128xf32> {
  %weights = "tosa.const"() <{values = dense_resource<seeded> : tensor<128x3x3x128xf32>}> : () -> tensor<128x3x3x128xf32>
  %bias = "tosa.const"() <{values = dense_resource<seeded> : tensor<128xf32>}> : () -> tensor<128xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %sum = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x28x28x128xf32>, tensor<128x3x3x128xf32>, tensor<128xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x28x28x128xf32>
  %y = tosa.clamp %sum {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<1x28x28x128xf32>) -> tensor<1x28x28x128xf32>
  return %y : tensor<1x28x28x128xf32>
}
