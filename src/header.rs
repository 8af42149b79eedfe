//! The C header of one model: the ABI, the model's own constants, and the C++ wrapper.

use std::collections::HashSet;
use std::fmt::{self, Write};

use tosa_aot_ir::{DType, Port, Signature};
use tosa_aot_ir_cpu::program::ALIGNMENT;
use tosa_aot_runtime_cpu::context::BYTES_PER_THREAD;
use tosa_aot_runtime_cpu::{CPP_WRAPPER, HEADER};

use crate::{Artifact, name};

pub fn generate(artifact: &Artifact) -> String {
    let mut text = format!("/* Written by tosa-aot for the model `{}`. */\n\n{HEADER}\n", artifact.name);
    write_model(&mut text, artifact).expect("a string takes any text");
    text + "\n" + CPP_WRAPPER
}

fn write_model(out: &mut String, artifact: &Artifact) -> fmt::Result {
    let (name, entry_point, sizes) = (&artifact.name, artifact.entry_point(), artifact.sizes());
    let (prefix, max_threads) = (name.to_ascii_uppercase(), sizes.max_threads);
    // The macros size arrays, and C has no empty ones.
    let shared_bytes = sizes.shared_bytes.max(ALIGNMENT);
    let (scratch_bytes, context_bytes) = (sizes.scratch_bytes, sizes.context_bytes());
    write!(
        out,
        r#"#ifndef TOSA_AOT_MODEL_{name}
#define TOSA_AOT_MODEL_{name}

#ifdef __cplusplus
extern "C"
#endif
const tosa_aot_model *{entry_point}(void);

/* The threads that a context uses when it is asked for n, from 1 up, and the
 * bytes that it then needs on any CPU that the model was compiled for. */
#define {prefix}_THREADS(n) ((size_t)(n) < {max_threads}u ? (size_t)(n) : {max_threads}u)
#define {prefix}_WORKSPACE_BYTES(n) ({shared_bytes}u + {scratch_bytes}u * {prefix}_THREADS(n))
#define {prefix}_CONTEXT_BYTES(n) ({context_bytes}u + {BYTES_PER_THREAD}u * {prefix}_THREADS(n))
"#
    )?;
    let mut taken = HashSet::new();
    for (index, signature) in artifact.signatures().enumerate() {
        let mut function = name::replace_others(&signature.name);
        while !taken.insert(function.to_ascii_uppercase()) {
            write!(function, "_{index}")?;
        }
        write_function(out, &format!("{name}_{function}"), index, signature)?;
    }
    writeln!(out, "\n#endif")
}

fn write_function(out: &mut String, name: &str, index: usize, signature: &Signature) -> fmt::Result {
    let prefix = name.to_ascii_uppercase();
    writeln!(out, "\n#define {prefix}_INDEX {index}")?;
    writeln!(out, "#define {prefix}_INPUT_COUNT {}", signature.inputs.len())?;
    writeln!(out, "#define {prefix}_OUTPUT_COUNT {}", signature.outputs.len())?;
    for (kind, ports) in [("input", &signature.inputs), ("output", &signature.outputs)] {
        for (index, port) in ports.iter().enumerate() {
            write_port(out, &format!("{name}_{kind}{index}"), port)?;
        }
    }
    Ok(())
}

fn write_port(out: &mut String, name: &str, port: &Port) -> fmt::Result {
    let (prefix, ty) = (name.to_ascii_uppercase(), &port.ty);
    writeln!(out, "\ntypedef {} {name}_t;", c_type(ty.dtype))?;
    writeln!(out, "#define {prefix}_NAME {}", string_literal(&port.name))?;
    writeln!(out, "#define {prefix}_DTYPE TOSA_AOT_{}", format!("{:?}", ty.dtype).to_ascii_uppercase())?;
    writeln!(out, "#define {prefix}_RANK {}", ty.rank())?;
    for (axis, extent) in ty.shape.iter().enumerate() {
        writeln!(out, "#define {prefix}_DIM{axis} {extent}")?;
    }
    writeln!(out, "#define {prefix}_ELEMENTS {}", ty.elements())?;
    writeln!(out, "#define {prefix}_BYTES {}", ty.bytes())?;
    if let Some(quantization) = port.quantization {
        writeln!(out, "#define {prefix}_SCALE ({:e})", quantization.scale)?;
        writeln!(out, "#define {prefix}_ZERO_POINT ({})", quantization.zero_point)?;
    }
    Ok(())
}

/// Floats that C lacks are given as their bits.
fn c_type(dtype: DType) -> String {
    match dtype {
        DType::F32 => "float".into(),
        DType::F64 => "double".into(),
        _ => format!("{}int{}_t", if dtype.is_signed() { "" } else { "u" }, dtype.bytes() * 8),
    }
}

/// `?` is escaped too, since it may start a trigraph.
fn string_literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
