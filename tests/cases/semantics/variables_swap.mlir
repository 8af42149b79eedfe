// Each call exchanges two variables, adding its input to one, and returns what the first held before.
// input: 2xi32 [100, 100]
// expect: 2xi32 [1, 2]
// input: 2xi32 [0, 0]
// expect: 2xi32 [103, 104]
// input: 2xi32 [0, 0]
// expect: 2xi32 [1, 2]
tosa.variable @first = dense<[1, 2]> : tensor<2xi32>
tosa.variable @second = dense<[3, 4]> : tensor<2xi32>

func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  %a = tosa.variable_read @first : tensor<2xi32>
  %b = tosa.variable_read @second : tensor<2xi32>
  %sum = tosa.add %b, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  tosa.variable_write @first, %sum : tensor<2xi32>
  tosa.variable_write @second, %a : tensor<2xi32>
  return %a : tensor<2xi32>
}
