//! Where each value of a function lies. The program keeps a record of that, so that its verifier can hold calls to it.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Storage, ValueId};
use tosa_aot_ir_cpu::program::{Buffer, Place, Region, Tensor, TensorId};
use tosa_aot_lowering::memory::Images;

use crate::memory::Planned;
use crate::tiling::GroupId;

pub struct Tensors<'a> {
    planned: &'a Planned,
    images: &'a mut Images,
    tensors: PrimaryMap<TensorId, Tensor>,
    whole: FxHashMap<ValueId, TensorId>,
    /// Those of the current step.
    windows: FxHashMap<ValueId, TensorId>,
}

impl<'a> Tensors<'a> {
    pub fn new(planned: &'a Planned, images: &'a mut Images) -> Self {
        Self { planned, images, tensors: PrimaryMap::new(), whole: FxHashMap::default(), windows: FxHashMap::default() }
    }

    pub fn start_step(&mut self, id: GroupId) {
        let (group, scratch) = (&self.planned.tiled.groups[id], &self.planned.scratch[id]);
        self.windows.clear();
        for (number, task) in group.tasks.iter().enumerate() {
            for (value, window) in &task.windows {
                let id = *self.windows.entry(*value).or_insert_with(|| {
                    let offset = scratch.allocations[&group.aliases.host(*value)].offset as i64;
                    let (place, window_starts) =
                        (Place { region: Region::Scratch, offset }, vec![0; group.tasks.len()]);
                    self.tensors.push(Tensor { place, bytes: 0, allocation: None, window_starts })
                });
                let tensor = &mut self.tensors[id];
                tensor.bytes = tensor.bytes.max(window.end - window.start);
                tensor.window_starts[number] = window.start;
            }
        }
    }

    /// Points to the byte `start` of a value, of which scratch may hold a `window`.
    pub fn buffer(&mut self, value: ValueId, start: i64, window: Option<&Range<i64>>) -> Buffer {
        let (tensor, offset) = match window {
            Some(window) => (self.windows[&value], start - window.start),
            None => (self.whole(value), start),
        };
        let place = self.tensors[tensor].place;
        Buffer { place: Place { offset: place.offset + offset, ..place }, advance: 0, tensor }
    }

    /// Of a value that exists whole.
    pub fn place(&mut self, value: ValueId) -> Place {
        let tensor = self.whole(value);
        self.tensors[tensor].place
    }

    pub fn finish(self) -> PrimaryMap<TensorId, Tensor> {
        self.tensors
    }

    fn whole(&mut self, value: ValueId) -> TensorId {
        let Planned { tiled, workspace, .. } = self.planned;
        *self.whole.entry(value).or_insert_with(|| {
            let (host, function) = (tiled.aliases.host(value), &tiled.function);
            let allocation = workspace.allocations.get_index_of(&host);
            let (region, offset) = match &function.values[host].storage {
                &Storage::Input(port) => (Region::Input(port as u32), 0),
                &Storage::Output(port) => (Region::Output(port as u32), 0),
                &Storage::Variable(variable) => (Region::Variables, self.images.variable_offset(variable)),
                Storage::Constant(weight) => (Region::Weights, self.images.weight_offset(weight)),
                Storage::Temporary | Storage::Cell => (Region::Workspace, workspace.allocations[&host].offset as i64),
            };
            let bytes = if allocation.is_some() { function.padded_bytes(value) } else { function.bytes(value) };
            self.tensors.push(Tensor { place: Place { region, offset }, bytes, allocation, window_starts: Vec::new() })
        })
    }
}
