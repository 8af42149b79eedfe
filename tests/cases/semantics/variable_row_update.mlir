// Each call replaces one row of a variable, and returns that row as it was and the sums of the columns as they are.
// input: 1x1xi32 [2]
// input: 1x1x2xi32 [10, 20]
// expect: 1x1x2xi32 [5, 6]
// expect: 1x1x2xi32 [14, 26]
// input: 1x1xi32 [0]
// input: 1x1x2xi32 [100, 200]
// expect: 1x1x2xi32 [1, 2]
// expect: 1x1x2xi32 [113, 224]
// input: 1x1xi32 [2]
// input: 1x1x2xi32 [0, 0]
// expect: 1x1x2xi32 [10, 20]
// expect: 1x1x2xi32 [103, 204]
tosa.variable @rows = dense<[[[1, 2], [3, 4], [5, 6]]]> : tensor<1x3x2xi32>

func.func @main(%at: tensor<1x1xi32>, %row: tensor<1x1x2xi32>) -> (tensor<1x1x2xi32>, tensor<1x1x2xi32>) {
  %old = tosa.variable_read @rows : tensor<1x3x2xi32>
  %new = tosa.scatter %old, %at, %row : (tensor<1x3x2xi32>, tensor<1x1xi32>, tensor<1x1x2xi32>) -> tensor<1x3x2xi32>
  tosa.variable_write @rows, %new : tensor<1x3x2xi32>
  %replaced = tosa.gather %old, %at : (tensor<1x3x2xi32>, tensor<1x1xi32>) -> tensor<1x1x2xi32>
  %now = tosa.variable_read @rows : tensor<1x3x2xi32>
  %sums = tosa.reduce_sum %now {axis = 1 : i32} : (tensor<1x3x2xi32>) -> tensor<1x1x2xi32>
  return %replaced, %sums : tensor<1x1x2xi32>, tensor<1x1x2xi32>
}
