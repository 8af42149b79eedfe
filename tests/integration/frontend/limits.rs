//! Each limit of `docs/limits.md`.

use itertools::Itertools;
use tosa_aot_frontend::Source;

use super::{assert_refused, model, read, upgraded};

fn with_attribute(value: &str) -> String {
    format!("func.func @main() attributes {{a = {value}}} {{ return }}")
}

/// Functions that each call the next `fanout` times.
fn calls(depth: usize, fanout: usize) -> String {
    let function = |level: usize| {
        let calls = format!("call @f{}() : () -> ()\n", level + 1).repeat(if level < depth { fanout } else { 0 });
        format!("func.func {} @f{level}() {{ {calls} return }}", if level == 0 { "" } else { "private" })
    };
    (0..=depth).map(function).join("\n")
}

#[test]
fn file_size() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((64 << 30) + 1).unwrap();
    assert_eq!(Source::open(file.path()).err().unwrap().to_string(), "it is over the limit of 64 GB for a file");
}

#[test]
fn nesting() {
    let brackets = |depth| "[".repeat(depth) + &"]".repeat(depth);
    read(with_attribute(&brackets(60))).unwrap();
    read(calls(60, 1)).unwrap();
    let aliases = (0..100).map(|level| format!("#a{} = [#a{level}]\n", level + 1)).join("");
    for text in [
        with_attribute(&brackets(100_000)),
        with_attribute(&format!("#other.thing<{}>", brackets(100_000))),
        with_attribute(&"() -> (".repeat(100_000)),
        "module {".repeat(100_000),
        format!("#a0 = 1\n{aliases}"),
        calls(100, 1),
    ] {
        assert_refused(read(text), "deeper than the limit of 64");
    }
}

#[test]
fn rank_and_elements() {
    let identity = |shape: &str| read(model("identity", &format!("{shape}i8"), &format!("{shape}i8")));
    identity(&"1x".repeat(32)).unwrap();
    assert_refused(identity(&"1x".repeat(33)), "rank 33, where the limit is 32");
    identity("1048576x1048576x").unwrap();
    assert_refused(identity("1048576x1048577x"), "the limit is 2^40 elements");
    assert_refused(read(model("tile", "2xi8; [4611686018427387904]", "?xi8")), "the limit is 2^40 elements");
}

#[test]
fn operators() {
    assert_refused(read("module {}\n".repeat(200_001)), "more operators than the limit of 200000");
    assert_refused(read(calls(40, 2)), "more operators than the limit of 200000");
}

#[test]
fn operands_are_counted_each_time_that_they_are_inlined() {
    let wide = format!("%0 = tensor.empty() {{note.a = [{}]}} : tensor<i8> return }}", ["1"; 100_000].join(", "));
    let text = calls(10, 2).strip_suffix("return }").unwrap().to_owned() + &wide;
    assert_refused(read(text), "list entries than the limit of 4000000");
}

#[test]
fn a_stack_trace_may_be_of_any_depth() {
    let frames = (0..200).map(|frame| format!("#loc{} = loc(callsite(\"f\" at #loc{frame}))\n", frame + 1)).join("");
    let nested = "callsite(\"f\"(\"model.py\":1:2) at ".repeat(200) + "unknown" + &")".repeat(200);
    read(format!("#loc0 = loc(unknown) {frames} func.func @main() {{ return loc(#loc200) }} loc({nested})")).unwrap();
}

#[test]
fn tabulated_axes() {
    let resize = |height| {
        model("resize {mode = BILINEAR}", &format!("1x{height}x1x1xf32; [1, 1, 1, 1]; [0, 0]; [0, 0]"), "*xf32")
    };
    read(resize(4_194_304)).unwrap();
    assert_refused(read(resize(4_194_305)), "over the limit of 4194304");
    assert_refused(read(model("rfft2d", "1x1x8388608xf32", "*xf32; *xf32")), "over the limit of 4194304");
}

#[test]
fn filled_variables() {
    let filled =
        |value| format!("tosa.variable @v = dense<{value}> : tensor<268435457xi8> func.func @main() {{ return }}");
    read(filled(0)).unwrap();
    assert_refused(read(filled(1)), "over the limit of 256 MB");
}

#[test]
fn attributes() {
    let entries = (0..300).map(|index| format!("a{index}")).join(", ");
    assert_refused(read(format!("module attributes {{{entries}}} {{}}")), "more attributes than the limit of 256");
}

#[test]
fn aliases_cannot_multiply_text() {
    let aliases = (0..40).map(|level| format!("#a{} = [#a{level}, #a{level}]\n", level + 1)).join("");
    assert_refused(read(format!("#a0 = 1\n{aliases}")), "is over the limit of");
}

#[test]
fn the_number_of_a_result_reserves_no_memory() {
    let text = "func.func @main(%x: tensor<f32>) -> tensor<f32> { return %x#2147483647 : tensor<f32> }";
    assert_refused(read(text), "`%x` has no result 2147483647");
}

#[test]
fn tokens() {
    let text = with_attribute(&format!("#other.thing<{}>", "1,".repeat(5_000_001)));
    assert_refused(read(text), "over the limit of 10000000 tokens");
}

#[test]
fn reasons() {
    let message = read((0..150).map(|index| format!("other.thing{index}\n")).join("")).unwrap_err();
    assert_eq!(message.lines().count(), 101);
    assert!(message.ends_with("50 more errors are not shown"));
}

#[test]
fn a_splat_stays_one_element() {
    let text = model("slice", "1000000x1000000xf32 = 2.5; [7, 7]; [2, 2]", "2x2xf32");
    assert!(upgraded(text).contains("dense<2.5> : tensor<1000000x1000000xf32>"));
}
