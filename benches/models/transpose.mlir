// Channels first to channels last.
func.func @main(%x: tensor<1x64x56x56xf32>) -> tensor<1x56x56x64xf32> {
  %y = tosa.transpose %x {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x64x56x56xf32>) -> tensor<1x56x56x64xf32>
  return %y : tensor<1x56x56x64xf32>
}
