module @tenzr {
  func.func public @main(%0: tensor<3xf32>) -> (tensor<3xf32>) {
    %1 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<3x3xi32>
    %2 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> tensor<3x3xi32>
    %3 = "stablehlo.compare"(%2, %1) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi1>
    %4 = "stablehlo.convert"(%3) : (tensor<3x3xi1>) -> tensor<3x3xf32>
    %5 = "stablehlo.reshape"(%0) : (tensor<3xf32>) -> tensor<3x1xf32>
    %6 = "stablehlo.broadcast_in_dim"(%5) {broadcast_dimensions = array<i64: 0, 1>} : (tensor<3x1xf32>) -> tensor<3x3xf32>
    %7 = "stablehlo.broadcast_in_dim"(%0) {broadcast_dimensions = array<i64: 1>} : (tensor<3xf32>) -> tensor<3x3xf32>
    %8 = "stablehlo.multiply"(%6, %7) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %9 = "stablehlo.add"(%8, %4) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %10 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> tensor<3xi32>
    %11 = "stablehlo.constant"() {value = dense<0x7F800000> : tensor<f32>} : () -> tensor<f32>
    %12 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %13, %14 = "stablehlo.reduce"(%0, %10, %11, %12) ({
    ^bb0(%15: tensor<f32>, %16: tensor<i32>, %17: tensor<f32>, %18: tensor<i32>):
      %19 = "stablehlo.compare"(%16, %18) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %20 = "stablehlo.compare"(%15, %17) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %21 = "stablehlo.compare"(%15, %17) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %22 = "stablehlo.and"(%21, %19) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %23 = "stablehlo.or"(%20, %22) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %24 = "stablehlo.compare"(%15, %15) {comparison_direction = #stablehlo<comparison_direction NE>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %25 = "stablehlo.compare"(%17, %17) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %26 = "stablehlo.or"(%25, %19) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %27 = "stablehlo.and"(%24, %26) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %28 = "stablehlo.or"(%23, %27) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %29 = "stablehlo.select"(%28, %15, %17) : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
      %30 = "stablehlo.select"(%28, %16, %18) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%29, %30) : (tensor<f32>, tensor<i32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<3xf32>, tensor<3xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
    %31 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %32 = "stablehlo.add"(%14, %31) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %33 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %34 = "stablehlo.compare"(%14, %33) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %35 = "stablehlo.select"(%34, %32, %14) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %36 = "stablehlo.dynamic_slice"(%0, %35) {slice_sizes = array<i64: 1>} : (tensor<3xf32>, tensor<i32>) -> tensor<1xf32>
    %37 = "stablehlo.reshape"(%36) : (tensor<1xf32>) -> tensor<f32>
    %38 = "stablehlo.tanh"(%37) : (tensor<f32>) -> tensor<f32>
    %39 = "stablehlo.multiply"(%38, %38) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %40 = "stablehlo.constant"() {value = dense<1.00000000e+00> : tensor<f32>} : () -> tensor<f32>
    %41 = "stablehlo.subtract"(%40, %39) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %42 = "stablehlo.multiply"(%40, %41) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %43 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
    %44 = "stablehlo.reduce_window"(%0, %43) ({
    ^bb0(%45: tensor<f32>, %46: tensor<f32>):
      %47 = "stablehlo.add"(%45, %46) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%47) : (tensor<f32>) -> ()
    }) {window_dimensions = array<i64: 3>, window_strides = array<i64: 1>, padding = dense<[[2, 0]]> : tensor<1x2xi64>, base_dilations = array<i64: 1>, window_dilations = array<i64: 1>} : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
    %48 = "stablehlo.reshape"(%44) : (tensor<3xf32>) -> tensor<3x1xf32>
    %49 = "stablehlo.reshape"(%9) : (tensor<3x3xf32>) -> tensor<1x3x3xf32>
    %50 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %51 = "stablehlo.broadcast_in_dim"(%50) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
    %52 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<1x3x1xi32>
    %53 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %54, %55, %56, %57 = "stablehlo.while"(%53, %49, %51, %52) ({
    ^bb0(%58: tensor<i32>, %59: tensor<1x3x3xf32>, %60: tensor<1x1x3xi32>, %61: tensor<1x3x1xi32>):
      %62 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %63 = "stablehlo.compare"(%58, %62) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "stablehlo.return"(%63) : (tensor<i1>) -> ()
    }, {
    ^bb0(%64: tensor<i32>, %65: tensor<1x3x3xf32>, %66: tensor<1x1x3xi32>, %67: tensor<1x3x1xi32>):
      %68 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<1x3x1xi32>
      %69 = "stablehlo.iota"() {iota_dimension = 2 : i64} : () -> tensor<1x1x3xi32>
      %70 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %71 = "stablehlo.dynamic_slice"(%65, %70, %70, %64) {slice_sizes = array<i64: 1, 3, 1>} : (tensor<1x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x3x1xf32>
      %72 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %73 = "stablehlo.abs"(%72) : (tensor<f32>) -> tensor<f32>
      %74 = "stablehlo.abs"(%71) : (tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
      %75 = "stablehlo.broadcast_in_dim"(%73) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x3x1xf32>
      %76 = "stablehlo.add"(%74, %75) : (tensor<1x3x1xf32>, tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
      %77 = "stablehlo.broadcast_in_dim"(%64) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %78 = "stablehlo.compare"(%68, %77) {comparison_direction = #stablehlo<comparison_direction GE>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %79 = "stablehlo.constant"() {value = dense<-1.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %80 = "stablehlo.broadcast_in_dim"(%79) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x3x1xf32>
      %81 = "stablehlo.select"(%78, %76, %80) : (tensor<1x3x1xi1>, tensor<1x3x1xf32>, tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
      %82 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<1x3x1xi32>
      %83 = "stablehlo.constant"() {value = dense<0xFF800000> : tensor<f32>} : () -> tensor<f32>
      %84 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %85, %86 = "stablehlo.reduce"(%81, %82, %83, %84) ({
      ^bb0(%87: tensor<f32>, %88: tensor<i32>, %89: tensor<f32>, %90: tensor<i32>):
        %91 = "stablehlo.compare"(%88, %90) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
        %92 = "stablehlo.compare"(%87, %89) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %93 = "stablehlo.compare"(%87, %89) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %94 = "stablehlo.and"(%93, %91) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %95 = "stablehlo.or"(%92, %94) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %96 = "stablehlo.compare"(%87, %87) {comparison_direction = #stablehlo<comparison_direction NE>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %97 = "stablehlo.compare"(%89, %89) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %98 = "stablehlo.or"(%97, %91) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %99 = "stablehlo.and"(%96, %98) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %100 = "stablehlo.or"(%95, %99) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %101 = "stablehlo.select"(%100, %87, %89) : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
        %102 = "stablehlo.select"(%100, %88, %90) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
        "stablehlo.return"(%101, %102) : (tensor<f32>, tensor<i32>) -> ()
      }) {dimensions = array<i64: 1>} : (tensor<1x3x1xf32>, tensor<1x3x1xi32>, tensor<f32>, tensor<i32>) -> (tensor<1x1xf32>, tensor<1x1xi32>)
      %103 = "stablehlo.reshape"(%86) : (tensor<1x1xi32>) -> tensor<1x1x1xi32>
      %104 = "stablehlo.broadcast_in_dim"(%103) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x3x1xi32>
      %105 = "stablehlo.compare"(%68, %104) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %106 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %107 = "stablehlo.broadcast_in_dim"(%105) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xi1>) -> tensor<1x3x3xi1>
      %108 = "stablehlo.broadcast_in_dim"(%106) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x3x3xf32>
      %109 = "stablehlo.select"(%107, %65, %108) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %110 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %111 = "stablehlo.reduce"(%109, %110) ({
      ^bb0(%112: tensor<f32>, %113: tensor<f32>):
        %114 = "stablehlo.add"(%112, %113) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        "stablehlo.return"(%114) : (tensor<f32>) -> ()
      }) {dimensions = array<i64: 1>} : (tensor<1x3x3xf32>, tensor<f32>) -> tensor<1x3xf32>
      %115 = "stablehlo.reshape"(%111) : (tensor<1x3xf32>) -> tensor<1x1x3xf32>
      %116 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %117 = "stablehlo.dynamic_slice"(%65, %116, %64, %116) {slice_sizes = array<i64: 1, 1, 3>} : (tensor<1x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x3xf32>
      %118 = "stablehlo.broadcast_in_dim"(%103) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x3x1xi32>
      %119 = "stablehlo.compare"(%68, %118) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %120 = "stablehlo.broadcast_in_dim"(%119) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xi1>) -> tensor<1x3x3xi1>
      %121 = "stablehlo.broadcast_in_dim"(%117) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
      %122 = "stablehlo.select"(%120, %121, %65) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %123 = "stablehlo.broadcast_in_dim"(%64) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %124 = "stablehlo.compare"(%68, %123) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %125 = "stablehlo.broadcast_in_dim"(%124) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xi1>) -> tensor<1x3x3xi1>
      %126 = "stablehlo.broadcast_in_dim"(%115) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
      %127 = "stablehlo.select"(%125, %126, %122) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %128 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %129 = "stablehlo.dynamic_slice"(%127, %128, %128, %64) {slice_sizes = array<i64: 1, 3, 1>} : (tensor<1x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x3x1xf32>
      %130 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %131 = "stablehlo.dynamic_slice"(%129, %130, %64, %130) {slice_sizes = array<i64: 1, 1, 1>} : (tensor<1x3x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x1xf32>
      %132 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %133 = "stablehlo.broadcast_in_dim"(%132) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x1xf32>
      %134 = "stablehlo.compare"(%131, %133) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x1xi1>
      %135 = "stablehlo.constant"() {value = dense<1.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %136 = "stablehlo.broadcast_in_dim"(%135) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x1xf32>
      %137 = "stablehlo.select"(%134, %136, %131) : (tensor<1x1x1xi1>, tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x1xf32>
      %138 = "stablehlo.broadcast_in_dim"(%137) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xf32>) -> tensor<1x3x1xf32>
      %139 = "stablehlo.divide"(%129, %138) : (tensor<1x3x1xf32>, tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
      %140 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %141 = "stablehlo.dynamic_slice"(%127, %140, %64, %140) {slice_sizes = array<i64: 1, 1, 3>} : (tensor<1x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x3xf32>
      %142 = "stablehlo.broadcast_in_dim"(%139) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xf32>) -> tensor<1x3x3xf32>
      %143 = "stablehlo.broadcast_in_dim"(%141) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
      %144 = "stablehlo.multiply"(%142, %143) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %145 = "stablehlo.subtract"(%127, %144) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %146 = "stablehlo.broadcast_in_dim"(%64) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
      %147 = "stablehlo.compare"(%69, %146) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi1>
      %148 = "stablehlo.broadcast_in_dim"(%147) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xi1>) -> tensor<1x3x3xi1>
      %149 = "stablehlo.broadcast_in_dim"(%139) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xf32>) -> tensor<1x3x3xf32>
      %150 = "stablehlo.select"(%148, %145, %149) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %151 = "stablehlo.broadcast_in_dim"(%64) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
      %152 = "stablehlo.compare"(%69, %151) {comparison_direction = #stablehlo<comparison_direction GE>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi1>
      %153 = "stablehlo.broadcast_in_dim"(%64) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %154 = "stablehlo.compare"(%68, %153) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %155 = "stablehlo.broadcast_in_dim"(%154) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xi1>) -> tensor<1x3x3xi1>
      %156 = "stablehlo.broadcast_in_dim"(%152) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xi1>) -> tensor<1x3x3xi1>
      %157 = "stablehlo.and"(%155, %156) : (tensor<1x3x3xi1>, tensor<1x3x3xi1>) -> tensor<1x3x3xi1>
      %158 = "stablehlo.select"(%157, %150, %127) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %159 = "stablehlo.iota"() {iota_dimension = 2 : i64} : () -> tensor<1x1x3xi32>
      %160 = "stablehlo.broadcast_in_dim"(%64) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
      %161 = "stablehlo.compare"(%159, %160) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi1>
      %162 = "stablehlo.broadcast_in_dim"(%103) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x1x3xi32>
      %163 = "stablehlo.select"(%161, %162, %66) : (tensor<1x1x3xi1>, tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi32>
      %164 = "stablehlo.broadcast_in_dim"(%103) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x3x1xi32>
      %165 = "stablehlo.compare"(%68, %164) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %166 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %167 = "stablehlo.broadcast_in_dim"(%166) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %168 = "stablehlo.select"(%165, %67, %167) : (tensor<1x3x1xi1>, tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi32>
      %169 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %170 = "stablehlo.reduce"(%168, %169) ({
      ^bb0(%171: tensor<i32>, %172: tensor<i32>):
        %173 = "stablehlo.add"(%171, %172) : (tensor<i32>, tensor<i32>) -> tensor<i32>
        "stablehlo.return"(%173) : (tensor<i32>) -> ()
      }) {dimensions = array<i64: 1>} : (tensor<1x3x1xi32>, tensor<i32>) -> tensor<1x1xi32>
      %174 = "stablehlo.reshape"(%170) : (tensor<1x1xi32>) -> tensor<1x1x1xi32>
      %175 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %176 = "stablehlo.dynamic_slice"(%67, %175, %64, %175) {slice_sizes = array<i64: 1, 1, 1>} : (tensor<1x3x1xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x1xi32>
      %177 = "stablehlo.broadcast_in_dim"(%103) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x3x1xi32>
      %178 = "stablehlo.compare"(%68, %177) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %179 = "stablehlo.broadcast_in_dim"(%176) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x3x1xi32>
      %180 = "stablehlo.select"(%178, %179, %67) : (tensor<1x3x1xi1>, tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi32>
      %181 = "stablehlo.broadcast_in_dim"(%64) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %182 = "stablehlo.compare"(%68, %181) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %183 = "stablehlo.broadcast_in_dim"(%174) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x3x1xi32>
      %184 = "stablehlo.select"(%182, %183, %180) : (tensor<1x3x1xi1>, tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi32>
      %185 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
      %186 = "stablehlo.add"(%64, %185) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%186, %158, %163, %184) : (tensor<i32>, tensor<1x3x3xf32>, tensor<1x1x3xi32>, tensor<1x3x1xi32>) -> ()
    }) : (tensor<i32>, tensor<1x3x3xf32>, tensor<1x1x3xi32>, tensor<1x3x1xi32>) -> (tensor<i32>, tensor<1x3x3xf32>, tensor<1x1x3xi32>, tensor<1x3x1xi32>)
    %187 = "stablehlo.reshape"(%55) : (tensor<1x3x3xf32>) -> tensor<3x3xf32>
    %188 = "stablehlo.reshape"(%56) : (tensor<1x1x3xi32>) -> tensor<3xi32>
    %189 = "stablehlo.reshape"(%57) : (tensor<1x3x1xi32>) -> tensor<3xi32>
    %190 = "stablehlo.reshape"(%189) : (tensor<3xi32>) -> tensor<3x1xi32>
    %191 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %192 = "stablehlo.broadcast_in_dim"(%191) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<3x1xi32>
    %193 = "stablehlo.add"(%190, %192) : (tensor<3x1xi32>, tensor<3x1xi32>) -> tensor<3x1xi32>
    %194 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %195 = "stablehlo.broadcast_in_dim"(%194) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<3x1xi32>
    %196 = "stablehlo.compare"(%190, %195) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<3x1xi32>, tensor<3x1xi32>) -> tensor<3x1xi1>
    %197 = "stablehlo.select"(%196, %193, %190) : (tensor<3x1xi1>, tensor<3x1xi32>, tensor<3x1xi32>) -> tensor<3x1xi32>
    %198 = "stablehlo.reshape"(%197) : (tensor<3x1xi32>) -> tensor<3x1x1xi32>
    %199 = "stablehlo.gather"(%48, %198) {dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], operand_batching_dims = [1], start_indices_batching_dims = [1], start_index_map = [0], index_vector_dim = 2>, slice_sizes = array<i64: 1, 1>} : (tensor<3x1xf32>, tensor<3x1x1xi32>) -> tensor<3x1xf32>
    %200 = "stablehlo.triangular_solve"(%187, %199) {left_side = true, lower = true, unit_diagonal = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
    %201 = "stablehlo.triangular_solve"(%187, %200) {left_side = true, lower = false, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
    %202 = "stablehlo.reshape"(%201) : (tensor<3x1xf32>) -> tensor<3xf32>
    %203 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %204, %205, %206 = "stablehlo.while"(%203, %33, %202) ({
    ^bb0(%207: tensor<i32>, %208: tensor<i32>, %209: tensor<3xf32>):
      %210 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %211 = "stablehlo.compare"(%207, %210) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "stablehlo.return"(%211) : (tensor<i1>) -> ()
    }, {
    ^bb0(%212: tensor<i32>, %213: tensor<i32>, %214: tensor<3xf32>):
      %215 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %216 = "stablehlo.constant"() {value = dense<0xFF800000> : tensor<f32>} : () -> tensor<f32>
      %217 = "stablehlo.reduce"(%214, %216) ({
      ^bb0(%218: tensor<f32>, %219: tensor<f32>):
        %220 = "stablehlo.maximum"(%218, %219) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        "stablehlo.return"(%220) : (tensor<f32>) -> ()
      }) {dimensions = array<i64: 0>} : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
      %221 = "chlo.erf"(%217) : (tensor<f32>) -> tensor<f32>
      %222 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %223 = "stablehlo.add"(%213, %222) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %224 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %225 = "stablehlo.compare"(%213, %224) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %226 = "stablehlo.select"(%225, %223, %213) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
      %227 = "stablehlo.broadcast_in_dim"(%226) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1xi32>
      %228 = "stablehlo.scatter"(%214, %227, %221) ({
      ^bb0(%229: tensor<f32>, %230: tensor<f32>):
        %231 = "stablehlo.add"(%229, %230) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        "stablehlo.return"(%231) : (tensor<f32>) -> ()
      }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 0>, unique_indices = true} : (tensor<3xf32>, tensor<1xi32>, tensor<f32>) -> tensor<3xf32>
      %232 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
      %233 = "stablehlo.add"(%213, %232) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %234 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
      %235 = "stablehlo.add"(%212, %234) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%235, %233, %228) : (tensor<i32>, tensor<i32>, tensor<3xf32>) -> ()
    }) : (tensor<i32>, tensor<i32>, tensor<3xf32>) -> (tensor<i32>, tensor<i32>, tensor<3xf32>)
    %236 = "stablehlo.sort"(%206) ({
    ^bb0(%237: tensor<f32>, %238: tensor<f32>):
      %239 = "stablehlo.compare"(%237, %238) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %240 = "stablehlo.compare"(%237, %237) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %241 = "stablehlo.compare"(%238, %238) {comparison_direction = #stablehlo<comparison_direction NE>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %242 = "stablehlo.and"(%240, %241) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %243 = "stablehlo.or"(%239, %242) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      "stablehlo.return"(%243) : (tensor<i1>) -> ()
    }) {dimension = 0 : i64, is_stable = true} : (tensor<3xf32>) -> tensor<3xf32>
    %244 = "stablehlo.broadcast_in_dim"(%42) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %245 = "stablehlo.add"(%236, %244) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%245) : (tensor<3xf32>) -> ()
  }
}
