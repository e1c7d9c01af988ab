// SPDX-License-Identifier: Apache-2.0
// From a plan to LLVM IR, in layers.
#pragma once

#include "backend/cpu/codegen/builder.h"
#include "backend/cpu/codegen/emit_tile.h"
#include "backend/cpu/ir/plan.h"

namespace tenzr::backend::cpu {

// emit_math.cc: a transcendental function written out, or null if there is no such code for it.
Val EmitMath(Ir& ir, OpCode op, DType dtype, const Vals& args);
// Any costly op on float32 or float64, as a call of one copy that the whole module shares.
Val EmitSharedOp(Ir& ir, OpCode op, DType dtype, Vals args);
// emit_power.cc: for vectors, on a target with FMA.
Val EmitPower(Ir& ir, DType dtype, Val x, Val y);

// emit_float_bits.cc: between float32 and the 16-bit floats, and the ops on a float's bits.
Val WidenHalf(Ir& ir, Val x, DType from);
Val NarrowToHalf(Ir& ir, Val x, DType to);
Val EmitNextAfter(Ir& ir, DType dtype, Val from, Val towards);
Val EmitReducePrecision(Ir& ir, DType dtype, Val x, const ReducePrecisionAttrs& attrs);

// emit_complex.cc. Part 0 is the real one.
Val PartOf(Ir& ir, Val z, DType real, int64_t part);
Val FromParts(Ir& ir, Val x, Val y, DType complex);
// Null for a division or a function.
Val EmitComplexOp(Ir& ir, OpCode op, DType dtype, Val a, Val b);
// One of the types is complex, and neither is a 16-bit float.
Val EmitComplexConvert(Ir& ir, Val x, DType from, DType to);

// emit_ops.cc: any elementwise op, on scalars or on vectors of one width. `operand` is the type of
// the last argument. Of ops on 16-bit floats it has only those that take them as bits.
Val EmitOp(Ir& ir, OpCode op, DType operand, DType result, const Vals& args,
           const Ints& attributes = {});
// Passes the lanes to the op's loop through memory, so that any op can be fused.
Val EmitKernelCall(Ir& ir, OpCode op, DType operand, DType result, const Vals& args);
Val EmitConvert(Ir& ir, Val x, DType from, DType to);
Val EmitCombine(Ir& ir, Combiner combiner, DType dtype, Val a, Val b);
// emit_accumulators.cc: combines the lanes, whose number is a power of two, into a scalar.
Val EmitAcrossLanes(Ir& ir, Combiner combiner, DType dtype, Val vector);

// emit_nest.cc: the loops and stores of a nest. `addresses` follow BuffersOf(nest). If its kernel
// has tiles, the first axis runs from `begin` up to `end`.
struct Rows {
  int64_t tile = 0;
  Val begin = nullptr;
  Val end = nullptr;
};
void EmitNest(Ir& ir, const Plan& plan, const Nest& nest, const Vals& addresses, const Rows& rows,
              TileFunctions& tiles);

}  // namespace tenzr::backend::cpu
