//! What an artifact was made from. No part of it depends on the time, the machine or a directory.

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tosa_aot_frontend::{Source, sha256_of_file};

use crate::{Bounds, Device, InputShape, Options, Tuning};

/// With the compiler's version, all that decides an artifact.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    /// As words of the command.
    pub options: Vec<String>,
    /// Of the model's file.
    pub sha256: String,
    /// The files of its external weights, and its checkpoints.
    pub weight_files: Vec<WeightFile>,
}

/// A file that a model took weights from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WeightFile {
    /// With no directory.
    pub name: String,
    /// Of the whole file.
    pub sha256: String,
}

impl Provenance {
    pub(crate) fn new(source: &Source, weight_files: &[PathBuf], options: &Options) -> io::Result<Self> {
        let file = |path: &PathBuf| Ok(WeightFile { name: file_name(path), sha256: sha256_of_file(path)? });
        let weight_files = weight_files.iter().map(file).collect::<io::Result<_>>()?;
        Ok(Self { options: words(options), sha256: source.sha256()?, weight_files })
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// Those that were given. A field that is added to the options must be named here.
fn words(options: &Options) -> Vec<String> {
    let Options {
        device,
        backend,
        target,
        cpus,
        input_shapes,
        input_ranges,
        dimensions,
        state,
        outputs,
        input_names,
        output_names,
        bind,
        input_type,
        strict,
        no_winograd,
        int8_activations,
        weights,
        tuning,
        freestanding,
        debug,
        trace: _,
        schedule_for: _,
    } = options;
    let shape = |InputShape { argument, shape }: InputShape<Bounds>| {
        format!("{}{}", argument.map_or(String::new(), |name| name + "="), shape.iter().format("x"))
    };
    let shapes = input_shapes.iter().cloned().map(Into::into).chain(input_ranges.iter().cloned()).map(shape);
    let list = |names: &[String]| Vec::from_iter((!names.is_empty()).then(|| names.join(",")));
    let values = [
        if *device == Device::Cpu {
            ("backend", vec![backend.to_string()])
        } else {
            ("device", vec![device.to_string()])
        },
        ("target", target.iter().cloned().collect()),
        ("cpu", list(&cpus.iter().cloned().sorted().dedup().collect_vec())),
        ("input-shape", shapes.collect()),
        ("dim", dimensions.iter().map(|own| format!("{}={}", own.name, own.bounds)).collect()),
        ("state", state.iter().map(ToString::to_string).collect()),
        ("outputs", list(outputs)),
        ("input-names", list(input_names)),
        ("output-names", list(output_names)),
        ("bind", bind.iter().map(|path| file_name(path)).collect()),
        ("input-type", input_type.iter().cloned().collect()),
        ("weights", weights.iter().map(|own| own.name().into()).collect()),
        ("tuning", tuning.iter().map(Tuning::digest).collect()),
    ];
    let values = values.into_iter().flat_map(|(flag, all)| all.into_iter().map(move |own| format!("--{flag}={own}")));
    let switches = [
        ("--strict", strict),
        ("--no-winograd", no_winograd),
        ("--int8-activations", int8_activations),
        ("--freestanding", freestanding),
        ("-g", debug),
    ];
    values.chain(switches.into_iter().filter(|&(_, &is_on)| is_on).map(|(flag, _)| flag.to_owned())).collect()
}
