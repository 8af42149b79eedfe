//! The upgrade and the verifier, on text whose syntax stays right.

#![no_main]

mod driver;

#[path = "../../tests/integration/frontend/mutate.rs"]
mod mutate;

use rand::SeedableRng;
use rand::rngs::SmallRng;

libfuzzer_sys::fuzz_target!(|file: &[u8]| tosa_aot_fuzz::check(file));

libfuzzer_sys::fuzz_mutator!(|file: &mut [u8], size: usize, most: usize, seed: u32| {
    let mutant = mutate::mutate(&String::from_utf8_lossy(&file[..size]), &mut SmallRng::seed_from_u64(seed.into()));
    let size = mutant.len().min(most);
    file[..size].copy_from_slice(&mutant.as_bytes()[..size]);
    size
});
