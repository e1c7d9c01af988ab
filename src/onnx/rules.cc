// SPDX-License-Identifier: Apache-2.0
// Looking up a rule, and reading a node's operands and attributes.

#include "onnx/rules.h"

#include "frontend/shape_from_data.h"
#include "onnx/microsoft/rules.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"

namespace tenzr::onnx {

const Datum& Call::Any(size_t operand) const {
  if (!Has(operand)) Fail("input {} is missing", operand);
  return operands_[operand];
}

const Array& Call::operator[](size_t operand) const {
  if (const auto* array = std::get_if<Array>(&Any(operand))) return *array;
  Fail("input {} must be a tensor, got a sequence", operand);
}

const Arrays& Call::Sequence(size_t operand) const {
  if (const auto* sequence = std::get_if<Arrays>(&Any(operand))) return *sequence;
  Fail("input {} must be a sequence, got a tensor", operand);
}

Array Call::As(std::string_view op, const Data& operands,
               const std::optional<Attributes>& attributes) const {
  Node node = {
      node_.name, FindRule(op), {}, {node_.outputs[0]}, attributes.value_or(node_.attributes),
      {},         node_.opset};
  for (const Datum& operand : operands)
    node.inputs.push_back(operand.index() == 0 ? kAbsent : node_.inputs[0]);
  return std::get<Array>(node.rule->apply({graph_, node, operands, values_}).data[0]);
}

// The families 0 and 1 are those of random.cc.
Data Call::RunStep(const Body& body, const Data& inputs, const Array& step) const {
  Data values = values_;
  if (Draws()) values[graph_.key] = random::FoldIn(random::FoldIn(key(), 2), step).data();
  return EvaluateBody(graph_, body, std::move(values), inputs);
}

Arrays Call::OfOneType(size_t first) const {
  Arrays arrays;
  for (size_t i = first; i < num_operands(); ++i) {
    arrays.push_back((*this)[i]);
    if (arrays.back().dtype() != arrays[0].dtype()) {
      Fail("its inputs must have one element type, got {} and {}", arrays[0].type(),
           arrays.back().type());
    }
  }
  return arrays;
}

Array Call::Single(size_t operand) const {
  const Array& x = (*this)[operand];
  if (x.shape().NumElements() != 1) Fail("input {} must be a scalar, got {}", operand, x.type());
  return Reshape(x, {});
}

const Array& Call::Known(size_t operand) const {
  const Array& x = (*this)[operand];
  if (x.IsSymbolic()) {
    throw ShapeFromData(Format(
        "'{}' decides a shape, but depends on the elements of a traced input; only Jit can run "
        "that, "
        "so capture that input instead of passing it, or call the model outside the transformation",
        graph_.values[node_.inputs[operand]].name));
  }
  return x;
}

Ints Call::KnownInts(size_t operand) const {
  const Array& x = Known(operand);
  if (!IsInteger(x.dtype()) || x.shape().Rank() > 1) {
    Fail("input {} must be a list of integers, got {}", operand, x.type());
  }
  return x.ToVector<int64_t>();
}

int64_t Call::KnownInt(size_t operand) const {
  const Ints list = KnownInts(operand);
  if (list.size() != 1) Fail("input {} must be one integer, got {}", operand, list);
  return list[0];
}

std::vector<float> Call::KnownReals(size_t operand) const {
  return Has(operand) ? Known(operand).ToVector<float>() : std::vector<float>();
}

int64_t Call::Integer(std::string_view name, int64_t fallback) const {
  return Find<int64_t>(name).value_or(fallback);
}

bool Call::Flag(std::string_view name, bool fallback) const { return Integer(name, fallback) != 0; }

double Call::Real(std::string_view name, float fallback) const {
  return Find<float>(name).value_or(fallback);
}

std::string Call::Choice(std::string_view name, const std::vector<std::string>& choices) const {
  std::string choice = Find<std::string>(name).value_or(choices[0]);
  if (std::ranges::count(choices, choice) == 0) {
    Fail("{} '{}' is not supported; expected one of {}", name, choice, CommaSeparated(choices));
  }
  return choice;
}

std::optional<Ints> Call::ListAt(std::string_view name, size_t operand) const {
  return Has(operand) ? KnownInts(operand) : Find<Ints>(name);
}

void Call::RefuseOperand(size_t operand, std::string_view name) const {
  if (Has(operand)) Fail("the input {} is not supported", name);
}

void Call::RefuseFlags(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    if (Flag(name)) Fail("{} is not supported", name);
  }
}

Rule With(Halves halves, Rule rule) {
  rule.halves = halves;
  return rule;
}

const Rule* FindRule(std::string_view op) {
  const auto all = [](Halves halves, Rules family) {
    for (Rule& rule : family) rule.halves = halves;
    return family;
  };
  // It is never destroyed, since a model in a static variable may outlive it.
  static const Rules& rules = *new Rules(
      Join(AttentionRules(), DetectionRules(), ElementwiseRules(), LossRules(), NormRules(),
           ProductRules(), RecurrentRules(), ReductionRules(), ResamplingRules(), SignalRules(),
           WindowRules(), microsoft::AttentionRules(), microsoft::BlockRules(),
           microsoft::FusedRules(), all(Halves::kMoved, Join(IndexingRules(), ShapeRules())),
           all(Halves::kRounded, Join(ControlRules(), QuantizedRules(), RandomRules(),
                                      SequenceRules(), microsoft::QLinearRules()))));
  const auto found = std::ranges::find(rules, op, &Rule::op);
  return found == rules.end() ? nullptr : &*found;
}

int64_t AxisIn(int64_t rank, int64_t axis) {
  if (axis < -rank || axis >= rank) Fail("axis {} is out of range for rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Ints AxesIn(int64_t rank, const Ints& axes) {
  Ints resolved;
  for (const int64_t axis : axes) {
    if (Contains(resolved, AxisIn(rank, axis))) Fail("the axes {} repeat", axes);
    resolved.push_back(AxisIn(rank, axis));
  }
  return resolved;
}

Array ByChannel(const Array& vector, const Array& x) {
  const int64_t rank = x.shape().Rank(), channels = rank > 1 ? x.shape().Dim(1) : 1;
  if (vector.shape() != Shape{channels}) {
    Fail("expected a vector for the {} channels of {}, got {}", channels, x.type(), vector.type());
  }
  return ExpandDims(vector, Range(1, rank - 1));
}

Array AtLeastFloat32(const Array& x) {
  return IsFloating(x.dtype()) ? Astype(x, PromoteTypes(x.dtype(), DType::kFloat32)) : x;
}

void ExpectFloat32Stash(const Call& call) {
  if (const int64_t type = call.Integer("stash_type", 1); type != 1) {
    Fail("stash_type {} is not supported; only 1, for float32, is", type);
  }
}

std::string CommaSeparated(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
  return text;
}

}  // namespace tenzr::onnx
