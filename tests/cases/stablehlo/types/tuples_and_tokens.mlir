// Tuples and tokens through a signature, a loop, a branch and a call. The token is no argument, and no result.
// input: 2xf32 [1, 2]
// input: i32 [3]
// input: 2xf32 [0, 1]
// expect: 2xf32 [8, 16]
// expect: 2xf32 [0, -1]
// expect: i32 [0]
!inner = tuple<tensor<i32>, tensor<complex<f32>>>
!state = tuple<tensor<2xf32>, !stablehlo.token, tuple<>, !inner>
func.func @main(%first: !state) -> (tuple<tensor<2xf32>, tensor<complex<f32>>>, !stablehlo.token, tensor<i32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %start = stablehlo.create_token : !stablehlo.token
  %last:3 = stablehlo.while(%order = %start, %state = %first, %limit = %zero) : !stablehlo.token, !state, tensor<i32>
  cond {
    %inner = stablehlo.get_tuple_element %state[3] : (!state) -> !inner
    %count = stablehlo.get_tuple_element %inner[0] : (!inner) -> tensor<i32>
    %more = stablehlo.compare GT, %count, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = func.call @step(%state) : (!state) -> !state
    %joined = stablehlo.after_all %order, %start : !stablehlo.token
    stablehlo.return %joined, %next, %limit : !stablehlo.token, !state, tensor<i32>
  }
  %x = stablehlo.get_tuple_element %last#1[0] : (!state) -> tensor<2xf32>
  %inner = stablehlo.get_tuple_element %last#1[3] : (!state) -> !inner
  %count = stablehlo.get_tuple_element %inner[0] : (!inner) -> tensor<i32>
  %pair = "stablehlo.case"(%count) ({
    %z = stablehlo.get_tuple_element %inner[1] : (!inner) -> tensor<complex<f32>>
    %0 = stablehlo.tuple %x, %z : tuple<tensor<2xf32>, tensor<complex<f32>>>
    stablehlo.return %0 : tuple<tensor<2xf32>, tensor<complex<f32>>>
  }, {
    %z = stablehlo.constant dense<(7.0, 7.0)> : tensor<complex<f32>>
    %0 = stablehlo.tuple %x, %z : tuple<tensor<2xf32>, tensor<complex<f32>>>
    stablehlo.return %0 : tuple<tensor<2xf32>, tensor<complex<f32>>>
  }) : (tensor<i32>) -> tuple<tensor<2xf32>, tensor<complex<f32>>>
  return %pair, %last#0, %count : tuple<tensor<2xf32>, tensor<complex<f32>>>, !stablehlo.token, tensor<i32>
}

func.func private @step(%state: !state) -> !state {
  %x = stablehlo.get_tuple_element %state[0] : (!state) -> tensor<2xf32>
  %token = stablehlo.get_tuple_element %state[1] : (!state) -> !stablehlo.token
  %inner = stablehlo.get_tuple_element %state[3] : (!state) -> !inner
  %count = stablehlo.get_tuple_element %inner[0] : (!inner) -> tensor<i32>
  %z = stablehlo.get_tuple_element %inner[1] : (!inner) -> tensor<complex<f32>>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %doubled = stablehlo.add %x, %x : tensor<2xf32>
  %fewer = stablehlo.subtract %count, %one : tensor<i32>
  %mirrored = chlo.conj %z : tensor<complex<f32>> -> tensor<complex<f32>>
  %nothing = stablehlo.tuple : tuple<>
  %0 = stablehlo.tuple %fewer, %mirrored : !inner
  %1 = stablehlo.tuple %doubled, %token, %nothing, %0 : !state
  return %1 : !state
}
