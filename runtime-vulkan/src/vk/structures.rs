//! Vulkan's structures and constants, as far as this runtime uses them. Tests hold each against the `ash` crate's.

use core::ffi::{c_char, c_void};

/// Any object. Null is 0, and destroying that does nothing.
pub type Handle = u64;

/// Declares structures that start with a type and a chain. `new` zeroes every other field.
macro_rules! tagged {
    ($($name:ident = $tag:literal { $($field:ident: $ty:ty),* $(,)? })*) => {
        $(
            #[repr(C)]
            pub struct $name {
                pub s_type: u32,
                pub p_next: *mut c_void,
                $(pub $field: $ty),*
            }

            impl $name {
                pub fn new() -> Self {
                    // SAFETY: it holds only numbers and raw pointers.
                    Self { s_type: $tag, ..unsafe { core::mem::zeroed() } }
                }
            }
        )*

        #[test]
        #[allow(deprecated, reason = "fields that are no longer used still take their room")]
        fn tagged_structures_are_vulkan_s() {
            $(
                assert_eq!($tag, ash::vk::$name::default().s_type.as_raw(), stringify!($name));
                same_layout!($name: p_next $(, $field)*);
            )*
        }
    };
}

macro_rules! plain {
    ($($name:ident { $($field:ident: $ty:ty),* $(,)? })*) => {
        $(
            #[derive(Clone, Copy)]
            #[repr(C)]
            pub struct $name {
                $(pub $field: $ty),*
            }
        )*

        #[test]
        fn plain_structures_are_vulkan_s() {
            $(same_layout!($name: $($field),*);)*
        }
    };
}

#[cfg(test)]
macro_rules! same_layout {
    ($name:ident: $($field:ident),*) => {
        assert_eq!(size_of::<$name>(), size_of::<ash::vk::$name>(), stringify!($name));
        $(assert_eq!(core::mem::offset_of!($name, $field), core::mem::offset_of!(ash::vk::$name, $field), stringify!($field));)*
    };
}

macro_rules! constants {
    ($($ty:ident { $($name:ident = $value:expr => $theirs:ident),* $(,)? })*) => {
        $($(pub const $name: u32 = $value;)*)*

        #[test]
        fn constants_are_vulkan_s() {
            $($(assert_eq!(i64::from($name.cast_signed()), i64::from(ash::vk::$ty::$theirs.as_raw()), stringify!($name));)*)*
        }
    };
}

