// Ties round to even after the zero point is added, and ranges clamp. Then arithmetic, a comparison, padding, a sum in
// a wider type, a sort, and weights with a scale for each column.
// input: 6xf32 [0.25, 0.75, -1.25, 100, -inf, 3]
// input: 6xui8 [10, 12, 0, 255, 11, 34]
// expect: 6xi8 [2, 2, -2, 100, -100, 7]
// expect: 6xi8 [2, 3, -7, 100, -100, 19]
// expect: 6xi1 [0, 0, 0, 1, 1, 1]
// expect: 8xf32 [1, 0.5, 0.5, -1.5, 49.5, -50.5, 3, 1]
// expect: i32 [8]
// expect: 6xi8 [-100, -2, 2, 2, 7, 100]
// expect: 2xf32 [6, -0.25]
!q = !quant.uniform<i8<-100:100>:f32, 0.5:1>
!u = tensor<6x!quant.uniform<u8:f32, 0.25:10>>
!sum = tensor<!quant.uniform<i32:f32, 0.25:2>>
!weights = tensor<2x2x!quant.uniform<i8:f32:1, {2.0, 0.125}>>
func.func @main(%x: tensor<6xf32>, %u: !u) -> (tensor<6x!q>, tensor<6x!q>, tensor<6xi1>, tensor<8xf32>, !sum, tensor<6x!q>, tensor<2xf32>) {
  %0 = stablehlo.uniform_quantize %x : (tensor<6xf32>) -> tensor<6x!q>
  %1 = stablehlo.add %0, %u : (tensor<6x!q>, !u) -> tensor<6x!q>
  %2 = stablehlo.compare LT, %0, %u : (tensor<6x!q>, !u) -> tensor<6xi1>

  %one = stablehlo.constant() {value = dense<3> : tensor<i8>} : () -> tensor<!q>
  %padded = stablehlo.pad %0, %one, low = [1], high = [1], interior = [0] : (tensor<6x!q>, tensor<!q>) -> tensor<8x!q>
  %3 = stablehlo.uniform_dequantize %padded : (tensor<8x!q>) -> tensor<8xf32>

  %zero = stablehlo.constant() {value = dense<1> : tensor<i8>} : () -> tensor<!q>
  %4 = stablehlo.reduce(%0 init: %zero) across dimensions = [0] : (tensor<6x!q>, tensor<!q>) -> !sum
  reducer(%a: !sum, %b: !sum) {
    %total = stablehlo.add %a, %b : !sum
    stablehlo.return %total : !sum
  }
  %5 = "stablehlo.sort"(%0) ({
  ^bb0(%a: tensor<!q>, %b: tensor<!q>):
    %before = stablehlo.compare LT, %a, %b : (tensor<!q>, tensor<!q>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) : (tensor<6x!q>) -> tensor<6x!q>

  %row = stablehlo.slice %x [0:2] : (tensor<6xf32>) -> tensor<2xf32>
  %w = stablehlo.constant() {value = dense<[[3, 4], [3, -4]]> : tensor<2x2xi8>} : () -> !weights
  %6 = stablehlo.dot %row, %w : (tensor<2xf32>, !weights) -> tensor<2xf32>
  return %0, %1, %2, %3, %4, %5, %6 : tensor<6x!q>, tensor<6x!q>, tensor<6xi1>, tensor<8xf32>, !sum, tensor<6x!q>, tensor<2xf32>
}
