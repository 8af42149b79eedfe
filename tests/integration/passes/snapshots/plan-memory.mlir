// The third temporary takes the place of the first.
func.func @main(%x: tensor<1x4x8xf32>) -> tensor<1x4x8xf32> {
  %wa = "tosa.const"() {values = dense<noise> : tensor<1x8x8xf32>} : () -> tensor<1x8x8xf32>
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %a = tosa.matmul %x, %wa, %zero_f32, %zero_f32 : (tensor<1x4x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x8xf32>
  %wb = "tosa.const"() {values = dense<noise> : tensor<1x8x8xf32>} : () -> tensor<1x8x8xf32>
  %b = tosa.matmul %a, %wb, %zero_f32, %zero_f32 : (tensor<1x4x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x8xf32>
  %wc = "tosa.const"() {values = dense<noise> : tensor<1x8x8xf32>} : () -> tensor<1x8x8xf32>
  %c = tosa.matmul %b, %wc, %zero_f32, %zero_f32 : (tensor<1x4x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x8xf32>
  %wd = "tosa.const"() {values = dense<noise> : tensor<1x8x8xf32>} : () -> tensor<1x8x8xf32>
  %d = tosa.matmul %c, %wd, %zero_f32, %zero_f32 : (tensor<1x4x8xf32>, tensor<1x8x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x8xf32>
  return %d : tensor<1x4x8xf32>
}
