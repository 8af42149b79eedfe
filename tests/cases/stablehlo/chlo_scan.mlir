// A scan from the last column to the first, whose output is the carry before each step.
// input: 2x3xi32 [1, 2, 3, 4, 5, 6]
// input: 2xi32 [0, 10]
// expect: 2x3xi32 [5, 3, 0, 21, 16, 10]
// expect: 2xi32 [6, 25]
!column = tensor<2xi32>
func.func @main(%x: tensor<2x3xi32>, %first: !column) -> (tensor<2x3xi32>, !column) {
  %0:2 = chlo.scan(%x) inits (%first) dimension=1 attributes {is_reverse = true} {
  ^bb0(%column: !column, %carry: !column):
    %sum = stablehlo.add %column, %carry : !column
    stablehlo.return %carry, %sum : !column, !column
  } : (tensor<2x3xi32>, !column) -> (tensor<2x3xi32>, !column)
  return %0#0, %0#1 : tensor<2x3xi32>, !column
}
