//! A compiled model, before it is linked into a file.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use tosa_aot_ir::Signature;
use tosa_aot_link::{self as link, CompiledModel, MetadataSection};
use tosa_aot_loader::{REPORT_SECTION, SHORT_REPORT_SECTION};
use tosa_aot_machine::{Architecture, ObjectFormat, Platform, System};

use crate::output::Output;
use crate::report::{self, Report};
use crate::{Backend, Error, Library, Options, header, sizes};

/// A compiled model, ready to be saved or loaded.
pub struct Artifact {
    pub(crate) model: CompiledModel,
    pub(crate) provenance: report::Provenance,
    pub(crate) facts: Facts,
}

/// What an artifact says of its graph and its options. They are noted first, since compiling takes the graph apart.
pub(crate) struct Facts {
    pub backend: Backend,
    pub outline: u64,
    /// For each variant, the CPUs that were asked for and that it serves.
    pub served: Vec<Vec<String>>,
    pub operators: std::collections::BTreeMap<String, usize>,
    pub source_nodes: tosa_aot_ir::SourceNodes,
    /// For each function.
    pub types: Vec<crate::layers::OperatorTypes>,
    /// For each function, the classes of size that have a plan of their own.
    pub classes: Vec<Vec<sizes::Limits>>,
    pub state: Vec<report::Variable>,
    /// Weights may still be read from these.
    pub external_files: Vec<PathBuf>,
}

/// The kinds of file that an [`Artifact`] is saved as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `.so`, or the target's own `.dll` or `.dylib`
    SharedLibrary,
    /// `.a`, or for Windows `.lib`
    Archive,
    /// `.o`, for Linux and Android
    Object,
}

impl Format {
    /// The format that a path's extension asks for, if a model for Linux can take it.
    pub fn of(path: &Path, freestanding: bool) -> Result<Self, Error> {
        Self::on(Platform::linux(Architecture::X86_64), path, freestanding)
    }

    fn on(platform: Platform, path: &Path, freestanding: bool) -> Result<Self, Error> {
        let (shared, unshared) = match platform.format() {
            ObjectFormat::Elf => (".so,", ".a or .o"),
            ObjectFormat::MachO => (".dylib or", ".a"),
            ObjectFormat::Coff => (".dll,", ".lib or .a"),
        };
        let format = match (path.extension().and_then(|extension| extension.to_str()), platform.format()) {
            (Some("so"), _) | (Some("dylib"), ObjectFormat::MachO) | (Some("dll"), ObjectFormat::Coff) => {
                Self::SharedLibrary
            }
            (Some("a"), _) | (Some("lib"), ObjectFormat::Coff) => Self::Archive,
            (Some("o"), ObjectFormat::Elf) => Self::Object,
            _ => {
                return Err(Error::Usage(format!(
                    "`{}` must end in {shared} {unshared} for {platform}",
                    path.display()
                )));
            }
        };
        if freestanding && format == Self::SharedLibrary {
            return Err(Error::Usage(format!("a freestanding model must be a {unshared} file")));
        }
        Ok(format)
    }

    /// Where the import library of the file at `path` goes, if it has one. Each toolchain looks for its own name.
    fn import_library(self, platform: Platform, path: &Path) -> Option<PathBuf> {
        match (self, platform.system) {
            (Self::SharedLibrary, System::WindowsMsvc) => Some(path.with_extension("lib")),
            (Self::SharedLibrary, System::WindowsGnu) => Some(path.with_added_extension("a")),
            _ => None,
        }
    }
}

impl Options {
    /// The files that [`Artifact::save`] will write for `path`, besides a header. A wrong `path` is refused here,
    /// before any time is spent on the model.
    pub fn files_for(&self, path: &Path) -> Result<Vec<PathBuf>, Error> {
        let platform = self.machines(false)?[0].platform();
        let format = Format::on(platform, path, self.freestanding)?;
        if self.debug && format == Format::SharedLibrary && platform.system == System::MacOs {
            return Err(Error::Usage(
                "macOS keeps line tables in objects alone: compile to a .a, or leave out -g".into(),
            ));
        }
        Ok([path.to_owned()].into_iter().chain(format.import_library(platform, path)).collect())
    }
}

impl Artifact {
    /// Writes a file of one of the [`Format`]s, and if asked a C header for it. After a failure, earlier files are
    /// unchanged.
    ///
    /// A shared library is known by its file's name. A DLL gets its import library beside it: `NAME.lib` for MSVC, and
    /// `NAME.dll.a` for MinGW.
    pub fn save(&self, path: &Path, header: Option<&Path>) -> Result<(), Error> {
        let (platform, name) = (self.model.platform(), path.file_name().unwrap_or_default());
        let format = Format::on(platform, path, self.model.freestanding)?;
        let imports = format.import_library(platform, path);
        let outputs = [path].into_iter().chain(header).chain(imports.as_deref());
        Output::check_distinct(self.facts.external_files.iter().map(|file| &**file), outputs)?;
        let write_imports =
            |file: &mut File| file.write_all(&link::import_library(&self.model, &name.to_string_lossy())?);
        let imports = imports.map(|path| Output::prepare(&path, write_imports)).transpose()?;
        let text = || header::generate(&self.model, &self.provenance, format != Format::SharedLibrary);
        let header = header.map(|path| Output::prepare(path, |file| file.write_all(text().as_bytes()))).transpose()?;
        let report = serde_json::to_vec(&self.report()).expect("a report is plain data");
        let section = if platform.format() == ObjectFormat::Elf { REPORT_SECTION } else { SHORT_REPORT_SECTION };
        let metadata = MetadataSection { name: section, contents: &report };
        let linked = match format {
            Format::SharedLibrary => link::shared_library(&self.model, name, metadata)?,
            Format::Archive => link::static_library(&self.model, metadata)?,
            Format::Object => link::object(&self.model, metadata)?,
        };
        let output = Output::prepare(path, |file| linked.write(file))?;
        header.into_iter().chain(imports).try_for_each(Output::commit)?;
        output.commit()
    }

    /// The files that hold its weights: those beside the model, and its checkpoints.
    pub fn external_files(&self) -> &[PathBuf] {
        &self.facts.external_files
    }

    /// Loads the model into this process.
    pub fn load(&self) -> Result<Library, Error> {
        if Some(self.model.platform()) != Platform::HOST || self.model.freestanding {
            return Err(Error::Usage("a model that is freestanding, or for another target, cannot run here".into()));
        }
        // SAFETY: the library is the one just compiled.
        unsafe { Library::open_temporary(&self.model.name, |path| self.save(path, None)) }
    }

    /// A self-contained header for C and C++.
    pub fn header(&self) -> String {
        header::generate(&self.model, &self.provenance, false)
    }

    /// Those of a step of a function, by the operators that it comes from.
    pub(crate) fn layers(&self, function: usize, origins: &[tosa_aot_ir::Origin]) -> Vec<report::Layer> {
        self.facts.types.get(function).map_or_else(Vec::new, |types| types.layers(origins, &self.facts.source_nodes))
    }

    /// What the compiler made of the model.
    pub fn report(&self) -> Report {
        Report::new(self)
    }

    /// The model's functions, in the order of their indices.
    pub fn signatures(&self) -> impl Iterator<Item = &Signature> {
        self.model.signatures()
    }
}
