//! One call of a model's function.

use numpy::{PyArrayDescr, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyTuple};
use tosa_aot_loader::{Failure, Tensor};

use crate::context::{Context, Raw};
use crate::port::{self, Array, Port};
use crate::{arguments, run_error};

#[pyclass(frozen, module = "tosa_aot._native")]
pub struct Function {
    context: Py<Context>,
    index: u32,
    inputs: Vec<Port>,
    outputs: Vec<Port>,
    varies: bool,
}

/// The name and the type that Python knows each tensor by.
type Ports<'py> = Vec<(String, Bound<'py, PyArrayDescr>)>;

#[pymethods]
impl Function {
    #[new]
    fn new(context: Py<Context>, index: u32, inputs: Ports<'_>, outputs: Ports<'_>) -> Self {
        let ports = |tensors: &[Tensor], ports: Ports<'_>| -> Vec<_> {
            assert_eq!(tensors.len(), ports.len(), "each tensor is a port");
            tensors.iter().zip(ports).map(|(tensor, (name, dtype))| Port::new(tensor, &name, dtype)).collect()
        };
        let function = &context.get().loaded().functions[index as usize];
        let (inputs, outputs) = (ports(&function.inputs, inputs), ports(&function.outputs, outputs));
        let varies = inputs.iter().chain(&outputs).any(Port::varies);
        Self { context, index, inputs, outputs, varies }
    }

    /// Gives the only output, or else a tuple.
    fn call<'py>(&self, positional: &Bound<'py, PyTuple>, named: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyAny>> {
        match <[_; 1]>::try_from(self.results(positional, named)?) {
            Ok([only]) => Ok(only.into_any()),
            Err(results) => Ok(PyTuple::new(named.py(), results)?.into_any()),
        }
    }

    fn run<'py>(&self, named: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyDict>> {
        let results = self.results(&PyTuple::empty(named.py()), named)?;
        self.outputs.iter().map(|port| &port.name).zip(results).into_py_dict(named.py())
    }
}

impl Function {
    fn results<'py>(&self, positional: &Bound<'py, PyTuple>, named: &Bound<'py, PyDict>) -> PyResult<Vec<Array<'py>>> {
        let (py, name) = (named.py(), &self.context.get().loaded().functions[self.index as usize].name);
        let inputs = arguments::inputs(name, &self.inputs, positional, named)?;
        // Another thread could reshape an input while this one waits for the lock.
        let extents = self.varies.then(|| self.extents(&inputs));

        let mut raw = self.context.get().lock(py)?;
        if let Some(Err(failure)) = extents.map(|extents| self.set_shapes(&mut raw, &extents)) {
            drop(raw);
            return Err(self.disagreement(&inputs, failure));
        }
        let allocate = |(output, port): (usize, &Port)| port.allocate(py, self.output_shape(&mut raw, output));
        let outputs = self.outputs.iter().enumerate().map(allocate).collect::<PyResult<Vec<_>>>()?;
        self.invoke(py, &mut raw, &inputs, &outputs).map_err(run_error)?;
        if self.varies {
            for (output, array) in outputs.iter().enumerate() {
                // SAFETY: the array is new, and the call is over.
                unsafe { port::shrink(array, self.output_shape(&mut raw, output)) }?;
            }
        }
        Ok(outputs)
    }

    /// The shapes of the inputs as the model sees them, end to end.
    fn extents(&self, inputs: &[Array<'_>]) -> Vec<i64> {
        let mut extents = Vec::with_capacity(self.inputs.iter().map(Port::model_rank).sum());
        for (port, array) in self.inputs.iter().zip(inputs) {
            extents.extend(array.shape().iter().map(|&extent| extent as i64).chain(port.is_complex.then_some(2)));
        }
        extents
    }

    /// This also puts each extent that a call measures back to its largest, which is the room that the call needs.
    fn set_shapes(&self, raw: &mut Raw, mut extents: &[i64]) -> Result<(), Failure> {
        let entries = &self.context.get().loaded().entries;
        let set_shapes = entries.set_shapes.expect("a model whose shapes vary can set them");
        let start = |port: &Port| extents.split_off(..port.model_rank()).expect("the ranks were checked").as_ptr();
        let shapes: Vec<_> = self.inputs.iter().map(start).collect();
        // SAFETY: the context is alive and locked, and there is a shape of the right rank for each input.
        unsafe { entries.check(raw.pointer(), set_shapes(raw.pointer(), self.index, shapes.as_ptr())) }
    }

    #[cold]
    fn disagreement(&self, inputs: &[Array<'_>], Failure { message, .. }: Failure) -> PyErr {
        let describe = |(port, array): (&Port, &Array<'_>)| format!("'{}' {}", port.name, port::tuple(array.shape()));
        let shapes: Vec<_> = self.inputs.iter().zip(inputs).map(describe).collect();
        PyValueError::new_err(format!("the model refuses the shapes {}: {message}", shapes.join(", ")))
    }

    fn output_shape<'a>(&'a self, raw: &'a mut Raw, output: usize) -> &'a [i64] {
        let port = &self.outputs[output];
        match self.context.get().loaded().entries.output_shape {
            // SAFETY: the indices are good, and nothing changes the shape while the context is borrowed.
            Some(shape) if port.varies() => unsafe {
                std::slice::from_raw_parts(shape(raw.pointer(), self.index, output as u32), port.largest.len())
            },
            _ => &port.largest,
        }
    }

    fn invoke(&self, py: Python, raw: &mut Raw, inputs: &[Array], outputs: &[Array]) -> Result<(), Failure> {
        let entries = &self.context.get().loaded().entries;
        let buffers = Buffers(inputs.iter().chain(outputs).map(port::elements).collect());
        py.detach(|| {
            let (inputs, outputs) = buffers.split_at(self.inputs.len());
            // SAFETY: the context is alive and locked. Each buffer is that of a live array, dense and of the shape
            // that the model expects. The outputs are new, so they overlap nothing.
            unsafe {
                let status = (entries.invoke)(raw.pointer(), self.index, inputs.as_ptr().cast(), outputs.as_ptr());
                entries.check(raw.pointer(), status)
            }
        })
    }
}

struct Buffers(Vec<*mut u8>);

// SAFETY: they stay on one thread. PyO3 asks for this only to keep Python's objects under the GIL.
unsafe impl Sync for Buffers {}

impl Buffers {
    fn split_at(&self, inputs: usize) -> (&[*mut u8], &[*mut u8]) {
        self.0.split_at(inputs)
    }
}
