//! Weights that a checkpoint holds as bytes with scales, `--weights`, and `--int8-activations`.

use super::Shell;

const MODEL: &str = r#"
    func.func @main(%x: tensor<1x128xf32> {jax.arg_info = "x"}, %codes: tensor<128x1024xi8> {jax.arg_info = "codes"},
                    %scales: tensor<1024xf32> {jax.arg_info = "scales"}) -> tensor<1x1024xf32> {
      %steps = stablehlo.convert %codes : (tensor<128x1024xi8>) -> tensor<128x1024xf32>
      %spread = stablehlo.broadcast_in_dim %scales, dims = [1] : (tensor<1024xf32>) -> tensor<128x1024xf32>
      %weights = stablehlo.multiply %steps, %spread : tensor<128x1024xf32>
      %y = stablehlo.dot_general %x, %weights, contracting_dims = [1] x [0]
          : (tensor<1x128xf32>, tensor<128x1024xf32>) -> tensor<1x1024xf32>
      return %y : tensor<1x1024xf32>
    }"#;

#[test]
fn inputs_are_rounded_only_with_the_flag_and_weights_stay_bytes() {
    let shell = Shell::new();
    shell.write("model.mlir", MODEL);
    shell.numpy(
        "random = np.random.default_rng(0)
         x, codes = random.normal(size=(1, 128)).astype('f4'), random.integers(-128, 128, (128, 1024), 'i1')
         scales = random.uniform(0.001, 0.002, 1024).astype('f4')
         blocks = x.reshape(4, 32); steps = abs(blocks).max(1, keepdims=True) / 127
         rounded = (np.rint(blocks / steps) * steps).reshape(1, 128)
         np.save('x.npy', x); np.savez('weights.npz', codes=codes, scales=scales)
         np.save('exact.npy', x @ (codes * scales)); np.save('rounded.npy', rounded @ (codes * scales))",
    );
    for (flag, right, wrong) in [("", "exact", "rounded"), ("--int8-activations", "rounded", "exact")] {
        shell.run(format!("tosa-aot model.mlir --bind weights.npz {flag} -o model.so"));
        shell.run(format!("tosa-aot run model.so --input x.npy --expect {right}.npy"));
        shell.exits(1, format!("tosa-aot run model.so --input x.npy --expect {wrong}.npy"));
        assert!(std::fs::metadata(shell.path("model.so")).unwrap().len() < 2 * 128 * 1024);
    }
}

/// Embeddings, a padded convolution, a product and a convolution of too few channels.
const OF_FLOATS: &str = r#"
    func.func @main(%tokens: tensor<36x1xi32> {jax.arg_info = "tokens"}, %table: tensor<4096x256xf32> {jax.arg_info = "table"},
                    %filter: tensor<40x3x3x256xf32> {jax.arg_info = "filter"}, %matrix: tensor<1440x70xf32> {jax.arg_info = "matrix"},
                    %narrow: tensor<70x1x1x70xf32> {jax.arg_info = "narrow"}) -> tensor<1x1x1x70xf32> {
      %rows = "stablehlo.gather"(%table, %tokens) {slice_sizes = array<i64: 1, 256>, dimension_numbers =
          #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}
          : (tensor<4096x256xf32>, tensor<36x1xi32>) -> tensor<36x256xf32>
      %image = stablehlo.reshape %rows : (tensor<36x256xf32>) -> tensor<1x6x6x256xf32>
      %features = stablehlo.convolution(%image, %filter) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f],
          window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
          : (tensor<1x6x6x256xf32>, tensor<40x3x3x256xf32>) -> tensor<1x6x6x40xf32>
      %flat = stablehlo.reshape %features : (tensor<1x6x6x40xf32>) -> tensor<1x1440xf32>
      %y = stablehlo.dot_general %flat, %matrix, contracting_dims = [1] x [0]
          : (tensor<1x1440xf32>, tensor<1440x70xf32>) -> tensor<1x70xf32>
      %pixel = stablehlo.reshape %y : (tensor<1x70xf32>) -> tensor<1x1x1x70xf32>
      %z = stablehlo.convolution(%pixel, %narrow) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f], window = {}
          {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
          : (tensor<1x1x1x70xf32>, tensor<70x1x1x70xf32>) -> tensor<1x1x1x70xf32>
      return %z : tensor<1x1x1x70xf32>
    }"#;

