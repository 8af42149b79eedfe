// A softmax of rows that do not fill their last vector.
func.func @main(%x: tensor<1x37x83xf32>) -> tensor<1x37x83xf32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sharpness = "tosa.const"() <{values = dense<8.0> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %logits = tosa.mul %x, %sharpness, %shift
    : (tensor<1x37x83xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<1x37x83xf32>
  %largest = tosa.reduce_max %logits {axis = 2 : i32} : (tensor<1x37x83xf32>) -> tensor<1x37x1xf32>
  %shifted = tosa.sub %logits, %largest : (tensor<1x37x83xf32>, tensor<1x37x1xf32>) -> tensor<1x37x83xf32>
  %powers = tosa.exp %shifted : (tensor<1x37x83xf32>) -> tensor<1x37x83xf32>
  %total = tosa.reduce_sum %powers {axis = 2 : i32} : (tensor<1x37x83xf32>) -> tensor<1x37x1xf32>
  %share = tosa.reciprocal %total : (tensor<1x37x1xf32>) -> tensor<1x37x1xf32>
  %y = tosa.mul %powers, %share, %shift
    : (tensor<1x37x83xf32>, tensor<1x37x1xf32>, tensor<1xi8>) -> tensor<1x37x83xf32>
  return %y : tensor<1x37x83xf32>
}
