// Pools with channels first, with padding, with both dilations, and of integers.
// input: 1x2x5x4xf32 [4.0, 4.0, 4.0, -4.0, -1.0, 2.0, -3.0, 2.0, 0.0, -1.0, 2.0, -4.0, -4.0, -3.0, 0.0, -4.0, -3.0, 1.0, 0.0, 4.0, -1.0, -4.0, 2.0, 2.0, -2.0, -4.0, 4.0, 1.0, 4.0, -3.0, 0.0, -3.0, -1.0, -4.0, 1.0, 0.0, -2.0, 3.0, -2.0, -4.0]
// expect: 1x2x2x3xf32 [4.0, 4.0, -4.0, 0.0, 2.0, -4.0, -1.0, 2.0, 2.0, 4.0, 1.0, 0.0]
// expect: 1x2x3x2xf32 [0.0, 0.0, 4.0, 4.0, -7.0, -7.0, -2.0, -2.0, -3.0, -3.0, -4.0, -4.0]
// expect: 1x1x2x1xi32 [-3, -4]
module @jit_windows attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<1x2x5x4xf32>) -> (tensor<1x2x2x3xf32> {jax.result_info = "result[0]"}, tensor<1x2x3x2xf32> {jax.result_info = "result[1]"}, tensor<1x1x2x1xi32> {jax.result_info = "result[2]"}) {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<[[0, 0], [0, 0], [1, 0], [1, 2]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 1, 2, 3>, window_strides = array<i64: 1, 1, 3, 2>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %6 = stablehlo.maximum %arg1, %arg2 : tensor<f32>
      stablehlo.return %6 : tensor<f32>
    }) : (tensor<1x2x5x4xf32>, tensor<f32>) -> tensor<1x2x2x3xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<f32>
    %3 = "stablehlo.reduce_window"(%arg0, %2) <{base_dilations = array<i64: 1, 1, 2, 1>, padding = dense<[[0, 0], [0, 0], [1, 0], [1, 2]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 2>, window_dimensions = array<i64: 1, 1, 2, 3>, window_strides = array<i64: 1, 1, 3, 2>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %6 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %6 : tensor<f32>
    }) : (tensor<1x2x5x4xf32>, tensor<f32>) -> tensor<1x2x3x2xf32>
    %4 = stablehlo.convert %arg0 : (tensor<1x2x5x4xf32>) -> tensor<1x2x5x4xi32>
    %c = stablehlo.constant dense<99> : tensor<i32>
    %5 = "stablehlo.reduce_window"(%4, %c) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<0> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 1, 2, 3>, window_strides = array<i64: 1, 2, 2, 2>}> ({
    ^bb0(%arg1: tensor<i32>, %arg2: tensor<i32>):
      %6 = stablehlo.minimum %arg1, %arg2 : tensor<i32>
      stablehlo.return %6 : tensor<i32>
    }) : (tensor<1x2x5x4xi32>, tensor<i32>) -> tensor<1x1x2x1xi32>
    return %1, %3, %5 : tensor<1x2x2x3xf32>, tensor<1x2x3x2xf32>, tensor<1x1x2x1xi32>
  }
}