tagged! {
    ApplicationInfo = 0 {
        p_application_name: *const c_char, application_version: u32, p_engine_name: *const c_char, engine_version: u32,
        api_version: u32,
    }
    InstanceCreateInfo = 1 {
        flags: u32, p_application_info: *const ApplicationInfo, enabled_layer_count: u32,
        pp_enabled_layer_names: *const c_void, enabled_extension_count: u32, pp_enabled_extension_names: *const c_void,
    }
    DeviceQueueCreateInfo = 2 { flags: u32, queue_family_index: u32, queue_count: u32, p_queue_priorities: *const f32 }
    DeviceCreateInfo = 3 {
        flags: u32, queue_create_info_count: u32, p_queue_create_infos: *const DeviceQueueCreateInfo,
        enabled_layer_count: u32, pp_enabled_layer_names: *const c_void, enabled_extension_count: u32,
        pp_enabled_extension_names: *const c_void, p_enabled_features: *const c_void,
    }
    SubmitInfo = 4 {
        wait_semaphore_count: u32, p_wait_semaphores: *const Handle, p_wait_dst_stage_mask: *const u32,
        command_buffer_count: u32, p_command_buffers: *const Handle, signal_semaphore_count: u32,
        p_signal_semaphores: *const Handle,
    }
    MemoryAllocateInfo = 5 { allocation_size: u64, memory_type_index: u32 }
    QueryPoolCreateInfo = 11 { flags: u32, query_type: u32, query_count: u32, pipeline_statistics: u32 }
    BufferCreateInfo = 12 {
        flags: u32, size: u64, usage: u32, sharing_mode: u32, queue_family_index_count: u32,
        p_queue_family_indices: *const u32,
    }
    ShaderModuleCreateInfo = 16 { flags: u32, code_size: usize, p_code: *const u32 }
    PipelineShaderStageCreateInfo = 18 {
        flags: u32, stage: u32, module: Handle, p_name: *const c_char, p_specialization_info: *const c_void,
    }
    ComputePipelineCreateInfo = 29 {
        flags: u32, stage: PipelineShaderStageCreateInfo, layout: Handle, base_pipeline_handle: Handle,
        base_pipeline_index: i32,
    }
    PipelineLayoutCreateInfo = 30 {
        flags: u32, set_layout_count: u32, p_set_layouts: *const Handle, push_constant_range_count: u32,
        p_push_constant_ranges: *const PushConstantRange,
    }
    CommandPoolCreateInfo = 39 { flags: u32, queue_family_index: u32 }
    CommandBufferAllocateInfo = 40 { command_pool: Handle, level: u32, command_buffer_count: u32 }
    CommandBufferBeginInfo = 42 { flags: u32, p_inheritance_info: *const c_void }
    MemoryBarrier = 46 { src_access_mask: u32, dst_access_mask: u32 }
    PhysicalDeviceFeatures2 = 1_000_059_000 { features: [u32; 55] }
    PhysicalDeviceProperties2 = 1_000_059_001 { properties: PhysicalDeviceProperties }
    MemoryAllocateFlagsInfo = 1_000_060_000 { flags: u32, device_mask: u32 }
    PhysicalDeviceSubgroupProperties = 1_000_094_000 {
        subgroup_size: u32, supported_stages: u32, supported_operations: u32, quad_operations_in_all_stages: u32,
    }
    PhysicalDeviceMaintenance3Properties = 1_000_168_000 { max_per_set_descriptors: u32, max_memory_allocation_size: u64 }
    // Each array is for floats of 16, 32 and 64 bits, and has the name of its first member.
    PhysicalDeviceFloatControlsProperties = 1_000_197_000 {
        denorm_behavior_independence: u32, rounding_mode_independence: u32,
        shader_signed_zero_inf_nan_preserve_float16: [u32; 3], shader_denorm_preserve_float16: [u32; 3],
        shader_denorm_flush_to_zero_float16: [u32; 3], shader_rounding_mode_rte_float16: [u32; 3],
        shader_rounding_mode_rtz_float16: [u32; 3],
    }
    BufferDeviceAddressInfo = 1_000_244_001 { buffer: Handle }
    PhysicalDeviceBufferDeviceAddressFeatures = 1_000_257_000 {
        buffer_device_address: u32, buffer_device_address_capture_replay: u32, buffer_device_address_multi_device: u32,
    }
    PhysicalDeviceShaderIntegerDotProductFeatures = 1_000_280_000 { shader_integer_dot_product: u32 }
}

plain! {
    PhysicalDeviceProperties {
        api_version: u32, driver_version: u32, vendor_id: u32, device_id: u32, device_type: u32,
        device_name: [c_char; 256], pipeline_cache_uuid: [u8; 16], limits: Limits, sparse_properties: [u32; 5],
    }
    QueueFamilyProperties {
        queue_flags: u32, queue_count: u32, timestamp_valid_bits: u32, min_image_transfer_granularity: [u32; 3],
    }
    MemoryType { property_flags: u32, heap_index: u32 }
    MemoryHeap { size: u64, flags: u32 }
    PhysicalDeviceMemoryProperties {
        memory_type_count: u32, memory_types: [MemoryType; 32], memory_heap_count: u32, memory_heaps: [MemoryHeap; 16],
    }
    MemoryRequirements { size: u64, alignment: u64, memory_type_bits: u32 }
    PushConstantRange { stage_flags: u32, offset: u32, size: u32 }
    BufferCopy { src_offset: u64, dst_offset: u64, size: u64 }
}

/// `VkPhysicalDeviceLimits`, as words.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Limits(pub [u32; 126]);

/// Positions among the [`Limits`], and among the features.
pub const MAX_SHARED_MEMORY: usize = 54;
pub const MAX_INVOCATIONS: usize = 58;
pub const MAX_WORKGROUP_WIDTH: usize = 59;
pub const TIMESTAMP_PERIOD: usize = 106;
pub const SHADER_FLOAT64: usize = 39;
pub const SHADER_INT64: usize = 40;

pub const fn version(major: u32, minor: u32) -> u32 {
    major << 22 | minor << 12
}

