// An algorithm rounds the operands to its own types, and sums in its own. 4101 needs 13 bits: bf16 has 8, and tf32 11.
// Six products of parts keep them all. A sum in f32 would lose the 1 beside 2^30.
// input: 3xf32 [4101, 0, 0]
// input: 3xf32 [1073741824, 1, -1073741824]
// input: 3xf32 [1, 1, 1]
// expect: f32 [4096]
// expect: f32 [4100]
// expect: f32 [4101]
// expect: f32 [1]
!terms = tensor<3xf32>
!sum = tensor<f32>
func.func @main(%x: !terms, %cancelling: !terms, %ones: !terms) -> (!sum, !sum, !sum, !sum) {
  %0 = stablehlo.dot_general %x, %ones, contracting_dims = [0] x [0], algorithm = <lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (!terms, !terms) -> !sum
  %1 = stablehlo.dot_general %x, %ones, contracting_dims = [0] x [0], algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (!terms, !terms) -> !sum
  %2 = stablehlo.dot_general %x, %ones, contracting_dims = [0] x [0], algorithm = <lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 6, allow_imprecise_accumulation = false> : (!terms, !terms) -> !sum
  %3 = stablehlo.dot_general %cancelling, %ones, contracting_dims = [0] x [0], algorithm = <lhs_precision_type = f64, rhs_precision_type = f64, accumulation_type = f64, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (!terms, !terms) -> !sum
  return %0, %1, %2, %3 : !sum, !sum, !sum, !sum
}
