//! Runs the program at any level between linalg and the memory plan, one scalar at a time. It is far too slow for a
//! real model. Tests use it to find the first pass that changes a result.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{self, VariableId};
use tosa_aot_ir::linalg::{self, AccumulatorId, Block, DimId, Fault, Item, PerDim, Storage, ValueId, ops_mut};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId};
use tosa_aot_ir::{DType, Scalar, Tensor};
use tosa_aot_lowering::memory::{Aliases, Arena};
use tosa_aot_lowering::pipeline::Ir;

use crate::layout::LaidOut;
use crate::level::Functions;
use crate::memory::Planned;
use crate::nest::{Leaf, Nest, Panels, Reference, Tile};
use crate::schedule::Scheduled;
use crate::tiling::{Group, Tiled};

/// What memory holds before anything is stored. As a float it is a NaN, which spreads.
const POISON: u8 = 0xff;

/// A function's number, and its arguments.
pub type Invocation<'a> = (usize, &'a [Tensor]);

/// The results of some calls, which share their variables. `None` for the last level, which only a backend can run.
/// Without `fma`, a multiply-add rounds twice.
pub fn evaluate(
    ir: &Ir,
    graph: &graph::Module,
    calls: &[Invocation],
    fma: bool,
) -> Option<Result<Vec<Vec<Tensor>>, Fault>> {
    if let Some(module) = ir.get::<linalg::Module>() {
        return Some(evaluate_linalg(module.functions.clone(), graph, calls, fma));
    }
    if let Some(Functions(functions)) = ir.get::<Functions<LaidOut>>() {
        return Some(evaluate_linalg(functions.iter().map(|own| own.function.clone()).collect(), graph, calls, fma));
    }
    let initial = graph
        .variables
        .values()
        .map(|variable| variable.initial.as_ref().map_or(vec![0; variable.ty.bytes()], bytes_of));
    let mut variables: PrimaryMap<VariableId, Vec<u8>> = initial.collect();
    let results = calls.iter().map(|&(number, arguments)| {
        let (function, tiled, workspace) = if let Some(Functions(all)) = ir.get::<Functions<Planned>>() {
            let planned = all.iter().filter(|own| own.tiled.least_threads == 1).nth(number)?;
            (&*planned.tiled.function, Some(&planned.tiled), Some(&planned.workspace))
        } else if let Some(Functions(all)) = ir.get::<Functions<Tiled>>() {
            let tiled = all.iter().filter(|own| own.least_threads == 1).nth(number)?;
            (&*tiled.function, Some(tiled), None)
        } else {
            (&ir.get::<Functions<Scheduled>>()?.0[number], None, None)
        };
        let aliases = tiled.map_or(const { &Aliases::NONE }, |tiled| &tiled.aliases);
        let mut memory = CallMemory::new(function, aliases, workspace, arguments, &mut variables, fma);
        let outcome = match tiled {
            Some(tiled) => memory.run(&tiled.body, &mut |memory, &id| memory.group(&tiled.groups[id])),
            None => memory.run(&function.body, &mut |memory, &id| {
                let stage = &function.stages[id];
                stage.borders.iter().chain([stage]).try_for_each(|own| memory.nest(&own.nest, &own.nest.whole()))
            }),
        };
        Some(outcome.map(|()| memory.results()))
    });
    results.collect()
}

fn evaluate_linalg(
    mut functions: Vec<linalg::Function>,
    graph: &graph::Module,
    calls: &[Invocation],
    fma: bool,
) -> Result<Vec<Vec<Tensor>>, Fault> {
    if !fma {
        functions.iter_mut().flat_map(|function| ops_mut(&mut function.body)).for_each(linalg::Op::split_multiply_adds);
    }
    let module = linalg::Module { functions, variables: graph.variables.clone(), ..linalg::Module::default() };
    let mut evaluator = linalg::Evaluator::new(&module);
    calls.iter().map(|&(function, arguments)| evaluator.call(function, arguments)).collect()
}

fn bytes_of(tensor: &Tensor) -> Vec<u8> {
    tensor.dense_data().into()
}

/// The memory of one call.
struct CallMemory<'a> {
    function: &'a Scheduled,
    aliases: &'a Aliases,
    /// If it is planned, values lie in `workspace` where it says.
    arena: Option<&'a Arena>,
    workspace: Vec<u8>,
    variables: &'a mut PrimaryMap<VariableId, Vec<u8>>,
    /// Every other host, and every value in scratch, at its full size.
    separate: FxHashMap<ValueId, Vec<u8>>,
    /// Those of the group that is running.
    scratch_aliases: &'a Aliases,
    fma: bool,
}

