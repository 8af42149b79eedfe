//! From the names of a target and a CPU to a [`Machine`], and from that to LLVM's code generator.

use std::ffi::{CStr, CString, c_char, c_int};
use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::targets::{CodeModel, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple};
use tosa_aot_machine::{Architecture, Feature, Machine, Platform, System};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ResolveError {
    #[error(
        "unknown target `{0}`: use x86_64-linux-gnu, aarch64-linux-gnu or riscv64-linux-gnu, one of those with -musl, \
         x86_64-pc-windows-msvc, x86_64-pc-windows-gnu, aarch64-apple-darwin, x86_64-apple-darwin, \
         aarch64-linux-android or x86_64-linux-android"
    )]
    UnknownTarget(String),
    #[error("`{cpu}` is not a CPU of {platform}: use one of LLVM's names, such as {}", examples(*.platform))]
    UnknownCpu { cpu: String, platform: Platform },
    #[error("`native` is this machine's CPU, not one of {}: name one, such as {}", .0, examples(*.0))]
    NativeOfAnotherTarget(Platform),
}

fn examples(platform: Platform) -> &'static str {
    match platform.architecture {
        Architecture::X86_64 => "x86-64-v2, x86-64-v3, alderlake or znver4",
        Architecture::AArch64 if platform.system == System::MacOs => "apple-m1 or apple-m4",
        Architecture::AArch64 => "generic, cortex-a53, cortex-a76 or neoverse-v1",
        Architecture::RiscV64 => "generic-rv64, sifive-u74 or spacemit-x60",
    }
}

fn platform(target: Option<&str>) -> Result<Platform, ResolveError> {
    target
        .map_or(Platform::HOST, Platform::from_triple)
        .ok_or_else(|| ResolveError::UnknownTarget(target.unwrap_or(std::env::consts::ARCH).into()))
}

/// The CPU to take when none is named: `native`, or the baseline of another architecture or system.
pub fn default_cpu(target: Option<&str>) -> Result<&'static str, ResolveError> {
    let platform = platform(target)?;
    Ok(if platform.is_like_host() { "native" } else { platform.baseline_cpu() })
}

/// Looks up `cpu`, one of LLVM's names or `native`, for a triple or for this machine's.
pub fn resolve(target: Option<&str>, cpu: &str) -> Result<Machine, ResolveError> {
    let platform @ Platform { architecture, system } = platform(target)?;
    let (cpu, names) = if cpu != "native" {
        let names =
            features_of(architecture, cpu).ok_or_else(|| ResolveError::UnknownCpu { cpu: cpu.into(), platform })?;
        (cpu.to_owned(), names)
    } else if Some(architecture) == Architecture::HOST {
        host(architecture)
    } else {
        return Err(ResolveError::NativeOfAnotherTarget(platform));
    };
    let listed =
        |feature: &Feature| feature.architecture() == architecture && names.iter().any(|n| n == feature.name());
    let mut features: Vec<Feature> = Feature::ALL.iter().copied().filter(listed).collect();
    // The backends take AVX-512 as x86-64-v4 has it, or not at all. Xeon Phi had only a part.
    if ![Feature::Avx512Bw, Feature::Avx512Dq, Feature::Avx512Vl].iter().all(|part| features.contains(part)) {
        features.retain(|feature| !feature.name().starts_with("avx512"));
    }
    // A length may be named for the embedded subsets of the vector extension, which are not used.
    if !features.contains(&Feature::Vector) {
        features.retain(|&feature| feature != Feature::Vector256);
    }
    // On Intel's and Apple's cores, a dot product of `bf16` takes at least as long as its two multiply-adds.
    let has_fast_bf16 = match architecture {
        Architecture::X86_64 => cpu.starts_with("znver"),
        _ => system != System::MacOs && !cpu.starts_with("apple-"),
    };
    let mut machine = Machine { architecture, system, cpu, features };
    if !has_fast_bf16 {
        machine.drop_bf16();
    }
    Ok(machine)
}

