//! A bitonic sorting network, with one operation for each layer.
//!
//! Every exchange puts the lesser element first, so a length that is no power of two needs no padding: an exchange
//! with a place past the end is left out. Each element carries its first place, which breaks ties, and with which the
//! tensors that the comparison ignores are fetched once at the end.

use tosa_aot_ir::graph::Formula;
use tosa_aot_ir::linalg::{Affine, Expr, Store};
use tosa_aot_ir::{Scalar, Size, shape};

use crate::legalize::arithmetic::index_type;
use crate::legalize::builder::{FunctionBuilder, View};
use crate::legalize::draft::Draft;

pub(super) fn sort(builder: &mut FunctionBuilder, axis: usize, before: &Formula, inputs: &[View]) -> Vec<View> {
    let shape = inputs[0].shape();
    let lines: [Size; 3] = [shape[..axis].iter().product(), shape[axis], shape[axis + 1..].iter().product()];
    let is_key = |input: usize| before.uses(2 * input) || before.uses(2 * input + 1);
    let mut keys: Vec<_> = inputs
        .iter()
        .enumerate()
        .map(|(number, input)| is_key(number).then(|| builder.reshape_compactly(input, lines)))
        .collect();
    let draft = builder.draft(lines);
    let place = draft.index(Affine::nth(1), index_type(inputs[0].ty.most_elements()));
    let mut places = builder.emit(&draft, place);

    for run in (0..(lines[1].most() as u64).next_power_of_two().ilog2()).map(|level| 1 << level) {
        for half in std::iter::successors(Some(run), |&half| (half > 1).then_some(half / 2)) {
            exchange(builder, before, &mut keys, &mut places, half, half == run);
        }
    }

    let result = |(key, input): (Option<View>, &View)| {
        let sorted = key.unwrap_or_else(|| {
            let unsorted = builder.reshape_compactly(input, lines);
            if input.splat.is_some() {
                return unsorted;
            }
            let draft = builder.draft(lines);
            let displacement = draft.broadcast(&places) * lines[2].most();
            builder.emit(
                &draft,
                draft.gather(&unsorted, [Affine::nth(0), Affine::constant(0), Affine::nth(2)], displacement),
            )
        });
        builder.reshape(&sorted, shape)
    };
    keys.into_iter().zip(inputs).map(result).collect()
}

/// In each block of `2 * half` places, orders each of the first half against its partner in the second. Partners are
/// mirror images where two sorted runs first meet.
fn exchange(
    builder: &mut FunctionBuilder,
    before: &Formula,
    keys: &mut [Option<View>],
    places: &mut View,
    half: i64,
    mirrors: bool,
) {
    let &[outer, length, inner] = places.shape() else { unreachable!("lines have three axes") };
    let draft = builder.draft(shape![outer, length.ceil_div(2 * half), length.min(half), inner]);
    let (block, offset) = (Affine::nth(1) * 2 * half, Affine::nth(2));
    let partner = if mirrors { offset.clone() * -1 + (2 * half - 1) } else { offset.clone() + half };
    let pair = [offset, partner].map(|offset| [Affine::nth(0), block.clone() + offset, Affine::nth(3)]);
    let load = |view: &View| pair.clone().map(|index| draft.load_or(view, index, Scalar::zero(view.dtype())));

    let place_pair = load(places);
    // The comparison never reads what stands in for a tensor that is no key.
    let key_pairs: Vec<_> = keys.iter().map(|key| key.as_ref().map_or(place_pair, load)).collect();
    let is_misplaced = is_misplaced(&draft, before, &key_pairs, place_pair);
    let has_partner = draft.inside(places, pair[1].clone());
    let swaps = is_misplaced & has_partner;

    let carried = keys.iter_mut().zip(key_pairs).filter_map(|(key, pair)| Some((key.as_mut()?, pair)));
    for (view, [low, high]) in carried.chain([(places, place_pair)]) {
        *view = builder.temporary(view.ty.clone());
        for (index, [kept, swapped]) in pair.iter().zip([[low, high], [high, low]]) {
            draft.store(Store::new(draft.checked_access(view, index.clone()), swaps.select(swapped, kept).id));
        }
    }
    builder.push(&draft);
}

fn is_misplaced<'a>(draft: &'a Draft, before: &Formula, keys: &[[Expr; 2]], places: [Expr<'a>; 2]) -> Expr<'a> {
    let reversed: Vec<_> = keys.iter().flat_map(|&[low, high]| [high, low]).collect();
    let (ascends, descends) = (draft.apply(before, keys.as_flattened())[0], draft.apply(before, &reversed)[0]);
    let is_tie = ascends.eq(descends);
    is_tie.select(places[0].gt(places[1]), descends)
}
