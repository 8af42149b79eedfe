// The bytes are copied to 16 bits, which this CPU multiplies in pairs.
func.func @main(%x: tensor<1x1x2x4xi8>) -> tensor<1x1x2x8xi32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<8x1x1x4xi8>} : () -> tensor<8x1x1x4xi8>
  %zero_i32 = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %zero_i8 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %a = tosa.conv2d %x, %w, %zero_i32, %zero_i8, %zero_i8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x2x4xi8>, tensor<8x1x1x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x2x8xi32>
  return %a : tensor<1x1x2x8xi32>
}
