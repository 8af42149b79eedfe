// The answers are those of differentiating the normalization itself.
// tolerance: 1e-05
// input: 2x3x2xf32 [1, -1, 1, -2, 3, 3, 2, 0, -1, 0, -3, 2]
// input: 3xf32 [1, -2, 0.5]
// input: 3xf32 [0.5, -0.5, 1.25]
// input: 3xf32 [1.25, 1.25, 6.1875]
// input: 2x3x2xf32 [3, 1, 0, 1, -2, 3, 2, 0, 2, -1, 4, 4]
// expect: 2x3x2xf32 [1.0206206, 0.20412421, -0.4082482, 0.40824807, -0.67346776, 0.31186157, -0.20412397, -1.0206207, -2.0412416, 2.0412414, -0.053571284, 0.41517758]
// expect: 3xf32 [2.4494896, -2.4494896, -4.8281136]
// expect: 3xf32 [6, 2, 9]
!all = tensor<2x3x2xf32>
!each = tensor<3xf32>
func.func @main(%x: !all, %scale: !each, %mean: !each, %variance: !each, %upstream: !all) -> (!all, !each, !each) {
  %of:3 = "stablehlo.batch_norm_grad"(%x, %scale, %mean, %variance, %upstream) {epsilon = 0.25 : f32, feature_index = 1 : i64} : (!all, !each, !each, !each, !all) -> (!all, !each, !each)
  return %of#0, %of#1, %of#2 : !all, !each, !each
}
