// The upper half of a product, at the ends of each type.
// input: 5xi8 [-128, 127, -128, 42, -1]
// input: 5xi8 [-128, 127, 127, -19, 1]
// input: 5xui16 [1, 65535, 1, 21845, 32768]
// input: 5xui16 [1, 65535, 65535, 9362, 2]
// input: 5xi32 [-2147483648, 2147483647, -2147483648, 715827882, -1]
// input: 5xi32 [-2147483648, 2147483647, 2147483647, -306783379, 1]
// input: 5xui32 [1, 4294967295, 1, 1431655765, 2147483648]
// input: 5xui32 [1, 4294967295, 4294967295, 613566756, 2]
// input: 5xi64 [-9223372036854775808, 9223372036854775807, -9223372036854775808, 3074457345618258602, -1]
// input: 5xi64 [-9223372036854775808, 9223372036854775807, 9223372036854775807, -1317624576693539402, 1]
// input: 5xui64 [1, 18446744073709551615, 1, 6148914691236517205, 9223372036854775808]
// input: 5xui64 [1, 18446744073709551615, 18446744073709551615, 2635249153387078802, 2]
// expect: 5xi8 [64, 63, -64, -4, -1]
// expect: 5xui16 [0, 65534, 0, 3120, 1]
// expect: 5xi32 [1073741824, 1073741823, -1073741824, -51130564, -1]
// expect: 5xui32 [0, 4294967294, 0, 204522251, 1]
// expect: 5xi64 [4611686018427387904, 4611686018427387903, -4611686018427387904, -219604096115589901, -1]
// expect: 5xui64 [0, 18446744073709551614, 0, 878416384462359600, 1]
func.func @main(%a0: tensor<5xi8>, %b0: tensor<5xi8>, %a1: tensor<5xui16>, %b1: tensor<5xui16>, %a2: tensor<5xi32>, %b2: tensor<5xi32>, %a3: tensor<5xui32>, %b3: tensor<5xui32>, %a4: tensor<5xi64>, %b4: tensor<5xi64>, %a5: tensor<5xui64>, %b5: tensor<5xui64>)
    -> (tensor<5xi8>, tensor<5xui16>, tensor<5xi32>, tensor<5xui32>, tensor<5xi64>, tensor<5xui64>) {
  %0 = chlo.mulhi %a0, %b0 : tensor<5xi8>, tensor<5xi8> -> tensor<5xi8>
  %1 = chlo.mulhi %a1, %b1 : tensor<5xui16>, tensor<5xui16> -> tensor<5xui16>
  %2 = chlo.mulhi %a2, %b2 : tensor<5xi32>, tensor<5xi32> -> tensor<5xi32>
  %3 = chlo.mulhi %a3, %b3 : tensor<5xui32>, tensor<5xui32> -> tensor<5xui32>
  %4 = chlo.mulhi %a4, %b4 : tensor<5xi64>, tensor<5xi64> -> tensor<5xi64>
  %5 = chlo.mulhi %a5, %b5 : tensor<5xui64>, tensor<5xui64> -> tensor<5xui64>
  return %0, %1, %2, %3, %4, %5 : tensor<5xi8>, tensor<5xui16>, tensor<5xi32>, tensor<5xui32>, tensor<5xi64>, tensor<5xui64>
}
