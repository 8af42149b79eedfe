//! `--outputs`: makes functions return some of their inner tensors, and drops all that those do not need.
//!
//! It works on the tree, before any operation is converted, so that what comes later need not be supported.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::{Location, ensure};

use super::interface::main_of;
use super::ports::{self, PORT_NAME};
use crate::error::{Result, refusal};
use crate::tree::{Attribute, Attributes, Block, File, Operation, SsaName, Type};

const FUNCTION: &str = "func.func";

type Names = FxHashMap<SsaName, Rc<str>>;

/// Only the public functions that have all of the tensors are kept. The results of the main one also go by `aliases`.
pub fn cut(file: &mut File, wanted: &[String], aliases: &[String]) -> Result<()> {
    ensure!(wanted.iter().all_unique(), "--outputs names a tensor twice");
    let declarations = declarations(&mut file.operations);
    let writers = functions_with_effects(declarations);
    let (mut kept, mut known) = (FxHashSet::default(), Vec::new());
    let main = main_of(declarations.iter().filter(|function| is_public(function)));
    let public = declarations.iter_mut().enumerate().filter(|(_, function)| is_public(function));
    for (place, (index, function)) in public.enumerate() {
        let tensors = tensors_of(function, &file.names, if place == main { aliases } else { &[] })?;
        let find = |name: &String| tensors.iter().find(|(own, ..)| own == name || own.strip_prefix('%') == Some(name));
        if let Some(found) = wanted.iter().map(find).collect::<Option<Vec<_>>>() {
            let results = found.into_iter().zip(wanted).map(|((_, value, ty), name)| (&**name, *value, ty.clone()));
            return_only(function, &results.collect_vec(), &writers);
            kept.insert(index);
        }
        known.extend(tensors.into_iter().map(|(name, ..)| name));
    }
    if kept.is_empty() {
        return Err(refuse_unknown(wanted, &known));
    }
    keep_called(declarations, kept);
    forget_dropped_nodes(file);
    Ok(())
}

/// Reports count the nodes that are listed, so only those that stay may be.
fn forget_dropped_nodes(file: &mut File) {
    fn collect<'a>(operations: &'a mut [Operation], locations: &mut Vec<&'a mut Location>) {
        for Operation { location, regions, .. } in operations {
            locations.push(location);
            regions.iter_mut().for_each(|block| collect(&mut block.operations, locations));
        }
    }
    let (all, mut locations) = (std::mem::take(&mut file.source_nodes), Vec::new());
    collect(&mut file.operations, &mut locations);
    locations.sort_by_key(|location| location.node);
    for same in locations.chunk_by_mut(|a, b| a.node == b.node) {
        if let Some(node) = all.get(*same[0]) {
            let renumbered = file.source_nodes.add(node.clone());
            same.iter_mut().for_each(|location| **location = renumbered);
        }
    }
}

/// The operations of the innermost module.
fn declarations(operations: &mut Vec<Operation>) -> &mut Vec<Operation> {
    if matches!(&operations[..], [only] if only.name == "builtin.module" && only.regions.len() == 1) {
        return declarations(&mut operations[0].regions[0].operations);
    }
    operations
}

fn is_public(operation: &Operation) -> bool {
    let has_body = operation.regions.first().is_some_and(|body| !body.operations.is_empty());
    operation.name == FUNCTION
        && has_body
        && matches!(operation.attributes.optional("sym_visibility"), Ok(None | Some("public")))
}

/// Each name that a tensor of a function goes by: that of a result, the file's own, and `#N` for the result of the
/// operation that messages give that number.
fn tensors_of(function: &Operation, names: &Names, aliases: &[String]) -> Result<Vec<(String, SsaName, Type)>> {
    let Block { arguments, operations } = &function.regions[0];
    let defined = || arguments.iter().chain(operations.iter().flat_map(|operation| &operation.results));
    // What ONNX and TFLite declare is only a hint, which may be for other sizes.
    let types: FxHashMap<_, _> = defined().map(|(value, ty)| (*value, ty.unranked())).collect();
    let returned = operations.last().into_iter().flat_map(|terminator| terminator.operands.iter().copied());
    let named = defined().filter_map(|(value, _)| Some((names.get(value)?.to_string(), *value)));
    let numbered = operations.iter().enumerate().flat_map(|(index, operation)| {
        let name = move |result| if result == 0 { format!("#{index}") } else { format!("#{index}.{result}") };
        operation.results.iter().enumerate().map(move |(result, (value, _))| (name(result), *value))
    });
    let own = ports::result_names(function)?;
    let (given, count) = (aliases.len(), own.len());
    ensure!(given == 0 || given == count, "--output-names has {given} names, and the function has {count} outputs");
    let results = aliases.iter().cloned().zip(returned.clone()).chain(own.into_iter().zip(returned));
    let all = results.chain(named).chain(numbered);
    Ok(all.filter_map(|(name, value)| Some((name, value, types.get(&value)?.clone()))).collect())
}

