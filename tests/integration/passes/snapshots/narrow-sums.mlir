// Products of 16 and 8 bits fit 32 bits for 511 terms, and there are 600.
func.func @main(%x: tensor<1x1x1x600xi16>, %w: tensor<4x1x1x600xi8>) -> tensor<1x1x1x4xi48> {
  %zero_i48 = "tosa.const"() {values = dense<0> : tensor<1xi48>} : () -> tensor<1xi48>
  %zero_i16 = "tosa.const"() {values = dense<0> : tensor<1xi16>} : () -> tensor<1xi16>
  %zero_i8 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.conv2d %x, %w, %zero_i48, %zero_i16, %zero_i8 {acc_type = i48, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x600xi16>, tensor<4x1x1x600xi8>, tensor<1xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x1x1x4xi48>
  return %y : tensor<1x1x1x4xi48>
}
