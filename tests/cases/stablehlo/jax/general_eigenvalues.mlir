// Conjugate pairs, a cycle on which the usual shifts stall, one eigenvalue five times over, and zeros.
// tolerance: 5e-05
// input: 4x5x5xf32 [0.62, -3.47, 2.65, -1.17, 3.03, -2.76, 0.55, 2.61, 1.55, -2.36, -3.25, 0.18, -0.4, -1.32, -1.78, -2.25, 2.05, 4.68, -0.26, -2.12, 1.22, 1.35, -2.06, 2.2, 0.72, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 4x5xf32 [-2.0211816, -1.9617773, -1.0082971, 2.9362285, 3.2850335, -0.8929863, -0.7250477, 0.17315176, 0.44488236, 1.0000001, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 4x5x5xf32 [-2.1457672e-06, -2.1457672e-06, -7.1525574e-07, -7.1525574e-07, 4.172325e-07, 0.0, 0.0, -5.066395e-07, -5.066395e-07, -3.5762787e-07, 8.940697e-08, 8.940697e-08, -1.66893e-06, -1.66893e-06, 5.662441e-07, 1.5497208e-06, 1.5497208e-06, -7.1525574e-07, -7.1525574e-07, -5.9604645e-07, 1.1920929e-07, 1.1920929e-07, 5.364418e-07, 5.364418e-07, -2.3841858e-07, -2.9802322e-08, -2.9802322e-08, 2.9802322e-08, 2.9802322e-08, -2.9802322e-08, -1.0430813e-07, -1.0430813e-07, 2.2351742e-07, 2.2351742e-07, 0.0, 2.0861626e-07, 2.0861626e-07, 0.0, 0.0, 0.0, 1.7881393e-07, 1.7881393e-07, 5.9604645e-08, 5.9604645e-08, -1.1920929e-07, -1.1920929e-07, -1.1920929e-07, 0.0, 0.0, -1.4901161e-07, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.019484e-28, 0.0, 0.0, 0.0, 1.6940659e-21, -1.6940659e-21, 0.0, 0.0, 1.4210855e-14, -1.4210855e-14, 1.4210855e-14, 0.0, 1.1920929e-07, -1.1920929e-07, 1.1920929e-07, -1.1920929e-07, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 4x5x5xf32 [-1.7881393e-07, 1.7881393e-07, -1.1920929e-06, 1.1920929e-06, 0.0, 1.1920929e-07, -1.1920929e-07, 8.940697e-08, -8.940697e-08, 0.0, 0.0, 0.0, 5.5134296e-07, -5.5134296e-07, 0.0, 5.9604645e-08, -5.9604645e-08, 8.34465e-07, -8.34465e-07, 0.0, -5.811453e-07, 5.811453e-07, 7.1525574e-07, -7.1525574e-07, 0.0, 0.0, 0.0, -1.893985e-07, 1.893985e-07, 0.0, -1.1920929e-07, 1.1920929e-07, 3.874302e-07, -3.874302e-07, 0.0, -1.4901161e-07, 1.4901161e-07, 4.172325e-07, -4.172325e-07, 0.0, 5.6775512e-08, -5.6775512e-08, -2.0861626e-07, 2.0861626e-07, 0.0, 0.0, 0.0, -4.7683716e-07, 4.7683716e-07, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 4x5x5xf32 [-1.9073486e-06, 4.172325e-07, 5.5879354e-07, -1.7881393e-07, -1.66893e-06, -1.9073486e-06, 4.172325e-07, 5.5879354e-07, -1.7881393e-07, -1.66893e-06, 1.1920929e-07, -5.364418e-07, -1.1920929e-06, -2.9802322e-07, 2.9802322e-07, 1.1920929e-07, -5.364418e-07, -1.1920929e-06, -2.9802322e-07, 2.9802322e-07, 0.0, -4.7683716e-07, -2.3841858e-07, -4.7683716e-07, 7.4505806e-08, 1.4901161e-07, 4.172325e-07, 2.9802322e-08, -1.6391277e-07, -1.7881393e-07, 1.4901161e-07, 4.172325e-07, 2.9802322e-08, -1.6391277e-07, -1.7881393e-07, 2.3841858e-07, -3.427267e-07, -1.4901161e-07, 0.0, 2.9802322e-07, 2.3841858e-07, -3.427267e-07, -1.4901161e-07, 0.0, 2.9802322e-07, 0.0, -2.9802322e-08, -5.9604645e-08, -1.7881393e-07, -2.9802322e-08, -1.1920929e-07, 1.4210855e-14, -1.6940659e-21, 2.019484e-28, 0.0, 1.1920929e-07, -1.4210855e-14, 1.6940659e-21, 0.0, 0.0, -1.1920929e-07, 1.4210855e-14, 0.0, 0.0, 0.0, 1.1920929e-07, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 4x5x5xf32 [-5.9604645e-07, 2.9802322e-07, -2.0861626e-07, 4.246831e-07, -2.9802322e-07, 5.9604645e-07, -2.9802322e-07, 2.0861626e-07, -4.246831e-07, 2.9802322e-07, -2.682209e-07, -5.9604645e-08, 1.4305115e-06, 1.4901161e-07, -3.5762787e-07, 2.682209e-07, 5.9604645e-08, -1.4305115e-06, -1.4901161e-07, 3.5762787e-07, 0.0, 0.0, 0.0, 0.0, 0.0, 2.3841858e-07, -1.2144351e-08, -2.9802322e-08, -5.9604645e-08, 2.9802322e-08, -2.3841858e-07, 1.2144351e-08, 2.9802322e-08, 5.9604645e-08, -2.9802322e-08, 0.0, 0.0, -4.477263e-09, -2.9802322e-07, -2.682209e-07, 0.0, 0.0, 4.477263e-09, 2.9802322e-07, 2.682209e-07, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 4x5xf32 [0.99999994, 0.99999994, 1.0, 1.0, 0.99999994, 1.0000001, 1.0000001, 0.9999999, 0.9999999, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
// expect: 4x5xf32 [0.9999999, 0.9999999, 0.99999994, 0.99999994, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
// expect: 4x5x5xf32 [0.62000257, -3.470003, 2.650001, -1.1700022, 3.0300038, -2.7600021, 0.5500009, 2.6099997, 1.5500005, -2.3600013, -3.25, 0.18000111, -0.39999965, -1.3199995, -1.7800006, -2.2500021, 2.0500014, 4.6799994, -0.25999838, -2.120001, 1.2200027, 1.3500001, -2.0600019, 2.2000022, 0.7200021, -1.6381674e-07, -4.3518395e-07, -1.08931566e-07, 3.5300442e-07, 1.0000002, 1.0000002, 2.9497295e-07, -4.9326925e-08, -5.7086754e-07, -8.6164604e-08, 1.01257854e-07, 1.0000001, -1.8658369e-07, -2.7599066e-07, -3.1282835e-07, -2.5248096e-07, 2.6591337e-07, 1.0000005, 1.7493325e-07, -3.3874164e-07, -2.9718444e-07, -3.0033075e-07, 2.4943904e-07, 1.0000006, 2.7220597e-07, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 4x5x5xf32 [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
module @jit_general_eigenvalues attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<4x5x5xf32>) -> (tensor<4x5xf32> {jax.result_info = "result[0]"}, tensor<4x5x5xf32> {jax.result_info = "result[1]"}, tensor<4x5x5xf32> {jax.result_info = "result[2]"}, tensor<4x5x5xf32> {jax.result_info = "result[3]"}, tensor<4x5x5xf32> {jax.result_info = "result[4]"}, tensor<4x5xf32> {jax.result_info = "result[5]"}, tensor<4x5xf32> {jax.result_info = "result[6]"}, tensor<4x5x5xf32> {jax.result_info = "result[7]"}, tensor<4x5x5xf32> {jax.result_info = "result[8]"}) {
    %0:5 = stablehlo.custom_call @lapack_sgeev_ffi(%arg0) {backend_config = "", mhlo.backend_config = {compute_left = 86 : ui8, compute_right = 86 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], result_layouts = [dense<[1, 0]> : tensor<2xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l], [i, m], [i, n, o], [i, p, q], [i]) {i=4, j=5, k=5, l=5, m=5, n=5, o=5, p=5, q=5}, custom>} : (tensor<4x5x5xf32>) -> (tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5x5xcomplex<f32>>, tensor<4x5x5xcomplex<f32>>, tensor<4xi32>)
    %1 = stablehlo.complex %0#0, %0#1 : tensor<4x5xcomplex<f32>>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<4xi32>
    %3 = stablehlo.compare EQ, %0#4, %2, SIGNED : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0] : (tensor<4xi1>) -> tensor<4x1xi1>
    %cst = stablehlo.constant dense<(0x7FC00000,0x7FC00000)> : tensor<complex<f32>>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<complex<f32>>) -> tensor<4x5xcomplex<f32>>
    %6 = stablehlo.broadcast_in_dim %4, dims = [0, 1] : (tensor<4x1xi1>) -> tensor<4x5xi1>
    %7 = stablehlo.select %6, %1, %5 : tensor<4x5xi1>, tensor<4x5xcomplex<f32>>
    %8 = stablehlo.broadcast_in_dim %3, dims = [0] : (tensor<4xi1>) -> tensor<4x1x1xi1>
    %cst_0 = stablehlo.constant dense<(0x7FC00000,0x7FC00000)> : tensor<complex<f32>>
    %9 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<complex<f32>>) -> tensor<4x5x5xcomplex<f32>>
    %10 = stablehlo.broadcast_in_dim %8, dims = [0, 1, 2] : (tensor<4x1x1xi1>) -> tensor<4x5x5xi1>
    %11 = stablehlo.select %10, %0#2, %9 : tensor<4x5x5xi1>, tensor<4x5x5xcomplex<f32>>
    %12 = stablehlo.broadcast_in_dim %3, dims = [0] : (tensor<4xi1>) -> tensor<4x1x1xi1>
    %cst_1 = stablehlo.constant dense<(0x7FC00000,0x7FC00000)> : tensor<complex<f32>>
    %13 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<complex<f32>>) -> tensor<4x5x5xcomplex<f32>>
    %14 = stablehlo.broadcast_in_dim %12, dims = [0, 1, 2] : (tensor<4x1x1xi1>) -> tensor<4x5x5xi1>
    %15 = stablehlo.select %14, %0#3, %13 : tensor<4x5x5xi1>, tensor<4x5x5xcomplex<f32>>
    %16:6 = stablehlo.custom_call @lapack_sgees_ffi(%arg0) {backend_config = "", mhlo.backend_config = {mode = 86 : ui8, sort = 78 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 0]> : tensor<2xindex>, dense<0> : tensor<1xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n, o], [i, p], [i, q], [i], [i]) {i=4, j=5, k=5, l=5, m=5, n=5, o=5, p=5, q=5}, custom>} : (tensor<4x5x5xf32>) -> (tensor<4x5x5xf32>, tensor<4x5x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4xi32>, tensor<4xi32>)
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %17 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<4xi32>
    %18 = stablehlo.compare EQ, %16#5, %17, SIGNED : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    %19 = stablehlo.broadcast_in_dim %18, dims = [0] : (tensor<4xi1>) -> tensor<4x1x1xi1>
    %cst_3 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %20 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<4x5x5xf32>
    %21 = stablehlo.broadcast_in_dim %19, dims = [0, 1, 2] : (tensor<4x1x1xi1>) -> tensor<4x5x5xi1>
    %22 = stablehlo.select %21, %16#0, %20 : tensor<4x5x5xi1>, tensor<4x5x5xf32>
    %23 = stablehlo.broadcast_in_dim %18, dims = [0] : (tensor<4xi1>) -> tensor<4x1x1xi1>
    %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %24 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<4x5x5xf32>
    %25 = stablehlo.broadcast_in_dim %23, dims = [0, 1, 2] : (tensor<4x1x1xi1>) -> tensor<4x5x5xi1>
    %26 = stablehlo.select %25, %16#1, %24 : tensor<4x5x5xi1>, tensor<4x5x5xf32>
    %27 = stablehlo.convert %arg0 : (tensor<4x5x5xf32>) -> tensor<4x5x5xcomplex<f32>>
    %28 = stablehlo.convert %15 : tensor<4x5x5xcomplex<f32>>
    %29 = stablehlo.dot_general %27, %28, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x5x5xcomplex<f32>>, tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xcomplex<f32>>
    %30 = stablehlo.broadcast_in_dim %7, dims = [0, 2] : (tensor<4x5xcomplex<f32>>) -> tensor<4x1x5xcomplex<f32>>
    %31 = stablehlo.broadcast_in_dim %30, dims = [0, 1, 2] : (tensor<4x1x5xcomplex<f32>>) -> tensor<4x5x5xcomplex<f32>>
    %32 = stablehlo.multiply %15, %31 : tensor<4x5x5xcomplex<f32>>
    %33 = stablehlo.subtract %29, %32 : tensor<4x5x5xcomplex<f32>>
    %34 = stablehlo.real %11 : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xf32>
    %35 = stablehlo.imag %11 : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xf32>
    %36 = stablehlo.negate %35 : tensor<4x5x5xf32>
    %37 = stablehlo.complex %34, %36 : tensor<4x5x5xcomplex<f32>>
    %38 = stablehlo.transpose %37, dims = [0, 2, 1] : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xcomplex<f32>>
    %39 = stablehlo.convert %38 : tensor<4x5x5xcomplex<f32>>
    %40 = stablehlo.convert %arg0 : (tensor<4x5x5xf32>) -> tensor<4x5x5xcomplex<f32>>
    %41 = stablehlo.dot_general %39, %40, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x5x5xcomplex<f32>>, tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xcomplex<f32>>
    %42 = stablehlo.broadcast_in_dim %7, dims = [0, 1] : (tensor<4x5xcomplex<f32>>) -> tensor<4x5x1xcomplex<f32>>
    %43 = stablehlo.real %11 : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xf32>
    %44 = stablehlo.imag %11 : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xf32>
    %45 = stablehlo.negate %44 : tensor<4x5x5xf32>
    %46 = stablehlo.complex %43, %45 : tensor<4x5x5xcomplex<f32>>
    %47 = stablehlo.transpose %46, dims = [0, 2, 1] : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xcomplex<f32>>
    %48 = stablehlo.broadcast_in_dim %42, dims = [0, 1, 2] : (tensor<4x5x1xcomplex<f32>>) -> tensor<4x5x5xcomplex<f32>>
    %49 = stablehlo.multiply %48, %47 : tensor<4x5x5xcomplex<f32>>
    %50 = stablehlo.subtract %41, %49 : tensor<4x5x5xcomplex<f32>>
    %51 = call @norm(%11) : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5xf32>
    %52 = call @norm(%15) : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5xf32>
    %53 = call @tril(%22) : (tensor<4x5x5xf32>) -> tensor<4x5x5xf32>
    %54 = stablehlo.real %7 : (tensor<4x5xcomplex<f32>>) -> tensor<4x5xf32>
    %55 = stablehlo.imag %7 : (tensor<4x5xcomplex<f32>>) -> tensor<4x5xf32>
    %cst_5 = stablehlo.constant dense<7.000000e+00> : tensor<f32>
    %56 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<4x5xf32>
    %57 = stablehlo.divide %55, %56 : tensor<4x5xf32>
    %58 = stablehlo.add %54, %57 : tensor<4x5xf32>
    %59 = call @sort(%58) : (tensor<4x5xf32>) -> tensor<4x5xf32>
    %60 = stablehlo.dot_general %26, %22, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x5x5xf32>, tensor<4x5x5xf32>) -> tensor<4x5x5xf32>
    %61 = stablehlo.transpose %26, dims = [0, 2, 1] : (tensor<4x5x5xf32>) -> tensor<4x5x5xf32>
    %62 = stablehlo.dot_general %60, %61, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<4x5x5xf32>, tensor<4x5x5xf32>) -> tensor<4x5x5xf32>
    %63 = stablehlo.real %33 : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xf32>
    %64 = stablehlo.imag %33 : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xf32>
    %65 = stablehlo.real %50 : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xf32>
    %66 = stablehlo.imag %50 : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xf32>
    return %59, %63, %64, %65, %66, %51, %52, %62, %53 : tensor<4x5xf32>, tensor<4x5x5xf32>, tensor<4x5x5xf32>, tensor<4x5x5xf32>, tensor<4x5x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5x5xf32>, tensor<4x5x5xf32>
  }
  func.func private @norm(%arg0: tensor<4x5x5xcomplex<f32>>) -> tensor<4x5xf32> {
    %0 = stablehlo.real %arg0 : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xf32>
    %1 = stablehlo.imag %arg0 : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xf32>
    %2 = stablehlo.negate %1 : tensor<4x5x5xf32>
    %3 = stablehlo.complex %0, %2 : tensor<4x5x5xcomplex<f32>>
    %4 = stablehlo.multiply %arg0, %3 : tensor<4x5x5xcomplex<f32>>
    %5 = stablehlo.real %4 : (tensor<4x5x5xcomplex<f32>>) -> tensor<4x5x5xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %6 = stablehlo.reduce(%5 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<4x5x5xf32>, tensor<f32>) -> tensor<4x5xf32>
    %7 = stablehlo.sqrt %6 : tensor<4x5xf32>
    return %7 : tensor<4x5xf32>
  }
  func.func private @tril(%arg0: tensor<4x5x5xf32>) -> tensor<4x5x5xf32> {
    %0 = stablehlo.iota dim = 0 : tensor<5x5xi32>
    %c = stablehlo.constant dense<-2> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<5x5xi32>
    %2 = stablehlo.add %0, %1 : tensor<5x5xi32>
    %3 = stablehlo.iota dim = 1 : tensor<5x5xi32>
    %4 = stablehlo.compare GE, %2, %3, SIGNED : (tensor<5x5xi32>, tensor<5x5xi32>) -> tensor<5x5xi1>
    %5 = stablehlo.broadcast_in_dim %4, dims = [1, 2] : (tensor<5x5xi1>) -> tensor<4x5x5xi1>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x5x5xf32>
    %7 = stablehlo.select %5, %arg0, %6 : tensor<4x5x5xi1>, tensor<4x5x5xf32>
    return %7 : tensor<4x5x5xf32>
  }
  func.func private @sort(%arg0: tensor<4x5xf32>) -> tensor<4x5xf32> {
    %0 = "stablehlo.sort"(%arg0) <{dimension = 1 : i64, is_stable = true}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %1 = stablehlo.compare EQ, %arg1, %cst, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %2 = stablehlo.select %1, %cst_0, %arg1 : tensor<i1>, tensor<f32>
      %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %4 = stablehlo.select %3, %cst_1, %2 : tensor<i1>, tensor<f32>
      %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %5 = stablehlo.compare EQ, %arg2, %cst_2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
      %6 = stablehlo.select %5, %cst_3, %arg2 : tensor<i1>, tensor<f32>
      %7 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
      %8 = stablehlo.select %7, %cst_4, %6 : tensor<i1>, tensor<f32>
      %9 = stablehlo.compare LT, %4, %8, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %9 : tensor<i1>
    }) : (tensor<4x5xf32>) -> tensor<4x5xf32>
    return %0 : tensor<4x5xf32>
  }
}
