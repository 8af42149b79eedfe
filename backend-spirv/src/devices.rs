//! What schedules know of each class of device. An artifact has kernels for every row, and `create` picks one.

use tosa_aot_ir_gpu::DeviceClass;

pub struct Tuning {
    pub class: DeviceClass,
    /// Whether kernels use the dot product of four bytes, and ask for rounding to even. A device that lacks either
    /// falls back on a row without.
    pub has_dot_product: bool,
    pub rounds_to_even: bool,
    /// The invocations of a workgroup, where nothing else decides.
    pub invocations: i64,
    /// With fewer invocations than this in a dispatch, cores idle.
    pub busy_invocations: i64,
    /// How many invocations should load neighboring elements of a row.
    pub coalesced: i64,
    /// The results that one invocation keeps in registers, where it loads its own operands.
    pub rows: i64,
    pub columns: i64,
    /// Whether a load costs far less if the whole workgroup makes the same one. Each then takes one tile of weights.
    pub broadcasts_weights: bool,
    /// From the largest. Empty where shared memory is no faster than the cache.
    pub shared_tiles: &'static [SharedTile],
    /// With fewer of those tiles than this, cores idle.
    pub busy_groups: i64,
}

/// A product's tile in shared memory. Each pair is rows and columns.
#[derive(Clone, Copy)]
pub struct SharedTile {
    pub of_group: [i64; 2],
    /// The columns are whole vectors.
    pub of_invocation: [i64; 2],
    /// The steps of the depth that are staged at once.
    pub depth: i64,
}

const fn tile(of_group: [i64; 2], of_invocation: [i64; 2], depth: i64) -> SharedTile {
    SharedTile { of_group, of_invocation, depth }
}

pub const TUNINGS: [Tuning; 3] = [
    Tuning {
        class: DeviceClass::Desktop,
        has_dot_product: true,
        rounds_to_even: true,
        invocations: 256,
        busy_invocations: 32_768,
        coalesced: 32,
        rows: 4,
        columns: 4,
        broadcasts_weights: false,
        shared_tiles: &[
            tile([128, 128], [8, 8], 16),
            tile([64, 64], [4, 4], 16),
            tile([128, 32], [4, 4], 16),
            tile([128, 16], [4, 4], 16),
            tile([32, 32], [2, 4], 32),
            tile([16, 32], [1, 4], 32),
        ],
        busy_groups: 128,
    },
    // Mali keeps a workgroup's memory in its ordinary cache, and both it and Adreno have few registers.
    Tuning {
        class: DeviceClass::Mobile,
        has_dot_product: true,
        rounds_to_even: true,
        invocations: 128,
        busy_invocations: 4096,
        coalesced: 16,
        rows: 4,
        columns: 8,
        broadcasts_weights: false,
        shared_tiles: &[],
        busy_groups: 0,
    },
    // A subgroup is one vector of the CPU, so a load that differs among its lanes is a gather. This row asks least of
    // a device.
    Tuning {
        class: DeviceClass::Software,
        has_dot_product: false,
        rounds_to_even: false,
        invocations: 64,
        busy_invocations: 16,
        coalesced: 1,
        rows: 2,
        columns: 32,
        broadcasts_weights: true,
        shared_tiles: &[],
        busy_groups: 0,
    },
];

impl SharedTile {
    /// How many invocations lie along the rows, and along the columns.
    pub fn lanes(self) -> [i64; 2] {
        [0, 1].map(|side| self.of_group[side] / self.of_invocation[side])
    }
}
