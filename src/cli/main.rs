//! The `tosa-aot` command.

mod arguments;
mod array;
mod baseline;
mod bench;
mod compile;
mod depfile;
mod duel;
mod files;
#[cfg(target_env = "gnu")]
mod glibc;
mod inspect;
mod limits;
mod matching;
mod mistyped;
mod npy;
mod placement;
mod profile;
mod projection;
mod results;
mod run;
mod shapes;
mod subject;
mod terminal;
mod tune;
mod workload;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tosa_aot::Error;

use crate::arguments::{Arguments, Command};

const REFUSED: u8 = 1;
const WRONG_CALL: u8 = 2;
/// `EX_SOFTWARE` of sysexits.h.
const BUG: u8 = 70;

/// Whether the comparisons that a command was asked for held.
#[derive(PartialEq, Eq)]
enum Verdict {
    Passed,
    Failed,
}

fn main() -> ExitCode {
    let describe_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        terminal::print_error(&Error::Internal("it panicked".into()));
        describe_panic(panic);
        std::process::exit(BUG.into());
    }));
    let arguments = Arguments::try_parse().map_err(|error| {
        let words = Vec::from_iter(std::env::args_os().skip(1));
        mistyped::correct(&words).unwrap_or_else(|| error.exit())
    });
    let error = match arguments.and_then(dispatch) {
        Ok(Verdict::Passed) => return ExitCode::SUCCESS,
        Ok(Verdict::Failed) => return REFUSED.into(),
        Err(error) => error,
    };
    // A reader such as `head` has left, and wants to hear no more.
    if !matches!(&error, Error::Io { cause, .. } if cause.kind() == ErrorKind::BrokenPipe) {
        terminal::print_error(&error);
    }
    ExitCode::from(match error {
        Error::Usage(_) => WRONG_CALL,
        Error::Internal(_) => BUG,
        _ => REFUSED,
    })
}

fn dispatch(arguments: Arguments) -> Result<Verdict, Error> {
    match arguments.command {
        None => compile::main(arguments.compile)?,
        Some(Command::Run(arguments)) => return run::main(arguments),
        Some(Command::Bench(arguments)) => return bench::main(arguments),
        Some(Command::Inspect(arguments)) => inspect::main(arguments)?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "tosa-aot", &mut script);
            // For bash, clap_complete spells the hyphen in two ways, and so completes nothing after a subcommand.
            terminal::print(String::from_utf8_lossy(&script).replace("tosa__subcmd__aot", "tosa__aot"))?;
        }
    }
    Ok(Verdict::Passed)
}
