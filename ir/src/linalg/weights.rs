//! The constants of a module. Equal ones are one weight, whichever function or pass made them, so a pass that
//! transforms a weight for several readers can tell that it has done so already.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, Weak};

use cranelift_entity::entity_impl;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Tensor, TensorType};

/// Nearly all weights differ in a few samples, which spares a pass over their bytes.
const SAMPLES: usize = 16;
const SAMPLE_BYTES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WeightId(u32);
entity_impl!(WeightId, "w");

/// What one access reads of a weight, named by the element that it starts from. The groups of a convolution, or the
/// phases of a transposed one, read parts that have nothing to share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WeightPart {
    pub weight: WeightId,
    pub start: i64,
}

/// A constant of rank 1. It stays in its pool while a clone of it lives.
#[derive(Clone)]
pub struct Weight(Arc<Entry>);

struct Entry {
    id: WeightId,
    tensor: Tensor,
}

/// Clones are the same pool.
#[derive(Clone, Default)]
pub struct WeightPool(Arc<Mutex<Index>>);

#[derive(Default)]
struct Index {
    count: u32,
    /// The first weight that had these samples.
    by_samples: FxHashMap<u64, Weak<Entry>>,
    /// The others, by a hash of all their bytes.
    by_contents: FxHashMap<u64, Vec<Weak<Entry>>>,
}

impl Weight {
    pub fn id(&self) -> WeightId {
        self.0.id
    }

    pub fn tensor(&self) -> &Tensor {
        &self.0.tensor
    }
}

impl WeightPool {
    /// The weight with the type and elements of `tensor`, whatever its shape.
    pub fn intern(&self, tensor: Tensor) -> Weight {
        let tensor = Tensor { ty: TensorType::new(tensor.ty.dtype, [tensor.ty.elements()]), ..tensor };
        let index = &mut *self.0.lock().expect("interning does not panic");
        let samples = hash_of_samples(&tensor);
        let Some(first) = index.by_samples.get(&samples) else {
            let weight = new_weight(&mut index.count, tensor);
            index.by_samples.insert(samples, Arc::downgrade(&weight.0));
            return weight;
        };
        if let Some(weight) = if_equal(first, &tensor) {
            return weight;
        }
        let others = index.by_contents.entry(FxBuildHasher.hash_one(&tensor)).or_default();
        others.retain(|other| other.strong_count() > 0);
        others.iter().find_map(|other| if_equal(other, &tensor)).unwrap_or_else(|| {
            let weight = new_weight(&mut index.count, tensor);
            others.push(Arc::downgrade(&weight.0));
            weight
        })
    }
}

fn new_weight(count: &mut u32, tensor: Tensor) -> Weight {
    *count += 1;
    Weight(Arc::new(Entry { id: WeightId(*count - 1), tensor }))
}

fn if_equal(known: &Weak<Entry>, tensor: &Tensor) -> Option<Weight> {
    let known = known.upgrade().filter(|known| known.tensor.ty == tensor.ty)?;
    let is_same_memory = std::ptr::eq(&*known.tensor.data, &*tensor.data);
    (is_same_memory || known.tensor.data == tensor.data).then_some(Weight(known))
}

fn hash_of_samples(tensor: &Tensor) -> u64 {
    let mut hasher = FxBuildHasher.build_hasher();
    tensor.ty.hash(&mut hasher);
    for stretch in tensor.data.chunks((tensor.data.len() / SAMPLES).max(SAMPLE_BYTES)) {
        hasher.write(&stretch[..stretch.len().min(SAMPLE_BYTES)]);
    }
    hasher.finish()
}

impl PartialEq for Weight {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl PartialEq for WeightPool {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id().fmt(f)
    }
}

impl fmt::Debug for WeightPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("WeightPool")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DType;

    /// Zeros, but for a byte that no sample sees.
    fn marked(shape: &[i64], mark: u8) -> Tensor {
        let mut data = vec![0; 4096];
        data[100] = mark;
        Tensor::new(TensorType::new(DType::I8, shape), data)
    }

    #[test]
    fn equal_elements_are_one_weight_and_unequal_ones_never() {
        let pool = WeightPool::default();
        let weights = [1, 2, 3].map(|mark| pool.intern(marked(&[4096], mark)));
        assert_eq!(weights.each_ref().map(|weight| weight.tensor().data[100]), [1, 2, 3]);
        assert_eq!([1, 2, 3].map(|mark| pool.intern(marked(&[64, 64], mark))), weights);
        let unsigned = Tensor { ty: TensorType::new(DType::U8, [4096]), ..marked(&[4096], 1) };
        assert_ne!(pool.intern(unsigned), weights[0]);
    }

    #[test]
    fn a_weight_is_found_after_its_lookalike_is_freed() {
        let pool = WeightPool::default();
        let (first, second) = (pool.intern(marked(&[4096], 1)), pool.intern(marked(&[4096], 2)));
        let bytes = first.tensor().data.clone();
        drop(first);
        assert!(bytes.is_unique());
        assert_eq!(pool.intern(marked(&[4096], 2)), second);
    }
}
