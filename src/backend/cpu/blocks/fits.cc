// SPDX-License-Identifier: Apache-2.0
// The limits of size, and what it takes for each primitive to keep rows apart.

#include "backend/cpu/blocks/fits.h"

#include "backend/cpu/blocks/evaluator.h"
#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"
#include "common/precision.h"
#include "txpr/counted_loop.h"
#include "txpr/indexing.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;

class Fit {
 public:
  Fit(const Txpr& txpr, const Uses& uses, const Equation& equation, int64_t rows,
      bool is_unrolled = false)
      : txpr_(txpr),
        uses_(uses),
        equation_(equation),
        op_(equation.op),
        rows_(rows),
        is_unrolled_(is_unrolled) {}

  bool Holds() const {
    if (equation_.outputs.empty() || (!equation_.programs.empty() && op_ != kWhile)) return false;
    // Taking a part of a large array, or joining many small ones, takes work only for the parts.
    for (const VarId var : equation_.inputs) {
      if (!Takes(var, op_ == kSlice && rows_ == 1)) return false;
    }
    for (const VarId var : equation_.outputs) {
      if (!Takes(var, op_ == kConcatenate && rows_ == 1)) return false;
    }
    return IsLittleWork() && (rows_ == 1 || KeepsRowsApart());
  }

 private:
  const Ints& WholeDims(VarId var) const { return txpr_.ShapeOf(var).Dims(); }
  Ints Dims(VarId var) const { return RowDims(WholeDims(var), rows_); }
  int64_t RowAxis(VarId var) const {
    return Contains(WholeDims(var), rows_) ? IndexOf(WholeDims(var), rows_) : kNone;
  }

  bool Takes(VarId var, bool may_be_large) const {
    const auto& [shape, dtype] = txpr_.TypeOf(var);
    if (IsHalf(dtype) || IsComplex(dtype) || shape.NumElements() == 0) return false;
    if (rows_ == 1) return may_be_large || cost::IsSmall(shape.Dims());
    return std::ranges::count(shape.Dims(), rows_) <= 1 && cost::IsSmall(Dims(var));
  }

  bool IsConstant(VarId var) const {
    const Equation* definition = uses_.DefinitionOf(var);
    if (definition != nullptr && definition->op == kBroadcast) {
      return IsConstant(definition->inputs[0]);
    }
    return definition != nullptr && definition->op == kConstant;
  }

  // In how many places a window could lie, along these axes, whose starts are in `starts`.
  bool HasFewPlaces(const Ints& window, const Ints& axes, const VarIds& starts) const {
    const Ints dims = Dims(equation_.inputs[0]);
    int64_t places = 1;
    for (size_t i = 0; i < axes.size(); ++i) {
      if (!IsConstant(starts[i])) places *= dims[axes[i]] - window[axes[i]] + 1;
    }
    // A loop finds one window with one address. Many indices, as in a permutation, gain by staying.
    const bool is_one_window =
        txpr_.ShapeOf(starts.empty() ? equation_.inputs[0] : starts[0]).NumElements() <=
        std::ssize(axes);
    const bool is_cheap = places == 1 || places * Product(window) <= cost::kMaxSelectedElements;
    return places <= cost::kMaxSelectedPlaces && (is_cheap || is_unrolled_ || !is_one_window);
  }

  bool IsLittleWork() const {
    const VarIds& in = equation_.inputs;
    const Ints result = Dims(equation_.outputs[0]);
    if (IsElementwise(op_)) return op_ != kReducePrecision && op_ != kMap;
    if (HasTrait(op_, kRearranging)) return true;
    const Ints all_axes = Range(std::ssize(result));
    switch (op_) {
      case kConstant:
      case kIota:
      case kPad:
      case kConcatenate:
      case kReduce:
      case kCumulative:
        return true;
      case kBitcastConvert:
        return Dims(in[0]) == result;
      case kDotGeneral: {
        if (HasPackedWords(equation_)) return false;
        const int64_t terms = Product(Pick(Dims(in[0]), equation_.As<DotAttrs>().lhs_contracting));
        return Product(result) * terms <= cost::kMaxBlockProducts &&
               (rows_ == 1 || terms <= cost::kMaxRowBlockTerms);
      }
      case kDynamicSlice:
        return HasFewPlaces(result, all_axes, Part(in, 1));
      case kDynamicUpdateSlice:
        return HasFewPlaces(Dims(in[1]), all_axes, Part(in, 2));
      case kGather: {
        const auto& [dims, sizes] = equation_.As<GatherAttrs>();
        return HasFewPlaces(RowDims(sizes, rows_), dims.index_map,
                            VarIds(dims.index_map.size(), in[1]));
      }
      case kScatter: {
        const IndexingDims& dims = equation_.As<ScatterAttrs>().dims;
        return HasFewPlaces(ScatterWindow(dims, result, Dims(in[2])), dims.index_map,
                            VarIds(dims.index_map.size(), in[1]));
      }
      case kCholesky:
      case kLu:
      case kQr:
      case kTriangularSolve:
        return cost::IsUnrolledFactorization(Dims(in[0]), Dims(in.back()));
      case kWhile:
        return IsShortLoop();
      default:
        return false;
    }
  }

