//! A register tile's loop must hold nothing but its multiplies, loads and pointer increments.

use std::collections::BTreeMap;

use expect_test::{Expect, expect};
use tosa_aot_ir::loops::{Address, DotKind, Instruction, Kernel, Lane, Type};
use tosa_aot_ir::machine::{CodegenOptions, Machine};
use tosa_aot_ir::target::Target;

use super::machine;
use super::write::kernel;

/// Multiplies `rows` of broadcast words by `columns` of vectors: floats, or the machine's kind of dot product.
fn tile(target: &Target, dot: Option<DotKind>, rows: i64, columns: i64) -> Kernel {
    let ty = Type::new(if dot.is_some() { Lane::I32 } else { Lane::F32 }, target.lanes() as u16);
    let bytes = i64::from(ty.bits() / 8);
    kernel("tile", 3, |w| {
        let zeros = vec![w.constant(ty, 0); (rows * columns) as usize];
        let sums = w.repeat(64, &zeros, |w, k, sums| {
            let panel = w.address(1, k, columns * bytes, 0);
            let weights: Vec<_> = (0..columns).map(|n| w.load(ty, Address { offset: n * bytes, ..panel })).collect();
            let mut next = Vec::new();
            for m in 0..rows {
                let address = w.address(0, k, 4, 256 * m);
                let word = w.load(ty.with_lanes(1), address);
                let a = w.define(ty, Instruction::Splat(word));
                for &b in &weights {
                    let sum = sums[next.len()];
                    let product = dot.map_or(Instruction::MulAdd(a, b, sum), |kind| Instruction::Dot(kind, sum, a, b));
                    next.push(w.define(ty, product));
                }
            }
            next
        });
        for (sum, position) in sums.into_iter().zip(0..) {
            w.store(Address { buffer: 2, index: None, offset: position * bytes }, sum);
        }
    })
}

/// Counts the instructions of a tile's loop, from its label to the jump back.
fn check(machine: Machine, dot: Option<DotKind>, (rows, columns): (i64, i64), expected: Expect) {
    let kernels = [tile(&machine.target(), dot, rows, columns)];
    let assembly = tosa_aot_backend_llvm::emit_assembly(&kernels, &machine, &CodegenOptions::default()).unwrap();
    println!("{assembly}");
    let (_, after_label) = assembly.split_once(".LBB0_1:").unwrap();
    let (body, _) = after_label.split_once(".LBB0_1").unwrap();
    let mut counts = BTreeMap::new();
    for mnemonic in
        body.lines().filter_map(|line| line.strip_prefix('\t')?.split_whitespace().find(|word| *word != "{vex}"))
    {
        *counts.entry(mnemonic).or_insert(0) += 1;
    }
    assert!(!body.contains("Spill") && !body.contains("Reload"));
    expected.assert_eq(&counts.iter().map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", "));
}

#[test]
fn avx512() {
    let zen = || machine("x86_64", "znver4");
    check(zen(), None, (6, 4), expect!["2 addq, 1 decq, 1 jne, 6 vbroadcastss, 24 vfmadd231ps, 4 vmovups"]);
    check(zen(), None, (14, 2), expect!["1 addq, 1 decq, 1 jne, 1 subq, 14 vbroadcastss, 28 vfmadd231ps, 2 vmovups"]);
    check(zen(), None, (28, 1), expect!["2 addq, 1 decq, 1 jne, 28 vfmadd231ps, 1 vmovups"]);
    check(
        zen(),
        Some(DotKind::U8I8),
        (9, 3),
        expect!["2 addq, 1 decq, 1 jne, 3 vmovdqu64, 9 vpbroadcastd, 27 vpdpbusd"],
    );
    check(
        zen(),
        Some(DotKind::I16I16),
        (6, 4),
        expect!["2 addq, 1 decq, 1 jne, 4 vmovdqu64, 6 vpbroadcastd, 24 vpdpwssd"],
    );
    check(
        machine("x86_64", "sapphirerapids"),
        None,
        (6, 4),
        expect!["2 addq, 1 decq, 1 jne, 6 vbroadcastss, 24 vfmadd231ps, 4 vmovups"],
    );
    check(
        machine("x86_64", "skylake-avx512"),
        Some(DotKind::I16I16),
        (6, 4),
        expect!["2 addq, 1 decq, 1 jne, 4 vmovdqu64, 24 vpaddd, 6 vpbroadcastd, 24 vpmaddwd"],
    );
}

