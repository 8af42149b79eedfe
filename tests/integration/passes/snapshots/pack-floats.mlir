// No weight has more than eight significant bits.
func.func @main(%x: tensor<1x1x64xf32>) -> tensor<1x1x64xf32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<1x64x64xf32>} : () -> tensor<1x64x64xf32>
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.matmul %x, %w, %zero_f32, %zero_f32 : (tensor<1x1x64xf32>, tensor<1x64x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x64xf32>
  return %y : tensor<1x1x64xf32>
}
