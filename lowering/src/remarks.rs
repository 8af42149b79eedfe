//! Why a pass left a faster form untried, and what it rounded, in terms of the model's source.

use tosa_aot_ir::Origin;

/// Why a rewrite does not apply: a clause that can follow "because".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Declined(pub &'static str);

/// Declines for `reason` unless `condition` holds.
pub fn require(condition: bool, reason: &'static str) -> Result<(), Declined> {
    if condition { Ok(()) } else { Err(Declined(reason)) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Remark {
    /// `None` for work that no operator asked for, such as the copy to an output.
    pub origin: Option<Origin>,
    pub pass: &'static str,
    /// What did not happen, as in "not fused with its reader".
    pub outcome: &'static str,
    pub reason: Declined,
}

/// What became of a weight that the user asked to compress.
#[derive(Clone, Debug)]
pub struct Compression {
    /// Of its first reader.
    pub origin: Option<Origin>,
    pub elements: i64,
    pub bytes_before: i64,
    pub outcome: Result<Compressed, Declined>,
}

#[derive(Clone, Copy, Debug)]
pub struct Compressed {
    pub bytes: i64,
    /// The root mean square of the errors, over that of the weights.
    pub relative_error: f64,
    pub largest_error: f64,
}

#[derive(Debug, Default)]
pub struct Remarks {
    pub compressions: Vec<Compression>,
    pass: &'static str,
    list: Vec<Remark>,
}

impl Remarks {
    pub fn decline(&mut self, origin: Option<&Origin>, outcome: &'static str, reason: Declined) {
        self.list.push(Remark { origin: origin.copied(), pass: self.pass, outcome, reason });
    }

    /// In the order in which they were made.
    pub fn list(&self) -> &[Remark] {
        &self.list
    }

    pub(crate) fn start_pass(&mut self, pass: &'static str) {
        self.pass = pass;
    }
}
