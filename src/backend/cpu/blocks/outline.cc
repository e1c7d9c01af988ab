// SPDX-License-Identifier: Apache-2.0
// Which clusters become blocks: first those with rows, and then plain ones.

#include "backend/cpu/blocks/outline.h"

#include "backend/cpu/blocks/batch.h"
#include "backend/cpu/blocks/clusters.h"
#include "backend/cpu/blocks/fits.h"
#include "backend/cpu/blocks/scalarize.h"
#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"
#include "txpr/counted_loop.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;
using passes::AxisClasses;
using passes::Rows;

bool HasLargeWork(const Txpr& txpr) {
  return std::ranges::any_of(txpr.Equations(), [&](const Equation& equation) {
    const auto reaches = [&](const VarIds& vars, int64_t size) {
      return std::ranges::any_of(
          vars, [&](VarId var) { return txpr.ShapeOf(var).NumElements() >= size; });
    };
    return (IsElementwise(equation.op) && reaches(equation.outputs, cost::kLargeElements)) ||
           (equation.op == kDotGeneral && reaches(equation.inputs, cost::kLargeFactorElements));
  });
}

class BlockOutliner final : public Outliner {
 public:
  // Without classes it makes plain blocks.
  BlockOutliner(const Txpr& txpr, const Options& options, BlockTable& blocks,
                const AxisClasses* classes = nullptr, const Rows& batch = {})
      : Outliner(txpr),
        options_(options),
        blocks_(blocks),
        classes_(classes),
        batch_(batch),
        has_large_work_(HasLargeWork(txpr)) {}

 private:
  bool Fits(const Equation& equation, const Rows& rows) const override {
    return FitsBlock(txpr_, uses_, equation, rows);
  }

  std::optional<Rows> Opens(const Equation& equation) const override {
    if ((classes_ == nullptr || batch_) && Fits(equation, batch_)) return batch_;
    const Rows rows = classes_ != nullptr ? BlockRowsOf(txpr_, uses_, equation, *classes_) : Rows();
    return rows ? std::optional(rows) : std::nullopt;
  }

  // Legalize has kept it for a block.
  bool StandsAlone(const Equation& equation) const override {
    return HasTrait(equation.op, kFactorization);
  }

  std::vector<RowLayout> LayoutsOf(const VarIds& vars) const {
    std::vector<RowLayout> layouts(vars.size());
    for (size_t i = 0; i < vars.size(); ++i) {
      const int64_t axis = rows_.AxisOf(vars[i]);
      if (axis >= 0) layouts[i] = {rows_.count, DenseStrides(txpr_.ShapeOf(vars[i]).Dims())[axis]};
    }
    return layouts;
  }

  cost::ClusterSummary SummaryOf(const Cluster& cluster) const {
    cost::ClusterSummary summary = {rows_.count, has_large_work_, batch_ && rows_.id == batch_.id};
    const auto add = [&](const Txpr& txpr, const Equation& equation, const Rows& rows) {
      const VarId result = equation.outputs[0];
      summary.Add(equation.op, txpr.ShapeOf(result).Dims(), rows.AxisOf(result));
    };
    for (const size_t e : cluster) {
      const Equation& equation = equations_[e];
      add(txpr_, equation, rows_);
      if (equation.op != kWhile || !rows_) continue;
      const Txpr& body = *equation.programs[1];
      for (int64_t step = CountedLoop::Of(uses_, equation)->steps; step > 0; --step) {
        for (const Equation& inner : body.Equations()) add(body, inner, rows_.Within(equation, 1));
      }
    }
    return summary;
  }

  Equations CallsFor(const Cluster& cluster, const VarIds& results) override {
    const cost::ClusterSummary summary = SummaryOf(cluster);
    const bool is_forced = options_.blocks == Options::Blocks::kAlways ||
                           (summary.has_factorization && cluster.size() == 1);
    if (!is_forced &&
        (options_.blocks == Options::Blocks::kNever || !summary.IsWorthTrying(std::ssize(results))))
      return {};
    const Cluster whole = WithViews(cluster);
    int64_t allowance = 0;
    for (const size_t e : whole) allowance += AllowanceOf(uses_, equations_[e]);
    if (is_forced) allowance = INT32_MAX;
    passes::Extract row(txpr_, whole, results, rows_, 1);
    std::optional<Block> block =
        Scalarize(row.program, LayoutsOf(Join(row.operands, results)), allowance, options_);
    if (!block || !(is_forced || summary.IsWorthKeeping(*block))) return {};
    const Program program = rows_
                                ? passes::Extract(txpr_, whole, results, rows_, rows_.count).program
                                : std::move(row.program);
    blocks_.push_back(*std::move(block));
    return {{{kCodeBlock, BlockAttrs{std::ssize(blocks_) - 1}, {program}}, row.operands, results}};
  }

  const Options& options_;
  BlockTable& blocks_;
  const AxisClasses* classes_;
  const Rows batch_;
  const bool has_large_work_;
};

Txpr WithBlocks(const Txpr& txpr, const AxisClasses& classes, const Rows& batch,
                const Options& options, BlockTable& blocks) {
  const Txpr partly = BlockOutliner(txpr, options, blocks, &classes, batch).Run();
  return BlockOutliner(partly, options, blocks).Run([&](const Equation& equation, size_t i) {
    const Txpr& inner = *equation.programs[i];
    if (!passes::HasInnerClasses(equation))
      return OutlineBlocks(inner, options, blocks);  // Never in a chunk.
    return WithBlocks(inner, classes.Within(equation, i), batch.Within(equation, i), options,
                      blocks);
  });
}

}  // namespace

Txpr OutlineBlocks(const Txpr& txpr, const Options& options, BlockTable& blocks) {
  const AxisClasses classes(txpr);
  return WithBlocks(txpr, classes, BatchOf(txpr, classes, options), options, blocks);
}

}  // namespace tenzr::backend::cpu
