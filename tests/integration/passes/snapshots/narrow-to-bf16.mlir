// The input is widened for the product, and the weights have only 8 significant bits.
func.func @main(%x: tensor<1x4x6xbf16>) -> tensor<1x4x8xf32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<1x6x8xf32>} : () -> tensor<1x6x8xf32>
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %u = tosa.cast %x : (tensor<1x4x6xbf16>) -> tensor<1x4x6xf32>
  %y = tosa.matmul %u, %w, %zero, %zero : (tensor<1x4x6xf32>, tensor<1x6x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x8xf32>
  return %y : tensor<1x4x8xf32>
}
