// SPDX-License-Identifier: Apache-2.0
// Which clusters of a mapped program become subroutines that run on chunks of its batch.

#include "backend/cpu/blocks/batch.h"
#include "backend/cpu/blocks/clusters.h"
#include "backend/cpu/blocks/fits.h"
#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"
#include "passes/rewriter.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;
using passes::Rows;

// Whether it needs only generated code, which cannot fail and which any thread may run.
bool IsSelfContained(const Txpr& txpr, const Equation& equation) {
  const OpCode op = equation.op;
  if (op == kUserOp || op == kDebugPrint || op == kCheckRange || HasTrait(op, kOpaque))
    return false;
  if (HasTrait(op, kFactorization)) {
    const Shape& shape = txpr.ShapeOf(equation.inputs[0]);
    return cost::IsChunkedFactorization(op, shape.Dim(-2), shape.Dim(-1));
  }
  return std::ranges::all_of(equation.programs, [](const Program& program) {
    return std::ranges::all_of(program->Equations(), [&](const Equation& inner) {
      return IsSelfContained(*program, inner);
    });
  });
}

bool MayNotEnd(const Txpr& txpr) {
  return passes::HasOp(txpr, kWhile) || passes::HasOp(txpr, kMap);
}

// A row that is done borrows the values of one that is not, so that it spoils no gradient and ends
// every inner loop. The gradients have been taken by now, and a chunk is known to discard what such
// a row computes. So where there is no inner loop, it may as well keep its own values.
Txpr WithoutStandIns(const Txpr& txpr, const Rows& rows, bool is_in_plain_loop) {
  const Uses uses(txpr);
  const auto is_borrowed = [&](VarId var) {
    const Equation* source = uses.DefinitionOf(var);
    while (source != nullptr && (source->op == kBroadcast || source->op == kReshape))
      source = uses.DefinitionOf(source->inputs[0]);
    return source != nullptr && source->op == kDynamicSlice && !rows.AreKeptApartBy(txpr, *source);
  };
  const auto rule = [&](passes::Rewriter& rewriter, Equation equation) -> std::optional<VarIds> {
    const Equation& original = rewriter.original();
    if (is_in_plain_loop && original.op == kSelect && is_borrowed(original.inputs[2]))
      return VarIds{equation.inputs[1]};
    if (!passes::HasInnerClasses(original)) return std::nullopt;
    for (size_t i = 0; i < original.programs.size(); ++i) {
      const Txpr& inner = *original.programs[i];
      equation.programs[i] =
          WithoutStandIns(inner, rows.Within(original, i),
                          is_in_plain_loop || (original.op == kWhile && !MayNotEnd(inner)));
    }
    return rewriter.out().Append(equation, equation.inputs);
  };
  return passes::Rewriter::Run(txpr, nullptr, rule);
}

class ChunkOutliner final : public Outliner {
 public:
  ChunkOutliner(const Txpr& txpr, const Rows& batch, const Options& options)
      : Outliner(txpr), batch_(batch), options_(options) {}

  Txpr Whole() {
    return Run([&](const Equation& equation, size_t i) {
      const Txpr& inner = *equation.programs[i];
      if (!passes::HasInnerClasses(equation)) return inner;
      return ChunkOutliner(inner, batch_.Within(equation, i), options_).Whole();
    });
  }

 private:
  bool Fits(const Equation& equation, const Rows& rows) const override {
    if (!rows) return equation.op == kUninitialized || FitsBlock(txpr_, uses_, equation);
    const auto lacks_rows = [&](VarId var) {
      return uses_.CountOf(var) > 0 && rows.AxisOf(var) < 0;
    };
    return rows.AreIn(equation.outputs) && std::ranges::none_of(equation.outputs, lacks_rows) &&
           IsSelfContained(txpr_, equation) && passes::AreIndependent(rows, txpr_, equation);
  }

