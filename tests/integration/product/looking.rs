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

#[test]
fn the_schedule_cuts_a_batch_of_small_pictures_into_no_strips() {
    let (shell, weights) = (Shell::new(), (0..32 * 9 * 16).map(|at| format!("{:02x}", at * 37 % 251)).join(""));
    let model = r#"func.func @main(%x: tensor<?x16x16x16xi8>) -> tensor<?x16x16x32xi8> {
        %w = "tosa.const"() {values = dense<"0xWEIGHTS"> : tensor<32x3x3x16xi8>} : () -> tensor<32x3x3x16xi8>
        %b = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
        %z = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
        %sums = tosa.conv2d %x, %w, %b, %z, %z
            {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
            : (tensor<?x16x16x16xi8>, tensor<32x3x3x16xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>)
            -> tensor<?x16x16x32xi32>
        %y = tosa.cast %sums : (tensor<?x16x16x32xi32>) -> tensor<?x16x16x32xi8>
        return %y : tensor<?x16x16x32xi8>
    }"#;
    shell.write("m.mlir", model.replace("WEIGHTS", &weights));
    let flags = "--input-shape 1..16x16x16x16 --cpu znver5 --target x86_64-linux-gnu";
    let schedule = shell.run(format!("tosa-aot m.mlir {flags} --emit schedule")).0;
    // Only the convolution of a batch has an `f`. The pixels of its rows are `c`.
    let tiles = schedule.lines().filter(|line| line.contains(" computes ") && line.contains("f in")).collect_vec();
    assert!(!tiles.is_empty() && tiles.iter().all(|tile| tile.contains("c in 0..16")), "{schedule}");
}
