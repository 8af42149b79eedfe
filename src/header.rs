//! The C header of one model: the ABI, the model's own constants, and the C++ wrapper.

use std::collections::HashSet;
use std::fmt::{self, Write};

use tosa_aot_ir::{DType, Port, Signature};
use tosa_aot_ir_cpu::program::ALIGNMENT;
use tosa_aot_link::CompiledModel;
use tosa_aot_machine::ObjectFormat;
use tosa_aot_runtime_cpu::{CPP_WRAPPER, HEADER};

use crate::name;
use crate::named_calls::NamedCall;
use crate::report::Provenance;

/// `is_static` if it comes with an object or an archive.
pub fn generate(model: &CompiledModel, provenance: &Provenance, is_static: bool) -> String {
    let mut text = format!("/* Written by tosa-aot for the model `{}`. */\n\n{HEADER}\n", model.name);
    write_model(&mut text, model, provenance, is_static).expect("a string takes any text");
    text = text + "\n" + CPP_WRAPPER;
    write_spans(&mut text, model).expect("a string takes any text");
    text
}

/// Each with the start of its names, as `digits_main`.
fn functions(model: &CompiledModel) -> impl Iterator<Item = (String, &Signature)> {
    let mut taken = HashSet::new();
    model.signatures().enumerate().map(move |(index, signature)| {
        let mut function = name::sanitize(&signature.name);
        while !taken.insert(function.to_ascii_uppercase()) {
            function += &format!("_{index}");
        }
        (format!("{}_{function}", model.name), signature)
    })
}

fn write_spans(out: &mut String, model: &CompiledModel) -> fmt::Result {
    let guard = format!("TOSA_AOT_SPANS_{}", model.name);
    writeln!(out, "\n#if defined(TOSA_AOT_SPAN_HPP) && !defined({guard})\n#define {guard}\nextern \"C++\" {{")?;
    functions(model).try_for_each(|(name, signature)| NamedCall::new(name, signature).write_cpp(out))?;
    writeln!(out, "}}\n#endif")
}

fn write_model(out: &mut String, model: &CompiledModel, provenance: &Provenance, is_static: bool) -> fmt::Result {
    let (name, entry_point, sizes) = (&model.name, model.entry_point(), model.sizes());
    let (prefix, max_threads) = (name.to_ascii_uppercase(), sizes.max_threads);
    // The macros size arrays, and C has no empty ones.
    let shared_bytes = match sizes.shared_bytes.map(|bytes| bytes.max(ALIGNMENT)) {
        [few, many] if few == many => format!("{many}u"),
        [few, many] => format!("({prefix}_THREADS(n) < {}u ? {few}u : {many}u)", sizes.many_threads),
    };
    let (scratch_bytes, context_bytes) = (sizes.scratch_bytes, sizes.context_bytes);
    let (digest, thread_bytes) = (model.short_digest(), sizes.context_bytes_per_thread);
    write!(
        out,
        r#"#if defined(TOSA_AOT_MODEL_{name}) && TOSA_AOT_MODEL_{name} + 0 != 0x{digest:016x}u
#error "two different models are named `{name}`: compile one of them with another --name"
#endif
#ifndef TOSA_AOT_MODEL_{name}
#define TOSA_AOT_MODEL_{name} 0x{digest:016x}u

#ifdef __cplusplus
extern "C"
#endif
const tosa_aot_model *{entry_point}(void);
"#
    )?;
    write_name_guard(out, model, is_static)?;
    write_provenance(out, &prefix, provenance)?;
    write!(
        out,
        r#"
/* The most threads that a context uses when it is asked for n, from 1 up, and
 * the bytes that it then needs on any CPU that the model was compiled for. */
#define {prefix}_THREADS(n) ((size_t)(n) < {max_threads}u ? (size_t)(n) : {max_threads}u)
#define {prefix}_WORKSPACE_BYTES(n) ({shared_bytes} + {scratch_bytes}u * {prefix}_THREADS(n))
#define {prefix}_CONTEXT_BYTES(n) ({context_bytes}u + {thread_bytes}u * {prefix}_THREADS(n))
"#
    )?;
    for (index, (name, signature)) in functions(model).enumerate() {
        write_function(out, &name, index, signature)?;
        NamedCall::new(name, signature).write_c(out, &entry_point)?;
    }
    writeln!(out, "\n#endif")
}

fn write_provenance(out: &mut String, prefix: &str, provenance: &Provenance) -> fmt::Result {
    let Provenance { options, sha256, weight_files } = provenance;
    let files = weight_files.iter().map(|file| format!("{}  {}\n", file.sha256, file.name)).collect::<String>();
    writeln!(out, "\n/* What the model was made from. Its files of weights are listed as sha256sum does. */")?;
    writeln!(out, "#define {prefix}_COMPILER_VERSION \"{}\"", env!("CARGO_PKG_VERSION"))?;
    writeln!(out, "#define {prefix}_COMPILER_OPTIONS {}", string_literal(&options.join(" ")))?;
    writeln!(out, "#define {prefix}_SOURCE_SHA256 \"{sha256}\"")?;
    writeln!(out, "#define {prefix}_WEIGHTS_SHA256 {}", string_literal(&files))
}

