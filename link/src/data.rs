//! Builds an object file of constant C structures that point at each other, at kernels and at weights.

use std::cmp::Reverse;

use object::write::{Object, Relocation, StandardSection, Symbol, SymbolSection};
use object::{
    RelocationEncoding, RelocationFlags, RelocationKind, SectionFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, macho, pe,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tosa_aot_machine::{Architecture, ObjectFormat, Platform};
use tosa_aot_runtime_cpu::entry::TABLES_SYMBOL;

use crate::MetadataSection;
use crate::weights::{self, WeightSection};

/// What a pointer leads to: an offset in one of the two sections, or a symbol.
#[derive(Clone)]
pub enum Pointee {
    Data(u64),
    Weights(u64),
    Function(String),
    /// A function that is found by its distance, in 32 bits. The linker settles that, and leaves the loader no work.
    NearFunction(String),
}

/// Most values are single fields, or the small records of a call, and a model has hundreds of thousands.
type ValueBytes = SmallVec<[u8; 32]>;

/// The bytes of a C value, and the pointers among them.
#[derive(Default)]
pub struct CValue {
    bytes: ValueBytes,
    pointers: Vec<(usize, Pointee)>,
    /// Where each list is. Until the section is complete, it holds its items' offset in place of their distance.
    lists: Vec<usize>,
}

impl CValue {
    pub fn zeroed<T>() -> Self {
        Self { bytes: ValueBytes::from_elem(0, size_of::<T>()), ..Self::default() }
    }

    /// A [`tosa_aot_runtime_cpu::tables::List`] of the items at `start` in the data.
    pub fn list(start: u64, length: usize) -> Self {
        Self { lists: vec![0], ..Self::from_iter([(start as u32).into(), (length as u32).into()]) }
    }

    /// A [`tosa_aot_runtime_cpu::tables::Span`].
    pub fn span(start: Pointee, length: usize) -> Self {
        Self::from_iter([start.into(), length.into()])
    }

    pub fn distance_to(function: String) -> Self {
        Self { pointers: vec![(0, Pointee::NearFunction(function))], ..Self::zeroed::<i32>() }
    }

    /// Sets the field at `offset`, which `_field` selects.
    pub fn set<T, F>(&mut self, offset: usize, _field: fn(&T) -> &F, value: CValue) {
        self.bytes[offset..][..size_of::<F>()].copy_from_slice(&value.bytes);
        self.pointers.extend(value.pointers.into_iter().map(|(at, pointee)| (offset + at, pointee)));
        self.lists.extend(value.lists.into_iter().map(|at| offset + at));
    }

    fn append(&mut self, value: CValue) {
        self.pointers.extend(value.pointers.into_iter().map(|(at, pointee)| (self.bytes.len() + at, pointee)));
        self.lists.extend(value.lists.into_iter().map(|at| self.bytes.len() + at));
        self.bytes.extend_from_slice(&value.bytes);
    }
}

impl FromIterator<CValue> for CValue {
    fn from_iter<I: IntoIterator<Item = CValue>>(values: I) -> Self {
        let mut array = Self::default();
        values.into_iter().for_each(|value| array.append(value));
        array
    }
}

impl From<Pointee> for CValue {
    fn from(pointee: Pointee) -> Self {
        Self { pointers: vec![(0, pointee)], ..Self::zeroed::<u64>() }
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for CValue {
            fn from(number: $number) -> Self {
                Self { bytes: ValueBytes::from_slice(&number.to_le_bytes()), ..Self::default() }
            }
        }
    )*};
}
numbers!(u8, u16, u32, i64, u64, usize, f64);

/// A `repr(C)` struct as a [`CValue`]. Every field must be given, as something of its size.
macro_rules! record {
    ($record:path { $($field:ident: $value:expr),* $(,)? }) => {{
        type Record = $record;
        let _names_every_field = |Record { $($field: _),* }: Record| ();
        let mut record = CValue::zeroed::<Record>();
        $(record.set(std::mem::offset_of!(Record, $field), |record: &Record| &record.$field, $value.into());)*
        record
    }};
}
pub(crate) use record;

