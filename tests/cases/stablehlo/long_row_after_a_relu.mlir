// A sum in blocks that may skip its zeros. A NaN is no zero. The weights are whole numbers that need 32 bits.
// input: 5xf32 [1, -2, 0, 2, -1]
// expect: 8xf32 [-922630, 608062, 1022603, -431760, -1133370, 293494, 1149304, -123360]
// input: 5xf32 [-1, -1, -1, -1, -1]
// expect: 8xf32 [0, 0, 0, 0, 0, 0, 0, 0]
// input: 5xf32 [1, 1, 1, 1, 1]
// expect: 8xf32 [-1520412, 996132, 1695686, -719600, -1862993, 471852, 1950116, -205600]
// input: 5xf32 [1, -1, nan, 0, 0]
// expect: 8xf32 [nan, nan, nan, nan, nan, nan, nan, nan]
func.func @main(%x: tensor<5xf32>) -> tensor<8xf32> {
  %repeated = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<5xf32>) -> tensor<1000x5xf32>
  %row = stablehlo.reshape %repeated : (tensor<1000x5xf32>) -> tensor<5000xf32>
  %zeros = stablehlo.constant dense<0.0> : tensor<5000xf32>
  %h = stablehlo.maximum %row, %zeros : tensor<5000xf32>
  %step = stablehlo.iota dim = 0 : tensor<5000x64xf32>
  %column = stablehlo.iota dim = 1 : tensor<5000x64xf32>
  %three = stablehlo.constant dense<3.0> : tensor<5000x64xf32>
  %prime = stablehlo.constant dense<101.0> : tensor<5000x64xf32>
  %shift = stablehlo.multiply %column, %three : tensor<5000x64xf32>
  %sum = stablehlo.add %step, %shift : tensor<5000x64xf32>
  %rest = stablehlo.remainder %sum, %prime : tensor<5000x64xf32>
  %middle = stablehlo.constant dense<50.0> : tensor<5000x64xf32>
  %centered = stablehlo.subtract %rest, %middle : tensor<5000x64xf32>
  %factor = stablehlo.constant dense<257.0> : tensor<5000x64xf32>
  %w = stablehlo.multiply %centered, %factor : tensor<5000x64xf32>
  %y = stablehlo.dot_general %h, %w, contracting_dims = [0] x [0] : (tensor<5000xf32>, tensor<5000x64xf32>) -> tensor<64xf32>
  %square = stablehlo.reshape %y : (tensor<64xf32>) -> tensor<8x8xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = stablehlo.reduce(%square init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<8x8xf32>, tensor<f32>) -> tensor<8xf32>
  return %sums : tensor<8xf32>
}
