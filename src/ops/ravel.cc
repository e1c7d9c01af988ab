// SPDX-License-Identifier: Apache-2.0
// Joining a tree's leaves into one vector, and cutting it up again.

#include "tenzr/ops/ravel.h"

#include "common/format.h"
#include "ops/axes.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::detail {

Array RavelLeaves(const Arrays& leaves) {
  Arrays vectors;
  for (const Array& leaf : leaves) vectors.push_back(tenzr::Flatten(leaf));
  return vectors.empty() ? Array::Zeros({0}) : Concatenate(vectors);
}

Arrays UnravelLeaves(const Array& vector, const std::vector<ArrayType>& types) {
  int64_t total = 0;
  for (const ArrayType& type : types) total += type.shape.NumElements();
  if (vector.shape() != Shape{total})
    Fail("Ravel: the tree needs a vector of {} elements, got {}", total, vector.type());
  Arrays leaves;
  int64_t start = 0;
  for (const auto& [shape, dtype] : types) {
    leaves.push_back(Astype(
        plax::Reshape(SliceAlong(vector, 0, start, start + shape.NumElements()), shape), dtype));
    start += shape.NumElements();
  }
  return leaves;
}

}  // namespace tenzr::detail