  std::optional<Rows> Opens(const Equation& equation) const override {
    return Fits(equation, batch_) ? std::optional(batch_) : std::nullopt;
  }

  // So the mean of a loss does not part the backward pass from the forward one. Collectives, which
  // are users' ops by now, must keep their order.
  bool CanWait(const Equation& equation) const override { return IsSelfContained(txpr_, equation); }

  // The order of axes that has the rows first, so that a chunk is whole in memory.
  Ints RowsFirst(VarId var) const {
    const int64_t rank = txpr_.ShapeOf(var).Rank(), axis = rows_.AxisOf(var);
    return axis < 0 ? Range(rank) : AxesFirst(rank, {axis});
  }

  Txpr CalleeOf(const passes::Extract& chunk, const VarIds& results) const {
    Txpr callee;
    Builder b(callee);
    VarIds inputs;
    for (const auto& [shape, dtype] : chunk.program.InputTypes()) {
      const Ints order = RowsFirst(chunk.operands[inputs.size()]);
      inputs.push_back(b.Transpose(callee.AddInput({Pick(shape.Dims(), order), dtype}),
                                   InversePermutation(order)));
    }
    const VarIds outputs = b.Inline(chunk.program, inputs);
    for (size_t i = 0; i < outputs.size(); ++i)
      callee.MarkOutput(b.Transpose(outputs[i], RowsFirst(results[i])));
    const passes::AxisClasses classes(callee);
    return WithoutStandIns(callee, RowsOfChunk(callee, classes), false);
  }

  Equations CallsFor(const Cluster& cluster, const VarIds& results) override {
    const auto fits_block = [&](size_t e) { return FitsBlock(txpr_, uses_, equations_[e], rows_); };
    if (!std::ranges::all_of(results, [&](VarId var) { return rows_.AxisOf(var) >= 0; }) ||
        std::ranges::all_of(cluster, fits_block)) {
      return {};
    }
    const Cluster whole = WithViews(cluster);
    const VarIds operands = passes::OperandsOf(txpr_, whole);
    const cost::BatchWork summary = WorkOf(txpr_, uses_, cluster, Join(operands, results), rows_);
    const int64_t count = options_.blocks == Options::Blocks::kAlways
                              ? cost::kMinChunkRows
                              : summary.ChunkRows(options_.target);
    if (count >= rows_.count || !rows_.AreIn(operands)) return {};
    const passes::Extract chunk(txpr_, whole, results, rows_, count);
    Equation call = {{kSubroutine, SubroutineAttrs{rows_.count}, {CalleeOf(chunk, results)}},
                     chunk.operands,
                     results};
    Equations before, after;
    const auto stand_in = [&](VarId var) {
      return AddVar({Pick(txpr_.ShapeOf(var).Dims(), RowsFirst(var)), txpr_.DtypeOf(var)});
    };
    for (VarId& var : call.inputs) {
      if (rows_.AxisOf(var) <= 0) continue;
      before.push_back({{kTranspose, TransposeAttrs{RowsFirst(var)}}, {var}, {stand_in(var)}});
      var = before.back().outputs[0];
    }
    for (VarId& var : call.outputs) {
      if (rows_.AxisOf(var) == 0) continue;
      after.push_back({{kTranspose, TransposeAttrs{InversePermutation(RowsFirst(var))}},
                       {stand_in(var)},
                       {var}});
      var = after.back().inputs[0];
    }
    return Join(before, Equations{call}, after);
  }

  const Rows batch_;
  const Options& options_;
};

}  // namespace

Txpr OutlineChunks(Txpr txpr, const Options& options) {
  const passes::AxisClasses classes(txpr);
  const Rows batch = BatchOf(txpr, classes, options);
  if (batch.count <= cost::kMinChunkRows || options.blocks == Options::Blocks::kNever) return txpr;
  return ChunkOutliner(txpr, batch, options).Whole();
}

}  // namespace tenzr::backend::cpu
