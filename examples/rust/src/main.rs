//! Says which digit is in the picture on standard input.

use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};

/// `tosa_aot_model`, as far as this program needs it.
#[repr(C)]
struct Model {
    abi_version: u32,
    struct_bytes: u32,
    name: *const c_char,
    function_count: u32,
    functions: *const c_void,
    workspace_bytes: extern "C" fn(threads: u32) -> usize,
    context_bytes: extern "C" fn(threads: u32) -> usize,
    create: unsafe extern "C" fn(options: *const c_void, context: *mut *mut c_void) -> i32,
    invoke: unsafe extern "C" fn(*mut c_void, index: u32, inputs: *const *const f32, outputs: *const *mut f32) -> i32,
    destroy: unsafe extern "C" fn(*mut c_void),
}

unsafe extern "C" {
    safe fn digits_model() -> &'static Model;
}

/// The probability of each digit, or a `tosa_aot_status`.
fn classify(picture: &[f32; 256]) -> Result<[f32; 10], i32> {
    let (model, mut context, mut probabilities) = (digits_model(), null_mut(), [0.0; 10]);
    // SAFETY: the buffers have the model's types and sizes, and the context is used only between its creation and end.
    let status = unsafe {
        let mut status = (model.create)(null(), &mut context);
        if status == 0 {
            status = (model.invoke)(context, 0, &picture.as_ptr(), &probabilities.as_mut_ptr());
            (model.destroy)(context);
        }
        status
    };
    if status == 0 { Ok(probabilities) } else { Err(status) }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = std::io::read_to_string(std::io::stdin())?;
    let pixels: Vec<f32> = text.matches(['#', '.']).map(|pixel| f32::from(pixel == "#")).collect();
    let probabilities = classify(pixels.as_slice().try_into()?).map_err(|status| format!("status {status}"))?;
    let best = (0..10).max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b])).unwrap_or_default();
    println!("This is a {best}.");
    Ok(())
}
