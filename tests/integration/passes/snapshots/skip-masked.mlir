func.func @main(%x: tensor<1x4x64xf32>, %mask: tensor<1x4x64xi1>, %v: tensor<1x64x8xf32>) -> tensor<1x4x8xf32> {
  %never = "tosa.const"() {values = dense<0xFF800000> : tensor<1x1x1xf32>} : () -> tensor<1x1x1xf32>
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %zero_i8 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %scores = tosa.select %mask, %x, %never : (tensor<1x4x64xi1>, tensor<1x4x64xf32>, tensor<1x1x1xf32>) -> tensor<1x4x64xf32>
  %top = tosa.reduce_max %scores {axis = 2 : i32} : (tensor<1x4x64xf32>) -> tensor<1x4x1xf32>
  %below = tosa.sub %scores, %top : (tensor<1x4x64xf32>, tensor<1x4x1xf32>) -> tensor<1x4x64xf32>
  %powers = tosa.exp %below : (tensor<1x4x64xf32>) -> tensor<1x4x64xf32>
  %total = tosa.reduce_sum %powers {axis = 2 : i32} : (tensor<1x4x64xf32>) -> tensor<1x4x1xf32>
  %share = tosa.reciprocal %total : (tensor<1x4x1xf32>) -> tensor<1x4x1xf32>
  %shares = tosa.mul %powers, %share, %zero_i8 : (tensor<1x4x64xf32>, tensor<1x4x1xf32>, tensor<1xi8>) -> tensor<1x4x64xf32>
  %y = tosa.matmul %shares, %v, %zero_f32, %zero_f32 : (tensor<1x4x64xf32>, tensor<1x64x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x8xf32>
  return %y : tensor<1x4x8xf32>
}
