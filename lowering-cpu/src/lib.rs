//! Turns linalg into vectorized kernels, packed weights and a memory plan.

mod assemble;
mod emit;
mod layout;
mod nest;
mod rewrite;
mod schedule;
mod tiling;

use tosa_aot_ir::linalg::Function;
use tosa_aot_ir::{Diagnostic, graph};
use tosa_aot_ir_cpu::program::Program;
use tosa_aot_lowering::{Device, algebra, fold, fuse, legalize, quantized, view};
use tosa_aot_machine::Target;

use crate::assemble::Assembler;

pub struct Options {
    pub winograd: bool,
}

pub fn lower(module: &graph::Module, target: &Target, options: &Options) -> Result<Program, Diagnostic> {
    let module = legalize::legalize(module)?;
    let mut assembler = Assembler::new(&module.variables, target);
    for mut function in module.functions {
        optimise(&mut function, target, options);
        let layouts = layout::lay_out(&mut function);
        check("layout", &function);
        let schedule = schedule::schedule(function, layouts, target);
        assembler.add(&schedule, &tiling::group(&schedule, target));
    }
    let program = assembler.finish();
    if let Err(fault) = program.verify() {
        panic!("after assembly: {fault}");
    }
    Ok(program)
}

fn optimise(function: &mut Function, target: &Target, options: &Options) {
    let mut run = |name: &str, pass: &dyn Fn(&mut Function)| {
        pass(function);
        check(name, function);
    };
    run("folding", &fold::fold);
    run("fusion", &fuse::fuse);
    run("folding copies", &fold::fold_copies);
    run("algebra", &algebra::simplify);
    // The proofs read zero points and weights as the source has them, so operands are recoded afterwards.
    run("requantisation", &|function| quantized::optimise(function, &device(target)));
    run("normalisation", &view::normalize_all);
    run("redirection", &fuse::redirect_copies);
    run("narrowing", &rewrite::narrow_sums);
    run("operands", &|function| rewrite::recode_operands(function, target));
    run("hoisting", &fold::hoist_constants);
    run("Winograd", &|function| rewrite::winograd(function, target, options.winograd));
    run("blocking", &|function| rewrite::block_sums(function, target));
    run("pairing", &rewrite::pair_operands);
}

fn check(pass: &str, function: &Function) {
    if let Err(fault) = function.verify() {
        panic!("after {pass}: {fault}");
    }
}

fn device(target: &Target) -> Device {
    Device { fma: target.fma, lanes: target.lanes() }
}
