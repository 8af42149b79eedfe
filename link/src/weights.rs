//! In ELF, the weights never pass through the linker. It lays out an empty section of their size, and they are spliced
//! in as the result is written. So they are copied once, and may be of any size. In the other formats they are an
//! object, since a signature or a hash covers them.

use std::io::{self, Read, Write};

use bytes::Bytes;
use object::build::elf::{Builder, SectionData};
use object::elf::{self, FileHeader64, ProgramHeader64, SectionHeader64};
use object::read::elf::FileHeader;
use object::write::{Object, StandardSection, SymbolId, SymbolSection};
use object::{LittleEndian as LE, SectionFlags, SectionKind, SymbolKind, pod};
use tosa_aot_ir_cpu::program::{ALIGNMENT, Image};
use tosa_aot_machine::Platform;
use tosa_aot_runtime_cpu::context::HUGE_PAGE;
use xxhash_rust::xxh3::Xxh3;

use crate::{LinkError, data};

/// The x86-64 ABI's name for constants that may lie over 2 GB from the code.
const SECTION: &str = ".lrodata";
const SHF_X86_64_LARGE: u32 = 0x1000_0000;

/// Their start, where they are an object.
pub const SYMBOL: &str = "TOSA_AOT_WEIGHTS";
/// Code reaches its data by offsets of 32 bits, and Windows loads no image of 2 GB. The rest is left to the program.
const LARGEST_OBJECT_MB: u64 = 1900;
/// The most that a section of a DLL is aligned to.
const PAGE: u64 = 4096;

#[derive(Default)]
pub struct WeightSection {
    /// Each with its offset in the section.
    images: Vec<(u64, Image)>,
    bytes: u64,
    alignment: u64,
}

impl WeightSection {
    /// Returns the offset of the image.
    pub fn add(&mut self, image: &Image) -> u64 {
        // The kernel can map a file with huge pages only where the address and the offset are both aligned.
        let alignment = if image.bytes >= HUGE_PAGE as u64 { HUGE_PAGE as u64 } else { ALIGNMENT };
        let offset = self.bytes.next_multiple_of(alignment);
        self.images.push((offset, image.clone()));
        self.bytes = offset + image.bytes;
        self.alignment = self.alignment.max(alignment);
        offset
    }

    /// Takes the weights out of `object`, which was read from `file`, and leaves their section empty again.
    pub fn take(object: &mut Builder, file: &Bytes) -> Option<Self> {
        let section = object.sections.iter_mut().find(|section| section.name.as_slice() == SECTION.as_bytes())?;
        let (start, bytes) = (section.sh_offset as usize, section.sh_size);
        let piece = file.slice_ref(file.get(start..)?.get(..bytes as usize)?);
        (section.sh_type, section.data) = (elf::SHT_NOBITS, SectionData::UninitializedData(bytes));
        let mut weights = Self::default();
        weights.add(&Image { pieces: vec![(0, piece)], bytes });
        (weights.section_bytes() == bytes).then_some(weights)
    }

    pub fn hash(&self, hash: &mut Xxh3) {
        for (start, image) in &self.images {
            for (offset, piece) in &image.pieces {
                hash.update(&(start + offset).to_le_bytes());
                hash.update(piece);
            }
        }
    }

    /// Never 0, which would let the linker drop the section.
    fn section_bytes(&self) -> u64 {
        self.bytes.max(1).next_multiple_of(ALIGNMENT)
    }

    /// Adds the empty section to an object, and returns the symbol of its start.
    pub fn reserve(&self, object: &mut Object) -> SymbolId {
        let section = object.add_section(Vec::new(), SECTION.into(), SectionKind::UninitializedData);
        let large = if object.architecture() == object::Architecture::X86_64 { SHF_X86_64_LARGE } else { 0 };
        object.section_mut(section).flags = SectionFlags::Elf { sh_flags: (elf::SHF_ALLOC | large).into() };
        object.append_section_bss(section, self.section_bytes(), self.alignment);
        object.section_symbol(section)
    }

