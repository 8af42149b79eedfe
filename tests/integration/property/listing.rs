//! Writes a scenario that failed as text: a file fit for `tests/cases` or, where sizes vary, a listing of its levels.

use std::panic::{AssertUnwindSafe, catch_unwind};

use itertools::Itertools;
use tosa_aot::{Model, Options, Stage};
use tosa_aot_ir::graph::{Function, Op, Region};
use tosa_aot_machine::Target;

use super::blame;
use super::scenario::Scenario;
use crate::answers;

pub fn write(scenario: &Scenario, target: Target) -> String {
    let lines = if scenario.varies() { with_sizes(scenario, target) } else { as_case(scenario) };
    lines.join("\n")
}

fn as_case(scenario: &Scenario) -> Vec<String> {
    let expected = scenario.calls.iter().flat_map(|call| &call.expected);
    let tolerance = expected.map(|value| value.tolerance).fold(0.0, f64::max);
    let mut lines = vec![format!("// tolerance: {tolerance:.1e}")];
    for call in &scenario.calls {
        if scenario.module.functions.len() > 1 {
            lines.push(format!("// A call of @{}", scenario.module.functions[call.function].signature.name));
        }
        lines.extend(call.arguments.iter().map(|tensor| format!("// input: {}", answers::spell(tensor))));
        lines.extend(call.expected.iter().map(|value| format!("// expect: {}", answers::spell(&value.tensor))));
    }
    let model =
        Model::from_graph(scenario.module.clone(), &Options::default()).and_then(|model| model.emit(Stage::Tosa));
    lines.push(model.unwrap_or_else(|error| format!("// {error}")));
    lines
}

fn with_sizes(scenario: &Scenario, target: Target) -> Vec<String> {
    let function = &scenario.module.functions[0];
    let mut lines = Vec::new();
    for (symbol, input, axis) in function.signature.symbols() {
        let values = scenario.calls.iter().map(|call| call.arguments[input].ty.shape[axis]).join(", ");
        lines
            .push(format!("// {} is from {} to {}, and in the calls {values}", symbol.name, symbol.least, symbol.most));
    }
    list(function, &function.body, "", &mut lines);
    for pass in ["legalize", "simplify", "in-place", "assemble"] {
        let Ok(Ok(level)) = catch_unwind(AssertUnwindSafe(|| blame::lower(scenario, target, pass))) else { break };
        lines.push(format!("\n// After {pass}\n{level}"));
    }
    lines
}

fn list(function: &Function, region: &Region, indent: &str, lines: &mut Vec<String>) {
    let typed = |ids: &[_]| ids.iter().map(|&id| format!("{id}: {}", function.types[id])).join(", ");
    lines.push(format!("{indent}({})", typed(&region.arguments)));
    for node in &region.nodes {
        let op = match &node.op {
            Op::Const(_) | Op::CondIf { .. } | Op::WhileLoop { .. } => node.op.name().into(),
            op => format!("{op:?}"),
        };
        lines.push(format!("{indent}{} = {op} of {}", typed(&node.outputs), node.inputs.iter().join(", ")));
        node.op.regions().for_each(|inner| list(function, inner, &format!("{indent}  "), lines));
    }
    lines.push(format!("{indent}return {}", region.results.iter().join(", ")));
}
