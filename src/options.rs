//! How a model is read and compiled.

use std::cmp::Reverse;
use std::path::PathBuf;

use itertools::Itertools;
use tosa_aot_backend_llvm::{ResolveError, default_cpu, resolve};
use tosa_aot_machine::Target;
use tosa_aot_machine::{Architecture, Machine, System};

use crate::{Backend, Bounds, Device, Dimension, Error, InputShape, State, Trace, Tuning, WeightType};

/// The command's options. Start from [`Options::default`], which compiles for this machine with LLVM.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What runs the kernels.
    pub device: Device,
    /// The code generator for a CPU.
    pub backend: Backend,
    /// A triple for Linux, Android, macOS or Windows. By default, this machine's.
    pub target: Option<String>,
    /// LLVM's names, or `native`. The artifact has code for each, and runs the best that it can.
    /// By default, `native`, or the baseline of another architecture or system.
    pub cpus: Vec<String>,
    /// Shapes for the inputs that have dynamic dimensions.
    pub input_shapes: Vec<InputShape>,
    /// More such shapes, whose extents may vary from call to call within bounds.
    pub input_ranges: Vec<InputShape<Bounds>>,
    /// Sizes or ranges for dimensions, by their names.
    pub dimensions: Vec<Dimension>,
    /// The outputs that a context keeps, and gives to the next call as inputs.
    pub state: Vec<State>,
    /// The tensors to return in place of the model's own outputs. The model is compiled only up to them.
    pub outputs: Vec<String>,
    /// Names for the inputs of `main`, or else of the first function: for all of them, or for those that are not bound.
    pub input_names: Vec<String>,
    /// Names for its outputs.
    pub output_names: Vec<String>,
    /// `.npz` or `.safetensors` files. Each of their arrays becomes a constant, in place of the input that it names.
    pub bind: Vec<PathBuf>,
    /// The one dialect to accept: `tosa`, `stablehlo`, `onnx` or `tflite`. By default, any mixture.
    pub input_type: Option<String>,
    /// Refuse what no profile or extension of TOSA 1.0 allows at level 8K.
    pub strict: bool,
    /// Compute float convolutions and matrix products directly.
    pub no_winograd: bool,
    /// Let every product with compressed weights round its other factor to 8 bits, on a CPU.
    pub int8_activations: bool,
    /// Round the large float weights to this type, on a CPU. A [`Trace`] tells what that did to each.
    pub weights: Option<WeightType>,
    /// The choices of an earlier `--tune`, which overrule the compiler's estimates.
    pub tuning: Option<Tuning>,
    /// Use no C library and no threads. The caller gives all memory.
    pub freestanding: bool,
    /// Add line tables that point into the model's source.
    pub debug: bool,
    /// Where to record the time of each pass, and what it declined to do.
    pub trace: Option<Trace>,
    /// For tests: the vectors and caches to schedule for, whatever CPU the code is then generated for.
    #[doc(hidden)]
    pub schedule_for: Option<Target>,
}

impl Options {
    /// For tests: what the lowering plans for, on the best of the CPUs.
    #[doc(hidden)]
    pub fn best_target(&self) -> Result<Target, Error> {
        Ok(self.target_for(&self.machines(true)?[0], self.backend))
    }

    pub(crate) fn target_for(&self, machine: &Machine, backend: Backend) -> Target {
        let mut own = (backend.generator().target)(machine);
        // Only features tell CPUs apart at run time, and the other maker's would run crossed pairs slowly.
        own.has_own_adders = own.has_own_adders
            && self.requested(false).is_ok_and(|all| all.iter().all(|(_, other)| other.target().has_own_adders));
        self.schedule_for.map_or(own, |target| Target {
            fma: target.fma && own.fma,
            converts_halves: target.converts_halves && own.converts_halves,
            ..target
        })
    }

    /// Each CPU that is asked for, by the name that it was given. Only a model that `has_bf16` needs its instructions.
    fn requested(&self, has_bf16: bool) -> Result<Vec<(String, Machine)>, Error> {
        let usage = |error: ResolveError| Error::Usage(error.to_string());
        let target = self.target.as_deref();
        let default = [default_cpu(target).map_err(usage)?.to_owned()];
        let names = if self.cpus.is_empty() { &default[..] } else { &self.cpus };
        let named = |cpu: &String| {
            let mut machine = resolve(target, cpu).map_err(usage)?;
            if !has_bf16 || self.backend != Backend::Llvm {
                machine.drop_bf16();
            }
            Ok((cpu.clone(), machine))
        };
        names.iter().sorted().dedup().map(named).collect()
    }

    /// The CPUs that were asked for, and that run the code for `machine`.
    pub(crate) fn served_by(&self, machine: &Machine, has_bf16: bool) -> Result<Vec<String>, Error> {
        let served = self.requested(has_bf16)?.into_iter().filter(|(_, own)| own.features == machine.features);
        Ok(served.map(|(name, _)| name).collect())
    }

    /// The CPUs to compile for, best first. The order in which they were given does not matter.
    pub(crate) fn machines(&self, has_bf16: bool) -> Result<Vec<Machine>, Error> {
        let mut machines = self.requested(has_bf16)?.into_iter().map(|(_, machine)| machine).collect_vec();
        machines.sort_by_cached_key(|machine @ Machine { cpu, features, .. }| {
            let Target { vector_bits, l1_bytes, l2_bytes, .. } = machine.target();
            (Reverse((vector_bits, features.len(), features.clone())), l2_bytes, l1_bytes, cpu.clone())
        });
        // At run time only features tell CPUs apart. The code for the one with the smallest caches suits the others.
        machines.dedup_by(|later, earlier| later.features == earlier.features);
        if self.freestanding && machines.len() > 1 && machines[0].architecture != Architecture::X86_64 {
            return Err(Error::Usage("only on x86-64 can a freestanding model tell CPUs apart: name one CPU".into()));
        }
        if self.device == Device::Vulkan {
            self.check_for_vulkan(&machines[0])?;
        }
        Ok(machines)
    }

    /// `host` is the machine that drives the device.
    fn check_for_vulkan(&self, host: &Machine) -> Result<(), Error> {
        let conflicts = [
            (host.platform().system != System::LinuxGnu, "a model for Vulkan runs only on Linux with glibc"),
            (self.freestanding, "a model for Vulkan cannot be freestanding: it needs libc to open the Vulkan loader"),
            (!self.cpus.is_empty(), "a model for Vulkan has no code for a CPU to choose: leave out --cpu"),
            (self.weights.is_some(), "a model for Vulkan cannot read compressed weights: leave out --weights"),
            (self.tuning.is_some(), "a model for Vulkan has no tasks to tune: leave out --tune and --tuning"),
            (self.debug, "a model for Vulkan has no line tables: leave out -g"),
        ];
        conflicts.iter().find(|(holds, _)| *holds).map_or(Ok(()), |&(_, message)| Err(Error::Usage(message.into())))
    }
}
