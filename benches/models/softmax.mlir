// Two reductions along the last axis.
func.func @main(%x: tensor<12x128x128xf32>) -> tensor<12x128x128xf32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %max = tosa.reduce_max %x {axis = 2 : i32} : (tensor<12x128x128xf32>) -> tensor<12x128x1xf32>
  %less = tosa.sub %x, %max : (tensor<12x128x128xf32>, tensor<12x128x1xf32>) -> tensor<12x128x128xf32>
  %exp = tosa.exp %less : (tensor<12x128x128xf32>) -> tensor<12x128x128xf32>
  %sum = tosa.reduce_sum %exp {axis = 2 : i32} : (tensor<12x128x128xf32>) -> tensor<12x128x1xf32>
  %scale = tosa.reciprocal %sum : (tensor<12x128x1xf32>) -> tensor<12x128x1xf32>
  %y = tosa.mul %exp, %scale, %shift : (tensor<12x128x128xf32>, tensor<12x128x1xf32>, tensor<1xi8>) -> tensor<12x128x128xf32>
  return %y : tensor<12x128x128xf32>
}
