// The triangle that is not read holds NaN. The second matrix is not positive definite.
// input: 2x2x2xf32 [4, nan, 2, 10, 1, nan, 2, 1]
// input: 2x2xbf16 [2, 1, nan, 4]
// input: 1x2xbf16 [8, 8]
// expect: 2x2x2xf32 [2, 0, 1, 3, nan, nan, nan, nan]
// expect: 2x2x2xf32 [2, 1, 0, 3, nan, nan, nan, nan]
// expect: 1x2xbf16 [4, 1]
// expect: 1x2xbf16 [0, 8]
!pair = tensor<2x2x2xf32>
!row = tensor<1x2xbf16>
func.func @main(%a: !pair, %u: tensor<2x2xbf16>, %b: !row) -> (!pair, !pair, !row, !row) {
  %lower = stablehlo.cholesky %a, lower = true : !pair
  %turned = stablehlo.transpose %a, dims = [0, 2, 1] : (!pair) -> !pair
  %upper = stablehlo.cholesky %turned : !pair
  %x = "stablehlo.triangular_solve"(%u, %b) {left_side = false, lower = false, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<2x2xbf16>, !row) -> !row
  %y = "stablehlo.triangular_solve"(%u, %b) {left_side = false, lower = false, unit_diagonal = true, transpose_a = #stablehlo<transpose ADJOINT>} : (tensor<2x2xbf16>, !row) -> !row
  return %lower, %upper, %x, %y : !pair, !pair, !row, !row
}
