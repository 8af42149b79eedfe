// Householder's reflections have LAPACK's signs.
// tolerance: 1e-05
// input: 2x4x4xf32 [-3.49, 1.2, -0.42, 1.53, 0.97, -2.21, -1.8, -2.16, 0.22, -2.49, 1.5, -1.93, -0.03, 0.9, -3.14, 3.52, 3.45, -0.8, 5.46, -0.91, 2.0, 4.37, -2.13, -2.39, -0.06, -0.27, 1.43, -1.17, -1.06, 4.02, -1.14, -0.14]
// input: 2x4x3xf32 [1.23, -1.32, 2.83, 2.17, -0.88, -1.47, -0.13, -1.09, 1.14, -4.11, 1.91, 3.59, -3.34, 2.28, -1.44, 0.86, 3.25, 0.42, 0.62, 2.83, -1.79, -2.17, 1.58, 1.3]
// expect: 2x4x4xf32 [-0.25574648, 0.5253963, 0.79818976, -0.14644133, -0.45119506, -0.12703404, 0.10007141, 0.87765086, 0.027030118, 0.8389114, -0.50808394, 0.19325542, 0.85456765, 0.06362914, 0.30778104, 0.41344428, -0.81034315, -0.2057101, -0.4043144, -0.37088722, 0.20865123, -0.7338248, 0.41211462, -0.49812397, 0.15042298, -0.62889117, -0.5055235, 0.57123965, -0.52648044, -0.15388486, 0.64119995, 0.53665674]
// expect: 2x4x3xf32 [-4.8094497, 2.337398, 3.0382063, 0.0, -1.3746151, 2.8583994, 0.0, 0.0, 2.6374905, 0.0, 0.0, 0.0, 4.121711, -1.5756083, 0.30084586, 0.0, -4.876849, 0.91368103, 0.0, 0.0, 2.493748, 0.0, 0.0, 0.0]
// expect: 2x3x3xf32 [-0.7108611, 0.46525633, 0.5274592, 0.33035144, -0.4412038, 0.8343903, 0.6209223, 0.7673824, 0.15993652, -0.7780583, -0.4821977, -0.40262997, 0.53112954, -0.8472093, -0.011741212, -0.33545026, -0.22298402, 0.91528755]
// expect: 2x3x4xf32 [5.781721, 0.44678706, 0.44018036, -2.7460337, 0.0, 3.3263464, 1.2952449, 0.2698134, 0.0, 0.0, -0.7957276, 0.1752164, 4.292738, 0.9161518, 2.091486, 1.6211563, 0.0, -3.2617736, -0.582101, -2.2974231, 0.0, 0.0, 2.0450299, -1.9212229]
// expect: 2x4xi32 [3, 0, 2, 1, 0, 1, 3, 2]
// expect: 2x4x4xf32 [1.5821846, -3.5873115, 0.81881046, -3.5821283, 1.4471337, 0.28001878, -2.1875534, 2.4802587, 0.6018329, -0.38249913, -2.8903408, -0.10983119, -2.8654122, 0.49058604, -1.3099943, 2.0313559, -2.7897046, -1.6324801, -4.1416683, 1.7540312, -0.24451837, -5.4874644, 3.8594677, 1.1515322, -1.3140057, -0.43571788, 0.786736, 1.8776538, -2.7314553, 1.7329434, -2.241681, 0.02154626]
// expect: 2x4x4xf32 [1.6472572, -2.241064, -1.9812965, 2.1156635, -1.1454535, -0.8570997, 0.8028304, -3.322556, -0.54155886, 1.5674651, -1.4297194, -2.7256322, 2.5248005, -2.5403001, 2.7448914, 1.642781, -1.6621982, -3.4163506, -5.0682263, 1.7495493, 0.22900695, -1.9109112, 0.53660876, -5.4179263, 0.82337165, -0.5087938, -1.5601146, 0.34573108, 1.5999666, -1.9934435, 2.5718029, -2.3356636]
// expect: 2x4x4xf32 [-3.49, -1.0307631, 0.66438854, 1.5663382, -0.995088, -2.8771746, -0.7096781, 2.7215788, 0.11195427, -1.4368612, 2.2117696, 1.4400378, -0.015266491, 0.001710635, 3.2752528, 3.475406, 3.45, 0.4252909, 0.8411707, -5.5128274, -2.264332, 2.7331347, -0.92948824, -1.2588217, -0.0140702, 5.5904183, 1.3363441, -1.8534057, -0.24857351, 0.93407995, -1.1790345, 1.5905213]
// expect: 2x3xf32 [1.9747882, 1.9999942, 0.0, 1.8832625, 1.0680878, 0.0]
// expect: 2x4x4xf32 [-1.9388602, -1.7009397, -0.31690875, -0.29389834, 0.97, 0.84676206, -2.1337028, 0.41491532, 0.22, -2.49, -3.107901, 3.2758815, -0.03, 0.9, -3.14, 3.52, 7.233818, -3.9634326, 0.8660958, 0.22851047, 2.0, -1.2725348, 1.8494017, 0.6001539, -0.06, -0.27, 3.2887175, 2.8123124, -1.06, 4.02, -1.14, -0.14]
// expect: 2x4xf32 [-1.9388602, 0.84676206, -3.107901, 3.52, 7.233818, -1.2725348, 3.2887175, -0.14]
// expect: 2x3xf32 [-1.7009397, -2.1337028, 3.2758815, -3.9634326, 1.8494017, 2.8123124]
// expect: 2x3xf32 [0.0, 1.8174695, 1.5891544, 0.0, 1.1427774, 1.4160277]
module @jit_orthogonal_factors attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x4x4xf32>, %arg1: tensor<2x4x3xf32>) -> (tensor<2x4x4xf32> {jax.result_info = "result[0]"}, tensor<2x4x3xf32> {jax.result_info = "result[1]"}, tensor<2x3x3xf32> {jax.result_info = "result[2]"}, tensor<2x3x4xf32> {jax.result_info = "result[3]"}, tensor<2x4xi32> {jax.result_info = "result[4]"}, tensor<2x4x4xf32> {jax.result_info = "result[5]"}, tensor<2x4x4xf32> {jax.result_info = "result[6]"}, tensor<2x4x4xf32> {jax.result_info = "result[7]"}, tensor<2x3xf32> {jax.result_info = "result[8]"}, tensor<2x4x4xf32> {jax.result_info = "result[9]"}, tensor<2x4xf32> {jax.result_info = "result[10]"}, tensor<2x3xf32> {jax.result_info = "result[11]"}, tensor<2x3xf32> {jax.result_info = "result[12]"}) {
    %0:2 = call @qr(%arg1) : (tensor<2x4x3xf32>) -> (tensor<2x3x4xf32>, tensor<2x3xf32>)
    %1 = stablehlo.transpose %0#0, dims = [0, 2, 1] : (tensor<2x3x4xf32>) -> tensor<2x4x3xf32>
    %2 = stablehlo.custom_call @lapack_sormqr_ffi(%1, %0#1, %arg0) {backend_config = "", mhlo.backend_config = {left = true, transpose = false}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 2, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l], [i, m, n])->([i, o, p]) {i=2, j=4, k=3, l=3, m=4, n=4, o=4, p=4}, custom>} : (tensor<2x4x3xf32>, tensor<2x3xf32>, tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
    %3 = stablehlo.transpose %0#0, dims = [0, 2, 1] : (tensor<2x3x4xf32>) -> tensor<2x4x3xf32>
    %4 = stablehlo.custom_call @lapack_sormqr_ffi(%3, %0#1, %arg0) {backend_config = "", mhlo.backend_config = {left = false, transpose = false}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 2, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l], [i, m, n])->([i, o, p]) {i=2, j=4, k=3, l=3, m=4, n=4, o=4, p=4}, custom>} : (tensor<2x4x3xf32>, tensor<2x3xf32>, tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
    %5:3 = stablehlo.custom_call @lapack_sgehrd_ffi(%arg0) {backend_config = "", mhlo.backend_config = {high = 4 : i32, low = 1 : i32}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n], [i]) {i=2, j=4, k=4, l=4, m=4, n=3}, custom>} : (tensor<2x4x4xf32>) -> (tensor<2x4x4xf32>, tensor<2x3xf32>, tensor<2xi32>)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %7 = stablehlo.compare EQ, %5#2, %6, SIGNED : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<2xi1>) -> tensor<2x1x1xi1>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x4x4xf32>
    %10 = stablehlo.broadcast_in_dim %8, dims = [0, 1, 2] : (tensor<2x1x1xi1>) -> tensor<2x4x4xi1>
    %11 = stablehlo.select %10, %5#0, %9 : tensor<2x4x4xi1>, tensor<2x4x4xf32>
    %12 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<2xi1>) -> tensor<2x1xi1>
    %cst_0 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
    %14 = stablehlo.broadcast_in_dim %12, dims = [0, 1] : (tensor<2x1xi1>) -> tensor<2x3xi1>
    %15 = stablehlo.select %14, %5#1, %13 : tensor<2x3xi1>, tensor<2x3xf32>
    %16:5 = stablehlo.custom_call @lapack_ssytrd_ffi(%arg0) {backend_config = "", mhlo.backend_config = {uplo = 85 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 0]> : tensor<2xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n], [i, o], [i, p], [i]) {i=2, j=4, k=4, l=4, m=4, n=4, o=3, p=3}, custom>} : (tensor<2x4x4xf32>) -> (tensor<2x4x4xf32>, tensor<2x4xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<2xi32>)
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %17 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %18 = stablehlo.compare EQ, %16#4, %17, SIGNED : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %19 = stablehlo.broadcast_in_dim %18, dims = [0] : (tensor<2xi1>) -> tensor<2x1x1xi1>
    %cst_2 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %20 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<2x4x4xf32>
    %21 = stablehlo.broadcast_in_dim %19, dims = [0, 1, 2] : (tensor<2x1x1xi1>) -> tensor<2x4x4xi1>
    %22 = stablehlo.select %21, %16#0, %20 : tensor<2x4x4xi1>, tensor<2x4x4xf32>
    %23 = stablehlo.broadcast_in_dim %18, dims = [0] : (tensor<2xi1>) -> tensor<2x1xi1>
    %cst_3 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %24 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<2x4xf32>
    %25 = stablehlo.broadcast_in_dim %23, dims = [0, 1] : (tensor<2x1xi1>) -> tensor<2x4xi1>
    %26 = stablehlo.select %25, %16#1, %24 : tensor<2x4xi1>, tensor<2x4xf32>
    %27 = stablehlo.broadcast_in_dim %18, dims = [0] : (tensor<2xi1>) -> tensor<2x1xi1>
    %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %28 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
    %29 = stablehlo.broadcast_in_dim %27, dims = [0, 1] : (tensor<2x1xi1>) -> tensor<2x3xi1>
    %30 = stablehlo.select %29, %16#2, %28 : tensor<2x3xi1>, tensor<2x3xf32>
    %31 = stablehlo.broadcast_in_dim %18, dims = [0] : (tensor<2xi1>) -> tensor<2x1xi1>
    %cst_5 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %32 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
    %33 = stablehlo.broadcast_in_dim %31, dims = [0, 1] : (tensor<2x1xi1>) -> tensor<2x3xi1>
    %34 = stablehlo.select %33, %16#3, %32 : tensor<2x3xi1>, tensor<2x3xf32>
    %35:2 = call @qr_0(%arg1) : (tensor<2x4x3xf32>) -> (tensor<2x4x4xf32>, tensor<2x4x3xf32>)
    %36 = stablehlo.transpose %arg1, dims = [0, 2, 1] : (tensor<2x4x3xf32>) -> tensor<2x3x4xf32>
    %37:3 = call @_qr(%36) : (tensor<2x3x4xf32>) -> (tensor<2x3x3xf32>, tensor<2x3x4xf32>, tensor<2x4xi32>)
    return %35#0, %35#1, %37#0, %37#1, %37#2, %2, %4, %11, %15, %22, %26, %30, %34 : tensor<2x4x4xf32>, tensor<2x4x3xf32>, tensor<2x3x3xf32>, tensor<2x3x4xf32>, tensor<2x4xi32>, tensor<2x4x4xf32>, tensor<2x4x4xf32>, tensor<2x4x4xf32>, tensor<2x3xf32>, tensor<2x4x4xf32>, tensor<2x4xf32>, tensor<2x3xf32>, tensor<2x3xf32>
  }
  func.func private @qr(%arg0: tensor<2x4x3xf32>) -> (tensor<2x3x4xf32>, tensor<2x3xf32>) {
    %0:2 = stablehlo.custom_call @lapack_sgeqrf_ffi(%arg0) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n]) {i=2, j=4, k=3, l=4, m=3, n=3}, custom>} : (tensor<2x4x3xf32>) -> (tensor<2x4x3xf32>, tensor<2x3xf32>)
    %1 = stablehlo.transpose %0#0, dims = [0, 2, 1] : (tensor<2x4x3xf32>) -> tensor<2x3x4xf32>
    return %1, %0#1 : tensor<2x3x4xf32>, tensor<2x3xf32>
  }
  func.func private @qr_0(%arg0: tensor<2x4x3xf32>) -> (tensor<2x4x4xf32>, tensor<2x4x3xf32>) {
    %0:2 = stablehlo.custom_call @lapack_sgeqrf_ffi(%arg0) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n]) {i=2, j=4, k=3, l=4, m=3, n=3}, custom>} : (tensor<2x4x3xf32>) -> (tensor<2x4x3xf32>, tensor<2x3xf32>)
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.pad %0#0, %cst, low = [0, 0, 0], high = [0, 0, 1], interior = [0, 0, 0] : (tensor<2x4x3xf32>, tensor<f32>) -> tensor<2x4x4xf32>
    %2 = stablehlo.custom_call @lapack_sorgqr_ffi(%1, %0#1) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l])->([i, m, n]) {i=2, j=4, k=4, l=3, m=4, n=4}, custom>} : (tensor<2x4x4xf32>, tensor<2x3xf32>) -> tensor<2x4x4xf32>
    %3 = stablehlo.iota dim = 0 : tensor<4x3xi32>
    %c = stablehlo.constant dense<-1> : tensor<i32>
    %4 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<4x3xi32>
    %5 = stablehlo.add %3, %4 : tensor<4x3xi32>
    %6 = stablehlo.iota dim = 1 : tensor<4x3xi32>
    %7 = stablehlo.compare GE, %5, %6, SIGNED : (tensor<4x3xi32>, tensor<4x3xi32>) -> tensor<4x3xi1>
    %8 = stablehlo.broadcast_in_dim %7, dims = [1, 2] : (tensor<4x3xi1>) -> tensor<2x4x3xi1>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x4x3xf32>
    %10 = stablehlo.select %8, %9, %0#0 : tensor<2x4x3xi1>, tensor<2x4x3xf32>
    return %2, %10 : tensor<2x4x4xf32>, tensor<2x4x3xf32>
  }
  func.func private @_qr(%arg0: tensor<2x3x4xf32>) -> (tensor<2x3x3xf32>, tensor<2x3x4xf32>, tensor<2x4xi32>) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<2x4xi32>
    %1:3 = stablehlo.custom_call @lapack_sgeqp3_ffi(%arg0, %0) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>, #stablehlo.output_operand_alias<output_tuple_indices = [1], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 0]> : tensor<2xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l])->([i, m, n], [i, o], [i, p]) {i=2, j=3, k=4, l=4, m=3, n=4, o=4, p=3}, custom>} : (tensor<2x3x4xf32>, tensor<2x4xi32>) -> (tensor<2x3x4xf32>, tensor<2x4xi32>, tensor<2x3xf32>)
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<2x4xi32>
    %3 = stablehlo.subtract %1#1, %2 : tensor<2x4xi32>
    %4 = stablehlo.slice %1#0 [0:2, 0:3, 0:3] : (tensor<2x3x4xf32>) -> tensor<2x3x3xf32>
    %5 = stablehlo.custom_call @lapack_sorgqr_ffi(%4, %1#2) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l])->([i, m, n]) {i=2, j=3, k=3, l=3, m=3, n=3}, custom>} : (tensor<2x3x3xf32>, tensor<2x3xf32>) -> tensor<2x3x3xf32>
    %6 = stablehlo.iota dim = 0 : tensor<3x4xi32>
    %c_1 = stablehlo.constant dense<-1> : tensor<i32>
    %7 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<3x4xi32>
    %8 = stablehlo.add %6, %7 : tensor<3x4xi32>
    %9 = stablehlo.iota dim = 1 : tensor<3x4xi32>
    %10 = stablehlo.compare GE, %8, %9, SIGNED : (tensor<3x4xi32>, tensor<3x4xi32>) -> tensor<3x4xi1>
    %11 = stablehlo.broadcast_in_dim %10, dims = [1, 2] : (tensor<3x4xi1>) -> tensor<2x3x4xi1>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x3x4xf32>
    %13 = stablehlo.select %11, %12, %1#0 : tensor<2x3x4xi1>, tensor<2x3x4xf32>
    return %5, %13, %3 : tensor<2x3x3xf32>, tensor<2x3x4xf32>, tensor<2x4xi32>
  }
}
