// The absolute value of a NaN is a NaN, and so is not at least 0. A logarithm and a power both ask that.
// input: 4xf32 [nan, -1, 0, -inf]
// input: 4xf32 [1, 1, 1, 1]
// expect: 4xi1 [0, 1, 1, 1]
// expect: 4xf32 [nan, 0, -inf, inf]
// expect: 4xf32 [nan, -1, 0, -inf]
func.func @main(%x: tensor<4xf32>, %y: tensor<4xf32>) -> (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<4xf32>
  %magnitude = stablehlo.abs %x : tensor<4xf32>
  %is_number = stablehlo.compare GE, %magnitude, %zero : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  // Of another operand, so that neither absolute value passes through memory.
  %product = stablehlo.multiply %x, %y : tensor<4xf32>
  %positive = stablehlo.abs %product : tensor<4xf32>
  %logarithm = stablehlo.log %positive : tensor<4xf32>
  %power = stablehlo.power %x, %y : tensor<4xf32>
  return %is_number, %logarithm, %power : tensor<4xi1>, tensor<4xf32>, tensor<4xf32>
}
