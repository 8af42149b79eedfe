//! The readers of text, bytecode and flatbuffers, on any bytes.

#![no_main]

mod driver;

libfuzzer_sys::fuzz_target!(|file: &[u8]| tosa_aot_fuzz::check(file));
