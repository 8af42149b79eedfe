// Integers wrap, whatever is known of their ranges, and division never fails.
// input: 5xi32 [-2147483648, -7, 70000, 2147483647, 5]
// input: 5xi32 [-1, 2, 70000, 1, 0]
// expect: 5xi1 [1, 1, 1, 0, 0]
// expect: 5xi1 [0, 0, 1, 0, 0]
// expect: 5xi32 [-2147483648, 7, 70000, 2147483647, 5]
// expect: i32 [605032689]
// expect: 5xi32 [-2147483648, -3, 1, 2147483647, -1]
// expect: 5xi32 [0, -1, 0, 0, 5]
// expect: 5xui8 [0, 193, 240, 247, 45]
module @jit_integer_overflow attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<5xi32>, %arg1: tensor<5xi32>) -> (tensor<5xi1> {jax.result_info = "result[0]"}, tensor<5xi1> {jax.result_info = "result[1]"}, tensor<5xi32> {jax.result_info = "result[2]"}, tensor<i32> {jax.result_info = "result[3]"}, tensor<5xi32> {jax.result_info = "result[4]"}, tensor<5xi32> {jax.result_info = "result[5]"}, tensor<5xui8> {jax.result_info = "result[6]"}) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<70000> : tensor<i32>
    %0 = call @clip(%arg0, %c, %c_0) : (tensor<5xi32>, tensor<i32>, tensor<i32>) -> tensor<5xi32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %c_2 = stablehlo.constant dense<50000> : tensor<i32>
    %1 = call @clip(%arg1, %c_1, %c_2) : (tensor<5xi32>, tensor<i32>, tensor<i32>) -> tensor<5xi32>
    %2 = stablehlo.multiply %0, %1 : tensor<5xi32>
    %3 = stablehlo.add %arg0, %arg1 : tensor<5xi32>
    %4 = stablehlo.compare GT, %3, %arg0, SIGNED : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<5xi32>
    %6 = stablehlo.compare LT, %2, %5, SIGNED : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
    %7 = stablehlo.abs %arg0 : tensor<5xi32>
    %8 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<5xi32>, tensor<5xi32>) -> tensor<i32>
    %9 = stablehlo.divide %arg0, %arg1 : tensor<5xi32>
    %10 = stablehlo.remainder %arg0, %arg1 : tensor<5xi32>
    %11 = stablehlo.convert %arg0 : (tensor<5xi32>) -> tensor<5xui8>
    %c_4 = stablehlo.constant dense<9> : tensor<ui8>
    %12 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<ui8>) -> tensor<5xui8>
    %13 = stablehlo.multiply %11, %12 : tensor<5xui8>
    return %4, %6, %7, %8, %9, %10, %13 : tensor<5xi1>, tensor<5xi1>, tensor<5xi32>, tensor<i32>, tensor<5xi32>, tensor<5xi32>, tensor<5xui8>
  }
  func.func private @clip(%arg0: tensor<5xi32>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<5xi32> {
    %0 = stablehlo.convert %arg1 : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i32>) -> tensor<5xi32>
    %2 = stablehlo.maximum %1, %arg0 : tensor<5xi32>
    %3 = stablehlo.convert %arg2 : tensor<i32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [] : (tensor<i32>) -> tensor<5xi32>
    %5 = stablehlo.minimum %4, %2 : tensor<5xi32>
    return %5 : tensor<5xi32>
  }
}