    /// An object that holds the weights, from `symbol` on.
    pub fn object(&self, platform: Platform, symbol: &str) -> Result<Vec<u8>, LinkError> {
        let megabytes = self.bytes.div_ceil(1_000_000);
        if megabytes > LARGEST_OBJECT_MB {
            return Err(LinkError::Unsupported(format!(
                "its weights take {megabytes} MB, and a library for {platform} holds at most {LARGEST_OBJECT_MB} MB"
            )));
        }
        let (mut object, mut bytes) = (platform.new_object(), Vec::with_capacity(self.section_bytes() as usize));
        self.write(&mut bytes)?;
        let section = object.section_id(StandardSection::ReadOnlyData);
        object.set_section_data(section, bytes, self.alignment.min(PAGE));
        object.add_symbol(data::symbol(
            symbol,
            SymbolKind::Data,
            SymbolSection::Section(section),
            self.section_bytes(),
        ));
        Ok(object.write().expect("the object is well formed"))
    }

    /// Writes `linked`, an ELF file whose section headers come last, with the reserved section filled.
    pub fn splice(&self, mut linked: Vec<u8>, out: &mut dyn Write) -> io::Result<()> {
        let offset = make_room(&mut linked, self.section_bytes()).expect("the linker keeps the weights' section");
        let (head, tail) = linked.split_at(offset);
        let mut out = HugeWrites { out, chunk: Vec::new() };
        out.write_all(head)?;
        self.write(&mut out)?;
        out.write_all(tail)?;
        out.flush()
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut written = 0;
        for (start, image) in &self.images {
            for (offset, piece) in &image.pieces {
                io::copy(&mut io::repeat(0).take(start + offset - written), out)?;
                out.write_all(piece)?;
                written = start + offset + piece.len() as u64;
            }
        }
        io::copy(&mut io::repeat(0).take(self.section_bytes() - written), out).map(drop)
    }
}

/// Changes the headers to what they must be once `bytes` are inserted at the returned offset.
fn make_room(linked: &mut [u8], bytes: u64) -> Option<usize> {
    let header = *FileHeader64::<LE>::parse(&*linked).ok()?;
    let (index, section) = header.sections(LE, &*linked).ok()?.section_by_name(LE, SECTION.as_bytes())?;
    let (offset, address) = (section.sh_offset.get(LE), section.sh_addr.get(LE));

    let sections = table::<SectionHeader64<LE>>(linked, header.e_shoff(LE), header.e_shnum(LE))?;
    for (position, section) in sections.iter_mut().enumerate() {
        if position == index.0 {
            section.sh_type.set(LE, elf::SHT_PROGBITS);
        } else if section.sh_offset.get(LE) >= offset && section.sh_type.get(LE) != elf::SHT_NOBITS {
            section.sh_offset.set(LE, section.sh_offset.get(LE) + bytes);
        }
    }
    let segments = table::<ProgramHeader64<LE>>(linked, header.e_phoff(LE), header.e_phnum(LE))?;
    for segment in segments.iter_mut().filter(|segment| segment.p_vaddr.get(LE) == address) {
        segment.p_filesz.set(LE, bytes);
    }
    table::<FileHeader64<LE>>(linked, 0, 1)?[0].e_shoff.set(LE, header.e_shoff(LE) + bytes);
    Some(offset as usize)
}

fn table<T: pod::Pod>(file: &mut [u8], offset: u64, count: u16) -> Option<&mut [T]> {
    Some(pod::slice_from_bytes_mut(file.get_mut(offset as usize..)?, count.into()).ok()?.0)
}

/// Writes whole huge pages at aligned offsets, since that is how the kernel then caches the file.
struct HugeWrites<'a> {
    out: &'a mut dyn Write,
    chunk: Vec<u8>,
}

impl Write for HugeWrites<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.chunk.len() == HUGE_PAGE {
            self.flush()?;
        }
        if self.chunk.is_empty() && bytes.len() >= HUGE_PAGE {
            self.out.write_all(&bytes[..HUGE_PAGE])?;
            return Ok(HUGE_PAGE);
        }
        let taken = bytes.len().min(HUGE_PAGE - self.chunk.len());
        self.chunk.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.write_all(&self.chunk)?;
        self.chunk.clear();
        Ok(())
    }
}
