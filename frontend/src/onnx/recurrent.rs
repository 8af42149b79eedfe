//! Recurrent layers, as loops over time. What the input adds to the gates is one product for all the steps.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::attention::split_heads;
use super::elementwise::Activation;
use super::matrix;
use super::operands::{add_optional, count, floats, given, given_floats};
use super::quantization::{dequantize, quantize_dynamically};
use crate::build::{Domain, Expr, GraphBuilder, fixed};
use crate::convert::Node;
use crate::error::{Result, refuse};
use crate::tree::{Attribute, FromAttribute};

/// What one direction of a layer computes with.
struct Direction<'a> {
    /// Its place among the layer's.
    number: i64,
    hidden: i64,
    activations: &'a [Activation],
    clip: Option<f64>,
    /// `[gates * hidden, hidden]`, or for a quantized layer its transpose.
    recurrent: ValueId,
    /// `[gates * hidden]`
    recurrent_bias: ValueId,
    is_quantized: bool,
}

impl Direction<'_> {
    fn activate<'t>(&self, which: usize, x: Expr<'t>) -> Expr<'t> {
        self.activations[which].apply(self.clip.map_or(x, |clip| x.clamp(-clip, clip)))
    }

    fn project(&self, b: &mut GraphBuilder, x: ValueId, weights: ValueId) -> Result<ValueId> {
        if !self.is_quantized {
            return b.matmul([x, weights], [false, true], b.dtype(x));
        }
        let quantized = quantize_dynamically(b, x)?;
        let operands = [b.dequantize(quantized)?, weights];
        matrix::product(b, operands, [false; 2])
    }

    fn gates(&self, b: &mut GraphBuilder, all: ValueId) -> Result<Vec<ValueId>> {
        b.split(all, 1, vec![self.hidden; (fixed("the width of the gates", b.shape(all)[1])? / self.hidden) as usize])
    }

    /// What the state adds to each gate.
    fn project_state(&self, b: &mut GraphBuilder, state: ValueId) -> Result<ValueId> {
        let product = self.project(b, state, self.recurrent)?;
        add_optional(b, product, Some(self.recurrent_bias))
    }
}

/// One step: from what the input adds to the gates, and the states, to the next states.
type Step<'a> = &'a dyn Fn(&mut GraphBuilder, &Direction, ValueId, &[ValueId]) -> Result<Vec<ValueId>>;

struct Layer<'a> {
    gates: i64,
    states: usize,
    activations: &'a [&'a str],
    is_quantized: bool,
    step: Step<'a>,
}

