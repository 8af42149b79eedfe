//! A module, calls to its functions on one context, and what each call must give.

use tosa_aot_ir::Tensor;
use tosa_aot_ir::graph::Module;

use super::case::Value;
use crate::answers;

pub struct Scenario {
    pub module: Module,
    pub calls: Vec<Call>,
}

#[derive(Clone)]
pub struct Call {
    pub function: usize,
    pub arguments: Vec<Tensor>,
    pub expected: Vec<Value>,
}

impl Scenario {
    /// Each call's function and arguments.
    pub fn requests(&self) -> Vec<(usize, &[Tensor])> {
        self.calls.iter().map(|call| (call.function, &call.arguments[..])).collect()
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
