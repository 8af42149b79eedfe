func.func @main(%x: tensor<1x1x32xf32>) -> tensor<1x1x32xf32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<1x32x32xf32>} : () -> tensor<1x32x32xf32>
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %h = tosa.clamp %x {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x1x32xf32>) -> tensor<1x1x32xf32>
  %y = tosa.matmul %h, %w, %zero_f32, %zero_f32 : (tensor<1x1x32xf32>, tensor<1x32x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x32xf32>
  return %y : tensor<1x1x32xf32>
}
