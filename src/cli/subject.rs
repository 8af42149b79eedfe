//! Opens what `run`, `bench` and `inspect` are given: a model, which is compiled, or a compiled library.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use itertools::Itertools;
use tosa_aot::report::Report;
use tosa_aot::{Artifact, Error, Library};

use crate::arguments::{CompileOptions, Subject};
use crate::compile;
use crate::files::{STANDARD, Written};
use crate::terminal::Progress;

impl Subject {
    /// The loaded library, and the index of the chosen function.
    pub fn load(&self, written: &Written) -> Result<(Library, usize), Error> {
        let library = match self.compile(written)? {
            Some(artifact) => artifact.load()?,
            // SAFETY: the user asked for this library to be run.
            None => unsafe { Library::open(&self.model) }?,
        };
        let function = self.choose(&library.functions().iter().map(|function| &*function.name).collect_vec())?;
        Ok((library, function))
    }

    pub fn report(&self, written: &Written) -> Result<Report, Error> {
        match self.compile(written)? {
            Some(artifact) => Ok(artifact.report()),
            None => Report::read(&self.model),
        }
    }

    /// The index of the chosen function.
    pub fn choose(&self, names: &[&str]) -> Result<usize, Error> {
        let wanted = self.function.as_deref().unwrap_or("main");
        match names.iter().position(|name| *name == wanted) {
            Some(index) => Ok(index),
            None if self.function.is_none() && !names.is_empty() => Ok(0),
            None => Err(Error::Usage(format!("the model has no function {wanted:?}, only {names:?}"))),
        }
    }

    /// None if it is compiled already.
    fn compile(&self, written: &Written) -> Result<Option<Artifact>, Error> {
        if !is_compiled(&self.model) {
            compile::compile(&self.model, &self.options, &self.model, written, &Progress::new()).map(Some)
        } else if self.options == CompileOptions::default() {
            Ok(None)
        } else {
            Err(Error::Usage(format!("`{}` is compiled already, and takes no compile options", self.model.display())))
        }
    }
}

pub fn is_compiled(path: &Path) -> bool {
    let mut magic = [0; 8];
    path != STANDARD
        && path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && (tosa_aot_loader::is_machine_code(&magic) || magic == object::archive::MAGIC)
}
