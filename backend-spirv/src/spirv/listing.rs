//! Prints kernels as assembly. A listing is one module with an entry point for each, since `spirv-as` takes only one.

use itertools::Itertools;
use rspirv::binary::{Assemble, Disassemble};
use rspirv::dr::{self, Instruction, Module, Operand};
use rspirv::spirv::{Op, Word};
use rustc_hash::FxHashMap;

/// Takes the name and the words of each kernel.
pub fn disassemble<'a>(kernels: impl IntoIterator<Item = (String, &'a [u32])>) -> String {
    let mut joiner = Joiner::default();
    for (name, words) in kernels {
        joiner.add(&name, dr::load_words(words).expect("a module that was assembled here"));
    }
    let Joiner { mut whole, ids, .. } = joiner;
    // A model that computes nothing has no kernels.
    let Some(header) = &mut whole.header else { return String::new() };
    header.bound = ids + 1;
    for list in [&mut whole.capabilities, &mut whole.extensions] {
        *list = list.drain(..).unique_by(Assemble::assemble).collect();
    }
    whole.disassemble() + "\n"
}

#[derive(Default)]
struct Joiner {
    whole: Module,
    ids: Word,
    /// The types, constants and imports that are there, by their words and those of their decorations.
    globals: FxHashMap<Vec<Word>, Word>,
}

impl Joiner {
    fn add(&mut self, name: &str, mut module: Module) {
        let start = self.ids;
        self.ids += module.header.as_ref().expect("a header").bound;
        let mut known = FxHashMap::<Word, Word>::default();
        let renumber = |instruction: &mut Instruction, known: &FxHashMap<Word, Word>| {
            let operands = instruction.operands.iter_mut().filter_map(Operand::id_ref_any_mut);
            for id in operands.chain(&mut instruction.result_type).chain(&mut instruction.result_id) {
                *id = known.get(id).copied().unwrap_or(start + *id);
            }
        };

        let mut decorations = module.annotations.drain(..).into_group_map_by(|own| own.operands[0].unwrap_id_ref());
        for mut global in module.ext_inst_imports.drain(..).chain(module.types_global_values.drain(..)) {
            let id = global.result_id.take().expect("a global has an id");
            renumber(&mut global, &known);
            let marks = decorations.get(&id).into_iter().flatten().flat_map(|own| &own.operands[1..]);
            let key = global.assemble().into_iter().chain(marks.flat_map(Assemble::assemble)).collect();
            let first = if global.class.opcode == Op::Variable {
                start + id
            } else {
                *self.globals.entry(key).or_insert(start + id)
            };
            if first != start + id {
                known.insert(id, first);
                decorations.remove(&id);
            } else if global.class.opcode == Op::ExtInstImport {
                self.whole.ext_inst_imports.push(Instruction { result_id: Some(first), ..global });
            } else {
                self.whole.types_global_values.push(Instruction { result_id: Some(first), ..global });
            }
        }
        module.annotations = decorations.into_iter().sorted_by_key(|&(id, _)| id).flat_map(|(_, own)| own).collect();
        module.entry_points[0].operands[2] = name.into();
        module.all_inst_iter_mut().for_each(|instruction| renumber(instruction, &known));

        let whole = &mut self.whole;
        (whole.header, whole.memory_model) = (module.header, module.memory_model);
        whole.capabilities.extend(module.capabilities);
        whole.extensions.extend(module.extensions);
        whole.entry_points.extend(module.entry_points);
        whole.execution_modes.extend(module.execution_modes);
        whole.annotations.extend(module.annotations);
        whole.functions.extend(module.functions);
    }
}
