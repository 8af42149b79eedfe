//! What work costs on a family of cores. Every estimate that the lowering makes comes from these figures.
//!
//! There are two units. A *cycle* is the core's. A *slot* is the time in which the core issues one multiply-add of
//! whole vectors, which [`CostModel::cycles_per_slot`] turns into cycles.
//!
//! The figures for x86-64 were tuned by timing whole networks on one and two threads. No other family has been timed:
//! each takes those figures, with its own rate of arithmetic where that is plainly lower.

#[derive(Clone, Debug, PartialEq)]
pub struct CostModel {
    pub family: &'static str,
    /// The most multiply-add instructions that start in a cycle, and the most bits that they cover together.
    pub multiply_adds_per_cycle: f64,
    pub multiply_add_bits_per_cycle: f64,
    pub instructions: InstructionCosts,
    pub register_tile: RegisterTileCosts,
    pub memory: MemoryCosts,
    pub tasks: TaskCosts,
    pub winograd: WinogradCosts,
}

/// For one vector, in any loop nest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InstructionCosts {
    pub arithmetic_slots: f64,
    /// A division or a square root.
    pub division_slots: f64,
    /// A load of one element for all lanes.
    pub uniform_load_slots: f64,
    pub contiguous_load_slots: f64,
    /// A load with a short stride fetches several vectors, and shuffles them.
    pub shuffled_load_slots_per_vector: f64,
    pub transposed_load_slots: f64,
    pub gather_slots_per_lane: f64,
    pub contiguous_store_slots: f64,
    pub scatter_slots_per_lane: f64,
    /// Each halving of a vector, when its lanes are reduced to one.
    pub lane_reduction_slots_per_step: f64,
    /// The results of a depthwise convolution or a pool run side by side, and share their loads. Of what the taps of
    /// one would cost by the figures above, each result takes the first share, and each run the second.
    pub window_result_share: f64,
    pub window_run_share: f64,
    /// Entering and leaving the innermost loop.
    pub loop_cycles: f64,
}

/// For the inner loop of a matrix product or a convolution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegisterTileCosts {
    /// A step takes at least this long, since each multiply-add waits for the one before on its accumulator.
    pub latency_slots: f64,
    /// What each row adds to a step whose pairs are crossed. Such a loop leaves its broadcasts little room to issue.
    pub crossed_row_slots: f64,
    /// The least that such a product takes for weights from beyond the second-level cache.
    pub crossed_weight_cycles_per_byte: f64,
    /// What a load takes from the multiply-adds, even where they hide its latency.
    pub load_issue_slots: f64,
    /// What a broadcast takes more. It is 0 where a multiply-add can broadcast its own operand.
    pub broadcast_issue_slots: f64,
    /// A vector of weights from the second-level cache: its time where nothing hides it, and what it takes regardless.
    pub streamed_vector_slots: f64,
    pub streamed_issue_slots: f64,
    /// Entering and leaving a tile.
    pub overhead_slots: f64,
    /// Once a panel of weights takes more than `crowding_l2_share` of the second-level cache, it begins to push out the
    /// input. A panel that took a whole cache more would slow its tiles by the share `crowding_slowdown`.
    pub crowding_l2_share: f64,
    pub crowding_slowdown: f64,
    /// The share of the second-level cache in which an input keeps its place while weights stream past.
    pub usable_l2_share: f64,
    /// Weights that take at most this share of the first-level cache stay there.
    pub resident_l1_share: f64,
    /// Up to this share of it, all the panels of a tile are run through for each tile of rows.
    pub inner_panels_l1_share: f64,
    /// A sum is cut if its input and one row of that take more than these shares of the second-level cache.
    pub uncut_input_l2_share: f64,
    pub uncut_row_l2_share: f64,
    /// What a row may take once it is cut.
    pub cut_row_l2_share: f64,
}

