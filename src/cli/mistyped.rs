//! Finds the command that was meant. Any first word may be a model, so clap takes a wrong command for one.

use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;
use tosa_aot::Error;

use crate::arguments::Arguments;

/// What other tools call the commands. Compiling has none.
const SYNONYMS: [(&str, &str); 9] = [
    ("compile", ""),
    ("build", ""),
    ("convert", ""),
    ("benchmark", "bench"),
    ("profile", "bench --profile"),
    ("exec", "run"),
    ("info", "inspect"),
    ("show", "inspect"),
    ("version", "--version"),
];

/// For `words` that clap has refused, less the program's name.
pub fn correct(words: &[OsString]) -> Option<Error> {
    let (first, rest) = words.split_first()?;
    let first = first.to_str().filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()))?;
    let mut command = Arguments::command();
    command.build();
    if command.find_subcommand(first).is_some() || Path::new(first).is_file() {
        return None;
    }
    let known = command.get_subcommands().map(|own| (own.get_name(), own.get_name())).chain(SYNONYMS);
    let near = known.map(|(name, meant)| (strsim::osa_distance(&first.to_ascii_lowercase(), name), name, meant));
    let (.., meant) = near.filter(|&(distance, name, _)| distance <= name.len() / 3).min()?;
    let rest = rest.iter().map(|word| word.to_string_lossy());
    let mut line = Vec::from_iter(["tosa-aot".into(), meant.into()].into_iter().chain(rest));
    line.retain(|word| !word.is_empty());
    if meant.is_empty() && !line.iter().any(|word| ["-o", "--output", "--emit"].iter().any(|it| word.starts_with(it))) {
        line.extend((line.len() == 1).then(|| "model.onnx".into()));
        line.push("-o model.so".into());
    }
    let note = if meant.is_empty() { ", and compiling needs none" } else { "" };
    Some(Error::Usage(format!("there is no command `{first}`{note}; did you mean `{}`?", line.join(" "))))
}
