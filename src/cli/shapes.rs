//! `bench --shape`: picks the shapes of a call, within the bounds that the model was compiled for.

use std::collections::HashMap;

use itertools::Itertools;
use tosa_aot::{Error, InputShape, Port, Signature, TensorType};

use crate::terminal::printable;

pub fn parse(text: &str) -> Result<InputShape, String> {
    text.parse().or(Err("expected a shape such as ids=1x128, or a size such as tokens=128".into()))
}

/// The type of each input. An extent that no flag gives is that of others of its name, or else its largest.
pub fn choose(signature: &Signature, flags: &[InputShape]) -> Result<Vec<TensorType>, Error> {
    let (ports, mut shapes, mut sizes) = (&signature.inputs, HashMap::new(), HashMap::new());
    let mut in_order = ports.iter().positions(Port::varies);
    for InputShape { argument, shape } in flags {
        let input = match argument {
            Some(name) => find_input(ports, name),
            None => Some(in_order.next().ok_or_else(|| usage("there are more shapes than inputs that vary"))?),
        };
        let extents = match input {
            Some(input) if shape.len() != ports[input].ty.rank() => {
                let Port { name, ty, .. } = &ports[input];
                return Err(usage(format!("{name:?} has {} axes, not {}", ty.rank(), shape.len())));
            }
            Some(input) if shapes.insert(input, shape).is_some() => {
                return Err(usage(format!("{:?} is given twice", ports[input].name)));
            }
            Some(input) => ports[input].sizes.iter().map(|size| size.as_symbol()).zip(shape).collect(),
            None => {
                let name = argument.as_deref().unwrap_or_default();
                let symbols = || signature.symbols().map(|(symbol, ..)| symbol);
                let Some(symbol) = symbols().find(|symbol| *symbol.name == *name) else {
                    let names = ports.iter().map(|port| &*port.name).chain(symbols().map(|symbol| &*symbol.name));
                    return Err(usage(format!("{name:?} is no input and no size; they are {:?}", names.collect_vec())));
                };
                let [extent] = &shape[..] else { return Err(usage(format!("the size {name:?} takes one number"))) };
                vec![(Some(symbol), extent)]
            }
        };
        for (symbol, &extent) in extents.into_iter().filter_map(|(symbol, extent)| Some((symbol?, extent))) {
            if let Some(other) = sizes.insert(symbol.number, extent).filter(|&other| other != extent) {
                return Err(usage(format!("{:?} is given as both {other} and {extent}", symbol.name)));
            }
        }
    }
    let ty = |(input, port): (usize, &Port)| {
        let extents = port.sizes.iter().map(|size| size.evaluate(&|own| *sizes.get(&own.number).unwrap_or(&own.most)));
        TensorType::new(port.ty.dtype, shapes.get(&input).map_or_else(|| extents.collect(), |shape| shape.to_vec()))
    };
    Ok(ports.iter().enumerate().map(ty).collect())
}

/// As `ids=1x128 mask=1x128`.
pub fn describe(ports: &[Port], shapes: &[Vec<i64>]) -> String {
    let each = |(port, shape): (&Port, &Vec<i64>)| format!("{}={}", printable(&port.name), shape.iter().join("x"));
    ports.iter().zip(shapes).filter(|(_, shape)| !shape.is_empty()).map(each).join(" ")
}

fn find_input(ports: &[Port], name: &str) -> Option<usize> {
    ports.iter().position(|port| port.name == name).or(name.parse().ok().filter(|&index| index < ports.len()))
}

fn usage(cause: impl std::fmt::Display) -> Error {
    Error::Usage(format!("--shape: {cause}"))
}
