//! Scaled dot-product attention and rotary embeddings, with the parts that ONNX Runtime's forms share.

use tosa_aot_ir::graph::{NanMode, ReduceOp, ValueId};
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::control;
use super::operands::{add_optional, count, dtype_attribute, floats, given, given_floats};
use crate::build::{Domain, GraphBuilder, activation, fixed};
use crate::convert::{Binding, FunctionContext, Node};
use crate::error::{Result, refuse};

/// The query, the keys and the values are `[batch, heads, length, size]`. Several heads of the query may share one of
/// the others.
pub struct Attention {
    pub query: ValueId,
    pub keys: ValueId,
    pub values: ValueId,
    /// The reciprocal of the root of the size, if it is 0.
    pub scale: f64,
    /// None, if it is 0.
    pub softcap: f64,
    /// Floats that are added to the scores.
    pub biases: Vec<ValueId>,
    /// Booleans. A score counts only if all hold.
    pub masks: Vec<ValueId>,
    /// A score for each head, or for all, that takes its share of the softmax and has no value.
    pub sinks: Option<ValueId>,
    /// Whether a query that may attend to no key gives zeros, in place of NaN.
    pub guards_empty_rows: bool,
}

pub struct Attended {
    pub output: ValueId,
    /// The scaled products, those once capped, those once masked, and their softmax.
    pub scores: [ValueId; 4],
}

impl Attention {
    pub fn new([query, keys, values]: [ValueId; 3], scale: f64) -> Self {
        Self {
            query,
            keys,
            values,
            scale,
            softcap: 0.0,
            biases: Vec::new(),
            masks: Vec::new(),
            sinks: None,
            guards_empty_rows: false,
        }
    }

    /// The product of each query and each key, in at least `f32`: `[batch, heads, length, keys]`.
    fn scaled_products(&self, b: &mut GraphBuilder) -> Result<ValueId> {
        let ([batch, heads, length, size], [_, shared, total, _]) =
            (b.extents("the query", self.query)?, b.extents("the keys", self.keys)?);
        b.check_shape("the keys", self.keys, [batch, shared, total, size])?;
        let [.., value_size] = b.extents::<4>("the values", self.values)?;
        b.check_shape("the values", self.values, [batch, shared, total, value_size])?;
        let (heads, shared) = (fixed("the number of heads", heads)?, fixed("the number of heads", shared)?);
        ensure!(shared > 0 && heads % shared == 0, "{heads} heads of the query cannot share {shared} of the keys");
        let (dtype, grouped) = (b.dtype(self.query).max(DType::F32), length * (heads / shared));

        let query = b.reshape(self.query, shape![batch, shared, grouped, size])?;
        let products = b.matmul([query, self.keys], [false, true], dtype)?;
        let products = b.reshape(products, shape![batch, heads, length, total])?;
        let scale =
            if self.scale == 0.0 { 1.0 / (fixed("the size of a head", size)? as f64).sqrt() } else { self.scale };
        b.apply([products], |[x]| x * scale)
    }

    /// The sums of the values, by shares that have the shape of [`Self::scaled_products`].
    fn weigh(&self, b: &mut GraphBuilder, shares: ValueId) -> Result<ValueId> {
        let ([batch, heads, length, total], [_, shared, _, size]) =
            (b.extents("the scores", shares)?, b.extents("the values", self.values)?);
        let rows = b.reshape(shares, [batch, shared, heads / shared * length, total])?;
        let output = b.matmul([rows, self.values], [false; 2], b.dtype(self.query))?;
        b.reshape(output, [batch, heads, length, size])
    }

    fn softmax(&self, b: &mut GraphBuilder, scores: ValueId) -> Result<ValueId> {
        let Some(sinks) = self.sinks else { return b.softmax(scores, &[3]) };
        let [batch, heads, length, total] = b.extents("the scores", scores)?;
        let sinks = b.convert(sinks, b.dtype(scores))?;
        let sinks = b.along(sinks, 1, 4)?;
        let sinks = b.broadcast_to(sinks, shape![batch, heads, length, 1])?;
        let all = b.join(&[scores, sinks], 3)?;
        let shares = b.softmax(all, &[3])?;
        b.slice_axis(shares, 3, 0, total)
    }

