//! What a report says of sizes that vary, where only the graph tells: the classes that have plans, and the state.

use tosa_aot_ir::graph::{self, Extended, Op, Region};
use tosa_aot_ir::size::Symbol;
use tosa_aot_ir_cpu::program::{self, Step};

use crate::report::{Class, SizeRange, Variable};

/// The greatest value of each size that a caller chooses.
pub type Limits = Vec<(&'static Symbol, i64)>;

/// Whether any size does, be it only within a function.
pub fn any_varies(module: &graph::Module) -> bool {
    fn measures(region: &Region) -> bool {
        let is_measure = |op: &Op| matches!(op, Op::Extended(_, Extended::Measure(_)));
        region.nodes.iter().any(|node| is_measure(&node.op) || node.op.regions().any(measures))
    }
    module.functions.iter().any(|own| own.types.values().any(|ty| ty.varies()) || measures(&own.body))
}

/// The variables. One that a function measures as it starts is the length of a state.
pub fn variables(module: &graph::Module) -> Vec<Variable> {
    let mut variables: Vec<_> = module.variables.values().map(Variable::new).collect();
    for pair in module.functions.iter().flat_map(|function| function.body.nodes.windows(2)) {
        if let (Op::VariableRead(id), Op::Extended(_, Extended::Measure(size))) = (&pair[0].op, &pair[1].op)
            && pair[0].outputs == pair[1].inputs
        {
            variables[id.as_u32() as usize].length = size.as_symbol().map(SizeRange::new);
        }
    }
    variables
}

/// The steps of each of the `smaller` classes, and then of the largest. A chain of branches chooses among them.
pub fn classes(function: &program::Function, smaller: &[Limits]) -> Vec<Class> {
    let count = |steps: &[Step]| steps.iter().map(|step| step.computes().len()).sum::<usize>();
    let (mut classes, mut steps, mut first_step) = (Vec::new(), &*function.steps, 0);
    for limits in smaller {
        let Some(branch) = steps.iter().position(|step| matches!(step, Step::If { .. })) else { return Vec::new() };
        let Step::If { then_steps, else_steps, .. } = &steps[branch] else { unreachable!("it was found as one") };
        first_step += count(&steps[..branch]);
        classes.push(Class::new(limits, first_step..first_step + count(then_steps)));
        (steps, first_step) = (else_steps, first_step + count(then_steps));
    }
    let largest: Limits = function.signature.symbols().map(|(symbol, ..)| (symbol, symbol.most)).collect();
    classes.extend((!largest.is_empty()).then(|| Class::new(&largest, first_step..first_step + count(steps))));
    classes
}
