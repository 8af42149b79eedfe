//! A compiled model, before it is linked into a file.

use std::io::Write;
use std::path::Path;

use tosa_aot_ir::Signature;
use tosa_aot_link::{self as link, CompiledModel, MetadataSection};
use tosa_aot_machine::Architecture;

use crate::output::Output;
use crate::report::{self, Report};
use crate::{Backend, Error, Library, header, sizes};

/// A compiled model, ready to be saved or loaded.
pub struct Artifact {
    pub(crate) model: CompiledModel,
    pub(crate) backend: Backend,
    pub(crate) outline: u64,
    pub(crate) provenance: report::Provenance,
    /// For each variant, the CPUs that were asked for and that it serves.
    pub(crate) served: Vec<Vec<String>>,
    pub(crate) operators: std::collections::BTreeMap<String, usize>,
    pub(crate) source_nodes: tosa_aot_ir::SourceNodes,
    /// For each function, the classes of size that have a plan of their own.
    pub(crate) classes: Vec<Vec<sizes::Limits>>,
    pub(crate) state: Vec<report::Variable>,
    /// Weights may still be read from these.
    pub(crate) external_files: Vec<std::path::PathBuf>,
}

/// The kinds of file that an [`Artifact`] is saved as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `.so`
    SharedLibrary,
    /// `.a`
    Archive,
    /// `.o`
    Object,
}

impl Format {
    /// The format that a path's extension asks for, if a model can take it.
    pub fn of(path: &Path, freestanding: bool) -> Result<Self, Error> {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("so") if freestanding => Err(Error::Usage("a freestanding model must be a .a or .o file".into())),
            Some("so") => Ok(Self::SharedLibrary),
            Some("a") => Ok(Self::Archive),
            Some("o") => Ok(Self::Object),
            _ => Err(Error::Usage(format!("`{}` must end in .so, .a or .o", path.display()))),
        }
    }
}

impl Artifact {
    /// Writes a `.so`, `.a` or `.o` file, and if asked a C header for it. After a failure, earlier files are unchanged.
    ///
    /// The SONAME of a `.so` is its file's name.
    pub fn save(&self, path: &Path, header: Option<&Path>) -> Result<(), Error> {
        let format = Format::of(path, self.model.freestanding)?;
        Output::check_distinct(self.external_files.iter().map(|file| &**file), [path].into_iter().chain(header))?;
        let text = || header::generate(&self.model, &self.provenance, format != Format::SharedLibrary);
        let header = header.map(|path| Output::prepare(path, |file| file.write_all(text().as_bytes()))).transpose()?;
        let report = serde_json::to_vec(&self.report()).expect("a report is plain data");
        let metadata = MetadataSection { name: report::SECTION, contents: &report };
        let linked = match format {
            Format::SharedLibrary => link::shared_library(&self.model, path.file_name().unwrap_or_default(), metadata)?,
            Format::Archive | Format::Object => link::object(&self.model, metadata)?,
        };
        let output = Output::prepare(path, |file| match format {
            Format::Archive => linked.write_archive(&self.model.name, file),
            Format::SharedLibrary | Format::Object => linked.write(file),
        })?;
        if let Some(header) = header {
            header.commit()?;
        }
        output.commit()
    }

    /// The files beside the model that hold its weights.
    pub fn external_files(&self) -> &[std::path::PathBuf] {
        &self.external_files
    }

    /// Loads the model into this process.
    pub fn load(&self) -> Result<Library, Error> {
        if Some(self.model.architecture()) != Architecture::HOST || self.model.freestanding {
            return Err(Error::Usage("a model that is freestanding, or for another target, cannot run here".into()));
        }
        // SAFETY: the library is the one just compiled.
        unsafe { Library::open_temporary(&self.model.name, |path| self.save(path, None)) }
    }

    /// A self-contained header for C and C++.
    pub fn header(&self) -> String {
        header::generate(&self.model, &self.provenance, false)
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
