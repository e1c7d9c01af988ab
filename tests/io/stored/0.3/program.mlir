module @tenzr {
  func.func public @main(%0: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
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
    %14, %15, %16, %17, %18, %19, %20 = "stablehlo.while"(%10, %0, %2, %3, %12, %13, %12) ({
    ^bb0(%21: tensor<i1>, %22: tensor<3xf32>, %23: tensor<257x3xf32>, %24: tensor<257xi64>, %25: tensor<i64>, %26: tensor<i64>, %27: tensor<i64>):
      "stablehlo.return"(%21) : (tensor<i1>) -> ()
    }, {
    ^bb0(%28: tensor<i1>, %29: tensor<3xf32>, %30: tensor<257x3xf32>, %31: tensor<257xi64>, %32: tensor<i64>, %33: tensor<i64>, %34: tensor<i64>):
      %35 = "stablehlo.constant"() {value = dense<128> : tensor<i64>} : () -> tensor<i64>
      %36 = "stablehlo.compare"(%32, %35) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %37 = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
      %38 = "stablehlo.and"(%36, %37) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %39 = "stablehlo.convert"(%38) : (tensor<i1>) -> tensor<i32>
      %40 = "stablehlo.case"(%39) ({
        "stablehlo.return"(%31) : (tensor<257xi64>) -> ()
      }, {
        %41 = "stablehlo.constant"() {value = dense<257> : tensor<i64>} : () -> tensor<i64>
        %42 = "stablehlo.broadcast_in_dim"(%41) {broadcast_dimensions = array<i64>} : (tensor<i64>) -> tensor<257xi64>
        %43 = "stablehlo.add"(%11, %42) : (tensor<257xi64>, tensor<257xi64>) -> tensor<257xi64>
        %44 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
        %45 = "stablehlo.broadcast_in_dim"(%44) {broadcast_dimensions = array<i64>} : (tensor<i64>) -> tensor<257xi64>
        %46 = "stablehlo.compare"(%11, %45) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<257xi64>, tensor<257xi64>) -> tensor<257xi1>
        %47 = "stablehlo.select"(%46, %43, %11) : (tensor<257xi1>, tensor<257xi64>, tensor<257xi64>) -> tensor<257xi64>
        %48 = "stablehlo.broadcast_in_dim"(%47) {broadcast_dimensions = array<i64: 0>} : (tensor<257xi64>) -> tensor<257x1xi64>
        %49 = "stablehlo.gather"(%31, %48) {dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<257x1xi64>) -> tensor<257xi64>
        "stablehlo.return"(%49) : (tensor<257xi64>) -> ()
      }) : (tensor<i32>) -> tensor<257xi64>
      %50 = "stablehlo.constant"() {value = dense<64> : tensor<i64>} : () -> tensor<i64>
      %51 = "stablehlo.select"(%38, %50, %32) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
      %52 = "stablehlo.constant"() {value = dense<2> : tensor<i64>} : () -> tensor<i64>
      %53 = "stablehlo.multiply"(%52, %33) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %54 = "stablehlo.select"(%38, %53, %33) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
      %55 = "stablehlo.dynamic_slice"(%40, %51) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
      %56 = "stablehlo.reshape"(%55) : (tensor<1xi64>) -> tensor<i64>
      %57 = "stablehlo.reshape"(%29) : (tensor<3xf32>) -> tensor<1x3xf32>
      %58 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
      %59 = "stablehlo.dynamic_update_slice"(%30, %57, %56, %58) : (tensor<257x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<257x3xf32>
      %60 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
      %61 = "stablehlo.add"(%51, %60) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %62 = "stablehlo.add"(%34, %54) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %63, %64, %65 = "stablehlo.while"(%34, %28, %29) ({
      ^bb0(%66: tensor<i64>, %67: tensor<i1>, %68: tensor<3xf32>):
        %69 = "stablehlo.compare"(%66, %62) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %70 = "stablehlo.and"(%67, %69) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        "stablehlo.return"(%70) : (tensor<i1>) -> ()
      }, {
      ^bb0(%71: tensor<i64>, %72: tensor<i1>, %73: tensor<3xf32>):
        %74 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
        %75 = "stablehlo.add"(%71, %74) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %76 = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
        %77 = "stablehlo.convert"(%76) : (tensor<i1>) -> tensor<i32>
        %78, %79 = "stablehlo.case"(%77) ({
          "stablehlo.return"(%72, %73) : (tensor<i1>, tensor<3xf32>) -> ()
        }, {
          %80 = "stablehlo.sine"(%73) : (tensor<3xf32>) -> tensor<3xf32>
          %81 = "stablehlo.constant"() {value = dense<2.00000000e+00> : tensor<f32>} : () -> tensor<f32>
          %82 = "stablehlo.broadcast_in_dim"(%81) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
          %83 = "stablehlo.multiply"(%82, %73) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
          %84 = "stablehlo.add"(%83, %80) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
          %85 = "stablehlo.constant"() {value = dense<0xFF800000> : tensor<f32>} : () -> tensor<f32>
          %86 = "stablehlo.reduce"(%84, %85) ({
          ^bb0(%87: tensor<f32>, %88: tensor<f32>):
            %89 = "stablehlo.maximum"(%87, %88) : (tensor<f32>, tensor<f32>) -> tensor<f32>
            "stablehlo.return"(%89) : (tensor<f32>) -> ()
          }) {dimensions = array<i64: 0>} : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
          %90 = "stablehlo.constant"() {value = dense<2.00000000e+01> : tensor<f32>} : () -> tensor<f32>
          %91 = "stablehlo.compare"(%86, %90) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
          "stablehlo.return"(%91, %84) : (tensor<i1>, tensor<3xf32>) -> ()
        }) : (tensor<i32>) -> (tensor<i1>, tensor<3xf32>)
        "stablehlo.return"(%75, %78, %79) : (tensor<i64>, tensor<i1>, tensor<3xf32>) -> ()
      }) : (tensor<i64>, tensor<i1>, tensor<3xf32>) -> (tensor<i64>, tensor<i1>, tensor<3xf32>)
      "stablehlo.return"(%64, %65, %59, %40, %61, %54, %63) : (tensor<i1>, tensor<3xf32>, tensor<257x3xf32>, tensor<257xi64>, tensor<i64>, tensor<i64>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<3xf32>, tensor<257x3xf32>, tensor<257xi64>, tensor<i64>, tensor<i64>, tensor<i64>) -> (tensor<i1>, tensor<3xf32>, tensor<257x3xf32>, tensor<257xi64>, tensor<i64>, tensor<i64>, tensor<i64>) loc("stored/while")
    %92 = "stablehlo.constant"() {value = dense<1.00000000e+00> : tensor<f32>} : () -> tensor<f32> loc("stored/backward/constant")
    %93 = "stablehlo.broadcast_in_dim"(%92) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32> loc("stored/backward/broadcast")
    %94 = "stablehlo.broadcast_in_dim"(%19) {broadcast_dimensions = array<i64>} : (tensor<i64>) -> tensor<257xi64> loc("stored/backward/broadcast")
    %95 = "stablehlo.multiply"(%3, %94) : (tensor<257xi64>, tensor<257xi64>) -> tensor<257xi64> loc("stored/backward/mul")
    %96 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64> loc("stored/backward/constant")
    %97 = "stablehlo.subtract"(%18, %96) : (tensor<i64>, tensor<i64>) -> tensor<i64> loc("stored/backward/sub")
    %98 = "stablehlo.broadcast_in_dim"(%1) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<128x3xf32> loc("stored/backward/broadcast")
    %99, %100, %101, %102, %103, %104 = "stablehlo.while"(%16, %95, %97, %20, %98, %93) ({
    ^bb0(%105: tensor<257x3xf32>, %106: tensor<257xi64>, %107: tensor<i64>, %108: tensor<i64>, %109: tensor<128x3xf32>, %110: tensor<3xf32>):
      %111 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
      %112 = "stablehlo.compare"(%108, %111) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
      "stablehlo.return"(%112) : (tensor<i1>) -> ()
    }, {
    ^bb0(%113: tensor<257x3xf32>, %114: tensor<257xi64>, %115: tensor<i64>, %116: tensor<i64>, %117: tensor<128x3xf32>, %118: tensor<3xf32>):
      %119, %120, %121 = "stablehlo.while"(%113, %114, %115) ({
      ^bb0(%122: tensor<257x3xf32>, %123: tensor<257xi64>, %124: tensor<i64>):
        %125 = "stablehlo.dynamic_slice"(%123, %124) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
        %126 = "stablehlo.reshape"(%125) : (tensor<1xi64>) -> tensor<i64>
        %127 = "stablehlo.subtract"(%116, %126) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %128 = "stablehlo.constant"() {value = dense<128> : tensor<i64>} : () -> tensor<i64>
        %129 = "stablehlo.compare"(%127, %128) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        "stablehlo.return"(%129) : (tensor<i1>) -> ()
      }, {
      ^bb0(%130: tensor<257x3xf32>, %131: tensor<257xi64>, %132: tensor<i64>):
        %133 = "stablehlo.dynamic_slice"(%131, %132) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
        %134 = "stablehlo.reshape"(%133) : (tensor<1xi64>) -> tensor<i64>
        %135 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
        %136 = "stablehlo.add"(%132, %135) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %137 = "stablehlo.subtract"(%116, %134) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %138 = "stablehlo.constant"() {value = dense<127> : tensor<i64>} : () -> tensor<i64>
        %139 = "stablehlo.add"(%137, %138) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %140 = "stablehlo.constant"() {value = dense<128> : tensor<i64>} : () -> tensor<i64>
        %141 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
        %142 = "stablehlo.compare"(%140, %141) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %143 = "stablehlo.constant"() {value = dense<-1> : tensor<i64>} : () -> tensor<i64>
        %144 = "stablehlo.compare"(%140, %143) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %145 = "stablehlo.constant"() {value = dense<-9223372036854775808> : tensor<i64>} : () -> tensor<i64>
        %146 = "stablehlo.compare"(%139, %145) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %147 = "stablehlo.and"(%146, %144) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %148 = "stablehlo.or"(%142, %147) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %149 = "stablehlo.select"(%148, %135, %140) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
        %150 = "stablehlo.divide"(%139, %149) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %151 = "stablehlo.select"(%142, %143, %150) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
        %152 = "stablehlo.constant"() {value = dense<256> : tensor<i64>} : () -> tensor<i64>
        %153 = "stablehlo.subtract"(%152, %132) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %154, %155, %156, %157 = "stablehlo.while"(%141, %141, %141, %135) ({
        ^bb0(%158: tensor<i64>, %159: tensor<i64>, %160: tensor<i64>, %161: tensor<i64>):
          %162 = "stablehlo.compare"(%161, %151) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
          "stablehlo.return"(%162) : (tensor<i1>) -> ()
        }, {
        ^bb0(%163: tensor<i64>, %164: tensor<i64>, %165: tensor<i64>, %166: tensor<i64>):
          %167 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
          %168 = "stablehlo.add"(%163, %167) : (tensor<i64>, tensor<i64>) -> tensor<i64>
          %169 = "stablehlo.add"(%153, %168) : (tensor<i64>, tensor<i64>) -> tensor<i64>
          %170 = "stablehlo.multiply"(%166, %169) : (tensor<i64>, tensor<i64>) -> tensor<i64>
          %171 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
          %172 = "stablehlo.compare"(%168, %171) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
          %173 = "stablehlo.constant"() {value = dense<-1> : tensor<i64>} : () -> tensor<i64>
          %174 = "stablehlo.compare"(%168, %173) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
          %175 = "stablehlo.constant"() {value = dense<-9223372036854775808> : tensor<i64>} : () -> tensor<i64>
          %176 = "stablehlo.compare"(%170, %175) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
          %177 = "stablehlo.and"(%176, %174) : (tensor<i1>, tensor<i1>) -> tensor<i1>
          %178 = "stablehlo.or"(%172, %177) : (tensor<i1>, tensor<i1>) -> tensor<i1>
          %179 = "stablehlo.select"(%178, %167, %168) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
          %180 = "stablehlo.divide"(%170, %179) : (tensor<i64>, tensor<i64>) -> tensor<i64>
          %181 = "stablehlo.select"(%172, %173, %180) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
          "stablehlo.return"(%168, %165, %166, %181) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> ()
        }) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>)
        %182 = "stablehlo.subtract"(%157, %156) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %183 = "stablehlo.subtract"(%151, %182) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %184 = "stablehlo.maximum"(%155, %183) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %185 = "stablehlo.maximum"(%184, %135) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %186 = "stablehlo.multiply"(%140, %185) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %187 = "stablehlo.add"(%134, %186) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %188 = "stablehlo.dynamic_slice"(%17, %132) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
        %189 = "stablehlo.reshape"(%188) : (tensor<1xi64>) -> tensor<i64>
        %190 = "stablehlo.dynamic_slice"(%130, %189, %141) {slice_sizes = array<i64: 1, 3>} : (tensor<257x3xf32>, tensor<i64>, tensor<i64>) -> tensor<1x3xf32>
        %191 = "stablehlo.reshape"(%190) : (tensor<1x3xf32>) -> tensor<3xf32>
        %192, %193 = "stablehlo.while"(%134, %191) ({
        ^bb0(%194: tensor<i64>, %195: tensor<3xf32>):
          %196 = "stablehlo.compare"(%194, %187) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
          "stablehlo.return"(%196) : (tensor<i1>) -> ()
        }, {
        ^bb0(%197: tensor<i64>, %198: tensor<3xf32>):
          %199 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
          %200 = "stablehlo.add"(%197, %199) : (tensor<i64>, tensor<i64>) -> tensor<i64>
          %201 = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
          %202 = "stablehlo.convert"(%201) : (tensor<i1>) -> tensor<i32>
          %203 = "stablehlo.case"(%202) ({
            "stablehlo.return"(%198) : (tensor<3xf32>) -> ()
          }, {
            %204 = "stablehlo.sine"(%198) : (tensor<3xf32>) -> tensor<3xf32>
            %205 = "stablehlo.constant"() {value = dense<2.00000000e+00> : tensor<f32>} : () -> tensor<f32>
            %206 = "stablehlo.broadcast_in_dim"(%205) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
            %207 = "stablehlo.multiply"(%206, %198) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
            %208 = "stablehlo.add"(%207, %204) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
            "stablehlo.return"(%208) : (tensor<3xf32>) -> ()
          }) : (tensor<i32>) -> tensor<3xf32>
          "stablehlo.return"(%200, %203) : (tensor<i64>, tensor<3xf32>) -> ()
        }) : (tensor<i64>, tensor<3xf32>) -> (tensor<i64>, tensor<3xf32>)
        %209 = "stablehlo.dynamic_slice"(%17, %136) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
        %210 = "stablehlo.reshape"(%209) : (tensor<1xi64>) -> tensor<i64>
        %211 = "stablehlo.reshape"(%193) : (tensor<3xf32>) -> tensor<1x3xf32>
        %212 = "stablehlo.dynamic_update_slice"(%130, %211, %210, %141) : (tensor<257x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<257x3xf32>
        %213 = "stablehlo.reshape"(%187) : (tensor<i64>) -> tensor<1xi64>
        %214 = "stablehlo.dynamic_update_slice"(%131, %213, %136) : (tensor<257xi64>, tensor<1xi64>, tensor<i64>) -> tensor<257xi64>
        "stablehlo.return"(%212, %214, %136) : (tensor<257x3xf32>, tensor<257xi64>, tensor<i64>) -> ()
      }) : (tensor<257x3xf32>, tensor<257xi64>, tensor<i64>) -> (tensor<257x3xf32>, tensor<257xi64>, tensor<i64>)
      %215 = "stablehlo.dynamic_slice"(%120, %121) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
      %216 = "stablehlo.reshape"(%215) : (tensor<1xi64>) -> tensor<i64>
      %217 = "stablehlo.dynamic_slice"(%17, %121) {slice_sizes = array<i64: 1>} : (tensor<257xi64>, tensor<i64>) -> tensor<1xi64>
      %218 = "stablehlo.reshape"(%217) : (tensor<1xi64>) -> tensor<i64>
      %219 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
      %220 = "stablehlo.dynamic_slice"(%119, %218, %219) {slice_sizes = array<i64: 1, 3>} : (tensor<257x3xf32>, tensor<i64>, tensor<i64>) -> tensor<1x3xf32>
      %221 = "stablehlo.reshape"(%220) : (tensor<1x3xf32>) -> tensor<3xf32>
      %222, %223, %224 = "stablehlo.while"(%216, %221, %117) ({
      ^bb0(%225: tensor<i64>, %226: tensor<3xf32>, %227: tensor<128x3xf32>):
        %228 = "stablehlo.compare"(%225, %116) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        "stablehlo.return"(%228) : (tensor<i1>) -> ()
      }, {
      ^bb0(%229: tensor<i64>, %230: tensor<3xf32>, %231: tensor<128x3xf32>):
        %232 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
        %233 = "stablehlo.add"(%229, %232) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %234 = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
        %235 = "stablehlo.convert"(%234) : (tensor<i1>) -> tensor<i32>
        %236, %237 = "stablehlo.case"(%235) ({
          %238 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
          %239 = "stablehlo.broadcast_in_dim"(%238) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
          "stablehlo.return"(%230, %239) : (tensor<3xf32>, tensor<3xf32>) -> ()
        }, {
          %240 = "stablehlo.sine"(%230) : (tensor<3xf32>) -> tensor<3xf32>
          %241 = "stablehlo.cosine"(%230) : (tensor<3xf32>) -> tensor<3xf32>
          %242 = "stablehlo.constant"() {value = dense<2.00000000e+00> : tensor<f32>} : () -> tensor<f32>
          %243 = "stablehlo.broadcast_in_dim"(%242) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
          %244 = "stablehlo.multiply"(%243, %230) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
          %245 = "stablehlo.add"(%244, %240) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
          "stablehlo.return"(%245, %241) : (tensor<3xf32>, tensor<3xf32>) -> ()
        }) : (tensor<i32>) -> (tensor<3xf32>, tensor<3xf32>)
        %246 = "stablehlo.subtract"(%229, %216) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %247 = "stablehlo.reshape"(%237) : (tensor<3xf32>) -> tensor<1x3xf32>
        %248 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
        %249 = "stablehlo.dynamic_update_slice"(%231, %247, %246, %248) : (tensor<128x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<128x3xf32>
        "stablehlo.return"(%233, %236, %249) : (tensor<i64>, tensor<3xf32>, tensor<128x3xf32>) -> ()
      }) : (tensor<i64>, tensor<3xf32>, tensor<128x3xf32>) -> (tensor<i64>, tensor<3xf32>, tensor<128x3xf32>)
      %250 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
      %251 = "stablehlo.subtract"(%121, %250) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %252 = "stablehlo.subtract"(%116, %216) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %253, %254 = "stablehlo.while"(%219, %118) ({
      ^bb0(%255: tensor<i64>, %256: tensor<3xf32>):
        %257 = "stablehlo.compare"(%255, %252) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i64>, tensor<i64>) -> tensor<i1>
        "stablehlo.return"(%257) : (tensor<i1>) -> ()
      }, {
      ^bb0(%258: tensor<i64>, %259: tensor<3xf32>):
        %260 = "stablehlo.constant"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
        %261 = "stablehlo.add"(%258, %260) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %262 = "stablehlo.subtract"(%116, %260) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %263 = "stablehlo.subtract"(%262, %258) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %264 = "stablehlo.subtract"(%263, %216) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %265 = "stablehlo.constant"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
        %266 = "stablehlo.dynamic_slice"(%224, %264, %265) {slice_sizes = array<i64: 1, 3>} : (tensor<128x3xf32>, tensor<i64>, tensor<i64>) -> tensor<1x3xf32>
        %267 = "stablehlo.reshape"(%266) : (tensor<1x3xf32>) -> tensor<3xf32>
        %268 = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
        %269 = "stablehlo.convert"(%268) : (tensor<i1>) -> tensor<i32>
        %270 = "stablehlo.case"(%269) ({
          "stablehlo.return"(%259) : (tensor<3xf32>) -> ()
        }, {
          %271 = "stablehlo.constant"() {value = dense<2.00000000e+00> : tensor<f32>} : () -> tensor<f32> loc("backward/constant")
          %272 = "stablehlo.broadcast_in_dim"(%271) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32> loc("backward/broadcast")
          %273 = "stablehlo.multiply"(%272, %259) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32> loc("backward/mul")
          %274 = "stablehlo.multiply"(%259, %267) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32> loc("backward/mul")
          %275 = "stablehlo.add"(%273, %274) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32> loc("backward/add")
          "stablehlo.return"(%275) : (tensor<3xf32>) -> ()
        }) : (tensor<i32>) -> tensor<3xf32>
        "stablehlo.return"(%261, %270) : (tensor<i64>, tensor<3xf32>) -> ()
      }) : (tensor<i64>, tensor<3xf32>) -> (tensor<i64>, tensor<3xf32>)
      "stablehlo.return"(%119, %120, %251, %216, %224, %254) : (tensor<257x3xf32>, tensor<257xi64>, tensor<i64>, tensor<i64>, tensor<128x3xf32>, tensor<3xf32>) -> ()
    }) : (tensor<257x3xf32>, tensor<257xi64>, tensor<i64>, tensor<i64>, tensor<128x3xf32>, tensor<3xf32>) -> (tensor<257x3xf32>, tensor<257xi64>, tensor<i64>, tensor<i64>, tensor<128x3xf32>, tensor<3xf32>) loc("stored/backward/while")
    %276 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<3x3xi32> loc("stored/iota")
    %277 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> tensor<3x3xi32> loc("stored/iota")
    %278 = "stablehlo.compare"(%277, %276) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi1> loc("stored/eq")
    %279 = "stablehlo.convert"(%278) : (tensor<3x3xi1>) -> tensor<3x3xf32> loc("stored/convert")
    %280 = "stablehlo.reshape"(%0) : (tensor<3xf32>) -> tensor<3x1xf32> loc("stored/reshape")
    %281 = "stablehlo.broadcast_in_dim"(%280) {broadcast_dimensions = array<i64: 0, 1>} : (tensor<3x1xf32>) -> tensor<3x3xf32> loc("stored/broadcast")
    %282 = "stablehlo.broadcast_in_dim"(%0) {broadcast_dimensions = array<i64: 1>} : (tensor<3xf32>) -> tensor<3x3xf32> loc("stored/broadcast")
    %283 = "stablehlo.multiply"(%281, %282) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32> loc("stored/mul")
    %284 = "stablehlo.add"(%283, %279) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32> loc("stored/add")
    %285 = "stablehlo.constant"() {value = dense<0x7F800000> : tensor<f32>} : () -> tensor<f32> loc("stored/constant")
    %286 = "stablehlo.reduce"(%0, %285) ({
    ^bb0(%287: tensor<f32>, %288: tensor<f32>):
      %289 = "stablehlo.minimum"(%287, %288) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%289) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<3xf32>, tensor<f32>) -> tensor<f32> loc("stored/reduce")
    %290 = "stablehlo.reshape"(%286) : (tensor<f32>) -> tensor<1xf32> loc("stored/reshape")
    %291 = "stablehlo.broadcast_in_dim"(%290) {broadcast_dimensions = array<i64: 0>} : (tensor<1xf32>) -> tensor<3xf32> loc("stored/broadcast")
    %292 = "stablehlo.compare"(%0, %291) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1> loc("stored/eq")
    %293 = "stablehlo.compare"(%0, %0) {comparison_direction = #stablehlo<comparison_direction NE>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1> loc("stored/ne")
    %294 = "stablehlo.or"(%292, %293) : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1> loc("stored/or")
    %295 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> tensor<3xi32> loc("stored/iota")
    %296 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32> loc("stored/constant")
    %297 = "stablehlo.broadcast_in_dim"(%296) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<3xi32> loc("stored/broadcast")
    %298 = "stablehlo.select"(%294, %295, %297) : (tensor<3xi1>, tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32> loc("stored/select")
    %299 = "stablehlo.constant"() {value = dense<2147483647> : tensor<i32>} : () -> tensor<i32> loc("stored/constant")
    %300 = "stablehlo.reduce"(%298, %299) ({
    ^bb0(%301: tensor<i32>, %302: tensor<i32>):
      %303 = "stablehlo.minimum"(%301, %302) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%303) : (tensor<i32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<3xi32>, tensor<i32>) -> tensor<i32> loc("stored/reduce")
    %304 = "stablehlo.add"(%300, %296) : (tensor<i32>, tensor<i32>) -> tensor<i32> loc("stored/add")
    %305 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32> loc("stored/constant")
    %306 = "stablehlo.compare"(%300, %305) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1> loc("stored/lt")
    %307 = "stablehlo.select"(%306, %304, %300) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32> loc("stored/select")
    %308 = "stablehlo.dynamic_slice"(%0, %307) {slice_sizes = array<i64: 1>} : (tensor<3xf32>, tensor<i32>) -> tensor<1xf32> loc("stored/dynamic_slice")
    %309 = "stablehlo.reshape"(%308) : (tensor<1xf32>) -> tensor<f32> loc("stored/reshape")
    %310 = "stablehlo.tanh"(%309) : (tensor<f32>) -> tensor<f32> loc("stored/tanh")
    %311 = "stablehlo.multiply"(%310, %310) : (tensor<f32>, tensor<f32>) -> tensor<f32> loc("stored/mul")
    %312 = "stablehlo.subtract"(%92, %311) : (tensor<f32>, tensor<f32>) -> tensor<f32> loc("stored/sub")
    %313 = "stablehlo.multiply"(%92, %312) : (tensor<f32>, tensor<f32>) -> tensor<f32> loc("stored/backward/mul")
    %314 = "stablehlo.reduce_window"(%0, %1) ({
    ^bb0(%315: tensor<f32>, %316: tensor<f32>):
      %317 = "stablehlo.add"(%315, %316) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%317) : (tensor<f32>) -> ()
    }) {window_dimensions = array<i64: 3>, window_strides = array<i64: 1>, padding = dense<[[2, 0]]> : tensor<1x2xi64>, base_dilations = array<i64: 1>, window_dilations = array<i64: 1>} : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32> loc("stored/reduce_window")
    %318 = "stablehlo.reshape"(%314) : (tensor<3xf32>) -> tensor<3x1xf32> loc("stored/reshape")
    %319, %320, %321 = "func.call"(%284) {callee = @function_322, tenzr.custom_rule = "lu[]"} : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xi32>, tensor<3xi32>) loc("stored/custom_derivative")
    %434 = "stablehlo.reshape"(%321) : (tensor<3xi32>) -> tensor<3x1xi32> loc("stored/reshape")
    %435 = "stablehlo.broadcast_in_dim"(%296) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<3x1xi32> loc("stored/broadcast")
    %436 = "stablehlo.add"(%434, %435) : (tensor<3x1xi32>, tensor<3x1xi32>) -> tensor<3x1xi32> loc("stored/add")
    %437 = "stablehlo.broadcast_in_dim"(%305) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<3x1xi32> loc("stored/broadcast")
    %438 = "stablehlo.compare"(%434, %437) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<3x1xi32>, tensor<3x1xi32>) -> tensor<3x1xi1> loc("stored/lt")
    %439 = "stablehlo.select"(%438, %436, %434) : (tensor<3x1xi1>, tensor<3x1xi32>, tensor<3x1xi32>) -> tensor<3x1xi32> loc("stored/select")
    %440 = "stablehlo.reshape"(%439) : (tensor<3x1xi32>) -> tensor<3x1x1xi32> loc("stored/reshape")
    %441 = "stablehlo.gather"(%318, %440) {dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], operand_batching_dims = [1], start_indices_batching_dims = [1], start_index_map = [0], index_vector_dim = 2>, slice_sizes = array<i64: 1, 1>} : (tensor<3x1xf32>, tensor<3x1x1xi32>) -> tensor<3x1xf32> loc("stored/gather")
    %442 = "stablehlo.triangular_solve"(%319, %441) {left_side = true, lower = true, unit_diagonal = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x1xf32> loc("stored/triangular_solve")
    %443 = "stablehlo.triangular_solve"(%319, %442) {left_side = true, lower = false, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x1xf32> loc("stored/triangular_solve")
    %444 = "stablehlo.reshape"(%443) : (tensor<3x1xf32>) -> tensor<3xf32> loc("stored/reshape")
    %445, %446, %447 = "stablehlo.while"(%305, %305, %444) ({
    ^bb0(%448: tensor<i32>, %449: tensor<i32>, %450: tensor<3xf32>):
      %451 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %452 = "stablehlo.compare"(%448, %451) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "stablehlo.return"(%452) : (tensor<i1>) -> ()
    }, {
    ^bb0(%453: tensor<i32>, %454: tensor<i32>, %455: tensor<3xf32>):
      %456 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %457 = "stablehlo.constant"() {value = dense<0xFF800000> : tensor<f32>} : () -> tensor<f32>
      %458 = "stablehlo.reduce"(%455, %457) ({
      ^bb0(%459: tensor<f32>, %460: tensor<f32>):
        %461 = "stablehlo.maximum"(%459, %460) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        "stablehlo.return"(%461) : (tensor<f32>) -> ()
      }) {dimensions = array<i64: 0>} : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
      %462 = "chlo.erf"(%458) : (tensor<f32>) -> tensor<f32>
      %463 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %464 = "stablehlo.add"(%454, %463) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %465 = "stablehlo.compare"(%454, %456) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %466 = "stablehlo.select"(%465, %464, %454) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
      %467 = "stablehlo.broadcast_in_dim"(%466) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1xi32>
      %468 = "stablehlo.scatter"(%455, %467, %462) ({
      ^bb0(%469: tensor<f32>, %470: tensor<f32>):
        %471 = "stablehlo.add"(%469, %470) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        "stablehlo.return"(%471) : (tensor<f32>) -> ()
      }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 0>, unique_indices = true} : (tensor<3xf32>, tensor<1xi32>, tensor<f32>) -> tensor<3xf32>
      %472 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
      %473 = "stablehlo.add"(%454, %472) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %474 = "stablehlo.add"(%453, %472) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%474, %473, %468) : (tensor<i32>, tensor<i32>, tensor<3xf32>) -> ()
    }) : (tensor<i32>, tensor<i32>, tensor<3xf32>) -> (tensor<i32>, tensor<i32>, tensor<3xf32>) loc("stored/while")
    %475 = "stablehlo.sort"(%447) ({
    ^bb0(%476: tensor<f32>, %477: tensor<f32>):
      %478 = "stablehlo.compare"(%477, %477) {comparison_direction = #stablehlo<comparison_direction NE>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %479 = "stablehlo.compare"(%476, %476) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %480 = "stablehlo.and"(%479, %478) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %481 = "stablehlo.compare"(%476, %477) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %482 = "stablehlo.or"(%481, %480) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      "stablehlo.return"(%482) : (tensor<i1>) -> ()
    }) {dimension = 0 : i64, is_stable = true} : (tensor<3xf32>) -> tensor<3xf32> loc("stored/sort")
    %483 = "stablehlo.broadcast_in_dim"(%313) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32> loc("stored/broadcast")
    %484 = "stablehlo.add"(%475, %483) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32> loc("stored/add")
    %485 = "stablehlo.add"(%484, %104) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32> loc("stored/add")
    %486 = "stablehlo.reshape"(%0) {tenzr.stop_gradient = true} : (tensor<3xf32>) -> tensor<3xf32>
    %487 = "func.call"(%486) {callee = @function_488, tenzr.custom_rule = "Ndtr"} : (tensor<3xf32>) -> tensor<3xf32>
    %592 = "stablehlo.iota"() {iota_dimension = 0 : i64} : () -> tensor<3xf32>
    %593 = "stablehlo.pad"(%592, %1) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: 0>, interior_padding = array<i64: 0>} : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
    %594 = "stablehlo.broadcast_in_dim"(%593) {broadcast_dimensions = array<i64: 1>} : (tensor<3xf32>) -> tensor<3x3xf32>
    %595 = "stablehlo.subtract"(%276, %277) : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi32>
    %596 = "stablehlo.broadcast_in_dim"(%305) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<3x3xi32>
    %597 = "stablehlo.compare"(%595, %596) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi1>
    %598 = "stablehlo.broadcast_in_dim"(%1) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3x3xf32>
    %599 = "stablehlo.select"(%597, %594, %598) : (tensor<3x3xi1>, tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %600 = "stablehlo.add"(%283, %599) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %601 = "stablehlo.transpose"(%600) {permutation = array<i64: 1, 0>} : (tensor<3x3xf32>) -> tensor<3x3xf32>
    %602 = "stablehlo.constant"() {value = dense<5.00000000e-01> : tensor<f32>} : () -> tensor<f32>
    %603 = "stablehlo.broadcast_in_dim"(%602) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3x3xf32>
    %604 = "stablehlo.multiply"(%603, %601) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %605 = "stablehlo.multiply"(%603, %600) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %606 = "stablehlo.add"(%605, %604) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %607, %608 = "func.call"(%606) {callee = @function_609, tenzr.custom_rule = "eigh[lower=true compute_vectors=true]"} : (tensor<3x3xf32>) -> (tensor<3xf32>, tensor<3x3xf32>)
    %845 = "stablehlo.multiply"(%0, %486) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %846 = "stablehlo.add"(%845, %607) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %847 = "stablehlo.add"(%846, %487) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%485, %847) : (tensor<3xf32>, tensor<3xf32>) -> ()
  }
  func.func private @function_322(%323: tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xi32>, tensor<3xi32>) {
    %324 = "stablehlo.reshape"(%323) : (tensor<3x3xf32>) -> tensor<1x3x3xf32>
    %325 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %326 = "stablehlo.broadcast_in_dim"(%325) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
    %327 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<1x3x1xi32>
    %328, %329, %330, %331 = "stablehlo.while"(%325, %324, %326, %327) ({
    ^bb0(%332: tensor<i32>, %333: tensor<1x3x3xf32>, %334: tensor<1x1x3xi32>, %335: tensor<1x3x1xi32>):
      %336 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %337 = "stablehlo.compare"(%332, %336) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "stablehlo.return"(%337) : (tensor<i1>) -> ()
    }, {
    ^bb0(%338: tensor<i32>, %339: tensor<1x3x3xf32>, %340: tensor<1x1x3xi32>, %341: tensor<1x3x1xi32>):
      %342 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<1x3x1xi32>
      %343 = "stablehlo.iota"() {iota_dimension = 2 : i64} : () -> tensor<1x1x3xi32>
      %344 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %345 = "stablehlo.dynamic_slice"(%339, %344, %344, %338) {slice_sizes = array<i64: 1, 3, 1>} : (tensor<1x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x3x1xf32>
      %346 = "stablehlo.abs"(%345) : (tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
      %347 = "stablehlo.broadcast_in_dim"(%338) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %348 = "stablehlo.compare"(%342, %347) {comparison_direction = #stablehlo<comparison_direction GE>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %349 = "stablehlo.constant"() {value = dense<-1.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %350 = "stablehlo.broadcast_in_dim"(%349) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x3x1xf32>
      %351 = "stablehlo.select"(%348, %346, %350) : (tensor<1x3x1xi1>, tensor<1x3x1xf32>, tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
      %352 = "stablehlo.constant"() {value = dense<0xFF800000> : tensor<f32>} : () -> tensor<f32>
      %353 = "stablehlo.reduce"(%351, %352) ({
      ^bb0(%354: tensor<f32>, %355: tensor<f32>):
        %356 = "stablehlo.maximum"(%354, %355) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        "stablehlo.return"(%356) : (tensor<f32>) -> ()
      }) {dimensions = array<i64: 1>} : (tensor<1x3x1xf32>, tensor<f32>) -> tensor<1x1xf32>
      %357 = "stablehlo.reshape"(%353) : (tensor<1x1xf32>) -> tensor<1x1x1xf32>
      %358 = "stablehlo.broadcast_in_dim"(%357) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xf32>) -> tensor<1x3x1xf32>
      %359 = "stablehlo.compare"(%351, %358) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<1x3x1xf32>, tensor<1x3x1xf32>) -> tensor<1x3x1xi1>
      %360 = "stablehlo.compare"(%351, %351) {comparison_direction = #stablehlo<comparison_direction NE>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<1x3x1xf32>, tensor<1x3x1xf32>) -> tensor<1x3x1xi1>
      %361 = "stablehlo.or"(%359, %360) : (tensor<1x3x1xi1>, tensor<1x3x1xi1>) -> tensor<1x3x1xi1>
      %362 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %363 = "stablehlo.broadcast_in_dim"(%362) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %364 = "stablehlo.select"(%361, %342, %363) : (tensor<1x3x1xi1>, tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi32>
      %365 = "stablehlo.constant"() {value = dense<2147483647> : tensor<i32>} : () -> tensor<i32>
      %366 = "stablehlo.reduce"(%364, %365) ({
      ^bb0(%367: tensor<i32>, %368: tensor<i32>):
        %369 = "stablehlo.minimum"(%367, %368) : (tensor<i32>, tensor<i32>) -> tensor<i32>
        "stablehlo.return"(%369) : (tensor<i32>) -> ()
      }) {dimensions = array<i64: 1>} : (tensor<1x3x1xi32>, tensor<i32>) -> tensor<1x1xi32>
      %370 = "stablehlo.reshape"(%366) : (tensor<1x1xi32>) -> tensor<1x1x1xi32>
      %371 = "stablehlo.broadcast_in_dim"(%370) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x3x1xi32>
      %372 = "stablehlo.compare"(%342, %371) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %373 = "stablehlo.and"(%372, %348) : (tensor<1x3x1xi1>, tensor<1x3x1xi1>) -> tensor<1x3x1xi1>
      %374 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %375 = "stablehlo.broadcast_in_dim"(%373) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xi1>) -> tensor<1x3x3xi1>
      %376 = "stablehlo.broadcast_in_dim"(%374) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x3x3xf32>
      %377 = "stablehlo.select"(%375, %339, %376) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %378 = "stablehlo.reduce"(%377, %374) ({
      ^bb0(%379: tensor<f32>, %380: tensor<f32>):
        %381 = "stablehlo.add"(%379, %380) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        "stablehlo.return"(%381) : (tensor<f32>) -> ()
      }) {dimensions = array<i64: 1>} : (tensor<1x3x3xf32>, tensor<f32>) -> tensor<1x3xf32>
      %382 = "stablehlo.reshape"(%378) : (tensor<1x3xf32>) -> tensor<1x1x3xf32>
      %383 = "stablehlo.dynamic_slice"(%339, %344, %338, %344) {slice_sizes = array<i64: 1, 1, 3>} : (tensor<1x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x3xf32>
      %384 = "stablehlo.broadcast_in_dim"(%383) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
      %385 = "stablehlo.select"(%375, %384, %339) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %386 = "stablehlo.compare"(%342, %347) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %387 = "stablehlo.broadcast_in_dim"(%386) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xi1>) -> tensor<1x3x3xi1>
      %388 = "stablehlo.broadcast_in_dim"(%382) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
      %389 = "stablehlo.select"(%387, %388, %385) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %390 = "stablehlo.dynamic_slice"(%389, %344, %344, %338) {slice_sizes = array<i64: 1, 3, 1>} : (tensor<1x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x3x1xf32>
      %391 = "stablehlo.dynamic_slice"(%390, %344, %338, %344) {slice_sizes = array<i64: 1, 1, 1>} : (tensor<1x3x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x1xf32>
      %392 = "stablehlo.broadcast_in_dim"(%374) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x1xf32>
      %393 = "stablehlo.compare"(%391, %392) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x1xi1>
      %394 = "stablehlo.constant"() {value = dense<1.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %395 = "stablehlo.broadcast_in_dim"(%394) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x1xf32>
      %396 = "stablehlo.select"(%393, %395, %391) : (tensor<1x1x1xi1>, tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x1xf32>
      %397 = "stablehlo.broadcast_in_dim"(%396) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xf32>) -> tensor<1x3x1xf32>
      %398 = "stablehlo.divide"(%390, %397) : (tensor<1x3x1xf32>, tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
      %399 = "stablehlo.dynamic_slice"(%389, %344, %338, %344) {slice_sizes = array<i64: 1, 1, 3>} : (tensor<1x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x3xf32>
      %400 = "stablehlo.broadcast_in_dim"(%398) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xf32>) -> tensor<1x3x3xf32>
      %401 = "stablehlo.broadcast_in_dim"(%399) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
      %402 = "stablehlo.multiply"(%400, %401) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %403 = "stablehlo.subtract"(%389, %402) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %404 = "stablehlo.broadcast_in_dim"(%338) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
      %405 = "stablehlo.compare"(%343, %404) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi1>
      %406 = "stablehlo.broadcast_in_dim"(%405) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xi1>) -> tensor<1x3x3xi1>
      %407 = "stablehlo.select"(%406, %403, %400) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %408 = "stablehlo.compare"(%343, %404) {comparison_direction = #stablehlo<comparison_direction GE>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi1>
      %409 = "stablehlo.compare"(%342, %347) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi1>
      %410 = "stablehlo.broadcast_in_dim"(%409) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xi1>) -> tensor<1x3x3xi1>
      %411 = "stablehlo.broadcast_in_dim"(%408) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xi1>) -> tensor<1x3x3xi1>
      %412 = "stablehlo.and"(%410, %411) : (tensor<1x3x3xi1>, tensor<1x3x3xi1>) -> tensor<1x3x3xi1>
      %413 = "stablehlo.select"(%412, %407, %389) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %414 = "stablehlo.compare"(%343, %404) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi1>
      %415 = "stablehlo.broadcast_in_dim"(%370) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x1x3xi32>
      %416 = "stablehlo.select"(%414, %415, %340) : (tensor<1x1x3xi1>, tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi32>
      %417 = "stablehlo.broadcast_in_dim"(%344) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x3x1xi32>
      %418 = "stablehlo.select"(%373, %341, %417) : (tensor<1x3x1xi1>, tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi32>
      %419 = "stablehlo.reduce"(%418, %344) ({
      ^bb0(%420: tensor<i32>, %421: tensor<i32>):
        %422 = "stablehlo.add"(%420, %421) : (tensor<i32>, tensor<i32>) -> tensor<i32>
        "stablehlo.return"(%422) : (tensor<i32>) -> ()
      }) {dimensions = array<i64: 1>} : (tensor<1x3x1xi32>, tensor<i32>) -> tensor<1x1xi32>
      %423 = "stablehlo.reshape"(%419) : (tensor<1x1xi32>) -> tensor<1x1x1xi32>
      %424 = "stablehlo.dynamic_slice"(%341, %344, %338, %344) {slice_sizes = array<i64: 1, 1, 1>} : (tensor<1x3x1xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x1x1xi32>
      %425 = "stablehlo.broadcast_in_dim"(%424) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x3x1xi32>
      %426 = "stablehlo.select"(%373, %425, %341) : (tensor<1x3x1xi1>, tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi32>
      %427 = "stablehlo.broadcast_in_dim"(%423) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi32>) -> tensor<1x3x1xi32>
      %428 = "stablehlo.select"(%386, %427, %426) : (tensor<1x3x1xi1>, tensor<1x3x1xi32>, tensor<1x3x1xi32>) -> tensor<1x3x1xi32>
      %429 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
      %430 = "stablehlo.add"(%338, %429) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%430, %413, %416, %428) : (tensor<i32>, tensor<1x3x3xf32>, tensor<1x1x3xi32>, tensor<1x3x1xi32>) -> ()
    }) : (tensor<i32>, tensor<1x3x3xf32>, tensor<1x1x3xi32>, tensor<1x3x1xi32>) -> (tensor<i32>, tensor<1x3x3xf32>, tensor<1x1x3xi32>, tensor<1x3x1xi32>)
    %431 = "stablehlo.reshape"(%329) : (tensor<1x3x3xf32>) -> tensor<3x3xf32>
    %432 = "stablehlo.reshape"(%330) : (tensor<1x1x3xi32>) -> tensor<3xi32>
    %433 = "stablehlo.reshape"(%331) : (tensor<1x3x1xi32>) -> tensor<3xi32>
    "func.return"(%431, %432, %433) : (tensor<3x3xf32>, tensor<3xi32>, tensor<3xi32>) -> ()
  }
  func.func private @function_488(%489: tensor<3xf32>) -> (tensor<3xf32>) {
    %490 = "stablehlo.abs"(%489) : (tensor<3xf32>) -> tensor<3xf32>
    %491 = "stablehlo.constant"() {value = dense<1.00000000e+02> : tensor<f32>} : () -> tensor<f32>
    %492 = "stablehlo.broadcast_in_dim"(%491) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %493 = "stablehlo.compare"(%490, %492) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %494 = "stablehlo.select"(%493, %492, %490) : (tensor<3xi1>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %495 = "stablehlo.multiply"(%494, %494) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %496 = "stablehlo.negate"(%495) : (tensor<3xf32>) -> tensor<3xf32>
    %497 = "stablehlo.convert"(%494) : (tensor<3xf32>) -> tensor<3xf64>
    %498 = "stablehlo.multiply"(%497, %497) : (tensor<3xf64>, tensor<3xf64>) -> tensor<3xf64>
    %499 = "stablehlo.convert"(%496) : (tensor<3xf32>) -> tensor<3xf64>
    %500 = "stablehlo.add"(%498, %499) : (tensor<3xf64>, tensor<3xf64>) -> tensor<3xf64>
    %501 = "stablehlo.convert"(%500) : (tensor<3xf64>) -> tensor<3xf32>
    %502 = "stablehlo.constant"() {value = dense<-5.00000000e-01> : tensor<f32>} : () -> tensor<f32>
    %503 = "stablehlo.broadcast_in_dim"(%502) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %504 = "stablehlo.constant"() {value = dense<1.00000000e+00> : tensor<f32>} : () -> tensor<f32>
    %505 = "stablehlo.broadcast_in_dim"(%504) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %506 = "stablehlo.multiply"(%501, %503) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %507 = "stablehlo.add"(%506, %505) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %508 = "stablehlo.multiply"(%495, %503) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %509 = "stablehlo.exponential"(%508) : (tensor<3xf32>) -> tensor<3xf32>
    %510 = "stablehlo.multiply"(%509, %507) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %511 = "stablehlo.constant"() {value = dense<7.07106769e-01> : tensor<f32>} : () -> tensor<f32>
    %512 = "stablehlo.broadcast_in_dim"(%511) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %513 = "stablehlo.multiply"(%490, %512) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %514 = "stablehlo.constant"() {value = dense<7.20575940e+16> : tensor<f32>} : () -> tensor<f32>
    %515 = "stablehlo.broadcast_in_dim"(%514) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %516 = "stablehlo.compare"(%513, %515) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %517 = "stablehlo.select"(%516, %515, %513) : (tensor<3xi1>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %518 = "stablehlo.constant"() {value = dense<5.00000000e-01> : tensor<f32>} : () -> tensor<f32>
    %519 = "stablehlo.broadcast_in_dim"(%518) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %520 = "stablehlo.add"(%513, %519) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %521 = "stablehlo.constant"() {value = dense<4.00000000e+00> : tensor<f32>} : () -> tensor<f32>
    %522 = "stablehlo.broadcast_in_dim"(%521) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %523 = "stablehlo.add"(%517, %522) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %524 = "stablehlo.divide"(%517, %523) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %525 = "stablehlo.constant"() {value = dense<2.00000000e+00> : tensor<f32>} : () -> tensor<f32>
    %526 = "stablehlo.broadcast_in_dim"(%525) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %527 = "stablehlo.constant"() {value = dense<-1.00000000e+00> : tensor<f32>} : () -> tensor<f32>
    %528 = "stablehlo.broadcast_in_dim"(%527) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %529 = "stablehlo.multiply"(%524, %526) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %530 = "stablehlo.add"(%529, %528) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %531 = "stablehlo.multiply"(%530, %530) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %532 = "stablehlo.constant"() {value = dense<1.16607996e-04> : tensor<f32>} : () -> tensor<f32>
    %533 = "stablehlo.broadcast_in_dim"(%532) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %534 = "stablehlo.constant"() {value = dense<-2.48632306e-04> : tensor<f32>} : () -> tensor<f32>
    %535 = "stablehlo.broadcast_in_dim"(%534) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %536 = "stablehlo.constant"() {value = dense<-7.16339448e-04> : tensor<f32>} : () -> tensor<f32>
    %537 = "stablehlo.broadcast_in_dim"(%536) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %538 = "stablehlo.multiply"(%533, %531) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %539 = "stablehlo.add"(%538, %537) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %540 = "stablehlo.constant"() {value = dense<5.08280937e-03> : tensor<f32>} : () -> tensor<f32>
    %541 = "stablehlo.broadcast_in_dim"(%540) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %542 = "stablehlo.multiply"(%535, %531) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %543 = "stablehlo.add"(%542, %541) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %544 = "stablehlo.constant"() {value = dense<-1.62222739e-02> : tensor<f32>} : () -> tensor<f32>
    %545 = "stablehlo.broadcast_in_dim"(%544) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %546 = "stablehlo.multiply"(%539, %531) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %547 = "stablehlo.add"(%546, %545) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %548 = "stablehlo.constant"() {value = dense<3.71399187e-02> : tensor<f32>} : () -> tensor<f32>
    %549 = "stablehlo.broadcast_in_dim"(%548) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %550 = "stablehlo.multiply"(%543, %531) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %551 = "stablehlo.add"(%550, %549) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %552 = "stablehlo.constant"() {value = dense<-6.63232580e-02> : tensor<f32>} : () -> tensor<f32>
    %553 = "stablehlo.broadcast_in_dim"(%552) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %554 = "stablehlo.multiply"(%547, %531) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %555 = "stablehlo.add"(%554, %553) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %556 = "stablehlo.constant"() {value = dense<9.37404409e-02> : tensor<f32>} : () -> tensor<f32>
    %557 = "stablehlo.broadcast_in_dim"(%556) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %558 = "stablehlo.multiply"(%551, %531) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %559 = "stablehlo.add"(%558, %557) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %560 = "stablehlo.constant"() {value = dense<-1.01039954e-01> : tensor<f32>} : () -> tensor<f32>
    %561 = "stablehlo.broadcast_in_dim"(%560) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %562 = "stablehlo.multiply"(%555, %531) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %563 = "stablehlo.add"(%562, %561) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %564 = "stablehlo.constant"() {value = dense<6.80961311e-02> : tensor<f32>} : () -> tensor<f32>
    %565 = "stablehlo.broadcast_in_dim"(%564) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %566 = "stablehlo.multiply"(%559, %531) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %567 = "stablehlo.add"(%566, %565) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %568 = "stablehlo.constant"() {value = dense<1.53796840e-02> : tensor<f32>} : () -> tensor<f32>
    %569 = "stablehlo.broadcast_in_dim"(%568) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %570 = "stablehlo.multiply"(%563, %531) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %571 = "stablehlo.add"(%570, %569) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %572 = "stablehlo.constant"() {value = dense<-1.39621079e-01> : tensor<f32>} : () -> tensor<f32>
    %573 = "stablehlo.broadcast_in_dim"(%572) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %574 = "stablehlo.multiply"(%567, %531) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %575 = "stablehlo.add"(%574, %573) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %576 = "stablehlo.constant"() {value = dense<2.32995123e-01> : tensor<f32>} : () -> tensor<f32>
    %577 = "stablehlo.broadcast_in_dim"(%576) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %578 = "stablehlo.multiply"(%571, %531) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %579 = "stablehlo.add"(%578, %577) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %580 = "stablehlo.multiply"(%575, %530) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %581 = "stablehlo.add"(%580, %579) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %582 = "stablehlo.multiply"(%581, %519) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %583 = "stablehlo.add"(%582, %519) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %584 = "stablehlo.divide"(%583, %520) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %585 = "stablehlo.multiply"(%519, %584) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %586 = "stablehlo.multiply"(%585, %510) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %587 = "stablehlo.subtract"(%505, %586) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %588 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
    %589 = "stablehlo.broadcast_in_dim"(%588) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<3xf32>
    %590 = "stablehlo.compare"(%489, %589) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %591 = "stablehlo.select"(%590, %587, %586) : (tensor<3xi1>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%591) : (tensor<3xf32>) -> ()
  }
  func.func private @function_609(%610: tensor<3x3xf32>) -> (tensor<3xf32>, tensor<3x3xf32>) {
    %611 = "stablehlo.reshape"(%610) : (tensor<3x3xf32>) -> tensor<1x3x3xf32>
    %612 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<1x3x1xi32>
    %613 = "stablehlo.iota"() {iota_dimension = 2 : i64} : () -> tensor<1x1x3xi32>
    %614 = "stablehlo.broadcast_in_dim"(%612) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xi32>) -> tensor<1x3x3xi32>
    %615 = "stablehlo.broadcast_in_dim"(%613) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xi32>) -> tensor<1x3x3xi32>
    %616 = "stablehlo.compare"(%614, %615) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x3xi32>, tensor<1x3x3xi32>) -> tensor<1x3x3xi1>
    %617 = "stablehlo.transpose"(%611) {permutation = array<i64: 0, 2, 1>} : (tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
    %618 = "stablehlo.select"(%616, %611, %617) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
    %619 = "stablehlo.compare"(%614, %615) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x3xi32>, tensor<1x3x3xi32>) -> tensor<1x3x3xi1>
    %620 = "stablehlo.select"(%619, %611, %618) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
    %621 = "stablehlo.abs"(%620) : (tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
    %622 = "stablehlo.is_finite"(%621) : (tensor<1x3x3xf32>) -> tensor<1x3x3xi1>
    %623 = "stablehlo.not"(%622) : (tensor<1x3x3xi1>) -> tensor<1x3x3xi1>
    %624 = "stablehlo.constant"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
    %625 = "stablehlo.reduce"(%623, %624) ({
    ^bb0(%626: tensor<i1>, %627: tensor<i1>):
      %628 = "stablehlo.or"(%626, %627) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      "stablehlo.return"(%628) : (tensor<i1>) -> ()
    }) {dimensions = array<i64: 1, 2>} : (tensor<1x3x3xi1>, tensor<i1>) -> tensor<1xi1>
    %629 = "stablehlo.reshape"(%625) : (tensor<1xi1>) -> tensor<1x1x1xi1>
    %630 = "stablehlo.constant"() {value = dense<0xFF800000> : tensor<f32>} : () -> tensor<f32>
    %631 = "stablehlo.reduce"(%621, %630) ({
    ^bb0(%632: tensor<f32>, %633: tensor<f32>):
      %634 = "stablehlo.maximum"(%632, %633) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%634) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 1, 2>} : (tensor<1x3x3xf32>, tensor<f32>) -> tensor<1xf32>
    %635 = "stablehlo.reshape"(%631) : (tensor<1xf32>) -> tensor<1x1x1xf32>
    %636 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
    %637 = "stablehlo.broadcast_in_dim"(%636) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x1xf32>
    %638 = "stablehlo.compare"(%635, %637) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x1xi1>
    %639 = "stablehlo.constant"() {value = dense<1.00000000e+00> : tensor<f32>} : () -> tensor<f32>
    %640 = "stablehlo.broadcast_in_dim"(%639) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x1xf32>
    %641 = "stablehlo.select"(%638, %640, %635) : (tensor<1x1x1xi1>, tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x1xf32>
    %642 = "stablehlo.broadcast_in_dim"(%641) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xf32>) -> tensor<1x3x3xf32>
    %643 = "stablehlo.divide"(%620, %642) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
    %644 = "stablehlo.broadcast_in_dim"(%629) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi1>) -> tensor<1x3x3xi1>
    %645 = "stablehlo.broadcast_in_dim"(%636) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x3x3xf32>
    %646 = "stablehlo.select"(%644, %645, %643) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
    %647 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %648 = "stablehlo.broadcast_in_dim"(%636) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x3xf32>
    %649 = "stablehlo.broadcast_in_dim"(%639) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x3x3xf32>
    %650 = "stablehlo.select"(%619, %649, %645) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
    %651, %652, %653, %654, %655, %656, %657 = "stablehlo.while"(%647, %647, %613, %648, %648, %646, %650) ({
    ^bb0(%658: tensor<i32>, %659: tensor<i32>, %660: tensor<1x1x3xi32>, %661: tensor<1x1x3xf32>, %662: tensor<1x1x3xf32>, %663: tensor<1x3x3xf32>, %664: tensor<1x3x3xf32>):
      %665 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %666 = "stablehlo.compare"(%659, %665) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %667 = "stablehlo.constant"() {value = dense<180> : tensor<i32>} : () -> tensor<i32>
      %668 = "stablehlo.compare"(%658, %667) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %669 = "stablehlo.and"(%668, %666) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      "stablehlo.return"(%669) : (tensor<i1>) -> ()
    }, {
    ^bb0(%670: tensor<i32>, %671: tensor<i32>, %672: tensor<1x1x3xi32>, %673: tensor<1x1x3xf32>, %674: tensor<1x1x3xf32>, %675: tensor<1x3x3xf32>, %676: tensor<1x3x3xf32>):
      %677 = "stablehlo.transpose"(%674) {permutation = array<i64: 0, 2, 1>} : (tensor<1x1x3xf32>) -> tensor<1x3x1xf32>
      %678 = "stablehlo.broadcast_in_dim"(%677) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xf32>) -> tensor<1x3x3xf32>
      %679 = "stablehlo.multiply"(%678, %675) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %680 = "stablehlo.reshape"(%672) : (tensor<1x1x3xi32>) -> tensor<3x1xi32>
      %681 = "stablehlo.gather"(%675, %680) {dimension_numbers = #stablehlo.gather<offset_dims = [0, 2], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1, 3>} : (tensor<1x3x3xf32>, tensor<3x1xi32>) -> tensor<1x3x3xf32>
      %682 = "stablehlo.add"(%681, %679) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %683 = "stablehlo.transpose"(%673) {permutation = array<i64: 0, 2, 1>} : (tensor<1x1x3xf32>) -> tensor<1x3x1xf32>
      %684 = "stablehlo.broadcast_in_dim"(%683) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xf32>) -> tensor<1x3x3xf32>
      %685 = "stablehlo.multiply"(%684, %682) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %686 = "stablehlo.subtract"(%675, %685) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %687 = "stablehlo.broadcast_in_dim"(%674) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
      %688 = "stablehlo.multiply"(%687, %686) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %689 = "stablehlo.gather"(%686, %680) {dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], collapsed_slice_dims = [2], start_index_map = [2], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3, 1>} : (tensor<1x3x3xf32>, tensor<3x1xi32>) -> tensor<1x3x3xf32>
      %690 = "stablehlo.add"(%689, %688) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %691 = "stablehlo.broadcast_in_dim"(%673) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
      %692 = "stablehlo.multiply"(%691, %690) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %693 = "stablehlo.subtract"(%686, %692) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %694 = "stablehlo.multiply"(%687, %676) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %695 = "stablehlo.gather"(%676, %680) {dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], collapsed_slice_dims = [2], start_index_map = [2], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3, 1>} : (tensor<1x3x3xf32>, tensor<3x1xi32>) -> tensor<1x3x3xf32>
      %696 = "stablehlo.add"(%695, %694) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %697 = "stablehlo.multiply"(%691, %696) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %698 = "stablehlo.subtract"(%676, %697) : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %699 = "stablehlo.iota"() {iota_dimension = 2 : i64} : () -> tensor<1x1x3xi32>
      %700 = "stablehlo.constant"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
      %701 = "stablehlo.constant"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %702 = "stablehlo.compare"(%700, %701) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %703 = "stablehlo.constant"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
      %704 = "stablehlo.compare"(%700, %703) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %705 = "stablehlo.constant"() {value = dense<-2147483648> : tensor<i32>} : () -> tensor<i32>
      %706 = "stablehlo.compare"(%670, %705) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %707 = "stablehlo.and"(%706, %704) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %708 = "stablehlo.or"(%702, %707) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %709 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
      %710 = "stablehlo.select"(%708, %709, %700) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
      %711 = "stablehlo.remainder"(%670, %710) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %712 = "stablehlo.select"(%702, %670, %711) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
      %713 = "stablehlo.add"(%712, %700) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %714 = "stablehlo.broadcast_in_dim"(%713) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
      %715 = "stablehlo.subtract"(%714, %699) : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi32>
      %716 = "stablehlo.broadcast_in_dim"(%700) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
      %717 = "stablehlo.broadcast_in_dim"(%701) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
      %718 = "stablehlo.compare"(%716, %717) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi1>
      %719 = "stablehlo.broadcast_in_dim"(%703) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
      %720 = "stablehlo.compare"(%716, %719) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi1>
      %721 = "stablehlo.broadcast_in_dim"(%705) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
      %722 = "stablehlo.compare"(%715, %721) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi1>
      %723 = "stablehlo.and"(%722, %720) : (tensor<1x1x3xi1>, tensor<1x1x3xi1>) -> tensor<1x1x3xi1>
      %724 = "stablehlo.or"(%718, %723) : (tensor<1x1x3xi1>, tensor<1x1x3xi1>) -> tensor<1x1x3xi1>
      %725 = "stablehlo.broadcast_in_dim"(%709) {broadcast_dimensions = array<i64>} : (tensor<i32>) -> tensor<1x1x3xi32>
      %726 = "stablehlo.select"(%724, %725, %716) : (tensor<1x1x3xi1>, tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi32>
      %727 = "stablehlo.remainder"(%715, %726) : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi32>
      %728 = "stablehlo.select"(%718, %715, %727) : (tensor<1x1x3xi1>, tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi32>
      %729 = "stablehlo.iota"() {iota_dimension = 1 : i64} : () -> tensor<1x3x1xi32>
      %730 = "stablehlo.broadcast_in_dim"(%729) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x3x1xi32>) -> tensor<1x3x3xi32>
      %731 = "stablehlo.broadcast_in_dim"(%699) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xi32>) -> tensor<1x3x3xi32>
      %732 = "stablehlo.compare"(%730, %731) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x3x3xi32>, tensor<1x3x3xi32>) -> tensor<1x3x3xi1>
      %733 = "stablehlo.constant"() {value = dense<0.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %734 = "stablehlo.broadcast_in_dim"(%733) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x3x3xf32>
      %735 = "stablehlo.select"(%732, %693, %734) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %736 = "stablehlo.reduce"(%735, %733) ({
      ^bb0(%737: tensor<f32>, %738: tensor<f32>):
        %739 = "stablehlo.add"(%737, %738) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        "stablehlo.return"(%739) : (tensor<f32>) -> ()
      }) {dimensions = array<i64: 1>} : (tensor<1x3x3xf32>, tensor<f32>) -> tensor<1x3xf32>
      %740 = "stablehlo.reshape"(%736) : (tensor<1x3xf32>) -> tensor<1x1x3xf32>
      %741 = "stablehlo.reshape"(%728) : (tensor<1x1x3xi32>) -> tensor<3x1xi32>
      %742 = "stablehlo.gather"(%740, %741) {dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], collapsed_slice_dims = [2], start_index_map = [2], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1, 1>} : (tensor<1x1x3xf32>, tensor<3x1xi32>) -> tensor<1x1x3xf32>
      %743 = "stablehlo.gather"(%693, %741) {dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], collapsed_slice_dims = [2], start_index_map = [2], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3, 1>} : (tensor<1x3x3xf32>, tensor<3x1xi32>) -> tensor<1x3x3xf32>
      %744 = "stablehlo.select"(%732, %743, %734) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
      %745 = "stablehlo.reduce"(%744, %733) ({
      ^bb0(%746: tensor<f32>, %747: tensor<f32>):
        %748 = "stablehlo.add"(%746, %747) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        "stablehlo.return"(%748) : (tensor<f32>) -> ()
      }) {dimensions = array<i64: 1>} : (tensor<1x3x3xf32>, tensor<f32>) -> tensor<1x3xf32>
      %749 = "stablehlo.reshape"(%745) : (tensor<1x3xf32>) -> tensor<1x1x3xf32>
      %750 = "stablehlo.abs"(%742) : (tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %751 = "stablehlo.abs"(%740) : (tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %752 = "stablehlo.add"(%751, %750) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %753 = "stablehlo.constant"() {value = dense<1.25000000e-01> : tensor<f32>} : () -> tensor<f32>
      %754 = "stablehlo.broadcast_in_dim"(%753) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x3xf32>
      %755 = "stablehlo.add"(%752, %754) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %756 = "stablehlo.constant"() {value = dense<1.19209290e-07> : tensor<f32>} : () -> tensor<f32>
      %757 = "stablehlo.broadcast_in_dim"(%756) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x3xf32>
      %758 = "stablehlo.multiply"(%757, %755) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %759 = "stablehlo.abs"(%749) : (tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %760 = "stablehlo.compare"(%759, %758) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xi1>
      %761 = "stablehlo.broadcast_in_dim"(%733) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x3xf32>
      %762 = "stablehlo.compare"(%759, %761) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xi1>
      %763 = "stablehlo.constant"() {value = dense<1.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %764 = "stablehlo.broadcast_in_dim"(%763) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x3xf32>
      %765 = "stablehlo.select"(%762, %764, %759) : (tensor<1x1x3xi1>, tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %766 = "stablehlo.constant"() {value = dense<2.00000000e+00> : tensor<f32>} : () -> tensor<f32>
      %767 = "stablehlo.broadcast_in_dim"(%766) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x3xf32>
      %768 = "stablehlo.multiply"(%767, %765) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %769 = "stablehlo.subtract"(%742, %740) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %770 = "stablehlo.divide"(%769, %768) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %771 = "stablehlo.multiply"(%770, %770) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %772 = "stablehlo.add"(%771, %764) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %773 = "stablehlo.sqrt"(%772) : (tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %774 = "stablehlo.abs"(%770) : (tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %775 = "stablehlo.add"(%774, %773) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %776 = "stablehlo.divide"(%764, %775) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %777 = "stablehlo.subtract"(%761, %776) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %778 = "stablehlo.compare"(%770, %761) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xi1>
      %779 = "stablehlo.select"(%778, %777, %776) : (tensor<1x1x3xi1>, tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %780 = "stablehlo.compare"(%699, %728) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type SIGNED>} : (tensor<1x1x3xi32>, tensor<1x1x3xi32>) -> tensor<1x1x3xi1>
      %781 = "stablehlo.and"(%760, %780) : (tensor<1x1x3xi1>, tensor<1x1x3xi1>) -> tensor<1x1x3xi1>
      %782 = "stablehlo.select"(%781, %779, %761) : (tensor<1x1x3xi1>, tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %783 = "stablehlo.multiply"(%782, %782) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %784 = "stablehlo.add"(%783, %764) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %785 = "stablehlo.sqrt"(%784) : (tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %786 = "stablehlo.divide"(%782, %785) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %787 = "stablehlo.divide"(%749, %765) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %788 = "stablehlo.multiply"(%786, %787) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %789 = "stablehlo.gather"(%788, %741) {dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], collapsed_slice_dims = [2], start_index_map = [2], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1, 1>} : (tensor<1x1x3xf32>, tensor<3x1xi32>) -> tensor<1x1x3xf32>
      %790 = "stablehlo.subtract"(%788, %789) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %791 = "stablehlo.add"(%785, %764) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %792 = "stablehlo.divide"(%782, %791) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %793 = "stablehlo.multiply"(%792, %787) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %794 = "stablehlo.gather"(%793, %741) {dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], collapsed_slice_dims = [2], start_index_map = [2], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1, 1>} : (tensor<1x1x3xf32>, tensor<3x1xi32>) -> tensor<1x1x3xf32>
      %795 = "stablehlo.subtract"(%793, %794) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %796 = "stablehlo.abs"(%790) : (tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
      %797 = "stablehlo.compare"(%796, %761) {comparison_direction = #stablehlo<comparison_direction GT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xi1>
      %798 = "stablehlo.constant"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
      %799 = "stablehlo.reduce"(%797, %798) ({
      ^bb0(%800: tensor<i1>, %801: tensor<i1>):
        %802 = "stablehlo.or"(%800, %801) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        "stablehlo.return"(%802) : (tensor<i1>) -> ()
      }) {dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xi1>, tensor<i1>) -> tensor<i1>
      %803 = "stablehlo.add"(%670, %709) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %804 = "stablehlo.add"(%671, %709) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %805 = "stablehlo.select"(%799, %701, %804) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%803, %805, %728, %790, %795, %693, %698) : (tensor<i32>, tensor<i32>, tensor<1x1x3xi32>, tensor<1x1x3xf32>, tensor<1x1x3xf32>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> ()
    }) : (tensor<i32>, tensor<i32>, tensor<1x1x3xi32>, tensor<1x1x3xf32>, tensor<1x1x3xf32>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> (tensor<i32>, tensor<i32>, tensor<1x1x3xi32>, tensor<1x1x3xf32>, tensor<1x1x3xf32>, tensor<1x3x3xf32>, tensor<1x3x3xf32>)
    %806 = "stablehlo.select"(%619, %656, %645) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
    %807 = "stablehlo.reduce"(%806, %636) ({
    ^bb0(%808: tensor<f32>, %809: tensor<f32>):
      %810 = "stablehlo.add"(%808, %809) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%810) : (tensor<f32>) -> ()
    }) {dimensions = array<i64: 1>} : (tensor<1x3x3xf32>, tensor<f32>) -> tensor<1x3xf32>
    %811 = "stablehlo.reshape"(%807) : (tensor<1x3xf32>) -> tensor<1x1x3xf32>
    %812, %813 = "stablehlo.sort"(%811, %811) ({
    ^bb0(%814: tensor<f32>, %815: tensor<f32>, %816: tensor<f32>, %817: tensor<f32>):
      %818 = "stablehlo.compare"(%815, %815) {comparison_direction = #stablehlo<comparison_direction NE>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %819 = "stablehlo.compare"(%814, %814) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %820 = "stablehlo.and"(%819, %818) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %821 = "stablehlo.compare"(%814, %815) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %822 = "stablehlo.or"(%821, %820) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      "stablehlo.return"(%822) : (tensor<i1>) -> ()
    }) {dimension = 2 : i64, is_stable = true} : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> (tensor<1x1x3xf32>, tensor<1x1x3xf32>)
    %823 = "stablehlo.broadcast_in_dim"(%811) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
    %824, %825 = "stablehlo.sort"(%823, %657) ({
    ^bb0(%826: tensor<f32>, %827: tensor<f32>, %828: tensor<f32>, %829: tensor<f32>):
      %830 = "stablehlo.compare"(%827, %827) {comparison_direction = #stablehlo<comparison_direction NE>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %831 = "stablehlo.compare"(%826, %826) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %832 = "stablehlo.and"(%831, %830) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %833 = "stablehlo.compare"(%826, %827) {comparison_direction = #stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type FLOAT>} : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %834 = "stablehlo.or"(%833, %832) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      "stablehlo.return"(%834) : (tensor<i1>) -> ()
    }) {dimension = 2 : i64, is_stable = true} : (tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> (tensor<1x3x3xf32>, tensor<1x3x3xf32>)
    %835 = "stablehlo.broadcast_in_dim"(%641) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xf32>) -> tensor<1x1x3xf32>
    %836 = "stablehlo.multiply"(%813, %835) : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
    %837 = "stablehlo.constant"() {value = dense<0x7FC00000> : tensor<f32>} : () -> tensor<f32>
    %838 = "stablehlo.broadcast_in_dim"(%629) {broadcast_dimensions = array<i64: 0, 1, 2>} : (tensor<1x1x1xi1>) -> tensor<1x1x3xi1>
    %839 = "stablehlo.broadcast_in_dim"(%837) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x1x3xf32>
    %840 = "stablehlo.select"(%838, %839, %836) : (tensor<1x1x3xi1>, tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
    %841 = "stablehlo.broadcast_in_dim"(%837) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<1x3x3xf32>
    %842 = "stablehlo.select"(%644, %841, %825) : (tensor<1x3x3xi1>, tensor<1x3x3xf32>, tensor<1x3x3xf32>) -> tensor<1x3x3xf32>
    %843 = "stablehlo.reshape"(%840) : (tensor<1x1x3xf32>) -> tensor<3xf32>
    %844 = "stablehlo.reshape"(%842) : (tensor<1x3x3xf32>) -> tensor<3x3xf32>
    "func.return"(%843, %844) : (tensor<3xf32>, tensor<3x3xf32>) -> ()
  }
}
