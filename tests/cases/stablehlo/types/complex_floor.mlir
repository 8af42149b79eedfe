// refuse: does not take complex numbers
func.func @main(%a: tensor<complex<f32>>) -> tensor<complex<f32>> {
  %0 = stablehlo.floor %a : tensor<complex<f32>>
  return %0 : tensor<complex<f32>>
}
