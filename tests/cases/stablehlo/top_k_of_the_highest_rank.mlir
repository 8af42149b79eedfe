// No axis can be added to this operand.
// input: 1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x2x5xf32 [4, 7, 4, 9, 4, 0, 1, 2, 3, 4]
// expect: 1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x2x2xf32 [9, 7, 4, 3]
// expect: 1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x2x2xi32 [3, 1, 4, 3]
!operand = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x2x5xf32>
!values = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x2x2xf32>
!indices = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x2x2xi32>
func.func @main(%x: !operand) -> (!values, !indices) {
  %values, %indices = chlo.top_k(%x, k = 2) : !operand -> (!values, !indices)
  return %values, %indices : !values, !indices
}
