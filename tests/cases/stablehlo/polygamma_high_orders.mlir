// The factorial of 200 overflows an f64, though this result fits an f32. The finite answers are from mpmath.
// tolerance: 1e-7
// input: 8xf32 [0.0, 1.0, 4.0, 5.0, 200.0, 1.5, -1.0, 1.0]
// input: 8xf32 [2.5, -30.25, 0.125, 1.5, 70.0, 1.0, 1.0, -3.0]
// expect: 8xf32 [0.70315665, 19.706692, -786446.0, 11.113548, -11431.341, nan, nan, inf]
func.func @main(%a0: tensor<8xf32>, %b0: tensor<8xf32>)
    -> (tensor<8xf32>) {
  %0 = chlo.polygamma %a0, %b0 : tensor<8xf32>, tensor<8xf32> -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
