// Of two operands at once, of axes apart, of booleans and unsigned bits, and of nothing.
// input: 3x2x4xf32 [-4.0, -2.0, 1.0, -1.0, -4.0, 0.0, -2.0, 3.0, -1.0, 1.0, -2.0, 4.0, 4.0, -4.0, 3.0, 1.0, -3.0, 0.0, 2.0, 2.0, -1.0, 2.0, -3.0, 0.0]
// expect: 3x2xi32 [2, 3, 3, 0, 2, 1]
// expect: 2x4xi32 [0, 0, 1, 0, 0, 1, 2, 2]
// expect: 2xf32 [0.0, -0.0]
// expect: 3x4xi1 [0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0]
// expect: i1 [0]
// expect: 2xui32 [5, 4294967291]
// expect: 3x4xf32 [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
module @jit_reductions attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<3x2x4xf32>) -> (tensor<3x2xi32> {jax.result_info = "result[0]"}, tensor<2x4xi32> {jax.result_info = "result[1]"}, tensor<2xf32> {jax.result_info = "result[2]"}, tensor<3x4xi1> {jax.result_info = "result[3]"}, tensor<i1> {jax.result_info = "result[4]"}, tensor<2xui32> {jax.result_info = "result[5]"}, tensor<3x4xf32> {jax.result_info = "result[6]"}) {
    %0 = stablehlo.convert %arg0 : (tensor<3x2x4xf32>) -> tensor<3x2x4xi32>
    %1 = stablehlo.convert %0 : (tensor<3x2x4xi32>) -> tensor<3x2x4xui32>
    %c = stablehlo.constant dense<0> : tensor<ui32>
    %2 = stablehlo.reduce(%1 init: %c) applies stablehlo.xor across dimensions = [0, 2] : (tensor<3x2x4xui32>, tensor<ui32>) -> tensor<2xui32>
    %3 = call @argmax(%arg0) : (tensor<3x2x4xf32>) -> tensor<3x2xi32>
    %4 = call @argmin(%arg0) : (tensor<3x2x4xf32>) -> tensor<2x4xi32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %5 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.multiply across dimensions = [0, 2] : (tensor<3x2x4xf32>, tensor<f32>) -> tensor<2xf32>
    %cst_0 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<3x2x4xf32>
    %7 = stablehlo.compare GT, %arg0, %6, FLOAT : (tensor<3x2x4xf32>, tensor<3x2x4xf32>) -> tensor<3x2x4xi1>
    %c_1 = stablehlo.constant dense<false> : tensor<i1>
    %8 = stablehlo.reduce(%7 init: %c_1) applies stablehlo.or across dimensions = [1] : (tensor<3x2x4xi1>, tensor<i1>) -> tensor<3x4xi1>
    %cst_2 = stablehlo.constant dense<-4.000000e+00> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<3x2x4xf32>
    %10 = stablehlo.compare GT, %arg0, %9, FLOAT : (tensor<3x2x4xf32>, tensor<3x2x4xf32>) -> tensor<3x2x4xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %11 = stablehlo.reduce(%10 init: %c_3) applies stablehlo.and across dimensions = [0, 1, 2] : (tensor<3x2x4xi1>, tensor<i1>) -> tensor<i1>
    %12 = stablehlo.slice %arg0 [0:3, 0:0, 0:4] : (tensor<3x2x4xf32>) -> tensor<3x0x4xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %13 = stablehlo.reduce(%12 init: %cst_4) applies stablehlo.add across dimensions = [1] : (tensor<3x0x4xf32>, tensor<f32>) -> tensor<3x4xf32>
    return %3, %4, %5, %8, %11, %2, %13 : tensor<3x2xi32>, tensor<2x4xi32>, tensor<2xf32>, tensor<3x4xi1>, tensor<i1>, tensor<2xui32>, tensor<3x4xf32>
  }
  func.func private @argmax(%arg0: tensor<3x2x4xf32>) -> tensor<3x2xi32> {
    %0 = stablehlo.iota dim = 2 : tensor<3x2x4xi32>
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1:2 = stablehlo.reduce(%arg0 init: %cst), (%0 init: %c) across dimensions = [2] : (tensor<3x2x4xf32>, tensor<3x2x4xi32>, tensor<f32>, tensor<i32>) -> (tensor<3x2xf32>, tensor<3x2xi32>)
     reducer(%arg1: tensor<f32>, %arg3: tensor<f32>) (%arg2: tensor<i32>, %arg4: tensor<i32>)  {
      %2 = stablehlo.compare GT, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %4 = stablehlo.or %2, %3 : tensor<i1>
      %5 = stablehlo.compare EQ, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %7 = stablehlo.and %5, %6 : tensor<i1>
      %8 = stablehlo.or %4, %7 : tensor<i1>
      %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<f32>
      %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i32>
      stablehlo.return %9, %10 : tensor<f32>, tensor<i32>
    }
    return %1#1 : tensor<3x2xi32>
  }
  func.func private @argmin(%arg0: tensor<3x2x4xf32>) -> tensor<2x4xi32> {
    %0 = stablehlo.iota dim = 0 : tensor<3x2x4xi32>
    %cst = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1:2 = stablehlo.reduce(%arg0 init: %cst), (%0 init: %c) across dimensions = [0] : (tensor<3x2x4xf32>, tensor<3x2x4xi32>, tensor<f32>, tensor<i32>) -> (tensor<2x4xf32>, tensor<2x4xi32>)
     reducer(%arg1: tensor<f32>, %arg3: tensor<f32>) (%arg2: tensor<i32>, %arg4: tensor<i32>)  {
      %2 = stablehlo.compare LT, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %4 = stablehlo.or %2, %3 : tensor<i1>
      %5 = stablehlo.compare EQ, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %7 = stablehlo.and %5, %6 : tensor<i1>
      %8 = stablehlo.or %4, %7 : tensor<i1>
      %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<f32>
      %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i32>
      stablehlo.return %9, %10 : tensor<f32>, tensor<i32>
    }
    return %1#1 : tensor<2x4xi32>
  }
}
