// SPDX-License-Identifier: Apache-2.0
// What collectives have in common: their axis and their groups.
#pragma once

#include "txpr/builder.h"

namespace tenzr {

// How many replicas take part in each exchange.
inline int64_t GroupSize(const CollectiveAttrs& attrs) {
  return attrs.groups.empty() ? attrs.axis_size : std::ssize(attrs.groups[0]);
}

// The groups, spelled out, when the axis has `size` replicas. Throws if they do not fit that size.
std::vector<Ints> GroupsOf(const CollectiveAttrs& attrs, int64_t size);

// Every collective of the program and its sub-programs.
std::vector<const Equation*> CollectivesOf(const Txpr& txpr);

// Throws if a program's collectives are over more than one axis.
void CheckOneAxis(const Txpr& txpr);

// How many replicas a program's collectives are made for; zero if they do not say. Throws if they
// disagree.
int64_t ReplicasOf(const Txpr& txpr);

// Cuts `axis` into equal parts that go on a new first axis, and the reverse.
VarId CutIntoParts(Builder& b, VarId x, int64_t axis, int64_t parts);
VarId JoinParts(Builder& b, VarId parts, int64_t axis);

// An all_reduce or reduce_scatter as an exchange, and then a reduction within each replica.
VarId ReduceByGathering(Builder& b, const Primitive& reduction, VarId x);

// For a collective that has reached a back end or kernel with nobody to exchange with.
[[noreturn]] void FailOnUnboundAxis(const Primitive& collective);

}  // namespace tenzr
