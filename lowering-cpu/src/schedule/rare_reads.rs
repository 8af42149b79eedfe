//! Lets a slow path read its weights from the panels that a product reads, so that they are stored once.

use super::Scheduled;
use super::pack::Packer;
use super::stage::{Schedule, Stage};

pub fn read_from_panels(functions: &mut [Scheduled], packer: &Packer) {
    for Scheduled { values, stages, .. } in functions {
        for Stage { nest, schedule, .. } in stages.values_mut().filter(|stage| stage.nest.reduces_rarely) {
            let Schedule::General(schedule) = schedule else { continue };
            for id in nest.references.keys() {
                let reference = &nest.references[id];
                if let Some(weight) = values[reference.base].weight().filter(|_| !nest.is_usual(reference))
                    && let Some((packed, position, panels)) = packer.locate(weight, reference, &nest.dims)
                    && schedule.vectors.dim == Some(panels.dim)
                    && panels.width % schedule.tile_multiple == 0
                {
                    schedule.tile_multiple = panels.width;
                    let reference = &mut nest.references[id];
                    (reference.base, reference.position) = (values.push(packed.into()), position);
                    reference.panels = Some(panels);
                }
            }
        }
    }
}
