module {
  tosa.variable @total = dense<100> : tensor<1xi32>

  func.func @divide(%a: tensor<2x3xi32> {ml_program.identifier = "dividend"}, %b: tensor<2x3xi32> {ml_program.identifier = "divisor"})
      -> (tensor<2x3xi32> {ml_program.identifier = "quotient"}, tensor<2x3xi1> {ml_program.identifier = "greater"}) {
    %quotient = tosa.intdiv %a, %b : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
    %greater = tosa.greater %a, %b : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    return %quotient, %greater : tensor<2x3xi32>, tensor<2x3xi1>
  }

  func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
    %y = func.call @twice(%x) : (tensor<4xf32>) -> tensor<4xf32>
    return %y : tensor<4xf32>
  }

  func.func @count(%step: tensor<1xi32>) -> tensor<1xi32> {
    %old = tosa.variable_read @total : tensor<1xi32>
    %new = tosa.add %old, %step : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
    tosa.variable_write @total, %new : tensor<1xi32>
    return %new : tensor<1xi32>
  }

  func.func private @twice(%x: tensor<4xf32>) -> tensor<4xf32> {
    %y = tosa.add %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    return %y : tensor<4xf32>
  }
}
