//! Prints a graph as TOSA, in the text of MLIR 22.

use std::fmt::Write;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use tosa_aot_ir::graph::{Extended, Function, Module, Node, Op, Region, ValueId};
use tosa_aot_ir::{Diagnostic, Port, Size, ValueType};

use crate::literal::{Dense, Quoted};
use crate::{literal, nearest, operators};

/// The text of a verified module, or the operators in it that TOSA cannot express.
pub fn print_tosa(module: &Module) -> Result<String, Vec<Diagnostic>> {
    let (module, mut refusals) = (&nearest::with_nearest_operators(module), Vec::new());
    for function in &module.functions {
        let ports = function.signature.inputs.iter().chain(&function.signature.outputs);
        for port in ports.filter(|port| !has_valid_quantization(port)) {
            refusals.push(format!("`{}`: MLIR has no such type as {}", port.name, port_type(port)).into());
        }
        find_inexpressible(&function.body, function, &mut refusals);
    }
    if !refusals.is_empty() {
        return Err(refusals.into_iter().unique_by(|refusal| refusal.message.clone()).collect());
    }
    let mut text = String::new();
    write_module(&mut text, module).expect("a string can be written to");
    Ok(text)
}

/// MLIR quantizes only to integers of up to 32 bits, with a scale that is a positive `f32`.
fn has_valid_quantization(port: &Port) -> bool {
    let scales = f64::from(f32::from_bits(1))..=f64::from(f32::MAX);
    let is_storage = !port.ty.dtype.is_float() && port.ty.dtype.bits() <= 32;
    port.quantization.is_none_or(|quantization| is_storage && scales.contains(&quantization.scale))
}

fn find_inexpressible(region: &Region, function: &Function, refusals: &mut Vec<Diagnostic>) {
    for node in &region.nodes {
        let is_empty = |&value: &ValueId| function.types[value].elements() == 0;
        let rows = |value: ValueId| function.types[value].shape[1];
        let name = node.op.name();
        if let Op::Extended(_, Extended::Assume(_)) = node.op {
            continue;
        } else if needs_fixed_sizes(node, function) {
            let refusal =
                Diagnostic::new(node.location, format!("{name}: TOSA 1.0 cannot do this with sizes that vary"));
            let remedy = "give each dimension one size, with --dim or --input-shape";
            let has_ranges = function.signature.symbols().next().is_some();
            refusals.push(if has_ranges { refusal.with_remedy(remedy) } else { refusal });
        } else if let Op::Extended(..) = node.op {
            refusals
                .push(Diagnostic::new(node.location, format!("{name}: TOSA has no operators that do this exactly")));
        } else if node.inputs.iter().chain(&node.outputs).any(is_empty) {
            refusals.push(Diagnostic::new(node.location, format!("{name}: TOSA has no empty tensors")));
        } else if let Op::Fft2d { .. } | Op::Rfft2d { .. } = node.op
            && let Err(why) = Op::check_fourier_sides(&function.types[node.inputs[0]])
        {
            refusals.push(Diagnostic::new(node.location, format!("{name}: {why}")));
        } else if matches!(node.op, Op::Scatter) && rows(node.inputs[0]).is_below(rows(node.inputs[2])) {
            refusals.push(Diagnostic::new(node.location, format!("{name}: TOSA allows no more updates than rows")));
        }
        node.op.regions().for_each(|inner| find_inexpressible(inner, function, refusals));
    }
}

fn needs_fixed_sizes(node: &Node, function: &Function) -> bool {
    if let Op::Extended(..) = node.op {
        return node.op.has_effect() || node.op.sizes().iter().any(|size| size.varies());
    }
    let (Some(&input), Some(&output)) = (node.inputs.first(), node.outputs.first()) else { return false };
    let (input, output) = (&function.types[input], &function.types[output]);
    operators::shapes(&node.op, input, output).is_none() || operators::strides_over_varying(&node.op, input)
}

