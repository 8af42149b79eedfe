//! Profiles in a model's terms, and comparisons with an earlier library.

use serde_json::{Value, json};

use super::Shell;

fn layers(shell: &Shell, model: &str) -> Vec<Value> {
    shell.run(format!("tosa-aot inspect {model} --json r.json"));
    let report = shell.json("r.json");
    let steps = report["cpus"][0]["plans"][0]["steps"].as_array().unwrap();
    steps.iter().flat_map(|step| step["layers"].as_array().unwrap().clone()).collect()
}

#[test]
fn a_layer_is_named_by_its_scope_or_else_by_the_users_line() {
    let shell = Shell::new();
    let layer = |name, input, weights| json!({"name": name, "operator": "tosa.matmul", "inputs": [input, weights], "output": "1x12x48xf32"});
    let products = [
        layer("Net/Dense_0/dot_general", "1x12x64xf32", "1x64x48xf32"),
        layer("Net/head > net.py:6", "1x12x48xf32", "1x48x48xf32"),
    ];
    assert_eq!(layers(&shell, "parameters.mlir"), products);

    shell.write(
        "a.mlir",
        r#"func.func @main(%x: tensor<4xf32>, %y: tensor<8xf32>, %z: tensor<9xf32>) -> (tensor<4xf32>, tensor<8xf32>, tensor<9xf32>) {
             %a = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32> loc(fused["jit(f)/outer/abs"("f.py":1:2)])
             %b = tosa.abs %y : (tensor<8xf32>) -> tensor<8xf32> loc(callsite("/torch/nn.py":1:2 at "/a/g.py":3:4 to :9))
             %c = tosa.abs %z : (tensor<9xf32>) -> tensor<9xf32> loc("plain")
             return %a, %b, %c : tensor<4xf32>, tensor<8xf32>, tensor<9xf32>
           }"#,
    );
    shell.run("mlir-opt-22 a.mlir --emit-bytecode -o a.mlirbc");
    for model in ["a.mlir", "a.mlirbc"] {
        let names = Vec::from_iter(layers(&shell, model).into_iter().map(|layer| layer["name"].clone()));
        assert_eq!(names, ["outer/abs", "g.py:3", "plain"], "{model}");
    }
}

#[test]
fn layers_that_one_line_of_python_made_keep_their_own_shapes() {
    let shell = Shell::new();
    shell.write(
        "a.mlir",
        r#"func.func @main(%x: tensor<4xf32>, %y: tensor<8xf32>) -> (tensor<4xf32>, tensor<8xf32>) {
             %a = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32> loc("block.py":7:2)
             %b = tosa.abs %y : (tensor<8xf32>) -> tensor<8xf32> loc("block.py":7:2)
             return %a, %b : tensor<4xf32>, tensor<8xf32>
           }"#,
    );
    shell.run("mlir-opt-22 a.mlir --emit-bytecode -o a.mlirbc");
    for model in ["a.mlir", "a.mlirbc"] {
        let outputs = Vec::from_iter(layers(&shell, model).into_iter().map(|layer| layer["output"].clone()));
        assert_eq!(outputs, ["4xf32", "8xf32"], "{model}");
    }
}

#[test]
fn a_profile_rates_each_step_and_blames_weights_that_come_at_run_time() {
    let shell = Shell::new();
    shell.numpy(
        "random = lambda *shape: np.random.default_rng(0).normal(size=shape).astype('f4')
         np.savez('p.npz', **{'Dense_0/kernel': random(64, 48), 'Dense_0/bias': random(48), 'Dense_1/kernel': random(48, 48)})",
    );
    let bench = "tosa-aot bench parameters.mlir --cpu x86-64-v3 --runs 3 --threads 1 --profile";
    let printed = shell.run(format!("{bench} --json late.json"));
    printed.says("1x12x64, 1x64x48 → 1x12x48xf32").says("limits of this machine");
    let late = shell.json("late.json");
    assert_eq!(late["steps"][0]["weight_inputs"][0], "variables['params']['Dense_0']['kernel']");
    let total = |results: &Value, key| {
        results["steps"].as_array().unwrap().iter().map(|it| it[key].as_u64().unwrap()).sum::<u64>()
    };
    assert_eq!(total(&late, "weight_bytes"), 4 * (64 * 48 + 48 * 48));

    let printed = shell.run(format!("{bench} --bind p.npz --json bound.json --baseline late.json --changed-model"));
    assert!(!printed.says("was µs").0.contains("--bind"));
    let bound = shell.json("bound.json");
    assert_eq!(total(&bound, "weight_bytes"), 4 * (64 * 48 + 48 + 48 * 48));
    let others = total(&bound, "bytes") - total(&bound, "weight_bytes");
    // What passes between the layers is in scratch, or else is stored and loaded.
    assert!([4 * 12 * (64 + 48), 4 * 12 * (64 + 3 * 48)].contains(&others), "{others}");
    let share = bound["steps"][0]["efficiency"]["share"].as_f64().unwrap();
    assert!(share > 0.0 && share <= 1.0);

    let inspect = "tosa-aot inspect parameters.mlir --cpu x86-64-v3 --profile bound.json";
    shell.run(format!("{inspect} --bind p.npz --html page.html; grep -c '\"efficiency\":' page.html")).is("1");
    shell.exits(2, "tosa-aot inspect digits.mlir --profile bound.json").says("other steps");
    // A step that took a second is far from any limit.
    let mut slow = late.clone();
    (slow["steps"][0]["min_ns"], slow["steps"][0]["efficiency"]["share"]) = (1_000_000_000.into(), 0.0.into());
    shell.write("slow.json", slow.to_string());
    let printed = shell.run("tosa-aot inspect parameters.mlir --cpu x86-64-v3 --profile slow.json");
    printed.says("! marks 100.0% of the time, whose weights come at run time").says("--bind");
}

/// The one library does a thousand times the work of the other, which no noise hides.
#[test]
fn the_gate_times_an_earlier_library_in_turns() {
    let shell = Shell::new();
    for (name, trips) in [("short", 10), ("long", 10_000)] {
        shell.write(
            &format!("{name}.mlir"),
            format!(
                "func.func @main(%x: tensor<i32>) -> tensor<i32> {{
                   %trips = stablehlo.constant dense<{trips}> : tensor<i32>
                   %y = stablehlo.while(%i = %x) : tensor<i32> cond {{
                     %more = stablehlo.compare LT, %i, %trips : (tensor<i32>, tensor<i32>) -> tensor<i1>
                     stablehlo.return %more : tensor<i1>
                   }} do {{
                     %next = stablehlo.add %i, %x : tensor<i32>
                     stablehlo.return %next : tensor<i32>
                   }}
                   return %y : tensor<i32>
                 }}"
            ),
        );
    }
    shell.run("tosa-aot short.mlir -o short.a; tosa-aot long.mlir -o long.so; tosa-aot small.mlir -o small.so");
    let bench = "tosa-aot bench --seconds 0 --threads 1";
    shell.exits(1, format!("{bench} long.so --baseline short.a --max-regression 5 --json a.json")).says("slower than");
    assert!(shell.json("a.json")["change"]["bounds"][0].as_f64().unwrap() > 5.0);
    shell.run(format!("{bench} short.a --baseline long.so --max-regression 5")).says("rounds in turns");
    shell.run("tosa-aot bench short.a --baseline long.so --runs 2 --profile").says("too few").says("was µs");
    shell.exits(2, format!("{bench} small.so --baseline long.so")).says("another model");
    shell.exits(2, format!("{bench} small.so --function count --baseline long.so")).says("no function \"count\"");
}
