//! `tosa-aot inspect`

use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::HumanBytes;
use itertools::Itertools;
use serde::Serialize;
use tosa_aot::report::{Class, Cpu, Plan, Port, Provenance, Report, SizeRange, Step, Variable};
use tosa_aot::{Error, Output};

use crate::arguments::Subject;
use crate::files;
use crate::profile::{self, StepTime};
use crate::results::Results;
use crate::terminal::{self, printable};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// Save the report; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Save a page that draws the fused steps, and the workspace over time
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also show where the time goes, by what `bench --profile --json` saved
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
}

pub fn main(arguments: Arguments) -> Result<(), Error> {
    let prints = arguments.json.is_none() && arguments.html.is_none();
    let Subject { model, options, .. } = &arguments.subject;
    let written = files::check_distinct(
        model,
        options,
        &arguments.profile,
        arguments.json.iter().chain(&arguments.html),
        prints,
    )?;
    let mut report = arguments.subject.report(&written)?;
    if arguments.subject.function.is_some() {
        let chosen =
            arguments.subject.choose(&report.functions.iter().map(|function| &*function.name).collect_vec())?;
        report.functions = vec![report.functions.swap_remove(chosen)];
        report.cpus.iter_mut().for_each(|cpu| cpu.plans = vec![cpu.plans.swap_remove(chosen)]);
    }
    let profile = arguments.profile.as_deref().map(|path| Profile::read(path, &report)).transpose()?;
    let json = arguments.json.map(|path| terminal::prepare(&path, &terminal::json(&report))).transpose()?;
    let html = arguments.html.map(|path| terminal::prepare(&path, &page(&report, profile.as_ref()))).transpose()?;
    json.into_iter().chain(html).try_for_each(Output::commit)?;
    if prints {
        let mut text = String::new();
        describe(&mut text, &report).expect("a string takes any text");
        text.extend(profile.map(|profile| format!("\n{}", profile::tables(&profile.results))));
        terminal::print(text.lines().map(|line| printable(line) + "\n").collect::<String>())?;
    }
    Ok(())
}

/// The results of `bench --profile`, and the plan that they are of.
#[derive(Serialize)]
struct Profile {
    cpu: usize,
    function: usize,
    min_threads: Option<u32>,
    results: Results,
}

impl Profile {
    fn read(path: &Path, report: &Report) -> Result<Self, Error> {
        let results = Results::read(path, "read the profile")?;
        let refuse = |fault: &str| Error::Usage(format!("the profile `{}` {fault}", path.display()));
        if results.steps.is_empty() {
            return Err(refuse("has no steps: save it with `bench --profile --json`"));
        }
        let function = report.functions.iter().position(|function| function.name == results.function);
        let function = function.ok_or_else(|| refuse(&format!("is of another function, {:?}", results.function)))?;
        let is_same = |plan: &&Plan| {
            let steps = plan.steps.iter().map(|step| (&step.name, step.flops, step.tasks));
            steps.eq(results.steps.iter().map(|StepTime { step, .. }| (&step.name, step.flops, step.tasks)))
        };
        let matching = |(number, cpu): (usize, &Cpu)| {
            let first = &cpu.plans[function];
            Some((number, [first].into_iter().chain(&first.for_more_threads).find(is_same)?.min_threads))
        };
        let cpus = report.cpus.iter().enumerate().filter_map(matching);
        let found = cpus.min_by_key(|&(cpu, _)| Some(&report.cpus[cpu].name) != results.variant.as_ref());
        let (cpu, min_threads) =
            found.ok_or_else(|| refuse("has other steps: it is of another model, or of other options"))?;
        Ok(Self { cpu, function, min_threads, results })
    }
}

/// The page's script draws the report. With no `<` in it, no name can end the element that holds it.
fn page(report: &Report, profile: Option<&Profile>) -> String {
    let json = serde_json::to_string(&(report, profile)).expect("a report is plain data");
    include_str!("inspect.html").replacen("REPORT", &json.replace('<', "\\u003c"), 1)
}

fn describe(out: &mut String, report: &Report) -> fmt::Result {
    writeln!(
        out,
        "{}: {}, compiled by tosa-aot {} with {}",
        report.name, report.target, report.compiler, report.backend
    )?;
    if let Some(Provenance { options, sha256, weight_files, .. }) = &report.provenance {
        writeln!(out, "  options    {}\n  sha256     {sha256}", options.join(" "))?;
        weight_files.iter().try_for_each(|file| writeln!(out, "  sha256     {} of {:?}", file.sha256, file.name))?;
    }
    for function in &report.functions {
        writeln!(out, "\nfunction {:?}", function.name)?;
        function.inputs.iter().try_for_each(|port| describe_port(out, "input ", port))?;
        function.outputs.iter().try_for_each(|port| describe_port(out, "output", port))?;
        for size in &function.sizes {
            writeln!(out, "  size   {}{}", range(size), if size.measured { ", found by each call" } else { "" })?;
        }
    }
    if !report.state.is_empty() {
        writeln!(out, "\nstate")?;
        report.state.iter().try_for_each(|variable| describe_variable(out, variable))?;
    }
    let operators = if report.source_operators.is_empty() { &report.operators } else { &report.source_operators };
    writeln!(out, "\noperators")?;
    for (name, count) in operators.iter().sorted_by_key(|(_, count)| std::cmp::Reverse(**count)) {
        writeln!(out, "  {count:5} {name}")?;
    }
    report.cpus.iter().try_for_each(|cpu| describe_cpu(out, cpu, report))?;
    if let Some(weights) = report.weight_bytes.filter(|_| report.cpus.len() > 1) {
        writeln!(
            out,
            "\nweights of all {} {}",
            if report.is_for_vulkan() { "classes" } else { "cpus" },
            bytes(weights)
        )?;
    }
    let (context, per_thread) = (bytes(report.context_bytes as u64), bytes(report.context_bytes_per_thread as u64));
    writeln!(out, "\ncontext {context}, and {per_thread} a thread; threads: at most {}", report.max_threads)
}

