//! A logical device, and the objects that a context makes on it. Dropping it destroys them, however many were made.

use core::ptr::null_mut;

use crate::abi::{OUT_OF_RESOURCES, Status};
use crate::adapter::{Adapter, Features};
use crate::entry::TOSA_AOT_TABLES;
use crate::tables::{Variant, buffer, feature};
use crate::vk::{self, Handle, Instance, NO_ALLOCATOR};

/// Weights pass through mapped memory in pieces of at least this size.
const UPLOAD_BYTES: u64 = 4 << 20;

const MAPPABLE: u32 = vk::HOST_VISIBLE | vk::HOST_COHERENT;
/// Memory that is as good for the device as for the host. A discrete GPU's own is slow for the host to read.
const UNIFIED: u32 = MAPPABLE | vk::HOST_CACHED | vk::DEVICE_LOCAL;

#[derive(Clone, Copy, Default)]
pub struct Buffer {
    pub handle: Handle,
    memory: Handle,
    pub address: u64,
}

/// Lists in the context's memory, which start as zeros.
pub struct Objects {
    pub buffers: &'static mut [Buffer],
    pub pipelines: &'static mut [Handle],
    /// Two for copies, and one for each run.
    pub commands: &'static mut [Handle],
}

pub struct Device {
    pub adapter: Adapter,
    pub variant: &'static Variant,
    pub handle: Handle,
    pub queue: Handle,
    pub layout: Handle,
    pool: Handle,
    /// Null until there is a profile.
    pub queries: Handle,
    pub objects: Objects,
    /// The host's copy of the exchange buffer. Null if the host maps that itself.
    pub staging: Buffer,
    pub mapped: *mut u8,
    pub mapped_bytes: u64,
    pub instance: Instance,
}

impl Device {
    pub fn new(
        instance: Instance,
        adapter: Adapter,
        variant: &'static Variant,
        objects: Objects,
    ) -> Result<Self, Status> {
        let mut device = Self {
            adapter,
            variant,
            handle: 0,
            queue: 0,
            layout: 0,
            pool: 0,
            queries: 0,
            objects,
            staging: Buffer::default(),
            mapped: null_mut(),
            mapped_bytes: 0,
            instance,
        };
        device.open()?;
        device.make_buffers()?;
        device.make_pipelines()?;
        Ok(device)
    }

    pub fn vk(&self) -> &vk::Functions {
        &self.instance.functions
    }

    pub fn buffer(&self, index: usize) -> Buffer {
        self.objects.buffers.get(index).copied().unwrap_or_default()
    }

    fn open(&mut self) -> Result<(), Status> {
        let needs = |bit: u32| u32::from(self.variant.features & bit != 0);
        let mut features = Features::default();
        features.core.features[vk::SHADER_FLOAT64] = needs(feature::FLOAT64);
        features.core.features[vk::SHADER_INT64] = needs(feature::INT64);
        features.dot.shader_integer_dot_product = needs(feature::INTEGER_DOT);
        features.addresses.buffer_device_address = 1;
        let (queue_family_index, vk) = (self.adapter.queue_family, &self.instance.functions);
        let queue = vk::DeviceQueueCreateInfo {
            queue_family_index,
            queue_count: 1,
            p_queue_priorities: &1.0,
            ..vk::DeviceQueueCreateInfo::new()
        };
        let info = vk::DeviceCreateInfo {
            p_next: core::ptr::from_mut(features.chained(needs(feature::INTEGER_DOT) != 0)).cast(),
            queue_create_info_count: 1,
            p_queue_create_infos: &queue,
            ..vk::DeviceCreateInfo::new()
        };
        let pool = vk::CommandPoolCreateInfo {
            flags: vk::POOL_RESETS_BUFFERS,
            queue_family_index,
            ..vk::CommandPoolCreateInfo::new()
        };
        // SAFETY: the adapter has these features and this family, and `commands` has room for what is allocated.
        unsafe {
            self.handle = vk::create(vk.create_device, self.adapter.handle, &info)?;
            (vk.get_queue)(self.handle, queue_family_index, 0, &mut self.queue);
            self.pool = vk::create(vk.create_pool, self.handle, &pool)?;
            let (command_pool, command_buffer_count) = (self.pool, self.objects.commands.len() as u32);
            let info = vk::CommandBufferAllocateInfo {
                command_pool,
                command_buffer_count,
                ..vk::CommandBufferAllocateInfo::new()
            };
            (vk.allocate_commands)(self.handle, &info, self.objects.commands.as_mut_ptr()).status()
        }
    }