fn write_module(text: &mut String, module: &Module) -> std::fmt::Result {
    writeln!(text, "module {{")?;
    for variable in module.variables.values() {
        match &variable.initial {
            Some(initial) => writeln!(text, "  tosa.variable @{} = {}", Quoted(&variable.name), Dense(initial))?,
            None => writeln!(text, "  tosa.variable @{} : {}", Quoted(&variable.name), variable.ty)?,
        }
    }
    for function in &module.functions {
        Printer { text, module, function, indent: 4 }.function()?;
    }
    writeln!(text, "}}")
}

struct Printer<'a> {
    text: &'a mut String,
    module: &'a Module,
    function: &'a Function,
    indent: usize,
}

/// A value's name and its type.
type Operand = (String, String);

fn names(operands: &[Operand]) -> String {
    operands.iter().map(|(name, _)| name).join(", ")
}

fn types(operands: &[Operand]) -> String {
    operands.iter().map(|(_, ty)| ty).join(", ")
}

fn extents(shape: &[Size]) -> String {
    shape.iter().map(|extent| if extent.varies() { "?x".to_owned() } else { format!("{extent}x") }).collect()
}

fn value_type(ty: &ValueType) -> String {
    format!("tensor<{}{}>", extents(&ty.shape), ty.dtype)
}

fn port_type(port: &Port) -> String {
    let Some(quantization) = port.quantization else { return value_type(&port.value_type()) };
    let storage = port.ty.dtype.name().replace("ui", "u");
    let extents = extents(&port.sizes);
    format!(
        "tensor<{extents}!quant.uniform<{storage}:f32, {}:{}>>",
        literal::decimal(quantization.scale),
        quantization.zero_point
    )
}