impl Layer<'_> {
    fn convert(&self, b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
        let [x] = floats(b, node)?;
        let is_batch_first = node.flag("layout")?;
        let time_first = |b: &mut GraphBuilder, value: ValueId| {
            b.extents::<3>("an operand", value)?;
            let wide = b.widen(value)?;
            if is_batch_first { b.transpose(wide, &[1, 0, 2]) } else { Ok(wide) }
        };
        let inputs = time_first(b, x)?;
        let ([steps, batch, _], dtype) = (b.extents("the input", inputs)?, b.dtype(inputs));
        let hidden = b.fixed_extents::<3>("R", node.input(2)?)?[if self.is_quantized { 1 } else { 2 }];
        ensure!(hidden > 0 && node.get_or("hidden_size", hidden)? == hidden, "`hidden_size` does not suit R");
        let reversals: &[bool] = node.choice(
            "direction",
            &[("forward", &[false][..]), ("reverse", &[true]), ("bidirectional", &[false, true])],
        )?;
        let (directions, width) = (reversals.len() as i64, self.gates * hidden);
        let activations = self.activations(node, reversals.len())?;
        let biases = given_floats(b, node, 3, dtype)?.map_or_else(|| b.zeros(dtype, [directions, 2 * width]), Ok)?;
        b.check_shape("B", biases, [directions, 2 * width])?;
        let are_whole = |lengths: ValueId| match b.uniform(lengths) {
            Some(length) => steps == length.to_i64(),
            None => b.known_sizes(lengths).is_some_and(|lengths| lengths.iter().all(|&length| length == steps)),
        };
        let lengths = given(b, node, 4)?.filter(|&lengths| !are_whole(lengths));
        let lengths = lengths
            .map(|lengths| b.checked_indices(lengths, steps + 1).and_then(|it| b.reshape(it, shape![batch, 1])))
            .transpose()?;
        let (mut initials, states) = (Vec::new(), shape![directions, batch, hidden]);
        for state in 0..self.states {
            let initial = given_floats(b, node, 5 + state, dtype)?.map(|it| time_first(b, it)).transpose()?;
            let initial = initial.map_or_else(|| b.zeros(dtype, &states), Ok)?;
            b.check_shape("an initial state", initial, &states)?;
            initials.push(b.conform(initial, &states)?);
        }

        let mut results = vec![Vec::new(); 1 + self.states];
        for (number, &is_reversed, activations) in izip!(0.., reversals, activations.chunks(self.activations.len())) {
            let biases = of_direction(b, biases, number)?;
            let biases = b.split(biases, 0, [width; 2])?;
            let recurrent = self.weights(b, node, 2, [directions, width, hidden].map(Size::from), number)?;
            let clip = node.optional("clip")?;
            let direction = Direction {
                number,
                hidden,
                activations,
                clip,
                recurrent,
                recurrent_bias: biases[1],
                is_quantized: self.is_quantized,
            };
            let weights = self.weights(b, node, 1, [directions.into(), width.into(), b.shape(inputs)[2]], number)?;
            let from_inputs = direction.project(b, inputs, weights)?;
            let from_inputs = add_optional(b, from_inputs, Some(biases[0]))?;
            let states: Vec<_> = initials.iter().map(|&initial| of_direction(b, initial, number)).try_collect()?;
            let (mut finals, outputs) = b.recur(&states, &[from_inputs], is_reversed, |b, time, states, inputs| {
                let next = (self.step)(b, &direction, inputs[0], states)?;
                let Some(lengths) = lengths else { return Ok((next.clone(), vec![next[0]])) };
                // Past the end of its sequence, one of the batch keeps its states and gives zeros.
                let is_live = b.apply([time, lengths], |[time, length]| time.lt(length))?;
                let output = b.apply([is_live, next[0]], |[is_live, new]| is_live.select(new, 0))?;
                let kept = izip!(next, states)
                    .map(|(new, &old)| b.apply([is_live, new, old], |[is_live, new, old]| is_live.select(new, old)));
                Ok((kept.try_collect()?, vec![output]))
            })?;
            // The specification is silent on a sequence of no steps. ONNX Runtime gives zeros, not the initial states.
            for (state, lengths) in izip!(&mut finals, lengths.iter().cycle()) {
                *state = b.apply([*lengths, *state], |[length, state]| length.gt(0).select(state, 0))?;
            }
            izip!(&mut results, outputs.into_iter().chain(finals)).for_each(|(all, own)| all.push(own));
        }
        let stack = |(index, own): (usize, Vec<ValueId>)| {
            let mut stacked = b.stack(&own, usize::from(index == 0))?;
            if is_batch_first {
                stacked = b.transpose(stacked, if index == 0 { &[2, 0, 1, 3] } else { &[1, 0, 2] })?;
            }
            b.convert(stacked, b.dtype(x))
        };
        results.into_iter().enumerate().map(stack).collect()
    }

    /// One direction of W or R. A quantized layer holds their transposes, and their scales among its last operands.
    fn weights(
        &self,
        b: &mut GraphBuilder,
        node: &Node,
        index: usize,
        [directions, width, depth]: [Size; 3],
        number: i64,
    ) -> Result<ValueId> {
        let all = node.input(index)?;
        b.check_shape(
            "the weights",
            all,
            if self.is_quantized { [directions, depth, width] } else { [directions, width, depth] },
        )?;
        let own = of_direction(b, all, number)?;
        if !self.is_quantized {
            Domain::Float.check(b, &[own])?;
            return Ok(own);
        }
        let mut parameter = |index: usize| {
            let parameter = of_direction(b, node.input(index)?, number)?;
            super::quantization::lay_along(b, parameter, own, 1)
        };
        let (scale, zero_point) = (parameter(6 + 2 * index)?, parameter(7 + 2 * index)?);
        dequantize(b, own, scale, Some(zero_point))
    }

    /// Those of each direction in turn. Each takes the next of the alphas and of the betas, if it has such a parameter.
    fn activations(&self, node: &Node, directions: usize) -> Result<Vec<Activation>> {
        let stated = node
            .get_or::<&[Attribute]>("activations", &[])?
            .iter()
            .map(<&str>::from_attribute)
            .collect::<Option<Vec<_>>>();
        let Some(stated) = stated else { refuse!("expected names in `activations`") };
        let needed = directions * self.activations.len();
        let names = if stated.is_empty() { self.activations.repeat(directions) } else { stated };
        ensure!(names.len() >= needed, "expected {needed} activations, found {}", names.len());
        let mut alphas = node.get_or::<Vec<f64>>("activation_alpha", Vec::new())?.into_iter();
        let mut betas = node.get_or::<Vec<f64>>("activation_beta", Vec::new())?.into_iter();
        let mut parameter =
            |name: &str, default| Ok(if name == "alpha" { alphas.next() } else { betas.next() }.unwrap_or(default));
        names[..needed].iter().map(|name| Activation::named(name, &mut parameter)).collect()
    }
}

