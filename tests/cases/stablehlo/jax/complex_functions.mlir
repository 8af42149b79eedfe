// The functions that C's library lacks.
// tolerance: 1e-05
// input: 8x2xf32 [-1.38, -0.77, -1.21, 0.07, 1.21, -0.07, 1.01, 0.67, -0.06999999, -1.21, 0.81, 1.41, 1.11, 0.3, -0.06999999, -1.21]
// input: 8x2xf32 [2.0, -0.40000004, -1.2, -0.8, -0.5, 1.4000001, -0.100000024, -1.8000001, 0.6, 1.7, 1.4901161e-08, 1.3000001, 0.70000005, -0.40000004, -0.5, 0.10000001]
// expect: 8x2xf32 [-0.81938905, -0.1751327, -0.702533, 0.020856766, 2.345272, -0.23455226, 1.1520615, 1.7049797, -0.67084694, -0.8723626, -0.6401002, 2.2189102, 1.8988334, 0.89671427, -0.67084694, -0.8723626]
// expect: 8x2xf32 [-0.15238023, -2.0292356, -1.5079672, 2.819842, 0.79349387, -0.03166362, 0.75081503, 0.32175055, 0.42271948, -0.9155002, 0.8304646, 0.6618077, 0.75669473, 0.14123347, 0.42271948, -0.9155002]
// expect: 8x2xf32 [0.20025045, 0.7698682, 0.026241167, -0.90795267, 0.90795267, 0.026241155, 0.8696578, -0.26222536, 0.6234642, 0.66057473, 0.6787118, -0.3928343, 0.9244647, -0.122726, 0.6234642, 0.66057473]
// expect: 8x2xf32 [-0.8732604, -0.48725396, -0.99833083, 0.057754673, 0.99833083, -0.057754673, 0.8333175, 0.5527948, -0.057754666, -0.99833083, 0.49812448, 0.86710554, 0.9653633, 0.26090902, -0.057754666, -0.99833083]
// expect: 8x2xf32 [1.3115001, 2.1252, 1.4592001, -0.1694, 1.4592001, -0.1694, 0.57119995, 1.3534, -1.4592001, 0.16939999, -1.3319999, 2.2842, 1.1421001, 0.666, -1.4592001, 0.16939999]
// expect: 8xf32 [-2.6326504, 3.0838058, -0.057786826, 0.58571434, -1.6285831, 1.0493618, 0.26396373, -1.6285831]
// expect: 8x2xf32 [0.17121822, -0.12294209, 0.22946659, 0.012386315, 0.77053344, -0.0123863155, 0.75455916, 0.13276128, 0.47415757, -0.34512597, 0.79921424, 0.32761645, 0.75639904, 0.05602714, 0.47415757, -0.34512597]
// expect: 8x2xf32 [-0.58942306, -0.5028846, 0.6711539, -0.50576925, -0.31809953, -0.7506787, -0.40215385, 0.53876925, -0.6458462, -0.18676925, 1.0846153, -0.6230769, 1.0107691, 1.0061538, -0.3307693, 2.3538463]
// expect: 8x2xf32 [0.5848513, 0.64574707, -7.08005, 6.120149, 0.9414349, 0.28926206, 2.587856, -1.1084785, 14.235246, -10.82743, 0.20621832, 0.15100195, 1.2152848, 0.15756108, 0.7186528, 0.7913752]
// expect: 8x2xf32 [-0.6219549, -0.3694525, -2.463916, -0.34101924, 2.598712, -0.74108976, 2.6552377, 0.4775757, -0.5847807, -0.13158493, 0.9127151, -0.2653414, 1.0217974, 0.39929903, -1.5001373, 0.4415047]
// expect: 8x2xf32 [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 8x2xf32 [1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0]
module @jit_complex_functions attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<8xcomplex<f32>>, %arg1: tensor<8xcomplex<f32>>) -> (tensor<8xcomplex<f32>> {jax.result_info = "result[0][0]"}, tensor<8xcomplex<f32>> {jax.result_info = "result[0][1]"}, tensor<8xcomplex<f32>> {jax.result_info = "result[0][2]"}, tensor<8xcomplex<f32>> {jax.result_info = "result[0][3]"}, tensor<8xcomplex<f32>> {jax.result_info = "result[0][4]"}, tensor<8xf32> {jax.result_info = "result[0][5]"}, tensor<8xcomplex<f32>> {jax.result_info = "result[0][6]"}, tensor<8xcomplex<f32>> {jax.result_info = "result[1]"}, tensor<8xcomplex<f32>> {jax.result_info = "result[2]"}, tensor<8xcomplex<f32>> {jax.result_info = "result[3]"}, tensor<8xcomplex<f32>> {jax.result_info = "result[4]"}, tensor<8xcomplex<f32>> {jax.result_info = "result[5]"}) {
    %0 = stablehlo.exponential_minus_one %arg0 : tensor<8xcomplex<f32>>
    %1 = stablehlo.log_plus_one %arg0 : tensor<8xcomplex<f32>>
    %2 = stablehlo.rsqrt %arg0 : tensor<8xcomplex<f32>>
    %3 = stablehlo.sign %arg0 : tensor<8xcomplex<f32>>
    %4 = chlo.square %arg0 : tensor<8xcomplex<f32>> -> tensor<8xcomplex<f32>>
    %5 = call @angle(%arg0) : (tensor<8xcomplex<f32>>) -> tensor<8xf32>
    %6 = stablehlo.negate %arg0 : tensor<8xcomplex<f32>>
    %7 = stablehlo.exponential %6 : tensor<8xcomplex<f32>>
    %cst = stablehlo.constant dense<(1.000000e+00,0.000000e+00)> : tensor<complex<f32>>
    %8 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<complex<f32>>) -> tensor<8xcomplex<f32>>
    %9 = stablehlo.add %8, %7 : tensor<8xcomplex<f32>>
    %cst_0 = stablehlo.constant dense<(1.000000e+00,0.000000e+00)> : tensor<complex<f32>>
    %10 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<complex<f32>>) -> tensor<8xcomplex<f32>>
    %11 = stablehlo.divide %10, %9 : tensor<8xcomplex<f32>>
    %12 = stablehlo.divide %arg0, %arg1 : tensor<8xcomplex<f32>>
    %13 = stablehlo.power %arg0, %arg1 : tensor<8xcomplex<f32>>
    %14 = stablehlo.atan2 %arg0, %arg1 : tensor<8xcomplex<f32>>
    %cst_1 = stablehlo.constant dense<(0.000000e+00,0.000000e+00)> : tensor<complex<f32>>
    %15 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<complex<f32>>) -> tensor<8xcomplex<f32>>
    %16 = stablehlo.multiply %arg0, %15 : tensor<8xcomplex<f32>>
    %17 = stablehlo.abs %arg1 : (tensor<8xcomplex<f32>>) -> tensor<8xf32>
    %18 = stablehlo.convert %17 : (tensor<8xf32>) -> tensor<8xcomplex<f32>>
    %19 = stablehlo.power %16, %18 : tensor<8xcomplex<f32>>
    %cst_2 = stablehlo.constant dense<(0.000000e+00,0.000000e+00)> : tensor<complex<f32>>
    %20 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<complex<f32>>) -> tensor<8xcomplex<f32>>
    %21 = stablehlo.multiply %arg1, %20 : tensor<8xcomplex<f32>>
    %22 = stablehlo.power %arg0, %21 : tensor<8xcomplex<f32>>
    return %0, %1, %2, %3, %4, %5, %11, %12, %13, %14, %19, %22 : tensor<8xcomplex<f32>>, tensor<8xcomplex<f32>>, tensor<8xcomplex<f32>>, tensor<8xcomplex<f32>>, tensor<8xcomplex<f32>>, tensor<8xf32>, tensor<8xcomplex<f32>>, tensor<8xcomplex<f32>>, tensor<8xcomplex<f32>>, tensor<8xcomplex<f32>>, tensor<8xcomplex<f32>>, tensor<8xcomplex<f32>>
  }
  func.func private @angle(%arg0: tensor<8xcomplex<f32>>) -> tensor<8xf32> {
    %0 = stablehlo.real %arg0 : (tensor<8xcomplex<f32>>) -> tensor<8xf32>
    %1 = stablehlo.imag %arg0 : (tensor<8xcomplex<f32>>) -> tensor<8xf32>
    %2 = stablehlo.atan2 %1, %0 : tensor<8xf32>
    return %2 : tensor<8xf32>
  }
}
