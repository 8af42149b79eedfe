//! Joins the weights of all variants into one image, which holds each piece once.
//!
//! ```text
//! first:  A B C      second:  A D C      become      A B C D
//! ```

use std::collections::HashMap;

use bytes::Bytes;
use tosa_aot_ir_cpu::program::{ALIGNMENT, Image};
use xxhash_rust::xxh3::xxh3_64;

pub struct SharedWeights {
    pub image: Image,
    /// For each variant.
    pub moves: Vec<Moves>,
}

/// The offset of each piece in a variant's own image, and how far it has moved. The first variant's stay in place.
#[derive(Default)]
pub struct Moves(Vec<(u64, i64)>);

impl Moves {
    /// How far the piece that holds this offset has moved.
    pub fn distance(&self, offset: i64) -> i64 {
        let pieces = self.0.partition_point(|&(start, _)| start as i64 <= offset);
        self.0[..pieces].last().map_or(0, |&(_, distance)| distance)
    }
}

impl SharedWeights {
    pub fn join(images: &[&Image]) -> Self {
        let mut shared = Self { image: images[0].clone(), moves: vec![Moves::default()] };
        if images.len() == 1 {
            return shared;
        }
        let mut stored: HashMap<_, _> = pieces(images[0]).map(|(offset, key, piece)| (key, (offset, piece))).collect();
        for image in &images[1..] {
            let place = |(own, key @ (_, room), piece)| {
                let offset = match stored.get(&key) {
                    Some(&(offset, other)) if other == piece => offset,
                    _ => {
                        let offset = shared.image.bytes.next_multiple_of(ALIGNMENT);
                        shared.image.pieces.push((offset, Bytes::clone(piece)));
                        shared.image.bytes = offset + room;
                        stored.insert(key, (offset, piece));
                        offset
                    }
                };
                (own, offset as i64 - own as i64)
            };
            let moves = Moves(pieces(image).map(place).collect());
            shared.moves.push(moves);
        }
        shared
    }
}

/// Each piece with its offset and a key: its hash, and its length with the zeros after it.
fn pieces(image: &Image) -> impl Iterator<Item = (u64, (u64, u64), &Bytes)> {
    let ends = image.pieces.iter().skip(1).map(|&(offset, _)| offset).chain([image.bytes]);
    image.pieces.iter().zip(ends).map(|((offset, piece), end)| (*offset, (xxh3_64(piece), end - offset), piece))
}
