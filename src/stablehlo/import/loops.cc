// SPDX-License-Identifier: Apache-2.0
// Turns while loops back into the scans that JAX and Tenzr lower to them.

#include "stablehlo/import/loops.h"

#include <map>

#include "common/lists.h"
#include "txpr/builder.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;

// Counts stay far enough below int64's range that a few can be added without overflow.
constexpr int64_t kMaxCount = int64_t{1} << 40;

// An integer's values over the steps of a loop: first, first + stride, ...
struct Progression {
  int64_t first = 0;
  int64_t stride = 0;
  friend bool operator==(const Progression&, const Progression&) = default;
};

bool Fits(double value, DType dtype) {
  return std::abs(value) <= kMaxCount && value >= IdentityOf(Combiner::kMax, dtype).AsDouble() &&
         value <= IdentityOf(Combiner::kMin, dtype).AsDouble();
}

std::optional<int64_t> AsCount(const std::optional<Scalar>& value) {
  if (!value || !IsInteger(value->dtype()) || std::abs(value->AsDouble()) > kMaxCount) return {};
  return value->AsInteger();
}

// A slot is a position among the operands of the loop, and so among its test's and body's inputs.
class Loop {
 public:
  Loop(Txpr& txpr, Definitions& outer, const Primitive& loop, const VarIds& in)
      : txpr_(txpr),
        outer_(outer),
        test_(*loop.programs[0]),
        body_(*loop.programs[1]),
        in_(in),
        num_captured_(loop.As<WhileAttrs>().num_captured),
        stepping_(body_) {
    for (const int64_t slot : Range(std::ssize(in))) {
      slot_of_[body_.InBinders()[slot]] = slot;
      (IsFixed(slot) ? fixed_ : carried_).push_back(slot);
    }
  }

  VarIds Append() {
    const bool is_counted = FindCounter();
    if (is_counted) FindRows();
    const VarIds results = is_counted ? AppendScan() : AppendWhile();
    VarIds state = in_;
    const Ints changed = Join(carried_, stacked_);
    for (size_t i = 0; i < changed.size(); ++i) state[changed[i]] = results[i];
    return Part(state, num_captured_);
  }

 private:
  VarId Next(int64_t slot) const { return body_.OutBinders()[slot - num_captured_]; }
  bool IsFixed(int64_t slot) const {
    return slot < num_captured_ || Next(slot) == body_.InBinders()[slot];
  }

  // The value of a variable of the test or body, if it is the same known integer at every step.
  std::optional<int64_t> CountOf(const Txpr& program, Definitions& definitions, VarId var) const {
    const int64_t slot = std::ranges::find(program.InBinders(), var) - program.InBinders().begin();
    if (slot == in_.size()) return AsCount(definitions.ScalarOf(var));
    return IsFixed(slot) ? AsCount(outer_.ScalarOf(in_[slot])) : std::nullopt;
  }

  std::optional<int64_t> StrideOf(int64_t slot) {
    const VarId counter = body_.InBinders()[slot];
    const Equation* add = stepping_.Match(Next(slot), kAdd);
    if (add != nullptr && add->inputs[1] == counter)
      return CountOf(body_, stepping_, add->inputs[0]);
    const Equation* step = add != nullptr ? add : stepping_.Match(Next(slot), kSub);
    if (step == nullptr || step->inputs[0] != counter) return std::nullopt;
    const std::optional<int64_t> amount = CountOf(body_, stepping_, step->inputs[1]);
    return amount && add == nullptr ? -*amount : amount;
  }

  std::optional<Progression> ProgressionOf(int64_t slot) {
    if (IsFixed(slot) || body_.ShapeOf(Next(slot)).Rank() != 0) return std::nullopt;
    const std::optional<int64_t> first = AsCount(outer_.ScalarOf(in_[slot]));
    const std::optional<int64_t> stride = first ? StrideOf(slot) : std::nullopt;
    if (!stride) return std::nullopt;
    return Progression{*first, *stride};
  }

