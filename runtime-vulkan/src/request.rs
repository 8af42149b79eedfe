//! What a caller asks of `create`, and the device that is to serve it.

use core::ffi::CStr;

use crate::abi::{self, BEST_VARIANT, INVALID_ARGUMENT, NO_DEVICE};
use crate::adapter::Adapter;
use crate::entry::TOSA_AOT_TABLES;
use crate::options::{self, Refusal};
use crate::vk::Instance;

/// Devices after so many are not looked at.
const MOST_DEVICES: usize = 64;

/// Its variant runs on its adapter, and the memory that it lends is aligned and long enough.
pub struct Request {
    pub instance: Instance,
    pub adapter: Adapter,
    pub variant: u32,
    /// Null unless it is lent.
    pub context_memory: *mut u8,
}

impl Request {
    /// # Safety
    /// `options` is null, or has as many bytes as its first field says.
    #[inline(never)]
    pub unsafe fn check(options: *const abi::Options, variant: u32) -> Result<Self, Refusal> {
        let refusal = |(status, message): (_, &CStr)| Refusal { status, message: message.as_ptr() };
        // SAFETY: the caller's promise.
        let options = unsafe { options::read(options) }?;
        options::check_memory(&options, 1)?;
        if variant != BEST_VARIANT && variant as usize >= TOSA_AOT_TABLES.variants.len() {
            return Err(refusal((INVALID_ARGUMENT, c"no such variant")));
        }

        let instance = Instance::open().map_err(refusal)?;
        let (mut handles, mut count) = ([0; MOST_DEVICES], MOST_DEVICES as u32);
        // SAFETY: the instance is alive, and the call fills no more than `count` handles.
        let listed =
            unsafe { (instance.functions.enumerate_devices)(instance.owner.handle, &mut count, handles.as_mut_ptr()) };
        let mut best =
            Err(if options.device == 0 { c"there is no Vulkan device" } else { c"no Vulkan device has that index" });
        listed.status().map_err(|status| refusal((status, c"there is no Vulkan device")))?;
        for (_, &handle) in
            (1..=count.into()).zip(&handles).filter(|(number, _)| [0, *number].contains(&options.device))
        {
            // SAFETY: the instance has just listed it.
            let adapter = unsafe { Adapter::describe(&instance.functions, handle) };
            let found = adapter.and_then(|adapter| Ok((adapter, choose_variant(&adapter, variant)?)));
            let rank = |choice: &Result<(Adapter, u32), _>| choice.as_ref().ok().map(|(adapter, _)| adapter.rank);
            if best.is_err() || rank(&found) > rank(&best) {
                best = found;
            }
        }
        let (adapter, variant) = best.map_err(|message| refusal((NO_DEVICE, message)))?;
        Ok(Self { instance, adapter, variant, context_memory: options.context_memory })
    }
}

/// That of the adapter's own class if it runs, and else the first that does. Where none runs, the message is that of
/// the last, which asks least.
fn choose_variant(adapter: &Adapter, wanted: u32) -> Result<u32, &'static CStr> {
    let mut chosen = Err(c"");
    for (index, variant) in
        (0..).zip(TOSA_AOT_TABLES.variants.iter()).filter(|(index, _)| [BEST_VARIANT, *index].contains(&wanted))
    {
        match adapter.shortfall(variant) {
            None if variant.class == adapter.class => return Ok(index),
            _ if chosen.is_ok() => {}
            shortfall => chosen = shortfall.map_or(Ok(index), Err),
        }
    }
    chosen
}
