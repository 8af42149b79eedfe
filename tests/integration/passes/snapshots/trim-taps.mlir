// A picture of one row meets only the middle row of the taps.
func.func @main(%x: tensor<1x1x8x4xf32>) -> tensor<1x1x8x2xf32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<2x3x3x4xf32>} : () -> tensor<2x3x3x4xf32>
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.conv2d %x, %w, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x1x8x4xf32>, tensor<2x3x3x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x8x2xf32>
  return %y : tensor<1x1x8x2xf32>
}
