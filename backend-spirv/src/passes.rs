//! The passes for a Vulkan device, in order. They serve every class of device, so those share their weights.

use tosa_aot_lowering::Device;
use tosa_aot_lowering::passes::{expand, hoist_constants, remove_dead, simplify};
use tosa_aot_lowering::pipeline::{Contract, Pass};
use tosa_aot_lowering::properties::{NO_SPLATS, NORMALIZED, SIMPLIFIED};

use crate::rewrite;

pub const PASSES: &[Pass<Device>] = &[
    Pass {
        contract: Contract {
            name: "fold-zero-points",
            file: "backend-spirv/src/rewrite/zero_points.rs",
            summary: "Leaves plain bytes in integer products, which the dot product instruction takes",
            needs: &[SIMPLIFIED, NORMALIZED],
            gives: &[],
        },
        run: |ir, _| ir.update(rewrite::fold_zero_points),
    },
    simplify("simplify-3"),
    hoist_constants(),
    Pass {
        contract: Contract {
            name: "split-depth",
            file: "backend-spirv/src/rewrite/split.rs",
            summary: "Makes two dispatches of a long reduction whose few results would leave cores idle",
            needs: &[NORMALIZED],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| rewrite::split_depth(module, context.settings)),
    },
    Pass {
        contract: Contract {
            name: "pack-weights",
            file: "backend-spirv/src/rewrite/pack.rs",
            summary: "Lays the weights of products out in panels of columns, with bytes in fours along the depth",
            needs: &[NORMALIZED, NO_SPLATS],
            gives: &[],
        },
        run: |ir, _| ir.update(rewrite::pack_weights),
    },
    remove_dead("remove-dead-3"),
    expand(),
];
