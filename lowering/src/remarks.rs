//! Why a pass left a faster form untried, in terms of the model's source.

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

#[derive(Debug, Default)]
pub struct Remarks {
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
