// A padded 3x3 depthwise convolution, whose channels do not fill their last vector.
func.func @main(%x: tensor<1x28x27x75xf32>) -> tensor<1x28x27x75xf32> {
  %w = "tosa.const"() <{values = dense<random> : tensor<3x3x75x1xf32>}> : () -> tensor<3x3x75x1xf32>
  %bias = "tosa.const"() <{values = dense<random> : tensor<75xf32>}> : () -> tensor<75xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.depthwise_conv2d %x, %w, %bias, %zero, %zero {
    acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
    : (tensor<1x28x27x75xf32>, tensor<3x3x75x1xf32>, tensor<75xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x28x27x75xf32>
  return %y : tensor<1x28x27x75xf32>
}
