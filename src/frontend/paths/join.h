// SPDX-License-Identifier: Apache-2.0
// Makes one program of the two sides of a branch.

#pragma once

// Each side runs from the branch to the end of the function. So what the source has once, after the
// `if`, is in both, on different operands:
//
//   a = x * 2;  sin(a) + y        b = x - 1;  sin(b) + y
//
// Such equations are paired, from the results backwards, and each pair becomes one equation on
// selected operands: sin(select(test, a, b)) + y. What is left between the pairs is the two sides
// proper. If they are cheap, both are computed. Otherwise they become the branches of a case.

#include "frontend/paths/graph.h"

namespace tenzr::paths {

struct Side {
  Nodes nodes;
  VarIds results;
};

// The sides have results of the same types.
Side JoinSides(Graph& graph, VarId test, const Side& if_true, const Side& if_false, bool may_pair);

// pairing.cc

// In additions.
double WorkOf(const Graph& graph, Node node);
// Whether it may be computed for a side that is not taken, without harm to a value or a derivative.
bool IsHarmless(const Equation& equation);

// Positions in the two lists of nodes that can be one. They ascend in both.
std::vector<std::array<size_t, 2>> PairedNodes(const Graph& graph,
                                               const std::array<Side, 2>& sides);

}  // namespace tenzr::paths
