//! The passes for a CPU, in order.

use tosa_aot_lowering::passes::{expand, hoist_constants, merge_duplicates, remove_dead, simplify};
use tosa_aot_lowering::pipeline::{Contract, Ir, Pass, Property};
use tosa_aot_lowering::properties::{EXPANDED, NO_SPLATS, NORMALIZED, SIMPLIFIED};

use crate::layout::{self, LaidOut};
use crate::level::{Assembled, Functions};
use crate::memory::{self, Planned};
use crate::schedule::{self, Scheduled};
use crate::tiling::{self, Tiled};
use crate::{Settings, assemble, loops, rewrite};
use tosa_aot_lowering::skip_conversions;

const RECODED: Property = Property {
    name: "recoded",
    meaning: "The operands of products are stored as the multiplier takes them",
    check: None,
};
const LAID_OUT: Property =
    Property::level::<Functions<LaidOut>>("laid-out", "The program is linalg, with a layout for each temporary");
const SCHEDULED: Property = Property::level::<Functions<Scheduled>>("scheduled", "The program is stages");
const TILED: Property = Property::level::<Functions<Tiled>>("tiled", "The program is groups of tasks");
const ALIASED: Property =
    Property { name: "aliased", meaning: "The values that share their memory have been chosen", check: None };
const PLANNED: Property = Property::level::<Functions<Planned>>("planned", "Each value has its place in memory");
const ASSEMBLED: Property = Property::level::<Assembled>("assembled", "The program is kernels and tables of calls");

/// The pass after which `--emit schedule` prints. No later one changes what runs.
pub const LAST_SCHEDULING_PASS: &str = "in-place";

