// SPDX-License-Identifier: Apache-2.0
// Recognises the regions that Txpr has built in, with fast kernels and derivatives.
#pragma once

#include <optional>

#include "txpr/builder.h"

namespace tenzr::stablehlo {

// A region may compute in wider types than its operands have: converts them to its argument types.
VarIds Promoted(Builder& b, VarIds operands, const Txpr& region);

// Applies a region of scalars to whole arrays of one shape.
VarIds MapRegion(Builder& b, const Txpr& region, const VarIds& arrays);

// The rest take regions that have passed their op's type rule.

// kRegion if it is none of the built-in ones.
Combiner CombinerOf(const Txpr& region);
bool Subtracts(const Txpr& region);

// kMax for `x >= y` and kMin for `x <= y`.
std::optional<Combiner> SelectionOf(const Txpr& region);

// Over (value, index) pairs: kMax if it keeps the first largest or NaN, kMin if the first smallest.
std::optional<Combiner> ArgExtremumOf(const Txpr& region);

// Over (key, payload) pairs: kMax if it keeps its choice while that is >= the next, kMin if <=.
std::optional<Combiner> GatherSelectionOf(const Txpr& region);

// A comparator that orders by its first operands, each breaking the ties of those before.
struct KeyOrder {
  bool descending = false;
  std::vector<bool> is_total;  // For each key, whether it tells -0 from 0 and puts -NaN first.
};
std::optional<KeyOrder> KeyOrderOf(const Txpr& comparator);

}  // namespace tenzr::stablehlo
