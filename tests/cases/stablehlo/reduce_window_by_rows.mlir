// Windows so large that their rows are reduced first: a box filter, and a minimum with a stride and a dilation.
// input: 6x7xf32 [2, -7, -10, -14, -18, -18, -21, 8, 0, -4, -6, -9, -12, -17, 12, 8, 7, 4, -5, -9, -10, 20, 20, 13, 8, 5, 2, -2, 26, 26, 22, 19, 14, 6, 3, 36, 32, 28, 26, 18, 18, 8]
// expect: 6x7xf32 [34, -3, -53, -53, -53, -95, -116, 141, 110, 63, 63, 63, -5, -52, 281, 268, 229, 229, 229, 125, 46, 281, 268, 229, 229, 229, 125, 46, 328, 333, 315, 315, 315, 213, 127, 339, 356, 355, 355, 355, 261, 175]
// expect: 7x6xf32 [2, -10, -18, -21, -21, -21, 2, -10, -18, -21, -21, -21, 2, -10, -18, -21, -21, -21, 8, -4, -9, -17, -17, -17, 12, 7, -5, -10, -10, -10, 20, 13, 5, -2, -2, -2, 26, 22, 14, 3, 3, 3]
func.func @main(%a: tensor<6x7xf32>) -> (tensor<6x7xf32>, tensor<7x6xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %high = stablehlo.constant dense<0x7F800000> : tensor<f32>
  %0 = "stablehlo.reduce_window"(%a, %zero) <{padding = dense<[[3, 3], [4, 4]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 7, 9>, window_strides = array<i64: 1, 1>}> ({
  ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    %s = stablehlo.add %x, %y : tensor<f32>
    stablehlo.return %s : tensor<f32>
  }) : (tensor<6x7xf32>, tensor<f32>) -> tensor<6x7xf32>
  %1 = "stablehlo.reduce_window"(%a, %high) <{padding = dense<[[2, 7], [12, 5]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 2>, window_dimensions = array<i64: 9, 7>, window_strides = array<i64: 1, 2>}> ({
  ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    %s = stablehlo.minimum %x, %y : tensor<f32>
    stablehlo.return %s : tensor<f32>
  }) : (tensor<6x7xf32>, tensor<f32>) -> tensor<7x6xf32>
  return %0, %1 : tensor<6x7xf32>, tensor<7x6xf32>
}
