// SPDX-License-Identifier: Apache-2.0
// The innermost part of a product, as a function that all products of the same shape of tile share.
#pragma once

#include "backend/cpu/codegen/builder.h"
#include "backend/cpu/ir/structure.h"

namespace tenzr::backend::cpu {

// A tile is described by a nest with one store, whose inner axes come last. Each load has a buffer
// of its own. A stride of kStrideAtRunTime stands for one that is an argument. So is the length of
// each inner loop, of whose extent only the remainder by the lanes counts.
inline constexpr int64_t kStrideAtRunTime = 1'000'003;

struct Tile {
  Structure structure;
  std::vector<std::pair<BufferId, ExprId>> accesses;  // The product's loads, and then its store.
  // The numbers that its function gets: the strides, by access and then axis, and how many bytes to
  // prefetch for each term.
  Ints strides;
  int64_t cursor_step = 0;
  int64_t ragged_lanes = 0;  // If not 0, the last vector is whole, but only so many lanes count.
};

// What changes from call to call.
struct TileArguments {
  Vals addresses;  // The first of each access.
  Vals lengths;
  Val adds;    // Whether the sums are added to what the result holds.
  Val cursor;  // Where prefetching goes on from.
};

class TileFunctions {
 public:
  // Calls the tile at position `choice`. Returns the next cursor.
  Val Call(Ir& ir, const std::vector<Tile>& tiles, Val choice, const TileArguments& arguments);

 private:
  Val FunctionOf(const Ir& caller, const Tile& tile, const TileArguments& arguments);

  std::unordered_map<Structure, Val, Structure::Hash> functions_[2];  // By whether there is a mask.
};

}  // namespace tenzr::backend::cpu
