//! Artifacts for other systems than this one. `programs/replay.c` must print on each what it prints on Linux.

mod android;
mod macos;
mod windows;

use itertools::Itertools;

use super::{BACKENDS, Shell};

/// Float and quantized layers with weights, a state with shapes that vary, and work for several threads.
const MODELS: [&str; 4] = [
    "digits.mlir",
    "block.mlir",
    "layers.mlir",
    "history.mlir --input-shape rows=1x1..60x67 --input-shape earlier=1x0..200x67 --state all=earlier",
];

const REPLAY: &str = r#"-O1 -I. "$HERE/programs/replay.c""#;

/// A shell that has all of the [`MODELS`].
fn shell() -> Shell {
    super::targets::with_block(super::targets::RESCALE)
}

/// What runs an architecture's Linux programs here.
fn emulator(architecture: &str) -> &'static str {
    if architecture == "aarch64" { "qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu max" } else { "" }
}

/// For each model and backend, calls `run` with the command that compiles it for a CPU, which lacks only its target and
/// output. Each script that it returns must print what a Linux program does for that CPU.
fn replays(architecture: &str, cpu: &str, run: impl Fn(&str) -> Vec<String>) {
    let shell = shell();
    for (model, backend) in MODELS.into_iter().cartesian_product(BACKENDS) {
        let compile = format!("tosa-aot {model} --name block --header block.h --cpu {cpu} --backend {backend}");
        let linux = shell.run(format!(
            "{compile} --target {architecture}-linux-gnu -o block.o
             {architecture}-linux-gnu-gcc {REPLAY} block.o -o linux; {} ./linux",
            emulator(architecture)
        ));
        let (one_thread, three) = linux.0.lines().collect_tuple().unwrap();
        assert!(one_thread == three && one_thread.split_whitespace().all_unique(), "{compile}\n{}", linux.0);
        for script in run(&compile) {
            assert_eq!(shell.run(&script).0.replace('\r', ""), linux.0, "{script}");
        }
    }
}

/// The instructions of a file that name the register which Apple and Android keep for themselves.
fn uses_of_x18(shell: &Shell, file: &str) -> usize {
    let code = shell.run(format!("llvm-objdump-22 -d --no-show-raw-insn {file}")).0;
    code.split(|character: char| !character.is_alphanumeric()).filter(|word| ["x18", "w18"].contains(word)).count()
}

#[test]
fn x18_is_left_alone_where_the_system_keeps_it() {
    let shell = shell();
    for model in MODELS {
        for (target, backend) in ["aarch64-linux-android", "aarch64-apple-darwin"].iter().cartesian_product(BACKENDS) {
            shell.run(format!("tosa-aot {model} -o a.so --target {target} --backend {backend}"));
            assert_eq!(uses_of_x18(&shell, "a.so"), 0, "{model}, {target}, {backend}");
        }
    }
    shell.run("tosa-aot block.mlir -o a.so --target aarch64-linux-gnu");
    assert!(uses_of_x18(&shell, "a.so") > 0);
}

#[test]
fn musl_runs_a_static_program_and_a_shared_library() {
    replays("x86_64", "native", |compile| {
        let compile = format!("{compile} --target x86_64-linux-musl");
        vec![
            format!("{compile} -o libblock.a; musl-gcc -static {REPLAY} libblock.a; ./a.out"),
            format!("{compile} -o libblock.so; musl-gcc {REPLAY} libblock.so -Wl,-rpath,.; ./a.out"),
        ]
    });
}

const OTHERS: [(&str, &str); 4] = [
    ("x86_64-pc-windows-msvc", "dll"),
    ("aarch64-apple-darwin", "dylib"),
    ("x86_64-apple-darwin", "dylib"),
    ("x86_64-linux-android", "so"),
];

