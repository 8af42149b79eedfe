// Four channels fill half of a vector. Two pixels, two apart in the input, reach five of its columns.
func.func @main(%x: tensor<1x3x9x3xi8>) -> tensor<1x1x4x4xi32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<4x3x3x3xi8>} : () -> tensor<4x3x3x3xi8>
  %bias = "tosa.const"() {values = dense<700> : tensor<4xi32>} : () -> tensor<4xi32>
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.conv2d %x, %w, %bias, %zero, %zero {
    acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x3x9x3xi8>, tensor<4x3x3x3xi8>, tensor<4xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x4x4xi32>
  return %y : tensor<1x1x4x4xi32>
}
