//! The parts of the manual that are generated. Each lies between `<!-- NAME -->` and `<!-- end -->`.

use std::path::Path;

use expect_test::expect_file;
use itertools::Itertools;
use tosa_aot_lowering::pipeline::{Contract, Property};
use tosa_aot_lowering_cpu::contracts;
use tosa_aot_machine::Target;

use super::{ROOT, read, text_after};

/// The model that the architecture page follows.
const EXAMPLE: &str = "examples/tour/model.mlir";

fn generated(name: &str) -> String {
    let names = |properties: &[Property]| properties.iter().map(|property| property.name).join(", ");
    let table = |contracts: Vec<Contract>| {
        let row = |Contract { name, file, summary, needs, gives }| {
            format!("| [`{name}`](../{file}) | {summary} | {} | {} |\n", names(needs), names(gives))
        };
        "| Pass | What it does | Needs | Gives |\n|---|---|---|---|\n".to_owned()
            + &contracts.into_iter().map(row).join("")
    };
    match name.split_once(' ') {
        None if name == "passes" => table(contracts().collect()),
        None if name == "vulkan-passes" => {
            table(tosa_aot_backend_spirv::passes::PASSES.iter().map(|pass| pass.contract).collect())
        }
        None if name == "properties" => {
            let properties = contracts().flat_map(|contract| contract.gives).unique_by(|property| property.name);
            let row = |Property { name, meaning, check }: &Property| {
                format!("| {name} | {meaning} | {} |\n", if check.is_some() { "yes" } else { "no" })
            };
            "| Property | Meaning | Tested on the program |\n|---|---|---|\n".to_owned() + &properties.map(row).join("")
        }
        None if name == "model" => {
            format!("```mlir\n{}```\n", std::fs::read_to_string(Path::new(ROOT).join(EXAMPLE)).unwrap())
        }
        // `after PASS`, or `after PASS FROM..TO` for the lines from the first that has `FROM` up to the next that has `TO`.
        Some(("after", rest)) => {
            let (pass, range) = rest.split_once(' ').unwrap_or((rest, ".."));
            let (from, to) = range.split_once("..").unwrap();
            let text = text_after(&read(&Path::new(ROOT).join(EXAMPLE)), Target::AVX2, pass);
            let mut lines = text.lines().skip_while(|line| !line.contains(from));
            let first = lines.next().unwrap_or_else(|| panic!("no line has `{from}`"));
            let rest = lines.take_while(|line| to.is_empty() || !line.contains(to));
            let mut lines = [first].into_iter().chain(rest).collect_vec();
            // An excerpt does not end on the head of a loop.
            lines.pop_if(|last| last.trim_start().starts_with("for "));
            format!("```text\n{}\n```\n", lines.join("\n").trim_end())
        }
        _ => panic!("nothing generates `{name}`"),
    }
}

#[test]
fn the_generated_parts_are_current() {
    for page in ["architecture", "passes"] {
        let path = Path::new(ROOT).join(format!("docs/{page}.md"));
        let old = std::fs::read_to_string(&path).unwrap();
        let mut parts = old.split("<!-- ");
        let mut new = parts.next().unwrap().to_owned();
        for (name, text) in parts.map(|part| part.split_once(" -->\n").unwrap()) {
            new += &format!("<!-- {name} -->\n{}", if name == "end" { text.to_owned() } else { generated(name) });
        }
        assert!(new.contains("<!-- end -->"), "{page} has no generated part");
        expect_file![path].assert_eq(&new);
    }
}
