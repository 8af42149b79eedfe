//! A nest whose reductions rarely run: one test, as far out as it can stand, and loops of their own for each case.

use tosa_aot_ir::scalar::NodeId;
use tosa_aot_ir_cpu::loops::{Instruction, Unary};

use super::Emitter;
use super::evaluate::Evaluated;
use crate::nest::LocalNest;

pub struct Cases {
    condition: NodeId,
    usual: LocalNest,
    rare: LocalNest,
}

impl Cases {
    pub fn new(nest: &LocalNest, condition: NodeId) -> Self {
        Self { condition, usual: nest.assuming(condition, false), rare: nest.assuming(condition, true) }
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn either_case(&mut self, cases: &'a Cases) {
        let (nest, order) = (self.nest, &self.plan.order);
        let open = order.iter().rposition(|&dim| nest.rare_condition_uses(dim)).map_or(0, |last| last + 1);
        self.loops(&order[..open], Vec::new(), &|emitter, _| {
            let corner = emitter.points(&[]);
            let mut known = Evaluated::new(nest, &corner, &[]);
            emitter.evaluate(cases.condition, &mut known);
            let holds = known.get(cases.condition, 0);
            let fails = emitter.builder.pure(Instruction::Unary(Unary::Not, holds), emitter.builder.type_of(holds));
            emitter.builder.open_conditional_scope();
            emitter.nest = &cases.usual;
            emitter.loops_from(open);
            emitter.builder.close_conditional_scope(fails);

            emitter.builder.open_rare_scope();
            emitter.nest = &cases.rare;
            emitter.loops_from(open);
            emitter.builder.close_conditional_scope(holds);
            emitter.nest = nest;
            Vec::new()
        });
    }
}
