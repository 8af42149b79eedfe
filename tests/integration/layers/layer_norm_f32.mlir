// A layer normalization of rows that do not fill their last vector.
func.func @main(%x: tensor<1x37x83xf32>) -> tensor<1x37x83xf32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %share = "tosa.const"() <{values = dense<0.012048193> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %epsilon = "tosa.const"() <{values = dense<1.0e-5> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %gain = "tosa.const"() <{values = dense<random> : tensor<1x1x83xf32>}> : () -> tensor<1x1x83xf32>
  %bias = "tosa.const"() <{values = dense<random> : tensor<1x1x83xf32>}> : () -> tensor<1x1x83xf32>
  %sum = tosa.reduce_sum %x {axis = 2 : i32} : (tensor<1x37x83xf32>) -> tensor<1x37x1xf32>
  %mean = tosa.mul %sum, %share, %shift : (tensor<1x37x1xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<1x37x1xf32>
  %centered = tosa.sub %x, %mean : (tensor<1x37x83xf32>, tensor<1x37x1xf32>) -> tensor<1x37x83xf32>
  %squares = tosa.mul %centered, %centered, %shift
    : (tensor<1x37x83xf32>, tensor<1x37x83xf32>, tensor<1xi8>) -> tensor<1x37x83xf32>
  %energy = tosa.reduce_sum %squares {axis = 2 : i32} : (tensor<1x37x83xf32>) -> tensor<1x37x1xf32>
  %variance = tosa.mul %energy, %share, %shift
    : (tensor<1x37x1xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<1x37x1xf32>
  %padded = tosa.add %variance, %epsilon : (tensor<1x37x1xf32>, tensor<1x1x1xf32>) -> tensor<1x37x1xf32>
  %scale = tosa.rsqrt %padded : (tensor<1x37x1xf32>) -> tensor<1x37x1xf32>
  %normal = tosa.mul %centered, %scale, %shift
    : (tensor<1x37x83xf32>, tensor<1x37x1xf32>, tensor<1xi8>) -> tensor<1x37x83xf32>
  %scaled = tosa.mul %normal, %gain, %shift
    : (tensor<1x37x83xf32>, tensor<1x1x83xf32>, tensor<1xi8>) -> tensor<1x37x83xf32>
  %y = tosa.add %scaled, %bias : (tensor<1x37x83xf32>, tensor<1x1x83xf32>) -> tensor<1x37x83xf32>
  return %y : tensor<1x37x83xf32>
}
