// SPDX-License-Identifier: Apache-2.0
// From a plan to LLVM IR, in layers.
#pragma once

#include "backend/cpu/codegen/builder.h"
#include "backend/cpu/codegen/emit_tile.h"
#include "backend/cpu/ir/plan.h"

namespace tenzr::backend::cpu {

// emit_math.cc: one of the functions from which expansions make the rest, or else null.
Val EmitMath(Ir& ir, OpCode op, DType dtype, const Vals& args);
// Any costly op on float32 or float64, as a call of one copy that the whole module shares.
Val EmitSharedOp(Ir& ir, OpCode op, DType dtype, const Vals& args);

// emit_expansion.cc: an op by its expansion. A long one is a call.
Val EmitExpansion(Ir& ir, const ElementProgram& element, const Vals& args);
// Calls the pure function of this name for so many lanes, after having `body` write it if the
// module lacks it. A vector gets a power of two of lanes. The result has `parts` such, of which one
// is taken.
Val CallShared(Ir& ir, const std::string& name, Vals args, DType result,
               const std::function<Val(Ir&, const Vals&)>& body, int64_t parts = 1,
               int64_t part = 0);

// emit_sort.cc: a function for the threads, whose buffers are the keys, the positions and scratch
// memory.
Val SortFunction(const Module& module, const SortRows& sort, Sizes sizes);

// emit_kernel.cc: within a function for the threads, which takes a list of addresses and a range of
// tasks. Each task gets an even share of the items.
Val ListedAddress(Ir& ir, int64_t position);
void ForEachTask(Ir& ir, int64_t items, int64_t tasks,
                 const std::function<void(Val task, Val first, Val last)>& body);

// emit_word_dot.cc: in each lane, `sum` plus the dot product of the terms in the two words.
Val EmitWordDot(Ir& ir, Packing packing, Val sum, Val a, Val b);

// emit_float_bits.cc: between float32 and the 16-bit floats.
Val WidenHalf(Ir& ir, Val x, DType from);
Val NarrowToHalf(Ir& ir, Val x, DType to);

// emit_ops.cc: any elementwise op, on scalars or on vectors of one width. `operand` is the type of
// the last argument. Of ops on 16-bit floats it has only those that take them as bits.
Val EmitOp(Ir& ir, OpCode op, DType operand, DType result, const Vals& args);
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
