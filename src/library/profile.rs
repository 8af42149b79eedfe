//! Calls that record the time of each step, or of each task.

use std::ptr::null_mut;

use itertools::{Itertools, izip};
use tosa_aot_runtime_cpu::tables::Measure;

use super::{Call, Context};
use crate::Error;
use crate::report::Step;

/// What one call spent in a step.
pub struct TaskTimes<'a> {
    /// In the plan that the context takes.
    pub step: &'a Step,
    /// For each task, or for all of them together if threads do not share them.
    pub nanoseconds: Vec<u64>,
}

impl<'a> Call<'a> {
    /// Calls the function, and gives each of its steps with the nanoseconds that it took.
    pub fn profile(&mut self) -> Result<Vec<(&'a Step, u64)>, Error> {
        let steps = self.steps()?;
        Ok(steps.iter().zip(self.record(Measure::Time, vec![0; steps.len()])?).collect())
    }

    /// Calls the function, and counts how often each of the steps of [`Call::profile`] runs. A library of release 0.1
    /// tells only whether it does.
    pub fn count_passes(&mut self) -> Result<Vec<u64>, Error> {
        match self.context.library.tools.measure {
            Some(_) => self.record(Measure::Passes, vec![0; self.steps()?.len()]),
            None => Ok(self.profile()?.iter().map(|&(_, nanoseconds)| nanoseconds.min(1)).collect()),
        }
    }

    /// Calls the function on this thread alone, and times each task. Tasks that `are_cold` take over nothing from the
    /// one before them, as where a thread starts.
    pub fn time_tasks(&mut self, are_cold: bool) -> Result<Vec<TaskTimes<'a>>, Error> {
        if self.context.library.report.as_ref().is_none_or(|report| !report.times_tasks || report.is_for_vulkan()) {
            return Err(Error::Usage("the library is stripped, too old to time its tasks, or for Vulkan".into()));
        }
        let steps = self.steps()?;
        let mut places = vec![0; steps.len()];
        let ranges = steps.iter().enumerate().map(|(index, step)| {
            if !step.parallel {
                return index..index + 1;
            }
            let start = places.len();
            places[index] = (start - index) as u64;
            places.resize(start + step.tasks as usize, 0);
            start..places.len()
        });
        let ranges = ranges.collect_vec();
        let places = self.record(if are_cold { Measure::ColdTasks } else { Measure::Tasks }, places)?;
        Ok(izip!(steps, ranges).map(|(step, range)| TaskTimes { step, nanoseconds: places[range].into() }).collect())
    }

    /// Those of the plan that the context takes.
    fn steps(&self) -> Result<&'a [Step], Error> {
        let Context { library, raw, .. } = *self.context;
        let tools = library.report.as_ref().zip(library.tools.profile);
        let (report, profile) = tools.ok_or_else(|| Error::Usage("a stripped library cannot be profiled".into()))?;
        // SAFETY: the context is alive, and gets no profile.
        let (variant, threads) = unsafe {
            (profile(raw, null_mut()), library.tools.measure.map_or(1, |measure| measure(raw, Measure::Time)))
        };
        Ok(&report.cpus[variant].plans[self.function].for_threads(threads).steps)
    }

    /// Calls the function. `places` are those that `measure` needs for [`Self::steps`].
    fn record(&mut self, measure: Measure, mut places: Vec<u64>) -> Result<Vec<u64>, Error> {
        let Context { library, raw, .. } = *self.context;
        let profile = library.tools.profile.expect("the library has told its steps");
        // SAFETY: the context is alive, and the places are taken back before they are freed.
        unsafe {
            if let Some(set_measure) = library.tools.measure {
                set_measure(raw, measure);
            }
            profile(raw, places.as_mut_ptr());
            let result = self.run();
            profile(raw, null_mut());
            result.map(|()| places)
        }
    }
}
