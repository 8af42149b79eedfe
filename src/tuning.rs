//! The choices that timing a model has made, as a file that later builds can reuse.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use tosa_aot_lowering_cpu::{Price, Prices};

use crate::Error;

const FORMAT: u32 = 1;

/// The ways to group and cut layers that were fastest on some machine.
///
/// A choice applies wherever the model has the same layers for the same CPU. All others go by their estimates, so the
/// file stays safe to use when the model, the options or the compiler change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    format: u32,
    /// As [`Step::choice`](crate::report::Step::choice) gives them.
    choices: BTreeSet<String>,
}

impl Tuning {
    /// Keeps the steps that have these [choices](crate::report::Step::choice).
    pub fn new(choices: impl IntoIterator<Item = String>) -> Self {
        Self { format: FORMAT, choices: choices.into_iter().collect() }
    }

    /// Reads the JSON that `--tune` writes.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let read = || {
            let tuning: Self = serde_json::from_str(&encoding_rs::UTF_8.decode(&std::fs::read(path)?).0)?;
            match tuning.choices.iter().find(|choice| key(choice).is_none()) {
                _ if tuning.format != FORMAT => Err(std::io::Error::other("it is of a later format")),
                Some(choice) => Err(std::io::Error::other(format!("the choice {choice:?} is no hexadecimal number"))),
                None => Ok(tuning),
            }
        };
        read().map_err(|error| Error::io("read the tuning", path, error))
    }

    pub(crate) fn prices(&self) -> Prices {
        prices(self.choices.iter().map(|choice| (&**choice, Price::Fixed(0.0))))
    }

    /// Tells it from others in a provenance.
    pub(crate) fn digest(&self) -> String {
        format!("{:016x}", xxhash_rust::xxh3::xxh3_64(String::from_iter(self.choices.clone()).as_bytes()))
    }
}

pub(crate) fn prices<'a>(choices: impl IntoIterator<Item = (&'a str, Price)>) -> Prices {
    choices.into_iter().filter_map(|(choice, price)| Some((key(choice)?, price))).collect()
}

fn key(choice: &str) -> Option<u64> {
    u64::from_str_radix(choice, 16).ok()
}