/// Beyond what arithmetic hides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MemoryCosts {
    pub l2_cycles_per_byte: f64,
    pub l3_cycles_per_byte: f64,
    pub dram_cycles_per_byte: f64,
    /// For what another core wrote.
    pub other_core_cycles_per_byte: f64,
    /// Until the prefetchers follow the streams of weights that a kernel starts on.
    pub stream_start_cycles: f64,
    /// A task that stores a part of each row of a large tensor waits at each, for as long as so many bytes take.
    pub run_start_bytes: f64,
    /// So much arithmetic hides that wait.
    pub run_hiding_cycles_per_byte: f64,
    /// For moving the halo of a window within a thread's scratch.
    pub slide_cycles_per_byte: f64,
    /// The share of a fetch that is waited for, where a task reads again what the one before it did.
    pub refetch_share: f64,
    /// How a task's scratch overflows the first-level cache, and the second.
    pub scratch_leaves_l1: Overflow,
    pub scratch_leaves_l2: Overflow,
    /// The same for the third, in multiples of the second. It starts early, since all threads share that cache.
    pub scratch_leaves_l3: Overflow,
    /// How all that a task touches pushes what the task before left out of the second-level cache.
    pub task_evicts_l2: Overflow,
    /// How a thread's part of a tensor leaves the second-level cache between two steps.
    pub tensor_leaves_l2: Overflow,
    /// How a whole tensor leaves the third-level cache, in multiples of the second-level one.
    pub tensor_leaves_l3: Overflow,
}

/// Data starts to miss a cache at one multiple of that cache's size, and misses it always at another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overflow {
    pub starts: f64,
    pub ends: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TaskCosts {
    pub call_cycles: f64,
    pub task_cycles: f64,
    /// A task that takes less is mostly overhead.
    pub shortest_task_cycles: f64,
    /// Waking the threads for a step, and waiting for the last.
    pub barrier_cycles: f64,
    /// What that takes more each time that two threads double.
    pub barrier_cycles_per_doubling: f64,
    /// Cores differ in speed from moment to moment, so the last task to end keeps the others waiting for this share of
    /// it, for each doubling of the threads.
    pub straggler_share: f64,
    /// How often in a step a thread starts with empty scratch: at its own tasks, and when it steals.
    pub cold_starts_per_thread: f64,
    /// A plan for more threads that saves less is not worth its code: how the threads happen to wake matters more.
    pub least_saving_of_a_plan_cycles: f64,
}

/// In scalar multiply-adds of the convolution itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WinogradCosts {
    /// One transformed element, with its trip through the cache.
    pub float_transform_multiply_adds: f64,
    pub integer_transform_multiply_adds: f64,
    /// One weight from memory, where nothing hides the wait.
    pub weight_fetch_multiply_adds: f64,
    /// The estimates are rough and the weights grow, so Winograd's form must promise to cost at most this share.
    pub worthwhile_share: f64,
}

