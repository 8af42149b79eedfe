// A padded 3x3 depthwise convolution, whose channels do not fill their last vector.
func.func @main(%x: tensor<1x28x27x75xi8>) -> tensor<1x28x27x75xi32> {
  %w = "tosa.const"() <{values = dense<random> : tensor<3x3x75x1xi8>}> : () -> tensor<3x3x75x1xi8>
  %bias = "tosa.const"() <{values = dense<700> : tensor<75xi32>}> : () -> tensor<75xi32>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.depthwise_conv2d %x, %w, %bias, %zero, %zero {
    acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
    : (tensor<1x28x27x75xi8>, tensor<3x3x75x1xi8>, tensor<75xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x28x27x75xi32>
  return %y : tensor<1x28x27x75xi32>
}
