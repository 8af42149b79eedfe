// refuse: result_accuracy
func.func @main(%x: tensor<4xf64>) -> tensor<4xf64> {
  %0 = stablehlo.tanh %x {result_accuracy = #stablehlo.result_accuracy<ulps = 1, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<4xf64>
  return %0 : tensor<4xf64>
}