/// Makes the link of two models with one name fail, where the linker would take the first and never open the second.
///
/// With GCC, the headers of two such models clash: each defines one symbol, in a section group of its own. Clang's
/// ThinLTO would keep even equal groups, so that is not for Clang.
///
/// An archive is also opened for a symbol that it alone has. No code refers to that, so a program links without it. A
/// shared library would pass the need on to its users, so code for one asks only where it has no other guard.
/// Outside ELF, that is the one guard.
fn write_name_guard(out: &mut String, model: &CompiledModel, is_static: bool) -> fmt::Result {
    let (name, entry_point, own) = (&model.name, model.entry_point(), model.own_symbol());
    let format = model.platform().format();
    if format != ObjectFormat::Elf && !is_static {
        return Ok(());
    }
    writeln!(out, "\n/* Keeps another model of this name out of the program. */")?;
    match format {
        ObjectFormat::Elf => {}
        ObjectFormat::MachO => return writeln!(out, "__asm__(\".reference _{own}\");"),
        ObjectFormat::Coff => {
            writeln!(out, "#ifdef _MSC_VER\n#pragma comment(linker, \"/include:{own}\")")?;
            return writeln!(out, "#else\n__asm__(\".globl {own}\");\n#endif");
        }
    }
    if is_static {
        writeln!(out, "#if defined(__clang__) || (defined(__GNUC__) && (defined(__PIE__) || !defined(__PIC__)))")?;
        writeln!(out, "__asm__(\".globl {own}\");\n#endif")?;
    }
    let clash = format!("two_different_models_are_named_{name}");
    write!(
        out,
        r#"#if defined(__GNUC__) && !defined(__clang__)
const tosa_aot_model *{own}(void) __asm__("{entry_point}");
extern __inline__ __attribute__((__gnu_inline__, __always_inline__)) const tosa_aot_model *{entry_point}(void) {{
  __asm__(".ifndef .L{own}\n"
          ".pushsection .rodata.{own}, \"aG\", %progbits, .{own}, comdat\n"
          ".globl {clash}\n"
          ".hidden {clash}\n"
          ".L{own}: {clash}:\n"
          ".popsection\n"
          ".endif");
  return {own}();
}}
#endif
"#
    )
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
    let (dtype, element) = c_names(ty.dtype);
    writeln!(out, "\ntypedef {element} {name}_t;")?;
    writeln!(out, "#define {prefix}_NAME {}", string_literal(&port.name))?;
    writeln!(out, "#define {prefix}_DTYPE {dtype}")?;
    writeln!(out, "#define {prefix}_RANK {}", ty.rank())?;
    for (axis, extent) in ty.shape.iter().enumerate() {
        writeln!(out, "#define {prefix}_DIM{axis} {extent}")?;
    }
    for (axis, extent) in port.smallest_shape().iter().enumerate().filter(|_| port.varies()) {
        writeln!(out, "#define {prefix}_MIN_DIM{axis} {extent}")?;
    }
    writeln!(out, "#define {prefix}_ELEMENTS {}", ty.elements())?;
    writeln!(out, "#define {prefix}_BYTES {}", ty.bytes())?;
    if let Some(quantization) = port.quantization {
        writeln!(out, "#define {prefix}_SCALE ({:e})", quantization.scale)?;
        writeln!(out, "#define {prefix}_ZERO_POINT ({})", quantization.zero_point)?;
    }
    Ok(())
}

/// A type's constant in `tosa_aot.h`, and the C type of its elements. Floats that C lacks are given as their bits.
fn c_names(dtype: DType) -> (&'static str, &'static str) {
    match dtype {
        DType::Bool => ("TOSA_AOT_BOOL", "uint8_t"),
        DType::I4 => ("TOSA_AOT_I4", "int8_t"),
        DType::I2 | DType::I8 => ("TOSA_AOT_I8", "int8_t"),
        DType::I16 => ("TOSA_AOT_I16", "int16_t"),
        DType::I32 => ("TOSA_AOT_I32", "int32_t"),
        DType::I48 => ("TOSA_AOT_I48", "int64_t"),
        DType::I64 => ("TOSA_AOT_I64", "int64_t"),
        DType::U2 | DType::U4 | DType::U8 => ("TOSA_AOT_U8", "uint8_t"),
        DType::U16 => ("TOSA_AOT_U16", "uint16_t"),
        DType::U32 => ("TOSA_AOT_U32", "uint32_t"),
        DType::U64 => ("TOSA_AOT_U64", "uint64_t"),
        DType::F8E4M3 => ("TOSA_AOT_F8E4M3", "uint8_t"),
        DType::F8E5M2 => ("TOSA_AOT_F8E5M2", "uint8_t"),
        DType::F16 => ("TOSA_AOT_F16", "uint16_t"),
        DType::BF16 => ("TOSA_AOT_BF16", "uint16_t"),
        DType::F32 => ("TOSA_AOT_F32", "float"),
        DType::F64 => ("TOSA_AOT_F64", "double"),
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
