//! What the compiler did on its way: how long each pass took, what it declined to do, and what it rounded.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use itertools::Itertools;
use tosa_aot_ir::{Origin, SourceNodes};
use tosa_aot_lowering::pipeline;
use tosa_aot_lowering::remarks::{Compressed, Compression, Remark};

/// Collects from every model that has it in its [`Options`](crate::Options). Clones collect to the same place.
#[derive(Clone, Debug, Default)]
pub struct Trace(Arc<Mutex<Records>>);

#[derive(Debug, Default)]
struct Records {
    times: Vec<(&'static str, Duration)>,
    remarks: Vec<String>,
    /// For the first CPU, with the name of each weight's reader.
    compressions: Option<Vec<(String, Compression)>>,
}

impl Trace {
    /// A line for each pass that has run, in order, with its time and its share of the total.
    pub fn pass_times(&self) -> String {
        let times = &self.records().times;
        let total: Duration = times.iter().map(|&(_, time)| time).sum();
        let line = |&(name, time): &(&str, Duration)| {
            let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
            format!("{:>10.2} ms {share:>5.1}%  {name}\n", 1e3 * time.as_secs_f64())
        };
        times.iter().chain([&("total", total)]).map(line).collect()
    }

    /// A line for each fusion, cut or faster form that was declined, with its place in the model and the reason.
    pub fn explanation(&self) -> String {
        self.records().remarks.iter().unique().map(|line| format!("{line}\n")).collect()
    }

    /// A table of what [`Options::weights`](crate::Options::weights) did to each large weight, with the totals.
    pub fn compressed_weights(&self) -> String {
        let all = self.records().compressions.clone().unwrap_or_default();
        let megabytes = |bytes: i64| format!("{:>10.3}", bytes as f64 / 1e6);
        let after = |own: &Compression| own.outcome.map_or(own.bytes_before, |compressed| compressed.bytes);
        let sizes = |elements, before, after| format!("{elements:>11} {} {}", megabytes(before), megabytes(after));
        let line = |(reader, own): &(String, Compression)| {
            let sizes = sizes(own.elements, own.bytes_before, after(own));
            match own.outcome {
                Ok(Compressed { relative_error, largest_error, .. }) => {
                    format!("{sizes} {:>9.4}% {largest_error:>10.2e}  {reader}\n", 100.0 * relative_error)
                }
                Err(reason) => format!("{sizes} {:>21}  {reader}: {}\n", "kept", reason.0),
            }
        };
        let total = |part: &dyn Fn(&Compression) -> i64| all.iter().map(|(_, own)| part(own)).sum::<i64>();
        format!(
            "    weights  MB before   MB after  RMS error    largest  read by\n{}{} in all\n",
            all.iter().map(line).join(""),
            sizes(total(&|own| own.elements), total(&|own| own.bytes_before), total(&after))
        )
    }

    /// Times work that is no pass of the lowering.
    pub(crate) fn time<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        self.records().times.push((name, start.elapsed()));
        result
    }

    pub(crate) fn add(&self, lowering: pipeline::Trace, path: &Path, nodes: &SourceNodes) {
        // Operators without a line, as in a binary file, would otherwise give one line many times.
        let remarks = lowering.remarks.list().iter().sorted_by_key(|remark| (remark.origin.is_none(), **remark));
        let lines = remarks.dedup_with_count().map(|(count, remark)| describe(remark, count, path, nodes));
        let mut records = self.records();
        records.remarks.extend(lines);
        records.times.extend(lowering.times);
        let named =
            |own: &Compression| (own.origin.map(|origin| nodes.describe(origin)).unwrap_or_default(), own.clone());
        records.compressions.get_or_insert_with(|| lowering.remarks.compressions.iter().map(named).collect());
    }

    fn records(&self) -> MutexGuard<'_, Records> {
        self.0.lock().expect("recording does not panic")
    }
}

fn describe(
    &Remark { origin, pass, outcome, reason }: &Remark,
    count: usize,
    path: &Path,
    nodes: &SourceNodes,
) -> String {
    let subject = match origin {
        Some(Origin { location, operator }) if location.line > 0 => format!(":{}: {operator}", location.line),
        Some(origin) => format!(": {}", nodes.describe(origin)),
        None => ": a function's result".into(),
    };
    let repeats = if count > 1 { format!(", {count} times") } else { String::new() };
    format!("{}{subject}: {outcome}: {} [{pass}{repeats}]", path.display(), reason.0)
}
