//! The distinct kernels of a program.

use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use tosa_aot_ir::Location;
use tosa_aot_ir::scalar::Node;
use tosa_aot_ir_cpu::loops::Kernel;
use tosa_aot_ir_cpu::program::{Footprint, KernelId, StageKind};
use tosa_aot_machine::Target;

use super::footprints::footprints;
use crate::emit::emit;
use crate::nest::{Argument, LocalNest};
use crate::schedule::{Plan, Stage};

#[derive(Default)]
pub struct Kernels {
    /// Each with the name and the place of the first stage that needed it.
    distinct: IndexMap<(LocalNest, Plan), (String, Location), FxBuildHasher>,
}

impl Kernels {
    /// `nest` is a localized tile of `stage`.
    pub fn add(&mut self, stage: &Stage, nest: LocalNest, plan: Plan) -> KernelId {
        let location = stage.origins.first().map(|origin| origin.location).unwrap_or_default();
        self.intern(nest, plan, stage.kind(), location)
    }

    /// See [`LocalNest::copy`].
    pub fn add_copy(&mut self, bytes: i64, target: &Target) -> KernelId {
        let nest = LocalNest::copy(bytes);
        let plan = Plan::copy(&nest, target);
        self.intern(nest, plan, StageKind::Map, Location::default())
    }

    fn intern(&mut self, nest: LocalNest, plan: Plan, kind: StageKind, location: Location) -> KernelId {
        let extents = nest.dims.extents();
        let entry = self.distinct.entry((nest, plan));
        let number = entry.index();
        entry.or_insert_with(|| (format!("{}_{}_{number}", kind.name(), extents.values().join("x")), location));
        KernelId::new(number)
    }

    pub fn arguments(&self, id: KernelId) -> &[Argument] {
        &self.distinct.get_index(id.index()).expect("a kernel").0.0.arguments
    }

    pub fn footprints(&self) -> PrimaryMap<KernelId, Vec<Footprint>> {
        let nests = self.distinct.keys().map(|(nest, _)| nest).collect_vec();
        nests.into_par_iter().map(footprints).collect::<Vec<_>>().into()
    }

    /// The kernels, and the messages that they fail with.
    pub fn emit(self) -> (PrimaryMap<KernelId, Kernel>, Vec<String>) {
        let nodes = self.distinct.keys().flat_map(|(nest, _)| nest.body.iter());
        let message = |(_, node): (_, &Node<_>)| {
            if let Node::Require { message, .. } = node { Some(message.clone()) } else { None }
        };
        let messages: IndexSet<Arc<str>> = nodes.filter_map(message).collect();
        let distinct = self.distinct.into_iter().collect_vec();
        let kernels = distinct.into_par_iter().map(|((nest, plan), (name, location))| {
            let (types, body) = emit(&nest, &plan, &messages);
            let buffers = nest.references.values().map(|reference| reference.base.as_u32() + 1).max().unwrap_or(0);
            Kernel { name, location, buffers, arguments: nest.arguments.len() as u32, types, body }
        });
        (kernels.collect::<Vec<_>>().into(), messages.iter().map(|message| message.to_string()).collect())
    }
}