/// A hypervisor may hide features that the CPU's name implies, so they are asked for apart.
fn host(architecture: Architecture) -> (String, Vec<String>) {
    let cpu = TargetMachine::get_host_cpu_name().to_string();
    let cpu = if features_of(architecture, &cpu).is_some() { cpu } else { architecture.baseline_cpu().into() };
    let reported = TargetMachine::get_host_cpu_features().to_string();
    let reported = reported.split(',').filter_map(|feature| feature.strip_prefix('+'));
    // SAFETY: any type may be asked for.
    let words = [libc::AT_HWCAP, libc::AT_HWCAP2].map(|kind| unsafe { libc::getauxval(kind) });
    // On Linux, LLVM reports only some of AArch64's features, and none of those that are used here.
    let listed = architecture.features_in_auxiliary_vector(words).map(Feature::name);
    (cpu, reported.chain(listed.map(|name| -> &str { name })).map(str::to_owned).collect())
}

/// LLVM's features of a CPU, if it is one that runs 64-bit Linux.
fn features_of(architecture: Architecture, cpu: &str) -> Option<Vec<String>> {
    unsafe extern "C" {
        fn tosa_aot_cpu_features(triple: *const c_char, cpu: *const c_char) -> *mut c_char;
    }
    initialize();
    let (triple, name) = (CString::new(Platform::linux(architecture).code_triple()).ok()?, CString::new(cpu).ok()?);
    // SAFETY: both are C strings, and the triple's target is registered. The result is a C string that is ours to free.
    let names: Vec<String> = unsafe {
        let list = tosa_aot_cpu_features(triple.as_ptr(), name.as_ptr());
        let names = CStr::from_ptr(list).to_string_lossy().split(',').map(str::to_owned).collect();
        inkwell::llvm_sys::core::LLVMDisposeMessage(list);
        names
    };
    let needed: &[&str] = match architecture {
        Architecture::X86_64 => &["64bit"],
        Architecture::AArch64 => &["neon"],
        Architecture::RiscV64 => &["64bit", "m", "a", "d"],
    };
    let runs_linux = needed.iter().all(|feature| names.iter().any(|name| name == feature));
    (runs_linux || cpu == architecture.baseline_cpu()).then_some(names)
}

/// LLVM takes these only for the whole process.
const OPTIONS: &[&CStr] = &[
    // Pointers are chosen already.
    c"-disable-lsr",
    // It splits `vpdpwssd` in two to shorten a chain, though a tile has chains enough and no register to spare.
    c"-x86-machine-combiner=false",
    c"-riscv-enable-machine-combiner=false",
    // On x86 it orders instructions a second time, for cores that reorder them anyway.
    c"-post-RA-scheduler=false",
    // Widening multiplies are chosen for all that share operands or for none, and a whole tile does.
    c"-riscv-lower-ext-max-web-size=1000",
];

fn initialize() {
    unsafe extern "C" {
        fn tosa_aot_keep_options();
    }
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let everything = InitializationConfig::default();
        Target::initialize_x86(&everything);
        Target::initialize_aarch64(&everything);
        Target::initialize_riscv(&everything);
        let arguments: Vec<*const c_char> = [c"tosa-aot"].iter().chain(OPTIONS).map(|word| word.as_ptr()).collect();
        // SAFETY: the arguments are static C strings, and no code generator exists yet to read the options.
        unsafe {
            LLVMParseCommandLineOptions(arguments.len() as c_int, arguments.as_ptr(), c"".as_ptr());
            tosa_aot_keep_options();
        }
    });
}

/// A generator of position-independent code that uses the machine's features and no others. For that it is given the
/// baseline CPU: the machine's own name goes to each function, as `tune-cpu`.
pub(crate) fn target_machine(machine: &Machine, level: OptimizationLevel) -> TargetMachine {
    initialize();
    let baseline: &[&str] = match machine.architecture {
        Architecture::X86_64 => &[],
        Architecture::AArch64 => &["neon"],
        // Linux carries out any misaligned scalar access that the core does not.
        Architecture::RiscV64 => &["m", "a", "f", "d", "c", "unaligned-scalar-mem"],
    };
    let names = baseline.iter().copied().chain(machine.features.iter().map(|feature| feature.name()));
    let features = names.map(|name| format!("+{name}")).collect::<Vec<_>>().join(",");
    let triple = TargetTriple::create(&machine.platform().code_triple());
    let cpu = machine.architecture.baseline_cpu();
    Target::from_triple(&triple)
        .ok()
        .and_then(|target| {
            target.create_target_machine(&triple, cpu, &features, level, RelocMode::PIC, CodeModel::Small)
        })
        .expect("LLVM is linked with all three targets")
}
