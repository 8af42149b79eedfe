//! The attributes and fields that say nothing about a result that the converters do not already honor.

use crate::tree::{Attribute, Operation};
use crate::vhlo::has_result_accuracy;

pub fn is_inert(operation: &Operation, name: &str, value: &Attribute) -> bool {
    let is_precision =
        |it: &Attribute| matches!(it, Attribute::String(it) if matches!(&**it, "DEFAULT" | "HIGH" | "HIGHEST"));
    match (operation.mnemonic(), name) {
        // Promises, which a compiler may use or not.
        ("gather" | "dynamic_gather" | "scatter", "indices_are_sorted")
        | ("scatter", "unique_indices")
        | ("dynamic_broadcast_in_dim", "known_expanding_dimensions" | "known_nonexpanding_dimensions")
        | ("scan", "is_associative") => true,
        // Every sort is stable, and every product is taken whole and summed with all the precision of its type.
        ("sort" | "top_k", "is_stable") => true,
        ("dot" | "dot_general" | "ragged_dot", "precision_config") => {
            matches!(value, Attribute::List(precisions) if precisions.iter().all(is_precision))
        }
        ("dot_general", "allow_imprecise_accumulation" | "lhs_component_count" | "rhs_component_count") => true,
        ("dot_general", "lhs_precision_type" | "rhs_precision_type") => true,
        // These ask for no bound. Of a bound, any one part that is met will do.
        (_, "result_accuracy") => {
            matches!(value, Attribute::Dictionary(fields) if matches!(fields.optional("mode"), Ok(None | Some("DEFAULT" | "HIGHEST"))))
        }
        (mnemonic, "atol" | "rtol" | "ulps") => has_result_accuracy(mnemonic),
        // What the types or the regions say too.
        ("map", "dimensions") | ("scan", "operandSegmentSizes" | "resultSegmentSizes") => true,
        ("composite", "name" | "version" | "composite_attributes") => true,
        // How the code of a custom call would be called. Each known target is computed from its meaning.
        ("custom_call", "api_version" | "has_side_effect" | "output_operand_aliases") => true,
        ("custom_call", "operand_layouts" | "result_layouts" | "result_tilings") => true,
        ("custom_call", "called_computations") => matches!(value, Attribute::List(names) if names.is_empty()),
        ("custom_call", "backend_config") => match value {
            Attribute::Dictionary(settings) => settings.is_empty(),
            Attribute::String(text) => {
                let target = operation.attributes.get("call_target_name");
                text.is_empty() || matches!(target, Ok("Sharding" | "SPMDFullToShardShape" | "SPMDShardToFullShape"))
            }
            _ => false,
        },
        // How work is shared among processes, of which there is one.
        ("reshard" | "sharding_constraint", "sharding") => true,
        (mnemonic, "channel_handle" | "channel_id" | "use_global_device_ids") => {
            mnemonic.starts_with("all_") || mnemonic.starts_with("collective_") || mnemonic == "reduce_scatter"
        }
        ("all_gather", "all_gather_dim")
        | ("all_to_all", "split_dimension" | "concat_dimension")
        | ("reduce_scatter", "scatter_dimension") => true,
        // Operands of one rank are aligned without it.
        (mnemonic, "broadcast_dimensions") => mnemonic.starts_with("broadcast_"),
        _ => false,
    }
}
