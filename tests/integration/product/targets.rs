//! Whole artifacts for other CPUs, run under QEMU, and kernels as debuggers and profilers see them.

use std::fs;

use itertools::Itertools;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tosa_aot_frontend::Source;
use tosa_aot_ir::graph::interpret::Interpreter;
use tosa_aot_ir::{DType, Scalar, Tensor};

use super::{BACKENDS, Shell};
use crate::{answers, layers};

pub const RESCALE: &str = "tosa.rescale %0, %multiplier, %shift, %wide_zero, %offset {input_unsigned = false,
    output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true}
    : (tensor<1x12x12x32xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>)";

/// Writes `block.mlir`: a quantized convolution, some `narrowing` of it, a table and a depthwise convolution.
pub fn with_block(narrowing: &str) -> Shell {
    let mut rng = StdRng::seed_from_u64(1);
    let mut random = |count: usize| {
        format!("\"0x{}\"", (0..count).map(|_| format!("{:02X}", rng.random_range(-127..=127i8))).join(""))
    };
    let constants = [
        ("weights", random(32 * 5 * 5 * 16), "32x5x5x16xi8"),
        ("taps", random(3 * 3 * 32), "3x3x32x1xi8"),
        ("table", random(256), "256xi8"),
        ("bias", "700".into(), "32xi32"),
        ("zero", "0".into(), "1xi8"),
        ("wide_zero", "0".into(), "1xi32"),
        ("offset", "-128".into(), "1xi8"),
        ("multiplier", "1234567891".into(), "1xi32"),
        ("shift", "40".into(), "1xi8"),
    ];
    let constants = constants.map(|(name, values, ty)| {
        format!("%{name} = \"tosa.const\"() <{{values = dense<{values}> : tensor<{ty}>}}> : () -> tensor<{ty}>")
    });
    let (input, bytes, sums) = ("tensor<1x12x12x16xi8>", "tensor<1x12x12x32xi8>", "tensor<1x12x12x32xi32>");
    let window =
        "{acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}";
    // Five taps keep the convolution out of Winograd's form, whose results are looked up half a vector at a time.
    let wide = "{acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 2, 2, 2, 2>, stride = array<i64: 1, 1>}";
    let rest = "tensor<32xi32>, tensor<1xi8>, tensor<1xi8>";
    let shell = Shell::new();
    let model = format!(
        "func.func @main(%x: {input}) -> {sums} {{
           {}
           %0 = tosa.conv2d %x, %weights, %bias, %offset, %zero {wide} : ({input}, tensor<32x5x5x16xi8>, {rest}) -> {sums}
           %1 = {narrowing} -> {bytes}
           %2 = tosa.table %1, %table : ({bytes}, tensor<256xi8>) -> {bytes}
           %3 = tosa.depthwise_conv2d %2, %taps, %bias, %offset, %zero {window} : ({bytes}, tensor<3x3x32x1xi8>, {rest}) -> {sums}
           return %3 : {sums}
         }}",
        constants.join("\n")
    );
    shell.write("block.mlir", model);
    shell.write("input", (0..12 * 12 * 16).map(|_| rng.random()).collect::<Vec<u8>>());
    shell
}

/// Links `block.mlir` into `./filter`, and returns the command that runs it on an emulated CPU.
fn build_block(shell: &Shell, architecture: &str, options: &str) -> impl Fn(&str) -> String + use<> {
    shell.run(format!(
        r#"tosa-aot block.mlir -o block.o --header block.h --target {architecture}-linux-gnu {options}
           {architecture}-linux-gnu-gcc -static -I. "$HERE/programs/filter.c" block.o -o filter"#
    ));
    let emulator = format!("qemu-{architecture}");
    move |cpu| format!("{emulator} -cpu {cpu} ./filter < input > output")
}

const VECTORS_128: &str = "rv64,v=true,vlen=128,vext_spec=v1.0";
const VECTORS_256: &str = "rv64,v=true,vlen=256,vext_spec=v1.0";

