// SPDX-License-Identifier: Apache-2.0
// Exchanges between the replicas of a named axis: those of Vmap, Pmap or distributed::Jit.
#pragma once

#include "tenzr/frontend/named_axis.h"
#include "tenzr/frontend/tree.h"
#include "tenzr/ops/axes.h"

#pragma GCC visibility push(default)

namespace tenzr {

enum class Reduction : uint8_t { kSum, kProd, kMin, kMax, kMean };

// Sets of replicas that exchange only among themselves, as in {{0, 1}, {2, 3}}. They have one size,
// and each replica is in one. Empty means one group of all, in order.
struct ReplicaGroups : std::vector<Ints> {
  ReplicaGroups() = default;
  ReplicaGroups(std::initializer_list<IntList> groups) : vector(groups.begin(), groups.end()) {}
  template <class R>
    requires detail::IntegerRange<detail::ItemOf<R>>
  ReplicaGroups(const R& groups) {
    for (const auto& group : groups) push_back(detail::ToInts(group));
  }
};

struct AllReduceOptions {
  Reduction op = Reduction::kSum;
  ReplicaGroups groups = {};
};

struct AllGatherOptions {
  Axis axis = 0;
  bool tiled = false;  // Concatenate along `axis`, instead of stacking along a new one there.
  ReplicaGroups groups = {};
};

struct ReduceScatterOptions {
  Axis axis = 0;
  bool tiled = true;  // If false, `axis` has one element for each replica, and is removed.
  ReplicaGroups groups = {};
};

struct AllToAllOptions {
  Axis split_axis = 0;
  Axis concat_axis = 0;
  // If false, `split_axis` has one element for each replica and is removed, and the parts are
  // stacked along a new `concat_axis`.
  bool tiled = true;
  ReplicaGroups groups = {};
};

// The {source, target} pairs of a CollectivePermute. No replica is twice a source or twice a
// target.
using ReplicaPairs = IntPairs;

namespace detail {
Array AllReduceLeaf(const Array& x, const std::string& name, const AllReduceOptions& options);
Array AllGatherLeaf(const Array& x, const std::string& name, const AllGatherOptions& options);
Array ReduceScatterLeaf(const Array& x, const std::string& name,
                        const ReduceScatterOptions& options);
Array AllToAllLeaf(const Array& x, const std::string& name, const AllToAllOptions& options);
Array PermuteLeaf(const Array& x, const std::string& name, const ReplicaPairs& pairs);
}  // namespace detail

// Each collective takes an array or a tree, and throws if no enclosing axis has the name.

// x combined over the replicas, for all of them. Sums and products have the types of Sum and Prod,
// so narrow integers widen. Means of integers are floats.
template <class Tree>
Tree AllReduce(const Tree& x, const std::string& axis_name, const AllReduceOptions& options = {}) {
  return TreeMap([&](const Array& a) { return detail::AllReduceLeaf(a, axis_name, options); }, x);
}

// Every replica's x, for all of them.
template <class Tree>
Tree AllGather(const Tree& x, const std::string& axis_name, const AllGatherOptions& options = {}) {
  return TreeMap([&](const Array& a) { return detail::AllGatherLeaf(a, axis_name, options); }, x);
}

// The sum over the replicas, cut into equal parts along an axis: replica i gets part i.
template <class Tree>
Tree ReduceScatter(const Tree& x, const std::string& axis_name,
                   const ReduceScatterOptions& options = {}) {
  return TreeMap([&](const Array& a) { return detail::ReduceScatterLeaf(a, axis_name, options); },
                 x);
}

// Each replica cuts x into equal parts and sends part i to replica i, which joins what it gets.
template <class Tree>
Tree AllToAll(const Tree& x, const std::string& axis_name, const AllToAllOptions& options = {}) {
  return TreeMap([&](const Array& a) { return detail::AllToAllLeaf(a, axis_name, options); }, x);
}

// Each target gets its source's x. A replica that is no target gets zeros.
template <class Tree>
Tree CollectivePermute(const Tree& x, const std::string& axis_name, const ReplicaPairs& pairs) {
  return TreeMap([&](const Array& a) { return detail::PermuteLeaf(a, axis_name, pairs); }, x);
}

// This replica's number, as a rank-0 int32.
Array AxisIndex(const std::string& axis_name);
// How many replicas there are.
int64_t AxisSize(const std::string& axis_name);

}  // namespace tenzr

#pragma GCC visibility pop
