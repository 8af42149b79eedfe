// Two products of 255 and 65 would saturate a sum in 16 bits.
// input: 1x3x8xi8 [127, 127, 127, 127, 127, 127, 127, 127, -128, -128, -128, -128, -128, -128, -128, -128, 127, -128, 127, -128, 127, -128, 127, -128]
// expect: 1x3x8xi32 [132600, -130560, 0, -130560, 0, 2040, -2040, 128520, 0, 0, 0, 0, 0, 0, 0, 0, 66300, -65280, -65280, -65280, 0, 1020, -1020, 64260]
func.func @main(%x: tensor<1x3x8xi8>) -> tensor<1x3x8xi32> {
  %input_zero = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %weights = "tosa.const"() <{values = dense<[[[65, -64, -64, -64, 0, 1, -1, 63], [65, -64, 64, -64, 0, 1, -1, 63], [65, -64, -64, -64, 0, 1, -1, 63], [65, -64, 64, -64, 0, 1, -1, 63], [65, -64, -64, -64, 0, 1, -1, 63], [65, -64, 64, -64, 0, 1, -1, 63], [65, -64, -64, -64, 0, 1, -1, 63], [65, -64, 64, -64, 0, 1, -1, 63]]]> : tensor<1x8x8xi8>}> : () -> tensor<1x8x8xi8>
  %sums = tosa.matmul %x, %weights, %input_zero, %zero : (tensor<1x3x8xi8>, tensor<1x8x8xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x8xi32>
  return %sums : tensor<1x3x8xi32>
}
