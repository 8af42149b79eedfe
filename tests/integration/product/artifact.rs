//! What an artifact promises the process that holds it. The scenarios are in `programs/abuse.c`.

use object::{Object, ObjectSection, ObjectSymbol};

use super::{BACKENDS, Shell};

pub fn with_client() -> Shell {
    let shell = Shell::new();
    shell.run(r#"gcc -O1 -Wall -Werror -rdynamic -I"$ROOT/runtime-cpu/include" "$HERE/programs/abuse.c" -o abuse"#);
    shell
}

fn check(model: &str, backends: &[&str], scenarios: &[&str]) {
    let shell = with_client();
    for backend in backends {
        shell.run(format!("tosa-aot {model} -o {backend}.so --backend {backend}"));
        for scenario in scenarios {
            shell.run(format!("timeout 300 ./abuse ./{backend}.so {scenario}"));
        }
    }
}

#[test]
fn many_contexts_and_more_threads_than_cores_give_the_same_bits() {
    check("layers.mlir", &["llvm"], &["many_contexts"]);
}

#[test]
fn creating_and_loading_leak_nothing() {
    check("layers.mlir", &["llvm"], &["churn", "reload"]);
}

#[test]
fn workers_sleep_keep_to_their_cpus_and_take_no_signal() {
    check("layers.mlir", &["llvm"], &["idle", "affinity", "signals"]);
}

#[test]
fn a_fault_in_a_worker_runs_the_hosts_handler() {
    check("layers.mlir", &["llvm"], &["crash_in_worker"]);
}

#[test]
fn a_forked_child_uses_and_destroys_the_contexts_that_it_inherits() {
    check("layers.mlir", &["llvm"], &["forked", "forked_during_a_call", "forked_after_unloading"]);
}

#[test]
fn bad_arguments_and_refused_resources_get_a_status() {
    check("layers.mlir", &["llvm"], &["bad_arguments", "no_resources"]);
}

#[test]
fn kernels_keep_to_their_buffers_and_a_small_stack_in_any_float_mode() {
    for model in ["layers.mlir", "digits.mlir"] {
        check(model, &BACKENDS, &["guard_pages", "small_stack", "float_modes"]);
    }
}

/// Valgrind has no AVX-512.
#[test]
fn valgrind_finds_no_stray_access_unwritten_result_or_leak() {
    let shell = with_client();
    for (model, backend) in [("layers.mlir", "llvm"), ("digits.mlir", "llvm"), ("digits.mlir", "cranelift")] {
        shell.run(format!("tosa-aot {model} -o model.so --backend {backend} --cpu x86-64-v3"));
        shell.run("valgrind -q --error-exitcode=1 --leak-check=full --fair-sched=yes ./abuse ./model.so heap");
    }
}

#[test]
fn replacing_a_loaded_library_does_not_disturb_its_program() {
    with_client().run(
        "tosa-aot layers.mlir -o model.so
         REPLACE='tosa-aot small.mlir -o model.so' ./abuse ./model.so replaced",
    );
}

#[test]
fn a_shared_library_needs_only_libc_and_exports_two_symbols() {
    let shell = Shell::new();
    for backend in BACKENDS {
        shell.run(format!("tosa-aot digits.mlir -o libnet.so --backend {backend}"));
        shell.run("nm -Dj --defined-only libnet.so").is("net_model\ntosa_aot_get_model");
        shell.run(r"readelf -d libnet.so | grep NEEDED | grep -o '\[.*'").is("[libc.so.6]");
        shell.exits(1, "readelf -lW libnet.so | grep RWE");
    }
}

#[test]
fn the_runtime_takes_under_16_kb() {
    let shell = Shell::new();
    // Each feature of a CPU adds a message.
    for target in ["x86_64-linux-gnu --cpu sapphirerapids", "aarch64-linux-gnu", "riscv64-linux-gnu"] {
        shell.run(format!("tosa-aot names.mlir -o model.so --target {target}"));
        let file = std::fs::read(shell.path("model.so")).unwrap();
        let file = object::File::parse(&*file).unwrap();
        let loaded = file.sections().filter(|section| section.address() > 0);
        let bytes: u64 = loaded.filter_map(|section| section.file_range()).map(|(_, bytes)| bytes).sum();
        assert!((4_000..16_000).contains(&bytes), "{bytes} bytes on {target}");
    }
}

/// The model above has no work for threads, so its runtime leaves the pool out.
#[test]
fn the_runtime_with_its_pool_takes_under_16_kb() {
    let shell = Shell::new();
    let ty = "tensor<1048576xf32>";
    shell.write(
        "a.mlir",
        format!("func.func @main(%x: {ty}) -> {ty} {{ %y = stablehlo.negate %x : {ty}\nreturn %y : {ty} }}"),
    );
    for target in ["x86_64-linux-gnu --cpu sapphirerapids", "aarch64-linux-gnu", "riscv64-linux-gnu"] {
        shell.run(format!("tosa-aot a.mlir -o a.so --target {target}; nm -D a.so")).says("pthread_create");
        let file = std::fs::read(shell.path("a.so")).unwrap();
        let file = object::File::parse(&*file).unwrap();
        let loaded = file.sections().filter(|section| section.address() > 0);
        let bytes: u64 = loaded.filter_map(|section| section.file_range()).map(|(_, bytes)| bytes).sum();
        let is_of_model = |name: &str| name.starts_with("a_map") || name == "TOSA_AOT_TABLES";
        let own: u64 = file.symbols().filter(|symbol| symbol.name().is_ok_and(is_of_model)).map(|own| own.size()).sum();
        assert!((4_000..16_000).contains(&(bytes - own)), "{bytes} bytes on {target}, of which {own} are the model's");
    }
}

/// The files of `release-0.1/` never change.
#[test]
fn a_client_and_a_baseline_of_the_first_release_still_work() {
    let shell = Shell::new();
    shell.run(r#"gcc -std=c99 -Wall -Wextra -Werror -pedantic "$HERE/release-0.1/client.c" -o client"#);
    for backend in BACKENDS {
        shell.run(format!("tosa-aot small.mlir -o small.so --backend {backend}; ./client ./small.so"));
    }
    shell
        .run(r#"tosa-aot bench small.so --threads 1 --runs 5 --baseline "$HERE/release-0.1/baseline.json""#)
        .says("1.000 ms");
}
