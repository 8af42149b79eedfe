// A constraint on sharding changes nothing.
// input: 2x3xf32 [4.0, -1.0, -2.0, 0.0, 1.0, 0.0]
// expect: 2x3xf32 [9.0, -1.0, -3.0, 1.0, 3.0, 1.0]
module @jit_sharding attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["devices"=1]> {stablehlo.mesh = {axes = [{name = "devices", size = 1 : i64}]}}
  func.func public @main(%arg0: tensor<2x3xf32>) -> (tensor<2x3xf32> {jax.result_info = "result"}) {
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
    %1 = stablehlo.multiply %arg0, %0 : tensor<2x3xf32>
    %2 = sdy.sharding_constraint %1 <@mesh, [{"devices"}, {}]> : tensor<2x3xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
    %4 = stablehlo.add %2, %3 : tensor<2x3xf32>
    return %4 : tensor<2x3xf32>
  }
}
