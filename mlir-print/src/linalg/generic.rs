//! An operation as a `linalg.generic`.

use itertools::Itertools;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Access, Affine, DimId, Leaf, Op, PerDim, Store};
use tosa_aot_ir::scalar::Node;

use super::arithmetic::Element;
use super::tensors::{Ssa, strided, tensor_type};
use super::{Printer, assignment, names, types};

/// Whether every store fills a slice.
pub fn suits(op: &Op) -> bool {
    let is_slice = |store: &Store| !store.is_data_dependent() && strided(&store.access, &op.dims).is_some();
    op.stores.iter().all(is_slice) && !op.dims.has_sequential()
}

impl Printer {
    pub(super) fn generic(&mut self, op: &Op) {
        let kept = op.dims.kept().collect_vec();
        let shape = op.dims.shape_of(&kept);
        let point = kept.iter().copied().map(Affine::dim).collect_vec();
        let reduces = kept.len() < op.dims.len();
        let is_partial = |access: &Access| reduces && op.stores.iter().any(|store| store.access == *access);
        let loads = op.body.iter().filter_map(|(_, node)| match node {
            Node::Leaf(Leaf::Load(access)) if !is_partial(access) => Some(access),
            _ => None,
        });
        let loads = loads.unique().collect_vec();
        let (mut inputs, mut maps): (Vec<_>, Vec<_>) = loads.iter().map(|access| self.window(access, &op.dims)).unzip();

        if let ([store], [input], 1, false) = (&op.stores[..], &inputs[..], op.body.len(), reduces)
            && maps[0] == point
            && input.ty.dtype == tensor_type(self.values[store.access.value].dtype, &[]).dtype
        {
            return self.insert(input.clone(), &store.access, &op.dims);
        }
        // MLIR takes each loop's extent from an operand that it indexes plainly.
        let is_plain = |dim| kept.contains(&dim) || maps.iter().any(|map| map.contains(&Affine::dim(dim)));
        let hidden = op.dims.ids().filter(|&dim| !is_plain(dim)).collect_vec();
        if !hidden.is_empty() {
            let extents = op.dims.shape_of(&hidden);
            inputs.push(self.empty(tensor_type(DType::I8, &extents)));
            maps.push(hidden.into_iter().map(Affine::dim).collect());
        }
        let mut output = |store: &Store| match reduces {
            true => self.view(store.access.value, &shape),
            false => self.empty(tensor_type(self.values[store.access.value].dtype, &shape)),
        };
        let outputs = op.stores.iter().map(&mut output).collect_vec();
        maps.extend(std::iter::repeat_n(point, outputs.len()));
        let flats = self.flatten_gathered(op);

        let results = self.renamed(&outputs);
        self.open(format_args!("{}{} {{", assignment(&results), header(op, &maps, &inputs, &outputs)));
        let element = |tensor: &Ssa| Element { name: self.name(), dtype: tensor.ty.dtype };
        let arguments = inputs.iter().chain(&outputs).map(element).collect_vec();
        self.line(format_args!("^point({}):", arguments.iter().map(Element::typed).format(", ")));
        let partials = op.stores.iter().map(|store| &store.access).zip(&arguments[inputs.len()..]);
        let loaded = loads.iter().copied().zip(&arguments).chain(partials).collect_vec();
        let is_placed = |(_, node): (_, &Node<Leaf>)| matches!(node, Node::Gather(..) | Node::Leaf(Leaf::Index(_)));
        let counters = if op.body.iter().any(is_placed) { 0..op.dims.len() } else { 0..0 };
        let counters: PerDim<_> = counters.map(|dim| self.define(format_args!("linalg.index {dim} : index"))).collect();
        let nodes = self.body(op, &counters, |this, access, displacement| match displacement {
            Some(_) => this.extract(&flats[&access.value], access, displacement, &counters),
            None => loaded.iter().find(|(own, _)| *own == access).expect("each load is an operand").1.clone(),
        });
        let stored = op.stores.iter().zip(&outputs);
        let stored = stored.map(|(store, output)| self.bitcast(&nodes[store.value], output.ty.dtype).name).join(", ");
        let dtypes = outputs.iter().map(|output| output.ty.dtype).format(", ");
        self.line(format_args!("linalg.yield {stored} : {dtypes}"));
        self.close(format_args!("}} -> ({})", types(&results)));
        op.stores.iter().zip(results).for_each(|(store, result)| self.insert(result, &store.access, &op.dims));
    }
}

fn header(op: &Op, maps: &[Vec<Affine>], inputs: &[Ssa], outputs: &[Ssa]) -> String {
    let domain = (0..op.dims.len()).map(|dim| format!("d{dim}")).join(", ");
    let maps = maps.iter().map(|map| format!("affine_map<({domain}) -> ({})>", map.iter().map(expression).join(", ")));
    let iterators = op.dims.values().map(|dim| if dim.is_reduction() { "reduction" } else { "parallel" }).collect_vec();
    let ins = if inputs.is_empty() { String::new() } else { format!(" ins({} : {})", names(inputs), types(inputs)) };
    format!(
        "linalg.generic {{indexing_maps = [{}], iterator_types = {iterators:?}}}{ins} outs({} : {})",
        maps.format(", "),
        names(outputs),
        types(outputs)
    )
}

fn expression(index: &Affine) -> String {
    let term = |&(dim, factor): &(DimId, i64)| match factor {
        1 => format!("d{}", dim.as_u32()),
        _ => format!("d{} * {factor}", dim.as_u32()),
    };
    let constant = (index.constant != 0 || index.terms().is_empty()).then(|| index.constant.to_string());
    index.terms().iter().map(term).chain(constant).join(" + ")
}
