//! Gives each value of a function its bytes, and drops the defensive copies whose two ends can be the same bytes.

use cranelift_entity::EntitySet;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use tosa_aot_ir::linalg::{Effects, Function, Op, Storage, ValueId, map_ops, ops};
use tosa_aot_ir::memory::{Allocation, Image};
use tosa_aot_ir_gpu::{Region, Span};
use tosa_aot_lowering::memory::{Aliases, Arena, Images, Sharing, StepEffects, Steps};
use tosa_aot_lowering::remarks::Remarks;
use tosa_aot_lowering::updates::Updates;

pub struct Places<'a> {
    function: &'a Function,
    aliases: Aliases,
    pub workspace: Arena,
    /// For each operation in written order, whether it is a copy that has nothing to do.
    pub is_elided: Vec<bool>,
    /// Of the inputs, and then the outputs.
    pub port_offsets: Vec<i64>,
    pub port_bytes: u64,
}

impl<'a> Places<'a> {
    pub fn new(function: &'a Function, remarks: &mut Remarks) -> Self {
        let (Function { signature, values, body }, steps) = (function, steps(function));
        let mut sharing = Sharing::new(values, &steps);
        let outcomes = sharing.drop_copies(FxHashSet::default());
        let aliases = sharing.finish();
        let is_shared = |(source, destination)| aliases.host(source) == aliases.host(destination);
        let is_elided = steps.list.iter().map(|step| step.copy.is_some_and(is_shared)).collect_vec();
        let all = ops(body).collect_vec();
        for (step, outcome) in outcomes {
            if let (false, Err(reason)) = (is_elided[step], outcome) {
                remarks.decline(all[step].origins.first(), "copies a whole tensor", reason);
            }
        }

        let bytes =
            |value: ValueId| values[aliases.host(value)].is_in_workspace().then(|| values[value].bytes().max(1));
        let workspace = Arena::unplaced(&steps, &aliases, bytes).place();
        let mut ports = Image::default();
        let all_ports = signature.inputs.iter().chain(&signature.outputs);
        let port_offsets = all_ports.map(|port| ports.append(None, port.ty.bytes().max(1))).collect();
        Self { function, aliases, workspace, is_elided, port_offsets, port_bytes: ports.bytes }
    }

    pub fn span(&self, value: ValueId, images: &mut Images) -> Span {
        let (Function { signature, values, .. }, host) = (self.function, self.aliases.host(value));
        let (region, start) = match &values[host].storage {
            Storage::Input(port) => (Region::Ports, self.port_offsets[*port]),
            Storage::Output(port) => (Region::Ports, self.port_offsets[signature.inputs.len() + port]),
            Storage::Constant(weight) => (Region::Weights, images.weight_offset(weight)),
            Storage::Variable(variable) => (Region::Variables, images.variable_offset(*variable)),
            Storage::Temporary | Storage::Cell => (Region::Workspace, self.workspace.allocations[&host].offset as i64),
        };
        Span { region, bytes: start..start + values[value].bytes() }
    }

    /// With steps that count only the operations that run.
    pub fn allocations(&self) -> Vec<Allocation> {
        let mut before = vec![0];
        self.is_elided.iter().for_each(|&is_elided| before.push(before[before.len() - 1] + usize::from(!is_elided)));
        let renumbered = |own: &Allocation| {
            let first_step = before[own.first_step];
            Allocation { first_step, last_step: before[own.last_step + 1].saturating_sub(1).max(first_step), ..*own }
        };
        self.workspace.allocations.values().map(renumbered).collect()
    }
}

fn steps(Function { values, body, .. }: &Function) -> Steps {
    let (updates, mut started) = (Updates::of(body), EntitySet::new());
    let is_planned = |value: &ValueId| !values[*value].is_read_only();
    let effects = |op: &Op| {
        // A cell or a variable is written whole. Any other value starts with its first store.
        let is_defined = |&value: &ValueId| match values[value].is_mutable() {
            true => !op.reads().contains(&value),
            false => started.insert(value),
        };
        let written = op.writes().unique().collect_vec();
        StepEffects {
            touched: op.reads().chain(op.writes()).filter(is_planned).unique().collect(),
            defined: written.iter().copied().filter(is_defined).collect(),
            written,
            copy: updates.defensive_copy(op, values).filter(|(source, _)| is_planned(source)),
            overwritable: Vec::new(),
        }
    };
    let (list, mut numbers) = (ops(body).map(effects).collect(), 0..);
    let outliving =
        values.iter().filter(|(_, value)| matches!(value.storage, Storage::Output(_) | Storage::Variable(_)));
    Steps {
        body: map_ops(body.clone(), &mut |_| numbers.next()),
        list,
        live_at_end: outliving.map(|(id, _)| id).collect(),
    }
}
