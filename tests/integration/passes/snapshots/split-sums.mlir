// Rows of 128 bytes are too long for a cache of 12 KiB.
func.func @main(%x: tensor<1x64x32xf32>) -> tensor<1x64x8xf32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<1x32x8xf32>} : () -> tensor<1x32x8xf32>
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.matmul %x, %w, %zero_f32, %zero_f32 : (tensor<1x64x32xf32>, tensor<1x32x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x64x8xf32>
  return %y : tensor<1x64x8xf32>
}
