//! One TOSA operation while it is converted.

use tosa_aot_ir::graph::{NanMode, Op, ValueId};
use tosa_aot_ir::{DType, Scalar, TensorType, ensure};

use crate::convert::Context;
use crate::error::{Result, refuse};
use crate::tree::{Attributes, FromAttribute, Operation};

pub type Values = Result<Vec<ValueId>>;

pub struct Call<'a, 'b> {
    pub context: &'a mut Context<'b>,
    pub operation: &'a Operation,
    pub operands: &'a [ValueId],
}

impl<'a> Call<'a, '_> {
    pub fn get<T: FromAttribute<'a>>(&self, name: &str) -> Result<T> {
        self.operation.attributes.get(name)
    }

    pub fn optional<T: FromAttribute<'a>>(&self, name: &str) -> Result<Option<T>> {
        self.operation.attributes.optional(name)
    }

    /// A boolean attribute that is false if absent.
    pub fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.optional(name)?.unwrap_or(false))
    }

    /// The case that an attribute names. The first is the default.
    pub fn choice<T: Copy>(&self, name: &str, cases: &[(&str, T)]) -> Result<T> {
        let found = self.optional(name)?.unwrap_or(cases[0].0);
        match cases.iter().find(|(case, _)| *case == found) {
            Some(&(_, value)) => Ok(value),
            None => refuse!("`{found}` is no {name}"),
        }
    }

    pub fn nan_mode(&self) -> Result<NanMode> {
        self.choice("nan_mode", &[("PROPAGATE", NanMode::Propagate), ("IGNORE", NanMode::Ignore)])
    }

    pub fn ty(&self, value: ValueId) -> &TensorType {
        self.context.ty(value)
    }

    pub fn result_dtype(&self) -> Result<DType> {
        self.operation.result_type(0)?.dtype()
    }

    /// An extent of the result, if it is declared.
    pub fn result_extent(&self, axis: usize) -> Option<i64> {
        *self.operation.results.first()?.1.extents()?.get(axis)?
    }

    /// The operands, of which there must be `N`.
    pub fn exactly<const N: usize>(&self) -> Result<[ValueId; N]> {
        match self.operands.try_into() {
            Ok(operands) => Ok(operands),
            Err(_) => refuse!("expected {N} operands, found {}", self.operands.len()),
        }
    }

    /// Whether this is the form from before TOSA 1.0 that has `count` operands.
    pub fn is_older(&self, count: usize) -> bool {
        self.operands.len() == count && !self.context.is_tosa_1()
    }

    /// The integers of an operand that must be known at compile time.
    pub fn integers(&self, what: &str, value: ValueId) -> Result<Vec<i64>> {
        let is_list = |ty: &TensorType| ty.dtype.is_integer() && ty.elements() <= 1 << 10;
        match self.context.known(value) {
            Some(tensor) if is_list(&tensor.ty) => Ok(tensor.scalars().map(Scalar::to_i64).collect()),
            Some(tensor) => refuse!("expected a few integers for {what}, found a {}", tensor.ty),
            None => refuse!("{what} must be known at compile time"),
        }
    }

    /// The first operand, and lists that are the other operands or, in the older form, attributes.
    pub fn with_lists<const N: usize>(&self, names: [&str; N]) -> Result<(ValueId, [Vec<i64>; N])> {
        let are_attributes = self.operands.len() == 1 && self.operation.attributes.has(names[0]);
        ensure!(
            are_attributes || self.operands.len() == N + 1,
            "expected {} operands, found {}",
            N + 1,
            self.operands.len()
        );
        let mut lists = [const { Vec::new() }; N];
        for (index, name) in names.into_iter().enumerate() {
            lists[index] =
                if are_attributes { self.get(name)? } else { self.integers(name, self.operands[index + 1])? };
        }
        Ok((self.operands[0], lists))
    }

    /// Gives an operand of one element the shape `[1]`, which releases before TOSA 1.0 did not ask for.
    pub fn single(&mut self, value: ValueId) -> Result<ValueId> {
        let is_loose = !self.context.is_tosa_1() && self.ty(value).elements() == 1;
        if is_loose { self.context.reshape(value, [1]) } else { Ok(value) }
    }

    /// A zero point that is an attribute, alone or in `quantization_info`, as an operand.
    pub fn older_zero_point(&mut self, name: &str, dtype: DType) -> Result<ValueId> {
        let attributes = self.optional::<&Attributes>("quantization_info")?.unwrap_or(&self.operation.attributes);
        let value: i64 = attributes.optional(name)?.unwrap_or(0);
        if value == 0 {
            return self.context.splat([1], Scalar::zero(dtype));
        }
        // Signless bits may be written either way.
        let fits = dtype.is_integer() && (-1i128 << (dtype.bits() - 1)..1 << dtype.bits()).contains(&value.into());
        ensure!(fits, "{name} is {value}, which is not a value of {dtype}");
        self.context.splat([1], Scalar::int(dtype, value))
    }

    /// The `count` main operands and then two zero points, which have the types of the operands at `like`.
    pub fn with_zero_points(&mut self, count: usize, like: [usize; 2], names: [&str; 2]) -> Values {
        let is_older = self.is_older(count);
        ensure!(
            is_older || self.operands.len() == count + 2,
            "expected {} operands, found {}",
            count + 2,
            self.operands.len()
        );
        let mut inputs = self.operands[..count].to_vec();
        for (index, name) in names.into_iter().enumerate() {
            let dtype = self.ty(inputs[like[index]]).dtype;
            let zero_point =
                if is_older { self.older_zero_point(name, dtype)? } else { self.single(self.operands[count + index])? };
            if let Some(value) = self.known_scalar(zero_point).filter(|_| !matches!(dtype, DType::I8 | DType::U8)) {
                ensure!(value.to_f64() == 0.0, "only i8 may have a zero point, but {name} is {value} for {dtype}");
            }
            inputs.push(zero_point);
        }
        Ok(inputs)
    }

    pub fn known_scalar(&self, value: ValueId) -> Option<Scalar> {
        self.context.known(value)?.as_splat()
    }

    /// Emits an operator on the operands as they are.
    pub fn plain(&mut self, op: Op) -> Values {
        self.emit(op, self.operands)
    }

    /// Emits an operator whose results have the declared element types, and the shape that its inputs give.
    pub fn emit(&mut self, op: Op, inputs: &[ValueId]) -> Values {
        let shape = self.context.result_shape(&op, inputs)?;
        let ty = |(_, declared): &(_, crate::tree::Type)| Ok(TensorType::new(declared.dtype()?, &shape[..]));
        self.context.emit_many(op, inputs, self.operation.results.iter().map(ty).collect::<Result<_>>()?)
    }
}
