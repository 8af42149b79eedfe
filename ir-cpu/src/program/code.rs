//! Makes one function of the kernels that differ only in how often their loops run, as the bands of a picture do.
//!
//! ```text
//! k0 { for 4 { .. } }    k1 { for 5 { .. } }      become      k0(n) { for n { .. } }, called with 4 or 5
//! ```

use cranelift_entity::PrimaryMap;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::{KernelId, MAX_BUFFERS, Program};
use crate::loops::{Instruction, Kernel, Statement, Type, Value};

/// What a backend is to translate.
pub struct Code {
    pub kernels: Vec<Kernel>,
    /// For each kernel of the program.
    pub callees: PrimaryMap<KernelId, Callee>,
}

/// The function that runs a kernel.
#[derive(Clone, Default)]
pub struct Callee {
    pub name: String,
    /// Its arguments after the kernel's own.
    pub counts: Vec<i64>,
}

impl Program {
    pub fn code(&self) -> Code {
        let mut alike = IndexMap::<_, Vec<(KernelId, Vec<i64>)>, FxBuildHasher>::default();
        for (id, Kernel { buffers, arguments, types, body, .. }) in &self.kernels {
            let (mut outline, mut counts) = (body.clone(), Vec::new());
            visit_fixed_loops(&mut outline, &mut |count, _| {
                counts.push(std::mem::take(count));
                None
            });
            let has_room = (buffers + arguments) as usize + counts.len() <= MAX_BUFFERS;
            let key = (buffers, arguments, types.values().as_slice(), outline, (!has_room).then_some(id));
            alike.entry(key).or_default().push((id, counts));
        }

        let mut callees: PrimaryMap<_, _> = self.kernels.keys().map(|_| Callee::default()).collect();
        let join = |members: Vec<(KernelId, Vec<i64>)>| {
            let (mut kernel, mut number) = (self.kernels[members[0].0].clone(), 0);
            visit_fixed_loops(&mut kernel.body, &mut |count, varying| {
                let counts = members.iter().map(|(id, counts)| (*id, counts[number])).collect_vec();
                number += 1;
                (!counts.iter().map(|&(_, own)| own).all_equal()).then(|| {
                    for (id, own) in counts {
                        callees[id].counts.push(own);
                        *count = own.max(*count);
                    }
                    let argument = *varying.insert(kernel.types.push(Type::INDEX));
                    kernel.arguments += 1;
                    Statement::Define(argument, Instruction::Argument(kernel.arguments - 1))
                })
            });
            members.iter().for_each(|&(id, _)| callees[id].name.clone_from(&kernel.name));
            kernel
        };
        Code { kernels: alike.into_values().map(join).collect(), callees }
    }
}

/// Gives `visit` the two counts of each loop that has no varying one yet, and puts what it returns before that loop.
fn visit_fixed_loops(
    statements: &mut Vec<Statement>,
    visit: &mut impl FnMut(&mut i64, &mut Option<Value>) -> Option<Statement>,
) {
    for mut statement in std::mem::take(statements) {
        if let Statement::For { count, varying: varying @ None, .. } = &mut statement {
            statements.extend(visit(count, varying));
        }
        if let Statement::For { body, .. } | Statement::If { body, .. } = &mut statement {
            visit_fixed_loops(body, visit);
        }
        statements.push(statement);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::loops::{Address, Builder};

    fn kernel(name: &str, counts: [i64; 2], offset: i64) -> Kernel {
        let mut builder = Builder::default();
        let [outer, inner] = counts.map(|count| builder.open_loop(count, Vec::new()));
        builder.push(Statement::Prefetch { address: Address { buffer: 0, index: None, offset }, first_level: true });
        [inner, outer].into_iter().for_each(|open| _ = builder.close_loop(open, Vec::new()));
        let (types, body) = builder.finish();
        Kernel { name: name.into(), location: Default::default(), buffers: 1, arguments: 0, types, body }
    }

    #[test]
    fn only_the_counts_that_differ_become_arguments() {
        let kernels = [kernel("a", [4, 7], 0), kernel("b", [4, 7], 64), kernel("c", [5, 7], 0)];
        let Code { kernels, callees } = Program { kernels: kernels.into_iter().collect(), ..Program::default() }.code();
        let callees = callees.values().map(|callee| (&callee.name[..], &callee.counts[..])).collect_vec();
        assert_eq!(callees, [("a", &[4][..]), ("b", &[]), ("a", &[5])]);
        assert_eq!(kernels.iter().map(|kernel| kernel.arguments).collect_vec(), [1, 0]);
        assert!(matches!(kernels[0].body[1], Statement::For { count: 5, varying: Some(_), .. }));
        kernels.iter().for_each(|kernel| kernel.verify().unwrap());
    }
}
