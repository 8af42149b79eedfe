//! Faults that are planted in each level are refused by its verifier.

use cranelift_entity::{EntityRef, PrimaryMap};
use tosa_aot_ir::graph::{self, Node, Op, Region};
use tosa_aot_ir::{DType, Location, Port, Scalar, Signature, Tensor, TensorType};
use tosa_aot_lowering::pipeline::{Level, Trace};
use tosa_aot_machine::Target;

use crate::layout::LaidOut;
use crate::level::Functions;
use crate::memory::Planned;
use crate::schedule::{Scheduled, StageId};
use crate::tiling::{Group, Tiled};
use crate::{Settings, lower_until};

/// `(x · a) · b` with a wide middle, which slides through scratch, and then times its own transpose, which cannot.
fn products() -> graph::Module {
    let mut types = PrimaryMap::new();
    let mut value = |shape: &[i64]| types.push(TensorType::new(DType::F32, shape));
    let [x, a, b] = [[1, 2048, 16], [1, 16, 512], [1, 512, 16]].map(|shape| value(&shape));
    let [wide, narrow, turned, y] =
        [[1, 2048, 512], [1, 2048, 16], [1, 16, 2048], [1, 16, 16]].map(|shape| value(&shape));
    let zero = value(&[1]);
    let node = |op, inputs: &[_], output| Node {
        op,
        inputs: inputs.into(),
        outputs: vec![output],
        location: Location::default(),
    };
    let nodes = vec![
        node(Op::Const(Tensor::splat([1], Scalar::zero(DType::F32))), &[], zero),
        node(Op::MatMul { may_round_input: false }, &[x, a, zero, zero], wide),
        node(Op::MatMul { may_round_input: false }, &[wide, b, zero, zero], narrow),
        node(Op::Transpose { permutation: vec![0, 2, 1] }, &[narrow], turned),
        node(Op::MatMul { may_round_input: false }, &[turned, narrow, zero, zero], y),
    ];
    let port = |id: graph::ValueId| Port::new(id.to_string(), &types[id]);
    let signature = Signature { name: "main".into(), inputs: [x, a, b].map(port).into(), outputs: vec![port(y)] };
    let types = types.values().map(Into::into).collect();
    let body = Region { arguments: vec![x, a, b], nodes, results: vec![y] };
    graph::Module { functions: vec![graph::Function { signature, types, body }], ..graph::Module::default() }
}

#[track_caller]
fn assert_refused<Function: Level>(pass: &str, message: &str, plant: impl FnOnce(&mut Function)) {
    let lowered = lower_until(products(), &Settings::new(Target::AVX2, true), Some(pass), &mut Trace::default());
    let mut functions: Functions<Function> = lowered.unwrap().take();
    plant(&mut functions.0[0]);
    let fault = functions.verify().expect_err("the fault is refused");
    assert!(fault.contains(message), "{fault}");
}

/// The one with windows.
fn fused_group(tiled: &mut Tiled) -> &mut Group {
    tiled.groups.values_mut().find(|group| !group.windowed().is_empty()).unwrap()
}

#[test]
fn a_layout_whose_rows_overlap() {
    assert_refused("layout", "overlap in the layout", |function: &mut LaidOut| {
        function.layouts.values_mut().flatten().next().unwrap().strides.fill(1);
    });
}

#[test]
fn a_stage_that_leaves_its_value() {
    assert_refused("schedule", "touches the bytes", |function: &mut Scheduled| {
        function.stages[StageId::new(0)].nest.references.values_mut().next().unwrap().position.constant += 4;
    });
}

#[test]
fn a_group_that_loses_a_stage() {
    assert_refused("tile", "do not hold the stages", |tiled: &mut Tiled| {
        let group = fused_group(tiled);
        group.first = group.last;
    });
}

#[test]
fn a_group_that_loses_a_task() {
    assert_refused("tile", "the tasks compute", |tiled: &mut Tiled| _ = fused_group(tiled).tasks.pop());
}

#[test]
fn a_task_that_cuts_a_sum() {
    assert_refused("tile", "may not be cut", |tiled: &mut Tiled| {
        fused_group(tiled).tasks[0].pieces[1].tile.values_mut().next_back().unwrap().end -= 1;
    });
}

#[test]
fn a_window_that_is_too_short() {
    assert_refused("tile", "leaves its window", |tiled: &mut Tiled| fused_group(tiled).tasks[0].windows[0].1.end -= 4);
}

#[test]
fn real_work_that_is_dropped() {
    assert_refused("in-place", "work is dropped", |tiled: &mut Tiled| fused_group(tiled).is_elided = true);
}

#[test]
fn an_allocation_that_ends_too_soon() {
    assert_refused("plan-memory", "has no place during", |planned: &mut Planned| {
        planned.workspace.allocations.values_mut().for_each(|allocation| allocation.last_step = allocation.first_step);
    });
}
