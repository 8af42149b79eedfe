//! Knowing what was shipped: provenance, static libraries and lists of CPUs.

use super::{BACKENDS, Shell};

#[test]
fn every_kind_of_artifact_and_its_header_tell_what_they_were_made_from() {
    let shell = Shell::new();
    let hash = shell.run("sha256sum digits.mlir | head -c 64").0;
    for file in ["m.so", "m.a", "m.o"] {
        shell.run(format!("tosa-aot digits.mlir -o {file} --header m.h --no-winograd --cpu x86-64-v3,x86-64-v2"));
        let options = "--backend=llvm --cpu=x86-64-v2,x86-64-v3 --no-winograd";
        for command in [&format!("tosa-aot inspect {file}"), "cat m.h"] {
            shell.run(command).says(&hash).says(options).says(env!("CARGO_PKG_VERSION"));
        }
    }
    shell.run("tosa-aot - -o m.so < digits.mlir; tosa-aot inspect m.so").says(&hash);
}

#[test]
fn an_archive_or_an_object_is_run_and_timed_as_a_shared_library_is() {
    let shell = Shell::new();
    shell.numpy("np.save('x.npy', np.float32([1, 2, 3, 4])); np.save('y.npy', np.float32([2, 4, 6, 8]))");
    for backend in BACKENDS {
        // As CMake makes it, here with a member that is no model.
        shell.run(format!(
            "tosa-aot small.mlir -o small.o --backend {backend}
             echo 'int other;' | gcc -xc -c - -o other.o; rm -f libsmall.a; ar qc libsmall.a other.o small.o
             tosa-aot run libsmall.a --input x.npy --expect y.npy; tosa-aot run small.o --input x.npy --expect y.npy"
        ));
    }
    shell.run("tosa-aot digits.mlir -o digits.a; tosa-aot bench digits.a --runs 1 --profile").says("contraction");
    shell.run("tosa-aot bench digits.a --runs 1 --json b.json; tosa-aot digits.mlir -o digits.o");
    shell.exits(1, "ar q libsmall.a digits.o; tosa-aot inspect libsmall.a").says("several models (small, digits)");
    shell.exits(1, "tosa-aot inspect other.o").says("holds no model");
    shell.exits(1, "head -c 5000 digits.a > cut.a; tosa-aot inspect cut.a").says("damaged");
    shell.run("tosa-aot small.mlir -o arm.a --target aarch64-linux-gnu; tosa-aot inspect arm.a").says("aarch64");
    shell.exits(1, "tosa-aot run arm.a --input x.npy").says("another target");
}

#[test]
fn the_order_of_cpus_does_not_matter_and_inspect_tells_what_serves_each() {
    let shell = Shell::new();
    shell.run(
        "mkdir a b
         tosa-aot digits.mlir -o a/m.so --cpu haswell,skylake,znver2,nehalem
         tosa-aot digits.mlir -o b/m.so --cpu znver2,nehalem,skylake,haswell
         cmp a/m.so b/m.so",
    );
    shell.run("tosa-aot inspect a/m.so").says("cpu haswell\n  serves     haswell skylake znver2\n");
}

#[test]
fn cpus_share_their_weights_and_each_variant_can_be_forced() {
    let shell = Shell::new();
    shell.numpy(
        "random = lambda *shape: np.random.default_rng(0).normal(size=shape).astype('f4')
         x, w = random(37, 200), random(200, 392)
         np.savez('w.npz', input1=w); np.save('x.npy', x); np.save('y.npy', x @ w)",
    );
    shell.write(
        "a.mlir",
        "func.func @main(%x: tensor<?x200xf32>, %w: tensor<200x392xf32>) -> tensor<?x392xf32> {
           %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
             : (tensor<?x200xf32>, tensor<200x392xf32>) -> tensor<?x392xf32>
           return %y : tensor<?x392xf32>
         }",
    );
    for (rows, cpus) in [("37", "x86-64-v2,x86-64-v3"), ("1..64", "x86-64-v2,x86-64-v3,x86-64-v4")] {
        shell.run(format!("tosa-aot a.mlir -o a.so --bind w.npz --input-shape {rows}x200 --cpu {cpus}"));
        shell.run("tosa-aot inspect a.so --json a.json");
        assert!(shell.json("a.json")["weight_bytes"].as_u64().unwrap() <= 4 * 200 * 400, "{cpus}");
        for variant in ["x86-64-v2", "x86-64-v3"] {
            shell.run(format!("tosa-aot run a.so --variant {variant} --input x.npy --expect y.npy"));
        }
    }
    shell.run("tosa-aot bench a.so --runs 1 --variant x86-64-v2").says("with the code for x86-64-v2");
    shell.exits(2, "tosa-aot bench a.so --variant zen").says("only for");
    shell.exits(2, "tosa-aot bench a.so --gpu 0").says("--device vulkan");
}

#[test]
fn a_mistyped_command_gets_the_right_one() {
    let shell = Shell::new();
    shell.exits(2, "tosa-aot compile small.mlir -o a.so").says("`tosa-aot small.mlir -o a.so`");
    shell.exits(2, "tosa-aot compile small.mlir").says("`tosa-aot small.mlir -o model.so`");
    shell.exits(2, "tosa-aot benhc small.mlir --runs 1").says("`tosa-aot bench small.mlir --runs 1`");
    shell.exits(2, "tosa-aot inspcet").says("`tosa-aot inspect`");
    shell.run("cp small.mlir compile; tosa-aot compile -o a.so");
}
