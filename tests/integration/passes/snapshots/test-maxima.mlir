func.func @main(%x: tensor<4x64xf32>) -> (tensor<4x1xf32>, tensor<4x1xi1>, tensor<4x1xi1>) {
  %never = "tosa.const"() {values = dense<0xFF800000> : tensor<1x1xf32>} : () -> tensor<1x1xf32>
  %top = tosa.reduce_max %x {axis = 1 : i32} : (tensor<4x64xf32>) -> tensor<4x1xf32>
  %hidden = tosa.equal %x, %never : (tensor<4x64xf32>, tensor<1x1xf32>) -> tensor<4x64xi1>
  %none = tosa.reduce_all %hidden {axis = 1 : i32} : (tensor<4x64xi1>) -> tensor<4x1xi1>
  %some = tosa.reduce_any %hidden {axis = 1 : i32} : (tensor<4x64xi1>) -> tensor<4x1xi1>
  return %top, %none, %some : tensor<4x1xf32>, tensor<4x1xi1>, tensor<4x1xi1>
}
