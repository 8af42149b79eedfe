// A spectrogram, and inverses of spectra that no real signal has, to even and odd lengths.
// tolerance: 1e-05
// input: 48xf32 [-3.0, -1.0, 0.0, 1.0, 2.0, 0.0, -4.0, 2.0, 4.0, 1.0, 3.0, 3.0, 1.0, 1.0, -3.0, 0.0, 3.0, 2.0, 3.0, -3.0, 3.0, -4.0, -1.0, -4.0, -1.0, 0.0, -4.0, -1.0, 4.0, -3.0, 3.0, -1.0, -4.0, 2.0, 4.0, 2.0, 2.0, 2.0, -3.0, -2.0, -1.0, -4.0, 0.0, 2.0, 0.0, 1.0, -1.0, 0.0]
// input: 2x3x4x2xf32 [-4.0, -3.0, -3.0, 0.0, -4.0, 4.0, -1.0, -3.0, -1.0, -4.0, 2.0, 0.0, -4.0, -2.0, 4.0, -4.0, 0.0, 3.0, 1.0, 2.0, 1.0, 0.0, 2.0, -3.0, -3.0, -3.0, 2.0, -1.0, 3.0, 0.0, -1.0, 4.0, 0.0, 3.0, -1.0, 4.0, 2.0, 0.0, -2.0, 3.0, -3.0, 1.0, 3.0, 2.0, -1.0, 2.0, 1.0, 2.0]
// expect: 4x11xf32 [126.92389, 93.155495, 85.60331, 50.03709, 8.523282, 62.827534, 27.771547, 55.614628, 26.77711, 0.15161397, 3.74646, 4.546223, 46.112, 70.84404, 59.33354, 31.067072, 35.98574, 9.422657, 3.5450852, 71.561905, 130.18298, 98.541504, 87.20475, 70.97238, 44.617313, 4.180122, 22.040022, 29.54431, 62.499695, 118.6085, 108.328545, 3.2845674, 87.78269, 21.462626, 46.379852, 87.636, 110.67609, 40.397034, 24.962963, 99.26018, 99.037, 15.932064, 22.026047, 3.3425117]
// expect: 2x3x6xf32 [-3.1666667, -1.488034, 1.488034, -0.8333334, -0.8213672, 0.82136726, -0.16666667, 0.744017, 0.25598308, -2.8333335, 1.4106836, -0.41068372, 1.0, -0.91068363, -0.57735026, -0.33333334, 0.57735026, 0.24401693, 1.0, -0.21132487, -1.2113249, 0.0, -1.7886752, -0.7886752, 0.0, -1.3213673, -1.6547006, 1.3333334, 0.6547005, 0.98803395, 0.33333334, -1.1547005, -0.6666667, -2.0, -0.6666667, 1.1547006]
// expect: 2x3x7xf32 [-2.857143, -1.3364221, 0.2965682, 1.2810224, -2.1773262, 0.64511657, 0.1481839, 0.42857146, 0.49102247, 0.33077133, -0.9571234, -2.2920084, 2.6136818, -1.6149151, 1.1428572, -0.47513732, -1.1919601, 0.38128442, -0.7941535, 1.2625258, -0.3254163, 0.71428573, -0.2780908, -0.33405265, -1.3356501, 0.6448231, -2.6781976, 0.2668826, -0.2857143, -1.0558774, -1.2516038, -0.59066516, 2.072374, -0.36347982, 1.4749666, 0.42857146, -1.33979, -0.046151284, -1.8008223, -1.0842736, -0.32133684, 1.1638021]
// expect: 2x3x6xf32 [-0.16666667, -0.7236822, -0.39433756, -0.7777778, -0.10566244, 0.3347933, -0.14560194, 0.16939098, 0.33206895, 0.49328694, -0.6172898, -0.34350067, -0.77106476, -0.29538816, 0.20062314, -0.13217585, -0.582069, 0.025053442, -0.6111111, 0.17211533, 0.78322643, -0.5555556, 0.49455133, -0.116559796, -0.27904215, -0.015616046, -0.090046324, 0.045388196, 0.7046118, 0.6004093, -1.1931801, -0.7948538, 0.65649927, 0.093500696, -0.7155092, 0.32117164]
// expect: 2x3x4x2xf32 [-0.5833333, -0.8333334, -0.8333333, -0.9166667, -1.4166667, 0.5, 1.1666667, -0.08333334, -0.34230798, -0.049839675, 0.47467935, -0.3058228, 0.64134604, -0.39951903, 0.08034176, -0.366827, -2.0743587, 0.38317302, -0.39134604, -1.0275106, -0.22467935, 0.899519, -0.4970085, -0.79983974, 0.0, 1.4166667, -0.5, 0.4166667, -0.33333334, -0.9166667, -1.1666667, -0.5833333, -0.09150635, -0.78050214, -0.09150635, -0.2805021, 0.25817302, 0.6465275, -1.1525106, -0.38616455, 0.34150636, -0.6361646, 0.34150636, -0.13616458, -0.17483968, -1.2298609, -0.43082276, -0.53050214]
module @jit_spectrogram attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<48xf32>, %arg1: tensor<2x3x4xcomplex<f32>>) -> (tensor<4x11xf32> {jax.result_info = "result[0]"}, tensor<2x3x6xf32> {jax.result_info = "result[1]"}, tensor<2x3x7xf32> {jax.result_info = "result[2]"}, tensor<2x3x6xf32> {jax.result_info = "result[3]"}, tensor<2x3x4xcomplex<f32>> {jax.result_info = "result[4]"}) {
    %0 = stablehlo.iota dim = 0 : tensor<4xi32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<4xi32>) -> tensor<4x1xi32>
    %c = stablehlo.constant dense<8> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<4x1xi32>
    %3 = stablehlo.multiply %1, %2 : tensor<4x1xi32>
    %4 = stablehlo.iota dim = 0 : tensor<20xi32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [1] : (tensor<20xi32>) -> tensor<1x20xi32>
    %6 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<4x1xi32>) -> tensor<4x20xi32>
    %7 = stablehlo.broadcast_in_dim %5, dims = [0, 1] : (tensor<1x20xi32>) -> tensor<4x20xi32>
    %8 = stablehlo.add %6, %7 : tensor<4x20xi32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<4x20xi32>
    %10 = stablehlo.compare LT, %8, %9, SIGNED : (tensor<4x20xi32>, tensor<4x20xi32>) -> tensor<4x20xi1>
    %c_1 = stablehlo.constant dense<48> : tensor<i32>
    %11 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<4x20xi32>
    %12 = stablehlo.add %8, %11 : tensor<4x20xi32>
    %13 = stablehlo.select %10, %12, %8 : tensor<4x20xi1>, tensor<4x20xi32>
    %14 = stablehlo.broadcast_in_dim %13, dims = [0, 1] : (tensor<4x20xi32>) -> tensor<4x20x1xi32>
    %15 = "stablehlo.gather"(%arg0, %14) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1>}> : (tensor<48xf32>, tensor<4x20x1xi32>) -> tensor<4x20xf32>
    %16 = stablehlo.iota dim = 0 : tensor<20xf32>
    %cst = stablehlo.constant dense<6.28318548> : tensor<f32>
    %17 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<20xf32>
    %18 = stablehlo.multiply %17, %16 : tensor<20xf32>
    %cst_2 = stablehlo.constant dense<1.900000e+01> : tensor<f32>
    %19 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<20xf32>
    %20 = stablehlo.divide %18, %19 : tensor<20xf32>
    %21 = stablehlo.cosine %20 : tensor<20xf32>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %22 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<20xf32>
    %23 = stablehlo.subtract %22, %21 : tensor<20xf32>
    %cst_4 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %24 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<20xf32>
    %25 = stablehlo.multiply %24, %23 : tensor<20xf32>
    %26 = stablehlo.broadcast_in_dim %25, dims = [1] : (tensor<20xf32>) -> tensor<1x20xf32>
    %27 = stablehlo.broadcast_in_dim %26, dims = [0, 1] : (tensor<1x20xf32>) -> tensor<4x20xf32>
    %28 = stablehlo.multiply %15, %27 : tensor<4x20xf32>
    %29 = call @fft(%arg1) : (tensor<2x3x4xcomplex<f32>>) -> tensor<2x3x6xf32>
    %c_5 = stablehlo.constant dense<0> : tensor<i32>
    %30 = call @_pad(%arg1, %c_5) : (tensor<2x3x4xcomplex<f32>>, tensor<i32>) -> tensor<2x3x4xcomplex<f32>>
    %31 = call @fft_0(%30) : (tensor<2x3x4xcomplex<f32>>) -> tensor<2x3x7xf32>
    %32 = call @fft_1(%arg1) : (tensor<2x3x4xcomplex<f32>>) -> tensor<2x3x6xf32>
    %33 = call @fft_2(%arg1) : (tensor<2x3x4xcomplex<f32>>) -> tensor<2x3x4xcomplex<f32>>
    %34 = call @fft_3(%28) : (tensor<4x20xf32>) -> tensor<4x11xcomplex<f32>>
    %35 = stablehlo.abs %34 : (tensor<4x11xcomplex<f32>>) -> tensor<4x11xf32>
    %36 = stablehlo.multiply %35, %35 : tensor<4x11xf32>
    return %36, %29, %31, %32, %33 : tensor<4x11xf32>, tensor<2x3x6xf32>, tensor<2x3x7xf32>, tensor<2x3x6xf32>, tensor<2x3x4xcomplex<f32>>
  }
  func.func private @fft(%arg0: tensor<2x3x4xcomplex<f32>>) -> tensor<2x3x6xf32> {
    %0 = stablehlo.fft %arg0, type = IRFFT, length = [6] : (tensor<2x3x4xcomplex<f32>>) -> tensor<2x3x6xf32>
    return %0 : tensor<2x3x6xf32>
  }
  func.func private @_pad(%arg0: tensor<2x3x4xcomplex<f32>>, %arg1: tensor<i32>) -> tensor<2x3x4xcomplex<f32>> {
    %0 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<complex<f32>>
    %1 = stablehlo.pad %arg0, %0, low = [0, 0, 0], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<2x3x4xcomplex<f32>>, tensor<complex<f32>>) -> tensor<2x3x4xcomplex<f32>>
    return %1 : tensor<2x3x4xcomplex<f32>>
  }
  func.func private @fft_0(%arg0: tensor<2x3x4xcomplex<f32>>) -> tensor<2x3x7xf32> {
    %0 = stablehlo.fft %arg0, type = IRFFT, length = [7] : (tensor<2x3x4xcomplex<f32>>) -> tensor<2x3x7xf32>
    return %0 : tensor<2x3x7xf32>
  }
  func.func private @fft_1(%arg0: tensor<2x3x4xcomplex<f32>>) -> tensor<2x3x6xf32> {
    %0 = stablehlo.fft %arg0, type = IRFFT, length = [2, 3, 6] : (tensor<2x3x4xcomplex<f32>>) -> tensor<2x3x6xf32>
    return %0 : tensor<2x3x6xf32>
  }
  func.func private @fft_2(%arg0: tensor<2x3x4xcomplex<f32>>) -> tensor<2x3x4xcomplex<f32>> {
    %0 = stablehlo.fft %arg0, type = IFFT, length = [3, 4] : (tensor<2x3x4xcomplex<f32>>) -> tensor<2x3x4xcomplex<f32>>
    return %0 : tensor<2x3x4xcomplex<f32>>
  }
  func.func private @fft_3(%arg0: tensor<4x20xf32>) -> tensor<4x11xcomplex<f32>> {
    %0 = stablehlo.fft %arg0, type = RFFT, length = [20] : (tensor<4x20xf32>) -> tensor<4x11xcomplex<f32>>
    return %0 : tensor<4x11xcomplex<f32>>
  }
}
