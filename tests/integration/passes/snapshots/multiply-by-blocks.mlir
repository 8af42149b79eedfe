// Bytes with a scale for each 16 of them, which one row meets.
func.func @main(%x: tensor<1x1x16xf32>) -> tensor<1x1x256xf32> {
  %codes = "tosa.const"() {values = dense<noise> : tensor<1x16x256xi8>} : () -> tensor<1x16x256xi8>
  %scales = "tosa.const"() {values = dense<noise> : tensor<1x1x256xf32>} : () -> tensor<1x1x256xf32>
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %steps = tosa.cast %codes : (tensor<1x16x256xi8>) -> tensor<1x16x256xf32>
  %w = tosa.mul %steps, %scales, %shift : (tensor<1x16x256xf32>, tensor<1x1x256xf32>, tensor<1xi8>) -> tensor<1x16x256xf32>
  %y = tosa.matmul %x, %w, %zero_f32, %zero_f32 : (tensor<1x1x16xf32>, tensor<1x16x256xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x256xf32>
  return %y : tensor<1x1x256xf32>
}
