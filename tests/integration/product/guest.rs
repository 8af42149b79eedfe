//! What loaders, debuggers and the processor's guards find in an artifact.

use itertools::Itertools;
use tosa_aot_link::{CompiledModel, MetadataSection, Variant};
use tosa_aot_machine::{Architecture, Feature, Machine, Platform};

use super::{BACKENDS, Shell};

#[test]
fn a_library_is_found_by_its_soname() {
    let shell = Shell::new();
    shell.run(
        r#"mkdir lib; tosa-aot digits.mlir -o lib/libdigits.so --header digits.h
           gcc -I. "$ROOT/examples/c/main.c" "$PWD/lib/libdigits.so" -Wl,-rpath,'$ORIGIN/lib' -o program
           mkdir moved; mv lib program moved; touch @a.so; tosa-aot small.mlir -o @@a.so"#,
    );
    shell.run(r#"moved/program "$ROOT/examples/digits/seven.txt""#).says("This is a 7");
    shell.run(r"readelf -d moved/lib/* ./@@a.so | grep SONAME | grep -o '\[.*'").is("[libdigits.so]\n[@@a.so]");
}

#[test]
fn the_build_id_changes_with_one_weight_and_not_with_the_directory() {
    let shell = Shell::new();
    let build_id = |last_weight: u32, directory: &str, options: &str| {
        let (ty, weights) = ("tensor<300xi32>", (1..300).chain([last_weight]).join(", "));
        let constant = format!("%w = stablehlo.constant dense<[{weights}]> : {ty}");
        let sum = format!("%y = stablehlo.add %x, %w : {ty}");
        shell.write("m.mlir", format!("func.func @main(%x: {ty}) -> {ty} {{\n{constant}\n{sum}\nreturn %y : {ty}\n}}"));
        // Without section headers, as a core dump has it.
        shell.run(format!("mkdir -p {directory}; tosa-aot m.mlir -o {directory}/m.so {options}"));
        shell
            .run(format!("llvm-objcopy-22 --strip-sections {directory}/m.so bare; readelf -n bare | grep 'Build ID'"))
            .0
    };
    assert_eq!(build_id(5, "a", ""), build_id(5, "b", ""));
    let ids = ["", "--backend cranelift", "--target riscv64-linux-gnu"]
        .map(|options| [5, 6].map(|weight| build_id(weight, "a", options)));
    assert!(ids.iter().flatten().all_unique(), "{ids:?}");
}

#[test]
fn every_kind_of_artifact_keeps_its_hosts_control_flow_guards() {
    let shell = Shell::new();
    for (backend, (target, guards)) in
        BACKENDS.iter().cartesian_product([("x86_64", "IBT, SHSTK"), ("aarch64", "BTI, GCS")])
    {
        for output in ["a.so", "a.a", "a.o --freestanding"] {
            let compile = format!("tosa-aot small.mlir --backend {backend} --target {target}-linux-gnu -o {output}");
            shell.run(format!("rm -f a.*; {compile}; llvm-readelf-22 -n a.*")).says(&format!("feature: {guards}\n"));
        }
        shell
            .run(format!("tosa-aot small.mlir --target {target}-linux-gnu -o a.so; readelf -lW a.so"))
            .says("GNU_PROPERTY");
    }
}

#[test]
fn every_instruction_unwinds_and_keeps_to_cet() {
    let shell = Shell::new();
    shell.write("deep.mlir", deep_model(DEEP, 2));
    shell.run(r#"gcc -O1 -mno-red-zone -Wl,-znow -I"$ROOT/runtime-cpu/include" "$HERE/programs/stepper.c" -o stepper"#);
    for (backend, model) in BACKENDS.iter().cartesian_product(["small.mlir", "deep.mlir"]) {
        let counts = shell.run(format!("tosa-aot {model} -o a.so --backend {backend}; ./stepper ./a.so")).0;
        let (instructions, landings) =
            counts.split_whitespace().map(|count| count.parse::<u32>().unwrap()).collect_tuple().unwrap();
        assert!(instructions > 300 && landings >= 8, "{backend}, {model}: {counts}");
    }
}

/// Enough live values for a frame of over 32 KB, even if each takes only 8 bytes.
pub const DEEP: usize = 4400;

/// A reduction whose region keeps `depth` values live at once. Fusion alone never builds so large a body.
pub fn deep_model(depth: usize, columns: usize) -> String {
    let (input, result, scalar) = (format!("tensor<2x{columns}xf32>"), format!("tensor<{columns}xf32>"), "tensor<f32>");
    let up = (0..depth).map(|at| format!("%v{} = stablehlo.add %v{at}, %next : {scalar}", at + 1));
    let down = (0..depth).rev().map(|at| format!("%s{at} = stablehlo.subtract %v{at}, %s{} : {scalar}", at + 1));
    format!(
        r#"func.func @main(%x: {input}) -> {result} {{
             %zero = stablehlo.constant dense<0.0> : {scalar}
             %y = "stablehlo.reduce"(%x, %zero) ({{
             ^bb0(%v0: {scalar}, %next: {scalar}):
               {}
               %s{depth} = stablehlo.add %v{depth}, %next : {scalar}
               {}
               stablehlo.return %s0 : {scalar}
             }}) {{dimensions = array<i64: 0>}} : ({input}, {scalar}) -> {result}
             return %y : {result}
           }}"#,
        up.format("\n"),
        down.format("\n")
    )
}

