// Nine products of bytes and this bias stay below 2^24.
func.func @main(%x: tensor<1x6x6x8xi8>) -> tensor<1x4x4x8xi32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<3x3x8x1xi8>} : () -> tensor<3x3x8x1xi8>
  %bias = "tosa.const"() {values = dense<700> : tensor<8xi32>} : () -> tensor<8xi32>
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.depthwise_conv2d %x, %w, %bias, %zero, %zero {
    acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<1x6x6x8xi8>, tensor<3x3x8x1xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x8xi32>
  return %y : tensor<1x4x4x8xi32>
}
