//! Pairs a call's arguments with a function's inputs, by position and then by name.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::port::{Array, Port};

/// An array for each port, which that port has accepted.
pub fn inputs<'py>(
    function: &str,
    ports: &[Port],
    positional: &Bound<'py, PyTuple>,
    named: &Bound<'py, PyDict>,
) -> PyResult<Vec<Array<'py>>> {
    let mismatch = || mismatch(function, ports, positional.len(), named).unwrap_or_else(|error| error);
    if positional.len() + named.len() != ports.len() {
        return Err(mismatch());
    }
    let (mut arrays, mut positional) = (Vec::with_capacity(ports.len()), positional.iter());
    for port in ports {
        let argument = match positional.next() {
            Some(argument) => argument,
            None => named.get_item(&port.name)?.ok_or_else(mismatch)?,
        };
        arrays.push(port.accept(argument)?);
    }
    Ok(arrays)
}

#[cold]
fn mismatch(function: &str, ports: &[Port], positions: usize, named: &Bound<'_, PyDict>) -> PyResult<PyErr> {
    let quoted = |name: &Bound<'_, PyAny>| Ok(name.repr()?.to_string());
    let names: Vec<_> = ports.iter().map(|port| quoted(port.name.bind(named.py()))).collect::<PyResult<_>>()?;
    let given: Vec<_> = named.keys().iter().map(|name| quoted(&name)).collect::<PyResult<_>>()?;
    let fault = if positions > ports.len() {
        format!("{positions} inputs are too many")
    } else if let Some(unknown) = given.iter().find(|name| !names.contains(name)) {
        format!("no input is named {unknown}")
    } else if let Some(twice) = given.iter().find(|name| names[..positions].contains(name)) {
        format!("{twice} is given both by position and by name")
    } else {
        let missing: Vec<_> = names[positions..].iter().filter(|name| !given.contains(name)).cloned().collect();
        format!("missing {}", missing.join(", "))
    };
    Ok(PyTypeError::new_err(format!("{fault}: the function '{function}' takes ({})", names.join(", "))))
}
