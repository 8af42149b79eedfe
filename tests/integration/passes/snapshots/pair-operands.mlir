// Both operands come at run time, and the depth is odd.
func.func @main(%x: tensor<1x4x5xi8>, %w: tensor<1x5x8xi8>) -> tensor<1x4x8xi32> {
  %zero_i8 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.matmul %x, %w, %zero_i8, %zero_i8 : (tensor<1x4x5xi8>, tensor<1x5x8xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x8xi32>
  return %y : tensor<1x4x8xi32>
}
