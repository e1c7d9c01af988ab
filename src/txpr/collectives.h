// SPDX-License-Identifier: Apache-2.0
// What collectives have in common: their axis and their groups.
#pragma once

#include "txpr/op_table.h"

namespace tenzr {

// How many replicas take part in each exchange.
inline int64_t GroupSize(const CollectiveAttrs& attrs) {
  return attrs.groups.empty() ? attrs.axis_size : std::ssize(attrs.groups[0]);
}

// The groups, spelled out, when the axis has `size` replicas. Throws if they do not fit that size.
std::vector<Ints> GroupsOf(const CollectiveAttrs& attrs, int64_t size);

// Every collective of the program and its sub-programs.
std::vector<const Equation*> CollectivesOf(const Txpr& txpr);

// For a collective that has reached a back end or kernel with nobody to exchange with.
[[noreturn]] void FailOnUnboundAxis(const Primitive& collective);

}  // namespace tenzr
