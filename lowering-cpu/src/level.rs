//! What the levels below linalg have in common.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use tosa_aot_ir_cpu::program::Program;
use tosa_aot_lowering::pipeline::Level;

/// A level at which each function stands alone, but for the weights that it shares.
pub struct Functions<Function>(pub Vec<Function>);

/// The last level.
pub struct Assembled(pub Program);

impl<Function> Functions<Function> {
    pub fn map<Next>(self, lower: impl FnMut(Function) -> Next) -> Functions<Next> {
        Functions(self.0.into_iter().map(lower).collect())
    }
}

impl<Function: Level> Level for Functions<Function> {
    fn verify(&self) -> Result<(), String> {
        self.0.iter().try_for_each(Level::verify)
    }
}

impl<Function: Display> Display for Functions<Function> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.iter().format("\n"))
    }
}

impl Level for Assembled {
    fn verify(&self) -> Result<(), String> {
        self.0.verify()
    }
}

impl Display for Assembled {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