fn of_direction(b: &mut GraphBuilder, value: ValueId, number: i64) -> Result<ValueId> {
    ensure!(b.rank(value) > 0, "expected an axis for the directions, found a {}", b.ty(value));
    let own = b.slice_axis(value, 0, number, 1)?;
    b.remove_axes(own, &[0])
}

pub fn rnn(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let step: Step = &|b, direction, from_input, states| {
        let from_state = direction.project_state(b, states[0])?;
        Ok(vec![b.apply([from_input, from_state], |[a, b]| direction.activate(0, a + b))?])
    };
    Layer { gates: 1, states: 1, activations: &["Tanh"], is_quantized: false, step }.convert(b, node)
}

/// The gates are those of the update, of the reset, and of the candidate.
pub fn gru(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let resets_product = node.flag("linear_before_reset")?;
    let step: Step = &|b, direction, from_input, states| {
        let (state, hidden, inputs) = (states[0], direction.hidden, direction.gates(b, from_input)?);
        let part = |b: &mut GraphBuilder, first: i64, gates: i64| {
            let recurrent = b.slice_axis(direction.recurrent, 0, first * hidden, gates * hidden)?;
            let recurrent_bias = b.slice_axis(direction.recurrent_bias, 0, first * hidden, gates * hidden)?;
            Result::<_>::Ok(Direction { recurrent, recurrent_bias, ..*direction })
        };
        let from_state = part(b, 0, if resets_product { 3 } else { 2 })?.project_state(b, state)?;
        let own = direction.gates(b, from_state)?;
        let reset = b.apply([inputs[1], own[1]], |[a, b]| direction.activate(0, a + b))?;
        let mut candidate = b.apply([reset, if resets_product { own[2] } else { state }], |[reset, x]| reset * x)?;
        if !resets_product {
            candidate = part(b, 2, 1)?.project_state(b, candidate)?;
        }
        Ok(vec![b.apply([inputs[0], own[0], inputs[2], candidate, state], |[a, b, c, d, state]| {
            let update = direction.activate(0, a + b);
            (-update + 1) * direction.activate(1, c + d) + update * state
        })?])
    };
    Layer { gates: 3, states: 1, activations: &["Sigmoid", "Tanh"], is_quantized: false, step }.convert(b, node)
}

pub fn lstm(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    long_short_term_memory(b, node, false)
}

pub fn dynamically_quantized_lstm(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    long_short_term_memory(b, node, true)
}

/// The gates are those of the input, of the output, of forgetting, and of the candidate.
fn long_short_term_memory(b: &mut GraphBuilder, node: &Node, is_quantized: bool) -> Result<Vec<ValueId>> {
    let couples_gates = node.flag("input_forget")?;
    let step: Step = &|b, direction, from_input, states| {
        let from_state = direction.project_state(b, states[0])?;
        let sums = b.sum_of(&[from_input, from_state])?;
        let mut inputs = [direction.gates(b, sums)?, vec![states[1]]].concat();
        if let Some(peepholes) = given_floats(b, node, 7, b.dtype(sums))? {
            let own = of_direction(b, peepholes, direction.number)?;
            let own = b.reshape(own, [1, 3 * direction.hidden])?;
            inputs.extend(direction.gates(b, own)?);
        }
        b.elementwise_many(&inputs, |all| {
            let gate = |number: usize, cell| {
                direction
                    .activate(0, all.get(5 + number).map_or(all[number], |&peephole| all[number] + peephole * cell))
            };
            let input = gate(0, all[4]);
            let forget = if couples_gates { -input + 1 } else { gate(2, all[4]) };
            let cell = forget * all[4] + input * direction.activate(1, all[3]);
            vec![gate(1, cell) * direction.activations[2].apply(cell), cell]
        })
    };
    Layer { gates: 4, states: 2, activations: &["Sigmoid", "Tanh", "Tanh"], is_quantized, step }.convert(b, node)
}

