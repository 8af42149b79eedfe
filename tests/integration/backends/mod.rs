//! Both backends, on kernels written for the purpose: each instruction at each type must agree with an interpreter.

mod cases;
mod execute;
mod inner_loops;
mod interpret;
mod write;

// Links LLVM's libraries.
use tosa_aot_backend_common::{CodegenError, CodegenOptions, KernelObject};
use tosa_aot_frontend as _;
use tosa_aot_ir_cpu::loops::{Kernel, Lane};
use tosa_aot_machine::Machine;

use self::execute::{Outcome, Program};

type Compile = fn(&[Kernel], &Machine, &CodegenOptions) -> Result<Vec<KernelObject>, CodegenError>;

const BACKENDS: [(&str, Compile); 2] =
    [("LLVM", tosa_aot_backend_llvm::compile), ("Cranelift", tosa_aot_backend_cranelift::compile)];

fn machine(architecture: &str, cpu: &str) -> Machine {
    tosa_aot_backend_llvm::resolve(Some(&format!("{architecture}-linux-gnu")), cpu).unwrap()
}

fn agrees_with_the_interpreter(machine: &Machine, emulated_cpu: Option<&str>) {
    let (kernels, inputs) = (cases::all(), cases::inputs());
    let expected: Vec<Outcome> =
        kernels.iter().map(|kernel| interpret::run(kernel, &inputs, machine.has_fma())).collect();
    for (backend, compile) in BACKENDS {
        let objects = compile(&kernels, machine, &CodegenOptions::default()).unwrap();
        let outcomes = Program::link(&kernels, &objects, machine.architecture).run(&inputs, emulated_cpu);
        assert_eq!(outcomes.len(), kernels.len(), "{backend} crashed in\n{}", kernels[outcomes.len()]);
        let wrong: Vec<usize> =
            (0..kernels.len()).filter(|&i| !same(&kernels[i], &outcomes[i], &expected[i])).collect();
        let names: Vec<&str> = wrong.iter().map(|&i| &*kernels[i].name).collect();
        assert!(wrong.is_empty(), "{backend} is wrong in {names:?}, of which the first is\n{}", kernels[wrong[0]]);
    }
}

/// Whether two outcomes have the same bits, but for which NaN a float is.
fn same(kernel: &Kernel, a: &Outcome, b: &Outcome) -> bool {
    let lane = cases::output_lane(kernel);
    let size = lane.bits() as usize / 8;
    let is_nan = |bytes: &[u8]| match lane {
        Lane::F32 => f32::from_le_bytes(bytes.try_into().unwrap()).is_nan(),
        Lane::F64 => f64::from_le_bytes(bytes.try_into().unwrap()).is_nan(),
        _ => false,
    };
    a.code == b.code && a.output.chunks(size).zip(b.output.chunks(size)).all(|(a, b)| a == b || is_nan(a) && is_nan(b))
}

#[test]
fn this_cpu() {
    agrees_with_the_interpreter(&tosa_aot_backend_llvm::resolve(None, "native").unwrap(), None);
}

/// Not emulated, because QEMU 7 faults on the inactive lanes of `vmaskmovps`.
#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it needs a CPU with AVX2")]
fn avx2() {
    agrees_with_the_interpreter(&machine("x86_64", "x86-64-v3"), None);
}

// QEMU has neither of these extensions. `.ci/run` asks for each test where the CPU can run it.
#[test]
#[ignore = "it needs a CPU with AVX-VNNI"]
fn avx_vnni() {
    agrees_with_the_interpreter(&machine("x86_64", "alderlake"), None);
}

#[test]
#[ignore = "it needs a CPU with AVX-512"]
fn avx512() {
    agrees_with_the_interpreter(&machine("x86_64", "x86-64-v4"), None);
}

macro_rules! emulated {
    ($($name:ident: $architecture:literal, $cpu:literal, $emulated:literal;)*) => {$(
        #[test]
        fn $name() {
            agrees_with_the_interpreter(&machine($architecture, $cpu), Some($emulated));
        }
    )*};
}

// Each emulated CPU has no more than the code may use, where QEMU has such a model.
emulated! {
    sse2: "x86_64", "x86-64", "Opteron_G1";
    sse4: "x86_64", "x86-64-v2", "Nehalem";
    neon: "aarch64", "cortex-a53", "cortex-a53";
    neon_i8mm: "aarch64", "neoverse-v1", "max";
    riscv: "riscv64", "generic-rv64", "rv64";
    riscv_vectors: "riscv64", "spacemit-x60", "rv64,v=true,vlen=256,vext_spec=v1.0";
}

#[test]
fn objects_do_not_depend_on_the_number_of_threads() {
    let (kernels, machine) = (&cases::all()[..400], machine("x86_64", "znver4"));
    for (backend, compile) in BACKENDS {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| compile(kernels, &machine, &CodegenOptions::default()).unwrap())
        });
        assert!(one.len() > 1 && one == three, "{backend}");
    }
}

#[test]
fn line_tables_point_into_the_source() {
    let mut kernels = cases::all()[..2].to_vec();
    kernels[0].location.line = 7;
    kernels[1].location.line = 3;
    let options = CodegenOptions { debug_source: Some("/models/net.mlir".into()), ..CodegenOptions::default() };
    for machine in [machine("x86_64", "x86-64-v3"), machine("aarch64", "generic"), machine("riscv64", "generic-rv64")] {
        for (backend, compile) in BACKENDS {
            let program =
                Program::link(&kernels, &compile(&kernels, &machine, &options).unwrap(), machine.architecture);
            let lines = kernels.iter().map(|kernel| program.source_line(&kernel.name)).collect::<Vec<_>>();
            assert_eq!(lines, ["/models/net.mlir:7", "/models/net.mlir:3"], "{backend} for {}", machine.platform());
        }
    }
}

#[test]
fn a_malformed_kernel_is_an_error() {
    let kernel = Kernel { buffers: 0, ..cases::all().swap_remove(0) };
    for (_, compile) in BACKENDS {
        let error = compile(std::slice::from_ref(&kernel), &machine("x86_64", "x86-64"), &CodegenOptions::default());
        assert!(error.unwrap_err().to_string().ends_with("no such buffer"));
    }
}
