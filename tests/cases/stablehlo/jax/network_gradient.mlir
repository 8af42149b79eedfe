// The loss of a small convolutional classifier, and its gradient for the input and each weight.
// tolerance: 1e-05
// input: 2x6x6x2xf32 [-0.25, 0.75, 1.0, 0.75, -0.5, -0.75, 1.0, 0.75, -0.5, 0.5, 0.25, -0.25, 0.75, 1.0, -0.25, 0.75, -0.25, -0.5, 1.0, 0.75, 0.25, 0.75, 0.5, -0.25, 0.25, -0.25, -0.75, -0.5, 0.5, -0.25, -0.5, 0.25, 0.25, -0.75, 1.0, 0.0, -1.0, 0.75, 0.0, -0.5, -0.75, 0.25, 0.5, -0.5, 0.5, -0.5, -0.5, -0.25, 0.0, 0.75, -0.5, 0.5, 0.0, -1.0, -0.5, 0.5, -0.5, -1.0, 0.75, 0.75, 0.0, 0.0, 0.25, -0.5, 1.0, -0.5, 0.75, 0.75, -0.75, 0.75, 0.75, 1.0, 0.25, 1.0, -0.25, 0.5, 0.75, -1.0, -0.5, 0.25, -0.25, -0.25, -0.25, 0.75, 0.25, 0.25, -0.75, -0.5, -0.25, -0.75, 0.5, 0.75, -0.75, -0.5, 0.0, 0.75, 0.25, 0.0, -0.5, 0.25, -0.5, 0.5, -0.5, -1.0, 1.0, -0.25, -0.5, 0.5, -0.25, 0.75, 0.5, -0.5, 0.5, 0.25, -1.0, -0.25, 0.0, 0.25, -1.0, -1.0, -0.25, -1.0, -0.75, -0.25, -0.75, -0.5, 0.0, 0.25, 1.0, 1.0, 0.25, 0.0, 0.75, -1.0, -0.75, 0.5, -0.25, 1.0, 1.0, -1.0, 0.0, -0.25, -0.25, 0.0]
// input: 3x3x2x3xf32 [-0.125, -0.375, -0.125, 0.125, -0.25, 0.5, -0.125, 0.5, -0.125, 0.25, 0.25, 0.25, -0.125, -0.375, 0.5, -0.25, 0.25, 0.5, 0.0, 0.25, -0.125, 0.0, 0.25, 0.5, 0.0, 0.125, -0.25, 0.125, -0.125, -0.125, -0.375, -0.125, 0.25, 0.25, 0.5, -0.125, 0.5, 0.125, 0.125, -0.5, -0.5, 0.5, 0.25, -0.25, 0.25, 0.125, -0.375, 0.5, -0.125, 0.0, 0.0, -0.5, 0.125, 0.375]
// input: 2x2x1x3xf32 [0.5, -0.25, 1.0, 0.0, -0.25, 0.25, 0.25, 1.0, 0.0, -0.5, 0.0, 0.25]
// input: 12x4xf32 [-0.25, -0.125, -0.375, -0.5, 0.375, -0.125, -0.25, -0.25, 0.125, 0.375, 0.0, -0.25, -0.125, 0.375, 0.375, 0.25, -0.375, -0.25, -0.5, 0.5, -0.5, 0.125, 0.125, 0.0, 0.125, -0.375, -0.125, 0.5, 0.0, 0.25, 0.375, -0.125, 0.25, 0.25, 0.125, -0.25, 0.0, 0.5, -0.125, -0.375, -0.125, 0.5, -0.125, 0.0, 0.375, -0.5, -0.25, -0.125]
// input: 2xi32 [3, 0]
// expect: f32 [1.1382987]
// expect: 2x6x6x2xf32 [-0.046601735, -0.0066305203, 0.023978721, -0.02020834, 0.019060507, 0.013419429, 0.020292606, -0.024286801, -0.012322379, -0.036595926, 0.05141797, 0.03549244, 0.11380824, 0.13893479, -0.08668231, 0.1844679, -0.02442418, -0.019060506, 0.02762622, -0.020408273, 0.019370127, -0.030263456, 0.019319873, -0.048924692, 0.021598808, 0.008713698, -0.01730377, 0.117856026, -0.0013904716, 0.021395992, 0.027818635, 0.01468628, 0.20873328, 0.09149332, -0.308711, -0.19644055, -0.013474617, -0.0933118, 0.027595393, 0.08869493, -0.0027426989, 0.062441714, -0.016635902, 0.038404346, -0.09355667, -0.12030546, -0.06579516, 0.07727949, -0.036383886, 0.07756673, 0.052328765, 0.011616435, 0.09924169, 0.16969109, -0.053333577, 0.012078324, -0.060144734, 0.30498967, 0.16554143, 0.26705632, -0.07611719, 0.10284132, -0.034149658, 0.035540566, 0.05793166, -0.009104214, 0.0017347299, 0.06878593, -0.009033006, -0.00083822384, 0.019037519, 0.0019251006, 0.05776815, 0.017578444, -0.0007739002, 0.045074645, 0.007416959, -0.020640638, -0.046867862, 0.29567754, -0.10865498, 0.11830703, 0.22557849, 0.25207207, 0.009880789, -0.028375262, 0.005239575, 0.02485684, -0.03523083, -0.032698806, -0.086207844, 0.22579692, -0.22338569, -0.08841625, 0.23258883, -0.025110058, 0.13863502, 0.061598495, -0.22196572, -0.10868074, 0.16875881, -0.114974916, 0.037108377, 0.2619285, 0.27454075, 0.23147538, 0.041772462, 0.17285895, -0.09625743, -0.19352509, -0.018872023, 0.008700039, -0.015097998, -0.30160746, 0.056308683, -0.042423017, 0.02295067, -0.11865594, -0.056764714, -0.1554983, -0.03777273, 0.13131727, 0.16824006, 0.16571438, -0.018804556, -0.03529669, -0.018846245, -0.029459508, 0.051354434, -0.29631546, 0.06655036, -0.15895668, -0.02238697, -0.076814346, -0.03713382, -0.0982369, 0.025933726, -0.10183251, 0.014039886, 0.020029817, 0.08190214, -0.26257583, 0.13663642, 0.050491616]
// expect: 3x3x2x3xf32 [-0.09878953, -0.38613397, -0.7547974, -0.055943426, 0.38237903, -0.25301856, 0.15357849, -0.17414686, -0.49043608, 0.039515845, 0.22067985, -0.09251332, 0.09036499, 0.2943566, -0.055508114, 0.2567442, -0.048948444, 0.13487884, -0.3038037, 0.0028544655, 0.18165737, -0.042156145, -0.035509475, 0.53265655, 0.20080552, 0.056296002, -0.123258725, 0.13903163, 0.28790775, -0.09678669, -0.006630631, -0.447134, 0.60284567, -0.096003786, -0.27817032, 0.56062555, 0.11007173, 0.2884455, -0.40971437, -0.0060834717, 1.0274208, -0.4351084, -0.09795039, -0.33932802, 0.7448986, 0.0763819, -0.4879008, 5.2456744e-05, -0.15305439, 0.35462996, -0.32202175, 0.01675421, 0.27141482, 0.26903656]
// expect: 2x2x1x3xf32 [-0.056318313, 0.23188461, 0.37688404, -0.29481345, -0.09597204, 0.16984835, 0.07918039, -0.36758235, 0.5812083, 0.042646553, -0.39308605, 0.04757699]
// expect: 12x4xf32 [0.011350413, -0.09438003, -0.14027822, 0.2233078, -0.26856223, 0.02901376, -0.0761198, 0.31566828, -0.40591618, 0.38454345, 0.40975392, -0.38838115, -0.044379726, 0.022463271, 0.014638451, 0.00727801, -0.3195978, 0.124122225, 0.047428098, 0.1480475, 0.07854903, 0.11803172, 0.21715294, -0.41373366, 0.16419712, -0.058894556, -0.016857708, -0.088444866, 0.4001396, -0.3081259, -0.29463798, 0.20262423, -0.092912994, 0.03932002, 0.018772068, 0.034820914, -0.3400452, 0.07565276, -0.036433168, 0.30082566, 0.4550523, -0.3368712, -0.31421506, 0.19603394, 0.36212584, 0.005124406, 0.17079635, -0.5380466]
module @jit_network_gradient attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x6x6x2xf32>, %arg1: tensor<3x3x2x3xf32>, %arg2: tensor<2x2x1x3xf32>, %arg3: tensor<12x4xf32>, %arg4: tensor<2xi32>) -> (tensor<f32> {jax.result_info = "result[0]"}, tensor<2x6x6x2xf32> {jax.result_info = "result[1][0]"}, tensor<3x3x2x3xf32> {jax.result_info = "result[1][1]"}, tensor<2x2x1x3xf32> {jax.result_info = "result[1][2]"}, tensor<12x4xf32> {jax.result_info = "result[1][3]"}) {
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x6x6x2xf32>, tensor<3x3x2x3xf32>) -> tensor<2x6x6x3xf32>
    %1 = call @relu(%0) : (tensor<2x6x6x3xf32>) -> tensor<2x6x6x3xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x6x6x3xf32>
    %3 = stablehlo.compare GT, %0, %2, FLOAT : (tensor<2x6x6x3xf32>, tensor<2x6x6x3xf32>) -> tensor<2x6x6x3xi1>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x6x6x3xf32>
    %cst_1 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<f32>
    %6 = "stablehlo.reduce_window"(%1, %5) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<0> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>):
      %41 = stablehlo.maximum %arg5, %arg6 : tensor<f32>
      stablehlo.return %41 : tensor<f32>
    }) : (tensor<2x6x6x3xf32>, tensor<f32>) -> tensor<2x3x3x3xf32>
    %7 = stablehlo.convolution(%6, %arg2) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 2], pad = [[0, 1], [0, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 3 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x3x3x3xf32>, tensor<2x2x1x3xf32>) -> tensor<2x2x2x3xf32>
    %8 = stablehlo.reshape %7 : (tensor<2x2x2x3xf32>) -> tensor<2x12xf32>
    %9:7 = call @standardize(%8) : (tensor<2x12xf32>) -> (tensor<2x12xf32>, tensor<2x12xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x12xf32>)
    %10 = stablehlo.dot_general %9#0, %arg3, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x12xf32>, tensor<12x4xf32>) -> tensor<2x4xf32>
    %11:3 = call @log_softmax(%10) : (tensor<2x4xf32>) -> (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x1xf32>)
    %12 = stablehlo.broadcast_in_dim %arg4, dims = [0] : (tensor<2xi32>) -> tensor<2x1xi32>
    %13:2 = call @take_along_axis(%11#0, %12) : (tensor<2x4xf32>, tensor<2x1xi32>) -> (tensor<2x1xf32>, tensor<2x1x1xi32>)
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %14 = stablehlo.reduce(%13#0 init: %cst_2) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x1xf32>, tensor<f32>) -> tensor<f32>
    %cst_3 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %15 = stablehlo.divide %14, %cst_3 : tensor<f32>
    %16 = stablehlo.negate %15 : tensor<f32>
    %cst_4 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %17 = stablehlo.negate %cst_4 : tensor<f32>
    %cst_5 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %18 = stablehlo.divide %17, %cst_5 : tensor<f32>
    %19 = stablehlo.broadcast_in_dim %18, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %20 = call @take_along_axis_0(%13#1, %19) : (tensor<2x1x1xi32>, tensor<2x1xf32>) -> tensor<2x4xf32>
    %21 = call @log_softmax_1(%11#1, %11#2, %20) : (tensor<2x4xf32>, tensor<2x1xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
    %22 = stablehlo.dot_general %21, %9#0, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x4xf32>, tensor<2x12xf32>) -> tensor<4x12xf32>
    %23 = stablehlo.transpose %22, dims = [1, 0] : (tensor<4x12xf32>) -> tensor<12x4xf32>
    %24 = stablehlo.dot_general %21, %arg3, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x4xf32>, tensor<12x4xf32>) -> tensor<2x12xf32>
    %25 = call @standardize_2(%9#1, %9#2, %9#3, %9#4, %9#5, %9#6, %24) : (tensor<2x12xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x12xf32>, tensor<2x12xf32>) -> tensor<2x12xf32>
    %26 = stablehlo.reshape %25 : (tensor<2x12xf32>) -> tensor<2x2x2x3xf32>
    %27 = stablehlo.convolution(%6, %26) dim_numbers = [f, 0, 1, b]x[i, 0, 1, o]->[0, 1, b, f], window = {stride = [1, 1], pad = [[0, 1], [0, 1]], lhs_dilate = [1, 1], rhs_dilate = [2, 2], reverse = [false, false]} {batch_group_count = 3 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x3x3x3xf32>, tensor<2x2x2x3xf32>) -> tensor<2x2x1x3xf32>
    %28 = stablehlo.reshape %arg2 : (tensor<2x2x1x3xf32>) -> tensor<2x2x1x3x1xf32>
    %29 = stablehlo.transpose %28, dims = [0, 1, 3, 2, 4] : (tensor<2x2x1x3x1xf32>) -> tensor<2x2x3x1x1xf32>
    %30 = stablehlo.reshape %29 : (tensor<2x2x3x1x1xf32>) -> tensor<2x2x3x1xf32>
    %31 = stablehlo.reverse %30, dims = [0, 1] : tensor<2x2x3x1xf32>
    %32 = stablehlo.convolution(%26, %31) dim_numbers = [b, 0, 1, f]x[0, 1, o, i]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 0], [1, 0]], lhs_dilate = [2, 2], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 3 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x2x2x3xf32>, tensor<2x2x3x1xf32>) -> tensor<2x3x3x3xf32>
    %cst_6 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %33 = stablehlo.pad %1, %cst_6, low = [0, 0, 0, 0], high = [0, 0, 0, 0], interior = [0, 0, 0, 0] : (tensor<2x6x6x3xf32>, tensor<f32>) -> tensor<2x6x6x3xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %34 = "stablehlo.select_and_scatter"(%33, %32, %cst_7) <{padding = dense<0> : tensor<4x2xi64>, window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>):
      %41 = stablehlo.compare GE, %arg5, %arg6, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %41 : tensor<i1>
    }, {
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>):
      %41 = stablehlo.add %arg5, %arg6 : tensor<f32>
      stablehlo.return %41 : tensor<f32>
    }) : (tensor<2x6x6x3xf32>, tensor<2x3x3x3xf32>, tensor<f32>) -> tensor<2x6x6x3xf32>
    %35 = stablehlo.slice %34 [0:2, 0:6, 0:6, 0:3] : (tensor<2x6x6x3xf32>) -> tensor<2x6x6x3xf32>
    %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %36 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<2x6x6x3xf32>
    %37 = stablehlo.select %3, %35, %36 : tensor<2x6x6x3xi1>, tensor<2x6x6x3xf32>
    %38 = stablehlo.convolution(%arg0, %37) dim_numbers = [f, 0, 1, b]x[i, 0, 1, o]->[0, 1, b, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x6x6x2xf32>, tensor<2x6x6x3xf32>) -> tensor<3x3x2x3xf32>
    %39 = stablehlo.reverse %arg1, dims = [0, 1] : tensor<3x3x2x3xf32>
    %40 = stablehlo.convolution(%37, %39) dim_numbers = [b, 0, 1, f]x[0, 1, o, i]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x6x6x3xf32>, tensor<3x3x2x3xf32>) -> tensor<2x6x6x2xf32>
    return %16, %40, %38, %27, %23 : tensor<f32>, tensor<2x6x6x2xf32>, tensor<3x3x2x3xf32>, tensor<2x2x1x3xf32>, tensor<12x4xf32>
  }
  func.func private @relu(%arg0: tensor<2x6x6x3xf32>) -> tensor<2x6x6x3xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x6x6x3xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<2x6x6x3xf32>
    return %1 : tensor<2x6x6x3xf32>
  }
  func.func private @standardize(%arg0: tensor<2x12xf32>) -> (tensor<2x12xf32>, tensor<2x12xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x12xf32>) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<2x12xf32>, tensor<f32>) -> tensor<2xf32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<2xf32>) -> tensor<2x1xf32>
    %cst_0 = stablehlo.constant dense<1.200000e+01> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %3 = stablehlo.divide %1, %2 : tensor<2x1xf32>
    %4 = chlo.square %arg0 : tensor<2x12xf32> -> tensor<2x12xf32>
    %cst_1 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x12xf32>
    %6 = stablehlo.multiply %5, %arg0 : tensor<2x12xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%4 init: %cst_2) applies stablehlo.add across dimensions = [1] : (tensor<2x12xf32>, tensor<f32>) -> tensor<2xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<2xf32>) -> tensor<2x1xf32>
    %cst_3 = stablehlo.constant dense<1.200000e+01> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %10 = stablehlo.divide %8, %9 : tensor<2x1xf32>
    %11 = chlo.square %3 : tensor<2x1xf32> -> tensor<2x1xf32>
    %cst_4 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %13 = stablehlo.multiply %12, %3 : tensor<2x1xf32>
    %14 = stablehlo.subtract %10, %11 : tensor<2x1xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %15:2 = call @clip(%14, %c) : (tensor<2x1xf32>, tensor<i32>) -> (tensor<2x1xf32>, tensor<2x1xf32>)
    %16 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<2x1xf32>) -> tensor<2x12xf32>
    %17 = stablehlo.subtract %arg0, %16 : tensor<2x12xf32>
    %cst_5 = stablehlo.constant dense<9.99999974E-6> : tensor<f32>
    %18 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %19 = stablehlo.add %15#0, %18 : tensor<2x1xf32>
    %20 = stablehlo.rsqrt %19 : tensor<2x1xf32>
    %21 = stablehlo.divide %20, %19 : tensor<2x1xf32>
    %cst_6 = stablehlo.constant dense<-5.000000e-01> : tensor<f32>
    %22 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %23 = stablehlo.multiply %22, %21 : tensor<2x1xf32>
    %24 = stablehlo.broadcast_in_dim %20, dims = [0, 1] : (tensor<2x1xf32>) -> tensor<2x12xf32>
    %25 = stablehlo.multiply %17, %24 : tensor<2x12xf32>
    return %25, %6, %13, %15#1, %23, %20, %17 : tensor<2x12xf32>, tensor<2x12xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x12xf32>
  }
  func.func private @clip(%arg0: tensor<2x1xf32>, %arg1: tensor<i32>) -> (tensor<2x1xf32>, tensor<2x1xf32>) {
    %0 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %2 = stablehlo.maximum %1, %arg0 : tensor<2x1xf32>
    %3 = stablehlo.compare EQ, %arg0, %2, FLOAT : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<2x1xi1>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %6 = stablehlo.select %3, %4, %5 : tensor<2x1xi1>, tensor<2x1xf32>
    %7 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %8 = stablehlo.compare EQ, %7, %2, FLOAT : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<2x1xi1>
    %cst_1 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %cst_2 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %11 = stablehlo.select %8, %9, %10 : tensor<2x1xi1>, tensor<2x1xf32>
    %12 = stablehlo.divide %6, %11 : tensor<2x1xf32>
    return %2, %12 : tensor<2x1xf32>, tensor<2x1xf32>
  }
  func.func private @log_softmax(%arg0: tensor<2x4xf32>) -> (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x1xf32>) {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.maximum across dimensions = [1] : (tensor<2x4xf32>, tensor<f32>) -> tensor<2xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %2 = stablehlo.maximum %1, %0 : tensor<2xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<2xf32>) -> tensor<2x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<2x1xf32>) -> tensor<2x4xf32>
    %5 = stablehlo.subtract %arg0, %4 : tensor<2x4xf32>
    %6 = stablehlo.exponential %5 : tensor<2x4xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_1) applies stablehlo.add across dimensions = [1] : (tensor<2x4xf32>, tensor<f32>) -> tensor<2xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<2xf32>) -> tensor<2x1xf32>
    %9 = stablehlo.log %8 : tensor<2x1xf32>
    %10 = stablehlo.broadcast_in_dim %9, dims = [0, 1] : (tensor<2x1xf32>) -> tensor<2x4xf32>
    %11 = stablehlo.subtract %5, %10 : tensor<2x4xf32>
    return %11, %6, %8 : tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x1xf32>
  }
  func.func private @take_along_axis(%arg0: tensor<2x4xf32>, %arg1: tensor<2x1xi32>) -> (tensor<2x1xf32>, tensor<2x1x1xi32>) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<2x1xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<2x1xi32>, tensor<2x1xi32>) -> tensor<2x1xi1>
    %c_0 = stablehlo.constant dense<4> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<2x1xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<2x1xi32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<2x1xi1>, tensor<2x1xi32>
    %5 = stablehlo.reshape %4 : (tensor<2x1xi32>) -> tensor<2x1x1xi32>
    %c_1 = stablehlo.constant dense<3> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<2x1x1xi32>
    %7 = stablehlo.compare GE, %5, %6, SIGNED : (tensor<2x1x1xi32>, tensor<2x1x1xi32>) -> tensor<2x1x1xi1>
    %8 = stablehlo.broadcast_in_dim %c_1, dims = [2] : (tensor<1xi32>) -> tensor<1x1x1xi32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1, 2] : (tensor<1x1x1xi32>) -> tensor<2x1x1xi32>
    %10 = stablehlo.compare LE, %5, %9, SIGNED : (tensor<2x1x1xi32>, tensor<2x1x1xi32>) -> tensor<2x1x1xi1>
    %11 = stablehlo.and %7, %10 : tensor<2x1x1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %12 = stablehlo.reduce(%11 init: %c_3) applies stablehlo.and across dimensions = [2] : (tensor<2x1x1xi1>, tensor<i1>) -> tensor<2x1xi1>
    %13 = "stablehlo.gather"(%arg0, %5) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1>}> : (tensor<2x4xf32>, tensor<2x1x1xi32>) -> tensor<2x1xf32>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %15 = stablehlo.select %12, %13, %14 : tensor<2x1xi1>, tensor<2x1xf32>
    return %15, %5 : tensor<2x1xf32>, tensor<2x1x1xi32>
  }
  func.func private @take_along_axis_0(%arg0: tensor<2x1x1xi32>, %arg1: tensor<2x1xf32>) -> tensor<2x4xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x4xf32>
    %1 = "stablehlo.scatter"(%0, %arg0, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %2 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) : (tensor<2x4xf32>, tensor<2x1x1xi32>, tensor<2x1xf32>) -> tensor<2x4xf32>
    return %1 : tensor<2x4xf32>
  }
  func.func private @log_softmax_1(%arg0: tensor<2x4xf32>, %arg1: tensor<2x1xf32>, %arg2: tensor<2x4xf32>) -> tensor<2x4xf32> {
    %0 = stablehlo.negate %arg2 : tensor<2x4xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<2x4xf32>, tensor<f32>) -> tensor<2xf32>
    %2 = stablehlo.reshape %1 : (tensor<2xf32>) -> tensor<2x1xf32>
    %3 = stablehlo.divide %2, %arg1 : tensor<2x1xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.reduce(%3 init: %cst_0) applies stablehlo.add across dimensions = [1] : (tensor<2x1xf32>, tensor<f32>) -> tensor<2xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<2xf32>) -> tensor<2x4xf32>
    %6 = stablehlo.multiply %5, %arg0 : tensor<2x4xf32>
    %7 = stablehlo.add %arg2, %6 : tensor<2x4xf32>
    return %7 : tensor<2x4xf32>
  }
  func.func private @standardize_2(%arg0: tensor<2x12xf32>, %arg1: tensor<2x1xf32>, %arg2: tensor<2x1xf32>, %arg3: tensor<2x1xf32>, %arg4: tensor<2x1xf32>, %arg5: tensor<2x12xf32>, %arg6: tensor<2x12xf32>) -> tensor<2x12xf32> {
    %0 = stablehlo.multiply %arg5, %arg6 : tensor<2x12xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<2x12xf32>, tensor<f32>) -> tensor<2xf32>
    %2 = stablehlo.reshape %1 : (tensor<2xf32>) -> tensor<2x1xf32>
    %3 = stablehlo.broadcast_in_dim %arg4, dims = [0, 1] : (tensor<2x1xf32>) -> tensor<2x12xf32>
    %4 = stablehlo.multiply %arg6, %3 : tensor<2x12xf32>
    %5 = stablehlo.multiply %2, %arg3 : tensor<2x1xf32>
    %6 = stablehlo.negate %4 : tensor<2x12xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_0) applies stablehlo.add across dimensions = [1] : (tensor<2x12xf32>, tensor<f32>) -> tensor<2xf32>
    %8 = stablehlo.reshape %7 : (tensor<2xf32>) -> tensor<2x1xf32>
    %9 = call @clip_3(%arg2, %5) : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<2x1xf32>
    %10 = stablehlo.negate %9 : tensor<2x1xf32>
    %11 = stablehlo.multiply %10, %arg1 : tensor<2x1xf32>
    %12 = stablehlo.add %8, %11 : tensor<2x1xf32>
    %cst_1 = stablehlo.constant dense<1.200000e+01> : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %14 = stablehlo.divide %9, %13 : tensor<2x1xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %15 = stablehlo.reduce(%14 init: %cst_2) applies stablehlo.add across dimensions = [1] : (tensor<2x1xf32>, tensor<f32>) -> tensor<2xf32>
    %16 = stablehlo.broadcast_in_dim %15, dims = [0] : (tensor<2xf32>) -> tensor<2x12xf32>
    %17 = stablehlo.multiply %16, %arg0 : tensor<2x12xf32>
    %18 = stablehlo.add %4, %17 : tensor<2x12xf32>
    %cst_3 = stablehlo.constant dense<1.200000e+01> : tensor<f32>
    %19 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x1xf32>
    %20 = stablehlo.divide %12, %19 : tensor<2x1xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %21 = stablehlo.reduce(%20 init: %cst_4) applies stablehlo.add across dimensions = [1] : (tensor<2x1xf32>, tensor<f32>) -> tensor<2xf32>
    %22 = stablehlo.broadcast_in_dim %21, dims = [0] : (tensor<2xf32>) -> tensor<2x12xf32>
    %23 = stablehlo.add %18, %22 : tensor<2x12xf32>
    return %23 : tensor<2x12xf32>
  }
  func.func private @clip_3(%arg0: tensor<2x1xf32>, %arg1: tensor<2x1xf32>) -> tensor<2x1xf32> {
    %0 = stablehlo.multiply %arg1, %arg0 : tensor<2x1xf32>
    return %0 : tensor<2x1xf32>
  }
}
