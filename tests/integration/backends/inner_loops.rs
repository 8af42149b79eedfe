//! A register tile's loop must hold nothing but its multiplies, loads and pointer increments.

use std::collections::BTreeMap;
use std::process::Command;

use expect_test::{Expect, expect};
use itertools::Itertools;
use tempfile::NamedTempFile;
use tosa_aot_backend_common::CodegenOptions;
use tosa_aot_ir_cpu::loops::{Address, DotKind, Instruction, Kernel, Lane, Type};
use tosa_aot_machine::Target;
use tosa_aot_machine::{Feature, Machine};

use super::machine;
use super::write::kernel;

/// Parts of the names of the instructions that multiply and accumulate, and of those that set their width.
const ARITHMETIC: &[&str] = &["mul", "madd", "macc", "mla", "dot", "vpdp", "paddd", "addps", "vset"];

/// Multiplies `rows` of broadcast words by `columns` of vectors: floats, or the machine's kind of dot product.
fn tile(target: &Target, dot: Option<DotKind>, rows: i64, columns: i64) -> Kernel {
    let ty = Type::new(if dot.is_some() { Lane::I32 } else { Lane::F32 }, target.lanes() as u16);
    let bytes = i64::from(ty.bits() / 8);
    let steps = if dot.is_some() && target.dot_squares { 2 } else { 1 };
    kernel("tile", 3, |w| {
        let zeros = vec![w.constant(ty, 0); (rows * columns) as usize];
        let sums = w.repeat(64, &zeros, |w, k, sums| {
            let (inputs, panel) = (w.address(0, k, steps * 4, 0), w.address(1, k, steps * columns * bytes, 0));
            let mut sums = sums.to_vec();
            for step in 0..steps {
                let offsets = (step * columns..(step + 1) * columns).map(|vector| vector * bytes);
                let weights: Vec<_> = offsets.map(|offset| w.load(ty, Address { offset, ..panel })).collect();
                for (row, sums) in (0..).zip(sums.chunks_mut(weights.len())) {
                    let word = w.load(ty.with_lanes(1), Address { offset: 256 * row + 4 * step, ..inputs });
                    let a = w.define(ty, Instruction::Splat(word));
                    for (sum, &b) in sums.iter_mut().zip(&weights) {
                        let product =
                            dot.map_or(Instruction::MulAdd(a, b, *sum), |kind| Instruction::Dot(kind, *sum, a, b));
                        *sum = w.define(ty, product);
                    }
                }
            }
            sums
        });
        for (sum, position) in sums.into_iter().zip(0..) {
            w.store(Address { buffer: 2, index: None, offset: position * bytes }, sum);
        }
    })
}

/// Counts the instructions of a tile's loop, from its label to the jump back, and compares the cycles that they
/// take with those of the arithmetic alone.
fn check(machine: Machine, dot: Option<DotKind>, (rows, columns): (i64, i64), expected: Expect) {
    let kernels = [tile(&machine.target(), dot, rows, columns)];
    let assembly = tosa_aot_backend_llvm::emit_assembly(&kernels, &machine, &CodegenOptions::default()).unwrap();
    println!("{assembly}");
    let (_, after_label) = assembly.split_once(".LBB0_1:").unwrap();
    let (body, _) = after_label.split_once(".LBB0_1").unwrap();
    assert!(!["%rsp", "[sp", "(sp)"].iter().any(|stack| body.contains(stack)), "the loop spills");
    let body = format!("{body}again");
    let instructions = body.lines().filter(|line| mnemonic(line).is_some());
    let counts: BTreeMap<_, _> = instructions.clone().filter_map(mnemonic).counts().into_iter().collect();
    let counts = counts.iter().map(|(name, count)| format!("{count} {name}")).join(", ");
    let is_arithmetic = |line: &&str| ARITHMETIC.iter().any(|part| mnemonic(line).unwrap().contains(part));
    let [all, least] = [instructions.clone().join("\n"), instructions.filter(is_arithmetic).join("\n")]
        .map(|lines| modelled_cycles(&machine, &lines));
    expected.assert_eq(&format!("{all:.0} cycles for {least:.0}: {counts}"));
}

