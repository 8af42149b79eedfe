// The exponential is read twice, and is computed where the concatenation wants it.
func.func @main(%x: tensor<2x4xf32>) -> tensor<2x5xf32> {
  %a = tosa.exp %x : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %b = tosa.reduce_sum %a {axis = 1 : i32} : (tensor<2x4xf32>) -> tensor<2x1xf32>
  %y = tosa.concat %a, %b {axis = 1 : i32} : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x5xf32>
  return %y : tensor<2x5xf32>
}
