// Two convolutions read a concatenation, one before its last part is made and one after. Their copies of it differ.
// input: 1x1x5x12xi8 [100, 16, 127, 127, 127, -76, 127, 12, 127, -3, 109, 86, 101, 2, 127, 127, 127, -76, 127, 11, 127, -3, 108, 88, 101, 2, 127, 127, 127, -76, 127, 11, 127, -3, 108, 88, 101, 2, 127, 127, 127, -76, 127, 11, 127, -3, 108, 88, 101, 2, 127, 127, 127, -76, 127, 11, 127, -3, 108, 88]
// expect: 1x4x5x12xi8 [12, 19, -16, 47, 52, 8, 35, -11, -12, 42, -1, 18, 12, 19, -16, 47, 52, 8, 36, -11, -12, 41, -1, 18, 12, 19, -16, 47, 52, 8, 36, -11, -12, 41, -1, 18, 12, 19, -16, 47, 52, 8, 36, -11, -12, 41, -1, 18, 12, 19, -16, 47, 52, 8, 36, -11, -12, 41, -1, 18, 86, 81, -84, 57, 92, -18, 103, -31, -57, 127, 19, 38, 77, 79, -92, 62, 87, -17, 101, -29, -53, 127, 18, 37, 77, 79, -92, 62, 87, -17, 101, -29, -53, 127, 18, 37, 77, 79, -92, 62, 87, -17, 101, -29, -53, 127, 18, 37, 77, 79, -92, 62, 87, -17, 101, -29, -53, 127, 18, 37, -23, -19, -24, -11, -19, -11, -11, -18, -11, -13, -30, -11, -23, -19, -25, -11, -19, -11, -11, -18, -11, -13, -30, -11, -23, -19, -25, -11, -19, -11, -11, -18, -11, -13, -30, -11, -23, -19, -25, -11, -19, -11, -11, -18, -11, -13, -30, -11, -23, -19, -25, -11, -19, -11, -11, -18, -11, -13, -30, -11, 67, 16, 67, 67, 67, -32, 67, 12, 67, -3, 67, 67, 67, 2, 67, 67, 67, -32, 67, 11, 67, -3, 67, 67, 67, 2, 67, 67, 67, -32, 67, 11, 67, -3, 67, 67, 67, 2, 67, 67, 67, -32, 67, 11, 67, -3, 67, 67, 67, 2, 67, 67, 67, -32, 67, 11, 67, -3, 67, 67]
module {
  func.func @"main"(%33: tensor<1x1x5x12xi8> {tosa.tensor_name = "in0"}) -> (tensor<1x4x5x12xi8> {tosa.tensor_name = "out0"}) {
    %34 = tosa.clamp %33 {min_val = -32 : i8, max_val = 67 : i8, nan_mode = IGNORE} : (tensor<1x1x5x12xi8>) -> tensor<1x1x5x12xi8>
    %35 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %36 = "tosa.const"() <{values = dense<"0x12100BEEF810ECF7FEF0060FF4021304FE07F5F0F313F40DFC1113F6F0F6030F0C01FDF6EFEE08F5F9F907FC07F3FB09FD040FEFF4FA02F1010A1311F1F3FDF6F5FFF90BF50406FAEE0BFAF900F0F8F3EC13F7FCF8FA06090FF4ED0EEEFB0E0E8080808080808080808080801009F702F5F5FC04FFFC05F6EE0BED0C020B0B11120713F5F6F6EEF00307ED070309EDFA"> : tensor<12x1x1x12xi8>}> : () -> tensor<12x1x1x12xi8>
    %37 = "tosa.const"() <{values = dense<[-4150, -2046, -4953, 3896, -2982, 4800, -1185, -3663, -2393, -1037, -3511, 1050]> : tensor<12xi32>}> : () -> tensor<12xi32>
    %38 = "tosa.const"() <{values = dense<127> : tensor<1xi8>}> : () -> tensor<1xi8>
    %39 = tosa.conv2d %34, %36, %37, %38, %35 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, local_bound = false} : (tensor<1x1x5x12xi8>, tensor<12x1x1x12xi8>, tensor<12xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x5x12xi32>
    %40 = "tosa.const"() <{values = dense<1714563464> : tensor<1xi32>}> : () -> tensor<1xi32>
    %41 = "tosa.const"() <{values = dense<40> : tensor<1xi8>}> : () -> tensor<1xi8>
    %42 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
    %43 = "tosa.const"() <{values = dense<-14> : tensor<1xi8>}> : () -> tensor<1xi8>
    %44 = tosa.rescale %39, %40, %41, %42, %43 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<1x1x5x12xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x1x5x12xi8>
    %45 = tosa.clamp %44 {min_val = -111 : i8, max_val = -11 : i8, nan_mode = IGNORE} : (tensor<1x1x5x12xi8>) -> tensor<1x1x5x12xi8>
    %46 = tosa.concat %45, %34 {axis = 1 : i32} : (tensor<1x1x5x12xi8>, tensor<1x1x5x12xi8>) -> tensor<1x2x5x12xi8>
    %47 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %48 = "tosa.const"() <{values = dense<"0x5774BA314FEFBFF412D7D2447366336FB19C83F96ACD795AE648161EDA80DD3DB9CD894515D4C112FA0162E54FCC804B7F2FC165A8CFF95D6D16ABB942D0BBA803501FA0AF7BA96F5F32D3D4466B5E5E1BF0F536C0ED41120D8522EBC73D01B040A422D9EEFCA61424F5B8994CF1743BB5A5753D1BDB462ACE0FC2346A931ABE4BA64AB1092EBEC10C49749A9E5E5F75"> : tensor<12x1x1x12xi8>}> : () -> tensor<12x1x1x12xi8>
    %49 = "tosa.const"() <{values = dense<[-2790, 4959, 3211, 3488, 2624, 4195, -2407, 3811, 3336, -1720, 3364, 938]> : tensor<12xi32>}> : () -> tensor<12xi32>
    %50 = "tosa.const"() <{values = dense<-44> : tensor<1xi8>}> : () -> tensor<1xi8>
    %51 = tosa.conv2d %46, %48, %49, %50, %47 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, local_bound = false} : (tensor<1x2x5x12xi8>, tensor<12x1x1x12xi8>, tensor<12xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x5x12xi32>
    %52 = "tosa.const"() <{values = dense<[1588382344, 1764816098, 2042864697, 2052258459, 1862193900, 1837275421, 1717625717, 1597296800, 1386570943, 1775261399, 1801957913, 1285854265]> : tensor<12xi32>}> : () -> tensor<12xi32>
    %53 = "tosa.const"() <{values = dense<[38, 40, 38, 38, 38, 40, 39, 38, 39, 38, 40, 39]> : tensor<12xi8>}> : () -> tensor<12xi8>
    %54 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
    %55 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %56 = tosa.rescale %51, %52, %53, %54, %55 {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (tensor<1x2x5x12xi32>, tensor<12xi32>, tensor<12xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x2x5x12xi8>
    %57 = tosa.concat %56, %46 {axis = 1 : i32} : (tensor<1x2x5x12xi8>, tensor<1x2x5x12xi8>) -> tensor<1x4x5x12xi8>
    return %57 : tensor<1x4x5x12xi8>
  }
}