impl<'a> CallMemory<'a> {
    fn new(
        function: &'a Scheduled,
        aliases: &'a Aliases,
        arena: Option<&'a Arena>,
        arguments: &[Tensor],
        variables: &'a mut PrimaryMap<VariableId, Vec<u8>>,
        fma: bool,
    ) -> Self {
        let known = function.values.iter().filter_map(|(id, value)| match &value.storage {
            &Storage::Input(port) => Some((id, bytes_of(&arguments[port]))),
            Storage::Constant(weight) => Some((id, bytes_of(weight.tensor()))),
            _ => None,
        });
        let workspace = vec![POISON; arena.map_or(0, |arena| arena.bytes as usize)];
        Self {
            function,
            aliases,
            arena,
            workspace,
            variables,
            separate: known.collect(),
            scratch_aliases: aliases,
            fma,
        }
    }

    fn results(mut self) -> Vec<Tensor> {
        let outputs = self.function.values.iter().filter_map(|(id, value)| match value.storage {
            Storage::Output(port) => Some((port, id)),
            _ => None,
        });
        let result = |(port, id): (usize, ValueId)| {
            let ty = self.function.signature.outputs[port].ty.clone();
            let data = self.memory(id)[..ty.bytes()].to_vec();
            Tensor::new(ty, data)
        };
        outputs.sorted().map(result).collect()
    }

    /// From a value's first byte on.
    fn memory(&mut self, value: ValueId) -> &mut [u8] {
        let host = self.aliases.host(self.scratch_aliases.host(value));
        if let Storage::Variable(variable) = self.function.values[host].storage {
            return &mut self.variables[variable];
        }
        if let Some(allocation) = self.arena.and_then(|arena| arena.allocations.get(&host)) {
            return &mut self.workspace[allocation.offset as usize..][..allocation.bytes as usize];
        }
        let memory = self.separate.entry(host).or_default();
        if !self.function.values[host].is_read_only() {
            memory.resize(memory.len().max(self.function.padded_bytes(value) as usize), POISON);
        }
        memory
    }

