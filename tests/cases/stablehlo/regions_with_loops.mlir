// Regions that no formula can stand for: they loop, hold a tensor, or read a value that comes at run time.
// input: 2x5xi32 [12, 18, 30, 42, 60, 35, 14, 21, 28, 49]
// input: i32 [4]
// input: 4x1xi32 [3, -1, 3, 4]
// The greatest common divisor of each row, and of each padded pair of neighbors.
// expect: 2xi32 [6, 7]
// expect: 2x3xi32 [12, 6, 6, 35, 7, 7]
// Each row in the order of its remainders by 4, where ties keep their order.
// expect: 2x5xi32 [12, 60, 18, 30, 42, 28, 21, 49, 14, 35]
// The sum of each element times 1, 2 and 3.
// expect: 2x5xi32 [72, 108, 180, 252, 360, 210, 84, 126, 168, 294]
// Windows of two that start at 3, -1, 3 and 4, where an update gives `4 * old + new`.
// expect: 5xi32 [2, 0, 0, 3, 30]
!int = tensor<i32>
!rows = tensor<2x5xi32>
func.func @main(%x: !rows, %base: !int, %starts: tensor<4x1xi32>) -> (tensor<2xi32>, tensor<2x3xi32>, !rows, !rows, tensor<5xi32>) {
  %zero = stablehlo.constant dense<0> : !int
  %whole = stablehlo.reduce(%x init: %zero) across dimensions = [1] : (!rows, !int) -> tensor<2xi32>
  reducer(%a: !int, %b: !int) {
    %divisor = func.call @gcd(%a, %b) : (!int, !int) -> !int
    stablehlo.return %divisor : !int
  }
  %pairs = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: !int, %b: !int):
    %divisor = func.call @gcd(%a, %b) : (!int, !int) -> !int
    stablehlo.return %divisor : !int
  }) {window_dimensions = array<i64: 1, 2>, window_strides = array<i64: 1, 2>, padding = dense<[[0, 0], [1, 0]]> : tensor<2x2xi64>} : (!rows, !int) -> tensor<2x3xi32>
  %sorted = "stablehlo.sort"(%x) ({
  ^bb0(%a: !int, %b: !int):
    %left = stablehlo.remainder %a, %base : !int
    %right = stablehlo.remainder %b, %base : !int
    %before = stablehlo.compare LT, %left, %right : (!int, !int) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 1 : i64, is_stable = true} : (!rows) -> !rows
  %mapped = "stablehlo.map"(%x) ({
  ^bb0(%a: !int):
    %weights = stablehlo.constant dense<[1, 2, 3]> : tensor<3xi32>
    %spread = stablehlo.broadcast_in_dim %a, dims = [] : (!int) -> tensor<3xi32>
    %sum = stablehlo.dot %spread, %weights : (tensor<3xi32>, tensor<3xi32>) -> !int
    stablehlo.return %sum : !int
  }) {dimensions = array<i64: 0, 1>} : (!rows) -> !rows
  %blank = stablehlo.constant dense<0> : tensor<5xi32>
  %updates = stablehlo.constant dense<[[0, 1], [9, 2], [3, 2], [6, 9]]> : tensor<4x2xi32>
  %scattered = "stablehlo.scatter"(%blank, %starts, %updates) ({
  ^bb0(%old: !int, %new: !int):
    %shifted = stablehlo.multiply %old, %base : !int
    %sum = stablehlo.add %shifted, %new : !int
    stablehlo.return %sum : !int
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<5xi32>, tensor<4x1xi32>, tensor<4x2xi32>) -> tensor<5xi32>
  return %whole, %pairs, %sorted, %mapped, %scattered : tensor<2xi32>, tensor<2x3xi32>, !rows, !rows, tensor<5xi32>
}

func.func private @gcd(%a: !int, %b: !int) -> !int {
  %zero = stablehlo.constant dense<0> : !int
  %last:2 = stablehlo.while(%x = %a, %y = %b) : !int, !int
  cond {
    %more = stablehlo.compare NE, %y, %zero : (!int, !int) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %rest = stablehlo.remainder %x, %y : !int
    stablehlo.return %y, %rest : !int, !int
  }
  return %last#0 : !int
}
