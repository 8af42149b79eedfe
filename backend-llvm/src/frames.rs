//! The sizes of stack frames, which LLVM tells only in a warning.

use inkwell::attributes::AttributeLoc;
use inkwell::llvm_sys::prelude::LLVMContextRef;
use inkwell::module::Module;

unsafe extern "C" {
    fn tosa_aot_watch_frames(context: LLVMContextRef, largest: *mut u64);
}

/// The result of `generate`, which generates the code of `module`, and the bytes of the largest frame in that.
pub fn measure<T>(module: &Module, generate: impl FnOnce() -> T) -> (T, u64) {
    let context = module.get_context();
    let warning = context.create_string_attribute("warn-stack-size", "0");
    module.get_functions().for_each(|function| function.add_attribute(AttributeLoc::Function, warning));
    let mut largest = 0;
    // SAFETY: the context is alive, and forgets `largest` before that is read.
    let result = unsafe {
        tosa_aot_watch_frames(context.raw(), &raw mut largest);
        let result = generate();
        tosa_aot_watch_frames(context.raw(), std::ptr::null_mut());
        result
    };
    (result, largest)
}
