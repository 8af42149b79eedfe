// A padded 3x3 convolution, with channels enough for Winograd's algorithm.
func.func @main(%x: tensor<1x18x17x32xf32>) -> tensor<1x18x17x40xf32> {
  %w = "tosa.const"() <{values = dense<random> : tensor<40x3x3x32xf32>}> : () -> tensor<40x3x3x32xf32>
  %bias = "tosa.const"() <{values = dense<random> : tensor<40xf32>}> : () -> tensor<40xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.conv2d %x, %w, %bias, %zero, %zero {
    acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
    : (tensor<1x18x17x32xf32>, tensor<40x3x3x32xf32>, tensor<40xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x18x17x40xf32>
  return %y : tensor<1x18x17x40xf32>
}
