//! The operands, options and results of one call.
//!
//! A routine sees memory: each matrix column by column, one matrix after another. The call's layouts say how tensors
//! lie in that memory, and JAX chooses those that leave a matrix as it is.

use std::collections::VecDeque;

use itertools::Itertools;
use tosa_aot_ir::graph::{self, ValueId};
use tosa_aot_ir::{DType, Scalar, ValueType, ensure};

use crate::build::GraphBuilder;
use crate::build::axes::{check_axes, extents, inverse};
use crate::build::linear::Matrices;
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::stablehlo::linear::Batch;
use crate::tree::{Attribute, Attributes, FromAttribute, Type};

pub struct Call<'a, 'b, 'module> {
    cx: &'a mut OpContext<'b, 'module>,
    dtype: DType,
    is_complex: bool,
    /// The named operands of an older call.
    scalars: Vec<(&'static str, ValueId)>,
    /// The parts of each operand that has not been taken yet, with its number.
    operands: VecDeque<(usize, Vec<ValueId>)>,
    /// The shapes of the results, if they are operands.
    shapes: Vec<ValueId>,
    batch: Batch,
    /// The parts of each result so far.
    results: Vec<Vec<ValueId>>,
}

impl<'a, 'b, 'module> Call<'a, 'b, 'module> {
    pub fn new(
        cx: &'a mut OpContext<'b, 'module>,
        dtype: DType,
        is_complex: bool,
        names: &[&'static str],
    ) -> Result<Self> {
        let all = cx.bindings().map(|operand| operand.parts.clone()).collect_vec();
        ensure!(all.iter().all(|parts| !parts.is_empty()), "expected only tensors as operands");
        let shapes: Vec<usize> = cx.optional("indices_of_shape_operands")?.unwrap_or_default();
        check_axes("indices_of_shape_operands", &shapes, all.len())?;
        let mut operands = all.iter().cloned().enumerate().filter(|(number, _)| !shapes.contains(number));
        let scalars = names.iter().zip(&mut operands).map(|(&name, (_, parts))| (name, parts[0])).collect();
        let operands: VecDeque<_> = operands.collect();
        let Some(widest) = operands.iter().map(|(_, parts)| parts[0]).max_by_key(|&operand| cx.rank(operand)) else {
            refuse!("expected more than {} operands, found {}", names.len(), all.len())
        };
        let (batch, shapes) = (Batch::of(cx, widest)?, shapes.into_iter().map(|number| all[number][0]).collect());
        Ok(Self { cx, dtype, is_complex, scalars, operands, shapes, batch, results: Vec::new() })
    }

    pub fn builder(&mut self) -> &mut GraphBuilder<'module> {
        self.cx
    }

    pub fn is_older(&self) -> bool {
        !self.scalars.is_empty()
    }

    pub fn has_operand(&self) -> bool {
        !self.operands.is_empty()
    }

    /// The next operand, which is of the routine's type and has `rank` dimensions after the batch.
    pub fn operand(&mut self, rank: usize) -> Result<Matrices> {
        let parts = self.next(self.dtype, self.is_complex, rank)?;
        self.batch.merge(self.cx, &parts, rank)
    }

    /// The next operand, which is a vector of `i32` for each matrix.
    pub fn integers(&mut self) -> Result<Matrices> {
        let parts = self.next(DType::I32, false, 1)?;
        self.batch.merge(self.cx, &parts, 1)
    }

    /// The first operand that is left, if it is one number for the whole batch.
    pub fn factor(&mut self) -> Result<Option<Matrices>> {
        let Some(place) = self.operands.iter().position(|(_, parts)| self.cx.rank(parts[0]) == 0) else {
            return Ok(None);
        };
        self.operands.make_contiguous()[..=place].rotate_right(1);
        let parts = self.next(self.dtype, self.is_complex, 0)?;
        Ok(Some(Matrices { re: parts[0], im: parts.get(1).copied() }))
    }

    fn next(&mut self, dtype: DType, is_complex: bool, rank: usize) -> Result<Vec<ValueId>> {
        let Some((number, parts)) = self.operands.pop_front() else { refuse!("the routine needs more operands") };
        let suits = self.cx.dtypes(&parts) == vec![dtype; 1 + usize::from(is_complex)];
        ensure!(suits, "expected operand {number} to be of {}{dtype}", if is_complex { "complex " } else { "" });
        let [given, seen] = self.orders("operand_layouts", number, self.cx.rank(parts[0]), rank)?;
        parts.into_iter().map(|part| reinterpret(self.cx, part, &given, &seen)).collect()
    }

