//! A nest as text. It reads like linalg, but a position is in bytes:
//!
//! ```text
//! for a<8 b<32 reduce c<16
//!   r0 = 0.0, then add(r0, mul(v0[64a+4c], v4[4b+64c, b in panels of 16 every 1024]))
//!   v2[128a+4b] = r0
//! ```

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use tosa_aot_ir::linalg::write_body;

use super::{Guard, Leaf, Nest, Panels, Reference, ReferenceId, Span};

impl Display for Reference {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}", self.base, self.position)?;
        if let Some(Panels { dim, width, bytes, zipped }) = self.panels {
            write!(f, ", {dim} in panels of {width} every {bytes}")?;
            zipped.iter().try_for_each(|steps| write!(f, ", {steps} zipped"))?;
        }
        for Guard { index, extent, .. } in self.guards.iter().filter(|guard| !guard.is_also_an_end) {
            write!(f, " if 0<={index}<{extent}")?;
        }
        self.ends.iter().try_for_each(|end| end.fmt(f))?;
        if self.is_guarded() && !self.is_stored {
            write!(f, " else {:#x}", self.fill)?;
        }
        f.write_str("]")
    }
}

impl Display for Nest {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let reference = |&id: &ReferenceId| self.references[id].to_string();
        let leaf = |leaf: &Leaf| match leaf {
            Leaf::Load(id) => reference(id),
            Leaf::Word(bytes) => format!("word({})", bytes.iter().dedup().map(reference).join(", ")),
            &Leaf::Index(id) => format!("index({})", self.indices[id]),
            Leaf::Running(accumulator) | Leaf::Reduced(accumulator) => accumulator.to_string(),
        };
        writeln!(f, "{}", self.dims)?;
        for Span { position, bounds: [first, end], .. } in &self.spans {
            writeln!(f, "  only {} from {} to {}", self.indices[*position], reference(first), reference(end))?;
        }
        write_body(f, &self.body, &self.accumulators, &self.stores, leaf, reference)
    }
}
