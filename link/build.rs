//! Links lld, and compiles `runtime-cpu` for every target, so that the compiler needs no other program.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The architecture, and what `llc` needs besides its triple.
const TARGETS: [(&str, &[&str]); 3] = [
    // Padding would add 300 bytes.
    (
        "x86_64",
        &["-align-all-functions=1", "-x86-experimental-pref-innermost-loop-alignment=0", "-enable-shrink-wrap=false"],
    ),
    ("aarch64", &[]),
    ("riscv64", &["-mattr=+m,+a,+f,+d,+c", "-target-abi=lp64d"]),
];

const ENTRY_POINTS: &str = "tosa_aot_get_model,tosa_aot_workspace_bytes,tosa_aot_context_bytes,tosa_aot_create,\
                            tosa_aot_invoke,tosa_aot_destroy,tosa_aot_last_error,tosa_aot_profile,\
                            tosa_aot_count_passes,tosa_aot_set_shapes,tosa_aot_output_shape,tosa_aot_reset,\
                            tosa_aot_create_variant,tosa_aot_variant,tosa_aot_create_error";

/// The functions that are compiled for size, less their prefix.
const SELDOM_RUN: [&str; 7] =
    ["workspace_bytes", "context_bytes", "create_variant", "check_request", "destroy", "set_shapes", "output_shape"];

fn main() {
    let llvm = llvm_prefix();
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag("-fno-rtti")
        .warnings(false)
        .include(llvm.join("include"))
        .file("src/lld.cpp")
        .compile("tosa_aot_lld");
    println!("cargo::rustc-link-search=native={}", llvm.join("lib").display());
    println!("cargo::rustc-link-lib=static:-bundle=lldELF");
    println!("cargo::rustc-link-lib=static:-bundle=lldCommon");

    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let untarget = build_untarget(&llvm, &out);
    for system in ["linux", "freestanding"] {
        for sizes in ["fixed", "varying"] {
            let portable = portable_runtime(system, sizes, &untarget, &out);
            for (architecture, flags) in TARGETS {
                retarget(&llvm, &portable, architecture, flags, &out.join(format!("{architecture}-{system}-{sizes}")));
            }
        }
    }
    for (architecture, _) in TARGETS {
        let stub = out.join(format!("{architecture}-libc.so"));
        run(Command::new(llvm.join("bin/llvm-ifs"))
            .arg(format!("--target={architecture}-unknown-linux-gnu"))
            .arg(format!("--output-elf={}", stub.display()))
            .arg("../runtime-cpu/libc.ifs"));
    }
    for path in ["src/lld.cpp", "untarget.cpp", "../runtime-cpu/src", "../runtime-cpu/arch", "../runtime-cpu/libc.ifs"]
    {
        println!("cargo::rerun-if-changed={path}");
    }
}

fn llvm_prefix() -> PathBuf {
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    env::var_os("LLVM_SYS_221_PREFIX")
        .map_or_else(|| run(Command::new("llvm-config").arg("--prefix")).trim().into(), PathBuf::from)
}

/// Builds `untarget.cpp`, and returns the program's path.
fn build_untarget(llvm: &Path, out: &Path) -> PathBuf {
    let program = out.join("untarget");
    let libraries =
        run(Command::new(llvm.join("bin/llvm-config")).args(["--libs", "--system-libs", "bitreader", "bitwriter"]));
    let mut compiler = cc::Build::new().cpp(true).include(llvm.join("include")).get_compiler().to_command();
    run(compiler
        .args(["untarget.cpp", "-o"])
        .arg(&program)
        .arg(format!("-L{}", llvm.join("lib").display()))
        .arg(format!("-Wl,-rpath,{}", llvm.join("lib").display()))
        .args(libraries.split_whitespace()));
    program
}

/// The runtime as LLVM bitcode that names no target. Compiling it for each would need that target's Rust library.
///
/// LLVM reads the bitcode of every earlier release, so rustc's LLVM need only be no newer than the one linked.
fn portable_runtime(system: &str, sizes: &str, untarget: &Path, out: &Path) -> PathBuf {
    let path = out.join(format!("{system}-{sizes}.bc"));
    run(Command::new(env::var_os("RUSTC").expect("cargo sets RUSTC"))
        .args(["../runtime-cpu/src/lib.rs", "--crate-name=runtime", "--crate-type=lib", "--edition=2024"])
        .args(["--emit=llvm-bc", "-Copt-level=2", "-Cpanic=abort", "-Ccodegen-units=1"])
        .args(["-Cno-vectorize-loops", "-Cno-vectorize-slp", "-Cllvm-args=-unroll-runtime=false"])
        .args(SELDOM_RUN.map(|name| format!("-Cllvm-args=-force-attribute=tosa_aot_{name}:minsize")))
        .args(["-Cforce-unwind-tables=yes", "--cfg=artifact", "--cfg", system, "--cfg", sizes, "-o"])
        .arg(&path));
    run(Command::new(untarget).arg(&path));
    path
}

/// Joins the portable runtime with an architecture's own functions, into the object file `stem.o`.
fn retarget(llvm: &Path, portable: &Path, architecture: &str, flags: &[&str], stem: &Path) {
    let tool = |name: &str| Command::new(llvm.join("bin").join(name));
    let (bitcode, triple) = (stem.with_extension("bc"), format!("-mtriple={architecture}-unknown-linux-gnu"));
    run(tool("llvm-link").arg(portable).arg(format!("../runtime-cpu/arch/{architecture}.ll")).arg("-o").arg(&bitcode));
    run(tool("opt")
        .args([&triple, "-passes=internalize,ipsccp,cgscc(inline),function(instcombine,simplifycfg),globaldce"])
        .arg(format!("-internalize-public-api-list={ENTRY_POINTS}"))
        .args([&bitcode, Path::new("-o"), &bitcode]));
    run(tool("llc").args([&triple, "-O2", "-relocation-model=pic", "-filetype=obj"]).args(flags).args([
        &bitcode,
        Path::new("-o"),
        &stem.with_extension("o"),
    ]));
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
