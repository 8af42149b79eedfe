//! Links lld, and compiles the runtimes for every target, so that the compiler needs no other program.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Each `Platform::code_triple`, with its file in `runtime-cpu/src/os`.
const PLATFORMS: [(&str, &str); 8] = [
    ("x86_64-unknown-linux-gnu", "linux"),
    ("aarch64-unknown-linux-gnu", "linux"),
    ("riscv64-unknown-linux-gnu", "linux"),
    ("x86_64-unknown-linux-android", "linux"),
    ("aarch64-unknown-linux-android", "linux"),
    ("x86_64-apple-macosx11.0.0", "macos"),
    ("aarch64-apple-macosx11.0.0", "macos"),
    ("x86_64-pc-windows-gnu", "windows"),
];

/// The fields of `Builds` in `src/runtime.rs`. Each is also a `cfg` of the runtime.
const BUILDS: [&str; 3] = ["serial", "fixed", "varying"];

/// What `llc` needs besides the triple, if that has the word.
const FLAGS: [(&str, &[&str]); 3] = [
    // Padding would add 300 bytes.
    (
        "x86_64",
        &["-align-all-functions=1", "-x86-experimental-pref-innermost-loop-alignment=0", "-enable-shrink-wrap=false"],
    ),
    ("riscv64", &["-mattr=+m,+a,+f,+d,+c", "-target-abi=lp64d"]),
    ("apple", &["-frame-pointer=all"]),
];

const ENTRY_POINTS: &str = "tosa_aot_get_model,tosa_aot_workspace_bytes,tosa_aot_context_bytes,tosa_aot_create,\
                            tosa_aot_invoke,tosa_aot_destroy,tosa_aot_last_error,tosa_aot_profile,\
                            tosa_aot_measure,tosa_aot_set_shapes,tosa_aot_output_shape,tosa_aot_reset,\
                            tosa_aot_create_variant,tosa_aot_create_on,tosa_aot_variant,tosa_aot_create_error";

/// The functions that are compiled for size, less their prefix.
const SELDOM_RUN: [&str; 7] =
    ["workspace_bytes", "context_bytes", "create_on", "check_request", "destroy", "set_shapes", "output_shape"];

fn main() {
    let llvm = llvm_prefix();
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag("-fno-rtti")
        .warnings(false)
        .include(llvm.join("include"))
        .files(["src/lld.cpp", "src/objcopy.cpp"])
        .compile("tosa_aot_lld");
    println!("cargo::rustc-link-search=native={}", llvm.join("lib").display());
    for library in ["lldCOFF", "lldELF", "lldMachO", "lldCommon"] {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }

    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    build_runtimes(&llvm, &out);
    build_stubs(&llvm, &out);
    for path in ["src/lld.cpp", "src/objcopy.cpp", "untarget.cpp"] {
        println!("cargo::rerun-if-changed={path}");
    }
    for directory in ["common", "cpu/src", "cpu/arch", "cpu/imports", "vulkan/src"] {
        println!("cargo::rerun-if-changed=../runtime-{directory}");
    }
}

/// Builds the runtime's objects, and lists them in `runtimes.rs`.
fn build_runtimes(llvm: &Path, out: &Path) {
    let untarget = &build_untarget(llvm, out);
    let object = |triple: &str, system: &str, build: &str| out.join(format!("{triple}-{system}-{build}.o"));
    std::thread::scope(|scope| {
        for build in BUILDS {
            scope.spawn(move || {
                for system in ["linux", "macos", "windows", "freestanding"] {
                    let portable = portable_runtime("cpu", system, build, untarget, out);
                    for (triple, _) in PLATFORMS.iter().filter(|(_, own)| [own, "freestanding"].contains(&system)) {
                        retarget(llvm, &portable, triple, &object(triple, system, build));
                    }
                }
            });
        }
        let portable = portable_runtime("vulkan", "vulkan", "varying", untarget, out);
        for triple in PLATFORMS.map(|(triple, _)| triple).into_iter().filter(|triple| has_vulkan(triple)) {
            retarget(llvm, &portable, triple, &object(triple, "vulkan", "varying"));
        }
    });
    let entries = PLATFORMS.map(|(triple, system)| {
        let [hosted, freestanding] = [system, "freestanding"].map(|system| {
            let fields = BUILDS.map(|build| format!("{build}: include_bytes!({:?})", object(triple, system, build)));
            format!("Builds {{ {} }}", fields.join(", "))
        });
        let vulkan =
            has_vulkan(triple).then(|| format!("Some(include_bytes!({:?}))", object(triple, "vulkan", "varying")));
        let vulkan = vulkan.as_deref().unwrap_or("None");
        format!("({triple:?}, RuntimeFiles {{ hosted: {hosted}, freestanding: {freestanding}, vulkan: {vulkan} }})")
    });
    write(&out.join("runtimes.rs"), &format!("[{}]", entries.join(",\n")));
}

