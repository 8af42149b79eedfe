// The result needs %a, which needs %b only from the round before. Nothing needs %c, nor the branch's second result.
// input: i32 [1]
// input: i32 [10]
// expect: i32 [138]
!int = tensor<i32>
func.func @main(%x: !int, %y: !int) -> !int {
  %limit = stablehlo.constant dense<100> : !int
  %last:3 = stablehlo.while(%a = %x, %b = %y, %c = %y) : !int, !int, !int
  cond {
    %more = stablehlo.compare LT, %a, %limit : (!int, !int) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %less = stablehlo.compare LT, %a, %b : (!int, !int) -> tensor<i1>
    %next:2 = "stablehlo.if"(%less) ({
      %sum = stablehlo.add %a, %b : !int
      %product = stablehlo.multiply %c, %c : !int
      stablehlo.return %sum, %product : !int, !int
    }, {
      stablehlo.return %a, %c : !int, !int
    }) : (tensor<i1>) -> (!int, !int)
    stablehlo.return %b, %next#0, %next#1 : !int, !int, !int
  }
  return %last#0 : !int
}
