// CHLO's functions, at the edges of their domains.
// tolerance: 1e-05
// input: 14xf32 [-inf, -80.0, -2.5, -1.0, -0.3, -0.0, 1e-06, 0.5, 0.999, 1.0, 7.25, 1e+20, inf, nan]
// expect: 14xf32 [nan, nan, nan, -1.5707964, -0.3046927, -0.0, 1e-06, 0.5235988, 1.5260715, 1.5707964, nan, nan, nan, nan]
// expect: 14xf32 [nan, nan, nan, 3.1415927, 1.875489, 1.5707964, 1.5707953, 1.0471976, 0.044724803, 0.0, nan, nan, nan, nan]
// expect: 14xf32 [-1.5707964, -1.558297, -1.19029, -0.7853981, -0.2914568, -0.0, 1e-06, 0.46364754, 0.7848979, 0.7853981, 1.4337302, 1.5707964, 1.5707964, nan]
// expect: 14xf32 [-inf, -2.7703152e+34, -6.0502048, -1.1752012, -0.30452025, -0.0, 1e-06, 0.52109534, 1.1736587, 1.1752012, 704.05206, inf, inf, nan]
// expect: 14xf32 [inf, 2.7703152e+34, 6.1322894, 1.5430806, 1.0453385, 1.0, 1.0, 1.127626, 1.5419062, 1.5430806, 704.0528, inf, inf, nan]
// expect: 14xf32 [-inf, -5.075213, -1.6472311, -0.88137364, -0.29567307, -0.0, 1e-06, 0.48121184, 0.88066626, 0.88137364, 2.6788714, 46.744846, inf, nan]
// expect: 14xf32 [nan, nan, nan, nan, nan, nan, nan, nan, nan, 0.0, 2.669358, 46.74485, inf, nan]
// expect: 14xf32 [nan, nan, nan, -inf, -0.30951962, -0.0, 1e-06, 0.54930615, 3.8002076, inf, nan, nan, nan, nan]
// expect: 14xf32 [-1.0, -1.0, -0.999593, -0.84270084, -0.3286268, -0.0, 1.1283792e-06, 0.5204999, 0.8422853, 0.84270084, 1.0, 1.0, 1.0, nan]
// expect: 14xf32 [2.0, 2.0, 1.999593, 1.8427007, 1.3286268, 1.0, 0.99999887, 0.47950017, 0.1577148, 0.15729924, 1.1466902e-24, 0.0, 0.0, nan]
// expect: 14xf32 [nan, nan, nan, -inf, -0.27246276, -0.0, 8.862268e-07, 0.47693628, 2.3267577, inf, nan, nan, nan, nan]
// expect: 14xf32 [inf, inf, -0.056243896, inf, 1.4648399, inf, 13.815509, 0.5723648, 0.0005788803, 4.7683716e-07, 7.0521874, 4.5051705e+21, inf, nan]
// expect: 14xf32 [-inf, -4.3088694, -1.3572088, -1.0, -0.66943294, -0.0, 0.01, 0.7937005, 0.9996666, 1.0, 1.9354383, 4641589.0, inf, nan]
// expect: 14xf32 [-1.0, -1.0, -1.0, -1.0, -1.0, -0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, nan]
// expect: 14xi1 [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0]
// expect: 11xf32 [nan, 1.1031562, nan, 2.1133096, nan, -1000000.56, -1.96351, -0.57886153, -0.5772154, 1.9104536, 46.051704]
module @jit_special_functions attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<14xf32>) -> (tensor<14xf32> {jax.result_info = "result[0][0]"}, tensor<14xf32> {jax.result_info = "result[0][1]"}, tensor<14xf32> {jax.result_info = "result[0][2]"}, tensor<14xf32> {jax.result_info = "result[0][3]"}, tensor<14xf32> {jax.result_info = "result[0][4]"}, tensor<14xf32> {jax.result_info = "result[0][5]"}, tensor<14xf32> {jax.result_info = "result[0][6]"}, tensor<14xf32> {jax.result_info = "result[0][7]"}, tensor<14xf32> {jax.result_info = "result[0][8]"}, tensor<14xf32> {jax.result_info = "result[0][9]"}, tensor<14xf32> {jax.result_info = "result[0][10]"}, tensor<14xf32> {jax.result_info = "result[0][11]"}, tensor<14xf32> {jax.result_info = "result[0][12]"}, tensor<14xf32> {jax.result_info = "result[0][13]"}, tensor<14xi1> {jax.result_info = "result[0][14]"}, tensor<11xf32> {jax.result_info = "result[1]"}) {
    %0 = chlo.asin %arg0 : tensor<14xf32> -> tensor<14xf32>
    %1 = chlo.acos %arg0 : tensor<14xf32> -> tensor<14xf32>
    %2 = chlo.atan %arg0 : tensor<14xf32> -> tensor<14xf32>
    %3 = chlo.sinh %arg0 : tensor<14xf32> -> tensor<14xf32>
    %4 = chlo.cosh %arg0 : tensor<14xf32> -> tensor<14xf32>
    %5 = chlo.asinh %arg0 : tensor<14xf32> -> tensor<14xf32>
    %6 = call @arccosh(%arg0) : (tensor<14xf32>) -> tensor<14xf32>
    %7 = chlo.atanh %arg0 : tensor<14xf32> -> tensor<14xf32>
    %8 = chlo.erf %arg0 : tensor<14xf32> -> tensor<14xf32>
    %9 = chlo.erfc %arg0 : tensor<14xf32> -> tensor<14xf32>
    %10 = chlo.erf_inv %arg0 : tensor<14xf32> -> tensor<14xf32>
    %11 = chlo.lgamma %arg0 : tensor<14xf32> -> tensor<14xf32>
    %12 = stablehlo.cbrt %arg0 : tensor<14xf32>
    %13 = stablehlo.sign %arg0 : tensor<14xf32>
    %14 = call @isinf(%arg0) : (tensor<14xf32>) -> tensor<14xi1>
    %15 = stablehlo.slice %arg0 [1:12] : (tensor<14xf32>) -> tensor<11xf32>
    %16 = chlo.digamma %15 : tensor<11xf32> -> tensor<11xf32>
    return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %16 : tensor<14xf32>, tensor<14xf32>, tensor<14xf32>, tensor<14xf32>, tensor<14xf32>, tensor<14xf32>, tensor<14xf32>, tensor<14xf32>, tensor<14xf32>, tensor<14xf32>, tensor<14xf32>, tensor<14xf32>, tensor<14xf32>, tensor<14xf32>, tensor<14xi1>, tensor<11xf32>
  }
  func.func private @arccosh(%arg0: tensor<14xf32>) -> tensor<14xf32> {
    %0 = chlo.acosh %arg0 : tensor<14xf32> -> tensor<14xf32>
    return %0 : tensor<14xf32>
  }
  func.func private @isinf(%arg0: tensor<14xf32>) -> tensor<14xi1> {
    %0 = stablehlo.abs %arg0 : tensor<14xf32>
    %cst = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<14xf32>
    %2 = stablehlo.compare EQ, %0, %1, FLOAT : (tensor<14xf32>, tensor<14xf32>) -> tensor<14xi1>
    return %2 : tensor<14xi1>
  }
}
