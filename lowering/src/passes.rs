//! The passes that serve every device, in order. Those that a device runs again are functions that take a name.

use crate::pipeline::{Contract, Ir, Pass};
use crate::properties::{EXPANDED, LINALG, NO_SPLATS, NORMALIZED, SIMPLIFIED};
use crate::{
    Device, algebra, expand, fold, fuse, legalize, one_hot, quantized, redirect, sums, transposes, updates, zeros,
};

pub const PASSES: &[Pass<Device>] = &[
    Pass {
        contract: Contract {
            name: "legalize",
            file: "lowering/src/legalize/mod.rs",
            summary: "Turns each operator into plain linalg",
            needs: &[],
            gives: &[LINALG],
        },
        run: |_, context| {
            let module = legalize::legalize_for(context.graph, context.settings.has_size_classes);
            context.graph.functions.clear();
            Ir::new(module)
        },
    },
    Pass {
        contract: Contract {
            name: "fold-constants",
            file: "lowering/src/fold/constants.rs",
            summary: "Evaluates what needs no input, but for large copies and compressed weights, which fusion may absorb",
            needs: &[LINALG],
            gives: &[NO_SPLATS],
        },
        run: |ir, context| ir.update(|module| fold::fold_constants(module, context.settings)),
    },
    merge_duplicates("merge-duplicates"),
    remove_dead("remove-dead"),
    Pass {
        contract: Contract {
            name: "sink-updates",
            file: "lowering/src/updates.rs",
            summary: "Moves each scatter after the readers of the tensor that it updates",
            needs: &[LINALG],
            gives: &[],
        },
        run: |ir, _| ir.update_if_needed(updates::sink_updates),
    },
    Pass {
        contract: Contract {
            name: "fuse",
            file: "lowering/src/fuse/mod.rs",
            summary: "Computes elementwise work inside its consumer, or at the end of its producer",
            needs: &[LINALG],
            gives: &[NORMALIZED],
        },
        run: |ir, context| ir.update(|module| fuse::fuse(module, context.settings, context.remarks)),
    },
    Pass {
        contract: Contract {
            name: "fold-copies",
            file: "lowering/src/fold/constants.rs",
            summary: "Evaluates what fusion has left of those, unless products can read it compressed",
            needs: &[LINALG],
            gives: &[NO_SPLATS],
        },
        run: |ir, context| ir.update(|module| fold::fold_copies(module, context.settings)),
    },
    remove_dead("remove-dead-2"),
    Pass {
        contract: Contract {
            name: "share-transposes",
            file: "lowering/src/transposes.rs",
            summary: "Reads a weight from the table that it is the transpose of, as with tied embeddings",
            needs: &[NO_SPLATS],
            gives: &[],
        },
        run: |ir, _| ir.update_if_needed(transposes::share_transposes),
    },
    // This comes first, since simplifying gives each reader of a byte a clamp of its own.
    Pass {
        contract: Contract {
            name: "merge-tables",
            file: "lowering/src/quantized/lookup.rs",
            summary: "Makes one table of the tables and long formulas that depend on one narrow integer",
            needs: &[LINALG],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| quantized::merge_tables(module, context.settings)),
    },
    simplify("simplify"),
    Pass {
        contract: Contract {
            name: "gather-rows",
            file: "lowering/src/one_hot.rs",
            summary: "Fetches the row of weights that a product with a one-hot vector chooses",
            needs: &[SIMPLIFIED, NORMALIZED],
            gives: &[],
        },
        run: |ir, _| ir.update_if_needed(one_hot::gather_rows),
    },
    // The next three prove their rewrites from zero points and weights as the source has them. So they come before a
    // device recodes any operand.
    Pass {
        contract: Contract {
            name: "drop-channels",
            file: "lowering/src/quantized/channels.rs",
            summary: "Drops the channels of a quantized network that no input can move",
            needs: &[SIMPLIFIED],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| quantized::drop_channels(module, context.settings)),
    },
    Pass {
        contract: Contract {
            name: "skip-divisions",
            file: "lowering/src/quantized/divisions.rs",
            summary: "Quantizes floats by two multiplies in place of a division, where that is proven to give the same",
            needs: &[SIMPLIFIED],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| quantized::skip_divisions(module, context.settings)),
    },
    Pass {
        contract: Contract {
            name: "requantize",
            file: "lowering/src/quantized/requantize.rs",
            summary: "Replaces 64-bit scaling by float arithmetic that is proven to give the same bits",
            needs: &[SIMPLIFIED],
            gives: &[],
        },
        run: |ir, context| {
            ir.update_if_needed(|module| {
                context.settings.rounds_exactly && quantized::requantize(module, context.settings, context.remarks)
            })
        },
    },
    simplify("simplify-2"),
    Pass {
        contract: Contract {
            name: "test-maxima",
            file: "lowering/src/masked_rows.rs",
            summary: "Reads from a softmax's maximum whether its row is wholly masked",
            needs: &[SIMPLIFIED, NORMALIZED],
            gives: &[],
        },
        run: |ir, _| ir.update_if_needed(crate::masked_rows::test_maxima),
    },
    Pass {
        contract: Contract {
            name: "trim-taps",
            file: "lowering/src/padding.rs",
            summary: "Drops the taps of a convolution that meet only its padding",
            needs: &[SIMPLIFIED, NORMALIZED],
            gives: &[],
        },
        run: |ir, _| ir.update_if_needed(crate::padding::trim_taps),
    },
    Pass {
        contract: Contract {
            name: "redirect-copies",
            file: "lowering/src/redirect.rs",
            summary: "Drops a copy by keeping its source in its destination from the start",
            needs: &[NORMALIZED],
            gives: &[],
        },
        run: |ir, context| ir.update_if_needed(|module| redirect::redirect_copies(module, context.settings)),
    },
    Pass {
        contract: Contract {
            name: "narrow-sums",
            file: "lowering/src/sums.rs",
            summary: "Adds 64-bit sums of narrow integers in 32 bits, a part at a time",
            needs: &[SIMPLIFIED, NORMALIZED],
            gives: &[],
        },
        run: |ir, _| ir.update_if_needed(sums::narrow_sums),
    },
    Pass {
        contract: Contract {
            name: "loosen-zeros",
            file: "lowering/src/zeros/mod.rs",
            summary: "Drops the work that only decides the sign of a zero, where no result can show it",
            needs: &[SIMPLIFIED],
            gives: &[],
        },
        run: |ir, _| ir.update(zeros::loosen_zeros),
    },
];

