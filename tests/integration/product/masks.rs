//! That attention skips what its mask hides. Hidden values are NaN here, which only a product that skips them ignores.

use super::{BACKENDS, Shell};

const MODEL: &str = r#"
    func.func @main(%q: tensor<2x20x16xf32>, %k: tensor<2x256x16xf32>, %v: tensor<2x256x16xf32>,
                    %bias: tensor<20x256xf32>) -> tensor<2x20x16xf32> {
      %never = stablehlo.constant dense<0xFF800000> : tensor<f32>
      %zero = stablehlo.constant dense<0.0> : tensor<f32>
      %products = stablehlo.dot_general %q, %k, batching_dims = [0] x [0], contracting_dims = [2] x [2]
          : (tensor<2x20x16xf32>, tensor<2x256x16xf32>) -> tensor<2x20x256xf32>
      %biases = stablehlo.broadcast_in_dim %bias, dims = [1, 2] : (tensor<20x256xf32>) -> tensor<2x20x256xf32>
      %scores = stablehlo.add %products, %biases : tensor<2x20x256xf32>
      %top = stablehlo.reduce(%scores init: %never) applies stablehlo.maximum across dimensions = [2]
          : (tensor<2x20x256xf32>, tensor<f32>) -> tensor<2x20xf32>
      %tops = stablehlo.broadcast_in_dim %top, dims = [0, 1] : (tensor<2x20xf32>) -> tensor<2x20x256xf32>
      %below = stablehlo.subtract %scores, %tops : tensor<2x20x256xf32>
      %powers = stablehlo.exponential %below : tensor<2x20x256xf32>
      %total = stablehlo.reduce(%powers init: %zero) applies stablehlo.add across dimensions = [2]
          : (tensor<2x20x256xf32>, tensor<f32>) -> tensor<2x20xf32>
      %totals = stablehlo.broadcast_in_dim %total, dims = [0, 1] : (tensor<2x20xf32>) -> tensor<2x20x256xf32>
      %shares = stablehlo.divide %powers, %totals : tensor<2x20x256xf32>
      %y = stablehlo.dot_general %shares, %v, batching_dims = [0] x [0], contracting_dims = [2] x [1]
          : (tensor<2x20x256xf32>, tensor<2x256x16xf32>) -> tensor<2x20x16xf32>
      return %y : tensor<2x20x16xf32>
    }"#;

#[test]
fn a_window_skips_both_ends_and_a_row_with_no_key_takes_them_all() {
    let shell = Shell::new();
    shell.write("model.mlir", MODEL);
    shell.numpy(
        "random = np.random.default_rng(0)
         q, k, v = (random.normal(size=(2, rows, 16)).astype('f4') for rows in (20, 256, 256))
         distances = 150 + np.arange(20)[:, None] - np.arange(256)
         bias = np.where((distances >= 0) & (distances < 50), 0, np.finfo('f4').min).astype('f4')
         softmax = lambda x: (lambda e: e / e.sum(-1, keepdims=True))(np.exp(x - x.max(-1, keepdims=True)))
         attend = lambda bias: softmax(q @ k.swapaxes(1, 2) + bias) @ v
         poisoned = lambda x: np.where(((np.arange(256) < 96) | (np.arange(256) >= 176))[:, None], np.float32('nan'), x)
         np.savez('window.npz', q, poisoned(k), poisoned(v), bias); np.save('window.npy', attend(bias))
         bias[7] = np.finfo('f4').min
         np.savez('empty.npz', q, k, v, bias); np.save('empty.npy', attend(bias))",
    );
    for backend in BACKENDS {
        shell.run(format!("tosa-aot model.mlir --backend {backend} -o model.so"));
        shell.run("for case in window empty; do tosa-aot run model.so --input $case.npz --expect $case.npy; done");
    }
}

#[test]
fn a_mask_too_large_to_store_is_right_in_every_tile() {
    let causal_and_padded = "
      %query = stablehlo.iota dim = 0 : tensor<20x256xi32>
      %key = stablehlo.iota dim = 1 : tensor<20x256xi32>
      %is_past = stablehlo.compare GE, %query, %key : (tensor<20x256xi32>, tensor<20x256xi32>) -> tensor<20x256xi1>
      %are_real = stablehlo.broadcast_in_dim %is_real, dims = [1] : (tensor<256xi1>) -> tensor<20x256xi1>
      %is_seen = stablehlo.and %is_past, %are_real : tensor<20x256xi1>
      %open = stablehlo.constant dense<0.0> : tensor<20x256xf32>
      %shut = stablehlo.constant dense<0xFF800000> : tensor<20x256xf32>
      %bias = stablehlo.select %is_seen, %open, %shut : tensor<20x256xi1>, tensor<20x256xf32>
      %never =";
    let model = MODEL.replace("%bias: tensor<20x256xf32>", "%is_real: tensor<256xi1>");
    let shell = Shell::new();
    shell.write(
        "model.mlir",
        model.replace("%never =", causal_and_padded).replace("20x", "1030x").replace("256", "1030"),
    );
    shell.numpy(
        "random = np.random.default_rng(0)
         q, k, v = (random.normal(size=(2, 1030, 16)).astype('f4') for _ in range(3))
         is_real = np.arange(1030) % 7 != 3
         scores = np.where(np.tri(1030, dtype=bool) & is_real, q @ k.swapaxes(1, 2), np.float32('-inf'))
         powers = np.exp(scores - scores.max(-1, keepdims=True))
         np.savez('inputs.npz', q, k, v, is_real); np.save('y.npy', powers / powers.sum(-1, keepdims=True) @ v)",
    );
    for backend in BACKENDS {
        shell.run(format!("tosa-aot run model.mlir --backend {backend} --input inputs.npz --expect y.npy"));
    }
}
