// SPDX-License-Identifier: Apache-2.0
// Vectors pay along some axes and not along others, and what the zeros will remove is hard to
// foresee. But evaluation is cheap beside code generation. So the program is evaluated a few times,
// with vectors along the axes of at least some length, and the cheapest code wins. Strict code is
// tried with its zeros folded, under a guard, and keeps that if it gains enough.

#include "backend/cpu/blocks/scalarize.h"

#include <set>

#include "backend/cpu/blocks/code_passes.h"
#include "backend/cpu/blocks/evaluator.h"
#include "backend/cpu/blocks/guard.h"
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
  if (target.is_source) return 1;
  const bool has_doubles = std::ranges::any_of(
      txpr.Variables(), [](const ArrayType& type) { return type.dtype == DType::kFloat64; });
  return target.vector_bytes / (has_doubles ? 8 : 4);
}

// One way to compute the program.
struct Attempt {
  Piece piece;
  int64_t min_length;  // Of the axes that run across vectors.
  bool has_guard;
  double time;
};

std::optional<Attempt> Try(const Txpr& txpr, int64_t rows, int64_t min_length, bool may_assume,
                           int64_t max_instructions, const Options& options) {
  Graph graph(options.math, may_assume);
  const int64_t lanes =
      rows > 1 ? 1 : std::min<int64_t>(WidthOf(txpr, options.target), kMaxBlockLanes);
  Packer packer(graph, lanes, min_length);
  const Evaluator::Shared shared = {graph, packer, options, rows,
                                    cost::kNodesPerInstruction * max_instructions};
  const size_t num_inputs = txpr.InBinders().size(),
               num_buffers = num_inputs + txpr.OutBinders().size();
  const auto results = Evaluator(txpr, shared).Run(std::vector<Nodes>(num_inputs));
  if (!results || graph.assumptions().have_failed) return std::nullopt;
  for (size_t i = 0; i < results->size(); ++i) {
    const Ints& dims = txpr.ShapeOf(txpr.OutBinders()[i]).Dims();
    packer.Store(static_cast<int32_t>(num_inputs + i), (*results)[i],
                 OffsetsOf(RowDims(dims, rows), DenseStrides(dims)));
  }
  const bool has_guard = !graph.assumptions().of_either_sign.empty();
  if (has_guard) AddGuard(graph, static_cast<int32_t>(num_buffers), lanes);
  Piece piece = {WithoutDeadCode(graph.code()),
                 std::vector<int32_t>(num_buffers + (has_guard ? 1 : 0))};
  if (std::ssize(piece.code) > max_instructions) return std::nullopt;
  std::iota(piece.buffers.begin(), piece.buffers.end(), 0);
  if (options.target.is_source)
    piece.scopes = std::make_shared<std::vector<ScopePath>>(graph.scopes());
  const double time = cost::OfCode(piece.code);
  return Attempt{std::move(piece), min_length, has_guard, time};
}

std::optional<Attempt> Cheapest(const Txpr& txpr, int64_t rows, bool may_assume,
                                int64_t max_instructions, const Options& options) {
  std::optional<Attempt> best;
  for (const int64_t length :
       rows > 1 || options.target.is_source ? Ints{kAllScalar} : LengthsToTry(txpr)) {
    std::optional<Attempt> attempt = Try(txpr, rows, length, may_assume, max_instructions, options);
    if (attempt && (!best || attempt->time <= best->time)) best = std::move(attempt);
  }
  return best;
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
  const bool is_strict = options.math == Math::kStrict;
  std::optional<Attempt> best = Cheapest(txpr, rows, is_strict, max_instructions, options), exact;
  if (best && best->has_guard)
    exact = Try(txpr, rows, best->min_length, false, cost::kFallbackAllowance * max_instructions,
                options);
  if (is_strict &&
      (!best || (best->has_guard && !(exact && cost::IsWorthGuarding(best->time, exact->time))))) {
    best = Cheapest(txpr, rows, false, max_instructions, options);
    exact.reset();
  }
  if (!best) return std::nullopt;
  Block block = {.num_operands = txpr.InBinders().size(),
                 .rows = rows,
                 .lanes = rows > 1 ? WidthOf(txpr, options.target) : 1,
                 .row_bytes = RowBytesOf(txpr, rows)};
  block.pieces.push_back(std::move(best->piece));
  if (exact) block.fallback.push_back(std::move(exact->piece));
  return block;
}

}  // namespace tenzr::backend::cpu
