// SPDX-License-Identifier: Apache-2.0
// Runs a Txpr at compile time, on arrays whose elements are nodes of a graph.
#pragma once

// Moving elements costs no instruction, since it only rearranges lists of nodes. Constants are
// computed on the spot, so a loop whose counter is one unrolls, and its masks vanish.

#include "backend/cpu/blocks/packer.h"
#include "backend/cpu/options.h"
#include "txpr/op_table.h"

namespace tenzr::backend::cpu {

// The offset of each element of a strided view, in row-major order.
Ints OffsetsOf(const Ints& dims, const Ints& strides, int64_t start = 0);

// Where the elements of a block's first row lie in an operand or result.
struct RowLayout {
  int64_t OffsetOf(int64_t element) const { return element + element / run * run * (rows - 1); }

  int64_t rows = 1;  // Or 1 if the array has none.
  int64_t run = 1;   // The elements within its axis of rows.
};

class Evaluator {
 public:
  // What the evaluators of a program and of its sub-programs share.
  struct Shared {
    Graph& graph;
    Packer& packer;
    const Options& options;
    std::span<const RowLayout> layouts;  // Of the buffers.
    int64_t max_nodes;                   // Evaluation gives up beyond this.
  };

  Evaluator(const Txpr& txpr, const Shared& shared);

  // Takes a program whose equations all fit a block. An empty input is read from the buffer of its
  // position. Gives nothing if the graph has grown too large.
  std::optional<std::vector<Nodes>> Run(std::vector<Nodes> inputs) &&;

 private:
  // One component of an index that is known only when the program runs, unless its nodes are
  // constants. It has a node for each element that is read or written.
  struct Start {
    Nodes positions;
    int64_t stride;
    int64_t last;  // The greatest position at which the window fits.
  };
  struct Places {
    Ints offsets;  // Of each element if every start is 0.
    std::vector<Start> starts;
    bool clamps;  // Otherwise a window that does not fit is dropped.
  };
  using Alternative = std::function<void(const Ints& offsets, const Nodes& conditions)>;

  // evaluate.cc
  const Ints& DimsOf(VarId var) const { return txpr_.ShapeOf(var).Dims(); }
  Nodes Loaded(VarId input, const Ints& offsets);
  const Nodes& Of(VarId var);
  Nodes View(VarId var, const Ints& dims, const Ints& strides, int64_t start = 0);
  Nodes Transposed(VarId var, const Ints& permutation);
  std::optional<std::vector<Nodes>> RunLoop(const Equation& loop);
  std::optional<std::vector<Nodes>> RunFactorization(const Equation& equation);
  Nodes Compute(const Equation& equation);
  Nodes Rearranged(const Equation& equation);
  Nodes Padded(const Equation& pad);
  Nodes Concatenated(const Equation& concatenate);

  // evaluate_reductions.cc
  // Combines along the last axis, with vectors along `axis`.
  Nodes Fold(Operation operation, const Nodes& terms, const Ints& dims, int64_t axis);
  Nodes Reduced(const Equation& reduce);
  Nodes Multiplied(const Equation& dot);
  Nodes Accumulated(const Equation& cumulative);
  Nodes FirstLargest(const Equation& argmax);

  // evaluate_indexing.cc
  Places WindowPlaces(VarId operand, const Ints& window, const VarIds& starts);
  Places IndexedPlaces(const Equation& equation, const IndexingDims& dims, const Ints& window,
                       const Ints& elements);
  // Calls f for each way in which the unknown starts could turn out.
  void ForEachAlternative(const Places& places, size_t first_start, const Ints& offsets,
                          const Nodes& conditions, const Alternative& f);
  Nodes Read(const Nodes& x, const Places& places, const Ints& dims);
  Nodes Written(Nodes x, const Places& places, const Nodes& updates, Combiner combiner);
  Nodes Indexed(const Equation& equation);

  const Txpr& txpr_;
  const Shared& shared_;
  Graph& graph_;
  Packer& packer_;
  std::vector<Nodes> values_;     // By variable. An input's is empty until it is first needed.
  std::vector<int32_t> buffers_;  // By variable: its position among the inputs.
};

}  // namespace tenzr::backend::cpu
