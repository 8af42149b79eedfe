//! An operation as `scf.for` loops over single elements: the form for a scatter, whose stores no slice describes.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Access, Affine, Leaf, Op, PerDim, Store, ValueId};
use tosa_aot_ir::scalar::Node;

use super::arithmetic::{Element, Elements};
use super::tensors::Ssa;
use super::{Printer, assignment, bindings, operands, types};

impl Printer {
    pub(super) fn loops(&mut self, op: &Op) {
        let stored = op.stores.iter().map(|store| store.access.value).unique().collect_vec();
        let mut tensors = stored.iter().map(|&id| self.flat(id)).collect_vec();
        let mut flats = self.flatten_gathered(op);
        let outer = op.loads().filter(|access| !stored.contains(&access.value));
        let windows: FxHashMap<_, _> = outer.map(|access| (access, self.window(access, &op.dims))).collect();

        let (mut counters, mut results) = (PerDim::default(), Vec::new());
        for dim in op.dims.values() {
            let [first, end, step] = [0, dim.extent, 1].map(|number| self.index(number));
            let (counter, result, arguments) = (self.name(), self.renamed(&tensors), self.renamed(&tensors));
            let carried = format!("iter_args({}) -> ({})", bindings(&arguments, &tensors), types(&tensors));
            self.open(format_args!(
                "{}scf.for {counter} = {first} to {end} step {step} {carried} {{",
                assignment(&result)
            ));
            tensors = arguments;
            counters.push(counter);
            results.push(result);
        }
        flats.extend(stored.iter().copied().zip(tensors));
        let nodes = self.body(op, &counters, |this, access, displacement| match windows.get(access) {
            Some((Ssa { name, ty }, index)) if displacement.is_none() => {
                let index = index.iter().map(|index| this.affine(index, &counters)).join(", ");
                Element { name: this.define(format_args!("tensor.extract {name}[{index}] : {ty}")), dtype: ty.dtype }
            }
            _ => this.extract(&flats[&access.value], access, displacement, &counters),
        });
        for store in &op.stores {
            let tensor = self.store(&flats[&store.access.value], op, store, &nodes, &counters);
            flats.insert(store.access.value, tensor);
        }
        tensors = stored.iter().map(|id| flats[id].clone()).collect();
        for result in results.into_iter().rev() {
            self.line(format_args!("scf.yield{}", operands(&tensors)));
            self.close("}");
            tensors = result;
        }
        self.current.extend(stored.into_iter().zip(tensors));
    }

    fn store(&mut self, flat: &Ssa, op: &Op, store: &Store, nodes: &Elements, counters: &PerDim<String>) -> Ssa {
        let (Ssa { name, ty }, access) = (flat, &store.access);
        let mut conditions = Vec::from_iter(store.condition.map(|condition| nodes[condition].name.clone()));
        for axis in access.overrun_axes(&op.dims) {
            let (index, extent) = (self.affine(&access.index[axis], counters), self.index(access.shape[axis]));
            conditions.push(self.define(format_args!("arith.cmpi ult, {index}, {extent} : index")));
        }
        let value = self.bitcast(&nodes[store.value], ty.dtype).name;
        let position = self.position(access, store.displacement.map(|id| &nodes[id]), counters);
        let insertion = format!("tensor.insert {value} into {name}[{position}] : {ty}");
        let Some(condition) =
            conditions.into_iter().reduce(|a, b| self.define(format_args!("arith.andi {a}, {b} : i1")))
        else {
            return Ssa { name: self.define(insertion), ty: ty.clone() };
        };
        let result = self.name();
        self.open(format_args!("{result} = scf.if {condition} -> ({ty}) {{"));
        let changed = self.define(insertion);
        self.line(format_args!("scf.yield {changed} : {ty}"));
        self.reopen("} else {");
        self.line(format_args!("scf.yield {name} : {ty}"));
        self.close("}");
        Ssa { name: result, ty: ty.clone() }
    }

    fn flat(&mut self, id: ValueId) -> Ssa {
        self.view(id, &[self.values[id].elements])
    }

    /// Each value that `op` gathers from, with rank 1.
    pub(super) fn flatten_gathered(&mut self, op: &Op) -> FxHashMap<ValueId, Ssa> {
        let gathered = op.body.iter().filter_map(|(_, node)| match node {
            Node::Gather(Leaf::Load(access), _) => Some(access.value),
            _ => None,
        });
        gathered.unique().map(|id| (id, self.flat(id))).collect()
    }

    pub(super) fn extract(
        &mut self,
        Ssa { name, ty }: &Ssa,
        access: &Access,
        displacement: Option<&Element>,
        counters: &PerDim<String>,
    ) -> Element {
        let position = self.position(access, displacement, counters);
        Element { name: self.define(format_args!("tensor.extract {name}[{position}] : {ty}")), dtype: ty.dtype }
    }

    fn position(&mut self, access: &Access, displacement: Option<&Element>, counters: &PerDim<String>) -> String {
        let start = self.affine(&access.position(), counters);
        let Some(Element { name, dtype }) = displacement else { return start };
        let displacement = self.define(format_args!("arith.index_cast {name} : {dtype} to index"));
        self.define(format_args!("arith.addi {start}, {displacement} : index"))
    }

    pub(super) fn affine(&mut self, index: &Affine, counters: &PerDim<String>) -> String {
        let mut terms = Vec::new();
        for &(dim, factor) in index.terms() {
            let factor = (factor != 1).then(|| self.index(factor));
            let counter = counters[dim].clone();
            terms.push(
                factor.map_or(counter.clone(), |by| self.define(format_args!("arith.muli {counter}, {by} : index"))),
            );
        }
        if index.constant != 0 || terms.is_empty() {
            terms.push(self.index(index.constant));
        }
        let sum = terms.into_iter().reduce(|a, b| self.define(format_args!("arith.addi {a}, {b} : index")));
        sum.expect("there is a term")
    }

    fn index(&mut self, number: i64) -> String {
        self.define(format_args!("arith.constant {number} : index"))
    }
}
