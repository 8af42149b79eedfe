// Rows of an embedding table.
func.func @main(%x: tensor<1x512xi32>) -> tensor<1x512x384xf32> {
  %table = "tosa.const"() <{values = dense_resource<seeded> : tensor<1x1024x384xf32>}> : () -> tensor<1x1024x384xf32>
  %y = tosa.gather %table, %x : (tensor<1x1024x384xf32>, tensor<1x512xi32>) -> tensor<1x512x384xf32>
  return %y : tensor<1x512x384xf32>
}
