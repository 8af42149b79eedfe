//! Chooses the kind of schedule that suits an operation on a CPU, from its accesses alone.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Access, AccumulatorId, DimId, Leaf, Op, Values};
use tosa_aot_ir::scalar::{Node, NodeId};
use tosa_aot_lowering::product::SumOfProducts;

/// With fewer columns or channels than this, vectors are better laid along some other dimension.
const FEWEST_LANES: i64 = 3;
const FEWEST_LANES_OF_DOT_PRODUCTS: i64 = 2;
const LANES_OF_A_WIDE_VECTOR: i64 = 16;
/// A depthwise convolution with a channel multiplier has columns too. It is a window while it has more than this many
/// channels for each column.
const MOST_CHANNELS_PER_COLUMN: i64 = 4;
const MOST_FILTERED_PLANES: i64 = 3;

/// A product with no more rows than this waits for its weights, as when the queries of a group meet their cache.
pub const FEW_ROWS: i64 = 8;
/// With vectors along a shorter sum, adding up their lanes would cost more than a transpose.
const FEWEST_TERMS_PER_ROW: i64 = 8;
/// A longer sum gains enough from constant weights to pay for transposing its other operand and its result.
const FEWEST_TERMS_TO_TRANSPOSE: i64 = 128;

#[derive(Clone)]
pub enum Pattern {
    /// A sum of products with enough columns for vectors to lie along the last.
    Contraction(SumOfProducts),
    /// A reduction over a sliding window, apart for each `channel`: a pool, or with weights a depthwise convolution.
    Window {
        load: NodeId,
        input: Access,
        product: Option<SumOfProducts>,
        channel: DimId,
    },
    /// A product that unpacks a block of its weights in each update. `words` is a load of those.
    Blocks {
        words: NodeId,
        lane: DimId,
    },
    General,
}

impl Pattern {
    pub fn of(op: &Op, values: &Values) -> Self {
        let is_scatter = op.dims.has_sequential() || op.stores.iter().any(|store| store.displacement.is_some());
        if is_scatter || op.dims.reductions().next().is_none() || op.reduces_rarely() {
            return Self::General;
        }
        if op.block_terms.is_some() {
            return blocks(op, values).unwrap_or(Self::General);
        }
        if few_planes(op, values).is_some() {
            return Self::General;
        }
        let product = match SumOfProducts::of(op, values).map(|sum| oriented(sum, op, values)) {
            Some(sum) if suits_register_tile(&sum, op, values) => return Self::Contraction(sum),
            _ if op.span.is_some() => return Self::General,
            other => other,
        };
        let window = op.body.iter().find_map(|(load, node)| {
            let Node::Leaf(Leaf::Load(access)) = node else { return None };
            Some((load, access, sliding_channel(op, access, product.as_ref().map(|sum| &sum.weights.access))?))
        });
        let Some((load, input, channel)) = window else { return Self::General };
        // That schedule serves one load, and does not suit sums that each read the tensor in places of their own.
        if op.accumulators.len() > 1 && op.loads().filter(|access| access.value == input.value).count() > 1 {
            return Self::General;
        }
        if product.as_ref().is_some_and(|sum| sum.input.load != load) {
            return Self::General;
        }
        Self::Window { load, input: input.clone(), product, channel }
    }

    pub fn product(&self) -> Option<&SumOfProducts> {
        match self {
            Self::Contraction(product) => Some(product),
            Self::Window { product, .. } => product.as_ref(),
            Self::Blocks { .. } | Self::General => None,
        }
    }

    /// The dimensions that vectors run along, innermost last.
    pub fn vector_dims(&self) -> &[DimId] {
        match self {
            Self::Contraction(product) => &product.columns,
            Self::Window { channel: dim, .. } | Self::Blocks { lane: dim, .. } => std::slice::from_ref(dim),
            Self::General => &[],
        }
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Contraction(SumOfProducts { input, weights, batch, rows, columns, depth, .. }) => {
                write!(f, "contraction of {} with weights {}", input.access.value, weights.access.value)?;
                let roles = [("batch", batch), ("rows", rows), ("columns", columns), ("depth", depth)];
                let mut roles = roles.into_iter().filter(|(_, dims)| !dims.is_empty());
                roles.try_for_each(|(role, dims)| write!(f, ", {role} {}", dims.iter().format(" ")))
            }
            Self::Window { input, channel, .. } => write!(f, "window over {}, channel {channel}", input.value),
            Self::Blocks { lane, .. } => write!(f, "blocks, lane {lane}"),
            Self::General => f.write_str("general"),
        }
    }
}

