// The square root of a constant is computed at once.
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = "tosa.const"() {values = dense<[4.0, 16.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %r = tosa.rsqrt %c : (tensor<2xf32>) -> tensor<2xf32>
  %y = tosa.add %x, %r : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
