//! `run`, `bench` and `inspect`. NumPy writes their inputs and reads their outputs.

use serde_json::json;

use super::Shell;

fn with_library() -> Shell {
    let shell = Shell::new();
    shell.run("tosa-aot small.mlir -o small.so");
    shell
}

#[test]
fn run_reads_arrays_as_numpy_saves_them() {
    let shell = with_library();
    shell.numpy(
        "a, b = np.int32([[10, 20, 30], [40, 50, -60]]), np.int32([[1, 2, 3], [40, 100, 7]])
         np.save('a.npy', np.asfortranarray(a)); np.save('b.npy', b.astype('>i4'))
         np.savez_compressed('named.npz', divisor=b, unused=a, dividend=a); np.savez('ordered.npz', a, b)
         np.savez('right.npz', greater=a > b, quotient=np.int64([[10, 10, 10], [1, 0, -8]]))",
    );
    let run = "tosa-aot run small.so --function divide --expect right.npz --input";
    shell.run(format!("{run} named.npz")).says("[10, 10, 10, 1, 0, -8]").says("min -8 at 5");
    shell.run(format!("{run} ordered.npz --output q.npy g.npy; {run} a.npy --input b.npy --output all.npz")).is("");
    shell.numpy(
        "right, saved, q, g = map(np.load, ['right.npz', 'all.npz', 'q.npy', 'g.npy'])
         assert (q.dtype, g.dtype) == (np.int32, bool) and (q == right['quotient']).all() and (g == right['greater']).all()
         assert (saved['quotient'] == q).all() and (saved['greater'] == g).all()",
    );
}

#[test]
fn run_compares_and_says_what_is_wrong() {
    let shell = with_library();
    shell.numpy(
        "x = np.float32([50, 1, np.inf, np.nan])
         np.save('x.npy', x); np.save('f64.npy', x.astype(float)); np.save('zeros.npy', np.zeros((2, 3), np.int32))
         np.save('near.npy', 2 * x + [0, 0.004, 0, 0]); np.save('far.npy', 2 * x + [0, 0.006, 0, 0])
         np.save('finite.npy', np.float32([100, 2, np.inf, 0]))
         open('nested.npy', 'wb').write(b'\\x93NUMPY\\1\\0d\\0' + b'[(' * 25 + b')]' * 25)",
    );
    shell.run("head -c 135 x.npy > cut.npy; head -c 9000 small.so > cut.so; tosa-aot small.mlir -o small.a");
    shell.run("tosa-aot run small.mlir --backend cranelift --input x.npy --expect near.npy").says("1 NaN");
    shell.run("tosa-aot run small.so --input x.npy --expect far.npy --tolerance 1e-4");
    for (status, call, cause) in [
        (1, "small.so --input x.npy --expect far.npy", "1 of 4 values differ"),
        (1, "small.so --input x.npy --expect finite.npy", "element 3 is NaN"),
        (1, "small.so --input f64.npy", "'<f8'"),
        (1, "small.so --input cut.npy", "cannot read `cut.npy`"),
        (1, "small.so --input small.mlir", "not a .npy file"),
        (1, "small.so --input nested.npy", "not a plain array"),
        (1, "small.so --function divide --input zeros.npy zeros.npy", "div"),
        (1, "cut.so --input x.npy", "damaged"),
        (1, "small.a --input x.npy", "not a shared library"),
        (2, "small.so --input x.npy x.npy", "--input has 2 files"),
        (2, "small.so --input x.npy --strict", "compiled already"),
    ] {
        shell.exits(status, format!("tosa-aot run {call}")).says(cause);
    }
}

#[test]
fn bench_profiles_each_step() {
    let shell = Shell::new();
    shell
        .run("tosa-aot bench layers.mlir --threads 2 --runs 7 --profile --json a.json")
        .says("matmul")
        .says("7 runs, 2 threads");
    let results = shell.json("a.json");
    let times = ["min_ns", "p10_ns", "median_ns", "p90_ns"].map(|key| results[key].as_u64().unwrap());
    assert!(times[0] > 0 && times.is_sorted());
    let steps = results["steps"].as_array().unwrap();
    assert!(steps.iter().any(|step| step["operators"]["tosa.matmul"][0] == 4 && step["min_ns"].as_u64() > Some(0)));
    assert!(steps.iter().map(|step| step["flops"].as_u64().unwrap()).sum::<u64>() >= 2 * 131 * 259 * (67 + 35));
}

#[test]
fn bench_gates_on_a_baseline() {
    let shell = with_library();
    let bench = "tosa-aot bench small.so --runs 5 --threads 1";
    shell.run(format!("{bench} --json - > saved.json"));
    for (name, median) in [("slow.json", 1u64 << 40), ("fast.json", 1)] {
        let mut baseline = shell.json("saved.json");
        baseline["median_ns"] = median.into();
        shell.write(name, format!("\u{feff}{baseline}\r\n"));
    }
    shell.run(format!("{bench} --baseline slow.json --max-regression 0")).says("-100.0% against");
    shell.run(format!("{bench} --baseline fast.json"));
    shell.exits(1, format!("{bench} --baseline fast.json --max-regression 10")).says("slower than the baseline");
    shell.exits(1, format!("{bench} --baseline small.mlir")).says("cannot read the baseline");
    shell.exits(2, format!("{bench} --baseline slow.json --function count")).says("the baseline is of");
}

#[test]
fn inspect_says_the_same_of_a_model_and_of_its_library() {
    let shell = Shell::new();
    let options = "--target aarch64-linux-gnu --cpu cortex-a53,cortex-a76";
    shell.run(format!(
        "tosa-aot digits.mlir -o digits.so {options}; tosa-aot inspect digits.so --json a.json --html a.html
         tosa-aot inspect digits.mlir {options} --json - | cmp - a.json"
    ));
    let report = shell.json("a.json");
    assert_eq!(report["functions"][0]["inputs"][0]["shape"], json!([1, 16, 16, 1]));
    assert_eq!(report["operators"]["tosa.conv2d"], 3);
    assert_eq!(
        [&report["cpus"][0]["features"], &report["cpus"][1]["name"]],
        [&json!(["dotprod"]), &json!("cortex-a53")]
    );
    assert!(report["cpus"][0]["weight_bytes"].as_u64().unwrap() >= 4 * (72 + 1152 + 2560));
    shell.run("tosa-aot inspect digits.so").says(r#"input  "picture": 1x16x16x1xf32"#).says("3 tosa.conv2d");
    shell.run("tosa-aot inspect small.mlir --function count | grep function").is(r#"function "count""#);
    shell.exits(1, "grep -E 'src=|<link|@import' a.html");
}
