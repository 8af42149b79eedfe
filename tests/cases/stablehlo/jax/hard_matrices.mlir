// A batch of a singular matrix, zeros, NaN, and numbers whose squares overflow or underflow.
// tolerance: 1e-05
// input: 3x3xf32 [1.0, 2.0, 3.0, 2.0, 4.0, 6.0, 0.0, 0.0, 0.0]
// input: 5xf32 [1.0, 0.0, nan, 1e+30, 1e-30]
// expect: 5x3xf32 [8.3666, 3.3236924e-07, 0.0, 0.0, 0.0, 0.0, nan, nan, nan, 8.3666, 4.779953e-07, 0.0, 8.366599, 1.5286413e-07, 0.0]
// expect: 5x3xf32 [-1.6833009, 3.4006166e-07, 6.6833005, 0.0, 0.0, 0.0, nan, nan, nan, -1.6833005, -2.8276897e-08, 6.6833005, -1.6832997, -2.6334862e-07, 6.6833005]
// expect: 5x1xf32 [-2.236068, 0.0, nan, -2.236068, -2.236068]
// expect: 5x3x3xf32 [0.9999998, -1.7409132e-08, 0.0, -1.7409132e-08, 0.99999994, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, nan, nan, nan, nan, nan, nan, nan, nan, nan, 0.99999994, -4.406514e-08, 0.0, -4.406514e-08, 0.99999994, 0.0, 0.0, 0.0, 1.0, 0.99999994, -4.406514e-08, 0.0, -4.406514e-08, 0.99999994, 0.0, 0.0, 0.0, 1.0]
// expect: 5x3x3xf32 [1.0000001, -5.9773825e-08, 3.926172e-08, -5.9773825e-08, 1.0, -2.9189732e-08, 3.926172e-08, -2.9189732e-08, 1.0000001, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, nan, nan, nan, nan, nan, nan, nan, nan, nan, 1.0000004, 1.00103264e-07, 1.0945304e-07, 1.00103264e-07, 0.99999994, 7.009042e-09, 1.0945304e-07, 7.009042e-09, 1.0, 1.0000004, 1.3287263e-07, 1.00347194e-07, 1.3287263e-07, 1.0, 1.3894805e-08, 1.00347194e-07, 1.3894805e-08, 1.0000001]
// expect: 5x3x1xf32 [-0.44721353, -0.8944272, -0.0, 1.0, -0.0, -0.0, nan, nan, nan, -0.44721365, -0.89442724, -0.0, -0.44721353, -0.8944272, -0.0]
// expect: 3x3xf32 [2.0, 4.0, 6.0, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 3xi32 [1, 1, 2]
// expect: 3xi32 [1, 0, 2]
// expect: 5x3x3xf32 [nan, 0.0, 0.0, nan, nan, 0.0, nan, nan, nan, nan, 0.0, 0.0, nan, nan, 0.0, nan, nan, nan, nan, 0.0, 0.0, nan, nan, 0.0, nan, nan, nan, nan, 0.0, 0.0, nan, nan, 0.0, nan, nan, nan, nan, 0.0, 0.0, nan, nan, 0.0, nan, nan, nan]
module @jit_hard_matrices attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<3x3xf32>, %arg1: tensor<5xf32>) -> (tensor<5x3xf32> {jax.result_info = "result[0][0]"}, tensor<5x3xf32> {jax.result_info = "result[0][1]"}, tensor<5x1xf32> {jax.result_info = "result[0][2]"}, tensor<5x3x3xf32> {jax.result_info = "result[1]"}, tensor<5x3x3xf32> {jax.result_info = "result[2]"}, tensor<5x3x1xf32> {jax.result_info = "result[3]"}, tensor<3x3xf32> {jax.result_info = "result[4][0]"}, tensor<3xi32> {jax.result_info = "result[4][1]"}, tensor<3xi32> {jax.result_info = "result[4][2]"}, tensor<5x3x3xf32> {jax.result_info = "result[5]"}) {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [0] : (tensor<5xf32>) -> tensor<5x1x1xf32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [1, 2] : (tensor<3x3xf32>) -> tensor<1x3x3xf32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [0, 1, 2] : (tensor<1x3x3xf32>) -> tensor<5x3x3xf32>
    %3 = stablehlo.broadcast_in_dim %0, dims = [0, 1, 2] : (tensor<5x1x1xf32>) -> tensor<5x3x3xf32>
    %4 = stablehlo.multiply %2, %3 : tensor<5x3x3xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<5xf32>
    %6 = stablehlo.compare GT, %arg1, %5, FLOAT : (tensor<5xf32>, tensor<5xf32>) -> tensor<5xi1>
    %c = stablehlo.constant dense<1> : tensor<i32>
    %7 = call @_where(%6, %arg1, %c) : (tensor<5xi1>, tensor<5xf32>, tensor<i32>) -> tensor<5xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<5xf32>) -> tensor<5x1xf32>
    %9:3 = call @svd(%4) : (tensor<5x3x3xf32>) -> (tensor<5x3x3xf32>, tensor<5x3xf32>, tensor<5x3x3xf32>)
    %10 = stablehlo.slice %4 [0:5, 0:3, 0:1] : (tensor<5x3x3xf32>) -> tensor<5x3x1xf32>
    %11:2 = call @qr(%10) : (tensor<5x3x1xf32>) -> (tensor<5x3x1xf32>, tensor<5x1x1xf32>)
    %12 = stablehlo.broadcast_in_dim %8, dims = [0, 1] : (tensor<5x1xf32>) -> tensor<5x3xf32>
    %13 = stablehlo.divide %9#1, %12 : tensor<5x3xf32>
    %14 = call @eigvalsh(%4) : (tensor<5x3x3xf32>) -> tensor<5x3xf32>
    %15 = stablehlo.broadcast_in_dim %8, dims = [0, 1] : (tensor<5x1xf32>) -> tensor<5x3xf32>
    %16 = stablehlo.divide %14, %15 : tensor<5x3xf32>
    %17 = stablehlo.reshape %11#1 : (tensor<5x1x1xf32>) -> tensor<5x1xf32>
    %18 = stablehlo.divide %17, %8 : tensor<5x1xf32>
    %19 = stablehlo.transpose %9#0, dims = [0, 2, 1] : (tensor<5x3x3xf32>) -> tensor<5x3x3xf32>
    %20 = stablehlo.dot_general %19, %9#0, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<5x3x3xf32>, tensor<5x3x3xf32>) -> tensor<5x3x3xf32>
    %21 = stablehlo.transpose %9#2, dims = [0, 2, 1] : (tensor<5x3x3xf32>) -> tensor<5x3x3xf32>
    %22 = stablehlo.dot_general %9#2, %21, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<5x3x3xf32>, tensor<5x3x3xf32>) -> tensor<5x3x3xf32>
    %23:3 = stablehlo.custom_call @lapack_sgetrf_ffi(%arg0) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "0"}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<0> : tensor<1xindex>, dense<> : tensor<0xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j])->([k, l], [m], []) {i=3, j=3, k=3, l=3, m=3}, custom>} : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xi32>, tensor<i32>)
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %24 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<3xi32>
    %25 = stablehlo.subtract %23#1, %24 : tensor<3xi32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %26 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<i32>
    %27 = stablehlo.compare GE, %23#2, %26, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %28 = stablehlo.broadcast_in_dim %27, dims = [] : (tensor<i1>) -> tensor<1x1xi1>
    %cst_2 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %29 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<3x3xf32>
    %30 = stablehlo.broadcast_in_dim %28, dims = [0, 1] : (tensor<1x1xi1>) -> tensor<3x3xi1>
    %31 = stablehlo.select %30, %23#0, %29 : tensor<3x3xi1>, tensor<3x3xf32>
    %32 = stablehlo.iota dim = 0 : tensor<3xi32>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %c_4 = stablehlo.constant dense<0> : tensor<i32>
    %33:4 = stablehlo.while(%iterArg = %25, %iterArg_5 = %c_4, %iterArg_6 = %c_3, %iterArg_7 = %32) : tensor<3xi32>, tensor<i32>, tensor<i32>, tensor<3xi32>
    cond {
      %c_8 = stablehlo.constant dense<3> : tensor<i32>
      %35 = stablehlo.compare LT, %iterArg_5, %c_8, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %35 : tensor<i1>
    } do {
      %35:2 = func.call @closed_call(%iterArg, %iterArg_6, %iterArg_7) : (tensor<3xi32>, tensor<i32>, tensor<3xi32>) -> (tensor<i32>, tensor<3xi32>)
      %c_8 = stablehlo.constant dense<1> : tensor<i32>
      %36 = stablehlo.add %iterArg_5, %c_8 : tensor<i32>
      stablehlo.return %iterArg, %36, %35#0, %35#1 : tensor<3xi32>, tensor<i32>, tensor<i32>, tensor<3xi32>
    }
    %34 = call @cholesky(%4) : (tensor<5x3x3xf32>) -> tensor<5x3x3xf32>
    return %13, %16, %18, %20, %22, %11#0, %31, %25, %33#3, %34 : tensor<5x3xf32>, tensor<5x3xf32>, tensor<5x1xf32>, tensor<5x3x3xf32>, tensor<5x3x3xf32>, tensor<5x3x1xf32>, tensor<3x3xf32>, tensor<3xi32>, tensor<3xi32>, tensor<5x3x3xf32>
  }
  func.func private @_where(%arg0: tensor<5xi1>, %arg1: tensor<5xf32>, %arg2: tensor<i32>) -> tensor<5xf32> {
    %0 = stablehlo.convert %arg2 : (tensor<i32>) -> tensor<f32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f32>) -> tensor<5xf32>
    %2 = stablehlo.select %arg0, %arg1, %1 : tensor<5xi1>, tensor<5xf32>
    return %2 : tensor<5xf32>
  }
  func.func private @svd(%arg0: tensor<5x3x3xf32>) -> (tensor<5x3x3xf32>, tensor<5x3xf32>, tensor<5x3x3xf32>) {
    %0:5 = stablehlo.custom_call @lapack_sgesdd_ffi(%arg0) {backend_config = "", mhlo.backend_config = {mode = 65 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n], [i, o, p], [i, q, r], [i]) {i=5, j=3, k=3, l=3, m=3, n=3, o=3, p=3, q=3, r=3}, custom>} : (tensor<5x3x3xf32>) -> (tensor<5x3x3xf32>, tensor<5x3xf32>, tensor<5x3x3xf32>, tensor<5x3x3xf32>, tensor<5xi32>)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<5xi32>
    %2 = stablehlo.compare EQ, %0#4, %1, SIGNED : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<5xi1>) -> tensor<5x1xi1>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<5x3xf32>
    %5 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<5x1xi1>) -> tensor<5x3xi1>
    %6 = stablehlo.select %5, %0#1, %4 : tensor<5x3xi1>, tensor<5x3xf32>
    %7 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<5xi1>) -> tensor<5x1x1xi1>
    %cst_0 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<5x3x3xf32>
    %9 = stablehlo.broadcast_in_dim %7, dims = [0, 1, 2] : (tensor<5x1x1xi1>) -> tensor<5x3x3xi1>
    %10 = stablehlo.select %9, %0#2, %8 : tensor<5x3x3xi1>, tensor<5x3x3xf32>
    %11 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<5xi1>) -> tensor<5x1x1xi1>
    %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<5x3x3xf32>
    %13 = stablehlo.broadcast_in_dim %11, dims = [0, 1, 2] : (tensor<5x1x1xi1>) -> tensor<5x3x3xi1>
    %14 = stablehlo.select %13, %0#3, %12 : tensor<5x3x3xi1>, tensor<5x3x3xf32>
    return %10, %6, %14 : tensor<5x3x3xf32>, tensor<5x3xf32>, tensor<5x3x3xf32>
  }
  func.func private @qr(%arg0: tensor<5x3x1xf32>) -> (tensor<5x3x1xf32>, tensor<5x1x1xf32>) {
    %0:2 = stablehlo.custom_call @lapack_sgeqrf_ffi(%arg0) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n]) {i=5, j=3, k=1, l=3, m=1, n=1}, custom>} : (tensor<5x3x1xf32>) -> (tensor<5x3x1xf32>, tensor<5x1xf32>)
    %1 = stablehlo.custom_call @lapack_sorgqr_ffi(%0#0, %0#1) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l])->([i, m, n]) {i=5, j=3, k=1, l=1, m=3, n=1}, custom>} : (tensor<5x3x1xf32>, tensor<5x1xf32>) -> tensor<5x3x1xf32>
    %2 = stablehlo.slice %0#0 [0:5, 0:1, 0:1] : (tensor<5x3x1xf32>) -> tensor<5x1x1xf32>
    %3 = stablehlo.iota dim = 0 : tensor<1x1xi32>
    %c = stablehlo.constant dense<-1> : tensor<i32>
    %4 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<1x1xi32>
    %5 = stablehlo.add %3, %4 : tensor<1x1xi32>
    %6 = stablehlo.iota dim = 1 : tensor<1x1xi32>
    %7 = stablehlo.compare GE, %5, %6, SIGNED : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<1x1xi1>
    %8 = stablehlo.broadcast_in_dim %7, dims = [1, 2] : (tensor<1x1xi1>) -> tensor<5x1x1xi1>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<5x1x1xf32>
    %10 = stablehlo.select %8, %9, %2 : tensor<5x1x1xi1>, tensor<5x1x1xf32>
    return %1, %10 : tensor<5x3x1xf32>, tensor<5x1x1xf32>
  }
  func.func private @eigvalsh(%arg0: tensor<5x3x3xf32>) -> tensor<5x3xf32> {
    %0:2 = call @eigh(%arg0) : (tensor<5x3x3xf32>) -> (tensor<5x3xf32>, tensor<5x3x3xf32>)
    return %0#0 : tensor<5x3xf32>
  }
  func.func private @eigh(%arg0: tensor<5x3x3xf32>) -> (tensor<5x3xf32>, tensor<5x3x3xf32>) {
    %0 = stablehlo.transpose %arg0, dims = [0, 2, 1] : (tensor<5x3x3xf32>) -> tensor<5x3x3xf32>
    %1 = stablehlo.add %arg0, %0 : tensor<5x3x3xf32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<5x3x3xf32>
    %3 = stablehlo.divide %1, %2 : tensor<5x3x3xf32>
    %4:3 = stablehlo.custom_call @lapack_ssyevd_ffi(%3) {backend_config = "", mhlo.backend_config = {mode = 86 : ui8, uplo = 76 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n], [i]) {i=5, j=3, k=3, l=3, m=3, n=3}, custom>} : (tensor<5x3x3xf32>) -> (tensor<5x3x3xf32>, tensor<5x3xf32>, tensor<5xi32>)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<5xi32>
    %6 = stablehlo.compare EQ, %4#2, %5, SIGNED : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
    %7 = stablehlo.broadcast_in_dim %6, dims = [0] : (tensor<5xi1>) -> tensor<5x1x1xi1>
    %cst_0 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<5x3x3xf32>
    %9 = stablehlo.broadcast_in_dim %7, dims = [0, 1, 2] : (tensor<5x1x1xi1>) -> tensor<5x3x3xi1>
    %10 = stablehlo.select %9, %4#0, %8 : tensor<5x3x3xi1>, tensor<5x3x3xf32>
    %11 = stablehlo.broadcast_in_dim %6, dims = [0] : (tensor<5xi1>) -> tensor<5x1xi1>
    %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<5x3xf32>
    %13 = stablehlo.broadcast_in_dim %11, dims = [0, 1] : (tensor<5x1xi1>) -> tensor<5x3xi1>
    %14 = stablehlo.select %13, %4#1, %12 : tensor<5x3xi1>, tensor<5x3xf32>
    return %14, %10 : tensor<5x3xf32>, tensor<5x3x3xf32>
  }
  func.func private @closed_call(%arg0: tensor<3xi32>, %arg1: tensor<i32>, %arg2: tensor<3xi32>) -> (tensor<i32>, tensor<3xi32>) {
    %c = stablehlo.constant dense<1> : tensor<i32>
    %0 = stablehlo.add %arg1, %c : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.compare LT, %arg1, %c_0, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %2 = stablehlo.convert %arg1 : tensor<i32>
    %c_1 = stablehlo.constant dense<3> : tensor<i32>
    %3 = stablehlo.add %2, %c_1 : tensor<i32>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<i1>, tensor<i32>
    %5 = stablehlo.dynamic_slice %arg0, %4, sizes = [1] : (tensor<3xi32>, tensor<i32>) -> tensor<1xi32>
    %6 = stablehlo.reshape %5 : (tensor<1xi32>) -> tensor<i32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %7 = stablehlo.compare LT, %arg1, %c_2, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %8 = stablehlo.convert %arg1 : tensor<i32>
    %c_3 = stablehlo.constant dense<3> : tensor<i32>
    %9 = stablehlo.add %8, %c_3 : tensor<i32>
    %10 = stablehlo.select %7, %9, %arg1 : tensor<i1>, tensor<i32>
    %11 = stablehlo.dynamic_slice %arg2, %10, sizes = [1] : (tensor<3xi32>, tensor<i32>) -> tensor<1xi32>
    %12 = stablehlo.reshape %11 : (tensor<1xi32>) -> tensor<i32>
    %c_4 = stablehlo.constant dense<0> : tensor<i32>
    %13 = stablehlo.compare LT, %6, %c_4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_5 = stablehlo.constant dense<3> : tensor<i32>
    %14 = stablehlo.add %6, %c_5 : tensor<i32>
    %15 = stablehlo.select %13, %14, %6 : tensor<i1>, tensor<i32>
    %16 = stablehlo.dynamic_slice %arg2, %15, sizes = [1] : (tensor<3xi32>, tensor<i32>) -> tensor<1xi32>
    %17 = stablehlo.reshape %16 : (tensor<1xi32>) -> tensor<i32>
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %18 = stablehlo.compare LT, %arg1, %c_6, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_7 = stablehlo.constant dense<3> : tensor<i32>
    %19 = stablehlo.add %arg1, %c_7 : tensor<i32>
    %20 = stablehlo.select %18, %19, %arg1 : tensor<i1>, tensor<i32>
    %21 = stablehlo.convert %20 : tensor<i32>
    %22 = stablehlo.broadcast_in_dim %21, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %23 = "stablehlo.scatter"(%arg2, %22, %17) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
      stablehlo.return %arg4 : tensor<i32>
    }) : (tensor<3xi32>, tensor<1xi32>, tensor<i32>) -> tensor<3xi32>
    %c_8 = stablehlo.constant dense<0> : tensor<i32>
    %24 = stablehlo.compare LT, %6, %c_8, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_9 = stablehlo.constant dense<3> : tensor<i32>
    %25 = stablehlo.add %6, %c_9 : tensor<i32>
    %26 = stablehlo.select %24, %25, %6 : tensor<i1>, tensor<i32>
    %27 = stablehlo.broadcast_in_dim %26, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %28 = "stablehlo.scatter"(%23, %27, %12) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
      stablehlo.return %arg4 : tensor<i32>
    }) : (tensor<3xi32>, tensor<1xi32>, tensor<i32>) -> tensor<3xi32>
    return %0, %28 : tensor<i32>, tensor<3xi32>
  }
  func.func private @cholesky(%arg0: tensor<5x3x3xf32>) -> tensor<5x3x3xf32> {
    %0 = stablehlo.transpose %arg0, dims = [0, 2, 1] : (tensor<5x3x3xf32>) -> tensor<5x3x3xf32>
    %1 = stablehlo.add %arg0, %0 : tensor<5x3x3xf32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<5x3x3xf32>
    %3 = stablehlo.divide %1, %2 : tensor<5x3x3xf32>
    %4:2 = stablehlo.custom_call @lapack_spotrf_ffi(%3) {backend_config = "", mhlo.backend_config = {uplo = 76 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i]) {i=5, j=3, k=3, l=3, m=3}, custom>} : (tensor<5x3x3xf32>) -> (tensor<5x3x3xf32>, tensor<5xi32>)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<5xi32>
    %6 = stablehlo.compare EQ, %4#1, %5, SIGNED : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
    %7 = stablehlo.broadcast_in_dim %6, dims = [0] : (tensor<5xi1>) -> tensor<5x1x1xi1>
    %cst_0 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<5x3x3xf32>
    %9 = stablehlo.broadcast_in_dim %7, dims = [0, 1, 2] : (tensor<5x1x1xi1>) -> tensor<5x3x3xi1>
    %10 = stablehlo.select %9, %4#0, %8 : tensor<5x3x3xi1>, tensor<5x3x3xf32>
    %11 = stablehlo.iota dim = 0 : tensor<3x3xi32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %12 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<3x3xi32>
    %13 = stablehlo.add %11, %12 : tensor<3x3xi32>
    %14 = stablehlo.iota dim = 1 : tensor<3x3xi32>
    %15 = stablehlo.compare GE, %13, %14, SIGNED : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi1>
    %16 = stablehlo.broadcast_in_dim %15, dims = [1, 2] : (tensor<3x3xi1>) -> tensor<5x3x3xi1>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %17 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<5x3x3xf32>
    %18 = stablehlo.select %16, %10, %17 : tensor<5x3x3xi1>, tensor<5x3x3xf32>
    return %18 : tensor<5x3x3xf32>
  }
}
