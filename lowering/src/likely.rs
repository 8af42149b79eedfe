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

/// What some work over a domain is likely to cost, scaled to the whole domain.
pub fn cost(dims: &Domain, cost: impl Fn(&PerDim<i64>) -> f64) -> f64 {
    if !dims.varies() {
        return cost(&dims.extents());
    }
    let share = |extents: &PerDim<i64>| dims.iter().map(|(id, dim)| extents[id] as f64 / dim.extent as f64).product::<f64>();
    extents(dims).iter().map(|extents| cost(extents) / share(extents)).sum::<f64>() / CASES as f64
}

/// How much the costs of some operations count in a choice that they make together. Where sizes vary they are the same
/// operation in several classes of size, so the largest must not outvote the others.
pub fn votes<'a>(domains: impl Iterator<Item = &'a Domain> + Clone) -> Vec<f64> {
    let any_varies = domains.clone().any(Domain::varies);
    domains.map(|dims| if any_varies { 1.0 / dims.points() as f64 } else { 1.0 }).collect()
}
