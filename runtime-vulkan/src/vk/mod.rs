//! The system's Vulkan loader, which is opened at run time so that a program starts without it.

mod structures;

use core::ffi::{CStr, c_char, c_void};
use core::ptr::null;

pub use self::structures::*;
use crate::abi::{self, Status};

const RTLD_NOW: i32 = 2;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: i32) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dlclose(library: *mut c_void) -> i32;
}

/// A `VkResult`.
#[derive(Clone, Copy)]
#[must_use]
#[repr(transparent)]
pub struct Outcome(u32);

/// No call here takes an allocator.
pub const NO_ALLOCATOR: *const c_void = null();

type Find = unsafe extern "C" fn(Handle, *const c_char) -> *mut c_void;
type Create<Info> = unsafe extern "C" fn(Handle, &Info, *const c_void, &mut Handle) -> Outcome;
type Destroy = unsafe extern "C" fn(Handle, Handle, *const c_void);

macro_rules! functions {
    ($($field:ident = $name:literal: $ty:ty;)*) => {
        pub struct Functions {
            $(pub $field: $ty),*
        }

        impl Functions {
            /// # Safety
            /// `find` is the loader's, and `instance` is alive.
            unsafe fn find(find: Find, instance: Handle) -> Option<Self> {
                // SAFETY: each function has the type that Vulkan's registry gives its name.
                unsafe { Some(Self { $($field: core::mem::transmute::<*mut c_void, Option<$ty>>(find(instance, $name.as_ptr()))?),* }) }
            }
        }
    };
}

functions! {
    enumerate_devices = c"vkEnumeratePhysicalDevices": unsafe extern "C" fn(Handle, &mut u32, *mut Handle) -> Outcome;
    get_properties = c"vkGetPhysicalDeviceProperties2": unsafe extern "C" fn(Handle, &mut PhysicalDeviceProperties2);
    get_features = c"vkGetPhysicalDeviceFeatures2": unsafe extern "C" fn(Handle, &mut PhysicalDeviceFeatures2);
    get_queue_families = c"vkGetPhysicalDeviceQueueFamilyProperties":
        unsafe extern "C" fn(Handle, &mut u32, *mut QueueFamilyProperties);
    get_memory_types = c"vkGetPhysicalDeviceMemoryProperties": unsafe extern "C" fn(Handle, &mut PhysicalDeviceMemoryProperties);
    create_device = c"vkCreateDevice": Create<DeviceCreateInfo>;
    destroy_device = c"vkDestroyDevice": unsafe extern "C" fn(Handle, *const c_void);
    get_queue = c"vkGetDeviceQueue": unsafe extern "C" fn(Handle, u32, u32, &mut Handle);
    submit = c"vkQueueSubmit": unsafe extern "C" fn(Handle, u32, &SubmitInfo, Handle) -> Outcome;
    wait = c"vkQueueWaitIdle": unsafe extern "C" fn(Handle) -> Outcome;

    create_buffer = c"vkCreateBuffer": Create<BufferCreateInfo>;
    destroy_buffer = c"vkDestroyBuffer": Destroy;
    get_requirements = c"vkGetBufferMemoryRequirements": unsafe extern "C" fn(Handle, Handle, &mut MemoryRequirements);
    allocate_memory = c"vkAllocateMemory": Create<MemoryAllocateInfo>;
    free_memory = c"vkFreeMemory": Destroy;
    bind_memory = c"vkBindBufferMemory": unsafe extern "C" fn(Handle, Handle, Handle, u64) -> Outcome;
    map_memory = c"vkMapMemory": unsafe extern "C" fn(Handle, Handle, u64, u64, u32, &mut *mut u8) -> Outcome;
    get_address = c"vkGetBufferDeviceAddress": unsafe extern "C" fn(Handle, &BufferDeviceAddressInfo) -> u64;

    create_shader = c"vkCreateShaderModule": Create<ShaderModuleCreateInfo>;
    destroy_shader = c"vkDestroyShaderModule": Destroy;
    create_layout = c"vkCreatePipelineLayout": Create<PipelineLayoutCreateInfo>;
    destroy_layout = c"vkDestroyPipelineLayout": Destroy;
    create_pipelines = c"vkCreateComputePipelines":
        unsafe extern "C" fn(Handle, Handle, u32, &ComputePipelineCreateInfo, *const c_void, &mut Handle) -> Outcome;
    destroy_pipeline = c"vkDestroyPipeline": Destroy;
    create_queries = c"vkCreateQueryPool": Create<QueryPoolCreateInfo>;
    destroy_queries = c"vkDestroyQueryPool": Destroy;
    read_queries = c"vkGetQueryPoolResults": unsafe extern "C" fn(Handle, Handle, u32, u32, usize, *mut u64, u64, u32) -> Outcome;

    create_pool = c"vkCreateCommandPool": Create<CommandPoolCreateInfo>;
    destroy_pool = c"vkDestroyCommandPool": Destroy;
    allocate_commands = c"vkAllocateCommandBuffers": unsafe extern "C" fn(Handle, &CommandBufferAllocateInfo, *mut Handle) -> Outcome;
    reset_commands = c"vkResetCommandBuffer": unsafe extern "C" fn(Handle, u32) -> Outcome;
    begin = c"vkBeginCommandBuffer": unsafe extern "C" fn(Handle, &CommandBufferBeginInfo) -> Outcome;
    end = c"vkEndCommandBuffer": unsafe extern "C" fn(Handle) -> Outcome;
    bind_pipeline = c"vkCmdBindPipeline": unsafe extern "C" fn(Handle, u32, Handle);
    push_constants = c"vkCmdPushConstants": unsafe extern "C" fn(Handle, Handle, u32, u32, u32, &u64);
    dispatch = c"vkCmdDispatch": unsafe extern "C" fn(Handle, u32, u32, u32);
    dispatch_indirect = c"vkCmdDispatchIndirect": unsafe extern "C" fn(Handle, Handle, u64);
    copy = c"vkCmdCopyBuffer": unsafe extern "C" fn(Handle, Handle, Handle, u32, &BufferCopy);
    fill = c"vkCmdFillBuffer": unsafe extern "C" fn(Handle, Handle, u64, u64, u32);
    barrier = c"vkCmdPipelineBarrier":
        unsafe extern "C" fn(Handle, u32, u32, u32, u32, &MemoryBarrier, u32, *const c_void, u32, *const c_void);
    reset_queries = c"vkCmdResetQueryPool": unsafe extern "C" fn(Handle, Handle, u32, u32);
    write_timestamp = c"vkCmdWriteTimestamp": unsafe extern "C" fn(Handle, u32, Handle, u32);
}

