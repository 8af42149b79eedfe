//! The part of a header that calls a function with its buffers by name: pointers in C, and spans in C++.

use std::collections::HashSet;
use std::fmt::{self, Write};

use itertools::Itertools;
use tosa_aot_ir::{Port, Signature};

use crate::name;

/// What C, C++ or their standard headers take for themselves, of the words that have a lower-case letter.
const RESERVED: &str = "\
    alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class co_await co_return co_yield \
    compl complex concept const const_cast consteval constexpr constinit continue contract_assert decltype default \
    delete do double dynamic_cast else enum errno explicit export extern false far float for friend goto i386 if \
    imaginary inline int interface linux long math_errhandling mutable namespace near new noexcept noreturn not not_eq \
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return short signed \
    sizeof small static static_assert static_cast stderr stdin stdout struct switch template this thread_local throw \
    true try typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile while xor \
    xor_eq";

/// One function's members, inputs first.
pub struct NamedCall<'a> {
    /// As `digits_main`.
    name: String,
    members: Vec<Member<'a>>,
}

struct Member<'a> {
    name: String,
    /// With `const` for an input.
    element: String,
    port: &'a Port,
    is_input: bool,
}

impl<'a> NamedCall<'a> {
    pub fn new(name: String, signature: &'a Signature) -> Self {
        let (mut members, mut taken) = (Vec::new(), HashSet::new());
        for (kind, ports) in [("input", &signature.inputs), ("output", &signature.outputs)] {
            for (index, port) in ports.iter().enumerate() {
                let mut own = identifier(&port.name, kind);
                while own == format!("{name}_buffers") || own == format!("{name}_spans") || !taken.insert(own.clone()) {
                    own = format!("{}_{kind}{index}", own.trim_end_matches('_'));
                }
                let is_input = kind == "input";
                let element = format!("{}{name}_{kind}{index}_t", if is_input { "const " } else { "" });
                members.push(Member { name: own, element, port, is_input });
            }
        }
        Self { name, members }
    }

    fn side(&self, is_input: bool) -> impl Iterator<Item = &Member<'a>> {
        self.members.iter().filter(move |member| member.is_input == is_input)
    }

    /// C has no empty struct, so a function with no ports gets nothing.
    pub fn write_c(&self, out: &mut String, entry_point: &str) -> fmt::Result {
        let (name, prefix) = (&self.name, self.name.to_ascii_uppercase());
        if self.members.is_empty() {
            return Ok(());
        }
        writeln!(out, "\ntypedef struct {{")?;
        for Member { name, element, port, .. } in &self.members {
            let range = |size: &tosa_aot_ir::Size| [size.least().max(0), size.most()].iter().dedup().join("..");
            writeln!(out, "  {element} *{name}; /* [{}] */", port.sizes.iter().map(range).format(", "))?;
        }
        let pointers = |is_input| self.side(is_input).map(|member| format!("buffers->{}, ", member.name)).join("");
        write!(
            out,
            r"}} {name}_buffers;

static inline tosa_aot_status {name}_invoke(tosa_aot_context *context, const {name}_buffers *buffers) {{
  const void *const inputs[] = {{{}NULL}};
  void *const outputs[] = {{{}NULL}};
  return {entry_point}()->invoke(context, {prefix}_INDEX, inputs, outputs);
}}
",
            pointers(true),
            pointers(false)
        )
    }

    /// The calls are templates, so that they compile beside the wrapper of an earlier release until they are used.
    pub fn write_cpp(&self, out: &mut String) -> fmt::Result {
        let (name, index) = (&self.name, format!("{}_INDEX", self.name.to_ascii_uppercase()));
        if self.members.is_empty() {
            return Ok(());
        }
        writeln!(out, "\nstruct {name}_spans {{")?;
        for Member { name, element, port, .. } in &self.members {
            let extents = port.sizes.iter().map(|size| match size.is_fixed() {
                true => format!(", {size}"),
                false => ", ::tosa_aot::varies".into(),
            });
            writeln!(out, "  ::tosa_aot::Span<{element}{}> {name};", extents.format(""))?;
        }
        let head = |reference| {
            format!(
                "template <typename Context>\n[[nodiscard]] tosa_aot_status {name}_invoke(Context &context, {name}_spans {reference}spans) noexcept"
            )
        };
        writeln!(out, "}};\n\n{} {{", head("&"))?;
        let shapes = self.side(true).map(|member| format!("::tosa_aot::shape_of<Shape>(spans.{})", member.name));
        if self.side(true).any(|member| member.port.varies()) {
            writeln!(out, "  using Shape = decltype(context.output_shape(0, 0));")?;
            writeln!(out, "  if (tosa_aot_status refused = context.set_shapes({index}, {{{}}}))", shapes.format(", "))?;
            writeln!(out, "    return refused;")?;
        }
        let spans = self.members.iter().map(|member| format!("spans.{}", member.name)).format(", ");
        writeln!(out, "  const tosa_aot_status status = context.invoke({index}, {spans});")?;
        for (output, member) in self.side(false).enumerate().filter(|(_, member)| member.port.varies()) {
            let shape = format!("context.output_shape({index}, {output})");
            writeln!(out, "  if (status == TOSA_AOT_OK) spans.{}.set_shape({shape});", member.name)?;
        }
        writeln!(out, "  return status;\n}}\n\n{} {{\n  return {name}_invoke(context, spans);\n}}", head("&&"))
    }
}

/// Each run of other characters than letters and digits becomes one `_`. A name of capitals might be a macro.
fn identifier(port: &str, kind: &str) -> String {
    let mut name = name::sanitize(port).split('_').filter(|word| !word.is_empty()).join("_");
    if !name.contains(|letter: char| letter.is_ascii_lowercase()) {
        name.make_ascii_lowercase();
    }
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        name = format!("{kind}_{name}").trim_end_matches('_').into();
    }
    if name.ends_with("_t") || RESERVED.split(' ').any(|word| word == name) { name + "_" } else { name }
}
