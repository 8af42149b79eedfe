//! Checks what passes assume of each other: types, accesses within bounds, the phases of a reduction, and that each
//! value is written before it is read.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Access, Block, DimId, Function, Item, Leaf, Module, Op, Storage, ValueId, Values};
use crate::DType;
use crate::scalar::{Node, NodeId};

type Checked = Result<(), String>;

impl Module {
    pub fn verify(&self) -> Checked {
        self.functions.iter().try_for_each(|function| {
            ensure!(*function.values.pool() == self.weights, "a function has weights of its own");
            function.verify()
        })
    }
}

impl Function {
    /// The first fault, with the text of its operation.
    pub fn verify(&self) -> Checked {
        let mut verifier = Verifier { values: &self.values, states: SecondaryMap::new() };
        verifier.block(&self.body)?;
        for (id, value) in self.values.iter() {
            let is_due = matches!(value.storage, Storage::Output(_)) && value.elements > 0;
            ensure!(!is_due || verifier.states[id] != State::Unwritten, "the output {id} is never written");
        }
        Ok(())
    }
}

/// How far a temporary or an output has come.
#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Unwritten,
    Written,
    Read,
}

struct Verifier<'a> {
    values: &'a Values,
    states: SecondaryMap<ValueId, State>,
}

impl Verifier<'_> {
    fn block(&mut self, block: &Block) -> Checked {
        block.iter().try_for_each(|item| match item {
            Item::Op(op) => {
                op.verify(self.values).and_then(|()| self.order(op)).map_err(|fault| format!("{fault}, in\n{op}"))
            }
            Item::If { condition, then_block, else_block } => {
                self.condition(*condition)?;
                self.block(then_block)?;
                self.block(else_block)
            }
            Item::While { head, condition, body } => {
                self.block(head)?;
                self.condition(*condition)?;
                self.block(body)
            }
            Item::Sizes(_) => item.condition().map_or(Ok(()), |id| {
                ensure!((self.values[id].dtype, self.values[id].elements) == (DType::I64, 1), "{id} is not one I64");
                self.read(id)
            }),
        })
    }

    fn condition(&mut self, id: ValueId) -> Checked {
        ensure!((self.values[id].dtype, self.values[id].elements) == (DType::Bool, 1), "{id} is not one Bool");
        self.read(id)
    }

    fn read(&mut self, id: ValueId) -> Checked {
        if matches!(self.values[id].storage, Storage::Temporary | Storage::Output(_)) {
            ensure!(self.states[id] != State::Unwritten, "{id} is read before it is written");
            self.states[id] = State::Read;
        }
        Ok(())
    }

    fn order(&mut self, op: &Op) -> Checked {
        let is_stored = |id: ValueId| op.stores.iter().any(|store| store.access.value == id);
        op.loads().filter(|access| !is_stored(access.value)).try_for_each(|access| self.read(access.value))?;
        for store in &op.stores {
            let id = store.access.value;
            ensure!(!self.values[id].is_read_only(), "{id} is read-only");
            let is_whole = !store.is_data_dependent() && op.dims.points_of(op.dims.kept()) == self.values[id].elements;
            ensure!(is_whole || !self.values[id].is_mutable(), "{id} is overwritten only in part");
            // One part of a concatenation may be read before the next is made.
            ensure!(
                !store.is_data_dependent() || self.states[id] != State::Read,
                "{id} is overwritten after it was read"
            );
            self.states[id] = State::Written;
        }
        Ok(())
    }
}

/// When a node has a value.
#[derive(Clone, Copy, Default)]
struct Phase {
    /// Only at a point of the reductions.
    during: bool,
    /// Only after them.
    after: bool,
}

impl Op {
    pub fn verify(&self, values: &Values) -> Checked {
        ensure!(self.dims.values().all(|dim| dim.extent >= 1), "an extent is below 1");
        ensure!(!self.stores.is_empty(), "nothing is stored");
        let mut phases: Vec<Phase> = Vec::new();
        for (id, node) in self.body.iter() {
            ensure!(self.is_typed(id), "{id} is a {} with operands of the wrong types", self.body.dtype(id));
            let own = node.leaf().map_or(Ok(Phase::default()), |leaf| self.leaf(leaf, self.body.dtype(id), values))?;
            let operands = node.operands().map(|operand| phases[operand.index()]);
            phases.push(operands.fold(own, |a, b| Phase { during: a.during || b.during, after: a.after || b.after }));
        }
        for (number, accumulator) in &self.accumulators {
            let [initial, update] = [accumulator.initial, accumulator.update].map(|id| phases[id.index()]);
            ensure!(!initial.during && !initial.after && !update.after, "{number} uses a value too early");
            ensure!(
                self.body.dtype(accumulator.initial) == self.body.dtype(accumulator.update),
                "{number} changes type"
            );
        }
        if let Some(span) = &self.span {
            ensure!(matches!(span.position.terms(), [(_, 1)]), "a span lies along no single dimension");
            for bound in &span.bounds {
                let is_known = !self.access(bound, DType::I32, values)?.during && !bound.uses(span.dim());
                ensure!(is_known && !bound.overruns(&self.dims), "{bound} is no bound of a row");
            }
        }
        for store in &self.stores {
            let placed = self.access(&store.access, self.body.dtype(store.value), values)?;
            ensure!(
                !placed.during && !store.nodes().any(|id| phases[id.index()].during),
                "a store depends on a reduction"
            );
            ensure!(store.displacement.is_none_or(|id| is_index(self.body.dtype(id))), "a displacement is no index");
            ensure!(store.condition.is_none_or(|id| self.body.dtype(id) == DType::Bool), "a condition is no Bool");
        }
        Ok(())
    }