    fn run<Work>(
        &mut self,
        block: &Block<Work>,
        work: &mut impl FnMut(&mut Self, &Work) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        for item in block {
            match item {
                Item::Op(own) => work(self, own)?,
                Item::If { condition, then_block, else_block } => {
                    let holds = self.memory(*condition)[0] != 0;
                    self.run(if holds { then_block } else { else_block }, work)?;
                }
                Item::Sizes(_) => return Err("sizes that vary are known only in a call".into()),
                Item::While { head, condition, body } => {
                    while self.run(head, work).map(|()| self.memory(*condition)[0] != 0)? {
                        self.run(body, work)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Every third task starts cold, as if a thread had stolen it.
    fn group(&mut self, group: &'a Group) -> Result<(), Fault> {
        if group.is_elided {
            return Ok(());
        }
        self.scratch_aliases = &group.aliases;
        for (number, (cold, warm)) in group.all_tasks().enumerate() {
            let task = warm.filter(|_| number % 3 != 0).unwrap_or(&cold);
            for (value, _) in &cold.windows {
                let carried =
                    task.carried.iter().find(|(own, _)| own == value).map_or(0..0, |(_, bytes)| bytes.clone());
                let bytes = (0..).zip(self.memory(*value)).filter(|(at, _)| !carried.contains(at));
                bytes.for_each(|(_, byte)| *byte = POISON);
            }
            for piece in task.pieces.iter().rev() {
                self.nest(&piece.stage(self.function).nest, &piece.tile)?;
            }
        }
        Ok(())
    }

    fn nest(&mut self, nest: &Nest, tile: &Tile) -> Result<(), Fault> {
        let needed = |roots: Vec<NodeId>| nest.body.needed_by(roots).map(|(id, _)| id).collect_vec();
        let starting = needed(nest.accumulators.values().map(|own| own.initial).collect());
        let updating = needed(nest.accumulators.values().map(|own| own.update).collect());
        let finishing = needed(nest.stores.iter().flat_map(|store| store.nodes()).collect());
        let points = |dims: Vec<DimId>| {
            let ranges = dims.iter().map(|&dim| tile[dim].clone().map(move |at| (dim, at))).collect_vec();
            ranges.into_iter().multi_cartesian_product()
        };

        let mut point = nest.dims.map(|_| 0);
        for coordinates in points(nest.dims.kept().collect()) {
            coordinates.into_iter().for_each(|(dim, at)| point[dim] = at);
            let nodes = self.nodes(nest, &starting, &point, &PrimaryMap::new())?;
            let mut sums = nest.accumulators.values().map(|own| nodes[own.initial]).collect();
            for coordinates in points(nest.dims.reductions().collect()) {
                coordinates.into_iter().for_each(|(dim, at)| point[dim] = at);
                let nodes = self.nodes(nest, &updating, &point, &sums)?;
                sums = nest.accumulators.values().map(|own| nodes[own.update]).collect();
            }
            let nodes = self.nodes(nest, &finishing, &point, &sums)?;
            for store in nest.stores.iter().filter(|store| store.condition.is_none_or(|id| nodes[id].bits != 0)) {
                let displacement = store.displacement.map_or(0, |id| nodes[id].to_i64());
                if let Some(bytes) = self.element(&nest.references[store.access], &point, displacement)? {
                    bytes.copy_from_slice(&nodes[store.value].bits.to_le_bytes()[..bytes.len()]);
                }
            }
        }
        Ok(())
    }

    /// The values of `ids`, each of which comes after its operands.
    fn nodes(
        &mut self,
        nest: &Nest,
        ids: &[NodeId],
        point: &PerDim<i64>,
        sums: &PrimaryMap<AccumulatorId, Scalar>,
    ) -> Result<SecondaryMap<NodeId, Scalar>, Fault> {
        let mut nodes = SecondaryMap::with_default(Scalar::bool(false));
        for &id in ids {
            let dtype = nest.body.dtype(id);
            nodes[id] = match nest.body[id] {
                Node::Leaf(Leaf::Load(own)) => self.load(&nest.references[own], point, 0, dtype)?,
                Node::Leaf(Leaf::Word(bytes)) => {
                    let prepend = |word: i64, &own| {
                        self.load(&nest.references[own], point, 0, DType::U8).map(|byte| word << 8 | byte.to_i64())
                    };
                    Scalar::int(dtype, bytes.iter().rev().try_fold(0, prepend)?)
                }
                Node::Gather(Leaf::Load(own), by) => {
                    self.load(&nest.references[own], point, nodes[by].to_i64(), dtype)?
                }
                Node::Leaf(Leaf::Index(own)) => Scalar::int(dtype, nest.indices[own].evaluate(point)),
                Node::Leaf(Leaf::Running(own) | Leaf::Reduced(own)) => sums[own],
                Node::MulAdd(a, b, c) if !self.fma => {
                    nodes[a].binary(BinaryOp::Mul, nodes[b]).binary(BinaryOp::Add, nodes[c])
                }
                Node::Dot(kind, sum, a, pair) if nest.body.dtype(pair) == DType::I16 => {
                    let [low, high] = (nodes[pair].bits as u16).to_le_bytes().map(|byte| u32::from(byte as i8 as u16));
                    let sum = kind.add_product(nodes[sum].bits as u32, nodes[a].bits as u32, low | high << 16);
                    Scalar::int(dtype, sum.into())
                }
                ref node => node.evaluate(dtype, |operand| nodes[operand], |_, _, _| unreachable!("a leaf"))?,
            };
        }
        Ok(nodes)
    }

    fn load(
        &mut self,
        reference: &Reference,
        point: &PerDim<i64>,
        displacement: i64,
        dtype: DType,
    ) -> Result<Scalar, Fault> {
        let bits = match self.element(reference, point, displacement)? {
            Some(bytes) => bytes[..dtype.bytes()].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
            None => reference.fill,
        };
        Ok(if dtype == DType::Bool { Scalar::bool(bits != 0) } else { Scalar { dtype, bits } })
    }

    /// `None` where a guard fails.
    fn element(
        &mut self,
        reference: &Reference,
        point: &PerDim<i64>,
        displacement: i64,
    ) -> Result<Option<&mut [u8]>, Fault> {
        if !reference.guards.iter().all(|guard| (0..guard.extent).contains(&guard.index.evaluate(point))) {
            return Ok(None);
        }
        let mut point = point.clone();
        if let Some(Panels { dim, zipped: Some(steps), .. }) = reference.panels {
            let (lane, lanes) = (Panels::zipped_lane(point[dim], point[steps]), Panels::ZIPPED_LANES);
            (point[dim], point[steps]) =
                (point[dim] / lanes * lanes + lane % lanes, point[steps] / 2 * 2 + lane / lanes);
        }
        let advance: i64 = point.iter().map(|(dim, &at)| reference.advance(dim, at)).sum();
        let start = reference.position.constant + advance + displacement * reference.element_bytes;
        let bytes: Option<Range<usize>> =
            usize::try_from(start).ok().map(|start| start..start + reference.element_bytes as usize);
        let element = bytes.and_then(|bytes| self.memory(reference.base).get_mut(bytes));
        element.map(Some).ok_or_else(|| format!("{reference} leaves its value at the byte {start}").into())
    }
}
