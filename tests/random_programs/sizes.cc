// SPDX-License-Identifier: Apache-2.0
// The boundaries, taken from the cost model so that they move with it.

#include "random_programs/sizes.h"

#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"

namespace tenzr::test {
namespace {

namespace cost = backend::cpu::cost;

// Every vector and every panel, of any type on any target, is as wide as one of these.
constexpr int64_t kWidths[] = {2, 4, 8, 16, 32, 64};
constexpr int64_t kThresholds[] = {cost::kMaxUnrolledAxis,
                                   cost::kMaxTileRows / 2,
                                   cost::kMaxUnpackedRows,
                                   cost::kMinRows,
                                   cost::kMaxTileRows,
                                   cost::kMinRepackReuse,
                                   cost::kMinSharingRows,
                                   cost::kMinSecondAxis,
                                   backend::cpu::kMaxSingleTerms,
                                   cost::kGoodSharingRows,
                                   cost::kMinLongRow,
                                   cost::kMaxBlockTerms,
                                   cost::kMaxBlockTerms * 3 / 2,
                                   cost::kMinScatterBlockBytes / 4,
                                   cost::kMaxSmallElements,
                                   cost::kSmallNest};
// The last two are the numbers of threads that plans are made for.
constexpr int64_t kMultiples[] = {1, 1, 1, 2, 3, 16};

int64_t Boundary(std::mt19937_64& engine) {
  const int64_t unit = engine() % 2 == 0 ? kWidths[engine() % std::size(kWidths)]
                                         : kThresholds[engine() % std::size(kThresholds)];
  return unit * kMultiples[engine() % std::size(kMultiples)];
}

// One past a boundary comes most often, since a part of size 1 loses an axis.
int64_t Beside(std::mt19937_64& engine, int64_t size) {
  return size + std::min<int64_t>(engine() % 4, 2) - 1;
}

}  // namespace

int64_t BoundarySize(std::mt19937_64& engine, int64_t most) {
  while (true) {
    const int64_t size = Beside(engine, Boundary(engine));
    if (size <= std::max<int64_t>(most, 1)) return size;
  }
}

int64_t ColumnCount(std::mt19937_64& engine, int64_t most) {
  const int64_t width = kWidths[2 + engine() % (std::size(kWidths) - 2)];
  const int64_t size = Beside(engine, width * static_cast<int64_t>(1 + engine() % 2));
  return size <= most && engine() % 3 != 0 ? size : BoundarySize(engine, most);
}

Ints BoundaryDims(std::mt19937_64& engine, int64_t rank, int64_t elements) {
  Ints dims;
  while (std::ssize(dims) + 1 < rank) {
    dims.push_back(BoundarySize(engine, elements / Product(dims) / 2));
  }
  if (rank == 0) return dims;
  // One axis takes what is left, rounded down to a multiple of a boundary.
  const int64_t room = elements / Product(dims) - 1;
  int64_t unit = Boundary(engine);
  while (unit > std::max<int64_t>(room / 2, 2)) unit = Boundary(engine);
  dims.push_back(std::max<int64_t>(Beside(engine, room / unit * unit), 1));
  for (size_t i = 1; i < dims.size(); ++i) std::swap(dims[i], dims[engine() % (i + 1)]);
  return dims;
}

}  // namespace tenzr::test
