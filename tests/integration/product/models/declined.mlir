// Each operator here gives `--explain` something to say.
tosa.variable @cache : tensor<1x16x4xf32>

func.func @main(%x: tensor<1x8x8x4xf32>, %zero: tensor<1xf32>) -> (tensor<1x8x8x4xf32>, tensor<1x1x8x4xf32>) {
  %w = "tosa.const"() {values = dense<[[[[1.0, 2.0, 3.0, 4.0]], [[5.0, 6.0, 7.0, 8.0]], [[9.0, 1.0, 2.0, 3.0]]], [[[4.0, 5.0, 6.0, 7.0]], [[8.0, 9.0, 1.0, 2.0]], [[3.0, 4.0, 5.0, 6.0]]], [[[7.0, 8.0, 9.0, 1.0]], [[2.0, 3.0, 4.0, 5.0]], [[6.0, 7.0, 8.0, 9.0]]], [[[1.0, 3.0, 5.0, 7.0]], [[9.0, 2.0, 4.0, 6.0]], [[8.0, 1.0, 3.0, 5.0]]]]> : tensor<4x3x1x4xf32>} : () -> tensor<4x3x1x4xf32>
  %y = tosa.conv2d %x, %w, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x8x8x4xf32>, tensor<4x3x1x4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x4xf32>
  %a = tosa.exp %y : (tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
  %b = tosa.reduce_sum %y {axis = 1 : i32} : (tensor<1x8x8x4xf32>) -> tensor<1x1x8x4xf32>
  return %a, %b : tensor<1x8x8x4xf32>, tensor<1x1x8x4xf32>
}

func.func @change(%at: tensor<1x1xi32>, %row: tensor<1x1x4xf32>) -> tensor<1x16x4xf32> {
  %old = tosa.variable_read @cache : tensor<1x16x4xf32>
  %new = tosa.scatter %old, %at, %row : (tensor<1x16x4xf32>, tensor<1x1xi32>, tensor<1x1x4xf32>) -> tensor<1x16x4xf32>
  %change = tosa.sub %new, %old : (tensor<1x16x4xf32>, tensor<1x16x4xf32>) -> tensor<1x16x4xf32>
  return %change : tensor<1x16x4xf32>
}