    pub fn compute(&self, b: &mut GraphBuilder) -> Result<Attended> {
        let scaled = self.scaled_products(b)?;
        let (cap, dtype) = (self.softcap, b.dtype(scaled));
        let capped = if cap > 0.0 { b.apply([scaled], |[x]| activation::tanh(x * (1.0 / cap)) * cap)? } else { scaled };
        let mut masked = capped;
        for &bias in &self.biases {
            let bias = b.convert(bias, dtype)?;
            masked = add_optional(b, masked, Some(bias))?;
        }
        for &mask in &self.masks {
            masked = b.apply([mask, masked], |[counts, x]| counts.select(x, f64::NEG_INFINITY))?;
            b.check_shape("the scores under their mask", masked, b.shape(scaled))?;
        }
        let mut shares = self.softmax(b, masked)?;
        if self.guards_empty_rows {
            let greatest = b.reduce_keeping(ReduceOp::Max(NanMode::Propagate), masked, &[3])?;
            shares =
                b.apply([greatest, shares], |[greatest, share]| greatest.eq(f64::NEG_INFINITY).select(0, share))?;
        }
        Ok(Attended { output: self.weigh(b, shares)?, scores: [scaled, capped, masked, shares] })
    }

    /// For each query and key, how far the key lies before the query. The first query is at `offsets`, which is one
    /// integer or one for each of the batch.
    pub fn distances(&self, b: &mut GraphBuilder, offsets: ValueId) -> Result<ValueId> {
        let shape =
            shape![1, 1, b.extents::<4>("the query", self.query)?[2], b.extents::<4>("the keys", self.keys)?[2]];
        let offsets = b.convert(offsets, DType::I32)?;
        let inputs =
            [b.along(offsets, 0, 4)?, b.coordinates(DType::I32, &shape, 2)?, b.coordinates(DType::I32, &shape, 3)?];
        b.apply(inputs, |[offset, query, key]| offset + query - key)
    }

    /// Whether each key is among the first `lengths` of its batch.
    pub fn among_first(&self, b: &mut GraphBuilder, lengths: ValueId) -> Result<ValueId> {
        let lengths = b.convert(lengths, DType::I32)?;
        let inputs =
            [b.along(lengths, 0, 4)?, b.coordinates(DType::I32, [b.extents::<4>("the keys", self.keys)?[2]], 0)?];
        b.apply(inputs, |[length, key]| key.lt(length))
    }
}

/// From `[batch, length, heads * size]` to `[batch, heads, length, size]`.
pub fn split_heads(b: &mut GraphBuilder, value: ValueId, heads: i64) -> Result<ValueId> {
    let [batch, length, width] = b.extents("an operand", value)?;
    ensure!(heads > 0 && (width % heads).may_equal(0), "{heads} heads do not divide a {}", b.ty(value));
    b.rearrange(
        value,
        shape![batch, length, heads, width / heads],
        &[0, 2, 1, 3],
        shape![batch, heads, length, width / heads],
    )
}

pub fn join_heads(b: &mut GraphBuilder, value: ValueId) -> Result<ValueId> {
    let shape @ [batch, heads, length, size] = b.extents("an operand", value)?;
    b.rearrange(value, shape, &[0, 2, 1, 3], [batch, length, heads * size])
}

/// Puts the keys or values of earlier calls first, if there are any.
pub fn after_past(b: &mut GraphBuilder, past: Option<ValueId>, new: ValueId) -> Result<ValueId> {
    past.map_or(Ok(new), |past| b.concat(&[past, new], 2))
}

/// `then` in a call in which the two sizes are equal.
pub fn if_equal(b: &mut GraphBuilder, [left, right]: [Size; 2], then: ValueId, otherwise: ValueId) -> Result<ValueId> {
    if left == right || !left.may_equal(right) {
        return Ok(if left == right { then } else { otherwise });
    }
    let otherwise = b.convert(otherwise, b.dtype(then))?;
    let inputs = [b.size_scalar(DType::I64, left - right)?, then, otherwise];
    b.apply(inputs, |[difference, then, otherwise]| difference.eq(0).select(then, otherwise))
}

