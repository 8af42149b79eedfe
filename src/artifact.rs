//! A compiled model, before it is linked into a file.

use std::io::Write;
use std::path::Path;

use tosa_aot_ir::Signature;
use tosa_aot_ir_cpu::program::Program;
use tosa_aot_machine::{Architecture, Machine};
use tosa_aot_runtime_cpu::context;

use crate::link::{self, steps};
use crate::output::Output;
use crate::report::Report;
use crate::{Backend, Error, Library, header};

/// No context has more threads than this, whatever is asked for.
const MAX_THREADS: u64 = 1024;

/// A compiled model, ready to be saved or loaded.
pub struct Artifact {
    pub(crate) name: String,
    pub(crate) backend: Backend,
    pub(crate) freestanding: bool,
    pub(crate) operators: std::collections::BTreeMap<String, usize>,
    /// Best first, and never empty.
    pub(crate) variants: Vec<Variant>,
}

/// The model as compiled for one CPU.
pub(crate) struct Variant {
    pub machine: Machine,
    pub program: Program,
    pub symbol_prefix: String,
    pub objects: Vec<Vec<u8>>,
}

/// What a context needs, whichever variant it runs.
pub(crate) struct Sizes {
    pub max_threads: u32,
    pub max_ports: usize,
    pub shared_bytes: u64,
    pub scratch_bytes: u64,
    pub variable_bytes: usize,
}

impl Sizes {
    /// A context's bytes, less those of its threads.
    pub fn context_bytes(&self) -> usize {
        context::fixed_bytes(self.max_ports, self.variable_bytes)
    }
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
    pub fn save(&self, path: &Path, header: Option<&Path>) -> Result<(), Error> {
        let format = Format::of(path, self.freestanding)?;
        let header =
            header.map(|path| Output::stage(path, |file| file.write_all(self.header().as_bytes()))).transpose()?;
        let linked = match format {
            Format::SharedLibrary => link::shared_library(self)?,
            Format::Archive | Format::Object => link::object(self)?,
        };
        let output = Output::stage(path, |file| match format {
            Format::Archive => linked.write_archive(&self.name, file),
            Format::SharedLibrary | Format::Object => linked.write(file),
        })?;
        header.into_iter().chain([output]).try_for_each(Output::commit)
    }

    /// Loads the model into this process.
    pub fn load(&self) -> Result<Library, Error> {
        if Some(self.architecture()) != Architecture::HOST || self.freestanding {
            return Err(Error::Usage("a model that is freestanding, or for another target, cannot run here".into()));
        }
        let directory = tempfile::tempdir().map_err(|error| Error::io("write to", std::env::temp_dir(), error))?;
        let path = directory.path().join(format!("{}.so", self.name));
        self.save(&path, None)?;
        // SAFETY: the library is the one just compiled.
        unsafe { Library::open(&path) }
    }

    /// A self-contained header for C and C++.
    pub fn header(&self) -> String {
        header::generate(self)
    }

    /// What the compiler made of the model.
    pub fn report(&self) -> Report {
        Report::new(self)
    }

    /// The model's functions, in the order of their indices.
    pub fn signatures(&self) -> impl Iterator<Item = &Signature> {
        self.variants[0].program.functions.iter().map(|function| &function.signature)
    }

    pub(crate) fn architecture(&self) -> Architecture {
        self.variants[0].machine.architecture
    }

    pub(crate) fn entry_point(&self) -> String {
        format!("{}_model", self.name)
    }

    pub(crate) fn sizes(&self) -> Sizes {
        let programs = || self.variants.iter().map(|variant| &variant.program);
        let computes = programs().flat_map(|program| &program.functions).flat_map(steps::computes);
        let most_tasks = computes.filter(|compute| steps::is_shared(compute)).map(steps::tasks).max().unwrap_or(1);
        Sizes {
            max_threads: if self.freestanding { 1 } else { most_tasks.min(MAX_THREADS) as u32 },
            max_ports: self.signatures().map(|ports| ports.inputs.len() + ports.outputs.len()).max().unwrap_or(0),
            shared_bytes: programs().map(|program| program.workspace_bytes).max().unwrap_or(0),
            scratch_bytes: programs().map(|program| program.scratch_bytes).max().unwrap_or(0),
            variable_bytes: self.variants[0].program.variables.bytes as usize,
        }
    }
}
