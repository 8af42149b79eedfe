//! VHLO, the versioned copy of StableHLO that portable artifacts hold. Each operation becomes the StableHLO of today.
//!
//! ```text
//! vhlo.gather_v1 {offset_dims = dense<1>, ...}    becomes    stablehlo.gather {dimension_numbers = {offset_dims = [1], ...}}
//! ```

use itertools::Itertools;

use crate::error::{Result, blame, refuse};
use crate::tree::{Attribute, Attributes, Operation, Type};

/// The newest release of StableHLO whose operations are all listed here.
pub const NEWEST: &str = "1.20";

// The fields of StableHLO's structures, in the order of its bytecode. VHLO has an attribute for each.
pub const CONVOLUTION: &str = "\
    input_batch_dimension input_feature_dimension input_spatial_dimensions \
    kernel_input_feature_dimension kernel_output_feature_dimension kernel_spatial_dimensions \
    output_batch_dimension output_feature_dimension output_spatial_dimensions";
pub const DOT: &str =
    "lhs_batching_dimensions rhs_batching_dimensions lhs_contracting_dimensions rhs_contracting_dimensions";
pub const ALGORITHM: &str = "\
    lhs_precision_type rhs_precision_type accumulation_type \
    lhs_component_count rhs_component_count num_primitive_operations allow_imprecise_accumulation";
pub const GATHER_V1: &str = "offset_dims collapsed_slice_dims start_index_map index_vector_dim";
pub const GATHER: &str = "\
    offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims start_index_map index_vector_dim";
pub const SCATTER_V1: &str = "update_window_dims inserted_window_dims scatter_dims_to_operand_dims index_vector_dim";
pub const SCATTER: &str = "\
    update_window_dims inserted_window_dims input_batching_dims scatter_indices_batching_dims \
    scatter_dims_to_operand_dims index_vector_dim";

