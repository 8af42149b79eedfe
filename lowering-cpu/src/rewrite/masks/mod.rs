//! Lets attention skip the keys that a mask hides, whatever made the mask: causal order, a sliding window, padding, or
//! the unused part of a cache.
//!
//! ```text
//! s[q, k] = mask[q, k] ? x · y : -inf                   first[q], end[q] = the bounds of the keys in mask[q]
//! p = softmax of s along k                   becomes    the same, only for k from first[q] to end[q]
//! z[q, d] = sum of p[q, k] * v[k, d]
//! ```
//!
//! Nothing here looks for attention as such. It follows what is known of each value beyond those bounds: scores are
//! negligible there, and their exponentials and any multiples of those are 0. If only maxima and sums of such values
//! are needed in the end, every operation on the way gets a [`Span`].

mod bounds;
mod chain;

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Access, Affine, Block, Item, Leaf, Module, Op, OpId, Span, Uses, ValueId, ops, replace_ops};
use tosa_aot_ir::scalar::build;
use tosa_aot_lowering::Device;
use tosa_aot_lowering::remarks::Remarks;

use self::bounds::{Bounds, Mask};
use self::chain::{Link, Role};

pub fn skip_masked(module: &mut Module, device: &Device, remarks: &mut Remarks) -> bool {
    let mut has_changed = false;
    for function in &mut module.functions {
        let (values, body) = (&mut function.values, &mut function.body);
        let all: PrimaryMap<OpId, &Op> = ops(body).collect();
        let masks = all.iter().filter_map(|(id, op)| Some((id, Mask::of(op, values)?))).collect_vec();
        if masks.is_empty() {
            continue;
        }
        let (uses, blocks) = (Uses::of(body), block_numbers(body));
        // Layers share their mask, and so its bounds.
        let mut found = FxHashMap::<(usize, Op), Bounds>::default();
        let (mut before, mut replaced) = (FxHashMap::<OpId, [Op; 2]>::default(), FxHashMap::<OpId, Op>::default());
        for (scores, mask) in masks {
            let links = match chain::follow(scores, &mask, &all, &uses, values, device) {
                Ok(links) => links,
                Err(reason) => {
                    let is_softmax = chain::has_maximum(scores, &all, &uses);
                    is_softmax.then(|| remarks.decline(all[scores].origins.first(), "masked work not skipped", reason));
                    continue;
                }
            };
            if links.iter().any(|link| blocks[link.id] != blocks[scores] || replaced.contains_key(&link.id)) {
                continue;
            }
            let bounds = found.entry((blocks[scores], mask.search.clone())).or_insert_with(|| {
                let (bounds, searches) = mask.bounds(&all[scores].origins, values);
                before.insert(scores, searches);
                bounds
            });
            replaced.extend(links.into_iter().map(|link| (link.id, with_span(link, bounds))));
        }
        has_changed |= !replaced.is_empty();
        let mut ids = all.keys();
        replace_ops(body, &mut |op| {
            let id = ids.next().expect("an operation");
            before.remove(&id).into_iter().flatten().chain([replaced.remove(&id).unwrap_or(op)])
        });
    }
    has_changed
}

/// For each operation, a number that it shares with those of its own block.
fn block_numbers(body: &Block) -> PrimaryMap<OpId, usize> {
    fn number(block: &Block, blocks: &mut usize, numbers: &mut PrimaryMap<OpId, usize>) {
        let own = std::mem::replace(blocks, *blocks + 1);
        for item in block {
            numbers.extend(item.as_op().map(|_| own));
            Item::blocks(item).for_each(|inner| number(inner, blocks, numbers));
        }
    }
    let mut numbers = PrimaryMap::new();
    number(body, &mut 0, &mut numbers);
    numbers
}

fn with_span(Link { mut op, key, rows, role, .. }: Link, bounds: &Bounds) -> Op {
    let (position, hull) = (Affine::dim(key), bounds.hull);
    let of_row = |value: ValueId| Access::new(value, &bounds.shape[..], rows.iter().cloned());
    let of_rows = bounds.of_rows.map(of_row);
    if role != Role::Factor {
        op.span = Some(Span { position, bounds: of_rows, hull });
        return op;
    }
    // A tile of a product takes the keys that any of its rows needs, so the other rows must hold zeros there.
    op.stores[0].value = build(&mut op.body, |builder| {
        let [first, end] = of_rows.map(|access| builder.leaf(Leaf::Load(access), DType::I32));
        let key = builder.leaf(Leaf::Index(position.clone()), DType::I32);
        (key.ge(first) & key.lt(end)).select(builder.get(op.stores[0].value), 0)
    });
    op.span = Some(Span::of_all_rows(position, hull));
    op
}
