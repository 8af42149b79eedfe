//! The command, the library and the artifacts, used as their manuals say: from a shell, from C and C++, and from Rust.

mod api;
mod artifact;
mod checkpoints;
mod compiling;
mod compressed;
mod embedding;
mod examples;
mod files;
mod guest;
mod looking;
mod masks;
mod names;
mod outputs;
mod profiles;
mod release;
mod sizes;
mod state;
mod systems;
mod targets;
mod threads;
mod tools;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const BACKENDS: [&str; 2] = ["llvm", "cranelift"];

/// A temporary directory that holds the files of `models/`, and `digits.mlir`.
pub struct Shell(TempDir);

/// What a script printed, on standard output and then standard error.
pub struct Printed(String);

impl Shell {
    pub fn new() -> Self {
        let shell = Self(TempDir::new().unwrap());
        shell.run(r#"cp "$HERE"/models/* "$ROOT/examples/digits/digits.mlir" ."#);
        shell
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    /// Runs a script whose every command must succeed.
    #[track_caller]
    pub fn run(&self, script: impl AsRef<str>) -> Printed {
        self.exits(0, script)
    }

    #[track_caller]
    pub fn exits(&self, status: i32, script: impl AsRef<str>) -> Printed {
        let (found, printed) = self.attempt(script.as_ref());
        assert_eq!(found, status, "{}\n{}", script.as_ref(), printed.0);
        printed
    }

    fn attempt(&self, script: &str) -> (i32, Printed) {
        let programs = Path::new(env!("CARGO_BIN_EXE_tosa-aot")).parent().unwrap();
        let output = Command::new("bash")
            .args(["-euo", "pipefail", "-c", &format!("{script}\nexit")])
            .current_dir(&self.0)
            .env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()))
            .env("ROOT", ROOT)
            .env("TOOLS", programs.with_file_name("tools"))
            .env("HERE", format!("{ROOT}/tests/integration/product"))
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            Printed(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into()),
        )
    }

    /// Runs lines of Python, less their indentation, with `np` imported.
    #[track_caller]
    pub fn numpy(&self, program: &str) {
        self.write("script.py", format!("import numpy as np\n{}", program.lines().map(str::trim).join("\n")));
        self.run("/usr/bin/python3 script.py");
    }
}

impl Printed {
    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.0.contains(words), "no `{words}` in:\n{}", self.0);
        self
    }

    #[track_caller]
    pub fn is(&self, text: &str) {
        assert_eq!(self.0.trim(), text);
    }
}
