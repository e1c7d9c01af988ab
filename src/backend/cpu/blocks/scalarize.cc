// SPDX-License-Identifier: Apache-2.0
// Vectors pay along some axes and not along others, and what the zeros will remove is hard to
// foresee. But evaluation is cheap beside code generation. So the program is evaluated a few times,
// with vectors along the axes of at least some length, and the cheapest code wins.

#include "backend/cpu/blocks/scalarize.h"

#include <set>

#include "backend/cpu/blocks/code_passes.h"
#include "backend/cpu/blocks/evaluator.h"
#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

constexpr int64_t kAllScalar = INT64_MAX;

// The longest axis that any arithmetic has, the thresholds that admit others too, and then none.
Ints LengthsToTry(const Txpr& txpr) {
  std::set<int64_t> lengths;
  for (const Equation& equation : txpr.Equations()) {
    if (cost::IsMovement(equation.op)) continue;
    for (const VarId var : Join(equation.inputs, equation.outputs)) {
      lengths.insert(txpr.ShapeOf(var).Dims().begin(), txpr.ShapeOf(var).Dims().end());
    }
  }
  std::set<int64_t> tried = {kAllScalar};
  for (const int64_t least : cost::kVectorAxisLengths) {
    const auto found = lengths.lower_bound(least);
    if (found != lengths.end()) tried.insert({*found, *lengths.rbegin()});
  }
  return {tried.begin(), tried.end()};
}

// One width for the whole block, so that a comparison and what it selects have the same lanes.
int64_t WidthOf(const Txpr& txpr, const Target& target) {
  const bool has_doubles = std::ranges::any_of(
      txpr.Variables(), [](const ArrayType& type) { return type.dtype == DType::kFloat64; });
  return target.vector_bytes / (has_doubles ? 8 : 4);
}

std::optional<Code> CodeOf(const Txpr& txpr, int64_t rows, int64_t min_length, int64_t max_nodes,
                           const Options& options) {
  Graph graph(options.math);
  Packer packer(graph,
                rows > 1 ? 1 : std::min<int64_t>(WidthOf(txpr, options.target), kMaxBlockLanes),
                min_length);
  const Evaluator::Shared shared = {graph, packer, options.math, rows, max_nodes};
  const size_t num_inputs = txpr.InBinders().size();
  const auto results = Evaluator(txpr, shared).Run(std::vector<Nodes>(num_inputs));
  if (!results) return std::nullopt;
  for (size_t i = 0; i < results->size(); ++i) {
    const Ints& dims = txpr.ShapeOf(txpr.OutBinders()[i]).Dims();
    packer.Store(static_cast<int32_t>(num_inputs + i), (*results)[i],
                 OffsetsOf(RowDims(dims, rows), DenseStrides(dims)));
  }
  return WithoutDeadCode(graph.code());
}

Ints RowBytesOf(const Txpr& txpr, int64_t rows) {
  Ints bytes;
  for (const ArrayType& type : Join(txpr.InputTypes(), txpr.OutputTypes())) {
    const Ints& dims = type.shape.Dims();
    const bool has_rows = rows > 1 && Contains(dims, rows);
    bytes.push_back(has_rows ? DenseStrides(dims)[IndexOf(dims, rows)] * SizeOf(type.dtype) : 0);
  }
  return bytes;
}

}  // namespace

std::optional<Block> Scalarize(const Txpr& txpr, int64_t rows, int64_t max_instructions,
                               const Options& options) {
  std::optional<Code> best;
  double least = INFINITY;
  for (const int64_t length : rows > 1 ? Ints{kAllScalar} : LengthsToTry(txpr)) {
    std::optional<Code> code =
        CodeOf(txpr, rows, length, cost::kNodesPerInstruction * max_instructions, options);
    if (!code || std::ssize(*code) > max_instructions) continue;
    const double time = cost::OfCode(*code);
    if (time > least) continue;
    least = time;
    best = std::move(code);
  }
  if (!best) return std::nullopt;
  Block block = {.num_operands = txpr.InBinders().size(),
                 .rows = rows,
                 .lanes = rows > 1 ? WidthOf(txpr, options.target) : 1,
                 .row_bytes = RowBytesOf(txpr, rows)};
  Piece& piece = block.pieces.emplace_back(Piece{*std::move(best)});
  piece.buffers.resize(block.row_bytes.size());
  std::iota(piece.buffers.begin(), piece.buffers.end(), 0);
  return block;
}

}  // namespace tenzr::backend::cpu