pub fn standard(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let ([query, keys], values) = (floats(b, node)?, node.input(2)?);
    Domain::Float.check(b, &[values])?;
    let is_packed = b.rank(query) == 3;
    let (heads, shared) = (node.get_or("q_num_heads", 0)?, node.get_or("kv_num_heads", 0)?);
    let mut unpack = |value, heads| if is_packed { split_heads(b, value, heads) } else { Ok(value) };
    let (query, keys, values) = (unpack(query, heads)?, unpack(keys, shared)?, unpack(values, shared)?);
    let (length, new) = (b.extents::<4>("the query", query)?[2], b.extents::<4>("the keys", keys)?[2]);
    let (keys, values) =
        (after_past(b, node.optional_input(4)?, keys)?, after_past(b, node.optional_input(5)?, values)?);
    let (total, lengths) = (b.shape(keys)[2], given(b, node, 6)?);
    // The softmax is computed in at least `f32`, whatever is asked.
    node.optional::<i64>("softmax_precision")?;
    let mut attention = Attention {
        softcap: node.get_or("softcap", 0.0)?,
        ..Attention::new([query, keys, values], node.get_or("scale", 0.0)?)
    };

    if let Some(mask) = given(b, node, 3)? {
        let (mask, dtype) = (b.raise_rank(mask, b.rank(mask).max(1))?, b.dtype(mask));
        let (last, never) =
            (b.rank(mask) - 1, b.number(dtype, if dtype == DType::Bool { 0.0 } else { f64::NEG_INFINITY })?);
        let mask = b.pad_axis(mask, never, last, [Size::ZERO, (total - b.shape(mask)[last]).max(0)])?;
        if dtype == DType::Bool { &mut attention.masks } else { &mut attention.biases }.push(mask);
        attention.guards_empty_rows = true;
    }
    let mut offsets = b.size_scalar(DType::I64, total - new)?;
    if let Some(lengths) = lengths {
        Domain::Integer.check(b, &[lengths])?;
        attention.masks.push(attention.among_first(b, lengths)?);
        attention.guards_empty_rows = true;
        let without_past = b.apply([lengths], |[valid]| valid - length)?;
        offsets = if_equal(b, [total, new], without_past, offsets)?;
    }
    let bound = |name| Result::<_>::Ok(Some(node.get_or(name, -1i64)?.min(i32::MAX.into())).filter(|&size| size >= 0));
    let (before, after) = (bound("left_window_size")?, bound("right_window_size")?);
    let after = if node.flag("is_causal")? { Some(0) } else { after };
    if before.is_some() || after.is_some() {
        let distances = attention.distances(b, offsets)?;
        let (least, greatest) = (after.map_or(i32::MIN.into(), |size| -size), before.unwrap_or(i32::MAX.into()));
        attention.masks.push(b.apply([distances], |[distance]| distance.ge(least) & !distance.gt(greatest))?);
        attention.guards_empty_rows |= before.is_some();
    }
    let Attended { output, scores } = attention.compute(b)?;
    let Some(&scores) = scores.get(node.get_or::<usize>("qk_matmul_output_mode", 0)?) else {
        refuse!("`qk_matmul_output_mode` is not from 0 to 3")
    };
    Ok(vec![if is_packed { join_heads(b, output)? } else { output }, keys, values, b.convert(scores, b.dtype(query))?])
}

