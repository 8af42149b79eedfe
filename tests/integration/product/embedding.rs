//! Objects, archives and headers in C and C++ programs.

use super::{BACKENDS, Shell};

pub const STRICT: &str = "-Wall -Wextra -Werror -pedantic -I.";

#[test]
fn models_of_both_backends_link_into_one_program() {
    let shell = Shell::new();
    shell.run(
        "tosa-aot digits.mlir -o libfirst.a --header first.h --cpu x86-64-v2,native
         tosa-aot digits.mlir -o second.o --header second.h --backend cranelift
         tosa-aot small.mlir -o other.a --name small --header small.h --backend cranelift",
    );
    shell.run("nm -gj --defined-only second.o | sed -E 's/[0-9a-f]{16}/HASH/'").is("second_model\nsecond_model_HASH");
    let source = format!(r#"{STRICT} "$HERE/programs/several.c" -x none -o program"#);
    for compiler in
        ["gcc -std=c99", "clang-22 -std=c99 -static", "g++ -std=c++17 -x c++", "clang++-22 -std=c++17 -x c++"]
    {
        shell.run(format!("{compiler} {source} -L. -lfirst second.o other.a; ./program")).is("");
    }
    let shared = "tosa-aot digits.mlir -o first.so --cpu x86-64-v2,native
                  tosa-aot small.mlir -o small.so
                  gcc -shared -Wl,-ztext second.o -o second.so";
    shell.run(format!("{shared}; gcc {source} first.so second.so small.so -Wl,-rpath,.; ./program")).is("");
}

#[test]
fn the_wrapper_checks_buffers_and_owns_its_context() {
    let shell = Shell::new();
    shell.run("tosa-aot small.mlir -o small.o --header small.h");
    for compiler in ["g++", "clang++-22 -fno-exceptions"] {
        shell.run(format!(r#"{compiler} -std=c++17 {STRICT} "$HERE/programs/wrapper.cpp" small.o; ./a.out"#));
    }
    shell.run("tosa-aot small.mlir -o small.so --header small.h");
    shell.run(format!(r#"g++ -std=c++17 {STRICT} "$HERE/programs/wrapper.cpp" small.so -Wl,-rpath,.; ./a.out"#));
}

#[test]
fn a_quantized_port_has_its_scale_in_the_header() {
    let shell = Shell::new();
    let ty = "tensor<3x!quant.uniform<i8:f32, 0.25:-7>>";
    shell.write("q.mlir", format!("func.func @main(%x: {ty}) -> {ty} {{ return %x : {ty} }}"));
    shell.write(
        "main.c",
        r#"#include "q.h"
           int main(void) {
             const tosa_aot_tensor *input = q_model()->functions[0]->inputs[0];
             return input->scale != 0.25 || Q_MAIN_INPUT0_SCALE != 0.25 || input->zero_point != -7 || Q_MAIN_OUTPUT0_ZERO_POINT != -7;
           }"#,
    );
    shell.run("tosa-aot q.mlir -o q.o --header q.h; gcc main.c q.o; ./a.out");
}

#[test]
fn one_artifact_runs_the_best_code_that_a_cpu_has() {
    let shell = Shell::new();
    shell.run(
        r#"tosa-aot digits.mlir -o digits.o --header digits.h --cpu x86-64-v2,x86-64-v4,x86-64-v3
                 gcc -I. "$ROOT/examples/c/main.c" digits.o"#,
    );
    let run_on =
        |cpu| format!(r#"qemu-x86_64 -cpu {cpu} -d in_asm -D trace ./a.out "$ROOT/examples/digits/seven.txt""#);
    for (cpu, variant) in [("Nehalem", "v2"), ("Haswell,-xsave", "v2"), ("Haswell", "v3")] {
        shell.run(run_on(cpu)).says("This is a 7");
        shell.run("grep -o 'digits_x86_64_v.' trace | sort -u").is(&format!("digits_x86_64_{variant}"));
    }
    shell.exits(1, run_on("core2duo")).says("status 3");
}

#[test]
fn a_program_asks_which_variant_runs_forces_another_and_learns_what_its_cpu_lacks() {
    let shell = Shell::new();
    shell.run(format!(
        r#"tosa-aot digits.mlir -o digits.o --header digits.h --cpu x86-64-v2,x86-64-v4,x86-64-v3
           gcc -std=c11 {STRICT} "$HERE/programs/variants.c" digits.o"#
    ));
    let run_on = |cpu| shell.run(format!("qemu-x86_64 -cpu {cpu} ./a.out 2> /dev/null"));
    run_on("Haswell").is("x86-64-v3; x86-64-v4: CPU lacks avx512f; x86-64-v3: runs; x86-64-v2: runs");
    run_on("Haswell,-bmi2").says("x86-64-v2; ").says("x86-64-v3: CPU lacks bmi2;");
    run_on("core2duo").is("CPU lacks sse4.1");
    // The report stays out of the program.
    shell.run("readelf -SW digits.o | grep tosa_aot.report");
    shell.exits(1, "readelf -SW a.out | grep tosa_aot.report");
}

#[test]
fn a_freestanding_model_needs_no_symbol() {
    let shell = Shell::new();
    for backend in BACKENDS {
        let compile = format!("tosa-aot digits.mlir -o digits.a --header digits.h --freestanding --backend {backend}");
        for target in
            ["--target aarch64-linux-gnu", "--target riscv64-linux-gnu", "--cpu x86-64", "--cpu x86-64-v2,x86-64-v3"]
        {
            shell.run(format!("{compile} {target}; nm -uA digits.a")).is("");
        }
        shell.run(format!(r#"gcc {STRICT} -ffreestanding -nostdlib -static "$HERE/programs/freestanding.c" digits.a"#));
        shell.exits(1, "./a.out");
        shell.exits(13, "qemu-x86_64 -cpu core2duo ./a.out");
    }
}

#[test]
fn hostile_names_stay_text() {
    let shell = Shell::new();
    for backend in BACKENDS {
        shell.run(format!(
            r#"tosa-aot names.mlir -o names.o --header names.h --backend {backend} -g
               gcc -std=c99 {STRICT} "$HERE/programs/names.c" names.o; ./a.out"#
        ));
    }
    shell.run("tosa-aot names.mlir -o names.so; tosa-aot inspect names.so --json names.json --html names.html");
    assert_eq!(shell.json("names.json")["functions"][0]["inputs"][0]["name"], "a\"b\\??/ */\n\x1b[2J</script>名1");
    shell.run("grep -oiE '</script|<!--' names.html").is("</script\n</script");
    shell.numpy("np.save('x.npy', np.int8([5]))");
    for command in ["inspect names.so", "bench names.so --runs 1 --profile", "run names.so --input x.npy"] {
        assert!(!shell.run(format!("tosa-aot {command}")).0.contains('\x1b'), "{command}");
    }

    shell.run(r#"cp -- small.mlir $'-a "*\n名.mlir'; tosa-aot -g --output=$'-9 "*\n名.so' --header h.h -- -a*"#);
    shell.run("gcc -fsyntax-only -Wall -Werror h.h; nm -Dj --defined-only ./-9*").says("_9______model");
    shell.exits(2, "tosa-aot small.mlir -o a.so --name 'a; INPUT(b)'").says("not a C identifier");
}
