//! Windows' `.pdata` and `.xdata`. Only a prologue is described: the system knows an epilogue by its instructions.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::UnwindInfo;
use object::write::{Object, SectionId, SymbolId};
use object::{RelocationKind, SectionKind};
use tosa_aot_backend_common::CodegenError;

use super::append_address;
use crate::failure;

pub struct Table<'a> {
    functions: SectionId,
    prologues: SectionId,
    isa: &'a dyn TargetIsa,
}

impl<'a> Table<'a> {
    pub fn new(object: &mut Object, isa: &'a dyn TargetIsa) -> Self {
        let mut section = |name: &str| object.add_section(Vec::new(), name.into(), SectionKind::ReadOnlyData);
        Self { functions: section(".pdata"), prologues: section(".xdata"), isa }
    }

    pub fn add(&self, object: &mut Object, function: SymbolId, code: &CompiledCode) -> Result<(), CodegenError> {
        let Some(UnwindInfo::WindowsX64(prologue)) = code.create_unwind_info(self.isa).map_err(failure)? else {
            return Err(failure("a kernel has no unwind information"));
        };
        let mut bytes = vec![0; prologue.emit_size()];
        prologue.emit(&mut bytes);
        let description =
            (object.section_symbol(self.prologues), object.append_section_data(self.prologues, &bytes, 4));
        [(function, 0), (function, object.symbol(function).size), description]
            .into_iter()
            .try_for_each(|place| append_address(object, self.functions, place, (RelocationKind::ImageOffset, 4)))
    }
}