  bool IsShortLoop() const {
    const std::optional<CountedLoop> counted = CountedLoop::Of(uses_, equation_);
    const Txpr& body = *equation_.programs[1];
    if (!counted || !cost::IsUnrolledLoop(counted->steps, std::ssize(body.Equations()))) {
      return false;
    }
    const Uses uses(body);
    return std::ranges::all_of(body.Equations(), [&](const Equation& inner) {
      const bool has_rows = std::ranges::any_of(Join(inner.inputs, inner.outputs), [&](VarId var) {
        return Contains(body.ShapeOf(var).Dims(), rows_);
      });
      return inner.op != kWhile && Fit(body, uses, inner, has_rows ? rows_ : 1, true).Holds();
    });
  }

  // The operands have the rows at most once each. So for the other primitives it is enough that the
  // results have them.
  bool KeepsRowsApart() const {
    // A loop's counter has no rows, but is seldom used.
    const auto lacks_rows = [&](VarId var) {
      return RowAxis(var) == kNone && (op_ != kWhile || uses_.CountOf(var) > 0);
    };
    if (std::ranges::any_of(equation_.outputs, lacks_rows)) return false;
    if (op_ == kWhile) return true;
    const VarIds& in = equation_.inputs;
    const int64_t axis = RowAxis(equation_.outputs[0]);
    const auto keeps_axis = [&](VarId var) {
      return WholeDims(var).empty() || RowAxis(var) == axis;
    };
    const bool all_keep_axis = std::ranges::all_of(in, keeps_axis);
    const auto spans_rows = [&](const IndexingDims& dims, const Ints& window) {
      const int64_t own = RowAxis(in[0]);
      if (own == kNone) return RowAxis(in[1]) != kNone;
      return Contains(dims.operand_batch_dims, own) ||
             (window[own] == rows_ && !Contains(dims.index_map, own));
    };
    switch (op_) {
      case kConstant:
        return false;
      case kIota:
        return equation_.As<IotaAttrs>().axis != axis;
      case kReshape:
        return RowAxis(in[0]) != kNone && Product(Part(WholeDims(in[0]), 0, RowAxis(in[0]))) ==
                                              Product(Part(Dims(equation_.outputs[0]), 0, axis));
      case kSlice:
      case kConcatenate:
      case kDynamicSlice:
      case kDynamicUpdateSlice:
        return all_keep_axis;
      case kPad: {
        const auto& [low, high, interior] = equation_.As<PadAttrs>();
        return all_keep_axis && low[axis] == 0 && high[axis] == 0;
      }
      case kReverse:
        return !Contains(equation_.As<ReverseAttrs>().axes, axis);
      case kCumulative:
        return equation_.As<CumulativeAttrs>().axis != axis;
      case kGather:
        return spans_rows(equation_.As<GatherAttrs>().dims,
                          equation_.As<GatherAttrs>().slice_sizes);
      case kScatter: {
        const IndexingDims& dims = equation_.As<ScatterAttrs>().dims;
        return spans_rows(dims, ScatterWindow(dims, txpr_.ShapeOf(in[0]), txpr_.ShapeOf(in[2])));
      }
      case kCholesky:
      case kLu:
      case kQr:
      case kTriangularSolve:
        return RowAxis(in[0]) < std::ssize(WholeDims(in[0])) - 2;
      default:
        return true;
    }
  }

  const Txpr& txpr_;
  const Uses& uses_;
  const Equation& equation_;
  OpCode op_;
  int64_t rows_;
  bool is_unrolled_;  // Whether it is in a loop that will unroll, whose counter is then a constant.
};

}  // namespace

bool FitsBlock(const Txpr& txpr, const Uses& uses, const Equation& equation, int64_t rows) {
  return Fit(txpr, uses, equation, rows).Holds();
}

int64_t BlockRowsOf(const Txpr& txpr, const Uses& uses, const Equation& equation) {
  if (FitsBlock(txpr, uses, equation, 1)) return 1;
  int64_t rows = 0;
  for (const VarId var : equation.outputs) {
    for (const int64_t size : txpr.ShapeOf(var).Dims()) rows = std::max(rows, size);
  }
  return rows >= cost::kMinBlockRows && FitsBlock(txpr, uses, equation, rows) ? rows : 0;
}

int64_t AllowanceOf(const Uses& uses, const Equation& equation) {
  if (equation.op != kWhile) return cost::AllowanceOf(equation.op, equation.inputs.size());
  const Txpr& body = *equation.programs[1];
  int64_t total = 0;
  for (const Equation& inner : body.Equations()) {
    total += cost::AllowanceOf(inner.op, inner.inputs.size());
  }
  return total * CountedLoop::Of(uses, equation).value().steps;
}

}  // namespace tenzr::backend::cpu
