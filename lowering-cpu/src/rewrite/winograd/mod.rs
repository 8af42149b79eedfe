//! Computes a convolution with two or three taps, or groups of such, along one or two axes by tiles, with up to four
//! times fewer products.
//!
//! ```text
//! v[tile, point, c] = transform of x around the tile
//! m[tile, point, k] = sum over c of v[tile, point, c] * transformed weights[k, point, c]
//! y[tile's pixels, k] = epilogue(transform of m[tile, .., k])
//! ```
//!
//! Integers keep every bit. Floats change their rounding errors, so they need the operator's consent, and a tile that
//! would come out badly is [computed directly](outliers).

mod axis;
mod convolution;
mod operations;
mod outliers;
mod transform;
mod weights;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Domain, Function, Module, Op, Values, WeightPart, ops};
use tosa_aot_ir::scalar::DotKind;
use tosa_aot_lowering::interval::{Channels, StoredRanges};
use tosa_aot_lowering::likely;
use tosa_aot_lowering::product::SumOfProducts;
use tosa_aot_lowering::remarks::{Declined, Remarks, require};
use tosa_aot_machine::WinogradCosts;

use self::convolution::Convolution;
use self::transform::Transform;
use crate::Settings;

/// A transform for each sliding axis.
type Form = Vec<Transform>;

/// What one convolution would cost, in multiply-adds.
struct Offer {
    dims: Domain,
    direct: f64,
    forms: Vec<(Form, f64)>,
}

pub fn winograd(module: &mut Module, settings: &Settings, remarks: &mut Remarks) -> bool {
    let forms = choose_forms(module, settings);
    module.replace_ops(|op, values| {
        let rewritten = Convolution::of(op, values)?.and_then(|convolution| {
            let form = forms[&convolution.weight].clone()?;
            convolution.with_form(&form).operations(values).ok_or(Declined("a weight is huge, or not finite"))
        });
        rewritten.map_err(|reason| remarks.decline(op.origins.first(), "not computed in Winograd's form", reason)).ok()
    })
}

/// How many times as fast this pass would make a product, once its operands were `F32`.
pub(super) fn float_speed_up(op: &Op, sum: &SumOfProducts, values: &Values, settings: &Settings) -> f64 {
    let convolution = Convolution::new(op, sum.clone(), Some(DType::F32), values).ok();
    let allowed = convolution.filter(|own| check_allowed(own, op, values, None, settings).is_ok());
    let Some(Offer { direct, forms, .. }) = allowed.map(|own| own.offer(&settings.target.costs.winograd)) else {
        return 1.0;
    };
    forms.iter().map(|(_, cost)| direct / cost).fold(1.0, f64::max)
}

/// One form for each weight that a convolution reads, since each form would store it again.
fn choose_forms(module: &Module, settings: &Settings) -> FxHashMap<WeightPart, Result<Form, Declined>> {
    let mut offers = FxHashMap::<WeightPart, Vec<Result<Offer, Declined>>>::default();
    for Function { values, body, .. } in &module.functions {
        // Transformed bytes need 16 bits, which would halve the rate of an instruction for bytes.
        let mut stored = (settings.target.dot == DotKind::I16I16).then(StoredRanges::default);
        for op in ops(body) {
            let has_integers = op.body.iter().any(|(id, _)| op.body.dtype(id).is_integer());
            let ranges = stored.as_mut().filter(|_| has_integers).map(|stored| {
                let ranges = stored.ranges(op, values, None);
                stored.record(op, values, None, &ranges);
                ranges
            });
            if let Some(Ok(convolution)) = Convolution::of(op, values) {
                let allowed = check_allowed(&convolution, op, values, ranges.as_deref(), settings);
                let offer = allowed.map(|()| convolution.offer(&settings.target.costs.winograd));
                offers.entry(convolution.weight).or_default().push(offer);
            }
        }
    }
    let readers = module.weight_readers();
    let choose = |weight: WeightPart, offers: Vec<Result<Offer, Declined>>| {
        let offers = offers.into_iter().collect::<Result<Vec<_>, _>>()?;
        require(offers.len() == readers[&weight].len(), "another operation reads its weights as they are")?;
        cheapest_form(&offers, &settings.target.costs.winograd)
    };
    offers.into_iter().map(|(weight, offers)| (weight, choose(weight, offers))).collect()
}

/// `ranges` are those of the operation's nodes, if integers may take the form on this target.
fn check_allowed(
    convolution: &Convolution,
    op: &Op,
    values: &Values,
    ranges: Option<&[Channels]>,
    settings: &Settings,
) -> Result<(), Declined> {
    if convolution.dtype == DType::F32 {
        require(settings.float_winograd, "--no-winograd forbids it")?;
        return require(op.global_bound, "the operator bounds its error by its own inputs");
    }
    let ranges = ranges.ok_or(Declined("this CPU multiplies bytes faster than the 16 bits that it needs"))?;
    let largest_input = ranges[convolution.sum.input.load.index()].hull().magnitude();
    require(convolution.is_exact(largest_input, values), "its transformed integers could overflow")
}

/// The form that costs all the convolutions least together, if it is worthwhile.
fn cheapest_form<'a>(offers: &'a [Offer], costs: &WinogradCosts) -> Result<Form, Declined> {
    let total = |form: &Form| -> Option<f64> {
        let own = |offer: &'a Offer| Some((&offer.dims, offer.forms.iter().find(|(own, _)| own == form)?.1));
        offers.iter().map(own).collect::<Option<Vec<_>>>().map(likely::joint_cost)
    };
    let common = offers[0].forms.iter().filter_map(|(form, _)| Some((form, total(form)?)));
    let cheapest = common.min_by(|a, b| a.1.total_cmp(&b.1));
    let (form, cost) = cheapest.ok_or(Declined("its epilogue is too long to repeat for each pixel of a tile"))?;
    let direct = likely::joint_cost(offers.iter().map(|offer| (&offer.dims, offer.direct)));
    require(cost < costs.worthwhile_share * direct, "the transforms are estimated to cost what they would save")?;
    Ok(form.clone())
}