/// The attributes that a version of an operation has. `None` for a version that is not known.
fn attributes(mnemonic: &str, version: u32) -> Option<&'static [&'static str]> {
    const WINDOW: &str = "\
        window_strides lhs_dilation rhs_dilation window_reversal feature_group_count batch_group_count precision_config";
    const CUSTOM_CALL: &str = "\
        call_target_name has_side_effect backend_config api_version called_computations operand_layouts result_layouts \
        output_operand_aliases";
    const GROUPS: &str = "replica_groups channel_id";
    const TRANSFER: &str = "channel_id channel_type is_host_transfer";
    Some(match (mnemonic, version) {
        ("all_gather", 1 | 2) => &[GROUPS, "all_gather_dim use_global_device_ids"],
        ("all_reduce", 1 | 2) => &[GROUPS, "use_global_device_ids"],
        ("all_to_all", 1 | 2) => &[GROUPS, "split_dimension concat_dimension split_count"],
        ("batch_norm_grad" | "batch_norm_inference" | "batch_norm_training", 1) => &["epsilon feature_index"],
        ("broadcast", 1) => &["broadcast_sizes"],
        ("broadcast_in_dim", 1) => &["broadcast_dimensions"],
        ("call", 1) => &["callee"],
        ("cholesky", 1) => &["lower"],
        ("collective_broadcast", 1) => &[GROUPS],
        ("collective_broadcast", 2) => &[GROUPS, "has_dynamic_root"],
        ("collective_permute", 1) => &["source_target_pairs channel_id"],
        ("collective_reduce", 1) => &[GROUPS, "use_global_device_ids has_dynamic_root"],
        ("compare", 1) => &["comparison_direction compare_type"],
        ("composite", 1 | 2) => &["name composite_attributes decomposition version"],
        ("concatenate" | "get_dimension_size" | "set_dimension_size", 1) => &["dimension"],
        ("constant", 1) => &["value"],
        ("convolution" | "dynamic_conv", 1) => &[CONVOLUTION, WINDOW, "padding"],
        ("cross-replica-sum", 1) => &["replica_groups"],
        ("custom_call", 1) => &[CUSTOM_CALL],
        ("custom_call", 2) => &[CUSTOM_CALL, "result_tilings"],
        ("dot", 1) => &["precision_config"],
        ("dot_general", 1) => &[DOT, "precision_config"],
        ("dot_general", 2) => &[DOT, ALGORITHM, "precision_config"],
        ("dynamic_broadcast_in_dim", 1) => {
            &["broadcast_dimensions known_expanding_dimensions known_nonexpanding_dimensions"]
        }
        ("dynamic_conv", 2) => &[CONVOLUTION, WINDOW],
        ("dynamic_gather", 1) => &[GATHER_V1, "indices_are_sorted"],
        ("dynamic_gather", 2) => &[GATHER, "indices_are_sorted"],
        ("dynamic_iota" | "iota", 1) => &["iota_dimension"],
        ("dynamic_slice", 1) => &["slice_sizes"],
        ("einsum" | "unary_einsum", 1) => &["einsum_config"],
        ("fft", 1) => &["fft_type fft_length"],
        ("func", 1) => &["sym_name function_type sym_visibility arg_attrs res_attrs"],
        ("gather", 1) => &[GATHER_V1, "slice_sizes indices_are_sorted"],
        ("gather", 2) => &[GATHER, "slice_sizes indices_are_sorted"],
        ("get_tuple_element", 1) => &["index"],
        ("infeed", 1) => &["infeed_config layout"],
        ("map" | "reduce" | "reverse", 1) => &["dimensions"],
        ("outfeed", 1) => &["outfeed_config"],
        ("pad", 1) => &["edge_padding_low edge_padding_high interior_padding"],
        ("recv" | "send", 1) => &[TRANSFER],
        ("recv" | "send", 2) => &[TRANSFER, "source_target_pairs"],
        ("reduce_precision", 1) => &["exponent_bits mantissa_bits"],
        ("reduce_scatter", 1) => &[GROUPS, "scatter_dimension use_global_device_ids"],
        ("reduce_window", 1) => &["window_dimensions window_strides base_dilations window_dilations padding"],
        ("rng", 1) => &["rng_distribution"],
        ("rng_bit_generator", 1) => &["rng_algorithm"],
        ("scatter", 1) => &[SCATTER_V1, "indices_are_sorted unique_indices"],
        ("scatter", 2) => &[SCATTER, "indices_are_sorted unique_indices"],
        ("select_and_scatter", 1) => &["window_dimensions window_strides padding"],
        ("slice", 1) => &["start_indices limit_indices strides"],
        ("sort", 1) => &["dimension is_stable"],
        ("torch_index_select", 1) => &["dim batch_dims"],
        ("transpose", 1) => &["permutation"],
        ("triangular_solve", 1) => &["left_side lower unit_diagonal transpose_a"],
        (_, 1) => &[],
        (_, 2) if has_result_accuracy(mnemonic) => &["result_accuracy"],
        _ => return None,
    })
}

pub fn has_result_accuracy(mnemonic: &str) -> bool {
    "cbrt cosine exponential exponential_minus_one log log_plus_one logistic rsqrt sine sqrt tan tanh"
        .split(' ')
        .any(|function| function == mnemonic)
}

/// An operation of VHLO, in a version that is known.
pub struct Versioned {
    /// What it is called outside VHLO.
    pub name: String,
    attributes: &'static [&'static str],
}

impl Versioned {
    pub fn find(name: &str) -> Option<Self> {
        let (mnemonic, version) = name.strip_prefix("vhlo.")?.rsplit_once("_v")?;
        let dialect = if matches!(mnemonic, "func" | "call") { "func" } else { "stablehlo" };
        Some(Self { name: format!("{dialect}.{mnemonic}"), attributes: attributes(mnemonic, version.parse().ok()?)? })
    }

    /// The names of its attributes, in order. None is optional.
    pub fn attributes(&self) -> impl Iterator<Item = &'static str> {
        self.attributes.iter().flat_map(|names| names.split(' ')).sorted()
    }
}

