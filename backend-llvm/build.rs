//! Builds the few functions that LLVM's C API lacks.

use std::path::PathBuf;
use std::process::Command;

fn main() {
    // As llvm-sys looks for it.
    let config = std::env::var_os("LLVM_SYS_221_PREFIX")
        .map_or("llvm-config".into(), |prefix| PathBuf::from(prefix).join("bin/llvm-config"));
    let output = Command::new(config).arg("--includedir").output().expect("LLVM 22's bin must be on PATH");
    let include = String::from_utf8(output.stdout).expect("LLVM's path is UTF-8");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag("-fno-rtti")
        .warnings(false)
        .include(include.trim())
        .file("src/shim.cpp")
        .compile("tosa_aot_llvm_shim");
    println!("cargo::rerun-if-changed=src/shim.cpp");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
}