impl Printer<'_> {
    fn line(&mut self, line: std::fmt::Arguments) -> std::fmt::Result {
        writeln!(self.text, "{:1$}{line}", "", self.indent)
    }

    fn ty(&self, value: ValueId) -> &ValueType {
        &self.function.types[value]
    }

    fn operands(&self, values: &[ValueId]) -> Vec<Operand> {
        values.iter().map(|&value| (format!("%{}", value.index()), value_type(self.ty(value)))).collect()
    }

    /// Gives the bits of one value the name and the type of another.
    fn retype(&mut self, (from, before): &Operand, (to, after): &Operand) -> std::fmt::Result {
        self.line(format_args!("{to} = builtin.unrealized_conversion_cast {from} : {before} to {after}"))
    }

    fn function(&mut self) -> std::fmt::Result {
        let Function { signature, body, .. } = self.function;
        // A port has a value of its own if it says more than the storage type.
        let outer = |prefix: &str, ports: &[Port], inner: &[Operand]| {
            let outer = |(index, (port, inner)): (usize, (&Port, &Operand))| {
                if port_type(port) == inner.1 { inner.clone() } else { (format!("%{prefix}{index}"), port_type(port)) }
            };
            ports.iter().zip(inner).enumerate().map(outer).collect_vec()
        };
        let (arguments, results) = (self.operands(&body.arguments), self.operands(&body.results));
        let (inputs, outputs) =
            (outer("input", &signature.inputs, &arguments), outer("output", &signature.outputs, &results));
        let declare = |port: &Port| format!("{} {{tosa.tensor_name = {}}}", port_type(port), Quoted(&port.name));
        let parameters = inputs
            .iter()
            .zip(&signature.inputs)
            .map(|((name, _), port)| format!("{name}: {}", declare(port)))
            .join(", ");
        let returned = signature.outputs.iter().map(declare).join(", ");
        writeln!(self.text, "  func.func @{}({parameters}) -> ({returned}) {{", Quoted(&signature.name))?;
        inputs
            .iter()
            .zip(&arguments)
            .filter(|(from, to)| from != to)
            .try_for_each(|(from, to)| self.retype(from, to))?;
        body.nodes.iter().try_for_each(|node| self.node(node))?;
        results
            .iter()
            .zip(&outputs)
            .filter(|(from, to)| from != to)
            .try_for_each(|(from, to)| self.retype(from, to))?;
        self.terminator("return", &outputs)?;
        writeln!(self.text, "  }}")
    }

    fn terminator(&mut self, name: &str, operands: &[Operand]) -> std::fmt::Result {
        match operands {
            [] => self.line(format_args!("{name}")),
            _ => self.line(format_args!("{name} {} : {}", names(operands), types(operands))),
        }
    }

    fn node(&mut self, node: &Node) -> std::fmt::Result {
        let (mut inputs, outputs) = (self.operands(&node.inputs), self.operands(&node.outputs));
        let name = node.op.name();
        let results = if outputs.is_empty() { String::new() } else { format!("{} = ", names(&outputs)) };
        let signature = |inputs: &[Operand]| match &outputs[..] {
            [(_, ty)] => format!("({}) -> {ty}", types(inputs)),
            _ => format!("({}) -> ({})", types(inputs), types(&outputs)),
        };
        let variable = |id| Quoted(&self.module.variables[id].name);
        match &node.op {
            Op::Const(tensor) => {
                self.line(format_args!("{results}\"{name}\"() <{{values = {}}}> : {}", Dense(tensor), signature(&[])))
            }
            // Like the bounds, it is for the caller to keep to.
            Op::Extended(_, Extended::Assume(_)) => Ok(()),
            &Op::VariableRead(id) => self.line(format_args!("{results}{name} @{} : {}", variable(id), types(&outputs))),
            &Op::VariableWrite(id) => {
                self.line(format_args!("{name} @{}, {} : {}", variable(id), names(&inputs), types(&inputs)))
            }
            Op::CondIf { .. } | Op::WhileLoop { .. } => {
                self.line(format_args!("{results}\"{name}\"({}) ({{", names(&inputs)))?;
                let ends = ["}, {".to_owned(), format!("}}) : {}", signature(&inputs))];
                node.op
                    .regions()
                    .zip(ends)
                    .try_for_each(|(region, end)| self.region(region).and(self.line(format_args!("{end}"))))
            }
            Op::Cast if operators::changes_only_sign(self.ty(node.inputs[0]), self.ty(node.outputs[0])) => {
                self.retype(&inputs[0], &outputs[0])
            }
            // These have nothing to do to a scalar, and MLIR does not let them try.
            Op::Pad { .. } | Op::Slice { .. } | Op::Tile { .. } | Op::Transpose { .. }
                if self.ty(node.outputs[0]).rank() == 0 =>
            {
                self.line(format_args!("{results}tosa.identity {} : {}", inputs[0].0, signature(&inputs[..1])))
            }
            op => {
                let shapes = operators::shapes(op, self.ty(node.inputs[0]), self.ty(node.outputs[0]));
                for (index, shape) in shapes.expect("others were refused").into_iter().enumerate() {
                    let (name, ty) =
                        (format!("%shape{}_{index}", node.outputs[0].index()), format!("!tosa.shape<{}>", shape.len()));
                    let values = if shape.is_empty() { String::new() } else { format!("{shape:?}") };
                    let values = format!("dense<{values}> : tensor<{}xindex>", shape.len());
                    self.line(format_args!("{name} = tosa.const_shape {{values = {values}}} : () -> {ty}"))?;
                    inputs.insert(1 + index, (name, ty));
                }
                let attributes = operators::attributes(op, node.inputs.get(1).map(|&input| self.ty(input)));
                let attributes = if attributes.is_empty() { attributes } else { format!(" {{{attributes}}}") };
                self.line(format_args!("{results}{name} {}{attributes} : {}", names(&inputs), signature(&inputs)))
            }
        }
    }

    fn region(&mut self, region: &Region) -> std::fmt::Result {
        let arguments = self.operands(&region.arguments).iter().map(|(name, ty)| format!("{name}: {ty}")).join(", ");
        self.line(format_args!("^entry({arguments}):"))?;
        self.indent += 2;
        region.nodes.iter().try_for_each(|node| self.node(node))?;
        self.terminator("tosa.yield", &self.operands(&region.results))?;
        self.indent -= 2;
        Ok(())
    }
}
