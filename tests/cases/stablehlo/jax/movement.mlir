// Strided slices that end at the edge, interior padding that is cropped, and padding by reflection.
// input: 3x7xf32 [0.0, 2.0, 4.0, 1.0, -3.0, 0.0, 2.0, -2.0, -3.0, 4.0, 2.0, -2.0, -2.0, 2.0, 0.0, 3.0, 0.0, 3.0, -2.0, -4.0, 2.0]
// expect: 2x4xf32 [0.0, 4.0, -3.0, 2.0, 0.0, 0.0, -2.0, 2.0]
// expect: 3x2xf32 [2.0, -3.0, -3.0, -2.0, 3.0, -2.0]
// expect: 2x2xf32 [2.0, 4.0, 2.0, 0.0]
// expect: 5x10xf32 [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -2.0, 0.0, 0.0, -3.0, 0.0, 0.0, 4.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
// expect: 4x5xf32 [-3.0, -2.0, -3.0, 4.0, -3.0, 2.0, 0.0, 2.0, 4.0, 2.0, -3.0, -2.0, -3.0, 4.0, -3.0, 2.0, 0.0, 2.0, 4.0, 2.0]
// expect: 3x7xf32 [0.0, 2.0, 0.0, 2.0, 4.0, 1.0, -3.0, -2.0, 2.0, -2.0, -3.0, 4.0, 2.0, -2.0, -4.0, 2.0, 0.0, 3.0, 0.0, 3.0, -2.0]
module @jit_movement attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<3x7xf32>) -> (tensor<2x4xf32> {jax.result_info = "result[0]"}, tensor<3x2xf32> {jax.result_info = "result[1]"}, tensor<2x2xf32> {jax.result_info = "result[2]"}, tensor<5x10xf32> {jax.result_info = "result[3]"}, tensor<4x5xf32> {jax.result_info = "result[4]"}, tensor<3x7xf32> {jax.result_info = "result[5]"}) {
    %0 = stablehlo.slice %arg0 [0:1, 0:1] : (tensor<3x7xf32>) -> tensor<1x1xf32>
    %1 = stablehlo.reshape %0 : (tensor<1x1xf32>) -> tensor<f32>
    %2 = stablehlo.pad %arg0, %1, low = [-1, 0], high = [1, -9], interior = [1, 2] : (tensor<3x7xf32>, tensor<f32>) -> tensor<5x10xf32>
    %3 = stablehlo.slice %arg0 [0:3:2, 0:7:2] : (tensor<3x7xf32>) -> tensor<2x4xf32>
    %4 = stablehlo.slice %arg0 [0:3, 1:7:3] : (tensor<3x7xf32>) -> tensor<3x2xf32>
    %5 = stablehlo.slice %arg0 [1:3, 2:7:4] : (tensor<3x7xf32>) -> tensor<2x2xf32>
    %6 = stablehlo.reverse %5, dims = [1] : tensor<2x2xf32>
    %7 = stablehlo.slice %arg0 [0:2, 0:3] : (tensor<3x7xf32>) -> tensor<2x3xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %8 = call @_pad(%7, %c) : (tensor<2x3xf32>, tensor<i32>) -> tensor<4x5xf32>
    %9 = call @_roll_static(%arg0) : (tensor<3x7xf32>) -> tensor<3x7xf32>
    return %3, %4, %6, %2, %8, %9 : tensor<2x4xf32>, tensor<3x2xf32>, tensor<2x2xf32>, tensor<5x10xf32>, tensor<4x5xf32>, tensor<3x7xf32>
  }
  func.func private @_pad(%arg0: tensor<2x3xf32>, %arg1: tensor<i32>) -> tensor<4x5xf32> {
    %0 = stablehlo.slice %arg0 [0:1, 0:3] : (tensor<2x3xf32>) -> tensor<1x3xf32>
    %1 = stablehlo.slice %arg0 [1:2, 0:3] : (tensor<2x3xf32>) -> tensor<1x3xf32>
    %2 = call @_flip(%1) : (tensor<1x3xf32>) -> tensor<1x3xf32>
    %3 = stablehlo.concatenate %2, %arg0, dim = 0 : (tensor<1x3xf32>, tensor<2x3xf32>) -> tensor<3x3xf32>
    %4 = stablehlo.slice %3 [2:3, 0:3] : (tensor<3x3xf32>) -> tensor<1x3xf32>
    %5 = stablehlo.slice %3 [1:2, 0:3] : (tensor<3x3xf32>) -> tensor<1x3xf32>
    %6 = call @_flip(%5) : (tensor<1x3xf32>) -> tensor<1x3xf32>
    %7 = stablehlo.concatenate %3, %6, dim = 0 : (tensor<3x3xf32>, tensor<1x3xf32>) -> tensor<4x3xf32>
    %8 = stablehlo.slice %7 [0:4, 0:1] : (tensor<4x3xf32>) -> tensor<4x1xf32>
    %9 = stablehlo.slice %7 [0:4, 1:2] : (tensor<4x3xf32>) -> tensor<4x1xf32>
    %10 = call @_flip_0(%9) : (tensor<4x1xf32>) -> tensor<4x1xf32>
    %11 = stablehlo.concatenate %10, %7, dim = 1 : (tensor<4x1xf32>, tensor<4x3xf32>) -> tensor<4x4xf32>
    %12 = stablehlo.slice %11 [0:4, 3:4] : (tensor<4x4xf32>) -> tensor<4x1xf32>
    %13 = stablehlo.slice %11 [0:4, 2:3] : (tensor<4x4xf32>) -> tensor<4x1xf32>
    %14 = call @_flip_0(%13) : (tensor<4x1xf32>) -> tensor<4x1xf32>
    %15 = stablehlo.concatenate %11, %14, dim = 1 : (tensor<4x4xf32>, tensor<4x1xf32>) -> tensor<4x5xf32>
    return %15 : tensor<4x5xf32>
  }
  func.func private @_flip(%arg0: tensor<1x3xf32>) -> tensor<1x3xf32> {
    %0 = stablehlo.reverse %arg0, dims = [0] : tensor<1x3xf32>
    return %0 : tensor<1x3xf32>
  }
  func.func private @_flip_0(%arg0: tensor<4x1xf32>) -> tensor<4x1xf32> {
    %0 = stablehlo.reverse %arg0, dims = [1] : tensor<4x1xf32>
    return %0 : tensor<4x1xf32>
  }
  func.func private @_roll_static(%arg0: tensor<3x7xf32>) -> tensor<3x7xf32> {
    %0 = stablehlo.slice %arg0 [0:3, 5:7] : (tensor<3x7xf32>) -> tensor<3x2xf32>
    %1 = stablehlo.slice %arg0 [0:3, 0:5] : (tensor<3x7xf32>) -> tensor<3x5xf32>
    %2 = stablehlo.concatenate %0, %1, dim = 1 : (tensor<3x2xf32>, tensor<3x5xf32>) -> tensor<3x7xf32>
    return %2 : tensor<3x7xf32>
  }
}
