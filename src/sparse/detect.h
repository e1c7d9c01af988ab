// SPDX-License-Identifier: Apache-2.0
// Which elements of a linear program's results depend on which of its variables.
#pragma once

// The program is run on facts in place of numbers. An array is either known outright, as indices
// and loop counters are, or has a SetId for each element. An op that only moves elements moves the
// IDs, by its own kernel. A sum unites sets, and a product with a zero is zero.
//
// The program is a derivative, and the variables are its tangents. So only linear ops ever see a
// set, and what has no derivative, such as a comparison or StopGradient, needs no rule here.

#include <optional>

#include "kernels/kernels.h"
#include "sparse/index_sets.h"
#include "tenzr/sparse/sparse.h"
#include "txpr/op_table.h"

namespace tenzr::sparse {

using detail::Tensor;

struct Fact {
  Tensor tensor;  // The values if it is known, and otherwise int32 IDs.
  bool is_known;
};
using Facts = std::vector<Fact>;

// The inputs are `parameters`, of which those that have no value are unknown, and then the
// variables.
SparsityPattern DetectPattern(const Txpr& program,
                              const std::vector<std::optional<Tensor>>& parameters,
                              int64_t max_entries);

// What the rules share. IDs are dense, and a rule may overwrite those that only it holds.
Tensor IdsOf(Fact fact);
Tensor Filled(const Shape& shape, SetId id);
inline std::span<SetId> Elements(const Tensor& ids) {
  return {ids.data<SetId>(), static_cast<size_t>(ids.size())};
}
// The op's kernel, on operands of any types that it takes.
Tensor Moved(const Primitive& primitive, kernels::Tensors operands);
// Each element becomes the union of all that differ from it only along these axes.
Tensor Spread(IndexSets& sets, const Tensor& ids, const Ints& axes);

// rules.cc: the IDs of the results of any op but control flow.
kernels::Tensors ApplyRule(IndexSets& sets, const Primitive& primitive, Facts operands,
                           const Types& results);
// rules_indexing.cc: dynamic slices and updates, gather, and a scatter without a region.
Tensor IndexingRule(IndexSets& sets, const Primitive& primitive, Facts operands);
// rules_windows.cc: convolution, and the ops with WindowAttrs that have no region.
Tensor WindowRule(IndexSets& sets, const Primitive& primitive, const kernels::Tensors& operands,
                  const Shape& result);

}  // namespace tenzr::sparse
