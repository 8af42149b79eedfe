// One row of a variable is replaced, and none of the three copies is left.
tosa.variable @cache : tensor<1x64x8xf32>
func.func @main(%i: tensor<1x1xi32>, %row: tensor<1x1x8xf32>) -> tensor<1x1x8xf32> {
  %old = tosa.variable_read @cache : tensor<1x64x8xf32>
  %new = tosa.scatter %old, %i, %row : (tensor<1x64x8xf32>, tensor<1x1xi32>, tensor<1x1x8xf32>) -> tensor<1x64x8xf32>
  tosa.variable_write @cache, %new : tensor<1x64x8xf32>
  %y = tosa.reduce_sum %new {axis = 1 : i32} : (tensor<1x64x8xf32>) -> tensor<1x1x8xf32>
  return %y : tensor<1x1x8xf32>
}
