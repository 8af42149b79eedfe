//! Makes products read compressed weights as they are stored, a block of the depth in each step.
//!
//! ```text
//! sum over k of x[m, k] * w[n, k]      becomes      sum over b of (x[m, 32b] * decode(word[n, b, 0]) + ...)
//! ```
//!
//! Where a product may round its input, the inner sum is in integers. docs/language-models.md explains the layout.

mod codes;
mod floats;
mod format;
mod gather;
mod product;
mod quantize;
mod rounding;

use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Effects, Function, Module, Op, ValueId, replace_ops};
use tosa_aot_lowering::compressed::{self, Reader, is_only_gathered};
use tosa_aot_lowering::weights::gathered_weights;

use self::codes::Packer;
pub use self::floats::pack_floats;
use self::format::Packed;
pub use self::quantize::WeightType;
use crate::Settings;

pub fn multiply_by_blocks(module: &mut Module, settings: &Settings) -> bool {
    let matrices = compressed::matrices(module, &settings.device);
    if matrices.iter().all(FxHashMap::is_empty) {
        return false;
    }
    let mut packer = Packer::new(&settings.target, gathered_weights(module));
    for (Function { values, body, .. }, matrices) in module.functions.iter_mut().zip(matrices) {
        // Each decoder comes before its readers.
        let mut packed = FxHashMap::<ValueId, Packed>::default();
        replace_ops(body, &mut |mut op: Op| {
            let result = op.stores[0].access.value;
            if let Some(matrix) = matrices.get(&result) {
                packed.insert(result, packer.pack(matrix, values));
                return Vec::new();
            }
            let read: Vec<ValueId> = op.reads().filter(|value| packed.contains_key(value)).collect();
            let (gathered, multiplied): (Vec<_>, Vec<_>) =
                read.into_iter().partition(|&value| is_only_gathered(&op, value, values));
            for value in gathered {
                gather::read_weights(&mut op, value, &packed[&value], values);
            }
            let Some(&value) = multiplied.first() else { return vec![op] };
            let reader =
                Reader::of(&op, value, &packed[&value].format.shape, values, &settings.device).expect("a product");
            product::by_blocks(&reader, &packed[&value], values, &settings.target)
        });
    }
    let tables = packer.into_tables();
    module.update_ops(|op, values| gather::read_tables(op, &tables, values));
    true
}
