//! Collects compiled kernels into an object file.

use std::path::Path;

use cranelift_codegen::CompiledCode;
use object::write::{Object, SectionId, StandardSection, Symbol, SymbolSection};
use object::{BinaryFormat, Endianness, FileFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf};
use tosa_aot_backend_common::CodegenError;
use tosa_aot_backend_common::PreparedKernel;
use tosa_aot_machine::Architecture;

use crate::debug::{self, Subprogram};
use crate::failure;

pub struct Writer {
    object: Object<'static>,
    text: SectionId,
    subprograms: Vec<Subprogram>,
}

impl Writer {
    pub fn new(architecture: Architecture) -> Self {
        let e_flags = if architecture == Architecture::RiscV64 { elf::EF_RISCV_FLOAT_ABI_DOUBLE } else { 0 };
        let mut object = Object::new(BinaryFormat::Elf, architecture.in_object_files(), Endianness::Little);
        object.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_flags };
        // Without this section, linkers make the stack executable.
        object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
        let text = object.section_id(StandardSection::Text);
        Self { object, text, subprograms: Vec::new() }
    }

    pub fn add(&mut self, kernel: &PreparedKernel, code: &CompiledCode) {
        let bytes = code.code_buffer();
        let value = self.object.append_section_data(self.text, bytes, code.buffer.alignment.max(16).into());
        let size = bytes.len() as u64;
        let symbol = self.object.add_symbol(Symbol {
            name: kernel.symbol.clone().into(),
            value,
            size,
            kind: SymbolKind::Text,
            scope: SymbolScope::Linkage,
            weak: false,
            section: SymbolSection::Section(self.text),
            flags: SymbolFlags::None,
        });
        self.subprograms.push(Subprogram { name: kernel.symbol.clone(), location: kernel.location, symbol, size });
    }

    pub fn finish(mut self, debug_source: Option<&Path>) -> Result<Vec<u8>, CodegenError> {
        if let Some(source) = debug_source {
            debug::write(&mut self.object, &self.subprograms, source)?;
        }
        self.object.write().map_err(failure)
    }
}
