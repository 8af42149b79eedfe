//! Collects compiled kernels into an object file.

use std::path::Path;

use cranelift_codegen::CompiledCode;
use cranelift_codegen::isa::TargetIsa;
use object::write::{Object, SectionId, StandardSection, Symbol, SymbolSection};
use object::{SymbolFlags, SymbolKind, SymbolScope};
use tosa_aot_backend_common::{CodegenError, KernelObject, PreparedKernel};
use tosa_aot_machine::{Architecture, ObjectFormat, Platform};

use crate::debug::{self, Subprogram};
use crate::failure;
use crate::unwind::{compact, dwarf, windows};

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

enum UnwindTable<'a> {
    Dwarf(dwarf::Table<'a>),
    Compact(compact::Table),
    Windows(windows::Table<'a>),
}

impl<'a> Writer<'a> {
    pub fn new(platform: Platform, isa: &'a dyn TargetIsa) -> Self {
        let (mut object, is_elf) = (platform.new_object(), platform.format() == ObjectFormat::Elf);
        Self {
            text: object.section_id(StandardSection::Text),
            unwind: match platform.format() {
                ObjectFormat::Elf => UnwindTable::Dwarf(dwarf::Table::new(platform.architecture, isa)),
                ObjectFormat::MachO => UnwindTable::Compact(compact::Table::new(&mut object)),
                ObjectFormat::Coff => UnwindTable::Windows(windows::Table::new(&mut object, isa)),
            },
            object,
            landing_pad: if is_elf && platform.architecture == Architecture::X86_64 { &ENDBR64 } else { &[] },
            subprograms: Vec::new(),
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
        self.object.append_section_data(self.text, self.landing_pad, 1);
        let start = self.object.append_section_data(self.text, bytes, alignment);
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
        match &mut self.unwind {
            UnwindTable::Dwarf(table) => table.add(value, start, code)?,
            UnwindTable::Compact(table) => table.add(&mut self.object, symbol)?,
            UnwindTable::Windows(table) => table.add(&mut self.object, symbol, code)?,
        }
        self.subprograms.push(Subprogram {
            name: kernel.symbol.clone(),
            location: kernel.location,
            offset: value,
            size,
        });
        Ok(())
    }

    pub fn finish(mut self, debug_source: Option<&Path>) -> Result<KernelObject, CodegenError> {
        if let UnwindTable::Dwarf(table) = &self.unwind {
            table.write(&mut self.object, self.text)?;
        }
        if let Some(source) = debug_source {
            debug::write(&mut self.object, self.text, &self.subprograms, source)?;
        }
        Ok(KernelObject { bytes: self.object.write().map_err(failure)?, frame_bytes: self.frame_bytes })
    }
}
