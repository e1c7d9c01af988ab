// SPDX-License-Identifier: Apache-2.0
// Vectors pay along some axes and not along others, and what the zeros will remove is hard to
// foresee. But evaluation is cheap beside code generation. So the program is evaluated a few times,
// with vectors along the axes of at least some length, and the cheapest code wins. Strict code is
// tried with its zeros folded, under a guard, and keeps that if it gains enough. A block with rows
// is likewise tried both ways: with vectors across the rows, and one row at a time.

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

struct Scalarizer {
  std::optional<Attempt> Try(int64_t min_length, bool may_assume, int64_t limit) const {
    Graph graph(options.math, may_assume);
    const int64_t lanes =
        is_across_rows ? 1 : std::min<int64_t>(WidthOf(txpr, options.target), kMaxBlockLanes);
    Packer packer(graph, lanes, min_length);
    const Evaluator::Shared shared = {graph, packer, options, layouts,
                                      cost::kNodesPerInstruction * limit};
    const size_t num_inputs = txpr.InBinders().size(), num_buffers = layouts.size();
    const auto results = Evaluator(txpr, shared).Run(std::vector<Nodes>(num_inputs));
    if (!results || graph.assumptions().have_failed) return std::nullopt;
    for (size_t i = num_inputs; i < num_buffers; ++i) {
      const Nodes& elements = (*results)[i - num_inputs];
      Ints offsets = Range(std::ssize(elements));
      for (int64_t& offset : offsets) offset = layouts[i].OffsetOf(offset);
      packer.Store(static_cast<int32_t>(i), elements, offsets);
    }
    const bool has_guard = !graph.assumptions().of_either_sign.empty();
    if (has_guard) AddGuard(graph, static_cast<int32_t>(num_buffers), lanes);
    Piece piece = {WithoutDeadCode(graph.code()),
                   std::vector<int32_t>(num_buffers + (has_guard ? 1 : 0))};
    if (std::ssize(piece.code) > limit) return std::nullopt;
    std::iota(piece.buffers.begin(), piece.buffers.end(), 0);
    if (options.target.is_source)
      piece.scopes = std::make_shared<std::vector<ScopePath>>(graph.scopes());
    const double time = cost::OfCode(piece.code);
    return Attempt{std::move(piece), min_length, has_guard, time};
  }

  std::optional<Attempt> Cheapest(bool may_assume) const {
    std::optional<Attempt> best;
    for (const int64_t length :
         is_across_rows || options.target.is_source ? Ints{kAllScalar} : LengthsToTry(txpr)) {
      std::optional<Attempt> attempt = Try(length, may_assume, max_instructions);
      if (attempt && (!best || attempt->time <= best->time)) best = std::move(attempt);
    }
    return best;
  }

  std::optional<Block> Run() const {
    const bool is_strict = options.math == Math::kStrict;
    std::optional<Attempt> best = Cheapest(is_strict), exact;
    if (best && best->has_guard)
      exact = Try(best->min_length, false, cost::kFallbackAllowance * max_instructions);
    if (is_strict && (!best || (best->has_guard &&
                                !(exact && cost::IsWorthGuarding(best->time, exact->time))))) {
      best = Cheapest(false);
      exact.reset();
    }
    if (!best) return std::nullopt;
    Block block = {.num_operands = txpr.InBinders().size()};
    const Types types = Join(txpr.InputTypes(), txpr.OutputTypes());
    for (size_t i = 0; i < types.size(); ++i) {
      block.rows = std::max(block.rows, layouts[i].rows);
      block.row_bytes.push_back(layouts[i].rows > 1 ? layouts[i].run * SizeOf(types[i].dtype) : 0);
    }
    if (is_across_rows) block.lanes = std::min(block.rows, WidthOf(txpr, options.target));
    block.pieces.push_back(std::move(best->piece));
    if (exact) block.fallback.push_back(std::move(exact->piece));
    return block;
  }

  const Txpr& txpr;
  std::span<const RowLayout> layouts;
  int64_t max_instructions;
  const Options& options;
  bool is_across_rows;
};

}  // namespace

std::optional<Block> Scalarize(const Txpr& txpr, std::span<const RowLayout> layouts,
                               int64_t max_instructions, const Options& options) {
  const bool has_rows = std::ranges::any_of(layouts, [](RowLayout one) { return one.rows > 1; });
  std::optional<Block> block = Scalarizer{txpr, layouts, max_instructions, options, has_rows}.Run();
  if (!block || !cost::MayGainByExample(*block)) return block;
  std::optional<Block> by_example =
      Scalarizer{txpr, layouts, max_instructions, options, false}.Run();
  return by_example && cost::OfBlock(*by_example) < cost::OfBlock(*block) ? by_example : block;
}

}  // namespace tenzr::backend::cpu
