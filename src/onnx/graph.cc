// SPDX-License-Identifier: Apache-2.0
// Evaluating a graph, with its shape subgraphs computed while tracing.
//
// In ONNX a shape is a tensor like any other: an exporter writes x.reshape(x.shape[0], -1) as the
// nodes Shape, Gather, Concat and Reshape. Tenzr's shapes are static, so Reshape needs the elements
// of its second operand at once, even under Jit. Each rule therefore names the operands that it
// must read. A backward pass marks all that those depend on, stopping at Shape and Size, which need
// only a type. The marked nodes run outside the trace, and all the others in it.

#include "onnx/graph.h"

#include <ranges>

#include "onnx/rules.h"
#include "tenzr/frontend/untraced.h"

namespace tenzr::onnx {
namespace {

bool IsInShapeSubgraph(const Graph& graph, const Node& node) {
  return std::ranges::any_of(node.outputs, [&](int64_t value) {
    return value != kAbsent && graph.values[value].decides_shape;
  });
}

// The value of each initializer, weight and input.
std::vector<std::optional<Array>> Sources(const Graph& graph, const Weights& weights,
                                          const Arrays& inputs) {
  std::vector<std::optional<Array>> arrays;
  size_t num_weights = 0;
  for (const Value& value : graph.values) {
    arrays.push_back(value.initializer);
    if (!value.weight_type) continue;
    const auto found = weights.find(value.name);
    if (found == weights.end()) Fail("the weight '{}' is missing", value.name);
    if (found->second.type() != *value.weight_type) {
      Fail("the weight '{}' must be {}, got {}", value.name, *value.weight_type,
           found->second.type());
    }
    arrays.back() = found->second;
    ++num_weights;
  }
  if (weights.size() != num_weights) {
    Fail("it has {} weights, got {}; check the names that were added", num_weights, weights.size());
  }
  if (inputs.size() != graph.inputs.size()) {
    Fail("it takes {} inputs ({}), got {}", graph.inputs.size(),
         CommaSeparated(graph.NamesOf(graph.inputs)), inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Port& port = graph.inputs[i];
    if (!port.Admits(inputs[i].type())) {
      Fail("input {}, '{}', must be {}, got {}", i, graph.values[port.value].name, port,
           inputs[i].type());
    }
    arrays[port.value] = inputs[i];
  }
  return arrays;
}

Arrays Apply(const Graph& graph, const Node& node, std::vector<std::optional<Array>> operands) {
  const bool is_known = std::ranges::none_of(
      operands, [](const auto& operand) { return operand && operand->IsSymbolic(); });
  const Call call(graph, node, std::move(operands));
  const auto apply = [&] { return node.rule->apply(call).arrays; };
  try {
    return is_known && IsInShapeSubgraph(graph, node) ? detail::Untraced(apply) : apply();
  } catch (const Error& error) {
    Fail("{} node '{}': {}", node.rule->op, node.name, error.what());
  }
}

Arrays ApplyAll(const Graph& graph, std::vector<std::optional<Array>> arrays) {
  // An eager run lets go of each value after its last use.
  Ints uses_left(arrays.size());
  for (const Node& node : graph.nodes) {
    for (const int64_t value : node.inputs) {
      if (value != kAbsent) ++uses_left[value];
    }
  }
  for (const Port& port : graph.outputs) ++uses_left[port.value];

  for (const Node& node : graph.nodes) {
    std::vector<std::optional<Array>> operands;
    for (const int64_t value : node.inputs) {
      operands.push_back(value == kAbsent ? std::nullopt : arrays[value]);
      if (value != kAbsent && --uses_left[value] == 0) arrays[value].reset();
    }
    const Arrays results = Apply(graph, node, std::move(operands));
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i] != kAbsent) arrays[node.outputs[i]] = results.at(i);
    }
  }
  Arrays outputs;
  for (const Port& port : graph.outputs) {
    outputs.push_back(*arrays[port.value]);
    // Exporters often declare the sizes of the example that they traced, so only the type counts.
    if (outputs.back().dtype() != port.dtype) {
      Fail("the output '{}' is declared as {}, but its nodes give {}",
           graph.values[port.value].name, port, outputs.back().type());
    }
  }
  return outputs;
}

}  // namespace

std::string Port::ToString() const {
  if (!dimensions) return Format("{}[...]", dtype);
  std::string sizes;
  for (const auto& [size, symbol] : *dimensions) {
    sizes += sizes.empty() ? "" : ",";
    sizes += size ? std::to_string(*size) : symbol.empty() ? "?" : symbol;
  }
  return Format("{}[{}]", dtype, sizes);
}

bool Port::Admits(const ArrayType& type) const {
  const auto fits = [](const Dimension& dimension, int64_t size) {
    return dimension.size.value_or(size) == size;
  };
  return type.dtype == dtype &&
         (!dimensions || std::ranges::equal(*dimensions, type.shape.Dims(), fits));
}

std::vector<std::string> Graph::NamesOf(const std::vector<Port>& ports) const {
  std::vector<std::string> names;
  for (const Port& port : ports) names.push_back(values[port.value].name);
  return names;
}

void MarkShapeSubgraphs(Graph& graph) {
  for (const Node& node : std::views::reverse(graph.nodes)) {
    const bool needs_all = IsInShapeSubgraph(graph, node);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == kAbsent || Contains(node.rule->type_operands, i)) continue;
      if (needs_all || Contains(node.rule->known_operands, i)) {
        graph.values[node.inputs[i]].decides_shape = true;
      }
    }
  }
}

Weights TakeWeights(Graph& graph) {
  Weights weights;
  for (Value& value : graph.values) {
    if (!value.initializer || value.decides_shape) continue;
    const ArrayType type = value.initializer->type();
    if (!IsFloating(type.dtype) || type.shape.Rank() == 0) continue;
    value.weight_type = type;
    weights.emplace(value.name, *std::exchange(value.initializer, std::nullopt));
  }
  return weights;
}

Arrays Evaluate(const Graph& graph, const Weights& weights, const Arrays& inputs) {
  try {
    return ApplyAll(graph, Sources(graph, weights, inputs));
  } catch (const Error& error) {
    Fail("{}: {}", graph.path, error.what());
  }
}

}  // namespace tenzr::onnx
