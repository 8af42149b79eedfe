// Groups of rows, and groups of the depth. One group is empty, and the last row is in none.
// input: 5x2xf32 [3, -2, 2, -1, -4, 1, 0, 2, -1, -4]
// input: 3x2x2xf32 [0, 3, -1, -3, -3, 1, 0, 3, -4, 2, -2, -2]
// input: 5x3xf32 [4, 2, -2, -4, 4, 1, -4, -1, -1, -4, 4, -3, -1, 3, 2]
// input: 3xi32 [1, 0, 3]
// expect: 5x2xf32 [2, 15, -6, 6, 14, -10, -4, -4, 0, 0]
// expect: 3x2x3xf32 [12, 6, -6, -8, -4, 4, 0, 0, 0, 0, 0, 0, 8, 12, 6, -8, 3, -8]
func.func @main(%x: tensor<5x2xf32>, %experts: tensor<3x2x2xf32>, %y: tensor<5x3xf32>, %sizes: tensor<3xi32>) -> (tensor<5x2xf32>, tensor<3x2x3xf32>) {
  %0 = "chlo.ragged_dot"(%x, %experts, %sizes) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>} : (tensor<5x2xf32>, tensor<3x2x2xf32>, tensor<3xi32>) -> tensor<5x2xf32>
  %1 = "chlo.ragged_dot"(%x, %y, %sizes) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [0]>} : (tensor<5x2xf32>, tensor<5x3xf32>, tensor<3xi32>) -> tensor<3x2x3xf32>
  return %0, %1 : tensor<5x2xf32>, tensor<3x2x3xf32>
}
