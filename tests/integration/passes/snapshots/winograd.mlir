// Three taps along one axis become a transform, a product for each point, and a transform back.
func.func @main(%x: tensor<1x1x256x64xf32>) -> tensor<1x1x254x64xf32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<64x1x3x64xf32>} : () -> tensor<64x1x3x64xf32>
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.conv2d %x, %w, %zero_f32, %zero_f32, %zero_f32 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x256x64xf32>, tensor<64x1x3x64xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x254x64xf32>
  return %y : tensor<1x1x254x64xf32>
}
