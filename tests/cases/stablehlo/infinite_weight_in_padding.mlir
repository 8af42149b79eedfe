// A tap that meets only padding is dropped, unless its weight makes a NaN of the zeros there.
// input: 1x1x1xf32 [3]
// expect: 1x1x1xf32 [15]
// expect: 1x1x1xf32 [nan]
func.func @main(%x: tensor<1x1x1xf32>) -> (tensor<1x1x1xf32>, tensor<1x1x1xf32>) {
  %finite = stablehlo.constant dense<[[[2.0]], [[5.0]], [[7.0]]]> : tensor<3x1x1xf32>
  %infinite = stablehlo.constant dense<[[[2.0]], [[5.0]], [[0x7F800000]]]> : tensor<3x1x1xf32>
  %0 = stablehlo.convolution(%x, %finite) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x1xf32>, tensor<3x1x1xf32>) -> tensor<1x1x1xf32>
  %1 = stablehlo.convolution(%x, %infinite) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x1xf32>, tensor<3x1x1xf32>) -> tensor<1x1x1xf32>
  return %0, %1 : tensor<1x1x1xf32>, tensor<1x1x1xf32>
}
