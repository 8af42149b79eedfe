// Each algorithm and width, at sizes that leave part of a block over, from a counter that is about to carry.
// input: 2xui64 [81985529216486895, 18446744073709551614]
// expect: 2xui64 [81985529216486895, 18446744073709551615]
// expect: ui32 [172511636]
// expect: 2xui64 [81985529216486895, 2]
// expect: 3x5xui32 [172511636, 1103493126, 3598856174, 948282324, 1105943027, 812877280, 1535849353, 2724394620, 1879495268, 3609187550, 989808270, 1085667176, 886725905, 2728716375, 4236367353]
// expect: 2xui64 [81985529216486895, 3]
// expect: 3x2x3xui8 [148, 6, 238, 212, 243, 224, 137, 124, 100, 222, 142, 104, 17, 87, 249, 135, 38, 51]
// expect: 2xui64 [81985529216486895, 1]
// expect: 3x3xui16 [20884, 63494, 12270, 41940, 23027, 34272, 13193, 63100, 53860]
// expect: 2xui64 [81985529216486895, 1]
// expect: 5xui64 [4739466887703318932, 4072841572553732078, 3491281334367377907, 11701185795834196873, 15501342494259860068]
// expect: 2xui64 [81985529216486895, 18446744073709551615]
// expect: ui32 [2968789339]
// expect: 2xui64 [81985529216486895, 7]
// expect: 3x5xui32 [2968789339, 3784990900, 188576916, 2901984476, 2862930057, 1973758215, 3554510355, 902882801, 2396094436, 2083461592, 3732519869, 387185944, 2963079838, 2105865281, 1822680882]
// expect: 2xui64 [81985529216486895, 7]
// expect: 3x2x3xui8 [91, 148, 137, 180, 220, 244, 7, 241, 216, 19, 228, 227, 189, 158, 50, 24, 65, 57]
// expect: 2xui64 [81985529216486895, 4]
// expect: 3x3xui16 [8539, 29844, 55433, 24756, 50396, 50420, 10503, 58865, 6616]
// expect: 2xui64 [81985529216486895, 3]
// expect: 5xui64 [16256412134126395739, 12463928418108273812, 7725297290937948297, 15266505729992108295, 10291147241650447857]
// expect: 2xui64 [81985529216486895, 18446744073709551615]
// expect: ui32 [172511636]
// expect: 2xui64 [81985529216486895, 2]
// expect: 3x5xui32 [172511636, 1103493126, 3598856174, 948282324, 1105943027, 812877280, 1535849353, 2724394620, 1879495268, 3609187550, 989808270, 1085667176, 886725905, 2728716375, 4236367353]
// expect: 2xui64 [81985529216486895, 3]
// expect: 3x2x3xui8 [148, 6, 238, 212, 243, 224, 137, 124, 100, 222, 142, 104, 17, 87, 249, 135, 38, 51]
// expect: 2xui64 [81985529216486895, 1]
// expect: 3x3xui16 [20884, 63494, 12270, 41940, 23027, 34272, 13193, 63100, 53860]
// expect: 2xui64 [81985529216486895, 1]
// expect: 5xui64 [4739466887703318932, 4072841572553732078, 3491281334367377907, 11701185795834196873, 15501342494259860068]
module @jit_bit_generators attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2xui64>) -> (tensor<2xui64> {jax.result_info = "result[0][0]"}, tensor<ui32> {jax.result_info = "result[0][1]"}, tensor<2xui64> {jax.result_info = "result[1][0]"}, tensor<3x5xui32> {jax.result_info = "result[1][1]"}, tensor<2xui64> {jax.result_info = "result[2][0]"}, tensor<3x2x3xui8> {jax.result_info = "result[2][1]"}, tensor<2xui64> {jax.result_info = "result[3][0]"}, tensor<3x3xui16> {jax.result_info = "result[3][1]"}, tensor<2xui64> {jax.result_info = "result[4][0]"}, tensor<5xui64> {jax.result_info = "result[4][1]"}, tensor<2xui64> {jax.result_info = "result[5][0]"}, tensor<ui32> {jax.result_info = "result[5][1]"}, tensor<2xui64> {jax.result_info = "result[6][0]"}, tensor<3x5xui32> {jax.result_info = "result[6][1]"}, tensor<2xui64> {jax.result_info = "result[7][0]"}, tensor<3x2x3xui8> {jax.result_info = "result[7][1]"}, tensor<2xui64> {jax.result_info = "result[8][0]"}, tensor<3x3xui16> {jax.result_info = "result[8][1]"}, tensor<2xui64> {jax.result_info = "result[9][0]"}, tensor<5xui64> {jax.result_info = "result[9][1]"}, tensor<2xui64> {jax.result_info = "result[10][0]"}, tensor<ui32> {jax.result_info = "result[10][1]"}, tensor<2xui64> {jax.result_info = "result[11][0]"}, tensor<3x5xui32> {jax.result_info = "result[11][1]"}, tensor<2xui64> {jax.result_info = "result[12][0]"}, tensor<3x2x3xui8> {jax.result_info = "result[12][1]"}, tensor<2xui64> {jax.result_info = "result[13][0]"}, tensor<3x3xui16> {jax.result_info = "result[13][1]"}, tensor<2xui64> {jax.result_info = "result[14][0]"}, tensor<5xui64> {jax.result_info = "result[14][1]"}) {
    %output_state, %output = stablehlo.rng_bit_generator %arg0, algorithm = DEFAULT : (tensor<2xui64>) -> (tensor<2xui64>, tensor<ui32>)
    %output_state_0, %output_1 = stablehlo.rng_bit_generator %arg0, algorithm = DEFAULT : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x5xui32>)
    %output_state_2, %output_3 = stablehlo.rng_bit_generator %arg0, algorithm = DEFAULT : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x2x3xui8>)
    %output_state_4, %output_5 = stablehlo.rng_bit_generator %arg0, algorithm = DEFAULT : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x3xui16>)
    %output_state_6, %output_7 = stablehlo.rng_bit_generator %arg0, algorithm = DEFAULT : (tensor<2xui64>) -> (tensor<2xui64>, tensor<5xui64>)
    %output_state_8, %output_9 = stablehlo.rng_bit_generator %arg0, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<ui32>)
    %output_state_10, %output_11 = stablehlo.rng_bit_generator %arg0, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x5xui32>)
    %output_state_12, %output_13 = stablehlo.rng_bit_generator %arg0, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x2x3xui8>)
    %output_state_14, %output_15 = stablehlo.rng_bit_generator %arg0, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x3xui16>)
    %output_state_16, %output_17 = stablehlo.rng_bit_generator %arg0, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<5xui64>)
    %output_state_18, %output_19 = stablehlo.rng_bit_generator %arg0, algorithm = PHILOX : (tensor<2xui64>) -> (tensor<2xui64>, tensor<ui32>)
    %output_state_20, %output_21 = stablehlo.rng_bit_generator %arg0, algorithm = PHILOX : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x5xui32>)
    %output_state_22, %output_23 = stablehlo.rng_bit_generator %arg0, algorithm = PHILOX : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x2x3xui8>)
    %output_state_24, %output_25 = stablehlo.rng_bit_generator %arg0, algorithm = PHILOX : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x3xui16>)
    %output_state_26, %output_27 = stablehlo.rng_bit_generator %arg0, algorithm = PHILOX : (tensor<2xui64>) -> (tensor<2xui64>, tensor<5xui64>)
    return %output_state, %output, %output_state_0, %output_1, %output_state_2, %output_3, %output_state_4, %output_5, %output_state_6, %output_7, %output_state_8, %output_9, %output_state_10, %output_11, %output_state_12, %output_13, %output_state_14, %output_15, %output_state_16, %output_17, %output_state_18, %output_19, %output_state_20, %output_21, %output_state_22, %output_23, %output_state_24, %output_25, %output_state_26, %output_27 : tensor<2xui64>, tensor<ui32>, tensor<2xui64>, tensor<3x5xui32>, tensor<2xui64>, tensor<3x2x3xui8>, tensor<2xui64>, tensor<3x3xui16>, tensor<2xui64>, tensor<5xui64>, tensor<2xui64>, tensor<ui32>, tensor<2xui64>, tensor<3x5xui32>, tensor<2xui64>, tensor<3x2x3xui8>, tensor<2xui64>, tensor<3x3xui16>, tensor<2xui64>, tensor<5xui64>, tensor<2xui64>, tensor<ui32>, tensor<2xui64>, tensor<3x5xui32>, tensor<2xui64>, tensor<3x2x3xui8>, tensor<2xui64>, tensor<3x3xui16>, tensor<2xui64>, tensor<5xui64>
  }
}
