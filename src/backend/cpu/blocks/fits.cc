// SPDX-License-Identifier: Apache-2.0
// The limits of size.

#include "backend/cpu/blocks/fits.h"

#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"
#include "common/precision.h"
#include "txpr/counted_loop.h"
#include "txpr/indexing.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;
using passes::Rows;

class Fit {
 public:
  Fit(const Txpr& txpr, const Uses& uses, const Equation& equation, const Rows& rows,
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
      if (!Takes(var, op_ == kSlice && !rows_)) return false;
    }
    for (const VarId var : equation_.outputs) {
      if (!Takes(var, op_ == kConcatenate)) return false;
    }
    return IsLittleWork() && (!rows_ || KeepsRowsApart());
  }

 private:
  Ints Dims(VarId var) const { return rows_.DimsOf(txpr_, var); }

  bool Takes(VarId var, bool may_be_large) const {
    const auto& [shape, dtype] = txpr_.TypeOf(var);
    if (IsHalf(dtype) || IsComplex(dtype) || shape.NumElements() == 0) return false;
    return may_be_large || cost::IsSmall(rows_ ? Dims(var) : shape.Dims());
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
               (!rows_ || terms <= cost::kMaxRowBlockTerms);
      }
      case kDynamicSlice:
        return HasFewPlaces(result, all_axes, Part(in, 1));
      case kDynamicUpdateSlice:
        return HasFewPlaces(Dims(in[1]), all_axes, Part(in, 2));
      case kGather: {
        const IndexingDims& dims = equation_.As<GatherAttrs>().dims;
        return HasFewPlaces(ScatterWindow(dims, Dims(in[0]), result), dims.index_map,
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
        return cost::IsUnrolledFactorization(op_ == kTriangularSolve && !rows_, Dims(in[0]),
                                             Dims(in.back()));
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
    const Rows rows = rows_.Within(equation_, 1);
    return std::ranges::all_of(body.Equations(), [&](const Equation& inner) {
      const bool has_rows = rows.AreIn(inner.inputs) || rows.AreIn(inner.outputs);
      return inner.op != kWhile && Fit(body, uses, inner, has_rows ? rows : Rows(), true).Holds();
    });
  }

  bool KeepsRowsApart() const {
    // A loop's counter has no rows, but is seldom used.
    const auto lacks_rows = [&](VarId var) {
      return rows_.AxisOf(var) == Rows::kAbsent && (op_ != kWhile || uses_.CountOf(var) > 0);
    };
    return std::ranges::none_of(equation_.outputs, lacks_rows) &&
           rows_.AreKeptApartBy(txpr_, equation_);
  }

  const Txpr& txpr_;
  const Uses& uses_;
  const Equation& equation_;
  OpCode op_;
  Rows rows_;
  bool is_unrolled_;  // Whether it is in a loop that will unroll, whose counter is then a constant.
};

}  // namespace

bool FitsBlock(const Txpr& txpr, const Uses& uses, const Equation& equation, const Rows& rows) {
  return Fit(txpr, uses, equation, rows).Holds();
}

Rows BlockRowsOf(const Txpr& txpr, const Uses& uses, const Equation& equation,
                 const passes::AxisClasses& classes) {
  // A factorisation's batch may be shorter than its side, and has no good loops to fall back on.
  const bool is_factorization = HasTrait(equation.op, kFactorization);
  const int64_t least = is_factorization ? cost::kMinChunkRows : cost::kMinBlockRows;
  Rows longest;
  for (const VarId var : equation.outputs) {
    const Ints& dims = txpr.ShapeOf(var).Dims();
    for (int64_t axis = 0; axis < std::ssize(dims); ++axis) {
      const Rows rows = {&classes, classes.Of(var, axis), dims[axis]};
      if (rows.count >= least && rows.count > longest.count &&
          (!is_factorization || rows.AreKeptApartBy(txpr, equation)))
        longest = rows;
    }
  }
  const bool fits =
      longest && !FitsBlock(txpr, uses, equation) && FitsBlock(txpr, uses, equation, longest);
  return fits ? longest : Rows();
}

bool FactorizationFitsBlock(const Txpr& txpr, const Equation& equation) {
  const size_t position = &equation - txpr.Equations().data();
  const Txpr alone = passes::Extract(txpr, {position}, equation.outputs, {}, 1).program;
  const Uses uses(alone);
  const passes::AxisClasses classes(alone);
  if (FitsBlock(alone, uses, alone.Equations()[0])) return true;
  const Rows rows = BlockRowsOf(alone, uses, alone.Equations()[0], classes);
  // Other equations may put two axes of one length into one class.
  return rows && std::ranges::all_of(alone.Variables(), [&](const ArrayType& type) {
           return std::ranges::count(type.shape.Dims(), rows.count) <= 1;
         });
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