/// Upgrades each operation of VHLO among these and inside them. Those of an unknown version stay, to be refused.
pub fn upgrade(operations: &mut [Operation], supports: &dyn Fn(&str) -> bool) -> Result<()> {
    for operation in operations {
        for block in &mut operation.regions {
            upgrade(&mut block.operations, supports)?;
        }
        let Some(versioned) = Versioned::find(&operation.name) else { continue };
        operation.attributes = upgraded_attributes(&versioned, &operation.attributes)
            .map_err(|error| blame(error, &operation.name, operation.location))?;
        operation.name = versioned.name;
        if let Some((name, attributes)) = wrapped_chlo(operation).filter(|(name, _)| supports(name)) {
            (operation.name, operation.attributes) = (name, attributes);
        }
    }
    Ok(())
}

fn upgraded_attributes(versioned: &Versioned, attributes: &Attributes) -> Result<Attributes> {
    let own = versioned.attributes().collect_vec();
    let is_absent = |name, attribute: &Attribute| match attribute {
        _ if !own.contains(&name) => false,
        // The padding is an operand too, and StableHLO's own upgrade keeps only that.
        _ if name == "padding" => versioned.name == "stablehlo.dynamic_conv",
        Attribute::String(text) => text.is_empty(),
        Attribute::List(items) => items.is_empty(),
        Attribute::Type(Type::Other(name)) => &**name == "none",
        _ => false,
    };
    let present = attributes.iter().filter(|&(name, attribute)| !is_absent(name, attribute));
    let mut entries = present.map(|(name, attribute)| (name, attribute.clone())).collect_vec();
    let structures: &[(&str, &str)] = match versioned.name.trim_start_matches("stablehlo.") {
        "convolution" | "dynamic_conv" => &[("dimension_numbers", CONVOLUTION)],
        "dot_general" => &[("dot_dimension_numbers", DOT), ("algorithm", ALGORITHM)],
        "gather" | "dynamic_gather" => &[("dimension_numbers", GATHER)],
        "scatter" => &[("scatter_dimension_numbers", SCATTER)],
        _ => &[],
    };
    for &(name, fields) in structures {
        let structure: Attributes = entries.extract_if(.., |(name, _)| fields.split(' ').contains(name)).collect();
        if fields == CONVOLUTION {
            entries.push((name, convolution_dimensions(&structure)?));
        } else if !structure.is_empty() {
            entries.push((name, Attribute::Dictionary(structure)));
        }
    }
    Ok(entries.into_iter().collect())
}

/// The fields of [`CONVOLUTION`] as text has them: `#stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>`.
pub fn convolution_dimensions(fields: &Attributes) -> Result<Attribute> {
    let mut lists = Vec::new();
    for ((first, second, spatial), letters) in CONVOLUTION.split(' ').tuples().zip(["bf", "io", "bf"]) {
        let axes: Vec<usize> = [vec![fields.get(first)?, fields.get(second)?], fields.get(spatial)?].concat();
        if !axes.iter().copied().sorted().eq(0..axes.len()) {
            refuse!("the dimension numbers do not name each dimension once");
        }
        let labels = letters.chars().map(String::from).chain((0..).map(|number: usize| number.to_string()));
        lists.push(axes.iter().zip(labels).sorted().map(|(_, label)| label).join(", "));
    }
    Ok(Attribute::Opaque(format!("#stablehlo.conv<[{}]x[{}]->[{}]>", lists[0], lists[1], lists[2]).into()))
}

/// CHLO has no versions, so XLA stores such an operation as a composite of its name. The operation itself is faster or
/// more accurate than the decomposition. Only attributes that are numbers are stored as they were.
fn wrapped_chlo(operation: &Operation) -> Option<(String, Attributes)> {
    let attributes = &operation.attributes;
    let name = attributes.get::<&str>("name").ok().filter(|name| name.starts_with("chlo."))?;
    let own = attributes.optional::<&Attributes>("composite_attributes").ok()?.cloned().unwrap_or_default();
    let is_plain = operation.regions.is_empty() && own.iter().all(|(_, value)| matches!(value, Attribute::Int(_)));
    let is_wrapper = operation.name == "stablehlo.composite" && attributes.get("version") == Ok(1i64);
    (is_wrapper && is_plain).then(|| (name.to_owned(), own.fresh()))
}
