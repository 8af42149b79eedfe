// Products in bf16, in i8 that wraps, of booleans, and over nothing.
// input: 2x3x4xf32 [-1.0, -3.0, -4.0, -2.0, 0.0, 1.0, 3.0, 2.0, -4.0, 2.0, 1.0, 3.0, 0.0, 1.0, -2.0, 0.0, 4.0, 3.0, 3.0, 3.0, 3.0, -4.0, 0.0, -3.0]
// input: 4x2x2xf32 [3.0, 2.0, -4.0, -3.0, 2.0, 4.0, 4.0, -1.0, 3.0, 2.0, 1.0, 3.0, 2.0, -4.0, 1.0, 0.0]
// expect: 2x2x3xbf16 [-25.0, 15.0, 1.0, 2.0, 2.0, -31.0, -14.0, 2.0, -10.0, -7.0, -6.0, -5.0]
// expect: 2x2x3xi8 [-113, 119, 25, 50, 50, -7, -94, 50, 6, 81, 106, -125]
// expect: 2x2x3xi1 [0, 1, 1, 0, 1, 0, 0, 1, 0, 0, 1, 0]
// expect: 3x2xf32 [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
module @jit_products attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x3x4xf32>, %arg1: tensor<4x2x2xf32>) -> (tensor<2x2x3xbf16> {jax.result_info = "result[0][0]"}, tensor<2x2x3xi8> {jax.result_info = "result[0][1]"}, tensor<2x2x3xi1> {jax.result_info = "result[0][2]"}, tensor<3x2xf32> {jax.result_info = "result[1]"}) {
    %0 = stablehlo.convert %arg0 : (tensor<2x3x4xf32>) -> tensor<2x3x4xbf16>
    %1 = stablehlo.convert %arg1 : (tensor<4x2x2xf32>) -> tensor<4x2x2xbf16>
    %2 = stablehlo.convert %arg0 : (tensor<2x3x4xf32>) -> tensor<2x3x4xi8>
    %c = stablehlo.constant dense<25> : tensor<i8>
    %3 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i8>) -> tensor<2x3x4xi8>
    %4 = stablehlo.multiply %2, %3 : tensor<2x3x4xi8>
    %5 = stablehlo.convert %arg1 : (tensor<4x2x2xf32>) -> tensor<4x2x2xi8>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x3x4xf32>
    %7 = stablehlo.compare GT, %arg0, %6, FLOAT : (tensor<2x3x4xf32>, tensor<2x3x4xf32>) -> tensor<2x3x4xi1>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x2x2xf32>
    %9 = stablehlo.compare GT, %arg1, %8, FLOAT : (tensor<4x2x2xf32>, tensor<4x2x2xf32>) -> tensor<4x2x2xi1>
    %10 = stablehlo.dot_general %1, %0, batching_dims = [1] x [0], contracting_dims = [0] x [2], precision = [DEFAULT, DEFAULT] : (tensor<4x2x2xbf16>, tensor<2x3x4xbf16>) -> tensor<2x2x3xbf16>
    %11 = stablehlo.transpose %10, dims = [1, 0, 2] : (tensor<2x2x3xbf16>) -> tensor<2x2x3xbf16>
    %12 = stablehlo.dot_general %5, %4, batching_dims = [1] x [0], contracting_dims = [0] x [2], precision = [DEFAULT, DEFAULT] : (tensor<4x2x2xi8>, tensor<2x3x4xi8>) -> tensor<2x2x3xi8>
    %13 = stablehlo.transpose %12, dims = [1, 0, 2] : (tensor<2x2x3xi8>) -> tensor<2x2x3xi8>
    %14 = stablehlo.dot_general %9, %7, batching_dims = [1] x [0], contracting_dims = [0] x [2], precision = [DEFAULT, DEFAULT] : (tensor<4x2x2xi1>, tensor<2x3x4xi1>) -> tensor<2x2x3xi1>
    %15 = stablehlo.transpose %14, dims = [1, 0, 2] : (tensor<2x2x3xi1>) -> tensor<2x2x3xi1>
    %16 = stablehlo.slice %arg0 [0:1, 0:3, 0:0] : (tensor<2x3x4xf32>) -> tensor<1x3x0xf32>
    %17 = stablehlo.reshape %16 : (tensor<1x3x0xf32>) -> tensor<3x0xf32>
    %18 = stablehlo.slice %arg1 [0:0, 0:1, 0:2] : (tensor<4x2x2xf32>) -> tensor<0x1x2xf32>
    %19 = stablehlo.reshape %18 : (tensor<0x1x2xf32>) -> tensor<0x2xf32>
    %20 = stablehlo.dot_general %17, %19, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<3x0xf32>, tensor<0x2xf32>) -> tensor<3x2xf32>
    return %11, %13, %15, %20 : tensor<2x2x3xbf16>, tensor<2x2x3xi8>, tensor<2x2x3xi1>, tensor<3x2xf32>
  }
}
