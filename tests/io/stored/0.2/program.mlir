module @tenzr {
  func.func public @main(%0: tensor<3xf32>) -> (tensor<3xf32>) {
    %1 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32> loc("stored/constant")
    %2 = "stablehlo.broadcast_in_dim"(%1) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<257x3xf32> loc("stored/broadcast")
    %3 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> tensor<257xi64> loc("stored/iota")
    %4 = "stablehlo.constant"() {value = dense<0xFF800000> : tensor<f32>} : () -> tensor<f32> loc("stored/constant")
    %5 = "stablehlo.reduce"(%0, %4) ({
    ^bb0(%6: tensor<f32>, %7: tensor<f32>):
      %8 = "stablehlo.maximum"(%6, %7) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%8) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<3xf32>, tensor<f32>) -> tensor<f32> loc("stored/reduce")
    %9 = "stablehlo.constant"() {value = dense<2.00000000e+01> : tensor<f32>} : () -> tensor<f32> loc("stored/constant")
    %10 = "stablehlo.compare"(%5, %9) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1> loc("stored/lt")
    %11 = "stablehlo.constant"() {value = dense<"0x000000000000000002000000000000000400000000000000060000000000000008000000000000000A000000000000000C000000000000000E00000000000000100000000000000012000000000000001400000000000000160000000000000018000000000000001A000000000000001C000000000000001E00000000000000200000000000000022000000000000002400000000000000260000000000000028000000000000002A000000000000002C000000000000002E00000000000000300000000000000032000000000000003400000000000000360000000000000038000000000000003A000000000000003C000000000000003E00000000000000400000000000000042000000000000004400000000000000460000000000000048000000000000004A000000000000004C000000000000004E00000000000000500000000000000052000000000000005400000000000000560000000000000058000000000000005A000000000000005C000000000000005E00000000000000600000000000000062000000000000006400000000000000660000000000000068000000000000006A000000000000006C000000000000006E00000000000000700000000000000072000000000000007400000000000000760000000000000078000000000000007A000000000000007C000000000000007E00000000000000010000000000000003000000000000000500000000000000070000000000000009000000000000000B000000000000000D000000000000000F00000000000000110000000000000013000000000000001500000000000000170000000000000019000000000000001B000000000000001D000000000000001F00000000000000210000000000000023000000000000002500000000000000270000000000000029000000000000002B000000000000002D000000000000002F00000000000000310000000000000033000000000000003500000000000000370000000000000039000000000000003B000000000000003D000000000000003F00000000000000410000000000000043000000000000004500000000000000470000000000000049000000000000004B000000000000004D000000000000004F00000000000000510000000000000053000000000000005500000000000000570000000000000059000000000000005B000000000000005D000000000000005F00000000000000610000000000000063000000000000006500000000000000670000000000000069000000000000006B000000000000006D000000000000006F00000000000000710000000000000073000000000000007500000000000000770000000000000079000000000000007B000000000000007D000000000000007F0000000000000080000000000000008100000000000000820000000000000083000000000000008400000000000000850000000000000086000000000000008700000000000000880000000000000089000000000000008A000000000000008B000000000000008C000000000000008D000000000000008E000000000000008F0000000000000090000000000000009100000000000000920000000000000093000000000000009400000000000000950000000000000096000000000000009700000000000000980000000000000099000000000000009A000000000000009B000000000000009C000000000000009D000000000000009E000000000000009F00000000000000A000000000000000A100000000000000A200000000000000A300000000000000A400000000000000A500000000000000A600000000000000A700000000000000A800000000000000A900000000000000AA00000000000000AB00000000000000AC00000000000000AD00000000000000AE00000000000000AF00000000000000B000000000000000B100000000000000B200000000000000B300000000000000B400000000000000B500000000000000B600000000000000B700000000000000B800000000000000B900000000000000BA00000000000000BB00000000000000BC00000000000000BD00000000000000BE00000000000000BF00000000000000C000000000000000C100000000000000C200000000000000C300000000000000C400000000000000C500000000000000C600000000000000C700000000000000C800000000000000C900000000000000CA00000000000000CB00000000000000CC00000000000000CD00000000000000CE00000000000000CF00000000000000D000000000000000D100000000000000D200000000000000D300000000000000D400000000000000D500000000000000D600000000000000D700000000000000D800000000000000D900000000000000DA00000000000000DB00000000000000DC00000000000000DD00000000000000DE00000000000000DF00000000000000E000000000000000E100000000000000E200000000000000E300000000000000E400000000000000E500000000000000E600000000000000E700000000000000E800000000000000E900000000000000EA00000000000000EB00000000000000EC00000000000000ED00000000000000EE00000000000000EF00000000000000F000000000000000F100000000000000F200000000000000F300000000000000F400000000000000F500000000000000F600000000000000F700000000000000F800000000000000F900000000000000FA00000000000000FB00000000000000FC00000000000000FD00000000000000FE00000000000000FF000000000000000001000000000000"> : tensor<257xi64>} : () -> tensor<257xi64> loc("stored/constant")
    %12 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64> loc("stored/constant")
    %13 = "stablehlo.constant"() {value = dense<128> : tensor<i64>} : () -> tensor<i64> loc("stored/constant")
    %14, %15, %16, %17, %18, %19, %20, %21, %22 = "stablehlo.while"(%10, %12, %0, %2, %3, %12, %13, %12, %12) ({
    ^bb0(%23: tensor<i1>, %24: tensor<i64>, %25: tensor<3xf32>, %26: tensor<257x3xf32>, %27: tensor<257xi64>, %28: tensor<i64>, %29: tensor<i64>, %30: tensor<i64>, %31: tensor<i64>):
      %32 = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
      "stablehlo.return"(%23) : (tensor<i1>) -> ()
    }, {
    ^bb0(%33: tensor<i1>, %34: tensor<i64>, %35: tensor<3xf32>, %36: tensor<257x3xf32>, %37: tensor<257xi64>, %38: tensor<i64>, %39: tensor<i64>, %40: tensor<i64>, %41: tensor<i64>):
      %42 = "stablehlo.constant"() {value = dense<128> : tensor<i64>} : () -> tensor<i64>
      %43 = "stablehlo.compare"(%38, %42) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %44 = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
      %45 = "stablehlo.and"(%43, %44) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %46 = "stablehlo.convert"(%45) : (tensor<i1>) -> tensor<i32>
      %47 = "stablehlo.case"(%46) ({
        "stablehlo.return"(%37) : (tensor<257xi64>) -> ()
      }, {
        %48 = "stablehlo.constant"() {value = dense<257> : tensor<i64>} : () -> tensor<i64>
        %49 = "stablehlo.broadcast_in_dim"(%48) {broadcast_dimensions = array<i64>} : (tensor<i64>) -> tensor<257xi64>
        %50 = "stablehlo.add"(%11, %49) : (tensor<257xi64>, tensor<257xi64>) -> tensor<257xi64>
        %51 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
        %52 = "stablehlo.broadcast_in_dim"(%51) {broadcast_dimensions = array<i64>} : (tensor<i64>) -> tensor<257xi64>
        %53 = "stablehlo.compare"(%11, %52) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<257xi64>, tensor<257xi64>) -> tensor<257xi1>
        %54 = "stablehlo.select"(%53, %50, %11) : (tensor<257xi1>, tensor<257xi64>, tensor<257xi64>) -> tensor<257xi64>
        %55 = "stablehlo.broadcast_in_dim"(%54) {broadcast_dimensions = array<i64: 0>} : (tensor<257xi64>) -> tensor<257x1xi64>
        %56 = "stablehlo.gather"(%37, %55) {dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<257x1xi64>) -> tensor<257xi64>
        "stablehlo.return"(%56) : (tensor<257xi64>) -> ()
      }) : (tensor<i32>) -> tensor<257xi64>
      %57 = "stablehlo.constant"() {value = dense<64> : tensor<i64>} : () -> tensor<i64>
      %58 = "stablehlo.select"(%45, %57, %38) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
      %59 = "stablehlo.constant"() {value = dense<2> : tensor<i64>} : () -> tensor<i64>
      %60 = "stablehlo.multiply"(%59, %39) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %61 = "stablehlo.select"(%45, %60, %39) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
      %62 = "stablehlo.dynamic_slice"(%47, %58) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
      %63 = "stablehlo.reshape"(%62) : (tensor<1xi64>) -> tensor<i64>
      %64 = "stablehlo.reshape"(%35) : (tensor<3xf32>) -> tensor<1x3xf32>
      %65 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
      %66 = "stablehlo.dynamic_update_slice"(%36, %64, %63, %65) : (tensor<257x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<257x3xf32>
      %67 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
      %68 = "stablehlo.add"(%58, %67) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %69 = "stablehlo.add"(%41, %61) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %70, %71, %72, %73 = "stablehlo.while"(%41, %33, %34, %35) ({
      ^bb0(%74: tensor<i64>, %75: tensor<i1>, %76: tensor<i64>, %77: tensor<3xf32>):
        %78 = "stablehlo.compare"(%74, %69) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %79 = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
        %80 = "stablehlo.and"(%75, %78) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        "stablehlo.return"(%80) : (tensor<i1>) -> ()
      }, {
      ^bb0(%81: tensor<i64>, %82: tensor<i1>, %83: tensor<i64>, %84: tensor<3xf32>):
        %85 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
        %86 = "stablehlo.add"(%81, %85) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %87 = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
        %88 = "stablehlo.convert"(%87) : (tensor<i1>) -> tensor<i32>
        %89, %90, %91 = "stablehlo.case"(%88) ({
          "stablehlo.return"(%82, %83, %84) : (tensor<i1>, tensor<i64>, tensor<3xf32>) -> ()
        }, {
          %92 = "stablehlo.sine"(%84) : (tensor<3xf32>) -> tensor<3xf32>
          %93 = "stablehlo.constant"() {value = dense<2.00000000e+00> : tensor<f32>} : () -> tensor<f32>
          %94 = "stablehlo.broadcast_in_dim"(%93) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
          %95 = "stablehlo.multiply"(%94, %84) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
          %96 = "stablehlo.add"(%95, %92) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
          %97 = "stablehlo.constant"() {value = dense<0xFF800000> : tensor<f32>} : () -> tensor<f32>
          %98 = "stablehlo.reduce"(%96, %97) ({
          ^bb0(%99: tensor<f32>, %100: tensor<f32>):
            %101 = "stablehlo.maximum"(%99, %100) : (tensor<f32>, tensor<f32>) -> tensor<f32>
            "stablehlo.return"(%101) : (tensor<f32>) -> ()
          }) {dimensions = array<i64: 0>} : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
          %102 = "stablehlo.constant"() {value = dense<2.00000000e+01> : tensor<f32>} : () -> tensor<f32>
          %103 = "stablehlo.compare"(%98, %102) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
          %104 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
          %105 = "stablehlo.add"(%83, %104) : (tensor<i64>, tensor<i64>) -> tensor<i64>
          "stablehlo.return"(%103, %105, %96) : (tensor<i1>, tensor<i64>, tensor<3xf32>) -> ()
        }) : (tensor<i32>) -> (tensor<i1>, tensor<i64>, tensor<3xf32>)
        "stablehlo.return"(%86, %89, %90, %91) : (tensor<i64>, tensor<i1>, tensor<i64>, tensor<3xf32>) -> ()
      }) : (tensor<i64>, tensor<i1>, tensor<i64>, tensor<3xf32>) -> (tensor<i64>, tensor<i1>, tensor<i64>, tensor<3xf32>)
      "stablehlo.return"(%71, %72, %73, %66, %47, %68, %61, %40, %70) : (tensor<i1>, tensor<i64>, tensor<3xf32>, tensor<257x3xf32>, tensor<257xi64>, tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<3xf32>, tensor<257x3xf32>, tensor<257xi64>, tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> (tensor<i1>, tensor<i64>, tensor<3xf32>, tensor<257x3xf32>, tensor<257xi64>, tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) loc("stored/while")
    %106 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32> loc("stored/constant")
    %107 = "stablehlo.reduce"(%16, %106) ({
    ^bb0(%108: tensor<f32>, %109: tensor<f32>):
      %110 = "stablehlo.add"(%108, %109) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%110) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<3xf32>, tensor<f32>) -> tensor<f32> loc("stored/reduce")
    %111 = "stablehlo.constant"() {value = dense<1.00000000e+00> : tensor<f32>} : () -> tensor<f32> loc("stored/backward/constant")
    %112 = "stablehlo.broadcast_in_dim"(%111) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32> loc("stored/backward/broadcast")
    %113 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> tensor<257xi64> loc("stored/backward/iota")
    %114 = "stablehlo.broadcast_in_dim"(%20) {broadcast_dimensions = array<i64>} : (tensor<i64>) -> tensor<257xi64> loc("stored/backward/broadcast")
    %115 = "stablehlo.multiply"(%113, %114) : (tensor<257xi64>, tensor<257xi64>) -> tensor<257xi64> loc("stored/backward/mul")
    %116 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64> loc("stored/backward/constant")
    %117 = "stablehlo.subtract"(%19, %116) : (tensor<i64>, tensor<i64>) -> tensor<i64> loc("stored/backward/sub")
    %118 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32> loc("stored/backward/constant")
    %119 = "stablehlo.broadcast_in_dim"(%118) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<128x3xf32> loc("stored/backward/broadcast")
    %120, %121, %122, %123, %124, %125 = "stablehlo.while"(%17, %115, %117, %22, %119, %112) ({
    ^bb0(%126: tensor<257x3xf32>, %127: tensor<257xi64>, %128: tensor<i64>, %129: tensor<i64>, %130: tensor<128x3xf32>, %131: tensor<3xf32>):
      %132 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
      %133 = "stablehlo.compare"(%129, %132) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
      "stablehlo.return"(%133) : (tensor<i1>) -> ()
    }, {
    ^bb0(%134: tensor<257x3xf32>, %135: tensor<257xi64>, %136: tensor<i64>, %137: tensor<i64>, %138: tensor<128x3xf32>, %139: tensor<3xf32>):
      %140, %141, %142 = "stablehlo.while"(%134, %135, %136) ({
      ^bb0(%143: tensor<257x3xf32>, %144: tensor<257xi64>, %145: tensor<i64>):
        %146 = "stablehlo.dynamic_slice"(%144, %145) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
        %147 = "stablehlo.reshape"(%146) : (tensor<1xi64>) -> tensor<i64>
        %148 = "stablehlo.subtract"(%137, %147) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %149 = "stablehlo.constant"() {value = dense<128> : tensor<i64>} : () -> tensor<i64>
        %150 = "stablehlo.compare"(%148, %149) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        "stablehlo.return"(%150) : (tensor<i1>) -> ()
      }, {
      ^bb0(%151: tensor<257x3xf32>, %152: tensor<257xi64>, %153: tensor<i64>):
        %154 = "stablehlo.dynamic_slice"(%152, %153) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
        %155 = "stablehlo.reshape"(%154) : (tensor<1xi64>) -> tensor<i64>
        %156 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
        %157 = "stablehlo.add"(%153, %156) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %158 = "stablehlo.subtract"(%137, %155) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %159 = "stablehlo.constant"() {value = dense<127> : tensor<i64>} : () -> tensor<i64>
        %160 = "stablehlo.add"(%158, %159) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %161 = "stablehlo.constant"() {value = dense<128> : tensor<i64>} : () -> tensor<i64>
        %162 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
        %163 = "stablehlo.compare"(%161, %162) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %164 = "stablehlo.constant"() {value = dense<-9223372036854775808> : tensor<i64>} : () -> tensor<i64>
        %165 = "stablehlo.compare"(%160, %164) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %166 = "stablehlo.constant"() {value = dense<-1> : tensor<i64>} : () -> tensor<i64>
        %167 = "stablehlo.compare"(%161, %166) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %168 = "stablehlo.and"(%165, %167) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %169 = "stablehlo.or"(%163, %168) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %170 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
        %171 = "stablehlo.select"(%169, %170, %161) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
        %172 = "stablehlo.divide"(%160, %171) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %173 = "stablehlo.constant"() {value = dense<-1> : tensor<i64>} : () -> tensor<i64>
        %174 = "stablehlo.select"(%163, %173, %172) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
        %175 = "stablehlo.constant"() {value = dense<256> : tensor<i64>} : () -> tensor<i64>
        %176 = "stablehlo.subtract"(%175, %153) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %177 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
        %178, %179, %180, %181 = "stablehlo.while"(%177, %177, %177, %156) ({
        ^bb0(%182: tensor<i64>, %183: tensor<i64>, %184: tensor<i64>, %185: tensor<i64>):
          %186 = "stablehlo.compare"(%185, %174) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
          "stablehlo.return"(%186) : (tensor<i1>) -> ()
        }, {
        ^bb0(%187: tensor<i64>, %188: tensor<i64>, %189: tensor<i64>, %190: tensor<i64>):
          %191 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
          %192 = "stablehlo.add"(%187, %191) : (tensor<i64>, tensor<i64>) -> tensor<i64>
          %193 = "stablehlo.add"(%176, %192) : (tensor<i64>, tensor<i64>) -> tensor<i64>
          %194 = "stablehlo.multiply"(%190, %193) : (tensor<i64>, tensor<i64>) -> tensor<i64>
          %195 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
          %196 = "stablehlo.compare"(%192, %195) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
          %197 = "stablehlo.constant"() {value = dense<-9223372036854775808> : tensor<i64>} : () -> tensor<i64>
          %198 = "stablehlo.compare"(%194, %197) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
          %199 = "stablehlo.constant"() {value = dense<-1> : tensor<i64>} : () -> tensor<i64>
          %200 = "stablehlo.compare"(%192, %199) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
          %201 = "stablehlo.and"(%198, %200) : (tensor<i1>, tensor<i1>) -> tensor<i1>
          %202 = "stablehlo.or"(%196, %201) : (tensor<i1>, tensor<i1>) -> tensor<i1>
          %203 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
          %204 = "stablehlo.select"(%202, %203, %192) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
          %205 = "stablehlo.divide"(%194, %204) : (tensor<i64>, tensor<i64>) -> tensor<i64>
          %206 = "stablehlo.constant"() {value = dense<-1> : tensor<i64>} : () -> tensor<i64>
          %207 = "stablehlo.select"(%196, %206, %205) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
          "stablehlo.return"(%192, %189, %190, %207) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> ()
        }) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>)
        %208 = "stablehlo.subtract"(%181, %180) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %209 = "stablehlo.subtract"(%174, %208) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %210 = "stablehlo.maximum"(%179, %209) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %211 = "stablehlo.maximum"(%210, %156) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %212 = "stablehlo.multiply"(%161, %211) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %213 = "stablehlo.add"(%155, %212) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %214 = "stablehlo.dynamic_slice"(%18, %153) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
        %215 = "stablehlo.reshape"(%214) : (tensor<1xi64>) -> tensor<i64>
        %216 = "stablehlo.dynamic_slice"(%151, %215, %177) {slice_sizes = array<i64: 1, 3>} : (tensor<257x3xf32>, tensor<i64>, tensor<i64>) -> tensor<1x3xf32>
        %217 = "stablehlo.reshape"(%216) : (tensor<1x3xf32>) -> tensor<3xf32>
        %218, %219 = "stablehlo.while"(%155, %217) ({
        ^bb0(%220: tensor<i64>, %221: tensor<3xf32>):
          %222 = "stablehlo.compare"(%220, %213) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
          "stablehlo.return"(%222) : (tensor<i1>) -> ()
        }, {
        ^bb0(%223: tensor<i64>, %224: tensor<3xf32>):
          %225 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
          %226 = "stablehlo.add"(%223, %225) : (tensor<i64>, tensor<i64>) -> tensor<i64>
          %227 = "stablehlo.compare"(%223, %15) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
          %228 = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
          %229 = "stablehlo.convert"(%228) : (tensor<i1>) -> tensor<i32>
          %230 = "stablehlo.case"(%229) ({
            "stablehlo.return"(%224) : (tensor<3xf32>) -> ()
          }, {
            %231 = "stablehlo.sine"(%224) : (tensor<3xf32>) -> tensor<3xf32>
            %232 = "stablehlo.constant"() {value = dense<2.00000000e+00> : tensor<f32>} : () -> tensor<f32>
            %233 = "stablehlo.broadcast_in_dim"(%232) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
            %234 = "stablehlo.multiply"(%233, %224) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
            %235 = "stablehlo.add"(%234, %231) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
            "stablehlo.return"(%235) : (tensor<3xf32>) -> ()
          }) : (tensor<i32>) -> tensor<3xf32>
          "stablehlo.return"(%226, %230) : (tensor<i64>, tensor<3xf32>) -> ()
        }) : (tensor<i64>, tensor<3xf32>) -> (tensor<i64>, tensor<3xf32>)
        %236 = "stablehlo.dynamic_slice"(%18, %157) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
        %237 = "stablehlo.reshape"(%236) : (tensor<1xi64>) -> tensor<i64>
        %238 = "stablehlo.reshape"(%219) : (tensor<3xf32>) -> tensor<1x3xf32>
        %239 = "stablehlo.dynamic_update_slice"(%151, %238, %237, %177) : (tensor<257x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<257x3xf32>
        %240 = "stablehlo.reshape"(%213) : (tensor<i64>) -> tensor<1xi64>
        %241 = "stablehlo.dynamic_update_slice"(%152, %240, %157) : (tensor<257xi64>, tensor<1xi64>, tensor<i64>) -> tensor<257xi64>
        "stablehlo.return"(%239, %241, %157) : (tensor<257x3xf32>, tensor<257xi64>, tensor<i64>) -> ()
      }) : (tensor<257x3xf32>, tensor<257xi64>, tensor<i64>) -> (tensor<257x3xf32>, tensor<257xi64>, tensor<i64>)
      %242 = "stablehlo.dynamic_slice"(%141, %142) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
      %243 = "stablehlo.reshape"(%242) : (tensor<1xi64>) -> tensor<i64>
      %244 = "stablehlo.dynamic_slice"(%18, %142) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
      %245 = "stablehlo.reshape"(%244) : (tensor<1xi64>) -> tensor<i64>
      %246 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
      %247 = "stablehlo.dynamic_slice"(%140, %245, %246) {slice_sizes = array<i64: 1, 3>} : (tensor<257x3xf32>, tensor<i64>, tensor<i64>) -> tensor<1x3xf32>
      %248 = "stablehlo.reshape"(%247) : (tensor<1x3xf32>) -> tensor<3xf32>
      %249, %250, %251 = "stablehlo.while"(%243, %248, %138) ({
      ^bb0(%252: tensor<i64>, %253: tensor<3xf32>, %254: tensor<128x3xf32>):
        %255 = "stablehlo.compare"(%252, %137) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        "stablehlo.return"(%255) : (tensor<i1>) -> ()
      }, {
      ^bb0(%256: tensor<i64>, %257: tensor<3xf32>, %258: tensor<128x3xf32>):
        %259 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
        %260 = "stablehlo.add"(%256, %259) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %261 = "stablehlo.compare"(%256, %15) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %262 = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
        %263 = "stablehlo.convert"(%262) : (tensor<i1>) -> tensor<i32>
        %264, %265 = "stablehlo.case"(%263) ({
          %266 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
          %267 = "stablehlo.broadcast_in_dim"(%266) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
          "stablehlo.return"(%257, %267) : (tensor<3xf32>, tensor<3xf32>) -> ()
        }, {
          %268 = "stablehlo.sine"(%257) : (tensor<3xf32>) -> tensor<3xf32>
          %269 = "stablehlo.cosine"(%257) : (tensor<3xf32>) -> tensor<3xf32>
          %270 = "stablehlo.constant"() {value = dense<2.00000000e+00> : tensor<f32>} : () -> tensor<f32>
          %271 = "stablehlo.broadcast_in_dim"(%270) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
          %272 = "stablehlo.multiply"(%271, %257) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
          %273 = "stablehlo.add"(%272, %268) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
          "stablehlo.return"(%273, %269) : (tensor<3xf32>, tensor<3xf32>) -> ()
        }) : (tensor<i32>) -> (tensor<3xf32>, tensor<3xf32>)
        %274 = "stablehlo.subtract"(%256, %243) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %275 = "stablehlo.reshape"(%265) : (tensor<3xf32>) -> tensor<1x3xf32>
        %276 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
        %277 = "stablehlo.dynamic_update_slice"(%258, %275, %274, %276) : (tensor<128x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<128x3xf32>
        "stablehlo.return"(%260, %264, %277) : (tensor<i64>, tensor<3xf32>, tensor<128x3xf32>) -> ()
      }) : (tensor<i64>, tensor<3xf32>, tensor<128x3xf32>) -> (tensor<i64>, tensor<3xf32>, tensor<128x3xf32>)
      %278 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
      %279 = "stablehlo.subtract"(%142, %278) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %280 = "stablehlo.subtract"(%137, %243) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %281, %282 = "stablehlo.while"(%246, %139) ({
      ^bb0(%283: tensor<i64>, %284: tensor<3xf32>):
        %285 = "stablehlo.compare"(%283, %280) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        "stablehlo.return"(%285) : (tensor<i1>) -> ()
      }, {
      ^bb0(%286: tensor<i64>, %287: tensor<3xf32>):
        %288 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
        %289 = "stablehlo.add"(%286, %288) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %290 = "stablehlo.subtract"(%137, %288) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %291 = "stablehlo.subtract"(%290, %286) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %292 = "stablehlo.subtract"(%291, %243) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %293 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
        %294 = "stablehlo.dynamic_slice"(%251, %292, %293) {slice_sizes = array<i64: 1, 3>} : (tensor<128x3xf32>, tensor<i64>, tensor<i64>) -> tensor<1x3xf32>
        %295 = "stablehlo.reshape"(%294) : (tensor<1x3xf32>) -> tensor<3xf32>
        %296 = "stablehlo.compare"(%291, %15) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %297 = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
        %298 = "stablehlo.convert"(%297) : (tensor<i1>) -> tensor<i32>
        %299 = "stablehlo.case"(%298) ({
          "stablehlo.return"(%287) : (tensor<3xf32>) -> ()
        }, {
          %300 = "stablehlo.constant"() {value = dense<2.00000000e+00> : tensor<f32>} : () -> tensor<f32> loc("backward/constant")
          %301 = "stablehlo.broadcast_in_dim"(%300) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32> loc("backward/broadcast")
          %302 = "stablehlo.multiply"(%301, %287) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32> loc("backward/mul")
          %303 = "stablehlo.multiply"(%287, %295) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32> loc("backward/mul")
          %304 = "stablehlo.add"(%302, %303) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32> loc("backward/add")
          "stablehlo.return"(%304) : (tensor<3xf32>) -> ()
        }) : (tensor<i32>) -> tensor<3xf32>
        "stablehlo.return"(%289, %299) : (tensor<i64>, tensor<3xf32>) -> ()
      }) : (tensor<i64>, tensor<3xf32>) -> (tensor<i64>, tensor<3xf32>)
      "stablehlo.return"(%140, %141, %279, %243, %251, %282) : (tensor<257x3xf32>, tensor<257xi64>, tensor<i64>, tensor<i64>, tensor<128x3xf32>, tensor<3xf32>) -> ()
    }) : (tensor<257x3xf32>, tensor<257xi64>, tensor<i64>, tensor<i64>, tensor<128x3xf32>, tensor<3xf32>) -> (tensor<257x3xf32>, tensor<257xi64>, tensor<i64>, tensor<i64>, tensor<128x3xf32>, tensor<3xf32>) loc("stored/backward/while")
    %305 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<3x3xi32> loc("stored/iota")
    %306 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> tensor<3x3xi32> loc("stored/iota")
    %307 = "stablehlo.compare"(%306, %305) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi1> loc("stored/eq")
    %308 = "stablehlo.convert"(%307) : (tensor<3x3xi1>) -> tensor<3x3xf32> loc("stored/convert")
    %309 = "stablehlo.reshape"(%0) : (tensor<3xf32>) -> tensor<3x1xf32> loc("stored/reshape")
    %310 = "stablehlo.broadcast_in_dim"(%309) {broadcast_dimensions = array<i64: 0, 1>} : (tensor<3x1xf32>) -> tensor<3x3xf32> loc("stored/broadcast")
    %311 = "stablehlo.broadcast_in_dim"(%0) {broadcast_dimensions = array<i64: 1>} : (tensor<3xf32>) -> tensor<3x3xf32> loc("stored/broadcast")
    %312 = "stablehlo.multiply"(%310, %311) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32> loc("stored/mul")
    %313 = "stablehlo.add"(%312, %308) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32> loc("stored/add")
    %314 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> tensor<3xi32> loc("stored/iota")
    %315 = "stablehlo.constant"() {value = dense<0x7F800000> : tensor<f32>} : () -> tensor<f32> loc("stored/constant")
    %316 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32> loc("stored/constant")
    %317, %318 = "stablehlo.reduce"(%0, %314, %315, %316) ({
    ^bb0(%319: tensor<f32>, %320: tensor<i32>, %321: tensor<f32>, %322: tensor<i32>):
      %323 = "stablehlo.compare"(%320, %322) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %324 = "stablehlo.compare"(%319, %321) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %325 = "stablehlo.compare"(%319, %321) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %326 = "stablehlo.and"(%325, %323) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %327 = "stablehlo.or"(%324, %326) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %328 = "stablehlo.compare"(%319, %319) {comparison_direction = #stablehlo<comparison_direction NE>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %329 = "stablehlo.compare"(%321, %321) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %330 = "stablehlo.or"(%329, %323) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %331 = "stablehlo.and"(%328, %330) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %332 = "stablehlo.or"(%327, %331) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %333 = "stablehlo.select"(%332, %319, %321) : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
      %334 = "stablehlo.select"(%332, %320, %322) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%333, %334) : (tensor<f32>, tensor<i32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<3xf32>, tensor<3xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>) loc("stored/reduce")
    %335 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32> loc("stored/constant")
    %336 = "stablehlo.add"(%318, %335) : (tensor<i32>, tensor<i32>) -> tensor<i32> loc("stored/add")
    %337 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32> loc("stored/constant")
    %338 = "stablehlo.compare"(%318, %337) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1> loc("stored/lt")
    %339 = "stablehlo.select"(%338, %336, %318) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32> loc("stored/select")
    %340 = "stablehlo.dynamic_slice"(%0, %339) {slice_sizes = array<i64: 1>} : (tensor<3xf32>, tensor<i32>) -> tensor<1xf32> loc("stored/dynamic_slice")
    %341 = "stablehlo.reshape"(%340) : (tensor<1xf32>) -> tensor<f32> loc("stored/reshape")
    %342 = "stablehlo.tanh"(%341) : (tensor<f32>) -> tensor<f32> loc("stored/tanh")
    %343 = "stablehlo.multiply"(%342, %342) : (tensor<f32>, tensor<f32>) -> tensor<f32> loc("stored/mul")
    %344 = "stablehlo.subtract"(%111, %343) : (tensor<f32>, tensor<f32>) -> tensor<f32> loc("stored/sub")
    %345 = "stablehlo.multiply"(%111, %344) : (tensor<f32>, tensor<f32>) -> tensor<f32> loc("stored/backward/mul")
    %346 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32> loc("stored/constant")
    %347 = "stablehlo.reduce_window"(%0, %346) ({
    ^bb0(%348: tensor<f32>, %349: tensor<f32>):
      %350 = "stablehlo.add"(%348, %349) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%350) : (tensor<f32>) -> ()
    }) {window_dimensions = array<i64: 3>, window_strides = array<i64: 1>, padding = dense<[[2, 0]]> : tensor<1x2xi64>, base_dilations = array<i64: 1>, window_dilations = array<i64: 1>} : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32> loc("stored/reduce_window")
    %351 = "stablehlo.reshape"(%347) : (tensor<3xf32>) -> tensor<3x1xf32> loc("stored/reshape")
    %352 = "stablehlo.reshape"(%313) : (tensor<3x3xf32>) -> tensor<1x3x3xf32> loc("stored/reshape")
    %353 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32> loc("stored/constant")
    %354 = "stablehlo.broadcast_in_dim"(%353) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32> loc("stored/broadcast")
    %355 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<1x3x1xi32> loc("stored/iota")
    %356 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32> loc("stored/constant")
    %357, %358, %359, %360 = "stablehlo.while"(%356, %352, %354, %355) ({
    ^bb0(%361: tensor<i32>, %362: tensor<1x3x3xf32>, %363: tensor<1x1x3xi32>, %364: tensor<1x3x1xi32>):
      %365 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %366 = "stablehlo.compare"(%361, %365) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "stablehlo.return"(%366) : (tensor<i1>) -> ()
    }, {
    ^bb0(%367: tensor<i32>, %368: tensor<1x3x3xf32>, %369: tensor<1x1x3xi32>, %370: tensor<1x3x1xi32>):
      %371 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<1x3x1xi32>
      %372 = "stablehlo.iota"() {iota_dimension = 2 : i64} : () -> tensor<1x1x3xi32>
      %373 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %374 = "stablehlo.dynamic_slice"(%368, %373, %373, %367) {slice_sizes = array<i64: 1, 3, 1>} : (tensor<1x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x3x1xf32>
      %375 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %376 = "stablehlo.abs"(%375) : (tensor<f32>) -> tensor<f32>
      %377 = "stablehlo.abs"(%374) : (tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
      %378 = "stablehlo.broadcast_in_dim"(%376) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x3x1xf32>
      %379 = "stablehlo.add"(%377, %378) : (tensor<1x3x1xf32>, tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
      %380 = "stablehlo.broadcast_in_dim"(%367) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %381 = "stablehlo.compare"(%371, %380) {comparison_direction = #stablehlo<comparison_direction GE>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %382 = "stablehlo.constant"() {value = dense<-1.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %383 = "stablehlo.broadcast_in_dim"(%382) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x3x1xf32>
      %384 = "stablehlo.select"(%381, %379, %383) : (tensor<1x3x1xi1>, tensor<1x3x1xf32>, tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
      %385 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<1x3x1xi32>
      %386 = "stablehlo.constant"() {value = dense<0xFF800000> : tensor<f32>} : () -> tensor<f32>
      %387 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %388, %389 = "stablehlo.reduce"(%384, %385, %386, %387) ({
      ^bb0(%390: tensor<f32>, %391: tensor<i32>, %392: tensor<f32>, %393: tensor<i32>):
        %394 = "stablehlo.compare"(%391, %393) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
        %395 = "stablehlo.compare"(%390, %392) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %396 = "stablehlo.compare"(%390, %392) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %397 = "stablehlo.and"(%396, %394) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %398 = "stablehlo.or"(%395, %397) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %399 = "stablehlo.compare"(%390, %390) {comparison_direction = #stablehlo<comparison_direction NE>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %400 = "stablehlo.compare"(%392, %392) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %401 = "stablehlo.or"(%400, %394) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %402 = "stablehlo.and"(%399, %401) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %403 = "stablehlo.or"(%398, %402) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %404 = "stablehlo.select"(%403, %390, %392) : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
        %405 = "stablehlo.select"(%403, %391, %393) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
        "stablehlo.return"(%404, %405) : (tensor<f32>, tensor<i32>) -> ()
      }) {dimensions = array<i64: 1>} : (tensor<1x3x1xf32>, tensor<1x3x1xi32>, tensor<f32>, tensor<i32>) -> (tensor<1x1xf32>, tensor<1x1xi32>)
      %406 = "stablehlo.reshape"(%389) : (tensor<1x1xi32>) -> tensor<1x1x1xi32>
      %407 = "stablehlo.broadcast_in_dim"(%367) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %408 = "stablehlo.compare"(%371, %407) {comparison_direction = #stablehlo<comparison_direction GE>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %409 = "stablehlo.broadcast_in_dim"(%406) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x3x1xi32>
      %410 = "stablehlo.compare"(%371, %409) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %411 = "stablehlo.and"(%410, %408) : (tensor<1x3x1xi1>, tensor<1x3x1xi1>) -> tensor<1x3x1xi1>
      %412 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %413 = "stablehlo.broadcast_in_dim"(%411) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xi1>) -> tensor<1x3x3xi1>
      %414 = "stablehlo.broadcast_in_dim"(%412) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x3x3xf32>
      %415 = "stablehlo.select"(%413, %368, %414) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %416 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %417 = "stablehlo.reduce"(%415, %416) ({
      ^bb0(%418: tensor<f32>, %419: tensor<f32>):
        %420 = "stablehlo.add"(%418, %419) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        "stablehlo.return"(%420) : (tensor<f32>) -> ()
      }) {dimensions = array<i64: 1>} : (tensor<1x3x3xf32>, tensor<f32>) -> tensor<1x3xf32>
      %421 = "stablehlo.reshape"(%417) : (tensor<1x3xf32>) -> tensor<1x1x3xf32>
      %422 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %423 = "stablehlo.dynamic_slice"(%368, %422, %367, %422) {slice_sizes = array<i64: 1, 1, 3>} : (tensor<1x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x3xf32>
      %424 = "stablehlo.broadcast_in_dim"(%411) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xi1>) -> tensor<1x3x3xi1>
      %425 = "stablehlo.broadcast_in_dim"(%423) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
      %426 = "stablehlo.select"(%424, %425, %368) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %427 = "stablehlo.broadcast_in_dim"(%367) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %428 = "stablehlo.compare"(%371, %427) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %429 = "stablehlo.broadcast_in_dim"(%428) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xi1>) -> tensor<1x3x3xi1>
      %430 = "stablehlo.broadcast_in_dim"(%421) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
      %431 = "stablehlo.select"(%429, %430, %426) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %432 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %433 = "stablehlo.dynamic_slice"(%431, %432, %432, %367) {slice_sizes = array<i64: 1, 3, 1>} : (tensor<1x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x3x1xf32>
      %434 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %435 = "stablehlo.dynamic_slice"(%433, %434, %367, %434) {slice_sizes = array<i64: 1, 1, 1>} : (tensor<1x3x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x1xf32>
      %436 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %437 = "stablehlo.broadcast_in_dim"(%436) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x1xf32>
      %438 = "stablehlo.compare"(%435, %437) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x1xi1>
      %439 = "stablehlo.constant"() {value = dense<1.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %440 = "stablehlo.broadcast_in_dim"(%439) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x1xf32>
      %441 = "stablehlo.select"(%438, %440, %435) : (tensor<1x1x1xi1>, tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x1xf32>
      %442 = "stablehlo.broadcast_in_dim"(%441) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xf32>) -> tensor<1x3x1xf32>
      %443 = "stablehlo.divide"(%433, %442) : (tensor<1x3x1xf32>, tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
      %444 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %445 = "stablehlo.dynamic_slice"(%431, %444, %367, %444) {slice_sizes = array<i64: 1, 1, 3>} : (tensor<1x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x3xf32>
      %446 = "stablehlo.broadcast_in_dim"(%443) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xf32>) -> tensor<1x3x3xf32>
      %447 = "stablehlo.broadcast_in_dim"(%445) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
      %448 = "stablehlo.multiply"(%446, %447) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %449 = "stablehlo.subtract"(%431, %448) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %450 = "stablehlo.broadcast_in_dim"(%367) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
      %451 = "stablehlo.compare"(%372, %450) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi1>
      %452 = "stablehlo.broadcast_in_dim"(%451) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xi1>) -> tensor<1x3x3xi1>
      %453 = "stablehlo.broadcast_in_dim"(%443) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xf32>) -> tensor<1x3x3xf32>
      %454 = "stablehlo.select"(%452, %449, %453) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %455 = "stablehlo.broadcast_in_dim"(%367) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
      %456 = "stablehlo.compare"(%372, %455) {comparison_direction = #stablehlo<comparison_direction GE>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi1>
      %457 = "stablehlo.broadcast_in_dim"(%367) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %458 = "stablehlo.compare"(%371, %457) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %459 = "stablehlo.broadcast_in_dim"(%458) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xi1>) -> tensor<1x3x3xi1>
      %460 = "stablehlo.broadcast_in_dim"(%456) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xi1>) -> tensor<1x3x3xi1>
      %461 = "stablehlo.and"(%459, %460) : (tensor<1x3x3xi1>, tensor<1x3x3xi1>) -> tensor<1x3x3xi1>
      %462 = "stablehlo.select"(%461, %454, %431) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %463 = "stablehlo.iota"() {iota_dimension = 2 : i64} : () -> tensor<1x1x3xi32>
      %464 = "stablehlo.broadcast_in_dim"(%367) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
      %465 = "stablehlo.compare"(%463, %464) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi1>
      %466 = "stablehlo.broadcast_in_dim"(%406) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x1x3xi32>
      %467 = "stablehlo.select"(%465, %466, %369) : (tensor<1x1x3xi1>, tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi32>
      %468 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %469 = "stablehlo.broadcast_in_dim"(%468) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %470 = "stablehlo.select"(%411, %370, %469) : (tensor<1x3x1xi1>, tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi32>
      %471 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %472 = "stablehlo.reduce"(%470, %471) ({
      ^bb0(%473: tensor<i32>, %474: tensor<i32>):
        %475 = "stablehlo.add"(%473, %474) : (tensor<i32>, tensor<i32>) -> tensor<i32>
        "stablehlo.return"(%475) : (tensor<i32>) -> ()
      }) {dimensions = array<i64: 1>} : (tensor<1x3x1xi32>, tensor<i32>) -> tensor<1x1xi32>
      %476 = "stablehlo.reshape"(%472) : (tensor<1x1xi32>) -> tensor<1x1x1xi32>
      %477 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %478 = "stablehlo.dynamic_slice"(%370, %477, %367, %477) {slice_sizes = array<i64: 1, 1, 1>} : (tensor<1x3x1xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x1xi32>
      %479 = "stablehlo.broadcast_in_dim"(%478) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x3x1xi32>
      %480 = "stablehlo.select"(%411, %479, %370) : (tensor<1x3x1xi1>, tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi32>
      %481 = "stablehlo.broadcast_in_dim"(%367) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %482 = "stablehlo.compare"(%371, %481) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %483 = "stablehlo.broadcast_in_dim"(%476) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x3x1xi32>
      %484 = "stablehlo.select"(%482, %483, %480) : (tensor<1x3x1xi1>, tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi32>
      %485 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
      %486 = "stablehlo.add"(%367, %485) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%486, %462, %467, %484) : (tensor<i32>, tensor<1x3x3xf32>, tensor<1x1x3xi32>, tensor<1x3x1xi32>) -> ()
    }) : (tensor<i32>, tensor<1x3x3xf32>, tensor<1x1x3xi32>, tensor<1x3x1xi32>) -> (tensor<i32>, tensor<1x3x3xf32>, tensor<1x1x3xi32>, tensor<1x3x1xi32>) loc("stored/while")
    %487 = "stablehlo.reshape"(%358) : (tensor<1x3x3xf32>) -> tensor<3x3xf32> loc("stored/reshape")
    %488 = "stablehlo.reshape"(%359) : (tensor<1x1x3xi32>) -> tensor<3xi32> loc("stored/reshape")
    %489 = "stablehlo.reshape"(%360) : (tensor<1x3x1xi32>) -> tensor<3xi32> loc("stored/reshape")
    %490 = "stablehlo.reshape"(%489) : (tensor<3xi32>) -> tensor<3x1xi32> loc("stored/reshape")
    %491 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32> loc("stored/constant")
    %492 = "stablehlo.broadcast_in_dim"(%491) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<3x1xi32> loc("stored/broadcast")
    %493 = "stablehlo.add"(%490, %492) : (tensor<3x1xi32>, tensor<3x1xi32>) -> tensor<3x1xi32> loc("stored/add")
    %494 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32> loc("stored/constant")
    %495 = "stablehlo.broadcast_in_dim"(%494) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<3x1xi32> loc("stored/broadcast")
    %496 = "stablehlo.compare"(%490, %495) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<3x1xi32>, tensor<3x1xi32>) -> tensor<3x1xi1> loc("stored/lt")
    %497 = "stablehlo.select"(%496, %493, %490) : (tensor<3x1xi1>, tensor<3x1xi32>, tensor<3x1xi32>) -> tensor<3x1xi32> loc("stored/select")
    %498 = "stablehlo.reshape"(%497) : (tensor<3x1xi32>) -> tensor<3x1x1xi32> loc("stored/reshape")
    %499 = "stablehlo.gather"(%351, %498) {dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], operand_batching_dims = [1], start_indices_batching_dims = [1], start_index_map = [0], index_vector_dim = 2>, slice_sizes = array<i64: 1, 1>} : (tensor<3x1xf32>, tensor<3x1x1xi32>) -> tensor<3x1xf32> loc("stored/gather")
    %500 = "stablehlo.triangular_solve"(%487, %499) {left_side = true, lower = true, unit_diagonal = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x1xf32> loc("stored/triangular_solve")
    %501 = "stablehlo.triangular_solve"(%487, %500) {left_side = true, lower = false, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x1xf32> loc("stored/triangular_solve")
    %502 = "stablehlo.reshape"(%501) : (tensor<3x1xf32>) -> tensor<3xf32> loc("stored/reshape")
    %503 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32> loc("stored/constant")
    %504, %505, %506 = "stablehlo.while"(%503, %337, %502) ({
    ^bb0(%507: tensor<i32>, %508: tensor<i32>, %509: tensor<3xf32>):
      %510 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %511 = "stablehlo.compare"(%507, %510) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "stablehlo.return"(%511) : (tensor<i1>) -> ()
    }, {
    ^bb0(%512: tensor<i32>, %513: tensor<i32>, %514: tensor<3xf32>):
      %515 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %516 = "stablehlo.constant"() {value = dense<0xFF800000> : tensor<f32>} : () -> tensor<f32>
      %517 = "stablehlo.reduce"(%514, %516) ({
      ^bb0(%518: tensor<f32>, %519: tensor<f32>):
        %520 = "stablehlo.maximum"(%518, %519) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        "stablehlo.return"(%520) : (tensor<f32>) -> ()
      }) {dimensions = array<i64: 0>} : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
      %521 = "chlo.erf"(%517) : (tensor<f32>) -> tensor<f32>
      %522 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %523 = "stablehlo.add"(%513, %522) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %524 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %525 = "stablehlo.compare"(%513, %524) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %526 = "stablehlo.select"(%525, %523, %513) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
      %527 = "stablehlo.broadcast_in_dim"(%526) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1xi32>
      %528 = "stablehlo.scatter"(%514, %527, %521) ({
      ^bb0(%529: tensor<f32>, %530: tensor<f32>):
        %531 = "stablehlo.add"(%529, %530) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        "stablehlo.return"(%531) : (tensor<f32>) -> ()
      }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 0>, unique_indices = true} : (tensor<3xf32>, tensor<1xi32>, tensor<f32>) -> tensor<3xf32>
      %532 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
      %533 = "stablehlo.add"(%513, %532) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %534 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
      %535 = "stablehlo.add"(%512, %534) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%535, %533, %528) : (tensor<i32>, tensor<i32>, tensor<3xf32>) -> ()
    }) : (tensor<i32>, tensor<i32>, tensor<3xf32>) -> (tensor<i32>, tensor<i32>, tensor<3xf32>) loc("stored/while")
    %536 = "stablehlo.sort"(%506) ({
    ^bb0(%537: tensor<f32>, %538: tensor<f32>):
      %539 = "stablehlo.compare"(%537, %538) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %540 = "stablehlo.compare"(%537, %537) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %541 = "stablehlo.compare"(%538, %538) {comparison_direction = #stablehlo<comparison_direction NE>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %542 = "stablehlo.and"(%540, %541) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %543 = "stablehlo.or"(%539, %542) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      "stablehlo.return"(%543) : (tensor<i1>) -> ()
    }) {dimension = 0 : i64, is_stable = true} : (tensor<3xf32>) -> tensor<3xf32> loc("stored/sort")
    %544 = "stablehlo.broadcast_in_dim"(%345) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32> loc("stored/broadcast")
    %545 = "stablehlo.add"(%536, %544) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32> loc("stored/add")
    %546 = "stablehlo.add"(%545, %125) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32> loc("stored/add")
    "func.return"(%546) : (tensor<3xf32>) -> ()
  }
}
