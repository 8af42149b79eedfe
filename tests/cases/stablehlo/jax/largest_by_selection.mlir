// Many of many, so that no runs are cut: ties at the threshold, keys of each kind, and each type's extremes.
// input: 2x70xi32 [-7, 1, -4, -9, -2, 6, -5, -2, 4, 8, -5, -1, 5, -8, 0, 8, -6, -5, 0, 7, 0, 1, 0, 6, 6, 8, -8, -1, 3, -5, -5, 1, 7, 5, 4, 6, 0, 7, 2, 8, -2, 5, -5, 2, 2, 4, 7, 7, -2, 6, -2, 8, -3, -6, -2, -5, 1, -2, 8, -5, -4, 7, 8, -9, -8, -9, 2, 5, -8, 0, -7, 7, -4, -2, 7, -7, -1, -6, -6, 6, -2, -4, 1, -2, 0, -1, -6, 0, -7, -8, 0, -4, -7, 1, -2, -8, -5, -1, -5, -2, -4, -9, 2, -8, 8, -5, 5, 4, 4, 4, -4, -7, 7, 6, -2, -3, -3, -6, -9, 1, -2, 4, 7, -1, 4, 4, 5, -8, 0, 6, 3, 5, 7, -5, 6, -8, -7, -6, -6, -7]
// expect: 2x24xi32 [9, 15, 25, 39, 51, 58, 62, 19, 32, 37, 46, 47, 61, 5, 23, 24, 35, 49, 12, 33, 41, 67, 8, 34, 34, 1, 4, 42, 52, 62, 9, 43, 59, 64, 36, 56, 61, 37, 38, 39, 51, 54, 55, 60, 32, 12, 23, 49]
// expect: 2x24xi32 [5, 9, 15, 19, 23, 24, 25, 32, 35, 37, 39, 46, 47, 49, 51, 58, 61, 62, 12, 33, 41, 67, 8, 34, 1, 4, 9, 34, 42, 43, 52, 59, 62, 64, 36, 56, 61, 37, 38, 39, 51, 54, 55, 60, 0, 2, 3, 5]
// expect: 2x24xi32 [3, 63, 65, 9, 15, 25, 39, 51, 58, 62, 19, 32, 37, 46, 47, 61, 5, 23, 24, 35, 49, 12, 33, 41, 31, 48, 34, 1, 4, 42, 52, 62, 9, 43, 59, 64, 36, 56, 61, 37, 38, 39, 51, 54, 55, 60, 32, 12]
// expect: 2x24xi32 [11, 27, 4, 7, 40, 48, 50, 54, 57, 52, 2, 60, 6, 10, 17, 29, 30, 42, 55, 59, 16, 53, 0, 13, 6, 15, 27, 53, 3, 10, 13, 24, 29, 44, 50, 45, 46, 2, 11, 21, 30, 40, 26, 28, 35, 63, 7, 8]
// expect: 2x24xi32 [9, 15, 25, 39, 51, 58, 62, 19, 32, 37, 46, 47, 61, 5, 23, 24, 35, 49, 12, 33, 41, 67, 8, 34, 34, 1, 4, 42, 52, 62, 9, 43, 59, 64, 36, 56, 61, 37, 38, 39, 51, 54, 55, 60, 32, 12, 23, 49]
// expect: 2x24xi32 [9, 15, 25, 39, 51, 58, 62, 19, 32, 37, 46, 47, 61, 5, 23, 24, 35, 49, 12, 33, 41, 67, 8, 34, 34, 1, 4, 42, 52, 62, 9, 43, 59, 64, 36, 56, 61, 37, 38, 39, 51, 54, 55, 60, 32, 12, 23, 49]
// expect: 2x24xi32 [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]
module @jit_largest_by_selection attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x70xi32>) -> (tensor<2x24xi32> {jax.result_info = "result[0]"}, tensor<2x24xi32> {jax.result_info = "result[1]"}, tensor<2x24xi32> {jax.result_info = "result[2]"}, tensor<2x24xi32> {jax.result_info = "result[3]"}, tensor<2x24xi32> {jax.result_info = "result[4]"}, tensor<2x24xi32> {jax.result_info = "result[5]"}, tensor<2x24xi32> {jax.result_info = "result[6]"}) {
    %c = stablehlo.constant dense<5> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<2x70xi32>
    %1 = stablehlo.compare GT, %arg0, %0, SIGNED : (tensor<2x70xi32>, tensor<2x70xi32>) -> tensor<2x70xi1>
    %c_0 = stablehlo.constant dense<3> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<2x70xi32>
    %3 = stablehlo.compare LT, %arg0, %2, SIGNED : (tensor<2x70xi32>, tensor<2x70xi32>) -> tensor<2x70xi1>
    %c_1 = stablehlo.constant dense<-2147483648> : tensor<i32>
    %4 = call @_where(%3, %c_1, %arg0) : (tensor<2x70xi1>, tensor<i32>, tensor<2x70xi32>) -> tensor<2x70xi32>
    %c_2 = stablehlo.constant dense<2147483647> : tensor<i32>
    %5 = call @_where(%1, %c_2, %4) : (tensor<2x70xi1>, tensor<i32>, tensor<2x70xi32>) -> tensor<2x70xi32>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<2x70xi32>
    %7 = stablehlo.compare EQ, %arg0, %6, SIGNED : (tensor<2x70xi32>, tensor<2x70xi32>) -> tensor<2x70xi1>
    %8 = stablehlo.convert %arg0 : (tensor<2x70xi32>) -> tensor<2x70xf32>
    %cst = stablehlo.constant dense<4.000000e+00> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x70xf32>
    %10 = stablehlo.divide %8, %9 : tensor<2x70xf32>
    %cst_4 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %11 = call @_where_0(%7, %cst_4, %10) : (tensor<2x70xi1>, tensor<f32>, tensor<2x70xf32>) -> tensor<2x70xf32>
    %12 = stablehlo.convert %arg0 : (tensor<2x70xi32>) -> tensor<2x70xi8>
    %c_5 = stablehlo.constant dense<15> : tensor<i8>
    %13 = stablehlo.broadcast_in_dim %c_5, dims = [] : (tensor<i8>) -> tensor<2x70xi8>
    %14 = stablehlo.multiply %12, %13 : tensor<2x70xi8>
    %15 = stablehlo.convert %arg0 : (tensor<2x70xi32>) -> tensor<2x70xui32>
    %16 = stablehlo.convert %11 : (tensor<2x70xf32>) -> tensor<2x70xf16>
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %17 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i32>) -> tensor<2x70xi32>
    %18 = stablehlo.multiply %arg0, %17 : tensor<2x70xi32>
    %values, %indices = chlo.top_k(%arg0, k = 24) : tensor<2x70xi32> -> (tensor<2x24xi32>, tensor<2x24xi32>)
    %values_7, %indices_8 = chlo.top_k(%5, k = 24) : tensor<2x70xi32> -> (tensor<2x24xi32>, tensor<2x24xi32>)
    %values_9, %indices_10 = chlo.top_k(%14, k = 24) : tensor<2x70xi8> -> (tensor<2x24xi8>, tensor<2x24xi32>)
    %values_11, %indices_12 = chlo.top_k(%15, k = 24) : tensor<2x70xui32> -> (tensor<2x24xui32>, tensor<2x24xi32>)
    %values_13, %indices_14 = chlo.top_k(%11, k = 24) : tensor<2x70xf32> -> (tensor<2x24xf32>, tensor<2x24xi32>)
    %values_15, %indices_16 = chlo.top_k(%16, k = 24) : tensor<2x70xf16> -> (tensor<2x24xf16>, tensor<2x24xi32>)
    %values_17, %indices_18 = chlo.top_k(%18, k = 24) : tensor<2x70xi32> -> (tensor<2x24xi32>, tensor<2x24xi32>)
    return %indices, %indices_8, %indices_10, %indices_12, %indices_14, %indices_16, %indices_18 : tensor<2x24xi32>, tensor<2x24xi32>, tensor<2x24xi32>, tensor<2x24xi32>, tensor<2x24xi32>, tensor<2x24xi32>, tensor<2x24xi32>
  }
  func.func private @_where(%arg0: tensor<2x70xi1>, %arg1: tensor<i32>, %arg2: tensor<2x70xi32>) -> tensor<2x70xi32> {
    %0 = stablehlo.convert %arg1 : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i32>) -> tensor<2x70xi32>
    %2 = stablehlo.select %arg0, %1, %arg2 : tensor<2x70xi1>, tensor<2x70xi32>
    return %2 : tensor<2x70xi32>
  }
  func.func private @_where_0(%arg0: tensor<2x70xi1>, %arg1: tensor<f32>, %arg2: tensor<2x70xf32>) -> tensor<2x70xf32> {
    %0 = stablehlo.convert %arg1 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<2x70xf32>
    %2 = stablehlo.select %arg0, %1, %arg2 : tensor<2x70xi1>, tensor<2x70xf32>
    return %2 : tensor<2x70xf32>
  }
}
