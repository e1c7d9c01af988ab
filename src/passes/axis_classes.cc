// SPDX-License-Identifier: Apache-2.0
// The axes that each primitive maps, and their union into classes.

#include "passes/axis_classes.h"

#include "common/lists.h"
#include "txpr/indexing.h"
#include "txpr/op_table.h"

namespace tenzr::passes {
namespace {

using enum OpCode;

// Axes that an op maps to one another: that of each operand and then of each result, or kAbsent.
using Mapping = Ints;

class Mappings {
 public:
  Mappings(const Txpr& txpr, const Equation& equation)
      : txpr_(txpr), equation_(equation), vars_(Join(equation.inputs, equation.outputs)) {}

  std::vector<Mapping> All() && {
    if (equation_.programs.empty() && !equation_.outputs.empty()) Find();
    return std::move(found_);
  }

 private:
  const Ints& Dims(size_t position) const { return txpr_.ShapeOf(vars_[position]).Dims(); }
  int64_t Rank(size_t position) const { return std::ssize(Dims(position)); }
  size_t result() const { return vars_.size() - 1; }

  // The same axis of all the arrays that have it, if they agree on its length.
  void AddShared(int64_t axis) {
    Mapping mapping(vars_.size(), Rows::kAbsent);
    for (size_t i = 0; i < vars_.size(); ++i) {
      if (Rank(i) <= axis) continue;
      if (Dims(i)[axis] != Dims(result())[axis]) return;
      mapping[i] = axis;
    }
    found_.push_back(std::move(mapping));
  }

  void AddAllBut(const Ints& axes) {
    for (const int64_t axis : OtherAxes(Rank(result()), axes)) AddShared(axis);
  }

  // `sources` has the operand's axis for each of the result's.
  void AddFrom(const Ints& sources) {
    for (int64_t axis = 0; axis < std::ssize(sources); ++axis)
      found_.push_back({sources[axis], axis});
  }

  void AddBroadcast() {
    Ints sources(Rank(1), Rows::kAbsent);
    for (int64_t i = 0; i < Rank(0); ++i) {
      if (Dims(0)[i] > 1) sources[equation_.As<BroadcastAttrs>().axes[i]] = i;
    }
    AddFrom(sources);
  }

  void AddReshape() {
    const Ints from = DenseStrides(Dims(0)), to = DenseStrides(Dims(1));
    for (int64_t i = 0; i < Rank(0); ++i) {
      for (int64_t j = 0; j < Rank(1); ++j) {
        if (from[i] == to[j] && Dims(0)[i] == Dims(1)[j]) found_.push_back({i, j});
      }
    }
  }

  void AddPad() {
    const auto& [low, high, interior] = equation_.As<PadAttrs>();
    for (int64_t axis = 0; axis < Rank(0); ++axis) {
      if (low[axis] == 0 && high[axis] == 0) AddShared(axis);
    }
  }

  void AddDot() {
    const auto& attrs = equation_.As<DotAttrs>();
    int64_t axis = 0;
    for (size_t i = 0; i < attrs.lhs_batch.size(); ++i)
      found_.push_back({attrs.lhs_batch[i], attrs.rhs_batch[i], axis++});
    for (const int64_t own : OtherAxes(Rank(0), Join(attrs.lhs_batch, attrs.lhs_contracting)))
      found_.push_back({own, Rows::kAbsent, axis++});
    for (const int64_t own : OtherAxes(Rank(1), Join(attrs.rhs_batch, attrs.rhs_contracting)))
      found_.push_back({Rows::kAbsent, own, axis++});
  }

