//! The loops of the register tiles that the scheduler picks for real layers, as `--emit asm` prints them.
//!
//! Such a loop should hold nothing but its multiplies, loads and pointer increments. `inner_loops/CPU.txt` records the
//! largest of each layer; `UPDATE_EXPECT=1` refreshes it.

use std::path::Path;
use std::process::Command;

use expect_test::expect_file;
use itertools::Itertools;
use tempfile::NamedTempFile;
use tosa_aot::{Backend, Model, Options, Stage};
use tosa_aot_backend_common::CodegenOptions;
use tosa_aot_ir_cpu::loops::{Address, DotKind, Instruction, Lane, Type};
use tosa_aot_machine::{Feature, Machine};

use super::machine;
use super::write::kernel;
use crate::layers;

const LAYERS: [&str; 6] = ["matmul_f32", "conv_f32", "depthwise_f32", "matmul_i8", "conv_i8", "depthwise_i8"];

/// How the names of the kernels that have a register tile begin.
const TILED_KERNELS: [&str; 2] = ["contraction_", "window_"];

/// Parts of the names of the instructions that multiply.
const MULTIPLIES: [&str; 7] = ["mul", "madd", "macc", "mla", "dot", "vpdp", "vdp"];

#[test]
fn sse2() {
    check("x86_64", "x86-64", &["matmul_f32", "conv_f32", "matmul_i8", "conv_i8"]);
}

#[test]
fn sse4() {
    check("x86_64", "x86-64-v2", &["conv_f32", "matmul_i8", "conv_i8"]);
}

#[test]
fn avx2() {
    check("x86_64", "znver3", &[]);
}

#[test]
fn avx_vnni() {
    check("x86_64", "alderlake", &[]);
}

#[test]
fn avx512() {
    check("x86_64", "x86-64-v4", &[]);
}

#[test]
fn avx512_vnni_amd() {
    check("x86_64", "znver4", &[]);
}

#[test]
fn avx512_vnni_intel() {
    check("x86_64", "sapphirerapids", &[]);
}

#[test]
fn neon() {
    check("aarch64", "cortex-a53", &[]);
}

#[test]
fn neon_dot() {
    check("aarch64", "cortex-a76", &[]);
}

#[test]
fn neon_dot_server() {
    check("aarch64", "neoverse-n1", &[]);
}

#[test]
fn neon_dot_in_order() {
    check("aarch64", "cortex-a55", &[]);
}

#[test]
fn neon_i8mm() {
    check("aarch64", "neoverse-v1", &[]);
}

#[test]
fn riscv() {
    check("riscv64", "sifive-u74", &["matmul_f32", "conv_f32", "matmul_i8", "conv_i8", "depthwise_i8"]);
}

#[test]
fn riscv_vectors_128() {
    check("riscv64", "sifive-p670", &[]);
}

#[test]
fn riscv_vectors_256() {
    check("riscv64", "spacemit-x60", &[]);
}

/// No tile may use the stack, but in the layers that are `known_to_spill`, which docs/targets.md lists.
fn check(architecture: &str, cpu: &str, known_to_spill: &[&str]) {
    let machine = machine(architecture, cpu);
    let (mut spilling, mut record) = (Vec::new(), String::new());
    for layer in LAYERS.into_iter().chain(machine.multiplies_bf16().then_some("matmul_bf16")) {
        let assembly = assembly(layer, &machine, Backend::Llvm);
        let loops = tile_loops(&assembly);
        // Of equals the first, since the later ones take what is left over.
        let largest =
            loops.iter().rev().max_by_key(|tile| tile.multiplies()).unwrap_or_else(|| panic!("no tile in {layer}"));
        let (cycles, least_cycles) = (largest.cycles(&machine), largest.least_cycles(&machine));
        assert!(least_cycles <= cycles, "{layer}: {cycles} cycles are fewer than the bound of {least_cycles}");
        let stack_accesses = loops.iter().map(Loop::stack_accesses).max().unwrap();
        if stack_accesses > 0 {
            spilling.push(layer);
        }
        record += &format!("{layer}: {cycles:.0} cycles, of which the multiplies need {least_cycles:.0}\n");
        record += &format!("  {}\n", largest.instruction_counts());
        record += &format!("  at most {stack_accesses} stack accesses in any tile's loop\n");
    }
    assert_eq!(spilling, known_to_spill, "the layers that spill:\n{record}");
    expect_file![format!("inner_loops/{cpu}.txt")].assert_eq(&record);
}

fn assembly(layer: &str, machine: &Machine, backend: Backend) -> String {
    let mut options = Options::default();
    options.backend = backend;
    options.target = Some(machine.platform().to_string());
    options.cpus = vec![machine.cpu.clone()];
    Model::read(layers::source(layer).as_bytes(), Path::new(layer), &options).unwrap().emit(Stage::Asm).unwrap()
}

/// A basic block that ends in a jump to its own label.
struct Loop<'a> {
    label: &'a str,
    instructions: Vec<&'a str>,
}

