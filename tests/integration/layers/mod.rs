//! Models of one layer each, for the tests of every target. Their files leave the weights out, as `dense<random>`.

use std::fs;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

/// The text of `NAME.mlir`, with the same weights each time: any `i8`, or `f32` within ±1.
pub fn source(name: &str) -> String {
    let path = format!("{}/tests/integration/layers/{name}.mlir", env!("CARGO_MANIFEST_DIR"));
    let template = fs::read_to_string(path).unwrap();
    let mut rng = StdRng::seed_from_u64(0);
    let mut pieces = template.split("dense<random> : tensor<");
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (ty, _) = piece.split_once('>').unwrap();
        let (shape, dtype) = ty.rsplit_once('x').unwrap();
        let elements: usize = shape.split('x').map(|extent| extent.parse::<usize>().unwrap()).product();
        let element = |_| match dtype {
            "f32" => format!("{:08X}", rng.random_range(-1f32..1.0).to_bits().swap_bytes()),
            "i8" => format!("{:02X}", rng.random::<u8>()),
            _ => panic!("{name} asks for random weights of {dtype}"),
        };
        let digits: String = (0..elements).map(element).collect();
        text += &format!("dense<\"0x{digits}\"> : tensor<{piece}");
    }
    text
}
