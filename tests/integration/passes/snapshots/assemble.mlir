// Equal tasks become one run, with one kernel.
func.func @main(%x: tensor<65536xf32>) -> tensor<65536xf32> {
  %y = tosa.abs %x : (tensor<65536xf32>) -> tensor<65536xf32>
  return %y : tensor<65536xf32>
}