    fn make_buffers(&mut self) -> Result<(), Status> {
        let all = &*TOSA_AOT_TABLES.buffers;
        let uploaded = all.iter().flat_map(|own| own.pieces.iter()).map(|piece| piece.bytes.len() as u64).max();
        for (index, own) in all.iter().enumerate().filter(|(_, own)| own.bytes > 0) {
            let mut made = Buffer::default();
            let outcome = match index {
                buffer::EXCHANGE => self.make_exchange(own.bytes, uploaded.unwrap_or(0).min(UPLOAD_BYTES), &mut made),
                _ => self.make_buffer(own.bytes, &[vk::DEVICE_LOCAL, 0], &mut made).map(|_| ()),
            };
            self.objects.buffers.iter_mut().skip(index).take(1).for_each(|place| *place = made);
            outcome?;
        }
        Ok(())
    }

    fn make_exchange(&mut self, bytes: u64, upload_bytes: u64, made: &mut Buffer) -> Result<(), Status> {
        self.mapped_bytes = bytes.max(upload_bytes).next_multiple_of(64);
        let mut memory = self
            .make_buffer(self.mapped_bytes, &[UNIFIED, vk::DEVICE_LOCAL, 0], made)
            .map(|flags| (flags, made.memory))?;
        if memory.0 != UNIFIED {
            let mut staging = Buffer::default();
            let outcome = self.make_buffer(self.mapped_bytes, &[MAPPABLE | vk::HOST_CACHED, MAPPABLE], &mut staging);
            self.staging = staging;
            memory = (outcome?, staging.memory);
        }
        // SAFETY: the memory is the host's to map, and is at least this long.
        unsafe {
            (self.instance.functions.map_memory)(self.handle, memory.1, 0, self.mapped_bytes, 0, &mut self.mapped)
        }
        .status()
    }

    /// Takes memory with the first of the `wishes` that there is any for, and returns that wish. Even after a failure,
    /// `made` has whatever must be destroyed.
    fn make_buffer(&self, size: u64, wishes: &[u32], made: &mut Buffer) -> Result<u32, Status> {
        if size > self.adapter.largest_allocation {
            return Err(OUT_OF_RESOURCES);
        }
        let usage =
            vk::USAGE_SOURCE | vk::USAGE_DESTINATION | vk::USAGE_STORAGE | vk::USAGE_INDIRECT | vk::USAGE_ADDRESS;
        let (vk, info) = (self.vk(), vk::BufferCreateInfo { size, usage, ..vk::BufferCreateInfo::new() });
        let mut flags =
            vk::MemoryAllocateFlagsInfo { flags: vk::ALLOCATE_WITH_ADDRESS, ..vk::MemoryAllocateFlagsInfo::new() };
        // SAFETY: the device is alive, zeros make valid results to fill, and the memory is as the buffer requires.
        unsafe {
            made.handle = vk::create(vk.create_buffer, self.handle, &info)?;
            let (mut required, mut offered) = (core::mem::zeroed(), core::mem::zeroed());
            (vk.get_requirements)(self.handle, made.handle, &mut required);
            (vk.get_memory_types)(self.adapter.handle, &mut offered);
            let suits = |wish: u32, index: u32, own: &vk::MemoryType| {
                let is_large =
                    offered.memory_heaps.get(own.heap_index as usize).is_some_and(|heap| heap.size >= required.size);
                required.memory_type_bits >> index & 1 != 0 && own.property_flags & wish == wish && is_large
            };
            let mut choices = wishes.iter().filter_map(|&wish| {
                let mut types = (0..offered.memory_type_count).zip(&offered.memory_types);
                types.find(|&(index, own)| suits(wish, index, own)).map(|(index, _)| (wish, index))
            });
            let (wish, memory_type_index) = choices.next().ok_or(OUT_OF_RESOURCES)?;
            let (p_next, allocation_size) = ((&raw mut flags).cast(), required.size);
            let info =
                vk::MemoryAllocateInfo { p_next, allocation_size, memory_type_index, ..vk::MemoryAllocateInfo::new() };
            made.memory = vk::create(vk.allocate_memory, self.handle, &info)?;
            (vk.bind_memory)(self.handle, made.handle, made.memory, 0).status()?;
            let info = vk::BufferDeviceAddressInfo { buffer: made.handle, ..vk::BufferDeviceAddressInfo::new() };
            made.address = (vk.get_address)(self.handle, &info);
            Ok(wish)
        }
    }

