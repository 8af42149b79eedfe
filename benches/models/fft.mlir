// A complex two-dimensional transform.
func.func @main(%x: tensor<4x128x128xf32>, %i: tensor<4x128x128xf32>) -> tensor<4x128x128xf32> {
  %y:2 = tosa.fft2d %x, %i {inverse = false} : (tensor<4x128x128xf32>, tensor<4x128x128xf32>) -> (tensor<4x128x128xf32>, tensor<4x128x128xf32>)
  return %y#0 : tensor<4x128x128xf32>
}
