//! Recognizes the operation that makes floats of a large constant of small integers.

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, DimId, Effects, Leaf, Op, Storage, ValueId, Values, Weight};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId};
use tosa_aot_ir::{DType, Scalar};

use crate::dataflow::{loads_under, substitute};
use crate::tabulate::{supports, table_of};
use crate::view::Bijection;

/// Fewer weights than this stay in the first-level cache as floats.
const FEWEST_CODES: i64 = 4096;

/// It stores `(code - zero point) * scale` in `F32`, and reads only constants.
#[derive(Clone)]
pub struct Decoder {
    pub op: Op,
    pub codes: Weight,
    /// How it reads the codes.
    pub access: Access,
    load: NodeId,
    /// The code less its zero point, as a float.
    steps: NodeId,
    scale: Option<NodeId>,
}

/// A number for each point of some dimensions of a decoder.
pub struct Parameter {
    /// Counts along `numbers`.
    pub position: Affine,
    pub numbers: Vec<f32>,
}

fn is_code(dtype: DType) -> bool {
    dtype.is_integer() && dtype.bytes() == 1
}

/// Whether an operation on constants may be the first step of a decoder.
pub(crate) fn widens_codes(op: &Op, values: &Values) -> bool {
    let are_codes = |source: ValueId| is_code(values[source].dtype) && values[source].elements >= op.dims.points();
    op.dims.points() >= FEWEST_CODES
        && op.writes().all(|result| matches!(values[result].dtype, DType::F32 | DType::I32))
        && op.reads().any(are_codes)
}

impl Decoder {
    pub fn of(op: &Op, values: &Values) -> Option<Self> {
        let [store] = &op.stores[..] else { return None };
        let is_plain = |(_, node): (NodeId, &Node<Leaf>)| match node {
            Node::Leaf(Leaf::Load(access)) => values[access.value].is_constant() && access.fill.is_none(),
            Node::Const(_) | Node::Convert(_) | Node::Binary(..) => true,
            _ => false,
        };
        let is_candidate = op.dims.points() >= FEWEST_CODES
            && op.is_elementwise()
            && !op.varies()
            && !store.is_data_dependent()
            && values[store.access.value].is_temporary()
            && [op.body.dtype(store.value), values[store.access.value].dtype] == [DType::F32; 2]
            && op.body.iter().all(is_plain);
        Bijection::of(&store.access, &op.dims).filter(|_| is_candidate)?;

        let whole = op.body.iter().filter_map(|(id, node)| match node {
            Node::Leaf(Leaf::Load(access)) if access.distinct_points(&op.dims) == op.dims.points() => {
                Some((id, access))
            }
            _ => None,
        });
        let (load, access) = whole.exactly_one().ok()?;
        let Storage::Constant(codes) = &values[access.value].storage else { return None };
        if !is_code(op.body.dtype(load)) || op.body.dtype(load) != codes.tensor().ty.dtype {
            return None;
        }
        let reads_codes = |id: NodeId| op.body.needed_by([id]).any(|(own, _)| own == load);
        let (steps, scale) = match op.body[store.value] {
            Node::Binary(BinaryOp::Mul, steps, scale) if !reads_codes(scale) => (steps, Some(scale)),
            Node::Binary(BinaryOp::Mul, scale, steps) if !reads_codes(scale) => (steps, Some(scale)),
            _ => (store.value, None),
        };
        // On the way from the code, nothing may wrap, and only numbers may be added.
        let mut node = steps;
        while node != load {
            node = match op.body[node] {
                _ if !matches!(op.body.dtype(node), DType::I32 | DType::F32) => return None,
                Node::Convert(own) if op.body.dtype(own).is_integer() => own,
                Node::Binary(BinaryOp::Add | BinaryOp::Sub, own, other) if !reads_codes(other) => own,
                Node::Binary(BinaryOp::Add, other, own) if !reads_codes(other) => own,
                _ => return None,
            };
        }
        Some(Self { op: op.clone(), codes: codes.clone(), access: access.clone(), load, steps, scale })
    }

    pub fn result(&self) -> ValueId {
        self.op.stores[0].access.value
    }

    /// The dimensions that the scale or the zero point varies along.
    pub(super) fn parameter_dims(&self) -> Vec<DimId> {
        let parameters = loads_under(&self.op.body, self.op.stores[0].value).filter(|access| **access != self.access);
        let parameters = parameters.collect_vec();
        self.op.dims.ids().filter(|&dim| parameters.iter().any(|access| access.uses(dim))).collect()
    }

    pub fn scales(&self, values: &mut Values) -> Parameter {
        let mut op = self.op.clone();
        op.stores[0].value = self.scale.unwrap_or_else(|| op.body.float(DType::F32, 1.0));
        op.prune();
        Parameter::stored_by(&op, values)
    }

    /// What the code `base` stands for, before it is scaled.
    pub fn steps_of(&self, base: i64, values: &mut Values) -> Parameter {
        let mut op = self.op.clone();
        op.stores[0].value = self.steps;
        let base = op.body.constant(Scalar::int(op.body.dtype(self.load), base));
        substitute(&mut op, &[(self.load, base)]);
        Parameter::stored_by(&op, values)
    }
}

impl Parameter {
    fn stored_by(op: &Op, values: &mut Values) -> Self {
        let root = op.stores[0].value;
        let dims = supports(op, values)[root].take().expect("a decoder reads only constants").dims;
        let (access, table) = table_of(op, root, &dims, values).expect("a decoder requires nothing");
        let numbers = table.data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        Self { position: access.position(), numbers }
    }
}
