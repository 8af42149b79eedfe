//! Turns a graph into vectorised loop nests, packed weights and a memory plan.

pub mod expand;
mod expr;
pub mod fold;
pub mod legalize;
mod splat;
