// SPDX-License-Identifier: Apache-2.0
// Reductions over all the replicas that share a problem.
#pragma once

#include "transforms/derived.h"

namespace tenzr::solve {

// A function with a collective couples the unknowns of several replicas into one problem. They must
// all take the same steps, so every norm and test goes over all of them. For a function without
// collectives, these are the plain reductions.
class Replicas {
 public:
  explicit Replicas(const Program& program);

  bool empty() const { return axes_.empty(); }
  int64_t size() const;
  // This replica's number, as i32[].
  Array Index() const;
  // Throws, naming `op`, if there are any.
  void ExpectNone(std::string_view op) const;

  // Each gives a scalar.
  Array Sum(const Array& x) const { return Added(tenzr::Sum(x)); }
  Array Max(const Array& x) const { return Combined(tenzr::Max(x), Combiner::kMax); }
  Array Min(const Array& x) const { return Combined(tenzr::Min(x), Combiner::kMin); }
  Array Any(const Array& x) const { return Combined(tenzr::Any(x), Combiner::kMax); }
  Array All(const Array& x) const { return Combined(tenzr::All(x), Combiner::kMin); }
  // The Euclidean length, which neither overflows nor underflows on the way.
  Array Length(const Array& x) const;

  // The sum over the replicas alone.
  Array Added(const Array& x) const { return Combined(x, Combiner::kAdd); }
  // The vectors of all the replicas end to end, and this replica's part of such a vector.
  Array Gathered(const Array& part) const;
  Array OwnPart(const Array& whole) const;

 private:
  Array Combined(Array x, Combiner combiner) const;

  std::vector<CollectiveAttrs> axes_;
};

}  // namespace tenzr::solve
