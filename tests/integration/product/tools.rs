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
    shell
        .run(format!("{run} ordered.npz --output q.npy g.npy; {run} a.npy --input b.npy --output all.npz"))
        .says("\"quotient\" is as expected: the largest error is 0");
    shell.numpy(
        "right, saved, q, g = map(np.load, ['right.npz', 'all.npz', 'q.npy', 'g.npy'])
         assert (q.dtype, g.dtype) == (np.int32, bool) and (q == right['quotient']).all() and (g == right['greater']).all()
         assert (saved['quotient'] == q).all() and (saved['greater'] == g).all()",
    );
}

#[test]
fn run_never_guesses_which_array_is_which() {
    let shell = with_library();
    let (first, second) = ("tensor<2xi32>", "tensor<3xi32>");
    let body = format!("return %b, %a : {second}, {first}");
    shell.write("swap.mlir", format!("func.func @main(%a: {first}, %b: {second}) -> ({second}, {first}) {{ {body} }}"));
    shell.write(
        "same.mlir",
        format!(
            "func.func @main(%a: {first}, %b: {first}) -> ({first}, {first}) {{ return %a, %b : {first}, {first} }}"
        ),
    );
    shell.numpy(
        "a, b, two, three = np.full((2, 3), 12, np.int32), np.full((2, 3), 4, np.int32), np.int32([1, 2]), np.int32([3, 4, 5])
         np.savez('misspelt.npz', divisor=b, divident=a); np.savez('other.npz', x=a, y=b); np.savez('half.npz', b, dividend=a)
         np.savez('numbered.npz', arr_1=b, arr_0=a); np.savez('shapes.npz', p=three, q=two)
         np.savez('crossed.npz', input0=three, q=two); np.savez('pair.npz', two, two + 1)
         np.savez('results.npz', output1=two, outpt0=two + 1)",
    );
    for file in ["misspelt", "other", "half"] {
        let refusal = shell.exits(1, format!("tosa-aot run small.so --function divide --input {file}.npz"));
        refusal.says(r#"needs ["dividend" (tensor<2x3xi32>), "divisor" (tensor<2x3xi32>)]"#);
    }
    shell.exits(1, "tosa-aot bench small.so --function divide --input misspelt.npz").says(r#""divident" ([2, 3]"#);
    shell.run("tosa-aot run small.so --function divide --input numbered.npz").says("[3, 3, 3, 3, 3, 3]");
    shell
        .run("tosa-aot run swap.mlir --input shapes.npz --expect shapes.npz")
        .says("output0: tensor<3xi32>\n  [3, 4, 5]");
    shell.exits(1, "tosa-aot run swap.mlir --input crossed.npz").says("and the model needs");
    shell.exits(1, "tosa-aot run same.mlir --input pair.npz --expect results.npz").says("outpt0").says("output0");
}

#[test]
fn run_reads_and_writes_complex_arrays() {
    let shell = Shell::new();
    for (part, name, other) in [("f32", "complex64", "complex128"), ("f64", "complex128", "complex64")] {
        let (complex, pairs) = (format!("tensor<2x3xcomplex<{part}>>"), format!("tensor<3x2x{part}>"));
        let body = format!("%y = stablehlo.multiply %z, %z : {complex}\nreturn %y, %p : {complex}, {pairs}");
        shell.write(
            "a.mlir",
            format!("func.func @main(%z: {complex}, %p: {pairs}) -> ({complex}, {pairs}) {{\n{body}\n}}"),
        );
        let values = format!("z = np.{name}([[1 + 2j, 3 - 4j, 5j], [-6, 7 + 8j, 0.5]]); p = z.real.T.copy()");
        shell.numpy(&format!(
            "{values}
             np.save('z.npy', np.asfortranarray(z).astype(z.dtype.newbyteorder('>'))); np.save('p.npy', p)
             np.save('parts.npy', np.stack([z.real, z.imag], -1)); np.save('row.npy', z[0]); np.save('other.npy', np.{other}(z))
             np.savez('right.npz', np.{other}(z * z), p); np.savez('conjugate.npz', np.conj(z * z), p)"
        ));
        let run = "tosa-aot run a.so --input";
        shell.run(format!("tosa-aot a.mlir -o a.so; {run} z.npy p.npy --expect right.npz --output y.npy q.npy"));
        shell.run(format!("{run} parts.npy p.npy --output all.npz"));
        shell.numpy(&format!(
            "{values}
             for y in np.load('y.npy'), np.load('all.npz')['output0']: assert y.dtype == z.dtype and np.array_equal(y, z * z)
             assert np.array_equal(np.load('q.npy'), p)"
        ));
        shell.exits(1, format!("{run} z.npy p.npy --expect conjugate.npz")).says("is not as expected");
        shell.exits(1, format!("{run} other.npy p.npy")).says("is [2, 3] of '<c");
        shell.exits(1, format!("{run} z.npy row.npy")).says("is [3, 2] of '<f");
    }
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
    shell.run(
        "head -c 135 x.npy > cut.npy; head -c 9000 small.so > cut.so; tosa-aot small.mlir -o small.a --freestanding",
    );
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
        (1, "small.a --input x.npy", "freestanding"),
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
fn bench_compares_only_with_a_baseline_of_its_model() {
    let shell = Shell::new();
    let ty = "tensor<?xf32>";
    let constant = "%c = stablehlo.constant dense<2.0> : tensor<4xf32>";
    let body = format!("{constant}\n%y = tosa.add %x, %c : ({ty}, tensor<4xf32>) -> {ty}\nreturn %y : {ty}");
    shell.write("a.mlir", format!("func.func @main(%x: {ty}) -> {ty} {{\n{body}\n}}"));
    shell.run(
        "tosa-aot bench a.mlir --input-shape 4 --runs 1 --json a.json
         sed 's/2.0/3.0/; s/%y/%renamed/' a.mlir > retrained.mlir; sed s/tosa.add/tosa.sub/ a.mlir > other.mlir
         tosa-aot a.mlir --input-shape 4 -o a.so --backend cranelift --cpu x86-64-v2 -g
         strip -R .tosa_aot.report a.so -o stripped.so",
    );
    // A later compiler must give the same, or stored baselines stop comparing.
    assert_eq!(shell.json("a.json")["model"]["outline"], "538377a21125bc9d");
    let bench = "tosa-aot bench --runs 1 --baseline a.json";
    for model in ["a.so", "stripped.so", "retrained.mlir --input-shape 4", "other.mlir --input-shape 4 --changed-model"]
    {
        shell.run(format!("{bench} {model}")).says("against the baseline");
    }
    shell.exits(2, format!("{bench} other.mlir --input-shape 4")).says("another model: its operators");
    shell.exits(2, format!("{bench} a.mlir --input-shape 1")).says("another model: its function is (tensor<4xf32>)");
}

/// The flops of one call of a function of `%x` and `%w`, which are 256 by 256, by its profile.
fn profiled_flops(result: &str, body: &str) -> u64 {
    let shell = Shell::new();
    let model = format!("func.func @main(%x: SQUARE, %w: SQUARE) -> {result} {{\n{body}\nreturn %y : {result}\n}}");
    let model = model.replace("PRODUCT", "contracting_dims = [1] x [0] : (SQUARE, SQUARE) -> SQUARE");
    shell.write("a.mlir", model.replace("SQUARE", "tensor<256x256xf32>"));
    shell.run("tosa-aot bench a.mlir --cpu x86-64-v3 --runs 1 --profile --json a.json");
    let flops = |step: &serde_json::Value| step["flops"].as_u64().unwrap() * step["passes"].as_u64().unwrap();
    shell.json("a.json")["steps"].as_array().unwrap().iter().map(flops).sum()
}

#[test]
fn a_profile_counts_the_arithmetic_that_is_done() {
    const WHOLE: u64 = 2 * 256 * 256 * 256;
    assert_eq!(profiled_flops("SQUARE", "%y = stablehlo.dot_general %x, %w, PRODUCT"), WHOLE);

    let sliced = "%all = stablehlo.dot_general %x, %w, PRODUCT
                  %y = stablehlo.slice %all [0:64, 0:256] : (SQUARE) -> tensor<64x256xf32>";
    assert_eq!(profiled_flops("tensor<64x256xf32>", sliced), WHOLE / 4);

    for trips in [0, 3] {
        let repeated = format!(
            "%zero = stablehlo.constant dense<0> : tensor<i32>
             %one = stablehlo.constant dense<1> : tensor<i32>
             %trips = stablehlo.constant dense<{trips}> : tensor<i32>
             %count, %y = stablehlo.while(%i = %zero, %a = %x) : tensor<i32>, SQUARE cond {{
               %more = stablehlo.compare LT, %i, %trips : (tensor<i32>, tensor<i32>) -> tensor<i1>
               stablehlo.return %more : tensor<i1>
             }} do {{
               %next = stablehlo.add %i, %one : tensor<i32>
               %b = stablehlo.dot_general %a, %w, PRODUCT
               stablehlo.return %next, %b : tensor<i32>, SQUARE
             }}"
        );
        assert_eq!(profiled_flops("SQUARE", &repeated), trips * WHOLE);
    }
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