/// Each CPU comes with its architecture, and with QEMU's name for it.
fn give_the_bits_of_this_cpu(shell: &Shell, cpus: &[(&str, &str, &str)]) {
    shell.numpy("np.save('input.npy', np.fromfile('input', np.int8).reshape(1, 12, 12, 16))");
    shell.run("tosa-aot run block.mlir --input input.npy --output expected.npy");
    shell.numpy("sums = np.load('expected.npy'); assert len(np.unique(sums)) > 1000; sums.tofile('expected')");
    for ((architecture, cpu, emulated), backend) in cpus.iter().cartesian_product(BACKENDS) {
        let run_on = build_block(shell, architecture, &format!("--cpu {cpu} --backend {backend}"));
        shell.run(format!("{}; cmp output expected # {cpu}, {backend}", run_on(emulated)));
    }
}

#[test]
fn other_cpus_compute_the_same_bits() {
    let cpus = [
        ("x86_64", "x86-64-v2", "Nehalem"),
        ("aarch64", "cortex-a53", "cortex-a53"),
        ("aarch64", "cortex-a76", "cortex-a76"),
        ("aarch64", "neoverse-v1", "max"),
        ("riscv64", "sifive-u74", "rv64"),
    ];
    give_the_bits_of_this_cpu(&with_block(RESCALE), &cpus);
}

/// With no rescale, because QEMU 7 aborts on `vfcvt.rtz.x.f.v`.
#[test]
fn riscv_vectors_compute_the_same_bits() {
    let cpus = [("riscv64", "sifive-p670", VECTORS_128), ("riscv64", "spacemit-x60", VECTORS_256)];
    give_the_bits_of_this_cpu(&with_block("tosa.cast %0 : (tensor<1x12x12x32xi32>)"), &cpus);
}

/// Runs a float layer on each AArch64 and RISC-V CPU, from both backends. A result may be off by `tolerance` times the
/// largest that the interpreter gives.
fn agrees_with_the_interpreter(layer: &str, tolerance: f64) -> Shell {
    let source = layers::source(layer);
    let module = tosa_aot_frontend::read(&Source::from_bytes(source.clone()), &Default::default()).unwrap();
    let ty = module.functions[0].signature.inputs[0].ty.clone();
    let mut rng = StdRng::seed_from_u64(1);
    let values = (0..ty.elements()).map(|_| Scalar::float(DType::F32, rng.random_range(-1.0..1.0)));
    let input = Tensor::from_scalars(ty, values);
    let shell = Shell::new();
    shell.write("block.mlir", source);
    shell.write("input", &input.data);
    let right = Interpreter::new(&module).call(0, &[input]).unwrap().remove(0);
    let allowed = tolerance * right.scalars().map(|value| value.to_f64().abs()).fold(0.0, f64::max);

    let cpus = [
        ("aarch64", "cortex-a53", "cortex-a53"),
        ("aarch64", "neoverse-v1", "max"),
        ("riscv64", "sifive-u74", "rv64"),
        ("riscv64", "sifive-p670", VECTORS_128),
        ("riscv64", "spacemit-x60", VECTORS_256),
    ];
    for ((architecture, cpu, emulated), backend) in cpus.into_iter().cartesian_product(BACKENDS) {
        let run_on = build_block(&shell, architecture, &format!("--cpu {cpu} --backend {backend}"));
        shell.run(format!("{} # {cpu}, {backend}", run_on(emulated)));
        let got = Tensor::new(right.ty.clone(), fs::read(shell.path("output")).unwrap());
        answers::compare(&got, &right, |_| allowed).unwrap_or_else(|how| panic!("{cpu}, {backend}: {how}"));
    }
    shell
}

#[test]
fn other_cpus_multiply_float_matrices() {
    agrees_with_the_interpreter("matmul_f32", 2e-6);
}

#[test]
fn other_cpus_multiply_matrices_of_bf16() {
    let shell = agrees_with_the_interpreter("matmul_bf16", 2e-6);
    shell.run("tosa-aot block.mlir --target aarch64-linux-gnu --cpu neoverse-v1 --emit asm -o asm; grep -q bfmmla asm");
}

#[test]
fn only_a_model_with_bf16_asks_for_its_instructions() {
    let shell = Shell::new();
    for (layer, cpu, asks) in
        [("matmul_bf16", "znver4", true), ("matmul_f32", "znver4", false), ("matmul_bf16", "sapphirerapids", false)]
    {
        shell.write("layer.mlir", layers::source(layer));
        let compile = format!("tosa-aot layer.mlir --target x86_64-linux-gnu --cpu {cpu} -o layer.so");
        let report = shell.run(format!("{compile}; tosa-aot inspect layer.so")).0;
        assert_eq!(report.contains("avx512bf16"), asks, "{layer} for {cpu}");
    }
}

