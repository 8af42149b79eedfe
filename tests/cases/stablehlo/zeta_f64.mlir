// Near its pole, far left of 0, and where it is infinite or undefined. The finite answers are from mpmath.
// tolerance: 1e-15
// input: 13xf64 [1.001, 2.0, 40.0, 3.0, 4.0, 2.5, 1.0, 0.5, 2.0, 3.0, 2.5, inf, 2001.0]
// input: 13xf64 [1.0, 0.001, 1.25, -2.25, -100.5, 0.01, 1.0, 1.0, 0.0, -2.0, -0.5, 1.0, -2.4]
// expect: 13xf64 [1000.5772884760116, 1000001.6425331958, 0.00013292279958667058, -61.94847488703008, 32.469696687819955, 100001.31377370734, inf, nan, inf, nan, nan, 1.0, -inf]
func.func @main(%a0: tensor<13xf64>, %b0: tensor<13xf64>)
    -> (tensor<13xf64>) {
  %0 = chlo.zeta %a0, %b0 : tensor<13xf64>, tensor<13xf64> -> tensor<13xf64>
  return %0 : tensor<13xf64>
}
