// Operations that are on their way out of StableHLO.
// input: 2x3x4xf32 [-1, -3, -4, -2, 0, 1, 3, 2, -4, 2, 1, 3, 0, 1, -2, 0, 4, 3, 3, 3, 3, -4, 0, -3]
// input: 4x2x2xf32 [3, 2, -4, -3, 2, 4, 4, -1, 3, 2, 1, 3, 2, -4, 1, 0]
// input: 2x3xi32 [3, 0, 0, 1, 2, 3]
// expect: 2x2x3xf32 [-25, 15, 1, 2, 2, -31, -14, 2, -10, -7, -6, -5]
// expect: 2xf32 [9, -7]
// expect: 4x2xf32 [-5, 7, 0, 0, 0, 1, 3, 0]
// expect: 2x3x3xf32 [-2, -1, -1, 2, 0, 0, 3, -4, -4, 1, -2, 0, 3, 3, 3, -4, 0, -3]
// expect: 2x3x2x2xf32 [2, -4, 1, 0, 3, 2, -4, -3, 3, 2, -4, -3, 2, 4, 4, -1, 3, 2, 1, 3, 2, -4, 1, 0]
// expect: 2x2x4xf32 [-1, -3, -4, -2, 0, 1, 3, 2, 0, 1, -2, 0, 4, 3, 3, 3]
!a = tensor<2x3x4xf32>
!b = tensor<4x2x2xf32>
func.func @main(%a: !a, %b: !b, %indices: tensor<2x3xi32>) -> (tensor<2x2x3xf32>, tensor<2xf32>, tensor<4x2xf32>, tensor<2x3x3xf32>, tensor<2x3x2x2xf32>, tensor<2x?x4xf32>) {
  %0 = stablehlo.einsum %a, %b, config = "bik,kbj->jbi" : (!a, !b) -> tensor<2x2x3xf32>
  %1 = stablehlo.einsum %a, %b, config = "abc,cde->d" : (!a, !b) -> tensor<2xf32>
  %same = "stablehlo.cross-replica-sum"(%a) {replica_groups = dense<0> : tensor<1x1xi64>} : (!a) -> !a
  %2 = stablehlo.unary_einsum %same, config = "abc->ca" : (!a) -> tensor<4x2xf32>
  %3 = "stablehlo.torch_index_select"(%a, %indices) {dim = -1 : i64, batch_dims = 1 : i64} : (!a, tensor<2x3xi32>) -> tensor<2x3x3xf32>
  %4 = "stablehlo.torch_index_select"(%b, %indices) {dim = 0 : i64, batch_dims = 0 : i64} : (!b, tensor<2x3xi32>) -> tensor<2x3x2x2xf32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %5 = stablehlo.set_dimension_size %a, %two, dim = 1 : (!a, tensor<i32>) -> tensor<2x?x4xf32>
  return %0, %1, %2, %3, %4, %5 : tensor<2x2x3xf32>, tensor<2xf32>, tensor<4x2xf32>, tensor<2x3x3xf32>, tensor<2x3x2x2xf32>, tensor<2x?x4xf32>
}
