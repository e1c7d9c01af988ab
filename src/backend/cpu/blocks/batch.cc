// SPDX-License-Identifier: Apache-2.0
// A census of the work along each class of axes.

#include "backend/cpu/blocks/batch.h"

#include <map>

#include "common/lists.h"
#include "txpr/counted_loop.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;
using passes::AxisClasses;
using passes::Rows;

class AxisCensus {
 public:
  AxisCensus(const Txpr& txpr, const AxisClasses& classes) : classes_(classes) {
    Visit(txpr, classes);
    for (const VarId var : txpr.InBinders())
      ForEachClass(txpr, classes, var, [](Entry& entry, int64_t) { entry.is_given = true; });
  }

  Rows Batch() const {
    Rows batch;
    double most = 0;
    for (const auto& [id, entry] : entries_) {
      // A plain block takes a short axis too, and would fold the constants along it.
      const bool is_batch =
          entry.length > cost::kMaxSmallAxis
              ? cost::IsMost(entry.elements, elements_)
              : entry.is_given && !entry.has_constants && cost::IsMost(entry.equations, equations_);
      if (!is_batch || entry.equations == 0 ||
          std::pair(entry.equations, entry.length) <= std::pair(most, batch.count))
        continue;
      batch = {&classes_, id, entry.length};
      most = entry.equations;
    }
    return batch;
  }

 private:
  struct Entry {
    int64_t length = 0;
    double equations = 0, elements = 0;
    bool is_given = false;  // Whether an input has it.
    // Whether constants vary along it, as a Jacobian's seeds do along its directions.
    bool has_constants = false;
  };

  template <class F>
  void ForEachClass(const Txpr& txpr, const AxisClasses& classes, VarId var, const F& f) {
    const Ints& dims = txpr.ShapeOf(var).Dims();
    for (int64_t axis = 0; axis < std::ssize(dims); ++axis) {
      if (dims[axis] <= 1) continue;
      Entry& entry = entries_[classes.Of(var, axis)];
      entry.length = dims[axis];
      f(entry, axis);
    }
  }

  void Visit(const Txpr& txpr, const AxisClasses& classes) {
    for (const Equation& equation : txpr.Equations()) {
      if (passes::HasInnerClasses(equation)) {
        for (size_t i = 0; i < equation.programs.size(); ++i)
          Visit(*equation.programs[i], classes.Within(equation, i));
        continue;
      }
      if (equation.outputs.empty()) continue;
      const OpCode op = equation.op;
      const VarId result = equation.outputs[0];
      const auto elements = static_cast<double>(txpr.ShapeOf(result).NumElements());
      const bool counts = !cost::IsMovement(op) && elements > 1;
      equations_ += counts ? 1 : 0;
      elements_ += counts ? elements : 0;
      ForEachClass(txpr, classes, result, [&](Entry& entry, int64_t axis) {
        if (op == kConstant || (op == kIota && equation.As<IotaAttrs>().axis == axis))
          entry.has_constants = true;
        if (!counts || Rows{&classes, classes.Of(result, axis)}.AxisOf(result) != axis) return;
        ++entry.equations;
        entry.elements += elements;
      });
    }
  }

  const AxisClasses& classes_;
  // The equations that do arithmetic on more than one number, and the elements of their results.
  double equations_ = 0, elements_ = 0;
  std::map<int32_t, Entry> entries_;
};

void AddWork(const Txpr& txpr, const Uses& uses, const Equation& equation, const Rows& rows,
             double times, cost::BatchWork& work) {
  if (!passes::HasInnerClasses(equation)) {
    if (equation.outputs.empty() || cost::IsMovement(equation.op)) return;
    // A vote on whether to go on is neither shared nor a row's own.
    if (rows.AreIn(equation.inputs) && !rows.AreIn(equation.outputs)) return;
    const auto lacks_rows = [&](VarId var) { return !rows.AreIn({var}); };
    return work.Add(txpr, equation, rows.AxisOf(equation.outputs[0]),
                    std::ranges::any_of(equation.inputs, lacks_rows), times);
  }
  if (equation.op == kWhile) {
    const std::optional<CountedLoop> counted = CountedLoop::Of(uses, equation);
    times *= static_cast<double>(counted ? counted->steps : cost::kAssumedSteps);
  }
  for (size_t i = 0; i < equation.programs.size(); ++i) {
    const Txpr& program = *equation.programs[i];
    const Uses within(program);
    for (const Equation& inner : program.Equations())
      AddWork(program, within, inner, rows.Within(equation, i), times, work);
  }
}

bool GainsWithRowsLast(const Txpr& txpr, const Rows& batch) {
  if (batch.count < cost::kMinRowsLast || batch.count > cost::kMaxChunkRows) return false;
  std::vector<size_t> all(txpr.Equations().size());
  std::iota(all.begin(), all.end(), 0);
  return WorkOf(txpr, Uses(txpr), all, Join(txpr.InBinders(), txpr.OutBinders()), batch)
      .GainsWithRowsLast();
}

}  // namespace

Rows BatchOf(const Txpr& txpr, const AxisClasses& classes, const Options& options) {
  return options.is_chunk ? RowsOfChunk(txpr, classes) : AxisCensus(txpr, classes).Batch();
}

Rows RowsOfChunk(const Txpr& chunk, const AxisClasses& classes) {
  const VarId result = chunk.OutBinders()[0];
  return {&classes, classes.Of(result, 0), chunk.ShapeOf(result).Dim(0)};
}

cost::BatchWork WorkOf(const Txpr& txpr, const Uses& uses, const std::vector<size_t>& positions,
                       const VarIds& edge, const Rows& rows) {
  cost::BatchWork work = {{rows.count}};
  for (const size_t e : positions) AddWork(txpr, uses, txpr.Equations()[e], rows, 1, work);
  for (const VarId var : edge) {
    if (rows.AreIn({var})) work.moved += static_cast<double>(txpr.ShapeOf(var).NumElements());
  }
  return work;
}

Txpr WithBatchLast(Txpr txpr, const Options& options) {
  const AxisClasses classes(txpr);
  const Rows batch = BatchOf(txpr, classes, options);
  const bool is_forced = options.is_chunk || options.blocks == Options::Blocks::kAlways;
  if (!batch || !(is_forced || GainsWithRowsLast(txpr, batch))) return txpr;
  return passes::PutRowsLast(txpr, batch);
}

}  // namespace tenzr::backend::cpu
