// refuse: 2 scales do not suit dimension 0
func.func @main(%a: tensor<3x2xf32>) -> tensor<3x2x!quant.uniform<i8:f32:0, {0.5, 2.0}>> {
  %0 = stablehlo.uniform_quantize %a : (tensor<3x2xf32>) -> tensor<3x2x!quant.uniform<i8:f32:0, {0.5, 2.0}>>
  return %0 : tensor<3x2x!quant.uniform<i8:f32:0, {0.5, 2.0}>>
}
