// Rounding to whole numbers keeps all 53 bits.
// input: 8xf64 [1.5, -2.5, -0.7, 3000000000.5, 1099511627777.5, 4503599627370497, 0.49999999999999994, -inf]
// expect: 8xf64 [2, -2, -1, 3000000000, 1099511627778, 4503599627370497, 0, -inf]
// expect: 8xf64 [1, -3, -1, 3000000000, 1099511627777, 4503599627370497, 0, -inf]
// expect: 8xf64 [2, -2, 0, 3000000001, 1099511627778, 4503599627370497, 1, -inf]
// expect: 8xf64 [2, -3, -1, 3000000001, 1099511627778, 4503599627370497, 0, -inf]
func.func @main(%a: tensor<8xf64>) -> (tensor<8xf64>, tensor<8xf64>, tensor<8xf64>, tensor<8xf64>) {
  %0 = stablehlo.round_nearest_even %a : tensor<8xf64>
  %1 = stablehlo.floor %a : tensor<8xf64>
  %2 = stablehlo.ceil %a : tensor<8xf64>
  %3 = stablehlo.round_nearest_afz %a : tensor<8xf64>
  return %0, %1, %2, %3 : tensor<8xf64>, tensor<8xf64>, tensor<8xf64>, tensor<8xf64>
}
