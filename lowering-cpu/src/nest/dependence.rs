//! Which dimensions the values of a body depend on.

use tosa_aot_ir::linalg::DimId;
use tosa_aot_ir::scalar::{Node, NodeId};

use super::{Leaf, Nest, ReferenceId};

impl<Base> Nest<Base> {
    /// Whether any of some nodes may differ between two points that differ only in `dim`.
    pub fn may_change_along(&self, nodes: impl IntoIterator<Item = NodeId>, dim: DimId) -> bool {
        self.body.needed_by(nodes).filter_map(|(_, node)| node.leaf()).any(|leaf| match *leaf {
            Leaf::Load(reference) => self.references[reference].uses(dim),
            Leaf::Index(index) => self.indices[index].uses(dim),
            Leaf::Word(_) | Leaf::Running(_) | Leaf::Reduced(_) => true,
        })
    }

    /// Whether a load's displacement may. If not, its points along `dim` lie as evenly as those of any other load.
    pub fn is_gathered_along(&self, load: ReferenceId, dim: DimId) -> bool {
        let displacements = self.body.iter().filter_map(|(_, node)| match *node {
            Node::Gather(Leaf::Load(own), displacement) if own == load => Some(displacement),
            _ => None,
        });
        self.references[load].is_displaced && self.may_change_along(displacements, dim)
    }
}