    /// An option that is a number or a flag.
    pub fn number(&self, name: &str) -> Result<i64> {
        if let Some(&(_, operand)) = self.scalars.iter().find(|(own, _)| *own == name) {
            let [number] = self.cx.constant_integers(name, operand)?[..] else { refuse!("expected one {name}") };
            return Ok(number);
        }
        let options: Option<&Attributes> = self.cx.optional("mhlo.backend_config")?;
        options.map_or_else(|| self.cx.get("backend_config"), Ok)?.get(name)
    }

    /// An option that is one of some letters. An older call may give the number of the case instead.
    pub fn choice<T: Copy>(&self, name: &str, cases: &[(u8, T)]) -> Result<T> {
        let found = self.number(name)?;
        let is_meant =
            |(case, number): &(&(u8, T), i64)| found == case.0.into() || (self.is_older() && found == *number);
        let Some((&(_, meaning), _)) = cases.iter().zip(0..).find(is_meant) else {
            refuse!("{found} is not a supported `{name}`")
        };
        Ok(meaning)
    }

    /// Gives the next result, which has `rank` dimensions after the batch.
    pub fn give(&mut self, matrices: Matrices, rank: usize) -> Result<()> {
        let parts = self.batch.split(self.cx, matrices, rank)?;
        let [wanted, seen] = self.orders("result_layouts", self.results.len(), self.cx.rank(parts[0]), rank)?;
        let parts = parts.into_iter().map(|part| reinterpret(self.cx, part, &seen, &wanted)).try_collect()?;
        self.results.push(parts);
        Ok(())
    }

    pub fn give_if_any(&mut self, matrices: Option<Matrices>, rank: usize) -> Result<()> {
        match matrices {
            Some(matrices) => self.give(matrices, rank),
            None => self.give_zeros(),
        }
    }

    /// Gives zeros as the next result: a workspace, an `info` that cannot fail, or what was not asked for.
    pub fn give_zeros(&mut self) -> Result<()> {
        let number = self.results.len();
        let Some(declared) = self.declared().get(number).copied() else { refuse!("the routine has more results") };
        let ty = match self.shapes.get(number) {
            Some(&shape) => ValueType::new(declared.part().dtype()?, self.cx.constant_sizes("a shape", shape)?),
            None => declared.part().to_static()?.into(),
        };
        graph::verify_type(&ty)?;
        let zeros = self.cx.splat(ty.shape, Scalar::zero(ty.dtype))?;
        self.results.push(vec![zeros; declared.parts().len()]);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<ValueId>> {
        ensure!(!self.has_operand(), "the routine takes fewer operands");
        while self.results.len() < self.declared().len() {
            self.give_zeros()?;
        }
        Ok(self.results.concat())
    }

    /// The oldest calls have one tuple for all their results.
    fn declared(&self) -> Vec<&'b Type> {
        self.cx.operation.results.iter().flat_map(|(_, ty)| ty.leaves()).map(|(_, ty)| ty).collect()
    }

    /// The axes of a tensor, from the outermost in memory: as its layout has them, and as the routine takes them.
    fn orders(&self, name: &str, number: usize, rank: usize, own_rank: usize) -> Result<[Vec<usize>; 2]> {
        let mut seen = (0..rank).collect_vec();
        let given = match self.cx.optional::<&[Attribute]>(name)? {
            None => seen.clone(),
            Some(layouts) => match layouts.get(number).and_then(Vec::<usize>::from_attribute) {
                Some(layout) if layout.iter().sorted().eq(&seen) => layout.into_iter().rev().collect(),
                _ => refuse!("expected an order of {rank} dimensions at place {number} of `{name}`"),
            },
        };
        seen[rank.saturating_sub(own_rank)..].reverse();
        Ok([given, seen])
    }
}

/// The tensor of the same shape that its memory holds, if that is written in one order and read in another.
fn reinterpret(builder: &mut GraphBuilder, value: ValueId, written: &[usize], read: &[usize]) -> Result<ValueId> {
    if written == read {
        return Ok(value);
    }
    let memory = builder.transpose(value, written)?;
    let memory = builder.reshape(memory, extents(&builder.shape(value), read))?;
    builder.transpose(memory, &inverse(read))
}
