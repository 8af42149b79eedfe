// Of a complex matrix, and of a companion matrix that must be balanced: its roots are 1, 1000 and a million.
// tolerance: 1e-12
// input: 2x1x4x4xf64 [-1.45, -2.23, 1.38, 1.21, -0.49, 1.31, 2.06, -5.54, -0.06, 2.74, 2.89, -3.19, -0.76, -2.0, 3.61, -0.67, 0.1, 1.64, 0.71, -0.36, -0.05, -0.1, -0.29, -1.8, -1.23, -2.32, -3.67, -1.58, -0.02, 3.44, 1.7, -1.08]
// input: 4xf64 [1.0, -1001001.0, 1001001000.0, -1000000000.0]
// expect: 1x4xf64 [-4.929106684658264, -0.8564583626754444, 2.2349935055151464, 4.952000113247141]
// expect: 1x4x4xf64 [-4.440892098500626e-15, -6.661338147750939e-16, -1.2212453270876722e-15, -1.9984014443252818e-15, -2.220446049250313e-15, -3.3306690738754696e-16, -1.6653345369377348e-15, -2.6645352591003757e-15, -4.996003610813204e-16, -6.331740687315346e-17, -2.4424906541753444e-15, 1.7763568394002505e-15, -4.884981308350689e-15, -1.3877787807814457e-16, -1.6653345369377348e-16, 4.440892098500626e-16]
// expect: 1x4x4xf64 [8.326672684688674e-16, 6.661338147750939e-16, -1.4432899320127035e-15, 2.220446049250313e-16, -2.220446049250313e-16, -1.824929096727601e-15, 0.0, -2.6645352591003757e-15, -6.661338147750939e-16, -1.970645868709653e-15, 2.1649348980190553e-15, 8.881784197001252e-16, -4.440892098500626e-16, -5.551115123125783e-17, 1.5543122344752192e-15, -4.440892098500626e-16]
// expect: 1x4x4xf64 [-1.9984014443252818e-15, -2.6645352591003757e-15, -1.9984014443252818e-15, -3.9968028886505635e-15, -9.992007221626409e-16, -2.7755575615628914e-16, -7.979727989493313e-17, -1.9984014443252818e-15, -6.106226635438361e-16, -2.6645352591003757e-15, -1.3322676295501878e-15, -4.440892098500626e-16, 1.3877787807814457e-16, 1.7763568394002505e-15, 8.881784197001252e-16, 0.0]
// expect: 1x4x4xf64 [4.440892098500626e-16, -1.7763568394002505e-15, 3.9968028886505635e-15, 2.1649348980190553e-15, 9.43689570931383e-16, 8.743006318923108e-16, -1.2490009027033011e-15, 8.604228440844963e-16, -6.661338147750939e-16, -1.3877787807814457e-15, -1.6653345369377348e-15, -2.7755575615628914e-17, -1.1102230246251565e-16, -2.7755575615628914e-16, -1.3322676295501878e-15, 4.440892098500626e-16]
// expect: 1x4xf64 [0.9999999999999998, 1.0, 1.0, 0.9999999999999999]
// expect: 1x4xf64 [1.0, 1.0000000000000002, 1.0000000000000002, 1.0]
// expect: 1x4x4xf64 [-1.4499999999999966, -2.229999999999996, 1.3799999999999997, 1.2100000000000006, -0.48999999999999844, 1.310000000000003, 2.0600000000000014, -5.539999999999996, -0.06000000000000008, 2.7399999999999984, 2.8900000000000006, -3.189999999999998, -0.7599999999999986, -1.9999999999999987, 3.6099999999999977, -0.6699999999999944]
// expect: 1x4x4xf64 [0.09999999999999849, 1.639999999999997, 0.709999999999998, -0.3600000000000012, -0.050000000000000155, -0.09999999999999853, -0.2900000000000006, -1.8000000000000014, -1.2299999999999986, -2.3199999999999994, -3.6700000000000004, -1.579999999999998, -0.020000000000000906, 3.4399999999999986, 1.6999999999999964, -1.0800000000000014]
// expect: 1x4x4xf64 [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 1x4x4xf64 [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 3xf64 [0.9999999999999997, 999.9999999999997, 1000000.0000000002]
module @jit_complex_eigenvalues attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x1x4x4xf64>, %arg1: tensor<4xf64>) -> (tensor<1x4xf64> {jax.result_info = "result[0][0]"}, tensor<1x4x4xf64> {jax.result_info = "result[0][1]"}, tensor<1x4x4xf64> {jax.result_info = "result[0][2]"}, tensor<1x4x4xf64> {jax.result_info = "result[0][3]"}, tensor<1x4x4xf64> {jax.result_info = "result[0][4]"}, tensor<1x4xf64> {jax.result_info = "result[0][5]"}, tensor<1x4xf64> {jax.result_info = "result[0][6]"}, tensor<1x4x4xf64> {jax.result_info = "result[0][7]"}, tensor<1x4x4xf64> {jax.result_info = "result[0][8]"}, tensor<1x4x4xf64> {jax.result_info = "result[0][9]"}, tensor<1x4x4xf64> {jax.result_info = "result[0][10]"}, tensor<3xf64> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.slice %arg0 [0:1, 0:1, 0:4, 0:4] : (tensor<2x1x4x4xf64>) -> tensor<1x1x4x4xf64>
    %1 = stablehlo.reshape %0 : (tensor<1x1x4x4xf64>) -> tensor<1x4x4xf64>
    %2 = stablehlo.slice %arg0 [1:2, 0:1, 0:4, 0:4] : (tensor<2x1x4x4xf64>) -> tensor<1x1x4x4xf64>
    %3 = stablehlo.reshape %2 : (tensor<1x1x4x4xf64>) -> tensor<1x4x4xf64>
    %4 = stablehlo.complex %1, %3 : tensor<1x4x4xcomplex<f64>>
    %5:4 = stablehlo.custom_call @lapack_zgeev_ffi(%4) {backend_config = "", mhlo.backend_config = {compute_left = 86 : ui8, compute_right = 86 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], result_layouts = [dense<[1, 0]> : tensor<2xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l], [i, m, n], [i, o, p], [i]) {i=1, j=4, k=4, l=4, m=4, n=4, o=4, p=4}, custom>} : (tensor<1x4x4xcomplex<f64>>) -> (tensor<1x4xcomplex<f64>>, tensor<1x4x4xcomplex<f64>>, tensor<1x4x4xcomplex<f64>>, tensor<1xi32>)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %7 = stablehlo.compare EQ, %5#3, %6, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<1xi1>) -> tensor<1x1xi1>
    %cst = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %9 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<complex<f64>>) -> tensor<1x4xcomplex<f64>>
    %10 = stablehlo.broadcast_in_dim %8, dims = [0, 1] : (tensor<1x1xi1>) -> tensor<1x4xi1>
    %11 = stablehlo.select %10, %5#0, %9 : tensor<1x4xi1>, tensor<1x4xcomplex<f64>>
    %12 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<1xi1>) -> tensor<1x1x1xi1>
    %cst_0 = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %13 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<complex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %14 = stablehlo.broadcast_in_dim %12, dims = [0, 1, 2] : (tensor<1x1x1xi1>) -> tensor<1x4x4xi1>
    %15 = stablehlo.select %14, %5#1, %13 : tensor<1x4x4xi1>, tensor<1x4x4xcomplex<f64>>
    %16 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<1xi1>) -> tensor<1x1x1xi1>
    %cst_1 = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %17 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<complex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %18 = stablehlo.broadcast_in_dim %16, dims = [0, 1, 2] : (tensor<1x1x1xi1>) -> tensor<1x4x4xi1>
    %19 = stablehlo.select %18, %5#2, %17 : tensor<1x4x4xi1>, tensor<1x4x4xcomplex<f64>>
    %20:5 = stablehlo.custom_call @lapack_zgees_ffi(%4) {backend_config = "", mhlo.backend_config = {mode = 86 : ui8, sort = 78 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<0> : tensor<1xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n, o], [i, p], [i], [i]) {i=1, j=4, k=4, l=4, m=4, n=4, o=4, p=4}, custom>} : (tensor<1x4x4xcomplex<f64>>) -> (tensor<1x4x4xcomplex<f64>>, tensor<1x4x4xcomplex<f64>>, tensor<1x4xcomplex<f64>>, tensor<1xi32>, tensor<1xi32>)
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %21 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %22 = stablehlo.compare EQ, %20#4, %21, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %23 = stablehlo.broadcast_in_dim %22, dims = [0] : (tensor<1xi1>) -> tensor<1x1x1xi1>
    %cst_3 = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %24 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<complex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %25 = stablehlo.broadcast_in_dim %23, dims = [0, 1, 2] : (tensor<1x1x1xi1>) -> tensor<1x4x4xi1>
    %26 = stablehlo.select %25, %20#0, %24 : tensor<1x4x4xi1>, tensor<1x4x4xcomplex<f64>>
    %27 = stablehlo.broadcast_in_dim %22, dims = [0] : (tensor<1xi1>) -> tensor<1x1x1xi1>
    %cst_4 = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %28 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<complex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %29 = stablehlo.broadcast_in_dim %27, dims = [0, 1, 2] : (tensor<1x1x1xi1>) -> tensor<1x4x4xi1>
    %30 = stablehlo.select %29, %20#1, %28 : tensor<1x4x4xi1>, tensor<1x4x4xcomplex<f64>>
    %31 = stablehlo.reshape %4 : (tensor<1x4x4xcomplex<f64>>) -> tensor<4x4xcomplex<f64>>
    %32 = stablehlo.reshape %19 : (tensor<1x4x4xcomplex<f64>>) -> tensor<4x4xcomplex<f64>>
    %33 = stablehlo.dot_general %31, %32, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x4xcomplex<f64>>, tensor<4x4xcomplex<f64>>) -> tensor<4x4xcomplex<f64>>
    %34 = stablehlo.broadcast_in_dim %33, dims = [1, 2] : (tensor<4x4xcomplex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %35 = stablehlo.broadcast_in_dim %11, dims = [0, 2] : (tensor<1x4xcomplex<f64>>) -> tensor<1x1x4xcomplex<f64>>
    %36 = stablehlo.broadcast_in_dim %35, dims = [0, 1, 2] : (tensor<1x1x4xcomplex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %37 = stablehlo.multiply %19, %36 : tensor<1x4x4xcomplex<f64>>
    %38 = stablehlo.subtract %34, %37 : tensor<1x4x4xcomplex<f64>>
    %39 = stablehlo.real %15 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %40 = stablehlo.imag %15 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %41 = stablehlo.negate %40 : tensor<1x4x4xf64>
    %42 = stablehlo.complex %39, %41 : tensor<1x4x4xcomplex<f64>>
    %43 = stablehlo.transpose %42, dims = [0, 2, 1] : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %44 = stablehlo.reshape %43 : (tensor<1x4x4xcomplex<f64>>) -> tensor<4x4xcomplex<f64>>
    %45 = stablehlo.reshape %4 : (tensor<1x4x4xcomplex<f64>>) -> tensor<4x4xcomplex<f64>>
    %46 = stablehlo.dot_general %44, %45, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x4xcomplex<f64>>, tensor<4x4xcomplex<f64>>) -> tensor<4x4xcomplex<f64>>
    %47 = stablehlo.broadcast_in_dim %46, dims = [1, 2] : (tensor<4x4xcomplex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %48 = stablehlo.broadcast_in_dim %11, dims = [0, 1] : (tensor<1x4xcomplex<f64>>) -> tensor<1x4x1xcomplex<f64>>
    %49 = stablehlo.real %15 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %50 = stablehlo.imag %15 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %51 = stablehlo.negate %50 : tensor<1x4x4xf64>
    %52 = stablehlo.complex %49, %51 : tensor<1x4x4xcomplex<f64>>
    %53 = stablehlo.transpose %52, dims = [0, 2, 1] : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %54 = stablehlo.broadcast_in_dim %48, dims = [0, 1, 2] : (tensor<1x4x1xcomplex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %55 = stablehlo.multiply %54, %53 : tensor<1x4x4xcomplex<f64>>
    %56 = stablehlo.subtract %47, %55 : tensor<1x4x4xcomplex<f64>>
    %57 = call @norm(%15) : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4xf64>
    %58 = call @norm(%19) : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4xf64>
    %59 = call @tril(%26) : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %60 = stablehlo.real %11 : (tensor<1x4xcomplex<f64>>) -> tensor<1x4xf64>
    %61 = stablehlo.imag %11 : (tensor<1x4xcomplex<f64>>) -> tensor<1x4xf64>
    %cst_5 = stablehlo.constant dense<7.000000e+00> : tensor<f64>
    %62 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f64>) -> tensor<1x4xf64>
    %63 = stablehlo.divide %61, %62 : tensor<1x4xf64>
    %64 = stablehlo.add %60, %63 : tensor<1x4xf64>
    %65 = call @sort(%64) : (tensor<1x4xf64>) -> tensor<1x4xf64>
    %66 = stablehlo.reshape %30 : (tensor<1x4x4xcomplex<f64>>) -> tensor<4x4xcomplex<f64>>
    %67 = stablehlo.reshape %26 : (tensor<1x4x4xcomplex<f64>>) -> tensor<4x4xcomplex<f64>>
    %68 = stablehlo.dot_general %66, %67, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x4xcomplex<f64>>, tensor<4x4xcomplex<f64>>) -> tensor<4x4xcomplex<f64>>
    %69 = stablehlo.broadcast_in_dim %68, dims = [1, 2] : (tensor<4x4xcomplex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %70 = stablehlo.real %30 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %71 = stablehlo.imag %30 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %72 = stablehlo.negate %71 : tensor<1x4x4xf64>
    %73 = stablehlo.complex %70, %72 : tensor<1x4x4xcomplex<f64>>
    %74 = stablehlo.transpose %73, dims = [0, 2, 1] : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %75 = stablehlo.reshape %69 : (tensor<1x4x4xcomplex<f64>>) -> tensor<4x4xcomplex<f64>>
    %76 = stablehlo.reshape %74 : (tensor<1x4x4xcomplex<f64>>) -> tensor<4x4xcomplex<f64>>
    %77 = stablehlo.dot_general %75, %76, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x4xcomplex<f64>>, tensor<4x4xcomplex<f64>>) -> tensor<4x4xcomplex<f64>>
    %78 = stablehlo.broadcast_in_dim %77, dims = [1, 2] : (tensor<4x4xcomplex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %79 = stablehlo.real %38 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %80 = stablehlo.imag %38 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %81 = stablehlo.real %56 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %82 = stablehlo.imag %56 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %83 = stablehlo.real %78 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %84 = stablehlo.imag %78 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %85 = stablehlo.real %59 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %86 = stablehlo.imag %59 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %87 = call @atleast_1d(%arg1) : (tensor<4xf64>) -> tensor<4xf64>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
    %88 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f64>) -> tensor<4xf64>
    %89 = stablehlo.compare EQ, %87, %88, FLOAT : (tensor<4xf64>, tensor<4xf64>) -> tensor<4xi1>
    %c_7 = stablehlo.constant dense<true> : tensor<i1>
    %90 = stablehlo.reduce(%89 init: %c_7) applies stablehlo.and across dimensions = [0] : (tensor<4xi1>, tensor<i1>) -> tensor<i1>
    %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
    %91 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f64>) -> tensor<4xf64>
    %92 = stablehlo.compare EQ, %87, %91, FLOAT : (tensor<4xf64>, tensor<4xf64>) -> tensor<4xi1>
    %93 = call @argmin(%92) : (tensor<4xi1>) -> tensor<i64>
    %c_9 = stablehlo.constant dense<4> : tensor<i64>
    %94 = call @_where(%90, %c_9, %93) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
    %95 = call @_roots_with_zeros(%87, %94) : (tensor<4xf64>, tensor<i64>) -> tensor<3xcomplex<f64>>
    %96 = stablehlo.real %95 : (tensor<3xcomplex<f64>>) -> tensor<3xf64>
    %97 = call @sort_4(%96) : (tensor<3xf64>) -> tensor<3xf64>
    return %65, %79, %80, %81, %82, %57, %58, %83, %84, %85, %86, %97 : tensor<1x4xf64>, tensor<1x4x4xf64>, tensor<1x4x4xf64>, tensor<1x4x4xf64>, tensor<1x4x4xf64>, tensor<1x4xf64>, tensor<1x4xf64>, tensor<1x4x4xf64>, tensor<1x4x4xf64>, tensor<1x4x4xf64>, tensor<1x4x4xf64>, tensor<3xf64>
  }
  func.func private @norm(%arg0: tensor<1x4x4xcomplex<f64>>) -> tensor<1x4xf64> {
    %0 = stablehlo.real %arg0 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %1 = stablehlo.imag %arg0 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %2 = stablehlo.negate %1 : tensor<1x4x4xf64>
    %3 = stablehlo.complex %0, %2 : tensor<1x4x4xcomplex<f64>>
    %4 = stablehlo.multiply %arg0, %3 : tensor<1x4x4xcomplex<f64>>
    %5 = stablehlo.real %4 : (tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xf64>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f64>
    %6 = stablehlo.reduce(%5 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<1x4x4xf64>, tensor<f64>) -> tensor<1x4xf64>
    %7 = stablehlo.sqrt %6 : tensor<1x4xf64>
    return %7 : tensor<1x4xf64>
  }
  func.func private @tril(%arg0: tensor<1x4x4xcomplex<f64>>) -> tensor<1x4x4xcomplex<f64>> {
    %0 = stablehlo.iota dim = 0 : tensor<4x4xi64>
    %c = stablehlo.constant dense<-1> : tensor<i64>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i64>) -> tensor<4x4xi64>
    %2 = stablehlo.add %0, %1 : tensor<4x4xi64>
    %3 = stablehlo.iota dim = 1 : tensor<4x4xi64>
    %4 = stablehlo.compare GE, %2, %3, SIGNED : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi1>
    %5 = stablehlo.broadcast_in_dim %4, dims = [1, 2] : (tensor<4x4xi1>) -> tensor<1x4x4xi1>
    %cst = stablehlo.constant dense<(0.000000e+00,0.000000e+00)> : tensor<complex<f64>>
    %6 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<complex<f64>>) -> tensor<1x4x4xcomplex<f64>>
    %7 = stablehlo.select %5, %arg0, %6 : tensor<1x4x4xi1>, tensor<1x4x4xcomplex<f64>>
    return %7 : tensor<1x4x4xcomplex<f64>>
  }
  func.func private @sort(%arg0: tensor<1x4xf64>) -> tensor<1x4xf64> {
    %0 = "stablehlo.sort"(%arg0) <{dimension = 1 : i64, is_stable = true}> ({
    ^bb0(%arg1: tensor<f64>, %arg2: tensor<f64>):
      %cst = stablehlo.constant dense<0.000000e+00> : tensor<f64>
      %1 = stablehlo.compare EQ, %arg1, %cst, FLOAT : (tensor<f64>, tensor<f64>) -> tensor<i1>
      %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
      %2 = stablehlo.select %1, %cst_0, %arg1 : tensor<i1>, tensor<f64>
      %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f64>, tensor<f64>) -> tensor<i1>
      %cst_1 = stablehlo.constant dense<0x7FF8000000000000> : tensor<f64>
      %4 = stablehlo.select %3, %cst_1, %2 : tensor<i1>, tensor<f64>
      %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
      %5 = stablehlo.compare EQ, %arg2, %cst_2, FLOAT : (tensor<f64>, tensor<f64>) -> tensor<i1>
      %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
      %6 = stablehlo.select %5, %cst_3, %arg2 : tensor<i1>, tensor<f64>
      %7 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f64>, tensor<f64>) -> tensor<i1>
      %cst_4 = stablehlo.constant dense<0x7FF8000000000000> : tensor<f64>
      %8 = stablehlo.select %7, %cst_4, %6 : tensor<i1>, tensor<f64>
      %9 = stablehlo.compare LT, %4, %8, TOTALORDER : (tensor<f64>, tensor<f64>) -> tensor<i1>
      stablehlo.return %9 : tensor<i1>
    }) : (tensor<1x4xf64>) -> tensor<1x4xf64>
    return %0 : tensor<1x4xf64>
  }
  func.func private @atleast_1d(%arg0: tensor<4xf64>) -> tensor<4xf64> {
    return %arg0 : tensor<4xf64>
  }
  func.func private @argmin(%arg0: tensor<4xi1>) -> tensor<i64> {
    %0 = stablehlo.iota dim = 0 : tensor<4xi64>
    %c = stablehlo.constant dense<true> : tensor<i1>
    %c_0 = stablehlo.constant dense<0> : tensor<i64>
    %1:2 = stablehlo.reduce(%arg0 init: %c), (%0 init: %c_0) across dimensions = [0] : (tensor<4xi1>, tensor<4xi64>, tensor<i1>, tensor<i64>) -> (tensor<i1>, tensor<i64>)
     reducer(%arg1: tensor<i1>, %arg3: tensor<i1>) (%arg2: tensor<i64>, %arg4: tensor<i64>)  {
      %2 = stablehlo.compare LT, %arg1, %arg3, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %3 = stablehlo.compare NE, %arg1, %arg1, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %4 = stablehlo.or %2, %3 : tensor<i1>
      %5 = stablehlo.compare EQ, %arg1, %arg3, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %7 = stablehlo.and %5, %6 : tensor<i1>
      %8 = stablehlo.or %4, %7 : tensor<i1>
      %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<i1>
      %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i64>
      stablehlo.return %9, %10 : tensor<i1>, tensor<i64>
    }
    return %1#1 : tensor<i64>
  }
  func.func private @_where(%arg0: tensor<i1>, %arg1: tensor<i64>, %arg2: tensor<i64>) -> tensor<i64> {
    %0 = stablehlo.convert %arg1 : tensor<i64>
    %1 = stablehlo.select %arg0, %0, %arg2 : tensor<i1>, tensor<i64>
    return %1 : tensor<i64>
  }
  func.func private @_roots_with_zeros(%arg0: tensor<4xf64>, %arg1: tensor<i64>) -> tensor<3xcomplex<f64>> {
    %c = stablehlo.constant dense<4> : tensor<i64>
    %0 = stablehlo.compare EQ, %arg1, %c, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f64>
    %1 = call @_where_0(%0, %cst, %arg0) : (tensor<i1>, tensor<f64>, tensor<4xf64>) -> tensor<4xf64>
    %2 = stablehlo.negate %arg1 : tensor<i64>
    %3 = call @_roll_dynamic(%1, %2) : (tensor<4xf64>, tensor<i64>) -> tensor<4xf64>
    %4 = call @_roots_no_zeros(%3) : (tensor<4xf64>) -> tensor<3xcomplex<f64>>
    %cst_0 = stablehlo.constant dense<(0.000000e+00,0.000000e+00)> : tensor<complex<f64>>
    %5 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<complex<f64>>) -> tensor<3xcomplex<f64>>
    %6 = stablehlo.compare EQ, %4, %5, FLOAT : (tensor<3xcomplex<f64>>, tensor<3xcomplex<f64>>) -> tensor<3xi1>
    %7:2 = "stablehlo.sort"(%6, %4) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%arg2: tensor<i1>, %arg3: tensor<i1>, %arg4: tensor<complex<f64>>, %arg5: tensor<complex<f64>>):
      %13 = stablehlo.compare LT, %arg2, %arg3, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
      stablehlo.return %13 : tensor<i1>
    }) : (tensor<3xi1>, tensor<3xcomplex<f64>>) -> (tensor<3xi1>, tensor<3xcomplex<f64>>)
    %8 = stablehlo.iota dim = 0 : tensor<3xi64>
    %c_1 = stablehlo.constant dense<3> : tensor<i64>
    %9 = stablehlo.subtract %c_1, %arg1 : tensor<i64>
    %10 = stablehlo.broadcast_in_dim %9, dims = [] : (tensor<i64>) -> tensor<3xi64>
    %11 = stablehlo.compare LT, %8, %10, SIGNED : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi1>
    %cst_2 = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %12 = call @_where_3(%11, %7#1, %cst_2) : (tensor<3xi1>, tensor<3xcomplex<f64>>, tensor<complex<f64>>) -> tensor<3xcomplex<f64>>
    return %12 : tensor<3xcomplex<f64>>
  }
  func.func private @_where_0(%arg0: tensor<i1>, %arg1: tensor<f64>, %arg2: tensor<4xf64>) -> tensor<4xf64> {
    %0 = stablehlo.convert %arg1 : tensor<f64>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f64>) -> tensor<4xf64>
    %2 = stablehlo.select %arg0, %1, %arg2 : tensor<i1>, tensor<4xf64>
    return %2 : tensor<4xf64>
  }
  func.func private @_roll_dynamic(%arg0: tensor<4xf64>, %arg1: tensor<i64>) -> tensor<4xf64> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<i64>) -> tensor<1xi64>
    %1 = stablehlo.slice %0 [0:1] : (tensor<1xi64>) -> tensor<1xi64>
    %2 = stablehlo.reshape %1 : (tensor<1xi64>) -> tensor<i64>
    %3 = stablehlo.convert %2 : (tensor<i64>) -> tensor<i32>
    %c = stablehlo.constant dense<4> : tensor<i32>
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %4 = stablehlo.maximum %c, %c_0 : tensor<i32>
    %5 = call @remainder(%3, %4) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %6 = stablehlo.concatenate %arg0, %arg0, dim = 0 : (tensor<4xf64>, tensor<4xf64>) -> tensor<8xf64>
    %c_1 = stablehlo.constant dense<4> : tensor<i32>
    %7 = stablehlo.subtract %c_1, %5 : tensor<i32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %8 = stablehlo.compare LT, %7, %c_2, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_3 = stablehlo.constant dense<8> : tensor<i32>
    %9 = stablehlo.add %7, %c_3 : tensor<i32>
    %10 = stablehlo.select %8, %9, %7 : tensor<i1>, tensor<i32>
    %11 = stablehlo.dynamic_slice %6, %10, sizes = [4] : (tensor<8xf64>, tensor<i32>) -> tensor<4xf64>
    return %11 : tensor<4xf64>
  }
  func.func private @remainder(%arg0: tensor<i32>, %arg1: tensor<i32>) -> tensor<i32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.compare EQ, %arg1, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %1 = call @_where_1(%0, %c_0, %arg1) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %2 = stablehlo.remainder %arg0, %1 : tensor<i32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %3 = stablehlo.compare NE, %2, %c_1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %4 = stablehlo.compare LT, %2, %c_2, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.compare LT, %1, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %6 = stablehlo.compare NE, %4, %5, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
    %7 = stablehlo.and %6, %3 : tensor<i1>
    %8 = stablehlo.add %2, %1 : tensor<i32>
    %9 = stablehlo.select %7, %8, %2 : tensor<i1>, tensor<i32>
    return %9 : tensor<i32>
  }
  func.func private @_where_1(%arg0: tensor<i1>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i32>
    return %0 : tensor<i32>
  }
  func.func private @_roots_no_zeros(%arg0: tensor<4xf64>) -> tensor<3xcomplex<f64>> {
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f64>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f64>) -> tensor<2xf64>
    %1 = call @_diag(%0) : (tensor<2xf64>) -> tensor<3x3xf64>
    %2 = stablehlo.slice %arg0 [1:4] : (tensor<4xf64>) -> tensor<3xf64>
    %3 = stablehlo.negate %2 : tensor<3xf64>
    %4 = stablehlo.slice %arg0 [0:1] : (tensor<4xf64>) -> tensor<1xf64>
    %5 = stablehlo.reshape %4 : (tensor<1xf64>) -> tensor<f64>
    %6 = stablehlo.broadcast_in_dim %5, dims = [] : (tensor<f64>) -> tensor<3xf64>
    %7 = stablehlo.divide %3, %6 : tensor<3xf64>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %8 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %9 = "stablehlo.scatter"(%1, %8, %7) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg1: tensor<f64>, %arg2: tensor<f64>):
      stablehlo.return %arg2 : tensor<f64>
    }) : (tensor<3x3xf64>, tensor<1xi32>, tensor<3xf64>) -> tensor<3x3xf64>
    %10 = call @eigvals(%9) : (tensor<3x3xf64>) -> tensor<3xcomplex<f64>>
    return %10 : tensor<3xcomplex<f64>>
  }
  func.func private @_diag(%arg0: tensor<2xf64>) -> tensor<3x3xf64> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f64>
    %0 = stablehlo.pad %arg0, %cst, low = [1], high = [0], interior = [0] : (tensor<2xf64>, tensor<f64>) -> tensor<3xf64>
    %1 = stablehlo.iota dim = 0 : tensor<3x3xi64>
    %2 = stablehlo.iota dim = 1 : tensor<3x3xi64>
    %c = stablehlo.constant dense<-1> : tensor<i64>
    %3 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i64>) -> tensor<3x3xi64>
    %4 = stablehlo.add %1, %3 : tensor<3x3xi64>
    %5 = stablehlo.compare EQ, %4, %2, SIGNED : (tensor<3x3xi64>, tensor<3x3xi64>) -> tensor<3x3xi1>
    %6 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<3xf64>) -> tensor<3x1xf64>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
    %7 = call @_where_2(%5, %6, %cst_0) : (tensor<3x3xi1>, tensor<3x1xf64>, tensor<f64>) -> tensor<3x3xf64>
    return %7 : tensor<3x3xf64>
  }
  func.func private @_where_2(%arg0: tensor<3x3xi1>, %arg1: tensor<3x1xf64>, %arg2: tensor<f64>) -> tensor<3x3xf64> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [0, 1] : (tensor<3x1xf64>) -> tensor<3x3xf64>
    %1 = stablehlo.broadcast_in_dim %arg2, dims = [] : (tensor<f64>) -> tensor<3x3xf64>
    %2 = stablehlo.select %arg0, %0, %1 : tensor<3x3xi1>, tensor<3x3xf64>
    return %2 : tensor<3x3xf64>
  }
  func.func private @eigvals(%arg0: tensor<3x3xf64>) -> tensor<3xcomplex<f64>> {
    %0:5 = stablehlo.custom_call @lapack_dgeev_ffi(%arg0) {backend_config = "", mhlo.backend_config = {compute_left = 78 : ui8, compute_right = 78 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "0"}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>], result_layouts = [dense<0> : tensor<1xindex>, dense<0> : tensor<1xindex>, dense<[0, 1]> : tensor<2xindex>, dense<[0, 1]> : tensor<2xindex>, dense<> : tensor<0xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j])->([k], [l], [m, n], [o, p], []) {i=3, j=3, k=3, l=3, m=3, n=3, o=3, p=3}, custom>} : (tensor<3x3xf64>) -> (tensor<3xf64>, tensor<3xf64>, tensor<3x3xcomplex<f64>>, tensor<3x3xcomplex<f64>>, tensor<i32>)
    %1 = stablehlo.complex %0#0, %0#1 : tensor<3xcomplex<f64>>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<i32>
    %3 = stablehlo.compare EQ, %0#4, %2, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %4 = stablehlo.broadcast_in_dim %3, dims = [] : (tensor<i1>) -> tensor<1xi1>
    %cst = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<complex<f64>>) -> tensor<3xcomplex<f64>>
    %6 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<1xi1>) -> tensor<3xi1>
    %7 = stablehlo.select %6, %1, %5 : tensor<3xi1>, tensor<3xcomplex<f64>>
    return %7 : tensor<3xcomplex<f64>>
  }
  func.func private @_where_3(%arg0: tensor<3xi1>, %arg1: tensor<3xcomplex<f64>>, %arg2: tensor<complex<f64>>) -> tensor<3xcomplex<f64>> {
    %0 = stablehlo.convert %arg2 : tensor<complex<f64>>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<complex<f64>>) -> tensor<3xcomplex<f64>>
    %2 = stablehlo.select %arg0, %arg1, %1 : tensor<3xi1>, tensor<3xcomplex<f64>>
    return %2 : tensor<3xcomplex<f64>>
  }
  func.func private @sort_4(%arg0: tensor<3xf64>) -> tensor<3xf64> {
    %0 = "stablehlo.sort"(%arg0) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%arg1: tensor<f64>, %arg2: tensor<f64>):
      %cst = stablehlo.constant dense<0.000000e+00> : tensor<f64>
      %1 = stablehlo.compare EQ, %arg1, %cst, FLOAT : (tensor<f64>, tensor<f64>) -> tensor<i1>
      %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
      %2 = stablehlo.select %1, %cst_0, %arg1 : tensor<i1>, tensor<f64>
      %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f64>, tensor<f64>) -> tensor<i1>
      %cst_1 = stablehlo.constant dense<0x7FF8000000000000> : tensor<f64>
      %4 = stablehlo.select %3, %cst_1, %2 : tensor<i1>, tensor<f64>
      %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
      %5 = stablehlo.compare EQ, %arg2, %cst_2, FLOAT : (tensor<f64>, tensor<f64>) -> tensor<i1>
      %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
      %6 = stablehlo.select %5, %cst_3, %arg2 : tensor<i1>, tensor<f64>
      %7 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f64>, tensor<f64>) -> tensor<i1>
      %cst_4 = stablehlo.constant dense<0x7FF8000000000000> : tensor<f64>
      %8 = stablehlo.select %7, %cst_4, %6 : tensor<i1>, tensor<f64>
      %9 = stablehlo.compare LT, %4, %8, TOTALORDER : (tensor<f64>, tensor<f64>) -> tensor<i1>
      stablehlo.return %9 : tensor<i1>
    }) : (tensor<3xf64>) -> tensor<3xf64>
    return %0 : tensor<3xf64>
  }
}
