// The bias, and the correction for recoding the input, are added once for each column.
func.func @main(%x: tensor<1x3x4xi8>) -> tensor<1x3x8xi32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<1x4x8xi8>} : () -> tensor<1x4x8xi8>
  %zero_i8 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.matmul %x, %w, %zero_i8, %zero_i8 : (tensor<1x3x4xi8>, tensor<1x4x8xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x8xi32>
  %b = "tosa.const"() {values = dense<[[[1, 2, 3, 4, 5, 6, 7, 8]]]> : tensor<1x1x8xi32>} : () -> tensor<1x1x8xi32>
  %s = tosa.add %y, %b : (tensor<1x3x8xi32>, tensor<1x1x8xi32>) -> tensor<1x3x8xi32>
  return %s : tensor<1x3x8xi32>
}
