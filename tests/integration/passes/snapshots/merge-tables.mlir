// Two tables in a row become one.
func.func @main(%x: tensor<4xi8>) -> tensor<4xi8> {
  %t = "tosa.const"() {values = dense<noise> : tensor<256xi8>} : () -> tensor<256xi8>
  %a = tosa.table %x, %t : (tensor<4xi8>, tensor<256xi8>) -> tensor<4xi8>
  %u = "tosa.const"() {values = dense<noise> : tensor<256xi8>} : () -> tensor<256xi8>
  %b = tosa.table %a, %u : (tensor<4xi8>, tensor<256xi8>) -> tensor<4xi8>
  return %b : tensor<4xi8>
}
