//! Finds the first pass that changes a result, by evaluating the program after each.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tosa_aot_lowering::pipeline::{Ir, Trace};
use tosa_aot_lowering_cpu::evaluate::evaluate;
use tosa_aot_lowering_cpu::{Settings, contracts, lower_until};
use tosa_aot_machine::Target;

use super::scenario::Scenario;

pub fn lower(scenario: &Scenario, target: Target, last: &str) -> Result<Ir, String> {
    let lowered = lower_until(scenario.module.clone(), &Settings::new(target, true), Some(last), &mut Trace::default());
    lowered.map_err(|fault| fault.to_string())
}

/// `None` at the last level, which only a backend can run.
pub fn check(scenario: &Scenario, target: Target, ir: &Ir) -> Option<Result<(), String>> {
    let results = evaluate(ir, &scenario.module, &scenario.requests(), target.fma)?;
    Some(results.map_err(|fault| fault.to_string()).and_then(|results| scenario.compare(&results)))
}

/// `lower` gives the program after the pass of a name. `None` if all that can be evaluated is right.
pub fn first_faulty_pass(
    scenario: &Scenario,
    target: Target,
    lower: impl Fn(&str) -> Result<Ir, String>,
) -> Option<&'static str> {
    let is_right =
        |pass: &str| lower(pass).is_ok_and(|ir| check(scenario, target, &ir).is_none_or(|right| right.is_ok()));
    let mut passes = contracts().map(|contract| contract.name);
    passes.find(|pass| !catch_unwind(AssertUnwindSafe(|| is_right(pass))).unwrap_or(false))
}
