//! `Einsum`, as diagonals, sums, and products of two operands at a time.

use itertools::Itertools;
use tosa_aot_ir::graph::{ReduceOp, ValueId};
use tosa_aot_ir::{DType, ensure};

use crate::build::axes::{extents, other_axes};
use crate::build::{Domain, DotAxes, GraphBuilder};
use crate::convert::Node;
use crate::error::{Result, refuse};

/// A letter's code, or the place of one of the axes that `...` stands for, counted back from -1.
type Label = i32;

/// A tensor, with a label for each axis.
struct Term {
    value: ValueId,
    labels: Vec<Label>,
}

pub fn einsum(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (inputs, equation) = (node.all_inputs()?, node.get::<&str>("equation")?.replace(' ', ""));
    Domain::Number.check(b, &inputs)?;
    let (left, right) = equation.split_once("->").map_or((&*equation, None), |(left, right)| (left, Some(right)));
    ensure!(left.split(',').count() == inputs.len(), "the equation does not have {} operands", inputs.len());
    let mut terms = Vec::new();
    for (text, &value) in left.split(',').zip(&inputs) {
        let labels = labels(text, b.rank(value).saturating_sub(text.replace("...", "").len()))?;
        ensure!(labels.len() == b.rank(value), "`{text}` does not suit a {}", b.ty(value));
        terms.push(Term { value, labels });
    }
    let all = terms.iter().flat_map(|term| term.labels.iter().copied()).counts();
    let wanted = match right {
        Some(text) => labels(text, all.keys().filter(|&&label| label < 0).count())?,
        None => {
            all.iter().filter(|&(&label, &count)| label < 0 || count == 1).map(|(&label, _)| label).sorted().collect()
        }
    };
    let is_valid = wanted.iter().all_unique() && wanted.iter().all(|label| all.contains_key(label));
    ensure!(is_valid, "the result's labels are not distinct ones of the operands");

    // An axis of extent 1 repeats, so it is left out until the end.
    let mut terms: Vec<_> = terms.into_iter().map(|term| term.distinct(b)).try_collect()?;
    terms.reverse();
    let mut readers = terms.iter().flat_map(|term| term.labels.clone()).chain(wanted.iter().copied()).counts();
    let mut next = |readers: &mut std::collections::HashMap<Label, usize>| {
        terms.pop().inspect(|term| term.labels.iter().for_each(|label| *readers.entry(*label).or_default() -= 1))
    };
    let first = next(&mut readers).expect("there is an operand");
    let mut result = first.summed(b, |label| readers[&label] > 0)?;
    while let Some(term) = next(&mut readers) {
        let term = term.summed(b, |label| readers[&label] > 0 || result.labels.contains(&label))?;
        result = result.times(b, term, |label| readers[&label] > 0)?;
    }
    let places = result.labels.iter().filter_map(|label| wanted.iter().position(|own| own == label)).collect_vec();
    b.unsqueeze(result.value, &places, wanted.len())
}

/// `...` stands for `unnamed` axes.
fn labels(text: &str, unnamed: usize) -> Result<Vec<Label>> {
    let (before, after, unnamed) =
        text.split_once("...").map_or((text, "", 0), |(before, after)| (before, after, unnamed));
    if let Some(other) = before.chars().chain(after.chars()).find(|c| !c.is_ascii_alphabetic()) {
        refuse!("`{}` cannot stand in an equation", other.escape_debug());
    }
    let letters = |text: &str| text.bytes().map(Label::from).collect_vec();
    Ok([letters(before), (-(unnamed as Label)..0).collect(), letters(after)].concat())
}

impl Term {
    /// Takes the diagonal of axes that share a label, and drops the axes of extent 1.
    fn distinct(mut self, b: &mut GraphBuilder) -> Result<Self> {
        while let Some((first, second)) =
            (0..self.labels.len()).tuple_combinations().find(|&(i, j)| self.labels[i] == self.labels[j])
        {
            let (shape, others) = (b.shape(self.value), other_axes(&[first, second], self.labels.len()));
            let size = shape[first];
            ensure!(size.may_equal(shape[second]), "axes of one label have the sizes {size} and {}", shape[second]);
            let size = b.agree(size, shape[second])?;
            let merged = [extents(&shape, &others), vec![size * size]].concat();
            let square = b.rearrange(self.value, &shape, &[&others[..], &[first, second]].concat(), &merged)?;
            self.value = match size.as_fixed() {
                Some(size) => b.take_strided(square, others.len(), 0, size + 1, size)?,
                None => {
                    let places = b.coordinates(DType::I64, [size], 0)?;
                    let places = b.apply([places], |[place]| place * (size + 1))?;
                    b.take_indices(square, others.len(), places, 0)?
                }
            };
            self.labels = others.iter().chain([&first]).map(|&axis| self.labels[axis]).collect();
        }
        let (shape, labels): (Vec<_>, _) =
            b.shape(self.value).into_iter().zip(self.labels).filter(|&(extent, _)| extent != 1).unzip();
        Ok(Self { value: b.reshape(self.value, shape)?, labels })
    }

    fn summed(self, b: &mut GraphBuilder, stays: impl Fn(Label) -> bool) -> Result<Self> {
        let axes = self.labels.iter().positions(|&label| !stays(label)).collect_vec();
        let labels = self.labels.into_iter().filter(|&label| stays(label)).collect();
        Ok(Self { value: b.reduce_axes(ReduceOp::Sum, self.value, &axes)?, labels })
    }

    fn times(self, b: &mut GraphBuilder, other: Self, stays: impl Fn(Label) -> bool) -> Result<Self> {
        let (shared, own): (Vec<Label>, Vec<Label>) =
            self.labels.iter().partition(|label| other.labels.contains(label));
        let (batch, contracted): (Vec<Label>, Vec<Label>) = shared.iter().partition(|&&label| stays(label));
        let axes = [&self, &other].map(|term| {
            let places = |labels: &[Label]| {
                labels.iter().filter_map(|label| term.labels.iter().position(|it| it == label)).collect()
            };
            DotAxes { batch: places(&batch), contracted: places(&contracted) }
        });
        let value = b.dot([self.value, other.value], axes, b.dtype(self.value))?;
        let others = other.labels.into_iter().filter(|label| !shared.contains(label));
        Ok(Self { value, labels: batch.into_iter().chain(own).chain(others).collect() })
    }
}
