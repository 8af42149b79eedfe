//! The layers of transformers, as ONNX Runtime's optimizer fuses them.

use itertools::Itertools;
use tosa_aot_ir::graph::{Op, ReduceOp, ValueId};
use tosa_aot_ir::{DType, Size, ValueType, ensure, shape};

use crate::build::{Domain, GraphBuilder, Scaled, fixed};
use crate::convert::Node;
use crate::error::{Result, refuse, unsupported};
use crate::onnx::attention::{
    Attention, after_past, if_equal, join_heads, rotate, rotate_heads, score_bias, split_heads,
};
use crate::onnx::extents::size_operand;
use crate::onnx::operands::{add_optional, count, floats, given, given_floats};
use crate::onnx::quantization::{dequantize_operand, per_tensor};
use crate::onnx::{matrix, normalization};

/// Refuses an attribute that asks for what is not compiled.
fn refuse_set(node: &Node, names: &[&str]) -> Result<()> {
    for name in names {
        if node.flag(name)? {
            return Err(unsupported(format!("the attribute `{name}`")));
        }
    }
    Ok(())
}

/// Applies a mask of the keys, and the attribute `unidirectional`. A key that is masked has a large number added to its
/// score, so that a query with no other key still gives a result. The last `new` keys are not from the past.
fn mask_keys(
    b: &mut GraphBuilder,
    node: &Node,
    attention: &mut Attention,
    mask: Option<ValueId>,
    new: Size,
) -> Result<()> {
    let ([batch, _, length, _], [_, _, total, _]) =
        (b.extents("the query", attention.query)?, b.extents("the keys", attention.keys)?);
    let penalty = node.get_or("mask_filter_value", -10000.0)?;
    if let Some(mask) = mask {
        Domain::Integer.check(b, &[mask])?;
        let counts = match b.shape(mask)[..] {
            [ends] if ends == batch => attention.among_first(b, mask)?,
            [entries] if entries.may_equal(batch) || entries.may_equal(batch * 2) => {
                // The ends may be followed by the starts, which are otherwise 0.
                b.agree((entries - batch) * (entries - batch * 2), 0)?;
                let zero = b.zero(b.dtype(mask))?;
                let mask = b.pad_axis(mask, zero, 0, [Size::ZERO, batch * 2 - entries])?;
                let halves = b.split(mask, 0, [batch; 2])?;
                let inputs = [attention.among_first(b, halves[0])?, attention.among_first(b, halves[1])?];
                b.apply(inputs, |[before_end, before_start]| before_end & !before_start)?
            }
            [own, keys] | [own, _, keys] => {
                let mask = b.reshape_inferring(mask, shape![own, 1, -1, keys])?;
                b.apply([mask], |[mask]| mask.gt(0))?
            }
            _ => return Err(unsupported(format!("a mask that is a {}", b.ty(mask)))),
        };
        let numbers = [counts, b.number(DType::F32, penalty)?];
        attention.biases.push(b.apply(numbers, |[counts, penalty]| counts.select(0, penalty))?);
    }
    if node.flag("unidirectional")? && length.most() > 1 {
        // The first query stands at the first new key. The last sees every key, even where there are more of those.
        let offset = b.size_scalar(DType::I32, total - new)?;
        let mut distances = attention.distances(b, offset)?;
        if new != length {
            let queries = b.coordinates(DType::I32, shape![1, 1, length, 1], 2)?;
            distances = b.apply([distances, queries], |[distance, query]| query.eq(length - 1).select(0, distance))?;
        }
        attention.masks.push(b.apply([distances], |[distance]| distance.ge(0))?);
    }
    Ok(())
}

