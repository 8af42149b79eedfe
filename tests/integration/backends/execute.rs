//! Links kernels into a C program, and runs that here or under QEMU.

use std::fs::{self, File};
use std::process::Command;

use tempfile::TempDir;
use tosa_aot_backend_common::KernelObject;
use tosa_aot_ir_cpu::loops::Kernel;
use tosa_aot_machine::Architecture;

use super::cases::{ARGUMENTS, BUFFER_BYTES, OUTPUT};

/// What the output holds before a kernel runs.
pub const FILL: u8 = 0x5a;

pub struct Outcome {
    pub code: u32,
    pub output: Vec<u8>,
}

pub struct Program {
    directory: TempDir,
    /// As GCC and QEMU spell it.
    architecture: &'static str,
}

impl Program {
    pub fn link(kernels: &[Kernel], objects: &[KernelObject], architecture: Architecture) -> Self {
        let architecture = architecture.name();
        let program = Self { directory: TempDir::new().unwrap(), architecture };
        let list: String = kernels.iter().map(|kernel| format!(" X({})", kernel.name)).collect();
        let arguments = ARGUMENTS.map(|argument| format!("(uint8_t *){argument}")).join(", ");
        let header = format!(
            "enum {{ BUFFER_BYTES = {BUFFER_BYTES}, INPUTS = {OUTPUT}, FILL = {FILL} }};\n\
             #define ARGUMENTS {arguments}\n#define KERNELS(X){list}\n"
        );
        program.write("kernels.h", header.as_bytes());
        program.write("harness.c", include_bytes!("harness.c"));
        let names: Vec<String> = (0..objects.len()).map(|index| format!("{index}.o")).collect();
        names.iter().zip(objects).for_each(|(name, object)| program.write(name, &object.bytes));
        program.tool("gcc", names.iter().map(|name| &**name).chain(["harness.c", "-static", "-o", "program"]));
        program
    }

    /// The outcome of each kernel before the first that crashes.
    pub fn run(&self, inputs: &[Vec<u8>], emulated_cpu: Option<&str>) -> Vec<Outcome> {
        self.write("inputs", &inputs.concat());
        let path = self.directory.path().join("program");
        let mut command = Command::new(&path);
        if let Some(cpu) = emulated_cpu {
            command = Command::new(format!("qemu-{}", self.architecture));
            command.args(["-cpu", cpu]).arg(&path);
        }
        command.current_dir(&self.directory).stdin(File::open(self.directory.path().join("inputs")).unwrap());
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        let records = output.stdout.chunks_exact(4 + BUFFER_BYTES).map(|record| record.split_first_chunk().unwrap());
        records.map(|(code, output)| Outcome { code: u32::from_le_bytes(*code), output: output.into() }).collect()
    }

    /// `file:line` of a function, as the debugging information has it.
    pub fn source_line(&self, symbol: &str) -> String {
        let symbols = self.tool("nm", ["program"]);
        let entry = symbols.lines().find(|line| line.ends_with(&format!(" {symbol}"))).unwrap();
        self.tool("addr2line", ["-e", "program", entry.split(' ').next().unwrap()]).trim().into()
    }

    fn write(&self, name: &str, contents: &[u8]) {
        fs::write(self.directory.path().join(name), contents).unwrap();
    }

    fn tool<'a>(&self, name: &str, arguments: impl IntoIterator<Item = &'a str>) -> String {
        let name = format!("{}-linux-gnu-{name}", self.architecture);
        let output = Command::new(&name).args(arguments).current_dir(&self.directory).output();
        let output = output.unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}
