// Enough work for several threads, in sizes that no vector divides, and a workspace between the steps.
func.func @main(%a: tensor<1x131x67xf32>, %b: tensor<1x67x259xf32>, %c: tensor<1x259x35xf32>) -> tensor<1x131x35xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %ab = tosa.matmul %a, %b, %zero, %zero : (tensor<1x131x67xf32>, tensor<1x67x259xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x131x259xf32>
  %most = tosa.reduce_max %ab {axis = 1 : i32} : (tensor<1x131x259xf32>) -> tensor<1x1x259xf32>
  %less = tosa.sub %ab, %most : (tensor<1x131x259xf32>, tensor<1x1x259xf32>) -> tensor<1x131x259xf32>
  %abc = tosa.matmul %less, %c, %zero, %zero : (tensor<1x131x259xf32>, tensor<1x259x35xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x131x35xf32>
  return %abc : tensor<1x131x35xf32>
}

func.func @quantized(%image: tensor<1x29x31x3xi8>, %filter: tensor<19x3x3x3xi8>, %bias: tensor<19xi32>) -> tensor<1x29x31x19xi32> {
  %image_zero = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %filter_zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sums = tosa.conv2d %image, %filter, %bias, %image_zero, %filter_zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x29x31x3xi8>, tensor<19x3x3x3xi8>, tensor<19xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x29x31x19xi32>
  return %sums : tensor<1x29x31x19xi32>
}
