//! `--variant` and `--gpu`: which of a model's code runs, and where.

use clap::Args;
use tosa_aot::{Context, Error, Library};

#[derive(Args, Default)]
pub struct Placement {
    /// Run the code for this CPU of the model's list [default: the best that runs]
    #[arg(long, value_name = "CPU")]
    variant: Option<String>,
    /// For a Vulkan model, the device's place in the loader's list, from 0 [default: the best that fits]
    #[arg(long, value_name = "N")]
    gpu: Option<u32>,
}

impl Placement {
    pub fn context<'a>(&self, library: &'a Library, threads: u32) -> Result<Context<'a>, Error> {
        if self.gpu.is_some() && library.report().is_some_and(|report| !report.is_for_vulkan()) {
            return Err(Error::Usage("--gpu needs a model that is compiled with --device vulkan".into()));
        }
        library.context_on(threads, self.variant(library)?, self.gpu)
    }

    /// As on a machine with so many CPUs, and a thread for each.
    pub fn context_on<'a>(&self, library: &'a Library, cpus: u32) -> Result<Context<'a>, Error> {
        // SAFETY: nothing is lent.
        unsafe { library.context_in(cpus, self.variant(library)?, std::ptr::null_mut(), 0) }
    }

    fn variant(&self, library: &Library) -> Result<Option<usize>, Error> {
        self.variant.as_deref().map(|cpu| find_variant(library, cpu)).transpose()
    }
}

/// A CPU that shares its code with another goes by either name.
fn find_variant(library: &Library, cpu: &str) -> Result<usize, Error> {
    let (names, cpus) = (library.variants(), library.report().map_or(&[][..], |report| &report.cpus));
    let serving = || cpus.iter().position(|own| own.serves.iter().any(|name| name == cpu));
    names.iter().position(|name| name == cpu).or_else(serving).ok_or_else(|| match names {
        [] => Error::Usage("the library is too old for --variant".into()),
        _ => Error::Usage(format!("the model has no code for {cpu:?}, only for {names:?}")),
    })
}
