//! What a step computes, in the model's terms: its layers and their shapes.

use std::collections::HashMap;

use itertools::Itertools;
use tosa_aot_ir::graph::{Function, Op, Region};
use tosa_aot_ir::{Origin, SourceNodes, ValueType};

use crate::report::Layer;

/// The types of the operators of one function.
#[derive(Default)]
pub struct OperatorTypes(HashMap<Origin, Types>);

struct Types {
    is_product: bool,
    inputs: Vec<ValueType>,
    output: ValueType,
}

impl Types {
    /// How well the operator stands for a step: a product, or else what is largest and shrinks its operand.
    fn weight(&self) -> (bool, i64, bool) {
        let input = self.inputs.iter().map(|ty| ty.elements().most()).max().unwrap_or(0);
        let output = self.output.elements().most();
        (self.is_product, input.max(output), output < input)
    }
}

impl OperatorTypes {
    pub fn of(function: &Function) -> Self {
        let mut types = Self::default();
        types.add(function, &function.body);
        types
    }

    fn add(&mut self, function: &Function, region: &Region) {
        for node in &region.nodes {
            node.op.regions().for_each(|region| self.add(function, region));
            let (Some(&output), false) = (node.outputs.first(), matches!(node.op, Op::Const(_))) else { continue };
            let is_product = matches!(
                node.op,
                Op::MatMul { .. } | Op::Conv2d(_) | Op::Conv3d(_) | Op::DepthwiseConv2d(_) | Op::TransposeConv2d(_)
            );
            // The others are biases, zero points and the like.
            let inputs = node.inputs.iter().take(2).map(|&input| &function.types[input]);
            let inputs = inputs.filter(|ty| is_product || ty.elements().most() > 1).cloned().collect();
            let own = Types { is_product, inputs, output: function.types[output].clone() };
            let origin = Origin { location: node.location, operator: node.op.name() };
            if self.0.get(&origin).is_none_or(|other| other.weight() < own.weight()) {
                self.0.insert(origin, own);
            }
        }
    }

    /// Each product among a step's operators, or else the one operator that stands for it best.
    pub fn layers(&self, origins: &[Origin], nodes: &SourceNodes) -> Vec<Layer> {
        let known = origins.iter().filter_map(|origin| Some((origin, self.0.get(origin)?)));
        let mut main = known.clone().filter(|(_, types)| types.is_product).collect_vec();
        if main.is_empty() {
            main.extend(known.max_by_key(|(_, types)| types.weight()));
        }
        let layer = |(&Origin { location, operator }, types): (&Origin, &Types)| Layer {
            // TFLite joins the names of all that it has fused.
            name: nodes
                .get(location)
                .and_then(|node| node.name.split(';').next())
                .or(nodes.layer(location))
                .map(Into::into),
            operator: operator.into(),
            inputs: types.inputs.iter().map(spell).collect(),
            output: spell(&types.output),
        };
        main.into_iter().map(layer).collect()
    }
}

/// As `1x{tokens}x384xf32`.
fn spell(ty: &ValueType) -> String {
    let text = ty.to_string();
    text["tensor<".len()..text.len() - 1].to_owned()
}
