//! A section of DWARF that gimli writes, on its way into an object.

use cranelift_codegen::gimli::LittleEndian;
use cranelift_codegen::gimli::write::{EndianVec, RelocateWriter, Relocation, RelocationTarget};
use object::write::{Object, SectionId, SymbolId};
use object::{BinaryFormat, RelocationEncoding, RelocationFlags, RelocationKind};
use tosa_aot_backend_common::CodegenError;

use crate::failure;

#[derive(Clone)]
pub struct Section {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl Section {
    pub fn new() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.slice()
    }

    /// `own` is the object's section that holds these bytes.
    pub fn add_relocations(
        &self,
        object: &mut Object,
        own: SectionId,
        symbol_of: impl Fn(&mut Object, RelocationTarget) -> SymbolId,
    ) -> Result<(), CodegenError> {
        self.relocations.iter().try_for_each(|&Relocation { offset, size, target, addend, eh_pe }| {
            let kind = match (target, object.format()) {
                // Only unwind tables name an encoding, and theirs is relative.
                _ if eh_pe.is_some() => RelocationKind::Relative,
                (RelocationTarget::Section(_), BinaryFormat::Coff) => RelocationKind::SectionOffset,
                // Apple's linkers leave DWARF in the objects, so offsets within it are final.
                (RelocationTarget::Section(_), BinaryFormat::MachO) => {
                    let place = &mut object.section_mut(own).data_mut()[offset..][..size.into()];
                    place.copy_from_slice(&addend.to_le_bytes()[..size.into()]);
                    return Ok(());
                }
                _ => RelocationKind::Absolute,
            };
            let flags = RelocationFlags::Generic { kind, encoding: RelocationEncoding::Generic, size: 8 * size };
            let symbol = symbol_of(object, target);
            let relocation = object::write::Relocation { offset: offset as u64, symbol, addend, flags };
            object.add_relocation(own, relocation).map_err(failure)
        })
    }
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}
