//! StableHLO means the same as text, as bytecode, as a portable artifact of any version and as an export of JAX.

use itertools::Itertools;
use tosa_aot_frontend::{InputShape, Options};
use tosa_aot_ir::graph::Module;

use super::formats::binary;
use super::{assert_refused, assert_same_results, read, read_with};

fn input_names(module: &Module) -> Vec<&str> {
    module.functions[0].signature.inputs.iter().map(|port| &*port.name).collect()
}

/// The file, with one of its strings changed to another of the same length.
fn renamed(name: &str, from: &str, to: &str) -> Vec<u8> {
    let mut file = binary(name);
    let start = file.windows(from.len()).position(|bytes| bytes == from.as_bytes()).unwrap();
    file[start..start + from.len()].copy_from_slice(to.as_bytes());
    file
}

#[test]
fn every_form_means_what_its_text_does() {
    let old = ["old.mlirbc", "old_0.9.0.mlirbc", "old_0.15.0.mlirbc", "old_1.17.0.mlirbc", "old_vhlo.mlir"];
    for (text, forms) in [("old.mlir", &old[..]), ("new.mlir", &["new.mlirbc", "new.jax"])] {
        let expected = read(binary(text)).unwrap();
        forms.iter().for_each(|name| assert_same_results(&read(binary(name)).unwrap(), &expected, name));
    }
}

#[test]
fn an_export_for_several_platforms_takes_no_index_and_keeps_its_names() {
    assert_eq!(input_names(&read(binary("new.jax")).unwrap()), ["x", "rows"]);
}

#[test]
fn a_symbolic_export_takes_its_shapes_by_name() {
    let with_rows = |rows| {
        let shapes = [("rows", vec![rows]), ("x", vec![2, 3])];
        let shapes = shapes.into_iter().map(|(name, shape)| InputShape { argument: Some(name.into()), shape }.into());
        read_with(binary("new_symbolic.jax"), &Options { input_shapes: shapes.collect_vec(), ..Options::default() })
    };
    assert_same_results(&with_rows(2).unwrap(), &read(binary("new.mlir")).unwrap(), "new_symbolic.jax");
    assert_refused(with_rows(3), "Found inconsistency between dimension size");
    assert_refused(read(binary("new_symbolic.jax")), "give the sizes, as in: --dim batch=1\n");
}

#[test]
fn a_version_that_is_not_known_is_refused() {
    let refusal = "unsupported operation `vhlo.gather_v3` (serialize the model for StableHLO";
    assert_refused(read(renamed("old_1.17.0.mlirbc", "gather_v2", "gather_v3")), refusal);
    assert_refused(read(renamed("old_1.17.0.mlirbc", "gather_v2", "gather_v1")), "a layout that is not known");
}

#[test]
fn a_damaged_artifact_is_refused_or_valid() {
    for name in ["old.mlirbc", "old_1.17.0.mlirbc", "new.jax"] {
        let file = binary(name);
        for position in (0..file.len()).step_by(4) {
            let mut damaged = file.clone();
            damaged[position] ^= [0x02, 0x10, 0xff][position % 3];
            if let Ok(module) = read(damaged) {
                tosa_aot_ir::graph::verify(&module).unwrap();
            }
        }
        (0..file.len() / 2).for_each(|length| assert!(read(&file[..length]).is_err(), "{length} bytes of {name}"));
    }
}