/// Each head of the values keeps a matrix, which each token decays, adds to and is read from.
pub fn linear_attention(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let inputs @ [query, ..] = floats::<3>(b, node)?;
    let (query_heads, key_heads) = (count(node, "q_num_heads", None)?, count(node, "kv_num_heads", None)?);
    let heads = Some(node.get_or::<usize>("v_num_heads", 0)? as i64).filter(|&heads| heads > 0).unwrap_or(key_heads);
    let outputs = heads.max(query_heads);
    ensure!(
        heads % key_heads == 0 && outputs % heads == 0 && outputs % query_heads == 0,
        "the numbers of heads do not divide each other"
    );
    let rules =
        [("gated_delta", [true, true]), ("linear", [false, false]), ("gated", [true, false]), ("delta", [false, true])];
    let [decays, corrects] = node.choice("update_rule", &rules)?;
    // Each becomes `[time, batch, heads, size]`, where a head is repeated for all that share it.
    let by_time = |b: &mut GraphBuilder, value: ValueId, own: i64, wanted: i64| {
        Domain::Float.check(b, &[value])?;
        let wide = b.convert(value, DType::F32)?;
        let split = split_heads(b, wide, own)?;
        let [batch, _, length, size] = b.extents("an operand", split)?;
        let single = b.rearrange(split, b.shape(split), &[2, 0, 1, 3], shape![length, batch, own, 1, size])?;
        let repeated = b.expand(single, shape![length, batch, own, wanted / own, size])?;
        b.reshape(repeated, shape![length, batch, wanted, size])
    };
    let mut sequences = vec![
        by_time(b, query, query_heads, outputs)?,
        by_time(b, inputs[1], key_heads, heads)?,
        by_time(b, inputs[2], heads, heads)?,
    ];
    let ([length, batch, _, size], value_size) = (b.extents("the query", sequences[0])?, b.shape(sequences[2])[3]);
    if decays {
        sequences.push(by_time(b, node.input(4)?, heads, heads)?);
    }
    if corrects {
        let own = fixed("the number of betas", b.extents::<3>("beta", node.input(5)?)?[2])?;
        ensure!(own == 1 || own == heads, "expected one beta, or one for each head");
        sequences.push(by_time(b, node.input(5)?, own, heads)?);
    }
    let (past, shape) = (node.optional_input(3)?, shape![batch, heads, size, value_size]);
    let initial = given_floats(b, node, 3, DType::F32)?.map_or_else(|| b.zeros(DType::F32, &shape), Ok)?;
    b.check_shape("the past state", initial, &shape)?;
    let (initial, size) = (b.conform(initial, &shape)?, fixed("the size of a head", size)?);
    let scale = Some(node.get_or("scale", 0.0)?).filter(|&scale| scale != 0.0).unwrap_or(1.0 / (size as f64).sqrt());

    let (finals, results) = b.recur(&[initial], &sequences, false, |b, _, states, token| {
        let (mut state, key, mut update) = (states[0], b.insert_axis(token[1], 3)?, b.insert_axis(token[2], 2)?);
        if decays {
            let decay = b.insert_axis(token[3], 3)?;
            state = b.apply([state, decay], |[state, decay]| state * decay.exp())?;
        }
        if corrects {
            let inputs =
                [update, b.matmul([key, state], [true, false], DType::F32)?, b.insert_axis(token[token.len() - 1], 3)?];
            update = b.apply(inputs, |[value, recalled, beta]| beta * (value - recalled))?;
        }
        state = b.apply([state, key, update], |[state, key, update]| state + key * update)?;
        let rows = b.reshape(token[0], shape![batch, heads, outputs / heads, size])?;
        Ok((vec![state], vec![b.matmul([rows, state], [false; 2], DType::F32)?, state]))
    })?;
    let (dtype, state_type) = (b.dtype(query), b.dtype(past.unwrap_or(query)));
    let output = b.apply([results[0]], |[x]| (x * scale).convert(dtype))?;
    let output =
        b.rearrange(output, [length, batch, value_size * outputs], &[1, 0, 2], [batch, length, value_size * outputs])?;
    let every_state = b.transpose(results[1], &[1, 0, 2, 3, 4])?;
    Ok(vec![output, b.convert(finals[0], state_type)?, b.convert(every_state, state_type)?])
}
