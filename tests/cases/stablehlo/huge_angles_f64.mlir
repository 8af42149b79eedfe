// Whole turns come off an angle of any size exactly. The answers are from mpmath.
// tolerance: 3e-16
// input: 5xf64 [1e+22, 5.319372648326541e+255, -1.7e+308, 3.0, 1e+100]
// input: 5xf64 [1e+22, 5.319372648326541e+255, -1.7e+308, 3.0, 1e+100]
// input: 5xf64 [1e+22, 1e+200, -1.7e+308, 3.0, 1e+100]
// expect: 5xf64 [-0.8522008497671888, 1.0, 0.5952560848632077, 0.1411200080598672, -0.3806377310050287]
// expect: 5xf64 [0.523214785395139, -4.687165924254628e-19, 0.803536056087918, -0.9899924966004454, 0.9247242387519338]
// expect: 5xf64 [-1.6287782256068988, -0.8417321552123704, 0.7407957369844252, -0.1425465430742778, -0.4116229628832498]
func.func @main(%a0: tensor<5xf64>, %a1: tensor<5xf64>, %a2: tensor<5xf64>)
    -> (tensor<5xf64>, tensor<5xf64>, tensor<5xf64>) {
  %0 = stablehlo.sine %a0 : tensor<5xf64>
  %1 = stablehlo.cosine %a1 : tensor<5xf64>
  %2 = stablehlo.tan %a2 : tensor<5xf64>
  return %0, %1, %2 : tensor<5xf64>, tensor<5xf64>, tensor<5xf64>
}
