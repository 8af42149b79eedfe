//! An operation's properties, which are stored in the order of their names, without the names.

use std::rc::Rc;

use super::AS_TEXT;
use super::entries::Entries;
use super::stream::Stream;
use crate::error::{Result, refusal};
use crate::tree::Attribute;
use crate::vhlo::{self, Versioned};

/// The properties that an operation has had from MLIR 17 on, newest first. Those marked `?` are optional,
/// and those marked `#` are sizes of segments, which the types of the operation tell too.
/// Some builds of MLIR 24 leave room for a visibility twice.
fn layouts(operation: &str) -> &'static [&'static str] {
    match operation.split_once('.') {
        Some(("tosa", mnemonic)) => tosa(mnemonic),
        Some(("stablehlo", mnemonic)) => stablehlo(mnemonic),
        _ => others(operation),
    }
}

fn others(operation: &str) -> &'static [&'static str] {
    match operation {
        "builtin.module" => &["?sym_name ?sym_visibility ?sym_visibility", "?sym_name ?sym_visibility"],
        "func.func" => &[
            "?arg_attrs function_type ?no_inline ?res_attrs sym_name ?sym_visibility ?sym_visibility",
            "?arg_attrs function_type ?no_inline ?res_attrs sym_name ?sym_visibility",
            "?arg_attrs function_type ?res_attrs sym_name ?sym_visibility",
        ],
        "func.call" => {
            &["?arg_attrs callee ?no_inline ?res_attrs", "?arg_attrs callee ?res_attrs", "callee ?no_inline", "callee"]
        }
        "arith.constant" | "chlo.constant" | "chlo.constant_like" | "sdy.constant" => &["value"],
        "chlo.broadcast_compare" => &["?broadcast_dimensions ?compare_type comparison_direction"],
        "chlo.ragged_dot" => &["?precision_config ragged_dot_dimension_numbers"],
        "chlo.scan" => {
            &["dimension ?is_associative ?is_reverse ?scan_dim_size #operandSegmentSizes #resultSegmentSizes"]
        }
        "chlo.top_k" => &["?is_stable k", "k"],
        _ if operation.starts_with("chlo.broadcast_") => &["?broadcast_dimensions"],
        "arith.addi" | "arith.muli" | "arith.subi" | "arith.trunci" => &["?overflowFlags"],
        "arith.addf" | "arith.divf" | "arith.extf" | "arith.mulf" | "arith.subf" | "arith.truncf" => {
            &["?fastmath ?roundingmode", "?fastmath"]
        }
        "arith.cmpi" => &["predicate"],
        "arith.divsi" | "arith.divui" => &["?isExact"],
        "arith.extui" | "arith.index_castui" | "arith.uitofp" => &["?nonNeg"],
        "shape.broadcast" => &["?error"],
        "shape.const_shape" => &["shape"],
        "shape.const_witness" => &["passing"],
        "shape.cstr_require" => &["msg"],
        "sdy.mesh" => &["mesh sym_name ?sym_visibility", "mesh sym_name"],
        "sdy.reshard" | "sdy.sharding_constraint" => &["sharding"],
        _ => &[],
    }
}

fn stablehlo(mnemonic: &str) -> &'static [&'static str] {
    const CONVOLUTION: &str = "batch_group_count dimension_numbers feature_group_count ?lhs_dilation ?padding \
                               ?precision_config ?rhs_dilation ?window_reversal ?window_strides";
    match mnemonic {
        "all_gather" => &["all_gather_dim ?channel_handle replica_groups ?use_global_device_ids"],
        "all_reduce" => &["?channel_handle replica_groups ?use_global_device_ids"],
        "all_to_all" => &["?channel_handle concat_dimension replica_groups split_count split_dimension"],
        "batch_norm_grad" | "batch_norm_inference" | "batch_norm_training" => &["epsilon feature_index"],
        "broadcast" => &["broadcast_sizes"],
        "broadcast_in_dim" => &["broadcast_dimensions"],
        "cholesky" => &["?lower"],
        "collective_broadcast" => {
            &["?channel_handle ?has_dynamic_root replica_groups", "?channel_handle replica_groups"]
        }
        "collective_permute" => &["?channel_handle source_target_pairs"],
        "collective_reduce" => &["?channel_handle ?has_dynamic_root replica_groups ?use_global_device_ids"],
        "compare" => &["?compare_type comparison_direction"],
        "composite" => &["?composite_attributes decomposition name ?version"],
        "concatenate" | "get_dimension_size" | "set_dimension_size" => &["dimension"],
        "constant" => &["value"],
        "convolution" => &[CONVOLUTION],
        "cross-replica-sum" => &["replica_groups"],
        "custom_call" => &[
            "?api_version ?backend_config call_target_name ?called_computations ?has_side_effect ?operand_layouts \
             ?output_operand_aliases ?result_layouts ?result_tilings",
            "?api_version ?backend_config call_target_name ?called_computations ?has_side_effect ?operand_layouts \
             ?output_operand_aliases ?result_layouts",
        ],
        "dot" => &["?precision_config"],
        "dot_general" => {
            &["?algorithm dot_dimension_numbers ?precision_config", "dot_dimension_numbers ?precision_config"]
        }
        "dynamic_broadcast_in_dim" => {
            &["broadcast_dimensions ?known_expanding_dimensions ?known_nonexpanding_dimensions"]
        }
        "dynamic_conv" => &[
            "batch_group_count dimension_numbers feature_group_count ?lhs_dilation ?precision_config ?rhs_dilation \
             ?window_reversal ?window_strides",
            CONVOLUTION,
        ],
        "dynamic_gather" => &["dimension_numbers ?indices_are_sorted"],
        "dynamic_iota" | "iota" => &["iota_dimension"],
        "dynamic_slice" => &["slice_sizes"],
        "einsum" | "unary_einsum" => &["einsum_config"],
        "fft" => &["fft_length fft_type"],
        "gather" => &["dimension_numbers ?indices_are_sorted slice_sizes"],
        "get_tuple_element" => &["index"],
        "map" | "reduce" | "reverse" => &["dimensions"],
        "pad" => &["edge_padding_high edge_padding_low interior_padding"],
        "reduce_precision" => &["exponent_bits mantissa_bits"],
        "reduce_scatter" => &["?channel_handle replica_groups scatter_dimension ?use_global_device_ids"],
        "reduce_window" => &["?base_dilations ?padding ?window_dilations window_dimensions ?window_strides"],
        "rng" => &["rng_distribution"],
        "rng_bit_generator" => &["rng_algorithm"],
        "scatter" => &["?indices_are_sorted scatter_dimension_numbers ?unique_indices"],
        "select_and_scatter" => &["?padding ?window_dimensions ?window_strides"],
        "slice" => &["limit_indices start_indices strides"],
        "sort" => &["?dimension ?is_stable"],
        "torch_index_select" => &["batch_dims dim"],
        "transpose" => &["permutation"],
        "triangular_solve" => &["left_side lower transpose_a unit_diagonal"],
        _ if vhlo::has_result_accuracy(mnemonic) => &["?result_accuracy"],
        _ => &[],
    }
}

