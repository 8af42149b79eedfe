//! Writes the kernel for a nest and its schedule.
//!
//! No invocation returns early, since others may wait for it at a barrier. One that has no work computes a point that
//! exists, and stores nothing.

mod arithmetic;
mod direct;
mod evaluate;
mod floats;
mod longs;
mod memory;
mod points;
mod reduce;
mod staged;
mod workgroup;

use std::sync::Arc;

use cranelift_entity::{EntityRef, SecondaryMap};
use indexmap::IndexSet;
use rspirv::spirv::BuiltIn;
use tosa_aot_ir::Size;
use tosa_aot_ir::linalg::ValueId;
use tosa_aot_ir_gpu::{GROUPS_PER_AXIS, Needs, Use};

use crate::devices::Tuning;
use crate::nest::Nest;
use crate::schedule::Schedule;
use crate::spirv::{Shader, Value, View};

/// Where a kernel's row has the address of the status word. Its buffers follow, and then its sizes.
const STATUS: u32 = 0;

pub struct Emitted {
    pub words: Vec<u32>,
    pub needs: Needs,
    pub uses: Vec<Use>,
}

struct Emitter<'a> {
    shader: Shader,
    nest: &'a Nest,
    sizes: Vec<Size>,
    /// Those of every failure in the program.
    messages: &'a IndexSet<Arc<str>>,
    uses: SecondaryMap<ValueId, Use>,
    /// The workgroup's number.
    group: Value,
    /// Whether a grid that goes on along its second axis may have workgroups to spare.
    has_spare_groups: bool,
}

pub fn emit(nest: &Nest, schedule: &Schedule, tuning: &Tuning, messages: &IndexSet<Arc<str>>) -> Emitted {
    let (mut shader, has_spare_groups) = (Shader::new(), schedule.groups().most() > GROUPS_PER_AXIS);
    let place = shader.built_in(BuiltIn::WorkgroupId);
    let mut group = shader.part(place, 0);
    if has_spare_groups {
        let row = shader.part(place, 1);
        let before = shader.multiply(row, GROUPS_PER_AXIS);
        group = shader.add(group, before);
    }
    let (sizes, uses) = (nest.sizes(), SecondaryMap::new());
    let mut emitter = Emitter { shader, nest, sizes, messages, uses, group, has_spare_groups };
    match schedule {
        Schedule::Direct(direct) => emitter.direct(direct),
        Schedule::Staged(staged) => emitter.staged(staged),
    }
    let (words, needs) = emitter.shader.finish(schedule.invocations() as u32, tuning.rounds_to_even);
    Emitted { words, needs, uses: nest.buffers.keys().map(|buffer| emitter.uses[buffer]).collect() }
}

impl Emitter<'_> {
    fn view(&mut self, buffer: ValueId, words: u32, how: Use) -> View {
        self.uses[buffer] = self.uses[buffer].max(how);
        let address = self.shader.argument(STATUS + 1 + buffer.index() as u32);
        View { address, words, is_read_only: !self.nest.buffers[buffer].is_written }
    }

    /// The low word of a size.
    fn size(&mut self, size: Size) -> Value {
        self.size_word(size, 0)
    }

    fn size_word(&mut self, size: Size, word: i64) -> Value {
        if let Some(fixed) = size.as_fixed() {
            return self.shader.word(fixed >> (32 * word));
        }
        let position = self.nest.buffers.len() + self.sizes.iter().position(|&own| own == size).expect("a known size");
        let (address, word) = (self.shader.argument(STATUS + 1 + position as u32), self.shader.word(word));
        self.shader.load(View { address, words: 1, is_read_only: true }, word)
    }
}
