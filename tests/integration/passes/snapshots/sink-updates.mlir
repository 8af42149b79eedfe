// The old row is read after the update in the source, and before it once the update has sunk.
tosa.variable @cache : tensor<1x64x8xf32>
func.func @main(%i: tensor<1x1xi32>, %row: tensor<1x1x8xf32>) -> tensor<1x1x8xf32> {
  %old = tosa.variable_read @cache : tensor<1x64x8xf32>
  %new = tosa.scatter %old, %i, %row : (tensor<1x64x8xf32>, tensor<1x1xi32>, tensor<1x1x8xf32>) -> tensor<1x64x8xf32>
  tosa.variable_write @cache, %new : tensor<1x64x8xf32>
  %y = tosa.gather %old, %i : (tensor<1x64x8xf32>, tensor<1x1xi32>) -> tensor<1x1x8xf32>
  return %y : tensor<1x1x8xf32>
}