/// The constants that have been written so far.
#[derive(Default)]
pub struct DataSection {
    contents: CValue,
    /// Where each value that holds no pointer and no list is. Equal ones are stored once.
    plain: FxHashMap<(ValueBytes, usize), u64>,
}

impl DataSection {
    const ALIGNMENT: usize = 8;

    pub fn add(&mut self, value: CValue) -> Pointee {
        Pointee::Data(self.push(value))
    }

    fn push(&mut self, value: CValue) -> u64 {
        self.push_aligned(value, Self::ALIGNMENT)
    }

    fn push_aligned(&mut self, value: CValue, alignment: usize) -> u64 {
        let start = self.contents.bytes.len().next_multiple_of(alignment);
        if value.pointers.is_empty() && value.lists.is_empty() {
            let first = *self.plain.entry((value.bytes.clone(), alignment)).or_insert(start as u64);
            if first != start as u64 {
                return first;
            }
        }
        self.contents.bytes.resize(start, 0);
        self.contents.append(value);
        start as u64
    }

    pub fn string(&mut self, text: &str) -> Pointee {
        Pointee::Data(
            self.push_aligned(CValue { bytes: [text.as_bytes(), b"\0"].concat().into(), ..CValue::default() }, 1),
        )
    }

    /// A [`tosa_aot_runtime_cpu::tables::Texts`]. None of them holds a NUL.
    pub fn texts(&mut self, texts: impl IntoIterator<Item = String>) -> CValue {
        self.list(texts.into_iter().flat_map(|text| text.into_bytes().into_iter().chain([0])), |_, byte| byte.into())
    }

