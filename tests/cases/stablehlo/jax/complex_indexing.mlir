// Complex tensors are moved, gathered, scattered, sorted with a second key, reduced and carried through a scan.
// input: 3x4x2xf32 [-2.0, 3.0, 2.0, -1.0, 0.0, 2.0, 1.0, 2.0, 1.0, 0.0, 3.0, -3.0, 3.0, 4.0, 3.0, 4.0, 4.0, -3.0, 4.0, -2.0, -1.0, -4.0, 3.0, 2.0]
// input: 2x4x2xf32 [4.0, 4.0, 0.0, -4.0, -4.0, 1.0, 4.0, -3.0, -3.0, 4.0, -3.0, 2.0, 2.0, 1.0, -1.0, -1.0]
// input: 2xi32 [2, 0]
// expect: 6x4x2xf32 [0.0, 2.0, 0.0, 2.0, 0.0, 2.0, 0.0, 2.0, 0.0, 2.0, 1.0, 2.0, 3.0, 2.0, 0.0, 2.0, 0.0, 2.0, 0.0, 2.0, -1.0, -4.0, 0.0, 2.0, 0.0, 2.0, 2.0, -1.0, 4.0, -2.0, 0.0, 2.0, 0.0, 2.0, -2.0, 3.0, 4.0, -3.0, 0.0, 2.0, 0.0, 2.0, 0.0, 2.0, 0.0, 2.0, 0.0, 2.0]
// expect: 3x4x2xf32 [-2.0, 3.0, 2.0, -1.0, 0.0, 2.0, 1.0, 2.0, 4.0, 4.0, 0.0, -4.0, -4.0, 1.0, 4.0, -3.0, -3.0, 4.0, -3.0, 2.0, 2.0, 1.0, -1.0, -1.0]
// expect: 2x4x2xf32 [4.0, -3.0, 4.0, -2.0, -1.0, -4.0, 3.0, 2.0, -2.0, 3.0, 2.0, -1.0, 0.0, 2.0, 1.0, 2.0]
// expect: 3x4x2xf32 [-3.0, 4.0, -3.0, 2.0, 2.0, 1.0, -1.0, -1.0, 1.0, 0.0, 3.0, -3.0, 3.0, 4.0, 3.0, 4.0, 4.0, 4.0, 0.0, -4.0, -4.0, 1.0, 4.0, -3.0]
// expect: 3x4x2xf32 [-5.0, 7.0, -1.0, 1.0, 2.0, 3.0, 0.0, 1.0, 1.0, 0.0, 3.0, -3.0, 3.0, 4.0, 3.0, 4.0, 8.0, 1.0, 4.0, -6.0, -5.0, -3.0, 7.0, -1.0]
// expect: 3x4x2xf32 [-6.0, -17.0, -4.0, 7.0, -2.0, 4.0, 1.0, -3.0, 1.0, 0.0, 3.0, -3.0, 3.0, 4.0, 3.0, 4.0, 28.0, 4.0, -8.0, -16.0, 8.0, 15.0, 18.0, -1.0]
// expect: 3x4xi32 [-1, 0, 0, 0, 0, 0, 0, 0, -1, 0, 1, 1]
// expect: 3x4x2xf32 [-2.0, 3.0, 0.0, 2.0, 1.0, 2.0, 2.0, -1.0, 1.0, 0.0, 3.0, -3.0, 3.0, 4.0, 3.0, 4.0, -1.0, -4.0, 3.0, 2.0, 4.0, -3.0, 4.0, -2.0]
// expect: 3x4x2xf32 [-3.0, -2.0, -2.0, 0.0, -2.0, 1.0, 1.0, 2.0, 0.0, 1.0, 3.0, 3.0, -4.0, 3.0, -4.0, 3.0, 4.0, -1.0, -2.0, 3.0, 3.0, 4.0, 2.0, 4.0]
// expect: 4x2xf32 [4.0, -3.0, 4.0, -2.0, 3.0, 4.0, 3.0, 4.0]
// expect: 3x4xi1 [1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0]
// expect: 3x2xf32 [1.0, 6.0, 10.0, 5.0, 10.0, -7.0]
// expect: 4x2xf32 [1.0, 18.0, -6.0, -42.0, 32.0, 26.0, -35.0, 20.0]
// expect: 3x4x2xf32 [-2.0, 3.0, 0.0, 2.0, 0.0, 4.0, 1.0, 6.0, 1.0, 0.0, 4.0, -3.0, 7.0, 1.0, 10.0, 5.0, 4.0, -3.0, 8.0, -5.0, 7.0, -9.0, 10.0, -7.0]
// expect: 3x4x2xf32 [-2.0, 3.0, 2.0, -1.0, 0.0, 2.0, 1.0, 2.0, -2.0, 3.0, 3.0, -9.0, -8.0, 6.0, -5.0, 10.0, 1.0, 18.0, -6.0, -42.0, 32.0, 26.0, -35.0, 20.0]
// expect: 4x2xf32 [-68.0, 76.0, -168.0, 24.0, -154.0, -72.0, -80.0, 185.0]
// expect: 3x4x2xf32 [4.0, -4.0, 0.0, 4.0, -4.0, -1.0, 4.0, 3.0, -20.0, -4.0, -4.0, 8.0, -2.0, 8.0, 10.0, -5.0, -20.0, -4.0, -36.0, 12.0, 26.0, 32.0, 10.0, -55.0]
module @jit_complex_indexing attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<3x4xcomplex<f32>>, %arg1: tensor<2x4xcomplex<f32>>, %arg2: tensor<2xi32>) -> (tensor<6x4xcomplex<f32>> {jax.result_info = "result[0]"}, tensor<3x4xcomplex<f32>> {jax.result_info = "result[1]"}, tensor<2x4xcomplex<f32>> {jax.result_info = "result[2]"}, tensor<3x4xcomplex<f32>> {jax.result_info = "result[3]"}, tensor<3x4xcomplex<f32>> {jax.result_info = "result[4]"}, tensor<3x4xcomplex<f32>> {jax.result_info = "result[5]"}, tensor<3x4xi32> {jax.result_info = "result[6]"}, tensor<3x4xcomplex<f32>> {jax.result_info = "result[7]"}, tensor<3x4xcomplex<f32>> {jax.result_info = "result[8]"}, tensor<4xcomplex<f32>> {jax.result_info = "result[9]"}, tensor<3x4xi1> {jax.result_info = "result[10]"}, tensor<3xcomplex<f32>> {jax.result_info = "result[11]"}, tensor<4xcomplex<f32>> {jax.result_info = "result[12]"}, tensor<3x4xcomplex<f32>> {jax.result_info = "result[13]"}, tensor<3x4xcomplex<f32>> {jax.result_info = "result[14]"}, tensor<4xcomplex<f32>> {jax.result_info = "result[15][0]"}, tensor<3x4xcomplex<f32>> {jax.result_info = "result[15][1]"}) {
    %0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<3x4xcomplex<f32>>) -> tensor<4x3xcomplex<f32>>
    %1 = stablehlo.slice %0 [0:4, 0:3:2] : (tensor<4x3xcomplex<f32>>) -> tensor<4x2xcomplex<f32>>
    %2 = stablehlo.reverse %1, dims = [0] : tensor<4x2xcomplex<f32>>
    %cst = stablehlo.constant dense<(0.000000e+00,2.000000e+00)> : tensor<complex<f32>>
    %3 = call @_pad(%2, %cst) : (tensor<4x2xcomplex<f32>>, tensor<complex<f32>>) -> tensor<6x4xcomplex<f32>>
    %4 = stablehlo.slice %arg2 [0:1] : (tensor<2xi32>) -> tensor<1xi32>
    %5 = stablehlo.reshape %4 : (tensor<1xi32>) -> tensor<i32>
    %6 = stablehlo.slice %arg2 [1:2] : (tensor<2xi32>) -> tensor<1xi32>
    %7 = stablehlo.reshape %6 : (tensor<1xi32>) -> tensor<i32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %8 = stablehlo.compare LT, %5, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<3> : tensor<i32>
    %9 = stablehlo.add %5, %c_0 : tensor<i32>
    %10 = stablehlo.select %8, %9, %5 : tensor<i1>, tensor<i32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %11 = stablehlo.compare LT, %7, %c_1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_2 = stablehlo.constant dense<4> : tensor<i32>
    %12 = stablehlo.add %7, %c_2 : tensor<i32>
    %13 = stablehlo.select %11, %12, %7 : tensor<i1>, tensor<i32>
    %14 = stablehlo.dynamic_update_slice %arg0, %arg1, %10, %13 : (tensor<3x4xcomplex<f32>>, tensor<2x4xcomplex<f32>>, tensor<i32>, tensor<i32>) -> tensor<3x4xcomplex<f32>>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %15 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %16 = stablehlo.compare LT, %arg2, %15, SIGNED : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %c_4 = stablehlo.constant dense<3> : tensor<i32>
    %17 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %18 = stablehlo.add %arg2, %17 : tensor<2xi32>
    %19 = stablehlo.select %16, %18, %arg2 : tensor<2xi1>, tensor<2xi32>
    %20 = stablehlo.broadcast_in_dim %19, dims = [0] : (tensor<2xi32>) -> tensor<2x1xi32>
    %21 = "stablehlo.scatter"(%arg0, %20, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg3: tensor<complex<f32>>, %arg4: tensor<complex<f32>>):
      stablehlo.return %arg4 : tensor<complex<f32>>
    }) : (tensor<3x4xcomplex<f32>>, tensor<2x1xi32>, tensor<2x4xcomplex<f32>>) -> tensor<3x4xcomplex<f32>>
    %c_5 = stablehlo.constant dense<0> : tensor<i32>
    %22 = stablehlo.broadcast_in_dim %c_5, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %23 = stablehlo.compare LT, %arg2, %22, SIGNED : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %c_6 = stablehlo.constant dense<3> : tensor<i32>
    %24 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %25 = stablehlo.add %arg2, %24 : tensor<2xi32>
    %26 = stablehlo.select %23, %25, %arg2 : tensor<2xi1>, tensor<2xi32>
    %27 = stablehlo.broadcast_in_dim %26, dims = [0] : (tensor<2xi32>) -> tensor<2x1xi32>
    %28 = "stablehlo.scatter"(%arg0, %27, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg3: tensor<complex<f32>>, %arg4: tensor<complex<f32>>):
      %63 = stablehlo.add %arg3, %arg4 : tensor<complex<f32>>
      stablehlo.return %63 : tensor<complex<f32>>
    }) : (tensor<3x4xcomplex<f32>>, tensor<2x1xi32>, tensor<2x4xcomplex<f32>>) -> tensor<3x4xcomplex<f32>>
    %c_7 = stablehlo.constant dense<0> : tensor<i32>
    %29 = stablehlo.broadcast_in_dim %c_7, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %30 = stablehlo.compare LT, %arg2, %29, SIGNED : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %c_8 = stablehlo.constant dense<3> : tensor<i32>
    %31 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %32 = stablehlo.add %arg2, %31 : tensor<2xi32>
    %33 = stablehlo.select %30, %32, %arg2 : tensor<2xi1>, tensor<2xi32>
    %34 = stablehlo.broadcast_in_dim %33, dims = [0] : (tensor<2xi32>) -> tensor<2x1xi32>
    %35 = "stablehlo.scatter"(%arg0, %34, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg3: tensor<complex<f32>>, %arg4: tensor<complex<f32>>):
      %63 = stablehlo.multiply %arg3, %arg4 : tensor<complex<f32>>
      stablehlo.return %63 : tensor<complex<f32>>
    }) : (tensor<3x4xcomplex<f32>>, tensor<2x1xi32>, tensor<2x4xcomplex<f32>>) -> tensor<3x4xcomplex<f32>>
    %36 = stablehlo.real %arg0 : (tensor<3x4xcomplex<f32>>) -> tensor<3x4xf32>
    %37 = stablehlo.convert %36 : (tensor<3x4xf32>) -> tensor<3x4xi32>
    %c_9 = stablehlo.constant dense<4> : tensor<i32>
    %38 = call @floor_divide(%37, %c_9) : (tensor<3x4xi32>, tensor<i32>) -> tensor<3x4xi32>
    %cst_10 = stablehlo.constant dense<(0.000000e+00,1.000000e+00)> : tensor<complex<f32>>
    %39 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<complex<f32>>) -> tensor<3x4xcomplex<f32>>
    %40 = stablehlo.multiply %arg0, %39 : tensor<3x4xcomplex<f32>>
    %41:3 = "stablehlo.sort"(%38, %arg0, %40) <{dimension = 1 : i64, is_stable = true}> ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>, %arg5: tensor<complex<f32>>, %arg6: tensor<complex<f32>>, %arg7: tensor<complex<f32>>, %arg8: tensor<complex<f32>>):
      %63 = stablehlo.real %arg5 : (tensor<complex<f32>>) -> tensor<f32>
      %cst_18 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %64 = stablehlo.compare EQ, %63, %cst_18, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_19 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %65 = stablehlo.select %64, %cst_19, %63 : tensor<i1>, tensor<f32>
      %66 = stablehlo.compare NE, %63, %63, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_20 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %67 = stablehlo.select %66, %cst_20, %65 : tensor<i1>, tensor<f32>
      %68 = stablehlo.imag %arg5 : (tensor<complex<f32>>) -> tensor<f32>
      %cst_21 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %69 = stablehlo.compare EQ, %68, %cst_21, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_22 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %70 = stablehlo.select %69, %cst_22, %68 : tensor<i1>, tensor<f32>
      %71 = stablehlo.compare NE, %68, %68, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_23 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %72 = stablehlo.select %71, %cst_23, %70 : tensor<i1>, tensor<f32>
      %73 = stablehlo.real %arg6 : (tensor<complex<f32>>) -> tensor<f32>
      %cst_24 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %74 = stablehlo.compare EQ, %73, %cst_24, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_25 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %75 = stablehlo.select %74, %cst_25, %73 : tensor<i1>, tensor<f32>
      %76 = stablehlo.compare NE, %73, %73, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_26 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %77 = stablehlo.select %76, %cst_26, %75 : tensor<i1>, tensor<f32>
      %78 = stablehlo.imag %arg6 : (tensor<complex<f32>>) -> tensor<f32>
      %cst_27 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %79 = stablehlo.compare EQ, %78, %cst_27, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_28 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %80 = stablehlo.select %79, %cst_28, %78 : tensor<i1>, tensor<f32>
      %81 = stablehlo.compare NE, %78, %78, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_29 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %82 = stablehlo.select %81, %cst_29, %80 : tensor<i1>, tensor<f32>
      %83 = stablehlo.compare LT, %72, %82, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %84 = stablehlo.compare LT, %67, %77, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %85 = stablehlo.compare EQ, %67, %77, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %86 = stablehlo.and %85, %83 : tensor<i1>
      %87 = stablehlo.or %84, %86 : tensor<i1>
      %88 = stablehlo.compare LT, %arg3, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %89 = stablehlo.compare EQ, %arg3, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %90 = stablehlo.and %89, %87 : tensor<i1>
      %91 = stablehlo.or %88, %90 : tensor<i1>
      stablehlo.return %91 : tensor<i1>
    }) : (tensor<3x4xi32>, tensor<3x4xcomplex<f32>>, tensor<3x4xcomplex<f32>>) -> (tensor<3x4xi32>, tensor<3x4xcomplex<f32>>, tensor<3x4xcomplex<f32>>)
    %cst_11 = stablehlo.constant dense<(0xFF800000,0.000000e+00)> : tensor<complex<f32>>
    %42 = stablehlo.reduce(%arg0 init: %cst_11) across dimensions = [0] : (tensor<3x4xcomplex<f32>>, tensor<complex<f32>>) -> tensor<4xcomplex<f32>>
     reducer(%arg3: tensor<complex<f32>>, %arg4: tensor<complex<f32>>)  {
      %63 = stablehlo.real %arg3 : (tensor<complex<f32>>) -> tensor<f32>
      %64 = stablehlo.real %arg4 : (tensor<complex<f32>>) -> tensor<f32>
      %65 = stablehlo.compare EQ, %63, %64, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %66 = stablehlo.compare GT, %63, %64, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %67 = stablehlo.imag %arg3 : (tensor<complex<f32>>) -> tensor<f32>
      %68 = stablehlo.imag %arg4 : (tensor<complex<f32>>) -> tensor<f32>
      %69 = stablehlo.compare GT, %67, %68, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %70 = stablehlo.select %65, %69, %66 : tensor<i1>, tensor<i1>
      %71 = stablehlo.select %70, %arg3, %arg4 : tensor<i1>, tensor<complex<f32>>
      stablehlo.return %71 : tensor<complex<f32>>
    }
    %43 = stablehlo.slice %arg0 [0:1, 0:4] : (tensor<3x4xcomplex<f32>>) -> tensor<1x4xcomplex<f32>>
    %44 = stablehlo.reshape %43 : (tensor<1x4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
    %45 = stablehlo.broadcast_in_dim %44, dims = [1] : (tensor<4xcomplex<f32>>) -> tensor<1x4xcomplex<f32>>
    %46 = stablehlo.broadcast_in_dim %45, dims = [0, 1] : (tensor<1x4xcomplex<f32>>) -> tensor<3x4xcomplex<f32>>
    %47 = stablehlo.compare EQ, %arg0, %46, FLOAT : (tensor<3x4xcomplex<f32>>, tensor<3x4xcomplex<f32>>) -> tensor<3x4xi1>
    %48 = stablehlo.slice %arg1 [0:1, 0:4] : (tensor<2x4xcomplex<f32>>) -> tensor<1x4xcomplex<f32>>
    %49 = stablehlo.reshape %48 : (tensor<1x4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
    %cst_12 = stablehlo.constant dense<(0.000000e+00,0.000000e+00)> : tensor<complex<f32>>
    %50 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<complex<f32>>) -> tensor<3x4xcomplex<f32>>
    %c_13 = stablehlo.constant dense<0> : tensor<i32>
    %51:4 = stablehlo.while(%iterArg = %arg0, %iterArg_18 = %c_13, %iterArg_19 = %49, %iterArg_20 = %50) : tensor<3x4xcomplex<f32>>, tensor<i32>, tensor<4xcomplex<f32>>, tensor<3x4xcomplex<f32>>
    cond {
      %c_21 = stablehlo.constant dense<3> : tensor<i32>
      %63 = stablehlo.compare LT, %iterArg_18, %c_21, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %63 : tensor<i1>
    } do {
      %63 = func.call @dynamic_index_in_dim(%iterArg, %iterArg_18) : (tensor<3x4xcomplex<f32>>, tensor<i32>) -> tensor<4xcomplex<f32>>
      %64:2 = func.call @closed_call(%iterArg_19, %63) : (tensor<4xcomplex<f32>>, tensor<4xcomplex<f32>>) -> (tensor<4xcomplex<f32>>, tensor<4xcomplex<f32>>)
      %65 = func.call @dynamic_update_index_in_dim(%iterArg_20, %64#1, %iterArg_18) : (tensor<3x4xcomplex<f32>>, tensor<4xcomplex<f32>>, tensor<i32>) -> tensor<3x4xcomplex<f32>>
      %c_21 = stablehlo.constant dense<1> : tensor<i32>
      %66 = stablehlo.add %iterArg_18, %c_21 : tensor<i32>
      stablehlo.return %iterArg, %66, %64#0, %65 : tensor<3x4xcomplex<f32>>, tensor<i32>, tensor<4xcomplex<f32>>, tensor<3x4xcomplex<f32>>
    }
    %c_14 = stablehlo.constant dense<0> : tensor<i32>
    %52 = stablehlo.broadcast_in_dim %c_14, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %53 = stablehlo.compare LT, %arg2, %52, SIGNED : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %c_15 = stablehlo.constant dense<3> : tensor<i32>
    %54 = stablehlo.broadcast_in_dim %c_15, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %55 = stablehlo.add %arg2, %54 : tensor<2xi32>
    %56 = stablehlo.select %53, %55, %arg2 : tensor<2xi1>, tensor<2xi32>
    %57 = stablehlo.broadcast_in_dim %56, dims = [0] : (tensor<2xi32>) -> tensor<2x1xi32>
    %58 = "stablehlo.gather"(%arg0, %57) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 4>}> : (tensor<3x4xcomplex<f32>>, tensor<2x1xi32>) -> tensor<2x4xcomplex<f32>>
    %cst_16 = stablehlo.constant dense<(0.000000e+00,0.000000e+00)> : tensor<complex<f32>>
    %59 = stablehlo.reduce(%arg0 init: %cst_16) applies stablehlo.add across dimensions = [1] : (tensor<3x4xcomplex<f32>>, tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
    %cst_17 = stablehlo.constant dense<(1.000000e+00,0.000000e+00)> : tensor<complex<f32>>
    %60 = stablehlo.reduce(%arg0 init: %cst_17) applies stablehlo.multiply across dimensions = [0] : (tensor<3x4xcomplex<f32>>, tensor<complex<f32>>) -> tensor<4xcomplex<f32>>
    %61 = call @cumsum(%arg0) : (tensor<3x4xcomplex<f32>>) -> tensor<3x4xcomplex<f32>>
    %62 = call @cumprod(%arg0) : (tensor<3x4xcomplex<f32>>) -> tensor<3x4xcomplex<f32>>
    return %3, %14, %58, %21, %28, %35, %41#0, %41#1, %41#2, %42, %47, %59, %60, %61, %62, %51#2, %51#3 : tensor<6x4xcomplex<f32>>, tensor<3x4xcomplex<f32>>, tensor<2x4xcomplex<f32>>, tensor<3x4xcomplex<f32>>, tensor<3x4xcomplex<f32>>, tensor<3x4xcomplex<f32>>, tensor<3x4xi32>, tensor<3x4xcomplex<f32>>, tensor<3x4xcomplex<f32>>, tensor<4xcomplex<f32>>, tensor<3x4xi1>, tensor<3xcomplex<f32>>, tensor<4xcomplex<f32>>, tensor<3x4xcomplex<f32>>, tensor<3x4xcomplex<f32>>, tensor<4xcomplex<f32>>, tensor<3x4xcomplex<f32>>
  }
  func.func private @_pad(%arg0: tensor<4x2xcomplex<f32>>, %arg1: tensor<complex<f32>>) -> tensor<6x4xcomplex<f32>> {
    %0 = stablehlo.convert %arg1 : tensor<complex<f32>>
    %1 = stablehlo.pad %arg0, %0, low = [1, 1], high = [1, 1], interior = [0, 0] : (tensor<4x2xcomplex<f32>>, tensor<complex<f32>>) -> tensor<6x4xcomplex<f32>>
    return %1 : tensor<6x4xcomplex<f32>>
  }
  func.func private @floor_divide(%arg0: tensor<3x4xi32>, %arg1: tensor<i32>) -> tensor<3x4xi32> {
    %0 = stablehlo.convert %arg1 : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i32>) -> tensor<3x4xi32>
    %2 = stablehlo.divide %arg0, %1 : tensor<3x4xi32>
    %3 = stablehlo.sign %arg0 : tensor<3x4xi32>
    %4 = stablehlo.sign %0 : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [] : (tensor<i32>) -> tensor<3x4xi32>
    %6 = stablehlo.compare NE, %3, %5, SIGNED : (tensor<3x4xi32>, tensor<3x4xi32>) -> tensor<3x4xi1>
    %7 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i32>) -> tensor<3x4xi32>
    %8 = stablehlo.remainder %arg0, %7 : tensor<3x4xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<3x4xi32>
    %10 = stablehlo.compare NE, %8, %9, SIGNED : (tensor<3x4xi32>, tensor<3x4xi32>) -> tensor<3x4xi1>
    %11 = stablehlo.and %6, %10 : tensor<3x4xi1>
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %12 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<3x4xi32>
    %13 = stablehlo.subtract %2, %12 : tensor<3x4xi32>
    %14 = call @_where(%11, %13, %2) : (tensor<3x4xi1>, tensor<3x4xi32>, tensor<3x4xi32>) -> tensor<3x4xi32>
    return %14 : tensor<3x4xi32>
  }
  func.func private @_where(%arg0: tensor<3x4xi1>, %arg1: tensor<3x4xi32>, %arg2: tensor<3x4xi32>) -> tensor<3x4xi32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<3x4xi1>, tensor<3x4xi32>
    return %0 : tensor<3x4xi32>
  }
  func.func private @dynamic_index_in_dim(%arg0: tensor<3x4xcomplex<f32>>, %arg1: tensor<i32>) -> tensor<4xcomplex<f32>> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.dynamic_slice %arg0, %arg1, %c, sizes = [1, 4] : (tensor<3x4xcomplex<f32>>, tensor<i32>, tensor<i32>) -> tensor<1x4xcomplex<f32>>
    %1 = stablehlo.reshape %0 : (tensor<1x4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
    return %1 : tensor<4xcomplex<f32>>
  }
  func.func private @closed_call(%arg0: tensor<4xcomplex<f32>>, %arg1: tensor<4xcomplex<f32>>) -> (tensor<4xcomplex<f32>>, tensor<4xcomplex<f32>>) {
    %0 = stablehlo.multiply %arg0, %arg1 : tensor<4xcomplex<f32>>
    %1 = stablehlo.real %arg0 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    %2 = stablehlo.imag %arg0 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    %3 = stablehlo.negate %2 : tensor<4xf32>
    %4 = stablehlo.complex %1, %3 : tensor<4xcomplex<f32>>
    return %0, %4 : tensor<4xcomplex<f32>>, tensor<4xcomplex<f32>>
  }
  func.func private @dynamic_update_index_in_dim(%arg0: tensor<3x4xcomplex<f32>>, %arg1: tensor<4xcomplex<f32>>, %arg2: tensor<i32>) -> tensor<3x4xcomplex<f32>> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<4xcomplex<f32>>) -> tensor<1x4xcomplex<f32>>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c : (tensor<3x4xcomplex<f32>>, tensor<1x4xcomplex<f32>>, tensor<i32>, tensor<i32>) -> tensor<3x4xcomplex<f32>>
    return %1 : tensor<3x4xcomplex<f32>>
  }
  func.func private @cumsum(%arg0: tensor<3x4xcomplex<f32>>) -> tensor<3x4xcomplex<f32>> {
    %0 = call @cumsum_0(%arg0) : (tensor<3x4xcomplex<f32>>) -> tensor<3x4xcomplex<f32>>
    return %0 : tensor<3x4xcomplex<f32>>
  }
  func.func private @cumsum_0(%arg0: tensor<3x4xcomplex<f32>>) -> tensor<3x4xcomplex<f32>> {
    %cst = stablehlo.constant dense<(0.000000e+00,0.000000e+00)> : tensor<complex<f32>>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<complex<f32>>) -> tensor<complex<f32>>
    %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 0], [3, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 4>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<complex<f32>>, %arg2: tensor<complex<f32>>):
      %2 = stablehlo.add %arg1, %arg2 : tensor<complex<f32>>
      stablehlo.return %2 : tensor<complex<f32>>
    }) : (tensor<3x4xcomplex<f32>>, tensor<complex<f32>>) -> tensor<3x4xcomplex<f32>>
    return %1 : tensor<3x4xcomplex<f32>>
  }
  func.func private @cumprod(%arg0: tensor<3x4xcomplex<f32>>) -> tensor<3x4xcomplex<f32>> {
    %0 = call @cumprod_1(%arg0) : (tensor<3x4xcomplex<f32>>) -> tensor<3x4xcomplex<f32>>
    return %0 : tensor<3x4xcomplex<f32>>
  }
  func.func private @cumprod_1(%arg0: tensor<3x4xcomplex<f32>>) -> tensor<3x4xcomplex<f32>> {
    %cst = stablehlo.constant dense<(1.000000e+00,0.000000e+00)> : tensor<complex<f32>>
    %0 = "stablehlo.reduce_window"(%arg0, %cst) <{base_dilations = array<i64: 1, 1>, padding = dense<[[2, 0], [0, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 3, 1>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<complex<f32>>, %arg2: tensor<complex<f32>>):
      %1 = stablehlo.multiply %arg1, %arg2 : tensor<complex<f32>>
      stablehlo.return %1 : tensor<complex<f32>>
    }) : (tensor<3x4xcomplex<f32>>, tensor<complex<f32>>) -> tensor<3x4xcomplex<f32>>
    return %0 : tensor<3x4xcomplex<f32>>
  }
}
