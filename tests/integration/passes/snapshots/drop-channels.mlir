// Half of the channels are shifted so far that they are always 0.
func.func @main(%x: tensor<1x1x2x4xi8>) -> tensor<1x1x2x3xi32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<16x1x1x4xi8>} : () -> tensor<16x1x1x4xi8>
  %zero_i32 = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %zero_i8 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %a = tosa.conv2d %x, %w, %zero_i32, %zero_i8, %zero_i8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x2x4xi8>, tensor<16x1x1x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x2x16xi32>
  %m = "tosa.const"() {values = dense<1518500250> : tensor<16xi32>} : () -> tensor<16xi32>
  %s = "tosa.const"() {values = dense<[38, 60, 38, 60, 38, 60, 38, 60, 38, 60, 38, 60, 38, 60, 38, 60]> : tensor<16xi8>} : () -> tensor<16xi8>
  %q = tosa.rescale %a, %m, %s, %zero_i32, %zero_i8 {input_unsigned = false, output_unsigned = false, per_channel = true, scale32 = true, rounding_mode = SINGLE_ROUND} : (tensor<1x1x2x16xi32>, tensor<16xi32>, tensor<16xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x1x2x16xi8>
  %v = "tosa.const"() {values = dense<noise> : tensor<3x1x1x16xi8>} : () -> tensor<3x1x1x16xi8>
  %b = tosa.conv2d %q, %v, %zero_i32, %zero_i8, %zero_i8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x2x16xi8>, tensor<3x1x1x16xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x2x3xi32>
  return %b : tensor<1x1x2x3xi32>
}
