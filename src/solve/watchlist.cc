// SPDX-License-Identifier: Apache-2.0
// Finding the switches of a program.
//
// Every op that can make f jump is watched. A kink, where f is continuous, costs only a few
// rejected steps if it is left to the error estimate. So it is watched if that is cheap, or if it
// could hide a jump, as Abs does in Abs(x) < 0.1. The thousands in a layer of a network are not.

#include "solve/switches.h"
#include "tenzr/frontend/trace.h"
#include "txpr/uses.h"

namespace tenzr::solve {
namespace {

using Cause = Watchlist::Cause;

// Of the kinks that depend on the state, those of a larger op are too many to stop at.
constexpr int64_t kMostKinks = 16;

bool IsAnyOf(OpCode op, std::initializer_list<OpCode> ops) {
  return std::ranges::count(ops, op) > 0;
}

bool IsStaircase(OpCode op) {
  using enum OpCode;
  return IsAnyOf(op, {kSign, kFloor, kCeil, kRoundNearestAfz, kRoundNearestEven});
}

// Proves that the selections by a comparison a < b give the same on either side where a == b.
class Continuity {
 public:
  Continuity(const Txpr& txpr, const Equation& comparison)
      : txpr_(txpr), uses_(txpr), a_(comparison.inputs[0]), b_(comparison.inputs[1]) {
    if (const std::optional<double> value = NumberIn(b_)) known_[a_] = value;
    if (const std::optional<double> value = NumberIn(a_)) known_[b_] = value;
    for (const Equation& user : txpr.Equations()) {
      if (user.op == OpCode::kSelect && user.inputs[0] == comparison.outputs[0])
        selects_.push_back(&user);
    }
    only_selects_ = std::ssize(selects_) == uses_.CountOf(comparison.outputs[0]);
  }

  // Whether it puts a pair in order, to apply a symmetric formula, as Hypot and LogAddExp do.
  bool OrdersAPair() {
    return only_selects_ && std::ranges::all_of(selects_, [&](const Equation* select) {
             const VarId p = select->inputs[1], q = select->inputs[2];
             const auto is_mirror = [&](const Equation& other) {
               return other.op == OpCode::kSelect && other.inputs[1] == q && other.inputs[2] == p;
             };
             return IsPair(p, q, WithoutAbs(a_), WithoutAbs(b_)) &&
                    std::ranges::any_of(txpr_.Equations(), is_mirror);
           });
  }

  bool Holds() {
    return only_selects_ && std::ranges::all_of(selects_, [&](const Equation* select) {
             const VarId p = select->inputs[1], q = select->inputs[2];
             return IsPair(p, q, a_, b_) || (NumberIn(p) && NumberIn(p) == NumberIn(q));
           });
  }

 private:
  static bool IsPair(VarId p, VarId q, VarId a, VarId b) {
    return (p == a && q == b) || (p == b && q == a);
  }

  VarId WithoutAbs(VarId var) const {
    const Equation* definition = uses_.DefinitionOf(var);
    return definition != nullptr && definition->op == OpCode::kAbs ? definition->inputs[0] : var;
  }

  // The one number that all elements are where a == b, if constants show it.
  std::optional<double> NumberIn(VarId var) {
    if (const auto found = known_.find(var); found != known_.end() && found->second)
      return found->second;
    const Equation* definition = uses_.DefinitionOf(var);
    if (definition == nullptr || !IsFloating(txpr_.DtypeOf(var)) || ++visits_ > 256)
      return std::nullopt;
    return known_[var] = Folded(*definition);
  }

  std::optional<double> Folded(const Equation& equation) {
    using enum OpCode;
    const OpCode op = equation.op;
    const TracerScope eagerly(nullptr);
    if (op == kConstant && txpr_.ShapeOf(equation.outputs[0]).NumElements() == 1)
      return ConstantValue(equation).Item<double>();
    if (op == kBroadcast || op == kConvert) return NumberIn(equation.inputs[0]);
    if (!IsElementwise(op)) return std::nullopt;
    std::vector<std::optional<double>> numbers;
    for (const VarId input : equation.inputs) numbers.push_back(NumberIn(input));
    if (op == kSelect) return numbers[1] == numbers[2] ? numbers[1] : std::nullopt;
    if ((op == kMul && std::ranges::count(numbers, 0.0) > 0) ||
        (op == kDiv && numbers[0] == 0.0 && numbers[1] != 0.0))
      return 0;
    Arrays operands;
    for (const std::optional<double>& number : numbers) {
      if (!number) return std::nullopt;
      operands.emplace_back(*number);
    }
    return Bind(equation, operands)[0].Item<double>();
  }

