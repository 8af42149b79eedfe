// The least layer that gains: 32 rows, 128 terms and 128 columns.
func.func @main(%x: tensor<1x1x43x32xf32>) -> tensor<1x1x32x128xf32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<128x1x4x32xf32>} : () -> tensor<128x1x4x32xf32>
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.conv2d %x, %w, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 11, 12>, stride = array<i64: 1, 2>} : (tensor<1x1x43x32xf32>, tensor<128x1x4x32xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x32x128xf32>
  return %y : tensor<1x1x32x128xf32>
}
