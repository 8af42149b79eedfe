// Cumulative reductions, in both directions.
// tolerance: 1e-05
// input: 2x7xf32 [1.0, -3.0, 3.0, 2.0, -1.0, 4.0, 2.0, -1.0, 3.0, -2.0, -4.0, -1.0, -1.0, -3.0]
// expect: 2x7xf32 [1.0, -2.0, 1.0, 3.0, 2.0, 6.0, 8.0, -1.0, 2.0, 0.0, -4.0, -5.0, -6.0, -9.0]
// expect: 2x7xf32 [4.0, 4.0, 4.0, 4.0, 4.0, 4.0, 2.0, 3.0, 3.0, -1.0, -1.0, -1.0, -1.0, -3.0]
// expect: 2x7xf32 [1.0, -3.0, 3.0, 2.0, -1.0, 4.0, 2.0, -1.0, -9.0, -6.0, -8.0, 1.0, -4.0, -6.0]
// expect: 2x7xf32 [1.0, 1.01815, 3.129109, 3.4092536, 3.4213445, 4.4451036, 4.528265, -1.0, 3.0181499, 3.0247447, 3.025634, 3.0433288, 3.0607157, 3.0630457]
module @jit_scans attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x7xf32>) -> (tensor<2x7xf32> {jax.result_info = "result[0]"}, tensor<2x7xf32> {jax.result_info = "result[1]"}, tensor<2x7xf32> {jax.result_info = "result[2]"}, tensor<2x7xf32> {jax.result_info = "result[3]"}) {
    %0 = call @cumsum(%arg0) : (tensor<2x7xf32>) -> tensor<2x7xf32>
    %1 = call @cummax(%arg0) : (tensor<2x7xf32>) -> tensor<2x7xf32>
    %2 = call @cumprod(%arg0) : (tensor<2x7xf32>) -> tensor<2x7xf32>
    %3 = call @cumlogsumexp(%arg0) : (tensor<2x7xf32>) -> tensor<2x7xf32>
    return %0, %1, %2, %3 : tensor<2x7xf32>, tensor<2x7xf32>, tensor<2x7xf32>, tensor<2x7xf32>
  }
  func.func private @cumsum(%arg0: tensor<2x7xf32>) -> tensor<2x7xf32> {
    %0 = call @cumsum_0(%arg0) : (tensor<2x7xf32>) -> tensor<2x7xf32>
    return %0 : tensor<2x7xf32>
  }
  func.func private @cumsum_0(%arg0: tensor<2x7xf32>) -> tensor<2x7xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 0], [6, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 7>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %2 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<2x7xf32>, tensor<f32>) -> tensor<2x7xf32>
    return %1 : tensor<2x7xf32>
  }
  func.func private @cummax(%arg0: tensor<2x7xf32>) -> tensor<2x7xf32> {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 0], [0, 6]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 7>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %2 = stablehlo.maximum %arg1, %arg2 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<2x7xf32>, tensor<f32>) -> tensor<2x7xf32>
    return %1 : tensor<2x7xf32>
  }
  func.func private @cumprod(%arg0: tensor<2x7xf32>) -> tensor<2x7xf32> {
    %0 = call @cumprod_1(%arg0) : (tensor<2x7xf32>) -> tensor<2x7xf32>
    return %0 : tensor<2x7xf32>
  }
  func.func private @cumprod_1(%arg0: tensor<2x7xf32>) -> tensor<2x7xf32> {
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %0 = "stablehlo.reduce_window"(%arg0, %cst) <{base_dilations = array<i64: 1, 1>, padding = dense<[[1, 0], [0, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 2, 1>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %1 = stablehlo.multiply %arg1, %arg2 : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    }) : (tensor<2x7xf32>, tensor<f32>) -> tensor<2x7xf32>
    return %0 : tensor<2x7xf32>
  }
  func.func private @cumlogsumexp(%arg0: tensor<2x7xf32>) -> tensor<2x7xf32> {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = "stablehlo.reduce_window"(%arg0, %cst) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 0], [6, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 7>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %1 = stablehlo.maximum %arg1, %arg2 : tensor<f32>
      %2 = stablehlo.subtract %arg1, %arg2 : tensor<f32>
      %3 = stablehlo.compare NE, %2, %2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %4 = stablehlo.add %arg1, %arg2 : tensor<f32>
      %5 = stablehlo.abs %2 : tensor<f32>
      %6 = stablehlo.negate %5 : tensor<f32>
      %7 = stablehlo.exponential %6 : tensor<f32>
      %8 = stablehlo.log_plus_one %7 : tensor<f32>
      %9 = stablehlo.add %1, %8 : tensor<f32>
      %10 = stablehlo.select %3, %4, %9 : tensor<i1>, tensor<f32>
      stablehlo.return %10 : tensor<f32>
    }) : (tensor<2x7xf32>, tensor<f32>) -> tensor<2x7xf32>
    return %0 : tensor<2x7xf32>
  }
}
