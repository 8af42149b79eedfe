//! Decides which array of an `.npz` belongs to which input or output, and never guesses.

use itertools::Itertools;

/// For each of the names of `ports`, an index into those of `arrays`. `fits` tells whether an array has the type and
/// the shape of a port.
pub fn assign(ports: &[&str], arrays: &[&str], fits: impl Fn(usize, usize) -> bool) -> Option<Vec<usize>> {
    // Of two arrays with one name, NumPy reads the later.
    let find = |name: &str| arrays.iter().rposition(|array| *array == name);
    let by_name: Option<Vec<_>> = ports.iter().map(|port| find(port)).collect();
    if by_name.as_ref().is_some_and(|indices| indices.iter().all_unique()) {
        return by_name;
    }
    if arrays.len() != ports.len() {
        return None;
    }
    let by_number: Option<Vec<_>> = (0..ports.len()).map(|number| find(&format!("arr_{number}"))).collect();
    let keeps_names = |indices: &Vec<usize>| {
        ports.iter().zip(indices).all(|(port, &index)| arrays[index] == *port || !ports.contains(&arrays[index]))
    };
    by_number.or_else(|| only_placement(ports.len(), fits).filter(keeps_names))
}

/// If there is just one way to place the arrays, some port always has a single array left that fits it.
fn only_placement(count: usize, fits: impl Fn(usize, usize) -> bool) -> Option<Vec<usize>> {
    let fitting = |port| (0..count).filter(|&array| fits(array, port)).collect_vec();
    let (mut candidates, mut placed) = ((0..count).map(fitting).collect_vec(), vec![0; count]);
    for _ in 0..count {
        let port = candidates.iter().position(|arrays| arrays.len() == 1)?;
        placed[port] = candidates[port][0];
        candidates.iter_mut().for_each(|arrays| arrays.retain(|&array| array != placed[port]));
    }
    Some(placed)
}