#[test]
fn avx2() {
    check(
        machine("x86_64", "x86-64-v3"),
        None,
        (6, 2),
        expect!["2 addq, 1 decq, 1 jne, 6 vbroadcastss, 12 vfmadd231ps, 2 vmovups"],
    );
    check(
        machine("x86_64", "znver3"),
        Some(DotKind::I16I16),
        (6, 2),
        expect!["2 addq, 1 decq, 1 jne, 2 vmovdqu, 12 vpaddd, 6 vpbroadcastd, 12 vpmaddwd"],
    );
    check(
        machine("x86_64", "alderlake"),
        Some(DotKind::U8I8),
        (6, 2),
        expect!["2 addq, 1 decq, 1 jne, 2 vmovdqu, 6 vpbroadcastd, 12 vpdpbusd"],
    );
    check(
        machine("x86_64", "sierraforest"),
        Some(DotKind::I8I8),
        (6, 2),
        expect!["2 addq, 1 decq, 1 jne, 6 vbroadcastss, 2 vmovups, 12 vpdpbssd"],
    );
}

#[test]
fn sse4() {
    check(
        machine("x86_64", "x86-64-v2"),
        None,
        (6, 2),
        expect!["12 addps, 2 addq, 1 decq, 1 jne, 5 movaps, 6 movss, 2 movups, 12 mulps, 6 shufps"],
    );
    check(
        machine("x86_64", "x86-64-v2"),
        Some(DotKind::I16I16),
        (6, 2),
        expect!["2 addq, 1 decq, 1 jne, 6 movd, 5 movdqa, 2 movdqu, 12 paddd, 12 pmaddwd, 6 pshufd"],
    );
}

#[test]
fn neon() {
    check(
        machine("aarch64", "cortex-a76"),
        None,
        (6, 4),
        expect!["1 add, 1 b.ne, 24 fmla, 1 ld1r, 2 ldp, 5 ldr, 1 mov, 1 subs"],
    );
    check(
        machine("aarch64", "cortex-a76"),
        Some(DotKind::I8I8),
        (6, 4),
        expect!["6 add, 1 b.ne, 6 ld1r, 2 ldp, 1 mov, 24 sdot, 1 subs"],
    );
    check(
        machine("aarch64", "neoverse-v1"),
        Some(DotKind::U8I8),
        (6, 4),
        expect!["6 add, 1 b.ne, 6 ld1r, 2 ldp, 1 mov, 1 subs, 24 usdot"],
    );
    check(
        machine("aarch64", "cortex-a53"),
        Some(DotKind::I16I16),
        (6, 3),
        expect!["6 add, 1 b.ne, 3 ext, 6 ld1r, 1 ldp, 1 ldr, 1 mov, 36 smlal, 1 subs, 6 uzp1, 9 uzp2, 3 xtn"],
    );
}

#[test]
fn riscv() {
    check(machine("riscv64", "sifive-u74"), None, (4, 1), expect!["3 addi, 1 bnez, 8 flw, 16 fmadd.s"]);
    check(machine("riscv64", "spacemit-x60"), None, (6, 4), expect!["6 addi, 1 bnez, 6 flw, 24 vfmacc.vf, 4 vle32.v"]);
    check(
        machine("riscv64", "spacemit-x60"),
        Some(DotKind::I16I16),
        (6, 3),
        expect![
            "5 addi, 1 bnez, 6 lw, 3 vle8.v, 6 vmv.v.x, 12 vnsrl.wi, 12 vrgather.vv, 25 vsetivli, 3 vslidedown.vi, 6 vslideup.vi, 36 vwmacc.vv"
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