impl CostModel {
    /// Zen, and Intel's cores since Haswell, with vectors of up to 256 bits.
    pub const X86: Self = Self {
        family: "x86-64",
        multiply_adds_per_cycle: 2.0,
        multiply_add_bits_per_cycle: 512.0,
        instructions: InstructionCosts {
            arithmetic_slots: 0.6,
            division_slots: 6.0,
            uniform_load_slots: 0.2,
            contiguous_load_slots: 0.6,
            shuffled_load_slots_per_vector: 1.5,
            transposed_load_slots: 5.0,
            gather_slots_per_lane: 2.0,
            contiguous_store_slots: 1.5,
            scatter_slots_per_lane: 2.5,
            lane_reduction_slots_per_step: 3.0,
            window_result_share: 0.4,
            window_run_share: 1.4,
            loop_cycles: 0.5,
        },
        register_tile: RegisterTileCosts {
            latency_slots: 8.0,
            crossed_row_slots: 0.2,
            crossed_weight_cycles_per_byte: 0.27,
            load_issue_slots: 0.08,
            broadcast_issue_slots: 0.12,
            streamed_vector_slots: 4.0,
            streamed_issue_slots: 0.08,
            overhead_slots: 16.0,
            crowding_l2_share: 0.15,
            crowding_slowdown: 0.1,
            usable_l2_share: 0.75,
            resident_l1_share: 0.5,
            inner_panels_l1_share: 0.75,
            uncut_input_l2_share: 0.5,
            uncut_row_l2_share: 1.0 / 128.0,
            cut_row_l2_share: 1.0 / 256.0,
        },
        memory: MemoryCosts {
            l2_cycles_per_byte: 1.0 / 128.0,
            l3_cycles_per_byte: 1.0 / 24.0,
            dram_cycles_per_byte: 1.0 / 3.0,
            other_core_cycles_per_byte: 1.0 / 20.0,
            stream_start_cycles: 3000.0,
            run_start_bytes: 256.0,
            run_hiding_cycles_per_byte: 0.5,
            slide_cycles_per_byte: 1.0 / 32.0,
            refetch_share: 0.6,
            scratch_leaves_l1: Overflow { starts: 0.7, ends: 1.5 },
            scratch_leaves_l2: Overflow { starts: 0.4, ends: 1.1 },
            scratch_leaves_l3: Overflow { starts: 2.0, ends: 128.0 },
            task_evicts_l2: Overflow { starts: 0.6, ends: 1.2 },
            tensor_leaves_l2: Overflow { starts: 0.2, ends: 0.8 },
            tensor_leaves_l3: Overflow { starts: 2.0, ends: 16.0 },
        },
        tasks: TaskCosts {
            call_cycles: 40.0,
            task_cycles: 60.0,
            shortest_task_cycles: 300.0,
            barrier_cycles: 2500.0,
            barrier_cycles_per_doubling: 700.0,
            straggler_share: 0.04,
            cold_starts_per_thread: 1.25,
            least_saving_of_a_plan_cycles: 25000.0,
        },
        winograd: WinogradCosts {
            float_transform_multiply_adds: 11.0,
            integer_transform_multiply_adds: 6.0,
            weight_fetch_multiply_adds: 12.0,
            worthwhile_share: 0.85,
        },
    };

    /// The same cores with AVX-512, whose multiply-adds take a broadcast operand, and gain more on it than memory does.
    /// Most of them start two in a cycle, where one is counted, so a barrier takes the time of twice as many.
    pub const X86_AVX512: Self = Self {
        family: "x86-64 with AVX-512",
        register_tile: RegisterTileCosts { broadcast_issue_slots: 0.0, ..Self::X86.register_tile },
        tasks: TaskCosts { barrier_cycles: 5000.0, ..Self::X86.tasks },
        winograd: WinogradCosts { weight_fetch_multiply_adds: 18.0, ..Self::X86.winograd },
        ..Self::X86
    };

    /// Arm's large cores, and Apple's.
    pub const ARM_OUT_OF_ORDER: Self = Self { family: "out-of-order AArch64", ..Self::X86 };

    /// Arm's small cores and most of RISC-V's, which start one vector multiply-add in a cycle at best.
    pub const IN_ORDER: Self =
        Self { family: "in-order", multiply_adds_per_cycle: 1.0, multiply_add_bits_per_cycle: 128.0, ..Self::X86 };

    pub fn cycles_per_slot(&self, vector_bits: u32) -> f64 {
        self.multiply_adds_per_cycle.recip().max(f64::from(vector_bits) / self.multiply_add_bits_per_cycle)
    }
}

impl Overflow {
    /// The share of `bytes` that misses a cache of `cache_bytes`.
    pub fn missed_share(self, bytes: f64, cache_bytes: i64) -> f64 {
        let (start, end) = (self.starts * cache_bytes as f64, self.ends * cache_bytes as f64);
        ((bytes - start) / (end - start)).clamp(0.0, 1.0)
    }
}
