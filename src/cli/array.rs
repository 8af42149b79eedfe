//! Tensors that the command holds: arguments, results and expected results.

use std::io;

use tosa_aot::{Context, DType, Error, Signature, TensorType};
use tosa_aot_ir::Scalar;

/// A cache line, so that timings do not depend on where the allocator puts a tensor.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

// SAFETY: a line is 64 bytes of any value, with no padding.
unsafe impl bytemuck::Zeroable for CacheLine {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for CacheLine {}

/// A dense row-major tensor.
pub struct Array {
    pub ty: TensorType,
    lines: Vec<CacheLine>,
}

impl Array {
    pub fn zeros(ty: &TensorType) -> io::Result<Self> {
        let lines = bytemuck::try_zeroed_vec(ty.bytes().div_ceil(size_of::<CacheLine>()));
        Ok(Self { ty: ty.clone(), lines: lines.map_err(|()| io::ErrorKind::OutOfMemory)? })
    }

    /// Zeros of each type.
    pub fn of_types(types: &[TensorType]) -> Result<Vec<Self>, Error> {
        types.iter().map(|ty| Self::zeros(ty).map_err(|error| Error::io("hold", ty.to_string(), error))).collect()
    }

    /// Fills the array with the same values each time: floats within ±1, and any bytes. Other integers are 1, which is
    /// a valid divisor and nearly always a valid index.
    pub fn fill_for_timing(&mut self) {
        let dtype = self.ty.dtype;
        for (position, element) in self.as_mut().chunks_exact_mut(dtype.bytes()).enumerate() {
            let golden = (position as u32).wrapping_mul(0x9e37_79b9) as i32;
            let value = match dtype {
                _ if dtype.is_float() => Scalar::float(dtype, f64::from(golden) / f64::from(i32::MAX)),
                DType::I8 | DType::U8 => Scalar::int(dtype, (golden >> 24).into()),
                _ => Scalar::int(dtype, 1),
            };
            element.copy_from_slice(&value.bits.to_le_bytes()[..dtype.bytes()]);
        }
    }

    pub fn scalars(&self) -> impl Iterator<Item = Scalar> + Clone {
        let dtype = self.ty.dtype;
        self.as_ref().chunks_exact(dtype.bytes()).map(move |element| Scalar {
            dtype,
            bits: element.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        })
    }
}

/// Gives a function the shapes of some inputs, and returns the types that its outputs then need room for.
pub fn set_shapes<'a>(
    context: &mut Context,
    function: usize,
    signature: &Signature,
    inputs: impl IntoIterator<Item = &'a TensorType>,
) -> Result<Vec<TensorType>, Error> {
    context.set_shapes(function, &inputs.into_iter().map(|ty| &*ty.shape).collect::<Vec<_>>())?;
    let shapes = (0..).map_while(|output| context.output_shape(function, output));
    Ok(signature.outputs.iter().zip(shapes).map(|(port, shape)| TensorType::new(port.ty.dtype, shape)).collect())
}

impl AsRef<[u8]> for Array {
    fn as_ref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.lines)[..self.ty.bytes()]
    }
}

impl AsMut<[u8]> for Array {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.ty.bytes()]
    }
}