    /// Adds an array, whose elements may add what they point to, and returns it as a list.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut encode: impl FnMut(&mut Self, T) -> CValue,
    ) -> CValue {
        let values: Vec<CValue> = items.into_iter().map(|item| encode(self, item)).collect();
        let length = values.len();
        CValue::list(self.push(values.into_iter().collect()), length)
    }

    /// Adds a value, and returns it as a list of bytes.
    pub fn bytes(&mut self, value: CValue) -> CValue {
        let length = value.bytes.len();
        CValue::list(self.push(value), length)
    }

    /// Adds records, and an array of pointers to them.
    pub fn pointers<T>(&mut self, items: &[T], mut encode: impl FnMut(&mut Self, &T) -> CValue) -> Pointee {
        let pointers = items.iter().map(|item| {
            let record = encode(self, item);
            CValue::from(self.add(record))
        });
        let pointers = pointers.collect();
        self.add(pointers)
    }

    /// The object that defines the runtime's `tables`. In ELF, it also reserves a section for the weights.
    pub fn into_object(
        self,
        mut tables: CValue,
        weights: &WeightSection,
        metadata: Option<(MetadataSection, Kept)>,
        platform: Platform,
    ) -> Vec<u8> {
        // The symbol comes first, since Apple's linker may cut a section wherever it has one.
        let start = tables.bytes.len().next_multiple_of(Self::ALIGNMENT);
        tables.bytes.resize(start, 0);
        tables.append(self.contents);
        let CValue { mut bytes, mut pointers, lists } = tables;
        assert!(i32::try_from(bytes.len()).is_ok(), "the tables are too large for a list's distance");
        for at in lists {
            let field = bytes[at..].first_chunk_mut().expect("a list has a distance");
            *field = (start as i32 + i32::from_le_bytes(*field) - at as i32).to_le_bytes();
        }
        let (mut object, size) = (platform.new_object(), bytes.len() as u64);
        let data = object.section_id(StandardSection::ReadOnlyDataWithRel);
        object.set_section_data(data, bytes.into_vec(), Self::ALIGNMENT as u64);
        let data_symbol =
            object.add_symbol(symbol(TABLES_SYMBOL, SymbolKind::Data, SymbolSection::Section(data), size));
        let weights_symbol = match platform.format() {
            ObjectFormat::Elf => weights.reserve(&mut object),
            _ => object.add_symbol(symbol(weights::SYMBOL, SymbolKind::Data, SymbolSection::Undefined, 0)),
        };
        // Apple's linker wants them from the last to the first.
        pointers.sort_by_key(|&(offset, _)| Reverse(offset));
        for (offset, pointee) in pointers {
            let (target, addend) = match &pointee {
                Pointee::Data(offset) => (data_symbol, start as i64 + *offset as i64),
                Pointee::Weights(offset) => (weights_symbol, *offset as i64),
                Pointee::Function(name) | Pointee::NearFunction(name) => {
                    let known = object.symbol_id(name.as_bytes());
                    let undefined = || symbol(name, SymbolKind::Text, SymbolSection::Undefined, 0);
                    (known.unwrap_or_else(|| object.add_symbol(undefined())), 0)
                }
            };
            let mut relocate = |symbol, addend, flags| {
                let relocation = Relocation { offset: offset as u64, symbol, addend, flags };
                object.add_relocation(data, relocation).expect("every target has such a relocation");
            };
            let generic = |kind, size| RelocationFlags::Generic { kind, encoding: RelocationEncoding::Generic, size };
            match (pointee, platform.format()) {
                // In data, Mach-O has only the difference of two symbols.
                (Pointee::NearFunction(_), ObjectFormat::MachO) => {
                    let is_x86 = platform.architecture == Architecture::X86_64;
                    let r_type = if is_x86 { macho::X86_64_RELOC_SUBTRACTOR } else { macho::ARM64_RELOC_SUBTRACTOR };
                    relocate(data_symbol, 0, RelocationFlags::MachO { r_type, r_pcrel: false, r_length: 2 });
                    relocate(target, -(offset as i64), generic(RelocationKind::Absolute, 32));
                }
                (Pointee::NearFunction(_), _) => relocate(target, 0, generic(RelocationKind::Relative, 32)),
                _ => relocate(target, addend, generic(RelocationKind::Absolute, 64)),
            }
        }
        if let Some((metadata, kept)) = metadata {
            add_metadata(&mut object, platform.format(), metadata, kept);
        }
        object.write().expect("the object is well formed")
    }
}

/// Whether the metadata stays in what its object is linked into.
#[derive(Clone, Copy, PartialEq)]
pub enum Kept {
    Yes,
    No,
}

fn add_metadata<'a>(object: &mut Object<'a>, format: ObjectFormat, metadata: MetadataSection<'a>, kept: Kept) {
    let (segment, kind) = match (format, kept) {
        (ObjectFormat::MachO, Kept::Yes) => ("__TEXT", SectionKind::ReadOnlyData),
        (ObjectFormat::MachO, Kept::No) => ("__DWARF", SectionKind::Debug),
        // In ELF it is marked only after lld has joined the objects, which would drop it otherwise.
        _ => ("", SectionKind::Other),
    };
    let section = object.add_section(segment.into(), metadata.name.into(), kind);
    object.set_section_data(section, metadata.contents, 1);
    if format == ObjectFormat::Coff {
        let fate = if kept == Kept::Yes { pe::IMAGE_SCN_MEM_DISCARDABLE } else { pe::IMAGE_SCN_LNK_REMOVE };
        let characteristics = pe::IMAGE_SCN_CNT_INITIALIZED_DATA | pe::IMAGE_SCN_MEM_READ | fate;
        object.section_mut(section).flags = SectionFlags::Coff { characteristics };
    }
}

/// A symbol at the start of its section, which a shared library does not export.
pub fn symbol(name: &str, kind: SymbolKind, section: SymbolSection, size: u64) -> Symbol {
    let scope = if section == SymbolSection::Undefined { SymbolScope::Dynamic } else { SymbolScope::Linkage };
    Symbol { name: name.into(), value: 0, size, kind, scope, weak: false, section, flags: SymbolFlags::None }
}