#[test]
fn a_library_is_reproducible_and_can_be_inspected_but_not_run() {
    let shell = shell();
    for (target, extension) in OTHERS {
        let compile = format!("tosa-aot small.mlir --target {target} -o");
        shell.run(format!("mkdir -p b; {compile} @a.{extension}; {compile} b/@a.{extension} 3<. 4<. 5<. 6<."));
        shell.run(format!("cmp @a.{extension} b/@a.{extension}; tosa-aot inspect @a.{extension} --json a.json"));
        assert_eq!(shell.json("a.json")["target"], target);
        shell.exits(1, format!("tosa-aot bench @a.{extension}")).says("cannot run");
        shell.exits(2, format!("tosa-aot bench small.mlir --target {target}")).says("cannot run");
    }
}

/// Only what the C ABI shows has pointers. Imports do not count, since a model with threads has more of them.
#[test]
fn a_loader_has_no_work_for_the_steps_of_a_model() {
    let shell = shell();
    let count =
        |model| shell.run(format!("tosa-aot {model} -o a.so; readelf -rW a.so | grep R_ | grep -vc GLOB_DAT")).0;
    assert_eq!(count("digits.mlir"), count("block.mlir"));
}

/// lld keeps its state in globals.
#[test]
fn one_process_links_each_format_again_and_again() {
    let shell = shell();
    let link = |(target, extension): (&str, &str)| {
        let mut options = tosa_aot::Options::default();
        options.target = Some(target.into());
        let artifact = tosa_aot::Model::open(&shell.path("small.mlir"), &options).unwrap().compile("a").unwrap();
        artifact.save(&shell.path(&format!("a.{extension}")), None).unwrap();
        std::fs::read(shell.path(&format!("a.{extension}"))).unwrap()
    };
    assert!(OTHERS.map(link) == OTHERS.map(link));
}

#[test]
fn a_freestanding_archive_needs_no_symbol_from_outside() {
    let shell = shell();
    for (target, _) in OTHERS {
        shell.run(format!(
            "tosa-aot digits.mlir -o a.a --freestanding --target {target}
             comm -23 <(llvm-nm-22 -uj a.a | sort -u) <(llvm-nm-22 -Uj a.a | sort -u) > needed; test ! -s needed"
        ));
    }
}

#[test]
fn an_output_that_the_target_lacks_is_refused() {
    let shell = shell();
    for (arguments, message) in [
        ("-o a.dll", "must end in .so, .a or .o"),
        ("-o a.dylib --target x86_64-pc-windows-gnu", "must end in .dll, .lib or .a"),
        ("-o a.o --target x86_64-pc-windows-msvc", "must end in .dll, .lib or .a"),
        ("-o a.o --target aarch64-apple-darwin", "must end in .dylib or .a"),
        ("-o a.dylib -g --target aarch64-apple-darwin", "line tables"),
        ("-o a.dll --header a.lib --target x86_64-pc-windows-msvc", "named twice"),
        ("-o a.so --target aarch64-apple-ios", "unknown target"),
    ] {
        shell.exits(2, format!("tosa-aot small.mlir {arguments}")).says(message);
    }
    shell.exits(2, "cp small.mlir a.lib; tosa-aot a.lib -o a.dll --target x86_64-pc-windows-msvc").says("named twice");
    shell.run("rm a.lib; ! ls a.*");
}

#[test]
fn line_tables_reach_each_format() {
    let shell = shell();
    let source = std::fs::read_to_string(shell.path("digits.mlir")).unwrap();
    let line = source.lines().position(|line| line.contains("%conv1 = tosa.conv2d")).unwrap() + 1;
    for backend in BACKENDS {
        let compile = format!("tosa-aot digits.mlir -g --backend {backend} --header digits.h");
        let windows = format!("{compile} --target x86_64-pc-windows-gnu -o digits.dll; linked=digits.dll");
        let macos = format!(
            "{compile} --target aarch64-apple-darwin -o digits.a
             ld64.lld-22 -dylib -arch arm64 -platform_version macos 11 11 -undefined dynamic_lookup -all_load digits.a
             dsymutil-22 --flat a.out; linked=a.out.dwarf"
        );
        for link in [windows, macos] {
            let addresses = "llvm-nm-22 $linked | grep digits_contraction | sed 's/ .*//; s/^/0x/'";
            shell
                .run(format!("{link}; {addresses} | llvm-addr2line-22 -e $linked"))
                .says(&format!("digits.mlir:{line}\n"));
        }
    }
}
