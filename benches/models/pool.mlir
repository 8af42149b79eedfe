// A 3x3 maximum with a stride of 2.
func.func @main(%x: tensor<1x112x112x64xf32>) -> tensor<1x56x56x64xf32> {
  %y = tosa.max_pool2d %x {kernel = array<i64: 3, 3>, pad = array<i64: 1, 0, 1, 0>, stride = array<i64: 2, 2>} : (tensor<1x112x112x64xf32>) -> tensor<1x56x56x64xf32>
  return %y : tensor<1x56x56x64xf32>
}