constants! {
    Result {
        INCOMPLETE = 5 => INCOMPLETE,
        OUT_OF_HOST_MEMORY = -1i32 as u32 => ERROR_OUT_OF_HOST_MEMORY,
        OUT_OF_DEVICE_MEMORY = -2i32 as u32 => ERROR_OUT_OF_DEVICE_MEMORY,
        DEVICE_LOST = -4i32 as u32 => ERROR_DEVICE_LOST,
        MEMORY_MAP_FAILED = -5i32 as u32 => ERROR_MEMORY_MAP_FAILED,
        TOO_MANY_OBJECTS = -10i32 as u32 => ERROR_TOO_MANY_OBJECTS,
    }
    PhysicalDeviceType { INTEGRATED_GPU = 1 => INTEGRATED_GPU, DISCRETE_GPU = 2 => DISCRETE_GPU, CPU = 4 => CPU }
    VendorId { VENDOR_MESA = 0x10005 => MESA }
    QueueFlags { QUEUE_COMPUTE = 2 => COMPUTE }
    SubgroupFeatureFlags { SUBGROUP_ARITHMETIC = 4 => ARITHMETIC }
    ShaderStageFlags { SHADER_COMPUTE = 0x20 => COMPUTE }
    MemoryPropertyFlags {
        DEVICE_LOCAL = 1 => DEVICE_LOCAL, HOST_VISIBLE = 2 => HOST_VISIBLE, HOST_COHERENT = 4 => HOST_COHERENT,
        HOST_CACHED = 8 => HOST_CACHED,
    }
    MemoryAllocateFlags { ALLOCATE_WITH_ADDRESS = 2 => DEVICE_ADDRESS }
    BufferUsageFlags {
        USAGE_SOURCE = 1 => TRANSFER_SRC, USAGE_DESTINATION = 2 => TRANSFER_DST, USAGE_STORAGE = 0x20 => STORAGE_BUFFER,
        USAGE_INDIRECT = 0x100 => INDIRECT_BUFFER, USAGE_ADDRESS = 0x2_0000 => SHADER_DEVICE_ADDRESS,
    }
    CommandPoolCreateFlags { POOL_RESETS_BUFFERS = 2 => RESET_COMMAND_BUFFER }
    PipelineBindPoint { BIND_COMPUTE = 1 => COMPUTE }
    QueryType { QUERY_TIMESTAMP = 2 => TIMESTAMP }
    QueryResultFlags { RESULT_64 = 1 => TYPE_64, RESULT_WAIT = 2 => WAIT }
    PipelineStageFlags {
        STAGE_INDIRECT = 2 => DRAW_INDIRECT, STAGE_COMPUTE = 0x800 => COMPUTE_SHADER, STAGE_TRANSFER = 0x1000 => TRANSFER,
        STAGE_BOTTOM = 0x2000 => BOTTOM_OF_PIPE, STAGE_HOST = 0x4000 => HOST,
    }
    AccessFlags {
        INDIRECT_READ = 1 => INDIRECT_COMMAND_READ, SHADER_READ = 0x20 => SHADER_READ, SHADER_WRITE = 0x40 => SHADER_WRITE,
        TRANSFER_READ = 0x800 => TRANSFER_READ, TRANSFER_WRITE = 0x1000 => TRANSFER_WRITE, HOST_READ = 0x2000 => HOST_READ,
    }
}

#[test]
fn positions_are_vulkan_s() {
    use core::mem::offset_of;

    use ash::vk::{PhysicalDeviceFeatures as Features, PhysicalDeviceLimits as Limits};
    let ours =
        [MAX_SHARED_MEMORY, MAX_INVOCATIONS, MAX_WORKGROUP_WIDTH, TIMESTAMP_PERIOD, SHADER_FLOAT64, SHADER_INT64];
    let theirs = [
        offset_of!(Limits, max_compute_shared_memory_size),
        offset_of!(Limits, max_compute_work_group_invocations),
        offset_of!(Limits, max_compute_work_group_size),
        offset_of!(Limits, timestamp_period),
        offset_of!(Features, shader_float64),
        offset_of!(Features, shader_int64),
    ];
    assert_eq!(ours.map(|position| 4 * position), theirs);
    assert_eq!(version(1, 3), ash::vk::API_VERSION_1_3);
}
