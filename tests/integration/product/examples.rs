//! Every example, built and run as its own files say.

use super::Shell;

const PICTURES: [(&str, u8); 3] = [("two", 2), ("five", 5), ("seven", 7)];

/// With a copy of the examples, at a path that needs quoting.
fn shell() -> Shell {
    let shell = Shell::new();
    shell.run(
        r#"mkdir 'a copy'; tar -C "$ROOT" -c --exclude build --exclude target examples cmake | tar -C 'a copy' -x"#,
    );
    shell
}

#[track_caller]
fn reads_each_picture(shell: &Shell, program: &str) {
    for (name, digit) in PICTURES {
        shell.run(format!("{program} < 'a copy/examples/digits/{name}.txt'")).says(&format!("This is a {digit}"));
    }
}

#[test]
fn c_with_make() {
    let shell = shell();
    shell.run("make -C 'a copy/examples/c' run").says("This is a 7");
    reads_each_picture(&shell, "'a copy/examples/c/build/digits' /dev/stdin");
}

#[test]
fn cpp_with_cmake() {
    let shell = shell();
    shell.run("cmake -S 'a copy/examples/cpp' -B build -DDIGITS_CPU='x86-64-v2;x86-64-v3'; cmake --build build");
    reads_each_picture(&shell, "build/classify");
    assert!(!shell.run("cmake --build build").0.contains("Compiling the model"));
    shell.run("echo >> 'a copy/examples/digits/digits.mlir'; cmake --build build").says("Compiling the model");
    shell.exits(1, "cmake -B build -S 'a copy/examples/cpp' -DDIGITS_CPU=").says("needs CPU");
}

#[test]
fn a_stream_keeps_its_state_until_it_is_reset() {
    let shell = shell();
    shell.run("cmake -S 'a copy/examples/stream' -B build; cmake --build build");
    shell.run("build/listen CCCDEFGABFE").is("I heard CCCDEFGABFE.");
}

#[test]
fn sentences_have_any_length_within_the_bound() {
    let shell = shell();
    shell.run("cmake -S 'a copy/examples/sentences' -B build; cmake --build build");
    shell
        .run("build/guess < 'a copy/examples/sentences/sentences.txt' | grep : | xargs")
        .is("English: English: German: Italian: German: Italian:");
    shell.exits(1, "printf %513s | build/guess").says("must be from 1 to 512");
}

#[test]
fn rust_with_a_build_script() {
    let shell = shell();
    shell.run(format!(
        "'{}' build --offline --manifest-path 'a copy/examples/rust/Cargo.toml' --target-dir out",
        env!("CARGO")
    ));
    reads_each_picture(&shell, "out/debug/digits-example");
}

#[test]
fn python_with_numpy() {
    let shell = shell();
    shell.run("tosa-aot digits.mlir -o digits.so");
    reads_each_picture(&shell, "/usr/bin/python3 'a copy/examples/python/classify.py' digits.so");
}
