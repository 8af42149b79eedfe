// What the padded window reads gets a border.
func.func @main(%x: tensor<1x4x4x4xf32>) -> tensor<1x4x4x8xf32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<8x1x1x4xf32>} : () -> tensor<8x1x1x4xf32>
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %a = tosa.conv2d %x, %w, %zero_f32, %zero_f32, %zero_f32 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x4xf32>, tensor<8x1x1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x8xf32>
  %v = "tosa.const"() {values = dense<noise> : tensor<3x3x8x1xf32>} : () -> tensor<3x3x8x1xf32>
  %b = tosa.depthwise_conv2d %a, %v, %zero_f32, %zero_f32, %zero_f32 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x4x4x8xf32>, tensor<3x3x8x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x8xf32>
  return %b : tensor<1x4x4x8xf32>
}
