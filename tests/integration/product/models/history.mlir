// Compiled with the flags in systems/mod.rs. Each call adds its rows to those before, and multiplies them all.
func.func @main(%rows: tensor<1x?x67xf32> {ml_program.identifier = "rows"},
                %earlier: tensor<1x?x67xf32> {ml_program.identifier = "earlier"},
                %factor: tensor<1x67x259xf32> {ml_program.identifier = "factor"})
    -> (tensor<1x?x259xf32> {ml_program.identifier = "products"}, tensor<1x?x67xf32> {ml_program.identifier = "all"}) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %all = tosa.concat %earlier, %rows {axis = 1 : i32} : (tensor<1x?x67xf32>, tensor<1x?x67xf32>) -> tensor<1x?x67xf32>
  %products = tosa.matmul %all, %factor, %zero, %zero : (tensor<1x?x67xf32>, tensor<1x67x259xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x259xf32>
  return %products, %all : tensor<1x?x259xf32>, tensor<1x?x67xf32>
}
