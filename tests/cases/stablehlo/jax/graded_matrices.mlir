// Rows or columns so unequal that a ratio of their squared lengths overflows when it is squared.
// tolerance: 1e-05
// input: 8x8xf32 [0.84, -0.49, 1.47, -0.75, 0.86, -3.98, 3.65, -1.74, -2.13, 1.58, 1.07, -1.12, 1.46, -1.73, -0.71, -0.44, 2.22, 1.86, 0.9, -5.88, 0.47, 1.8, 1.2, 2.2, -1.34, -0.3, 0.67, -0.32, -1.55, 2.58, 1.2, 0.02, -0.81, 3.48, -4.75, 0.35, 0.93, -2.4, 1.65, 1.32, 1.99, 0.9, -1.58, 1.76, -0.34, -2.13, -0.76, 1.4, 2.85, -1.49, -0.07, 1.35, 3.6, 4.13, 0.57, -0.73, 0.87, 2.64, -1.93, 3.56, 0.24, -2.44, -1.54, 0.63]
// input: 8xf32 [1.0, 0.0071968567, 5.179475e-05, 3.7275936e-07, 2.6826958e-09, 1.9306978e-11, 1.3894955e-13, 1e-15]
// expect: 2x8xf32 [5.0459995, 0.038219873, 0.00022133798, 2.053752e-06, 1.05688125e-08, 1.169618e-10, 4.8614167e-13, 5.3462216e-16, 6.0497313, 0.027135544, 0.000378361, 1.2113386e-06, 1.693016e-08, 3.576142e-11, 5.8845116e-13, 1.0507177e-15]
// expect: 2x8x8xf32 [0.8400003, -0.0035264287, 7.61372e-05, -2.7956207e-07, 2.3070095e-09, -7.684159e-11, 5.0716126e-13, -1.7399829e-15, -2.13, 0.011370962, 5.5423745e-05, -4.175144e-07, 3.916514e-09, -3.3399707e-11, -9.865941e-14, -4.3996474e-16, 2.22, 0.013386238, 4.6619272e-05, -2.1918615e-06, 1.2613666e-09, 3.475275e-11, 1.6674826e-13, 2.1999318e-15, -1.34, -0.002159106, 3.4701858e-05, -1.192752e-07, -4.158182e-09, 4.9811374e-11, 1.6674197e-13, 1.9990136e-17, -0.80999994, 0.025045032, -0.0002460176, 1.304056e-07, 2.495265e-09, -4.6335488e-11, 2.2927173e-13, 1.3199524e-15, 1.9900001, 0.0064772433, -8.1833794e-05, 6.560373e-07, -9.1231406e-10, -4.1125128e-11, -1.0560162e-13, 1.4000219e-15, 2.8499997, -0.010723215, -3.6288366e-06, 5.032465e-07, 9.657644e-09, 7.973933e-11, 7.9195805e-14, -7.2996405e-16, 0.87, 0.018999735, -9.995822e-05, 1.3269756e-06, 6.431436e-10, -4.711026e-11, -2.1398746e-13, 6.300844e-16, 0.84000003, -0.48999918, 1.4699998, -0.7499998, 0.8600001, -3.9799995, 3.6499999, -1.7399999, -0.015329305, 0.011371042, 0.0077006384, -0.0080604805, 0.010507411, -0.01245056, -0.0051097753, -0.0031666148, 0.000114984374, 9.633815e-05, 4.6615292e-05, -0.00030455313, 2.4343528e-05, 9.3230534e-05, 6.2153784e-05, 0.0001139484, -4.994975e-07, -1.11827624e-07, 2.4974872e-07, -1.1928303e-07, -5.777771e-07, 9.617191e-07, 4.4731092e-07, 7.455242e-09, -2.1729836e-09, 9.335784e-09, -1.2742813e-08, 9.389459e-10, 2.4949078e-09, -6.4384724e-09, 4.426453e-09, 3.5411603e-09, 3.8420878e-11, 1.737627e-11, -3.0505043e-11, 3.398027e-11, -6.5643827e-12, -4.1123847e-11, -1.4673283e-11, 2.7029767e-11, 3.9600625e-13, -2.0703513e-13, -9.726378e-15, 1.8758183e-13, 5.0021846e-13, 5.738617e-13, 7.92014e-14, -1.0143335e-13, 8.7e-16, 2.6399993e-15, -1.9300001e-15, 3.5599986e-15, 2.399997e-16, -2.4399991e-15, -1.5399982e-15, 6.299992e-16]
// expect: 2x8x8xf32 [0.9999999, 1.3896406e-08, -1.7842321e-08, 9.126074e-09, 4.632029e-08, -2.5929323e-08, -1.2546575e-08, -8.591811e-09, 1.3896406e-08, 1.0000001, 9.223578e-09, 4.6429815e-08, -4.3908353e-09, 4.8508317e-09, 1.5206325e-10, 1.4886021e-08, -1.7842321e-08, 9.223578e-09, 1.0000001, -1.5496994e-07, 7.315813e-08, 4.192395e-08, -5.305121e-09, -4.5673914e-08, 9.126074e-09, 4.6429815e-08, -1.5496994e-07, 0.9999999, -6.127715e-08, -5.836734e-08, -1.3713134e-07, 1.5105234e-08, 4.632029e-08, -4.3908353e-09, 7.315813e-08, -6.127715e-08, 0.9999998, -1.8463528e-08, 3.4244763e-08, 5.1575103e-08, -2.5929323e-08, 4.8508317e-09, 4.192395e-08, -5.836734e-08, -1.8463528e-08, 0.99999976, 1.5228457e-07, -1.1448599e-07, -1.2546575e-08, 1.5206325e-10, -5.305121e-09, -1.3713134e-07, 3.4244763e-08, 1.5228457e-07, 0.99999964, -3.838151e-08, -8.591811e-09, 1.4886021e-08, -4.5673914e-08, 1.5105234e-08, 5.1575103e-08, -1.1448599e-07, -3.838151e-08, 1.0000001, 1.0, -3.1549535e-10, 1.6653815e-11, 5.2143602e-14, 6.685529e-16, -1.5177185e-18, 1.5145371e-19, -4.0878126e-22, -3.1549535e-10, 1.0000001, -4.36113e-10, 1.2578566e-11, 6.0792076e-14, -6.4594395e-17, 3.8307367e-18, 4.362438e-21, 1.6653815e-11, -4.36113e-10, 0.99999976, 1.0745946e-09, 5.5075575e-12, 1.3138181e-14, 3.0120272e-16, 4.83004e-19, 5.2143602e-14, 1.2578566e-11, 1.0745946e-09, 1.0000002, -8.356576e-10, 9.560652e-12, 1.608412e-13, 1.5493498e-16, 6.685529e-16, 6.0792076e-14, 5.5075575e-12, -8.356576e-10, 1.0000002, -5.5484906e-10, -1.7833756e-13, 5.1238947e-14, -1.5177185e-18, -6.4594395e-17, 1.3138181e-14, 9.560652e-12, -5.5484906e-10, 1.0, -3.39747e-09, 1.5363117e-11, 1.5145371e-19, 3.8307367e-18, 3.0120272e-16, 1.608412e-13, -1.7833756e-13, -3.39747e-09, 1.0000002, -4.2737108e-10, -4.0878126e-22, 4.362438e-21, 4.83004e-19, 1.5493498e-16, 5.1238947e-14, 1.5363117e-11, -4.2737108e-10, 1.0]
module @jit_graded_matrices attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<8x8xf32>, %arg1: tensor<8xf32>) -> (tensor<2x8xf32> {jax.result_info = "result[0]"}, tensor<2x8x8xf32> {jax.result_info = "result[1]"}, tensor<2x8x8xf32> {jax.result_info = "result[2]"}) {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<8xf32>) -> tensor<1x8xf32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<1x8xf32>) -> tensor<8x8xf32>
    %2 = stablehlo.multiply %arg0, %1 : tensor<8x8xf32>
    %3 = stablehlo.broadcast_in_dim %arg1, dims = [0] : (tensor<8xf32>) -> tensor<8x1xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<8x1xf32>) -> tensor<8x8xf32>
    %5 = stablehlo.multiply %arg0, %4 : tensor<8x8xf32>
    %6 = stablehlo.broadcast_in_dim %2, dims = [1, 2] : (tensor<8x8xf32>) -> tensor<1x8x8xf32>
    %7 = stablehlo.broadcast_in_dim %5, dims = [1, 2] : (tensor<8x8xf32>) -> tensor<1x8x8xf32>
    %8 = stablehlo.concatenate %6, %7, dim = 0 : (tensor<1x8x8xf32>, tensor<1x8x8xf32>) -> tensor<2x8x8xf32>
    %9:3 = call @svd(%8) : (tensor<2x8x8xf32>) -> (tensor<2x8x8xf32>, tensor<2x8xf32>, tensor<2x8x8xf32>)
    %10 = stablehlo.broadcast_in_dim %9#1, dims = [0, 2] : (tensor<2x8xf32>) -> tensor<2x1x8xf32>
    %11 = stablehlo.broadcast_in_dim %10, dims = [0, 1, 2] : (tensor<2x1x8xf32>) -> tensor<2x8x8xf32>
    %12 = stablehlo.multiply %9#0, %11 : tensor<2x8x8xf32>
    %13 = stablehlo.dot_general %12, %9#2, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x8x8xf32>, tensor<2x8x8xf32>) -> tensor<2x8x8xf32>
    %14 = stablehlo.transpose %9#0, dims = [0, 2, 1] : (tensor<2x8x8xf32>) -> tensor<2x8x8xf32>
    %15 = stablehlo.dot_general %14, %9#0, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x8x8xf32>, tensor<2x8x8xf32>) -> tensor<2x8x8xf32>
    return %9#1, %13, %15 : tensor<2x8xf32>, tensor<2x8x8xf32>, tensor<2x8x8xf32>
  }
  func.func private @svd(%arg0: tensor<2x8x8xf32>) -> (tensor<2x8x8xf32>, tensor<2x8xf32>, tensor<2x8x8xf32>) {
    %0:5 = stablehlo.custom_call @lapack_sgesdd_ffi(%arg0) {backend_config = "", mhlo.backend_config = {mode = 65 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n], [i, o, p], [i, q, r], [i]) {i=2, j=8, k=8, l=8, m=8, n=8, o=8, p=8, q=8, r=8}, custom>} : (tensor<2x8x8xf32>) -> (tensor<2x8x8xf32>, tensor<2x8xf32>, tensor<2x8x8xf32>, tensor<2x8x8xf32>, tensor<2xi32>)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %2 = stablehlo.compare EQ, %0#4, %1, SIGNED : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<2xi1>) -> tensor<2x1xi1>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x8xf32>
    %5 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<2x1xi1>) -> tensor<2x8xi1>
    %6 = stablehlo.select %5, %0#1, %4 : tensor<2x8xi1>, tensor<2x8xf32>
    %7 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<2xi1>) -> tensor<2x1x1xi1>
    %cst_0 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x8x8xf32>
    %9 = stablehlo.broadcast_in_dim %7, dims = [0, 1, 2] : (tensor<2x1x1xi1>) -> tensor<2x8x8xi1>
    %10 = stablehlo.select %9, %0#2, %8 : tensor<2x8x8xi1>, tensor<2x8x8xf32>
    %11 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<2xi1>) -> tensor<2x1x1xi1>
    %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2x8x8xf32>
    %13 = stablehlo.broadcast_in_dim %11, dims = [0, 1, 2] : (tensor<2x1x1xi1>) -> tensor<2x8x8xi1>
    %14 = stablehlo.select %13, %0#3, %12 : tensor<2x8x8xi1>, tensor<2x8x8xf32>
    return %10, %6, %14 : tensor<2x8x8xf32>, tensor<2x8xf32>, tensor<2x8x8xf32>
  }
}
