// SPDX-License-Identifier: Apache-2.0
// Keeping 16-bit floats in float32 from one node to the next.
//
// Exporters write a layer norm as plain ops, and in float16 the square of 400 is already infinite.
// Such models work in ONNX Runtime, which runs a chain of float16 nodes in float32 and rounds only
// at its end. So it is here. Each result is also rounded to its declared type, for the outputs,
// subgraphs and ops that need that, and Jit drops the roundings that nothing reads.

#include "onnx/halves.h"

#include "common/precision.h"
#include "onnx/rules.h"
#include "tenzr/ops/elementwise.h"

namespace tenzr::onnx {
namespace {

// The operands whose elements the rule computes with, and which are floating tensors.
Ints FloatingOperands(const Rule& rule, const Data& operands) {
  Ints floating;
  for (const int64_t i : Range(std::ssize(operands))) {
    const auto* x = std::get_if<Array>(&operands[i]);
    if (Contains(rule.known_operands, i) || Contains(rule.type_operands, i)) continue;
    if (x != nullptr && IsFloating(x->dtype())) floating.push_back(i);
  }
  return floating;
}

}  // namespace

// The 16-bit type of the node's results, if it is to run in float32.
std::optional<DType> Unrounded::TypeToWiden(const Node& node, const Data& operands) const {
  const Halves halves = node.rule->halves;
  const Ints floating = FloatingOperands(*node.rule, operands);
  if (halves == Halves::kRounded || floating.empty()) return std::nullopt;
  const auto type_of = [&](int64_t i) { return std::get<Array>(operands[i]).dtype(); };
  const DType dtype = type_of(floating[0]);
  const bool is_mixed =
      std::ranges::any_of(floating, [&](int64_t i) { return type_of(i) != dtype; });
  if (!IsHalf(dtype) || (is_mixed && halves != Halves::kLikeFirst)) return std::nullopt;
  // A table or a cache would otherwise be converted whole, though only a part of it is read.
  const bool is_exact = halves == Halves::kCast ||
                        (halves == Halves::kMoved && !node.attributes.contains("reduction"));
  const auto is_wide = [&](int64_t i) { return wide_.contains(node.inputs[i]); };
  if (is_exact && std::ranges::none_of(floating, is_wide)) return std::nullopt;
  return dtype;
}

// A constant scalar stays known, since a rule may read it: Pow multiplies if its exponent is 2.
Datum Unrounded::InFloat32(int64_t value, const Datum& declared) const {
  if (const auto found = wide_.find(value); found != wide_.end()) return found->second;
  const auto& x = std::get<Array>(declared);
  const auto widen = [&] { return Data{AtLeastFloat32(x)}; };
  return (!x.IsSymbolic() && x.shape().Rank() == 0 ? OutsideTrace(widen) : widen())[0];
}

Data Unrounded::Apply(const Graph& graph, const Node& node, const Data& values) {
  const Rule& rule = *node.rule;
  Data operands;
  for (const int64_t value : node.inputs)
    operands.push_back(value == kAbsent ? Datum() : values[value]);
  const std::optional<DType> half = TypeToWiden(node, operands);
  if (!half) return rule.apply({graph, node, operands, values}).data;

  for (const int64_t i : FloatingOperands(rule, operands))
    operands[i] = InFloat32(node.inputs[i], operands[i]);
  Data results = rule.apply({graph, node, operands, values}).data;
  if (rule.halves == Halves::kCast) {
    if (std::get<Array>(results[0]).dtype() != *half) return results;
    results[0] = operands[0];
  }
  const size_t count = rule.halves == Halves::kLikeFirst ? 1 : node.outputs.size();
  for (size_t i = 0; i < std::min(count, results.size()); ++i) {
    auto& y = std::get<Array>(results[i]);
    if (y.dtype() != DType::kFloat32 || node.outputs[i] == kAbsent) continue;
    wide_.emplace(node.outputs[i], y);
    y = Astype(y, *half);
  }
  return results;
}

}  // namespace tenzr::onnx
