// Each operator becomes a plain operation, and the result is copied to its output.
func.func @main(%x: tensor<1x2x3xf32>, %w: tensor<1x3x4xf32>) -> tensor<1x4x2xf32> {
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.matmul %x, %w, %zero_f32, %zero_f32 : (tensor<1x2x3xf32>, tensor<1x3x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
  %t = tosa.transpose %y {perms = array<i32: 0, 2, 1>} : (tensor<1x2x4xf32>) -> tensor<1x4x2xf32>
  return %t : tensor<1x4x2xf32>
}
