// Neither the rows nor the columns fill their last register tile.
func.func @main(%x: tensor<1x99x256xf32>) -> tensor<1x99x203xf32> {
  %w = "tosa.const"() <{values = dense<random> : tensor<1x256x203xf32>}> : () -> tensor<1x256x203xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.matmul %x, %w, %zero, %zero
    : (tensor<1x99x256xf32>, tensor<1x256x203xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x99x203xf32>
  return %y : tensor<1x99x203xf32>
}
