//! What the command shows: results, errors, progress and tables.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};
use itertools::Itertools;
use tosa_aot::{Error, Output};

pub fn print(text: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut out = std::io::stdout().lock();
    out.write_all(text.as_ref()).and_then(|()| out.flush()).map_err(|error| Error::io("write", "<stdout>", error))
}

/// A whole file, or standard output for `-`, that is yet to be committed.
pub fn prepare(path: &Path, contents: &str) -> Result<Output, Error> {
    Output::prepare(path, |file| file.write_all(contents.as_bytes()))
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("results are plain data") + "\n"
}

pub fn print_error(error: &Error) {
    // There is nowhere to report that standard error is closed.
    let _ = writeln!(anstream::stderr(), "{}", error.styled());
}

/// Prints on standard error.
pub fn remark(text: &str) {
    // There is nowhere to report that it is closed.
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// A spinner that shows on a terminal only, until it is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        Self(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear))
    }

    pub fn set(&self, activity: &'static str) {
        self.0.set_message(activity);
        if !self.0.is_hidden() {
            self.0.enable_steady_tick(Duration::from_millis(100));
        }
    }

    /// Prints lines on standard error, clear of the spinner.
    pub fn report(&self, lines: &str) {
        let text: String = lines.lines().map(|line| printable(line) + "\n").collect();
        self.0.suspend(|| remark(&text));
    }
}

/// A name from a model, made harmless to a terminal and kept to one line.
pub fn printable(name: &str) -> String {
    name.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Aligns rows in columns. The first `numbers` columns are aligned right.
pub fn table<const N: usize>(
    heading: [&str; N],
    numbers: usize,
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<_> = [heading.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let mut cells =
            row.iter().zip(widths).enumerate().map(|(at, (cell, width))| {
                if at < numbers { format!("{cell:>width$}") } else { format!("{cell:width$}") }
            });
        cells.join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
