//! What an operator asks of sizes, where that holds for only some of their values.

use std::fmt::{self, Display, Formatter};

use super::{Size, Symbol};

/// `set_shapes` refuses the shapes that break it. If it has a measured size, the call fails instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Requirement {
    pub left: Size,
    pub relation: Relation,
    pub right: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    AtMost,
}

impl Requirement {
    /// A size that is negative just where the requirement is broken.
    pub fn slack(self) -> Size {
        let difference = self.right - self.left;
        match self.relation {
            Relation::AtMost => difference,
            Relation::Equal => difference.min(-difference),
        }
    }

    pub fn holds(self, value: &impl Fn(&Symbol) -> i64) -> bool {
        self.slack().evaluate(value) >= 0
    }

    pub fn map_sizes(self, mut map: impl FnMut(Size) -> Size) -> Self {
        Self { left: map(self.left), right: map(self.right), ..self }
    }
}

impl Display for Requirement {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { left, right, .. } = self;
        match self.relation {
            Relation::Equal if left.is_fixed() => write!(f, "{right} must equal {left}"),
            Relation::Equal => write!(f, "{left} must equal {right}"),
            Relation::AtMost if left.is_fixed() => write!(f, "{right} must be at least {left}"),
            Relation::AtMost => write!(f, "{left} must be at most {right}"),
        }
    }
}

/// Decides each question that the ranges of its sizes settle, and notes the others as requirements.
#[derive(Default)]
pub struct Requirements(pub Vec<Requirement>);

impl Requirements {
    /// `None` if the two are never equal. Otherwise the one to go on with: that with the lower bound, or the simpler.
    pub fn agree(&mut self, left: Size, right: Size) -> Option<Size> {
        if left == right {
            return Some(left);
        }
        if !left.may_equal(right) {
            return None;
        }
        if (left - right) != 0 {
            self.0.push(Requirement { left, relation: Relation::Equal, right });
        }
        let merit = |size: &Size| {
            (size.varies(), size.last_measured().map(|symbol| symbol.number), size.most(), size.complexity())
        };
        [left, right].into_iter().min_by_key(merit)
    }

    /// The same for each axis. `None` too if the ranks differ.
    pub fn agree_all(&mut self, left: &[Size], right: &[Size]) -> Option<Vec<Size>> {
        let pairs = (left.len() == right.len()).then_some(left.iter().zip(right))?;
        pairs.map(|(&left, &right)| self.agree(left, right)).collect()
    }

    /// The extent that two broadcast to. Only a fixed 1 repeats: a size that varies never does.
    pub fn broadcast(&mut self, left: Size, right: Size) -> Option<Size> {
        match (left == 1, right == 1) {
            (true, _) => Some(right),
            (_, true) => Some(left),
            _ => self.agree(left, right),
        }
    }

    /// False if `left` is always greater.
    pub fn at_most(&mut self, left: impl Into<Size>, right: impl Into<Size>) -> bool {
        let (left, right) = (left.into(), right.into());
        if left.is_at_most(right) {
            return true;
        }
        let is_possible = left.least() <= right.most() && !right.is_below(left);
        if is_possible {
            self.0.push(Requirement { left, relation: Relation::AtMost, right });
        }
        is_possible
    }
}
