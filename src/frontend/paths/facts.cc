// SPDX-License-Identifier: Apache-2.0
// Reasoning about comparisons of single numbers.

#include "frontend/paths/facts.h"

namespace tenzr::paths {
namespace {

constexpr int kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8;
constexpr int kOrdered = kLess | kEqual | kGreater;

int RelationsOf(OpCode op) {
  // clang-format off
  switch (op) {
    case OpCode::kLt: return kLess;
    case OpCode::kLe: return kLess | kEqual;
    case OpCode::kGt: return kGreater;
    case OpCode::kGe: return kGreater | kEqual;
    case OpCode::kEq: return kEqual;
    default: return kLess | kGreater | kUnordered;
  }
  // clang-format on
}

int Mirrored(int relations) {
  return (relations & (kEqual | kUnordered)) | (relations & kLess) << 2 |
         (relations & kGreater) >> 2;
}

// How x may be related to a constant, given how it may be related to a larger one.
int BelowLarger(int to_larger) {
  return (to_larger & kUnordered) | ((to_larger & kLess) != 0 ? kOrdered : 0) |
         ((to_larger & kOrdered) != 0 ? kGreater : 0);
}

}  // namespace

const Equation* Facts::Source(VarId& var) const {
  while (graph_->NodeOf(var) != kNoNode) {
    const Equation& equation = (*graph_)[graph_->NodeOf(var)];
    if (equation.op != OpCode::kReshape && equation.op != OpCode::kBroadcast) return &equation;
    var = equation.inputs[0];
  }
  return nullptr;
}

std::optional<double> Facts::ConstantOf(VarId var) const {
  const Equation* source = Source(var);
  if (source == nullptr || source->op != OpCode::kConstant) return std::nullopt;
  const detail::Tensor& value = source->As<ConstantAttrs>().value;
  return Scalar::Load(value.type.dtype, value.data()).AsDouble();
}

std::optional<Facts::Comparison> Facts::ComparisonOf(VarId test) const {
  const Equation* source = Source(test);
  if (source == nullptr || !IsComparison(source->op)) return std::nullopt;
  VarId a = source->inputs[0], b = source->inputs[1];
  if (IsComplex(graph_->TypeOf(a).dtype)) return std::nullopt;
  Source(a);
  Source(b);
  const auto rank = [&](VarId var) { return std::pair(ConstantOf(var).has_value(), var); };
  if (rank(a) <= rank(b)) return Comparison{{a, b}, RelationsOf(source->op)};
  return Comparison{{b, a}, Mirrored(RelationsOf(source->op))};
}

Facts::Relations Facts::Possible(std::pair<VarId, VarId> operands) const {
  const auto [a, b] = operands;
  int possible =
      (a == b ? kEqual : kOrdered) | (IsFloating(graph_->TypeOf(a).dtype) ? kUnordered : 0);
  const std::optional<double> bound = ConstantOf(b);
  for (auto fact = relations_.lower_bound({a, 0}); fact != relations_.lower_bound({a + 1, 0});
       ++fact) {
    if (fact->first.second == b) possible &= fact->second;
    const std::optional<double> other = ConstantOf(fact->first.second);
    if (!bound || !other) continue;
    if (*bound < *other) possible &= BelowLarger(fact->second);
    if (*bound > *other) possible &= Mirrored(BelowLarger(Mirrored(fact->second)));
  }
  return possible;
}

std::optional<bool> Facts::Answer(VarId test) const {
  if (const std::optional<double> constant = ConstantOf(test)) return *constant != 0;
  const Equation* source = Source(test);
  if (const auto found = answers_.find(test); found != answers_.end()) return found->second;
  if (source != nullptr && source->op == OpCode::kNot) {
    const std::optional<bool> inner = Answer(source->inputs[0]);
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  const std::optional<Comparison> comparison = ComparisonOf(test);
  if (!comparison) return std::nullopt;
  const int possible = Possible(comparison->operands);
  if ((possible & comparison->if_true) == 0) return false;
  return (possible & ~comparison->if_true) == 0 ? std::optional(true) : std::nullopt;
}

void Facts::Learn(VarId test, bool answer) {
  for (std::vector<std::pair<VarId, bool>> waiting = {{test, answer}}; !waiting.empty();) {
    auto [var, truth] = waiting.back();
    waiting.pop_back();
    const Equation* source = Source(var);
    if (!answers_.try_emplace(var, truth).second || source == nullptr) continue;
    if (source->op == OpCode::kNot || source->op == (truth ? OpCode::kAnd : OpCode::kOr)) {
      for (const VarId part : source->inputs)
        waiting.emplace_back(part, truth != (source->op == OpCode::kNot));
    } else if (const std::optional<Comparison> comparison = ComparisonOf(var)) {
      const int possible = Possible(comparison->operands);
      relations_[comparison->operands] =
          possible & (truth ? comparison->if_true : ~comparison->if_true);
    }
  }
}

}  // namespace tenzr::paths
