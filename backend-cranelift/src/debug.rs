//! Line tables that point into the model's source. Cranelift writes no DWARF of its own.

use std::collections::HashMap;
use std::path::Path;

use cranelift_codegen::gimli::write::{
    Address, AttributeValue, DwarfUnit, LineProgram, LineString, Range, RangeList, RelocationTarget, Sections,
};
use cranelift_codegen::gimli::{self, Encoding, Format, LineEncoding};
use object::write::{Object, SectionId, StandardSegment};
use object::{BinaryFormat, SectionKind};
use tosa_aot_backend_common::CodegenError;
use tosa_aot_ir::Location;

use crate::failure;
use crate::section::Section;

pub struct Subprogram {
    pub name: String,
    pub location: Location,
    /// In the section of code. Apple's tools expect a line table to hold it, and no symbol.
    pub offset: u64,
    pub size: u64,
}

/// Adds the sections that describe the functions of an object.
pub fn write(
    object: &mut Object,
    text: SectionId,
    subprograms: &[Subprogram],
    source: &Path,
) -> Result<(), CodegenError> {
    let mut sections = Sections::new(Section::new());
    describe(subprograms, source).write(&mut sections).map_err(failure)?;

    let mut added = HashMap::new();
    sections.for_each(|id, section| {
        if !section.bytes().is_empty() {
            let is_mach_o = object.format() == BinaryFormat::MachO;
            let name = if is_mach_o { id.name().replace('.', "__") } else { id.name().into() };
            let segment = object.segment_name(StandardSegment::Debug).into();
            let new = object.add_section(segment, name.into(), SectionKind::Debug);
            object.append_section_data(new, section.bytes(), 1);
            added.insert(id, new);
        }
        Ok::<_, CodegenError>(())
    })?;
    sections.for_each(|id, section| {
        let Some(&own) = added.get(&id) else { return Ok(()) };
        section.add_relocations(object, own, |object, target| match target {
            RelocationTarget::Symbol(_) => object.section_symbol(text),
            RelocationTarget::Section(target) => object.section_symbol(added[&target]),
        })
    })
}

fn describe(subprograms: &[Subprogram], source: &Path) -> DwarfUnit {
    let encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };
    let path = source.as_os_str().as_encoded_bytes();
    let text = |bytes: &[u8]| LineString::String(bytes.into());
    let mut lines = LineProgram::new(encoding, LineEncoding::default(), text(b"."), None, text(path), None);
    let file = lines.add_file(text(path), lines.default_directory(), None);
    let mut dwarf = DwarfUnit::new(encoding);
    let unit = &mut dwarf.unit;
    let mut ranges = Vec::new();
    for &Subprogram { ref name, location, offset, size } in subprograms {
        let begin = Address::Symbol { symbol: 0, addend: offset as i64 };
        ranges.push(Range::StartLength { begin, length: size });

        lines.begin_sequence(Some(begin));
        let row = lines.row();
        (row.file, row.line, row.column) = (file, location.line.into(), location.column.into());
        lines.generate_row();
        lines.end_sequence(size);

        let entry = unit.add(unit.root(), gimli::DW_TAG_subprogram);
        let entry = unit.get_mut(entry);
        entry.set(gimli::DW_AT_name, AttributeValue::String(name.clone().into()));
        entry.set(gimli::DW_AT_external, AttributeValue::Flag(true));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(begin));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(size));
    }
    unit.line_program = lines;
    let ranges = unit.ranges.add(RangeList(ranges));
    let root = unit.get_mut(unit.root());
    root.set(gimli::DW_AT_producer, AttributeValue::String(b"tosa-aot".into()));
    root.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C));
    root.set(gimli::DW_AT_name, AttributeValue::String(path.into()));
    root.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
    root.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    dwarf
}
