// Bit casts between widths, reduced precision, neighbours, counts of bits, and conversion that saturates.
// input: 14xf32 [-inf, -80.0, -2.5, -1.0, -0.3, -0.0, 1e-06, 0.5, 0.999, 1.0, 7.25, 1e+20, inf, nan]
// input: 8xi32 [-7, -1, 0, 1, 2, 3, 33, 2147483647]
// expect: 8x4xui8 [249, 255, 255, 255, 255, 255, 255, 255, 0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 33, 0, 0, 0, 255, 255, 255, 127]
// expect: 8xi16 [-1, -1, 0, 0, 0, 0, 0, -1]
// expect: 14xf32 [-inf, -80.0, -2.5, -1.0, -0.3125, -0.0, 0.0, 0.5, 1.0, 1.0, 7.0, inf, inf, nan]
// expect: 13xi32 [-8388609, -1029701633, -1071644673, -1082130433, -1097229927, 1, 897988542, 1056964608, 1065336438, 1065353215, 1088946175, 1621981419, 2139095039]
// expect: 8xi32 [30, 32, 0, 1, 1, 2, 2, 31]
// expect: 8xui8 [0, 0, 8, 7, 6, 6, 2, 0]
// expect: 8xui8 [255, 255, 0, 0, 1, 3, 0, 255]
// expect: 14xi32 [-2147483648, -80, -2, -1, 0, 0, 0, 0, 0, 1, 7, 2147483647, 2147483647, 0]
module @jit_bit_operations attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<14xf32>, %arg1: tensor<8xi32>) -> (tensor<8x4xui8> {jax.result_info = "result[0]"}, tensor<8xi16> {jax.result_info = "result[1]"}, tensor<14xf32> {jax.result_info = "result[2]"}, tensor<13xi32> {jax.result_info = "result[3]"}, tensor<8xi32> {jax.result_info = "result[4]"}, tensor<8xui8> {jax.result_info = "result[5]"}, tensor<8xui8> {jax.result_info = "result[6]"}, tensor<14xi32> {jax.result_info = "result[7]"}) {
    %0 = stablehlo.bitcast_convert %arg1 : (tensor<8xi32>) -> tensor<8x4xui8>
    %1 = stablehlo.slice %0 [0:8, 1:3] : (tensor<8x4xui8>) -> tensor<8x2xui8>
    %2 = stablehlo.bitcast_convert %1 : (tensor<8x2xui8>) -> tensor<8xi16>
    %3 = stablehlo.reduce_precision %arg0, format = e5m3 : tensor<14xf32>
    %4 = stablehlo.slice %arg0 [0:13] : (tensor<14xf32>) -> tensor<13xf32>
    %cst = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<13xf32>
    %6 = chlo.next_after %4, %5 : tensor<13xf32>, tensor<13xf32> -> tensor<13xf32>
    %7 = stablehlo.bitcast_convert %6 : (tensor<13xf32>) -> tensor<13xi32>
    %8 = stablehlo.popcnt %arg1 : tensor<8xi32>
    %9 = stablehlo.slice %0 [0:8, 0:1] : (tensor<8x4xui8>) -> tensor<8x1xui8>
    %10 = stablehlo.reshape %9 : (tensor<8x1xui8>) -> tensor<8xui8>
    %11 = stablehlo.count_leading_zeros %10 : tensor<8xui8>
    %12 = stablehlo.slice %0 [0:8, 0:1] : (tensor<8x4xui8>) -> tensor<8x1xui8>
    %13 = stablehlo.reshape %12 : (tensor<8x1xui8>) -> tensor<8xui8>
    %14 = stablehlo.slice %0 [0:8, 0:1] : (tensor<8x4xui8>) -> tensor<8x1xui8>
    %15 = stablehlo.reverse %14, dims = [0] : tensor<8x1xui8>
    %16 = stablehlo.reshape %15 : (tensor<8x1xui8>) -> tensor<8xui8>
    %17 = stablehlo.shift_right_arithmetic %13, %16 : tensor<8xui8>
    %18 = stablehlo.convert %arg0 : (tensor<14xf32>) -> tensor<14xi32>
    return %0, %2, %3, %7, %8, %11, %17, %18 : tensor<8x4xui8>, tensor<8xi16>, tensor<14xf32>, tensor<13xi32>, tensor<8xi32>, tensor<8xui8>, tensor<8xui8>, tensor<14xi32>
  }
}
