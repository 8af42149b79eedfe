// A row is wholly masked only if every score is -inf, which its maximum tells unless that ignores NaN.
// input: 4x3xf32 [-inf, -inf, -inf, -inf, 2, -inf, -inf, nan, -inf, -inf, -3.4028235e38, -inf]
// expect: 4x1xf32 [-inf, 2, -inf, -3.4028235e38]
// expect: 4x1xf32 [-inf, 2, nan, -3.4028235e38]
// expect: 4x1xi1 [1, 0, 0, 0]
// expect: 4x1xi1 [0, 1, 1, 1]
func.func @main(%x: tensor<4x3xf32>) -> (tensor<4x1xf32>, tensor<4x1xf32>, tensor<4x1xi1>, tensor<4x1xi1>) {
  %never = "tosa.const"() {values = dense<0xFF800000> : tensor<1x1xf32>} : () -> tensor<1x1xf32>
  %top = tosa.reduce_max %x {axis = 1 : i32} : (tensor<4x3xf32>) -> tensor<4x1xf32>
  %number = tosa.reduce_max %x {axis = 1 : i32, nan_mode = IGNORE} : (tensor<4x3xf32>) -> tensor<4x1xf32>
  %hidden = tosa.equal %x, %never : (tensor<4x3xf32>, tensor<1x1xf32>) -> tensor<4x3xi1>
  %all = tosa.reduce_all %hidden {axis = 1 : i32} : (tensor<4x3xi1>) -> tensor<4x1xi1>
  %seen = tosa.logical_not %hidden : (tensor<4x3xi1>) -> tensor<4x3xi1>
  %any = tosa.reduce_any %seen {axis = 1 : i32} : (tensor<4x3xi1>) -> tensor<4x1xi1>
  return %number, %top, %all, %any : tensor<4x1xf32>, tensor<4x1xf32>, tensor<4x1xi1>, tensor<4x1xi1>
}