/// The innermost loops that multiply, in the kernels that have a register tile.
fn tile_loops(assembly: &str) -> Vec<Loop<'_>> {
    let mut loops = Vec::new();
    let mut is_tiled = false;
    let mut block = Loop { label: "", instructions: Vec::new() };
    for line in assembly.lines() {
        if let Some(label) = line.strip_suffix(':') {
            if !label.starts_with(".L") {
                is_tiled = TILED_KERNELS.iter().any(|prefix| label.starts_with(prefix));
            }
            block = Loop { label, instructions: Vec::new() };
        } else if mnemonic(line).is_some() {
            block.instructions.push(line);
            if is_tiled && line.split_whitespace().last() == Some(block.label) && block.multiplies() > 0 {
                loops.push(Loop { label: block.label, instructions: block.instructions.clone() });
            }
        }
    }
    loops
}

/// None for a label, a directive or a comment.
fn mnemonic(line: &str) -> Option<&str> {
    let word = line.strip_prefix('\t')?.split_whitespace().find(|word| *word != "{vex}")?;
    word.starts_with(|first: char| first.is_ascii_alphabetic()).then_some(word)
}

fn is_multiply(line: &str) -> bool {
    mnemonic(line).is_some_and(|name| MULTIPLIES.iter().any(|part| name.contains(part)))
}

impl Loop<'_> {
    fn multiplies(&self) -> usize {
        self.instructions.iter().filter(|line| is_multiply(line)).count()
    }

    fn stack_accesses(&self) -> usize {
        let names_stack =
            |line: &str| line.split(|c: char| !c.is_alphanumeric()).any(|word| ["sp", "rsp"].contains(&word));
        self.instructions.iter().filter(|line| names_stack(line)).count()
    }

    fn instruction_counts(&self) -> String {
        let counts = self.instructions.iter().filter_map(|line| mnemonic(line)).counts();
        counts.into_iter().sorted().map(|(name, count)| format!("{count} {name}")).join(", ")
    }

    /// Of one iteration.
    fn cycles(&self, machine: &Machine) -> f64 {
        let assembly = format!("{}:\n{}", self.label, self.instructions.join("\n"));
        llvm_mca(machine, &assembly, "Total Cycles:") / ITERATIONS
    }

    /// What the multiplies of one iteration need of the core's ports. Their latency would be no bound: without the
    /// loads between them, they seem to depend on each other through the registers that they reuse.
    fn least_cycles(&self, machine: &Machine) -> f64 {
        // RISC-V's `vset` says how wide the multiplies that follow it are.
        let mut lines = self.instructions.iter().filter(|line| is_multiply(line) || line.starts_with("\tvset"));
        llvm_mca(machine, &lines.join("\n"), "Block RThroughput:")
    }
}

const ITERATIONS: f64 = 200.0;

/// A figure from LLVM's model of the CPU, for instructions that repeat.
fn llvm_mca(machine: &Machine, assembly: &str, heading: &str) -> f64 {
    let file = NamedTempFile::new().unwrap();
    // A loop that sets no vector type would be taken to use the widest.
    let setting =
        if machine.has(Feature::Vector) { "# LLVM-MCA-RISCV-LMUL M1\n# LLVM-MCA-RISCV-SEW E32\n" } else { "" };
    std::fs::write(&file, format!("{setting}{assembly}\n")).unwrap();
    let options = [format!("-mtriple={}", machine.platform()), format!("-mcpu={}", machine.cpu)];
    let output =
        Command::new("llvm-mca-22").args(options).arg(format!("-iterations={ITERATIONS}")).arg(file.path()).output();
    let output = output.expect("llvm-mca-22 is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout).unwrap();
    report.lines().find_map(|line| line.strip_prefix(heading)).unwrap().trim().parse().unwrap()
}

#[test]
fn cranelift_selects_dot_products() {
    for (architecture, cpu, instruction) in [
        ("x86_64", "x86-64-v2", "pmaddwd"),
        ("x86_64", "alderlake", "vpdpbusd"),
        ("x86_64", "znver4", "vpdpbusd"),
        ("aarch64", "cortex-a76", "sdot"),
    ] {
        let assembly = assembly("matmul_i8", &machine(architecture, cpu), Backend::Cranelift);
        assert!(assembly.contains(instruction), "{cpu}");
    }
}

/// None of the layers has these kinds on these CPUs.
#[test]
fn llvm_selects_the_other_dot_products() {
    for (cpu, kind, instruction) in
        [("znver4", DotKind::I16I16, "vpdpwssd"), ("sierraforest", DotKind::I8I8, "vpdpbssd")]
    {
        let machine = machine("x86_64", cpu);
        let ty = Type::new(Lane::I32, machine.target().lanes() as u16);
        let kernels = [kernel("dot", 3, |writer| {
            let start_of = |buffer| Address { buffer, index: None, offset: 0 };
            let [sum, a, b] = [0, 1, 2].map(|buffer| writer.load(ty, start_of(buffer)));
            let sum = writer.define(ty, Instruction::Dot(kind, sum, a, b));
            writer.store(start_of(0), sum);
        })];
        let assembly = tosa_aot_backend_llvm::emit_assembly(&kernels, &machine, &CodegenOptions::default()).unwrap();
        assert_eq!(assembly.matches(instruction).count(), 1, "{cpu}");
    }
}
