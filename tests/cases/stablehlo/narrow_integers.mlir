// `ui4`, `i2` and `ui2` wrap and saturate at their own widths. In the signature each is a byte, of which the low bits count.
// input: 4xui8 [0, 7, 9, 255]
// input: 4xi8 [-2, -1, 0, 1]
// input: 4xf32 [-1, 2.9, 4, nan]
// expect: 4xui8 [0, 14, 2, 14]
// expect: 4xui8 [0, 3, 12, 15]
// expect: 4xi8 [-2, 1, 0, -1]
// expect: 4xi8 [1, 1, 0, 0]
// expect: 4xui8 [0, 2, 3, 0]
// expect: 2xui8 [112, 249]
// expect: 3xf32 [3.5, -4, 0]
func.func @main(%a: tensor<4xui4>, %b: tensor<4xi2>, %x: tensor<4xf32>)
    -> (tensor<4xui4>, tensor<4xui4>, tensor<4xi2>, tensor<4xi2>, tensor<4xui2>, tensor<2xui8>, tensor<3xf32>) {
  %twice = stablehlo.add %a, %a : tensor<4xui4>
  %one = stablehlo.constant dense<1> : tensor<4xui4>
  %halved = stablehlo.shift_right_arithmetic %a, %one : tensor<4xui4>
  %negated = stablehlo.negate %b : tensor<4xi2>
  %once = stablehlo.constant dense<1> : tensor<4xi2>
  %signs = stablehlo.shift_right_logical %b, %once : tensor<4xi2>
  %saturated = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xui2>
  %pairs = stablehlo.reshape %a : (tensor<4xui4>) -> tensor<2x2xui4>
  %packed = stablehlo.bitcast_convert %pairs : (tensor<2x2xui4>) -> tensor<2xui8>
  %codes = stablehlo.constant() {value = dense<[-1, 0, -8]> : tensor<3xi4>} : () -> tensor<3x!quant.uniform<u4:f32, 0.5:8>>
  %weights = stablehlo.uniform_dequantize %codes : (tensor<3x!quant.uniform<u4:f32, 0.5:8>>) -> tensor<3xf32>
  return %twice, %halved, %negated, %signs, %saturated, %packed, %weights
    : tensor<4xui4>, tensor<4xui4>, tensor<4xi2>, tensor<4xi2>, tensor<4xui2>, tensor<2xui8>, tensor<3xf32>
}
