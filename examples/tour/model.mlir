func.func @main(%x: tensor<1x96x96x4xf32>) -> tensor<1x96x96x8xf32> {
  %w = "tosa.const"() {values = dense<[[[[-3.0, 2.0, 0.0, -2.0]]], [[[0.0, -2.0, 3.0, 1.0]]], [[[3.0, 1.0, -1.0, -3.0]]], [[[-1.0, -3.0, 2.0, 0.0]]], [[[2.0, 0.0, -2.0, 3.0]]], [[[-2.0, 3.0, 1.0, -1.0]]], [[[1.0, -1.0, -3.0, 2.0]]], [[[-3.0, 2.0, 0.0, -2.0]]]]> : tensor<8x1x1x4xf32>} : () -> tensor<8x1x1x4xf32>
  %bias = "tosa.const"() {values = dense<0.5> : tensor<8xf32>} : () -> tensor<8xf32>
  %zero_f32 = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %sums = tosa.conv2d %x, %w, %bias, %zero_f32, %zero_f32 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x96x96x4xf32>, tensor<8x1x1x4xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x96x96x8xf32>
  %active = tosa.clamp %sums {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x96x96x8xf32>) -> tensor<1x96x96x8xf32>
  %y = tosa.max_pool2d %active {kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x96x96x8xf32>) -> tensor<1x96x96x8xf32>
  return %y : tensor<1x96x96x8xf32>
}
