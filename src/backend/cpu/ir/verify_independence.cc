// SPDX-License-Identifier: Apache-2.0
// The proof that the iterations and tiles of a kernel each keep to their own elements.

#include "backend/cpu/ir/element_set.h"
#include "backend/cpu/ir/verify_block.h"
#include "backend/cpu/ir/verify_elements.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// Whether each row has columns of its own in the buffer, taken as a matrix. An offset is then
// row * width + column, apart from multiples of rows * width, and all the columns lie within one
// width. A column may depend on data, as a scatter's does.
bool RowsOwnColumns(const Kernel& kernel, BufferId buffer) {
  Ints widths;
  int64_t low = INT64_MAX, high = INT64_MIN;
  for (const Nest& nest : kernel.nests) {
    ForEachAccess(nest, [&](BufferId accessed, ExprId offset, const Store*) {
      if (accessed != buffer) return;
      const Expr& index = nest.exprs[offset];
      const bool is_sum = index.kind == Expr::kSum;
      const ExprIds terms = is_sum ? index.args : ExprIds{offset};
      const Ints factors = is_sum ? index.factors : Ints{1};
      const size_t row = std::ranges::find_if(terms,
                                              [&](ExprId id) {
                                                return nest.exprs[id].kind == Expr::kAxis &&
                                                       nest.exprs[id].value == 0;
                                              }) -
                         terms.begin();
      widths.push_back(row < terms.size() ? factors[row] : 0);
      if (row == terms.size()) return;
      int64_t least = is_sum ? index.value : 0, most = least;
      for (size_t i = 0; i < terms.size(); ++i) {
        if (i == row || factors[i] % (kernel.rows() * factors[row]) == 0) continue;
        const Expr& term = nest.exprs[terms[i]];
        least += factors[i] * (factors[i] > 0 ? term.low : term.high);
        most += factors[i] * (factors[i] > 0 ? term.high : term.low);
      }
      low = std::min(low, least);
      high = std::max(high, most);
    });
  }
  return widths == Ints(widths.size(), widths[0]) && widths[0] != 0 &&
         high - low < std::abs(widths[0]);
}

// No two iterations store to one element, and a load meets a store only in the same iteration.
void CheckIterations(const Nest& nest, BufferId buffer) {
  ElementSet stored;
  ExprIds offsets;
  int64_t count = 0;
  bool is_placed_by_data = false;
  for (const Store& store : nest.stores) {
    if (store.buffer != buffer) continue;
    stored.Add(ValuesOf(nest, store.offset));
    int64_t iterations = 1;
    for (int64_t axis = 0; axis < nest.rank(); ++axis) {
      if (!store.Reduces() || !nest.IsInner(axis)) iterations *= nest.extents[axis];
    }
    count += iterations;
    if (!store.Reduces()) offsets.push_back(store.offset);
    is_placed_by_data = is_placed_by_data || DependsOnData(nest.exprs, store.offset);
  }
  Require(stored.Count() == count, "two iterations write one element of b{}", buffer);
  ForEachAccess(nest, [&](BufferId accessed, ExprId offset, const Store* store) {
    if (accessed != buffer || store != nullptr || Has(offsets, offset)) return;
    Require(!is_placed_by_data && !DependsOnData(nest.exprs, offset) &&
                !stored.FirstShared(ValuesOf(nest, offset)),
            "an iteration reads an element of b{} that another writes", buffer);
  });
}

// Where one nest has the buffer to itself, independent iterations make independent tiles. They do
// not if the nest is ordered, or reduces over the rows.
void CheckTiles(const Plan& plan, const Kernel& kernel, BufferId buffer) {
  int64_t users = 0;
  bool is_ordered = false;
  for (const Nest& nest : kernel.nests) {
    if (!Has(BuffersOf(nest), buffer)) continue;
    ++users;
    is_ordered = is_ordered || nest.is_ordered;
    // Such a reduction gets its accumulators some passes after its tiles.
    Require(!plan.is_assigned || !nest.IsInner(0) ||
                std::ranges::none_of(nest.stores,
                                     [&](const Store& store) {
                                       return store.buffer == buffer && store.Accumulates();
                                     }),
            "tiles divide a reduction to b{}, which is not their task's own", buffer);
  }
  Require((users == 1 && !is_ordered) || RowsOwnColumns(kernel, buffer),
          "a tile touches an element of b{} that another writes", buffer);
}

}  // namespace

void VerifyIndependence(const Plan& plan, const Kernel& kernel) {
  for (const BufferId id : StepOf(kernel).writes) {
    const auto part = std::ranges::find(kernel.task_buffers, id, &TaskBuffer::buffer);
    const bool is_shared = part == kernel.task_buffers.end();
    if (!is_shared && part->row_size == 0) continue;  // A task's accumulators.
    for (const Nest& nest : kernel.nests) {
      const bool stores = std::ranges::count(nest.stores, id, &Store::buffer) > 0;
      // Scalar code does its loads first, and its stores in order.
      if (stores && nest.rank() > 0 && !nest.is_ordered) CheckIterations(nest, id);
      Require(is_shared || StaysInRow(nest, id, part->row_size * kernel.rows()),
              "b{} holds one tile, but a nest leaves its row", id);
    }
    if (is_shared && kernel.tile > 0) CheckTiles(plan, kernel, id);
  }
}

}  // namespace tenzr::backend::cpu
