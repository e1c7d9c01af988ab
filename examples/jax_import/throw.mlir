module @jit_throw attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<f32>, %arg1: tensor<f32>) -> (tensor<f32> {jax.result_info = "result"}) {
    %cst = stablehlo.constant dense<[0.000000e+00, -9.810000e+00]> : tensor<2xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %1 = stablehlo.cosine %arg0 : tensor<f32>
    %2 = stablehlo.sine %arg0 : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %4 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %5 = stablehlo.concatenate %3, %4, dim = 0 : (tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
    %cst_1 = stablehlo.constant dense<3.000000e+01> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %7 = stablehlo.multiply %6, %5 : tensor<2xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<1300x2xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %9:6 = stablehlo.while(%iterArg = %cst, %iterArg_19 = %arg1, %iterArg_20 = %c, %iterArg_21 = %0, %iterArg_22 = %7, %iterArg_23 = %8) : tensor<2xf32>, tensor<f32>, tensor<i32>, tensor<2xf32>, tensor<2xf32>, tensor<1300x2xf32>
    cond {
      %c_24 = stablehlo.constant dense<1300> : tensor<i32>
      %49 = stablehlo.compare LT, %iterArg_20, %c_24, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %49 : tensor<i1>
    } do {
      %49:3 = func.call @closed_call(%iterArg, %iterArg_19, %iterArg_21, %iterArg_22) : (tensor<2xf32>, tensor<f32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
      %50 = func.call @dynamic_update_index_in_dim(%iterArg_23, %49#2, %iterArg_20) : (tensor<1300x2xf32>, tensor<2xf32>, tensor<i32>) -> tensor<1300x2xf32>
      %c_24 = stablehlo.constant dense<1> : tensor<i32>
      %51 = stablehlo.add %iterArg_20, %c_24 : tensor<i32>
      stablehlo.return %iterArg, %iterArg_19, %51, %49#0, %49#1, %50 : tensor<2xf32>, tensor<f32>, tensor<i32>, tensor<2xf32>, tensor<2xf32>, tensor<1300x2xf32>
    }
    %10 = stablehlo.slice %9#5 [0:1300, 1:2] : (tensor<1300x2xf32>) -> tensor<1300x1xf32>
    %11 = stablehlo.reshape %10 : (tensor<1300x1xf32>) -> tensor<1300xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<1300xf32>
    %13 = stablehlo.compare LT, %11, %12, FLOAT : (tensor<1300xf32>, tensor<1300xf32>) -> tensor<1300xi1>
    %14 = call @argmax(%13) : (tensor<1300xi1>) -> tensor<i32>
    %c_4 = stablehlo.constant dense<1> : tensor<i32>
    %15 = stablehlo.subtract %14, %c_4 : tensor<i32>
    %c_5 = stablehlo.constant dense<0> : tensor<i32>
    %16 = stablehlo.compare LT, %15, %c_5, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_6 = stablehlo.constant dense<1300> : tensor<i32>
    %17 = stablehlo.add %15, %c_6 : tensor<i32>
    %18 = stablehlo.select %16, %17, %15 : tensor<i1>, tensor<i32>
    %c_7 = stablehlo.constant dense<0> : tensor<i32>
    %c_8 = stablehlo.constant dense<0> : tensor<i32>
    %19 = stablehlo.compare LT, %c_7, %c_8, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_9 = stablehlo.constant dense<0> : tensor<i32>
    %c_10 = stablehlo.constant dense<2> : tensor<i32>
    %20 = stablehlo.add %c_9, %c_10 : tensor<i32>
    %c_11 = stablehlo.constant dense<0> : tensor<i32>
    %21 = stablehlo.select %19, %20, %c_11 : tensor<i1>, tensor<i32>
    %22 = stablehlo.dynamic_slice %9#5, %18, %21, sizes = [1, 2] : (tensor<1300x2xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
    %23 = stablehlo.reshape %22 : (tensor<1x2xf32>) -> tensor<2xf32>
    %c_12 = stablehlo.constant dense<0> : tensor<i32>
    %24 = stablehlo.compare LT, %14, %c_12, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_13 = stablehlo.constant dense<1300> : tensor<i32>
    %25 = stablehlo.add %14, %c_13 : tensor<i32>
    %26 = stablehlo.select %24, %25, %14 : tensor<i1>, tensor<i32>
    %c_14 = stablehlo.constant dense<0> : tensor<i32>
    %c_15 = stablehlo.constant dense<0> : tensor<i32>
    %27 = stablehlo.compare LT, %c_14, %c_15, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_16 = stablehlo.constant dense<0> : tensor<i32>
    %c_17 = stablehlo.constant dense<2> : tensor<i32>
    %28 = stablehlo.add %c_16, %c_17 : tensor<i32>
    %c_18 = stablehlo.constant dense<0> : tensor<i32>
    %29 = stablehlo.select %27, %28, %c_18 : tensor<i1>, tensor<i32>
    %30 = stablehlo.dynamic_slice %9#5, %26, %29, sizes = [1, 2] : (tensor<1300x2xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
    %31 = stablehlo.reshape %30 : (tensor<1x2xf32>) -> tensor<2xf32>
    %32 = stablehlo.slice %23 [0:1] : (tensor<2xf32>) -> tensor<1xf32>
    %33 = stablehlo.reshape %32 : (tensor<1xf32>) -> tensor<f32>
    %34 = stablehlo.slice %31 [0:1] : (tensor<2xf32>) -> tensor<1xf32>
    %35 = stablehlo.reshape %34 : (tensor<1xf32>) -> tensor<f32>
    %36 = stablehlo.slice %23 [0:1] : (tensor<2xf32>) -> tensor<1xf32>
    %37 = stablehlo.reshape %36 : (tensor<1xf32>) -> tensor<f32>
    %38 = stablehlo.subtract %35, %37 : tensor<f32>
    %39 = stablehlo.slice %23 [1:2] : (tensor<2xf32>) -> tensor<1xf32>
    %40 = stablehlo.reshape %39 : (tensor<1xf32>) -> tensor<f32>
    %41 = stablehlo.multiply %38, %40 : tensor<f32>
    %42 = stablehlo.slice %23 [1:2] : (tensor<2xf32>) -> tensor<1xf32>
    %43 = stablehlo.reshape %42 : (tensor<1xf32>) -> tensor<f32>
    %44 = stablehlo.slice %31 [1:2] : (tensor<2xf32>) -> tensor<1xf32>
    %45 = stablehlo.reshape %44 : (tensor<1xf32>) -> tensor<f32>
    %46 = stablehlo.subtract %43, %45 : tensor<f32>
    %47 = stablehlo.divide %41, %46 : tensor<f32>
    %48 = stablehlo.add %33, %47 : tensor<f32>
    return %48 : tensor<f32>
  }
  func.func private @closed_call(%arg0: tensor<2xf32>, %arg1: tensor<f32>, %arg2: tensor<2xf32>, %arg3: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
    %0 = call @norm(%arg3) : (tensor<2xf32>) -> tensor<f32>
    %1 = stablehlo.multiply %arg1, %0 : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %3 = stablehlo.multiply %2, %arg3 : tensor<2xf32>
    %4 = stablehlo.subtract %arg0, %3 : tensor<2xf32>
    %cst = stablehlo.constant dense<5.000000e-03> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %6 = stablehlo.multiply %5, %arg3 : tensor<2xf32>
    %7 = stablehlo.add %arg2, %6 : tensor<2xf32>
    %cst_0 = stablehlo.constant dense<5.000000e-03> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %9 = stablehlo.multiply %8, %4 : tensor<2xf32>
    %10 = stablehlo.add %arg3, %9 : tensor<2xf32>
    return %7, %10, %7 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
  }
  func.func private @norm(%arg0: tensor<2xf32>) -> tensor<f32> {
    %0 = stablehlo.multiply %arg0, %arg0 : tensor<2xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.add across dimensions = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
    %2 = stablehlo.sqrt %1 : tensor<f32>
    return %2 : tensor<f32>
  }
  func.func private @dynamic_update_index_in_dim(%arg0: tensor<1300x2xf32>, %arg1: tensor<2xf32>, %arg2: tensor<i32>) -> tensor<1300x2xf32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<2xf32>) -> tensor<1x2xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c : (tensor<1300x2xf32>, tensor<1x2xf32>, tensor<i32>, tensor<i32>) -> tensor<1300x2xf32>
    return %1 : tensor<1300x2xf32>
  }
  func.func private @argmax(%arg0: tensor<1300xi1>) -> tensor<i32> {
    %0 = stablehlo.iota dim = 0 : tensor<1300xi32>
    %c = stablehlo.constant dense<false> : tensor<i1>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %1:2 = stablehlo.reduce(%arg0 init: %c), (%0 init: %c_0) across dimensions = [0] : (tensor<1300xi1>, tensor<1300xi32>, tensor<i1>, tensor<i32>) -> (tensor<i1>, tensor<i32>)
     reducer(%arg1: tensor<i1>, %arg3: tensor<i1>) (%arg2: tensor<i32>, %arg4: tensor<i32>)  {
      %2 = stablehlo.compare GT, %arg1, %arg3, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %3 = stablehlo.compare NE, %arg1, %arg1, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %4 = stablehlo.or %2, %3 : tensor<i1>
      %5 = stablehlo.compare EQ, %arg1, %arg3, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %7 = stablehlo.and %5, %6 : tensor<i1>
      %8 = stablehlo.or %4, %7 : tensor<i1>
      %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<i1>
      %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i32>
      stablehlo.return %9, %10 : tensor<i1>, tensor<i32>
    }
    return %1#1 : tensor<i32>
  }
}
