//! Tells contractions and windows from an operation's accesses, whichever operator it came from.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, DimKind, Leaf, Op, Values};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId};

/// With fewer columns or channels than this, vectors are better laid along some other dimension.
const FEWEST_LANES: i64 = 3;

pub enum Pattern {
    /// A sum of products in which each element of the input meets all the `columns` of the weights.
    Contraction {
        product: Product,
        columns: Vec<usize>,
    },
    /// A reduction over a sliding window, apart for each `channel`: a pool, or with weights a depthwise convolution.
    Window {
        input: Factor,
        product: Option<Product>,
        channel: usize,
    },
    General,
}

/// The term of a sum that is the operation's only accumulator.
#[derive(Clone)]
pub struct Product {
    pub input: Factor,
    pub weights: Factor,
}

/// A node that varies only through one load.
#[derive(Clone)]
pub struct Factor {
    pub node: NodeId,
    pub load: NodeId,
    pub access: Access,
}

impl Pattern {
    pub fn of(op: &Op, values: &Values) -> Self {
        let is_plain = op.dims.iter().all(|dim| dim.kind != DimKind::Sequential)
            && op.stores.iter().all(|store| store.displacement.is_none());
        if !is_plain || !op.dims.iter().any(|dim| dim.is_reduction()) {
            return Self::General;
        }
        let product = Product::of(op, values);
        if let Some(product) = &product {
            let columns = exclusive_dims(op, &product.weights.access, &product.input.access);
            // Weights that are read once cannot pay for being rearranged.
            let is_read_once = exclusive_dims(op, &product.input.access, &product.weights.access).is_empty();
            let is_constant = values[product.weights.access.value].as_constant().is_some();
            let is_along_depth = (0..op.dims.len())
                .any(|dim| op.dims[dim].is_reduction() && product.weights.access.position().coefficient(dim) == 1);
            let is_wide = extent(op, &columns) >= FEWEST_LANES && (is_constant || !is_read_once || !is_along_depth);
            // A depthwise convolution with a small channel multiplier has columns too.
            let window = sliding_channel(op, &product.input.access).filter(|&dim| product.weights.access.uses(dim));
            if is_wide && window.is_none_or(|dim| op.dims[dim].extent <= 4 * extent(op, &columns)) {
                return Self::Contraction { product: product.clone(), columns };
            }
        }
        let window = op.body.iter().find_map(|(load, node)| {
            let Node::Leaf(Leaf::Load(access)) = node else { return None };
            Some((Factor { node: load, load, access: access.clone() }, sliding_channel(op, access)?))
        });
        match (window, product) {
            (Some((input, channel)), None) => Self::Window { input, product: None, channel },
            (Some((input, channel)), Some(product))
                if product.input.load == input.load && product.weights.access.uses(channel) =>
            {
                Self::Window { input, product: Some(product), channel }
            }
            _ => Self::General,
        }
    }

    pub fn product(&self) -> Option<&Product> {
        match self {
            Self::Contraction { product, .. } => Some(product),
            Self::Window { product, .. } => product.as_ref(),
            Self::General => None,
        }
    }

    /// The dimensions that vectors run along, innermost last.
    pub fn vector_dims(&self) -> &[usize] {
        match self {
            Self::Contraction { columns, .. } => columns,
            Self::Window { channel, .. } => std::slice::from_ref(channel),
            Self::General => &[],
        }
    }
}

impl Product {
    fn of(op: &Op, values: &Values) -> Option<Self> {
        let [accumulator] = op.accumulators[..] else { return None };
        let is_running = |node| op.body[node] == Node::Leaf(Leaf::Running(0));
        let (left, right) = match op.body[accumulator.update] {
            Node::MulAdd(left, right, sum) | Node::Dot(_, sum, left, right) if is_running(sum) => (left, right),
            Node::Binary(BinaryOp::Add, a, b) if is_running(a) != is_running(b) => {
                let Node::Binary(BinaryOp::Mul, left, right) = op.body[if is_running(a) { b } else { a }] else {
                    return None;
                };
                (left, right)
            }
            _ => return None,
        };
        let (left, right) = (Factor::of(op, left)?, Factor::of(op, right)?);
        // Constants make the better weights, since they can be packed. Otherwise columns follow the result's order.
        let rank = |factor: &Factor, other: &Factor| {
            let columns = exclusive_dims(op, &factor.access, &other.access);
            let is_constant = values[factor.access.value].as_constant().is_some();
            (!slides(op, &factor.access), extent(op, &columns) >= FEWEST_LANES, is_constant, columns.last().copied())
        };
        let (input, weights) = if rank(&left, &right) > rank(&right, &left) { (right, left) } else { (left, right) };
        Some(Self { input, weights })
    }
}

impl Factor {
    fn of(op: &Op, node: NodeId) -> Option<Self> {
        let needed = op.body.reachable([node]);
        let varies = |leaf: &Leaf| match leaf {
            Leaf::Load(access) => (0..op.dims.len()).any(|dim| access.uses(dim)),
            _ => true,
        };
        let leaves = op.body.iter().filter(|(id, node)| needed[id.index()] && node.leaf().is_some_and(varies));
        let (load, Node::Leaf(Leaf::Load(access))) = leaves.exactly_one().ok()? else { return None };
        Some(Self { node, load, access: access.clone() })
    }
}

/// The parallel dimensions that `access` uses and `other` does not.
pub fn exclusive_dims(op: &Op, access: &Access, other: &Access) -> Vec<usize> {
    (0..op.dims.len()).filter(|&dim| !op.dims[dim].is_reduction() && access.uses(dim) && !other.uses(dim)).collect()
}

fn extent(op: &Op, dims: &[usize]) -> i64 {
    dims.iter().map(|&dim| op.dims[dim].extent).product()
}

/// The axes that a parallel dimension and a reduction index together.
fn sliding_axes<'a>(op: &'a Op, access: &'a Access) -> impl Iterator<Item = usize> + 'a {
    (0..access.shape.len()).filter(|&axis| {
        let terms = access.index[axis].terms();
        terms.iter().any(|&(dim, _)| op.dims[dim].is_reduction())
            && terms.iter().any(|&(dim, _)| !op.dims[dim].is_reduction())
    })
}

fn slides(op: &Op, access: &Access) -> bool {
    sliding_axes(op, access).next().is_some() && access.fill.is_some()
        || crate::view::distinct_points(access, &op.dims) > access.shape.iter().product()
}

/// The longest dimension that a sliding access reads straight through.
fn sliding_channel(op: &Op, access: &Access) -> Option<usize> {
    let sliding: Vec<usize> = sliding_axes(op, access).collect();
    let is_channel = |&dim: &usize| {
        let is_sliding = sliding.iter().any(|&axis| access.index[axis].coefficient(dim) != 0);
        !op.dims[dim].is_reduction() && op.dims[dim].extent >= FEWEST_LANES && access.uses(dim) && !is_sliding
    };
    // Pools slide over two axes, or overlap. A lone axis cut into pieces is a plain reduction.
    let is_window = sliding.len() > 1 || (sliding.len() == 1 && slides(op, access));
    (0..op.dims.len()).filter(is_channel).max_by_key(|&dim| op.dims[dim].extent).filter(|_| is_window)
}
