// Sums of bytes are exact on both sides of 2^24, past which an f32 holds no odd number.
// input: 1x4x3x8xi8 [127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128, 127, -128]
// expect: 1x2x1x8xi32 [16444907, -16446048, 16444907, -16446048, 16444907, -16446048, 16444907, -16446048, 16444907, -16446048, 16444907, -16446048, 16444907, -16446048, 16444907, -16446048]
// expect: 1x2x1x8xi32 [16919837, -16920960, 16919837, -16920960, 16919837, -16920960, 16919837, -16920960, 16919837, -16920960, 16919837, -16920960, 16919837, -16920960, 16919837, -16920960]
func.func @main(%x: tensor<1x4x3x8xi8>) -> (tensor<1x2x1x8xi32>, tensor<1x2x1x8xi32>) {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %below_w = "tosa.const"() {values = dense<"0x7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7D7D7D7D7D7D7D7D7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F"> : tensor<3x3x8x1xi8>} : () -> tensor<3x3x8x1xi8>
  %below_bias = "tosa.const"() {values = dense<[16300000, -16300000, 16300000, -16300000, 16300000, -16300000, 16300000, -16300000]> : tensor<8xi32>} : () -> tensor<8xi32>
  %below = tosa.depthwise_conv2d %x, %below_w, %below_bias, %zero, %zero {
    acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<1x4x3x8xi8>, tensor<3x3x8x1xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x1x8xi32>
  %above_w = "tosa.const"() {values = dense<"0x7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7B7B7B7B7B7B7B7B7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D7D"> : tensor<3x3x8x1xi8>} : () -> tensor<3x3x8x1xi8>
  %above_bias = "tosa.const"() {values = dense<[16777216, -16777216, 16777216, -16777216, 16777216, -16777216, 16777216, -16777216]> : tensor<8xi32>} : () -> tensor<8xi32>
  %above = tosa.depthwise_conv2d %x, %above_w, %above_bias, %zero, %zero {
    acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<1x4x3x8xi8>, tensor<3x3x8x1xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x1x8xi32>
  return %below, %above : tensor<1x2x1x8xi32>, tensor<1x2x1x8xi32>
}