/// QEMU's `max` enforces BTI in a library that has the note.
#[test]
fn a_crash_handler_sees_through_kernels_on_either_stack_of_every_target() {
    let shell = Shell::new();
    let targets = [("x86_64", ""), ("aarch64", "qemu-aarch64 -cpu max"), ("riscv64", "qemu-riscv64")];
    for (depth, (target, emulator)) in [40, DEEP].into_iter().cartesian_product(targets) {
        shell.write("block.mlir", deep_model(depth, 2));
        for (backend, output) in BACKENDS.into_iter().cartesian_product(["block.so", "block.o"]) {
            if depth == DEEP && output == "block.o" {
                continue;
            }
            shell.run(format!(
                r#"tosa-aot block.mlir -o {output} --header block.h --backend {backend} --target {target}-linux-gnu
                   {target}-linux-gnu-gcc -funwind-tables -I. "$HERE/programs/crash.c" {output} -Wl,-rpath,. -o crash
                   QEMU_LD_PREFIX=/usr/{target}-linux-gnu {emulator} ./crash > result"#
            ));
            let combine = |sum: usize, next: usize| sum + (depth / 2 + 1) * next;
            let right = (0..2).map(|column| combine(combine(0, column), column + 2) as f32).collect_vec();
            assert_eq!(
                std::fs::read(shell.path("result")).unwrap(),
                bytemuck::cast_slice::<_, u8>(&right),
                "{target}, {backend}"
            );
            if output == "block.so" {
                shell.run("tosa-aot inspect block.so --json report.json");
                let frame = shell.json("report.json")["cpus"][0]["kernel_stack_bytes"].as_u64().unwrap();
                assert_eq!(frame > 32 << 10, depth == DEEP, "{target}, {backend}: {frame}");
            }
        }
    }
}

#[test]
fn a_frame_too_large_for_the_promised_stack_moves_to_the_workspace() {
    let shell = super::artifact::with_client();
    shell.write("deep.mlir", deep_model(DEEP, 1024));
    for backend in BACKENDS {
        shell.run(format!("tosa-aot deep.mlir -o a.so --backend {backend}; tosa-aot inspect a.so --json a.json"));
        let report = shell.json("a.json");
        assert!(
            report["cpus"][0]["kernel_stack_bytes"].as_u64() > Some(64 << 10)
                && report["max_threads"].as_u64() > Some(1)
        );
        shell.run("./abuse ./a.so small_stack; ./abuse ./a.so guard_pages");
    }
}

#[test]
fn native_finds_the_features_that_linux_announces_on_aarch64() {
    let shell = Shell::new();
    shell.write(
        "words.c",
        r#"#include <stdio.h>
           #include <sys/auxv.h>
           int main(void) { printf("%lu %lu", getauxval(AT_HWCAP), getauxval(AT_HWCAP2)); }"#,
    );
    shell.run("aarch64-linux-gnu-gcc -static words.c");
    for (cpu, features) in [
        ("cortex-a53", &[][..]),
        ("cortex-a76", &[Feature::DotProd]),
        ("max", &[Feature::DotProd, Feature::I8mm, Feature::Bf16]),
    ] {
        let words = shell.run(format!("qemu-aarch64 -cpu {cpu} ./a.out")).0;
        let words = words.split(' ').map(|word| word.parse().unwrap()).collect_array().unwrap();
        assert_eq!(Architecture::AArch64.features_in_auxiliary_vector(words).collect_vec(), features, "{cpu}");
    }
}

/// A Cortex-A53 may load from a wrong address after an `adrp` in the last two words of a page. Compiled code has that
/// only by chance, so here it is written by hand.
#[test]
fn the_link_works_around_erratum_843419() {
    let shell = Shell::new();
    shell.write(
        "erratum.s",
        ".balign 4096; .skip 4092
         sequence: adrp x0, value; ldr x1, [sp]; ldr x2, [x0, :lo12:value]; ret
         .section .rodata; .balign 8; value: .quad 7",
    );
    shell.run("llvm-mc-22 -triple=aarch64-linux-gnu -filetype=obj erratum.s -o erratum.o");
    let variant = Variant {
        machine: Machine::baseline(Platform::linux(Architecture::AArch64)),
        program: Default::default(),
        symbol_prefix: String::new(),
        callees: Default::default(),
        objects: vec![std::fs::read(shell.path("erratum.o")).unwrap()],
        frame_bytes: 0,
    };
    let (model, mut file) = (CompiledModel::new("a".into(), false, vec![variant]), std::io::Cursor::new(Vec::new()));
    let metadata = MetadataSection { name: ".none", contents: &[] };
    tosa_aot_link::shared_library(&model, "a.so".as_ref(), metadata).unwrap().write(&mut file).unwrap();
    shell.write("a.so", file.into_inner());
    shell
        .run("llvm-objdump-22 --disassemble-symbols=sequence a.so | grep -A2 adrp | tail -1")
        .says("<__CortexA53843419_");
}