pub const PASSES: &[Pass<Settings>] = &[
    Pass {
        contract: Contract {
            name: "multiply-by-blocks",
            file: "lowering-cpu/src/rewrite/blocks/mod.rs",
            summary: "Packs compressed weights, and has their products and gathers unpack them in registers",
            needs: &[NORMALIZED],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| rewrite::multiply_by_blocks(module, context.settings)),
    },
    Pass {
        contract: Contract {
            name: "narrow-to-bf16",
            file: "lowering-cpu/src/rewrite/bf16.rs",
            summary: "Stores both operands of a product as `bf16` where they are such numbers and the CPU multiplies those",
            needs: &[SIMPLIFIED, NORMALIZED],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| rewrite::narrow_to_bf16(module, &context.settings.target)),
    },
    Pass {
        contract: Contract {
            name: "skip-zeros",
            file: "lowering-cpu/src/rewrite/sparse.rs",
            summary: "Has a product of one row after a ReLU skip the weights that meet a zero",
            needs: &[SIMPLIFIED, NORMALIZED],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| rewrite::find_sparse_inputs(module, &context.settings.target)),
    },
    Pass {
        contract: Contract {
            name: "pack-floats",
            file: "lowering-cpu/src/rewrite/blocks/floats.rs",
            summary: "Does the same for floats that products with few rows wait for, or that `--weights` compresses",
            needs: &[NORMALIZED],
            gives: &[],
        },
        run: |ir, context| {
            ir.update_if_needed(|module| rewrite::pack_floats(module, context.settings, context.remarks))
        },
    },
    Pass {
        contract: Contract {
            name: "pair-bf16",
            file: "lowering-cpu/src/rewrite/pairs.rs",
            summary: "Packs two large tensors of `bf16` that come at run time for the dot product instruction",
            needs: &[SIMPLIFIED, NORMALIZED],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| rewrite::pair_bf16(module, &context.settings.target)),
    },
    Pass {
        contract: Contract {
            name: "spread-taps",
            file: "lowering-cpu/src/rewrite/taps.rs",
            summary: "Makes columns of the taps of a convolution whose few output channels would leave lanes idle",
            needs: &[NORMALIZED],
            gives: &[],
        },
        run: |ir, _| ir.update_if_needed(rewrite::spread_taps),
    },
    Pass {
        contract: Contract {
            name: "recode-operands",
            file: "lowering-cpu/src/rewrite/operands.rs",
            summary: "Stores the operands of products in the types that the multiplier takes",
            needs: &[SIMPLIFIED, NORMALIZED],
            gives: &[RECODED],
        },
        run: |ir, context| ir.update_if_needed(|module| rewrite::recode_operands(module, context.settings)),
    },
    simplify("simplify-3"),
    merge_duplicates("merge-duplicates-2"),
    hoist_constants(),
    remove_dead("remove-dead-3"),
    Pass {
        contract: Contract {
            name: "winograd",
            file: "lowering-cpu/src/rewrite/winograd/mod.rs",
            summary: "Computes convolutions by tiles, two or three taps at a time, with fewer products",
            needs: &[RECODED, NORMALIZED],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| rewrite::winograd(module, context.settings, context.remarks)),
    },
    Pass {
        contract: Contract {
            name: "skip-masked",
            file: "lowering-cpu/src/rewrite/masks/mod.rs",
            summary: "Limits a masked softmax, and the products around it, to the keys that each row's mask leaves",
            needs: &[SIMPLIFIED, NORMALIZED],
            gives: &[],
        },
        run: |ir, context| {
            ir.update_if_needed(|module| rewrite::skip_masked(module, &context.settings.device, context.remarks))
        },
    },
    Pass {
        contract: Contract {
            name: "split-sums",
            file: "lowering-cpu/src/rewrite/split.rs",
            summary: "Cuts sums of products whose rows are too long for the cache",
            needs: &[RECODED, NORMALIZED],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| rewrite::split_sums(module, &context.settings.target)),
    },
    Pass {
        contract: Contract {
            name: "reduce-by-rows",
            file: "lowering-cpu/src/rewrite/partials.rs",
            summary: "Reduces the rows of a large tensor apart, so that threads share them and read memory in order",
            needs: &[NORMALIZED],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| rewrite::reduce_by_rows(module, context.settings)),
    },
    Pass {
        contract: Contract {
            name: "pair-operands",
            file: "lowering-cpu/src/rewrite/pairs.rs",
            summary: "Packs two narrow tensors that come at run time for the dot product instruction",
            needs: &[SIMPLIFIED, NORMALIZED],
            gives: &[],
        },
        run: |ir, _| ir.update_if_needed(rewrite::pair_operands),
    },
    Pass {
        contract: Contract {
            name: "float-windows",
            file: "lowering-cpu/src/rewrite/windows.rs",
            summary: "Forms depthwise convolutions of bytes in floats, where that is exact and faster",
            needs: &[RECODED, NORMALIZED],
            gives: &[],
        },
        run: |ir, context| {
            ir.update_if_needed(|module| rewrite::sum_windows_in_floats(module, &context.settings.target))
        },
    },
    Pass {
        contract: Contract {
            name: "skip-conversions",
            file: "lowering/src/quantized/unconverted.rs",
            summary: "Rescales integer sums by one multiply-add on their bits, where that is proven to give the same",
            needs: &[RECODED, SIMPLIFIED],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| skip_conversions(module, &context.settings.device)),
    },
    Pass {
        contract: Contract {
            name: "pair-pixels",
            file: "lowering-cpu/src/rewrite/pixels.rs",
            summary: "Puts two neighboring pixels in one vector, where their channels would fill at most half of it",
            needs: &[RECODED, NORMALIZED],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| rewrite::pair_pixels(module, &context.settings.target)),
    },
    Pass {
        contract: Contract {
            name: "cross-pairs",
            file: "lowering-cpu/src/rewrite/crossing/mod.rs",
            summary: "Prepares matrix products to trade a third of their multiplications for additions",
            needs: &[RECODED, NORMALIZED],
            gives: &[],
        },
        run: |ir, context| {
            ir.update_if_needed(|module| rewrite::cross_pairs(module, context.settings, context.remarks))
        },
    },
    expand(),
    Pass {
        contract: Contract {
            name: "layout",
            file: "lowering-cpu/src/layout/mod.rs",
            summary: "Picks each operation's kind of schedule, orders each temporary's axes to suit, and adds borders",
            needs: &[EXPANDED, NORMALIZED, NO_SPLATS],
            gives: &[LAID_OUT],
        },
        run: |ir, _| Ir::new(layout::lay_out(ir.take())),
    },
    Pass {
        contract: Contract {
            name: "schedule",
            file: "lowering-cpu/src/schedule/mod.rs",
            summary: "Picks loop orders, vector dimensions and register tiles, and packs each weight once to match",
            needs: &[LAID_OUT],
            gives: &[SCHEDULED],
        },
        run: |ir, context| Ir::new(schedule::schedule(ir.take(), &context.settings.target)),
    },
    Pass {
        contract: Contract {
            name: "tile",
            file: "lowering-cpu/src/tiling/mod.rs",
            summary: "Groups stages and cuts each group into tasks: for few threads, and again where more would gain",
            needs: &[SCHEDULED],
            gives: &[TILED],
        },
        run: |ir, context| Ir::new(tiling::tile(ir.take(), context.settings, context.remarks)),
    },
    Pass {
        contract: Contract {
            name: LAST_SCHEDULING_PASS,
            file: "lowering-cpu/src/memory/in_place.rs",
            summary: "Lets values share memory, so that copies vanish and results overwrite their operands",
            needs: &[TILED],
            gives: &[ALIASED],
        },
        run: |ir, context| ir.update(|functions| memory::update_in_place(functions, context.remarks)),
    },
    Pass {
        contract: Contract {
            name: "plan-memory",
            file: "lowering-cpu/src/memory/plan.rs",
            summary: "Places values in the workspace, and windows in scratch",
            needs: &[TILED, ALIASED],
            gives: &[PLANNED],
        },
        run: |ir, _| Ir::new(memory::plan(ir.take())),
    },
    Pass {
        contract: Contract {
            name: "assemble",
            file: "lowering-cpu/src/assemble/mod.rs",
            summary: "Builds the tables of calls, and emits each distinct kernel once",
            needs: &[PLANNED],
            gives: &[ASSEMBLED],
        },
        run: |ir, context| {
            Ir::new(Assembled(assemble::assemble(ir.take(), &context.graph.variables, &context.settings.target)))
        },
    },
    Pass {
        contract: Contract {
            name: "fuse-loops",
            file: "lowering-cpu/src/loops/mod.rs",
            summary: "Makes one kernel of a loop with small rounds, and keeps its scalars in registers",
            needs: &[ASSEMBLED],
            gives: &[],
        },
        run: |ir, _| ir.update_if_needed(|Assembled(program)| loops::fuse_loops(program)),
    },
];
