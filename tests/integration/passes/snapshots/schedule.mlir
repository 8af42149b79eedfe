// The product packs the table in panels, and the gather then reads it from those.
func.func @main(%i: tensor<1x6xi32>) -> tensor<1x6x40xf32> {
  %table = "tosa.const"() {values = dense<noise> : tensor<1x40x3xf32>} : () -> tensor<1x40x3xf32>
  %e = tosa.gather %table, %i : (tensor<1x40x3xf32>, tensor<1x6xi32>) -> tensor<1x6x3xf32>
  %t = tosa.transpose %table {perms = array<i32: 0, 2, 1>} : (tensor<1x40x3xf32>) -> tensor<1x3x40xf32>
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.matmul %e, %t, %zero_f32, %zero_f32 : (tensor<1x6x3xf32>, tensor<1x3x40xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x40xf32>
  return %y : tensor<1x6x40xf32>
}
