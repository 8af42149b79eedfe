//! What a physical device offers, and which of a model's variants suits it.

use core::ffi::CStr;

use crate::tables::{DeviceClass, Variant, feature};
use crate::vk::{self, Handle};

/// The PCI vendors whose integrated GPUs are made like discrete ones: AMD, NVIDIA and Intel.
const DESKTOP_VENDORS: [u32; 3] = [0x1002, 0x10de, 0x8086];

/// In the order of the bits of [`feature`].
const MISSING: [&CStr; 8] = [
    c"the Vulkan device lacks shaderFloat64",
    c"the Vulkan device lacks shaderInt64",
    c"the Vulkan device lacks shaderIntegerDotProduct",
    c"the Vulkan device lacks subgroup arithmetic",
    c"the Vulkan device lacks shaderSignedZeroInfNanPreserveFloat32",
    c"the Vulkan device lacks shaderSignedZeroInfNanPreserveFloat64",
    c"the Vulkan device lacks shaderRoundingModeRTEFloat32",
    c"the Vulkan device lacks shaderRoundingModeRTEFloat64",
];

#[derive(Clone, Copy)]
pub struct Adapter {
    pub handle: Handle,
    pub class: DeviceClass,
    /// Higher for a faster kind of device.
    pub rank: u32,
    features: u32,
    invocations: u32,
    shared_bytes: u32,
    pub largest_allocation: u64,
    pub queue_family: u32,
    /// The bits of a timestamp that count, and the nanoseconds of one tick.
    pub timestamp_bits: u32,
    pub timestamp_period: f32,
}

impl Adapter {
    /// Fails for a device that can run no model.
    ///
    /// # Safety
    /// `handle` is a physical device of the instance that `vk` came from.
    pub unsafe fn describe(vk: &vk::Functions, handle: Handle) -> Result<Self, &'static CStr> {
        let mut all = vk::PhysicalDeviceProperties2::new();
        // SAFETY: the caller's promise.
        unsafe { (vk.get_properties)(handle, &mut all) };
        let vk::PhysicalDeviceProperties { api_version, vendor_id, device_type, limits: vk::Limits(limits), .. } =
            all.properties;
        if api_version < vk::version(1, 2) {
            return Err(c"the Vulkan device is older than version 1.2");
        }
        // It ends an invocation's loops after 65,535 rounds, without a word, and makes ∞ · 0 zero.
        if (vendor_id, device_type) == (vk::VENDOR_MESA, vk::CPU) && api_version < vk::version(1, 4) {
            return Err(c"lavapipe gives wrong results before Mesa 25");
        }

        let (mut floats, mut subgroups) =
            (vk::PhysicalDeviceFloatControlsProperties::new(), vk::PhysicalDeviceSubgroupProperties::new());
        let mut memory = vk::PhysicalDeviceMaintenance3Properties::new();
        subgroups.p_next = (&raw mut memory).cast();
        floats.p_next = (&raw mut subgroups).cast();
        all.p_next = (&raw mut floats).cast();
        let mut features = Features::default();
        // SAFETY: as above. The device's version has each structure in the chains, and they outlive the calls.
        unsafe {
            (vk.get_properties)(handle, &mut all);
            (vk.get_features)(handle, features.chained(api_version >= vk::version(1, 3)));
        }
        if features.addresses.buffer_device_address == 0 {
            return Err(c"the Vulkan device lacks bufferDeviceAddress");
        }
        let ([_, special_32, special_64], [_, even_32, even_64]) =
            (floats.shader_signed_zero_inf_nan_preserve_float16, floats.shader_rounding_mode_rte_float16);
        let offered = [
            (feature::FLOAT64, features.core.features[vk::SHADER_FLOAT64]),
            (feature::INT64, features.core.features[vk::SHADER_INT64]),
            (feature::INTEGER_DOT, features.dot.shader_integer_dot_product),
            (feature::SUBGROUP_ARITHMETIC, subgroups.supported_operations & vk::SUBGROUP_ARITHMETIC),
            (feature::SPECIAL_VALUES_32, special_32),
            (feature::SPECIAL_VALUES_64, special_64),
            (feature::ROUND_TO_EVEN_32, even_32),
            (feature::ROUND_TO_EVEN_64, even_64),
        ];

        // SAFETY: the caller's promise.
        let (queue_family, timestamp_bits) =
            unsafe { compute_queue(vk, handle) }.ok_or(c"the Vulkan device has no compute queue")?;
        let (class, rank) = match device_type {
            vk::CPU => (DeviceClass::Software, 0),
            vk::DISCRETE_GPU => (DeviceClass::Desktop, 3),
            _ => {
                let class =
                    if DESKTOP_VENDORS.contains(&vendor_id) { DeviceClass::Desktop } else { DeviceClass::Mobile };
                (class, 1 + u32::from(device_type == vk::INTEGRATED_GPU))
            }
        };
        Ok(Self {
            handle,
            class,
            rank,
            features: offered.iter().filter(|(_, has)| *has != 0).map(|(bit, _)| bit).sum(),
            invocations: limits[vk::MAX_INVOCATIONS].min(limits[vk::MAX_WORKGROUP_WIDTH]),
            shared_bytes: limits[vk::MAX_SHARED_MEMORY],
            largest_allocation: memory.max_memory_allocation_size,
            queue_family,
            timestamp_bits,
            timestamp_period: f32::from_bits(limits[vk::TIMESTAMP_PERIOD]),
        })
    }

    /// Why it cannot run a variant, if it cannot.
    pub fn shortfall(&self, variant: &Variant) -> Option<&'static CStr> {
        let is_small = variant.invocations > self.invocations || variant.shared_bytes > self.shared_bytes;
        let missing = MISSING.get((variant.features & !self.features).trailing_zeros() as usize).copied();
        missing.or(is_small.then_some(c"the Vulkan device's workgroups are too small"))
    }
}

/// The first family of queues that computes, and the bits of its timestamps.
///
/// # Safety
/// As for [`Adapter::describe`].
unsafe fn compute_queue(vk: &vk::Functions, handle: Handle) -> Option<(u32, u32)> {
    // SAFETY: zeros make valid properties, and the call fills no more than `count` of them.
    let (families, count) = unsafe {
        let (mut families, mut count) = (core::mem::zeroed::<[vk::QueueFamilyProperties; 32]>(), 32);
        (vk.get_queue_families)(handle, &mut count, families.as_mut_ptr());
        (families, count)
    };
    let mut all = (0..count).zip(&families);
    all.find(|(_, own)| own.queue_flags & vk::QUEUE_COMPUTE != 0).map(|(index, own)| (index, own.timestamp_valid_bits))
}

/// The structures that ask a device for its features, or turn those on.
pub struct Features {
    pub core: vk::PhysicalDeviceFeatures2,
    pub addresses: vk::PhysicalDeviceBufferDeviceAddressFeatures,
    pub dot: vk::PhysicalDeviceShaderIntegerDotProductFeatures,
}

impl Default for Features {
    fn default() -> Self {
        Self {
            core: vk::PhysicalDeviceFeatures2::new(),
            addresses: vk::PhysicalDeviceBufferDeviceAddressFeatures::new(),
            dot: vk::PhysicalDeviceShaderIntegerDotProductFeatures::new(),
        }
    }
}

impl Features {
    /// Only Vulkan 1.3 knows of the dot product.
    pub fn chained(&mut self, has_dot: bool) -> &mut vk::PhysicalDeviceFeatures2 {
        if has_dot {
            self.addresses.p_next = (&raw mut self.dot).cast();
        }
        self.core.p_next = (&raw mut self.addresses).cast();
        &mut self.core
    }
}