pub const fn merge_duplicates<Settings>(name: &'static str) -> Pass<Settings> {
    Pass {
        contract: Contract {
            name,
            file: "lowering/src/fold/duplicates.rs",
            summary: "Merges operations that compute the same from the same values",
            needs: &[LINALG],
            gives: &[],
        },
        run: |ir, _| ir.update(fold::merge_duplicates),
    }
}

pub const fn remove_dead<Settings>(name: &'static str) -> Pass<Settings> {
    Pass {
        contract: Contract {
            name,
            file: "lowering/src/fold/dead.rs",
            summary: "Removes the work and the weights that nothing reads",
            needs: &[LINALG],
            gives: &[],
        },
        run: |ir, _| ir.update(fold::remove_dead),
    }
}

pub const fn simplify<Settings>(name: &'static str) -> Pass<Settings> {
    Pass {
        contract: Contract {
            name,
            file: "lowering/src/algebra/mod.rs",
            summary: "Shortens bodies, and merges the biases and batch norms that follow sums of products",
            needs: &[LINALG],
            gives: &[SIMPLIFIED],
        },
        run: |ir, _| ir.update(algebra::simplify),
    }
}

/// A device runs this once it has chosen how to store operands.
pub const fn hoist_constants<Settings>() -> Pass<Settings> {
    Pass {
        contract: Contract {
            name: "hoist-constants",
            file: "lowering/src/fold/hoist.rs",
            summary: "Precomputes the parts of a body that read only constants",
            needs: &[LINALG],
            gives: &[],
        },
        run: |ir, _| ir.update(fold::hoist_constants),
    }
}

/// A device runs this after its own rewrites of linalg.
pub const fn expand<Settings: AsRef<Device>>() -> Pass<Settings> {
    Pass {
        contract: Contract {
            name: "expand",
            file: "lowering/src/expand/mod.rs",
            summary: "Reduces bodies to the types and operators that machines have",
            needs: &[LINALG],
            gives: &[EXPANDED],
        },
        run: |ir, context| ir.update(|module| expand::expand_all(module, context.settings.as_ref())),
    }
}