impl Outcome {
    /// Any failure but the want of memory or a lost device means that this device cannot run the model.
    pub fn status(self) -> Result<(), Status> {
        match self.0 {
            0 | INCOMPLETE => Ok(()),
            OUT_OF_HOST_MEMORY | OUT_OF_DEVICE_MEMORY | MEMORY_MAP_FAILED | TOO_MANY_OBJECTS => {
                Err(abi::OUT_OF_RESOURCES)
            }
            DEVICE_LOST => Err(abi::DEVICE_LOST),
            _ => Err(abi::NO_DEVICE),
        }
    }
}

/// Makes an object. Vulkan leaves the handle undefined after a failure.
///
/// # Safety
/// `info` is valid for `function`, and `parent` is alive.
pub unsafe fn create<Info>(function: Create<Info>, parent: Handle, info: &Info) -> Result<Handle, Status> {
    let mut handle = 0;
    // SAFETY: the caller's promise.
    unsafe { function(parent, info, NO_ALLOCATOR, &mut handle) }.status().map(|()| handle)
}

pub struct Instance {
    pub functions: Functions,
    pub owner: Owner,
}

/// Destroys the instance, and closes the loader.
pub struct Owner {
    pub handle: Handle,
    destroy: Option<unsafe extern "C" fn(Handle, *const c_void)>,
    library: *mut c_void,
}

impl Instance {
    pub fn open() -> Result<Self, (Status, &'static CStr)> {
        let too_old = (abi::NO_DEVICE, c"the Vulkan loader is older than version 1.2");
        // SAFETY: the names are C strings, the loader's functions have these types, and `info` outlives the call.
        unsafe {
            let library = dlopen(c"libvulkan.so.1".as_ptr(), RTLD_NOW);
            if library.is_null() {
                return Err((abi::NO_DEVICE, c"the Vulkan loader, libvulkan.so.1, is not installed"));
            }
            let mut owner = Owner { handle: 0, destroy: None, library };
            let find: Option<Find> = core::mem::transmute(dlsym(library, c"vkGetInstanceProcAddr".as_ptr()));
            let find = find.ok_or(too_old)?;
            let create: Option<unsafe extern "C" fn(&InstanceCreateInfo, *const c_void, &mut Handle) -> Outcome> =
                core::mem::transmute(find(0, c"vkCreateInstance".as_ptr()));
            let application = ApplicationInfo {
                p_engine_name: c"tosa-aot".as_ptr(),
                api_version: version(1, 3),
                ..ApplicationInfo::new()
            };
            let info = InstanceCreateInfo { p_application_info: &application, ..InstanceCreateInfo::new() };
            let created = create.ok_or(too_old)?(&info, NO_ALLOCATOR, &mut owner.handle).status();
            created.map_err(|status| (status, c"no Vulkan driver is installed, or none starts"))?;
            owner.destroy = core::mem::transmute::<*mut c_void, Option<unsafe extern "C" fn(Handle, *const c_void)>>(
                find(owner.handle, c"vkDestroyInstance".as_ptr()),
            );
            Ok(Self { functions: Functions::find(find, owner.handle).ok_or(too_old)?, owner })
        }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        // SAFETY: this value owns both, and whatever was made from the instance has been destroyed.
        unsafe {
            if let Some(destroy) = self.destroy {
                destroy(self.handle, NO_ALLOCATOR);
            }
            dlclose(self.library);
        }
    }
}
