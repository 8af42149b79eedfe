// Both operands come at run time, and are too large to be those of an attention's head.
func.func @main(%x: tensor<1x4x300xbf16>, %w: tensor<1x300x400xbf16>) -> tensor<1x4x400xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xbf16>} : () -> tensor<1xbf16>
  %y = tosa.matmul %x, %w, %zero, %zero : (tensor<1x4x300xbf16>, tensor<1x300x400xbf16>, tensor<1xbf16>, tensor<1xbf16>) -> tensor<1x4x400xf32>
  return %y : tensor<1x4x400xf32>
}
