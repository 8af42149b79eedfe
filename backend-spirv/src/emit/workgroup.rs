//! Combines the slices of a reduction over a workgroup, in a fixed order.
//!
//! Where the whole workgroup has one cell, each subgroup first combines its own. Nothing here assumes how large a
//! subgroup is, or that it is full.

use itertools::{Itertools, izip};
use rspirv::spirv::{BuiltIn, LoopControl, Op};
use tosa_aot_ir::DType;
use tosa_aot_ir::scalar::{BinaryOp, Comparison};

use super::Emitter;
use super::floats::{ignores_nans, is_maximum};
use crate::schedule::Direct;
use crate::spirv::{Type, Value};

impl Emitter<'_> {
    /// The results are right in the first slice.
    pub(super) fn combine_slices(
        &mut self,
        schedule: &Direct,
        partials: &[Value],
        lane: Value,
        slice: Value,
    ) -> Vec<Value> {
        let &Direct { lanes, slices, .. } = schedule;
        let arrays = partials.iter().map(|partial| self.shader.shared_array(partial.ty, lanes * slices)).collect_vec();
        let by_subgroups = lanes == 1 && partials.iter().all(|partial| matches!(partial.ty, Type::Word | Type::Single));
        let (partials, writes, place, count) = if by_subgroups {
            let partials = izip!(0.., partials).map(|(position, &own)| self.over_subgroup(position, own)).collect();
            let [place, count] = [BuiltIn::SubgroupId, BuiltIn::NumSubgroups].map(|own| self.shader.built_in(own));
            (partials, self.shader.elect(), place, count)
        } else {
            let local = self.shader.built_in(BuiltIn::LocalInvocationIndex);
            (partials.to_vec(), self.shader.bool(true), local, self.shader.word(slices))
        };
        let branch = self.shader.open_branch(writes);
        arrays.iter().zip(partials).for_each(|(&array, partial)| self.shader.store_shared(array, place, partial));
        self.shader.close_branch(branch);
        self.shader.barrier();

        let firsts = arrays.iter().map(|&array| self.shader.load_shared(array, lane)).collect_vec();
        let (is_first, second) = (self.shader.equal(slice, 0), self.shader.word(1));
        let end = self.shader.select(is_first, count, 0);
        let open = self.shader.open_loop(second, end, &firsts, LoopControl::NONE);
        let row = self.shader.multiply(open.index, lanes);
        let place = self.shader.add(row, lane);
        let parts = arrays.iter().map(|&array| self.shader.load_shared(array, place)).collect_vec();
        let next = self.join(&open.carried, &parts);
        self.shader.close_loop(open, &next)
    }

    fn over_subgroup(&mut self, position: usize, partial: Value) -> Value {
        let (op, dtype) = self.combiner(position);
        let instruction = match op {
            BinaryOp::Add if dtype.is_float() => Op::GroupNonUniformFAdd,
            BinaryOp::Add => Op::GroupNonUniformIAdd,
            BinaryOp::And => Op::GroupNonUniformBitwiseAnd,
            BinaryOp::Or => Op::GroupNonUniformBitwiseOr,
            _ => match (is_maximum(op), dtype.is_unsigned()) {
                (true, true) => Op::GroupNonUniformUMax,
                (true, false) => Op::GroupNonUniformSMax,
                (false, true) => Op::GroupNonUniformUMin,
                (false, false) => Op::GroupNonUniformSMin,
            },
        };
        if !dtype.is_float() || op == BinaryOp::Add {
            return self.shader.reduce_subgroup(instruction, partial);
        }
        // A subgroup's own float maximum drops NaNs. As ordered integers, they lie at whichever end they should.
        let (bits, is_nan) = (self.encode(partial, dtype), self.float_compare(Comparison::NotEqual, partial, partial));
        let (key, end) = (self.ordered(bits), if is_maximum(op) != ignores_nans(op) { i32::MAX } else { i32::MIN });
        let key = self.shader.select(is_nan, i64::from(end), key);
        let best = self.shader.reduce_subgroup(instruction, key);
        let bits = self.ordered(best);
        self.decode(bits, DType::F32)
    }

    /// From the bits of a float to a signed integer with the same order, and back.
    fn ordered(&mut self, bits: Value) -> Value {
        let sign = self.shader.shift_right_signed(bits, 31);
        let flipped = self.shader.shift_right(sign, 1);
        self.shader.bit_xor(bits, flipped)
    }
}
