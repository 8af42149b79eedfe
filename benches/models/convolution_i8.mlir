// A 3x3 convolution, then a rescale.
func.func @main(%x: tensor<1x28x28x128xi8>) -> tensor<1x28x28x128xi8> {
  %weights = "tosa.const"() <{values = dense_resource<seeded> : tensor<128x3x3x128xi8>}> : () -> tensor<128x3x3x128xi8>
  %bias = "tosa.const"() <{values = dense_resource<seeded> : tensor<128xi32>}> : () -> tensor<128xi32>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %offset = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sum = tosa.conv2d %x, %weights, %bias, %offset, %zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x28x28x128xi8>, tensor<128x3x3x128xi8>, tensor<128xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x28x28x128xi32>
  %multiplier = "tosa.const"() <{values = dense<1518500250> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<40> : tensor<1xi8>}> : () -> tensor<1xi8>
  %none = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %y = tosa.rescale %sum, %multiplier, %shift, %none, %offset {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x28x28x128xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x28x28x128xi8>
  return %y : tensor<1x28x28x128xi8>
}
