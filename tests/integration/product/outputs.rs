//! An output is whole or absent, and depends on nothing but the model and the options.

use super::{BACKENDS, Shell};

/// Has `fault` strike the first write of a compilation, then the second, and so on until there is none left to strike.
fn strike_each_write(fault: &str, status: i32, output: &str) {
    let shell = Shell::new();
    shell.run(format!("mkdir out tmp; echo old | tee out/{output} > out/a.h"));
    let compile = format!("tosa-aot small.mlir -o out/{output} --header out/a.h");
    for write in 1.. {
        let strace = format!("strace -o trace -e trace=write -e inject=write:{fault}:when={write}");
        // Tests that a script runs in the background inherit an ignored SIGINT.
        let (found, printed) = shell.attempt(&format!("env --default-signal=INT TMPDIR=tmp {strace} {compile}"));
        if found == 0 {
            assert!(write > 3, "only {write} writes were tried");
            break;
        }
        assert_eq!(found, status, "at write {write}: {}", printed.0);
        shell.run("ls -A out tmp; cat out/*").is(&format!("out:\na.h\n{output}\n\ntmp:\nold\nold"));
    }
    shell.run(format!("cp -r out last; {compile}; diff -r out last"));
}

#[test]
fn a_full_disk_harms_no_file() {
    strike_each_write("error=ENOSPC", 1, "a.so");
    strike_each_write("error=ENOSPC", 1, "liba.a");
}

#[test]
fn a_signal_leaves_nothing_behind() {
    strike_each_write("signal=KILL", 128 + 9, "a.so");
    strike_each_write("signal=INT", 128 + 2, "a.o");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let shell = Shell::new();
    for call in ["small.mlir --emit asm", "inspect small.mlir", "completions bash"] {
        shell.exits(1, format!("exec 3> >(true); wait $!; tosa-aot {call} >&3")).is("");
    }
    shell.exits(1, "tosa-aot small.mlir --emit tosa > /dev/full").says("No space left");
}

#[test]
fn a_link_is_followed() {
    Shell::new().run("touch real.so; ln -s real.so a.so; tosa-aot small.mlir -o a.so; test -L a.so -a -s real.so");
}

#[test]
fn builds_are_identical_across_directories_and_core_counts() {
    let shell = Shell::new();
    shell.run("mkdir -p first deeper/second; cp digits.mlir deeper/renamed.mlir");
    for backend in BACKENDS {
        for output in ["a.so", "a.a"] {
            let options = format!("-o {output} --header a.h --backend {backend} --cpu x86-64-v2,x86-64-v4");
            shell.run(format!(
                "(cd first; RAYON_NUM_THREADS=1 tosa-aot ../digits.mlir {options})
                 (cd deeper/second; RAYON_NUM_THREADS=7 tosa-aot ../renamed.mlir {options} 3< /dev/null)
                 diff -r first deeper/second"
            ));
        }
    }
}