fn return_only(function: &mut Operation, results: &[(&str, SsaName, Type)], writers: &FxHashSet<String>) {
    let operations = &mut function.regions[0].operations;
    let mut terminator = operations.pop().expect("a public function has a body");
    terminator.operands = results.iter().map(|&(_, value, _)| value).collect();
    let mut needed: FxHashSet<_> = terminator.operands.iter().copied().collect();
    let mut kept = vec![terminator];
    while let Some(operation) = operations.pop() {
        // A later call may read what this one writes to a variable.
        let writes = writes_variable(&operation) || symbols_in(&operation).iter().any(|name| writers.contains(*name));
        if writes || operation.results.iter().any(|(value, _)| needed.contains(value)) {
            operation.walk(&mut |inner| needed.extend(&inner.operands));
            kept.push(operation);
        }
    }
    operations.extend(kept.into_iter().rev());

    let inputs = function.regions[0].arguments.iter().map(|(_, ty)| ty.clone()).collect();
    let signature = Attribute::Signature(inputs, results.iter().map(|(.., ty)| ty.clone()).collect());
    let port = |name: &str| Attribute::Dictionary(Attributes::from_iter([(PORT_NAME, Attribute::from(name))]));
    let ports = Attribute::List(results.iter().map(|&(name, ..)| port(name)).collect());
    function.attributes = function.attributes.with([("function_type", signature), ("res_attrs", ports)]);
}

/// Such an operation has no result, and does not end a block.
fn writes_variable(operation: &Operation) -> bool {
    let is_write = operation.results.is_empty() && operation.regions.is_empty();
    is_write || operation.regions.iter().flat_map(|block| block.operations.iter().dropping_back(1)).any(writes_variable)
}

/// Every string in an operation and those within it, since any may name a function.
fn symbols_in(operation: &Operation) -> Vec<&str> {
    let mut symbols = Vec::new();
    operation.walk(&mut |inner| {
        for (_, attribute, _) in inner.attributes.survey().filter(|&(name, ..)| name != "sym_name") {
            let items = if let Attribute::List(items) = attribute { items } else { std::slice::from_ref(attribute) };
            symbols.extend(
                items.iter().filter_map(|item| if let Attribute::String(it) = item { Some(&**it) } else { None }),
            );
        }
    });
    symbols
}

fn name_of(function: &Operation) -> &str {
    function.attributes.get("sym_name").unwrap_or_default()
}

/// The functions that write a variable, or call one that does.
fn functions_with_effects(declarations: &[Operation]) -> FxHashSet<String> {
    let functions = || declarations.iter().filter(|operation| operation.name == FUNCTION);
    let calls = functions().flat_map(|caller| symbols_in(caller).into_iter().map(|callee| (callee, name_of(caller))));
    let callers = calls.into_group_map();
    let mut pending = functions().filter(|function| writes_variable(function)).map(name_of).collect_vec();
    let mut writers = FxHashSet::default();
    while let Some(name) = pending.pop() {
        if writers.insert(name.to_owned()) {
            pending.extend(callers.get(name).into_iter().flatten());
        }
    }
    writers
}

/// Drops the functions that those at the places `roots` never call. Those that stay become private.
fn keep_called(declarations: &mut Vec<Operation>, roots: FxHashSet<usize>) {
    let places: FxHashMap<_, _> = declarations.iter().enumerate().map(|(index, it)| (name_of(it), index)).collect();
    let (mut pending, mut reached) = (roots.iter().copied().collect_vec(), FxHashSet::default());
    while let Some(index) = pending.pop() {
        if reached.insert(index) {
            pending.extend(symbols_in(&declarations[index]).into_iter().filter_map(|name| places.get(name)));
        }
    }
    for (index, mut declaration) in std::mem::take(declarations).into_iter().enumerate() {
        if declaration.name == FUNCTION && !roots.contains(&index) {
            declaration.attributes = declaration.attributes.with([("sym_visibility", Attribute::from("private"))]);
        }
        if declaration.name != FUNCTION || reached.contains(&index) {
            declarations.push(declaration);
        }
    }
}

fn refuse_unknown(wanted: &[String], known: &[String]) -> tosa_aot_ir::Diagnostic {
    const SUGGESTIONS: usize = 8;
    let is_known = |name: &&String| known.iter().any(|own| own == *name || own.strip_prefix('%') == Some(name));
    let Some(unknown) = wanted.iter().find(|name| !is_known(name)) else {
        return refusal("no one function has all the tensors that --outputs names");
    };
    let mut similar = known.iter().filter(|own| own.contains(unknown)).unique().take(SUGGESTIONS).peekable();
    let remedy = match similar.peek() {
        Some(_) => format!("these have it in their names: {}", similar.map(|name| name.escape_debug()).join(", ")),
        None => "name a tensor outside any loop, branch or called function; #N is the result of operation N".into(),
    };
    refusal(format!("--outputs: no tensor is named `{}`", unknown.escape_debug())).with_remedy(remedy)
}
