// Ties keep their order, along either axis, at lengths that are no power of two. NaN is greatest.
// input: 2x11xf32 [0.0, -2.0, 1.0, -3.0, -3.0, -2.0, 1.0, -4.0, 0.0, -1.0, -3.0, -4.0, 0.0, 1.0, -4.0, -3.0, -4.0, -3.0, 1.0, 3.0, 1.0, 1.0]
// input: 14xf32 [-inf, -80.0, -2.5, -1.0, -0.3, -0.0, 1e-06, 0.5, 0.999, 1.0, 7.25, 1e+20, inf, nan]
// expect: 2x11xi32 [7, 3, 4, 10, 1, 5, 9, 0, 8, 2, 6, 0, 3, 5, 4, 6, 1, 2, 7, 9, 10, 8]
// expect: 2x11xf32 [-4.0, -2.0, 1.0, -4.0, -3.0, -4.0, -3.0, -4.0, 0.0, -1.0, -3.0, 0.0, 0.0, 1.0, -3.0, -3.0, -2.0, 1.0, 1.0, 3.0, 1.0, 1.0]
// expect: 14xf32 [-inf, -80.0, -2.5, -1.0, -0.3, -0.0, 1e-06, 0.5, 0.999, 1.0, 7.25, 1e+20, inf, nan]
// expect: 11xi1 [0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1]
// expect: 11xf32 [-4.0, -4.0, -4.0, -3.0, 0.0, 1.0, 1.0, 1.0, 3.0, -3.0, 1.0]
// expect: 11xi32 [0, 3, 5, 4, 1, 7, 9, 10, 8, 6, 2]
// expect: 2x4xf32 [1.0, 1.0, 0.0, 0.0, 3.0, 1.0, 1.0, 1.0]
// expect: 2x4xi32 [2, 6, 0, 8, 8, 2, 7, 9]
// expect: 3xf32 [nan, inf, 1e+20]
// expect: 3xi32 [13, 12, 11]
module @jit_sorts attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x11xf32>, %arg1: tensor<14xf32>) -> (tensor<2x11xi32> {jax.result_info = "result[0]"}, tensor<2x11xf32> {jax.result_info = "result[1]"}, tensor<14xf32> {jax.result_info = "result[2]"}, tensor<11xi1> {jax.result_info = "result[3][0]"}, tensor<11xf32> {jax.result_info = "result[3][1]"}, tensor<11xi32> {jax.result_info = "result[3][2]"}, tensor<2x4xf32> {jax.result_info = "result[4][0]"}, tensor<2x4xi32> {jax.result_info = "result[4][1]"}, tensor<3xf32> {jax.result_info = "result[5][0]"}, tensor<3xi32> {jax.result_info = "result[5][1]"}) {
    %0 = stablehlo.slice %arg0 [0:1, 0:11] : (tensor<2x11xf32>) -> tensor<1x11xf32>
    %1 = stablehlo.reshape %0 : (tensor<1x11xf32>) -> tensor<11xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<11xf32>
    %3 = stablehlo.compare GT, %1, %2, FLOAT : (tensor<11xf32>, tensor<11xf32>) -> tensor<11xi1>
    %4 = stablehlo.slice %arg0 [1:2, 0:11] : (tensor<2x11xf32>) -> tensor<1x11xf32>
    %5 = stablehlo.reshape %4 : (tensor<1x11xf32>) -> tensor<11xf32>
    %6 = stablehlo.iota dim = 0 : tensor<11xi32>
    %7:3 = "stablehlo.sort"(%3, %5, %6) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%arg2: tensor<i1>, %arg3: tensor<i1>, %arg4: tensor<f32>, %arg5: tensor<f32>, %arg6: tensor<i32>, %arg7: tensor<i32>):
      %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %12 = stablehlo.compare EQ, %arg4, %cst_2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %13 = stablehlo.select %12, %cst_3, %arg4 : tensor<i1>, tensor<f32>
      %14 = stablehlo.compare NE, %arg4, %arg4, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %15 = stablehlo.select %14, %cst_4, %13 : tensor<i1>, tensor<f32>
      %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %16 = stablehlo.compare EQ, %arg5, %cst_5, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %17 = stablehlo.select %16, %cst_6, %arg5 : tensor<i1>, tensor<f32>
      %18 = stablehlo.compare NE, %arg5, %arg5, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_7 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %19 = stablehlo.select %18, %cst_7, %17 : tensor<i1>, tensor<f32>
      %20 = stablehlo.compare LT, %15, %19, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %21 = stablehlo.compare LT, %arg2, %arg3, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %22 = stablehlo.compare EQ, %arg2, %arg3, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %23 = stablehlo.and %22, %20 : tensor<i1>
      %24 = stablehlo.or %21, %23 : tensor<i1>
      stablehlo.return %24 : tensor<i1>
    }) : (tensor<11xi1>, tensor<11xf32>, tensor<11xi32>) -> (tensor<11xi1>, tensor<11xf32>, tensor<11xi32>)
    %8 = call @argsort(%arg0) : (tensor<2x11xf32>) -> tensor<2x11xi32>
    %9 = call @sort(%arg0) : (tensor<2x11xf32>) -> tensor<2x11xf32>
    %10 = stablehlo.reverse %arg1, dims = [0] : tensor<14xf32>
    %11 = call @sort_0(%10) : (tensor<14xf32>) -> tensor<14xf32>
    %values, %indices = chlo.top_k(%arg0, k = 4) : tensor<2x11xf32> -> (tensor<2x4xf32>, tensor<2x4xi32>)
    %values_0, %indices_1 = chlo.top_k(%arg1, k = 3) : tensor<14xf32> -> (tensor<3xf32>, tensor<3xi32>)
    return %8, %9, %11, %7#0, %7#1, %7#2, %values, %indices, %values_0, %indices_1 : tensor<2x11xi32>, tensor<2x11xf32>, tensor<14xf32>, tensor<11xi1>, tensor<11xf32>, tensor<11xi32>, tensor<2x4xf32>, tensor<2x4xi32>, tensor<3xf32>, tensor<3xi32>
  }
  func.func private @argsort(%arg0: tensor<2x11xf32>) -> tensor<2x11xi32> {
    %0 = stablehlo.iota dim = 1 : tensor<2x11xi32>
    %1:2 = "stablehlo.sort"(%arg0, %0) <{dimension = 1 : i64, is_stable = true}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>, %arg3: tensor<i32>, %arg4: tensor<i32>):
      %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %2 = stablehlo.compare EQ, %arg1, %cst, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %3 = stablehlo.select %2, %cst_0, %arg1 : tensor<i1>, tensor<f32>
      %4 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %5 = stablehlo.select %4, %cst_1, %3 : tensor<i1>, tensor<f32>
      %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %6 = stablehlo.compare EQ, %arg2, %cst_2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %7 = stablehlo.select %6, %cst_3, %arg2 : tensor<i1>, tensor<f32>
      %8 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %9 = stablehlo.select %8, %cst_4, %7 : tensor<i1>, tensor<f32>
      %10 = stablehlo.compare LT, %5, %9, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %10 : tensor<i1>
    }) : (tensor<2x11xf32>, tensor<2x11xi32>) -> (tensor<2x11xf32>, tensor<2x11xi32>)
    return %1#1 : tensor<2x11xi32>
  }
  func.func private @sort(%arg0: tensor<2x11xf32>) -> tensor<2x11xf32> {
    %0 = "stablehlo.sort"(%arg0) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %1 = stablehlo.compare EQ, %arg1, %cst, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %2 = stablehlo.select %1, %cst_0, %arg1 : tensor<i1>, tensor<f32>
      %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %4 = stablehlo.select %3, %cst_1, %2 : tensor<i1>, tensor<f32>
      %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %5 = stablehlo.compare EQ, %arg2, %cst_2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %6 = stablehlo.select %5, %cst_3, %arg2 : tensor<i1>, tensor<f32>
      %7 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %8 = stablehlo.select %7, %cst_4, %6 : tensor<i1>, tensor<f32>
      %9 = stablehlo.compare LT, %4, %8, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %9 : tensor<i1>
    }) : (tensor<2x11xf32>) -> tensor<2x11xf32>
    return %0 : tensor<2x11xf32>
  }
  func.func private @sort_0(%arg0: tensor<14xf32>) -> tensor<14xf32> {
    %0 = "stablehlo.sort"(%arg0) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %1 = stablehlo.compare EQ, %arg1, %cst, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %2 = stablehlo.select %1, %cst_0, %arg1 : tensor<i1>, tensor<f32>
      %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %4 = stablehlo.select %3, %cst_1, %2 : tensor<i1>, tensor<f32>
      %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %5 = stablehlo.compare EQ, %arg2, %cst_2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %6 = stablehlo.select %5, %cst_3, %arg2 : tensor<i1>, tensor<f32>
      %7 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %8 = stablehlo.select %7, %cst_4, %6 : tensor<i1>, tensor<f32>
      %9 = stablehlo.compare LT, %4, %8, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %9 : tensor<i1>
    }) : (tensor<14xf32>) -> tensor<14xf32>
    return %0 : tensor<14xf32>
  }
}
