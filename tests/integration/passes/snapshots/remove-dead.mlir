// Nothing reads the places that the sorted elements came from.
func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<2xi32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}
