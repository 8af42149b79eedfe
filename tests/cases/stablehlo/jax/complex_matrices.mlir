// Every factorization, of complex matrices of f64.
// tolerance: 1e-12
// input: 2x1x3x3xf64 [-0.86, -1.5, 1.91, -2.78, -1.36, -2.69, -0.15, 0.0, 1.85, 0.38, 0.87, 0.77, -3.11, -1.63, 0.22, 0.52, -2.39, -1.33]
// input: 2x1x3x2xf64 [0.03, -1.36, -1.45, -2.08, -0.94, -0.21, 2.37, 1.68, 0.27, -3.38, 2.7, -0.87]
// expect: 1x3x3xf64 [3.0219033737034016, 0.0, 0.0, -0.7073687460033935, 4.366354371020015, 0.0, 0.5813223597044169, -0.0759859666699245, 3.1234666004593423]
// expect: 1x3x3xf64 [0.0, 0.0, 0.0, 3.2597667038995275, 0.0, 0.0, -0.25480629417225553, 1.4253843675451494, 0.0]
// expect: 1x3x2xf64 [0.9895927601809956, 2.045248868778281, -1.448209449096404, -2.0960025061838787, -3.7141574560426482, -0.44147325780781965]
// expect: 1x3x2xf64 [-2.3185520361990952, -1.0497737556561086, 4.013619543013035, 2.4662728999288612, -3.547795157081681, -4.155459944744321]
// expect: 1x2x3xf64 [-1.0479638009049774, 2.439749120551361, 3.275957580362403, 0.6009049773755658, -1.923524843200345, 6.504921862818473]
// expect: 1x2x3xf64 [-2.2927601809954754, 5.015806580037985, -4.528042801956572, -2.219004524886878, 6.089927620887477, -2.6728117798905306]
// expect: 1x3x2xf64 [0.03, -1.36, -3.4669, -5.5816, -12.995403, -13.471]
// expect: 1x3x2xf64 [2.37, 1.68, 3.8511, -2.0431999999999997, 7.793141000000001, -11.850159999999997]
// expect: 1x3x3xf64 [-2.78, -1.36, -2.69, -0.06897502945317664, 0.08531082440159762, 1.6402818884514814, 0.06948076204706762, -0.273340429758336, 3.125211562763478]
// expect: 1x3x3xf64 [-3.11, -1.63, 0.22, -0.10988764690669808, -2.6518764978017875, -1.610423263699319, -0.21441912588718715, -0.38941635927273477, 0.37648559790249975]
// expect: 1x3xi32 [1, 2, 2]
// expect: 1x3xi32 [1, 2, 0]
// expect: 1x3x2xf64 [-0.4388051131081921, 0.0888373865263415, -0.3074318277721612, 1.334589638459995, 0.2525414135067107, 1.2098359258634206]
// expect: 1x3x2xf64 [-0.41383446765441867, -0.4148953120673514, -0.09813885730508456, -0.7259246170032522, -1.1407466966043864, 0.28895238172042276]
// expect: 1x3x3xf64 [-0.007507793380547856, 0.03625661437369658, -0.4738226049982669, 0.36287668005981355, -0.4177896727006828, 0.17548461889231554, 0.2352441925904998, 0.4648732187314988, 0.28934411108740576]
// expect: 1x3x3xf64 [-0.5931156770632815, 0.29096103623060976, 0.5810995602844174, -0.06757014042493081, -0.6787076760998214, 0.44471071441081544, -0.6757014042493081, -0.2504549931700686, -0.3543063002959344]
// expect: 1x3x2xf64 [-3.9958478449510566, -0.9741612171040208, 0.0, 3.7228124778783585, 0.0, 0.0]
// expect: 1x3x2xf64 [0.0, -2.5328792268174993, 0.0, 0.0, 0.0, 0.0]
// expect: 1x2x2xf64 [-0.3424710643517497, 0.203531168105168, -0.49126883713906155, -0.34451439834728426]
// expect: 1x2x2xf64 [0.0637704740517051, -0.9149983389770423, -0.798311860350975, 0.05160361043966155]
// expect: 1x2x3xf64 [4.233934340539542, 1.2918008547347997, -0.5321764153085257, 0.0, -2.6343619306864476, -1.6072064810414972]
// expect: 1x2x3xf64 [0.0, -0.6049692305038423, -2.7246053132061467, 0.0, 0.0, 0.0012155395530616397]
// expect: 1x3xi32 [1, 2, 0]
// expect: 1x3x3xf64 [0.8048377137114809, 2.3410577717033014, 0.1771080612773841, -1.4932951383799837, 0.039230052352038136, 2.9344051704654057, -1.8759683893547972, -1.6522673412381852, -0.1617431446523871]
// expect: 1x3x3xf64 [-0.7479559192752391, 1.5607724705969488, -0.20812242521814883, 3.4066820755071783, 1.6016892891346701, 2.473486274682037, 0.12461005440646533, 0.10955757260774757, -1.3737499373668078]
// expect: 1x3x3xf64 [0.7159181507911093, 2.156172497646974, 0.36200746091936264, -2.9115222729764625, -0.9294129823417772, 2.910277584415785, -0.3154274258947516, -1.251939263137463, 0.8958194529617998]
// expect: 1x3x3xf64 [-0.18516721074224574, 0.2977188626722414, -1.6481227329517814, 3.042007721930385, 1.4584058943229925, -0.015975324203961305, -2.345134340347932, -0.10789651648315735, -1.7932552510881237]
// expect: 1x3x3xf64 [-0.86, 1.4712985268937802, -2.018890516281512, 4.206352339022493, -0.842330812619395, 0.7388703592387345, -0.009733845477781462, 2.683567898890909, 1.3323308126193951]
// expect: 1x3x3xf64 [0.38, 0.742710012905387, 0.67501375153314, 0.0, -1.1871313031978024, 2.8124834550632145, -0.07009777302938329, 0.0, -1.772868696802198]
// expect: 1x2xf64 [1.6609051681690647, 1.6961207104118479]
// expect: 1x2xf64 [0.7393579399301409, -0.7179247568761676]
// expect: 1x3x3xf64 [-1.9611053750379592, -1.5313456959751104, -0.3089116636300908, -2.78, -0.25889462496204074, 3.394922679531892, -0.15, 0.0, 1.85]
// expect: 1x3x3xf64 [0.0, 0.0, -0.13771096366060706, -3.11, 0.0, 0.0, 0.52, -2.39, 0.0]
// expect: 1x3xf64 [-1.9611053750379592, -0.25889462496204074, 1.85]
// expect: 1x2xf64 [-1.5313456959751104, 3.394922679531892]
// expect: 1x2xf64 [1.6450786243912792, 1.7923597247790368]
// expect: 1x2xf64 [-0.7641162008186025, -0.06480265407114799]
// expect: 1x3xf64 [-3.6926308207981524, -1.1601239240216268, 4.48275474481978]
// expect: 1x3x3xf64 [0.5221314977442855, 0.7428598573290853, 0.4189724709719247, 0.7439576585694078, 0.4832710779736284, 0.4614933016308378, 0.41702002508181046, 0.463258348616858, 0.7819757036619156]
// expect: 1x2xf64 [5.454638119911494, 2.72718224195018]
// expect: 1x3x3xf64 [-0.8599999999999994, -1.5, 1.9100000000000008, -1.5, -1.3600000000000008, -2.6900000000000004, 1.9100000000000008, -2.690000000000001, 1.8499999999999996]
// expect: 1x3x3xf64 [2.7755575615628914e-17, 0.8700000000000004, 0.7700000000000007, -0.8700000000000006, -1.1102230246251565e-16, 0.22000000000000033, -0.7700000000000007, -0.22000000000000036, 0.0]
// expect: 1x3x2xf64 [0.030000000000000138, -1.3600000000000005, -1.4500000000000006, -2.080000000000001, -0.94, -0.2100000000000008]
// expect: 1x3x2xf64 [2.3700000000000006, 1.6800000000000006, 0.27000000000000013, -3.38, 2.6999999999999997, -0.8700000000000013]
// expect: 1x3x3xf64 [0.9999999999999998, -1.6653345369377348e-16, 5.551115123125783e-17, -1.6653345369377348e-16, 0.9999999999999994, 2.7755575615628914e-17, 5.551115123125783e-17, 2.7755575615628914e-17, 1.0]
// expect: 1x3x3xf64 [0.0, 2.7755575615628914e-17, -8.326672684688674e-17, -2.7755575615628914e-17, 0.0, 0.0, 8.326672684688674e-17, 0.0, 0.0]
// expect: 1x2xf64 [5.454638119911493, 2.7271822419501803]
module @jit_complex_matrices attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x1x3x3xf64>, %arg1: tensor<2x1x3x2xf64>) -> (tensor<1x3x3xf64> {jax.result_info = "result[0][0]"}, tensor<1x3x3xf64> {jax.result_info = "result[0][1]"}, tensor<1x3x2xf64> {jax.result_info = "result[0][2]"}, tensor<1x3x2xf64> {jax.result_info = "result[0][3]"}, tensor<1x2x3xf64> {jax.result_info = "result[0][4]"}, tensor<1x2x3xf64> {jax.result_info = "result[0][5]"}, tensor<1x3x2xf64> {jax.result_info = "result[0][6]"}, tensor<1x3x2xf64> {jax.result_info = "result[0][7]"}, tensor<1x3x3xf64> {jax.result_info = "result[0][8]"}, tensor<1x3x3xf64> {jax.result_info = "result[0][9]"}, tensor<1x3xi32> {jax.result_info = "result[0][10]"}, tensor<1x3xi32> {jax.result_info = "result[0][11]"}, tensor<1x3x2xf64> {jax.result_info = "result[0][12]"}, tensor<1x3x2xf64> {jax.result_info = "result[0][13]"}, tensor<1x3x3xf64> {jax.result_info = "result[1][0]"}, tensor<1x3x3xf64> {jax.result_info = "result[1][1]"}, tensor<1x3x2xf64> {jax.result_info = "result[1][2]"}, tensor<1x3x2xf64> {jax.result_info = "result[1][3]"}, tensor<1x2x2xf64> {jax.result_info = "result[1][4]"}, tensor<1x2x2xf64> {jax.result_info = "result[1][5]"}, tensor<1x2x3xf64> {jax.result_info = "result[1][6]"}, tensor<1x2x3xf64> {jax.result_info = "result[1][7]"}, tensor<1x3xi32> {jax.result_info = "result[1][8]"}, tensor<1x3x3xf64> {jax.result_info = "result[1][9]"}, tensor<1x3x3xf64> {jax.result_info = "result[1][10]"}, tensor<1x3x3xf64> {jax.result_info = "result[1][11]"}, tensor<1x3x3xf64> {jax.result_info = "result[1][12]"}, tensor<1x3x3xf64> {jax.result_info = "result[1][13]"}, tensor<1x3x3xf64> {jax.result_info = "result[1][14]"}, tensor<1x2xf64> {jax.result_info = "result[1][15]"}, tensor<1x2xf64> {jax.result_info = "result[1][16]"}, tensor<1x3x3xf64> {jax.result_info = "result[1][17]"}, tensor<1x3x3xf64> {jax.result_info = "result[1][18]"}, tensor<1x3xf64> {jax.result_info = "result[1][19]"}, tensor<1x2xf64> {jax.result_info = "result[1][20]"}, tensor<1x2xf64> {jax.result_info = "result[1][21]"}, tensor<1x2xf64> {jax.result_info = "result[1][22]"}, tensor<1x3xf64> {jax.result_info = "result[2][0]"}, tensor<1x3x3xf64> {jax.result_info = "result[2][1]"}, tensor<1x2xf64> {jax.result_info = "result[2][2]"}, tensor<1x3x3xf64> {jax.result_info = "result[2][3]"}, tensor<1x3x3xf64> {jax.result_info = "result[2][4]"}, tensor<1x3x2xf64> {jax.result_info = "result[2][5]"}, tensor<1x3x2xf64> {jax.result_info = "result[2][6]"}, tensor<1x3x3xf64> {jax.result_info = "result[2][7]"}, tensor<1x3x3xf64> {jax.result_info = "result[2][8]"}, tensor<1x2xf64> {jax.result_info = "result[2][9]"}) {
    %0 = stablehlo.slice %arg0 [0:1, 0:1, 0:3, 0:3] : (tensor<2x1x3x3xf64>) -> tensor<1x1x3x3xf64>
    %1 = stablehlo.reshape %0 : (tensor<1x1x3x3xf64>) -> tensor<1x3x3xf64>
    %2 = stablehlo.slice %arg0 [1:2, 0:1, 0:3, 0:3] : (tensor<2x1x3x3xf64>) -> tensor<1x1x3x3xf64>
    %3 = stablehlo.reshape %2 : (tensor<1x1x3x3xf64>) -> tensor<1x3x3xf64>
    %4 = stablehlo.complex %1, %3 : tensor<1x3x3xcomplex<f64>>
    %5 = stablehlo.slice %arg1 [0:1, 0:1, 0:3, 0:2] : (tensor<2x1x3x2xf64>) -> tensor<1x1x3x2xf64>
    %6 = stablehlo.reshape %5 : (tensor<1x1x3x2xf64>) -> tensor<1x3x2xf64>
    %7 = stablehlo.slice %arg1 [1:2, 0:1, 0:3, 0:2] : (tensor<2x1x3x2xf64>) -> tensor<1x1x3x2xf64>
    %8 = stablehlo.reshape %7 : (tensor<1x1x3x2xf64>) -> tensor<1x3x2xf64>
    %9 = stablehlo.complex %6, %8 : tensor<1x3x2xcomplex<f64>>
    %10 = stablehlo.custom_call @lapack_ztrsm_ffi(%4, %9) {backend_config = "", mhlo.backend_config = {diag = 78 : ui8, side = 76 : ui8, trans_x = 78 : ui8, uplo = 76 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l, m])->([i, n, o]) {i=1, j=3, k=3, l=3, m=2, n=3, o=2}, custom>} : (tensor<1x3x3xcomplex<f64>>, tensor<1x3x2xcomplex<f64>>) -> tensor<1x3x2xcomplex<f64>>
    %11 = stablehlo.transpose %9, dims = [0, 2, 1] : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x2x3xcomplex<f64>>
    %12 = stablehlo.custom_call @lapack_ztrsm_ffi(%4, %11) {backend_config = "", mhlo.backend_config = {diag = 78 : ui8, side = 82 : ui8, trans_x = 67 : ui8, uplo = 76 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l, m])->([i, n, o]) {i=1, j=3, k=3, l=2, m=3, n=2, o=3}, custom>} : (tensor<1x3x3xcomplex<f64>>, tensor<1x2x3xcomplex<f64>>) -> tensor<1x2x3xcomplex<f64>>
    %13 = stablehlo.custom_call @lapack_ztrsm_ffi(%4, %9) {backend_config = "", mhlo.backend_config = {diag = 85 : ui8, side = 76 : ui8, trans_x = 67 : ui8, uplo = 85 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l, m])->([i, n, o]) {i=1, j=3, k=3, l=3, m=2, n=3, o=2}, custom>} : (tensor<1x3x3xcomplex<f64>>, tensor<1x3x2xcomplex<f64>>) -> tensor<1x3x2xcomplex<f64>>
    %14 = stablehlo.slice %4 [0:1, 0:1, 0:3] : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x1x3xcomplex<f64>>
    %15 = stablehlo.reshape %14 : (tensor<1x1x3xcomplex<f64>>) -> tensor<1x3xcomplex<f64>>
    %16 = stablehlo.slice %4 [0:1, 1:2, 0:3] : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x1x3xcomplex<f64>>
    %17 = stablehlo.reshape %16 : (tensor<1x1x3xcomplex<f64>>) -> tensor<1x3xcomplex<f64>>
    %18 = stablehlo.slice %4 [0:1, 2:3, 0:3] : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x1x3xcomplex<f64>>
    %19 = stablehlo.reshape %18 : (tensor<1x1x3xcomplex<f64>>) -> tensor<1x3xcomplex<f64>>
    %20:5 = stablehlo.custom_call @lapack_zgtsv_ffi(%15, %17, %19, %9) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 0]> : tensor<2xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>, #stablehlo.output_operand_alias<output_tuple_indices = [1], operand_index = 1, operand_tuple_indices = []>, #stablehlo.output_operand_alias<output_tuple_indices = [2], operand_index = 2, operand_tuple_indices = []>, #stablehlo.output_operand_alias<output_tuple_indices = [3], operand_index = 3, operand_tuple_indices = []>], result_layouts = [dense<[1, 0]> : tensor<2xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j], [i, k], [i, l], [i, m, n])->([i, o], [i, p], [i, q], [i, r, s], [i]) {i=1, j=3, k=3, l=3, m=3, n=2, o=3, p=3, q=3, r=3, s=2}, custom>} : (tensor<1x3xcomplex<f64>>, tensor<1x3xcomplex<f64>>, tensor<1x3xcomplex<f64>>, tensor<1x3x2xcomplex<f64>>) -> (tensor<1x3xcomplex<f64>>, tensor<1x3xcomplex<f64>>, tensor<1x3xcomplex<f64>>, tensor<1x3x2xcomplex<f64>>, tensor<1xi32>)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %21 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %22 = stablehlo.compare EQ, %20#4, %21, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %23 = stablehlo.broadcast_in_dim %22, dims = [0] : (tensor<1xi1>) -> tensor<1x1x1xi1>
    %cst = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %24 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<complex<f64>>) -> tensor<1x3x2xcomplex<f64>>
    %25 = stablehlo.broadcast_in_dim %23, dims = [0, 1, 2] : (tensor<1x1x1xi1>) -> tensor<1x3x2xi1>
    %26 = stablehlo.select %25, %20#3, %24 : tensor<1x3x2xi1>, tensor<1x3x2xcomplex<f64>>
    %27 = stablehlo.real %4 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %28 = stablehlo.imag %4 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %29 = stablehlo.negate %28 : tensor<1x3x3xf64>
    %30 = stablehlo.complex %27, %29 : tensor<1x3x3xcomplex<f64>>
    %31 = stablehlo.transpose %30, dims = [0, 2, 1] : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %32 = stablehlo.reshape %4 : (tensor<1x3x3xcomplex<f64>>) -> tensor<3x3xcomplex<f64>>
    %33 = stablehlo.reshape %31 : (tensor<1x3x3xcomplex<f64>>) -> tensor<3x3xcomplex<f64>>
    %34 = stablehlo.dot_general %32, %33, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<3x3xcomplex<f64>>, tensor<3x3xcomplex<f64>>) -> tensor<3x3xcomplex<f64>>
    %35 = stablehlo.broadcast_in_dim %34, dims = [1, 2] : (tensor<3x3xcomplex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %cst_0 = stablehlo.constant dense<(1.000000e+00,0.000000e+00)> : tensor<complex<f64>>
    %36 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<complex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %37 = stablehlo.add %35, %36 : tensor<1x3x3xcomplex<f64>>
    %38 = call @cholesky(%37) : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %39:3 = stablehlo.custom_call @lapack_zgetrf_ffi(%4) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n], [i]) {i=1, j=3, k=3, l=3, m=3, n=3}, custom>} : (tensor<1x3x3xcomplex<f64>>) -> (tensor<1x3x3xcomplex<f64>>, tensor<1x3xi32>, tensor<1xi32>)
    %c_1 = stablehlo.constant dense<1> : tensor<i32>
    %40 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<1x3xi32>
    %41 = stablehlo.subtract %39#1, %40 : tensor<1x3xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %42 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %43 = stablehlo.compare GE, %39#2, %42, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %44 = stablehlo.broadcast_in_dim %43, dims = [0] : (tensor<1xi1>) -> tensor<1x1x1xi1>
    %cst_3 = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %45 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<complex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %46 = stablehlo.broadcast_in_dim %44, dims = [0, 1, 2] : (tensor<1x1x1xi1>) -> tensor<1x3x3xi1>
    %47 = stablehlo.select %46, %39#0, %45 : tensor<1x3x3xi1>, tensor<1x3x3xcomplex<f64>>
    %48 = stablehlo.iota dim = 1 : tensor<1x3xi32>
    %c_4 = stablehlo.constant dense<0> : tensor<i64>
    %c_5 = stablehlo.constant dense<0> : tensor<i64>
    %49:4 = stablehlo.while(%iterArg = %41, %iterArg_14 = %c_5, %iterArg_15 = %c_4, %iterArg_16 = %48) : tensor<1x3xi32>, tensor<i64>, tensor<i64>, tensor<1x3xi32>
    cond {
      %c_17 = stablehlo.constant dense<3> : tensor<i64>
      %162 = stablehlo.compare LT, %iterArg_14, %c_17, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %162 : tensor<i1>
    } do {
      %162:2 = func.call @closed_call(%iterArg, %iterArg_15, %iterArg_16) : (tensor<1x3xi32>, tensor<i64>, tensor<1x3xi32>) -> (tensor<i64>, tensor<1x3xi32>)
      %c_17 = stablehlo.constant dense<1> : tensor<i64>
      %163 = stablehlo.add %iterArg_14, %c_17 : tensor<i64>
      stablehlo.return %iterArg, %163, %162#0, %162#1 : tensor<1x3xi32>, tensor<i64>, tensor<i64>, tensor<1x3xi32>
    }
    %50 = stablehlo.real %38 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %51 = stablehlo.imag %38 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %52 = stablehlo.real %10 : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x3x2xf64>
    %53 = stablehlo.imag %10 : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x3x2xf64>
    %54 = stablehlo.real %12 : (tensor<1x2x3xcomplex<f64>>) -> tensor<1x2x3xf64>
    %55 = stablehlo.imag %12 : (tensor<1x2x3xcomplex<f64>>) -> tensor<1x2x3xf64>
    %56 = stablehlo.real %13 : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x3x2xf64>
    %57 = stablehlo.imag %13 : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x3x2xf64>
    %58 = stablehlo.real %47 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %59 = stablehlo.imag %47 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %60 = stablehlo.real %26 : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x3x2xf64>
    %61 = stablehlo.imag %26 : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x3x2xf64>
    %62:2 = call @qr(%9) : (tensor<1x3x2xcomplex<f64>>) -> (tensor<1x2x3xcomplex<f64>>, tensor<1x2xcomplex<f64>>)
    %63 = stablehlo.transpose %62#0, dims = [0, 2, 1] : (tensor<1x2x3xcomplex<f64>>) -> tensor<1x3x2xcomplex<f64>>
    %64 = stablehlo.custom_call @lapack_zunmqr_ffi(%63, %62#1, %4) {backend_config = "", mhlo.backend_config = {left = true, transpose = false}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 2, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l], [i, m, n])->([i, o, p]) {i=1, j=3, k=2, l=2, m=3, n=3, o=3, p=3}, custom>} : (tensor<1x3x2xcomplex<f64>>, tensor<1x2xcomplex<f64>>, tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %65 = stablehlo.transpose %62#0, dims = [0, 2, 1] : (tensor<1x2x3xcomplex<f64>>) -> tensor<1x3x2xcomplex<f64>>
    %66 = stablehlo.custom_call @lapack_zunmqr_ffi(%65, %62#1, %4) {backend_config = "", mhlo.backend_config = {left = false, transpose = false}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 2, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l], [i, m, n])->([i, o, p]) {i=1, j=3, k=2, l=2, m=3, n=3, o=3, p=3}, custom>} : (tensor<1x3x2xcomplex<f64>>, tensor<1x2xcomplex<f64>>, tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %67:3 = stablehlo.custom_call @lapack_zgehrd_ffi(%4) {backend_config = "", mhlo.backend_config = {high = 3 : i32, low = 1 : i32}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n], [i]) {i=1, j=3, k=3, l=3, m=3, n=2}, custom>} : (tensor<1x3x3xcomplex<f64>>) -> (tensor<1x3x3xcomplex<f64>>, tensor<1x2xcomplex<f64>>, tensor<1xi32>)
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %68 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %69 = stablehlo.compare EQ, %67#2, %68, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %70 = stablehlo.broadcast_in_dim %69, dims = [0] : (tensor<1xi1>) -> tensor<1x1x1xi1>
    %cst_7 = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %71 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<complex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %72 = stablehlo.broadcast_in_dim %70, dims = [0, 1, 2] : (tensor<1x1x1xi1>) -> tensor<1x3x3xi1>
    %73 = stablehlo.select %72, %67#0, %71 : tensor<1x3x3xi1>, tensor<1x3x3xcomplex<f64>>
    %74 = stablehlo.broadcast_in_dim %69, dims = [0] : (tensor<1xi1>) -> tensor<1x1xi1>
    %cst_8 = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %75 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<complex<f64>>) -> tensor<1x2xcomplex<f64>>
    %76 = stablehlo.broadcast_in_dim %74, dims = [0, 1] : (tensor<1x1xi1>) -> tensor<1x2xi1>
    %77 = stablehlo.select %76, %67#1, %75 : tensor<1x2xi1>, tensor<1x2xcomplex<f64>>
    %78:5 = stablehlo.custom_call @lapack_zhetrd_ffi(%4) {backend_config = "", mhlo.backend_config = {uplo = 85 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 0]> : tensor<2xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n], [i, o], [i, p], [i]) {i=1, j=3, k=3, l=3, m=3, n=3, o=2, p=2}, custom>} : (tensor<1x3x3xcomplex<f64>>) -> (tensor<1x3x3xcomplex<f64>>, tensor<1x3xf64>, tensor<1x2xf64>, tensor<1x2xcomplex<f64>>, tensor<1xi32>)
    %c_9 = stablehlo.constant dense<0> : tensor<i32>
    %79 = stablehlo.broadcast_in_dim %c_9, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %80 = stablehlo.compare EQ, %78#4, %79, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %81 = stablehlo.broadcast_in_dim %80, dims = [0] : (tensor<1xi1>) -> tensor<1x1x1xi1>
    %cst_10 = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %82 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<complex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %83 = stablehlo.broadcast_in_dim %81, dims = [0, 1, 2] : (tensor<1x1x1xi1>) -> tensor<1x3x3xi1>
    %84 = stablehlo.select %83, %78#0, %82 : tensor<1x3x3xi1>, tensor<1x3x3xcomplex<f64>>
    %85 = stablehlo.broadcast_in_dim %80, dims = [0] : (tensor<1xi1>) -> tensor<1x1xi1>
    %cst_11 = stablehlo.constant dense<0x7FF8000000000000> : tensor<f64>
    %86 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f64>) -> tensor<1x3xf64>
    %87 = stablehlo.broadcast_in_dim %85, dims = [0, 1] : (tensor<1x1xi1>) -> tensor<1x3xi1>
    %88 = stablehlo.select %87, %78#1, %86 : tensor<1x3xi1>, tensor<1x3xf64>
    %89 = stablehlo.broadcast_in_dim %80, dims = [0] : (tensor<1xi1>) -> tensor<1x1xi1>
    %cst_12 = stablehlo.constant dense<0x7FF8000000000000> : tensor<f64>
    %90 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f64>) -> tensor<1x2xf64>
    %91 = stablehlo.broadcast_in_dim %89, dims = [0, 1] : (tensor<1x1xi1>) -> tensor<1x2xi1>
    %92 = stablehlo.select %91, %78#2, %90 : tensor<1x2xi1>, tensor<1x2xf64>
    %93 = stablehlo.broadcast_in_dim %80, dims = [0] : (tensor<1xi1>) -> tensor<1x1xi1>
    %cst_13 = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %94 = stablehlo.broadcast_in_dim %cst_13, dims = [] : (tensor<complex<f64>>) -> tensor<1x2xcomplex<f64>>
    %95 = stablehlo.broadcast_in_dim %93, dims = [0, 1] : (tensor<1x1xi1>) -> tensor<1x2xi1>
    %96 = stablehlo.select %95, %78#3, %94 : tensor<1x2xi1>, tensor<1x2xcomplex<f64>>
    %97:2 = call @qr_0(%9) : (tensor<1x3x2xcomplex<f64>>) -> (tensor<1x3x3xcomplex<f64>>, tensor<1x3x2xcomplex<f64>>)
    %98 = stablehlo.transpose %9, dims = [0, 2, 1] : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x2x3xcomplex<f64>>
    %99:3 = call @_qr(%98) : (tensor<1x2x3xcomplex<f64>>) -> (tensor<1x2x2xcomplex<f64>>, tensor<1x2x3xcomplex<f64>>, tensor<1x3xi32>)
    %100 = stablehlo.real %97#0 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %101 = stablehlo.imag %97#0 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %102 = stablehlo.real %97#1 : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x3x2xf64>
    %103 = stablehlo.imag %97#1 : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x3x2xf64>
    %104 = stablehlo.real %99#0 : (tensor<1x2x2xcomplex<f64>>) -> tensor<1x2x2xf64>
    %105 = stablehlo.imag %99#0 : (tensor<1x2x2xcomplex<f64>>) -> tensor<1x2x2xf64>
    %106 = stablehlo.real %99#1 : (tensor<1x2x3xcomplex<f64>>) -> tensor<1x2x3xf64>
    %107 = stablehlo.imag %99#1 : (tensor<1x2x3xcomplex<f64>>) -> tensor<1x2x3xf64>
    %108 = stablehlo.real %64 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %109 = stablehlo.imag %64 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %110 = stablehlo.real %66 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %111 = stablehlo.imag %66 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %112 = stablehlo.real %73 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %113 = stablehlo.imag %73 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %114 = stablehlo.real %77 : (tensor<1x2xcomplex<f64>>) -> tensor<1x2xf64>
    %115 = stablehlo.imag %77 : (tensor<1x2xcomplex<f64>>) -> tensor<1x2xf64>
    %116 = stablehlo.real %84 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %117 = stablehlo.imag %84 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %118 = stablehlo.real %96 : (tensor<1x2xcomplex<f64>>) -> tensor<1x2xf64>
    %119 = stablehlo.imag %96 : (tensor<1x2xcomplex<f64>>) -> tensor<1x2xf64>
    %120:2 = call @eigh(%4) : (tensor<1x3x3xcomplex<f64>>) -> (tensor<1x3xf64>, tensor<1x3x3xcomplex<f64>>)
    %121:3 = call @svd(%9) : (tensor<1x3x2xcomplex<f64>>) -> (tensor<1x3x3xcomplex<f64>>, tensor<1x2xf64>, tensor<1x2x2xcomplex<f64>>)
    %122 = stablehlo.broadcast_in_dim %120#0, dims = [0, 2] : (tensor<1x3xf64>) -> tensor<1x1x3xf64>
    %123 = stablehlo.convert %122 : (tensor<1x1x3xf64>) -> tensor<1x1x3xcomplex<f64>>
    %124 = stablehlo.broadcast_in_dim %123, dims = [0, 1, 2] : (tensor<1x1x3xcomplex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %125 = stablehlo.multiply %120#1, %124 : tensor<1x3x3xcomplex<f64>>
    %126 = stablehlo.real %120#1 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %127 = stablehlo.imag %120#1 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %128 = stablehlo.negate %127 : tensor<1x3x3xf64>
    %129 = stablehlo.complex %126, %128 : tensor<1x3x3xcomplex<f64>>
    %130 = stablehlo.transpose %129, dims = [0, 2, 1] : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %131 = stablehlo.reshape %125 : (tensor<1x3x3xcomplex<f64>>) -> tensor<3x3xcomplex<f64>>
    %132 = stablehlo.reshape %130 : (tensor<1x3x3xcomplex<f64>>) -> tensor<3x3xcomplex<f64>>
    %133 = stablehlo.dot_general %131, %132, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<3x3xcomplex<f64>>, tensor<3x3xcomplex<f64>>) -> tensor<3x3xcomplex<f64>>
    %134 = stablehlo.broadcast_in_dim %133, dims = [1, 2] : (tensor<3x3xcomplex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %135 = stablehlo.slice %121#0 [0:1, 0:3, 0:2] : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x2xcomplex<f64>>
    %136 = stablehlo.broadcast_in_dim %121#1, dims = [0, 2] : (tensor<1x2xf64>) -> tensor<1x1x2xf64>
    %137 = stablehlo.convert %136 : (tensor<1x1x2xf64>) -> tensor<1x1x2xcomplex<f64>>
    %138 = stablehlo.broadcast_in_dim %137, dims = [0, 1, 2] : (tensor<1x1x2xcomplex<f64>>) -> tensor<1x3x2xcomplex<f64>>
    %139 = stablehlo.multiply %135, %138 : tensor<1x3x2xcomplex<f64>>
    %140 = stablehlo.reshape %139 : (tensor<1x3x2xcomplex<f64>>) -> tensor<3x2xcomplex<f64>>
    %141 = stablehlo.reshape %121#2 : (tensor<1x2x2xcomplex<f64>>) -> tensor<2x2xcomplex<f64>>
    %142 = stablehlo.dot_general %140, %141, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<3x2xcomplex<f64>>, tensor<2x2xcomplex<f64>>) -> tensor<3x2xcomplex<f64>>
    %143 = stablehlo.broadcast_in_dim %142, dims = [1, 2] : (tensor<3x2xcomplex<f64>>) -> tensor<1x3x2xcomplex<f64>>
    %144 = stablehlo.abs %120#1 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %145 = stablehlo.real %121#0 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %146 = stablehlo.imag %121#0 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %147 = stablehlo.negate %146 : tensor<1x3x3xf64>
    %148 = stablehlo.complex %145, %147 : tensor<1x3x3xcomplex<f64>>
    %149 = stablehlo.transpose %148, dims = [0, 2, 1] : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %150 = stablehlo.reshape %149 : (tensor<1x3x3xcomplex<f64>>) -> tensor<3x3xcomplex<f64>>
    %151 = stablehlo.reshape %121#0 : (tensor<1x3x3xcomplex<f64>>) -> tensor<3x3xcomplex<f64>>
    %152 = stablehlo.dot_general %150, %151, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<3x3xcomplex<f64>>, tensor<3x3xcomplex<f64>>) -> tensor<3x3xcomplex<f64>>
    %153 = stablehlo.broadcast_in_dim %152, dims = [1, 2] : (tensor<3x3xcomplex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %154 = stablehlo.transpose %9, dims = [0, 2, 1] : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x2x3xcomplex<f64>>
    %155 = call @svd_1(%154) : (tensor<1x2x3xcomplex<f64>>) -> tensor<1x2xf64>
    %156 = stablehlo.real %134 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %157 = stablehlo.imag %134 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %158 = stablehlo.real %143 : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x3x2xf64>
    %159 = stablehlo.imag %143 : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x3x2xf64>
    %160 = stablehlo.real %153 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %161 = stablehlo.imag %153 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    return %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %41, %49#3, %60, %61, %100, %101, %102, %103, %104, %105, %106, %107, %99#2, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %88, %92, %118, %119, %120#0, %144, %121#1, %156, %157, %158, %159, %160, %161, %155 : tensor<1x3x3xf64>, tensor<1x3x3xf64>, tensor<1x3x2xf64>, tensor<1x3x2xf64>, tensor<1x2x3xf64>, tensor<1x2x3xf64>, tensor<1x3x2xf64>, tensor<1x3x2xf64>, tensor<1x3x3xf64>, tensor<1x3x3xf64>, tensor<1x3xi32>, tensor<1x3xi32>, tensor<1x3x2xf64>, tensor<1x3x2xf64>, tensor<1x3x3xf64>, tensor<1x3x3xf64>, tensor<1x3x2xf64>, tensor<1x3x2xf64>, tensor<1x2x2xf64>, tensor<1x2x2xf64>, tensor<1x2x3xf64>, tensor<1x2x3xf64>, tensor<1x3xi32>, tensor<1x3x3xf64>, tensor<1x3x3xf64>, tensor<1x3x3xf64>, tensor<1x3x3xf64>, tensor<1x3x3xf64>, tensor<1x3x3xf64>, tensor<1x2xf64>, tensor<1x2xf64>, tensor<1x3x3xf64>, tensor<1x3x3xf64>, tensor<1x3xf64>, tensor<1x2xf64>, tensor<1x2xf64>, tensor<1x2xf64>, tensor<1x3xf64>, tensor<1x3x3xf64>, tensor<1x2xf64>, tensor<1x3x3xf64>, tensor<1x3x3xf64>, tensor<1x3x2xf64>, tensor<1x3x2xf64>, tensor<1x3x3xf64>, tensor<1x3x3xf64>, tensor<1x2xf64>
  }
  func.func private @cholesky(%arg0: tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xcomplex<f64>> {
    %0 = stablehlo.transpose %arg0, dims = [0, 2, 1] : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %1 = stablehlo.real %0 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %2 = stablehlo.imag %0 : (tensor<1x3x3xcomplex<f64>>) -> tensor<1x3x3xf64>
    %3 = stablehlo.negate %2 : tensor<1x3x3xf64>
    %4 = stablehlo.complex %1, %3 : tensor<1x3x3xcomplex<f64>>
    %5 = stablehlo.add %arg0, %4 : tensor<1x3x3xcomplex<f64>>
    %cst = stablehlo.constant dense<(2.000000e+00,0.000000e+00)> : tensor<complex<f64>>
    %6 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<complex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %7 = stablehlo.divide %5, %6 : tensor<1x3x3xcomplex<f64>>
    %8:2 = stablehlo.custom_call @lapack_zpotrf_ffi(%7) {backend_config = "", mhlo.backend_config = {uplo = 76 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i]) {i=1, j=3, k=3, l=3, m=3}, custom>} : (tensor<1x3x3xcomplex<f64>>) -> (tensor<1x3x3xcomplex<f64>>, tensor<1xi32>)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %10 = stablehlo.compare EQ, %8#1, %9, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %11 = stablehlo.broadcast_in_dim %10, dims = [0] : (tensor<1xi1>) -> tensor<1x1x1xi1>
    %cst_0 = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %12 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<complex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %13 = stablehlo.broadcast_in_dim %11, dims = [0, 1, 2] : (tensor<1x1x1xi1>) -> tensor<1x3x3xi1>
    %14 = stablehlo.select %13, %8#0, %12 : tensor<1x3x3xi1>, tensor<1x3x3xcomplex<f64>>
    %15 = stablehlo.iota dim = 0 : tensor<3x3xi64>
    %c_1 = stablehlo.constant dense<0> : tensor<i64>
    %16 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i64>) -> tensor<3x3xi64>
    %17 = stablehlo.add %15, %16 : tensor<3x3xi64>
    %18 = stablehlo.iota dim = 1 : tensor<3x3xi64>
    %19 = stablehlo.compare GE, %17, %18, SIGNED : (tensor<3x3xi64>, tensor<3x3xi64>) -> tensor<3x3xi1>
    %20 = stablehlo.broadcast_in_dim %19, dims = [1, 2] : (tensor<3x3xi1>) -> tensor<1x3x3xi1>
    %cst_2 = stablehlo.constant dense<(0.000000e+00,0.000000e+00)> : tensor<complex<f64>>
    %21 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<complex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %22 = stablehlo.select %20, %14, %21 : tensor<1x3x3xi1>, tensor<1x3x3xcomplex<f64>>
    return %22 : tensor<1x3x3xcomplex<f64>>
  }
  func.func private @closed_call(%arg0: tensor<1x3xi32>, %arg1: tensor<i64>, %arg2: tensor<1x3xi32>) -> (tensor<i64>, tensor<1x3xi32>) {
    %c = stablehlo.constant dense<1> : tensor<i64>
    %0 = stablehlo.add %arg1, %c : tensor<i64>
    %c_0 = stablehlo.constant dense<0> : tensor<i64>
    %1 = stablehlo.compare LT, %arg1, %c_0, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %2 = stablehlo.convert %arg1 : tensor<i64>
    %c_1 = stablehlo.constant dense<3> : tensor<i64>
    %3 = stablehlo.add %2, %c_1 : tensor<i64>
    %4 = stablehlo.select %1, %3, %arg1 : tensor<i1>, tensor<i64>
    %5 = stablehlo.broadcast_in_dim %4, dims = [] : (tensor<i64>) -> tensor<1xi64>
    %6 = "stablehlo.gather"(%arg0, %5) <{dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], start_index_map = [1]>, indices_are_sorted = true, slice_sizes = array<i64: 1, 1>}> : (tensor<1x3xi32>, tensor<1xi64>) -> tensor<1x1xi32>
    %7 = stablehlo.reshape %6 : (tensor<1x1xi32>) -> tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i64>
    %8 = stablehlo.compare LT, %arg1, %c_2, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %9 = stablehlo.convert %arg1 : tensor<i64>
    %c_3 = stablehlo.constant dense<3> : tensor<i64>
    %10 = stablehlo.add %9, %c_3 : tensor<i64>
    %11 = stablehlo.select %8, %10, %arg1 : tensor<i1>, tensor<i64>
    %12 = stablehlo.broadcast_in_dim %11, dims = [] : (tensor<i64>) -> tensor<1xi64>
    %13 = "stablehlo.gather"(%arg2, %12) <{dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], start_index_map = [1]>, indices_are_sorted = true, slice_sizes = array<i64: 1, 1>}> : (tensor<1x3xi32>, tensor<1xi64>) -> tensor<1x1xi32>
    %14 = stablehlo.reshape %13 : (tensor<1x1xi32>) -> tensor<1xi32>
    %c_4 = stablehlo.constant dense<0> : tensor<i32>
    %15 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %16 = stablehlo.compare LT, %7, %15, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %c_5 = stablehlo.constant dense<3> : tensor<i32>
    %17 = stablehlo.broadcast_in_dim %c_5, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %18 = stablehlo.add %7, %17 : tensor<1xi32>
    %19 = stablehlo.select %16, %18, %7 : tensor<1xi1>, tensor<1xi32>
    %20 = stablehlo.broadcast_in_dim %19, dims = [0] : (tensor<1xi32>) -> tensor<1x1xi32>
    %21 = "stablehlo.gather"(%arg2, %20) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 1>, indices_are_sorted = true, slice_sizes = array<i64: 1, 1>}> : (tensor<1x3xi32>, tensor<1x1xi32>) -> tensor<1x1xi32>
    %22 = stablehlo.reshape %21 : (tensor<1x1xi32>) -> tensor<1xi32>
    %c_6 = stablehlo.constant dense<0> : tensor<i64>
    %23 = stablehlo.compare LT, %arg1, %c_6, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %c_7 = stablehlo.constant dense<3> : tensor<i64>
    %24 = stablehlo.add %arg1, %c_7 : tensor<i64>
    %25 = stablehlo.select %23, %24, %arg1 : tensor<i1>, tensor<i64>
    %26 = stablehlo.convert %25 : (tensor<i64>) -> tensor<i32>
    %27 = stablehlo.broadcast_in_dim %26, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %28 = "stablehlo.scatter"(%arg2, %27, %22) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [1], scatter_dims_to_operand_dims = [1]>, unique_indices = true}> ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
      stablehlo.return %arg4 : tensor<i32>
    }) : (tensor<1x3xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<1x3xi32>
    %c_8 = stablehlo.constant dense<0> : tensor<i32>
    %29 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %30 = stablehlo.compare LT, %7, %29, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %c_9 = stablehlo.constant dense<3> : tensor<i32>
    %31 = stablehlo.broadcast_in_dim %c_9, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %32 = stablehlo.add %7, %31 : tensor<1xi32>
    %33 = stablehlo.select %30, %32, %7 : tensor<1xi1>, tensor<1xi32>
    %34 = stablehlo.broadcast_in_dim %33, dims = [0] : (tensor<1xi32>) -> tensor<1x1xi32>
    %35 = "stablehlo.scatter"(%28, %34, %14) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 1>, unique_indices = true}> ({
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
      stablehlo.return %arg4 : tensor<i32>
    }) : (tensor<1x3xi32>, tensor<1x1xi32>, tensor<1xi32>) -> tensor<1x3xi32>
    return %0, %35 : tensor<i64>, tensor<1x3xi32>
  }
  func.func private @qr(%arg0: tensor<1x3x2xcomplex<f64>>) -> (tensor<1x2x3xcomplex<f64>>, tensor<1x2xcomplex<f64>>) {
    %0:2 = stablehlo.custom_call @lapack_zgeqrf_ffi(%arg0) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n]) {i=1, j=3, k=2, l=3, m=2, n=2}, custom>} : (tensor<1x3x2xcomplex<f64>>) -> (tensor<1x3x2xcomplex<f64>>, tensor<1x2xcomplex<f64>>)
    %1 = stablehlo.transpose %0#0, dims = [0, 2, 1] : (tensor<1x3x2xcomplex<f64>>) -> tensor<1x2x3xcomplex<f64>>
    return %1, %0#1 : tensor<1x2x3xcomplex<f64>>, tensor<1x2xcomplex<f64>>
  }
  func.func private @qr_0(%arg0: tensor<1x3x2xcomplex<f64>>) -> (tensor<1x3x3xcomplex<f64>>, tensor<1x3x2xcomplex<f64>>) {
    %0:2 = stablehlo.custom_call @lapack_zgeqrf_ffi(%arg0) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n]) {i=1, j=3, k=2, l=3, m=2, n=2}, custom>} : (tensor<1x3x2xcomplex<f64>>) -> (tensor<1x3x2xcomplex<f64>>, tensor<1x2xcomplex<f64>>)
    %cst = stablehlo.constant dense<(0.000000e+00,0.000000e+00)> : tensor<complex<f64>>
    %1 = stablehlo.pad %0#0, %cst, low = [0, 0, 0], high = [0, 0, 1], interior = [0, 0, 0] : (tensor<1x3x2xcomplex<f64>>, tensor<complex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %2 = stablehlo.custom_call @lapack_zungqr_ffi(%1, %0#1) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l])->([i, m, n]) {i=1, j=3, k=3, l=2, m=3, n=3}, custom>} : (tensor<1x3x3xcomplex<f64>>, tensor<1x2xcomplex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %3 = stablehlo.iota dim = 0 : tensor<3x2xi64>
    %c = stablehlo.constant dense<-1> : tensor<i64>
    %4 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i64>) -> tensor<3x2xi64>
    %5 = stablehlo.add %3, %4 : tensor<3x2xi64>
    %6 = stablehlo.iota dim = 1 : tensor<3x2xi64>
    %7 = stablehlo.compare GE, %5, %6, SIGNED : (tensor<3x2xi64>, tensor<3x2xi64>) -> tensor<3x2xi1>
    %8 = stablehlo.broadcast_in_dim %7, dims = [1, 2] : (tensor<3x2xi1>) -> tensor<1x3x2xi1>
    %cst_0 = stablehlo.constant dense<(0.000000e+00,0.000000e+00)> : tensor<complex<f64>>
    %9 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<complex<f64>>) -> tensor<1x3x2xcomplex<f64>>
    %10 = stablehlo.select %8, %9, %0#0 : tensor<1x3x2xi1>, tensor<1x3x2xcomplex<f64>>
    return %2, %10 : tensor<1x3x3xcomplex<f64>>, tensor<1x3x2xcomplex<f64>>
  }
  func.func private @_qr(%arg0: tensor<1x2x3xcomplex<f64>>) -> (tensor<1x2x2xcomplex<f64>>, tensor<1x2x3xcomplex<f64>>, tensor<1x3xi32>) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<1x3xi32>
    %1:3 = stablehlo.custom_call @lapack_zgeqp3_ffi(%arg0, %0) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>, #stablehlo.output_operand_alias<output_tuple_indices = [1], operand_index = 1, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 0]> : tensor<2xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l])->([i, m, n], [i, o], [i, p]) {i=1, j=2, k=3, l=3, m=2, n=3, o=3, p=2}, custom>} : (tensor<1x2x3xcomplex<f64>>, tensor<1x3xi32>) -> (tensor<1x2x3xcomplex<f64>>, tensor<1x3xi32>, tensor<1x2xcomplex<f64>>)
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<1x3xi32>
    %3 = stablehlo.subtract %1#1, %2 : tensor<1x3xi32>
    %4 = stablehlo.slice %1#0 [0:1, 0:2, 0:2] : (tensor<1x2x3xcomplex<f64>>) -> tensor<1x2x2xcomplex<f64>>
    %5 = stablehlo.custom_call @lapack_zungqr_ffi(%4, %1#2) {backend_config = "", mhlo.backend_config = {}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k], [i, l])->([i, m, n]) {i=1, j=2, k=2, l=2, m=2, n=2}, custom>} : (tensor<1x2x2xcomplex<f64>>, tensor<1x2xcomplex<f64>>) -> tensor<1x2x2xcomplex<f64>>
    %6 = stablehlo.iota dim = 0 : tensor<2x3xi64>
    %c_1 = stablehlo.constant dense<-1> : tensor<i64>
    %7 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i64>) -> tensor<2x3xi64>
    %8 = stablehlo.add %6, %7 : tensor<2x3xi64>
    %9 = stablehlo.iota dim = 1 : tensor<2x3xi64>
    %10 = stablehlo.compare GE, %8, %9, SIGNED : (tensor<2x3xi64>, tensor<2x3xi64>) -> tensor<2x3xi1>
    %11 = stablehlo.broadcast_in_dim %10, dims = [1, 2] : (tensor<2x3xi1>) -> tensor<1x2x3xi1>
    %cst = stablehlo.constant dense<(0.000000e+00,0.000000e+00)> : tensor<complex<f64>>
    %12 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<complex<f64>>) -> tensor<1x2x3xcomplex<f64>>
    %13 = stablehlo.select %11, %12, %1#0 : tensor<1x2x3xi1>, tensor<1x2x3xcomplex<f64>>
    return %5, %13, %3 : tensor<1x2x2xcomplex<f64>>, tensor<1x2x3xcomplex<f64>>, tensor<1x3xi32>
  }
  func.func private @eigh(%arg0: tensor<1x3x3xcomplex<f64>>) -> (tensor<1x3xf64>, tensor<1x3x3xcomplex<f64>>) {
    %0:3 = stablehlo.custom_call @lapack_zheevd_ffi(%arg0) {backend_config = "", mhlo.backend_config = {mode = 86 : ui8, uplo = 85 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n], [i]) {i=1, j=3, k=3, l=3, m=3, n=3}, custom>} : (tensor<1x3x3xcomplex<f64>>) -> (tensor<1x3x3xcomplex<f64>>, tensor<1x3xf64>, tensor<1xi32>)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %2 = stablehlo.compare EQ, %0#2, %1, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<1xi1>) -> tensor<1x1x1xi1>
    %cst = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<complex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %5 = stablehlo.broadcast_in_dim %3, dims = [0, 1, 2] : (tensor<1x1x1xi1>) -> tensor<1x3x3xi1>
    %6 = stablehlo.select %5, %0#0, %4 : tensor<1x3x3xi1>, tensor<1x3x3xcomplex<f64>>
    %7 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<1xi1>) -> tensor<1x1xi1>
    %cst_0 = stablehlo.constant dense<0x7FF8000000000000> : tensor<f64>
    %8 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f64>) -> tensor<1x3xf64>
    %9 = stablehlo.broadcast_in_dim %7, dims = [0, 1] : (tensor<1x1xi1>) -> tensor<1x3xi1>
    %10 = stablehlo.select %9, %0#1, %8 : tensor<1x3xi1>, tensor<1x3xf64>
    return %10, %6 : tensor<1x3xf64>, tensor<1x3x3xcomplex<f64>>
  }
  func.func private @svd(%arg0: tensor<1x3x2xcomplex<f64>>) -> (tensor<1x3x3xcomplex<f64>>, tensor<1x2xf64>, tensor<1x2x2xcomplex<f64>>) {
    %0:5 = stablehlo.custom_call @lapack_zgesdd_ffi(%arg0) {backend_config = "", mhlo.backend_config = {mode = 65 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n], [i, o, p], [i, q, r], [i]) {i=1, j=3, k=2, l=3, m=2, n=2, o=3, p=3, q=2, r=2}, custom>} : (tensor<1x3x2xcomplex<f64>>) -> (tensor<1x3x2xcomplex<f64>>, tensor<1x2xf64>, tensor<1x3x3xcomplex<f64>>, tensor<1x2x2xcomplex<f64>>, tensor<1xi32>)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %2 = stablehlo.compare EQ, %0#4, %1, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<1xi1>) -> tensor<1x1xi1>
    %cst = stablehlo.constant dense<0x7FF8000000000000> : tensor<f64>
    %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f64>) -> tensor<1x2xf64>
    %5 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<1x1xi1>) -> tensor<1x2xi1>
    %6 = stablehlo.select %5, %0#1, %4 : tensor<1x2xi1>, tensor<1x2xf64>
    %7 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<1xi1>) -> tensor<1x1x1xi1>
    %cst_0 = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %8 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<complex<f64>>) -> tensor<1x3x3xcomplex<f64>>
    %9 = stablehlo.broadcast_in_dim %7, dims = [0, 1, 2] : (tensor<1x1x1xi1>) -> tensor<1x3x3xi1>
    %10 = stablehlo.select %9, %0#2, %8 : tensor<1x3x3xi1>, tensor<1x3x3xcomplex<f64>>
    %11 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<1xi1>) -> tensor<1x1x1xi1>
    %cst_1 = stablehlo.constant dense<(0x7FF8000000000000,0x7FF8000000000000)> : tensor<complex<f64>>
    %12 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<complex<f64>>) -> tensor<1x2x2xcomplex<f64>>
    %13 = stablehlo.broadcast_in_dim %11, dims = [0, 1, 2] : (tensor<1x1x1xi1>) -> tensor<1x2x2xi1>
    %14 = stablehlo.select %13, %0#3, %12 : tensor<1x2x2xi1>, tensor<1x2x2xcomplex<f64>>
    return %10, %6, %14 : tensor<1x3x3xcomplex<f64>>, tensor<1x2xf64>, tensor<1x2x2xcomplex<f64>>
  }
  func.func private @svd_1(%arg0: tensor<1x2x3xcomplex<f64>>) -> tensor<1x2xf64> {
    %0:5 = stablehlo.custom_call @lapack_zgesdd_ffi(%arg0) {backend_config = "", mhlo.backend_config = {mode = 78 : ui8}, mhlo.frontend_attributes = {num_batch_dims = "1"}, operand_layouts = [dense<[1, 2, 0]> : tensor<3xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 0]> : tensor<2xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<[1, 2, 0]> : tensor<3xindex>, dense<0> : tensor<1xindex>], sdy.sharding_rule = #sdy.op_sharding_rule<([i, j, k])->([i, l, m], [i, n], [i, o, p], [i, q, r], [i]) {i=1, j=2, k=3, l=2, m=3, n=2, o=2, p=2, q=3, r=3}, custom>} : (tensor<1x2x3xcomplex<f64>>) -> (tensor<1x2x3xcomplex<f64>>, tensor<1x2xf64>, tensor<1x2x2xcomplex<f64>>, tensor<1x3x3xcomplex<f64>>, tensor<1xi32>)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %2 = stablehlo.compare EQ, %0#4, %1, SIGNED : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<1xi1>) -> tensor<1x1xi1>
    %cst = stablehlo.constant dense<0x7FF8000000000000> : tensor<f64>
    %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f64>) -> tensor<1x2xf64>
    %5 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<1x1xi1>) -> tensor<1x2xi1>
    %6 = stablehlo.select %5, %0#1, %4 : tensor<1x2xi1>, tensor<1x2xf64>
    return %6 : tensor<1x2xf64>
  }
}
