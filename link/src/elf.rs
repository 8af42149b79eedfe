//! The shared libraries and objects of Linux and Android.

use std::ffi::{OsStr, OsString};

use bytes::Bytes;
use object::build::elf::Builder;
use object::elf;
use tosa_aot_machine::{Architecture, Platform, System};
use xxhash_rust::xxh3::Xxh3;

use crate::lld::{self, Flavor};
use crate::weights::WeightSection;
use crate::{CompiledModel, Contents, ENTRY_POINT, LinkError, Linked, runtime};

/// A library that needs only libc. It lacks its weights.
pub fn library(model: &CompiledModel, objects: &[&[u8]], soname: &OsStr) -> Result<Vec<u8>, LinkError> {
    let mut identity = Xxh3::new();
    identity.update(&model.digest().to_le_bytes());
    link_shared(objects, [ENTRY_POINT, &model.entry_point()], model.platform(), soname, identity)
}

/// A library of the model in `file`, which [`crate::object`] made. `name` is the model's.
pub fn library_of_object(file: &Bytes, name: &str, platform: Platform) -> Result<Linked, LinkError> {
    // The name goes into a linker script.
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(LinkError::ForeignObject);
    }
    let mut builder = Builder::read(&file[..])?;
    let weights = WeightSection::take(&mut builder, file).ok_or(LinkError::ForeignObject)?;
    builder.sections.iter_mut().for_each(|section| section.sh_flags &= !u64::from(elf::SHF_EXCLUDE));
    let mut object = Vec::new();
    builder.write(&mut object)?;
    let symbols = [&format!("{name}_model"), ENTRY_POINT];
    let elf = link_shared(&[&object], symbols, platform, name.as_ref(), Xxh3::new())?;
    Ok(Linked(Contents::Elf(elf, weights)))
}

/// The objects define the first of the two symbols, and the second becomes another name for it.
fn link_shared(
    objects: &[&[u8]],
    [defined, alias]: [&str; 2],
    platform: Platform,
    soname: &OsStr,
    mut identity: Xxh3,
) -> Result<Vec<u8>, LinkError> {
    let exports = format!("{alias} = {defined}; VERSION {{ {{ global: {alias}; {defined}; local: *; }}; }}");
    let has_properties = platform.control_flow_property().is_some();
    let layout: String = include_str!("shared.ld")
        .split_inclusive('\n')
        .filter(|line| has_properties || !line.contains("propert"))
        .collect();
    let others = [layout.as_bytes(), exports.as_bytes(), runtime::system_library(platform)];

    // lld's own hash would miss the weights, which it never sees.
    objects.iter().copied().chain([soname.as_encoded_bytes()]).chain(others).for_each(|input| identity.update(input));
    let build_id = format!("--build-id=0x{:032x}", identity.digest128());

    // In one word, since lld takes a word that starts with `@` for a file of arguments.
    let soname = OsString::from_iter(["--soname=".as_ref(), soname]);
    let flags = ["-shared", "-zdefs", "-znow", "--hash-style=gnu", "--eh-frame-hdr", &build_id];
    let erratum = (platform.architecture == Architecture::AArch64).then_some("--fix-cortex-a53-843419");
    // Android may have pages of 16 KB on x86-64 too. For AArch64, lld allows for 64 KB.
    let is_android_x86 = platform == Platform { architecture: Architecture::X86_64, system: System::Android };
    let pages = is_android_x86.then_some("-zmax-page-size=16384");
    let flags = flags.into_iter().chain(erratum).chain(pages).map(OsStr::new).chain([&*soname]);
    lld::link(Flavor::Elf, &Vec::from_iter(flags), objects, &others)
}

/// The objects as one, which lacks its weights. A linker leaves the section `metadata` out of a program.
pub fn object(model: &CompiledModel, objects: &[&[u8]], metadata: &str) -> Result<Vec<u8>, LinkError> {
    let joined = lld::link(Flavor::Elf, &["-r".as_ref()], objects, &[])?;
    let mut builder = Builder::read(&*joined)?;
    export_only(&mut builder, model)?;
    for section in builder.sections.iter_mut().filter(|section| section.name.as_slice() == metadata.as_bytes()) {
        section.sh_flags |= u64::from(elf::SHF_EXCLUDE);
    }
    let mut elf = Vec::new();
    builder.write(&mut elf)?;
    Ok(elf)
}

/// Renames the runtime's entry point, adds the model's own symbol, and makes every other definition local.
fn export_only(builder: &mut Builder, model: &CompiledModel) -> Result<(), LinkError> {
    let mut entry = (None, 0, 0);
    for symbol in builder.symbols.iter_mut().filter(|symbol| symbol.st_bind() != elf::STB_LOCAL) {
        if symbol.section.is_none() {
            if model.freestanding {
                return Err(LinkError::UndefinedSymbol(symbol.name.to_string()));
            }
        } else if symbol.name.as_slice() == ENTRY_POINT.as_bytes() {
            symbol.name = model.entry_point().into_bytes().into();
            // A shared library that holds the model then calls its own, even if another has one of that name.
            symbol.st_other = elf::STV_PROTECTED;
            entry = (symbol.section, symbol.st_value, symbol.st_size);
        } else {
            symbol.set_st_info(elf::STB_LOCAL, symbol.st_type());
        }
    }
    let own = builder.symbols.add();
    own.name = model.own_symbol().into_bytes().into();
    (own.section, own.st_value, own.st_size) = entry;
    own.st_other = elf::STV_PROTECTED;
    own.set_st_info(elf::STB_GLOBAL, elf::STT_FUNC);
    Ok(())
}
