// A 1x1 convolution, then a rescale.
func.func @main(%x: tensor<1x14x14x384xi8>) -> tensor<1x14x14x96xi8> {
  %weights = "tosa.const"() <{values = dense_resource<seeded> : tensor<96x1x1x384xi8>}> : () -> tensor<96x1x1x384xi8>
  %bias = "tosa.const"() <{values = dense_resource<seeded> : tensor<96xi32>}> : () -> tensor<96xi32>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %offset = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sum = tosa.conv2d %x, %weights, %bias, %offset, %zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x14x14x384xi8>, tensor<96x1x1x384xi8>, tensor<96xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x14x14x96xi32>
  %multiplier = "tosa.const"() <{values = dense<1518500250> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<40> : tensor<1xi8>}> : () -> tensor<1xi8>
  %none = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %y = tosa.rescale %sum, %multiplier, %shift, %none, %offset {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x14x14x96xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x14x14x96xi8>
  return %y : tensor<1x14x14x96xi8>
}
