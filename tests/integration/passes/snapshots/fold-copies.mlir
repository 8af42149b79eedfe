// A gather cannot take in the transpose of its large table, which is then done at once.
func.func @main(%i: tensor<1x2xi32>) -> tensor<1x2x64xf32> {
  %c = "tosa.const"() {values = dense<noise> : tensor<1x64x80xf32>} : () -> tensor<1x64x80xf32>
  %t = tosa.transpose %c {perms = array<i32: 0, 2, 1>} : (tensor<1x64x80xf32>) -> tensor<1x80x64xf32>
  %y = tosa.gather %t, %i : (tensor<1x80x64xf32>, tensor<1x2xi32>) -> tensor<1x2x64xf32>
  return %y : tensor<1x2x64xf32>
}
