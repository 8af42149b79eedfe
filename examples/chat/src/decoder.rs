//! Calls a compiled decoder, whose cache is the state of its context.

use std::ffi::{CStr, c_void};
use std::path::Path;
use std::ptr::null_mut;
use std::slice;

use anyhow::{Context, Result, bail, ensure};
use libloading::Library;

use crate::abi;

#[derive(Clone, Copy)]
enum Input {
    Tokens,
    Mask,
    Positions,
}

pub struct Decoder {
    model: &'static abi::Model,
    context: *mut c_void,
    inputs: Vec<Input>,
    longest_call: usize,
    capacity: usize,
    length: usize,
    logits: Vec<f32>,
    /// Holds the code and the weights that `model` points to.
    _library: Library,
}

impl Decoder {
    /// Runs the file's code. With no `threads`, there is one for each CPU.
    pub fn load(path: &Path, threads: Option<u32>) -> Result<Self> {
        // SAFETY: the user vouches for the file, and tosa_aot.h gives this symbol's type.
        let (library, model) = unsafe {
            // A bare name would be looked for among the system's libraries.
            let library = Library::new(path.canonicalize()?)?;
            let get_model = *library.get::<extern "C" fn() -> &'static abi::Model>(b"tosa_aot_get_model")?;
            (library, get_model())
        };
        ensure!(model.struct_bytes as usize >= size_of::<abi::Model>(), "it is from an older tosa-aot");

        let (mut inputs, mut longest_call, mut capacity) = (Vec::new(), None, None);
        for tensor in model.main().inputs() {
            let (name, shape) = (tensor.name(), tensor.shape());
            let (input, longest) = match &*name {
                "input_ids" => (Input::Tokens, Some(&mut longest_call)),
                "attention_mask" => (Input::Mask, Some(&mut capacity)),
                "position_ids" => (Input::Positions, None),
                _ => bail!("it has an input `{name}`. If that is a cache, compile with --state"),
            };
            ensure!(tensor.dtype == abi::I64 && shape.len() == 2, "`{name}` is not a matrix of i64");
            if let Some(longest) = longest {
                *longest = Some(shape[1] as usize).filter(|&length| length > 0);
            }
            inputs.push(input);
        }
        let longest_call = longest_call.context("it takes no `input_ids`")?;
        let capacity = capacity.context("it takes no `attention_mask`")?;
        let logits = match model.main().outputs() {
            [logits] if logits.dtype == abi::F32 && logits.shape().len() == 3 => vec![0.0; logits.bytes / 4],
            _ => bail!("its only output must be logits of f32, by batch, token and word"),
        };

        let options = abi::Options { struct_bytes: size_of::<abi::Options>() as u32, threads: threads.unwrap_or(0) };
        let mut context = null_mut();
        let status = (model.create)(&options, &mut context);
        ensure!(status == abi::OK, "it cannot start here: status {status} of tosa_aot.h");
        Ok(Self { model, context, inputs, longest_call, capacity, length: 0, logits, _library: library })
    }

    /// Adds tokens to the cache, and gives the logits of the one that follows them.
    pub fn feed(&mut self, tokens: &[u32]) -> Result<&[f32]> {
        ensure!(!tokens.is_empty(), "there is no token to continue from");
        ensure!(
            self.length + tokens.len() <= self.capacity,
            "the context is full: the model was compiled for {} tokens, and the conversation has {}",
            self.capacity,
            self.length + tokens.len()
        );
        for piece in tokens.chunks(self.longest_call) {
            self.call(piece)?;
        }
        // SAFETY: the context is alive, and `load` saw that the output has three dimensions.
        let shape = unsafe { slice::from_raw_parts((self.model.output_shape)(self.context, 0, 0), 3) };
        // Some exports give a row for every token.
        let (rows, words) = (shape[1] as usize, shape[2] as usize);
        Ok(&self.logits[(rows - 1) * words..][..words])
    }

    pub fn reset(&mut self) {
        // SAFETY: the context is alive.
        unsafe { (self.model.reset)(self.context) };
        self.length = 0;
    }

    fn call(&mut self, tokens: &[u32]) -> Result<()> {
        let end = self.length + tokens.len();
        let values = |input: &Input| -> Vec<i64> {
            match input {
                Input::Tokens => tokens.iter().map(|&token| token.into()).collect(),
                Input::Mask => vec![1; end],
                Input::Positions => (self.length as i64..end as i64).collect(),
            }
        };
        let rows: Vec<_> = self.inputs.iter().map(values).collect();
        let shapes: Vec<_> = rows.iter().map(|row| [1, row.len() as i64]).collect();
        let shape_pointers: Vec<_> = shapes.iter().map(|shape| shape.as_ptr()).collect();
        let row_pointers: Vec<_> = rows.iter().map(|row| row.as_ptr()).collect();
        // SAFETY: each input has the type that `load` checked and the shape that is set, and the output has room for
        // its largest.
        unsafe {
            self.check((self.model.set_shapes)(self.context, 0, shape_pointers.as_ptr()))?;
            let status = (self.model.invoke)(self.context, 0, row_pointers.as_ptr(), &self.logits.as_mut_ptr());
            self.check(status)?;
        }
        self.length = end;
        Ok(())
    }

    fn check(&self, status: i32) -> Result<()> {
        // SAFETY: the context is alive, and its message ends in a zero.
        let message = || unsafe { CStr::from_ptr((self.model.last_error)(self.context)) };
        ensure!(status == abi::OK, "{}", message().to_string_lossy());
        Ok(())
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // SAFETY: nothing uses the context after this, and the library is closed only later.
        unsafe { (self.model.destroy)(self.context) };
    }
}
