// The clamp at the zero point makes the rescale a plain line.
func.func @main(%x: tensor<1x4x4x8xi8>) -> tensor<1x4x4x8xi8> {
  %w = "tosa.const"() {values = dense<noise> : tensor<8x1x1x8xi8>} : () -> tensor<8x1x1x8xi8>
  %bias = "tosa.const"() {values = dense<700> : tensor<8xi32>} : () -> tensor<8xi32>
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %sum = tosa.conv2d %x, %w, %bias, %zero, %zero {
    acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<1x4x4x8xi8>, tensor<8x1x1x8xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x8xi32>
  %multiplier = "tosa.const"() {values = dense<1374389535> : tensor<1xi32>} : () -> tensor<1xi32>
  %shift = "tosa.const"() {values = dense<37> : tensor<1xi8>} : () -> tensor<1xi8>
  %from = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %to = "tosa.const"() {values = dense<-128> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.rescale %sum, %multiplier, %shift, %from, %to {
    input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true}
    : (tensor<1x4x4x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x4x4x8xi8>
  return %y : tensor<1x4x4x8xi8>
}
