//! Barriers stand where data crosses and nowhere else, and the verifier finds one that is missing.

use itertools::Itertools;
use tosa_aot_ir_gpu::{Dispatch, Program, Step};

use super::lower;

/// Two products of the input, the product of those, and one more.
const DIAMOND: &str = "
    func.func @main(%x: tensor<8x8xf32>, %y: tensor<8x8xf32>) -> tensor<8x8xf32> {
      %a = stablehlo.dot %x, %y : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
      %b = stablehlo.dot %y, %x : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
      %c = stablehlo.dot %a, %b : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
      %d = stablehlo.dot %x, %x : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
      %e = stablehlo.dot %c, %d : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
      return %e : tensor<8x8xf32>
    }";

fn dispatches(program: &mut Program) -> &mut [Dispatch] {
    let [Step::Run(run)] = &mut program.functions[0].steps[..] else { panic!("there is not one run") };
    &mut run.dispatches
}

#[test]
fn only_a_dispatch_that_meets_earlier_bytes_waits() {
    let mut program = lower(DIAMOND);
    // The fourth shares no value with the third, but takes the place of one that the third reads.
    let waits = dispatches(&mut program).iter().map(|dispatch| dispatch.barrier).collect_vec();
    assert_eq!(waits, [false, false, true, true, true]);
    assert_eq!(program.variants[0].kernels.len(), 2, "products of two buffers share a kernel");
}

#[test]
fn each_barrier_is_needed_for_the_proof() {
    for missing in 2..5 {
        let mut program = lower(DIAMOND);
        dispatches(&mut program)[missing].barrier = false;
        assert!(program.verify().unwrap_err().contains("no barrier parts"), "{missing}");
    }
}

#[test]
fn a_buffer_past_its_region_is_refused() {
    let mut program = lower(DIAMOND);
    program.workspace_bytes -= 64;
    assert!(program.verify().unwrap_err().contains("past its region"));
}

#[test]
fn a_row_of_a_variable_is_updated_in_place() {
    let text = include_str!("../../cases/semantics/variable_row_update.mlir");
    let program = lower(text);
    assert_eq!((program.workspace_bytes, program.functions[0].dispatches().count()), (0, 3), "{program}");
}
