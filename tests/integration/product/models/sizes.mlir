// Compiled with the flags in sizes.rs.
module {
  tosa.variable @total = dense<[100, 200]> : tensor<2xi32>

  // The rows of both, and their sums. The two have as many rows.
  func.func @pair(%a: tensor<?x3xi32> {ml_program.identifier = "a"}, %b: tensor<?x3xi32> {ml_program.identifier = "b"})
      -> (tensor<?x3xi32>, tensor<?x3xi32>) {
    %sum = tosa.add %a, %b : (tensor<?x3xi32>, tensor<?x3xi32>) -> tensor<?x3xi32>
    %both = tosa.concat %a, %b {axis = 0 : i32} : (tensor<?x3xi32>, tensor<?x3xi32>) -> tensor<?x3xi32>
    return %sum, %both : tensor<?x3xi32>, tensor<?x3xi32>
  }

  // The first `count` columns.
  func.func @cut(%rows: tensor<?x5xi32> {ml_program.identifier = "rows"}, %count: tensor<i32> {ml_program.identifier = "count"})
      -> tensor<?x?xi32> {
    %cut = stablehlo.set_dimension_size %rows, %count, dim = 1 : (tensor<?x5xi32>, tensor<i32>) -> tensor<?x?xi32>
    return %cut : tensor<?x?xi32>
  }

  // The largest shapes of these two disagree.
  func.func @uneven(%short: tensor<?xi32> {ml_program.identifier = "short"}, %long: tensor<?xi32> {ml_program.identifier = "long"})
      -> tensor<?xi32> {
    %difference = tosa.sub %short, %long : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    return %difference : tensor<?xi32>
  }

  func.func @count(%step: tensor<2xi32>) -> tensor<2xi32> {
    %old = tosa.variable_read @total : tensor<2xi32>
    %new = tosa.add %old, %step : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    tosa.variable_write @total, %new : tensor<2xi32>
    return %new : tensor<2xi32>
  }
}
