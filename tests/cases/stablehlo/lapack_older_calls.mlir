// Options and sizes as operands, a factor, a workspace, and layouts other than those that leave a matrix as it is.
// input: 2x2xf32 [4, 7, 2, 10]
// Cholesky's factor leaves the other triangle alone.
// expect: 2x2xf32 [2, 7, 1, 3]
// expect: i32 [0]
// With no layouts, the routine sees the transpose, whose second minor is negative.
// expect: i32 [2]
// Only the result lies row by row, so the factors of LU come out transposed.
// expect: 2x2xf32 [4, 0.5, 7, 6.5]
// expect: 2xi32 [1, 2]
// The lower triangle with ones on its diagonal, against twice the matrix.
// expect: 2x2xf32 [8, 14, -12, -8]
// The eigenvalues of the lower triangle are 7 - √13 and 7 + √13.
// expect: 2xf32 [3.3944487, 10.605551]
// tolerance: 1e-6
!int = tensor<i32>
!matrix = tensor<2x2xf32>
#none = dense<> : tensor<0xindex>
#line = dense<0> : tensor<1xindex>
#columns = dense<[0, 1]> : tensor<2xindex>
#rows = dense<[1, 0]> : tensor<2xindex>
func.func @main(%a: !matrix) -> (!matrix, !int, !int, !matrix, tensor<2xi32>, !matrix, tensor<2xf32>) {
  %0 = stablehlo.constant dense<0> : !int
  %1 = stablehlo.constant dense<1> : !int
  %2 = stablehlo.constant dense<2> : !int
  %twice = stablehlo.constant dense<2.0> : tensor<f32>
  %factor:2 = stablehlo.custom_call @lapack_spotrf(%1, %1, %2, %a) {operand_layouts = [#none, #none, #none, #columns], result_layouts = [#columns, #none]} : (!int, !int, !int, !matrix) -> (!matrix, !int)
  %failed:2 = stablehlo.custom_call @lapack_spotrf(%1, %1, %2, %a) : (!int, !int, !int, !matrix) -> (!matrix, !int)
  %lu:3 = stablehlo.custom_call @lapack_sgetrf(%1, %2, %2, %a) {operand_layouts = [#none, #none, #none, #columns], result_layouts = [#rows, #line, #none]} : (!int, !int, !int, !matrix) -> (!matrix, tensor<2xi32>, !int)
  %solved = stablehlo.custom_call @blas_strsm(%1, %1, %0, %1, %2, %2, %1, %twice, %a, %a) {operand_layouts = [#none, #none, #none, #none, #none, #none, #none, #none, #columns, #columns], result_layouts = [#columns]} : (!int, !int, !int, !int, !int, !int, !int, tensor<f32>, !matrix, !matrix) -> !matrix
  %eigen:5 = stablehlo.custom_call @lapack_ssyevd(%1, %1, %2, %a) {operand_layouts = [#none, #none, #none, #columns], result_layouts = [#columns, #line, #none, #line, #line]} : (!int, !int, !int, !matrix) -> (!matrix, tensor<2xf32>, !int, tensor<21xf32>, tensor<13xi32>)
  return %factor#0, %factor#1, %failed#1, %lu#0, %lu#1, %solved, %eigen#1 : !matrix, !int, !int, !matrix, tensor<2xi32>, !matrix, tensor<2xf32>
}
