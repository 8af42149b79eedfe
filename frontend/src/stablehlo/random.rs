//! Random bits. StableHLO leaves them to the implementation; these are XLA's.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, ValueType, ensure, shape};

use super::bits::from_bits;
use crate::build::random::{Drawn, advance};
use crate::convert::OpContext;
use crate::error::Result;

pub fn bit_generator(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let ([state], wanted) = (cx.operands()?, cx.operation.result_type(1)?.to_static()?);
    generate(cx, state, wanted.into())
}

/// The state is a key, then a counter. A Philox counter that has only its low half takes the key as its high half.
pub fn generate(cx: &mut OpContext, state: ValueId, wanted: ValueType) -> Result<Vec<ValueId>> {
    let is_threefry = cx.choice("rng_algorithm", &[("DEFAULT", false), ("PHILOX", false), ("THREE_FRY", true)])?;
    let (length, longest) = (cx.ty(state).elements().as_fixed().unwrap_or(0), if is_threefry { 2 } else { 3 });
    let is_state = cx.dtype(state) == DType::U64 && cx.rank(state) == 1 && (2..=longest).contains(&length);
    let expected = if is_threefry { "2" } else { "2 or 3" };
    ensure!(is_state, "expected a state of {expected} ui64, found a {}", cx.ty(state));
    ensure!(!matches!(wanted.dtype, DType::Bool | DType::I48), "cannot make random bits of {}", wanted.dtype);

    let parts: Vec<_> = (0..length).map(|part| cx.slice_axis(state, 0, part, 1)).try_collect()?;
    let parts = cx.reshape_all(&parts, shape![])?;
    let (key, counter) = (parts[0], [parts[1], parts[2 % parts.len()]]);
    let ty = ValueType::new(if wanted.dtype.bits() > 32 { DType::U64 } else { DType::U32 }, wanted.shape);
    let Drawn { words, counters } =
        if is_threefry { cx.threefry(key, counter[0], &ty)? } else { cx.philox(key, counter, &ty)? };

    let later = cx.elementwise_many(&counter, |half| advance([half[0], half[1]], half[0].lift(counters)).into())?;
    let later = [vec![key], later].concat();
    let later = cx.reshape_all(&later[..parts.len()], shape![1])?;
    Ok(vec![cx.concat(&later, 0)?, cx.elementwise([words], |[word]| from_bits(word, wanted.dtype))?])
}
