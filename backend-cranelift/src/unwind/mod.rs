//! The unwind tables of each format of object file.

pub mod compact;
pub mod dwarf;
pub mod windows;

use cranelift_codegen::ir::SourceLoc;
use object::write::{Object, Relocation, SectionId, SymbolId};
use object::{RelocationEncoding, RelocationFlags, RelocationKind};
use tosa_aot_backend_common::CodegenError;

use crate::failure;

/// Marks a return, so that its machine code can be found.
pub fn epilogue() -> SourceLoc {
    SourceLoc::new(1)
}

/// Appends to a section the address of `symbol + addend`, in `bytes` bytes.
fn append_address(
    object: &mut Object,
    section: SectionId,
    (symbol, addend): (SymbolId, u64),
    (kind, bytes): (RelocationKind, u8),
) -> Result<(), CodegenError> {
    let offset = object.append_section_data(section, &[0; 8][..bytes.into()], bytes.into());
    let flags = RelocationFlags::Generic { kind, encoding: RelocationEncoding::Generic, size: 8 * bytes };
    object.add_relocation(section, Relocation { offset, symbol, addend: addend as i64, flags }).map_err(failure)
}
