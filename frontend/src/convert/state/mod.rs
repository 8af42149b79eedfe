//! `--state`: makes a variable of an output and an input, and takes both out of the signature.
//!
//! The variable has the largest shape, and the state is its leading corner. Each length is a variable too.

mod corner;
mod lengths;
mod pairs;
mod rewrite;

use itertools::{Itertools, izip};
pub use lengths::Ties;
pub use pairs::{Pair, pairs};
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{self, Module, Variable, VariableId};
use tosa_aot_ir::size::fixed_shape;
use tosa_aot_ir::{DType, Diagnostic, Port, Scalar, Size, Tensor, TensorType, ensure};

use crate::error::{Result, refusal};

/// Where a state is kept.
struct Store {
    variable: VariableId,
    /// The largest shape that any function reads or writes.
    ty: TensorType,
    axes: Vec<Axis>,
}

impl Store {
    fn varies(&self) -> bool {
        self.axes.iter().any(|axis| !matches!(axis, Axis::Fixed(_)))
    }
}

enum Axis {
    Fixed(i64),
    /// The other inputs decide it, in every function that reads the state.
    Batch,
    Length(VariableId),
}

/// The functions have been converted with the ports of the pairs, and with the sizes that [`Ties::apply`] gives.
pub fn keep(module: &mut Module, pairs: &[Pair]) -> Result<()> {
    let (mut stores, mut lengths) = (Vec::new(), FxHashMap::default());
    for pair in pairs {
        stores.push(declare(module, pair, &mut lengths).map_err(|error| blame(pair, error))?);
    }
    if let Some(name) = module.variables.values().map(|variable| &variable.name).duplicates().next() {
        return Err(refusal(format!("--state: two variables would be named `{name}`")));
    }
    for (index, function) in module.functions.iter_mut().enumerate().filter(|_| !pairs.is_empty()) {
        let kept = pairs.iter().zip(&stores).map(|(pair, store)| rewrite::Kept {
            pair,
            store,
            input: pair.inputs[index],
            output: pair.outputs[index],
        });
        rewrite::rewrite(function, &kept.collect_vec(), &module.variables)?;
    }
    Ok(())
}

fn blame(pair: &Pair, error: Diagnostic) -> Diagnostic {
    Diagnostic { message: format!("--state {}: {}", pair.flag, error.message), ..error }
}

/// `lengths` has the variable for each measured symbol so far, by the number of its function.
fn declare(module: &mut Module, pair: &Pair, lengths: &mut FxHashMap<(usize, Size), VariableId>) -> Result<Store> {
    let signatures = || module.functions.iter().map(|function| &function.signature);
    let inputs = izip!(0.., signatures(), &pair.inputs).filter_map(|(at, it, &index)| Some((at, &it.inputs[index?])));
    let outputs = izip!(signatures(), &pair.outputs).filter_map(|(it, &index)| Some(&it.outputs[index?]));
    let (inputs, outputs) = (inputs.collect_vec(), outputs.collect_vec());
    let first = inputs[0].1;
    let fixed_extents = |port: &Port| port.sizes.iter().map(|size| size.as_fixed()).collect_vec();
    for &(_, other) in &inputs {
        let is_alike = has_same_elements(first, other) && fixed_extents(first) == fixed_extents(other);
        ensure!(is_alike, "the input is a {} in one function, and a {} in another", describe(first), describe(other));
    }
    outputs.iter().try_for_each(|output| check_output(output, first))?;
    check_lengths_change(module, pair)?;

    let ports = || inputs.iter().map(|&(_, port)| port).chain(outputs.iter().copied());
    let largest = |(axis, size): (usize, &Size)| {
        size.as_fixed().unwrap_or_else(|| ports().map(|port| port.ty.shape[axis]).fold(0, i64::max))
    };
    let ty = TensorType::new(first.ty.dtype, first.sizes.iter().enumerate().map(largest).collect_vec());
    graph::verify_type(&(&ty).into())?;
    let variable = module.variables.push(Variable { name: first.name.clone(), ty: ty.clone(), initial: None });
    let mut axes = Vec::new();
    for (axis, size) in first.sizes.iter().enumerate() {
        let mut sizes = inputs.iter().map(|&(function, port)| (function, port.sizes[axis]));
        axes.push(match sizes.find(|(_, size)| size.last_measured().is_some()) {
            None => size.as_fixed().map_or(Axis::Batch, Axis::Fixed),
            Some(key @ (_, length)) => Axis::Length(*lengths.entry(key).or_insert_with(|| {
                let initial = (length.least() > 0).then(|| Tensor::splat([], Scalar::int(DType::I64, length.least())));
                let name = format!("{}[{axis}]", first.name);
                module.variables.push(Variable { name, ty: TensorType::new(DType::I64, []), initial })
            })),
        });
    }
    Ok(Store { variable, ty, axes })
}

/// A length that every function leaves as it is was meant as a batch.
fn check_lengths_change(module: &Module, pair: &Pair) -> Result<()> {
    let writers = izip!(&module.functions, &pair.inputs, &pair.outputs).filter_map(|(function, &input, &output)| {
        let signature = &function.signature;
        Some((input.map(|input| &signature.inputs[input].sizes), &signature.outputs[output?].sizes))
    });
    let writers = writers.collect_vec();
    for (axis, size) in writers[0].1.iter().enumerate().filter(|(_, size)| size.last_measured().is_some()) {
        if writers.iter().all(|(old, new)| old.is_some_and(|old| old[axis] == new[axis])) {
            let why = format!(
                "no other input decides {size}, and no call changes it, so it would always be {}",
                size.least()
            );
            return Err(refusal(why).with_remedy("give that dimension one size"));
        }
    }
    Ok(())
}

fn has_same_elements(a: &Port, b: &Port) -> bool {
    (a.ty.dtype, a.quantization, a.is_complex) == (b.ty.dtype, b.quantization, b.is_complex)
}

fn check_output(output: &Port, input: &Port) -> Result<()> {
    let overlap = |(a, b): (&Size, &Size)| a.least() <= b.most() && b.least() <= a.most();
    let is_alike = has_same_elements(output, input) && output.sizes.len() == input.sizes.len();
    if is_alike && output.sizes.iter().zip(&input.sizes).all(overlap) {
        return Ok(());
    }
    let error = refusal(format!("the output is a {}, but the input is a {}", describe(output), describe(input)));
    Err(match is_alike && fixed_shape(&input.sizes).is_some() {
        true => error.with_remedy("a state that grows needs a range for that dimension of the input, such as 0..1024"),
        false => error,
    })
}

fn describe(port: &Port) -> String {
    let quantization = port.quantization.map(|it| format!(" of scale {} and zero point {}", it.scale, it.zero_point));
    let complex = if port.is_complex { "complex " } else { "" };
    format!("{complex}{}{}", port.value_type(), quantization.unwrap_or_default())
}
