// Quantizes floats that may be anything, NaN included.
func.func @main(%x: tensor<8xf32>) -> tensor<8xi32> {
  %scale = stablehlo.constant dense<0.03> : tensor<8xf32>
  %low = stablehlo.constant dense<0.0> : tensor<8xf32>
  %high = stablehlo.constant dense<255.0> : tensor<8xf32>
  %steps = stablehlo.divide %x, %scale : tensor<8xf32>
  %clamped = stablehlo.clamp %low, %steps, %high : tensor<8xf32>
  %whole = stablehlo.round_nearest_even %clamped : tensor<8xf32>
  %y = stablehlo.convert %whole : (tensor<8xf32>) -> tensor<8xi32>
  return %y : tensor<8xi32>
}
