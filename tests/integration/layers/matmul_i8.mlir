// Neither the rows nor the columns fill their last register tile.
func.func @main(%x: tensor<1x99x256xi8>) -> tensor<1x99x203xi32> {
  %w = "tosa.const"() <{values = dense<random> : tensor<1x256x203xi8>}> : () -> tensor<1x256x203xi8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.matmul %x, %w, %zero, %zero
    : (tensor<1x99x256xi8>, tensor<1x256x203xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x99x203xi32>
  return %y : tensor<1x99x203xi32>
}
