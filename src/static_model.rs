//! A compiled model in an object or an archive. It is run by linking it into a shared library first.

use std::fs::File;
use std::path::Path;

use bytes::Bytes;
use itertools::Itertools;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectKind};
use tosa_aot_link::LinkError;
use tosa_aot_machine::Platform;

use crate::report::Report;
use crate::{Error, Library, Output};

pub struct StaticModel {
    object: Bytes,
    pub report: Report,
}

impl StaticModel {
    /// `None` if the file is neither an object nor an archive. An archive may have other members, but one model alone.
    pub fn open(path: &Path) -> Result<Option<Self>, Error> {
        // SAFETY: the compiler and archivers replace a file and never rewrite one.
        let mapped = File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
        let file = Bytes::from_owner(mapped.map_err(|error| Error::io("read", path, error))?);
        let objects = if file.starts_with(&object::archive::MAGIC) {
            let members = |archive: ArchiveFile<'_>| -> object::Result<Vec<_>> {
                archive.members().map(|member| Ok(file.slice_ref(member?.data(&*file)?))).collect()
            };
            let members = ArchiveFile::parse(&*file).and_then(members);
            members.map_err(|error| Error::library(path, format!("it is damaged: {error}")))?
        } else if object::File::parse(&*file).is_ok_and(|file| file.kind() == ObjectKind::Relocatable) {
            vec![file]
        } else {
            return Ok(None);
        };
        let model = |object: Bytes| Some(Self { report: Report::find(&object::File::parse(&*object).ok()?)?, object });
        let models = objects.into_iter().filter_map(model).at_most_one().map_err(|models| {
            let names = models.map(|model| model.report.name.escape_debug().to_string()).join(", ");
            Error::library(path, format!("it holds several models ({names}): take one out with `ar x`"))
        })?;
        let missing = "it holds no model with a report that this version reads: compile the model again";
        models.map(Some).ok_or_else(|| Error::library(path, missing))
    }

    /// # Safety
    /// As for [`Library::open`].
    pub unsafe fn load(self, path: &Path) -> Result<Library, Error> {
        let Report { name, target, freestanding, .. } = &self.report;
        let platform = Platform::HOST.filter(|host| host.to_string() == *target && !freestanding);
        let elsewhere = || Error::library(path, "it is freestanding, or for another target, and cannot run here");
        let linked = tosa_aot_link::library_of_object(&self.object, name, platform.ok_or_else(elsewhere)?);
        let linked = linked.map_err(|error| match error {
            LinkError::Io(_) => error.into(),
            _ => Error::library(path, format!("it is damaged: {error}")),
        })?;
        // SAFETY: the caller's promise.
        unsafe { Library::open_temporary(name, |path| Output::prepare(path, |file| linked.write(file))?.commit()) }
    }
}