    fn make_pipelines(&mut self) -> Result<(), Status> {
        let (vk, row) =
            (&self.instance.functions, vk::PushConstantRange { stage_flags: vk::SHADER_COMPUTE, offset: 0, size: 8 });
        let info = vk::PipelineLayoutCreateInfo {
            push_constant_range_count: 1,
            p_push_constant_ranges: &row,
            ..vk::PipelineLayoutCreateInfo::new()
        };
        // SAFETY: the device is alive, and has all that the variant's modules need.
        unsafe {
            self.layout = vk::create(vk.create_layout, self.handle, &info)?;
            for (pipeline, words) in self.objects.pipelines.iter_mut().zip(self.variant.kernels.iter()) {
                let info = vk::ShaderModuleCreateInfo {
                    code_size: 4 * words.len(),
                    p_code: words.as_ptr(),
                    ..vk::ShaderModuleCreateInfo::new()
                };
                let module = vk::create(vk.create_shader, self.handle, &info)?;
                let stage = vk::PipelineShaderStageCreateInfo {
                    stage: vk::SHADER_COMPUTE,
                    module,
                    p_name: c"main".as_ptr(),
                    ..vk::PipelineShaderStageCreateInfo::new()
                };
                let info = vk::ComputePipelineCreateInfo {
                    stage,
                    layout: self.layout,
                    ..vk::ComputePipelineCreateInfo::new()
                };
                // A pipeline that fails is null.
                let outcome = (vk.create_pipelines)(self.handle, 0, 1, &info, NO_ALLOCATOR, pipeline);
                (vk.destroy_shader)(self.handle, module, NO_ALLOCATOR);
                outcome.status()?;
            }
        }
        Ok(())
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if self.handle == 0 {
            return;
        }
        let (vk, device) = (self.vk(), self.handle);
        // SAFETY: each object is this device's or null. Once the wait ends, or the device is lost, none is in use.
        unsafe {
            let _ = (vk.wait)(self.queue);
            (vk.destroy_pool)(device, self.pool, NO_ALLOCATOR);
            (vk.destroy_queries)(device, self.queries, NO_ALLOCATOR);
            self.objects.pipelines.iter().for_each(|&pipeline| (vk.destroy_pipeline)(device, pipeline, NO_ALLOCATOR));
            (vk.destroy_layout)(device, self.layout, NO_ALLOCATOR);
            for buffer in self.objects.buffers.iter().chain([&self.staging]) {
                (vk.destroy_buffer)(device, buffer.handle, NO_ALLOCATOR);
                (vk.free_memory)(device, buffer.memory, NO_ALLOCATOR);
            }
            (vk.destroy_device)(device, NO_ALLOCATOR);
        }
    }
}
