// A chain of transcendental functions.
func.func @main(%x: tensor<128x1536xf32>) -> tensor<128x1536xf32> {
  %a = tosa.erf %x : (tensor<128x1536xf32>) -> tensor<128x1536xf32>
  %b = tosa.sigmoid %x : (tensor<128x1536xf32>) -> tensor<128x1536xf32>
  %y = tosa.add %a, %b : (tensor<128x1536xf32>, tensor<128x1536xf32>) -> tensor<128x1536xf32>
  return %y : tensor<128x1536xf32>
}
