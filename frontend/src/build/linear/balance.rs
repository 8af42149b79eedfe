//! Similar matrices whose eigenvalues rounding moves less. Neither change rounds anything.

use tosa_aot_ir::graph::{ReduceOp, ValueId};
use tosa_aot_ir::{DType, Scalar, shape};

use super::matrices::{
    ACROSS, DOWN, Matrices, ascending, compute, compute_many, epsilon, power_of_two_below, repeat, repeat_while_any,
};
use crate::build::{GraphBuilder, fixed};
use crate::error::Result;

/// A matrix with its rows and columns in an order that makes it upper triangular, but for one block.
pub struct Isolated {
    pub matrices: Matrices,
    /// For each row, the one that it was.
    pub order: ValueId,
    /// For each row, whether it lies in that block.
    in_block: ValueId,
}

/// Each round sends the rows that have nothing else in the block to its end, and such columns to its start.
pub fn isolate(b: &mut GraphBuilder, a: Matrices) -> Result<Isolated> {
    let ([batch, size, _], [rows, columns]) = (a.shape(b), a.places(b)?);
    let links = compute(b, [rows, columns], [a], |[row, column], [x]| (row.ne(column) & !x.is_zero()).into())?.re;
    let initials = [
        b.splat(shape![batch, 1, 1], Scalar::int(DType::Bool, 1))?,
        b.splat(shape![batch, size, 1], Scalar::zero(DType::I32))?,
        b.splat([1, 1, 1], Scalar::int(DType::I32, fixed("the side of a matrix", size)?))?,
    ];
    let [_, keys, _] = repeat_while_any(b, initials.map(Matrices::from), |b, [_, keys, distance]| {
        let across = keys.transposed(b)?.re;
        let inside = b.elementwise([links, keys.re, across], |[link, row, column]| link & row.eq(0) & column.eq(0))?;
        let in_column = Matrices::from(b.reduce_keeping(ReduceOp::Any, inside, &[DOWN])?).transposed(b)?.re;
        let inputs = [keys.re, distance.re, b.reduce_keeping(ReduceOp::Any, inside, &[ACROSS])?, in_column];
        let [keys, moves] = compute_many(b, inputs, [], |[key, distance, in_row, in_column], []| {
            let moves = key.eq(0) & !(in_row & in_column);
            [moves.select(in_row.select(-distance, distance), key).into(), moves.into()]
        })?;
        let distance = b.elementwise([distance.re], |[distance]| distance - 1)?;
        Ok([b.reduce_keeping(ReduceOp::Any, moves.re, &[DOWN])?.into(), keys, distance.into()])
    })?;
    let order = ascending(b, keys.re)?;
    let (across, keys) = (Matrices::from(order).transposed(b)?.re, b.pick(keys.re, DOWN, order)?);
    let matrices = a.pick(b, DOWN, order)?.pick(b, ACROSS, across)?;
    Ok(Isolated { matrices, order, in_block: b.elementwise([keys], |[key]| key.eq(0))? })
}

impl Isolated {
    /// `D⁻¹ A D`, in whose block each row is about as large as its column, and the diagonal of `D`.
    pub fn even_out(&self, b: &mut GraphBuilder) -> Result<(Matrices, ValueId)> {
        let [batch, size, _] = self.matrices.shape(b);
        let across = Matrices::from(self.in_block).transposed(b)?.re;
        let sizes = compute(b, [self.in_block, across], [self.matrices], |[row, column], [x]| {
            (row & column).select(x.size(), 0).into()
        })?;
        let ones = b.splat(shape![batch, size, 1], Scalar::float(b.dtype(sizes.re), 1.0))?;
        let [no, yes] = [0, 1].map(|bit| b.splat(shape![batch, 1, 1], Scalar::int(DType::Bool, bit)));
        let [_, scales] = repeat_while_any(b, [yes?.into(), ones.into()], |b, [_, scales]| {
            repeat(b, size, [no?.into(), scales], |b, at, [has_changed, scales]| {
                let (own, row, column) =
                    (scales.row(b, at)?.re, sizes.row(b, at)?.transposed(b)?, sizes.column(b, at)?);
                let [row, column] = compute_many(b, [own, scales.re], [row, column], |[own, scale], [row, column]| {
                    [row * (scale / own), column * (own / scale)]
                })?;
                let inputs = [own, row.sum(b, DOWN)?.re, column.sum(b, DOWN)?.re, has_changed.re];
                let [has_changed, own] = compute_many(b, inputs, [], |[own, row, column, has_changed], []| {
                    let limit = epsilon(own).powi(2);
                    let wanted =
                        (own * power_of_two_below((row * 2.0).sqrt() / column.sqrt())).clamp(limit, 1.0 / limit);
                    let gains = (row * (own / wanted) + column * (wanted / own)).lt((row + column) * 0.95);
                    let changes = gains & row.min(column).gt(0.0);
                    [(has_changed | changes).into(), changes.select(wanted, own).into()]
                })?;
                Ok([has_changed, scales.with_row(b, at, own)?])
            })
        })?;
        let across = scales.transposed(b)?.re;
        Ok((compute(b, [scales.re, across], [self.matrices], |[row, column], [x]| x * (column / row))?, scales.re))
    }
}
