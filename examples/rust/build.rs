//! Compiles the model with the command, so that building this crate needs no LLVM.

use std::env;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (model, out) = ("../digits/digits.mlir", env::var("OUT_DIR")?);
    let compiler = env::var_os("TOSA_AOT").unwrap_or("tosa-aot".into());
    let output = format!("{out}/libdigits.a");
    // A program for other machines would name their CPUs here.
    let status = Command::new(compiler).args([model, "-o", &output, "--cpu", "native"]).status()?;
    assert!(status.success(), "tosa-aot refused the model");

    println!("cargo::rerun-if-changed={model}");
    println!("cargo::rerun-if-env-changed=TOSA_AOT");
    println!("cargo::rustc-link-search={out}");
    println!("cargo::rustc-link-lib=static=digits");
    Ok(())
}