  // The third array is a gather's result or a scatter's updates. A scatter's result is its operand.
  void AddIndexing(const IndexingDims& dims) {
    const auto add = [&](int64_t of_operand, int64_t of_indices, int64_t of_third) {
      if (equation_.op == kGather) return found_.push_back({of_operand, of_indices, of_third});
      if (of_operand != Rows::kAbsent)
        found_.push_back({of_operand, of_indices, of_third, of_operand});
    };
    const Ints windowed = WindowedAxes(dims, Rank(0));
    for (size_t i = 0; i < windowed.size(); ++i) {
      const int64_t own = windowed[i], axis = dims.window_dims[i];
      if (Dims(0)[own] == Dims(2)[axis] && !Contains(dims.index_map, own))
        add(own, Rows::kAbsent, axis);
    }
    const Ints points = OtherAxes(Rank(2), dims.window_dims);
    for (int64_t i = 0; i < std::ssize(points); ++i) {
      const int64_t pair = IndexOf(dims.indices_batch_dims, i);
      const bool is_paired = pair < std::ssize(dims.indices_batch_dims);
      add(is_paired ? dims.operand_batch_dims[pair] : Rows::kAbsent, i, points[i]);
    }
  }

  void Find() {
    const OpCode op = equation_.op;
    if (IsElementwise(op)) return AddAllBut({});
    if (HasTrait(op, kFactorization)) {
      for (int64_t axis = 0; axis < Rank(0) - 2; ++axis) AddShared(axis);
      if (op != kTriangularSolve) return;
      const int64_t systems = Rank(1) - (equation_.As<TriangularSolveAttrs>().left_side ? 1 : 2);
      found_.push_back({Rows::kAbsent, systems, systems});
      return;
    }
    // clang-format off
    switch (op) {
      case kBitcastConvert: return AddAllBut({Rank(0)});
      case kUninitialized: case kSlice: case kDynamicSlice: case kDynamicUpdateSlice:
        return AddAllBut({});
      case kIota: return AddAllBut({equation_.As<IotaAttrs>().axis});
      case kConcatenate: return AddAllBut({equation_.As<ConcatenateAttrs>().axis});
      case kCumulative: return AddAllBut({equation_.As<CumulativeAttrs>().axis});
      case kSort: return AddAllBut({equation_.As<SortAttrs>().axis});
      case kReverse: return AddAllBut(equation_.As<ReverseAttrs>().axes);
      case kTranspose: return AddFrom(equation_.As<TransposeAttrs>().permutation);
      case kReduce: return AddFrom(OtherAxes(Rank(0), equation_.As<ReduceAttrs>().axes));
      case kArgMax: case kArgMin: return AddFrom(OtherAxes(Rank(0), {equation_.As<ArgReduceAttrs>().axis}));
      case kBroadcast: return AddBroadcast();
      case kReshape: return AddReshape();
      case kPad: return AddPad();
      case kDotGeneral: return AddDot();
      case kGather: return AddIndexing(equation_.As<GatherAttrs>().dims);
      case kScatter: return AddIndexing(equation_.As<ScatterAttrs>().dims);
      default: return;
    }
    // clang-format on
  }

