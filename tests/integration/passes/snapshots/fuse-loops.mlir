func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %limit = stablehlo.constant dense<100.0> : tensor<f32>
  %y = stablehlo.while(%own = %x) : tensor<f32>
  cond {
    %goes_on = stablehlo.compare LT, %own, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %goes_on : tensor<i1>
  } do {
    %twice = stablehlo.add %own, %own : tensor<f32>
    stablehlo.return %twice : tensor<f32>
  }
  return %y : tensor<f32>
}
