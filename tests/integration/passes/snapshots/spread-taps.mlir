// Three channels would fill three lanes of eight. With their five taps they fill fifteen of sixteen.
func.func @main(%x: tensor<1x1x68x16xf32>) -> tensor<1x1x64x3xf32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<3x1x5x16xf32>} : () -> tensor<3x1x5x16xf32>
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.conv2d %x, %w, %zero_f32, %zero_f32, %zero_f32 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x68x16xf32>, tensor<3x1x5x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x64x3xf32>
  return %y : tensor<1x1x64x3xf32>
}
