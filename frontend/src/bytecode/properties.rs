//! An operation's properties, which are stored in the order of their names, without the names.

use std::rc::Rc;

use super::AS_TEXT;
use super::entries::Entries;
use super::stream::Stream;
use crate::error::{Result, refusal};
use crate::tree::Attribute;

/// The properties that an operation has had from MLIR 17 on, newest first. Those marked `?` are optional.
/// Some builds of MLIR 24 leave room for a visibility twice.
fn layouts(operation: &str) -> &'static [&'static str] {
    match operation.strip_prefix("tosa.").unwrap_or(operation) {
        "builtin.module" => &["?sym_name ?sym_visibility ?sym_visibility", "?sym_name ?sym_visibility"],
        "func.func" => &[
            "?arg_attrs function_type ?no_inline ?res_attrs sym_name ?sym_visibility ?sym_visibility",
            "?arg_attrs function_type ?no_inline ?res_attrs sym_name ?sym_visibility",
            "?arg_attrs function_type ?res_attrs sym_name ?sym_visibility",
        ],
        "func.call" => {
            &["?arg_attrs callee ?no_inline ?res_attrs", "?arg_attrs callee ?res_attrs", "callee ?no_inline", "callee"]
        }
        "arith.constant" | "const" | "const_shape" => &["value"],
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

type Properties = Vec<(Rc<str>, Attribute)>;

/// Reads properties by the newest layout that fits them.
pub fn read(operation: &str, stream: Stream, entries: &mut Entries) -> Result<Properties> {
    let unknown = || refusal(format!("the bytecode is damaged, or stores {operation} in a layout that is not known"));
    layouts(operation)
        .iter()
        .find_map(|layout| fit(layout, stream, entries))
        .ok_or_else(|| unknown().with_remedy(AS_TEXT))
}

fn fit(layout: &str, mut stream: Stream, entries: &mut Entries) -> Option<Properties> {
    let mut properties = Vec::new();
    for field in layout.split(' ') {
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
