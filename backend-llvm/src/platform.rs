//! What each system asks of machine code, beyond what LLVM does for its triple.

use inkwell::GlobalVisibility;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::{FlagBehavior, Module};
use inkwell::values::FunctionValue;
use tosa_aot_machine::{Architecture, ObjectFormat, Platform};

const STACK_PROBE: &str = "tosa_aot_probe_stack";

/// Windows grows a stack by one page at a time, so a large frame first touches each of its `%rax` bytes' pages. The
/// usual routine for that is in a C library, and LLVM will not write the loop in line for Windows.
const STACK_PROBE_BODY: &str = "
    lea 8(%rsp), %r10
    mov %r10, %r11
    sub %rax, %r11
1:  sub $4096, %r10
    cmp %r11, %r10
    cmovb %r11, %r10
    test %al, (%r10)
    cmp %r11, %r10
    ja 1b
    ret";

pub fn prepare_module(module: &Module, platform: Platform) {
    // These flags give an object its note, and on x86-64 its landing pads too.
    let guards: &[&str] = match (platform.format(), platform.architecture) {
        (ObjectFormat::Elf, Architecture::X86_64) => &["cf-protection-branch", "cf-protection-return"],
        (ObjectFormat::Elf, Architecture::AArch64) => &["branch-target-enforcement", "guarded-control-stack"],
        _ => &[],
    };
    let on = module.get_context().i32_type().const_int(1, false);
    guards.iter().for_each(|flag| module.add_basic_value_flag(flag, FlagBehavior::Override, on));
    if platform.format() == ObjectFormat::Coff {
        module.set_inline_assembly(&format!(".text\n{STACK_PROBE}:{STACK_PROBE_BODY}"));
    }
}

pub fn prepare_kernel(function: FunctionValue, platform: Platform) {
    /// The values of `uwtable`. Apple's compact tables hold only once the prologue has run.
    const IN_THE_BODY: u64 = 1;
    const AT_EVERY_INSTRUCTION: u64 = 2;
    let context = function.get_type().get_context();
    let add = |attribute| function.add_attribute(AttributeLoc::Function, attribute);
    let tables = if platform.format() == ObjectFormat::MachO { IN_THE_BODY } else { AT_EVERY_INSTRUCTION };
    add(context.create_enum_attribute(Attribute::get_named_enum_kind_id("uwtable"), tables));
    match (platform.format(), platform.architecture) {
        (ObjectFormat::Elf, Architecture::AArch64) => {
            add(context.create_string_attribute("branch-target-enforcement", ""));
        }
        (ObjectFormat::Elf, _) => {}
        // Apple's tools unwind through frame pointers.
        (ObjectFormat::MachO, _) => add(context.create_string_attribute("frame-pointer", "all")),
        (ObjectFormat::Coff, _) => add(context.create_string_attribute("probe-stack", STACK_PROBE)),
    }
    // COFF has no visibility, and LLVM's substitute is a directive that Microsoft's linker warns of.
    if platform.format() != ObjectFormat::Coff {
        function.as_global_value().set_visibility(GlobalVisibility::Hidden);
    }
}