/// `None` for a last panel of one column.
fn blocks(op: &Op, values: &Values) -> Option<Pattern> {
    let nodes = op.body.needed_by([op.accumulators[AccumulatorId::FIRST].update]);
    let constants = nodes.filter_map(|(id, node)| match node {
        Node::Leaf(Leaf::Load(access)) if values[access.value].is_constant() => Some((id, access)),
        _ => None,
    });
    let (words, access) = constants.max_by_key(|(_, access)| values[access.value].bytes())?;
    let lane = op.dims.parallel().find(|&dim| access.position().coefficient(dim) == 1)?;
    Some(Pattern::Blocks { words, lane })
}

/// The rows that the input varies along.
pub fn input_rows(sum: &SumOfProducts) -> impl DoubleEndedIterator<Item = DimId> + '_ {
    sum.rows.iter().copied().filter(|&dim| sum.input.access.uses(dim))
}

/// Gives the role of the weights, which are loaded as vectors, to the operand that suits it better.
fn oriented(sum: SumOfProducts, op: &Op, values: &Values) -> SumOfProducts {
    // Constants make the better weights, since they can be packed. Otherwise columns follow the result's order.
    let merit = |sum: &SumOfProducts| {
        let weights = &sum.weights.access;
        let (columns, last) = (op.dims.points_of(sum.columns.iter().copied()), sum.columns.last().copied());
        let rows = op.dims.points_of(sum.rows.iter().copied());
        let runs_along = |access: &Access| last.is_some_and(|column| access.position().coefficient(column) == 1);
        // Constants do not, if a long sum would then fill few lanes, while the other operand lies ready to fill them all.
        let fills_more_lanes = rows < FEW_ROWS
            && columns > FEW_ROWS
            && op.dims.depth() >= FEWEST_TERMS_PER_ROW * FEW_ROWS
            && runs_along(weights);
        // Nor if the sum is short, and the other operand and the output would both have to be transposed.
        let saves_transposes = sum.dtype.is_float()
            && op.dims.depth() < FEWEST_TERMS_TO_TRANSPOSE
            && last.is_some_and(|column| op.dims[column].extent >= 2 * LANES_OF_A_WIDE_VECTOR)
            && !values[weights.value].is_constant()
            && runs_along(weights)
            // A temporary may come to lie the other way, so it must be the smaller to transpose.
            && (!values[weights.value].is_temporary() || rows >= op.dims.depth())
            && op.stores.iter().all(|own| !values[own.access.value].is_temporary() && runs_along(&own.access));
        (
            !has_span_along(op, last),
            !slides(op, weights),
            columns >= FEWEST_LANES,
            saves_transposes,
            values[weights.value].is_constant(),
            fills_more_lanes,
            last,
        )
    };
    let swapped = sum.swapped(op);
    if merit(&swapped) > merit(&sum) { swapped } else { sum }
}

fn suits_register_tile(sum: &SumOfProducts, op: &Op, values: &Values) -> bool {
    let (input, weights) = (&sum.input.access, &sum.weights.access);
    let columns = op.dims.points_of(sum.columns.iter().copied());
    // Weights that come at run time and are read only a few times cannot pay for being transposed.
    let rows = op.dims.points_of(input_rows(sum));
    let is_short_of_rows = |dim: DimId| {
        let is_long = sum.dtype.is_float() && op.dims[dim].extent >= FEWEST_TERMS_PER_ROW * rows.max(4);
        rows == 1 || (rows <= FEW_ROWS && is_long && columns > FEW_ROWS * rows)
    };
    let needs_unpaid_transpose = !values[weights.value].is_constant()
        && sum.depth.iter().any(|&dim| weights.position().coefficient(dim) == 1 && is_short_of_rows(dim));
    let channel = sliding_channel(op, input, Some(weights));
    let is_depthwise = channel.is_some_and(|dim| op.dims[dim].extent > MOST_CHANNELS_PER_COLUMN * columns);
    // Only a register tile has dot products, which make up for its empty lanes.
    let may_take_dots = sum.dtype == DType::I32 && values[weights.value].is_constant();
    columns >= if may_take_dots { FEWEST_LANES_OF_DOT_PRODUCTS } else { FEWEST_LANES }
        && !needs_unpaid_transpose
        && !is_depthwise
        && !has_span_along(op, sum.columns.last().copied())
}

