//! Looking inside the compiler from the command line.

use itertools::Itertools;
use tosa_aot::pass_names;

use super::Shell;

const TOUR: &str = r#""$ROOT/examples/tour/model.mlir" --cpu x86-64-v3 --target x86_64-linux-gnu"#;

#[test]
fn the_program_is_printed_after_any_pass() {
    let shell = Shell::new();
    shell.run(format!("tosa-aot {TOUR} --emit after=fuse")).says("// tosa.conv2d:5 tosa.clamp:6");
    shell
        .run(format!("tosa-aot {TOUR} --emit schedule"))
        .says("tasks on any threads, about")
        .says("plan: ")
        .says("border of -inf");
    shell.run(format!("cmp <(tosa-aot {TOUR} --emit loops) <(tosa-aot {TOUR} --emit after=assemble)"));
    for pass in pass_names() {
        shell.run(format!("tosa-aot small.mlir --emit after={pass}")).says("function \"count\"");
    }
}

#[test]
fn a_wrong_pass_lists_them_all() {
    let refusal = Shell::new().exits(2, "tosa-aot small.mlir --emit after=fusion");
    pass_names().for_each(|pass| _ = refusal.says(&format!("after={pass}")));
}

#[test]
fn each_pass_is_timed_in_order_on_standard_error() {
    let printed = Shell::new().run("tosa-aot small.mlir -o a.so --time-passes 2> times; test -s a.so; cat times");
    let names = printed.0.lines().map(|line| line.rsplit(' ').next().unwrap()).collect_vec();
    assert_eq!(names, ["read"].into_iter().chain(pass_names()).chain(["generate-code", "total"]).collect_vec());
}

#[test]
fn what_is_declined_is_explained_with_its_line() {
    let shell = Shell::new();
    let explain = "tosa-aot declined.mlir --target x86_64-linux-gnu --cpu x86-64-v3 --explain -o a.so";
    shell
        .run(format!("{explain} 2> why > quiet; test ! -s quiet; cat why"))
        .says("declined.mlir:6: tosa.conv2d: not fused with its reader: its result has several readers [fuse]")
        .says("declined.mlir:6: tosa.conv2d: not computed in Winograd's form: it has too few channels [winograd]")
        .says("declined.mlir:14: tosa.scatter: copies a whole tensor: the old contents are still needed")
        .says("tosa.scatter: not cut among threads: ")
        .says("not cut into tiles together with its reader: ");
    shell.run("tosa-aot declined.mlir -o a.so").is("");
}
