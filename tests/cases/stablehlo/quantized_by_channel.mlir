// Adding the stored values would be wrong, with one scale for each channel as with one for all.
// input: 2xi8 [3, -1]
// expect: 2xi8 [5, -5]
!q = tensor<2x!quant.uniform<i8:f32:0, {0.5:1, 0.25:3}>>
func.func @main(%x: !q) -> !q {
  %y = stablehlo.add %x, %x : !q
  return %y : !q
}
