// Each place keeps its greatest score, with that score's label. One index repeats, and one is out of range. In the
// second scatter each result reads the other tensor, and only one of them is used.
// input: 3x2xf32 [1, 1, 5, 5, 0, 9]
// input: 3x2xi32 [-1, -2, -3, -4, -5, -6]
// input: 4x1xi32 [2, 0, 2, 3]
// input: 4x2xf32 [4, 4, 0, 2, 3, 10, 99, 99]
// input: 4x2xi32 [10, 11, 20, 21, 30, 31, 40, 41]
// expect: 3x2xf32 [1, 2, 5, 5, 4, 10]
// expect: 3x2xi32 [-1, 21, -3, -4, 10, 31]
// expect: 3x2xf32 [-1, 0, 5, 5, 13, 30]
!scores = tensor<3x2xf32>
!labels = tensor<3x2xi32>
#rows = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>
func.func @main(%scores: !scores, %labels: !labels, %rows: tensor<4x1xi32>, %new_scores: tensor<4x2xf32>, %new_labels: tensor<4x2xi32>) -> (!scores, !labels, !scores) {
  %best:2 = "stablehlo.scatter"(%scores, %labels, %rows, %new_scores, %new_labels) ({
  ^bb0(%a: tensor<f32>, %i: tensor<i32>, %b: tensor<f32>, %j: tensor<i32>):
    %wins = stablehlo.compare GT, %b, %a : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %score = stablehlo.select %wins, %b, %a : tensor<i1>, tensor<f32>
    %label = stablehlo.select %wins, %j, %i : tensor<i1>, tensor<i32>
    stablehlo.return %score, %label : tensor<f32>, tensor<i32>
  }) {scatter_dimension_numbers = #rows} : (!scores, !labels, tensor<4x1xi32>, tensor<4x2xf32>, tensor<4x2xi32>) -> (!scores, !labels)
  %crossed:2 = "stablehlo.scatter"(%scores, %labels, %rows, %new_scores, %new_labels) ({
  ^bb0(%a: tensor<f32>, %i: tensor<i32>, %b: tensor<f32>, %j: tensor<i32>):
    %from_label = stablehlo.convert %i : (tensor<i32>) -> tensor<f32>
    %from_score = stablehlo.convert %a : (tensor<f32>) -> tensor<i32>
    %score = stablehlo.add %from_label, %b : tensor<f32>
    %label = stablehlo.add %from_score, %j : tensor<i32>
    stablehlo.return %score, %label : tensor<f32>, tensor<i32>
  }) {scatter_dimension_numbers = #rows} : (!scores, !labels, tensor<4x1xi32>, tensor<4x2xf32>, tensor<4x2xi32>) -> (!scores, !labels)
  return %best#0, %best#1, %crossed#0 : !scores, !labels, !scores
}
