//! Collects compiled kernels into an object file.

use std::path::Path;

use cranelift_codegen::CompiledCode;
use cranelift_codegen::isa::TargetIsa;
use object::write::{Object, SectionId, StandardSection, Symbol, SymbolSection};
use object::{BinaryFormat, Endianness, FileFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf};
use tosa_aot_backend_common::{CodegenError, KernelObject, PreparedKernel};
use tosa_aot_machine::Architecture;

use crate::debug::{self, Subprogram};
use crate::failure;
use crate::unwind::UnwindTable;

/// The landing pad of x86-64, which Cranelift cannot write.
const ENDBR64: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];

pub struct Writer<'a> {
    object: Object<'static>,
    text: SectionId,
    landing_pad: &'static [u8],
    subprograms: Vec<Subprogram>,
    unwind: UnwindTable<'a>,
    frame_bytes: u64,
}

impl<'a> Writer<'a> {
    pub fn new(architecture: Architecture, isa: &'a dyn TargetIsa) -> Self {
        let e_flags = if architecture == Architecture::RiscV64 { elf::EF_RISCV_FLOAT_ABI_DOUBLE } else { 0 };
        let mut object = Object::new(BinaryFormat::Elf, architecture.in_object_files(), Endianness::Little);
        object.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_flags };
        // Without this section, linkers make the stack executable.
        object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
        if let Some((property, value)) = architecture.control_flow_property() {
            object.add_elf_gnu_property_u32(property, value);
        }
        Self {
            text: object.section_id(StandardSection::Text),
            object,
            landing_pad: if architecture == Architecture::X86_64 { &ENDBR64 } else { &[] },
            subprograms: Vec::new(),
            unwind: UnwindTable::new(architecture, isa),
            frame_bytes: 0,
        }
    }

    pub fn add(&mut self, kernel: &PreparedKernel, code: &CompiledCode) -> Result<(), CodegenError> {
        let (bytes, alignment) = (code.code_buffer(), u64::from(code.buffer.alignment.max(16)));
        // The pad ends where the code starts, since that must be aligned for its constants.
        let pad_bytes = self.landing_pad.len() as u64;
        let end = self.object.section(self.text).data().len() as u64;
        let value = (end + pad_bytes).next_multiple_of(alignment) - pad_bytes;
        self.object.append_section_data(self.text, &vec![0; (value - end) as usize], 1);
        if pad_bytes > 0 {
            self.object.append_section_data(self.text, self.landing_pad, 1);
            self.unwind.add_pad(value, pad_bytes as u32);
        }
        self.unwind.add_function(self.object.append_section_data(self.text, bytes, alignment), code)?;
        let frame = code.buffer.frame_layout().ok_or_else(|| failure("a kernel's frame is unknown"))?;
        self.frame_bytes = self.frame_bytes.max(frame.frame_to_fp_offset.into());
        let size = pad_bytes + bytes.len() as u64;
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
        Ok(())
    }

    pub fn finish(mut self, debug_source: Option<&Path>) -> Result<KernelObject, CodegenError> {
        self.unwind.write(&mut self.object, self.text)?;
        if let Some(source) = debug_source {
            debug::write(&mut self.object, &self.subprograms, source)?;
        }
        Ok(KernelObject { elf: self.object.write().map_err(failure)?, frame_bytes: self.frame_bytes })
    }
}
