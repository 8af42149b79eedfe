//! A choice between two pieces of a model, for the formats whose results bring their own types.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{Diagnostic, ValueType, ensure};

use super::{Binding, FunctionContext};
use crate::build::Domain;
use crate::error::{Result, refusal};

impl FunctionContext<'_> {
    /// `convert` gives the results for a condition that holds, or for one that does not.
    ///
    /// A model may have a branch that only suits inputs of other shapes. That is no fault unless it is taken, so such a
    /// branch ends the call. What has a remedy is still refused: that is the compiler's lack, and not the model's.
    pub fn branch(
        &mut self,
        condition: ValueId,
        convert: impl Fn(&mut Self, bool) -> Result<Vec<Binding>>,
    ) -> Result<Vec<Binding>> {
        Domain::Boolean.check(self, &[condition])?;
        ensure!(self.ty(condition).elements() == 1, "expected one condition, found a {}", self.ty(condition));
        if let Some(known) = self.uniform(condition) {
            return convert(self, known.bits != 0);
        }
        let branches = [true, false].map(|holds| {
            self.attempt(|this| {
                let mut results = Vec::new();
                let region = this.build_region(&[], |this, _| {
                    results = convert(this, holds)?;
                    Ok(results.iter().flat_map(|result| result.parts.clone()).collect())
                })?;
                Ok((region, results))
            })
        });
        let (mut results, values) = match branches {
            [Ok((first, results)), Ok((second, others))] => {
                let types = [&first, &second].map(|region| self.types(&region.results));
                let agree = self.may_join(&types[0], &types[1])
                    && results.iter().map(|it| it.parts.len()).eq(others.iter().map(|it| it.parts.len()));
                if !agree {
                    return Err(self.refuse_types(condition, &types));
                }
                (results, self.cond_if(&[condition], [first, second])?)
            }
            [Ok((region, results)), Err(fault)] if fault.remedy.is_none() => {
                (results, self.only_branch(condition, region, &fault.message)?)
            }
            [Err(fault), Ok((region, results))] if fault.remedy.is_none() => {
                let opposite = self.elementwise([condition], |[holds]| !holds)?;
                (results, self.only_branch(opposite, region, &fault.message)?)
            }
            [Err(fault), _] | [_, Err(fault)] => return Err(fault),
        };
        izip!(results.iter_mut().flat_map(|result| &mut result.parts), values).for_each(|(part, value)| *part = value);
        Ok(results)
    }

    fn refuse_types(&self, condition: ValueId, types: &[Vec<ValueType>; 2]) -> Diagnostic {
        let types = types.iter().map(|it| it.iter().join(", ")).join(") and (");
        match self.known_size(condition).filter(|holds| holds.last_measured().is_none()) {
            None => refusal(format!("the data chooses between results of different types: ({types})")),
            Some(holds) => {
                let names = holds.symbols().iter().map(|symbol| &symbol.name).join(" and ");
                refusal(format!("sizes that vary choose between results of different types: ({types})"))
                    .with_remedy(format!("narrow the range of {names}, so that one branch is always taken"))
            }
        }
    }

    fn only_branch(
        &mut self,
        is_taken: ValueId,
        region: tosa_aot_ir::graph::Region,
        fault: &str,
    ) -> Result<Vec<ValueId>> {
        let fault = format!("the branch that the data chooses does not suit these shapes: {fault}");
        self.splice(region, &[]).into_iter().map(|result| self.require(is_taken, result, &fault)).collect()
    }
}
