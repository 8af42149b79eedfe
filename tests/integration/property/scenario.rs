//! A module, calls to its functions on one context, and what each call must give.

use itertools::Itertools;
use tosa_aot_ir::graph::Module;
use tosa_aot_ir::{DType, Port, Scalar, Tensor, TensorType};

use crate::answers;

pub struct Scenario {
    pub module: Module,
    pub calls: Vec<Call>,
}

#[derive(Clone)]
pub struct Call {
    pub function: usize,
    pub arguments: Vec<Tensor>,
    pub expected: Vec<Expected>,
}

#[derive(Clone)]
pub struct Expected {
    pub tensor: Tensor,
    /// How far any element may be off. At 0 every implementation gives the same, so discontinuous operators may follow.
    pub tolerance: f64,
}

impl Scenario {
    /// Whether any size does.
    pub fn varies(&self) -> bool {
        let mut functions = self.module.functions.iter();
        functions.any(|function| function.types.values().any(|ty| ty.varies()))
    }

    /// Each call's function and arguments.
    pub fn requests(&self) -> Vec<(usize, &[Tensor])> {
        self.calls.iter().map(|call| (call.function, &call.arguments[..])).collect()
    }

    /// The arguments of a small call, each time with one size changed, so that it may not suit the others.
    pub fn strays(&self) -> Vec<Vec<Tensor>> {
        let Some(Call { arguments, .. }) = self.calls.get(2).filter(|_| self.varies()) else { return Vec::new() };
        let signature = &self.module.functions[0].signature;
        let resized = signature.symbols().map(|(symbol, input, axis)| {
            let extent = if arguments[input].ty.shape[axis] == symbol.least { symbol.least + 1 } else { symbol.least };
            let resize = |(port, tensor): (&Port, &Tensor)| {
                let extents = port.sizes.iter().zip(&tensor.ty.shape);
                let shape = extents.map(|(size, &own)| if size.as_symbol() == Some(symbol) { extent } else { own });
                let ty = TensorType::new(port.ty.dtype, shape.collect_vec());
                let elements = tensor.scalars().chain(std::iter::repeat(Scalar::zero(ty.dtype)));
                Tensor::from_scalars(ty.clone(), elements.take(ty.elements() as usize))
            };
            signature.inputs.iter().zip(arguments).map(resize).collect()
        });
        let measured = arguments.iter().positions(|tensor| tensor.ty == TensorType::new(DType::I64, []));
        let remeasured = measured.cartesian_product([1, -1000, 1 << 40]).map(|(input, change)| {
            let mut arguments = arguments.clone();
            arguments[input] = Tensor::splat([], Scalar::int(DType::I64, arguments[input].get(0).to_i64() + change));
            arguments
        });
        resized.take(4).chain(remeasured.take(6)).collect()
    }

    /// `results` are those of each call in turn.
    pub fn compare(&self, results: &[Vec<Tensor>]) -> Result<(), String> {
        assert_eq!(results.len(), self.calls.len());
        for (number, (call, results)) in self.calls.iter().zip(results).enumerate() {
            assert_eq!(results.len(), call.expected.len());
            for (position, (got, right)) in results.iter().zip(&call.expected).enumerate() {
                let compared = answers::compare(got, &right.tensor, |_| right.tolerance);
                compared.map_err(|how| format!("result {position} of call {number}: {how}"))?;
            }
        }
        Ok(())
    }
}