  // Sets the length, if the test compares a counter with a bound that it reaches without wrapping.
  bool FindCounter() {
    Definitions testing(test_);
    for (const OpCode op : {kLt, kLe, kGt, kGe}) {
      const Equation* compare = testing.Match(test_.OutBinders()[0], op);
      for (int side = 0; compare != nullptr && side < 2; ++side) {
        const int64_t slot =
            std::ranges::find(test_.InBinders(), compare->inputs[side]) - test_.InBinders().begin();
        const auto counter = slot < in_.size() ? ProgressionOf(slot) : std::nullopt;
        const auto bound = CountOf(test_, testing, compare->inputs[1 - side]);
        const int64_t direction = (op == kLt || op == kLe) == (side == 0) ? 1 : -1;
        if (!counter || !bound || counter->stride * direction <= 0) continue;
        const int64_t distance = (*bound - counter->first) * direction + (op == kLe || op == kGe);
        const int64_t stride = counter->stride * direction;
        length_ = std::max<int64_t>(0, (distance + stride - 1) / stride);
        Record(body_.InBinders()[slot], *counter);
        return Fits(static_cast<double>(counter->first + length_ * counter->stride),
                    body_.DtypeOf(Next(slot)));
      }
    }
    return false;
  }

  double LastOf(Progression values) const {
    return static_cast<double>(values.first) +
           static_cast<double>(values.stride) * static_cast<double>(length_ - 1);
  }

  void Record(VarId var, Progression values) {
    const DType dtype = body_.DtypeOf(var);
    if (IsInteger(dtype) && std::abs(values.stride) <= kMaxCount &&
        Fits(static_cast<double>(values.first), dtype) && Fits(LastOf(values), dtype)) {
      progressions_[var] = values;
    }
  }

  std::optional<Progression> Known(VarId var) const {
    const auto found = progressions_.find(var);
    return found == progressions_.end() ? std::nullopt : std::optional(found->second);
  }

  // Follows index arithmetic, including JAX's `i < 0 ? i + n : i` where i is never negative.
  std::optional<Progression> Follow(const Equation& equation) {
    if (const auto count = AsCount(stepping_.ScalarOf(equation.outputs[0]))) return {{*count}};
    if (equation.op == kConvert) return Known(equation.inputs[0]);
    if (equation.op == kSelect) {
      const Equation* less = stepping_.Match(equation.inputs[0], kLt);
      if (less == nullptr || Known(less->inputs[1]) != Progression{}) return std::nullopt;
      const auto tested = Known(less->inputs[0]);
      if (tested && tested->first >= 0 && LastOf(*tested) >= 0) return Known(equation.inputs[2]);
    }
    if (equation.op != kAdd && equation.op != kSub) return std::nullopt;
    const auto x = Known(equation.inputs[0]);
    const auto y = Known(equation.inputs[1]);
    if (!x || !y) return std::nullopt;
    const int64_t sign = equation.op == kAdd ? 1 : -1;
    return Progression{x->first + sign * y->first, x->stride + sign * y->stride};
  }

  // Whether a slice or update visits each whole row of `array` once, in the scan's direction.
  bool TakesRows(VarId array, VarId row, VarId start) {
    const Ints& dims = body_.ShapeOf(array).Dims();
    if (!slot_of_.contains(array) || dims[0] != length_ ||
        body_.ShapeOf(row).Dims() != Replaced(dims, 0, 1)) {
      return false;
    }
    const bool backwards = Known(start) == Progression{length_ - 1, -1};
    if (!backwards && Known(start) != Progression{0, 1}) return false;
    if (!reverse_) reverse_ = backwards;
    return *reverse_ == backwards;
  }

