//! The part of a model that an operation came from, by the location that its exporter gave it.
//!
//! ```text
//! "jit(apply)/Net/Dense_0/dot_general"(callsite(..))               is      Net/Dense_0/dot_general
//! callsite("/lib/torch/nn/linear.py":134:0 at "/my/net.py":12:0)   is      net.py:12
//! ```

use std::rc::Rc;

/// The folders of code that is not the user's.
const FRAMEWORKS: [&str; 5] = ["torch", "jax", "flax", "tensorflow", "keras"];

/// The first of each kind of thing in a location.
#[derive(Clone, Debug, Default)]
pub struct Layer {
    name: Option<Rc<str>>,
    frame: Option<Rc<str>>,
    users_frame: Option<Rc<str>>,
}

impl Layer {
    pub const LONGEST: usize = 200;

    pub fn named(name: &str) -> Self {
        let name = format!("{name:.*}", Self::LONGEST);
        let scopes = name.split('/').skip_while(|scope| scope.starts_with("jit(") || scope.starts_with("pjit("));
        let name = Vec::from_iter(scopes).join("/");
        Self { name: (!name.is_empty()).then(|| name.into()), ..Self::default() }
    }

    pub fn at(path: &str, line: u64) -> Self {
        // A table of strings may hold one of any length, for any number of locations.
        let path = &path[path.ceil_char_boundary(path.len().saturating_sub(Self::LONGEST))..];
        let mut parts = path.rsplit(['/', '\\']);
        let frame: Rc<str> = format!("{}:{line}", parts.next().unwrap_or_default()).into();
        let is_users = !parts.any(|folder| FRAMEWORKS.contains(&folder));
        Self { name: None, users_frame: is_users.then(|| frame.clone()), frame: Some(frame) }
    }

    /// With what a later part of the location adds.
    pub fn or(self, later: Self) -> Self {
        Self {
            name: self.name.or(later.name),
            frame: self.frame.or(later.frame),
            users_frame: self.users_frame.or(later.users_frame),
        }
    }

    /// A name with no scope is often only that of the operator, so a line of source says more.
    pub fn text(&self) -> Option<&str> {
        let scoped = self.name.as_ref().filter(|name| name.contains('/'));
        scoped.or(self.users_frame.as_ref()).or(self.frame.as_ref()).or(self.name.as_ref()).map(|text| &**text)
    }
}
