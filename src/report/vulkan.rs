//! What a report says of a model for Vulkan. Each class of device takes the place of a CPU, and each dispatch that of a
//! step, whose tasks are its workgroups.

use tosa_aot_ir_gpu::{Dispatch, Function, Program, Variant};

use super::{Allocation, Cpu, Plan, Step};
use crate::Artifact;

pub(super) fn variants(program: &Program, artifact: &Artifact) -> Vec<Cpu> {
    let describe = |(index, variant): (usize, &Variant)| {
        let step = |function: usize, dispatch: &Dispatch| {
            let (launch, sizes) = (dispatch.launches[index], dispatch.sizes.iter().copied());
            let (kernel, tasks) = (&variant.kernels[launch.kernel], launch.groups.most() as u64);
            Step {
                name: kernel.kind.into(),
                tasks,
                parallel: tasks > 1,
                flops: dispatch.flops,
                kernels: [kernel.name.clone()].into(),
                layers: artifact.layers(function, &dispatch.origins),
                ..Step::of_sources(&dispatch.origins, sizes, &artifact.facts.source_nodes)
            }
        };
        let plan = |(number, function): (usize, &Function)| Plan {
            steps: function.dispatches().map(|dispatch| step(number, dispatch)).collect(),
            allocations: function.allocations.iter().map(Allocation::new).collect(),
            ..Plan::default()
        };
        Cpu {
            name: variant.class.name().into(),
            serves: Vec::new(),
            features: variant.needs().features.into_iter().map(|feature| feature.name().into()).collect(),
            kernels: variant.kernels.len(),
            weight_bytes: program.weights.bytes,
            workspace_bytes: program.workspace_bytes,
            workspace_bytes_per_thread: 0,
            kernel_stack_bytes: 0,
            plans: program.functions.iter().enumerate().map(plan).collect(),
        }
    };
    program.variants.iter().enumerate().map(describe).collect()
}
