//! The distinct kernels of a program. Each costs a pipeline in `create`, so equal nests share theirs.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rayon::prelude::*;
use tosa_aot_ir::scalar::Node;
use tosa_aot_ir_gpu::{Kernel, KernelId, Launch, Variant};

use crate::devices::{TUNINGS, Tuning};
use crate::emit::{Emitted, emit};
use crate::nest::Nest;
use crate::schedule::{self, Schedule};

#[derive(Default)]
pub struct Kernels {
    /// With a schedule for each row of the table of devices.
    nests: IndexMap<Nest, Vec<Schedule>>,
    messages: IndexSet<Arc<str>>,
}

impl Kernels {
    /// How each variant runs a nest.
    pub fn launches(&mut self, nest: Nest) -> Vec<Launch> {
        self.messages.extend(nest.op.body.iter().filter_map(|(_, node)| match node {
            Node::Require { message, .. } => Some(message.clone()),
            _ => None,
        }));
        let entry = self.nests.entry(nest);
        let kernel = KernelId::new(entry.index());
        let schedules =
            entry.or_insert_with_key(|nest| TUNINGS.iter().map(|tuning| Schedule::new(nest, tuning)).collect());
        schedules.iter().map(|schedule| Launch { kernel, groups: schedule.groups() }).collect()
    }

    /// The variants, and the messages of their failures.
    pub fn emit(self) -> (Vec<Variant>, Vec<String>) {
        let nests = self.nests.iter().collect_vec();
        let variant = |(row, tuning): (usize, &Tuning)| {
            let kernel = |(number, &(nest, schedules)): (usize, &(&Nest, &Vec<Schedule>))| {
                let (schedule, kind) = (&schedules[row], schedule::kind(nest));
                let Emitted { words, needs, uses } = emit(nest, schedule, tuning, &self.messages);
                let extents = nest.op.dims.values().map(|dim| dim.extent).join("x");
                let name = format!("{kind}_{}_{number}", if extents.is_empty() { "1" } else { &extents });
                Kernel { name, kind, plan: schedule.to_string(), words, needs, uses }
            };
            Variant {
                class: tuning.class,
                kernels: nests.par_iter().enumerate().map(kernel).collect::<Vec<_>>().into(),
            }
        };
        (TUNINGS.iter().enumerate().map(variant).collect(), self.messages.iter().map(ToString::to_string).collect())
    }
}
