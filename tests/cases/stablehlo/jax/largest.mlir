// A few of many: with ties between runs, a last run that is short, and values equal to its padding.
// input: 2x101xf32 [6.0, 5.0, 1.0, -7.0, 8.0, 1.0, -2.0, 1.0, -12.0, -19.0, 10.0, -15.0, -19.0, -6.0, -19.0, -8.0, 4.0, 11.0, 1.0, -17.0, 14.0, 13.0, 11.0, -13.0, 8.0, -1.0, -16.0, -16.0, -3.0, 10.0, 6.0, 14.0, -4.0, 16.0, 10.0, 13.0, -13.0, 10.0, 7.0, -19.0, -6.0, -14.0, -10.0, 3.0, -3.0, 9.0, -4.0, -7.0, 12.0, 8.0, -7.0, 5.0, -13.0, -3.0, -1.0, 2.0, -8.0, 19.0, -4.0, -2.0, 7.0, -6.0, 6.0, 10.0, -15.0, -13.0, 19.0, 3.0, 15.0, 3.0, 3.0, 12.0, 1.0, 11.0, -7.0, 10.0, -18.0, -19.0, -4.0, -4.0, -12.0, -2.0, -10.0, 17.0, 1.0, 2.0, -5.0, -14.0, -5.0, -4.0, 11.0, -16.0, 16.0, -14.0, 19.0, -1.0, 14.0, 1.0, -2.0, -6.0, 17.0, -9.0, 9.0, 0.0, 1.0, 11.0, -11.0, 17.0, 12.0, -3.0, 15.0, -3.0, 11.0, 13.0, -19.0, 4.0, -20.0, 14.0, -3.0, 17.0, 14.0, -13.0, -1.0, 13.0, -11.0, -12.0, 0.0, 7.0, 4.0, -6.0, -12.0, -7.0, 1.0, -15.0, -7.0, 10.0, -20.0, 4.0, 2.0, 1.0, 8.0, 14.0, 5.0, -7.0, 18.0, -9.0, -20.0, 1.0, -1.0, 6.0, 5.0, -1.0, -18.0, 14.0, -7.0, -6.0, -8.0, 13.0, -8.0, -5.0, -5.0, -15.0, -2.0, -18.0, -18.0, -2.0, -13.0, 11.0, 0.0, 16.0, 5.0, -20.0, -6.0, 5.0, 10.0, 18.0, -19.0, 1.0, 12.0, 5.0, -18.0, 14.0, -12.0, 11.0, 13.0, -7.0, -2.0, 1.0, 15.0, -9.0, -6.0, -20.0, 8.0, 0.0, -17.0, -7.0, 19.0, -1.0, -15.0, 1.0, 15.0, -17.0]
// input: 33xi32 [-2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -2147483648, -5]
// expect: 2x6xf32 [19.0, 19.0, 19.0, 17.0, 17.0, 16.0, 19.0, 18.0, 18.0, 17.0, 17.0, 16.0]
// expect: 2x6xi32 [57, 66, 94, 83, 100, 33, 95, 43, 74, 6, 18, 68]
// expect: 2x1xf32 [nan, 19.0]
// expect: 2x1xi32 [43, 95]
// expect: 2xi32 [-5, -2147483648]
// expect: 2xi32 [32, 0]
// expect: 2x3xui8 [255, 255, 255, 255, 255, 255]
// expect: 2x3xi32 [25, 54, 95, 21, 47, 50]
// expect: 2x3xbf16 [19.0, 19.0, 19.0, 19.0, 18.0, 18.0]
// expect: 2x3xi32 [57, 66, 94, 95, 43, 74]
// expect: 2x101xf32 [-9.0, 5.0, 0.0, -7.0, 8.0, -11.0, -2.0, 1.0, -12.0, -19.0, -3.0, -15.0, -19.0, -19.0, -19.0, -20.0, 4.0, -3.0, 1.0, -17.0, -13.0, -1.0, 11.0, -13.0, -12.0, -1.0, -16.0, -16.0, -6.0, -12.0, -7.0, 1.0, -15.0, -7.0, 10.0, -20.0, -13.0, 2.0, 1.0, -19.0, -6.0, -14.0, -10.0, 3.0, -9.0, -20.0, -4.0, -7.0, 6.0, 5.0, -7.0, -18.0, -13.0, -7.0, -6.0, -8.0, -8.0, -8.0, -5.0, -5.0, -15.0, -6.0, -18.0, -18.0, -15.0, -13.0, 11.0, 0.0, 15.0, 3.0, -20.0, -6.0, 1.0, 10.0, -7.0, -19.0, -18.0, -19.0, -4.0, -18.0, -12.0, -12.0, -10.0, 13.0, -7.0, -2.0, -5.0, -14.0, -9.0, -6.0, -20.0, -16.0, 0.0, -17.0, -7.0, -1.0, -1.0, -15.0, -2.0, -6.0, -17.0, 6.0, 9.0, 1.0, 1.0, 11.0, 1.0, 17.0, 12.0, -3.0, 15.0, 10.0, 11.0, 13.0, -6.0, 4.0, -8.0, 14.0, 11.0, 17.0, 14.0, 14.0, 13.0, 13.0, -11.0, 8.0, 0.0, 7.0, 4.0, -3.0, 10.0, 6.0, 14.0, -4.0, 16.0, 10.0, 13.0, 4.0, 10.0, 7.0, 8.0, 14.0, 5.0, -7.0, 18.0, -3.0, 9.0, 1.0, -1.0, 12.0, 8.0, -1.0, 5.0, 14.0, -3.0, -1.0, 2.0, 13.0, 19.0, -4.0, -2.0, 7.0, -2.0, 6.0, 10.0, -2.0, -13.0, 19.0, 3.0, 16.0, 5.0, 3.0, 12.0, 5.0, 11.0, 18.0, 10.0, 1.0, 12.0, 5.0, -4.0, 14.0, -2.0, 11.0, 17.0, 1.0, 2.0, 1.0, 15.0, -5.0, -4.0, 11.0, 8.0, 16.0, -14.0, 19.0, 19.0, 14.0, 1.0, 1.0, 15.0, 17.0]
module @jit_largest attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func @top_k_lt_f32_comparator(%arg0: tensor<f32>, %arg1: tensor<f32>, %arg2: tensor<i32>, %arg3: tensor<i32>) -> tensor<i1> {
    %0 = stablehlo.compare LT, %arg0, %arg1 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %0 : tensor<i1>
  }
  func.func public @main(%arg0: tensor<2x101xf32>, %arg1: tensor<33xi32>) -> (tensor<2x6xf32> {jax.result_info = "result[0][0]"}, tensor<2x6xi32> {jax.result_info = "result[0][1]"}, tensor<2x1xf32> {jax.result_info = "result[1][0]"}, tensor<2x1xi32> {jax.result_info = "result[1][1]"}, tensor<2xi32> {jax.result_info = "result[2][0]"}, tensor<2xi32> {jax.result_info = "result[2][1]"}, tensor<2x3xui8> {jax.result_info = "result[3][0][0]"}, tensor<2x3xi32> {jax.result_info = "result[3][0][1]"}, tensor<2x3xbf16> {jax.result_info = "result[3][1][0]"}, tensor<2x3xi32> {jax.result_info = "result[3][1][1]"}, tensor<2x101xf32> {jax.result_info = "result[4]"}) {
    %cst = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x101xf32>
    %1 = stablehlo.compare EQ, %arg0, %0, FLOAT : (tensor<2x101xf32>, tensor<2x101xf32>) -> tensor<2x101xi1>
    %cst_0 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %2 = call @_where(%1, %cst_0, %arg0) : (tensor<2x101xi1>, tensor<f32>, tensor<2x101xf32>) -> tensor<2x101xf32>
    %3 = stablehlo.convert %arg0 : (tensor<2x101xf32>) -> tensor<2x101xi32>
    %4 = stablehlo.convert %3 : (tensor<2x101xi32>) -> tensor<2x101xui8>
    %values, %indices = chlo.top_k(%4, k = 3) : tensor<2x101xui8> -> (tensor<2x3xui8>, tensor<2x3xi32>)
    %5 = stablehlo.convert %arg0 : (tensor<2x101xf32>) -> tensor<2x101xi32>
    %6 = stablehlo.convert %5 : (tensor<2x101xi32>) -> tensor<2x101xbf16>
    %values_1, %indices_2 = chlo.top_k(%6, k = 3) : tensor<2x101xbf16> -> (tensor<2x3xbf16>, tensor<2x3xi32>)
    %values_3, %indices_4 = chlo.top_k(%arg0, k = 6) : tensor<2x101xf32> -> (tensor<2x6xf32>, tensor<2x6xi32>)
    %values_5, %indices_6 = chlo.top_k(%2, k = 1) : tensor<2x101xf32> -> (tensor<2x1xf32>, tensor<2x1xi32>)
    %values_7, %indices_8 = chlo.top_k(%arg1, k = 2) : tensor<33xi32> -> (tensor<2xi32>, tensor<2xi32>)
    %7 = stablehlo.iota dim = 0 : tensor<2x101xi32>
    %c = stablehlo.constant dense<-1> : tensor<i32>
    %cst_9 = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %8:2 = stablehlo.custom_call @ApproxTopK(%arg0, %7, %cst_9, %c) {backend_config = "", called_computations = [@top_k_lt_f32_comparator], mhlo.backend_config = {aggregate_to_topk = true, is_fallback = true, recall_target = 0.949999988 : f32, reduction_dim = 0 : i64, reduction_input_size_override = -1 : i64, top_k = 2 : i64}} : (tensor<2x101xf32>, tensor<2x101xi32>, tensor<f32>, tensor<i32>) -> (tensor<2x101xf32>, tensor<2x101xi32>)
    return %values_3, %indices_4, %values_5, %indices_6, %values_7, %indices_8, %values, %indices, %values_1, %indices_2, %8#0 : tensor<2x6xf32>, tensor<2x6xi32>, tensor<2x1xf32>, tensor<2x1xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2x3xui8>, tensor<2x3xi32>, tensor<2x3xbf16>, tensor<2x3xi32>, tensor<2x101xf32>
  }
  func.func private @_where(%arg0: tensor<2x101xi1>, %arg1: tensor<f32>, %arg2: tensor<2x101xf32>) -> tensor<2x101xf32> {
    %0 = stablehlo.convert %arg1 : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<2x101xf32>
    %2 = stablehlo.select %arg0, %1, %arg2 : tensor<2x101xi1>, tensor<2x101xf32>
    return %2 : tensor<2x101xf32>
  }
}
