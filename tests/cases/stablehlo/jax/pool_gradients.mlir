// Windows that tie, overlap, leave gaps or lie in the padding, along inner and outer axes, and a least element.
// input: 2x5x4x3xf32 [-3.0, 2.0, -3.0, -3.0, 1.0, 0.0, 2.0, 3.0, 1.0, -4.0, 1.0, 2.0, 0.0, -2.0, 0.0, 0.0, 2.0, 1.0, -4.0, -4.0, 1.0, -4.0, 3.0, 0.0, -4.0, 0.0, -1.0, -3.0, -3.0, -4.0, 2.0, 1.0, 0.0, -1.0, -1.0, -4.0, -4.0, -4.0, 4.0, 0.0, -2.0, -4.0, -1.0, 0.0, -3.0, -1.0, -4.0, -3.0, -1.0, 0.0, 2.0, -1.0, -3.0, -1.0, 4.0, -2.0, -3.0, 3.0, -3.0, 3.0, 2.0, 2.0, 1.0, 4.0, -1.0, 2.0, -2.0, 4.0, 0.0, 4.0, 0.0, -4.0, 4.0, 4.0, 4.0, 3.0, -4.0, 1.0, -2.0, 4.0, 0.0, 2.0, 2.0, -4.0, 3.0, -3.0, -3.0, -2.0, -1.0, -2.0, 2.0, 2.0, -4.0, -1.0, 4.0, 2.0, 1.0, 4.0, 4.0, 0.0, 0.0, -2.0, -4.0, -3.0, 3.0, 3.0, -1.0, 0.0, -2.0, -4.0, 4.0, 2.0, 2.0, 3.0, 4.0, 3.0, 1.0, 2.0, -3.0, -1.0]
// input: 7xf32 [4.0, 1.0, 2.0, 4.0, 1.0, 2.0, 3.0]
// expect: 2x5x4x3xf32 [0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 4.0, 5.0, 0.0, 0.0, 0.0, 6.0, 1.0, 0.0, 0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 8.0, 0.0, 0.0, 0.0, 0.0, 10.0, 11.0, 12.0, 0.0, 0.0, 0.0, 0.0, 0.0, 9.0, 7.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 13.0, 0.0, 0.0, 0.0, 17.0, 18.0, 16.0, 0.0, 0.0, 0.0, 14.0, 15.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 19.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 23.0, 0.0, 0.0, 20.0, 21.0, 0.0, 0.0, 0.0, 0.0, 0.0, 24.0, 22.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 2x5x4x3xf32 [0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 21.0, 24.0, 6.0, 0.0, 0.0, 21.0, 14.0, 0.0, 0.0, 0.0, 31.0, 24.0, 0.0, 0.0, 24.0, 0.0, 43.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 57.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 90.0, 25.0, 0.0, 0.0, 0.0, 96.0, 0.0, 0.0, 0.0, 0.0, 0.0, 26.0, 0.0, 0.0, 0.0, 0.0, 93.0, 0.0, 0.0, 0.0, 0.0, 69.0, 0.0, 0.0, 0.0, 120.0, 0.0, 45.0, 0.0, 132.0, 48.0, 46.0, 0.0, 0.0, 101.0, 141.0, 186.0, 55.0, 0.0, 0.0, 0.0, 115.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 127.0, 129.0, 0.0, 0.0, 0.0, 0.0, 0.0, 258.0, 58.0, 0.0, 0.0, 0.0, 0.0, 0.0, 61.0, 0.0, 0.0, 201.0, 139.0, 0.0, 0.0, 0.0, 0.0]
// expect: 2x5x4x3xf32 [1.0, 0.0, 5.0, 4.0, 0.0, 6.0, 0.0, 0.0, 0.0, 10.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 13.0, 14.0, 15.0, 0.0, 16.0, 35.0, 0.0, 0.0, 41.0, 0.0, 45.0, 24.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 25.0, 0.0, 53.0, 0.0, 62.0, 30.0, 38.0, 0.0, 82.0, 0.0, 34.0, 94.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 37.0, 38.0, 39.0, 40.0, 0.0, 83.0, 62.0, 44.0, 45.0, 0.0, 93.0, 48.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 7xf32 [1.0, 0.0, 0.0, 2.0, 0.0, 0.0, 3.0]
module @jit_pool_gradients attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x5x4x3xf32>, %arg1: tensor<7xf32>) -> (tensor<2x5x4x3xf32> {jax.result_info = "result[0]"}, tensor<2x5x4x3xf32> {jax.result_info = "result[1]"}, tensor<2x5x4x3xf32> {jax.result_info = "result[2]"}, tensor<7xf32> {jax.result_info = "result[3]"}) {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<0> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %35 = stablehlo.maximum %arg2, %arg3 : tensor<f32>
      stablehlo.return %35 : tensor<f32>
    }) : (tensor<2x5x4x3xf32>, tensor<f32>) -> tensor<2x2x2x3xf32>
    %2 = stablehlo.iota dim = 0 : tensor<24xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<24xf32>
    %4 = stablehlo.add %3, %2 : tensor<24xf32>
    %5 = stablehlo.reshape %4 : (tensor<24xf32>) -> tensor<2x2x2x3xf32>
    %cst_1 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %6 = stablehlo.pad %arg0, %cst_1, low = [0, 0, 0, 0], high = [0, 0, 0, 0], interior = [0, 0, 0, 0] : (tensor<2x5x4x3xf32>, tensor<f32>) -> tensor<2x5x4x3xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = "stablehlo.select_and_scatter"(%6, %5, %cst_2) <{padding = dense<0> : tensor<4x2xi64>, window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %35 = stablehlo.compare GE, %arg2, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %35 : tensor<i1>
    }, {
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %35 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %35 : tensor<f32>
    }) : (tensor<2x5x4x3xf32>, tensor<2x2x2x3xf32>, tensor<f32>) -> tensor<2x5x4x3xf32>
    %8 = stablehlo.slice %7 [0:2, 0:5, 0:4, 0:3] : (tensor<2x5x4x3xf32>) -> tensor<2x5x4x3xf32>
    %cst_3 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<f32>
    %10 = "stablehlo.reduce_window"(%arg0, %9) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 3, 3, 1>, window_strides = array<i64: 1, 2, 1, 1>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %35 = stablehlo.maximum %arg2, %arg3 : tensor<f32>
      stablehlo.return %35 : tensor<f32>
    }) : (tensor<2x5x4x3xf32>, tensor<f32>) -> tensor<2x3x4x3xf32>
    %11 = stablehlo.iota dim = 0 : tensor<72xf32>
    %cst_4 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<72xf32>
    %13 = stablehlo.add %12, %11 : tensor<72xf32>
    %14 = stablehlo.reshape %13 : (tensor<72xf32>) -> tensor<2x3x4x3xf32>
    %cst_5 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %15 = stablehlo.pad %arg0, %cst_5, low = [0, 1, 1, 0], high = [0, 1, 1, 0], interior = [0, 0, 0, 0] : (tensor<2x5x4x3xf32>, tensor<f32>) -> tensor<2x7x6x3xf32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %16 = "stablehlo.select_and_scatter"(%15, %14, %cst_6) <{padding = dense<0> : tensor<4x2xi64>, window_dimensions = array<i64: 1, 3, 3, 1>, window_strides = array<i64: 1, 2, 1, 1>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %35 = stablehlo.compare GE, %arg2, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %35 : tensor<i1>
    }, {
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %35 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %35 : tensor<f32>
    }) : (tensor<2x7x6x3xf32>, tensor<2x3x4x3xf32>, tensor<f32>) -> tensor<2x7x6x3xf32>
    %17 = stablehlo.slice %16 [0:2, 1:6, 1:5, 0:3] : (tensor<2x7x6x3xf32>) -> tensor<2x5x4x3xf32>
    %cst_7 = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %18 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<f32>
    %19 = "stablehlo.reduce_window"(%arg0, %18) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<[[0, 1], [0, 0], [0, 0], [0, 1]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 2, 1, 1, 2>, window_strides = array<i64: 1, 3, 1, 1>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %35 = stablehlo.minimum %arg2, %arg3 : tensor<f32>
      stablehlo.return %35 : tensor<f32>
    }) : (tensor<2x5x4x3xf32>, tensor<f32>) -> tensor<2x2x4x3xf32>
    %20 = stablehlo.iota dim = 0 : tensor<48xf32>
    %cst_8 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<48xf32>
    %22 = stablehlo.add %21, %20 : tensor<48xf32>
    %23 = stablehlo.reshape %22 : (tensor<48xf32>) -> tensor<2x2x4x3xf32>
    %cst_9 = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %24 = stablehlo.pad %arg0, %cst_9, low = [0, 0, 0, 0], high = [1, 0, 0, 1], interior = [0, 0, 0, 0] : (tensor<2x5x4x3xf32>, tensor<f32>) -> tensor<3x5x4x4xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %25 = "stablehlo.select_and_scatter"(%24, %23, %cst_10) <{padding = dense<0> : tensor<4x2xi64>, window_dimensions = array<i64: 2, 1, 1, 2>, window_strides = array<i64: 1, 3, 1, 1>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %35 = stablehlo.compare LE, %arg2, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %35 : tensor<i1>
    }, {
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %35 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %35 : tensor<f32>
    }) : (tensor<3x5x4x4xf32>, tensor<2x2x4x3xf32>, tensor<f32>) -> tensor<3x5x4x4xf32>
    %26 = stablehlo.slice %25 [0:2, 0:5, 0:4, 0:3] : (tensor<3x5x4x4xf32>) -> tensor<2x5x4x3xf32>
    %cst_11 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %27 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<f32>
    %28 = "stablehlo.reduce_window"(%arg1, %27) <{base_dilations = array<i64: 1>, padding = dense<[[1, 2]]> : tensor<1x2xi64>, window_dilations = array<i64: 1>, window_dimensions = array<i64: 2>, window_strides = array<i64: 3>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %35 = stablehlo.maximum %arg2, %arg3 : tensor<f32>
      stablehlo.return %35 : tensor<f32>
    }) : (tensor<7xf32>, tensor<f32>) -> tensor<3xf32>
    %29 = stablehlo.iota dim = 0 : tensor<3xf32>
    %cst_12 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %30 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %31 = stablehlo.add %30, %29 : tensor<3xf32>
    %cst_13 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %32 = stablehlo.pad %arg1, %cst_13, low = [1], high = [2], interior = [0] : (tensor<7xf32>, tensor<f32>) -> tensor<10xf32>
    %cst_14 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %33 = "stablehlo.select_and_scatter"(%32, %31, %cst_14) <{padding = dense<0> : tensor<1x2xi64>, window_dimensions = array<i64: 2>, window_strides = array<i64: 3>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %35 = stablehlo.compare GE, %arg2, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %35 : tensor<i1>
    }, {
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %35 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %35 : tensor<f32>
    }) : (tensor<10xf32>, tensor<3xf32>, tensor<f32>) -> tensor<10xf32>
    %34 = stablehlo.slice %33 [1:8] : (tensor<10xf32>) -> tensor<7xf32>
    return %8, %17, %26, %34 : tensor<2x5x4x3xf32>, tensor<2x5x4x3xf32>, tensor<2x5x4x3xf32>, tensor<7xf32>
  }
}
