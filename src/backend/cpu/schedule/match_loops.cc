// SPDX-License-Identifier: Apache-2.0
// Gives a nest its producer's loops, since only nests with the same loops merge.

// Earlier passes simplify each nest's loops alone, so two nests over one array may differ. A
// producer of [n, m, 3] may run over (n, m) with three stores, while its consumer has joined the
// last two axes and runs over (n, 3 m). Splitting the consumer's axis, and unrolling what is left
// over, undoes that.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/loops.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/cpu/schedule/rewrite.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// The nest with loops of these extents, if splitting its own and unrolling the rest gives them.
std::optional<Nest> WithExtents(Nest nest, const Ints& extents) {
  const int64_t rank = std::ssize(extents);
  for (int64_t axis = 1; axis < rank; ++axis) {
    if (axis >= nest.rank() || nest.extents[axis] % extents[axis] != 0) return std::nullopt;
    const int64_t rest = nest.extents[axis] / extents[axis];
    if (rest > 1) nest = Split(nest, axis, rest);
  }
  const int64_t copies = Product(Part(nest.extents, rank));
  if (nest.inner >> rank != 0 || copies * nest.exprs.size() > cost::kMaxLoopExprs / 2)
    return std::nullopt;
  return Unrolled(nest, rank);
}

// Whether the consumer loads from the producer, and only what that stores in the same iteration.
bool TakesValuesOf(const Nest& producer, const Nest& consumer) {
  bool takes_some = false;
  bool takes_all = true;
  ForEachAccess(consumer, [&](BufferId buffer, ExprId offset, const Store* own) {
    if (own != nullptr || std::ranges::count(producer.stores, buffer, &Store::buffer) == 0) return;
    const std::optional<Ints> form = consumer.exprs.Affine(offset, consumer.rank());
    takes_some = true;
    takes_all = takes_all && form && std::ranges::any_of(producer.stores, [&](const Store& store) {
                  return store.buffer == buffer && store.mode == Store::kPlain &&
                         producer.exprs.Affine(store.offset, producer.rank()) == form;
                });
  });
  return takes_some && takes_all;
}

}  // namespace

void MatchProducerLoops(Plan& plan) {
  ForEachKernel(plan, [](Kernel& kernel) {
    for (size_t i = 1; i < kernel.nests.size(); ++i) {
      Nest& consumer = kernel.nests[i];
      if (consumer.is_ordered || HasScan(consumer) || consumer.role != Role::kPlain) continue;
      for (size_t j = i; j-- > 0;) {
        const Nest& producer = kernel.nests[j];
        if (!Overlap(BuffersOf(producer), BuffersOf(consumer))) continue;
        std::optional<Nest> matched = WithExtents(consumer, producer.extents);
        if (!matched || !TakesValuesOf(producer, *matched)) continue;
        consumer = *std::move(matched);
        break;
      }
    }
  });
}

}  // namespace tenzr::backend::cpu