/// From the query, the keys and the values side by side. The past and the present hold the keys and the values stacked.
fn packed_attention(
    b: &mut GraphBuilder,
    node: &Node,
    packed: ValueId,
    [mask, past]: [usize; 2],
    biases: Vec<ValueId>,
) -> Result<Vec<ValueId>> {
    refuse_set(node, &["do_rotary", "past_present_share_buffer", "rotary_embedding_dim"])?;
    let (heads, width) = (count(node, "num_heads", None)?, b.extents::<3>("the input times the weights", packed)?[2]);
    let sizes: [i64; 3] = node.get_or("qkv_hidden_sizes", [fixed("the width of the weights", width)? / 3; 3])?;
    let mut parts: Vec<_> =
        b.split(packed, 2, sizes)?.into_iter().map(|part| split_heads(b, part, heads)).try_collect()?;
    if let Some(past) = node.optional_input(past)? {
        b.extents::<5>("the past", past)?;
        for (part, own) in parts[1..].iter_mut().zip(b.split(past, 0, [1, 1])?) {
            let own = b.remove_axes(own, &[0])?;
            *part = after_past(b, Some(own), *part)?;
        }
    }
    let mut attention =
        Attention { biases, ..Attention::new([parts[0], parts[1], parts[2]], node.get_or("scale", 0.0)?) };
    let (mask, new) = (given(b, node, mask)?, b.shape(parts[0])[2]);
    mask_keys(b, node, &mut attention, mask, new)?;
    let output = attention.compute(b)?.output;
    let present = (node.operation.results.len() > 1).then(|| b.stack(&parts[1..], 0)).transpose()?;
    Ok([join_heads(b, output)?].into_iter().chain(present).collect())
}

pub fn attention(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let product = matrix::product(b, floats(b, node)?, [false; 2])?;
    let (packed, biases) = (add_optional(b, product, given(b, node, 2)?)?, score_bias(b, node, 5)?);
    packed_attention(b, node, packed, [3, 4], biases)
}

pub fn quantized_attention(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let operands = [dequantize_operand(b, node, [0, 3, 6], 0)?, dequantize_operand(b, node, [1, 4, 7], -1)?];
    let product = matrix::product(b, operands, [false; 2])?;
    let packed = add_optional(b, product, given(b, node, 2)?)?;
    packed_attention(b, node, packed, [5, 8], Vec::new())
}

pub fn multi_head_attention(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let heads = count(node, "num_heads", None)?;
    if node.optional_input(2)?.is_none() {
        return Err(unsupported("keys and values that are packed with each other or with the query"));
    }
    let mut parts = floats::<3>(b, node)?;
    // Keys and values of rank 4 come from a cache, and have had their bias.
    let width = |part: ValueId| match b.shape(part)[..] {
        [_, heads, _, size] => heads * size,
        ref shape => shape.last().copied().unwrap_or_default(),
    };
    let widths = parts.map(width);
    let bias = given(b, node, 3)?
        .map(|bias| b.reshape_inferring(bias, shape![-1]).and_then(|bias| b.split(bias, 0, widths)))
        .transpose()?;
    for (index, part) in parts.iter_mut().enumerate() {
        if b.rank(*part) != 4 {
            let biased = add_optional(b, *part, bias.as_ref().map(|bias| bias[index]))?;
            *part = split_heads(b, biased, heads)?;
        }
    }
    let (keys, values) =
        (after_past(b, node.optional_input(6)?, parts[1])?, after_past(b, node.optional_input(7)?, parts[2])?);
    let mut attention = Attention {
        biases: score_bias(b, node, 5)?,
        ..Attention::new([parts[0], keys, values], node.get_or("scale", 0.0)?)
    };
    let (mask, [_, _, new, _]) = (given(b, node, 4)?, b.extents("the keys", parts[1])?);
    mask_keys(b, node, &mut attention, mask, new)?;
    let output = attention.compute(b)?.output;
    Ok(vec![join_heads(b, output)?, keys, values])
}

