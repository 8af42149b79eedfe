// A reducer that branches, and a pool's gradient whose regions read a value that comes at run time.
// input: 6xf32 [3, -7, 5, 1, -2, 2]
// input: f32 [2]
// The element of the greatest magnitude.
// expect: f32 [-7]
// Each window of three selects the element nearest to 2, the first if they tie. An update gives `old + 2 * new`.
// expect: 6xf32 [21, 1, 1, 101, 1, 81]
!real = tensor<f32>
func.func @main(%x: tensor<6xf32>, %goal: !real) -> (!real, tensor<6xf32>) {
  %one = stablehlo.constant dense<1.0> : !real
  %largest = stablehlo.reduce(%x init: %one) across dimensions = [0] : (tensor<6xf32>, !real) -> !real
  reducer(%a: !real, %b: !real) {
    %left = stablehlo.abs %a : !real
    %right = stablehlo.abs %b : !real
    %keeps = stablehlo.compare GE, %left, %right : (!real, !real) -> tensor<i1>
    %kept = "stablehlo.if"(%keeps) ({ stablehlo.return %a : !real }, { stablehlo.return %b : !real }) : (tensor<i1>) -> !real
    stablehlo.return %kept : !real
  }
  %source = stablehlo.constant dense<[10.0, 20.0, 30.0, 40.0]> : tensor<4xf32>
  %sent = "stablehlo.select_and_scatter"(%x, %source, %one) ({
  ^bb0(%a: !real, %b: !real):
    %left = func.call @distance(%a, %goal) : (!real, !real) -> !real
    %right = func.call @distance(%b, %goal) : (!real, !real) -> !real
    %keeps = stablehlo.compare LE, %left, %right : (!real, !real) -> tensor<i1>
    stablehlo.return %keeps : tensor<i1>
  }, {
  ^bb0(%old: !real, %new: !real):
    %scaled = stablehlo.multiply %new, %goal : !real
    %sum = stablehlo.add %old, %scaled : !real
    stablehlo.return %sum : !real
  }) {window_dimensions = array<i64: 3>} : (tensor<6xf32>, tensor<4xf32>, !real) -> tensor<6xf32>
  return %largest, %sent : !real, tensor<6xf32>
}

func.func private @distance(%a: !real, %b: !real) -> !real {
  %difference = stablehlo.subtract %a, %b : !real
  %distance = stablehlo.abs %difference : !real
  return %distance : !real
}
