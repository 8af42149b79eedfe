// The top 40 of a vocabulary.
func.func @main(%x: tensor<32000xf32>) -> tensor<40xf32> {
  %y:2 = chlo.top_k(%x, k = 40) : tensor<32000xf32> -> (tensor<40xf32>, tensor<40xi32>)
  return %y#0 : tensor<40xf32>
}
