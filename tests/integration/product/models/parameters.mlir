// Two layers as JAX writes them, with their parameters as arguments.
#loc1 = loc("variables['params']['Dense_0']['kernel']")
module {
  func.func public @main(%w: tensor<64x48xf32> loc(#loc1), %b: tensor<48xf32> loc("variables['params']['Dense_0']['bias']"),
      %v: tensor<48x48xf32> loc("variables['params']['Dense_1']['kernel']"), %x: tensor<12x64xf32> loc("args[0]"))
      -> (tensor<12x48xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<12x64xf32>, tensor<64x48xf32>) -> tensor<12x48xf32> loc(#first)
    %1 = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<48xf32>) -> tensor<12x48xf32> loc(unknown)
    %2 = stablehlo.add %0, %1 : tensor<12x48xf32> loc(unknown)
    %3 = call @project(%2, %v) : (tensor<12x48xf32>, tensor<48x48xf32>) -> tensor<12x48xf32> loc("jit(apply)/Net/head"(#stack))
    return %3 : tensor<12x48xf32>
  }
  func.func private @project(%x: tensor<12x48xf32>, %v: tensor<48x48xf32>) -> tensor<12x48xf32> {
    %0 = stablehlo.dot_general %x, %v, contracting_dims = [1] x [0] : (tensor<12x48xf32>, tensor<48x48xf32>) -> tensor<12x48xf32> loc("dot_general"(#stack))
    return %0 : tensor<12x48xf32>
  }
}
#framework = loc("/lib/flax/linen/linear.py":287:8)
#stack = loc(callsite("Dense"(#framework) at "Net"("/home/net.py":6:65)))
#first = loc("jit(apply)/Net/Dense_0/dot_general"(#stack))
