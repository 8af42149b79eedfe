//! Records where each value of a function lies, so that the verifier can hold calls to it.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Storage, ValueId};
use tosa_aot_ir_cpu::program::{Place, Region, Tensor, TensorId};

use super::lifetimes::Arena;
use crate::schedule::Scheduled;
use crate::tiling::Group;

#[derive(Default)]
pub struct Tensors {
    tensors: PrimaryMap<TensorId, Tensor>,
    whole: FxHashMap<ValueId, TensorId>,
    /// Those of the latest group.
    windows: FxHashMap<ValueId, TensorId>,
}

impl Tensors {
    /// A value that lies at `place`, outside scratch.
    pub fn whole(&mut self, value: ValueId, place: Place, function: &Scheduled, workspace: &Arena) -> TensorId {
        *self.whole.entry(value).or_insert_with(|| {
            let bytes = match &function.values[value].storage {
                Storage::Temporary | Storage::Cell => function.bytes(value),
                Storage::Constant(tensor) => tensor.data.len() as i64,
                Storage::Input(_) | Storage::Output(_) | Storage::Variable(_) => function.values[value].bytes(),
            };
            let allocation = (place.region == Region::Workspace).then(|| workspace.allocation(value));
            self.tensors.push(Tensor { place, bytes, allocation, window_starts: Vec::new() })
        })
    }

    pub fn add_windows(&mut self, group: &Group, scratch: &Arena) {
        self.windows.clear();
        for (number, task) in group.tasks.iter().enumerate() {
            for (value, window) in &task.windows {
                let id = *self.windows.entry(*value).or_insert_with(|| {
                    let place = Place { region: Region::Scratch, offset: scratch.offset(*value) };
                    let window_starts = vec![0; group.tasks.len()];
                    self.tensors.push(Tensor { place, bytes: 0, allocation: None, window_starts })
                });
                let tensor = &mut self.tensors[id];
                tensor.bytes = tensor.bytes.max(window.end - window.start);
                tensor.window_starts[number] = window.start;
            }
        }
    }

    pub fn window(&self, value: ValueId) -> TensorId {
        self.windows[&value]
    }

    pub fn finish(self) -> PrimaryMap<TensorId, Tensor> {
        self.tensors
    }
}
