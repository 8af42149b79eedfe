// On both sides of each change of method. The finite answers are from mpmath.
// tolerance: 1e-15
// input: 10xf64 [1.0, 2.0, 0.25, 1.45, 9.75, 10.0, 1e+300, -3.5, 0.0, -inf]
// input: 9xf64 [1.0, 2.0, 0.25, 1.45, 9.75, 10.0, 1e+300, -3.5, -2.0]
// input: 7xf64 [0.0, -0.5, 8.0, 18.9, 19.1, -10000.0, inf]
// expect: 10xf64 [0.0, 0.0, 1.2880225246980774, -0.12142059074030692, 12.242204940050762, 12.801827480081469, 6.897755278982137e+302, -1.309006684993042, inf, inf]
// expect: 9xf64 [-0.5772156649015329, 0.42278433509846713, -4.2274535333762655, -0.011316422586445888, 2.225109535044576, 2.251752589066721, 690.7755278982137, 1.388870926359529, nan]
// expect: 7xf64 [0.0, -0.1564208031848717, 0.13414249329269817, 0.08991308520642523, 0.08946073440432341, -0.003989273195983662, 0.0]
func.func @main(%a0: tensor<10xf64>, %a1: tensor<9xf64>, %a2: tensor<7xf64>)
    -> (tensor<10xf64>, tensor<9xf64>, tensor<7xf64>) {
  %0 = chlo.lgamma %a0 : tensor<10xf64> -> tensor<10xf64>
  %1 = chlo.digamma %a1 : tensor<9xf64> -> tensor<9xf64>
  %2 = chlo.bessel_i1e %a2 : tensor<7xf64> -> tensor<7xf64>
  return %0, %1, %2 : tensor<10xf64>, tensor<9xf64>, tensor<7xf64>
}
