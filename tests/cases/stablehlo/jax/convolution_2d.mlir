// A transposed convolution, a depthwise one, and one of i8 with an i32 result.
// input: 1x3x3x2xf32 [-3.0, 3.0, -1.0, 2.0, 4.0, 0.0, 0.0, 4.0, -3.0, 0.0, 3.0, -3.0, 0.0, -4.0, 1.0, -1.0, 2.0, -2.0]
// input: 3x2x2x2xf32 [-4.0, -4.0, 3.0, 2.0, -2.0, -1.0, 4.0, 1.0, 4.0, 2.0, -1.0, 1.0, -2.0, 1.0, 4.0, 1.0, 4.0, 4.0, -1.0, 4.0, -4.0, 4.0, -1.0, 0.0]
// input: 2x2x1x4xf32 [4.0, 3.0, 1.0, -1.0, -1.0, -3.0, 1.0, 4.0, -1.0, 0.0, -4.0, 2.0, -3.0, 4.0, -3.0, 1.0]
// expect: 1x6x6x2xf32 [9.0, -12.0, -15.0, 0.0, 2.0, -4.0, -6.0, 4.0, -16.0, 16.0, 16.0, 16.0, 18.0, 0.0, -15.0, -3.0, 10.0, 1.0, -6.0, 0.0, -8.0, 4.0, 16.0, 8.0, 14.0, 6.0, 17.0, 34.0, 22.0, -9.0, -2.0, -4.0, -17.0, 8.0, -1.0, -16.0, 16.0, 4.0, -4.0, 4.0, 6.0, -3.0, -12.0, -6.0, -18.0, 0.0, 15.0, 3.0, 20.0, 4.0, 16.0, -8.0, 3.0, 7.0, 17.0, 12.0, -24.0, 2.0, -11.0, -18.0, -16.0, -4.0, 4.0, -4.0, -6.0, 0.0, 5.0, 1.0, -12.0, 0.0, 10.0, 2.0]
// expect: 1x2x3x4xf32 [-2.0, -18.0, -11.0, 13.0, -14.0, -3.0, 11.0, -5.0, 13.0, 12.0, 12.0, -6.0, -1.0, -3.0, -5.0, 0.0, 2.0, -3.0, -3.0, -7.0, 8.0, 6.0, -2.0, 2.0]
// expect: 1x1x2x2xi32 [30600, 9000, -26100, 5400]
module @jit_convolution_2d attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<1x3x3x2xf32>, %arg1: tensor<3x2x2x2xf32>, %arg2: tensor<2x2x1x4xf32>) -> (tensor<1x6x6x2xf32> {jax.result_info = "result[0]"}, tensor<1x2x3x4xf32> {jax.result_info = "result[1]"}, tensor<1x1x2x2xi32> {jax.result_info = "result[2]"}) {
    %0 = stablehlo.convert %arg0 : (tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xi8>
    %c = stablehlo.constant dense<30> : tensor<i8>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i8>) -> tensor<1x3x3x2xi8>
    %2 = stablehlo.multiply %0, %1 : tensor<1x3x3x2xi8>
    %3 = stablehlo.convert %arg1 : (tensor<3x2x2x2xf32>) -> tensor<3x2x2x2xi8>
    %c_0 = stablehlo.constant dense<30> : tensor<i8>
    %4 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i8>) -> tensor<3x2x2x2xi8>
    %5 = stablehlo.multiply %3, %4 : tensor<3x2x2x2xi8>
    %6 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[2, 1], [1, 1]], lhs_dilate = [2, 2], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<1x3x3x2xf32>, tensor<3x2x2x2xf32>) -> tensor<1x6x6x2xf32>
    %7 = stablehlo.convolution(%arg0, %arg2) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 1], pad = [[0, 1], [0, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<1x3x3x2xf32>, tensor<2x2x1x4xf32>) -> tensor<1x2x3x4xf32>
    %8 = stablehlo.convolution(%2, %5) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[0, 0], [0, 0]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<1x3x3x2xi8>, tensor<3x2x2x2xi8>) -> tensor<1x1x2x2xi32>
    return %6, %7, %8 : tensor<1x6x6x2xf32>, tensor<1x2x3x4xf32>, tensor<1x1x2x2xi32>
  }
}
