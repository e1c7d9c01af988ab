// SPDX-License-Identifier: Apache-2.0
// A linear map of scalars, as a graph with a slope on each edge.

#pragma once

#include <optional>

#include "transforms/derived.h"

namespace tenzr::accumulation {

// Vertices ascend along the edges.
using Vertex = int32_t;
using Vertices = std::vector<Vertex>;
inline constexpr Vertex kZero = -1;  // An element that depends on no variable.

// A constant, times one of the Terms unless that is kOne.
struct Slope {
  static constexpr int32_t kOne = -1;

  bool IsUnit() const { return term == kOne && std::abs(factor) == 1; }

  double factor = 1;
  int32_t term = kOne;
};

// Scalars that are bound only when they are needed, so that an order can be tried for nothing.
class Terms {
 public:
  explicit Terms(DType dtype) : dtype_(dtype) {}

  DType dtype() const { return dtype_; }
  Slope Given(const Array& scalar);
  Slope Product(Slope a, Slope b);
  Slope Sum(Slope a, Slope b);
  Array ValueOf(Slope slope);

 private:
  struct Term {
    Array value;
    bool is_sum;
    std::array<Slope, 2> operands;
  };

  Slope Add(Term term, double factor);

  DType dtype_;
  std::vector<Term> terms_;
};

// sum + term, as a step of a sum of products, which a compiler may fuse with the term's product.
Array Accumulated(const Array& sum, const Array& term);

struct Edge {
  Vertex from;
  Slope slope;
  // A side of a select counts only if this bool[] has the value `if_gate`.
  Array gate = {};
  bool if_gate = true;
};

struct Graph {
  Graph Transposed() const;

  std::vector<std::vector<Edge>> edges;  // Into each vertex.
  Vertices inputs, outputs;              // No edge enters an input, and none leaves an output.
};

// reader.cc: of a program from its residuals and then its tangents. Nothing if it has an op that is
// not simple.
std::optional<Graph> GraphOf(const Staged& linear, Terms& terms);

// Sweeps carry vectors of this many directions.
inline constexpr int64_t kDirections = 8;

// elimination.cc: bypasses the vertices that are worth it. Returns the work of that and of sweeping
// what is left.
double Eliminate(Graph& graph, Terms& terms);
// The work of carrying every direction along every edge.
double WorkOfPlainSweeps(const Graph& graph);

// sweep.cc: for each output, its derivatives for the inputs from `first` up to `last`.
Arrays Sweep(const Graph& graph, Terms& terms, int64_t first, int64_t last);

}  // namespace tenzr::accumulation
