//! The regions that all functions share: weights and variables.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use tosa_aot_ir::Tensor;
use tosa_aot_ir::graph::{Variable, VariableId};
use tosa_aot_ir::linalg::{Weight, WeightId};
use tosa_aot_ir::memory::Image;

pub struct Images {
    /// In the order of their first use.
    pub weights: Image,
    pub variables: Image,
    weight_offsets: FxHashMap<WeightId, i64>,
    variable_offsets: PrimaryMap<VariableId, i64>,
}

impl Images {
    pub fn new(variables: &PrimaryMap<VariableId, Variable>) -> Self {
        let mut image = Image::default();
        let place = |variable: &Variable| {
            let initial = variable.initial.as_ref().filter(|tensor| tensor.data.iter().any(|&byte| byte != 0));
            image.append(initial.map(Tensor::dense_data), variable.ty.bytes())
        };
        let variable_offsets = variables.values().map(place).collect();
        Self { weights: Image::default(), variables: image, weight_offsets: FxHashMap::default(), variable_offsets }
    }

    pub fn weight_offset(&mut self, weight: &Weight) -> i64 {
        let data = &weight.tensor().data;
        *self.weight_offsets.entry(weight.id()).or_insert_with(|| self.weights.append(Some(data.clone()), data.len()))
    }

    pub fn variable_offset(&self, variable: VariableId) -> i64 {
        self.variable_offsets[variable]
    }
}
