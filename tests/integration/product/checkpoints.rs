//! `--bind`, `--input-names` and `--output-names`.

use super::Shell;

/// The parameters `w`, `b` and `v` of `parameters.mlir`, and a writer of safetensors.
const ARRAYS: &str = r#"
    import json, struct
    random = np.random.default_rng(0)
    w, b, v, x = (random.normal(size=shape).astype('f4') for shape in [(64, 48), 48, (48, 48), (12, 64)])
    ends = lambda arrays: np.cumsum([0] + [a.nbytes for a in arrays.values()]).tolist()
    entry = lambda a, at: dict(dtype='F32', shape=a.shape, data_offsets=[at, at + a.nbytes])
    header = lambda arrays: json.dumps({k: entry(a, at) for (k, a), at in zip(arrays.items(), ends(arrays))}).encode()
    contents = lambda arrays: struct.pack('<Q', len(header(arrays))) + header(arrays) + b''.join(a.tobytes() for a in arrays.values())
    safetensors = lambda path, arrays: open(path, 'wb').write(contents(arrays))
    named = lambda spell: {spell('Dense_0', 'kernel'): w, spell('Dense_0', 'bias'): b, spell('Dense_1', 'kernel'): v}
    np.save('x.npy', x); np.save('y.npy', (x @ w + b) @ v)
"#;

#[test]
fn a_checkpoint_binds_in_any_spelling_and_any_storage() {
    let shell = Shell::new();
    shell.numpy(&format!(
        r#"{ARRAYS}
        safetensors('jax.safetensors', named("variables['params']['{{}}']['{{}}']".format))
        safetensors('torch.safetensors', named('module.{{}}.{{}}'.format))
        np.savez('flax.npz', **named('params/{{}}/{{}}'.format))
        np.savez_compressed('first.npz', **{{'Dense_0/kernel': np.asfortranarray(w), 'bias': b.astype('>f4')}})
        np.savez('second.npz', **{{'Dense_1.kernel': v}})
        safetensors('x.safetensors', {{'tokens': x}}); safetensors('y.safetensors', {{'result': (x @ w + b) @ v}})"#
    ));
    for files in ["jax.safetensors", "torch.safetensors", "flax.npz", "first.npz --bind second.npz"] {
        shell.run(format!("tosa-aot run parameters.mlir --bind {files} --input x.npy --expect y.npy"));
    }
    shell.run("tosa-aot parameters.mlir -o m.so --bind flax.npz --input-names tokens --depfile m.d");
    shell.run("tosa-aot run m.so --input x.safetensors --expect y.safetensors").says("the largest error is");
    shell.run("cat m.d").is("m.so: parameters.mlir flax.npz");
    shell.run("tosa-aot inspect m.so").says(&shell.run("sha256sum flax.npz | head -c 64").0);
    shell.exits(2, "tosa-aot parameters.mlir --bind flax.npz -o m.so --header flax.npz");
}

#[test]
fn an_array_that_fits_no_input_is_refused_with_the_nearest() {
    let shell = Shell::new();
    shell.numpy(&format!(
        "{ARRAYS}
        np.savez('typo.npz', **{{'Dense_1/kernal': v}}); np.savez('shape.npz', **{{'Dense_0/kernel': w.T}})
        np.savez('swapped.npz', **{{'Dense_0/kernel': v}}); np.savez('type.npz', bias=b.astype('f8'))
        np.savez('vague.npz', kernel=w); np.savez('twice.npz', **{{'bias': b, 'Dense_0.bias': b}})
        np.savez('text.npz', bias=np.array(['a'])); safetensors('whole.safetensors', {{'bias': b}})"
    ));
    shell.run("head -c -4 whole.safetensors > cut.safetensors; head -c -40 type.npz > cut.npz");
    for (file, words) in [
        ("typo.npz", "the nearest inputs are: `variables['params']['Dense_1']['kernel']`,"),
        (
            "shape.npz",
            "is a tensor<48x64xf32>, but the input `variables['params']['Dense_0']['kernel']` is a tensor<64x48",
        ),
        ("swapped.npz", "that it fits are: `variables['params']['Dense_1']['kernel']`"),
        ("type.npz", "is a tensor<48xf64>"),
        ("vague.npz", "several inputs"),
        ("twice.npz", "and so is `bias`"),
        ("text.npz", "unsupported type"),
        ("cut.safetensors", "damaged"),
        ("cut.npz", "cannot read `cut.npz`"),
        ("x.npy", "neither"),
    ] {
        shell.exits(1, format!("tosa-aot parameters.mlir -o m.so --bind {file}")).says(words);
    }
    shell.exits(1, "test -e m.so");
}

#[test]
fn given_names_reach_the_other_options_and_the_artifact() {
    let shell = Shell::new();
    let ty = "tensor<?xi32>";
    shell.write(
        "a.mlir",
        format!(
            "func.func @main(%a: {ty}, %b: {ty}) -> ({ty}, {ty}) {{
               %c = tosa.sub %a, %b : ({ty}, {ty}) -> {ty}
               return %c, %a : {ty}, {ty}
             }}"
        ),
    );
    let inspect = "tosa-aot inspect a.mlir --input-names ids,mask --input-shape mask=3 --dim 'ids[0]=3'";
    let ports = |options: &str| {
        shell.run(format!("{inspect} {options} | grep -oE '^  (in|out)put +\"[a-z0-9]*' | xargs -d '\n'"))
    };
    ports("--output-names left,same").is(r#"input  "ids   input  "mask   output "left   output "same"#);
    ports("--output-names left,same --state same=mask").is(r#"input  "ids   output "left"#);
    ports("--output-names left,same --outputs same").is(r#"input  "ids   input  "mask   output "same"#);
    ports("--outputs c --output-names inner").is(r#"input  "ids   input  "mask   output "inner"#);
    shell.exits(1, format!("{inspect} --output-names one")).says("has 1 names, and the function has 2 outputs");
    shell.exits(1, format!("{inspect} --output-names one,one")).says("twice");
}