  void FindRows() {
    std::vector<int> uses(body_.Variables().size());
    for (const Equation& equation : body_.Equations()) {
      for (const VarId var : equation.inputs) ++uses[var];
    }
    for (const VarId var : body_.OutBinders()) ++uses[var];
    for (const Equation& equation : body_.Equations()) {
      if (equation.outputs.size() != 1) continue;
      const VarId out = equation.outputs[0];
      const VarIds& in = equation.inputs;
      if (body_.ShapeOf(out).Rank() == 0) {
        if (const auto values = Follow(equation)) Record(out, *values);
      } else if (equation.op == kDynamicSlice && slot_of_.contains(in[0])) {
        if (IsFixed(slot_of_[in[0]]) && TakesRows(in[0], out, in[1])) reads_[out] = slot_of_[in[0]];
      } else if (equation.op == kDynamicUpdateSlice && slot_of_.contains(in[0])) {
        const int64_t slot = slot_of_[in[0]];
        if (!IsFixed(slot) && Next(slot) == out && uses[in[0]] == 1 && uses[out] == 1 &&
            TakesRows(in[0], in[1], in[2])) {
          writes_[out] = in[1];
          stacked_.push_back(slot);
        }
      }
    }
    std::erase_if(carried_, [&](int64_t slot) { return writes_.contains(Next(slot)); });
  }

  // The program's variables, with the fixed and then the carried slots as inputs.
  Txpr Skeleton(const Txpr& program) const {
    Txpr copy;
    for (const ArrayType& type : program.Variables()) copy.AddVar(type);
    for (const VarId var : Pick(program.InBinders(), Join(fixed_, carried_))) copy.MarkInput(var);
    return copy;
  }

  static void Copy(const Equation& equation, Txpr& to) {
    to.set_scope(equation.scope);
    to.AppendMultiOutInstruction(equation.op, equation.inputs, equation.outputs,
                                 equation.attributes, equation.programs);
  }

  // Appends to `sliced` the operand behind each further input.
  Txpr Step(VarIds& sliced) const {
    Txpr step = Skeleton(body_);
    for (const Equation& equation : body_.Equations()) {
      const VarId out = equation.outputs.empty() ? -1 : equation.outputs[0];
      if (reads_.contains(out)) {
        const auto& [shape, dtype] = body_.TypeOf(out);
        const VarId row = step.AddInput({Part(shape.Dims(), 1), dtype});
        step.AppendInstruction(kReshape, {row}, out, ReshapeAttrs{shape});
        sliced.push_back(in_[reads_.at(out)]);
      } else if (!writes_.contains(out)) {
        Copy(equation, step);
      }
    }
    for (const int64_t slot : carried_) step.MarkOutput(Next(slot));
    for (const int64_t slot : stacked_) {
      const VarId row = writes_.at(Next(slot));
      step.MarkOutput(Builder(step).Reshape(row, Part(body_.ShapeOf(row).Dims(), 1)));
    }
    return step;
  }

  VarIds AppendScan() {
    VarIds operands = Pick(in_, Join(fixed_, carried_));
    const Program step = Step(operands);
    const ScanAttrs attrs{length_, std::ssize(fixed_), std::ssize(carried_), reverse_ == true};
    return txpr_.Append({kScan, attrs, {step}}, operands);
  }

  VarIds AppendWhile() {
    Txpr test = Skeleton(test_);
    for (const Equation& equation : test_.Equations()) Copy(equation, test);
    test.MarkOutput(test_.OutBinders()[0]);
    VarIds operands = Pick(in_, Join(fixed_, carried_));
    const Program body = Step(operands);
    return txpr_.Append({kWhile, WhileAttrs{std::ssize(fixed_)}, {std::move(test), body}},
                        operands);
  }

  Txpr& txpr_;
  Definitions& outer_;
  const Txpr& test_;
  const Txpr& body_;
  const VarIds& in_;
  const int64_t num_captured_;
  Definitions stepping_;
  std::map<VarId, int64_t> slot_of_;  // For the body's inputs.
  Ints fixed_, carried_, stacked_;

  int64_t length_ = 0;
  std::optional<bool> reverse_;
  std::map<VarId, Progression> progressions_;
  std::map<VarId, int64_t> reads_;  // From a row that is read to its array's slot.
  std::map<VarId, VarId> writes_;   // From an updated array to its new row.
};

}  // namespace

VarIds AppendLoop(Txpr& txpr, Definitions& definitions, const Primitive& loop, const VarIds& in) {
  return Loop(txpr, definitions, loop, in).Append();
}

}  // namespace tenzr::stablehlo
