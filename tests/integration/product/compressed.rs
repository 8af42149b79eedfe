//! Weights that a checkpoint holds as bytes with scales, and `--int8-activations`.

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
