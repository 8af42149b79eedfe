// Short and long sums of products, with batches, with a real factor, and in a convolution.
// input: 2x3x6x2xf32 [3.0, 3.0, 2.0, 2.0, 3.0, -2.0, -3.0, 2.0, -4.0, -3.0, -1.0, 0.0, 2.0, 0.0, -3.0, -2.0, 3.0, -1.0, 3.0, 3.0, 0.0, 0.0, -4.0, -3.0, -1.0, 2.0, -2.0, -3.0, 1.0, -1.0, 0.0, 3.0, 4.0, -4.0, -2.0, 2.0, 0.0, -3.0, 1.0, -2.0, 2.0, 1.0, -4.0, 3.0, -2.0, -3.0, 1.0, 1.0, 3.0, 0.0, -3.0, 4.0, 3.0, 3.0, 0.0, -3.0, 2.0, 0.0, 2.0, -4.0, 3.0, 1.0, -4.0, 0.0, 1.0, -2.0, -1.0, -2.0, 0.0, -1.0, -3.0, 0.0]
// input: 6x2x2xf32 [4.0, -4.0, 0.0, 2.0, -3.0, -4.0, 4.0, 4.0, -1.0, 4.0, -4.0, -3.0, -4.0, 1.0, 1.0, 4.0, 2.0, 4.0, -2.0, 0.0, 1.0, -4.0, -4.0, 0.0]
// input: 2x3xf32 [4.0, -1.0, -2.0, 0.0, 1.0, 0.0]
// expect: 2x3x2x2xf32 [44.0, -29.0, -23.0, 17.0, -21.0, 27.0, -12.0, 6.0, 28.0, 40.0, -19.0, -18.0, -3.0, -36.0, -3.0, -25.0, 15.0, 5.0, -31.0, 2.0, 42.0, 31.0, -9.0, -9.0]
// expect: 2x2x6x2xf32 [1.0, 14.0, 2.0, 7.0, 22.0, 4.0, -15.0, 0.0, 1.0, -9.0, -13.0, -15.0, 2.0, 7.0, 0.0, 32.0, -6.0, -2.0, -4.0, -23.0, -22.0, -18.0, 14.0, 17.0, 8.0, 6.0, -27.0, 5.0, 17.0, -2.0, 8.0, -4.0, -2.0, 3.0, 0.0, -18.0, -27.0, 5.0, 6.0, -28.0, -21.0, 8.0, 18.0, 28.0, -14.0, 13.0, 25.0, 19.0]
// expect: 2x2x6x2xf32 [12.0, 8.0, 15.0, 16.0, 7.0, -5.0, -15.0, -1.0, -24.0, -4.0, 4.0, -1.0, 2.0, 0.0, -3.0, -2.0, 3.0, -1.0, 3.0, 3.0, 0.0, 0.0, -4.0, -3.0, -9.0, -14.0, 15.0, -12.0, 3.0, 5.0, -14.0, 19.0, -10.0, -10.0, 8.0, 8.0, 3.0, 0.0, -3.0, 4.0, 3.0, 3.0, 0.0, -3.0, 2.0, 0.0, 2.0, -4.0]
// expect: 2x2x3x2xf32 [12.0, 9.0, 44.0, 28.0, -35.0, -8.0, -9.0, 7.0, -21.0, -1.0, 8.0, 7.0, 9.0, -1.0, 13.0, 5.0, 4.0, 43.0, -6.0, -7.0, -40.0, 32.0, 22.0, -27.0]
// expect: 2xf32 [226.0, 0.0]
module @jit_complex_products attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x3x6xcomplex<f32>>, %arg1: tensor<6x2xcomplex<f32>>, %arg2: tensor<2x3xf32>) -> (tensor<2x3x2xcomplex<f32>> {jax.result_info = "result[0]"}, tensor<2x2x6xcomplex<f32>> {jax.result_info = "result[1]"}, tensor<2x2x6xcomplex<f32>> {jax.result_info = "result[2]"}, tensor<2x2x3xcomplex<f32>> {jax.result_info = "result[3]"}, tensor<complex<f32>> {jax.result_info = "result[4]"}) {
    %0 = stablehlo.reshape %arg1 : (tensor<6x2xcomplex<f32>>) -> tensor<2x3x2xcomplex<f32>>
    %1 = stablehlo.real %arg0 : (tensor<2x3x6xcomplex<f32>>) -> tensor<2x3x6xf32>
    %2 = stablehlo.imag %arg0 : (tensor<2x3x6xcomplex<f32>>) -> tensor<2x3x6xf32>
    %3 = stablehlo.real %0 : (tensor<2x3x2xcomplex<f32>>) -> tensor<2x3x2xf32>
    %4 = stablehlo.imag %0 : (tensor<2x3x2xcomplex<f32>>) -> tensor<2x3x2xf32>
    %5 = stablehlo.add %1, %2 : tensor<2x3x6xf32>
    %6 = stablehlo.convolution(%5, %3) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [2], pad = [[1, 0]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x3x6xf32>, tensor<2x3x2xf32>) -> tensor<2x2x3xf32>
    %7 = stablehlo.subtract %4, %3 : tensor<2x3x2xf32>
    %8 = stablehlo.convolution(%1, %7) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [2], pad = [[1, 0]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x3x6xf32>, tensor<2x3x2xf32>) -> tensor<2x2x3xf32>
    %9 = stablehlo.add %3, %4 : tensor<2x3x2xf32>
    %10 = stablehlo.convolution(%2, %9) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [2], pad = [[1, 0]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x3x6xf32>, tensor<2x3x2xf32>) -> tensor<2x2x3xf32>
    %11 = stablehlo.subtract %6, %10 : tensor<2x2x3xf32>
    %12 = stablehlo.add %6, %8 : tensor<2x2x3xf32>
    %13 = stablehlo.complex %11, %12 : tensor<2x2x3xcomplex<f32>>
    %14 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x3x6xcomplex<f32>>, tensor<6x2xcomplex<f32>>) -> tensor<2x3x2xcomplex<f32>>
    %15 = stablehlo.slice %arg0 [0:2, 0:3, 0:2] : (tensor<2x3x6xcomplex<f32>>) -> tensor<2x3x2xcomplex<f32>>
    %16 = stablehlo.dot_general %15, %arg0, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x3x2xcomplex<f32>>, tensor<2x3x6xcomplex<f32>>) -> tensor<2x2x6xcomplex<f32>>
    %17 = stablehlo.convert %arg2 : (tensor<2x3xf32>) -> tensor<2x3xcomplex<f32>>
    %18 = stablehlo.convert %arg0 : tensor<2x3x6xcomplex<f32>>
    %19 = stablehlo.dot_general %17, %18, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x3xcomplex<f32>>, tensor<2x3x6xcomplex<f32>>) -> tensor<2x2x6xcomplex<f32>>
    %20 = stablehlo.transpose %19, dims = [1, 0, 2] : (tensor<2x2x6xcomplex<f32>>) -> tensor<2x2x6xcomplex<f32>>
    %21 = stablehlo.real %arg1 : (tensor<6x2xcomplex<f32>>) -> tensor<6x2xf32>
    %22 = stablehlo.imag %arg1 : (tensor<6x2xcomplex<f32>>) -> tensor<6x2xf32>
    %23 = stablehlo.negate %22 : tensor<6x2xf32>
    %24 = stablehlo.complex %21, %23 : tensor<6x2xcomplex<f32>>
    %25 = stablehlo.reshape %24 : (tensor<6x2xcomplex<f32>>) -> tensor<12xcomplex<f32>>
    %26 = stablehlo.reshape %arg1 : (tensor<6x2xcomplex<f32>>) -> tensor<12xcomplex<f32>>
    %27 = stablehlo.dot_general %25, %26, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<12xcomplex<f32>>, tensor<12xcomplex<f32>>) -> tensor<complex<f32>>
    return %14, %16, %20, %13, %27 : tensor<2x3x2xcomplex<f32>>, tensor<2x2x6xcomplex<f32>>, tensor<2x2x6xcomplex<f32>>, tensor<2x2x3xcomplex<f32>>, tensor<complex<f32>>
  }
}
