// The transpose joins the loads of the product, and the sum and the clamp its epilogue.
func.func @main(%x: tensor<1x3x2xf32>, %w: tensor<1x3x4xf32>, %b: tensor<1x1x4xf32>) -> tensor<1x2x4xf32> {
  %t = tosa.transpose %x {perms = array<i32: 0, 2, 1>} : (tensor<1x3x2xf32>) -> tensor<1x2x3xf32>
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.matmul %t, %w, %zero_f32, %zero_f32 : (tensor<1x2x3xf32>, tensor<1x3x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
  %s = tosa.add %y, %b : (tensor<1x2x4xf32>, tensor<1x1x4xf32>) -> tensor<1x2x4xf32>
  %r = tosa.clamp %s {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  return %r : tensor<1x2x4xf32>
}
