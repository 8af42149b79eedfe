//! The sizes that plans are made for, where sizes vary.
//!
//! A bound is generous, and most calls stay well below it. So each estimate is made at a larger and a smaller *likely*
//! size, and both count alike: losing a tenth of a short call is as bad as losing a tenth of a long one.

use tosa_aot_ir::linalg::{Dim, Domain, PerDim};
use tosa_aot_ir::size::Symbol;

/// How far each likely size lies from a symbol's greatest value toward its least, on a logarithmic scale.
const LEVELS: [f64; 2] = [0.15, 0.5];
pub const CASES: usize = LEVELS.len();

/// The extents of a domain in each likely case.
pub fn extents(dims: &Domain) -> [PerDim<i64>; CASES] {
    LEVELS.map(|level| {
        let value = |symbol: &Symbol| {
            let (least, most) = (symbol.least.max(1) as f64, symbol.most.max(1) as f64);
            (most * (least / most).powf(level)).round() as i64
        };
        dims.values().map(|dim: &Dim| dim.size().evaluate(&value).clamp(1, dim.extent)).collect()
    })
}

/// What some work over a domain is likely to cost. It is only good for comparing with other ways to do that work.
pub fn cost(dims: &Domain, cost: impl Fn(&PerDim<i64>) -> f64) -> f64 {
    if dims.varies() { geometric_mean(&extents(dims).each_ref().map(cost)) } else { cost(&dims.extents()) }
}

/// The cost of a choice that some operations make together. Where sizes vary they are the same operation in several
/// classes of size, so the largest must not outvote the others.
pub fn joint_cost<'a>(costs: impl IntoIterator<Item = (&'a Domain, f64)>) -> f64 {
    let (domains, costs): (Vec<&Domain>, Vec<f64>) = costs.into_iter().unzip();
    if domains.into_iter().any(Domain::varies) { geometric_mean(&costs) } else { costs.iter().sum() }
}

fn geometric_mean(costs: &[f64]) -> f64 {
    (costs.iter().map(|cost| cost.ln()).sum::<f64>() / costs.len() as f64).exp()
}
