// Three spatial dimensions, channels first.
// input: 1x2x3x2x4xf32 [-3.0, 1.0, 2.0, 1.0, -1.0, 1.0, -2.0, 1.0, 0.0, -1.0, 0.0, 1.0, -2.0, 4.0, 3.0, 4.0, 0.0, 3.0, -3.0, 1.0, -3.0, -2.0, -4.0, -3.0, 1.0, 3.0, 2.0, -2.0, 1.0, 4.0, 3.0, 4.0, -2.0, -2.0, -2.0, -4.0, 3.0, 2.0, 3.0, -2.0, -3.0, 3.0, -4.0, -1.0, 3.0, -3.0, -2.0, -2.0]
// input: 2x2x2x2x2xf32 [0.0, -4.0, -4.0, 4.0, 2.0, 4.0, -3.0, 4.0, -3.0, -1.0, -2.0, -2.0, 2.0, 4.0, 1.0, -4.0, 0.0, 3.0, -3.0, -1.0, -1.0, -4.0, 3.0, -2.0, 4.0, 3.0, 0.0, -1.0, -4.0, -1.0, -3.0, -2.0]
// expect: 1x2x3x1x2xf32 [-11.0, -8.0, 60.0, 0.0, -2.0, 21.0, 1.0, 10.0, -28.0, -8.0, 20.0, 1.0]
module @jit_convolution_3d attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<1x2x3x2x4xf32>, %arg1: tensor<2x2x2x2x2xf32>) -> (tensor<1x2x3x1x2xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0, 1, 2]x[o, i, 0, 1, 2]->[b, f, 0, 1, 2], window = {stride = [1, 2, 2], pad = [[0, 1], [0, 0], [0, 0]], lhs_dilate = [1, 1, 1], rhs_dilate = [1, 1, 1], reverse = [false, false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<1x2x3x2x4xf32>, tensor<2x2x2x2x2xf32>) -> tensor<1x2x3x1x2xf32>
    return %0 : tensor<1x2x3x1x2xf32>
  }
}
