// refuse: has no member 1
func.func @main(%a: tuple<tensor<f32>>) -> tensor<f32> {
  %0 = stablehlo.get_tuple_element %a[1] : (tuple<tensor<f32>>) -> tensor<f32>
  return %0 : tensor<f32>
}
