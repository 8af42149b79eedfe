//! An input or an output as NumPy sees it: checks the arrays that come in, and makes those that go out.

use std::ffi::c_int;

use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ORDER, PyArray_Dims, npy_intp};
use numpy::{PY_ARRAY_API, PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyString;
use tosa_aot_loader::Tensor;

// Shapes pass between the model and NumPy as they are.
const _: () = assert!(size_of::<npy_intp>() == size_of::<i64>());

pub type Array<'py> = Bound<'py, PyUntypedArray>;

pub struct Port {
    pub name: Py<PyString>,
    dtype: Py<PyArrayDescr>,
    /// Of NumPy's axes. To the model, the parts of a complex number are one more axis.
    smallest: Vec<i64>,
    pub largest: Vec<i64>,
    pub is_complex: bool,
}

impl Port {
    pub fn new(tensor: &Tensor, name: &str, dtype: Bound<'_, PyArrayDescr>) -> Self {
        let is_complex = dtype.kind() == b'c';
        let rank = tensor.shape.len() - usize::from(is_complex);
        let (smallest, largest) = (tensor.min_shape[..rank].to_vec(), tensor.shape[..rank].to_vec());
        assert_eq!(largest.iter().product::<i64>() as usize * dtype.itemsize(), tensor.bytes, "the type has its size");
        let name = PyString::intern(dtype.py(), name).unbind();
        Self { name, dtype: dtype.unbind(), smallest, largest, is_complex }
    }

    pub fn model_rank(&self) -> usize {
        self.largest.len() + usize::from(self.is_complex)
    }

    pub fn varies(&self) -> bool {
        self.smallest != self.largest
    }

    /// The argument, if the model can read it where it lies.
    pub fn accept<'py>(&self, argument: Bound<'py, PyAny>) -> PyResult<Array<'py>> {
        let (name, dtype) = (&self.name, self.dtype.bind(argument.py()));
        let array = argument.cast_into().or_else(|error| self.accept_scalar(error.into_inner()))?;
        if !array.dtype().is_equiv_to(dtype) {
            let given = array.dtype();
            return Err(PyTypeError::new_err(format!("the input '{name}' must be {dtype}, not {given}: use `astype`")));
        }
        let ranges = || self.smallest.iter().zip(&self.largest).map(|(&least, &most)| least..=most);
        let fits = array.ndim() == self.largest.len()
            && ranges().zip(array.shape()).all(|(range, &extent)| range.contains(&(extent as i64)));
        if !fits {
            let wanted = tuple(ranges().map(|range| match range.into_inner() {
                (least, most) if least == most => most.to_string(),
                (least, most) => format!("{least}..{most}"),
            }));
            let given = tuple(array.shape());
            return Err(PyValueError::new_err(format!("the input '{name}' must have the shape {wanted}, not {given}")));
        }
        if !array.is_c_contiguous() || !array.is_aligned() {
            let fault = if array.is_aligned() { "C-contiguous" } else { "aligned for its elements" };
            return Err(PyValueError::new_err(format!("the input '{name}' is not {fault}: pass its `copy()`")));
        }
        Ok(array)
    }

    /// Arithmetic on an array with no axes gives a scalar of NumPy's, so that stands for one.
    #[cold]
    fn accept_scalar<'py>(&self, argument: Bound<'py, PyAny>) -> PyResult<Array<'py>> {
        let numpy = argument.py().import("numpy")?;
        if argument.is_instance(&numpy.getattr("generic")?)? {
            return Ok(numpy.call_method1("asarray", (argument,))?.cast_into()?);
        }
        let (name, dtype, given) = (&self.name, &self.dtype, argument.get_type().name()?);
        Err(PyTypeError::new_err(format!(
            "the input '{name}' must be a NumPy array of {dtype}, not {given}: use `numpy.asarray`"
        )))
    }

    /// An array whose elements are yet to be written.
    pub fn allocate<'py>(&self, py: Python<'py>, shape: &[i64]) -> PyResult<Array<'py>> {
        let (rank, extents) = (shape.len() as c_int, shape.as_ptr().cast_mut().cast());
        // SAFETY: NumPy only reads the extents, takes over the reference to the type, and gives a new array or null.
        unsafe {
            let array = PY_ARRAY_API.PyArray_Empty(py, rank, extents, self.dtype.bind(py).clone().into_dtype_ptr(), 0);
            Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
        }
    }
}

/// Gives an array the shape of the dense tensor that it starts with, and frees the rest of it.
///
/// # Safety
/// The array came from [`Port::allocate`], and nothing else refers to it or to its elements.
pub unsafe fn shrink(array: &Array<'_>, shape: &[i64]) -> PyResult<()> {
    if array.shape().iter().zip(shape).all(|(&room, &extent)| room as i64 == extent) {
        return Ok(());
    }
    let (py, mut shape) =
        (array.py(), PyArray_Dims { ptr: shape.as_ptr().cast_mut().cast(), len: shape.len() as c_int });
    // SAFETY: the caller's promise. NumPy only reads the extents, and gives `None` or null.
    unsafe {
        let none = PY_ARRAY_API.PyArray_Resize(py, array.as_array_ptr(), &mut shape, 0, NPY_ORDER::NPY_CORDER);
        Bound::from_owned_ptr_or_err(py, none).map(drop)
    }
}

pub fn elements(array: &Array<'_>) -> *mut u8 {
    // SAFETY: the array is alive.
    unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data.cast() }
}

/// As Python writes one.
pub fn tuple(items: impl IntoIterator<Item: ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}
