// A shift, a scale and a shift become one multiply-add, and two clamps become one.
func.func @main(%x: tensor<1x2x3xf32>) -> tensor<1x2x4xf32> {
  %w = "tosa.const"() {values = dense<noise> : tensor<1x3x4xf32>} : () -> tensor<1x3x4xf32>
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.matmul %x, %w, %zero_f32, %zero_f32 : (tensor<1x2x3xf32>, tensor<1x3x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
  %g = "tosa.const"() {values = dense<noise> : tensor<1x1x4xf32>} : () -> tensor<1x1x4xf32>
  %zero_i8 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %m = "tosa.const"() {values = dense<noise> : tensor<1x1x4xf32>} : () -> tensor<1x1x4xf32>
  %c = tosa.sub %y, %m : (tensor<1x2x4xf32>, tensor<1x1x4xf32>) -> tensor<1x2x4xf32>
  %s = tosa.mul %c, %g, %zero_i8 : (tensor<1x2x4xf32>, tensor<1x1x4xf32>, tensor<1xi8>) -> tensor<1x2x4xf32>
  %b = "tosa.const"() {values = dense<noise> : tensor<1x1x4xf32>} : () -> tensor<1x1x4xf32>
  %a = tosa.add %s, %b : (tensor<1x2x4xf32>, tensor<1x1x4xf32>) -> tensor<1x2x4xf32>
  %r = tosa.clamp %a {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  %r2 = tosa.clamp %r {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  return %r2 : tensor<1x2x4xf32>
}
