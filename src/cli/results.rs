//! What `bench` measured, as `--json` saves it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tosa_aot::Error;

use crate::baseline::ModelIdentity;
use crate::duel::Change;
use crate::limits::Limits;
use crate::profile::StepTime;
use crate::projection::Projection;

/// Rises when a key of the JSON changes its meaning or goes.
pub const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub format: u32,
    /// A baseline of release 0.1 has none.
    pub model: Option<ModelIdentity>,
    pub function: String,
    /// Of each input, if any of them varies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shapes: Option<Vec<Vec<i64>>>,
    /// The CPU whose code ran, unless the library is too old to tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    pub threads: u32,
    pub runs: usize,
    #[serde(flatten)]
    pub latency: Percentiles,
    /// Against a library that was timed in turns with this one.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limits: Option<Limits>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub projected_speedup: Option<f64>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub projection: Option<Projection>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepTime>,
}

impl Results {
    /// `action` is what an error says could not be done.
    pub fn read(path: &Path, action: &'static str) -> Result<Self, Error> {
        let read = || {
            let results: Self = serde_json::from_str(&encoding_rs::UTF_8.decode(&std::fs::read(path)?).0)?;
            if results.format == FORMAT { Ok(results) } else { Err(std::io::Error::other("it is of a later format")) }
        };
        read().map_err(|error| Error::io(action, path, error))
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Percentiles {
    pub median_ns: u64,
    pub min_ns: u64,
    pub p10_ns: u64,
    pub p90_ns: u64,
}

impl Percentiles {
    /// `nanoseconds` is not empty.
    pub fn of(mut nanoseconds: Vec<u64>) -> Self {
        nanoseconds.sort_unstable();
        let at = |percent: usize| nanoseconds[nanoseconds.len() * percent / 100];
        Self { median_ns: at(50), min_ns: at(0), p10_ns: at(10), p90_ns: at(90) }
    }
}

pub fn duration(nanoseconds: u64) -> String {
    match nanoseconds {
        ..1_000_000 => format!("{:.2} µs", nanoseconds as f64 / 1e3),
        _ => format!("{:.3} ms", nanoseconds as f64 / 1e6),
    }
}
