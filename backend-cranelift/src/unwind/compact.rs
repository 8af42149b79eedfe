//! Apple's `__compact_unwind`. Each entry says only that the function has a frame record. That is all that a backtrace
//! needs, and no exception passes through a kernel.

use object::write::{Object, SectionId, SymbolId};
use object::{RelocationKind, SectionKind};
use tosa_aot_backend_common::CodegenError;

use super::append_address;

const UNWIND_X86_64_MODE_RBP_FRAME: u32 = 0x0100_0000;
const UNWIND_ARM64_MODE_FRAME: u32 = 0x0400_0000;

pub struct Table(SectionId);

impl Table {
    pub fn new(object: &mut Object) -> Self {
        Self(object.add_section(b"__LD".into(), b"__compact_unwind".into(), SectionKind::Debug))
    }

    pub fn add(&self, object: &mut Object, function: SymbolId) -> Result<(), CodegenError> {
        let is_x86 = object.architecture() == object::Architecture::X86_64;
        let encoding = if is_x86 { UNWIND_X86_64_MODE_RBP_FRAME } else { UNWIND_ARM64_MODE_FRAME };
        append_address(object, self.0, (function, 0), (RelocationKind::Absolute, 8))?;
        // The zeros are the addresses of a personality routine and of its data.
        let rest = [object.symbol(function).size as u32, encoding, 0, 0, 0, 0].map(u32::to_le_bytes);
        object.append_section_data(self.0, rest.as_flattened(), 8);
        Ok(())
    }
}
