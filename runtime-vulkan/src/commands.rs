//! Records and submits command buffers. Each ends with a barrier for all that may follow it, the host included.

use core::ptr::null;

use crate::abi::{DEVICE_LOST, Status};
use crate::device::Device;
use crate::entry::TOSA_AOT_TABLES;
use crate::tables::{GROUPS_PER_AXIS, Run, buffer, exchange};
use crate::vk::{self, Handle};

/// The command buffers for copies before and after a submission's runs.
pub const BEFORE: usize = 0;
pub const AFTER: usize = 1;
pub const FIRST_RUN: usize = 2;

/// A command buffer that is being recorded.
pub struct Recorder<'a> {
    device: &'a Device,
    commands: Handle,
}

/// So many workgroups, or a few more.
pub fn grid(groups: u32) -> [u32; 3] {
    [groups.min(GROUPS_PER_AXIS), groups.div_ceil(GROUPS_PER_AXIS), 1]
}

impl Device {
    pub fn commands(&self, index: usize) -> Handle {
        self.objects.commands.get(index).copied().unwrap_or(0)
    }

    /// Records a command buffer anew, and returns it.
    pub fn record(&self, index: usize, contents: impl FnOnce(&Recorder)) -> Result<Handle, Status> {
        let recorder = Recorder { device: self, commands: self.commands(index) };
        // SAFETY: every submission is waited for, so the buffer is not in use. A failure may have left it half recorded.
        unsafe {
            (self.vk().reset_commands)(recorder.commands, 0).status()?;
            (self.vk().begin)(recorder.commands, &vk::CommandBufferBeginInfo::new()).status()?;
            contents(&recorder);
            recorder.wait_for_all();
            (self.vk().end)(recorder.commands).status().map(|()| recorder.commands)
        }
    }

    /// Returns once they have run.
    pub fn submit(&self, commands: &[Handle]) -> Result<(), Status> {
        let info = vk::SubmitInfo {
            command_buffer_count: commands.len() as u32,
            p_command_buffers: commands.as_ptr(),
            ..vk::SubmitInfo::new()
        };
        // SAFETY: they have been recorded, and one caller at a time has the queue.
        unsafe {
            (self.vk().submit)(self.queue, 1, &info, 0).status()?;
            // Work that could not be waited for may still be running, so nothing may be submitted again.
            (self.vk().wait)(self.queue).status().map_err(|_| DEVICE_LOST)
        }
    }

    /// If `is_timed`, no two dispatches overlap, and a timestamp stands on each side of each.
    pub fn record_runs(&mut self, is_timed: bool) -> Result<(), Status> {
        if is_timed && self.queries == 0 {
            let query_count = (TOSA_AOT_TABLES.dispatches.len() + TOSA_AOT_TABLES.runs.len()).max(1) as u32;
            let info = vk::QueryPoolCreateInfo {
                query_type: vk::QUERY_TIMESTAMP,
                query_count,
                ..vk::QueryPoolCreateInfo::new()
            };
            // SAFETY: the device is alive.
            self.queries = unsafe { vk::create(self.vk().create_queries, self.handle, &info) }?;
        }
        TOSA_AOT_TABLES.runs.iter().enumerate().try_for_each(|(number, run)| {
            self.record(FIRST_RUN + number, |recorder| recorder.run(run, is_timed.then_some(number))).map(|_| ())
        })
    }

    /// How long a dispatch of a timed run took when that was last submitted.
    pub fn nanoseconds(&self, run: usize, dispatch: usize) -> Result<u64, Status> {
        let (mut ticks, flags) = ([0u64; 2], vk::RESULT_64 | vk::RESULT_WAIT);
        // SAFETY: the run has written both queries, and they fit.
        unsafe {
            (self.vk().read_queries)(
                self.handle,
                self.queries,
                (run + dispatch) as u32,
                2,
                16,
                ticks.as_mut_ptr(),
                8,
                flags,
            )
        }
        .status()?;
        let elapsed = ticks[1].wrapping_sub(ticks[0]) & u64::MAX.wrapping_shr(64 - self.adapter.timestamp_bits);
        Ok((elapsed as f64 * f64::from(self.adapter.timestamp_period)) as u64)
    }
}

