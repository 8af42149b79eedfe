//! What passes promise each other about linalg.

use tosa_aot_ir::linalg::{Module, Op, Values};
use tosa_aot_ir::scalar::{BinaryOp, Node, UnaryOp};
use tosa_aot_ir::{DType, ensure};

use crate::pipeline::{Ir, Property};

pub const LINALG: Property = Property::level::<Module>("linalg", "The program is linalg");

pub const NO_SPLATS: Property = Property {
    name: "no-splats",
    meaning: "No operation loads a constant that holds one element for many",
    check: Some(|ir| {
        each_op(ir, |op, values| {
            let mut constants = op.loads().filter_map(|access| values[access.value].as_constant());
            ensure!(constants.all(|tensor| tensor.data.len() == tensor.ty.bytes()), "a splat is loaded");
            Ok(())
        })
    }),
};

pub const NORMALIZED: Property = Property {
    name: "normalized",
    meaning: "No dimension has an extent of 1",
    check: Some(|ir| {
        each_op(ir, |op, _| {
            ensure!(op.dims.values().all(|dim| !dim.is_unit()), "a dimension has one point");
            Ok(())
        })
    }),
};

pub const SIMPLIFIED: Property = Property {
    name: "simplified",
    meaning: "Bodies have been simplified, so constants stand on the right and zero points are in plain sight",
    check: None,
};

pub const EXPANDED: Property = Property {
    name: "expanded",
    meaning: "Bodies hold only types and operators that machines have",
    check: Some(|ir| {
        each_op(ir, |op, _| {
            for (id, node) in op.body.iter() {
                let dtype = op.body.dtype(id);
                let is_passed_through = dtype == DType::F16 && matches!(node, Node::Bitcast(_) | Node::Convert(_));
                ensure!(!dtype.is_float() || dtype.bits() >= 32 || is_passed_through, "{id} is a {dtype}");
                ensure!(is_instruction(node), "{id} is no instruction");
            }
            Ok(())
        })
    }),
};

fn is_instruction<Leaf>(node: &Node<Leaf>) -> bool {
    use UnaryOp::*;
    match node {
        Node::Unary(op, _) => {
            matches!(op, Floor | Ceil | RoundToZero | RoundToEven | Sqrt)
                || matches!(op, Negate | Abs | Not | Rarely | Correction | CountLeadingZeros | CountOnes)
        }
        Node::Binary(BinaryOp::Pow | BinaryOp::Atan2 | BinaryOp::Rem, ..) | Node::Scale { .. } => false,
        _ => true,
    }
}

fn each_op(ir: &Ir, check: impl Fn(&Op, &Values) -> Result<(), String>) -> Result<(), String> {
    let module = ir.get::<Module>().ok_or("the program is not linalg")?;
    module.ops().try_for_each(|(op, values)| check(op, values).map_err(|fault| format!("{fault}, in\n{op}")))
}