fn mnemonic(line: &str) -> Option<&str> {
    line.strip_prefix('\t')?.split_whitespace().find(|word| *word != "{vex}").filter(|word| !word.starts_with("//"))
}

/// Of one iteration, by LLVM's model of the CPU.
fn modelled_cycles(machine: &Machine, assembly: &str) -> f64 {
    const ITERATIONS: f64 = 200.0;
    let file = NamedTempFile::new().unwrap();
    // A loop that sets no vector type would be taken to use the widest.
    let setting =
        if machine.has(Feature::Vector) { "# LLVM-MCA-RISCV-LMUL M1\n# LLVM-MCA-RISCV-SEW E32\n" } else { "" };
    std::fs::write(&file, format!("{setting}again:\n{assembly}\n")).unwrap();
    let options = [format!("-mtriple={}", machine.triple()), format!("-mcpu={}", machine.cpu)];
    let output =
        Command::new("llvm-mca-22").args(options).arg(format!("-iterations={ITERATIONS}")).arg(file.path()).output();
    let output = output.expect("llvm-mca-22 is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout).unwrap();
    let total = report.lines().find_map(|line| line.strip_prefix("Total Cycles:")).unwrap();
    total.trim().parse::<f64>().unwrap() / ITERATIONS
}

#[test]
fn avx512() {
    let zen = || machine("x86_64", "znver4");
    check(
        zen(),
        None,
        (6, 4),
        expect!["30 cycles for 24: 2 addq, 1 decq, 1 jne, 6 vbroadcastss, 24 vfmadd231ps, 4 vmovups"],
    );
    check(
        zen(),
        None,
        (14, 2),
        expect!["42 cycles for 28: 1 addq, 1 decq, 1 jne, 1 subq, 14 vbroadcastss, 28 vfmadd231ps, 2 vmovups"],
    );
    check(zen(), None, (28, 1), expect!["28 cycles for 28: 2 addq, 1 decq, 1 jne, 28 vfmadd231ps, 1 vmovups"]);
    check(
        zen(),
        Some(DotKind::U8I8),
        (9, 3),
        expect!["61 cycles for 54: 2 addq, 1 decq, 1 jne, 3 vmovdqu64, 9 vpbroadcastd, 27 vpdpbusd"],
    );
    check(
        zen(),
        Some(DotKind::I16I16),
        (6, 4),
        expect!["52 cycles for 48: 2 addq, 1 decq, 1 jne, 4 vmovdqu64, 6 vpbroadcastd, 24 vpdpwssd"],
    );
    check(
        machine("x86_64", "sapphirerapids"),
        None,
        (6, 4),
        expect!["24 cycles for 24: 2 addq, 1 decq, 1 jne, 6 vbroadcastss, 24 vfmadd231ps, 4 vmovups"],
    );
    check(
        machine("x86_64", "skylake-avx512"),
        Some(DotKind::I16I16),
        (6, 4),
        expect!["21 cycles for 39: 2 addq, 1 decq, 1 jne, 4 vmovdqu64, 24 vpaddd, 6 vpbroadcastd, 24 vpmaddwd"],
    );
}

#[test]
fn avx2() {
    check(
        machine("x86_64", "x86-64-v3"),
        None,
        (6, 2),
        expect!["6 cycles for 6: 2 addq, 1 decq, 1 jne, 6 vbroadcastss, 12 vfmadd231ps, 2 vmovups"],
    );
    check(
        machine("x86_64", "znver3"),
        Some(DotKind::I16I16),
        (6, 2),
        expect!["9 cycles for 18: 2 addq, 1 decq, 1 jne, 2 vmovdqu, 12 vpaddd, 6 vpbroadcastd, 12 vpmaddwd"],
    );
    check(
        machine("x86_64", "alderlake"),
        Some(DotKind::U8I8),
        (6, 2),
        expect!["6 cycles for 6: 2 addq, 1 decq, 1 jne, 2 vmovdqu, 6 vpbroadcastd, 12 vpdpbusd"],
    );
    check(
        machine("x86_64", "sierraforest"),
        Some(DotKind::I8I8),
        (6, 2),
        expect!["6 cycles for 6: 2 addq, 1 decq, 1 jne, 6 vbroadcastss, 2 vmovups, 12 vpdpbssd"],
    );
}

#[test]
fn sse4() {
    check(
        machine("x86_64", "x86-64-v2"),
        None,
        (6, 2),
        expect!["15 cycles for 31: 12 addps, 2 addq, 1 decq, 1 jne, 5 movaps, 6 movss, 2 movups, 12 mulps, 6 shufps"],
    );
    check(
        machine("x86_64", "x86-64-v2"),
        Some(DotKind::I16I16),
        (6, 2),
        expect!["13 cycles for 33: 2 addq, 1 decq, 1 jne, 6 movd, 5 movdqa, 2 movdqu, 12 paddd, 12 pmaddwd, 6 pshufd"],
    );
}

#[test]
fn neon() {
    check(
        machine("aarch64", "cortex-a53"),
        None,
        (6, 4),
        expect!["64 cycles for 24: 2 add, 1 b.ne, 24 fmla, 2 ldp, 6 ldr, 1 subs"],
    );
    check(
        machine("aarch64", "neoverse-v1"),
        None,
        (6, 4),
        expect!["6 cycles for 6: 2 add, 1 b.ne, 24 fmla, 2 ldp, 6 ldr, 1 subs"],
    );
    check(
        machine("aarch64", "cortex-a76"),
        None,
        (6, 4),
        expect!["24 cycles for 24: 2 add, 1 b.ne, 24 fmla, 2 ldp, 6 ldr, 1 subs"],
    );
    check(
        machine("aarch64", "cortex-a76"),
        Some(DotKind::I8I8),
        (6, 4),
        expect!["14 cycles for 12: 2 add, 1 b.ne, 2 ldp, 6 ldr, 24 sdot, 1 subs"],
    );
    check(
        machine("aarch64", "neoverse-v1"),
        Some(DotKind::I8I8),
        (10, 2),
        expect!["7 cycles for 5: 2 add, 1 b.ne, 2 ldp, 10 ldr, 5 mov, 20 smmla, 1 subs, 2 zip1, 2 zip2"],
    );
    check(
        machine("aarch64", "cortex-a53"),
        Some(DotKind::I16I16),
        (6, 3),
        expect!["59 cycles for 36: 2 add, 1 b.ne, 1 ldp, 7 ldr, 18 smlal, 18 smlal2, 1 subs, 3 tbl"],
    );
}

#[test]
fn riscv() {
    check(
        machine("riscv64", "sifive-u74"),
        None,
        (4, 2),
        expect!["27 cycles for 16: 3 addi, 1 bnez, 8 flw, 16 fmadd.s"],
    );
    check(
        machine("riscv64", "sifive-u74"),
        Some(DotKind::I16I16),
        (3, 2),
        expect!["43 cycles for 24: 24 add, 3 addi, 1 bnez, 7 lw, 24 mul, 7 slli, 14 srai"],
    );
    check(
        machine("riscv64", "spacemit-x60"),
        None,
        (6, 4),
        expect!["44 cycles for 24: 6 addi, 1 bnez, 6 flw, 24 vfmacc.vf, 4 vle32.v"],
    );
    check(
        machine("riscv64", "spacemit-x60"),
        Some(DotKind::I16I16),
        (6, 3),
        expect![
            "86 cycles for 45: 5 addi, 1 bnez, 6 lw, 6 srli, 3 vle8.v, 6 vnsrl.wi, 3 vsetivli, 3 vsetvli, 36 vwmacc.vx"
        ],
    );
}

#[test]
fn cranelift_selects_dot_products() {
    for (architecture, cpu, instruction) in [
        ("x86_64", "x86-64-v2", "pmaddwd"),
        ("x86_64", "alderlake", "vpdpbusd"),
        ("x86_64", "znver4", "vpdpbusd"),
        ("aarch64", "cortex-a76", "sdot"),
    ] {
        let machine = machine(architecture, cpu);
        let target = tosa_aot_backend_cranelift::target(&machine);
        let kernels = [tile(&target, Some(target.dot), 4, 2)];
        let assembly = tosa_aot_backend_cranelift::emit_assembly(&kernels, &machine, &CodegenOptions::default());
        assert_eq!(assembly.unwrap().matches(instruction).count(), 8, "{cpu}");
    }
}
