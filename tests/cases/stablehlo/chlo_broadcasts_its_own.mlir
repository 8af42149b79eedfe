// CHLO also has broadcasting forms of operations that StableHLO lacks.
// tolerance: 1e-7
// input: 2xf32 [1, 2]
// input: f32 [2]
// expect: 2xf32 [1.644934, 0.64493407]
// expect: 2xf32 [-2.4041138, -0.4041138]
// expect: 2xi32 [1065353217, 1073741824]
func.func @main(%x: tensor<2xf32>, %two: tensor<f32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xi32>) {
  %zeta = chlo.broadcast_zeta %two, %x : (tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
  %polygamma = chlo.broadcast_polygamma %two, %x : (tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
  %next = chlo.broadcast_next_after %x, %two : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %bits = stablehlo.bitcast_convert %next : (tensor<2xf32>) -> tensor<2xi32>
  return %zeta, %polygamma, %bits : tensor<2xf32>, tensor<2xf32>, tensor<2xi32>
}
