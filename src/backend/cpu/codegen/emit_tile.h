// SPDX-License-Identifier: Apache-2.0
// The innermost part of a product, as a function that all products of the same shape of tile share.
#pragma once

#include "backend/cpu/codegen/builder.h"
#include "backend/cpu/ir/structure.h"

namespace tenzr::backend::cpu {

// A tile is described by a nest with one store, whose inner axes come last. Each load has a buffer
// of its own. Only the strides along the vector axis and the last axis are real. Any other is 1 if
// the access moves that way, and is given at run time. So is the length of each inner loop, of
// whose extent only the remainder by the lanes counts.
struct TileArguments {
  // For each load and then the store: its first address, and its strides in the order of the axes.
  Vals addresses, strides;
  Vals lengths;
  Val adds;  // Whether the sums are added to what the result holds.
  // Where prefetching goes on from, and by how many bytes a term.
  Val cursor, cursor_step;
};

// Whether the access gets its stride along this axis at run time.
bool HasRunTimeStride(const Nest& tile, ExprId offset, int64_t axis);

class TileFunctions {
 public:
  // Returns the next cursor.
  Val Call(Ir& ir, const Structure& tile, const TileArguments& arguments);

 private:
  std::unordered_map<Structure, Val, Structure::Hash> functions_;
};

}  // namespace tenzr::backend::cpu