  const Txpr& txpr_;
  const Equation& equation_;
  const VarIds vars_;
  std::vector<Mapping> found_;
};

}  // namespace

bool HasInnerClasses(const Equation& equation) {
  return (equation.op == kWhile || equation.op == kCase) && !equation.outputs.empty();
}

AxisClasses::AxisClasses(const Txpr& txpr)
    : AxisClasses(txpr, std::make_shared<std::vector<int32_t>>()) {
  for (int32_t axis = 0; axis < std::ssize(*classes_); ++axis) (*classes_)[axis] = Root(axis);
}

AxisClasses::AxisClasses(const Txpr& txpr, std::shared_ptr<std::vector<int32_t>> classes)
    : classes_(std::move(classes)), first_axes_{static_cast<int32_t>(classes_->size())} {
  for (const ArrayType& type : txpr.Variables())
    first_axes_.push_back(first_axes_.back() + static_cast<int32_t>(type.shape.Rank()));
  classes_->resize(first_axes_.back());
  std::iota(classes_->begin() + first_axes_[0], classes_->end(), first_axes_[0]);
  for (const Equation& equation : txpr.Equations()) Visit(txpr, equation);
}

int32_t AxisClasses::Root(int32_t axis) const {
  std::vector<int32_t>& parents = *classes_;
  while (parents[axis] != axis) axis = parents[axis] = parents[parents[axis]];
  return axis;
}

void AxisClasses::Unite(const VarIds& vars, const AxisClasses& other, const VarIds& others) {
  for (size_t i = 0; i < vars.size(); ++i) {
    for (int32_t axis = 0; axis < RankOf(vars[i]); ++axis)
      Unite(first_axes_[vars[i]] + axis, other.first_axes_[others[i]] + axis);
  }
}

void AxisClasses::Visit(const Txpr& txpr, const Equation& equation) {
  if (equation.op == kBarrier) return Unite(equation.outputs, *this, equation.inputs);
  if (HasInnerClasses(equation)) {
    const bool is_loop = equation.op == kWhile;
    if (is_loop) {
      Unite(equation.outputs, *this, Part(equation.inputs, equation.As<WhileAttrs>().num_captured));
    }
    std::vector<AxisClasses>& inner = inner_[equation.outputs[0]];
    for (const Program& program : equation.programs) {
      inner.push_back(AxisClasses(*program, classes_));
      Unite(Part(equation.inputs, is_loop ? 0 : 1), inner.back(), program->InBinders());
      if (!is_loop || inner.size() > 1)
        Unite(equation.outputs, inner.back(), program->OutBinders());
    }
    return;
  }
  if (equation.outputs.empty() || RankOf(equation.outputs[0]) == 0) return;
  const VarIds vars = Join(equation.inputs, equation.outputs);
  for (const Mapping& mapping : Mappings(txpr, equation).All()) {
    const int32_t last = first_axes_[vars.back()] + static_cast<int32_t>(mapping.back());
    for (size_t i = 0; i + 1 < vars.size(); ++i) {
      if (mapping[i] != Rows::kAbsent)
        Unite(first_axes_[vars[i]] + static_cast<int32_t>(mapping[i]), last);
    }
  }
}

int64_t Rows::AxisOf(VarId var) const {
  int64_t found = kAbsent;
  for (int64_t axis = 0; *this && axis < classes->RankOf(var); ++axis) {
    if (classes->Of(var, axis) == id) found = found == kAbsent ? axis : kSeveral;
  }
  return found;
}

bool Rows::AreIn(const VarIds& vars) const {
  return std::ranges::any_of(vars, [&](VarId var) { return AxisOf(var) != kAbsent; });
}

Ints Rows::DimsOf(const Txpr& txpr, VarId var, int64_t rows) const {
  Ints dims = txpr.ShapeOf(var).Dims();
  for (int64_t axis = 0; *this && axis < std::ssize(dims); ++axis) {
    if (classes->Of(var, axis) == id) dims[axis] = rows;
  }
  return dims;
}

bool Rows::AreKeptApartBy(const Txpr& txpr, const Equation& equation) const {
  if (!AreIn(equation.inputs) && !AreIn(equation.outputs)) return true;
  Mapping axes;
  for (const VarId var : Join(equation.inputs, equation.outputs)) axes.push_back(AxisOf(var));
  if (Contains(axes, kSeveral)) return false;
  if (IsElementwise(equation.op) || equation.op == kBarrier) return true;
  if (!HasInnerClasses(equation))
    return std::ranges::count(Mappings(txpr, equation).All(), axes) > 0;
  for (size_t i = 0; i < equation.programs.size(); ++i) {
    const Txpr& program = *equation.programs[i];
    const auto keeps = [&, inner = Within(equation, i)](const Equation& step) {
      return inner.AreKeptApartBy(program, step);
    };
    if (!std::ranges::all_of(program.Equations(), keeps)) return false;
  }
  return true;
}

}  // namespace tenzr::passes
