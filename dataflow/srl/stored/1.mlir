"srl.kernel"() ({
  "srl.assume"() {text = "a \22quoted\22 claim"} : () -> ()
  %0 = "srl.input"() {name = "n"} : () -> ui8
  %1 = "srl.input"() {name = "k"} : () -> si64
  %2 = "srl.input"() {name = "a"} : () -> f32
  %3 = "srl.input"() {name = "p"} : () -> !srl.pointer<ui16>
  %4 = "srl.input"() {name = "flag"} : () -> i1
  %5 = "srl.output"() {name = "low"} : () -> !srl.variable<si64>
  %6 = "srl.output"() {name = "high"} : () -> !srl.variable<f32>
  %7 = "srl.output"() {name = "same"} : () -> !srl.variable<i1>
  %8 = "srl.constant"() {value = "-1"} : () -> si64
  %9 = "srl.sub"(%8, %1) : (si64, si64) -> si64
  %10 = "srl.constant"() {value = "2"} : () -> si64
  %11 = "srl.add"(%1, %10) : (si64, si64) -> si64
  %12 = "srl.mul"(%1, %11) : (si64, si64) -> si64
  %13 = "srl.widen"(%0) : (ui8) -> si64
  %14 = "srl.dim"(%9, %12, %13) {name = "d"} : (si64, si64, si64) -> !srl.dimension
  %15 = "srl.constant"() {value = "0"} : () -> si64
  %16 = "srl.constant"() {value = "0"} : () -> si64
  %17 = "srl.constant"() {value = "3"} : () -> si64
  %18 = "srl.constant"() {value = "2"} : () -> si64
  %19 = "srl.modifier"(%18) {dim = 0 : i64, field = "init"} : (si64) -> !srl.modification
  %20 = "srl.neg"(%1) : (si64) -> si64
  %21 = "srl.modifier"(%20) {dim = 0 : i64, field = "step"} : (si64) -> !srl.modification
  %22 = "srl.constant"() {value = "-1"} : () -> si64
  %23 = "srl.modifier"(%22) {dim = 0 : i64, field = "length"} : (si64) -> !srl.modification
  %24 = "srl.dim"(%15, %16, %17, %19, %21, %23) {name = "e"} : (si64, si64, si64, !srl.modification, !srl.modification, !srl.modification) -> !srl.dimension
  %25 = "srl.create_input_stream"(%3, %14, %24) {name = "s"} : (!srl.pointer<ui16>, !srl.dimension, !srl.dimension) -> !srl.input_stream<ui16>
  %26 = "srl.get_control_dim"(%25) {dim = 1 : i64} : (!srl.input_stream<ui16>) -> !srl.dimension
  "srl.while_present"(%26) ({
    %27 = "srl.index"() {name = "row"} : () -> si64
    %28 = "srl.read"(%25) : (!srl.input_stream<ui16>) -> ui16
    %29 = "srl.convert"(%28) : (ui16) -> si64
    %30 = "srl.let"(%29) {name = "x"} : (si64) -> si64
    %31 = "srl.read"(%5) : (!srl.variable<si64>) -> si64
    %32 = "srl.sub"(%27, %1) : (si64, si64) -> si64
    %33 = "srl.sub"(%30, %32) : (si64, si64) -> si64
    %34 = "srl.constant"() {value = "3"} : () -> si64
    %35 = "srl.rem"(%1, %34) : (si64, si64) -> si64
    %36 = "srl.div"(%33, %35) : (si64, si64) -> si64
    %37 = "srl.constant"() {value = "2"} : () -> si64
    %38 = "srl.shl"(%36, %37) : (si64, si64) -> si64
    %39 = "srl.shr"(%38, %27) : (si64, si64) -> si64
    %40 = "srl.not"(%30) : (si64) -> si64
    %41 = "srl.xor"(%39, %40) : (si64, si64) -> si64
    %42 = "srl.constant"() {value = "-9223372036854775808"} : () -> si64
    %43 = "srl.neg"(%30) : (si64) -> si64
    %44 = "srl.abs"(%43) : (si64) -> si64
    %45 = "srl.and"(%42, %44) : (si64, si64) -> si64
    %46 = "srl.or"(%41, %45) : (si64, si64) -> si64
    %47 = "srl.min"(%31, %46) : (si64, si64) -> si64
    "srl.write"(%5, %47) : (!srl.variable<si64>, si64) -> ()
    %48 = "srl.read"(%6) : (!srl.variable<f32>) -> f32
    %49 = "srl.le"(%30, %1) : (si64, si64) -> i1
    %50 = "srl.ne"(%30, %27) : (si64, si64) -> i1
    %51 = "srl.or"(%49, %50) : (i1, i1) -> i1
    %52 = "srl.not"(%51) : (i1) -> i1
    %53 = "srl.and"(%4, %52) : (i1, i1) -> i1
    %54 = "srl.constant"() {value = "-0.0"} : () -> f32
    %55 = "srl.constant"() {value = "1e-40"} : () -> f32
    %56 = "srl.gt"(%2, %55) : (f32, f32) -> i1
    %57 = "srl.neg"(%2) : (f32) -> f32
    %58 = "srl.neg"(%57) : (f32) -> f32
    %59 = "srl.constant"() {value = "nan"} : () -> f32
    %60 = "srl.select"(%56, %58, %59) : (i1, f32, f32) -> f32
    %61 = "srl.convert"(%30) : (si64) -> f32
    %62 = "srl.mul"(%60, %61) : (f32, f32) -> f32
    %63 = "srl.select"(%53, %54, %62) : (i1, f32, f32) -> f32
    %64 = "srl.sub"(%48, %63) : (f32, f32) -> f32
    "srl.write"(%6, %64) : (!srl.variable<f32>, f32) -> ()
    llvm.unreachable
  }) : (!srl.dimension) -> ()
  %65 = "srl.read"(%6) : (!srl.variable<f32>) -> f32
  %66 = "srl.eq"(%65, %2) : (f32, f32) -> i1
  %67 = "srl.constant"() {value = "true"} : () -> i1
  %68 = "srl.xor"(%66, %67) : (i1, i1) -> i1
  "srl.write"(%7, %68) : (!srl.variable<i1>, i1) -> ()
  %69 = "srl.constant"() {value = "9"} : () -> ui8
  %70 = "srl.ne"(%0, %69) : (ui8, ui8) -> i1
  "srl.require"(%70) : (i1) -> ()
  %71 = "srl.constant"() {value = "0"} : () -> si64
  %72 = "srl.constant"() {value = "1"} : () -> si64
  %73 = "srl.constant"() {value = "1"} : () -> si64
  %74 = "srl.dim"(%71, %72, %73) {name = "t"} : (si64, si64, si64) -> !srl.dimension
  %75 = "srl.create_output_stream"(%3, %74) {name = "o"} : (!srl.pointer<ui16>, !srl.dimension) -> !srl.output_stream<ui16>
  %76 = "srl.constant"() {value = "1"} : () -> f32
  %77 = "srl.add"(%2, %76) : (f32, f32) -> f32
  %78 = "srl.constant"() {value = "2"} : () -> f32
  %79 = "srl.max"(%77, %78) : (f32, f32) -> f32
  %80 = "srl.sqrt"(%79) : (f32) -> f32
  %81 = "srl.var"(%80) {name = "v"} : (f32) -> !srl.variable<f32>
  %82 = "srl.read"(%81) : (!srl.variable<f32>) -> f32
  %83 = "srl.ge"(%82, %2) : (f32, f32) -> i1
  %84 = "srl.constant"() {value = "0"} : () -> si64
  %85 = "srl.lt"(%1, %84) : (si64, si64) -> i1
  %86 = "srl.and"(%83, %85) : (i1, i1) -> i1
  %87 = "srl.convert"(%86) : (i1) -> ui16
  "srl.write"(%75, %87) : (!srl.output_stream<ui16>, ui16) -> ()
  llvm.unreachable
}) {name = "operators", version = 1 : i64} : () -> ()