/// The floats that a window slides along, if they are a few planes and give a few more, as in a blur of a picture.
/// Their rows fill vectors as they lie, and their channels would fill none.
pub fn few_planes<'a>(op: &'a Op, values: &Values) -> Option<&'a Access> {
    let result = op.stores[0].access.position();
    let row = op.dims.parallel().find(|&dim| result.coefficient(dim) == 1)?;
    let is_planar = |access: &&Access| {
        let (sliding, position) = (sliding_axes(op, access).collect_vec(), access.position());
        let is_sliding = |dim: DimId| sliding.iter().any(|&axis| access.index[axis].uses(dim));
        // Overlapping pools do as well by pixels. Overlapping windows at a stride would shuffle each row many times.
        let suits_rows = || match position.coefficient(row) {
            1 => !slides(op, access) || SumOfProducts::of(op, values).is_some(),
            step => step == 2 && !slides(op, access),
        };
        is_sliding(row)
            && values[access.value].dtype.is_float()
            && op.dims.iter().all(|(id, dim)| is_sliding(id) || dim.extent <= MOST_FILTERED_PLANES)
            && suits_rows()
    };
    op.loads().filter(|_| op.dims[row].extent >= 2 * LANES_OF_A_WIDE_VECTOR).find(is_planar)
}

/// Whether the lanes of a vector along `dim` would each need bounds of their own.
fn has_span_along(op: &Op, dim: Option<DimId>) -> bool {
    op.span.as_ref().zip(dim).is_some_and(|(span, dim)| span.depends_on(dim))
}

/// The axes that a parallel dimension and a reduction index together.
pub fn sliding_axes<'a>(op: &'a Op, access: &'a Access) -> impl Iterator<Item = usize> + 'a {
    (0..access.shape.len()).filter(|&axis| {
        let terms = access.index[axis].terms();
        terms.iter().any(|&(dim, _)| op.dims[dim].is_reduction())
            && terms.iter().any(|&(dim, _)| !op.dims[dim].is_reduction())
    })
}

/// Whether an access reads windows that overlap, or that reach into padding.
fn slides(op: &Op, access: &Access) -> bool {
    let is_padded = sliding_axes(op, access).next().is_some() && access.fill.is_some();
    is_padded || access.distinct_points(&op.dims) > access.shape.iter().product()
}

/// A dimension that a sliding access reads straight through, of those that its `weights` vary along, so that a large
/// batch is not taken for the channels. It is the innermost if that fills a vector, and else the longest.
fn sliding_channel(op: &Op, access: &Access, weights: Option<&Access>) -> Option<DimId> {
    let sliding = sliding_axes(op, access).collect_vec();
    // Pools slide over two axes, or overlap. A lone axis cut into pieces is a plain reduction.
    let is_window = sliding.len() > 1 || (sliding.len() == 1 && slides(op, access));
    if !is_window {
        return None;
    }
    let is_channel = |&dim: &DimId| {
        let is_sliding = sliding.iter().any(|&axis| access.index[axis].uses(dim));
        op.dims[dim].extent >= FEWEST_LANES
            && access.uses(dim)
            && !is_sliding
            && weights.is_none_or(|own| own.uses(dim))
    };
    let lies_ready =
        |dim: DimId| op.dims[dim].extent >= LANES_OF_A_WIDE_VECTOR && access.position().coefficient(dim) == 1;
    op.dims.kept().filter(is_channel).max_by_key(|&dim| (lies_ready(dim), op.dims[dim].extent))
}
