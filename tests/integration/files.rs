//! Runs each model under `tests/cases` on both backends, and on a Vulkan device. `tests/cases/README.md` describes their comments.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tosa_aot::Library;
use tosa_aot_ir::Tensor;

use crate::answers;
use crate::guarded::{self, Edge, Outcome};
use crate::vulkan::device::{self, ROLES};

const VULKAN: [&str; 2] = ["--device", "vulkan"];

#[test]
fn llvm() {
    check_all(["--backend", "llvm"]);
}

#[test]
fn cranelift() {
    check_all(["--backend", "cranelift"]);
}

#[test]
fn vulkan() {
    check_all(VULKAN);
}

/// Every model under a folder of `tests/cases`.
pub fn models(folder: &str) -> Vec<PathBuf> {
    let pattern = format!("{}/tests/cases/{folder}/*.mlir*", glob::Pattern::escape(env!("CARGO_MANIFEST_DIR")));
    let models: Vec<_> = glob::glob(&pattern).unwrap().map(Result::unwrap).collect();
    assert!(!models.is_empty(), "nothing matches {pattern}");
    models
}

fn check_all(engine: [&str; 2]) {
    let failure = |model: &PathBuf| Some(format!("{}: {}", model.display(), Case::read(model).check(engine).err()?));
    let failures: Vec<_> = models("**").iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[derive(Default)]
pub struct Case {
    pub model: PathBuf,
    text: String,
    pub flags: Vec<String>,
    refusals: Vec<String>,
    tolerance: f64,
    needs_subnormals: bool,
    pub calls: Vec<(Vec<Tensor>, Outcome)>,
}

impl Case {
    pub fn read(model: &Path) -> Self {
        let text = std::fs::read(model).unwrap();
        let comments = std::fs::read(model.with_extension("case")).unwrap_or_else(|_| text.clone());
        let [text, comments] = [text, comments].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let (mut case, mut inputs) = (Case { model: model.into(), ..Case::default() }, Vec::new());
        for (key, value) in
            comments.lines().map_while(|line| line.strip_prefix("//")).filter_map(|line| line.split_once(": "))
        {
            match (key.trim(), case.calls.last_mut()) {
                ("input", _) => inputs.push(answers::parse(value)),
                ("expect", Some((_, Ok(results)))) if inputs.is_empty() => results.push(answers::parse(value)),
                ("expect", _) => case.calls.push((std::mem::take(&mut inputs), Ok(vec![answers::parse(value)]))),
                ("status", _) => case.calls.push((std::mem::take(&mut inputs), Err(value.parse().unwrap()))),
                ("flags", _) => case.flags.extend(value.split_whitespace().map(String::from)),
                ("refuse", _) => case.refusals.push(value.to_lowercase()),
                ("needs", _) if value == "subnormals" => case.needs_subnormals = true,
                ("tolerance", _) => case.tolerance = value.parse().unwrap(),
                _ => {}
            }
        }
        assert!(case.calls.is_empty() != case.refusals.is_empty(), "{} needs answers or a refusal", model.display());
        Case { text, ..case }
    }

    fn check(&self, engine: [&str; 2]) -> Result<(), String> {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("model.so");
        let mut command = Command::new(env!("CARGO_BIN_EXE_tosa-aot"));
        command.arg(&self.model).args(engine).args(&self.flags).arg("-o").arg(&path);
        let Output { status, stderr, .. } = command.output().unwrap();
        let message = String::from_utf8_lossy(&stderr);
        match (status.code(), self.refusals.is_empty(), path.exists()) {
            (Some(0), true, true) => {
                // SAFETY: the compiler has just written the library.
                let library = unsafe { Library::open(&path) }.unwrap();
                if engine == VULKAN { self.check_on_device(&path, &library) } else { self.check_calls(&library) }
            }
            (Some(1), false, false) => self.check_refusal(&message),
            _ => Err(format!("the compiler ended with {status}: {message}")),
        }
    }

    /// Quoting the file's name or one of its lines is not naming the cause.
    fn check_refusal(&self, message: &str) -> Result<(), String> {
        let quotable = self.text.lines().map(str::trim).filter(|line| line.len() > 12).chain(self.model.to_str());
        let own_words = quotable.fold(message.to_owned(), |rest, quoted| rest.replace(quoted, "")).to_lowercase();
        let is_said = |choices: &&String| choices.split('|').any(|words| own_words.contains(words.trim()));
        self.refusals
            .iter()
            .find(|choices| !is_said(choices))
            .map_or(Ok(()), |words| Err(format!("no `{words}` in {message}")))
    }

    fn check_calls(&self, library: &Library) -> Result<(), String> {
        let arguments: Vec<_> = self.calls.iter().map(|(inputs, _)| &inputs[..]).collect();
        self.check_outcomes(&guarded::run(library, 2, Edge::End, &arguments)?)
    }

    /// The models take turns among the classes of device.
    fn check_on_device(&self, path: &Path, library: &Library) -> Result<(), String> {
        let function = library.functions().iter().position(|function| function.name == "main").unwrap_or(0);
        let calls: Vec<_> = self.calls.iter().map(|(inputs, _)| (function, &inputs[..])).collect();
        let outcomes = device::run(path, library.functions(), ROLES[self.text.len() % ROLES.len()], &calls)?;
        if self.needs_subnormals && outcomes.iter().all(Result::is_ok) {
            Ok(())
        } else {
            self.check_outcomes(&outcomes)
        }
    }

    pub fn check_outcomes(&self, outcomes: &[Outcome]) -> Result<(), String> {
        for (call, (outcome, (_, right))) in outcomes.iter().zip(&self.calls).enumerate() {
            let [count, right_count] = [outcome, right].map(|outcome| outcome.as_ref().map(Vec::len));
            if count != right_count {
                return Err(format!(
                    "call {call}: the count of results, or the status, is {count:?}, not {right_count:?}"
                ));
            }
            for (result, (got, right)) in outcome.iter().flatten().zip(right.iter().flatten()).enumerate() {
                answers::compare(got, right, |right| self.tolerance * (1.0 + right.abs()))
                    .map_err(|difference| format!("call {call}, result {result}: {difference}"))?;
            }
        }
        Ok(())
    }
}