/// `weights` makes an array of a shape.
fn with_floats(weights: &str) -> Shell {
    let shell = Shell::new();
    shell.write("model.mlir", OF_FLOATS);
    shell.numpy(&format!(
        "random = np.random.default_rng(0)
         make = lambda *shape: ({weights}).astype('f4')
         table, filter, matrix = make(4096, 256), make(40, 3, 3, 256) / 64, make(70, 1440).T / 32
         tokens, narrow = random.integers(0, 4096, (36, 1), 'i4'), np.eye(70, dtype='f4').reshape(70, 1, 1, 70)
         padded = np.pad(table[tokens].reshape(6, 6, 256).astype('f8'), [(1, 1), (1, 1), (0, 0)])
         features = sum(padded[y:y + 6, x:x + 6] @ filter[:, y, x].T for y in range(3) for x in range(3))
         np.savez('weights.npz', table=table, filter=filter, matrix=matrix.copy(), narrow=narrow); np.save('tokens.npy', tokens)
         np.save('exact.npy', (features.reshape(1, 1, 1, 1440) @ matrix).astype('f4'))"
    ));
    shell
}

#[test]
fn weights_that_a_type_holds_are_compressed_without_error() {
    // Each block starts with the code -8.
    let shell = with_floats("np.where(np.arange(shape[-1]) % 16, random.integers(-7, 8, shape), -8) / 8");
    for (backend, to) in
        [("llvm", "f16"), ("cranelift", "f16"), ("llvm", "bf16"), ("llvm", "int4"), ("cranelift", "int4")]
    {
        let printed =
            shell.run(format!("tosa-aot model.mlir --bind weights.npz --backend {backend} --weights {to} -o model.so"));
        assert_eq!(printed.0.matches(" 0.0000% ").count(), 3, "{}", printed.0);
        printed.says("kept").says("whole blocks");
        shell.run("tosa-aot run model.so --input tokens.npy --expect exact.npy");
    }
}

#[test]
fn the_errors_and_sizes_that_are_printed_are_those_of_the_library() {
    let shell = with_floats("random.normal(size=shape)");
    // The errors of rounding normally distributed numbers, in percent.
    for (to, bits, expected) in [("f16", 16.0, 0.0208), ("bf16", 16.0, 0.166), ("int8", 8.5, 0.53), ("int4", 4.5, 8.2)]
    {
        let printed = shell.run(format!("tosa-aot model.mlir --bind weights.npz --weights {to} -o model.so"));
        let numbers =
            |line: &str| -> Vec<f64> { line.split([' ', '%']).filter_map(|word| word.parse().ok()).collect() };
        for line in printed.0.lines().filter(|line| line.contains('%')) {
            assert!((numbers(line)[3] / expected - 1.0).abs() < 0.05, "{line}");
        }
        let [weights, _, after] = numbers(printed.0.lines().last().unwrap())[..] else { panic!("{}", printed.0) };
        assert!((1e6 * after / (weights * bits / 8.0) - 1.0).abs() < 0.05, "{}", printed.0);
        assert_eq!(shell.run("tosa-aot inspect model.so --json -").0.matches(&format!("--weights={to}")).count(), 1);
        shell.run("tosa-aot run model.so --input tokens.npy --output found.npz");
        // Three weights in a row each add their error.
        shell.numpy(&format!(
            "(found,), exact = np.load('found.npz').values(), np.load('exact.npy')
             error = 100 * np.linalg.norm(found - exact) / np.linalg.norm(exact) / 3 ** 0.5
             assert 0.7 < error / {expected} < 1.4, error"
        ));
    }
}

#[test]
fn weights_that_do_not_fit_are_kept_and_vulkan_is_refused() {
    let shell = with_floats("random.normal(size=shape) * 1e5");
    shell.run("tosa-aot model.mlir --bind weights.npz --weights f16 -o model.so").says("too large for the type");
    shell
        .exits(2, "tosa-aot model.mlir --bind weights.npz --weights int8 --device vulkan -o model.so")
        .says("leave out --weights");
}