fn tosa(mnemonic: &str) -> &'static [&'static str] {
    match mnemonic {
        "const" | "const_shape" => &["value"],
        "argmax" | "reduce_max" | "reduce_min" => &["axis ?nan_mode", "axis"],
        "concat" | "dim" | "reverse" | "reduce_all" | "reduce_any" | "reduce_prod" | "reduce_product"
        | "reduce_sum" => &["axis"],
        "arithmetic_right_shift" => &["round"],
        "assert_equal_shape" => &["allow_broadcast"],
        "avg_pool2d" => &["acc_type kernel pad stride", "acc_type kernel pad ?quantization_info stride"],
        "cast" => &["?input_unsigned"],
        "clamp" => {
            &["max_val min_val ?nan_mode", "max_fp max_int min_fp min_int ?nan_mode", "max_fp max_int min_fp min_int"]
        }
        "conv2d" | "conv3d" | "depthwise_conv2d" => &[
            "acc_type dilation ?local_bound pad stride",
            "acc_type dilation ?local_bound pad ?quantization_info stride",
            "dilation ?local_bound pad ?quantization_info stride",
            "dilation pad ?quantization_info stride",
        ],
        "custom" => &["domain_name implementation_attrs operator_name"],
        "fft2d" => &["inverse ?local_bound", "inverse"],
        "fully_connected" | "matmul" | "negate" | "pad" => &["?quantization_info"],
        "max_pool2d" => &["kernel ?nan_mode pad stride", "kernel pad stride"],
        "maximum" | "minimum" => &["?nan_mode"],
        "mul" => &["shift"],
        "rescale" => &[
            "input_unsigned output_unsigned per_channel rounding_mode scale32",
            "double_round ?input_unsigned input_zp multiplier ?output_unsigned output_zp per_channel scale32 shift",
            "double_round input_zp multiplier output_zp per_channel scale32 shift",
        ],
        "reshape" => &["new_shape"],
        "resize" => &["mode", "border mode offset scale"],
        "rfft2d" => &["?local_bound"],
        "slice" => &["size start"],
        "tile" => &["multiples"],
        "transpose" => &["perms"],
        "transpose_conv2d" => &[
            "acc_type ?local_bound out_pad stride",
            "acc_type ?local_bound out_pad out_shape ?quantization_info stride",
            "?local_bound out_pad out_shape ?quantization_info stride",
            "out_pad out_shape ?quantization_info stride",
        ],
        "variable" => &[
            "?initial_value sym_name ?sym_visibility type var_shape",
            "?initial_value sym_name type var_shape",
            "?initial_value name type",
        ],
        "variable_read" | "variable_write" | "variable.read" | "variable.write" => &["name"],
        _ => &[],
    }
}

pub type Properties = Vec<(Rc<str>, Attribute)>;

/// Reads properties by the newest layout that fits them.
pub fn read(operation: &str, versioned: Option<&Versioned>, stream: Stream, entries: &Entries) -> Result<Properties> {
    let unknown = || refusal(format!("the bytecode is damaged, or stores {operation} in a layout that is not known"));
    let properties = match versioned {
        Some(versioned) => fit(versioned.attributes(), stream, entries),
        None => layouts(operation).iter().find_map(|layout| fit(layout.split(' '), stream, entries)),
    };
    properties.ok_or_else(|| unknown().with_remedy(AS_TEXT))
}

fn fit(layout: impl Iterator<Item = &'static str>, mut stream: Stream, entries: &Entries) -> Option<Properties> {
    let mut properties = Vec::new();
    for field in layout {
        if field.starts_with('#') {
            // A count of numbers. If they are sparse, a width comes before them.
            let (count, is_sparse) = stream.flagged(true).ok()?;
            (0..count + usize::from(count > 0 && is_sparse == Some(true)))
                .try_for_each(|_| stream.unsigned().map(drop))
                .ok()?;
            continue;
        }
        let name = field.trim_start_matches('?');
        let attribute = match stream.flagged(name != field).ok()? {
            (0, Some(false)) => continue,
            (_, Some(false)) => return None,
            (index, _) => entries.attribute(index).ok()?,
        };
        // This tells apart the layouts of a convolution that have the same length.
        if name == "acc_type" && !matches!(attribute, Attribute::Type(_)) {
            return None;
        }
        properties.push((name.into(), attribute));
    }
    stream.is_empty().then_some(properties)
}