fn describe_port(out: &mut String, kind: &str, port: &Port) -> fmt::Result {
    let least = if port.min_shape.is_empty() { &port.shape } else { &port.min_shape };
    let extents = least.iter().zip(&port.shape).map(|(least, most)| [least, most].iter().dedup().join("..") + "x");
    write!(out, "  {kind} {:?}: {}{}", port.name, extents.format(""), port.dtype)?;
    if !port.formulas.is_empty() {
        write!(out, ", [{}]", port.formulas.join(", "))?;
    }
    if let (Some(scale), Some(zero_point)) = (port.scale, port.zero_point) {
        write!(out, ", scale {scale}, zero point {zero_point}")?;
    }
    writeln!(out, "{}", if port.complex { ", the parts of complex numbers" } else { "" })
}

fn range(SizeRange { name, min, max, .. }: &SizeRange) -> String {
    format!("{name}: {min}..{max}")
}

fn describe_variable(out: &mut String, Variable { name, dtype, shape, length, .. }: &Variable) -> fmt::Result {
    match length {
        Some(length) => writeln!(out, "  length {name:?}, which is {}", range(length)),
        None => {
            writeln!(out, "  tensor {name:?}: {}{dtype}", shape.iter().map(|extent| format!("{extent}x")).format(""))
        }
    }
}

fn describe_cpu(out: &mut String, cpu: &Cpu, report: &Report) -> fmt::Result {
    let steps: usize = cpu.plans.iter().map(|plan| plan.steps.len()).sum();
    let largest = cpu.plans.iter().flat_map(|plan| plan.classes.last().map_or(&*plan.steps, |own| steps_of(plan, own)));
    writeln!(out, "\n{} {}", if report.is_for_vulkan() { "class" } else { "cpu" }, cpu.name)?;
    if !cpu.serves.is_empty() {
        writeln!(out, "  serves     {}", cpu.serves.join(" "))?;
    }
    writeln!(
        out,
        "  features   {}",
        if cpu.features.is_empty() { "the baseline's".into() } else { cpu.features.join(" ") }
    )?;
    writeln!(out, "  code       {} kernels in {steps} steps, {}", cpu.kernels, arithmetic(largest))?;
    for (function, plan) in report.functions.iter().zip(&cpu.plans) {
        for class @ Class { max_sizes, first_step, step_count, .. } in &plan.classes {
            let limits = max_sizes.iter().map(|(name, most)| format!("{name} <= {most}")).format(", ");
            let (name, work) = (&function.name, arithmetic(steps_of(plan, class)));
            let steps = format!("{step_count} step{}", if *step_count == 1 { "" } else { "s" });
            writeln!(out, "  plan       {name:?} for {limits}: {steps} from step {first_step}, {work}")?;
        }
        for Plan { min_threads, steps, .. } in &plan.for_more_threads {
            let (name, threads) = (&function.name, min_threads.unwrap_or(1));
            writeln!(out, "  plan       {name:?} from {threads} threads: {} other steps", steps.len())?;
        }
    }
    writeln!(out, "  weights    {}", bytes(cpu.weight_bytes))?;
    writeln!(out, "  workspace  {}, and {} a thread", bytes(cpu.workspace_bytes), bytes(cpu.workspace_bytes_per_thread))
}

fn steps_of<'a>(plan: &'a Plan, class: &Class) -> &'a [Step] {
    plan.steps.get(class.first_step..).and_then(|rest| rest.get(..class.step_count)).unwrap_or_default()
}

fn arithmetic<'a>(steps: impl IntoIterator<Item = &'a Step>) -> String {
    let add = |(flops, varies), step: &Step| (flops + step.flops as f64, varies || !step.max_sizes.is_empty());
    let (flops, varies) = steps.into_iter().fold((0.0, false), add);
    format!("{}{:.3} MFLOP", if varies && flops > 0.0 { "up to " } else { "" }, flops / 1e6)
}

fn bytes(count: u64) -> String {
    if count < 1024 { format!("{count} bytes") } else { format!("{count} bytes ({})", HumanBytes(count)) }
}
