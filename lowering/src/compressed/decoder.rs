//! Recognizes the operation that makes floats of a large constant of small integers.

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, DimId, Effects, Leaf, Op, Storage, ValueId, Values, Weight};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId};
use tosa_aot_ir::{DType, Scalar};

use crate::dataflow::substitute;
use crate::tabulate::{supports, table_of};
use crate::view::Bijection;

/// Fewer weights than this stay in the first-level cache as floats.
pub const FEWEST_WEIGHTS: i64 = 4096;

/// It stores `(code - zero point) * scale` in `F32`, and reads only constants.
#[derive(Clone)]
pub struct Decoder {
    pub op: Op,
    pub codes: Weight,
    /// How it reads the codes.
    pub access: Access,
    pub shared: Option<SharedBytes>,
    code: NodeId,
    /// The code less its zero point, as a float.
    steps: NodeId,
    scale: Option<NodeId>,
}

/// How codes of 2 or 4 bits lie in their bytes. Each is `(byte >> shift) & mask`.
#[derive(Clone)]
pub struct SharedBytes {
    /// Counts along `shifts`.
    pub position: Affine,
    pub shifts: Vec<u8>,
    pub mask: u8,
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
    let most_per_byte = if op.body.iter().any(|(id, _)| shared_bytes(op, id, values).is_some()) { 4 } else { 1 };
    let are_codes =
        |source: ValueId| is_code(values[source].dtype) && most_per_byte * values[source].elements >= op.dims.points();
    op.dims.points() >= FEWEST_WEIGHTS
        && op.writes().all(|result| matches!(values[result].dtype, DType::F32 | DType::I32))
        && op.reads().any(are_codes)
}

/// If a node takes a code out of a byte, the load of that byte and how it does so.
fn shared_bytes(op: &Op, code: NodeId, values: &Values) -> Option<(NodeId, SharedBytes)> {
    let Node::Binary(BinaryOp::And, shifted, mask) = op.body[code] else { return None };
    let Node::Binary(BinaryOp::ShiftRight, byte, shift) = op.body[shifted] else { return None };
    let (Node::Leaf(Leaf::Load(access)), DType::U8) = (&op.body[shift], op.body.dtype(code)) else { return None };
    let shifts = values[access.value].as_constant().filter(|tensor| tensor.ty.elements() <= 4)?.dense_data().to_vec();
    let mask = op.body.as_const(mask).map(|mask| mask.bits as u8).filter(|mask| matches!(mask, 3 | 15))?;
    shifts.iter().all(|&shift| shift < 8).then(|| (byte, SharedBytes { position: access.position(), shifts, mask }))
}

impl Decoder {
    pub fn of(op: &Op, values: &Values) -> Option<Self> {
        let [store] = &op.stores[..] else { return None };
        let is_plain = |(_, node): (NodeId, &Node<Leaf>)| match node {
            Node::Leaf(Leaf::Load(access)) => values[access.value].is_constant() && access.fill.is_none(),
            Node::Const(_) | Node::Convert(_) | Node::Binary(..) => true,
            _ => false,
        };
        let is_candidate = op.dims.points() >= FEWEST_WEIGHTS
            && op.is_elementwise()
            && !op.varies()
            && !store.is_data_dependent()
            && values[store.access.value].is_temporary()
            && [op.body.dtype(store.value), values[store.access.value].dtype] == [DType::F32; 2]
            && op.body.iter().all(is_plain);
        Bijection::of(&store.access, &op.dims).filter(|_| is_candidate)?;

        let whole = op.body.iter().filter_map(|(id, node)| match node {
            Node::Leaf(Leaf::Load(access)) if access.distinct_points(&op.dims) == op.dims.points() => Some(id),
            _ => None,
        });
        let (code, load, shared) = match op.body.iter().find_map(|(id, _)| Some((id, shared_bytes(op, id, values)?))) {
            Some((code, (load, shared))) => (code, load, Some(shared)),
            None => whole.exactly_one().ok().map(|load| (load, load, None))?,
        };
        let Node::Leaf(Leaf::Load(access)) = &op.body[load] else { return None };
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
        while node != code {
            node = match op.body[node] {
                _ if !matches!(op.body.dtype(node), DType::I32 | DType::F32) => return None,
                Node::Convert(own) if op.body.dtype(own).is_integer() => own,
                Node::Binary(BinaryOp::Add | BinaryOp::Sub, own, other) if !reads_codes(other) => own,
                Node::Binary(BinaryOp::Add, other, own) if !reads_codes(other) => own,
                _ => return None,
            };
        }
        Some(Self { op: op.clone(), codes: codes.clone(), access: access.clone(), shared, code, steps, scale })
    }

    pub fn result(&self) -> ValueId {
        self.op.stores[0].access.value
    }

    /// Whether its results follow each other as all of its codes do, from the lowest bits of each byte up.
    pub fn reads_codes_in_order(&self, values: &Values) -> bool {
        let (mut position, mut count) = (self.access.position(), self.codes.tensor().ty.elements());
        if let Some(SharedBytes { position: within, shifts, mask }) = &self.shared {
            if !shifts.iter().copied().eq((0..8).step_by(mask.count_ones() as usize)) {
                return false;
            }
            (position, count) = (position * shifts.len() as i64 + within.clone(), count * shifts.len() as i64);
        }
        position == self.op.stores[0].access.position() && count == values[self.result()].elements
    }

    /// The dimensions that the scale or the zero point varies along.
    pub(super) fn parameter_dims(&self) -> Vec<DimId> {
        let mut op = self.op.clone();
        let zero = op.body.constant(Scalar::zero(op.body.dtype(self.code)));
        substitute(&mut op, &[(self.code, zero)]);
        let parameters = op.loads().collect_vec();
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
        let base = op.body.constant(Scalar::int(op.body.dtype(self.code), base));
        substitute(&mut op, &[(self.code, base)]);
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