/// `FlexAttention`. One graph may change the scores, and another their softmax.
pub fn flexible(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let attention = Attention::new(floats(cx, node)?, node.get_or("scale", 0.0)?);
    let (scores, precision) = (attention.scaled_products(cx)?, dtype_attribute(node, "softmax_precision")?);
    let (shape, dtype) = (cx.shape(scores), cx.dtype(scores));
    let modify = |cx: &mut FunctionContext, name: &str, value: ValueId| {
        let Some(graph) = control::graph_named(node, name)? else { return Ok(value) };
        let argument = cx.convert(value, precision.unwrap_or(dtype))?;
        let [result] = &cx.inline_with(graph, vec![argument.into()])?[..] else {
            refuse!("expected one result of `{name}`")
        };
        cx.check_shape(&format!("the result of `{name}`"), result.tensor()?, &shape)?;
        cx.convert(result.tensor()?, dtype)
    };
    let scores = modify(cx, "score_mod", scores)?;
    let shares = attention.softmax(cx, scores)?;
    let shares = modify(cx, "prob_mod", shares)?;
    Ok(vec![attention.weigh(cx, shares)?.into()])
}

/// Turns pairs of the first features of `[batch, heads, length, size]`. The cosines and sines are `[batch, length,
/// pairs]`. A pair is two neighbors if they are interleaved, and else a feature of each half.
pub fn rotate(b: &mut GraphBuilder, x: ValueId, angles: [ValueId; 2], is_interleaved: bool) -> Result<ValueId> {
    let ([batch, heads, length, size], [_, _, pairs]) =
        (b.extents("the input", x)?, b.extents("the cosines", angles[0])?);
    Domain::Float.check(b, &[x, angles[0], angles[1]])?;
    let parts = b.split(x, 3, [pairs * 2, size - pairs * 2])?;
    let (inner, axis) = if is_interleaved { (shape![pairs, 2], 4) } else { (shape![2, pairs], 3) };
    let turned = b.reshape(parts[0], [&[batch, heads, length], &inner[..]].concat())?;
    let mut inputs = b.split(turned, axis, [1, 1])?;
    for angle in angles {
        let angle = b.insert_axis(angle, 1)?;
        let angle = b.insert_axis(angle, axis)?;
        inputs.push(b.broadcast_to(angle, b.shape(inputs[0]))?);
    }
    let halves =
        b.elementwise_many(&inputs, |it| vec![it[0] * it[2] - it[1] * it[3], it[0] * it[3] + it[1] * it[2]])?;
    let turned = b.concat(&halves, axis)?;
    let turned = b.reshape(turned, [batch, heads, length, pairs * 2])?;
    b.join(&[turned, parts[1]], 3)
}

/// Rotates an input of rank 4, or one of rank 3 whose last axis holds `heads`.
pub fn rotate_heads(
    b: &mut GraphBuilder,
    node: &Node,
    heads: impl FnOnce() -> Result<i64>,
    angles: [ValueId; 2],
) -> Result<ValueId> {
    let (x, is_interleaved) = (node.input(0)?, node.flag("interleaved")?);
    let (stated, pairs) = (node.get_or("rotary_embedding_dim", 0i64)?, b.extents::<3>("the cosines", angles[0])?[2]);
    ensure!(
        stated == 0 || pairs * 2 == stated,
        "`rotary_embedding_dim` is {stated}, but there are angles for {pairs} pairs"
    );
    node.optional::<i64>("num_heads")?;
    if b.rank(x) != 3 {
        return rotate(b, x, angles, is_interleaved);
    }
    let split = split_heads(b, x, heads()?)?;
    let rotated = rotate(b, split, angles, is_interleaved)?;
    join_heads(b, rotated)
}

pub fn rotary_embedding(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [_, mut cosines, mut sines] = floats(b, node)?;
    if let Some(positions) = given(b, node, 3)? {
        b.extents::<2>("the cosines", cosines)?;
        b.check_shape("the sines", sines, b.shape(cosines))?;
        (cosines, sines) = (b.take_indices(cosines, 0, positions, 0)?, b.take_indices(sines, 0, positions, 0)?);
    }
    b.check_shape("the sines", sines, b.shape(cosines))?;
    rotate_heads(b, node, || count(node, "num_heads", None), [cosines, sines])
}

/// An optional bias of the scores, for the forms that take one.
pub fn score_bias(b: &mut GraphBuilder, node: &Node, index: usize) -> Result<Vec<ValueId>> {
    Ok(given_floats(b, node, index, DType::F32)?.into_iter().collect())
}