impl Recorder<'_> {
    pub fn copy(&self, from: Handle, src_offset: u64, to: Handle, dst_offset: u64, size: u64) {
        if size > 0 {
            // SAFETY: callers name ranges within their buffers.
            unsafe {
                (self.device.vk().copy)(self.commands, from, to, 1, &vk::BufferCopy { src_offset, dst_offset, size })
            };
        }
    }

    pub fn clear(&self, buffer: Handle) {
        const WHOLE: u64 = u64::MAX;
        // SAFETY: the buffer is alive.
        unsafe { (self.device.vk().fill)(self.commands, buffer, 0, WHOLE, 0) };
    }

    /// A run that is timed has its `number`, which parts its queries from those of the run before.
    fn run(&self, run: &Run, number: Option<usize>) {
        let (Self { device, commands }, vk) = (self, self.device.vk());
        let (rows, exchange) = (device.buffer(buffer::ROWS).address, device.buffer(buffer::EXCHANGE).handle);
        let all = TOSA_AOT_TABLES.dispatches.iter().zip(device.variant.launches.iter()).enumerate();
        // SAFETY: the compiler has made each dispatch fit its kernel, and the pool has a query for each timestamp.
        unsafe {
            let stamp = |dispatch: usize| {
                if let Some(number) = number {
                    (vk.write_timestamp)(*commands, vk::STAGE_BOTTOM, device.queries, (number + dispatch) as u32);
                }
            };
            if let Some(number) = number {
                let count = (run.end_dispatch - run.first_dispatch + 1) as u32;
                (vk.reset_queries)(*commands, device.queries, (number + run.first_dispatch) as u32, count);
            }
            stamp(run.first_dispatch);
            for (index, (dispatch, launch)) in all.take(run.end_dispatch).skip(run.first_dispatch) {
                if dispatch.waits != 0 || number.is_some() {
                    self.barrier([vk::STAGE_COMPUTE; 2], [vk::SHADER_WRITE, vk::SHADER_READ | vk::SHADER_WRITE]);
                }
                let pipeline = device.objects.pipelines.get(launch.kernel as usize).copied().unwrap_or(0);
                (vk.bind_pipeline)(*commands, vk::BIND_COMPUTE, pipeline);
                (vk.push_constants)(
                    *commands,
                    device.layout,
                    vk::SHADER_COMPUTE,
                    0,
                    8,
                    &(rows + 8 * u64::from(dispatch.row)),
                );
                if launch.varies != 0 {
                    (vk.dispatch_indirect)(*commands, exchange, exchange::grid(launch.groups as usize) as u64);
                } else {
                    let [x, y, z] = grid(launch.groups);
                    (vk.dispatch)(*commands, x, y, z);
                }
                stamp(index + 1);
            }
        }
        if run.fetched_bytes > 0 {
            self.wait_for_all();
            let from = device.buffer(run.fetched.buffer).handle;
            self.copy(from, run.fetched.offset, exchange, exchange::FETCHED as u64, run.fetched_bytes);
        }
    }

    fn wait_for_all(&self) {
        let (stages, writes) =
            (vk::STAGE_COMPUTE | vk::STAGE_TRANSFER | vk::STAGE_INDIRECT, vk::SHADER_WRITE | vk::TRANSFER_WRITE);
        let reads = vk::SHADER_READ | vk::TRANSFER_READ | vk::INDIRECT_READ | vk::HOST_READ;
        self.barrier([stages, stages | vk::STAGE_HOST], [writes, reads | writes]);
    }

    /// Each pair is what comes before it, and what comes after.
    fn barrier(&self, [before, after]: [u32; 2], [src_access_mask, dst_access_mask]: [u32; 2]) {
        let barrier = vk::MemoryBarrier { src_access_mask, dst_access_mask, ..vk::MemoryBarrier::new() };
        // SAFETY: the buffer is being recorded, and the stages can make these accesses.
        unsafe { (self.device.vk().barrier)(self.commands, before, after, 0, 1, &barrier, 0, null(), 0, null()) };
    }
}
