//! What TOSA 1.0 allows, with every profile and extension, at level 8K.

mod table;

use itertools::Itertools;
pub use table::{Role, SUPPORT, TypeSupport};

use super::{Function, Module, Node, Op, Region};
use crate::{DType, Diagnostic, Location, TensorType};

const MAX_RANK: i64 = 6;
const MAX_KERNEL: i64 = 8192;
const MAX_STRIDE: i64 = 8192;
const MAX_SCALE: i64 = 256;
const MAX_IMAGE: i64 = 16383;
const MAX_LOG2_SIZE: u32 = 31;
const MAX_NESTING: i64 = 6;
const MAX_TENSOR_LIST_SIZE: i64 = 64;

type Checked = Result<(), String>;

/// Finds what a verified module has beyond the specification. Each cause is given once, where it first occurs.
pub fn check(module: &Module) -> Result<(), Vec<Diagnostic>> {
    let mut found = Vec::new();
    for function in &module.functions {
        check_region(&function.body, function, 0, &mut found);
    }
    if found.is_empty() {
        let ports = module.functions.iter().flat_map(|f| f.signature.inputs.iter().chain(&f.signature.outputs));
        let tensors = ports.map(|port| (&port.name, &port.ty, "identity"));
        for (name, ty, operator) in tensors.chain(module.variables.values().map(|v| (&v.name, &v.ty, "variable"))) {
            if let Err(why) = check_types(operator, |_| ty.dtype).and_then(|()| check_tensor(ty)) {
                found.push((Location::default(), format!("`{name}`: {why}")));
            }
        }
    }
    let refusal = |(location, why)| Diagnostic::new(location, why).with_remedy("leave out --strict");
    let refusals = found.into_iter().unique_by(|(_, why)| why.clone()).map(refusal).collect_vec();
    if refusals.is_empty() { Ok(()) } else { Err(refusals) }
}

fn check_region(region: &Region, function: &Function, depth: i64, found: &mut Vec<(Location, String)>) {
    for node in &region.nodes {
        if let Err(why) = check_node(node, function, depth) {
            found.push((node.location, format!("{}: {why}", node.op.name())));
        }
        for inner in node.op.regions() {
            check_region(inner, function, depth + 1, found);
        }
    }
}

fn check_node(node: &Node, function: &Function, depth: i64) -> Checked {
    let input = |index: usize| function.types[node.inputs[index]].largest();
    let output = || function.types[node.outputs[0]].largest();
    let mnemonic = node.op.tosa_mnemonic().ok_or("TOSA 1.0 has no operators that do this")?;
    check_types(mnemonic, |role| match (role, &node.op) {
        (Role::Input, _) => input(0).dtype,
        (Role::Weight | Role::Indices, _) => input(1).dtype,
        (Role::Accumulator, Op::AvgPool2d { accumulator, .. }) => *accumulator,
        (Role::Accumulator, op) => op.convolution().expect("only pools and convolutions accumulate").accumulator,
        (Role::Output, _) => output().dtype,
    })?;
    node.inputs.iter().chain(&node.outputs).try_for_each(|&value| check_tensor(&function.types[value].largest()))?;

    match &node.op {
        op if let Some(convolution) = op.convolution() => {
            let filter = input(1).shape;
            let kernel = if matches!(op, Op::DepthwiseConv2d(_)) { &filter[..] } else { &filter[1..] };
            let reach =
                kernel.iter().zip(&convolution.dilation).map(|(kernel, &dilation)| kernel.saturating_mul(dilation));
            check_window(reach, &convolution.stride, &convolution.pad)
        }
        Op::AvgPool2d { pool, .. } | Op::MaxPool2d { pool, .. } => check_window(pool.kernel, &pool.stride, &pool.pad),
        Op::Fft2d { .. } | Op::Rfft2d { .. } => {
            Op::check_fourier_sides(&function.types[node.inputs[0]])?;
            at_most("a height or width", input(0).shape[1..].iter().copied(), MAX_KERNEL)
        }
        Op::Resize(resize) => {
            at_most("a scale", [0, 1].map(|axis| resize.numerator[axis] / resize.denominator[axis]), MAX_SCALE)?;
            at_most("a height or width", [&input(0).shape[1..3], &output().shape[1..3]].concat(), MAX_IMAGE)
        }
        Op::Pad { .. } | Op::Slice { .. } | Op::Tile { .. } | Op::Transpose { .. } if output().rank() == 0 => {
            Err("TOSA 1.0 needs a rank of at least 1".into())
        }
        Op::Concat { .. } => at_most("a list of tensors", [node.inputs.len() as i64], MAX_TENSOR_LIST_SIZE),
        Op::CondIf { .. } | Op::WhileLoop { .. } => {
            let lists =
                node.op.regions().flat_map(|region| [region.arguments.len() as i64, region.results.len() as i64]);
            at_most("a list of tensors", lists, MAX_TENSOR_LIST_SIZE)?;
            at_most("nesting", [depth + 1], MAX_NESTING)
        }
        _ => Ok(()),
    }
}

fn check_types(operator: &str, dtype_of: impl Fn(Role) -> DType) -> Checked {
    let support = SUPPORT.iter().find(|support| support.operators.contains(&operator));
    let support = support.expect("the table has every operator of TOSA");
    let dtypes = support.roles.iter().map(|&role| dtype_of(role)).collect_vec();
    if support.rows.iter().any(|(row, _)| *row == dtypes) {
        return Ok(());
    }
    let found = support.roles.iter().zip(dtypes).map(|(role, dtype)| format!("{dtype} {role}")).join(", ");
    Err(format!("no profile or extension of TOSA 1.0 has these types: {found}"))
}

fn check_tensor(ty: &TensorType) -> Checked {
    ensure!(ty.elements() > 0, "TOSA 1.0 has no empty tensors, such as {ty}");
    at_most("a rank", [ty.rank() as i64], MAX_RANK)?;
    at_most("a dimension", ty.shape.iter().copied(), (1 << MAX_LOG2_SIZE) - 1)?;
    at_most("a size in bytes", [ty.elements() * i64::from(ty.dtype.bits().div_ceil(8))], (1 << MAX_LOG2_SIZE) - 1)
}

fn check_window(kernel: impl IntoIterator<Item = i64>, stride: &[i64], pad: &[[i64; 2]]) -> Checked {
    at_most("a kernel", kernel, MAX_KERNEL)?;
    at_most("a stride", stride.iter().copied(), MAX_STRIDE)?;
    at_most("a pad", pad.as_flattened().iter().copied(), MAX_KERNEL)
}

fn at_most(what: &str, values: impl IntoIterator<Item = i64>, limit: i64) -> Checked {
    match values.into_iter().find(|&value| value > limit) {
        Some(value) => Err(format!("level 8K allows {what} of at most {limit}, found {value}")),
        None => Ok(()),
    }
}