/// Each of the batch has as many tokens as `seqlens_k` says, plus one. The new ones are the last of those, or in a
/// first call the first.
pub fn group_query_attention(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    refuse_set(node, &["qk_output"])?;
    let ([query], heads, shared) =
        (floats(b, node)?, count(node, "num_heads", None)?, count(node, "kv_num_heads", None)?);
    let [mut query, mut keys, values] = if node.optional_input(1)?.is_some() {
        let [query, keys, values] = floats(b, node)?;
        [split_heads(b, query, heads)?, split_heads(b, keys, shared)?, split_heads(b, values, shared)?]
    } else {
        let all = split_heads(b, query, heads + 2 * shared)?;
        b.split(all, 1, [heads, shared, shared])?.into_iter().collect_array().expect("there are three parts")
    };
    let [batch, _, length, _] = b.extents("the query", query)?;
    let kept = node.optional_input(3)?.map(|past| b.extents::<4>("the past", past)).transpose()?;
    let kept = kept.map_or(Size::ZERO, |[_, _, kept, _]| kept);
    let total = size_operand(b, "`total_sequence_length`", node.input(6)?, None, Some(kept + length))?;
    ensure!(!total.is_below(length), "`total_sequence_length` is {total}, which is less than the {length} new tokens");
    b.require_at_most(length, total)?;
    let last = b.convert(node.input(5)?, DType::I32)?;
    let last = b.reshape(last, [batch])?;
    let lengths = b.apply([last], |[last]| last + 1)?;
    let (first, later) = (b.zeros(DType::I32, [batch])?, b.apply([lengths], |[all]| all - length)?);
    let offsets = if_equal(b, [total, length], first, later)?;
    let inputs = [b.along(offsets, 0, 2)?, b.coordinates(DType::I32, shape![1, length], 1)?];
    let places = b.apply(inputs, |[offset, token]| offset + token)?;

    let is_interleaved = node.flag("rotary_interleaved")?;
    if node.flag("do_rotary")? {
        let angles = angles_at(b, [node.input(7)?, node.input(8)?], given(b, node, 9)?.unwrap_or(places))?;
        (query, keys) = (rotate(b, query, angles, is_interleaved)?, rotate(b, keys, angles, is_interleaved)?);
    }
    // A state that grows can do so in place, if the new tokens go at its end. Those of a batch may each lie elsewhere.
    let appends = kept.last_measured().is_some() && batch == 1;
    if appends {
        b.agree(total, kept + length)?;
        let follows = b.apply([offsets], |[offset]| offset.eq(kept))?;
        query = b.require(follows, query, "`seqlens_k` does not put the new tokens just after those of the state")?;
    }
    let mut update = |index: usize, new: ValueId| {
        if appends {
            return after_past(b, node.optional_input(index)?, new);
        }
        let mut shape = b.shape(new);
        let places = b.broadcast(places, &[0, 2], &shape)?;
        shape[2] = Size::ZERO;
        let past = node.optional_input(index)?.map_or_else(|| b.zeros(b.dtype(new), shape), Ok)?;
        let cache = lengthened(b, past, total)?;
        b.put_elements([cache, places, new], 2, |_, new| new)
    };
    let (keys, values) = (update(3, keys)?, update(4, values)?);

    let smoothing = (node.get_or("smooth_softmax", 0i64)? == 1).then(|| b.zeros(DType::F32, [1])).transpose()?;
    let mut attention = Attention {
        softcap: node.get_or("softcap", 0.0)?,
        sinks: given_floats(b, node, 11, DType::F32)?.or(smoothing),
        ..Attention::new([query, keys, values], node.get_or("scale", 0.0)?)
    };
    for bias in score_bias(b, node, 10)? {
        let (zero, missing) = (b.zero(DType::F32)?, b.shape(keys)[2] - b.extents::<4>("the bias", bias)?[3]);
        attention.biases.push(b.pad_axis(bias, zero, 3, [Size::ZERO, missing])?);
    }
    let window = Some(node.get_or("local_window_size", -1i64)?)
        .filter(|&size| size > 0)
        .unwrap_or(i64::MAX)
        .min(i32::MAX.into());
    let distances = attention.distances(b, offsets)?;
    attention.masks.push(b.apply([distances], |[distance]| distance.ge(0) & distance.lt(window))?);
    let output = attention.compute(b)?.output;
    Ok(vec![join_heads(b, output)?, keys, values])
}

/// A cache with zeros after it, if it has room for fewer tokens than `total`.
fn lengthened(b: &mut GraphBuilder, cache: ValueId, total: Size) -> Result<ValueId> {
    let (mut shape, mut padding) = (b.extents::<4>("the past", cache)?, vec![[Size::ZERO; 2]; 4]);
    if total.is_at_most(shape[2]) {
        return Ok(cache);
    }
    // The maximum has a tighter bound than the sum of the extent and its padding.
    (shape[2], padding[2][1]) = (shape[2].max(total), (total - shape[2]).max(0));
    let zero = b.zero(b.dtype(cache))?;
    b.emit(Op::Pad { padding }, &[cache, zero], ValueType::new(b.dtype(cache), shape))
}