  const Txpr& txpr_;
  Uses uses_;
  VarId a_, b_;
  std::vector<const Equation*> selects_;
  bool only_selects_;
  std::unordered_map<VarId, std::optional<double>> known_;
  int visits_ = 0;  // Bounds the search, since the proof is short if there is one.
};

// The switches of an op without sub-programs, whose operands change.
Watchlist::Entry SwitchesOf(const Txpr& txpr, const Equation& equation, Cause cause) {
  using enum OpCode;
  const OpCode op = equation.op;
  if (equation.outputs.size() != 1 || !IsFloating(txpr.DtypeOf(equation.inputs[0]))) return {};
  const ArrayType& result = txpr.TypeOf(equation.outputs[0]);
  const int64_t count = result.shape.NumElements();
  if (HasTrait(op, kOrdering)) {
    Continuity continuity(txpr, equation);
    return {continuity.OrdersAPair() ? 0 : count, cause, continuity.Holds()};
  }
  if (IsAnyOf(op, {kAbs, kMin, kMax, kClamp})) return {count, cause, true};
  const bool gives_integer = IsAnyOf(op, {kConvert, kBitcastConvert}) && IsInteger(result.dtype) &&
                             result.shape == txpr.ShapeOf(equation.inputs[0]);
  const bool jumps =
      IsStaircase(op) || gives_integer || IsAnyOf(op, {kRem, kAtan2, kArgMax, kArgMin});
  return {jumps ? count : 0, cause};
}

// The library's own rules hold solvers, whose comparisons do not make their results jump. Another
// custom rule stands for a derivative that its author wants, kinks and all.
Watchlist::Entry SwitchesWithin(const Equation& equation, std::vector<Cause> operands, Cause cause,
                                bool watches_kinks) {
  using enum OpCode;
  const OpCode op = equation.op;
  const bool has_rule = op == kCustomDerivative;
  if (has_rule ? equation.As<CustomDerivativeAttrs>().rule->takes_zeros
               : !IsAnyOf(op, {kCall, kCheckpoint, kCase, kScan})) {
    return {};
  }
  if (op == kCase) operands = Part(operands, 1);
  int64_t repeats = 1;
  if (op == kScan) {
    const auto& attrs = equation.As<ScanAttrs>();
    std::fill_n(operands.begin() + attrs.num_captured, attrs.num_carry, cause);
    repeats = attrs.length;
  }
  Watchlist::Entry entry;
  for (const Program& program : equation.programs) {
    entry.inner.push_back(Watchlist::Of(*program, operands, watches_kinks && !has_rule));
    entry.count += repeats * entry.inner.back().count;
  }
  return entry;
}

}  // namespace

Watchlist Watchlist::Of(const Txpr& txpr, const std::vector<Cause>& inputs, bool watches_kinks) {
  Watchlist list;
  std::vector<Cause> causes(txpr.Variables().size());
  for (size_t i = 0; i < inputs.size(); ++i) causes[txpr.InBinders()[i]] = inputs[i];
  for (const Equation& equation : txpr.Equations()) {
    std::vector<Cause> operands;
    for (const VarId var : equation.inputs) operands.push_back(causes[var]);
    const Cause cause = operands.empty() ? Cause::kNothing : std::ranges::max(operands);
    Entry& entry = list.entries.emplace_back();
    if (cause == Cause::kNothing || equation.op == OpCode::kStopGradient) continue;
    entry = equation.programs.empty() ? SwitchesOf(txpr, equation, cause)
                                      : SwitchesWithin(equation, operands, cause, watches_kinks);
    for (size_t i = 0; i < equation.outputs.size() && !IsStaircase(equation.op); ++i) {
      Cause& result = causes[equation.outputs[i]];
      if (!IsInexact(txpr.DtypeOf(equation.outputs[i]))) continue;
      if (entry.inner.empty()) result = cause;
      for (const Watchlist& inner : entry.inner) result = std::max(result, inner.results[i]);
    }
  }
  for (const VarId var : txpr.OutBinders()) list.results.push_back(causes[var]);

  Mask feeds_jump(causes.size());
  for (size_t i = list.entries.size(); i-- > 0;) {
    const Equation& equation = txpr.Equations()[i];
    Entry& entry = list.entries[i];
    const bool feeds =
        std::ranges::any_of(equation.outputs, [&](VarId var) { return feeds_jump[var]; });
    const bool is_cheap =
        watches_kinks && (entry.cause == Cause::kTime || entry.count <= kMostKinks);
    if (entry.is_kink && !feeds && !is_cheap) entry.count = 0;
    if (feeds || (entry.count > 0 && !entry.is_kink && entry.inner.empty())) {
      for (const VarId var : equation.inputs) feeds_jump[var] = true;
    }
    list.count += entry.count;
  }
  return list;
}

}  // namespace tenzr::solve
