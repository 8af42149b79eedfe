// Whole turns come off an angle of any size exactly. The answers are from mpmath.
// tolerance: 1e-7
// input: 5xf32 [1e+20, -3e+38, 0.5, 7.729179e+28, 7000000000000.0]
// input: 5xf32 [1e+20, -3e+38, 0.5, 7.729179e+28, 7000000000000.0]
// input: 5xf32 [1e+20, -3e+38, 0.5, 7.729179e+28, 7000000000000.0]
// expect: 5xf32 [0.6565767, -0.8749049, 0.47942555, 1.0, -0.8383146]
// expect: 5xf32 [0.7542593, -0.48429477, 0.87758255, -1.6147698e-09, 0.5451868]
// expect: 5xf32 [0.870492, 1.8065544, 0.5463025, -619283300.0, -1.5376649]
func.func @main(%a0: tensor<5xf32>, %a1: tensor<5xf32>, %a2: tensor<5xf32>)
    -> (tensor<5xf32>, tensor<5xf32>, tensor<5xf32>) {
  %0 = stablehlo.sine %a0 : tensor<5xf32>
  %1 = stablehlo.cosine %a1 : tensor<5xf32>
  %2 = stablehlo.tan %a2 : tensor<5xf32>
  return %0, %1, %2 : tensor<5xf32>, tensor<5xf32>, tensor<5xf32>
}
