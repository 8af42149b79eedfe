//! ELF's `.eh_frame`, which holds at every instruction. Cranelift describes a prologue, and the rest is added here.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::gimli::write::{
    Address, CallFrameInstruction, CieId, EhFrame, FrameDescriptionEntry, FrameTable, RelocationTarget,
};
use cranelift_codegen::gimli::{self, AArch64, DwEhPe, RiscV, X86_64};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::{UnwindInfo, UnwindInst};
use object::write::{Object, SectionId};
use object::{SectionFlags, SectionKind, elf};
use tosa_aot_backend_common::CodegenError;
use tosa_aot_machine::Architecture;

use super::epilogue;
use crate::failure;
use crate::section::Section;

pub struct Table<'a> {
    table: FrameTable,
    common: CieId,
    architecture: Architecture,
    isa: &'a dyn TargetIsa,
}

impl<'a> Table<'a> {
    pub fn new(architecture: Architecture, isa: &'a dyn TargetIsa) -> Self {
        let mut common = isa.create_systemv_cie().expect("every ELF target follows System V");
        common.fde_address_encoding = DwEhPe(gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0);
        let mut table = FrameTable::default();
        Self { common: table.add_cie(common), table, architecture, isa }
    }

    /// Its landing pad, if any, lies from `pad` up to its code at `offset`, and leaves the frame as the call made it.
    pub fn add(&mut self, pad: u64, offset: u64, code: &CompiledCode) -> Result<(), CodegenError> {
        if pad < offset {
            self.table.add_fde(self.common, FrameDescriptionEntry::new(in_text(pad), (offset - pad) as u32));
        }
        let Some(UnwindInfo::SystemV(prologue)) = code.create_unwind_info(self.isa).map_err(failure)? else {
            return Err(failure("a kernel has no unwind information"));
        };
        let mut entry = prologue.to_fde(in_text(offset));
        if code.buffer.unwind_info.iter().any(|(_, what)| matches!(what, UnwindInst::PushFrameRegs { .. })) {
            let steps = leaving(self.architecture);
            for range in code.buffer.get_srclocs_sorted().iter().filter(|range| range.loc == epilogue()) {
                entry.add_instruction(range.end - steps[0].0, CallFrameInstruction::RememberState);
                steps.iter().for_each(|(before_end, step)| entry.add_instruction(range.end - before_end, step.clone()));
                entry.add_instruction(range.end, CallFrameInstruction::RestoreState);
            }
        }
        self.table.add_fde(self.common, entry);
        Ok(())
    }

    pub fn write(&self, object: &mut Object, text: SectionId) -> Result<(), CodegenError> {
        let mut frames = EhFrame(Section::new());
        self.table.write_eh_frame(&mut frames).map_err(failure)?;
        let is_x86 = self.architecture == Architecture::X86_64;
        let kind = if is_x86 { SectionKind::Elf(elf::SHT_X86_64_UNWIND) } else { SectionKind::ReadOnlyData };
        let own = object.add_section(Vec::new(), b".eh_frame".into(), kind);
        object.section_mut(own).flags = SectionFlags::Elf { sh_flags: elf::SHF_ALLOC.into() };
        object.append_section_data(own, frames.0.bytes(), 8);
        frames.0.add_relocations(object, own, |object, _: RelocationTarget| object.section_symbol(text))
    }
}

fn in_text(offset: u64) -> Address {
    Address::Symbol { symbol: 0, addend: offset as i64 }
}

/// What changes once an epilogue has restored the frame pointer, each so many bytes before its end.
fn leaving(architecture: Architecture) -> Vec<(u32, CallFrameInstruction)> {
    use CallFrameInstruction::{Cfa, CfaOffset, Restore};
    match architecture {
        Architecture::X86_64 => vec![(1, Cfa(X86_64::RSP, 8)), (1, Restore(X86_64::RBP))],
        Architecture::AArch64 => vec![(4, Cfa(AArch64::SP, 0)), (4, Restore(AArch64::X29)), (4, Restore(AArch64::X30))],
        Architecture::RiscV64 => {
            vec![(8, Cfa(RiscV::SP, 16)), (8, Restore(RiscV::S0)), (8, Restore(RiscV::RA)), (4, CfaOffset(0))]
        }
    }
}