/// The cosines and the sines of some positions.
fn angles_at(b: &mut GraphBuilder, [cosines, sines]: [ValueId; 2], positions: ValueId) -> Result<[ValueId; 2]> {
    b.check_shape("the sines", sines, b.extents::<2>("the cosines", cosines)?)?;
    Ok([b.take_indices(cosines, 0, positions, 0)?, b.take_indices(sines, 0, positions, 0)?])
}

/// One position alone is that of the first token.
pub fn rotary_embedding(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    refuse_set(node, &["is_packed_batching"])?;
    ensure!(node.get_or("scale", 1.0)? == 1.0, "expected a scale of 1");
    let [x, mut positions, cosines, sines] = node.inputs()?;
    let ([.., length, width], 3 | 4) = (&b.shape(x)[..], b.rank(x)) else {
        refuse!("expected rank 3 or 4, found a {}", b.ty(x))
    };
    let (length, width) = (*length, *width);
    if b.ty(positions).elements() == 1 {
        let inputs = [b.convert(positions, DType::I64)?, b.coordinates(DType::I64, shape![1, length], 1)?];
        positions = b.apply(inputs, |[first, token]| first + token)?;
    }
    let angles = angles_at(b, [cosines, sines], positions)?;
    let size = b.shape(cosines)[1].max(1) * 2;
    rotate_heads(
        b,
        node,
        || {
            Some(node.get_or("num_heads", 0)?)
                .filter(|&heads| heads > 0)
                .map_or_else(|| fixed("the number of heads", width / size), Ok)
        },
        angles,
    )
}

/// The normalized sum of the embeddings of the words, the positions and the segments; how many tokens the mask keeps;
/// and that sum.
pub fn embedding(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let words = node.input(0)?;
    let [batch, length] = b.extents("the input", words)?;
    let positions = given(b, node, 8)?.map_or_else(|| b.coordinates(DType::I32, shape![1, length], 1), Ok)?;
    let mut sum = None;
    for (table, indices) in [(2, Some(words)), (3, Some(positions)), (4, given(b, node, 1)?)] {
        let Some(indices) = indices else { continue };
        let table = node.input(table)?;
        b.extents::<2>("an embedding", table)?;
        Domain::Float.check(b, &[table])?;
        let rows = match per_tensor(b, table) {
            Some(scaled) => {
                let stored = b.take_indices(scaled.stored, 0, indices, 0)?;
                b.dequantize(Scaled { stored, ..scaled })?
            }
            None => b.take_indices(table, 0, indices, 0)?,
        };
        sum = Some(sum.map_or(Ok(rows), |sum| add_optional(b, sum, Some(rows)))?);
    }
    let sum = sum.expect("there are words");
    let standard = b.standardize(sum, &[2], node.get_or("epsilon", 1e-12)?)?.value;
    let beta = given_floats(b, node, 6, b.dtype(standard))?;
    let result = normalization::affine(b, standard, node.input(5)?, beta, b.dtype(sum))?;
    let mask = given(b, node, 7)?.map_or_else(|| b.zeros(DType::I32, [batch, length]), Ok)?;
    b.check_shape("the mask", mask, [batch, length])?;
    let kept = b.apply([mask], |[mask]| mask.convert(DType::I32).eq(1).convert(DType::I32))?;
    Ok(vec![result, b.reduce_axes(ReduceOp::Sum, kept, &[1])?, sum])
}

/// The same, where the three tables, the gain and the bias are bytes.
pub fn quantized_embedding(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    const SHARED_OPERANDS: usize = 8;
    let mut of_floats = node.clone();
    of_floats.operands.truncate(SHARED_OPERANDS);
    for (number, at) in (2..=6).enumerate() {
        if given(b, node, at)?.is_some() {
            let scale = SHARED_OPERANDS + number;
            of_floats.operands[at] = dequantize_operand(b, node, [at, scale, scale + 5], 0)?.into();
        }
    }
    embedding(b, &of_floats)
}
