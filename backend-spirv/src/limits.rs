//! Kernels count in 32 bits, which every device has. This refuses the models that would need more.

use tosa_aot_ir::Diagnostic;
use tosa_aot_ir::linalg::{Access, Module, Op, Values};

const MOST: i64 = i32::MAX as i64;

pub fn check(module: &Module) -> Result<(), Diagnostic> {
    let Some((op, excess)) = module.ops().find_map(|(op, values)| Some((op, excess(op, values)?))) else {
        return Ok(());
    };
    let location = op.origins.last().map(|origin| origin.location).unwrap_or_default();
    let cause = Diagnostic::new(location, format!("{excess}, which is too large for a Vulkan device"));
    Err(cause.with_remedy("give it smaller shapes, or compile it with --device cpu"))
}

fn excess(op: &Op, values: &Values) -> Option<&'static str> {
    let reaches_far = |access: &Access| {
        let mut indices = access.index.iter().chain(access.ends.iter().map(|end| &end.index));
        indices.any(|index| matches!(index.range(&op.dims), (low, high) if high.max(-low) >= MOST))
    };
    if op.accesses().any(|access| values[access.value].bytes() > MOST) {
        Some("a tensor has 2 GiB or more")
    } else if op.dims.points_of(op.dims.kept()).max(op.dims.depth()) > MOST {
        Some("an operator has 2^31 or more results, or as many terms in one")
    } else {
        op.accesses().any(reaches_far).then_some("a window reaches 2^31 or more elements past its tensor")
    }
}
