// A padded 3x3 convolution.
func.func @main(%x: tensor<1x18x17x32xi8>) -> tensor<1x18x17x40xi32> {
  %w = "tosa.const"() <{values = dense<random> : tensor<40x3x3x32xi8>}> : () -> tensor<40x3x3x32xi8>
  %bias = "tosa.const"() <{values = dense<700> : tensor<40xi32>}> : () -> tensor<40xi32>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.conv2d %x, %w, %bias, %zero, %zero {
    acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
    : (tensor<1x18x17x32xi8>, tensor<40x3x3x32xi8>, tensor<40xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x18x17x40xi32>
  return %y : tensor<1x18x17x40xi32>
}