fn has_vulkan(triple: &str) -> bool {
    triple.ends_with("linux-gnu")
}

/// Builds what stands for each system's library in a link, and lists that in `stubs.rs`.
fn build_stubs(llvm: &Path, out: &Path) {
    let mut entries = Vec::new();
    let mut stub = |name: &str| {
        entries.push(format!("({name:?}, include_bytes!({:?}))", out.join(name)));
        out.join(name)
    };
    for architecture in ["x86_64", "aarch64", "riscv64"] {
        for soname in ["libc.so.6", "libc.so"] {
            run(Command::new(llvm.join("bin/llvm-ifs"))
                .arg(format!("--target={architecture}-unknown-linux-gnu"))
                .arg(format!("--soname={soname}"))
                .arg(format!("--output-elf={}", stub(&format!("{architecture}-{soname}")).display()))
                .arg("../runtime-cpu/imports/libc.ifs"));
        }
    }
    run(Command::new(llvm.join("bin/llvm-dlltool"))
        .args(["-m", "i386:x86-64", "-d", "../runtime-cpu/imports/kernel32.def", "-l"])
        .arg(stub("x86_64-kernel32")));
    write(&out.join("stubs.rs"), &format!("[{}]", entries.join(",\n")));
}

fn write(path: &Path, text: &str) {
    std::fs::write(path, text).unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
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
fn portable_runtime(device: &str, system: &str, build: &str, untarget: &Path, out: &Path) -> PathBuf {
    let path = out.join(format!("{system}-{build}.bc"));
    run(Command::new(env::var_os("RUSTC").expect("cargo sets RUSTC"))
        .args([
            &format!("../runtime-{device}/src/lib.rs"),
            "--crate-name=runtime",
            "--crate-type=lib",
            "--edition=2024",
        ])
        .args(["--emit=llvm-bc", "-Copt-level=2", "-Cpanic=abort", "-Ccodegen-units=1"])
        .args(["-Cno-vectorize-loops", "-Cno-vectorize-slp", "-Cllvm-args=-unroll-runtime=false"])
        .args(SELDOM_RUN.map(|name| format!("-Cllvm-args=-force-attribute=tosa_aot_{name}:minsize")))
        .args([
            "-Cforce-unwind-tables=yes",
            "--cfg=artifact",
            &format!("--cfg=system={system:?}"),
            "--cfg",
            build,
            "-o",
        ])
        .arg(&path));
    run(Command::new(untarget).arg(&path));
    path
}

/// Joins the portable runtime with an architecture's own functions, into an object file.
fn retarget(llvm: &Path, portable: &Path, triple: &str, object: &Path) {
    let tool = |name: &str| Command::new(llvm.join("bin").join(name));
    let flags = FLAGS.iter().filter(|(word, _)| triple.contains(word)).flat_map(|(_, flags)| *flags);
    let own = format!("../runtime-cpu/arch/{}", triple.split('-').next().unwrap_or_default());
    let replaced = triple.contains("windows").then(|| format!("--override={own}-windows.ll"));
    let (bitcode, triple) = (object.with_extension("bc"), format!("-mtriple={triple}"));
    run(tool("llvm-link").arg(portable).arg(format!("{own}.ll")).args(replaced).arg("-o").arg(&bitcode));
    run(tool("opt")
        .args([&triple, "-passes=internalize,ipsccp,cgscc(inline),function(instcombine,simplifycfg),globaldce"])
        .arg(format!("-internalize-public-api-list={ENTRY_POINTS}"))
        .args([&bitcode, Path::new("-o"), &bitcode]));
    run(tool("llc").args([&triple, "-O2", "-relocation-model=pic", "-filetype=obj"]).args(flags).args([
        &bitcode,
        Path::new("-o"),
        object,
    ]));
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
