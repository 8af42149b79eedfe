//! Constants that are spelled out: `1.5` for a splat, or `[[1, 2], [3, 4]]`.

use tosa_aot_ir::{DType, Scalar, TensorType, ensure};

use super::Cursor;
use crate::error::{Result, refusal};
use crate::tree::{Attribute, Type, elements};

/// Reads what stands between the angle brackets of `dense<...>`.
pub fn tensor(text: &[u8], declared: &Type) -> Result<Attribute> {
    let (ty, is_complex) = (declared.part().to_static()?, declared.is_complex());
    let mut reader = LiteralReader { cursor: Cursor::new(text), ty: &ty, is_complex, data: Vec::new() };
    // The places of this cursor are not those of the file.
    reader.all().map_err(|error| refusal(format!("in the constant of {declared}: {}", error.message)))?;
    let data = if ty.elements() == 0 { Vec::new() } else { reader.data };
    elements::by_parts(declared, data.into(), |ty, data| Ok(elements::canonical(ty, data)))
}

struct LiteralReader<'a> {
    cursor: Cursor<'a>,
    ty: &'a TensorType,
    is_complex: bool,
    data: Vec<u8>,
}

impl LiteralReader<'_> {
    fn all(&mut self) -> Result<()> {
        match self.cursor.peek() {
            None if self.ty.elements() == 0 => {}
            Some(b'[') => self.list(0)?,
            _ => self.element()?,
        }
        if self.cursor.peek().is_some() {
            return Err(self.cursor.expected("`>`"));
        }
        Ok(())
    }

    fn list(&mut self, axis: usize) -> Result<()> {
        let Some(&extent) = self.ty.shape.get(axis) else { return self.element() };
        self.cursor.expect("[")?;
        let mut count = 0;
        while !self.cursor.eat("]") {
            if count > 0 {
                self.cursor.expect(",")?;
            }
            self.list(axis + 1)?;
            count += 1;
        }
        ensure!(count == extent, "expected {extent} elements along dimension {axis}, found {count}");
        Ok(())
    }

    fn element(&mut self) -> Result<()> {
        if !self.is_complex {
            return self.number();
        }
        for before in ["(", ","] {
            self.cursor.expect(before)?;
            self.number()?;
        }
        self.cursor.expect(")")
    }

    fn number(&mut self) -> Result<()> {
        let (dtype, before) = (self.ty.dtype, self.cursor);
        let value = self.cursor.token().ok().and_then(|token| scalar(std::str::from_utf8(token).ok()?, dtype));
        let value = value.ok_or_else(|| before.expected(&format!("a value of {dtype}")))?;
        self.data.extend(&value.bits.to_le_bytes()[..elements::stored_bytes(dtype)]);
        Ok(())
    }
}

/// A float in hexadecimal is its bits, and signless bits may be written as unsigned.
fn scalar(token: &str, dtype: DType) -> Option<Scalar> {
    let (sign, digits) = token.strip_prefix('-').map_or((1, token), |digits| (-1, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None if dtype.is_float() => return Some(Scalar::float(dtype, token.parse().ok()?)),
        None if let (DType::Bool, Ok(flag)) = (dtype, token.parse()) => return Some(Scalar::bool(flag)),
        None => digits.parse().ok()?,
    };
    let value = sign * i128::from(magnitude);
    let least = if dtype.is_signed() { dtype.integer_range().0 } else { 0 };
    (least..1 << dtype.bits()).contains(&value).then(|| Scalar::int(dtype, value as i64))
}
