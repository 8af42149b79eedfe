// Nothing reads the exponential.
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %unused = tosa.exp %x : (tensor<2xf32>) -> tensor<2xf32>
  %y = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
