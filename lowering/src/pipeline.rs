//! Runs tables of passes, and holds each pass to its contract.

use std::any::{Any, type_name};
use std::fmt::{self, Display};
use std::time::{Duration, Instant};

use tosa_aot_ir::{graph, linalg};

use crate::remarks::Remarks;

/// A row of a table. `Settings` are what the table's passes know of the device and of the user's options.
pub struct Pass<Settings> {
    pub contract: Contract,
    pub run: fn(Ir, PassContext<'_, Settings>) -> Ir,
}

#[derive(Clone, Copy)]
pub struct Contract {
    /// Unique in a pipeline. A pass that runs again takes a number, as in `simplify-2`.
    pub name: &'static str,
    /// From the root of the repository.
    pub file: &'static str,
    pub summary: &'static str,
    pub needs: &'static [Property],
    pub gives: &'static [Property],
}

/// Something that a pass leaves true, and that later passes rely on.
#[derive(Clone, Copy)]
pub struct Property {
    pub name: &'static str,
    pub meaning: &'static str,
    /// Tests the program itself. A property that only says that a pass has run has no such test.
    pub check: Option<Check>,
}

pub type Check = fn(&Ir) -> Result<(), String>;

pub struct PassContext<'a, Settings> {
    /// The pass that lowers its functions drops them, so that later ones can free each weight that they have copied.
    pub graph: &'a mut graph::Module,
    pub settings: &'a Settings,
    pub remarks: &'a mut Remarks,
}

/// A form that the program takes between two passes.
pub trait Level: Any + Display {
    fn verify(&self) -> Result<(), String>;
}

impl Level for linalg::Module {
    fn verify(&self) -> Result<(), String> {
        linalg::Module::verify(self)
    }
}

/// The program, at whichever level it has reached.
pub struct Ir {
    level: Box<dyn Level>,
    /// Whether the pass that returns it left it as it was.
    is_unchanged: bool,
}

impl Ir {
    pub fn new(level: impl Level) -> Self {
        Self { level: Box::new(level), is_unchanged: false }
    }

    pub fn get<L: Level>(&self) -> Option<&L> {
        (&*self.level as &dyn Any).downcast_ref()
    }

    /// Panics at any other level, which a pass rules out by what it needs.
    pub fn take<L: Level>(self) -> L {
        *(self.level as Box<dyn Any>).downcast().unwrap_or_else(|_| panic!("the program is no {}", type_name::<L>()))
    }

    /// Lets a pass change the program within its level.
    pub fn update<L: Level>(self, pass: impl FnOnce(&mut L)) -> Self {
        let mut level = self.take();
        pass(&mut level);
        Self::new(level)
    }

    /// The same for a pass that often finds nothing to do, and tells whether it did. If not, the checks after it are
    /// spared, and so is the next run of an earlier pass.
    pub fn update_if_needed<L: Level>(self, pass: impl FnOnce(&mut L) -> bool) -> Self {
        let mut level = self.take();
        let is_unchanged = !pass(&mut level);
        Self { is_unchanged, ..Self::new(level) }
    }
}

impl Display for Ir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.level.fmt(f)
    }
}

/// A bug in a pass, or in the order of a table.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the pass `{pass}` needs the property `{property}`, but {cause}")]
    Needs { pass: &'static str, property: &'static str, cause: String },
    #[error("the pass `{pass}` promises the property `{property}`, but {cause}")]
    Gives { pass: &'static str, property: &'static str, cause: String },
    #[error("the pass `{pass}` left an invalid program: {cause}")]
    Invalid { pass: &'static str, cause: String },
}

/// What the passes did.
#[derive(Debug, Default)]
pub struct Trace {
    /// In order. A pass's time includes that of the checks around it.
    pub times: Vec<(&'static str, Duration)>,
    pub remarks: Remarks,
}

/// A graph on its way through the passes.
pub struct Pipeline<'a> {
    graph: graph::Module,
    ir: Ir,
    /// The names of the properties that passes have given.
    given: Vec<&'static str>,
    /// Those of them that were given or tested since the program last changed.
    fresh: Vec<&'static str>,
    /// The passes that have run since then. To run one again would do nothing.
    ran_since_change: Vec<&'static str>,
    /// The pass to stop after.
    last: Option<&'a str>,
    has_stopped: bool,
    trace: &'a mut Trace,
}

impl<'a> Pipeline<'a> {
    /// With `last`, no pass runs after the one of that name.
    pub fn new(graph: graph::Module, last: Option<&'a str>, trace: &'a mut Trace) -> Self {
        Self {
            graph,
            ir: Ir::new(linalg::Module::default()),
            given: Vec::new(),
            fresh: Vec::new(),
            ran_since_change: Vec::new(),
            last,
            has_stopped: false,
            trace,
        }
    }

    pub fn run<Settings>(mut self, passes: &[Pass<Settings>], settings: &Settings) -> Result<Self, Fault> {
        for Pass { contract, run } in passes {
            if self.has_stopped {
                break;
            }
            let start = Instant::now();
            if !self.ran_since_change.contains(&contract.base_name()) {
                self.check_needs(contract)?;
                self.trace.remarks.start_pass(contract.name);
                self.ir =
                    run(self.ir, PassContext { graph: &mut self.graph, settings, remarks: &mut self.trace.remarks });
                self.check_result(contract)?;
                self.ran_since_change.push(contract.base_name());
            }
            self.trace.times.push((contract.name, start.elapsed()));
            self.has_stopped = self.last == Some(contract.name);
        }
        Ok(self)
    }

    pub fn finish(self) -> Ir {
        self.ir
    }

    fn check_needs(&mut self, contract: &Contract) -> Result<(), Fault> {
        for property in contract.needs {
            let fault = |cause| Fault::Needs { pass: contract.name, property: property.name, cause };
            if !self.given.contains(&property.name) {
                return Err(fault("no pass before it gives that".into()));
            }
            if !self.fresh.contains(&property.name)
                && let Some(check) = property.check
            {
                check(&self.ir).map_err(fault)?;
                self.fresh.push(property.name);
            }
        }
        Ok(())
    }

    fn check_result(&mut self, contract: &Contract) -> Result<(), Fault> {
        let pass = contract.name;
        if !self.ir.is_unchanged {
            self.fresh.clear();
            self.ran_since_change.clear();
            self.ir.level.verify().map_err(|cause| Fault::Invalid { pass, cause })?;
        }
        for property in contract.gives {
            if let Some(check) = property.check {
                check(&self.ir).map_err(|cause| Fault::Gives { pass, property: property.name, cause })?;
            }
            self.given.push(property.name);
            self.fresh.push(property.name);
        }
        Ok(())
    }
}

impl Contract {
    /// Without the number of a pass that runs again.
    pub fn base_name(&self) -> &'static str {
        self.name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '-')
    }
}

impl Property {
    /// The property that the program is at the level `L`.
    pub const fn level<L: Level>(name: &'static str, meaning: &'static str) -> Self {
        let check = |ir: &Ir| ir.get::<L>().map(|_| ()).ok_or_else(|| "the program is at another level".into());
        Self { name, meaning, check: Some(check) }
    }
}
