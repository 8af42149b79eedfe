//! `tosa-aot MODEL`: what it takes, what it prints and how it ends.

use super::Shell;

#[test]
fn success_is_silent_and_needs_no_other_program_or_directory() {
    let shell = Shell::new();
    shell.run("mkdir out; PATH= TMPDIR=/nowhere $(which tosa-aot) small.mlir -o out/a.so; ls -A out").is("a.so");
}

#[test]
fn a_model_may_come_from_a_pipe() {
    Shell::new().run(
        "tosa-aot small.mlir -o a.so; mkdir b c
         cat small.mlir | tosa-aot - -o b/a.so; cmp a.so b/a.so
         tosa-aot <(cat small.mlir) -o c/a.so; cmp a.so c/a.so",
    );
}

#[test]
fn stages_are_printed() {
    let shell = Shell::new();
    let stages =
        [("tosa", "tosa.intdiv"), ("loops", "kernel"), ("llvm", "define "), ("clif", "block0"), ("asm", "ret")];
    for (stage, words) in stages {
        shell.run(format!("tosa-aot small.mlir --emit {stage}")).says(words);
    }
    shell
        .run("tosa-aot small.mlir --emit tosa -o again.mlir; tosa-aot again.mlir --emit tosa | cmp - again.mlir")
        .is("");
}

#[test]
fn a_wrong_call_exits_with_2_and_writes_nothing() {
    let shell = Shell::new();
    let before = shell.run("cksum *").0;
    for (call, cause) in [
        ("small.mlir", "--output"),
        ("small.mlir -o a.dll", "must end in .so, .a or .o"),
        ("small.mlir -o a.so --freestanding", "must be a .a or .o"),
        ("small.mlir -o a.so --cpu cortex-a76", "not a CPU of x86_64"),
        ("small.mlir -o a.so --target wasm32", "unknown target"),
        ("small.mlir -o a.so --name tosa_aot_get", "keeps for itself"),
        ("small.mlir -o a.so --input-shape 1xx", "--input-shape"),
        ("small.mlir -o a.so --header ./a.so", "named twice"),
        ("small.mlir --emit tosa -o small.mlir", "named twice"),
        ("inspect small.mlir --json small.mlir", "named twice"),
        ("run small.mlir --function divide --output a.npy a.npy", "named twice"),
        ("bench small.mlir --function twice", "has no function"),
        ("bench small.mlir --target aarch64-linux-gnu", "cannot run here"),
        ("bench small.mlir --max-regression 5", "--baseline"),
    ] {
        shell.exits(2, format!("tosa-aot {call}")).says(cause);
    }
    assert_eq!(shell.run("cksum *").0, before);
}

#[test]
fn a_refusal_shows_the_place_and_keeps_earlier_files() {
    let shell = Shell::new();
    shell.run("echo old | tee a.so > a.h; sed s/tosa.intdiv/tosa.nonsense/ small.mlir > bad.mlir");
    let refusal = shell.exits(1, "tosa-aot bad.mlir -o a.so --header a.h");
    assert!(!refusal.says("bad.mlir:6:17").says("%quotient = tosa.nonsense").0.contains('\x1b'));
    shell.exits(1, "tosa-aot missing.mlir -o a.so").says("cannot read `missing.mlir`");
    shell.exits(1, "tosa-aot small.mlir -o missing/a.so --header a.h").says("cannot write `missing/a.so`");
    shell.exits(1, "tosa-aot small.mlir -o a.so --header missing/a.h").says("cannot write `missing/a.h`");
    shell.exits(1, "tosa-aot small.mlir -o a.so --input-type stablehlo");
    shell.run("cat a.so a.h").is("old\nold");
}

#[test]
fn a_terminal_gets_color_unless_it_is_declined() {
    let shell = Shell::new();
    let call = "env -u CLICOLOR TERM=xterm script -qec 'tosa-aot small.mlir -o a.dll' /dev/null";
    shell.exits(2, format!("NO_COLOR= {call}")).says("\x1b[1m");
    assert!(!shell.exits(2, format!("NO_COLOR=1 {call}")).0.contains("\x1b[1m"));
}

#[test]
fn completions_know_the_options() {
    let shell = Shell::new();
    let script = r#"source <(tosa-aot completions bash); COMP_WORDS=(tosa-aot bench --max); COMP_CWORD=2
                  $(complete -p tosa-aot | grep -o "_tosa[^ ]*") tosa-aot --max bench; echo $COMPREPLY"#;
    shell.run(script).is("--max-regression");
    for other in ["zsh", "fish"] {
        shell.run(format!("tosa-aot completions {other}")).says("no-winograd");
    }
}
