//! Static libraries.

use std::io::{self, Cursor, Seek, Write};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use object::{Object, ObjectSymbol};
use tosa_aot_machine::ObjectFormat;
use tosa_aot_runtime_cpu::entry::TABLES_SYMBOL;

use crate::weights::{self, WeightSection};
use crate::{CompiledModel, ENTRY_POINT, LinkError, objcopy};

/// The members are named after `name`.
pub fn write(
    format: ObjectFormat,
    name: &str,
    objects: &[impl AsRef<[u8]>],
    out: &mut (impl Write + Seek),
) -> io::Result<()> {
    let member = |(index, object)| {
        let name = if objects.len() == 1 { format!("{name}.o") } else { format!("{name}-{index}.o") };
        NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, name)
    };
    let kind = match format {
        ObjectFormat::Elf => ArchiveKind::Gnu,
        ObjectFormat::MachO => ArchiveKind::Darwin,
        ObjectFormat::Coff => ArchiveKind::Coff,
    };
    write_archive_to_stream(out, &Vec::from_iter(objects.iter().enumerate().map(member)), kind, false, None)
}

/// An archive of the objects as they are, for a format in which lld cannot join them into one. The symbols between them
/// stay global, so each gets the model's hash, and any number of models link into a program.
pub fn of_several(model: &CompiledModel, objects: &[&[u8]], weights: &WeightSection) -> Result<Vec<u8>, LinkError> {
    let platform = model.platform();
    let prefix = if platform.format() == ObjectFormat::MachO { "_" } else { "" };
    let new_name = |name: &str| match name {
        ENTRY_POINT => model.entry_point(),
        // The header asks for this one. It brings in the runtime, which clashes with that of a model of the same name.
        TABLES_SYMBOL => model.own_symbol(),
        _ => format!("{name}.{:016x}", model.short_digest()),
    };
    let mut names = vec![weights::SYMBOL];
    for object in objects {
        for symbol in
            object::File::parse(*object)?.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined())
        {
            names.extend(symbol.name()?.strip_prefix(prefix));
        }
    }
    let pairs = names.into_iter().map(|name| [name, &new_name(name)].map(|name| format!("{prefix}{name}")));
    let pairs = Vec::from_iter(pairs);
    let mut members: Vec<_> =
        objects.iter().map(|object| objcopy::rename_symbols(object, &pairs)).collect::<Result<_, _>>()?;
    members.push(weights.object(platform, &new_name(weights::SYMBOL))?);
    let mut archive = Cursor::new(Vec::new());
    write(platform.format(), &model.name, &members, &mut archive)?;
    Ok(archive.into_inner())
}