    fn leaf(&self, leaf: &Leaf, dtype: DType, values: &Values) -> Result<Phase, String> {
        match leaf {
            Leaf::Load(access) => {
                let phase = self.access(access, dtype, values)?;
                ensure!(
                    !access.overruns(&self.dims) || access.fill.is_some(),
                    "{access} leaves its tensor and has no fill"
                );
                Ok(phase)
            }
            Leaf::Index(index) => {
                ensure!(is_index(dtype), "{leaf} is a {dtype}");
                self.phase(index.terms())
            }
            &Leaf::Running(number) | &Leaf::Reduced(number) => {
                let initial = self.accumulators.get(number).map(|accumulator| self.body.dtype(accumulator.initial));
                ensure!(initial == Some(dtype), "there is no accumulator {number} of {dtype}");
                let during = matches!(leaf, Leaf::Running(_));
                Ok(Phase { during, after: !during })
            }
        }
    }

    fn access(&self, access: &Access, dtype: DType, values: &Values) -> Result<Phase, String> {
        let value = values.get(access.value).ok_or_else(|| format!("there is no {}", access.value))?;
        ensure!(access.shape.len() == access.index.len(), "{access} has a shape and an index of unequal ranks");
        ensure!(access.shape.iter().product::<i64>() == value.elements, "{access} is not {} elements", value.elements);
        let mut dtypes = access.fill.map(|fill| fill.dtype).into_iter().chain([dtype]);
        ensure!(dtypes.all(|dtype| dtype.bytes() == value.dtype.bytes()), "{access} holds {}", value.dtype);
        let ends = access.ends.iter().map(|end| &end.index);
        self.phase(access.index.iter().chain(ends).flat_map(|index| index.terms()))
    }

    fn phase<'a>(&self, terms: impl IntoIterator<Item = &'a (DimId, i64)>) -> Result<Phase, String> {
        terms.into_iter().try_fold(Phase::default(), |phase, &(dim, _)| {
            let dim = self.dims.get(dim).ok_or_else(|| format!("there is no dimension {dim}"))?;
            Ok(Phase { during: phase.during || dim.is_reduction(), ..phase })
        })
    }

    fn is_typed(&self, id: NodeId) -> bool {
        let (node, dtype) = (&self.body[id], self.body.dtype(id));
        let of = |operand| self.body.dtype(operand);
        match *node {
            Node::Leaf(_) | Node::Convert(_) => true,
            Node::Const(value) => value.dtype == dtype,
            Node::Size(_) => is_index(dtype),
            Node::Gather(ref leaf, displacement) => matches!(leaf, Leaf::Load(_)) && is_index(of(displacement)),
            Node::Compare(_, a, b) => dtype == DType::Bool && of(a) == of(b),
            Node::Select(condition, a, b) => [of(condition), of(a), of(b)] == [DType::Bool, dtype, dtype],
            Node::Require { condition, value, .. } => [of(condition), of(value)] == [DType::Bool, dtype],
            Node::Truncate(a) => matches!((of(a), dtype), (DType::F32, DType::I32) | (DType::F64, DType::I64)),
            Node::Bitcast(a) => of(a).bytes() == dtype.bytes(),
            Node::Dot(kind, sum, a, b) => [dtype, of(sum)] == [kind.sum_type(); 2] && [of(a), of(b)] == [DType::I32; 2],
            Node::Scale { .. } if dtype != DType::I32 => false,
            Node::Unary(..) | Node::Binary(..) | Node::MulAdd(..) | Node::Scale { .. } => {
                node.operands().all(|operand| of(operand) == dtype)
            }
        }
    }
}

fn is_index(dtype: DType) -> bool {
    matches!(dtype, DType::I32 | DType::I64)
}
