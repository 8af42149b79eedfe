// As `matmul_f32`, with both operands in `bf16`.
func.func @main(%x: tensor<1x99x256xf32>) -> tensor<1x99x203xf32> {
  %wide = "tosa.const"() <{values = dense<random> : tensor<1x256x203xf32>}> : () -> tensor<1x256x203xf32>
  %w = tosa.cast %wide : (tensor<1x256x203xf32>) -> tensor<1x256x203xbf16>
  %u = tosa.cast %x : (tensor<1x99x256xf32>) -> tensor<1x99x256xbf16>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xbf16>}> : () -> tensor<1xbf16>
  %y = tosa.matmul %u, %w, %zero, %zero
    : (tensor<1x99x256xbf16>, tensor<1x256x203xbf16>, tensor<1xbf16>, tensor<1xbf16>) -> tensor<1x99x203xf32>
  return %y : tensor<1x99x203xf32>
}
