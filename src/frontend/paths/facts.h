// SPDX-License-Identifier: Apache-2.0
// What the branches of one path have shown, so that a test which follows from them is no branch.

#pragma once

#include <map>

#include "frontend/paths/graph.h"

namespace tenzr::paths {

// After `x < 1` was true, `x >= 1` and `1 < x` are false, and `x < 2` is true. After it was false,
// `x >= 1` is still open, since x may be NaN.
class Facts {
 public:
  explicit Facts(const Graph& graph) : graph_(&graph) {}

  std::optional<bool> Answer(VarId test) const;
  void Learn(VarId test, bool answer);

 private:
  // A set of the four ways in which two numbers may be related.
  using Relations = int;
  struct Comparison {
    std::pair<VarId, VarId> operands;  // A constant is the second.
    Relations if_true;
  };

  // The equation that computes its one element, or null.
  const Equation* Source(VarId& var) const;
  std::optional<double> ConstantOf(VarId var) const;
  std::optional<Comparison> ComparisonOf(VarId test) const;
  Relations Possible(std::pair<VarId, VarId> operands) const;

  const Graph* graph_;
  std::map<VarId, bool> answers_;
  std::map<std::pair<VarId, VarId>, Relations> relations_;
};

}  // namespace tenzr::paths
