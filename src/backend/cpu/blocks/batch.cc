// SPDX-License-Identifier: Apache-2.0
// A census of the work along each class of axes.

#include "backend/cpu/blocks/batch.h"

#include <map>

#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;
using passes::AxisClasses;
using passes::Rows;

class AxisCensus {
 public:
  struct Entry {
    cost::ClusterSummary work;
    double equations = 0, elements = 0;
    bool is_given = false;  // Whether an input has it.
    // Whether constants vary along it, as a Jacobian's seeds do along its directions.
    bool has_constants = false;
  };

  AxisCensus(const Txpr& txpr, const AxisClasses& classes, bool is_chunk) {
    Visit(txpr, classes);
    if (is_chunk) {
      const VarId result = txpr.OutBinders()[0];
      batch = {&classes, classes.Of(result, 0), txpr.ShapeOf(result).Dim(0)};
      of_batch = entries_[batch.id];
      return;
    }
    for (const VarId var : txpr.InBinders())
      ForEachClass(txpr, classes, var, [](Entry& entry, int64_t) { entry.is_given = true; });
    for (const auto& [id, entry] : entries_) {
      // A plain block takes a short axis too, and would fold the constants along it.
      const bool is_batch =
          entry.work.rows > cost::kMaxSmallAxis
              ? cost::IsMost(entry.elements, elements_)
              : entry.is_given && !entry.has_constants && cost::IsMost(entry.equations, equations_);
      if (!is_batch ||
          std::pair(entry.equations, entry.work.rows) <= std::pair(of_batch.equations, batch.count))
        continue;
      batch = {&classes, id, entry.work.rows};
      of_batch = entry;
    }
  }

  Rows batch;
  Entry of_batch;

 private:
  template <class F>
  void ForEachClass(const Txpr& txpr, const AxisClasses& classes, VarId var, const F& f) {
    const Ints& dims = txpr.ShapeOf(var).Dims();
    for (int64_t axis = 0; axis < std::ssize(dims); ++axis) {
      if (dims[axis] <= 1) continue;
      Entry& entry = entries_[classes.Of(var, axis)];
      entry.work.rows = dims[axis];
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
      const OpCode op = equation.op;
      if (equation.outputs.empty()) continue;
      const VarId result = equation.outputs[0];
      const Shape& shape = txpr.ShapeOf(result);
      const bool counts = !cost::IsMovement(op) && shape.NumElements() > 1;
      const auto elements = static_cast<double>(shape.NumElements());
      equations_ += counts ? 1 : 0;
      elements_ += counts ? elements : 0;
      ForEachClass(txpr, classes, result, [&](Entry& entry, int64_t axis) {
        if (op == kConstant || (op == kIota && equation.As<IotaAttrs>().axis == axis))
          entry.has_constants = true;
        if (!counts || Rows{&classes, classes.Of(result, axis)}.AxisOf(result) != axis) return;
        ++entry.equations;
        entry.elements += elements;
        entry.work.Add(op, shape.Dims(), axis);
      });
    }
  }

  // The equations that do arithmetic on more than one number, and the elements of their results.
  double equations_ = 0, elements_ = 0;
  std::map<int32_t, Entry> entries_;
};

}  // namespace

Rows BatchOf(const Txpr& txpr, const AxisClasses& classes, const Options& options) {
  return AxisCensus(txpr, classes, options.is_chunk).batch;
}

Txpr WithBatchLast(Txpr txpr, const Options& options) {
  const AxisClasses classes(txpr);
  const AxisCensus census(txpr, classes, options.is_chunk);
  const bool is_forced =
      options.is_chunk || (census.batch && options.blocks == Options::Blocks::kAlways);
  if (!is_forced && !census.of_batch.work.WantsRowsLast()) return txpr;
  return passes::PutRowsLast(txpr, census.batch);
}

}  // namespace tenzr::backend::cpu
