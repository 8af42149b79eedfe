//! The runtime's machine code, which the build script makes for each platform.

use tosa_aot_machine::{Platform, System};

pub struct RuntimeFiles {
    pub hosted: Builds,
    pub freestanding: Builds,
    pub vulkan: Option<&'static [u8]>,
}

/// From the smallest.
pub struct Builds {
    /// For a model whose sizes are all fixed, and that has no step for threads to share.
    pub serial: &'static [u8],
    /// For any other whose sizes are fixed.
    pub fixed: &'static [u8],
    pub varying: &'static [u8],
}

/// Each with its [`Platform::code_triple`].
static RUNTIMES: &[(&str, RuntimeFiles)] = &include!(concat!(env!("OUT_DIR"), "/runtimes.rs"));

/// Each with the name of the library that it stands for, after its architecture.
static STUBS: &[(&str, &[u8])] = &include!(concat!(env!("OUT_DIR"), "/stubs.rs"));

impl RuntimeFiles {
    pub fn of(platform: Platform) -> &'static Self {
        find(RUNTIMES, &platform.code_triple())
    }
}

/// A stub of the system's library, to link a shared library against.
pub fn system_library(platform: Platform) -> &'static [u8] {
    let name = match platform.system {
        System::LinuxGnu => "libc.so.6",
        System::LinuxMusl | System::Android => "libc.so",
        System::WindowsMsvc | System::WindowsGnu => "kernel32",
        System::MacOs => return include_bytes!("../../runtime-cpu/imports/libSystem.tbd"),
    };
    find::<&[u8]>(STUBS, &format!("{}-{name}", platform.architecture.name()))
}

fn find<T>(built: &'static [(&str, T)], name: &str) -> &'static T {
    &built.iter().find(|(own, _)| *own == name).expect("the build script knows every platform").1
}
