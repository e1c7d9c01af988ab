// SPDX-License-Identifier: Apache-2.0
// Sets of a buffer's elements, and the set that an access of a nest touches.
#pragma once

#include "backend/cpu/ir/nest.h"

namespace tenzr::backend::cpu {

// It is kept as runs of consecutive elements, so a whole buffer is one run whatever its size.
class ElementSet {
 public:
  struct Run {
    int64_t begin, end;
  };

  ElementSet() = default;
  ElementSet(int64_t begin, int64_t end) : ElementSet(std::vector{Run{begin, end}}) {}
  // The runs may overlap, and come in any order.
  explicit ElementSet(std::vector<Run> runs);

  int64_t Count() const;
  void Add(const ElementSet& other);
  ElementSet Intersection(const ElementSet& other) const;

  // The first element of `other` that this set has too, and the first that it lacks.
  std::optional<int64_t> FirstShared(const ElementSet& other) const;
  std::optional<int64_t> FirstLacking(const ElementSet& other) const;

  // The union of copies that are moved by each of `shifts`, or by 0, `stride`, 2 `stride`...
  ElementSet At(const Ints& shifts) const;
  ElementSet Repeated(int64_t count, int64_t stride) const;

 private:
  void JoinNeighbours();

  std::vector<Run> runs_;  // Ascending, with a gap between any two.
};

// Whether an index depends on data, as those of gathers, scatters and dynamic slices do.
bool DependsOnData(const Exprs& exprs, ExprId index);

// The values that `index` takes in all the iterations of the nest, with 0 for any data in it.
ElementSet ValuesOf(const Nest& nest, ExprId index);

}  // namespace tenzr::backend::cpu
