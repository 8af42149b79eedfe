// A few of a short row, where keys tie with each other and with the least integer, which also stands for those taken.
// input: 3x5xi32 [4, 7, 4, 7, 4, -2147483648, 1, -2147483648, -2147483648, -2147483648, 0, 1, 2, 3, 4]
// expect: 3x4xi32 [7, 7, 4, 4, 1, -2147483648, -2147483648, -2147483648, 4, 3, 2, 1]
// expect: 3x4xi32 [1, 3, 0, 2, 1, 0, 2, 3, 4, 3, 2, 1]
func.func @main(%x: tensor<3x5xi32>) -> (tensor<3x4xi32>, tensor<3x4xi32>) {
  %values, %indices = chlo.top_k(%x, k = 4) : tensor<3x5xi32> -> (tensor<3x4xi32>, tensor<3x4xi32>)
  return %values, %indices : tensor<3x4xi32>, tensor<3x4xi32>
}
