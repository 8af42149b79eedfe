// Booleans and nibbles, to and from a byte, least significant first.
// input: i8 [-110]
// expect: 8xi1 [0, 1, 0, 0, 1, 0, 0, 1]
// expect: 2xi8 [2, -7]
// expect: i8 [-110]
// expect: ui8 [146]
func.func @main(%byte: tensor<i8>) -> (tensor<8xi1>, tensor<2xi8>, tensor<i8>, tensor<ui8>) {
  %bits = stablehlo.bitcast_convert %byte : (tensor<i8>) -> tensor<8xi1>
  %nibbles = stablehlo.bitcast_convert %byte : (tensor<i8>) -> tensor<2xi4>
  %wide = stablehlo.convert %nibbles : (tensor<2xi4>) -> tensor<2xi8>
  %from_bits = stablehlo.bitcast_convert %bits : (tensor<8xi1>) -> tensor<i8>
  %from_nibbles = stablehlo.bitcast_convert %nibbles : (tensor<2xi4>) -> tensor<ui8>
  return %bits, %wide, %from_bits, %from_nibbles : tensor<8xi1>, tensor<2xi8>, tensor<i8>, tensor<ui8>
}