#[test]
fn other_cpus_convolve_floats_with_winograd() {
    let shell = agrees_with_the_interpreter("conv_f32", 1e-5);
    for target in ["aarch64-linux-gnu", "riscv64-linux-gnu"] {
        let emit = format!("tosa-aot block.mlir --target {target} --emit loops");
        shell.run(format!("{emit} -o usual; {emit} --no-winograd -o direct"));
        shell.exits(1, "cmp usual direct");
    }
}

#[test]
fn other_cpus_convolve_floats_depthwise() {
    agrees_with_the_interpreter("depthwise_f32", 1e-6);
}

#[test]
fn other_cpus_compute_a_softmax() {
    agrees_with_the_interpreter("softmax_f32", 1e-6);
}

#[test]
fn other_cpus_normalize_a_layer() {
    agrees_with_the_interpreter("layer_norm_f32", 1e-6);
}

#[test]
fn a_cpu_that_lacks_a_feature_is_refused() {
    const UNSUPPORTED_CPU: i32 = 3;
    let shell = with_block(RESCALE);
    for (architecture, cpu, lesser) in
        [("aarch64", "neoverse-v1", ["cortex-a53", "cortex-a76"]), ("riscv64", "spacemit-x60", ["rv64", VECTORS_128])]
    {
        let run_on = build_block(&shell, architecture, &format!("--cpu {cpu}"));
        for emulated in lesser {
            shell.exits(UNSUPPORTED_CPU, run_on(emulated));
        }
    }
}

#[test]
fn each_cpu_gets_its_own_instructions() {
    let shell = with_block(RESCALE);
    for (architecture, cpu, instructions) in [
        ("x86_64", "x86-64-v2", &["pmaddwd", "packuswb", "pshufb"][..]),
        ("x86_64", "x86-64-v3", &["vpmaddwd.*ymm", "vpackuswb.*ymm", "vpshufb.*ymm"]),
        ("x86_64", "alderlake", &["vpdpbusd.*ymm"]),
        ("x86_64", "znver4", &["vpdpbusd.*zmm", "vpackuswb.*zmm", "vperm[it]2b"]),
        ("aarch64", "cortex-a53", &["smlal", "sqxtun2", "tbl"]),
        ("aarch64", "cortex-a76", &["sdot"]),
        ("aarch64", "neoverse-v1", &["smmla"]),
        ("riscv64", "spacemit-x60", &["vwmacc.vx", "vsetivli.*8, e16"]),
    ] {
        shell.run(format!("tosa-aot block.mlir --target {architecture}-linux-gnu --cpu {cpu} --emit asm -o {cpu}.s"));
        for instruction in instructions {
            shell.run(format!("grep -q '{instruction}' {cpu}.s"));
        }
    }
}

#[test]
fn gdb_stops_in_a_kernel_and_shows_its_line() {
    let shell = Shell::new();
    let source = fs::read_to_string(shell.path("digits.mlir")).unwrap();
    let line = source.lines().position(|line| line.contains("%conv1 = tosa.conv2d")).unwrap() + 1;
    for backend in BACKENDS {
        let session = shell.run(format!(
            r#"tosa-aot digits.mlir -g --backend {backend} -o libdigits.so --header digits.h
               gcc -I. "$ROOT/examples/c/main.c" libdigits.so -Wl,-rpath,.
               gdb -nx -batch -ex start -ex 'rbreak ^digits_contraction' -ex continue -ex backtrace \
                 --args ./a.out "$ROOT/examples/digits/seven.txt""#
        ));
        session.says(&format!("digits.mlir:{line}\n{line}\t  %conv1 = tosa.conv2d"));
    }
}

/// A profiler needs no more to name the kernel that a sample falls in.
#[test]
fn kernels_have_names_and_sizes_without_debugging_information() {
    let shell = Shell::new();
    for backend in BACKENDS {
        shell.run(format!(
            "tosa-aot digits.mlir --backend {backend} -o digits.so; readelf --symbols --wide digits.so > symbols"
        ));
        shell.run("grep -E ' [1-9][0-9]+ FUNC .* digits_contraction_[0-9x]+_[0-9]+$' symbols");
    }
}
