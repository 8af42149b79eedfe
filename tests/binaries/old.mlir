module @jit_old attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<5x2x1xf32>, %arg1: tensor<2x3x3xf32>, %arg2: tensor<2xi32>) -> (tensor<5x3xf32> {jax.result_info = "result[0]"}, tensor<2x5xf32> {jax.result_info = "result[1]"}, tensor<3x5xf32> {jax.result_info = "result[2]"}, tensor<3x4xf32> {jax.result_info = "result[3]"}, tensor<3x5xbf16> {jax.result_info = "result[4]"}, tensor<2xi32> {jax.result_info = "result[5]"}) {
    %c = stablehlo.constant dense<[true, false, true, true, false]> : tensor<5xi1>
    %cst = stablehlo.constant dense<[(1.000000e+00,2.000000e+00), (0.000000e+00,3.000000e+00), (-1.000000e+00,0.000000e+00)]> : tensor<3xcomplex<f32>>
    %c_0 = stablehlo.constant dense<[3, 15]> : tensor<2xui4>
    %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [0, f, b]x[i, 0, o]->[f, b, 0], window = {stride = [2], pad = [[1, 2]], lhs_dilate = [2], rhs_dilate = [1], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<5x2x1xf32>, tensor<2x3x3xf32>) -> tensor<3x1x5xf32>
    %1 = stablehlo.reshape %0 : (tensor<3x1x5xf32>) -> tensor<3x5xf32>
    %cst_1 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<f32>
    %3 = "stablehlo.reduce_window"(%1, %2) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 0], [1, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 2>, window_strides = array<i64: 1, 2>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %42 = stablehlo.maximum %arg3, %arg4 : tensor<f32>
      stablehlo.return %42 : tensor<f32>
    }) : (tensor<3x5xf32>, tensor<f32>) -> tensor<3x3xf32>
    %4 = stablehlo.transpose %1, dims = [1, 0] : (tensor<3x5xf32>) -> tensor<5x3xf32>
    %cst_2 = stablehlo.constant dense<1.600000e+01> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<3x3xf32>
    %6 = stablehlo.divide %3, %5 : tensor<3x3xf32>
    %7 = stablehlo.exponential %6 : tensor<3x3xf32>
    %8 = stablehlo.dot_general %4, %7, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<5x3xf32>, tensor<3x3xf32>) -> tensor<5x3xf32>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %10 = stablehlo.compare LT, %arg2, %9, SIGNED : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %c_4 = stablehlo.constant dense<3> : tensor<i32>
    %11 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %12 = stablehlo.add %arg2, %11 : tensor<2xi32>
    %13 = stablehlo.select %10, %12, %arg2 : tensor<2xi1>, tensor<2xi32>
    %14 = stablehlo.broadcast_in_dim %13, dims = [0] : (tensor<2xi32>) -> tensor<2x1xi32>
    %15 = "stablehlo.gather"(%1, %14) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 5>}> : (tensor<3x5xf32>, tensor<2x1xi32>) -> tensor<2x5xf32>
    %c_5 = stablehlo.constant dense<0> : tensor<i32>
    %16 = stablehlo.broadcast_in_dim %c_5, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %17 = stablehlo.compare LT, %arg2, %16, SIGNED : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %c_6 = stablehlo.constant dense<3> : tensor<i32>
    %18 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %19 = stablehlo.add %arg2, %18 : tensor<2xi32>
    %20 = stablehlo.select %17, %19, %arg2 : tensor<2xi1>, tensor<2xi32>
    %21 = stablehlo.broadcast_in_dim %20, dims = [0] : (tensor<2xi32>) -> tensor<2x1xi32>
    %cst_7 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %22 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<2x5xf32>
    %23 = "stablehlo.scatter"(%1, %21, %22) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %42 = stablehlo.add %arg3, %arg4 : tensor<f32>
      stablehlo.return %42 : tensor<f32>
    }) : (tensor<3x5xf32>, tensor<2x1xi32>, tensor<2x5xf32>) -> tensor<3x5xf32>
    %24 = stablehlo.slice %23 [0:2, 0:5] : (tensor<3x5xf32>) -> tensor<2x5xf32>
    %25 = stablehlo.add %15, %24 : tensor<2x5xf32>
    %26 = stablehlo.negate %1 : tensor<3x5xf32>
    %27 = call @_where(%c, %1, %26) : (tensor<5xi1>, tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xf32>
    %28 = "stablehlo.sort"(%27) <{dimension = 1 : i64, is_stable = true}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %42 = stablehlo.compare EQ, %arg3, %cst_9, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %43 = stablehlo.select %42, %cst_10, %arg3 : tensor<i1>, tensor<f32>
      %44 = stablehlo.compare NE, %arg3, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_11 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %45 = stablehlo.select %44, %cst_11, %43 : tensor<i1>, tensor<f32>
      %cst_12 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %46 = stablehlo.compare EQ, %arg4, %cst_12, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %47 = stablehlo.select %46, %cst_13, %arg4 : tensor<i1>, tensor<f32>
      %48 = stablehlo.compare NE, %arg4, %arg4, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_14 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %49 = stablehlo.select %48, %cst_14, %47 : tensor<i1>, tensor<f32>
      %50 = stablehlo.compare LT, %45, %49, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %50 : tensor<i1>
    }) : (tensor<3x5xf32>) -> tensor<3x5xf32>
    %29 = call @fft(%1) : (tensor<3x5xf32>) -> tensor<3x3xcomplex<f32>>
    %30 = stablehlo.broadcast_in_dim %cst, dims = [1] : (tensor<3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
    %31 = stablehlo.broadcast_in_dim %30, dims = [0, 1] : (tensor<1x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
    %32 = stablehlo.multiply %29, %31 : tensor<3x3xcomplex<f32>>
    %33 = call @fft_0(%32) : (tensor<3x3xcomplex<f32>>) -> tensor<3x4xf32>
    %34 = stablehlo.slice %arg2 [0:1] : (tensor<2xi32>) -> tensor<1xi32>
    %35 = stablehlo.reshape %34 : (tensor<1xi32>) -> tensor<i32>
    %36 = stablehlo.convert %1 : (tensor<3x5xf32>) -> tensor<3x5xf8E4M3FN>
    %37 = stablehlo.convert %36 : (tensor<3x5xf8E4M3FN>) -> tensor<3x5xbf16>
    %c_8 = stablehlo.constant dense<0> : tensor<i32>
    %38:3 = stablehlo.while(%iterArg = %c_8, %iterArg_9 = %35, %iterArg_10 = %37) : tensor<i32>, tensor<i32>, tensor<3x5xbf16>
    cond {
      %42 = stablehlo.compare LT, %iterArg, %iterArg_9, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %42 : tensor<i1>
    } do {
      %c_11 = stablehlo.constant dense<1> : tensor<i32>
      %42 = stablehlo.add %iterArg, %c_11 : tensor<i32>
      %cst_12 = stablehlo.constant dense<2.000000e+00> : tensor<bf16>
      %43 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<bf16>) -> tensor<3x5xbf16>
      %44 = stablehlo.multiply %iterArg_10, %43 : tensor<3x5xbf16>
      stablehlo.return %42, %iterArg_9, %44 : tensor<i32>, tensor<i32>, tensor<3x5xbf16>
    }
    %39 = stablehlo.convert %arg2 : (tensor<2xi32>) -> tensor<2xui4>
    %40 = stablehlo.subtract %39, %c_0 : tensor<2xui4>
    %41 = stablehlo.convert %40 : (tensor<2xui4>) -> tensor<2xi32>
    return %8, %25, %28, %33, %38#2, %41 : tensor<5x3xf32>, tensor<2x5xf32>, tensor<3x5xf32>, tensor<3x4xf32>, tensor<3x5xbf16>, tensor<2xi32>
  }
  func.func private @_where(%arg0: tensor<5xi1>, %arg1: tensor<3x5xf32>, %arg2: tensor<3x5xf32>) -> tensor<3x5xf32> {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<5xi1>) -> tensor<3x5xi1>
    %1 = stablehlo.select %0, %arg1, %arg2 : tensor<3x5xi1>, tensor<3x5xf32>
    return %1 : tensor<3x5xf32>
  }
  func.func private @fft(%arg0: tensor<3x5xf32>) -> tensor<3x3xcomplex<f32>> {
    %0 = stablehlo.fft %arg0, type = RFFT, length = [5] : (tensor<3x5xf32>) -> tensor<3x3xcomplex<f32>>
    return %0 : tensor<3x3xcomplex<f32>>
  }
  func.func private @fft_0(%arg0: tensor<3x3xcomplex<f32>>) -> tensor<3x4xf32> {
    %0 = stablehlo.fft %arg0, type = IRFFT, length = [4] : (tensor<3x3xcomplex<f32>>) -> tensor<3x4xf32>
    return %0 : tensor<3x4xf32>
  }
}
